/** What the tasks outside planning share: a program solves example problems, and writes its search as their replies. */
import type { PromptValues } from "../../../core/prompts.ts";
import type { DataSource } from "../../../core/request.ts";
import type { Item, Task, TaskTraits } from "../../../core/task.ts";
import { joinText, type LabelledText, labelled } from "../../../core/text.ts";
import type { JsonObject } from "../../../json.ts";
import { type ExampleSource, fewShot, type PromptStyle, workedStyles } from "../styles.ts";
import { labelTrace } from "../traces/trace-lines.ts";
import { type Seed, writeTrace } from "../traces/trace-writer.ts";
import type { SearchSpace } from "../traces/walk.ts";

/** A solved problem, from which a reply can be written in any style. */
export interface Worked<Problem, State = unknown, Move = unknown> extends SearchSpace<State, Move> {
  readonly problem: Problem;
  /** What the search found, said between it and the answer. */
  readonly conclusion?: string;
  /** What stands before and after the answer, such as its heading. */
  readonly frame: readonly [string, string];
  readonly answer: string;
}

function writeReply(worked: Worked<unknown>, style: PromptStyle, seed: Seed): LabelledText {
  const { conclusion, frame, answer } = worked;
  const ending = joinText([frame[0], labelled("answer", answer), frame[1]]);
  if (style === "direct") return ending;
  return joinText([writeTrace(worked, style, seed), ...(conclusion === undefined ? [] : [conclusion]), ending], "\n");
}

interface SearchTask<Problem, Key> extends Omit<Task<Problem, Key>, "styles" | "traits"> {
  readonly traits?: Pick<TaskTraits, "scores" | "mainScore">;
  readonly examples: ExampleSource<Worked<Problem>>;
  readonly exampleCount: { readonly default: number; readonly max?: number };
  /** What the template `problem` is given; by default the problem itself. */
  values?(problem: Problem): PromptValues;
  /** For reference traces. */
  solve?(item: Item<Problem, Key>, data: DataSource): Worked<Problem> | Promise<Worked<Problem>>;
}

/** Its templates, `instructions` and `problem`, are in `prompts/<family>/<name>/`. */
export function searchTask<Problem extends JsonObject, Key>(definition: SearchTask<Problem, Key>): Task<Problem, Key> {
  const { examples, exampleCount, values = (problem) => problem, solve, ...task } = definition;
  const folder = `${task.family}/${task.name}/`;
  const details = task.traits?.scores?.filter((score) => score !== "score") ?? [];
  return {
    ...task,
    traits: { baseline: "cot", ...task.traits },
    // A reply with no answer has nothing right; without this, means over `details` would leave it out.
    measure: details.length > 0 ? () => Object.fromEntries(details.map((name) => [name, 0])) : undefined,
    templates: [folder],
    labelReply: (text, problem) => labelTrace(text, task.read({ text, cutOff: false }, problem)),
    styles: workedStyles(
      exampleCount,
      async (style, context) => {
        const { prompts, problem, setting } = context;
        const question = (one: Problem) => prompts.render(`${folder}problem`, values(one)).content;
        const exchanges = (await examples(context)).map((example, index) => {
          const reply = writeReply(example, style, [task.name, setting("example-seed"), index]);
          return [question(example.problem), reply.content] as const;
        });
        return fewShot(prompts.render(`${folder}instructions`, { style }), exchanges, question(problem));
      },
      solve &&
        (async (item, style, { data }) => writeReply(await solve(item, data), style, [task.name, "item", item.id])),
    ),
  };
}
