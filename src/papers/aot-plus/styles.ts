/** The styles of prompt on this paper's tasks. They differ only in their worked examples, which a program writes. */
import type { PromptContext, Setting } from "../../core/method.ts";
import type { Prompts } from "../../core/prompts.ts";
import type { DataSource, Item, Style, Task } from "../../core/task.ts";
import type { LabelledText, Message } from "../../core/text.ts";

export const SEARCH_STYLES = ["aot", "aot-m", "aot-r", "aot-plus", "aot-plus-appendix"] as const;
export type SearchStyle = (typeof SEARCH_STYLES)[number];
export type PromptStyle = "direct" | "cot" | SearchStyle;

export const EXAMPLE_SEED: Readonly<Record<string, Setting>> = { "example-seed": { default: 0, min: 0 } };

/** Twice the mean of the paper's longest replies (Table 4). One figure for every style, so that none is cut off sooner. */
export const REASONING_ROOM = 4096;

/** For a model that says a few words around its answer. */
export const ANSWER_ROOM = 512;

export interface PoseContext {
  readonly prompts: Prompts;
  readonly data: DataSource;
  /** Chooses the worked examples. */
  readonly exampleSeed: number;
}

interface Writer<Problem, Key> {
  /** Instructions, worked examples in `style` (labelled `examples`, the same for all items), then the `problem`. */
  pose(problem: Problem, style: PromptStyle, context: PoseContext): Promise<readonly Message[]>;
  /** A solver's reply to the item. `aot` and `aot-m` take the same steps, as do `aot-r` and `aot-plus`. */
  referenceTrace?(item: Item<Problem, Key>, style: SearchStyle, context: PoseContext): Promise<LabelledText>;
}

export function poseContext({ prompts, data, setting }: PromptContext): PoseContext {
  return { prompts, data, exampleSeed: setting("example-seed") };
}

export function workedStyles<Problem, Key>({
  pose,
  referenceTrace,
}: Writer<Problem, Key>): Task<Problem, Key>["styles"] {
  const styleFor = (style: PromptStyle): Style<Problem, Key> => ({
    settings: EXAMPLE_SEED,
    request: async (context) => ({
      messages: await pose(context.problem, style, poseContext(context)),
      room: style === "direct" ? ANSWER_ROOM : REASONING_ROOM,
    }),
    referenceTrace:
      referenceTrace && style !== "direct" && style !== "cot"
        ? (item, context) => referenceTrace(item, style, poseContext(context))
        : undefined,
  });
  return Object.fromEntries((["direct", "cot", ...SEARCH_STYLES] as const).map((style) => [style, styleFor(style)]));
}
