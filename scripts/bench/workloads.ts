import type { DataSource } from "../../src/core/request.ts";
import { openData } from "../../src/download/datasets.ts";
import { REGISTRY } from "../../src/library/registry.ts";
import { SILENT } from "../../src/progress.ts";
import { designOf } from "../../src/runner/arms.ts";
import { expand } from "../../src/runner/expand.ts";
import { firstRequests } from "../../src/runner/spec.ts";
import type { Workload } from "./types.ts";

/** The four with the shortest prompts, so that a laptop finishes in minutes. */
const PATTERN_TASKS = ["list-functions", "salt", "raven", "scan"];

const SHORT_VARIANTS = [
  ...["react", "tot", "sonnets:1", "sonnets:2", "sonnets:4"],
  ...["countdown:50", "countdown:100", "countdown:200"],
];

/** Shorter replies would flatter a runner that reuses prefixes. */
const REPLY_TOKENS = 128;

export const WORKLOADS = {
  pairs: { tasks: PATTERN_TASKS, methods: ["direct", "cot"], slowSubset: 16 },
  sweep: { tasks: PATTERN_TASKS, methods: ["direct", "cot", ...SHORT_VARIANTS], slowSubset: 16 },
  planning: { tasks: ["blocksworld"], methods: ["aot-plus"], slowSubset: 2 },
} as const;
export type WorkloadName = keyof typeof WORKLOADS;

/** At least `size` prompts: a seeded sample of each task's items, with the tasks taking turns. */
export async function makeWorkload(
  name: WorkloadName,
  size: number,
  data: DataSource = openData(SILENT),
): Promise<Workload> {
  const { tasks, methods, ...rest } = WORKLOADS[name];
  const items = Math.ceil(size / methods.length);
  const specs = await expand(
    designOf({ models: [], tasks, methods, limit: Math.ceil(items / tasks.length) }),
    REGISTRY,
    data,
  );
  const prompts = [];
  for (let turn = 0; turn < items; turn++) {
    for (const spec of specs.filter(({ task }) => task.name === tasks[turn % tasks.length])) {
      const item = spec.items.all[Math.floor(turn / tasks.length)];
      if (item !== undefined) prompts.push(...(await firstRequests(spec, item)).map((request) => request.messages));
    }
  }
  return { name, prompts, maxTokens: REPLY_TOKENS, ...rest };
}
