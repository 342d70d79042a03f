/** 200 generated items on ten one-step rules, such as `[4, 9, 2]` → `[9, 2]`. For small models and for trying things. */
import { type Random, seeded } from "../../../random.ts";
import { clustered } from "../../../tasks/clusters.ts";
import { datasetTask, type PatternItem } from "../../../tasks/pattern/define.ts";

const SIZE = 200;
const POOL = 15;
const LENGTH = 3;
const DIGITS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

interface Rule {
  readonly python: string;
  apply(list: readonly number[]): readonly number[];
}

/** Each takes a digit, which only some use. */
const RULES: readonly ((digit: number) => Rule)[] = [
  () => ({ python: "x[:1]", apply: (x) => x.slice(0, 1) }),
  () => ({ python: "x[-1:]", apply: (x) => x.slice(-1) }),
  () => ({ python: "x[1:]", apply: (x) => x.slice(1) }),
  () => ({ python: "x[:-1]", apply: (x) => x.slice(0, -1) }),
  () => ({ python: "x[::-1]", apply: (x) => x.toReversed() }),
  () => ({ python: "sorted(x)", apply: (x) => x.toSorted((a, b) => a - b) }),
  () => ({ python: "x[1:2]", apply: (x) => x.slice(1, 2) }),
  (digit) => ({ python: `x + [${digit}]`, apply: (x) => [...x, digit] }),
  (digit) => ({ python: `[${digit}] + x`, apply: (x) => [digit, ...x] }),
  (digit) => ({ python: `[${digit}]`, apply: () => [digit] }),
];

function makeItem(rule: Rule, random: Random): PatternItem {
  const seen = new Set<string>();
  const newPair = (): { input: readonly number[]; output: readonly number[] } => {
    const input = random.shuffle(DIGITS).slice(0, LENGTH);
    const output = rule.apply(input);
    // A repeated input gives the answer away, and an unchanged one shows nothing.
    if (seen.has(input.join()) || output.join() === input.join()) return newPair();
    seen.add(input.join());
    return { input, output };
  };
  const demonstrations = Array.from({ length: POOL }, newPair);
  return { demonstrations, ...newPair(), rule: `def rule(x):\n    return ${rule.python}` };
}

export const easyLists = datasetTask({
  name: "easy-lists",
  wording: "easy-lists",
  answers: "list",
  shots: { default: 6, min: 3, max: POOL },
  inference: "python",
  hasRules: true,
  items() {
    const random = seeded("easy-lists");
    const rounds = Array.from({ length: SIZE / RULES.length }, () => RULES);
    const items = rounds.flat().map((rule) => makeItem(rule(random.pick(DIGITS)), random));
    return clustered(items, (_, id) => id % RULES.length);
  },
});
