/** Repeats, wordings and sets of worked examples: the draws of one result, each of which is a condition. */
import type { PromptLibrary } from "../core/prompts.ts";
import { UsageError } from "../errors.ts";
import type { Progress } from "../progress.ts";
import type { Arm } from "./experiment.ts";
import { firstRequests } from "./first-requests.ts";
import { itemAt } from "./items.ts";
import { type ConditionSpec, templatesOf } from "./spec.ts";

const EXAMPLE_SEED = "example-seed";

interface Dimension {
  /** The setting in which the draws differ. */
  readonly name: string;
  readonly count: (arm: Arm) => number | undefined;
  /** Why it would draw the same thing each time, to follow a method's name; undefined if it would not. */
  obstacle(spec: ConditionSpec, library: PromptLibrary): string | undefined | Promise<string | undefined>;
  /** `number` counts from 2. */
  draw(spec: ConditionSpec, number: number, library: PromptLibrary): ConditionSpec;
}

const DIMENSIONS: readonly Dimension[] = [
  {
    name: "repeat",
    count: ({ repeats }) => repeats,
    async obstacle(spec) {
      const requests = await firstRequests(spec, itemAt(spec.task.name, spec.dataset.items, 0));
      const samples = spec.settings.temperature || requests.some(({ temperature }) => temperature);
      return samples ? undefined : "is greedy, so repeats would all be the same without a temperature";
    },
    draw: (spec, repeat) => ({ ...spec, settings: { ...spec.settings, repeat } }),
  },
  {
    name: "wording",
    count: ({ wordings }) => wordings,
    obstacle: ({ task, method, settings }, library) =>
      settings.instruction === undefined && library.hasParaphrases(templatesOf(task, method))
        ? undefined
        : "has no other wordings",
    draw: (spec, wording, library) => ({
      ...spec,
      settings: { ...spec.settings, wording },
      prompts: library.select(templatesOf(spec.task, spec.method), { wording }),
    }),
  },
  {
    name: EXAMPLE_SEED,
    count: ({ exampleSeeds }) => exampleSeeds,
    obstacle: ({ task, method }) =>
      method.settings?.(task)[EXAMPLE_SEED] ? undefined : "has no worked examples that a seed chooses",
    draw: (spec, number) => ({
      ...spec,
      set: { ...spec.set, [EXAMPLE_SEED]: (spec.set[EXAMPLE_SEED] ?? 0) + number - 1 },
    }),
  },
];

export interface Undrawn {
  readonly spec: ConditionSpec;
  readonly arm: Arm;
  readonly library: PromptLibrary;
}

/** Every combination of draws. A method that cannot vary is run once, with a notice; if none can, that is an error. */
export async function withDraws(all: readonly Undrawn[], progress: Progress): Promise<ConditionSpec[]> {
  let drawn = all;
  for (const { name, count, obstacle, draw } of DIMENSIONS) {
    const next: Undrawn[] = [];
    const obstacles = new Set<string>();
    for (const { spec, arm, library } of drawn) {
      const draws = count(arm) ?? 1;
      const why = draws > 1 ? await obstacle(spec, library) : undefined;
      if (why !== undefined) obstacles.add(`${spec.arm ?? spec.method.name} on ${spec.task.name} ${why}.`);
      const first = draws > 1 && why === undefined ? { ...spec, pooled: [...spec.pooled, name] } : spec;
      const others = Array.from({ length: first === spec ? 0 : draws - 1 }, (_, at) => draw(first, at + 2, library));
      next.push(...[first, ...others].map((one) => ({ spec: one, arm, library })));
    }
    if (obstacles.size > 0 && next.length === drawn.length) throw new UsageError([...obstacles].join("\n"));
    for (const why of obstacles) progress.note(`${why} It is run once.`);
    drawn = next;
  }
  return drawn.map(({ spec }) => spec);
}
