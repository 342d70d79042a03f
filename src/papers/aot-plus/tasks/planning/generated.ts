import type { Item } from "../../../../core/task.ts";
import { UsageError } from "../../../../errors.ts";
import { type Random, seeded } from "../../../../random.ts";
import type { Problem } from "../../pddl/pddl.ts";
import { planText } from "../../pddl/world.ts";
import type { DomainKit, Solved } from "../../planning/domain-kit.ts";
import { type PlanningTask, planningTask } from "./task.ts";

/** Near the 132 problems that three blocks allow. Another seed gives more. */
const GENERATED_ITEMS = 100;

export interface ProblemGenerator {
  readonly name: string;
  readonly kit: DomainKit;
  /** What the size counts, and its range. */
  readonly size: { readonly unit: string; readonly min: number; readonly max: number };
  draw(size: number, random: Random): Solved;
}

/** `spec` is `name:size` or `name:size:seed`. The problems are distinct, and none is solved at its start. */
export function generatedTask({ name, kit, size: range, draw }: ProblemGenerator, spec: string): PlanningTask {
  const [, sizeText, seedText = "0"] = /^:(\d{1,9})(?::(\d{1,9}))?$/.exec(spec.slice(name.length)) ?? [];
  const [size, seed] = [Number(sizeText), Number(seedText)];
  if (!(size >= range.min && size <= range.max)) {
    throw new UsageError(
      `There is no task ${JSON.stringify(spec)}. Write ${name}:N or ${name}:N:SEED, with N from ${range.min} to ${range.max} ${range.unit}.`,
    );
  }
  return planningTask({
    name: seed === 0 ? `${name}:${size}` : `${name}:${size}:${seed}`,
    kit,
    async load() {
      const random = seeded(name, size, seed);
      const items = new Map<string, Item<Problem>>();
      while (items.size < GENERATED_ITEMS) {
        const { problem, plan } = draw(size, random);
        const text = JSON.stringify(problem);
        if (plan.length === 0 || items.has(text)) continue;
        items.set(text, { id: items.size, problem, expected: planText(plan), key: null });
      }
      return [...items.values()];
    },
  });
}
