/** The one check of an experiment, whether it came from flags, a file or a program. */
import { z } from "zod";
import type { Method } from "../core/method.ts";
import type { Model } from "../core/model.ts";
import type { Task } from "../core/task.ts";
import { fieldsOf, parseFields } from "../fields.ts";
import type { Experiment, Grid, RunOptions, Settings } from "./experiment.ts";

/** Far more than any engine takes at once. */
const MAX_PARALLEL = 4096;
/** Each draw is a condition of its own, and more items buy more than further draws do. */
const MAX_DRAWS = 100;

/** People write `a, b` or a lone `a` where a list is meant. */
export function listOf<T extends z.ZodType>(element: T, min = 1) {
  const split = (value: unknown) =>
    typeof value === "string" ? value.split(",").map((part) => part.trim()) : Array.isArray(value) ? value : [value];
  return z.preprocess((value) => (value === undefined ? value : split(value)), z.array(element).min(min));
}

const numeric = <T extends z.ZodType>(number: T) =>
  z.preprocess((value) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value), number);
const whole = (min: number, max = Number.MAX_SAFE_INTEGER) => numeric(z.int().min(min).max(max));
const onOrOff = z.literal(["on", "off", true, false]).transform((value) => value === "on" || value === true);
const name = z.string().min(1);

/** A name, or an object of the program's own that has the function `member`. */
const nameOr = <T>(member: keyof T & string, what: string) =>
  z.custom<string | T>(
    (value) => (typeof value === "string" ? value !== "" : typeof Object(value)[member] === "function"),
    `expected the name of a ${what}`,
  );
const model = nameOr<Model>("open", "model");
const method = nameOr<Method>("run", "method");

const SETTINGS = {
  shots: listOf(whole(0)).optional(),
  set: z.record(z.string(), numeric(z.number())).optional(),
  replyFormat: z.enum(["free", "scaffold"]).optional(),
  maxTokens: whole(1).optional(),
  thinking: onOrOff.optional(),
  prompts: name.optional(),
  extractAnswer: onOrOff.optional(),
  instruction: z.string().trim().min(1).optional(),
  temperature: numeric(z.number().min(0).max(2)).optional(),
  repeats: whole(1, MAX_DRAWS).optional(),
  wordings: whole(1, MAX_DRAWS).optional(),
  exampleSeeds: whole(1, MAX_DRAWS).optional(),
  thinkingBudget: listOf(whole(0)).optional(),
  effort: listOf(name).optional(),
  stopLoops: onOrOff.optional(),
} satisfies Record<keyof Settings, z.ZodType>;

const GRID = {
  tasks: listOf(nameOr<Task>("load", "task")),
  methods: listOf(method),
  shots: SETTINGS.shots,
  set: SETTINGS.set,
} satisfies Record<keyof Grid, z.ZodType>;

/** A map with just these fields. A file spells their names otherwise than a program does. */
export type MapOf = <Shape extends z.ZodRawShape>(shape: Shape) => z.ZodType<z.output<z.ZodObject<Shape>>>;

export function experimentFields(mapOf: MapOf) {
  return {
    ...SETTINGS,
    models: listOf(model, 0).default([]),
    tasks: GRID.tasks.optional(),
    methods: GRID.methods.optional(),
    grids: z.array(mapOf(GRID)).min(1).optional(),
    arms: z
      .record(z.string().regex(/^[^,]+$/, "an arm's name has no comma"), mapOf({ method, ...SETTINGS }))
      .optional(),
    baseline: name.optional(),
    chatTemplate: name.optional(),
    skipUnsupported: onOrOff.optional(),
    limit: whole(1).optional(),
    seed: numeric(z.int()).optional(),
    items: listOf(whole(0)).optional(),
    shard: mapOf({ index: whole(1), count: whole(1) })
      .refine(({ index, count }) => index <= count, "the index must not exceed the count")
      .optional(),
    judge: model.optional(),
    attention: z.enum(["own", "reference"]).optional(),
    mask: listOf(name).optional(),
    edit: listOf(name).optional(),
  } satisfies Record<keyof Experiment, z.ZodType>;
}

export const checkExperiment = (given: Experiment): Experiment =>
  parseFields("The experiment", given, experimentFields(fieldsOf));

const OPTIONS = {
  db: z.string().optional(),
  progress: z.custom().optional(),
  signal: z.custom().optional(),
  data: z.custom().optional(),
  offline: z.boolean().optional(),
  context: z.int().min(1).optional(),
  parallel: z.int().min(1).max(MAX_PARALLEL).optional(),
  threads: z.int().min(1).optional(),
  gpu: z.string().optional(),
  gpuLayers: z.int().min(0).optional(),
} satisfies Record<keyof RunOptions, z.ZodType>;

export function checkOptions(given: RunOptions): void {
  parseFields("The options", given, OPTIONS);
}
