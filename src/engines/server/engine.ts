import { setMaxListeners } from "node:events";
import PQueue from "p-queue";
import type { Engine, EngineOptions, EngineRequest, EngineResult } from "../../core/engine.ts";
import { CallError, CotlabError, UsageError } from "../../errors.ts";
import type { Progress } from "../../progress.ts";
import type { Ask, Dialect, ServerReply } from "./dialect.ts";
import type { Served, ServerKind } from "./discover.ts";
import type { Endpoint } from "./endpoint.ts";
import { exchange, type ServerResponse, wrongKey } from "./exchange.ts";
import { ollamaDialect } from "./ollama.ts";
import { openAiDialect } from "./openai.ts";
import { OVERFLOW, resultOf, wasTruncated } from "./result.ts";

export const SERVER_LACKS = {
  force: "a chat server cannot write into a reply. Use free replies, or run the weights from a GGUF or ONNX file.",
  score: "a chat server does not score given text. Run the weights from a GGUF or ONNX file.",
  attention: "a server does not expose attention. Run the weights from a GGUF file.",
} as const;

/** vLLM and SGLang batch whatever they are sent; the others queue it. */
const PARALLEL: Record<ServerKind, number> = { vllm: 64, sglang: 64, "llama-server": 4, ollama: 4, other: 8 };
/** About half a minute in all. */
const TRIES = 7;
const FIRST_WAIT_MS = 350;
/** Calls in flight fail together, and one line says it for all of them. */
const WAIT_NOTE_INTERVAL_MS = 10_000;
/** Ten minutes to wait its turn and read the prompt, then two tokens a second. */
const TIMEOUT = { baseMs: 600_000, perTokenMs: 500, maxMs: 2 ** 31 - 1 };
/** When this many calls in a row have spent their tries, the server is gone and not merely unlucky. */
const MAX_FAILED_IN_A_ROW = 8;

/** Not llama-server's "Context size has been exceeded", which means that its slots together filled a shared cache. */
const TOO_LONG =
  /maximum (context|model|prompt) length|than max_model_len|context_length_exceeded|exceed_context_size|(exceeds?|longer than) the [\w' ]{0,30}context (size|length|window)|exceeds the maximum allowed length|prompt is too long/i;
/** vLLM and SGLang also refuse a prompt that fits, when the token limit does not fit after it. */
const BLAMES_LIMIT = /max_tokens|completion|output tokens/i;
const NO_SUCH_MODEL = /model_not_found|(invalid|unknown) model|model\b.{0,200}(does not exist|not found)/i;
const ENDINGS = new Set(["stop", "length", "eos", "eos_token", "stop_sequence", "end_turn"]);

const isTooLong = ({ status, reason }: ServerResponse): boolean =>
  status >= 400 && status !== 429 && TOO_LONG.test(reason);

function timeoutOf(maxTokens: number): number {
  const given = process.env.COTLAB_SERVER_TIMEOUT;
  if (given && !(Number(given) > 0))
    throw new UsageError("Set COTLAB_SERVER_TIMEOUT to a number of seconds, or unset it.");
  return Math.min(TIMEOUT.maxMs, given ? Number(given) * 1000 : TIMEOUT.baseMs + TIMEOUT.perTokenMs * maxTokens);
}

export interface ServerOptions extends EngineOptions {
  /** The wait before a call's second try. */
  readonly firstWaitMs?: number;
}

export function openServerEngine(
  endpoint: Endpoint,
  served: Served,
  options: ServerOptions,
  progress: Progress,
): Engine {
  const window = Math.min(served.window ?? Number.POSITIVE_INFINITY, options.context ?? Number.POSITIVE_INFINITY);
  const dialect: Dialect = served.kind === "ollama" ? ollamaDialect(served, window) : openAiDialect(served);
  const parallel = options.parallel ?? served.slots ?? PARALLEL[served.kind];
  const queue = new PQueue({ concurrency: parallel });
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  const warned = new Set<string>();
  let failedInARow = 0;
  let lastWaitNote = Number.NEGATIVE_INFINITY;

  function onWait(message: string): void {
    if (performance.now() - lastWaitNote < WAIT_NOTE_INTERVAL_MS) return;
    lastWaitNote = performance.now();
    progress.note(`${endpoint.shown}: ${message}`);
  }

  function warnOnce(message: string): void {
    if (!warned.has(message)) progress.note(message);
    warned.add(message);
  }

  /** A reply, or the server's complaint that the request does not fit. */
  async function send(ask: Ask, timeoutMs: number): Promise<ServerReply | string> {
    const retry = (answer: ServerResponse): boolean | undefined => {
      if (answer.status !== 200) return isTooLong(answer) ? false : undefined;
      return ["abort", "error", undefined].includes(dialect.read(answer.json)?.finish);
    };
    const answer = await exchange(
      endpoint,
      { path: dialect.path, body: dialect.body(ask), signal: stopped.signal, retry },
      { tries: TRIES, firstWaitMs: options.firstWaitMs ?? FIRST_WAIT_MS, timeoutMs, onWait },
    );
    failedInARow = answer.spent ? failedInARow + 1 : 0;
    if (failedInARow >= MAX_FAILED_IN_A_ROW) {
      throw new CotlabError(
        `${endpoint.shown} failed ${failedInARow} calls in a row: ${answer.reason}\nCheck the server, then run the command again to resume.`,
      );
    }
    if (answer.spent) throw new CallError(`The server gave no reply in ${TRIES} tries: ${answer.reason}`);
    if (isTooLong(answer)) return answer.reason;
    const reply = answer.status === 200 ? dialect.read(answer.json) : undefined;
    if (reply && ENDINGS.has(reply.finish)) return reply;
    if (reply) throw new CallError(`The server ended the reply for the reason "${endpoint.redact(reply.finish)}".`);
    if ([404, 405].includes(answer.status) || NO_SUCH_MODEL.test(answer.reason)) {
      throw (
        wrongKey(endpoint, answer) ??
        new CotlabError(
          `${endpoint.shown} has no chat model "${served.name}": ${answer.reason}\nCheck the address and the name after #.`,
        )
      );
    }
    throw wrongKey(endpoint, answer) ?? new CallError(`The server refused the call: ${answer.reason}`);
  }

  async function answer(request: EngineRequest): Promise<EngineResult> {
    const [segment, ...more] = request.plan;
    if (segment?.kind !== "generate" || more.length > 0) {
      throw new UsageError(`This reply plan cannot run on ${served.name}: ${SERVER_LACKS.force}`);
    }
    const { stop = [] } = segment;
    const timeoutMs = timeoutOf(request.maxTokens);
    // A server would stop inside the thinking too, so there the reply is cut afterwards.
    const ask = (maxTokens?: number) => send({ ...request, maxTokens, stop: request.thinking ? [] : stop }, timeoutMs);

    let maxTokens: number | undefined = request.maxTokens;
    let reply = await ask(maxTokens);
    if (typeof reply === "string" && BLAMES_LIMIT.test(reply)) [reply, maxTokens] = [await ask(), undefined];
    if (typeof reply === "string") return OVERFLOW;
    if (wasTruncated(request.messages, reply.promptTokens)) {
      warnOnce(
        `The server cuts long prompts to about ${reply.promptTokens} tokens. They count as overflow; enlarge its window.`,
      );
      return OVERFLOW;
    }
    // The server's window may be larger than --context, or may slide.
    const room = window - (reply.promptTokens ?? 0);
    if (room > 0 && (reply.outputTokens ?? 0) > room) [reply, maxTokens] = [await ask(room), undefined];
    if (typeof reply === "string" || room <= 0) return OVERFLOW;

    const result = resultOf(reply, { maxTokens, stop, alwaysThinks: served.thinking === "always" });
    if (result.thinking !== "" && !request.thinking) {
      if (served.thinking === "optional") {
        throw new CotlabError(
          `${served.name} thinks although it was asked not to.\nLeave out --thinking off for this server.`,
        );
      }
      warnOnce(`${served.name} thinks. Set COTLAB_SERVER_THINKING=always or optional to give it room for that.`);
    }
    return result;
  }

  return {
    describe: () => ({ server: served.kind, ...(served.version && { version: served.version }), parallel }),
    complete: (request) =>
      queue.add(
        async () => {
          try {
            stopped.signal.throwIfAborted();
            return await answer(request);
          } catch (error) {
            // Before the queue starts the next call, so that a wrong key is not tried again.
            if (!(error instanceof CallError)) stopped.abort(error);
            throw error;
          }
        },
        { throwOnTimeout: true },
      ),
    attend: () =>
      Promise.reject(new UsageError(`Attention cannot be measured on ${served.name}: ${SERVER_LACKS.attention}`)),
    async close() {
      stopped.abort(new CotlabError("The run was stopped."));
      await queue.onIdle();
    },
  };
}
