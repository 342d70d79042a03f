import { hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";

export type Damage = "cut" | "corrupt";

/** A program that takes a while, so that a kill can find the sandbox at work. It is right for some items. */
const PROGRAM = "def f(x):\n    sum(range(60000))\n    return x[1:]";

/** A loopback stand-in for the hub, serving one GGUF, and for a chat server whose model always writes a program. */
export async function startHost(gguf: string) {
  const weights = readFileSync(gguf);
  const listing = [{ type: "file", path: "model-Q8_0.gguf", size: weights.length, oid: "0".repeat(40) }].map(
    (file) => ({
      ...file,
      lfs: { oid: hash("sha256", weights), size: weights.length, pointerSize: 0 },
    }),
  );
  const state = { damage: [] as { kind: Damage; at: number }[], bytesSent: 0, size: weights.length };

  function sendWeights(request: IncomingMessage, response: ServerResponse): void {
    const from = Number(/bytes=(\d+)-/.exec(request.headers.range ?? "")?.[1] ?? 0);
    const range = `bytes ${from}-${weights.length - 1}/${weights.length}`;
    response.writeHead(from > 0 ? 206 : 200, { "content-length": weights.length - from, "content-range": range });
    const body = Buffer.from(weights.subarray(from));
    const damage = state.damage.shift();
    const at = Math.floor((damage?.at ?? 0) * body.length);
    if (damage?.kind === "corrupt") body.writeUInt8(body.readUInt8(at) ^ 1, at);
    state.bytesSent += damage?.kind === "cut" ? at : body.length;
    if (damage?.kind === "cut") response.write(body.subarray(0, at), () => response.destroy());
    else response.end(body);
  }

  const server = createServer(async (request, response) => {
    const send = (body: unknown) =>
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    const path = request.url ?? "";
    if (path.includes("/tree/")) send(listing);
    else if (path.endsWith(".gguf")) sendWeights(request, response);
    else if (path === "/v1/models") send({ data: [{ id: "programmer" }] });
    else if (path === "/v1/chat/completions") {
      const comment = hash("sha256", JSON.stringify(Object(await json(request)).messages));
      const content = JSON.stringify({ reasoning: "", pattern: `${PROGRAM}  # ${comment}` });
      const choices = [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }];
      send({ choices, usage: { prompt_tokens: 200, completion_tokens: 30 } });
    } else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${Object(server.address()).port}`, state, close };
}
