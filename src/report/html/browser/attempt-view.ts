import { counted } from "../../../analysis/numbers.ts";
import type { AttemptRecord, CallRecord, ItemRecord, PlanVerdict } from "./data.ts";
import { type Child, disclosure, element, textBlock } from "./dom.ts";
import { type Grid, gridView, readGrid } from "./grids.ts";

const NO_ANSWER: Readonly<Record<string, string>> = {
  unparsed: "No answer could be read in the reply.",
  "cut-off": "The token limit came before a whole answer.",
  overflow: "The prompt did not fit the window.",
};

function planView(answer: string, { failingStep, unmet }: PlanVerdict): Child[] {
  const steps = answer === "" ? [] : answer.split("\n");
  const reason = unmet.length > 0 ? ` Unmet: ${unmet.join(", ")}` : "";
  const rows = steps.map((step, index) => {
    if (index + 1 === failingStep) {
      return element("li", { class: "failing" }, [
        step,
        element("strong", {}, [`✗ Step ${failingStep} fails.${reason}`]),
      ]);
    }
    return element("li", { class: failingStep !== null && index >= failingStep && "unreached" }, [step]);
  });
  const goalMissed = failingStep === null && unmet.length > 0;
  return [
    rows.length > 0 ? element("ol", { class: "plan", tabindex: 0 }, rows) : element("p", {}, ["An empty plan."]),
    goalMissed && element("p", { class: "failing" }, [`✗ Every step applies, but the goal is not reached.${reason}`]),
  ];
}

function answerView({ answer, error, outcome, plan }: AttemptRecord, expectedGrid: Grid | null): Child[] {
  if (error !== null) return [textBlock([error])];
  if (answer === null) return [element("p", { class: "note" }, [NO_ANSWER[outcome] ?? "No answer."])];
  if (plan) return planView(answer, plan);
  const grid = expectedGrid && readGrid(answer, true);
  return [expectedGrid && grid ? gridView(grid, "", expectedGrid) : textBlock([answer])];
}

function promptView(call: CallRecord, record: ItemRecord): Child[] {
  return call.messages.flatMap(({ role, text }) => [element("h5", {}, [role]), textBlock([record.texts[text]])]);
}

function replyBlock(reply: string): HTMLElement {
  return reply === "" ? element("p", { class: "note" }, ["Empty."]) : textBlock([reply], "reply");
}

function callView(call: CallRecord, record: ItemRecord): HTMLElement {
  const remark = call.judge ? ", to the judge" : call.final ? ", graded" : "";
  return disclosure(`Call ${call.number}${remark}`, () => [
    ...promptView(call, record),
    ...(call.thinking === "" ? [] : [element("h5", {}, ["Thinking"]), textBlock([call.thinking])]),
    element("h5", {}, ["Reply"]),
    replyBlock(call.reply),
  ]);
}

function callsView({ calls, callCount }: AttemptRecord, record: ItemRecord): HTMLElement {
  const partial = `This file holds ${calls.length} of them, from the start and the end.`;
  return disclosure(counted(callCount, "call"), () => [
    calls.length < callCount && element("p", { class: "note" }, [partial]),
    ...calls.map((call) => callView(call, record)),
  ]);
}

function summaryOf({ score, outputTokens, looped, facts }: AttemptRecord): string {
  return [
    score > 0 && score < 1 && `score ${score.toFixed(2)}`,
    outputTokens !== null && counted(outputTokens, "output token"),
    looped && "ended in a loop",
    ...facts.map(([name, value]) => `${name}: ${value}`),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** One column of the comparison. `question` is given where the columns were not asked the same thing. */
export function attemptView(title: string, attempt: AttemptRecord, record: ItemRecord, question: Child[]): Child[] {
  const main = attempt.calls.find((call) => call.final) ?? attempt.calls.find((call) => !call.judge);
  return [
    element("header", {}, [
      element("h4", {}, [title]),
      element("span", { class: `badge ${attempt.outcome}` }, [attempt.outcome]),
    ]),
    element("p", { class: "note" }, [summaryOf(attempt)]),
    ...question,
    element("h5", {}, [attempt.error === null ? "Answer" : "Error"]),
    ...answerView(attempt, readGrid(attempt.expected)),
    element("h5", {}, ["Reply"]),
    replyBlock(attempt.reply),
    main?.thinking ? disclosure("Thinking", () => [textBlock([main.thinking])]) : null,
    main && disclosure("Prompt", () => promptView(main, record)),
    attempt.callCount > 1 && callsView(attempt, record),
  ];
}
