/** Whether a method's difference from its baseline is itself different for two models, settings, groups or tasks. */

import { UsageError } from "../errors.ts";
import type { Condition } from "../store/rows.ts";
import { type Contrast, contrastEffect, type Estimator, minus, seriesIn, slopeWeights, times } from "./contrasts.ts";
import type { Tested, Tester } from "./corrections.ts";
import { contrastsOf, type Pair } from "./differences.ts";
import { distinct, groupBy, naturalOrder } from "./group.ts";
import { correct } from "./measures.ts";
import { renumberedAs } from "./paired-tasks.ts";
import { newestOf, withBaselines } from "./pairing.ts";
import { averageOf, groupsBy, onCommonItems } from "./series.ts";
import {
  armOf,
  bitsOf,
  isDiagnostic,
  keepSettings,
  methodKey,
  runKey,
  settingsText,
  type Varied,
  variedOverTasks,
} from "./settings.ts";
import { meanOf, sumOf } from "./stats/clusters.ts";
import { pBeyond } from "./stats/estimates.ts";
import type { Study } from "./study.ts";

export interface Interaction extends Varied {
  /** Null where the levels are models. */
  readonly model: string | null;
  /** `model`, `quantisation`, `shots`, `thinking`, `task`, or the name of a task's `by` column. */
  readonly factor: string;
  /** A `difference` is the second of `levels` minus the first. A `trend` is the slope for each step along them. */
  readonly kind: "difference" | "trend";
  readonly levels: readonly string[];
  /** The method minus its baseline at each level; where `baseline` is null, the method's accuracy. */
  readonly effects: readonly number[];
  readonly tasks: readonly string[];
  readonly method: string;
  readonly arm: string;
  /** Null where one method is compared with itself on two tasks. */
  readonly baseline: string | null;
  readonly delta: Tested;
  readonly complete: boolean;
}

/** One level of a factor, with a contrast for each task. */
interface Level {
  readonly name: string;
  readonly tasks: ReadonlyMap<string, Contrast>;
}

interface Factor {
  readonly name: string;
  /** The first is what the others are compared with. */
  readonly levels: readonly Level[];
  /** The levels in their own order, where they have one. */
  readonly ordered?: readonly Level[];
  /** The settings in which the levels differ. */
  readonly except?: readonly string[];
  /** True where each level has other items. */
  readonly unpaired?: boolean;
}

/**
 * The sum of contrasts on different items, by squaring and adding their intervals (Newcombe, Statistics in Medicine 17,
 * 1998). Unlike a pooled variance, it stays valid where a small group shows no difference at all.
 */
const sumOfGroups: Estimator = (contrasts, measure) => {
  const parts = contrasts.flatMap((contrast) => contrastEffect([contrast], measure) ?? []);
  if (parts.length < contrasts.length) return null;
  const value = sumOf(parts, (part) => part.value);
  const reach = (limit: "ci_low" | "ci_high"): number => Math.hypot(...parts.map((part) => part[limit] - part.value));
  const estimate = {
    value,
    ci_low: value - reach("ci_low"),
    ci_high: value + reach("ci_high"),
    n: sumOf(parts, ({ n }) => n),
  };
  return { ...estimate, p: pBeyond(estimate, 0, Math.sign(value)) };
};

/** The levels' own effects and their weighted sum, on the tasks and items that all of them have. */
function rowOf(factor: Factor, levels: readonly Level[], kind: Interaction["kind"], test: Tester): Interaction[] {
  const weights = slopeWeights([...levels.keys()]);
  const keys = [...(levels[0]?.tasks.keys() ?? [])].filter((key) => levels.every(({ tasks }) => tasks.has(key)));
  const byTask = keys.map((key) => {
    const own = levels.map(({ tasks }) => tasks.get(key) ?? []);
    const aligned = factor.unpaired ? [] : onCommonItems(seriesIn(own));
    return own.map((parts) => parts.map(({ series, weight }) => ({ series: aligned.shift() ?? series, weight })));
  });
  const weighted = byTask.map((own) => own.flatMap((parts, at) => (weights[at] ? [times(parts, weights[at])] : [])));
  const delta = test(
    factor.unpaired
      ? { contrasts: weighted.flat(), estimator: sumOfGroups }
      : { contrasts: weighted.map((own) => own.flat()) },
  );
  const [series, baseline] = seriesIn(byTask[0]?.slice(-1) ?? []);
  if (!delta || !series) return [];
  const all = seriesIn(byTask.flat());
  const effectAt = (at: number): number =>
    meanOf(byTask, (own) => sumOf(own[at] ?? [], (part) => part.weight * (averageOf(part.series, correct) ?? 0))) ?? 0;
  const { condition } = series;
  const settings = keepSettings(variedOverTasks(condition).settings, (name) => !factor.except?.includes(name));
  const row = {
    model: all.every((one) => one.condition.model === condition.model) ? condition.model : null,
    factor: factor.name,
    kind,
    levels: levels.map(({ name }) => name),
    effects: levels.map((_, at) => effectAt(at)),
    tasks: distinct(all.map((one) => one.condition.task)),
    method: condition.method,
    arm: armOf(condition),
    baseline: baseline ? armOf(baseline.condition) : null,
    variant: settingsText(settings, ","),
    settings,
    delta,
    complete: all.every(({ complete }) => complete),
  };
  return [row];
}

/** The pairs that differ in nothing but `levelOf` and the settings in `except`, as one group of levels each. */
function levelsBy(
  pairs: readonly Pair[],
  levelOf: (condition: Condition) => string,
  except: readonly string[],
  held: (condition: Condition) => unknown,
) {
  // The data's fingerprint covers the demonstrations.
  const itemsOf = ({ series: { condition } }: Pair): string =>
    JSON.stringify([condition.task, except.includes("shots") ? condition.itemsFingerprint : condition.dataFingerprint]);
  const level = ({ series }: Pair): string => levelOf(series.condition);
  return groupBy(pairs, ({ series, baseline }) =>
    [series, baseline]
      .map(({ condition }) => [condition.family, runKey(condition, except), methodKey(condition)])
      .concat([[held(series.condition)]]),
  ).map((alike) => {
    const varied = groupBy(alike, itemsOf).filter((own) => distinct(own.map(level)).length > 1);
    return groupBy(varied.flat(), level).map((own) => ({
      name: level(own[0]),
      condition: own[0].series.condition,
      tasks: new Map(own.map((pair) => [itemsOf(pair), minus(pair.series, pair.baseline)])),
    }));
  });
}

/**
 * Versions of one model go from the most precise down, and the first stands for it among other models. Those go as they
 * were named, or else as they were run. The model that the user chose comes first in both.
 */
function acrossModels(pairs: readonly Pair[], { filter, baselineModel }: Study): Factor[] {
  return levelsBy(
    pairs,
    ({ model }) => model,
    ["thinking"],
    ({ thinking }) => thinking,
  ).flatMap((all) => {
    const factor = (name: string, own: typeof all, rank: (condition: Condition) => number) => {
      const ordered = own.toSorted((a, b) => rank(a.condition) - rank(b.condition) || a.condition.id - b.condition.id);
      const levels = ordered.toSorted((a, b) => Number(b.name === baselineModel) - Number(a.name === baselineModel));
      return { name, levels, ordered };
    };
    const versions = groupBy(all, ({ condition }) => condition.modelName).map((own) =>
      factor("quantisation", own, (condition) => -bitsOf(condition)),
    );
    const firsts = versions.flatMap(({ levels }) => levels.slice(0, 1));
    return [factor("model", firsts, ({ model }) => filter.models?.indexOf(model) ?? 0), ...versions];
  });
}

const THINKING = ["thinking", "thinking-budget", "effort"];

function thinkingOf({ thinking, settings }: Condition): string {
  const dials = THINKING.slice(1).flatMap((name) => settings[name] ?? []);
  return thinking ? dials.join(", ") || "on" : "off";
}

function acrossSettings(pairs: readonly Pair[]): Factor[] {
  const model = (condition: Condition): string => condition.model;
  const shots = levelsBy(pairs, (condition) => String(condition.shots), ["shots"], model).map((all) => {
    const levels = all.toSorted((a, b) => naturalOrder(a.name, b.name));
    return { name: "shots", levels, ordered: levels, except: ["shots"] };
  });
  const thinking = levelsBy(pairs, thinkingOf, THINKING, model).map((all) => {
    const amount = ({ condition }: (typeof all)[number]): number =>
      condition.thinking ? Number(condition.settings["thinking-budget"] ?? Number.MAX_SAFE_INTEGER) : -1;
    const levels = all.toSorted((a, b) => amount(a) - amount(b) || a.condition.id - b.condition.id);
    return { name: "thinking", levels, ordered: levels, except: THINKING };
  });
  return [...shots, ...thinking];
}

/** Values have an order where they differ only in a number, as "level 1" and "level 2" do. */
function acrossGroups({ series, baseline }: Pair): Factor | [] {
  const { by } = series.condition.taskTraits;
  if (by === undefined) return [];
  const levels = groupsBy(series, by)
    .filter(({ group }) => group !== "")
    .map(({ group, part }) => ({ name: group, tasks: new Map([["", minus(...onCommonItems([part, baseline]))]]) }));
  const numbered = distinct(levels.map(({ name }) => name.replace(/\d+(?:\.\d+)?/, ""))).length === 1;
  return { name: by, levels, ordered: numbered ? levels : undefined, unpaired: true };
}

/** Each arm, and each arm's difference from its baseline, on every task that has the items of `baselineTask`. */
function acrossTasks(pairs: readonly Pair[], { sets, baselineTask }: Study): Factor[] {
  if (baselineTask === undefined) return [];
  const contrasts = [
    ...contrastsOf(pairs),
    ...newestOf(sets)
      .flat()
      .map((series) => [{ series, weight: 1 }]),
  ];
  const taskOf = ([part]: Contrast): string => part?.series.condition.task ?? "";
  const levelOf = (contrast: Contrast): Level => ({ name: taskOf(contrast), tasks: new Map([["", contrast]]) });
  const found = groupBy(contrasts, (parts) =>
    seriesIn([parts]).map(({ condition }) => [condition.model, runKey(condition), methodKey(condition)]),
  ).flatMap((alike) => {
    const reference = alike.find((contrast) => taskOf(contrast) === baselineTask);
    return alike.flatMap((contrast) => {
      const parts = contrast.flatMap(({ series, weight }, at) => {
        const other = reference?.[at]?.series;
        const renumbered = other && contrast !== reference && renumberedAs(series, other);
        return renumbered ? { series: renumbered, weight } : [];
      });
      return reference && parts.length === contrast.length
        ? { name: "task", levels: [reference, parts].map(levelOf) }
        : [];
    });
  });
  if (found.length > 0) return found;
  throw new UsageError(
    `No task can be paired with ${baselineTask}. The other must have been run with the same model, method and settings, ` +
      "and both need an `id` column, or else as many items.",
  );
}

export function interactionsOf(study: Study, test: Tester): Interaction[] {
  const pairs = withBaselines(newestOf(study.sets), study.baseline).filter(
    ({ series: { condition } }) => !isDiagnostic(condition) || condition.arm !== null,
  );
  const averaged = pairs.filter(({ series }) => study.averaged(series.condition));
  const factors = [
    ...acrossModels(averaged, study),
    ...acrossSettings(averaged),
    ...pairs.flatMap(acrossGroups),
    ...acrossTasks(pairs, study),
  ];
  return factors.flatMap((factor) => {
    const {
      levels: [reference, ...others],
      ordered = [],
    } = factor;
    return [
      ...others.flatMap((level) => (reference ? rowOf(factor, [reference, level], "difference", test) : [])),
      ...(ordered.length > 2 ? rowOf(factor, ordered, "trend", test) : []),
    ];
  });
}
