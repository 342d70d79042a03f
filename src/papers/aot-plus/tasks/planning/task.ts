/** What every planning task shares: its prompts, the reading and checking of a plan, and the replay of a search. */

import type { DataSource, Item, Task } from "../../../../core/task.ts";
import { CotlabError } from "../../../../errors.ts";
import type { Problem } from "../../pddl/pddl.ts";
import { literalText } from "../../pddl/pddl-syntax.ts";
import { findFailure, openWorld, planOf, planText, type World } from "../../pddl/world.ts";
import { type DomainKit, searchSpace } from "../../planning/domain-kit.ts";
import { drawExamples, type Example } from "../../planning/examples.ts";
import { type PlanLine, readPlanLines } from "../../planning/plan-lines.ts";
import { candidateRuns, finalRun, type Run } from "../../planning/plan-reader.ts";
import { replay } from "../../planning/replay.ts";
import type { PoseContext } from "../../styles.ts";
import { workedStyles } from "../../styles.ts";
import { labelTrace } from "../../traces/trace-lines.ts";
import { writeTrace } from "../../traces/trace-writer.ts";
import { exampleTurns, problemMessage, replyText, rulesMessage, TASK_TEMPLATES } from "./prompt.ts";

export interface PlanningTask extends Task<Problem> {
  readonly kit: DomainKit;
  worldOf(problem: Problem): World;
  /** The first `count` worked examples for the context's seed. */
  examples(context: PoseContext, count: number): Promise<readonly Example[]>;
}

export function isPlanningTask(task: Task): task is PlanningTask {
  return "kit" in task;
}

export const PLANNING_TASKS_IN_WORDS = "blocksworld, logistics and PDDL domains";

export interface PlanningTaskSpec {
  readonly name: string;
  readonly kit: DomainKit;
  readonly files?: readonly string[];
  load(data: DataSource): Promise<readonly Item<Problem>[]>;
}

function remembered<Key, Value>(
  cache: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => Value,
): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

function extent(lines: readonly PlanLine[], run: Run): { start: number; end: number } {
  return { start: lines[run.first]?.line.start ?? 0, end: lines[run.last]?.line.end ?? 0 };
}

export function planningTask({ name, kit, files, load }: PlanningTaskSpec): PlanningTask {
  const worlds = new WeakMap<Problem, World>();
  const worldOf = (problem: Problem) => remembered(worlds, problem, () => openWorld(kit.domain, problem));
  const linesOf = (text: string, problem: Problem) => readPlanLines(text, worldOf(problem), kit.wording);

  const datasets = new WeakMap<DataSource, readonly Item<Problem>[]>();
  const drawn = new Map<string, readonly Example[]>();
  const prefixes = new WeakMap<PoseContext["prompts"], Map<string, ReturnType<typeof exampleTurns>>>();

  const task: PlanningTask = {
    name,
    family: "planning",
    traits: { baseline: "cot" },
    kit,
    worldOf,
    files,
    templates: [...TASK_TEMPLATES, `planning/rules/${kit.rules.template}`],

    async load(data) {
      const items = datasets.get(data) ?? (await load(data));
      datasets.set(data, items);
      return items;
    },

    async examples({ data, exampleSeed }, count) {
      const items = await task.load(data);
      const draw = () =>
        drawExamples(
          kit,
          items.map(({ problem }) => problem),
          exampleSeed,
          count,
        );
      return remembered(drawn, `${exampleSeed} ${count}`, draw);
    },

    read({ text, cutOff }, problem) {
      const lines = linesOf(text, problem);
      const run = finalRun(lines, cutOff);
      return run && { text: planText(run.actions), ...extent(lines, run) };
    },

    check(answer, { problem }) {
      const failure = findFailure(worldOf(problem), planOf(answer.text));
      if (!failure) return { correct: true };
      const { step, unmet, fault } = failure;
      const details = {
        unmet: unmet.map(literalText),
        ...(step === null ? {} : { failing_step: step }),
        ...(fault === undefined ? {} : { fault }),
      };
      return { correct: false, details };
    },

    measure({ text, cutOff }, { problem }) {
      // The line that the token limit cut would count as a wrong state or a wrong action.
      const whole = cutOff ? text.slice(0, text.lastIndexOf("\n") + 1) : text;
      return { trace: replay(linesOf(whole, problem), worldOf(problem), kit.wording) };
    },

    labelReply(text, problem) {
      const lines = linesOf(text, problem);
      const run = candidateRuns(lines).at(-1);
      // Numbered steps in words stay steps, even where they are all the plan that the reply has.
      const isAnswer = run && !run.resumed && (run.form === "pddl" || lines[run.first]?.number === null);
      return labelTrace(
        text,
        isAnswer ? extent(lines, run) : null,
        lines.map(({ line }) => line),
      );
    },

    styles: workedStyles({
      async pose(problem, style, context) {
        const { prompts, exampleSeed } = context;
        const examples = await task.examples(context, kit.exampleCount);
        const prefix = remembered(
          remembered(prefixes, prompts, () => new Map()),
          `${exampleSeed} ${style}`,
          () => [rulesMessage(kit, prompts), ...exampleTurns(kit, examples, style, prompts)],
        );
        return [...prefix, problemMessage(kit, worldOf(problem), prompts)];
      },

      async referenceTrace({ id, problem, expected }, style, { prompts, exampleSeed }) {
        if (expected === "") {
          throw new CotlabError(
            `Item ${id} of ${name} has no known plan to trace. Put one beside its file, as NAME.plan.`,
          );
        }
        const plan = planOf(expected);
        const options = { ...kit.walks, seed: ["reference", exampleSeed, id] };
        return replyText(kit, writeTrace(searchSpace(kit, worldOf(problem), plan), style, options), plan, prompts);
      },
    }),
  };
  return task;
}
