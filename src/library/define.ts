import type { Question } from "../core/form.ts";
import type { Ask, Method, Reply, Setting } from "../core/method.ts";
import type { Task } from "../core/task.ts";
import { joinText, type LabelledText, type Message, message } from "../core/text.ts";
import { UsageError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import type { AnswerKind } from "../tasks/answers/answer-kinds.ts";
import { definePatternTask, type PatternItem } from "../tasks/pattern/define.ts";
import type { PatternTask } from "../tasks/pattern/types.ts";
import { ANY_PATTERN_TASK } from "../tasks/pattern/types.ts";
import { METHODS, TASKS } from "./registry.ts";

export interface TaskDefinition {
  readonly name: string;
  /** Opens the prompt, in place of a general sentence about a hidden rule. */
  readonly description?: string;
  readonly items: readonly PatternItem[];
  /** How answers compare. By default it follows from the outputs. */
  readonly answers?: AnswerKind;
}

export interface MethodTools {
  /** The item in the task's words, whole and in parts. Its answer is not in it. */
  readonly question: Question;
  readonly ask: Ask;
  /** The value of one of the method's `settings`. */
  setting(name: string): number;
  /** The answer that a reply gives, in a form in which equal answers are equal; null if it gives none. */
  answerOf(reply: Reply): string | null;
}

export interface MethodDefinition {
  readonly name: string;
  readonly settings?: Readonly<Record<string, Setting>>;
  /** True when it asks with `role: "judge"`. */
  readonly judged?: boolean;
  /** True when it forces part of a reply, so that a server is refused before the run starts. */
  readonly forces?: boolean;
  /** A change to `run`'s own code or first request is noticed by itself. Change this after any other. */
  readonly version?: string;
  /** Must depend only on the tools and the replies, or it cannot resume. */
  run(tools: MethodTools): Promise<Reply>;
}

function checkName(what: string, name: string, builtIn: readonly { name: string }[]): void {
  if (typeof name !== "string" || name.trim() === "") throw new UsageError(`A ${what} needs a name.`);
  if (builtIn.some((one) => one.name === name)) {
    throw new UsageError(`"${name}" is a built-in ${what}, and reports would take yours for it. Choose another name.`);
  }
}

/** A task of demonstrations and a new input, which every pattern method, diagnostic and report works on. */
export function defineTask({ name, description, items, answers }: TaskDefinition): Task {
  checkName("task", name, TASKS);
  return definePatternTask({ name, description, items, answers, traits: { own: true } });
}

/** A way of prompting, for any pattern task. */
export function defineMethod({ name, settings = {}, judged = false, forces, version, run }: MethodDefinition): Method {
  checkName("method", name, METHODS);
  const method: Method<PatternTask> = {
    name,
    ...ANY_PATTERN_TASK,
    forces,
    version: fingerprint([version ?? "", run.toString(), settings]),
    settings: () => settings,
    judged: () => judged,
    async run({ task, problem, prompts, ask, setting, replyFormat }) {
      if (replyFormat !== "free") throw new UsageError(`${name} lays out its own reply. Run it in the free format.`);
      const answerOf = (reply: Reply) => task.read(reply, problem)?.text ?? null;
      return run({ question: task.form.question(problem, prompts), ask, setting, answerOf });
    },
  };
  return method;
}

/** A user's turn made of `parts`, a blank line between each two. The question's spans carry over. */
export function userMessage(...parts: readonly (string | LabelledText)[]): Message {
  return message("user", joinText(parts, "\n\n"));
}
