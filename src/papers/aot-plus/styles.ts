/** The styles of prompt on this paper's tasks. They differ only in their worked examples, which a program writes. */
import type { PromptContext, Setting } from "../../core/method.ts";
import type { Item, Style, Task } from "../../core/task.ts";
import { type LabelledText, labelled, type Message, message } from "../../core/text.ts";

export const SEARCH_STYLES = ["aot", "aot-m", "aot-r", "aot-plus", "aot-plus-appendix"] as const;
export type SearchStyle = (typeof SEARCH_STYLES)[number];
export type PromptStyle = "direct" | "cot" | SearchStyle;

/** Chooses the worked examples. */
export const EXAMPLE_SEED: Readonly<Record<string, Setting>> = { "example-seed": { default: 0, min: 0 } };

/** About three times the paper's most, and more than many windows hold. */
const MAX_EXAMPLES = 20;

/** Twice the mean of the paper's longest replies (Table 4). One figure for every style, so that none is cut off sooner. */
export const REASONING_ROOM = 4096;

/** For a model that says a few words around its answer. */
export const ANSWER_ROOM = 512;

/** A worked example as the prompt shows it. */
export type Exchange = readonly [question: string, reply: string];

/** A system message, each example as an exchange, then the question: the layout of the paper's Appendix B. */
export function fewShot(instructions: LabelledText, examples: readonly Exchange[], question: string): Message[] {
  return [
    message("system", labelled("instructions", instructions.content)),
    ...examples.flatMap(([asked, reply]) => [
      message("user", labelled("examples", asked)),
      message("assistant", labelled("examples", reply)),
    ]),
    message("user", labelled("problem", question)),
  ];
}

interface Writer<Problem, Key> {
  /** How many worked examples a prompt has, unless `--set examples` says. A larger set contains the smaller. */
  readonly examples: { readonly default: number; readonly max?: number };
  /** The prompt for the context's problem, as `fewShot` lays it out. */
  pose(style: PromptStyle, context: PromptContext<Problem>): Promise<readonly Message[]>;
  /** A solver's reply to the item. `aot` and `aot-m` take the same steps, as do `aot-r` and `aot-plus`. */
  referenceTrace?(item: Item<Problem, Key>, style: SearchStyle, context: PromptContext<Problem>): Promise<LabelledText>;
}

export function workedStyles<Problem, Key>(writer: Writer<Problem, Key>): Task<Problem, Key>["styles"] {
  const { examples, pose, referenceTrace } = writer;
  const styleFor = (style: PromptStyle): Style<Problem, Key> => ({
    settings: { ...EXAMPLE_SEED, examples: { min: 1, max: MAX_EXAMPLES, ...examples } },
    request: async (context) => ({
      messages: await pose(style, context),
      room: style === "direct" ? ANSWER_ROOM : REASONING_ROOM,
    }),
    referenceTrace:
      referenceTrace && style !== "direct" && style !== "cot"
        ? (item, context) => referenceTrace(item, style, context)
        : undefined,
  });
  return Object.fromEntries((["direct", "cot", ...SEARCH_STYLES] as const).map((style) => [style, styleFor(style)]));
}
