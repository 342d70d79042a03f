import { expect, test } from "vitest";
import { isStuck } from "../../src/engines/loop.ts";

/** How many tokens are written before the reply counts as stuck; null if it never does. */
function stuckAfter(tokenAt: (at: number) => number, limit = 4096) {
  const tokens = Array(500).fill(7);
  for (let written = 1; written <= limit; written++) {
    tokens.push(tokenAt(written));
    if (isStuck(tokens, written)) return written;
  }
  return null;
}

test("a reply is stuck after 384 tokens of a short loop, or six rounds of a long one, whatever its prompt repeats", () => {
  expect(stuckAfter(() => 7)).toBe(384);
  expect(stuckAfter((at) => (at <= 96 ? 1000 + at : at % 10))).toBe(96 + 384);
  expect(stuckAfter((at) => at % 160)).toBe(6 * 160);
});

test("a reply that counts its steps is not", () => {
  expect(stuckAfter((at) => (at % 10 === 0 ? 100 + at : at % 10))).toBeNull();
});
