/** The lists of everything that can be run. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Method } from "../core/method.ts";
import type { Paper, Registry } from "../core/registry.ts";
import type { Task } from "../core/task.ts";
import { UsageError, unknownName } from "../errors.ts";
import { cotSelfConsistency } from "../methods/cot-sc.ts";
import { cot, direct } from "../methods/style.ts";
import { aotPlus } from "../papers/aot-plus/index.ts";
import { curseOfCot } from "../papers/curse-of-cot/index.ts";
import { openOwnTask } from "../tasks/files/index.ts";

export const PAPERS: readonly Paper[] = [curseOfCot, aotPlus];

export const TASKS: readonly Task[] = [...PAPERS.flatMap(({ tasks }) => tasks)];

/** Methods may share a name where they suit different tasks. */
export const METHODS: readonly Method[] = [
  direct,
  cot,
  cotSelfConsistency,
  ...PAPERS.flatMap(({ methods }) => methods),
];

const fromPapers = <T>(find: (paper: Paper) => T | undefined): T | undefined => PAPERS.map(find).find(Boolean);

/** A name wins over a file; write `./name` for the file. */
export async function findTask(spec: string): Promise<Task> {
  const builtIn = TASKS.find(({ name }) => name === spec) ?? fromPapers((paper) => paper.makeTask?.(spec));
  if (builtIn !== undefined) return builtIn;
  if (existsSync(spec)) {
    const task = fromPapers((paper) => paper.openTask?.(spec)) ?? (await openOwnTask(spec));
    return { ...task, path: resolve(spec), traits: { ...task.traits, own: true } };
  }
  if (/[./\\]/.test(spec)) throw new UsageError(`There is no task file or folder ${spec}. Check the path.`);
  throw unknownName(
    "task",
    spec,
    TASKS.map(({ name }) => name),
  );
}

export async function findMethods(spec: string): Promise<readonly Method[]> {
  const made = fromPapers((paper) => paper.makeMethod?.(spec));
  const named = made ? [made] : METHODS.filter(({ name }) => name === spec);
  if (named.length > 0) return named;
  const patterns = PAPERS.flatMap(({ methodPatterns = [] }) => methodPatterns);
  throw unknownName("method", spec, [...new Set(METHODS.map(({ name }) => name)), ...patterns]);
}

export const REGISTRY: Registry = { findTask, findMethods, methods: METHODS };
