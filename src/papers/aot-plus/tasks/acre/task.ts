/** ACRE: from six trials such as `blue rubber sphere, brown rubber cylinder -> on`, label four more sets of objects. */

import { z } from "zod";
import { ANSWER_LEAD } from "../../../../core/task.ts";
import { seeded } from "../../../../random.ts";
import { pinnedRows } from "../../../../tasks/pinned-rows.ts";
import { exampleSource } from "../../styles.ts";
import { searchTask } from "../search-task.ts";
import { readLights } from "./reply.ts";
import { type AcreProblem, LIGHTS, type Light } from "./rule.ts";
import { randomAcreProblem, solveAcre } from "./search.ts";

const FILE = "linlu-qiu/lm-inductive-reasoning/data/acre.jsonl";

const Trials = z.array(z.object({ input: z.array(z.string()), output: z.enum(LIGHTS) }));
const Row = z.object({ train: Trials, test: Trials });

export const acreExamples = exampleSource(async (seed, count) => {
  const random = seeded("acre", seed);
  const examples = [];
  while (examples.length < count) {
    const problem = randomAcreProblem(random);
    if (problem) examples.push(solveAcre(problem));
  }
  return examples;
});

export const acre = searchTask<AcreProblem, readonly Light[]>({
  name: "acre",
  family: "induction",
  traits: { scores: ["query_accuracy"] },
  files: [FILE],
  async load(data) {
    return (await pinnedRows(data, FILE, Row)).map(({ train, test }, id) => {
      const trials = train.map(({ input, output }) => ({ objects: input, light: output }));
      const key = test.map(({ output }) => output);
      return { id, problem: { trials, queries: test.map(({ input }) => input) }, expected: key.join(", "), key };
    });
  },
  read: readLights,
  extraction: { lead: `${ANSWER_LEAD}\n`, stop: ["\n\n"] },
  check({ text }, { key }) {
    const right = text.split(", ").filter((light, at) => light === key[at]).length;
    return { correct: right === key.length, details: { query_accuracy: right / key.length } };
  },
  examples: acreExamples,
  exampleCount: { default: 2 },
  solve: ({ problem }) => solveAcre(problem),
});
