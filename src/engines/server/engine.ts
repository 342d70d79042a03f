import { setMaxListeners } from "node:events";
import PQueue from "p-queue";
import type { Engine, EngineOptions, EngineRequest, EngineResult } from "../../core/engine.ts";
import type { Model } from "../../core/model.ts";
import { CallError, CotlabError, UsageError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { type Progress, withoutRepeats } from "../../progress.ts";
import { foldSystem } from "../chat-template.ts";
import { stuckInLoop } from "../loop.ts";
import { NO_SYSTEM_ROLE } from "../template-facts.ts";
import { chatReply } from "./chat-reply.ts";
import { type ClientOptions, isTooLong, openClient, Refusal } from "./client.ts";
import { continueReply } from "./continued.ts";
import type { ChatRequest, Dialect, ServerReply } from "./dialect.ts";
import type { Served, ServerKind } from "./discover.ts";
import type { Endpoint } from "./endpoint.ts";
import { ollamaDialect } from "./ollama.ts";
import { openAiDialect } from "./openai.ts";
import { type Behaviour, canStream, checkFilter } from "./probe.ts";
import { OVERFLOW } from "./result.ts";
import { samplingLacks, unsureFilters } from "./sampling.ts";
import { type TextApi, textApi } from "./text-api.ts";

/** vLLM and SGLang batch whatever they are sent; the others queue it. */
const PARALLEL: Partial<Record<ServerKind, number>> = { vllm: 64, sglang: 64, other: 8 };
const USUAL_PARALLEL = 4;

const ENDINGS = new Set(["stop", "length", "eos", "eos_token", "stop_sequence", "end_turn"]);

export function lacksOf({ kind }: Served, { continues, facts }: Behaviour): Model["lacks"] {
  const local = "the weights from a GGUF or ONNX file.";
  return {
    ...(!continues && { force: `this server cannot continue a reply. Use llama-server, vLLM, SGLang, or ${local}` }),
    ...((!continues || kind === "llama-server") && {
      score: `this server does not score given text. Use vLLM, SGLang, or ${local}`,
    }),
    ...(!facts.hasSystemRole && { system: NO_SYSTEM_ROLE }),
    ...samplingLacks(kind),
    attention: "a server does not expose attention. Run the weights from a GGUF file.",
  };
}

export const dialectOf = (served: Served, window = served.window ?? Number.POSITIVE_INFINITY): Dialect =>
  served.kind === "ollama" ? ollamaDialect(served, window) : openAiDialect(served);

export function openServerEngine(
  endpoint: Endpoint,
  served: Served,
  behaviour: Behaviour,
  options: EngineOptions & ClientOptions,
  progress: Progress,
): Engine {
  const { name } = served;
  const window = Math.min(served.window ?? Number.POSITIVE_INFINITY, options.context ?? Number.POSITIVE_INFINITY);
  const dialect = dialectOf(served, window);
  const lacks = lacksOf(served, behaviour);
  const parallel = options.parallel ?? served.slots ?? PARALLEL[served.kind] ?? USUAL_PARALLEL;
  const queue = new PQueue({ concurrency: parallel });
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  const post = openClient(endpoint, name, { firstWaitMs: options.firstWaitMs, signal: stopped.signal }, progress);
  const api = textApi(served, post);
  const { note: warnOnce } = withoutRepeats(progress);
  const filterChecks = new Map<string, Promise<void>>();
  let streams: Promise<boolean> | undefined;
  let lacksSystemRole = !behaviour.facts.hasSystemRole;

  function checked(reply: ServerReply): ServerReply {
    const answersAs = behaviour.sample?.model ?? reply.model;
    if ((reply.model ?? answersAs) !== answersAs) {
      throw new CotlabError(
        endpoint.redact(`${name} was answered by ${answersAs}, and now by ${reply.model}.\n`) +
          "Run the command again: the new model's results are kept apart.",
      );
    }
    if (ENDINGS.has(reply.finish)) return reply;
    throw new CallError(`The server ended the reply for the reason "${endpoint.redact(reply.finish)}".`);
  }

  /** Undefined where a loop is left to run to the token limit. The runner then finds it in the finished text. */
  async function loopTest({ stopLoops, temperature, messages }: EngineRequest) {
    if (!stopLoops || temperature !== 0) return undefined;
    streams ??= canStream(endpoint, dialect, behaviour, stopped.signal);
    return (await streams) ? (text: string) => stuckInLoop(text, messages) : undefined;
  }

  const send = async (request: ChatRequest, maxTokens: number) =>
    checked(await post({ ...dialect(request), maxTokens }));

  async function followPlan(request: EngineRequest): Promise<EngineResult> {
    const { plan, thinking, thinkingBudget, givenThinking } = request;
    const isStuck = await loopTest(request);
    const steered = givenThinking || (thinking && (thinkingBudget !== undefined || givenThinking !== undefined));
    if (plan[0]?.kind === "generate" && plan.length === 1 && !steered) {
      return chatReply(
        { served, behaviour, window, send, warnOnce },
        { ...request, stop: plan[0].stop ?? [], isStuck },
      );
    }
    const missing = lacks.force ?? (plan.some(({ kind }) => kind === "score") ? lacks.score : undefined);
    if (!api || missing) throw new UsageError(`This reply plan cannot run on ${name}: ${missing}`);
    const complete: TextApi["complete"] = async (...input) => checked(await api.complete(...input));
    return continueReply({ ...api, complete }, behaviour, window, { ...request, isStuck });
  }

  /** Turns a prompt that is too long into overflow, and folds a system message that the template refuses. */
  async function answer(request: EngineRequest): Promise<EngineResult> {
    const messages = lacksSystemRole ? foldSystem(request.messages) : request.messages;
    try {
      return await followPlan({ ...request, messages });
    } catch (error) {
      if (isTooLong(error)) return OVERFLOW;
      if (!(error instanceof Refusal && error.kind === "system role") || foldSystem(messages) === messages) throw error;
      const result = await answer({ ...request, messages: foldSystem(messages) });
      lacksSystemRole = true;
      return result;
    }
  }

  async function complete(request: EngineRequest): Promise<EngineResult> {
    stopped.signal.throwIfAborted();
    for (const filter of request.temperature > 0 ? unsureFilters(served.kind, request) : []) {
      await memo(filterChecks, filter.name, () => checkFilter(filter, post, dialect));
    }
    const result = await answer(request);
    const thought = result.thinking !== "" || (result.thinkingTokens ?? 0) > 0;
    if (!thought || request.thinking || request.givenThinking) return result;
    if (behaviour.thinking !== "optional") {
      warnOnce(`${name} thinks. Set COTLAB_SERVER_THINKING=always or optional to give it room for that.`);
    } else if (behaviour.hasSwitch) {
      // A greedy run that stopped for one such reply would stop at it again each time that it was resumed.
      warnOnce(`${name} thought in a reply although thinking is off. Only what follows the thinking is graded.`);
    } else {
      throw new CotlabError(`${name} thinks although it was asked not to.\nLeave out --thinking off for this server.`);
    }
    return result;
  }

  /** Runs before the queue starts the next call, so that a wrong key is not tried again. */
  function stopUnlessCallError(error: unknown): never {
    if (!(error instanceof CallError)) stopped.abort(error);
    throw error;
  }

  return {
    describe: () => ({ server: served.kind, ...(served.version && { version: served.version }), parallel }),
    complete: (request) => queue.add(() => complete(request).catch(stopUnlessCallError), { throwOnTimeout: true }),
    attend: () => Promise.reject(new UsageError(`Attention cannot be measured on ${name}: ${lacks.attention}`)),
    async close() {
      stopped.abort(new CotlabError("The run was stopped."));
      await queue.onIdle();
    },
  };
}
