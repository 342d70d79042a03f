import type { Prompts, PromptValues } from "../../../core/prompts.ts";
import { joinText, type LabelledText, labelled, type Message, message } from "../../../core/text.ts";
import type { PromptStyle } from "../styles.ts";
import { type TraceOptions, writeChain, writeTrace } from "./trace-writer.ts";
import type { SearchSpace } from "./walk.ts";

/** A problem with all that it takes to write a reply to it in any style. */
export interface Solved<Problem, State, Move> {
  readonly problem: Problem;
  readonly space: SearchSpace<State, Move>;
  readonly walk: TraceOptions;
  /** What the search found, said between it and the answer. */
  readonly conclusion?: string;
  /** What stands before and after the answer, such as its heading. */
  readonly frame: readonly [string, string];
  readonly answer: string;
}

export function writeReply<State, Move>(solved: Solved<unknown, State, Move>, style: PromptStyle): LabelledText {
  const { space, walk, conclusion, frame, answer } = solved;
  const ending = joinText([frame[0], labelled("answer", answer), frame[1]]);
  if (style === "direct") return ending;
  const search = style === "cot" ? writeChain(space) : writeTrace(space, style, walk);
  return joinText([search, ...(conclusion === undefined ? [] : [conclusion]), ending], "\n");
}

/** A system message, each example as an exchange, then the question: the layout of the paper's Appendix B. */
export function fewShot(
  instructions: LabelledText,
  examples: readonly (readonly [question: string, reply: string])[],
  question: string,
): Message[] {
  return [
    message("system", labelled("instructions", instructions.content)),
    ...examples.flatMap(([asked, reply]) => [
      message("user", labelled("examples", asked)),
      message("assistant", labelled("examples", reply)),
    ]),
    message("user", labelled("problem", question)),
  ];
}

/** Poses `problem` through the templates `instructions` and `problem` of `folder`. */
export function poseWorked<Problem, State, Move>(
  { prompts, folder, values }: { prompts: Prompts; folder: string; values(problem: Problem): PromptValues },
  examples: readonly Solved<Problem, State, Move>[],
  problem: Problem,
  style: PromptStyle,
): Message[] {
  const word = (one: Problem) => prompts.render(`${folder}problem`, values(one)).content;
  return fewShot(
    prompts.render(`${folder}instructions`, { style }),
    examples.map((example) => [word(example.problem), replyText(example, style)]),
    word(problem),
  );
}

const written = new WeakMap<object, Map<PromptStyle, string>>();

function replyText<State, Move>(example: Solved<unknown, State, Move>, style: PromptStyle): string {
  const byStyle = written.get(example) ?? new Map<PromptStyle, string>();
  const text = byStyle.get(style) ?? writeReply(example, style).content;
  written.set(example, byStyle.set(style, text));
  return text;
}

/** Draws the examples of each seed once: every item asks for them. They depend on pinned files only. */
export function oncePerSeed<Data, Examples>(
  draw: (seed: number, data: Data) => Promise<Examples>,
): (context: { readonly exampleSeed: number; readonly data: Data }) => Promise<Examples> {
  const drawn = new Map<number, Promise<Examples>>();
  return ({ exampleSeed, data }) => {
    const examples =
      drawn.get(exampleSeed) ??
      draw(exampleSeed, data).catch((error: unknown) => {
        drawn.delete(exampleSeed);
        throw error;
      });
    drawn.set(exampleSeed, examples);
    return examples;
  };
}
