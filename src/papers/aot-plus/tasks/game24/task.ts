/** The Game of 24: from `4 5 6 10`, reach 24 with + - * /, using each number once. */

import { parse } from "csv-parse/sync";
import { z } from "zod";
import type { DataSource } from "../../../../core/request.ts";
import { ANSWER_LEAD } from "../../../../core/task.ts";
import { CotlabError } from "../../../../errors.ts";
import { seeded } from "../../../../random.ts";
import { exampleSource } from "../../styles.ts";
import { searchTask } from "../search-task.ts";
import { equals, evaluate, parseExpression } from "./arithmetic.ts";
import { readExpression } from "./reply.ts";
import { type Game24Problem, solveGame24, TARGET } from "./search.ts";

const FILE = "princeton-nlp/tree-of-thought-llm/src/tot/data/24/24.csv";

/** The rows that Tree of Thoughts tests on. The file is sorted by how long people take. */
const TEST_ROWS = [900, 1000] as const;

export const GAME24_EXAMPLES = 5;

const Rows = z.array(z.object({ Puzzles: z.string().regex(/^\d+( \d+){3}$/) }));

const multiset = (numbers: readonly (string | number)[]) => numbers.map(String).sort().join(" ");

async function testProblems(data: DataSource): Promise<Game24Problem[]> {
  const rows = Rows.parse(parse(await data.read(FILE), { columns: true }));
  return rows.slice(...TEST_ROWS).map(({ Puzzles }) => ({ numbers: Puzzles.split(" ").map(Number) }));
}

function solved(problem: Game24Problem) {
  const found = solveGame24(problem);
  if (found === null) throw new CotlabError(`The numbers ${problem.numbers.join(" ")} cannot make ${TARGET}.`);
  return found;
}

export const game24Examples = exampleSource(async (seed, count, data) => {
  const taken = new Set((await testProblems(data)).map(({ numbers }) => multiset(numbers)));
  const random = seeded("game24", seed);
  const examples = [];
  while (examples.length < count) {
    const numbers = Array.from({ length: 4 }, () => random.int(1, 13)).sort((a, b) => a - b);
    const example = taken.has(multiset(numbers)) ? null : solveGame24({ numbers });
    taken.add(multiset(numbers));
    if (example) examples.push(example);
  }
  return examples;
});

/** True when the expression uses each number once and is exactly 24. */
export function makes24(text: string, { numbers }: Game24Problem): boolean {
  const expression = parseExpression(text);
  if (expression === null || multiset(text.match(/[\d.]+/g) ?? []) !== multiset(numbers)) return false;
  return equals(evaluate(expression), TARGET);
}

export const game24 = searchTask<Game24Problem, null>({
  name: "game24",
  family: "search",
  files: [FILE],
  async load(data) {
    const problems = await testProblems(data);
    return problems.map((problem, id) => ({ id, problem, expected: solved(problem).answer, key: null }));
  },
  read: readExpression,
  extraction: { lead: ANSWER_LEAD, stop: ["\n"] },
  check: (answer, { problem }) => ({ correct: makes24(answer.text, problem) }),
  examples: game24Examples,
  exampleCount: { default: GAME24_EXAMPLES },
  solve: ({ problem }) => solved(problem),
});
