import prettyBytes from "pretty-bytes";
import prettyMs from "pretty-ms";
import { counted } from "../analysis/numbers.ts";
import { describeDetectable } from "../analysis/stats/power.ts";
import { UsageError } from "../errors.ts";
import { buildReport } from "../library/results.ts";
import { type DryRun, dryRun, pull, runCommand } from "../library/run.ts";
import { reportData } from "../report/formats/data.ts";
import { renderReport } from "../report/render.ts";
import type { Estimate } from "../runner/estimate.ts";
import type { Experiment } from "../runner/experiment.ts";
import type { RunSummary } from "../runner/run.ts";
import { withoutSecrets } from "../secrets.ts";
import type { Condition } from "../store/rows.ts";
import { withStore } from "../store/store.ts";
import { interruptSignal } from "./interrupt.ts";
import { print, printJson, warn, write } from "./output.ts";
import { describeTokens, terminalProgress } from "./progress.ts";
import type { RunFlags } from "./run-flags.ts";
import { engineOptionsOf } from "./run-flags.ts";

export interface ExecuteFlags extends RunFlags {
  readonly attention?: boolean;
  readonly dryRun?: boolean;
  readonly pull?: boolean;
  readonly redo?: boolean;
}

const count = (value: number) => value.toLocaleString("en-US");

function describeSummary(summary: RunSummary): string {
  const { attempts_stored: stored, attempts_made: made, calls_made, calls_from_store } = summary;
  return (
    `${counted(made, "attempt")} made and ${count(stored)} already stored, in ${prettyMs(summary.seconds * 1000)}. ` +
    `Calls: ${count(calls_made)} made, ${count(calls_from_store)} from the store.\n` +
    describeTokens(summary)
  );
}

function describeEstimate({ seconds, no_estimate, rates_from, assumed_reply_tokens: assumed }: Estimate): string {
  if (seconds === null) return `unknown. ${no_estimate}`;
  if (rates_from === null) return "none.";
  const source = rates_from === "stored" ? "this machine's stored rates" : "a brief trial";
  const doubt = assumed === null ? "" : `, assuming replies of up to ${count(assumed)} tokens where none is stored yet`;
  return `about ${prettyMs(seconds * 1000, { unitCount: 2 })}, from ${source}${doubt}.`;
}

function describeDryRun({ cells, models, samples }: DryRun): string {
  const known = (value: number | null) => (value === null ? "unknown" : count(value));
  const lines = models.flatMap((model) => [
    model.model,
    ...cells
      .filter((cell) => cell.model === model.model)
      .map(
        (cell) =>
          `  ${[cell.task, cell.arm, cell.variant].join(" ").trim()}: ${count(cell.missing)} of ` +
          `${count(cell.attempts)} attempts to make, ${count(cell.calls)} calls, ` +
          `${known(cell.prompt_tokens)} prompt tokens, ${known(cell.overflows)} overflows`,
      ),
    `  In all: ${count(model.calls)} calls, ${known(model.prompt_tokens)} prompt tokens, ` +
      `at most ${count(model.max_output_tokens)} generated, ${known(model.overflows)} overflows.`,
    model.weights_bytes === null || model.sequence_bytes === null
      ? "  Memory: on the server."
      : `  Memory: ${prettyBytes(model.weights_bytes)} of weights, and up to ${prettyBytes(model.sequence_bytes)} ` +
        `for each sequence of ${known(model.context)} tokens.`,
    `  Time: ${describeEstimate(model)}`,
  ]);
  return [
    ...lines,
    ...samples.map((sample) => `${sample.task}: ${describeDetectable(sample)}.`),
    "Only each attempt's first calls are counted: a method that goes on from a reply makes more.",
  ].join("\n");
}

/** The named tables, and those that the experiment calls for by its shape. */
function shownAfterRun(
  { attention, mask, edit }: Experiment,
  tables: readonly string[],
  conditions: readonly Condition[],
) {
  const values = (read: (condition: Condition) => unknown): number => new Set(conditions.map(read)).size;
  const severalModels = values(({ model }) => model) > 1;
  const ofAccuracy = (name: string, wanted: boolean): string[] => (wanted && tables.includes("accuracy") ? [name] : []);
  return [
    ...ofAccuracy("summary", values(({ method }) => method) > 1 && values(({ model, task }) => `${model} ${task}`) > 1),
    ...tables,
    ...ofAccuracy(
      "breakdown",
      conditions.some(({ taskTraits }) => taskTraits.by !== undefined),
    ),
    ...ofAccuracy("models", severalModels),
    ...ofAccuracy("interactions", severalModels && values(({ method }) => method) > 1),
    ...ofAccuracy("cost", values(({ settings }) => `${settings["thinking-budget"]} ${settings.effort}`) > 1),
    ...(attention ? ["attention"] : []),
    ...((mask ?? edit) ? ["knockouts"] : []),
  ];
}

/** Runs an experiment for `run`, `reproduce`, `demo` or `attention`, and prints the named tables of what it asked for. */
export async function execute(given: Experiment, tables: readonly string[], flags: ExecuteFlags): Promise<void> {
  const missing = [
    given.models.length === 0 && "--model",
    given.grids === undefined && given.tasks === undefined && "--task",
    given.grids === undefined && given.methods === undefined && "--method",
  ].filter(Boolean);
  if (missing.length > 0) {
    throw new UsageError(
      `Give ${missing.join(" and ")}, as in: cotlab run --model qwen2.5-7b --task mini-arc --method direct,cot`,
    );
  }
  const experiment: Experiment = flags.attention ? { ...given, attention: "own" } : given;
  const options = { ...engineOptionsOf(flags), db: flags.db, offline: flags.offline, progress: terminalProgress() };
  if (flags.pull) {
    const pulled = await pull(experiment, options);
    return flags.json
      ? printJson(pulled)
      : print("Everything that this experiment needs is on disk. It runs with --offline.");
  }
  if (flags.dryRun) {
    const plan = await dryRun(experiment, { ...options, trial: true });
    return flags.json ? printJson(plan) : print(describeDryRun(plan));
  }

  const command = process.argv.slice(2).map(withoutSecrets);
  const again = flags.redo ? "the same command without --redo" : "the same command again";
  const signal = interruptSignal(`Finished calls are in ${flags.db}; run ${again} to resume.`);
  const { summary, filter, models } = await runCommand(
    experiment,
    { ...options, signal, redo: flags.redo },
    { command, id: flags.continues },
  );
  if (experiment.attention !== "reference") warn(describeSummary(summary));
  await withStore(flags.db, { readonly: true }, async (store) => {
    const sections = shownAfterRun(experiment, tables, store.conditions(filter));
    // Models are compared with the first, and a trend over them follows their order.
    const shown = models.length > 1 ? { filter: { ...filter, models }, baselineModel: models[0] } : { filter };
    // A preset prints few tables so that they can be read, which is no reason to keep lists from a program.
    const everyList = flags.json && sections.includes("matrix");
    const report = buildReport(store, { ...shown, sections: everyList ? undefined : sections });
    await (flags.json
      ? printJson({ ...reportData(report), summary })
      : write(await renderReport(report, "table", store)));
  });
  if (summary.stopped_by === "time") {
    const left =
      summary.attempts_left > 0 ? `${counted(summary.attempts_left, "attempt")} left` : "attention still to measure";
    warn(`The time is up, with ${left}. Run ${again} to go on.`);
  }
  if (summary.stopped_by === "rule") {
    const done = summary.attempts_stored + summary.attempts_made;
    warn(`Ended early by its stopping rule, after ${count(done)} of ${count(summary.attempts)} attempts.`);
  }
  if (experiment.shard && experiment.shard.count > 1) {
    warn("This is one shard. Its cells stay incomplete until `cotlab merge` has added the others.");
  }
  if (summary.errors > 0) {
    warn(`error: ${summary.errors} failed; run ${again} to retry them.\nThe first: ${summary.first_error}`);
    process.exitCode = 1;
  }
}
