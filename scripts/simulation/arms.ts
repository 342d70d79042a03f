/** Simulated models, as stored results. They skip the database, so that thousands can be ruled on. */

import normalQuantile from "@stdlib/stats-base-dists-normal-quantile";
import type { Claim } from "../../src/analysis/claims/definition.ts";
import { matchedSetsOf } from "../../src/analysis/pairing.ts";
import { type Series, seriesOf } from "../../src/analysis/series.ts";
import type { Study } from "../../src/analysis/study.ts";
import { verdictsOf } from "../../src/analysis/verdicts.ts";
import { GRADER_VERSION } from "../../src/core/task.ts";
import { AOT_PLUS } from "../../src/papers/aot-plus/results/index.ts";
import { CURSE_OF_COT } from "../../src/papers/curse-of-cot/results/index.ts";
import { seeded } from "../../src/random.ts";
import type { Attempt, Condition } from "../../src/store/rows.ts";
import type { Instrument } from "./instruments.ts";
import { traitsOf } from "./traits.ts";

export const PAPERS = [CURSE_OF_COT, AOT_PLUS];

/** How often an arm's luck on an item is the item's own, which makes the arms agree as real ones do. */
const SHARED_LUCK = 0.6;

/** A literal each time: spreading a template costs more than ruling on the claims does. */
function attemptAt(item: number, cluster: string | null, outcome: Attempt["outcome"]): Attempt {
  return {
    item,
    cluster,
    outcome,
    score: Number(outcome === "correct"),
    shots: null,
    promptTokens: 400,
    outputTokens: 20,
    thinkingTokens: 0,
    calls: 1,
    distance: null,
    answerLogprob: null,
    looped: false,
    details: null,
    strict: null,
    extracted: false,
    graderVersion: GRADER_VERSION,
    columns: null,
  };
}

/** Gives an attempt's other fields. */
export type Behaviour = (item: {
  readonly right: boolean;
  /** From 0 to 1, and the same for every arm. */
  readonly hardness: number;
  chance(share: number): boolean;
}) => Partial<Attempt>;

export interface Arm {
  readonly method: string;
  /** Its accuracy. */
  readonly right: number;
  readonly each?: Behaviour | null;
  readonly condition?: Partial<Condition>;
  readonly instrument?: Instrument;
}

export type Model = readonly (Arm & {
  readonly task: string;
  readonly items: number;
  readonly clusters: number;
  readonly alike: number;
})[];

export const arm = (method: string, right: number, each?: Arm["each"], condition?: Arm["condition"]): Arm => ({
  method,
  right,
  each,
  condition,
});

/** Arms on one task. With `clusters`, the share `alike` of the items have their cluster's luck: by default all. */
export function on(
  task: string,
  arms: readonly Arm[],
  size: { items?: number; clusters?: number; alike?: number } = {},
): Model {
  const { items = 600, clusters = items, alike = 1 } = size;
  return arms.map((one) => ({ ...one, task, items, clusters, alike }));
}

function seriesFor(
  { task, method, right: accuracy, each, condition, items, clusters, alike }: Model[number],
  id: number,
  seed: number | string,
): Series {
  const [shared, own] = [seeded("items", task, seed), seeded("arm", id, seed)];
  const newLuck = () => {
    const hardness = shared.float();
    return { hardness, right: (own.float() < SHARED_LUCK ? hardness : own.float()) < accuracy };
  };
  const luck = Array.from({ length: clusters }, newLuck);
  const chance = (share: number): boolean => own.float() < share;
  const attempts = Array.from({ length: items }, (_, item): Attempt => {
    const { right = false, hardness = 0 } =
      (alike === 1 || shared.float() < alike ? luck[item % clusters] : newLuck()) ?? {};
    const fields = each?.({ right, chance, hardness });
    const cluster = clusters < items ? `cluster ${item % clusters}` : null;
    return Object.assign(attemptAt(item, cluster, fields?.outcome ?? (right ? "correct" : "wrong")), fields);
  });
  const { settings = {} } = condition ?? {};
  const about: Condition = {
    ...{ key: "", variant: "", quant: null, backend: "", taskSpec: task, taskSize: items, setAside: false },
    itemsFingerprint: null,
    ...{ id, model: "m", modelName: "m", modelFingerprint: "m", thinking: false, task, dataFingerprint: task, method },
    ...{
      settings,
      shots: "shots" in settings ? Number(settings.shots) : null,
      replyFormat: "free",
      judge: null,
      judgeFingerprint: null,
    },
    ...{ arm: null, baselineArm: null, pooled: [], ...traitsOf(task, method), ...condition },
  };
  return seriesOf(about, attempts, items);
}

function measuredOn({ condition, attempts }: Series, instrument: Instrument | undefined, seed: number | string) {
  if (!instrument) return [];
  const own = seeded("instrument", condition.id, seed);
  return attempts.map(({ item, cluster }) => {
    const shared = seeded("cluster", cluster ?? item, condition.id, seed);
    const noise = () => normalQuantile(shared.float(), 0, 0.5) + normalQuantile(own.float(), 0, Math.sqrt(0.75));
    const { attention, knockouts = [] } = instrument(noise);
    return {
      attention: attention ? [{ ...attention, item, cluster }] : [],
      knockouts: knockouts.map((one) => ({ ...one, item, cluster })),
    };
  });
}

/** One sample of a simulated model's results. */
export function studyOf(model: Model, seed: number | string): Study {
  const series = model.map((one, id) => seriesFor(one, id, seed));
  const measured = series.map((one, id) => measuredOn(one, model[id]?.instrument, seed));
  return {
    series,
    sets: matchedSetsOf(series),
    checks: series.filter(({ condition }) => condition.taskTraits.role === "check"),
    baseline: undefined,
    baselineModel: undefined,
    filter: {},
    setAside: 0,
    modalities: [],
    averaged: ({ taskTraits }) => taskTraits.role === undefined,
    unfinished: () => [],
    missingShards: () => [],
    attention: ({ id }) => measured[id]?.flatMap(({ attention }) => attention) ?? [],
    answer: () => null,
    knockouts: ({ id }) => measured[id]?.flatMap(({ knockouts }) => knockouts) ?? [],
  };
}

export const claimsOn = (model: Model, seed: number | string): Claim[] =>
  verdictsOf(studyOf(model, seed), PAPERS).claims;
