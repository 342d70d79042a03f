/**
 * List Functions: 250 functions × 5 inputs, such as `[81, 0, 41]` → `[41]`. The paper's source; its sample is inferred.
 * The file's `train.noise` pairs are wrong on purpose, and are not used.
 */
import { z } from "zod";
import { datasetTask } from "../../../tasks/pattern/define.ts";
import { pinnedRows } from "../../../tasks/pinned-rows.ts";

const FILE = "HKUST-KnowComp/Robust-Rule-Induction/datasets/list_functions/list_functions.jsonl";
const TESTS_PER_FUNCTION = 5;

const PAIRS = z.array(z.object({ input: z.json(), output: z.json() }));
const ROW = z.object({ id: z.string(), function: z.string(), train: z.object({ normal: PAIRS }), test: PAIRS });

export const listFunctions = datasetTask({
  name: "list-functions",
  traits: { modality: "numerical" },
  wording: "lists",
  answers: "list",
  files: [FILE],
  shots: { default: 3, min: 3, max: 15 },
  inference: "python",
  hasRules: true,
  async items(data) {
    return (await pinnedRows(data, FILE, ROW)).flatMap((row) => {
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
