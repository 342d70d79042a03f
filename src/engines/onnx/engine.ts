import PQueue from "p-queue";
import type { AttentionRequest, AttentionSummary } from "../../core/attention.ts";
import type { Engine, EngineRequest, EngineResult } from "../../core/engine.ts";
import { CallError, CotlabError, UsageError } from "../../errors.ts";
import { encodeConversation } from "../attention/conversation.ts";
import { createReducer } from "../attention/reducer.ts";
import type { Chat } from "../chat.ts";
import { followPlan, type Step } from "../reply-plan.ts";
import { answerOnHost, finite } from "../sampler.ts";
import type { Layout } from "./layout.ts";
import type { Runtime } from "./runtime.ts";
import { type Chunk, floatsOf, outputOf } from "./sequence.ts";

export const NO_ATTENTION =
  'its graph has no attention outputs. Export it with eager attention and one output "attentions.N" for each layer, as "ONNX" in docs/models.md shows, or use a GGUF.';

/** The logits after the token at `position`. A graph may give only the last rows of a chunk. */
function logitsAt(chunk: Chunk, position: number): Float32Array {
  const tensor = outputOf(chunk, "logits");
  const width = tensor.dims.at(-1) ?? 0;
  const from = tensor.size - (chunk.start + chunk.length - position) * width;
  if (from < 0) throw new CallError("The graph gives logits for its last token only, so it cannot score text.");
  return floatsOf(tensor, from, from + width);
}

/** Runs one request at a time. Those of a group run in a row, so that the KV cache still holds their prefix. */
export function createOnnxEngine({ sequence, facts }: Runtime, layout: Layout, chat: Chat, window: number): Engine {
  const queue = new PQueue({ concurrency: 1 });
  const priorities = new Map<string | undefined, number>();
  queue.on("idle", () => priorities.clear());
  let closed = false;

  function checkOpen(): void {
    if (closed) throw new CotlabError("The run was stopped.");
  }

  function inTurn<T>(group: string | undefined, task: () => Promise<T>): Promise<T> {
    const priority = priorities.get(group) ?? -priorities.size;
    priorities.set(group, priority);
    return queue.add(() => Promise.resolve().then(checkOpen).then(task), { priority, throwOnTimeout: true });
  }

  async function answer(step: Step, keep: number, first: number): Promise<number> {
    let value = 0;
    for await (const chunk of sequence.evaluate(step.tokens, keep, first)) {
      checkOpen();
      for (const [at, query] of step.queries.entries()) {
        const inChunk = first + at >= chunk.start && first + at < chunk.start + chunk.length;
        if (inChunk) value += finite(answerOnHost(logitsAt(chunk, first + at), query));
      }
    }
    return value;
  }

  async function complete(request: EngineRequest): Promise<EngineResult> {
    const steps = followPlan(chat, request, window);
    let evaluatedTokens = 0;
    let reusedTokens: number | undefined;
    /** The last sampled token. Evaluating it is a decode step, and only prefill is counted. */
    let sampled: { at: number; id: number } | undefined;
    let next = steps.next();
    while (!next.done) {
      const step = next.value;
      const first = step.tokens.length - step.queries.length;
      const keep = reusedTokens === undefined ? sequence.reusable(step.tokens, first) : step.keep;
      reusedTokens ??= keep;
      evaluatedTokens += step.tokens.length - keep - Number(sampled?.at === keep && step.tokens[keep] === sampled.id);
      const value = await answer(step, keep, first);
      if (step.stays === undefined) sampled = { at: step.tokens.length, id: value };
      next = steps.next(value);
    }
    return { ...next.value, evaluatedTokens, reusedTokens: reusedTokens ?? 0 };
  }

  async function attend(request: AttentionRequest): Promise<AttentionSummary> {
    if (layout.attention.length === 0)
      throw new UsageError(`Attention cannot be measured on this model: ${NO_ATTENTION}`);
    const conversation = encodeConversation(chat, request, window);
    const { ids, promptTokens } = conversation;
    const reducer = createReducer(conversation);
    const keep = sequence.reusable(ids, promptTokens);
    for await (const chunk of sequence.evaluate(ids, keep, ids.length, layout.attention)) {
      checkOpen();
      if (chunk.start + chunk.length <= promptTokens) continue;
      layout.attention.forEach((name, layer) => {
        const tensor = outputOf(chunk, name);
        const [, heads = 0, queries, keys = 0] = tensor.dims;
        if (queries !== chunk.length || keys < chunk.start + chunk.length) {
          throw new CotlabError(
            `${name} is ${tensor.dims.join(" × ")}, not batch × heads × queries × keys.\nExport the model again.`,
          );
        }
        reducer.add({ layer, firstQuery: chunk.start, queries, keys, heads, weights: floatsOf(tensor) });
      });
    }
    return reducer.finish();
  }

  return {
    describe: () => ({ ...facts, parallel: 1 }),
    complete: (request) => inTurn(request.group, () => complete(request)),
    attend: (request) => inTurn(undefined, () => attend(request)),
    async close() {
      if (closed) return;
      closed = true;
      await queue.onIdle();
      await sequence.session.release();
    },
  };
}
