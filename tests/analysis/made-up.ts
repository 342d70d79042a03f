import { traitsOf } from "../../scripts/simulation/traits.ts";
import { GRADER_VERSION } from "../../src/core/task.ts";
import { fingerprint } from "../../src/hash.ts";
import { buildReport } from "../../src/library/results.ts";
import { addCondition, addModel } from "../../src/store/conditions.ts";
import { openStore } from "../../src/store/store.ts";

const OUTCOMES = { 1: "correct", 0: "wrong", u: "unparsed", c: "cut-off", o: "overflow", e: "error" };

/** `runs(2, "1", 3, "0")` is "11000". */
export const runs = (...parts) => parts.map((part, at) => (at % 2 ? part.repeat(parts[at - 1]) : "")).join("");

/**
 * A store with one condition for each cell. `marks` has a character for each item: 1 correct, 0 wrong, u unparsed,
 * c cut off, o overflow, e error, a dot for planned and missing, a space for not planned. `each(item)` adds fields.
 */
export function storeOf(cells, path = ":memory:") {
  const store = openStore(path);
  const runIds = [store.runTable.start({}, {}), store.runTable.start({}, {})];
  store.write(() => {
    cells.forEach((cell, at) => {
      const {
        model = "m",
        name = model,
        quant = "q8_0",
        task = "scan",
        method,
        settings = {},
        marks,
        each,
        judge,
      } = cell;
      for (const label of new Set([model, judge ?? model])) {
        addModel(store.db, { fingerprint: fingerprint(label), label, name, quant, backend: "llama" });
      }
      const shots = cell.shots ?? settings.shots ?? null;
      const id = addCondition(store.db, {
        key: String(at),
        modelFingerprint: fingerprint(model),
        judgeFingerprint: judge ? fingerprint(judge) : null,
        thinking: cell.thinking ?? false,
        task,
        taskSpec: task,
        ...traitsOf(task, method),
        ...{ arm: null, baselineArm: null, pooled: [] },
        dataFingerprint: fingerprint([task, shots, cell.data]),
        // No built-in task has this size, so by default none lends its clusters.
        taskSize: 999,
        method,
        settings,
        shots,
        replyFormat: settings["reply-format"] ?? "free",
        ...cell.condition,
      });
      [...marks].forEach((mark, item) => {
        if (mark !== " ") store.plan(id, [item]);
        if (!(mark in OUTCOMES)) return;
        store.attemptTable.put(id, {
          ...{
            item,
            outcome: OUTCOMES[mark],
            score: Number(mark === "1"),
            cluster: null,
            shots,
            calls: 1,
            looped: false,
          },
          ...{
            promptTokens: 100,
            outputTokens: 10,
            thinkingTokens: 0,
            distance: null,
            answerLogprob: null,
            details: null,
          },
          ...{ answer: null, expected: "", reply: "", cutOff: mark === "c", notes: null, error: null, links: [] },
          ...{
            runId: runIds[cell.run ?? 0],
            finalCallId: null,
            fullWindow: null,
            graderVersion: GRADER_VERSION,
            strict: null,
            extracted: false,
            columns: null,
          },
          ...each?.(item),
        });
      });
    });
  });
  return store;
}

export function reportOf(cells, options) {
  const store = storeOf(cells);
  try {
    return buildReport(store, options);
  } finally {
    store.close();
  }
}

/** The texts of the table whose title starts with `title`, row by row. */
export function rowsOf(report, title) {
  const table = report.sections.flatMap(({ tables }) => tables).find((each) => each.title.startsWith(title));
  return table?.rows.map((row) => row.map(({ text }) => text));
}
