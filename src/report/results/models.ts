/** One model against another, under the same method. */

import { alsoCorrected } from "../../analysis/corrections.ts";
import { compare, type Difference, describeDifference, judgementsOf } from "../../analysis/differences.ts";
import { groupBy } from "../../analysis/group.ts";
import { type ConditionRef, refOf } from "../../analysis/series.ts";
import { bitsOf, methodKey, runKey } from "../../analysis/settings.ts";
import { DIFFERENCE_FIELDS, differenceData } from "../differences.ts";
import { methodOf } from "../figures/names.ts";
import { differenceFigures } from "../figures/row-chart.ts";
import { METHOD, perModel, TASK } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

/** A model minus another, such as two quantisations, under the same task, method and settings. */
export interface ModelComparison extends ConditionRef, Difference {
  readonly baseline_model: string;
}

/** Every model against the chosen one; without a choice, the versions of each model against its most precise one. */
function modelComparisonsOf({ sets, baselineModel: chosen, corrections: known }: ReportedStudy): ModelComparison[] {
  const groups = groupBy(sets.flat(), ({ condition }) => [
    chosen ?? condition.modelName,
    condition.task,
    condition.dataFingerprint,
    condition.shots,
    // A chosen pair may be a thinking model and a plain one.
    runKey(condition, chosen ? ["thinking"] : []),
    methodKey(condition),
    condition.judgeFingerprint === condition.modelFingerprint ? "itself" : condition.judgeFingerprint,
  ]);
  const compared = groups.flatMap((group) => {
    const baseline = chosen
      ? group.find(({ condition }) => condition.model === chosen)
      : group.reduce((best, series) => (bitsOf(series.condition) > bitsOf(best.condition) ? series : best));
    return group.flatMap((series) =>
      baseline && series.condition.model !== baseline.condition.model ? compare({ series, baseline }) : [],
    );
  });
  const corrections = alsoCorrected(known, judgementsOf(compared));
  return compared.map((one) => {
    const [{ series, baseline }] = one.pairs;
    return {
      ...refOf(series.condition),
      baseline_model: baseline.condition.model,
      ...describeDifference(one, corrections),
    };
  });
}

export const MODELS_RESULT = defineResult({
  name: "models",
  title: "Model against model",
  summary: "Two quantisations, backends or models on the same items, with the same method and settings.",
  hint: "Run two versions of a model on one task, or name the model to compare with in --baseline-model.",
  lists: { model_comparisons: modelComparisonsOf },
  tables: ({ model_comparisons: rows }) =>
    perModel<ModelComparison>((row) => `Against ${row.baseline_model}`, rows, [TASK, METHOD, ...DIFFERENCE_FIELDS]),
  figures: ({ model_comparisons }) =>
    differenceFigures({
      name: "models",
      title: "One model minus another",
      caption: "Paired on the same items, under the same method.",
      rows: model_comparisons,
      panel: ({ task, baseline_model }) => `${task} · minus ${baseline_model}`,
      data: (comparison) => differenceData(methodOf(comparison), comparison),
    }),
});
