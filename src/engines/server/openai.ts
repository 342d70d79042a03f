import { z } from "zod";
import type { Dialect, Generation, ServerReply } from "./dialect.ts";
import type { Served } from "./discover.ts";
import type { Call } from "./exchange.ts";
import { samplingFields } from "./sampling.ts";
import { type Delta, streamed } from "./stream.ts";

/** vLLM and SGLang otherwise drop the control tokens that mark some models' thinking, and leave it in the answer. */
const KEEP_MARKS = { skip_special_tokens: false, spaces_between_special_tokens: false };

const Count = z.int().nonnegative().optional().catch(undefined);
const MatchedStop = z.union([z.string(), z.number()]).nullish().catch(undefined);
const Text = z.union([
  z.string(),
  z.array(z.object({ text: z.string() })).transform((parts) => parts.map(({ text }) => text).join("")),
]);
const Part = z.union([
  z.object({ type: z.enum(["text", "output_text"]), text: z.string() }).transform(({ text }) => [text, ""]),
  z.object({ type: z.literal("thinking"), thinking: Text }).transform(({ thinking }) => ["", thinking]),
  z.object({ type: z.enum(["reasoning", "reasoning_text"]), text: z.string() }).transform(({ text }) => ["", text]),
]);

const Message = z.object({
  content: z.union([z.string(), z.array(Part)]).nullish(),
  // vLLM renamed `reasoning_content` to `reasoning`.
  reasoning_content: z.string().nullish(),
  reasoning: z.string().nullish(),
});

const Choice = z.object({
  text: z.string().nullish(),
  message: Message.optional(),
  delta: Message.optional(),
  finish_reason: z.string().nullish(),
  // vLLM's name for it, and SGLang's.
  stop_reason: MatchedStop,
  matched_stop: MatchedStop,
});

/** A whole completion, or one event of a stream. */
const Completion = z.object({
  model: z.string().optional().catch(undefined),
  choices: z.array(Choice).max(1),
  // llama-server's counts so far.
  timings: z.object({ cache_n: z.int(), prompt_n: z.int(), predicted_n: z.int() }).optional().catch(undefined),
  usage: z
    .object({
      prompt_tokens: Count,
      completion_tokens: Count,
      // SGLang's place for it.
      reasoning_tokens: Count,
      prompt_tokens_details: z.object({ cached_tokens: Count }).nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: Count }).nullish(),
    })
    .nullish()
    .catch(null),
});

type Completion = z.infer<typeof Completion>;

function deltaOf({ choices: [choice = {}], timings, ...completion }: Completion): Delta | undefined {
  const { text, finish_reason: finish, stop_reason, matched_stop, message = choice.delta } = choice;
  if (finish === "abort" || finish === "error") return undefined;
  const content = message?.content ?? text ?? "";
  const parts = typeof content === "string" ? [[content, ""]] : content;
  // No prompt is empty: a proxy that does not count fills in zeros.
  const usage = completion.usage?.prompt_tokens === 0 ? null : completion.usage;
  return {
    content: parts.map(([answer]) => answer).join(""),
    reasoning: message?.reasoning_content || message?.reasoning || parts.map(([, thinking]) => thinking).join(""),
    // SGLang reports logits that are not numbers as an ordinary stop.
    finish: matched_stop === "NaN happened" ? matched_stop : finish || undefined,
    matchedStop: stop_reason === undefined ? matched_stop : stop_reason,
    model: completion.model || undefined,
    promptTokens: usage?.prompt_tokens ?? (timings && timings.cache_n + timings.prompt_n),
    outputTokens: usage?.completion_tokens ?? timings?.predicted_n,
    thinkingTokens: usage?.completion_tokens_details?.reasoning_tokens ?? usage?.reasoning_tokens,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? timings?.cache_n,
  };
}

const Chunk = Completion.transform(deltaOf);
const Whole = Completion.transform((completion): ServerReply | undefined => {
  const [choice] = completion.choices;
  const delta = (choice?.message ?? choice?.text ?? null) === null ? undefined : deltaOf(completion);
  return delta && { content: "", reasoning: "", ...delta, finish: delta.finish ?? "stop" };
});

/** A stream that is hung up on has no last event, so the counts are asked for with each one where that can be done. */
function streamOptions(kind: Served["kind"]): object {
  if (kind === "vllm" || kind === "sglang")
    return { stream_options: { include_usage: true, continuous_usage_stats: true } };
  return { stream_options: { include_usage: true }, ...(kind === "llama-server" && { timings_per_token: true }) };
}

/** A chat completion or a text completion. `input` has the messages or the prompt. */
export function completionCall(served: Served, path: string, generation: Generation, input: object): Call<ServerReply> {
  const { maxTokens, temperature, seed, stop } = generation;
  const body = {
    model: served.name,
    max_tokens: maxTokens,
    temperature,
    seed,
    stream: false,
    ...(stop.length > 0 && { stop }),
    ...samplingFields(served.kind, generation),
    ...(["vllm", "sglang"].includes(served.kind) && KEEP_MARKS),
    ...input,
  };
  return streamed({ path, body, schema: Whole, maxTokens }, generation, Chunk, streamOptions(served.kind));
}

export const openAiDialect =
  (served: Served): Dialect =>
  (request) =>
    completionCall(served, "chat/completions", request, {
      messages: request.messages,
      chat_template_kwargs: request.variables,
      // vLLM builds gpt-oss's prompt without its template, and takes the effort only here.
      reasoning_effort: request.effort,
    });
