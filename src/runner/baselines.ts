/** Which of a run's conditions each is compared with. It is stored, so that a later run cannot take its place. */
import { ALL_SETTINGS } from "../core/settings.ts";
import { UsageError } from "../errors.ts";
import type { Design } from "./arms.ts";
import type { RunnableCondition } from "./condition.ts";

const SWEEPS = ALL_SETTINGS.filter(({ sweep }) => sweep);

/** The one with the baseline's name, of the same model and task. Where that is a sweep, its point with the same values. */
function peerNamed(condition: RunnableCondition, name: string, all: readonly RunnableCondition[]) {
  const { modelFingerprint, taskSpec } = condition.record;
  const peers = all.filter(
    ({ record }) => record.modelFingerprint === modelFingerprint && record.taskSpec === taskSpec,
  );
  const arms = peers.filter(({ arm, method }) => (arm ?? method.name) === name);
  const named = arms.length > 0 ? arms : peers.filter(({ method }) => method.name === name);
  // Only an arm is named in order to be compared across settings. Two grids' plain methods must agree on the shots.
  const arePlain = [condition, ...named].every(({ arm }) => arm === null);
  const swept = SWEEPS.filter((sweep) => arePlain || new Set(named.map((one) => one.settings[sweep.name])).size > 1);
  const found = named.filter((one) =>
    swept.every((sweep) => one.settings[sweep.name] === condition.settings[sweep.name]),
  );
  // The draws of one arm are one result, for which the first stands.
  return named.includes(condition) || new Set(found.map(({ arm }) => arm)).size > 1 ? undefined : found[0];
}

/** Where the experiment names no baseline, each task has its own. */
export function linkedToBaselines(all: readonly RunnableCondition[], design: Design): RunnableCondition[] {
  const { baseline, until, precision } = design;
  const linked = all.map((condition) => {
    const baselineKey = peerNamed(condition, baseline ?? condition.task.traits.baseline, all)?.record.key ?? null;
    return { ...condition, record: { ...condition.record, baselineArm: baseline ?? null, baselineKey } };
  });
  if (until === undefined || precision !== undefined || linked.some(({ record }) => record.baselineKey)) return linked;
  throw new UsageError(
    "--until settled has no comparison to settle. Run a method beside its baseline, such as --method direct,cot " +
      "(stored attempts are not made again), or name one with --baseline.",
  );
}
