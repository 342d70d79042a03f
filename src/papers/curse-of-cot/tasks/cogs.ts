/**
 * COGS: 1,000 sentences and their logical forms, such as `The moose read .` → `* moose ( x _ 1 ) ; read . agent ( …`.
 * The paper's source, but our own fixed sample, since theirs was not released.
 */

import { seeded } from "../../../random.ts";
import { clustered } from "../../../tasks/clusters.ts";
import { datasetTask } from "../../../tasks/pattern/define.ts";
import type { Pair } from "../../../tasks/pattern/types.ts";

const FILE = "najoungkim/COGS/data/test.tsv";
const SIZE = 1000;
const POOL = 15;

/** The same for logical forms that differ only in their nouns, names, verbs and prepositions. */
function formShape(form: string): string {
  return form.replace(/\b(?!(?:x|AND|agent|theme|recipient|nmod|ccomp|xcomp)\b)[A-Za-z]+/g, "w");
}

export const cogs = datasetTask({
  name: "cogs",
  traits: { modality: "textual" },
  wording: "cogs",
  answers: "symbols",
  files: [FILE],
  shots: { default: 10, min: 3, max: POOL },
  async items(data) {
    const lines = (await data.read(FILE)).split("\n").filter(Boolean);
    const pairs = lines.map((line): Pair => {
      const [input = "", output = ""] = line.split("\t");
      return { input, output };
    });
    const random = seeded("cogs");
    const shuffled = random.shuffle(pairs);
    const others = shuffled.slice(SIZE);
    const items = shuffled.slice(0, SIZE).map((test) => {
      const pool = new Set<Pair>();
      while (pool.size < POOL) pool.add(random.pick(others));
      return { demonstrations: [...pool], ...test };
    });
    return clustered(items, ({ output }) => formShape(String(output)));
  },
});
