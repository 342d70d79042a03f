import { z } from "zod";
import type { Model } from "../../core/model.ts";
import type { Sampling } from "../../core/sampling.ts";
import { CallError, CotlabError, UsageError } from "../../errors.ts";
import type { Progress } from "../../progress.ts";
import type { TemplateInput } from "../jinja.ts";
import {
  factsFrom,
  TEMPLATE_PROBES,
  type TemplateFacts,
  templateInput,
  thinkingStart,
  USUAL_SWITCH,
} from "../template-facts.ts";
import { leading, splitThinking, THINK, THINKING_FORMATS, type ThinkingStart } from "../thinking.ts";
import { type Post, Refusal } from "./client.ts";
import type { Dialect, ServerReply } from "./dialect.ts";
import type { Served } from "./discover.ts";
import type { Endpoint } from "./endpoint.ts";
import { ask, exchange } from "./exchange.ts";
import { asAnswer, countedThinking } from "./result.ts";
import { textApi } from "./text-api.ts";

/** Hard enough that a model which may skip its thinking does not, and easy enough that it soon ends. */
export const PROBE_QUESTION = "What is 17 × 6? Reply with the number alone.";
const ASKED = [{ role: "user", content: PROBE_QUESTION }] as const;
/** The first is enough to see a mark. The second waits for a closing one, where the template may have opened it. */
const PROBE_TOKENS = [32, 1024];
/** For a model that has shown no mark by then, with thinking on or off. */
const LONG_PROBE_TOKENS = 16_384;

const UNKNOWN_TEMPLATE: TemplateFacts = { thinking: "never", efforts: [], switch: USUAL_SWITCH, hasSystemRole: true };

/** How a served model behaves, as far as its server lets that be seen. */
export interface Behaviour {
  readonly thinking: Model["thinking"];
  /** Its template's, where the server renders prompts. Otherwise a stand-in with the usual switch. */
  readonly facts: TemplateFacts;
  /** The probe's question as the server renders it, where it does. */
  readonly prompt: string | undefined;
  /** Whether it can continue a reply whose start is forced. */
  readonly continues: boolean;
  /** Where a prompt with thinking on leaves it. */
  readonly start: ThinkingStart;
  /** Whether thinking was seen in the content. A server may also put it in a field of its own, or hide it. */
  readonly thinksInContent: boolean;
  /** Whether its template or its replies have shown that thinking can be switched off. */
  readonly hasSwitch: boolean;
  /** Its reply to the probe, which shows what this server reports with a reply. */
  readonly sample: ServerReply | undefined;
}

function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof Refusal) return undefined;
    throw error;
  });
}

/** What the server's own rendering of its template shows. Undefined where it renders no prompts. */
async function readTemplate(endpoint: Endpoint, served: Served) {
  const api = textApi(served, async (call) => {
    return (await ask(endpoint, call)) ?? Promise.reject(new Refusal({ status: 404, reason: call.path }));
  });
  if (!api) return undefined;
  const render = (input: TemplateInput) => unlessRefused(api.render(input));
  if ((await render({ messages: ASKED, variables: {} })) === undefined) return undefined;
  const rendered = new Map<string, string | undefined>();
  for (const input of served.facts ? [] : TEMPLATE_PROBES) rendered.set(JSON.stringify(input), await render(input));
  const facts = served.facts ?? factsFrom((input) => rendered.get(JSON.stringify(input)));
  const prompt = (await render({ messages: ASKED, variables: facts.switch.on.variables })) ?? "";
  return {
    facts,
    prompt,
    start: thinkingStart(facts.format, prompt.split(PROBE_QUESTION).at(-1) ?? ""),
    promptTokens: (await unlessRefused(api.tokenize(prompt)))?.length,
  };
}

const thought = (reply: ServerReply): boolean =>
  reply.reasoning.trim() !== "" || splitThinking(reply.content).thinking !== "" || countedThinking(reply);

/** Its content holds marked thinking, or is all thinking that was cut off before a mark. */
const thinksInContent = (reply: ServerReply): boolean =>
  splitThinking(reply.content).thinking !== "" ||
  (reply.finish === "length" && reply.content.trim() !== "" && !thought(reply));

function statedThinking(): Model["thinking"] | undefined {
  const stated = z.enum(["never", "optional", "always"]).optional();
  const { success, data } = stated.safeParse(process.env.COTLAB_SERVER_THINKING || undefined);
  if (!success) throw new UsageError("Set COTLAB_SERVER_THINKING to never, optional or always, or unset it.");
  return data;
}

/** Asks the model one small question, with thinking on and then off, and sees what it does. */
export async function probe(
  { endpoint, served, post, dialect }: { endpoint: Endpoint; served: Served; post: Post; dialect: Dialect },
  progress: Progress,
): Promise<Behaviour> {
  const stated = statedThinking();
  const template = await readTemplate(endpoint, served);
  const known = template?.facts ?? served.facts;
  const facts = known ?? UNKNOWN_TEMPLATE;
  const isCut = (reply?: ServerReply) => reply?.finish === "length" && !thought(reply);

  async function answer(thinking: boolean, switched: boolean, limits = PROBE_TOKENS): Promise<ServerReply | undefined> {
    const { messages, variables } = templateInput(facts, ASKED, thinking);
    const request = { messages, thinking, temperature: 0, seed: 0, stop: [] };
    let reply: ServerReply | undefined;
    for (const maxTokens of limits) {
      const call = dialect({ ...request, maxTokens, variables: switched ? variables : undefined });
      const longer = await unlessRefused(post(call)).catch((error: unknown) => {
        if (!(error instanceof CallError)) throw error;
        throw new CotlabError(`${endpoint.shown}: ${error.message}\nCheck the server, then run the command again.`);
      });
      reply = longer ?? reply;
      if (known || !isCut(longer)) break;
    }
    return reply && !thinking && facts.thinking === "optional" ? asAnswer(reply) : reply;
  }

  const switchedOn = await answer(true, true);
  // A strict server refuses `chat_template_kwargs`, and then there is no switch.
  let on = switchedOn ?? (await answer(true, false));
  const seen = on !== undefined && thought(on);
  const mayThink = seen || facts.thinking !== "never" || served.takesThink || (!known && isCut(on));
  let off = mayThink && switchedOn ? await answer(false, true) : on;
  // Thinking that the template has opened looks like a long answer until its closing mark.
  const unclear = !known && isCut(on) && isCut(off);
  if (unclear && stated === undefined) {
    progress.note(`${served.name} did not finish a short question. Asking again with more room, to see if it thinks.`);
    const room = Math.min(LONG_PROBE_TOKENS, Math.floor((served.window ?? Number.POSITIVE_INFINITY) / 2));
    const long = await answer(false, switchedOn !== undefined, [room]);
    if (long === undefined || !thought(long)) {
      throw new UsageError(
        `Cannot tell whether ${served.name} thinks: its reply to a short question is long, and has no mark of thinking.\n` +
          "Set COTLAB_SERVER_THINKING to always, optional or never.",
      );
    }
    [on, off] = [long, long];
  }

  let thinking: Model["thinking"] = "optional";
  if (off && thought(off)) thinking = "always";
  else if (!mayThink || unclear) thinking = "never";
  else if (facts.thinking === "always") {
    // The templates of some instruct models still know <think>, which those never write.
    const unused = on && !seen && template?.start.state === "possible" && facts.format === THINK;
    thinking = unused ? "never" : "always";
  }

  const written = THINKING_FORMATS.find(({ opening }) => leading(opening, on?.content ?? "") !== "");
  return {
    thinking: stated ?? thinking,
    facts: { ...facts, efforts: served.efforts ?? facts.efforts },
    prompt: template?.prompt,
    // Otherwise the server makes its chat prompts in another way, as vLLM does for Mistral's own tokenizers.
    continues: template?.promptTokens !== undefined && template.promptTokens === on?.promptTokens,
    start: template?.start ?? { format: THINK, state: written ? "possible" : "open" },
    thinksInContent: on !== undefined && thinksInContent(on),
    hasSwitch: thinking === "optional" && (seen || isCut(on) || facts.thinking === "optional"),
    sample: on,
  };
}

/** Stops the run unless the server applies a filter that OpenAI's API does not have. */
export async function checkFilter(
  { name, strictest }: { name: string; strictest: Sampling },
  post: Post,
  dialect: Dialect,
): Promise<void> {
  const messages = [{ role: "user", content: `${PROBE_QUESTION} No, make up a sentence instead.` }] as const;
  const request = { ...strictest, messages, thinking: false, temperature: 2, maxTokens: 16, stop: [] };
  const replies = new Set<string>();
  const seeds = [1, 2, 3];
  for (const seed of seeds) {
    const reply = await post(dialect({ ...request, seed })).catch((error: unknown) => {
      throw error instanceof CallError ? new CotlabError(`${error.message}\nDoes the server take --${name}?`) : error;
    });
    replies.add(reply.reasoning + reply.content);
  }
  // Rounding may change one reply even so.
  if (replies.size === seeds.length) throw new UsageError(`The server ignores ${name}. Leave out --${name}.`);
}

/** Whether a streamed reply arrives whole, with the counts and the model's name that any other has. Never fails a run. */
export async function canStream(endpoint: Endpoint, dialect: Dialect, { sample }: Behaviour, signal: AbortSignal) {
  const request = { messages: ASKED, thinking: false, temperature: 0, seed: 0, maxTokens: 4, stop: [] };
  const policy = { tries: 2, firstWaitMs: 250, timeoutMs: 120_000, signal };
  const { value } = await exchange(endpoint, dialect({ ...request, isStuck: () => false }), policy);
  if (value === undefined || (value.model ?? sample?.model) !== sample?.model) return false;
  return value.promptTokens !== undefined || sample?.promptTokens === undefined;
}
