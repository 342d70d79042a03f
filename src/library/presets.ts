import { packageFile } from "../paths.ts";
import { type Progress, SILENT } from "../progress.ts";
import type { Experiment } from "../runner/experiment.ts";
import { type ExperimentFile, presetNames, readExperiment } from "./experiment-file.ts";
import { overlay } from "./overlay.ts";

export interface Preset extends Pick<ExperimentFile, "description" | "paper" | "tables"> {
  readonly name: string;
  readonly file: string;
}

/** The papers' experiments. */
export function presets(): Preset[] {
  return presetNames().map((name) => {
    const { description, paper, tables } = readExperiment(name);
    return { name, description, paper, tables, file: packageFile("experiments", `${name}.yaml`) };
  });
}

/** A preset or an experiment file, ready for `run`. `changes` are laid over it as the flags of `reproduce` are. */
export async function loadExperiment(
  spec: string,
  changes: Partial<Experiment> = {},
  progress: Progress = SILENT,
): Promise<Experiment> {
  return overlay(readExperiment(spec), changes, progress);
}
