import { z } from "zod";
import type { Model } from "../../core/model.ts";
import { CotlabError, UsageError, unknownName } from "../../errors.ts";
import { thinkingOf } from "../template-facts.ts";
import type { Endpoint } from "./endpoint.ts";
import { exchange, wrongKey } from "./exchange.ts";

/** Short, so that a wrong address is reported within seconds. */
const QUICK = { tries: 4, firstWaitMs: 250, timeoutMs: 30_000 };
/** The oldest on which `truncate: false` was seen to work. */
const OLDEST_OLLAMA = "0.12.8";

const THINKS_ALWAYS = /qwq|(?<![a-z\d])r1(?![a-z\d])|think|reason|magistral|gpt-oss/i;
const THINKS_OPTIONALLY = /qwen-?3(?!.{0,40}(instruct|coder))|smollm3|glm-?4\.[5-9]|deepseek-v3\.[1-9]/i;

export type ServerKind = "llama-server" | "vllm" | "sglang" | "ollama" | "other";

export interface Served {
  readonly kind: ServerKind;
  readonly name: string;
  readonly window: number | null;
  readonly thinking: Model["thinking"];
  readonly quant?: string;
  readonly version?: string;
  /** How many requests it works on at once. */
  readonly slots?: number;
}

/** What a server adds to the standard is taken where it has the expected form, and otherwise passed over. */
const extra = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
const Size = extra(z.int().positive());

const Listing = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        owned_by: extra(z.string()),
        aliases: extra(z.array(z.string())),
        root: extra(z.string()),
        max_model_len: Size,
      }),
    )
    .nullable(),
});
type Listed = NonNullable<z.infer<typeof Listing>["data"]>[number];

const Props = z.object({
  default_generation_settings: extra(z.object({ n_ctx: Size })),
  total_slots: Size,
  chat_template: extra(z.string()),
  model_ftype: extra(z.string()),
  build_info: extra(z.string()),
});

const Shown = z.object({
  capabilities: extra(z.array(z.string())),
  details: extra(z.object({ quantization_level: extra(z.string()) })),
  model_info: extra(z.record(z.string(), z.unknown())),
});

async function ask<T>(endpoint: Endpoint, path: string, schema: z.ZodType<T>, body?: object): Promise<T | undefined> {
  const answer = await exchange(endpoint, { path, body }, QUICK);
  return answer.status === 200 ? schema.safeParse(answer.json).data : undefined;
}

function thinkingByName(name: string): Model["thinking"] {
  return THINKS_ALWAYS.test(name) ? "always" : THINKS_OPTIONALLY.test(name) ? "optional" : "never";
}

async function findListed(endpoint: Endpoint): Promise<Listed> {
  const { shown, model } = endpoint;
  const answer = await exchange(endpoint, { path: "models" }, QUICK);
  if (answer.spent)
    throw new CotlabError(`Cannot reach ${shown}: ${answer.reason}\nStart the server, or check the address.`);
  const refused = wrongKey(endpoint, answer);
  if (refused) throw refused;
  const listing = Listing.safeParse(answer.json).data;
  if (!listing) {
    if (model !== undefined) return { id: model };
    throw new CotlabError(
      `${shown} does not list its models (HTTP ${answer.status}).\nCheck that the address ends in /v1, or name the model with #name.`,
    );
  }
  const all = listing.data ?? [];
  const names = all.map(({ id }) => id);
  const [first] = all;
  if (!first) throw new CotlabError(`${shown} serves no model.\nLoad one on the server first.`);
  if (model === undefined) {
    if (all.length === 1) return first;
    throw new UsageError(
      `${shown} serves ${all.length} models. Pick one by adding #name to the address:\n${names.join(", ")}.`,
    );
  }
  // llama-server would answer any name with the one model that it has.
  const found =
    all.find(({ id }) => id === model) ??
    all.find(({ id, aliases }) => id === `${model}:latest` || aliases?.includes(model));
  if (!found) throw unknownName(`model on ${shown}:`, model, names);
  return found;
}

async function llamaServer(endpoint: Endpoint, name: string): Promise<Partial<Served>> {
  const props = await ask(endpoint, `../props?model=${encodeURIComponent(name)}`, Props);
  return {
    kind: "llama-server",
    window: props?.default_generation_settings?.n_ctx ?? null,
    slots: props?.total_slots,
    version: props?.build_info,
    quant: props?.model_ftype?.toLowerCase().replace(/ - (\w)\w*/, "_$1"),
    ...(props?.chat_template && { thinking: thinkingOf(props.chat_template) }),
  };
}

async function ollama(endpoint: Endpoint, name: string, version: string): Promise<Partial<Served>> {
  // A build from source calls itself 0.0.0.
  if (version !== "0.0.0" && version.localeCompare(OLDEST_OLLAMA, "en", { numeric: true }) < 0) {
    throw new CotlabError(
      `Ollama ${version} may cut long prompts without saying so.\nUpdate it to ${OLDEST_OLLAMA} or later.`,
    );
  }
  const shown = await ask(endpoint, "../api/show", Shown, { model: name });
  const info = shown?.model_info ?? {};
  const thinks = thinkingByName(name) === "always" ? "always" : "optional";
  return {
    kind: "ollama",
    version,
    window: Size.parse(info[`${info["general.architecture"]}.context_length`]) ?? null,
    quant: shown?.details?.quantization_level?.toLowerCase(),
    ...(shown?.capabilities?.includes("thinking") && { thinking: thinks }),
  };
}

async function particulars(endpoint: Endpoint, { id, owned_by: owner }: Listed): Promise<Partial<Served>> {
  if (owner === "vllm" || owner === "sglang") return { kind: owner };
  if (owner === "llamacpp") return llamaServer(endpoint, id);
  const found = await ask(endpoint, "../api/version", z.strictObject({ version: z.string().regex(/^\d+\.\d+\.\d+/) }));
  return found ? ollama(endpoint, id, found.version) : {};
}

/** Finds out what kind of server it is and what it serves, without making it generate anything. */
export async function discover(endpoint: Endpoint): Promise<Served> {
  const stated = z
    .enum(["never", "optional", "always"])
    .optional()
    .safeParse(process.env.COTLAB_SERVER_THINKING || undefined);
  if (!stated.success) throw new UsageError("Set COTLAB_SERVER_THINKING to never, optional or always, or unset it.");
  const listed = await findListed(endpoint);
  return {
    kind: "other",
    name: listed.id,
    window: listed.max_model_len ?? null,
    thinking: thinkingByName([listed.id, listed.root].map((name) => name?.split("/").at(-1)).join(" ")),
    ...(await particulars(endpoint, listed)),
    ...(stated.data && { thinking: stated.data }),
  };
}
