import fc from "fast-check";
import { expect, test } from "vitest";
import { filtersOf } from "../../../src/report/html/browser/selection.ts";
import {
  addressOf,
  selectionOf,
  settled,
  stateAt,
  withModel,
  withSelection,
} from "../../../src/report/html/browser/state.ts";

const MODELS = ["a", "b&c=#?", "__proto__", "idle"];
const NONE = { variant: "", data: "", pooled: false, measured: [], uncounted: [], picked: [], looped: [], marked: [] };

/** The first model lacks the second task, and the last has no attempt at all. */
const tasks = [MODELS.slice(0, 2), MODELS.slice(1, 3)].map((models, task) => ({
  name: `task ${task}`,
  items: [3, 5, 8, 13],
  embedded: [3, 8, 13],
  conditions: models.flatMap((model, at) => {
    const id = 10 * task + 2 * at;
    return [
      { ...NONE, id, model, arm: "direct", method: "direct", baseline: null, outcomes: "0101" },
      { ...NONE, id: id + 1, model, arm: "cot", method: "cot", baseline: id, outcomes: at ? "012." : "1100" },
    ];
  }),
}));
const index = { models: MODELS, tasks };
const at = (address) => stateAt(new URL(address, "file:///report.html"), index);
const nth = (all, choice) => all[choice % all.length];

const MOVES = [
  (state, choice) => withModel(state, nth([null, ...MODELS], choice), index),
  (state, choice) => ({ ...state, section: nth(["", "cost", "items"], choice) }),
  (state, choice) => withSelection(state, selectionOf(tasks[1], nth(tasks[1].conditions, choice), state.selection)),
  ...[
    (now, choice) => ({ filter: nth(filtersOf(now), choice).key }),
    (now, choice) => ({ item: nth(now.task.embedded, choice) }),
    (now) => ({ allMethods: !now.allMethods }),
    () => ({ baseline: null }),
    (_, choice) => ({ only: nth([null, [3], [5, 8]], choice) }),
  ].map(
    (change) => (state, choice) =>
      state.selection
        ? withSelection(state, settled({ ...state.selection, ...change(state.selection, choice) }))
        : state,
  ),
];

test("after any moves, the address gives back the state, and the items are of the model on screen", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat())), (moves) => {
      let state = at("");
      for (const [move, choice] of moves) {
        const { section, model, selection } = move(state, choice);
        state = at(addressOf({ section, model, selection }, index));
        expect(state).toMatchObject({ section, model, selection });
        if (model !== null) expect(selection?.condition.model ?? "idle").toBe(model);
      }
    }),
  );
});
