import type { DataSource } from "../../core/request.ts";
import { ANSWER_LEAD, type Item, type Task, type TaskTraits } from "../../core/task.ts";
import { CallError, CotlabError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { optionsIn } from "../answers/kinds/choices.ts";
import { askedIn } from "../form.ts";
import { PARTS, questionForm } from "./form.ts";
import type { Scorer } from "./scorers.ts";
import { type Demonstration, letterOf, type QuestionKey, type QuestionProblem, type QuestionRow } from "./types.ts";

/** More than any benchmark's usual setting, which is at most 25. */
export const MAX_SHOTS = 50;
/** Fixed, so that an item's token limit does not depend on the other items' answers. */
const ANSWER_TOKENS = 256;

type Rows = (data: DataSource) => readonly QuestionRow[] | Promise<readonly QuestionRow[]>;

export interface QuestionTaskDefinition extends Pick<Task, "name" | "summary" | "files"> {
  /** Opens the prompt. */
  readonly description?: string;
  readonly scorer: Scorer;
  readonly items: Rows;
  /** Where demonstrations come from. It is not called for a zero-shot prompt. */
  readonly examples: Rows;
  readonly traits?: Omit<TaskTraits, "baseline">;
}

const sameQuestion = (a: QuestionRow, b: QuestionRow): boolean =>
  a.question === b.question && JSON.stringify(a.options) === JSON.stringify(b.options);

/**
 * The first rows of the item's group that ask something else. Rows added at the end change no prompt, a larger set
 * contains the smaller, and the prompts share a prefix that the engine evaluates once.
 */
function demonstrationsFor(item: QuestionRow, pool: readonly QuestionRow[], shots: number): Demonstration[] {
  const chosen: Demonstration[] = [];
  for (const row of pool) {
    if (chosen.length === shots) break;
    const { question, options, rationale, targets } = row;
    if (!sameQuestion(row, item)) chosen.push({ question, options, rationale, answer: targets[0] ?? "" });
  }
  if (chosen.length === shots) return chosen;
  throw new CotlabError(
    `${item.where}: ${chosen.length} other rows can be its demonstrations, and --shots is ${shots}. ` +
      "Lower it, or give more `examples` in a task file.",
  );
}

function lettersOf({ question, options = optionsIn(question) }: QuestionProblem): string[] {
  if (options.length > 0) return options.map((_, index) => letterOf(index));
  throw new CallError("The question lists no options to choose from.");
}

/** Questions that are asked in plain words, with or without demonstrations. */
export function defineQuestionTask(definition: QuestionTaskDefinition): Task<QuestionProblem, QuestionKey> {
  const { name, summary, files, description, scorer } = definition;
  return {
    name,
    summary,
    files,
    modules: scorer.modules,
    withoutScorer: scorer.modules && (({ scorer: _, ...problem }) => problem),
    family: "question",
    traits: { baseline: "direct", ...(scorer.kind === "math" && { formulas: true }), ...definition.traits },
    ...askedIn(questionForm(scorer.kind)),
    lettersOf: scorer.kind === "choice" ? lettersOf : undefined,
    templates: [PARTS, ...(scorer.judgeTemplates ?? [])],
    judged: scorer.judgeTemplates !== undefined,
    shots: { default: 0, min: 0, max: MAX_SHOTS },
    answerTokens: ANSWER_TOKENS,
    extraction: scorer.ownFormat ? undefined : { lead: ANSWER_LEAD, stop: ["\n"] },
    async load(data, shots = 0) {
      const pools = new Map<string | undefined, QuestionRow[]>();
      for (const row of shots > 0 ? await definition.examples(data) : []) memo(pools, row.group, () => []).push(row);
      return (await definition.items(data)).map((row, id): Item<QuestionProblem, QuestionKey> => {
        const { question, options, targets, columns, fields } = row;
        const demonstrations = demonstrationsFor(row, pools.get(row.group) ?? [], shots);
        return {
          id,
          // Items that are shown the same demonstrations are not independent, unless all are.
          cluster: row.cluster ?? (pools.size > 1 ? row.group : undefined),
          shots,
          columns,
          problem: { question, options, description, demonstrations, scorer: scorer.id },
          expected: targets[0] ?? "",
          key: { targets, fields },
        };
      });
    },
    read: scorer.read,
    check: scorer.check,
    same: scorer.same,
  };
}
