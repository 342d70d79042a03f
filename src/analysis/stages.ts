import type { Decomposition, Estimate, Stage } from "../report/types.ts";
import type { Condition } from "../store/rows.ts";
import { type Panel, pick } from "./pairing.ts";
import { STAGE_METHODS } from "./papers.ts";
import { correct, differenceOf, flag, onCommonItems, rateOf, refOf, type Series, where } from "./series.ts";
import { sumOf } from "./stats/sample.ts";

const unreadable = flag("verdict_unreadable");

/** The accuracy of a condition's judge on `judge-check`: the largest check of those weights. */
export function judgeAgreement({ judgeFingerprint }: Condition, checks: readonly Series[]): Estimate | null {
  const [check] = checks
    .filter(({ condition }) => (condition.judgeFingerprint ?? condition.modelFingerprint) === judgeFingerprint)
    .sort((a, b) => b.attempts.length - a.attempts.length);
  return check ? rateOf(check) : null;
}

export function stagesOf(panels: readonly Panel[], checks: readonly Series[]): Stage[] {
  const isStage = ({ condition }: Series): boolean => STAGE_METHODS.includes(condition.method);
  return panels
    .filter((panel) => panel.some(isStage))
    .flatMap((panel) =>
      panel.filter((series) => isStage(series) || ["direct", "cot"].includes(series.condition.method)),
    )
    .flatMap((series) => {
      const { condition, attempts, complete } = series;
      const accuracy = rateOf(series);
      // The other methods may ask the judge to trim a rationale, but only `infer` is graded by it.
      const judged = condition.method === "infer" && condition.judge !== null;
      if (!accuracy) return [];
      return {
        ...refOf(condition),
        accuracy,
        judge: judged ? condition.judge : null,
        judged_itself: judged && condition.judgeFingerprint === condition.modelFingerprint,
        unreadable_verdicts: judged ? sumOf(attempts, (attempt) => unreadable(attempt) ?? 0) : null,
        judge_agreement: judged ? judgeAgreement(condition, checks) : null,
        complete,
      };
    });
}

/** `direct` and `infer` on the items that all three have and CoT solved, and how many all three have. */
export function amongCotSuccesses(panel: Panel, inferred: Series): { n: number; direct: Series; infer: Series } | null {
  const [allDirect, allCot] = [pick(panel, "direct", inferred), pick(panel, "cot", inferred)];
  if (!allDirect || !allCot) return null;
  const [cot] = onCommonItems([allCot, allDirect, inferred]);
  const [direct, infer] = onCommonItems([allDirect, inferred, where(cot, (attempt) => correct(attempt) === 1)]);
  return { n: cot.attempts.length, direct: { ...direct, complete: direct.complete && cot.complete }, infer };
}

export function decompositionsOf(panels: readonly Panel[]): Decomposition[] {
  return panels.flatMap((panel) =>
    panel.flatMap((series) => {
      const found = series.condition.method === "infer" ? amongCotSuccesses(panel, series) : null;
      if (!found || found.n === 0) return [];
      const { n, direct, infer } = found;
      const explicit = infer.attempts.map(correct);
      const count = (byDirect: number, byInfer: number): number =>
        direct.attempts.filter((attempt, at) => correct(attempt) === byDirect && explicit[at] === byInfer).length;
      const { model, task, variant } = series.condition;
      return {
        model,
        task,
        variant,
        n,
        cot_correct: direct.attempts.length,
        implicit_only: count(1, 0),
        explicit_only: count(0, 1),
        both: count(1, 1),
        neither: count(0, 0),
        ratio: count(0, 1) > 0 ? count(1, 0) / count(0, 1) : null,
        difference: differenceOf(direct, infer),
        complete: direct.complete && infer.complete,
      };
    }),
  );
}
