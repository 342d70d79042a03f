import { attemptView } from "./attempt-view.ts";
import type { ConditionIndex, ItemRecord } from "./data.ts";
import { type Child, disclosure, element, numberTable } from "./dom.ts";
import { expectedView, questionView } from "./question-view.ts";
import { fullName, pairable, type Selection } from "./selection.ts";
import { shadingView } from "./shading.ts";

/** One item: the question, then the baseline's and the method's replies side by side, then any others asked for. */
export function itemView(selection: Selection, record: ItemRecord, allMethods: boolean): Child[] {
  const { task, condition, baseline, filter, item } = selection;
  const others = pairable(task, condition).filter((other) => other.model === condition.model && other !== baseline);
  const shown = [...(baseline ? [baseline] : []), condition, ...(allMethods ? others : [])];
  const attemptOf = ({ id }: ConditionIndex) => record.attempts.find((attempt) => attempt.condition === id);
  const attempts = shown.flatMap((side) => attemptOf(side) ?? []);
  // A method that infers the rule is graded against the rule, and not against the item's answer.
  const expected = new Set(attempts.map((attempt) => attempt.expected));
  const [shared = ""] = expected.size === 1 ? expected : [];

  const column = (side: ConditionIndex): HTMLElement => {
    const mixed = shown.some(({ model }) => model !== side.model);
    const title = mixed ? `${side.model} ${fullName(side)}` : fullName(side);
    const attempt = attemptOf(side);
    const shadings = record.attention.filter((shading) => shading.condition === side.id);
    return element("article", { class: "attempt" }, [
      ...(attempt
        ? attemptView(title, attempt, record, expected.size === 1 ? [] : expectedView(attempt.expected))
        : [element("h4", {}, [title]), element("p", { class: "note" }, ["No attempt at this item."])]),
      ...record.totals
        .filter((table) => table.condition === side.id)
        .flatMap(({ title, headers, rows }) => [element("h5", {}, [title]), numberTable(headers, rows)]),
      ...shadings.map((shading) => shadingView(shading, side.queries, filter === "attention")),
    ]);
  };
  return [
    element("h3", {}, [`${task.name}, item ${item}`]),
    element("div", { class: "question" }, questionView(attempts, record, shared)),
    record.columns.length > 0 &&
      disclosure("Other columns of its row", () => [
        element(
          "dl",
          { class: "note" },
          record.columns.flatMap(([name, value]) => [element("dt", {}, [name]), element("dd", {}, [value])]),
        ),
      ]),
    element("div", { class: "attempts" }, shown.map(column)),
  ];
}
