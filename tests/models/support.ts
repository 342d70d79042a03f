import { afterEach, beforeEach, expect, vi } from "vitest";
import { CotlabError } from "../../src/errors.ts";
import { SILENT } from "../../src/progress.ts";
import { scratch } from "../support/cli.ts";
import { loopback } from "../support/loopback.ts";

/** What the code under test has told the user. */
export const notes = [];
export const progress = { ...SILENT, note: (message) => notes.push(message) };

const servers = [];

/** Closes the server after the test. */
export async function during(starting) {
  servers.push(await starting);
  return servers.at(-1);
}

/** Gives each test an empty home and COTLAB_HOME, no keys, and a loopback hub and data host that have nothing. */
export function isolate() {
  beforeEach(async () => {
    notes.length = 0;
    const { url } = await during(loopback((_, response) => response.writeHead(404).end()));
    const env = { COTLAB_HOME: scratch(), HF_ENDPOINT: url, COTLAB_DATA_MIRROR: url, HF_TOKEN: "", COTLAB_API_KEY: "" };
    const elsewhere = [
      "HF_HOME",
      "HF_HUB_CACHE",
      "HF_TOKEN_PATH",
      "HF_HUB_OFFLINE",
      "XDG_CACHE_HOME",
      "COTLAB_OFFLINE",
    ];
    for (const name of elsewhere) vi.stubEnv(name, "");
    for (const name of ["HOME", "OLLAMA_MODELS"]) vi.stubEnv(name, scratch());
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  });
  afterEach(async () => {
    vi.unstubAllEnvs();
    await Promise.all(servers.splice(0).map((server) => server.close()));
  });
}

/** The error of something that must fail in the way that users are promised: our own, in one or two lines. */
export async function failure(promise) {
  const error = await promise.then(
    () => undefined,
    (caught) => caught,
  );
  expect(error).toBeInstanceOf(CotlabError);
  expect(error.message.split("\n").length).toBeLessThanOrEqual(2);
  return error;
}

export const refusal = async (promise) => (await failure(promise)).message;
