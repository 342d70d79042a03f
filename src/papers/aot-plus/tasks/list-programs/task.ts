/** List Functions: from eight pairs such as `[9, 5, 7, 2] -> [7]`, write Python that passes eight more. */

import { z } from "zod";
import type { ReplyText } from "../../../../core/request.ts";
import type { Answer } from "../../../../core/task.ts";
import { seeded } from "../../../../random.ts";
import { runPython } from "../../../../sandbox/python.ts";
import { wholeProgram } from "../../../../tasks/answers/program-text.ts";
import { pinnedRows } from "../../../../tasks/pinned-rows.ts";
import { exampleSource } from "../../styles.ts";
import { searchTask } from "../search-task.ts";
import {
  bestHypothesis,
  fitCount,
  type ListPair,
  type ListProblem,
  randomListProblem,
  showList,
  solvedWith,
} from "./search.ts";

const FILE = "linlu-qiu/lm-inductive-reasoning/data/list_function.jsonl";

const StoredList = z.string().transform((text) => z.array(z.number()).parse(JSON.parse(text)));
const Pairs = z.array(z.object({ input: StoredList, output: StoredList }));
const Row = z.object({ train: Pairs, test: Pairs });

const listExamples = exampleSource(async (seed, count, data) => {
  const rows = await pinnedRows(data, FILE, Row);
  const random = seeded("list-programs", seed);
  const examples = [];
  let lastOpening: string | undefined;
  while (examples.length < count) {
    const sampled = randomListProblem(random);
    // No two examples in a row open with the same kind of operation.
    if (sampled === null || sampled.rule[0]?.effect === lastOpening) continue;
    // The file has no rules to compare with. A rule that fits half of a test item's pairs would give that item away.
    if (rows.some(({ train }) => fitCount(sampled.rule, train) >= train.length / 2)) continue;
    lastOpening = sampled.rule[0]?.effect;
    examples.push(solvedWith(sampled.problem, sampled.rule));
  }
  return examples;
});

/** Without comment lines and blank lines, so that more equal programs vote together. Inside a long string they stay. */
function canonical(code: string): string {
  if (/"""|'''|\\$/m.test(code)) return code;
  return code
    .split("\n")
    .map((line) =>
      /['"]/.test(line) && !line.trimStart().startsWith("#") ? line : line.split("#", 1).join().trimEnd(),
    )
    .filter((line) => line !== "")
    .join("\n");
}

function readProgram(reply: ReplyText): Answer | null {
  const program = wholeProgram(reply);
  return program && { text: canonical(program.code), start: program.start, end: program.end, strict: program.strict };
}

/** The pairs that the program gets wrong, with what it gave. */
export async function failedPairs(code: string, pairs: readonly ListPair[]) {
  const inputs = pairs.map(({ input }) => input);
  const results = await runPython(code, inputs);
  return pairs.flatMap((pair, at) => {
    const got = results[at];
    const passed = got && "value" in got && JSON.stringify(got.value) === JSON.stringify(pair.output);
    return got && !passed ? { ...pair, got } : [];
  });
}

/** The file has no programs, so the expected answer is one that looks the test pairs up. */
function lookUpProgram(test: readonly ListPair[]): string {
  const entries = test.map(({ input, output }) => `"${showList(input)}": ${showList(output)}`);
  return `def transform(xs):\n    return {${entries.join(", ")}}[str(xs)]`;
}

export const listPrograms = searchTask<ListProblem, readonly ListPair[]>({
  name: "list-programs",
  family: "induction",
  traits: { scores: ["query_accuracy"] },
  files: [FILE],
  async load(data) {
    const rows = await pinnedRows(data, FILE, Row);
    return rows.map(({ train, test }, id) => ({ id, problem: { train }, expected: lookUpProgram(test), key: test }));
  },
  read: readProgram,
  extraction: { lead: "\n\n```python\n", stop: ["```"] },
  async check({ text }, { key }) {
    const failed = await failedPairs(text, key);
    const [error = null] = failed.flatMap(({ got }) => ("error" in got ? got.error : []));
    return {
      correct: failed.length === 0,
      details: { query_accuracy: 1 - failed.length / key.length, ...(error === null ? {} : { program_error: error }) },
    };
  },
  examples: listExamples,
  exampleCount: { default: 2 },
  values: ({ train }) => ({
    pairs: train.map(({ input, output }) => ({ input: showList(input), output: showList(output) })),
  }),
  solve: ({ problem }) => solvedWith(problem, bestHypothesis(problem.train)),
});
