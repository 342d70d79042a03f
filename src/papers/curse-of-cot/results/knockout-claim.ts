import type { ClaimDefinition, Ruling, Trial } from "../../../analysis/claims/definition.ts";
import { atFloor, floored, withControl } from "../../../analysis/claims/verdicts.ts";
import { ruleOnKnockout } from "../../../analysis/knockouts.ts";
import { pick } from "../../../analysis/pairing.ts";

/** The paper infers from accuracies that an answer comes from the demonstrations, whatever the rationale says. */
function restsOnDemonstrations({ sets, study }: Trial): Ruling | null {
  const tasks = sets.flatMap((set) => {
    const series = pick(
      set.filter(({ condition }) => study.knockouts(condition).length > 0),
      "cot",
    );
    return series
      ? { series, items: study.knockouts(series.condition).filter(({ scored }) => scored === "answer") }
      : [];
  });
  const what = "Log-probability of CoT's answer, hiding the demonstrations";
  const found = ruleOnKnockout(tasks, `${what} minus hiding the rationale`, "demonstrations", "rationale");
  if (found === null) return null;
  if (atFloor(found.series)) return floored(found, found.series);
  if (found.verdict === "reversed") {
    // The rationale stands nearest to the answer, so hiding it also hurts a model that ignores what it says.
    const swapped = "Log-probability of CoT's answer, after another item's rationale minus its own";
    const control = ruleOnKnockout(tasks, swapped, "rationale:other");
    return withControl(found, control ?? { why: "Its control, --edit rationale:other, was not run." }, "reversed");
  }
  // The difference would have the same sign if hiding the rationale helped and the demonstrations did not matter.
  return withControl(found, ruleOnKnockout(tasks, `${what} minus hiding nothing`, "demonstrations") ?? found);
}

export const KNOCKOUT_CLAIM: ClaimDefinition = {
  id: "answer-rests-on-demonstrations",
  claim: "The answer rests on the demonstrations more than on the rationale",
  opposite: "The answer rests on the rationale more than on the demonstrations",
  preset: "curse-knockout",
  instrumented: true,
  rule: restsOnDemonstrations,
};
