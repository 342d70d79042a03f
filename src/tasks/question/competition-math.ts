/**
 * Competition mathematics: MATH-500 (Lightman et al., 2023) and the AIME exams of 2024 and 2025. A line is
 * `{"problem": "Halve 1.", "answer": "\\frac{1}{2}"}`, and an item's id is its line, from 0.
 */
import { z } from "zod";
import type { DataSource } from "../../core/request.ts";
import type { AnswerKind } from "../answers/answer-kinds.ts";
import { pinnedRows } from "../pinned-rows.ts";
import { defineQuestionTask } from "./define.ts";
import { kindScorer } from "./scorers.ts";

/** AIME 2025 has a `prompt`, which ends in a request to reason. That is for the method to make. */
const REQUEST = /\s*Please reason step by step, and put your final answer within \\boxed\{\}\.\s*$/;

const LINE = z.object({
  problem: z.string().optional(),
  prompt: z.string().default(""),
  answer: z.union([z.string(), z.int()]),
  solution: z.string().optional(),
  subject: z.string().optional(),
  level: z.int().optional(),
});

function benchmark(name: string, file: string, kind: AnswerKind, by?: string) {
  const rows = async (data: DataSource) =>
    (await pinnedRows(data, file, LINE)).map(({ where, problem, prompt, answer, solution, subject, level }) => ({
      where,
      question: (problem ?? prompt.replace(REQUEST, "")).trim(),
      targets: [String(answer).replace(/^0+(?=\d+$)/, "")],
      rationale: solution?.trim(),
      columns: subject === undefined || level === undefined ? undefined : { subject, level },
    }));
  // There is no training split, so with --shots the other items are the demonstrations.
  return defineQuestionTask({
    name,
    files: [file],
    scorer: kindScorer(kind),
    items: rows,
    examples: rows,
    traits: { by },
  });
}

export const COMPETITION_MATH = [
  benchmark("math500", "GAIR-NLP/LIMO/eval/data/math/test.jsonl", "math", "level"),
  benchmark("aime24", "QwenLM/Qwen2.5-Math/evaluation/data/aime24/test.jsonl", "number"),
  benchmark("aime25", "QwenLM/QwQ/eval/data/aime25.jsonl", "number"),
];
