import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { packageFile } from "../../src/paths.ts";
import { readTextFile } from "../../src/text-file.ts";

export const SHARED = process.env.COTLAB_SHARED ?? packageFile("..", "shared");
export const UPSTREAM = join(SHARED, "upstream");

/** A suite that needs something optional. It skips visibly without it, and in CI it fails instead. */
export function describeWith(available, what, name, body) {
  if (available) return describe(name, body);
  if (process.env.CI) throw new Error(`"${name}" needs ${what}, and CI may not skip it`);
  return describe.skip(`${name} (skipped: needs ${what})`, () => describe.todo(name));
}

export const describeShared = (name, body) => describeWith(existsSync(UPSTREAM), SHARED, name, body);

/** The public data files, straight from the shared folder. */
export const sharedData = { read: async (file) => readTextFile(join(UPSTREAM, file)) };

export function oracle(name) {
  const lines = readFileSync(join(SHARED, "oracles", name), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
