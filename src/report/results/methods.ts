/** A paper's paragraph on how the results were obtained, made from what the database records. */

import { z } from "zod";
import { distinct, firstOfEach, groupBy } from "../../analysis/group.ts";
import { marksIn } from "../../analysis/marks.ts";
import { lostToLoop } from "../../analysis/measures.ts";
import { counted, percent } from "../../analysis/numbers.ts";
import type { Series } from "../../analysis/series.ts";
import { armOf, keepSettings, PICKED, settingsText } from "../../analysis/settings.ts";
import { ALL_SETTINGS } from "../../core/settings.ts";
import type { StoredCall } from "../../store/calls.ts";
import { type Attempt, type Condition, IMPORTED } from "../../store/rows.ts";
import { withVariant } from "../figures/names.ts";
import { noteIf } from "../layout.ts";
import { defineResult, type ReportedStudy, type Run } from "../result.ts";

export interface Methods {
  readonly text: string;
}

const listed = (words: readonly string[]): string => new Intl.ListFormat("en-GB").format(distinct(words));

/** Such as "24 items" or "22 to 1,250 items". */
function between(counts: readonly number[], noun: string): string {
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  return least === most ? counted(most, noun) : `${least.toLocaleString("en")} to ${counted(most, noun)}`;
}

const conditionsOf = (all: readonly Series[]): Condition[] => all.map(({ condition }) => condition);

const ENGINE = z.looseObject({
  engine: z.string().optional(),
  version: z.string().optional(),
  device: z.string().optional(),
});

function enginesOf(model: string, runs: readonly Run[]): string[] {
  return runs.flatMap(({ environment }) => {
    const { engine, version, device } = z.record(z.string(), ENGINE).safeParse(environment.engines).data?.[model] ?? {};
    return engine ? [engine, version, device && `on ${device}`].filter(Boolean).join(" ") : [];
  });
}

function weights(conditions: readonly Condition[], runs: readonly Run[]): string {
  const models = firstOfEach(conditions, ({ model }) => model).map(({ model, quant, backend, modelFingerprint }) => {
    const stored = quant ? `${quant.toUpperCase()} weights` : "quantisation not known";
    const engine = listed(enginesOf(model, runs)) || `the ${backend} backend`;
    return `${model} (${stored}, fingerprint ${modelFingerprint.slice(0, 12)}, ${engine})`;
  });
  const versions = listed(runs.flatMap(({ environment: { cotlab } }) => (typeof cotlab === "string" ? cotlab : [])));
  const judges = listed(conditions.flatMap(({ judge }) => judge ?? []));
  return `We evaluated ${listed(models)} with ${`cotlab ${versions}`.trim()}.${judges && ` The judge was ${judges}.`}`;
}

/** Such as " on scan", where `some` conditions lack models or tasks that `all` have; otherwise empty. */
function scopeOf(some: readonly Condition[], all: readonly Condition[]): string {
  const [first, second = ""] = (["task", "model"] as const).flatMap((field) => {
    const [own, every] = [some, all].map((conditions) => listed(conditions.map((one) => one[field]).sort()));
    return own === every ? [] : own;
  });
  return first === undefined ? "" : ` on ${withVariant(first, second)}`;
}

/** Each distinct wording once, with the arms that it is true of unless it is true of all. */
function perArm(all: readonly Series[], word: (series: Series) => string): string {
  const groups = groupBy(
    all.map((series) => ({ ...series.condition, text: word(series) })),
    ({ text }) => text,
  );
  const whose = (own: readonly Condition[]): string => ` for ${listed(own.map(armOf))}${scopeOf(own, groups.flat())}`;
  return groups.map((own) => own[0].text + (groups.length > 1 ? whose(own) : "")).join("; ");
}

const CALL_SETTINGS = ALL_SETTINGS.filter(({ changes }) => changes === "call").map(({ key }) => key);

const SPELT_OUT = ["temperature", "thinking", "max-tokens"];

const byLength = (attempts: readonly Attempt[]): Attempt[] =>
  attempts.toSorted((a, b) => (a.outputTokens ?? 0) - (b.outputTokens ?? 0));

/** A shorter attempt may have been answered by a stored call that had a lower token limit. */
function longestCalls(series: Series, study: ReportedStudy): readonly StoredCall[] {
  const { condition, attempts } = series.draws?.[0] ?? series;
  return study.calls(condition, byLength(attempts).at(-1)?.item ?? -1);
}

/** A method may sample by itself, which only its calls show. */
function decoding({ settings, thinking, family }: Condition, calls: readonly StoredCall[]): string {
  if (family === IMPORTED) return "as in the imported log";
  const rest = keepSettings(settings, (name) => CALL_SETTINGS.includes(name) && !SPELT_OUT.includes(name));
  const temperatures = [settings.temperature, ...calls.map(({ temperature }) => temperature)]
    .filter(Boolean)
    .map(String);
  const how = temperatures.length > 0 ? `sampled at temperature ${listed(temperatures)}` : "greedy";
  return withVariant(`${how}, ${thinking ? "with" : "without"} thinking`, settingsText(rest));
}

/** Without --max-tokens, the limit depends on the method and on the task's longest answer. */
function limits(calls: ReadonlyMap<Series, readonly StoredCall[]>): string[] {
  const limitOf = (series: Series): number =>
    Number(
      series.condition.settings["max-tokens"] ??
        Math.max(...(calls.get(series) ?? []).map(({ maxTokens }) => maxTokens)),
    );
  // An imported call has 0, since logs do not say.
  const known = [...calls.keys()].filter((series) => limitOf(series) > 0);
  const ofArm = ({ condition }: Series) => known.filter((other) => armOf(other.condition) === armOf(condition));
  const text = perArm(known, (series) => between(ofArm(series).map(limitOf), "token"));
  return noteIf(known.length > 0, `The limit of a call was ${text}.`);
}

/** Only the call of a reply that loops records whether loops were stopped. */
function stoppedLoops(series: Series, study: ReportedStudy): boolean {
  const { condition, attempts } = series.draws?.[0] ?? series;
  const shortest = byLength(attempts).find(({ looped }) => looped);
  return study.calls(condition, shortest?.item ?? -1).some(({ options }) => options.stopLoops);
}

/** The values of a setting in one arm. The default is named where it ran on a task beside another value. */
function valuesOf(name: string, arm: readonly Condition[]): string[] {
  const variedOn = arm.filter(({ settings }) => name in settings).map(({ task }) => task);
  const shown = arm.filter(({ task, settings }) => name in settings || (name !== PICKED && variedOn.includes(task)));
  const valueIn = ({ settings, shots }: Condition) => settings[name] ?? (name === "shots" ? shots : "default");
  return groupBy(shown, valueIn).map((some) => `${name}=${valueIn(some[0])}${scopeOf(some, arm)}`);
}

function prompts(conditions: readonly Condition[]): string {
  const arms = groupBy(conditions, (condition) => [armOf(condition), condition.method]).map((own) => {
    const { arm, method } = own[0];
    const settings = distinct(own.flatMap((condition) => Object.keys(condition.settings)))
      .filter((name) => !CALL_SETTINGS.includes(name))
      .flatMap((name) => valuesOf(name, own));
    return withVariant(armOf(own[0]), distinct([...(arm && arm !== method ? [method] : []), ...settings]).join(", "));
  });
  const isOurs = ({ settings, methodTraits }: Condition): boolean =>
    methodTraits.own === true || ["prompts", "instruction", "system"].some((name) => name in settings);
  const ran = conditions.filter(({ family }) => family !== IMPORTED);
  const imported = conditions.filter(({ family }) => family === IMPORTED);
  const others = listed(ran.filter(isOurs).map(armOf));
  return [
    `The methods were ${listed(arms)}.`,
    ...noteIf(
      ran.length > 0,
      `Prompts were cotlab's templates, in each model's own chat template${others && `, but for ${others}, whose prompts were our own`}.`,
    ),
    ...noteIf(
      imported.length > 0,
      `The prompts, replies and grades of ${listed(imported.map(armOf))} were imported from logs of ${listed(imported.map(({ backend }) => backend))}.`,
    ),
  ].join(" ");
}

function sample(all: readonly Series[], runs: readonly Run[]): string {
  const tasks = groupBy(all, ({ condition }) => condition.task).map((own) => {
    const { task, taskSize } = own[0].condition;
    const sizes = own.map(({ attempts }) => distinct(attempts.map(({ item }) => item)).length);
    const text = `${task} (${between(sizes, "item")} of ${taskSize.toLocaleString("en")})`;
    return { text, whole: Math.min(...sizes) === taskSize };
  });
  const seeds = listed(runs.map(({ experiment }) => String(experiment.seed ?? 0)));
  const chosen = listed(all.flatMap(({ sample, condition }) => (sample === "random" ? [] : condition.task)));
  return [
    `The tasks were ${listed(tasks.map(({ text }) => text))}.`,
    ...noteIf(
      tasks.some(({ whole }) => !whole) &&
        all.some((one) => one.sample === "random" && one.condition.family !== IMPORTED),
      `Items were drawn in a random order${seeds && ` (seed ${seeds})`}, the same for every method.`,
    ),
    ...noteIf(chosen !== "", `Some results on ${chosen} are of items that are no random sample, and were not tested.`),
  ].join(" ");
}

function stopping(all: readonly Series[], runs: readonly Run[]): string {
  const rules = runs.flatMap(({ experiment: { until, precision } }) => [
    ...noteIf(until !== undefined, "it was decided"),
    ...noteIf(precision !== undefined, `its interval was narrow enough (precision ${precision} points)`),
  ]);
  const ended = runs.at(-1)?.summary?.stopped_by === "time" ? "reached its time limit" : "ended";
  const isShort = ({ complete, attempts, planned }: Series): boolean => !complete && attempts.length < planned;
  const where = (passes: (series: Series) => boolean): string =>
    scopeOf(conditionsOf(all.filter(passes)), conditionsOf(all));
  const sentences = [
    ...noteIf(
      all.some(({ sequential }) => sequential),
      `A comparison${where(({ sequential }) => sequential)} could stop early${rules.length > 0 ? `, once ${distinct(rules).join(" or ")}` : ""}, ` +
        "so its intervals and p-values come from a normal-mixture confidence sequence, which is valid at any stop.",
    ),
    ...noteIf(
      all.some(isShort),
      `The run${where(isShort)} ${ended} before all planned items were done, ` +
        "and we use the start of the order that every compared method had finished.",
    ),
  ];
  return sentences.join(" ") || "No stopping rule was used.";
}

const failed = ({ outcome }: Attempt): boolean => outcome === "error";

function grading(all: readonly Series[]): string {
  const attempts = all.flatMap((series) => series.attempts);
  const share = ({ length }: readonly Attempt[]): string =>
    `${length.toLocaleString("en")} (${percent(length / attempts.length)}%)`;
  const unanswered = attempts.filter(({ outcome }) => outcome !== "correct" && outcome !== "wrong");
  const causes = [
    ...noteIf(unanswered.some(lostToLoop), `${share(unanswered.filter(lostToLoop))} that looped`),
    ...noteIf(unanswered.some(failed), `${share(unanswered.filter(failed))} that ended in an error`),
  ];
  const marks = marksIn(all);
  return (
    `Accuracy is over all ${counted(attempts.length, "attempt")}. Of these, ${share(unanswered)} gave no answer and ` +
    `count as not correct${causes.length > 0 ? `, including ${listed(causes)}` : ""}. ` +
    `In ${share(attempts.filter(({ extracted }) => extracted))}, the model was asked for its answer in a second step. ` +
    (marks > 0 ? `We marked ${counted(marks, "outcome")} by hand.` : "No outcome was marked by hand.")
  );
}

function tests({ comparisons, summary, sets }: ReportedStudy): string {
  const sequential = sets.flat().map((series) => series.sequential);
  const intervals = (kind: string): string =>
    sequential.every(Boolean)
      ? "Intervals are at the 95% level"
      : `${sequential.some(Boolean) ? "All other intervals" : "Intervals"} are 95% ${kind}`;
  if (comparisons.length === 0)
    return `${intervals("Wilson intervals")}, at an effective size where items form clusters.`;
  const used = [...comparisons, ...summary].map(({ test }) =>
    test === "mcnemar" ? "the exact McNemar test" : "a sign-flip permutation test over clusters of related items",
  );
  const by = [
    ...noteIf(sequential.some(Boolean), "that sequence"),
    ...(sequential.every(Boolean) ? [] : distinct(used)),
  ];
  return (
    `Methods were compared with ${listed(comparisons.map(({ baseline_arm }) => baseline_arm))} on the same items, by ` +
    `${by.join(" or ")}, two-sided, with Holm's correction for each model. ` +
    `${intervals("score intervals (Wilson's for accuracies, Tango's for differences)")}, at an effective size where items form clusters, and means weigh ` +
    "tasks equally. A difference counts as clear only if it stays significant with the losing side's unanswered items, other " +
    "than loops, counted as right, and without the second step's answers. These checks use Imbens and Manski's " +
    "p-value, which is one-sided where they change much."
  );
}

function methodsOf(study: ReportedStudy): Methods[] {
  const all = study.sets.flat();
  if (all.length === 0) return [];
  const { runs } = study;
  const conditions = conditionsOf(all);
  const calls = new Map(all.map((series) => [series, longestCalls(series, study)]));
  const loopsStopped = all.some((series) => stoppedLoops(series, study));
  const departures = study.papers.flatMap((paper) => {
    const own = conditions.filter((condition) => paper.covers(condition) && !condition.taskTraits.own);
    const found = distinct(own.flatMap(paper.departures));
    return noteIf(found.length > 0, `Departures from ${paper.title}: ${found.join("; ")}.`);
  });
  const sentences = [
    weights(conditions, runs),
    prompts(conditions),
    `Decoding was ${perArm(all, (series) => decoding(series.condition, calls.get(series) ?? []))}.`,
    ...limits(calls),
    ...noteIf(loopsStopped, "A greedy reply was stopped once it was stuck in a loop."),
    sample(all, runs),
    stopping(all, runs),
    grading(all),
    tests(study),
    ...departures,
  ];
  return [{ text: sentences.join(" ") }];
}

export const METHODS_RESULT = defineResult({
  name: "methods",
  title: "Methods",
  summary: "`cotlab report` made this paragraph for a paper from what the database records about these results.",
  hint: "Run `cotlab run` with a model, a task and a method.",
  lists: { methods: methodsOf },
  paragraphs: ({ methods }) => methods.map(({ text }) => text),
});
