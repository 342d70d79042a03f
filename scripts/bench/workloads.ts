import type { DataSource } from "../../src/core/task.ts";
import { openData } from "../../src/download/datasets.ts";
import { REGISTRY } from "../../src/library/registry.ts";
import { SILENT } from "../../src/progress.ts";
import { expand } from "../../src/runner/expand.ts";
import { firstRequests } from "../../src/runner/first-requests.ts";
import type { Workload } from "./types.ts";

/** The four with the shortest prompts, so that a laptop finishes in minutes. */
const PATTERN_TASKS = ["list-functions", "salt", "raven", "scan"];

const SHORT_VARIANTS = [
  ...["react", "tot", "sonnets:1", "sonnets:2", "sonnets:4"],
  ...["countdown:50", "countdown:100", "countdown:200"],
];

export const WORKLOADS = {
  pairs: {
    tasks: PATTERN_TASKS,
    methods: ["direct", "cot"],
    maxTokens: 32,
    slowSubset: 16,
    targets: { "llama-server": 1.2, "lm-eval": 2.5, limit: 0.8 },
  },
  sweep: {
    tasks: PATTERN_TASKS,
    methods: ["direct", "cot", ...SHORT_VARIANTS],
    maxTokens: 16,
    slowSubset: 16,
    targets: { "llama-server": 2, "lm-eval": 4, limit: 0.8 },
  },
  planning: {
    tasks: ["blocksworld"],
    methods: ["aot-plus"],
    maxTokens: 16,
    slowSubset: 2,
    targets: { "llama-server": 1.2, "lm-eval": 4, limit: 0.8 },
  },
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
  const specs = await expand({ tasks, methods, limit: Math.ceil(items / tasks.length) }, REGISTRY, data);
  const prompts = [];
  for (let turn = 0; turn < items; turn++) {
    for (const spec of specs.filter(({ task }) => task.name === tasks[turn % tasks.length])) {
      const item = spec.items.all[Math.floor(turn / tasks.length)];
      if (item !== undefined) prompts.push(...(await firstRequests(spec, item)).map((request) => request.messages));
    }
  }
  return { name, prompts, ...rest };
}
