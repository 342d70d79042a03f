/**
 * Grade-school word problems (Cobbe et al., 2021): the 1,319 test items, with the training items as demonstrations.
 * A line is `{"question": "Half of ten?", "answer": "10 / 2 = <<10/2=5>>5\n#### 5"}`.
 */
import { z } from "zod";
import type { DataSource } from "../../core/request.ts";
import { CotlabError } from "../../errors.ts";
import { pinnedRows } from "../pinned-rows.ts";
import { defineQuestionTask } from "./define.ts";
import { kindScorer } from "./scorers.ts";
import { type QuestionRow, splitSolution } from "./types.ts";

const TEST = "openai/grade-school-math/grade_school_math/data/test.jsonl";
const TRAIN = "openai/grade-school-math/grade_school_math/data/train.jsonl";
const LINE = z.object({ question: z.string(), answer: z.string() });

async function rowsOf(data: DataSource, file: string): Promise<QuestionRow[]> {
  return (await pinnedRows(data, file, LINE)).map(({ where, question, answer }) => {
    const solution = splitSolution(answer);
    if (solution === undefined) throw new CotlabError(`${where}: the answer does not end in a #### line.`);
    return { where, question: question.trim(), targets: [solution.target], rationale: solution.rationale };
  });
}

export const gsm8k = defineQuestionTask({
  name: "gsm8k",
  files: [TEST, TRAIN],
  scorer: kindScorer("number"),
  items: (data) => rowsOf(data, TEST),
  examples: (data) => rowsOf(data, TRAIN),
});
