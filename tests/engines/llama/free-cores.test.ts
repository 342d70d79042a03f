import { expect, it } from "vitest";
import { followFreeCores } from "../../../src/engines/llama/free-cores.ts";

/** The threads after each stretch of `[seconds, cores that were ours or idle]`. */
function threadsAfter(most, stretches) {
  let clock = { wall: 5, available: 900 };
  const threads = followFreeCores(most, () => clock);
  return stretches.map(([seconds, cores]) => {
    clock = { wall: clock.wall + seconds, available: clock.available + seconds * cores };
    return threads();
  });
}

it.each([
  ["keeps them all on a quiet machine", 2, [1.97, 1.6, 64], [2, 2, 2]],
  ["gives way to another program, and comes back after it", 2, [1.33, 1, 0.2, 2], [1, 1, 1, 2]],
  ["moves in eighths on a large machine", 30, [30.2, 29, 17, 3], [30, 28, 16, 1]],
])("%s", (_, most, cores, expected) => {
  const stretches = cores.map((free) => [1, free]);
  expect(threadsAfter(most, stretches)).toEqual(expected);
});

it("does not judge by a moment", () => {
  const moments = [0, 2, 2].map((free) => [0.2, free]);
  expect(threadsAfter(2, moments)).toEqual([2, 2, 1]);
});

it("keeps them all where idle time is unknown", () => {
  expect(followFreeCores(4, () => null)()).toBe(4);
});
