/** Repeats, wordings and sets of worked examples: the draws of one result, each of which is a condition. */
import { UsageError } from "../errors.ts";
import type { Progress } from "../progress.ts";
import { itemAt } from "./items.ts";
import { methodSettings } from "./method-settings.ts";
import { type ConditionSpec, firstRequests, templatesOf } from "./spec.ts";

const EXAMPLE_SEED = "example-seed";

interface Dimension {
  /** The setting in which the draws differ. */
  readonly name: string;
  /** The setting that says how many there are. */
  readonly count: "repeats" | "wordings" | "exampleSeeds";
  /** Why all the draws would be identical, as a phrase to follow the method's name; undefined if they would differ. */
  obstacle(spec: ConditionSpec): string | undefined | Promise<string | undefined>;
  /** `number` counts from 2. */
  draw(spec: ConditionSpec, number: number): ConditionSpec;
}

const DIMENSIONS: readonly Dimension[] = [
  {
    name: "repeat",
    count: "repeats",
    async obstacle(spec) {
      const requests = await firstRequests(spec, itemAt(spec.task.name, spec.dataset.items, 0));
      const { temperature, sampling } = spec.settings;
      const samples = (temperature ?? sampling) || requests.some((request) => request.temperature);
      return samples ? undefined : "is greedy, so repeats would all be the same without a temperature";
    },
    draw: (spec, repeat) => ({ ...spec, settings: { ...spec.settings, repeat } }),
  },
  {
    name: "wording",
    count: "wordings",
    obstacle: ({ task, method, settings, library }) =>
      settings.instruction === undefined && library.hasParaphrases(templatesOf(task, method))
        ? undefined
        : "has no other wordings",
    draw: (spec, wording) => ({
      ...spec,
      settings: { ...spec.settings, wording },
      prompts: spec.library.select(templatesOf(spec.task, spec.method), { wording }),
    }),
  },
  {
    name: EXAMPLE_SEED,
    count: "exampleSeeds",
    obstacle: ({ task, method }) =>
      method.settings?.(task)[EXAMPLE_SEED] ? undefined : "has no worked examples that a seed chooses",
    draw(spec, number) {
      const seed = (methodSettings(spec)[EXAMPLE_SEED] ?? 0) + number - 1;
      const set = { ...spec.settings.set, [`${spec.method.name}.${EXAMPLE_SEED}`]: seed };
      return { ...spec, settings: { ...spec.settings, set } };
    },
  },
];

/** Every combination of draws. A method that cannot vary is run once, with a notice; if none can, that is an error. */
export async function withDraws(all: ConditionSpec[], progress: Progress): Promise<ConditionSpec[]> {
  let drawn = all;
  for (const { name, count, obstacle, draw } of DIMENSIONS) {
    const next: ConditionSpec[] = [];
    const obstacles = new Set<string>();
    for (const spec of drawn) {
      const draws = spec.settings[count] ?? 1;
      const why = draws > 1 ? await obstacle(spec) : undefined;
      if (why !== undefined) obstacles.add(`${spec.arm ?? spec.method.name} on ${spec.task.name} ${why}.`);
      const first = draws > 1 && why === undefined ? { ...spec, pooled: [...spec.pooled, name] } : spec;
      const others = Array.from({ length: first === spec ? 0 : draws - 1 }, (_, at) => draw(first, at + 2));
      next.push(first, ...others);
    }
    if (obstacles.size > 0 && next.length === drawn.length) throw new UsageError([...obstacles].join("\n"));
    for (const why of obstacles) progress.note(`${why} It is run once.`);
    drawn = next;
  }
  return drawn;
}
