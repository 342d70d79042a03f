/** Runs of a random model in llama.cpp, which are stopped in the middle of a reply. */
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { resolveModel } from "../../src/engines/resolve.ts";
import { SILENT } from "../../src/progress.ts";
import { merge } from "../../src/store/merge.ts";
import { scratch } from "../support/cli.ts";
import { runScripted } from "../support/scripted.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";
import { toyMethod, toyPrompt, toyTask } from "../support/toy.ts";

const folder = scratch();
const stopped = join(folder, "stopped.db");
const sampled = toyMethod("sampled", ({ ask, problem }) => ask({ messages: toyPrompt(problem), temperature: 1 }));

/** Gives the reply, and how many of its tokens the engine was handed. With `stopAt`, it stops after that many. */
async function attempt(db, { maxTokens = 200, redo, stopAt = Number.POSITIVE_INFINITY } = {}) {
  const model = await resolveModel(await tinyGguf("qwen2"), { progress: SILENT });
  const interrupt = new AbortController();
  let handed;
  async function open(...options) {
    const engine = await model.open(...options);
    async function complete(request, onPartial) {
      handed = request.partial?.answers.length ?? 0;
      // On a busy machine the engine may get further before it is closed.
      const result = await engine.complete(request, (partial) => {
        if (!interrupt.signal.aborted) onPartial(partial);
        if (partial.answers.length >= stopAt) interrupt.abort(new Error("stopped"));
      });
      interrupt.signal.throwIfAborted();
      return result;
    }
    return { ...engine, complete };
  }
  const options = { threads: 1, gpu: "off", redo, signal: interrupt.signal };
  const models = [{ ...model, open }];
  const { attempts } = await runScripted({ db, models, task: toyTask(1), method: sampled, maxTokens, options });
  return { reply: attempts[0].reply, handed };
}

function copyOfStopped(name) {
  copyFileSync(stopped, join(folder, name));
  return join(folder, name);
}

beforeAll(() => expect(attempt(stopped, { stopAt: 128 })).rejects.toThrow("stopped"));

it("goes on to the reply that an unbroken run gives, and again when the limit is raised", async () => {
  const { reply } = await attempt(join(folder, "unbroken.db"), { maxTokens: 220 });
  const db = copyOfStopped("resumed.db");
  const resumed = await attempt(db);
  expect(resumed.handed).toBe(128);
  expect(await attempt(db, { maxTokens: 220 })).toEqual({ reply, handed: 192 });
  expect(reply.slice(0, 300)).toBe(resumed.reply.slice(0, 300));
});

it("takes the longest partial reply, under whichever limit it was made", async () => {
  const db = copyOfStopped("two-limits.db");
  await attempt(db, { maxTokens: 195 });
  expect((await attempt(db)).handed).toBe(192);
});

it("starts afresh once a redo is merged in", async () => {
  const [db, redone] = [copyOfStopped("merged.db"), join(folder, "redone.db")];
  await attempt(db);
  copyFileSync(db, redone);
  await attempt(redone, { redo: true, maxTokens: 8 });
  await merge(db, [redone]);
  expect((await attempt(db, { maxTokens: 220 })).handed).toBe(0);
});

it.each([{ redo: true }, { maxTokens: 150 }])("starts afresh with %o", async (settings) => {
  expect((await attempt(copyOfStopped(`${Object.keys(settings)}.db`), settings)).handed).toBe(0);
});
