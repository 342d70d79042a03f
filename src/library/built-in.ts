import type { Method } from "../core/method.ts";
import type { Paper } from "../core/registry.ts";
import type { Task } from "../core/task.ts";
import { cotSelfConsistency } from "../methods/cot-sc.ts";
import { cot, direct } from "../methods/style.ts";
import { easySums } from "../tasks/question/easy-sums.ts";
import { gsm8k } from "../tasks/question/gsm8k.ts";
import { PAPERS } from "./papers.ts";

export const TASKS: readonly Task[] = [...PAPERS.flatMap(({ tasks }) => tasks), gsm8k, easySums];

/** Methods may share a name where they suit different tasks. */
export const METHODS: readonly Method[] = [
  direct,
  cot,
  cotSelfConsistency,
  ...PAPERS.flatMap(({ methods }) => methods),
];

export const fromPapers = <T>(find: (paper: Paper) => T | undefined): T | undefined => PAPERS.map(find).find(Boolean);

export const builtInTask = (spec: string): Task | undefined =>
  TASKS.find(({ name }) => name === spec) ?? fromPapers((paper) => paper.makeTask?.(spec));
