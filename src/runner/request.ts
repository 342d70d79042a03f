import type { Segment } from "../core/engine.ts";
import type { Request } from "../core/request.ts";
import { type CallKind, type ConditionSettings, inEffect } from "../core/settings.ts";
import { holdsLoop } from "../engines/loop.ts";
import { CotlabError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import type { CallOptions, CallRequest } from "../store/calls.ts";
import type { ConfiguredModel } from "./model.ts";

/** About twice the longest mean rationale that has been published for the built-in tasks (2,125 tokens). */
const RATIONALE_TOKENS = 4096;
/** With a rationale's room this makes 32,768, the output limit that thinking models are usually evaluated at. */
const THINKING_TOKENS = 28_672;

const FREE_REPLY: readonly Segment[] = [{ kind: "generate" }];

/** The order in which the keys of released databases list a call's options. Any other follows. */
const KEY_ORDER = ["thinkingBudget", "effort", "givenThinking", "repeat"];

export function kindOf({ temperature, givenThinking }: Request, settings: ConditionSettings): CallKind {
  const sampled = (temperature ?? settings.temperature ?? 0) > 0;
  return { sampled, pinned: temperature === 0, continues: givenThinking !== undefined };
}

function optionsOf(request: Request, settings: ConditionSettings): CallOptions {
  const kind = kindOf(request, settings);
  const sent = inEffect(settings).filter(({ sent }) => sent?.(kind));
  const options = new Map<string, unknown>([
    ...KEY_ORDER.map((name) => [name, undefined] as const),
    ...sent.map(({ name }) => [name, settings[name]] as const),
    ["givenThinking", request.givenThinking],
    ["repeat", kind.sampled ? settings.repeat : undefined],
  ]);
  return Object.fromEntries([...options].filter(([, value]) => value !== undefined));
}

export interface PlannedCall extends CallRequest {
  readonly target: ConfiguredModel;
  /** Which of the call's log-probabilities is the expected answer's; −1 for none. */
  readonly answerScore: number;
  /**
   * For a greedy call, the same call with `stopLoops` in its options and key. Only a reply that loops depends on that
   * setting, so only such a reply is stored under this key. Any other serves runs with the setting on and off alike.
   */
  readonly ifLooping?: CallRequest;
}

/** Turns a method's request into the exact call: the plan filled in, the token limit set, the key worked out. */
export function prepareCall(
  request: Request,
  target: ConfiguredModel,
  settings: ConditionSettings & { readonly longestAnswer: number },
  expected: string,
): PlannedCall {
  const { model, thinks } = target;
  const { messages, sample = 0, room = RATIONALE_TOKENS, givenThinking } = request;
  if (!Array.isArray(messages) || messages.length === 0) throw new CotlabError("A request needs at least one message.");
  const temperature = request.temperature ?? settings.temperature ?? 0;
  // On a server, scoring would cost a second request with log-probabilities for the whole prompt.
  const scores =
    !thinks &&
    model.lacks.score === undefined &&
    (model.backend !== "server" || request.plan?.some(({ kind }) => kind === "forced"));
  const plan: Segment[] = [];
  let answerScore = -1;
  for (const segment of request.plan ?? FREE_REPLY) {
    if (segment.kind !== "score-answer") plan.push(segment);
    else if (scores) {
      answerScore = plan.filter(({ kind }) => kind === "score").length;
      plan.push({ kind: "score", lead: segment.lead, text: ` ${segment.plain ? expected : JSON.stringify(expected)}` });
    }
  }
  // Spelled out as arrays, so that the key does not depend on how a method happened to write its objects.
  const identity = [
    model.fingerprint,
    messages.map(({ role, content }) => [role, content]),
    plan.map((segment) =>
      segment.kind === "generate"
        ? [segment.kind, segment.stop ?? []]
        : [segment.kind, segment.text, segment.kind === "score" ? (segment.lead ?? "") : ""],
    ),
    thinks,
    temperature,
    sample,
  ];
  const keyOf = (given: CallOptions): string => {
    const set = Object.entries(given).filter(([, value]) => value !== undefined);
    return fingerprint([...identity, ...set]);
  };
  const options = optionsOf(request, settings);
  const key = keyOf(options);
  const unbudgetedKey = options.thinkingBudget === undefined ? key : keyOf({ ...options, thinkingBudget: undefined });
  const thinking = thinks && givenThinking === undefined ? (options.thinkingBudget ?? THINKING_TOKENS) : 0;
  const maxTokens = settings.maxTokens ?? settings.longestAnswer + room + thinking;
  const call = { key, unbudgetedKey, messages, plan, temperature, sample, thinks, maxTokens, options };
  const plain = { ...call, modelFingerprint: model.fingerprint };
  if (temperature > 0) return { ...plain, target, answerScore };
  // A right answer is never stopped, however much it repeats itself.
  const withStop = { ...options, stopLoops: settings.stopLoops !== false && !holdsLoop(expected, messages) };
  return { ...plain, target, answerScore, ifLooping: { ...plain, options: withStop, key: keyOf(withStop) } };
}
