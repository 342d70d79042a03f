import type { DataSource } from "../../core/request.ts";
import { ANSWER_LEAD, type Item, type TaskTraits } from "../../core/task.ts";
import { CotlabError } from "../../errors.ts";
import { type AnswerKind, equals, shown } from "../answers/answer-kinds.ts";
import { begunAnswer, emptyAnswer, readAnswer } from "../answers/read-answer.ts";
import { askedIn } from "../form.ts";
import { isGrid, patternKindOf } from "../guess-kind.ts";
import { patternForm } from "./form.ts";
import type { Pair, PatternKey, PatternProblem, PatternTask } from "./types.ts";

/** One question: some demonstrations, a new input and its right output. Values are text or any JSON. */
export interface PatternItem extends Pair {
  readonly demonstrations: readonly Pair[];
  /** Give items that share a rule or demonstrations the same name, and intervals will allow for it. */
  readonly cluster?: string;
  /** The true rule, in words or as Python. `execute` needs it. */
  readonly rule?: string;
  /** What a judge holds a stated rule against; by default `rule`. */
  readonly criteria?: string;
  /** The pairs that an inferred program must reproduce; by default the demonstrations and the test pair. */
  readonly pairs?: readonly Pair[];
}

export interface Dataset {
  readonly name: string;
  /** Opens the prompt, in place of a general sentence about a hidden rule. */
  readonly description?: string;
  readonly items: (data: DataSource) => readonly PatternItem[] | Promise<readonly PatternItem[]>;
  /** The pinned files that `items` reads. */
  readonly files?: readonly string[];
  /** How answers compare. */
  readonly answers: AnswerKind;
  /** Lets `--shots` choose how many of each item's demonstrations are shown, from the first. */
  readonly shots?: PatternTask["shots"];
  /** How `infer` checks a rule. */
  readonly inference?: PatternTask["inference"];
  /** True when every item has a `rule`. */
  readonly hasRules?: boolean;
  /** The folder under `prompts/pattern/tasks/` that words the question. */
  readonly wording: string;
  readonly traits?: Omit<TaskTraits, "baseline">;
}

const itemError = (name: string, id: number, fault: string): CotlabError =>
  new CotlabError(`Item ${id} of the task ${name} ${fault}.`);

/** Makes a task that every pattern method, diagnostic and report works on. */
export function datasetTask(dataset: Dataset): PatternTask {
  const { description, items, wording, shots, hasRules = false, ...task } = dataset;
  const { name, answers, inference } = task;

  function toItem(item: PatternItem, id: number, count: number | undefined): Item<PatternProblem, PatternKey> {
    const { input, output, cluster, rule, criteria } = item;
    const demonstrations = item.demonstrations
      .slice(0, count)
      .map((pair) => ({ input: shown(pair.input), output: shown(pair.output) }));
    if (demonstrations.length < (count ?? 1)) {
      throw itemError(name, id, `has ${demonstrations.length} demonstrations and needs ${count ?? 1}. Add some`);
    }
    const pairs = inference === "python" ? (item.pairs ?? [...item.demonstrations, { input, output }]) : undefined;
    const problem = { demonstrations, input: shown(input), description };
    const key = { rule, criteria, pairs };
    return { id, cluster, shots: demonstrations.length, problem, expected: shown(output), key };
  }

  const folder = `pattern/tasks/${wording}/`;
  return {
    ...task,
    ...askedIn(patternForm(folder, answers)),
    family: "pattern",
    traits: { baseline: "direct", ...task.traits },
    templates: [folder],
    shots,
    hasRules,
    load: async (data, count = shots?.default) => (await items(data)).map((one, id) => toItem(one, id, shots && count)),
    extraction: {
      lead: answers === "list" || answers === "grid" ? `${ANSWER_LEAD} [` : ANSWER_LEAD,
      stop: [answers === "grid" || answers === "json" ? "\n\n" : "\n"],
    },
    read: (reply, problem) => readAnswer(reply, problem, answers),
    begun: begunAnswer,
    same: (one, other, problem) => one === other || equals(answers, one, other, problem),
    check: ({ text }, { expected, problem }) => ({ correct: equals(answers, text, expected, problem) }),
  };
}

/** Items often come from `JSON.parse`, where the compiler cannot help. */
function checkShape(name: string, items: readonly PatternItem[]): void {
  if (!items?.length) throw new CotlabError(`The task ${name} has no items. Give it at least one.`);
  const isPair = (pair: Pair): boolean => pair?.input !== undefined && pair.output !== undefined;
  const id = items.findIndex(
    (item) => !isPair(item) || !Array.isArray(item.demonstrations) || !item.demonstrations.every(isPair),
  );
  if (id >= 0) throw itemError(name, id, "needs `demonstrations`, and `input` and `output` for itself and for each");
}

const isEmpty = ({ output }: Pair): boolean => shown(output).trim() === "";

type Definition = Pick<Dataset, "name" | "description" | "shots" | "traits"> & Partial<Pick<Dataset, "answers">>;

/** A task of a user's own items, which are checked. How answers compare and how rules are checked follows from them. */
export function definePatternTask(definition: Definition & { readonly items: readonly PatternItem[] }): PatternTask {
  checkShape(definition.name, definition.items);
  const { name, description, items, answers = patternKindOf(items) } = definition;
  const hasRules = items.every(({ rule }) => rule !== undefined);
  const inWords = hasRules && !items.every(({ rule = "" }) => /^(?:def \w+\(|(?:\w+ = )?lambda )/m.test(rule));
  const programmable = hasRules || items.every(({ output }) => typeof output !== "string");
  const inference = inWords ? "judge" : programmable ? "python" : undefined;
  const ofGrids = answers === "grid" && items.every(({ input }) => isGrid(input));
  const wording = ofGrids && description === undefined ? "grids" : "general";
  const task = datasetTask({ ...definition, items: () => items, answers, hasRules, inference, wording });
  const mayBeEmpty = items.some((item) => [item, ...item.demonstrations].some(isEmpty));
  return {
    ...task,
    read: (reply, problem) => (mayBeEmpty ? emptyAnswer(reply) : null) ?? task.read(reply, problem),
    async load(data, count) {
      const loaded = await task.load(data, count);
      for (const { id, problem, expected } of loaded) {
        const own = task.read({ text: JSON.stringify({ answer: items[id]?.output }), cutOff: false }, problem);
        if (expected.trim() === "" || (own && equals(answers, own.text, expected, problem))) continue;
        throw itemError(name, id, `has an output that cannot be compared as "${answers}". Change it, or \`answers\``);
      }
      return loaded;
    },
  };
}
