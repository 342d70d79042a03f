import { z } from "zod";
import type { Dialect } from "./dialect.ts";
import type { Served } from "./discover.ts";
import { samplingFields } from "./sampling.ts";
import { streamed } from "./stream.ts";

const FIRST_CONTEXT = 8192;
/** Room for what the template and the Modelfile's system prompt add. */
const TEMPLATE_TOKENS = 1024;

const Chat = z
  .object({
    message: z.object({ content: z.string().default(""), thinking: z.string().default("") }),
    done: z.boolean(),
    done_reason: z.string().default("stop"),
    prompt_eval_count: z.int().positive().optional().catch(undefined),
    eval_count: z.int().nonnegative().optional().catch(undefined),
  })
  .transform((chat) => ({
    content: chat.message.content,
    reasoning: chat.message.thinking,
    // Ollama ends a reply that repeats one token over 30 times, and shows that only by not being done.
    finish: chat.done ? chat.done_reason : "length",
    looped: !chat.done,
    promptTokens: chat.prompt_eval_count,
    outputTokens: chat.eval_count,
  }));

/**
 * Ollama's own API. Its OpenAI-compatible one cannot set the window, and silently drops the start of a longer prompt.
 * The window grows with the work, by doubling, since each change reloads the model.
 */
export function ollamaDialect({ name, takesThink }: Served, window: number): Dialect {
  let context = FIRST_CONTEXT;
  return (request) => {
    const { messages, maxTokens, temperature, seed, stop, thinking, effort } = request;
    // No token is shorter than a byte.
    const most = messages.reduce((sum, { content }) => sum + Buffer.byteLength(content), TEMPLATE_TOKENS);
    while (context < Math.min(window, most + (maxTokens ?? 0))) context *= 2;
    const body = {
      model: name,
      messages,
      stream: false,
      truncate: false,
      shift: false,
      ...(takesThink && { think: effort ?? thinking }),
      options: {
        num_ctx: Math.min(context, window),
        num_predict: maxTokens,
        temperature,
        seed,
        ...samplingFields("ollama", request),
        ...(stop.length > 0 && { stop }),
      },
    };
    return streamed({ path: "../api/chat", body, schema: Chat, maxTokens }, request, Chat);
  };
}
