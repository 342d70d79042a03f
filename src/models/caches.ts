import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { fileSize, tryReadJson } from "../download/disk.ts";
import { readTextFile } from "../text-file.ts";
import type { HubRepo } from "./spec.ts";

// Where other programs keep what they have fetched from the hub. cotlab only reads there.

/** The first of the variables that is set, as a path. */
export function pathFrom(...variables: string[]): string | undefined {
  const value = variables.map((name) => process.env[name]?.trim()).find(Boolean);
  return value && resolve(value.replace(/^~(?=$|[\\/])/, homedir()));
}

const textAt = (path: string): string | undefined =>
  fileSize(path) === undefined ? undefined : readTextFile(path).trim();

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch {
    // Most of these folders do not exist, and another user's may be closed to us.
    return [];
  }
}

const hfHome = () =>
  pathFrom("HF_HOME") ?? join(pathFrom("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "huggingface");
const hfCache = () => pathFrom("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") ?? join(hfHome(), "hub");

/** `HF_TOKEN`, or else the token that `hf auth login` saved. */
export function hubToken(): { token: string; source: string } | undefined {
  const source = process.env.HF_TOKEN?.trim() ? "HF_TOKEN" : (pathFrom("HF_TOKEN_PATH") ?? join(hfHome(), "token"));
  const token = source === "HF_TOKEN" ? process.env.HF_TOKEN?.trim() : textAt(source);
  return token ? { token, source } : undefined;
}

function lmStudioFolders(): string[] {
  const homes = [join(homedir(), ".lmstudio"), join(homedir(), ".cache", "lm-studio")];
  const Settings = z.object({ downloadsFolder: z.string() });
  return homes.map(
    (home) => tryReadJson(join(home, "settings.json"), Settings)?.downloadsFolder ?? join(home, "models"),
  );
}

export interface CachedRepo extends HubRepo {
  readonly folder: string;
  readonly source: "Hugging Face cache" | "LM Studio";
}

/** The folders that hold some of a repository's files. */
export function cachedCopies({ repo, revision }: HubRepo): CachedRepo[] {
  const root = join(hfCache(), `models--${repo.replace("/", "--")}`);
  const snapshot = join(root, "snapshots", textAt(join(root, "refs", revision)) ?? revision);
  const copies: CachedRepo[] = [{ repo, revision, folder: snapshot, source: "Hugging Face cache" }];
  // LM Studio does not say which revision it holds.
  for (const folder of revision === "main" ? lmStudioFolders() : []) {
    copies.push({ repo, revision, folder: join(folder, repo), source: "LM Studio" });
  }
  return copies.filter(({ folder }) => existsSync(folder));
}

/** `owner/repo` for each folder two levels down. */
export const reposIn = (folder: string): string[] =>
  namesIn(folder).flatMap((owner) => namesIn(join(folder, owner)).map((name) => `${owner}/${name}`));

export function allCachedCopies(): CachedRepo[] {
  const inCache = namesIn(hfCache()).flatMap((name) => {
    const repo = /^models--(.+?--.+)$/.exec(name)?.[1]?.replace("--", "/");
    if (repo === undefined) return [];
    const main = textAt(join(hfCache(), name, "refs", "main"));
    const commits = namesIn(join(hfCache(), name, "snapshots"));
    return commits.map((commit) => ({ repo, revision: commit === main ? "main" : commit }));
  });
  const inLmStudio = lmStudioFolders().flatMap((folder) => reposIn(folder).map((repo) => ({ repo, revision: "main" })));
  const copies = [...inCache, ...inLmStudio].flatMap(cachedCopies);
  return [...new Map(copies.map((copy) => [copy.folder, copy])).values()];
}

/** The repository of a path in a snapshot of the Hugging Face cache. */
export function repoOfSnapshot(path: string): string | undefined {
  const [, owner, repo] = /models--([^\\/]+?)--([^\\/]+)[\\/]snapshots[\\/]/.exec(resolve(path)) ?? [];
  return owner && `${owner}/${repo}`;
}
