import { z } from "zod";
import type { Dialect } from "./dialect.ts";
import type { Served, ServerKind } from "./discover.ts";

/** Each server applies filters and penalties of its own, or the model's, unless it is told not to. */
const UNFILTERED: Partial<Record<ServerKind, object>> = {
  "llama-server": { samplers: ["temperature"], top_k: 0, min_p: 0, repeat_penalty: 1, mirostat: 0 },
  vllm: { top_k: -1, min_p: 0, repetition_penalty: 1 },
  sglang: { top_k: -1, min_p: 0, repetition_penalty: 1 },
};

const Count = z.int().nonnegative().nullish().catch(null);
const Content = z.union([
  z.string(),
  z
    .array(z.object({ type: z.literal("text"), text: z.string() }))
    .transform((parts) => parts.map(({ text }) => text).join("")),
]);

const Completion = z.object({
  choices: z.tuple([
    z.object({
      // vLLM renamed `reasoning_content` to `reasoning`.
      message: z.object({
        content: Content.nullish(),
        reasoning_content: z.string().nullish(),
        reasoning: z.string().nullish(),
      }),
      finish_reason: z.string().nullish(),
    }),
  ]),
  usage: z
    .object({
      prompt_tokens: Count,
      completion_tokens: Count,
      prompt_tokens_details: z.object({ cached_tokens: Count }).nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: Count }).nullish(),
    })
    .nullish()
    .catch(null),
});

export function openAiDialect({ kind, name, thinking: ability }: Served): Dialect {
  return {
    path: "chat/completions",
    body: ({ messages, maxTokens, temperature, seed, stop, thinking }) => ({
      model: name,
      messages: messages.map(({ role, content }) => ({ role, content })),
      max_tokens: maxTokens,
      temperature,
      seed,
      top_p: 1,
      frequency_penalty: 0,
      presence_penalty: 0,
      stream: false,
      ...(stop.length > 0 && { stop }),
      ...UNFILTERED[kind],
      ...(ability === "optional" && { chat_template_kwargs: { enable_thinking: thinking, thinking } }),
    }),
    read(json) {
      const completion = Completion.safeParse(json).data;
      if (!completion) return undefined;
      const [{ message, finish_reason: finish }] = completion.choices;
      // No prompt is empty: a proxy that does not count fills in zeros.
      const usage = completion.usage?.prompt_tokens === 0 ? null : completion.usage;
      return {
        content: message.content ?? "",
        reasoning: message.reasoning_content || message.reasoning || "",
        finish: finish ?? "stop",
        promptTokens: usage?.prompt_tokens ?? null,
        outputTokens: usage?.completion_tokens ?? null,
        thinkingTokens: usage?.completion_tokens_details?.reasoning_tokens ?? null,
        cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? null,
      };
    },
  };
}
