/** The conditions, as "model task method variant", whose prompts were changed on purpose, each with its reason. */
export const CHANGED_PROMPTS = [];
