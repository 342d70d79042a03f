import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { cpuBuild } from "../../../src/engines/llama/choose-build.ts";
import { EngineProcess } from "../../../src/engines/llama/engine-process.ts";
import { CallError } from "../../../src/errors.ts";
import { packageFile } from "../../../src/paths.ts";
import { SILENT } from "../../../src/progress.ts";
import { tinyGguf } from "../../support/tiny-gguf.ts";
import { isRunning } from "./processes.ts";

describe("crashes", () => {
  const script = join(import.meta.dirname, "crashing-worker.mjs");
  const start = (input = {}) => new EngineProcess({ script, progress: SILENT, first: () => ({ name: "open", input }) });
  const callAll = (child, inputs) => Promise.allSettled(inputs.map((input) => child.call({ name: "complete", input })));

  test("a call that causes them fails alone, with llama.cpp's words", async () => {
    const child = start();
    await child.ready;
    const inputs = Array.from({ length: 9 }, (_, n) => ({ n, poison: n === 3 }));
    const settled = await callAll(child, inputs);
    expect(settled.map(({ value }) => value)).toEqual(inputs.map((input) => (input.poison ? undefined : input)));
    expect(settled[3].reason).toBeInstanceOf(CallError);
    expect(settled[3].reason.message).toMatch(/4 times \(exit code 134: .*GGML_ASSERT/);
    expect(await child.call({ name: "complete", input: { n: 9 } })).toEqual({ n: 9 });
    await child.close();
  });

  test("for lack of GPU memory are a setback, from the second on", async () => {
    const first = vi.fn(() => ({ name: "open", input: {} }));
    const child = new EngineProcess({ script, progress: SILENT, first });
    const settled = await callAll(child, [{ large: true }, { large: true }]);
    expect(settled.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled"]);
    expect(first.mock.calls.flat()).toEqual([0, 0, 1]);
    await child.close();
  });

  test("do not lose what a call has reported of its reply", async () => {
    const [child, onPartial, diesAfter] = [start(), vi.fn(), { answers: [7] }];
    const answer = await child.call({ name: "complete", input: { diesAfter } }, onPartial);
    expect(answer.partial).toEqual(diesAfter);
    expect(onPartial.mock.calls).toEqual([[diesAfter]]);
    await child.close();
  });

  test("on every call end the run", async () => {
    const child = start();
    const { reason } = (await callAll(child, Array(20).fill({ poison: true }))).at(-1);
    expect(reason).not.toBeInstanceOf(CallError);
    expect(reason.message).toMatch(/crashes on every call/);
    await child.close();
  });

  test("at start-up are reported", async () => {
    const child = start({ poison: true });
    await expect(child.ready).rejects.toThrow(/crashes while it starts .*GGML_ASSERT/);
    await child.close();
  });

  test("closing rejects what is in flight and ends the process", async () => {
    const child = start();
    await child.ready;
    const { pid } = child;
    const sent = callAll(child, [{ endless: true }]);
    await callAll(child, [{}]);
    const unsent = callAll(child, [{}]);
    await child.close();
    for (const settled of [sent, unsent]) expect((await settled)[0].reason.message).toBe("The engine was closed.");
    expect(isRunning(pid)).toBe(false);
  });

  test("a call that cannot be sent fails alone", async () => {
    const child = start();
    await child.ready;
    const settled = await callAll(child, [{ n: 0 }, { method() {} }, { n: 2 }]);
    expect(settled.map(({ value, reason }) => value?.n ?? reason.name)).toEqual([0, "DataCloneError", 2]);
    await child.close();
  });
});

describe("the real worker", () => {
  /** A parent that prints its engine's process id, and then runs `rest`. */
  async function startParent(rest) {
    const source = `
      import { EngineProcess } from ${JSON.stringify(pathToFileURL(packageFile("dist/engines/llama/engine-process.js")))};
      const input = { build: ${JSON.stringify(cpuBuild())}, path: ${JSON.stringify(await tinyGguf("gemma2"))}, options: { threads: 1 } };
      const child = new EngineProcess({ first: () => ({ name: "open", input }), progress: { note: console.error } });
      await child.ready;
      const messages = [{ role: "user", content: "Go on" }];
      const complete = (maxTokens) =>
        child.call({ name: "complete", input: { messages, plan: [{ kind: "generate" }], temperature: 0, seed: 0, maxTokens } });
      ${rest}`;
    const parent = spawn(process.execPath, ["--input-type=module", "-e", source]);
    const [line] = await once(parent.stdout, "data");
    return { parent, pid: Number(line) };
  }
  const gone = (pid) => vi.waitFor(() => expect(isRunning(pid)).toBe(false), { timeout: 60_000 });

  test("dies with a parent that is killed in the middle of a call", async () => {
    const { parent, pid } = await startParent("complete(8000); await complete(2); console.log(child.pid);");
    expect(isRunning(pid)).toBe(true);
    parent.kill("SIGKILL");
    await gone(pid);
  });

  test("leaves Ctrl-C to the parent, and does not keep an idle parent alive", async () => {
    const { parent, pid } = await startParent(`
      const { pid } = child;
      process.kill(pid, "SIGINT");
      await complete(2);
      console.log(child.pid === pid ? pid : 0);`);
    expect(pid).toBeGreaterThan(0);
    await gone(parent.pid);
    await gone(pid);
  });
});
