import { createHash, hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loopback, sendJson } from "./loopback.ts";

/**
 * Sends a file or the range that was asked for. A fault is one of `{ status, headers }`, `{ cutAfter: bytes }`,
 * `{ holdAfter: bytes, until: promise }`, `{ corrupt: true }`, `{ ignoreRange: true }` and `{ extra: bytes }`.
 */
export async function sendFile(request, response, file, fault = {}) {
  if (fault.status) return response.writeHead(fault.status, fault.headers).end();
  const range = !fault.ignoreRange && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "");
  const [start, end] = range
    ? [Number(range[1]), Math.min(file.length, Number(range[2] || file.length) + 1)]
    : [0, file.length];
  const body = Buffer.concat([file.subarray(start, end), Buffer.alloc(fault.extra ?? 0)]);
  if (fault.corrupt) body[body.length >> 1] ^= 1;
  response.writeHead(range ? 206 : 200, {
    "content-length": body.length,
    ...(range && { "content-range": `bytes ${start}-${end - 1}/${file.length}` }),
  });
  const pause = fault.cutAfter ?? fault.holdAfter;
  if (pause === undefined || pause >= body.length) return response.end(body);
  await new Promise((resolve) => response.write(body.subarray(0, pause), resolve));
  // A stream that fails drops what has not been read yet, so the client gets time to read before the cut.
  if (fault.cutAfter !== undefined) return sleep(250).then(() => response.socket?.end());
  await fault.until;
  response.end(body.subarray(pause));
}

function listed([path, file]) {
  const oid = createHash("sha1").update(`blob ${file.length}\0`).update(file).digest("hex");
  const lfs = /\.(json|jinja|md)$/.test(path) ? undefined : { oid: hash("sha256", file), size: file.length };
  return { type: "file", path, size: file.length, oid, lfs };
}

/**
 * A hub for `HF_ENDPOINT`, with `repos` as `{ "owner/repo": { path: Buffer } }`. With `token` its files are gated.
 * `fault(request)` may give a fault of `sendFile` for a download.
 */
export function mockHub(repos, { token, fault = () => undefined } = {}) {
  return loopback((request, response) => {
    const [, listing] = /^\/api\/models\/(.+)\/tree\//.exec(request.path) ?? [];
    const [, repo = listing, path] = /^\/([^/]+\/[^/]+)\/resolve\/[^/]+\/(.+)$/.exec(request.path) ?? [];
    if (listing in repos) return sendJson(response, Object.entries(repos[listing]).map(listed));
    if (!repos[repo]?.[path]) return sendJson(response, { error: "Not found" }, 404);
    if (token && request.headers.authorization !== `Bearer ${token}`)
      return sendJson(response, { error: "Gated" }, 401);
    return sendFile(request, response, repos[repo][path], fault(request));
  });
}

/** A host for `COTLAB_DATA_MIRROR` that serves a folder laid out as `<owner>/<repo>/<path>`. */
export function mockDataMirror(folder, { fault = () => undefined } = {}) {
  return loopback((request, response) => {
    const path = join(folder, request.path.replace(/\/[0-9a-f]{40}\//, "/"));
    if (!existsSync(path)) return response.writeHead(404).end();
    return sendFile(request, response, readFileSync(path), fault(request));
  });
}
