/**
 * Starts a real llama-server on a free loopback port and checks the server engine against it.
 *
 *   npx tsx scripts/check-server.ts PATH/TO/llama-server [THREADS]
 */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { pullModel, resolveModel } from "../src/engines/resolve.ts";
import { messageOf } from "../src/errors.ts";
import { SILENT } from "../src/progress.ts";
import { check, greedy, references } from "./reference-replies.ts";

const WINDOW = 2048;
/** F16 on llama.cpp follows transformers except at near ties. */
const TIE = 0.05;

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  // A TCP server's address is never a string.
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

const [binary = "llama-server", threads = "2"] = process.argv.slice(2);
const { path } = await pullModel("smollm2-135m:f16", SILENT);
const [port, key] = [await freePort(), randomUUID()];
const address = `http://127.0.0.1:${port}/v1`;

async function start() {
  const flags = [
    "-m",
    path,
    "--alias",
    "smollm2",
    "--port",
    `${port}`,
    "-t",
    threads,
    "-np",
    "2",
    "-c",
    `${2 * WINDOW}`,
  ];
  const child = spawn(binary, ["--host", "127.0.0.1", ...flags], {
    stdio: "ignore",
    env: { ...process.env, LLAMA_API_KEY: key },
  });
  await once(child, "spawn");
  while (!(await fetch(new URL("/health", address)).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`${binary} exited with ${child.exitCode}`);
    await sleep(200);
  }
  return child;
}

const refusal = (spec: string) => resolveModel(spec, { progress: SILENT }).then(() => "", messageOf);
const user = (content: string) => greedy([{ role: "user", content }]);

let server = await start();
try {
  process.env.COTLAB_API_KEY = "not-the-key";
  check(/refused the key/.test(await refusal(address)), "a wrong key is refused before the run");
  process.env.COTLAB_API_KEY = key;
  check(/Did you mean "smollm2"/.test(await refusal(`${address}#smolm2`)), "a wrong model is refused before the run");

  const model = await resolveModel(address, { progress: SILENT });
  const engine = await model.open({}, SILENT);
  console.log(model.label, model.quant, engine.describe());
  check(model.contextLength === WINDOW, `the window is ${model.contextLength}`);

  const cases = references().filter(({ margins }) => margins);
  const results = await Promise.all(cases.map(({ messages }) => engine.complete(greedy(messages))));
  for (const [line, { reply, prompt_ids, margins = [] }] of cases.entries()) {
    const same = results[line]?.text === reply;
    const counted = results[line]?.promptTokens;
    check(counted === prompt_ids.length, `${line}: ${counted} prompt tokens of ${prompt_ids.length}`);
    check(
      same || Math.min(...margins) < TIE,
      `${line}: the reply ${same ? "is identical" : "differs, at a near tie or not"}`,
    );
  }

  check(
    (await engine.complete(user("7 ".repeat(WINDOW)))).stop === "overflow",
    "a prompt beyond the window is overflow",
  );
  const squeezed = await engine.complete(user(`${"7 ".repeat(WINDOW / 2 - 24)}Write a long story.`));
  check(
    squeezed.stop === "length" && squeezed.windowFull,
    `a reply that fills the window stops after ${squeezed.outputTokens} tokens`,
  );
  const sample = async (seed: number) =>
    (await engine.complete({ ...user("Tell a story."), temperature: 1, seed, maxTokens: 12 })).text;
  // The server rounds a cached prompt differently from a new one.
  await sample(0);
  const [first, again, other] = [await sample(1), await sample(1), await sample(2)];
  check(first === again && first !== other, "a sample follows its seed");

  const interrupted = engine.complete(user("Write a long story."));
  await sleep(100);
  server.kill("SIGKILL");
  await once(server, "exit");
  server = await start();
  check((await interrupted).text !== "", "a call outlives a restart of the server");
  await engine.close();
} finally {
  server.kill();
}
