import { existsSync, readdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { UsageError, unknownName } from "../errors.ts";
import { fieldsOf } from "../fields.ts";
import { pathIn } from "../models/spec.ts";
import { kebabCase } from "../names.ts";
import { packageFile } from "../paths.ts";
import { gridsOf } from "../runner/arms.ts";
import type { Experiment, Grid } from "../runner/experiment.ts";
import { experimentFields, listOf } from "../runner/experiment-schema.ts";
import { readYamlFile } from "../yaml-file.ts";
import { SECTION_NAMES } from "./results.ts";

const EXTENSION = ".yaml";

export interface ExperimentFile {
  readonly description: string;
  /** Which figure or table it makes. */
  readonly paper: string;
  /** What to know before running it, such as a claim for which it is too small. */
  readonly notice: string;
  /** The sections of the report that show its results. */
  readonly tables: readonly string[];
  readonly experiment: Experiment & { readonly grids: readonly Grid[] };
}

const { shard: _shard, file: _file, ...EXPERIMENT } = experimentFields(kebabCase);
const NOTE = z.preprocess((text) => text ?? "", z.string().trim());
const TABLES = listOf(z.enum(SECTION_NAMES)).default(["accuracy"]);
const FILE = fieldsOf({ description: NOTE, paper: NOTE, notice: NOTE, ...EXPERIMENT, tables: TABLES }, kebabCase);

export function presetNames(): string[] {
  return readdirSync(packageFile("experiments"))
    .filter((file) => file.endsWith(EXTENSION))
    .map((file) => file.slice(0, -EXTENSION.length))
    .sort();
}

/** A preset by its name, or an experiment file by its path. Paths inside a file are taken from that file's folder. */
export function readExperiment(spec: string): ExperimentFile {
  const presets = presetNames();
  const isPreset = presets.includes(spec);
  if (!isPreset && !existsSync(spec) && !/[./\\]/.test(spec)) throw unknownName("preset", spec, presets);
  const path = isPreset ? packageFile("experiments", spec + EXTENSION) : spec;
  const { description, paper, notice, tables, tasks, methods, shots, set, ...file } = readYamlFile(path, FILE);

  const inFolder = (given: string): string => resolve(dirname(path), given);
  const beside = <T>(given: T | string): T | string =>
    typeof given === "string" && /[./\\]/.test(given) && existsSync(inFolder(given)) ? inFolder(given) : given;
  const modelBeside = <T>(given: T | string): T | string => {
    if (typeof given !== "string") return given;
    const file = pathIn(given, (name) => beside(name) !== name);
    return file === undefined ? given : inFolder(file) + given.slice(file.length);
  };
  const grids = gridsOf(
    { tasks, methods, grids: file.grids, arms: file.arms },
    (fault) => new UsageError(`${path}: ${fault}`),
  );
  return {
    description,
    paper,
    notice,
    tables,
    experiment: {
      // A preset is meant for every model, so it does what it can.
      skipUnsupported: isPreset || undefined,
      ...file,
      file: resolve(path),
      arms:
        file.arms &&
        Object.fromEntries(
          Object.entries(file.arms).map(([name, arm]) => [
            name,
            { ...arm, method: beside(arm.method), prompts: arm.prompts && inFolder(arm.prompts) },
          ]),
        ),
      chatTemplate: file.chatTemplate && inFolder(file.chatTemplate),
      // In a file a grid's own settings win over the general ones, and flags are then laid over both.
      grids: grids.map((grid) => ({
        tasks: grid.tasks.map(beside),
        methods: grid.methods.map(beside),
        shots: grid.shots ?? shots,
        set: { ...set, ...grid.set },
      })),
      models: file.models.map(modelBeside),
      judge: modelBeside(file.judge),
      prompts: file.prompts && inFolder(file.prompts),
    },
  };
}
