import type { EngineRequest, Segment } from "../core/engine.ts";
import type { Request } from "../core/method.ts";
import { fingerprint } from "../hash.ts";
import type { CallRequest } from "../store/calls.ts";
import type { ConfiguredModel } from "./model.ts";

/** About twice the longest mean rationale that has been published for the built-in tasks (2,125 tokens). */
export const RATIONALE_TOKENS = 4096;
/** With a rationale's room this makes 32,768, the output limit that thinking models are usually evaluated at. */
export const THINKING_TOKENS = 28_672;

const FREE_REPLY: readonly Segment[] = [{ kind: "generate" }];

export interface Limits {
  /** The user's `--max-tokens`. */
  readonly maxTokens: number | undefined;
  readonly longestAnswer: number;
}

export interface PreparedCall {
  readonly call: CallRequest;
  /** Which of the call's log-probabilities is the expected answer's; −1 for none. */
  readonly answerScore: number;
}

/** Turns a method's request into the exact call: the plan filled in, the token limit set, the key worked out. */
export function prepareCall(request: Request, target: ConfiguredModel, limits: Limits, expected: string): PreparedCall {
  const { model, thinks } = target;
  const { messages, temperature = 0, sample = 0, room = RATIONALE_TOKENS } = request;
  const plan: Segment[] = [];
  let answerScore = -1;
  for (const segment of request.plan ?? FREE_REPLY) {
    if (segment.kind !== "score-answer") plan.push(segment);
    else if (!thinks && model.lacks.score === undefined) {
      answerScore = plan.filter(({ kind }) => kind === "score").length;
      plan.push({ kind: "score", lead: segment.lead, text: ` ${segment.plain ? expected : JSON.stringify(expected)}` });
    }
  }
  // Spelled out as arrays, so that the key does not depend on how a method happened to write its objects.
  const key = fingerprint([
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
  ]);
  const maxTokens = limits.maxTokens ?? limits.longestAnswer + room + (thinks ? THINKING_TOKENS : 0);
  return {
    call: { key, modelFingerprint: model.fingerprint, messages, plan, temperature, sample, thinks, maxTokens },
    answerScore,
  };
}

export function engineRequest(call: CallRequest, group?: string): EngineRequest {
  const { messages, plan, temperature, maxTokens, thinks } = call;
  const seed = Number.parseInt(call.key.slice(0, 8), 16) >>> 1;
  return { messages, plan, temperature, seed, maxTokens, thinking: thinks, group };
}
