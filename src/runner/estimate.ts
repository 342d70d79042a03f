/** How long a model's missing attempts would take, for a dry run. */

import { z } from "zod";
import type { EngineOptions } from "../core/engine.ts";
import type { Model } from "../core/model.ts";
import { CotlabError } from "../errors.ts";
import type { Attempt } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import type { RunnableCondition } from "./condition.ts";
import type { Job } from "./prepare.ts";
import { describeEnvironment } from "./record-run.ts";
import { PROMPT_TOKEN_COST } from "./time-left.ts";
import { type Rates, trial } from "./trial.ts";

/** The length of a reply where none of that model and method is stored. */
const ASSUMED_TOKENS = { plain: 300, thinking: 3000 };
const SAME_MACHINE = ["cpu", "cores", "memory_bytes"];
const SAME_OPTIONS = ["gpu", "threads", "parallel"] as const;
/** As a run records them, by each model's fingerprint. `cost` is in generated tokens. */
const STORED_RATES = z.record(z.string(), z.object({ ms: z.number(), cost: z.number() })).catch({});

export interface Estimate {
  /** Without loading the weights. Null where nothing could be timed, and `no_estimate` then says why. */
  readonly seconds: number | null;
  readonly no_estimate: string | null;
  /** `stored`: from this machine's earlier runs in the database. */
  readonly rates_from: "stored" | "trial" | null;
  /** The longest reply that was assumed for want of stored ones; null where none had to be. */
  readonly assumed_reply_tokens: number | null;
}

/** The tokens of a call that opens a missing attempt. All are 0 where the prompt overflows. */
export interface CountedCall {
  readonly tokens: number;
  /** Those of the prompt that no neighbouring prompt starts with. */
  readonly fresh: number;
  /** The most that it can generate. */
  readonly room: number;
  /** False without a tokenizer. */
  readonly isExact: boolean;
}

export const sumOf = (calls: readonly CountedCall[], field: "tokens" | "fresh" | "room"): number =>
  calls.reduce((sum, call) => sum + call[field], 0);

export interface Planned {
  readonly condition: RunnableCondition;
  readonly missing: number;
  readonly calls: readonly CountedCall[];
}

function storedRates(store: Store | undefined, model: Model, options: EngineOptions): Rates | undefined {
  const here = describeEnvironment();
  const own = (store?.runs() ?? [])
    .filter(({ environment }) => SAME_MACHINE.every((fact) => environment[fact] === here[fact]))
    .filter(({ experiment }) => SAME_OPTIONS.every((name) => experiment[name] === options[name]))
    .flatMap(({ environment }) => STORED_RATES.parse(environment.rates)[model.fingerprint] ?? []);
  if (own.length === 0) return undefined;
  const decode = own.reduce((sum, { ms }) => sum + ms, 0) / own.reduce((sum, { cost }) => sum + cost, 0);
  return { prefill: PROMPT_TOKEN_COST * decode, decode };
}

/** The stored attempts of the condition itself, or else of its model and method on other tasks. */
function precedents(store: Store | undefined, { record }: RunnableCondition): Attempt[] {
  const alike = (store?.conditions() ?? []).filter(
    ({ modelFingerprint, method, thinking }) =>
      modelFingerprint === record.modelFingerprint && method === record.method && thinking === record.thinking,
  );
  const attemptsOf = (conditions: typeof alike): Attempt[] =>
    conditions.flatMap(({ id }) => store?.attemptTable.list(id) ?? []).filter(({ outputTokens }) => outputTokens);
  const own = attemptsOf(alike.filter(({ key }) => key === record.key));
  return own.length > 0 ? own : attemptsOf(alike);
}

export async function estimateTime(
  model: Model,
  planned: readonly Planned[],
  store: Store | undefined,
  { progress, engine }: Job,
  mayLoad: boolean,
): Promise<Estimate> {
  const none = { seconds: null, no_estimate: null, rates_from: null, assumed_reply_tokens: null };
  const work = planned.filter(({ calls }) => calls.length > 0);
  if (work[0] === undefined) return { ...none, seconds: 0 };
  const stored = storedRates(store, model, engine);
  if (!stored && !mayLoad) return { ...none, no_estimate: "This machine has no stored rates for it." };
  let rates: Rates;
  try {
    rates = stored ?? (await trial(model, work[0].condition.subject.thinks, engine, progress));
  } catch (error) {
    if (error instanceof CotlabError) return { ...none, no_estimate: error.message };
    throw error;
  }
  let [ms, assumed] = [0, 0];
  for (const { condition, missing, calls } of work) {
    const known = precedents(store, condition);
    const room = sumOf(calls, "room") / calls.length;
    const usual = Math.min(ASSUMED_TOKENS[condition.subject.thinks ? "thinking" : "plain"], room);
    if (known.length === 0) assumed = Math.max(assumed, Math.round(usual));
    const generated = known.reduce((sum, { outputTokens }) => sum + (outputTokens ?? 0), 0);
    ms += rates.decode * (known.length === 0 ? calls.length * usual : (missing * generated) / known.length);
    // A stored rate is for whole prompts, with whatever was reused of them.
    ms += rates.prefill * sumOf(calls, stored ? "tokens" : "fresh");
  }
  const seconds = Math.ceil(ms / 1000);
  return { ...none, seconds, rates_from: stored ? "stored" : "trial", assumed_reply_tokens: assumed || null };
}
