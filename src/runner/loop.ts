/** Longer than a row of the largest grid (90 characters), so that a row of zeros is no loop. */
const MIN_LOOP_LENGTH = 120;
const MIN_REPEATS = 3;
const SEARCHED_LENGTH = 4000;

/** Whether the text ends in one stretch said at least three times over, for at least 120 characters. */
export function endsInLoop(text: string): boolean {
  const length = Math.min(text.length, SEARCHED_LENGTH);
  const back = (index: number) => text.charCodeAt(text.length - 1 - index);
  // The prefix function of the reversed text gives the shortest period of every suffix in one pass.
  const border = new Int32Array(length);
  for (let index = 1, matched = 0; index < length; index++) {
    while (matched > 0 && back(index) !== back(matched)) matched = border[matched - 1] ?? 0;
    if (back(index) === back(matched)) matched++;
    border[index] = matched;
    const suffix = index + 1;
    if (suffix >= MIN_LOOP_LENGTH && suffix >= MIN_REPEATS * (suffix - matched)) return true;
  }
  return false;
}
