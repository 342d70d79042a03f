export const HIDDEN_SECRET = "[hidden]";

/** The arguments to record with a run. A server's password and query may be secrets, and databases get shared. */
export function recordedArguments(words: readonly string[]): string[] {
  return words.map((word) =>
    /^(?:--[\w-]+=)?https?:\/\//i.test(word)
      ? word.replace(/(?<=:\/\/).*@/s, `${HIDDEN_SECRET}@`).replace(/\?[^#]*/, `?${HIDDEN_SECRET}`)
      : word,
  );
}
