import fc from "fast-check";
import { expect, test } from "vitest";
import { findGrids, readGrid } from "../../../src/report/html/browser/grids.ts";

const grid = fc.array(fc.array(fc.integer({ min: 0, max: 9 }), { minLength: 1 }), { minLength: 1 });

test("every grid of a prompt is found, and the demonstrations' numbers are not taken for cells", () => {
  fc.assert(
    fc.property(fc.array(grid), (grids) => {
      const text = grids.map((one, at) => `Input${at + 1}: ${JSON.stringify(one).replaceAll(",", ", ")}`).join("\n");
      expect(findGrids(text)).toEqual(grids);
    }),
  );
});

test.each(["[1, 2]", "[[10]]", "[[-1]]", "[[0.5]]", '[["1"]]', "[[]]", "[]", "7", "[[[1]]]", "[[1]"])(
  "%s is no grid",
  (text) => {
    expect(readGrid(text)).toBeNull();
  },
);

test("a flat answer to a grid of one row is that row", () => {
  expect(readGrid("[0, 4]", true)).toEqual([[0, 4]]);
});

test("no text crashes or hangs the search", () => {
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom(..."[],1 x") }), (text) => Array.isArray(findGrids(text))));
  for (const piece of ["[", "]", "[1,", " "]) expect(findGrids(piece.repeat(1e6))).toEqual([]);
  expect(findGrids("[".repeat(1e5) + "]".repeat(1e5))).toEqual([]);
});
