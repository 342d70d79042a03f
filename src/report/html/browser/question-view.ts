import type { SpanLabel } from "../../../core/text.ts";
import type { AttemptRecord, ItemRecord } from "./data.ts";
import { type Child, element, textBlock } from "./dom.ts";
import { findGrids, type Grid, gridView, readGrid } from "./grids.ts";

/** What the first prompt that has spans of `label` holds under it. */
function promptPart(attempts: readonly AttemptRecord[], record: ItemRecord, label: SpanLabel): string {
  for (const call of attempts.flatMap((attempt) => attempt.calls)) {
    const parts = call.messages.flatMap(({ text, spans }) =>
      spans.filter((span) => span.label === label).map(({ start, end }) => record.texts[text]?.slice(start, end)),
    );
    if (parts.length > 0) return parts.join("\n");
  }
  return "";
}

function gridPair(input: Grid, output: Grid, titles: readonly [string, string]): HTMLElement {
  const arrow = element("span", { "aria-hidden": "true" }, ["→"]);
  return element("div", { class: "grid-pair" }, [gridView(input, titles[0]), arrow, gridView(output, titles[1])]);
}

function gridQuestion(demonstrations: string, problem: string, expected: Grid): Child[] | null {
  const grids = findGrids(demonstrations);
  const [test, ...more] = findGrids(problem);
  if (!test || more.length > 0 || grids.length % 2 === 1) return null;
  const pairs = grids.flatMap((input, at) => {
    const output = grids[at + 1];
    return at % 2 === 0 && output ? [gridPair(input, output, [`Input ${at / 2 + 1}`, "Output"])] : [];
  });
  return [
    ...(pairs.length > 0 ? [element("h5", {}, ["Demonstrations"]), element("div", { class: "grids" }, pairs)] : []),
    element("h5", {}, ["Problem"]),
    gridPair(test, expected, ["Input", "Expected"]),
  ];
}

export function expectedView(expected: string): Child[] {
  if (expected === "") return [];
  const grid = readGrid(expected);
  return [element("h5", {}, ["Expected"]), grid ? gridView(grid, "") : textBlock([expected], "short")];
}

/** The demonstrations and the problem as the prompts gave them, and the expected answer where all share one. */
export function questionView(attempts: readonly AttemptRecord[], record: ItemRecord, expected: string): Child[] {
  const demonstrations = promptPart(attempts, record, "demonstrations");
  const problem = promptPart(attempts, record, "problem");
  const grid = readGrid(expected);
  const part = (title: string, text: string): Child[] =>
    text === "" ? [] : [element("h5", {}, [title]), textBlock([text.trim()], "short")];
  return (
    (grid && gridQuestion(demonstrations, problem, grid)) ?? [
      ...part("Demonstrations", demonstrations),
      ...part("Problem", problem),
      ...expectedView(expected),
    ]
  );
}
