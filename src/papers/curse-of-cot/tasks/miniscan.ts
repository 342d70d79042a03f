/** MiniSCAN: 100 invented grammars × 10 inputs, such as `siun voinn pioff` → `drond swuag drond`. */
import type { DataSource } from "../../../core/request.ts";
import { datasetTask } from "../../../tasks/pattern/define.ts";
import type { Pair } from "../../../tasks/pattern/types.ts";
import { authorsFile } from "./authors-files.ts";

export const MINISCAN_FILE = authorsFile("miniscan");

/** From the one that binds tightest to the one that binds loosest. */
export const OPERATIONS = ["repeat", "between", "swap"] as const;
export type Operation = (typeof OPERATIONS)[number];

/** Every grammar shows its four words first, and each operator as the second word of a fixed demonstration. */
const WORDS = 4;
const SHOWN_IN: Readonly<Record<Operation, number>> = { repeat: 4, between: 6, swap: 8 };

export interface Grammar {
  readonly words: readonly Pair<string>[];
  readonly operators: readonly { readonly word: string; readonly operation: Operation }[];
}

export interface MiniScanRow {
  readonly index: number;
  readonly train: readonly Pair<string>[];
  readonly test: Pair<string>;
}

export async function readMiniScan(data: DataSource): Promise<readonly MiniScanRow[]> {
  return JSON.parse(await data.read(MINISCAN_FILE));
}

export function grammarOf({ train }: MiniScanRow): Grammar {
  const operators = OPERATIONS.map((operation) => ({
    word: train[SHOWN_IN[operation]]?.input.split(" ")[1] ?? "",
    operation,
  }));
  return { words: train.slice(0, WORDS), operators };
}

/** The part of the grammar that the test input uses. */
export function neededBy(row: MiniScanRow): Grammar {
  const used = new Set(row.test.input.split(" "));
  const { words, operators } = grammarOf(row);
  return {
    words: words.filter(({ input }) => used.has(input)),
    operators: operators.filter(({ word }) => used.has(word)),
  };
}

const MEANINGS: Readonly<Record<Operation, (word: string) => string>> = {
  repeat: (word) => `"X ${word}" gives X three times: X X X.`,
  between: (word) => `"X ${word} Y" puts Y between two copies of X: X Y X.`,
  swap: (word) => `"X ${word} Y" swaps the two sides: Y X.`,
};

export function describeGrammar({ words, operators }: Grammar): string {
  return [
    ...words.map(({ input, output }) => `"${input}" becomes "${output}".`),
    ...operators.map(({ word, operation }) => MEANINGS[operation](word)),
  ].join("\n");
}

export const miniScan = datasetTask({
  name: "miniscan",
  traits: { modality: "textual" },
  wording: "miniscan",
  answers: "words",
  files: [MINISCAN_FILE],
  inference: "judge",
  hasRules: true,
  async items(data) {
    return (await readMiniScan(data)).map((row) => {
      const needed = neededBy(row);
      const criteria = describeGrammar(needed);
      // Without their order, two operators do not determine the output. A stated rule is not judged on it.
      const order = needed.operators.map(({ word }) => `"${word}"`).join(", then ");
      const rule = needed.operators.length > 1 ? `${criteria}\nApply ${order}.` : criteria;
      return { demonstrations: row.train, ...row.test, cluster: `grammar-${row.index}`, rule, criteria };
    });
  },
});
