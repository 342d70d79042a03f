import type { Model } from "../../core/model.ts";
import { fingerprint } from "../../hash.ts";
import { discover } from "./discover.ts";
import { parseEndpoint } from "./endpoint.ts";
import { openServerEngine, SERVER_LACKS } from "./engine.ts";

/** The model behind an OpenAI-compatible address. Nothing in it that gets stored holds the address or a key. */
export async function serverModel(address: string): Promise<Model> {
  const endpoint = parseEndpoint(address);
  const served = await discover(endpoint);
  return {
    name: served.name,
    label: served.name,
    quant: served.quant ?? null,
    backend: "server",
    fingerprint: fingerprint(["server", served.name]),
    contextLength: served.window,
    thinking: served.thinking,
    lacks: SERVER_LACKS,
    open: async (options, progress) => openServerEngine(endpoint, served, options, progress),
    inspect: async () => ({ countTokens: async () => null, memory: null, close: async () => {} }),
  };
}
