/**
 * List Functions: 250 functions × 5 inputs, such as `[81, 0, 41]` → `[41]`. The paper's source; its sample is inferred.
 * The file's `train.noise` pairs are wrong on purpose, and are not used.
 */
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import type { Pair } from "../../../tasks/pattern/types.ts";

const FILE = "HKUST-KnowComp/Robust-Rule-Induction/datasets/list_functions/list_functions.jsonl";
const TESTS_PER_FUNCTION = 5;

interface Row {
  readonly id: string;
  readonly function: string;
  readonly train: { readonly normal: readonly Pair[] };
  readonly test: readonly Pair[];
}

export const listFunctions = definePatternTask({
  name: "list-functions",
  traits: { modality: "numerical" },
  wording: "lists",
  answers: "list",
  files: [FILE],
  shots: { default: 3, min: 3, max: 15 },
  inference: "python",
  hasRules: true,
  async items(data) {
    const lines = (await data.read(FILE)).split("\n").filter(Boolean);
    return lines.flatMap((line) => {
      const row: Row = JSON.parse(line);
      const shared = {
        demonstrations: [...row.train.normal, ...row.test.slice(TESTS_PER_FUNCTION)],
        cluster: row.id,
        rule: row.function.trim(),
        pairs: [...row.train.normal, ...row.test],
      };
      return row.test.slice(0, TESTS_PER_FUNCTION).map((test) => ({ ...shared, ...test }));
    });
  },
});
