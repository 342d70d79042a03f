import { createHash } from "node:crypto";
import { renameSync, rmSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { basename, dirname } from "node:path";
import prettyBytes from "pretty-bytes";
import { CotlabError } from "../errors.ts";
import { type Progress, type ProgressBar, SILENT } from "../progress.ts";
import { diskError, fileSize, requireSpace } from "./disk.ts";
import { BAR_FROM_BYTES, hashFile, rememberSha256, sha256Of } from "./file-facts.ts";
import { httpFetch, isTransient, printableUrl, retryAfterMs, splitCredentials } from "./http.ts";
import { withLock } from "./lock.ts";
import { failedNetwork, TransientError, withRetries } from "./retry.ts";

/** Only tries that bring no new byte count. */
const RETRIES = { tries: 4, firstWaitMs: 200 };
/** A mirror may have to fetch a large file itself before it sends the first byte. */
export const DOWNLOAD_IDLE_MS = 300_000;

/** The hub gives SHA-256 for large files and only git's object id for small ones. */
export interface Digest {
  readonly kind: "sha256" | "git";
  readonly hex: string;
}

export interface Download {
  readonly url: string;
  readonly target: string;
  readonly bytes: number;
  readonly digest: Digest;
  readonly headers?: Readonly<Record<string, string>>;
  /** What the user can do when the host cannot be reached. */
  readonly otherwise: string;
  /** The message for a status that will not go away, such as 403. */
  readonly explain?: (status: number) => string | undefined;
}

/** The digest in the name keeps the start of one version from being joined to the end of another. */
export const partPath = (target: string, digest: Digest): string => `${target}.${digest.hex.slice(0, 12)}.part`;

function startHashes({ bytes, digest }: Download) {
  const sha256 = createHash("sha256");
  const git = digest.kind === "git" ? createHash("sha1").update(`blob ${bytes}\0`) : undefined;
  return {
    all: git ? [sha256, git] : [sha256],
    finish() {
      const hex = sha256.digest("hex");
      return { sha256: hex, found: git?.digest("hex") ?? hex };
    },
  };
}

async function isInPlace(job: Download, progress: Progress): Promise<boolean> {
  if (fileSize(job.target) !== job.bytes) return false;
  if (job.digest.kind === "sha256") return (await sha256Of(job.target, progress)) === job.digest.hex;
  const hashes = startHashes(job);
  await hashFile(job.target, hashes.all, progress);
  return hashes.finish().found === job.digest.hex;
}

/** The part file, and the hashes of what it holds. */
class Part {
  done = 0;
  hashes: ReturnType<typeof startHashes>;
  readonly #job: Download;
  readonly #file: FileHandle;

  constructor(job: Download, file: FileHandle) {
    this.#job = job;
    this.#file = file;
    this.hashes = startHashes(job);
  }

  async restart(): Promise<void> {
    await this.#file.truncate(0);
    this.done = 0;
    this.hashes = startHashes(this.#job);
  }

  async append(chunk: Uint8Array): Promise<void> {
    try {
      for (let at = 0; at < chunk.length; ) {
        at += (await this.#file.write(chunk, at, chunk.length - at, this.done + at)).bytesWritten;
      }
    } catch (error) {
      throw diskError(error, this.#job.target);
    }
    for (const hash of this.hashes.all) hash.update(chunk);
    this.done += chunk.length;
  }
}

async function request(job: Download, part: Part, bar: ProgressBar): Promise<void> {
  const { url, headers } = splitCredentials(job.url);
  const range: Record<string, string> =
    part.done > 0 ? { range: `bytes=${part.done}-`, "accept-encoding": "identity" } : {};
  try {
    const response = await httpFetch(url, {
      headers: { ...job.headers, ...headers, ...range },
      idleMs: DOWNLOAD_IDLE_MS,
    });
    const { status } = response;
    const start = status === 206 ? Number(/^bytes (\d+)-/.exec(response.headers.get("content-range") ?? "")?.[1]) : 0;
    if (!response.ok || (start !== 0 && start !== part.done)) {
      await response.body?.cancel();
      if (isTransient(status)) throw new TransientError(`HTTP ${status}`, retryAfterMs(response));
      if (status !== 416 && status !== 206) {
        throw new CotlabError(
          job.explain?.(status) ?? `${printableUrl(url)} answered HTTP ${status}.\n${job.otherwise}`,
        );
      }
      await part.restart();
      throw new TransientError("the server did not send the range that was asked for");
    }
    if (start === 0) await part.restart();
    for await (const chunk of response.body ?? []) {
      // Whatever is too long is not the file; keeping what fits lets the hash say so without filling the disk.
      const room = job.bytes + 1 - part.done;
      await part.append(chunk.length > room ? chunk.subarray(0, room) : chunk);
      bar.update(Math.min(part.done, job.bytes));
      if (part.done > job.bytes) break;
    }
    if (part.done < job.bytes) throw new TransientError(`it ended at ${part.done} of ${job.bytes} bytes`);
  } catch (error) {
    failedNetwork(error);
  }
}

async function fill(job: Download, part: Part, progress: Progress): Promise<void> {
  const name = basename(job.target);
  const bar = (job.bytes >= BAR_FROM_BYTES ? progress : SILENT).bar(`Downloading ${name}`, job.bytes, "bytes");
  try {
    bar.update(part.done);
    const onWait = (message: string) => progress.note(`${name}: ${message}`);
    // A try that got further than any before it ends this round, so the count starts again.
    for (let furthest = part.done; part.done < job.bytes; furthest = part.done) {
      const unlessFurther = (error: unknown) => {
        if (!(error instanceof TransientError && part.done > furthest)) throw error;
      };
      await withRetries(() => request(job, part, bar).catch(unlessFurther), { ...RETRIES, onWait });
    }
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    const kept = part.done > 0 ? ` ${prettyBytes(part.done)} are kept for the next try.` : "";
    throw new CotlabError(`Cannot download ${printableUrl(job.url)}: ${error.message}.${kept}\n${job.otherwise}`);
  } finally {
    bar.stop();
  }
}

/** Brings the part file to its full length, and gives its hashes. */
async function transfer(job: Download, path: string, progress: Progress) {
  const kept = fileSize(path);
  requireSpace(dirname(path), job.bytes - (kept ?? 0), basename(job.target));
  const file = await open(path, kept === undefined ? "w" : "r+");
  try {
    const part = new Part(job, file);
    if (kept) {
      progress.note(`Resuming ${basename(job.target)} at ${prettyBytes(kept)}`);
      await hashFile(path, part.hashes.all, progress);
      part.done = kept;
    }
    await fill(job, part, progress);
    await file.sync();
    return part.hashes.finish();
  } finally {
    await file.close();
  }
}

/**
 * Makes sure that `target` holds the file. It is written under another name, resumed after any cut, and renamed only
 * when its hash is right. Several processes may ask at once: one downloads and the others wait.
 */
export async function download(job: Download, progress: Progress): Promise<void> {
  if (await isInPlace(job, progress)) return;
  await withLock(job.target, progress, async () => {
    if (await isInPlace(job, progress)) return;
    if (fileSize(job.target) !== undefined) progress.note(`${job.target} has the wrong hash; downloading it again`);
    const path = partPath(job.target, job.digest);
    try {
      for (let again = false; ; again = true) {
        const { sha256, found } = await transfer(job, path, progress);
        if (found === job.digest.hex) {
          renameSync(path, job.target);
          return rememberSha256(job.target, sha256);
        }
        rmSync(path);
        if (again) {
          throw new CotlabError(
            `${printableUrl(job.url)} arrived twice with the wrong hash (${found}, not ${job.digest.hex}) and was discarded.\n` +
              `The host or a proxy is sending other bytes. ${job.otherwise}`,
          );
        }
        progress.note(`${basename(job.target)} arrived with the wrong hash; downloading it again`);
      }
    } catch (error) {
      throw diskError(error, job.target);
    }
  });
}
