import { z } from "zod";
import type { Task } from "../core/task.ts";
import { parseFields } from "../fields.ts";
import type { AnswerKind } from "../tasks/answers/answer-kinds.ts";
import { definePatternTask, type PatternItem } from "../tasks/pattern/define.ts";
import { checkName } from "./own-names.ts";

export interface TaskDefinition {
  readonly name: string;
  /** Opens the prompt, in place of a general sentence about a hidden rule. */
  readonly description?: string;
  readonly items: readonly PatternItem[];
  /** How answers compare. By default it follows from the outputs. */
  readonly answers?: AnswerKind;
}

/** A task of demonstrations and a new input, which every pattern method, diagnostic and report works on. */
export function defineTask(definition: TaskDefinition): Task {
  const any = z.custom().optional();
  parseFields("defineTask", definition, { name: any, description: any, items: any, answers: any });
  const { name, description, items, answers } = definition;
  checkName("task", name);
  return definePatternTask({ name, description, items, answers, traits: { own: true } });
}
