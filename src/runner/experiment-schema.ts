/** The one check of an experiment, whether it came from flags, a file or a program. */

import { z } from "zod";
import type { Method } from "../core/method.ts";
import type { Model } from "../core/model.ts";
import { SETTINGS } from "../core/settings.ts";
import type { Task } from "../core/task.ts";
import { names, oneOf, onOrOff, type ValueOf, type ValueType } from "../core/values.ts";
import { UsageError } from "../errors.ts";
import { allowed, fieldsOf, parseFields } from "../fields.ts";
import { type Design, designOf } from "./arms.ts";
import { type Experiment, type Grid, type RunOptions, SCOPE } from "./experiment.ts";

/** Far more than any engine takes at once. */
const MAX_PARALLEL = 4096;

/** People write `a, b` or a lone `a` where a list is meant. */
export function listOf<T extends z.ZodType>(element: T, min = 1) {
  const split = (value: unknown) =>
    typeof value === "string" ? value.split(",").map((part) => part.trim()) : Array.isArray(value) ? value : [value];
  return z.preprocess((value) => (value === undefined ? value : split(value)), z.array(element).min(min));
}

const optional = <T>({ read, expected }: ValueType<T>) =>
  z
    .custom((given) => read(given) !== undefined, `give ${expected}`)
    .transform(read)
    .optional();

function schemasOf<Table extends Record<string, { readonly type: ValueType<unknown> }>>(table: Table) {
  const entries = Object.entries(table).map(([field, { type }]) => [field, optional(type)]);
  // Object.fromEntries forgets which schema goes with which key.
  return Object.fromEntries(entries) as { [Field in keyof Table]: ReturnType<typeof optional<ValueOf<Table[Field]>>> };
}

/** A name, or an object of the program's own that has the function `member`. */
const nameOr = <T>(member: keyof T & string, what: string) =>
  z.custom<string | T>(
    (value) => (typeof value === "string" ? value !== "" : typeof Object(value)[member] === "function"),
    `expected the name of a ${what}`,
  );
const model = nameOr<Model>("open", "model");
const method = nameOr<Method>("run", "method");
const settings = schemasOf(SETTINGS);

const GRID = {
  tasks: listOf(nameOr<Task>("load", "task")),
  methods: listOf(method),
  shots: settings.shots,
  set: settings.set,
} satisfies Record<keyof Grid, z.ZodType>;

/** A file spells the fields of its grids and arms otherwise than a program does. */
export function experimentFields(spell?: (field: string) => string) {
  return {
    ...settings,
    ...schemasOf(SCOPE),
    models: listOf(model, 0).default([]),
    tasks: GRID.tasks.optional(),
    methods: GRID.methods.optional(),
    grids: z.array(fieldsOf(GRID, spell)).min(1).optional(),
    arms: z
      .record(z.string().regex(/^[^,]+$/, "an arm's name has no comma"), fieldsOf({ method, ...settings }, spell))
      .optional(),
    skipUnsupported: optional(onOrOff),
    judge: model.optional(),
    attention: optional(oneOf("own", "reference")),
    mask: optional(names),
    edit: optional(names),
    file: z.string().optional(),
  } satisfies Record<keyof Experiment, z.ZodType>;
}

export function checkExperiment(given: Experiment): Design {
  const design = designOf(parseFields("The experiment", given, experimentFields()));
  const { until, precision, shard, items } = design;
  if (until === undefined && precision === undefined) return design;
  const flag = until ? "--until" : "--precision";
  if (shard && shard.count > 1) throw new UsageError(`${flag} needs all the results, and a --shard sees only its own.`);
  if (items) throw new UsageError(`${flag} needs a random sample, which --items is not. Use --limit.`);
  return design;
}

export const RUN_OPTIONS = {
  db: z.string().optional(),
  ...allowed("progress", "signal", "data"),
  redo: z.boolean().optional(),
  offline: z.boolean().optional(),
  context: z.int().min(1).optional(),
  parallel: z.int().min(1).max(MAX_PARALLEL).optional(),
  threads: z.int().min(1).optional(),
  gpu: z.string().optional(),
  gpuLayers: z.int().min(0).optional(),
} satisfies Record<keyof RunOptions, z.ZodType>;
