/**
 * Resumable downloads: Node's `writeFile` of a ranged response, under p-retry. No kept downloader can replace the rest.
 * - @huggingface/hub starts a broken download again from its first byte, and serves only the hub.
 * - ipull takes no `fetch` or dispatcher, so on Node 20 it uses a proxy only if the whole process does. Its version 3,
 *   which node-llama-cpp brings, also sends the token on to the host that it was redirected to.
 * - node-downloader-helper and easydl send the token on too.
 * - got and make-fetch-happen do not resume, and undici's RetryAgent does so only within one process.
 */
import { hash } from "node:crypto";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import prettyBytes from "pretty-bytes";
import { CotlabError } from "../errors.ts";
import { type Progress, type ProgressBar, SILENT } from "../progress.ts";
import { diskError, fileSize, requireSpace } from "./disk.ts";
import { BAR_FROM_BYTES, hashFile, rememberSha256, sha256Of } from "./file-facts.ts";
import { printableUrl } from "./http.ts";
import { withLock } from "./lock.ts";
import { failedNetwork, get, type Source, TransientError, withRetries } from "./retry.ts";

/** Tries in a row that bring no new byte. */
const RETRIES = { tries: 4, firstWaitMs: 200 };

/** The hub gives SHA-256 for large files and only git's object id for small ones. */
export interface Digest {
  readonly kind: "sha256" | "git";
  readonly hex: string;
}

export interface Download extends Source {
  readonly target: string;
  readonly bytes: number;
  readonly digest: Digest;
}

/** The digest in the name keeps the start of one version from being joined to the end of another. */
export const partPath = (target: string, digest: Digest): string => `${target}.${digest.hex.slice(0, 12)}.part`;

function gitObjectId(path: string): string {
  const content = readFileSync(path);
  return hash("sha1", Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]));
}

async function isInPlace({ target, bytes, digest }: Download, progress: Progress): Promise<boolean> {
  if (fileSize(target) !== bytes) return false;
  return digest.hex === (digest.kind === "git" ? gitObjectId(target) : await sha256Of(target, progress));
}

/** One request for what the part file lacks. */
async function fetchRest(job: Download, part: string, bar: ProgressBar): Promise<void> {
  const kept = fileSize(part) ?? 0;
  const response = await get(job, kept > 0 ? `bytes=${kept}-` : undefined);
  const sent = /^bytes (\d+)-/.exec(response.headers.get("content-range") ?? "")?.[1];
  let done = response.status === 200 ? 0 : Number(sent);
  if (done !== 0 && done !== kept) {
    await response.body?.cancel();
    rmSync(part, { force: true });
    throw new TransientError("the server did not send the range that was asked for");
  }
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of response.body ?? []) {
        yield chunk;
        done += chunk.length;
        // What is too long cannot be the file, and must not fill the disk.
        if (done > job.bytes) return;
        bar.update(done);
      }
    } catch (error) {
      failedNetwork(error);
    }
  }
  await writeFile(part, chunks(), { flag: done === 0 ? "w" : "a", flush: true });
  if (done < job.bytes) throw new TransientError(`it ended at ${done} of ${job.bytes} bytes`);
}

/** Brings the part file to its full length. */
async function fetchToEnd(job: Download, part: string, progress: Progress): Promise<void> {
  const name = basename(job.target);
  const kept = (): number => fileSize(part) ?? 0;
  requireSpace(dirname(part), job.bytes - kept(), name);
  if (kept() > 0) progress.note(`Resuming ${name} at ${prettyBytes(kept())}`);
  const bar = (job.bytes >= BAR_FROM_BYTES ? progress : SILENT).bar(`Downloading ${name}`, job.bytes, "bytes");
  const onWait = (message: string) => progress.note(`${name}: ${message}`);
  try {
    bar.update(kept());
    while (fileSize(part) === undefined || kept() < job.bytes) {
      const before = kept();
      // A try that fails further on than any before it starts the count of tries again.
      const unlessFurther = (error: unknown) => {
        if (!(error instanceof TransientError && kept() > before)) throw error;
      };
      await withRetries(() => fetchRest(job, part, bar).catch(unlessFurther), { ...RETRIES, onWait });
    }
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    const saved = kept() > 0 ? ` ${prettyBytes(kept())} are kept for the next try.` : "";
    throw new CotlabError(`Cannot download ${printableUrl(job.url)}: ${error.message}.${saved}\n${job.otherwise}`);
  } finally {
    bar.stop();
  }
}

/**
 * Makes sure that `target` holds the file. It is written under another name, resumed after any cut, and renamed only
 * when its hash is right. Several processes may ask at once: one downloads and the others wait.
 */
export async function download(job: Download, progress: Progress): Promise<void> {
  const { target, digest } = job;
  if (await isInPlace(job, progress)) return;
  await withLock(target, progress, async () => {
    if (await isInPlace(job, progress)) return;
    if (fileSize(target) !== undefined) progress.note(`${target} has the wrong hash; downloading it again`);
    const part = partPath(target, digest);
    for (const last of [false, true]) {
      await fetchToEnd(job, part, progress);
      const found = digest.kind === "git" ? gitObjectId(part) : await hashFile(part, progress);
      if (found === digest.hex) break;
      rmSync(part);
      if (last) {
        throw new CotlabError(
          `${printableUrl(job.url)} arrived twice with the wrong hash (${found}, not ${digest.hex}) and was discarded.\n` +
            `The host or a proxy is sending other bytes. ${job.otherwise}`,
        );
      }
      progress.note(`${basename(target)} arrived with the wrong hash; downloading it again`);
    }
    renameSync(part, target);
    if (digest.kind === "sha256") rememberSha256(target, digest.hex);
  }).catch((error: unknown) => {
    throw diskError(error, target);
  });
}
