/** Longer than a row of the largest grid (90 characters), so that a row of zeros is no loop. */
const TEXT = { length: 120, repeats: 3, searched: 4000 };

/** Far stricter, since it ends a reply: a model that has gone round a few times may still find its way out. */
const TOKENS = { length: 384, repeats: 6, searched: 4096 };
const TOKENS_BETWEEN_CHECKS = 32;

/** Whether `size` values end in one stretch said over and over. `back(0)` is the last of them. */
function endsInRepeats(size: number, back: (index: number) => number | undefined, least: typeof TEXT): boolean {
  const length = Math.min(size, least.searched);
  // The prefix function of the reversed values gives the shortest period of every suffix in one pass.
  const border = new Int32Array(length);
  for (let index = 1, matched = 0; index < length; index++) {
    while (matched > 0 && back(index) !== back(matched)) matched = border[matched - 1] ?? 0;
    if (back(index) === back(matched)) matched++;
    border[index] = matched;
    const suffix = index + 1;
    if (suffix >= least.length && suffix >= least.repeats * (suffix - matched)) return true;
  }
  return false;
}

/** Whether the text ends in one stretch said at least three times over, for at least 120 characters. */
export function endsInLoop(text: string): boolean {
  return endsInRepeats(text.length, (index) => text.charCodeAt(text.length - 1 - index), TEXT);
}

/** Whether a greedy reply is not worth going on with. Ask after each token; the last `written` are the model's own. */
export function isStuck(tokens: readonly number[], written: number): boolean {
  if (written < TOKENS.length || written % TOKENS_BETWEEN_CHECKS !== 0) return false;
  return endsInRepeats(written, (index) => tokens[tokens.length - 1 - index], TOKENS);
}
