/** The conditions, as "model task method variant", whose prompts were changed on purpose, each with its reason. */
export const CHANGED_PROMPTS = [
  // A prompt that asks for a program now says what it can import. A model that was not told failed on other libraries.
  / list-programs /,
  / (?:list-functions|easy-lists) infer(?: |$)/,
];
