/** Worked examples: problems that a program has solved, and the replies that it writes to them. */
import type { PromptContext } from "../../../core/method.ts";
import type { PromptValues } from "../../../core/prompts.ts";
import type { DataSource } from "../../../core/task.ts";
import { joinText, type LabelledText, labelled, type Message } from "../../../core/text.ts";
import { memo } from "../memo.ts";
import { fewShot, type PromptStyle } from "../styles.ts";
import { type TraceOptions, writeTrace } from "./trace-writer.ts";
import type { SearchSpace } from "./walk.ts";

/** A problem with all that it takes to write a reply to it in any style. */
export interface Worked<Problem, State = unknown, Move = unknown> {
  readonly problem: Problem;
  readonly space: SearchSpace<State, Move>;
  readonly walk: TraceOptions;
  /** What the search found, said between it and the answer. */
  readonly conclusion?: string;
  /** What stands before and after the answer, such as its heading. */
  readonly frame: readonly [string, string];
  readonly answer: string;
}

export function writeReply(worked: Worked<unknown>, style: PromptStyle): LabelledText {
  const { space, walk, conclusion, frame, answer } = worked;
  const ending = joinText([frame[0], labelled("answer", answer), frame[1]]);
  if (style === "direct") return ending;
  return joinText([writeTrace(space, style, walk), ...(conclusion === undefined ? [] : [conclusion]), ending], "\n");
}

/** The first `count` examples for the context's `example-seed`; by default as many as its `examples` says. */
export type ExampleSource<Examples> = (
  context: Pick<PromptContext, "data" | "setting">,
  count?: number,
) => Promise<Examples>;

/** Draws each set of examples once, since every item asks for it. */
export function exampleSource<Examples>(
  draw: (seed: number, count: number, data: DataSource) => Promise<Examples>,
): ExampleSource<Examples> {
  const drawn = new WeakMap<DataSource, Map<string, Promise<Examples>>>();
  return ({ data, setting }, count = setting("examples")) => {
    const seed = setting("example-seed");
    const sets = memo(drawn, data, () => new Map());
    return memo(sets, `${seed} ${count}`, () => draw(seed, count, data));
  };
}

const replies = new WeakMap<object, Map<PromptStyle, string>>();

/** Poses a problem through the templates `instructions` and `problem` of `folder`, which get `values`. */
export function poseWith<Problem>(
  folder: string,
  values: (problem: Problem) => PromptValues,
  examples: ExampleSource<readonly Worked<Problem>[]>,
): (style: PromptStyle, context: PromptContext<Problem>) => Promise<Message[]> {
  return async (style, context) => {
    const { prompts, problem } = context;
    const question = (one: Problem) => prompts.render(`${folder}problem`, values(one)).content;
    const reply = (example: Worked<Problem>): string => {
      const byStyle = memo(replies, example, () => new Map());
      return memo(byStyle, style, () => writeReply(example, style).content);
    };
    return fewShot(
      prompts.render(`${folder}instructions`, { style }),
      (await examples(context)).map((example) => [question(example.problem), reply(example)]),
      question(problem),
    );
  };
}
