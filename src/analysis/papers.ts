/** What the papers say about tasks, methods and models, as far as their analyses need it. */
import type { DummyPlacement } from "../report/types.ts";
import type { Condition } from "../store/rows.ts";

export const CURSE_OF_COT = "The Curse of CoT";
export const AOT_PLUS = "LLMs Can Plan Only If We Tell Them";

/** Table 1 of The Curse of CoT, with RAVEN as symbolic, as its section 4 counts it. */
export const MODALITIES: Readonly<Record<string, readonly string[]>> = {
  symbolic: ["arc-agi", "mini-arc", "1d-arc", "raven"],
  textual: ["scan", "miniscan", "cogs", "salt"],
  numerical: ["list-functions"],
};

export const JUDGE_CHECK = "judge-check";
export const RAVEN_AS_RELEASED = "raven-as-released";

export const STAGE_METHODS = ["infer", "execute", "infer-execute", "infer-execute-demos"];

/** A method that restates states and one that does not. The first two pairs differ in nothing else. */
export const RESTATING_PAIRS = [
  ["aot-m", "aot"],
  ["aot-plus", "aot-r"],
  ["aot-plus", "aot"],
] as const;

const TASK_ORDER = [
  ...["arc-agi", "mini-arc", "1d-arc", "scan", "miniscan", "cogs", "salt", "list-functions", "raven"],
  ...[RAVEN_AS_RELEASED, "blocksworld", "logistics", "list-programs", "acre", "game24", "crosswords", "writing"],
];

const METHOD_ORDER = [
  ...["direct", "cot", "react", "tot", "cot-sc", "self-refine", "tree-planner", "llm-modulo", "tot-search"],
  ...["aot", "aot-r", "aot-m", "aot-plus", "aot-plus-appendix", "frontload", ...STAGE_METHODS],
];

export interface Dummy {
  readonly kind: "sonnets" | "countdown";
  readonly placement: DummyPlacement;
  /** The paper's estimate of its length in tokens: 150 a sonnet and 3 a number. */
  readonly nominalTokens: number;
}

export const PLACEMENTS: readonly DummyPlacement[] = ["response", "forced", "in-prompt"];

export function dummyOf(method: string): Dummy | null {
  const [kind, amount, placed = "response"] = method.split(":");
  const placement = PLACEMENTS.find((known) => known === placed);
  if ((kind !== "sonnets" && kind !== "countdown") || !placement) return null;
  return { kind, placement, nominalTokens: Number(amount) * (kind === "sonnets" ? 150 : 3) };
}

/** These explain a result and are not ways to solve a task, so they have no say in which tasks an average covers. */
export function isDiagnostic(method: string): boolean {
  return method === "frontload" || STAGE_METHODS.includes(method) || dummyOf(method) !== null;
}

/** `gemma2-9b` and `gemma-2-27b-it`, but not the first generation's `gemma-2b`. */
export const isGemma2 = (name: string): boolean => /gemma[-_ ]?2(?![\d.]*b)/i.test(name);

/** The paper leaves Gemma 2 out of ARC-AGI for its short context. */
export function countsInAverages({ task, modelName }: Condition): boolean {
  return task !== JUDGE_CHECK && task !== RAVEN_AS_RELEASED && !(task === "arc-agi" && isGemma2(modelName));
}

const names = new Intl.Collator("en", { numeric: true });

function rank(order: readonly string[], name: string): number {
  return order.includes(name) ? order.indexOf(name) : order.length;
}

function dummyRank(method: string): number {
  const dummy = dummyOf(method);
  return dummy ? 1 + 2 * PLACEMENTS.indexOf(dummy.placement) + Number(dummy.kind === "countdown") : 0;
}

/** By model, and then as the papers' tables run, whatever the order of the runs. */
export function inPaperOrder(a: Condition, b: Condition): number {
  return (
    names.compare(a.model, b.model) ||
    rank(TASK_ORDER, a.task) - rank(TASK_ORDER, b.task) ||
    names.compare(a.task, b.task) ||
    names.compare(a.replyFormat, b.replyFormat) ||
    (a.shots ?? 0) - (b.shots ?? 0) ||
    rank(METHOD_ORDER, a.method) - rank(METHOD_ORDER, b.method) ||
    dummyRank(a.method) - dummyRank(b.method) ||
    names.compare(a.method, b.method) ||
    names.compare(a.variant, b.variant)
  );
}
