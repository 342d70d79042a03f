import type { Random } from "../../../../random.ts";
import type { Worked } from "../search-task.ts";
import { EFFECTS, type Effect, LIST_OPERATIONS, type List, type ListOperation } from "./operations.ts";

export type ListPair = { readonly input: List; readonly output: List };
export type ListProblem = { readonly train: readonly ListPair[] };

/** Operations, applied in order. */
type Hypothesis = readonly ListOperation[];

/** Operations in a hypothesis. A third would multiply the solver's work by seventy. */
const MAX_OPERATIONS = 2;

/** Pairs in a state. All eight would make the examples four times as long. */
const RESTATED_PAIRS = 2;

/** As many as a test item has. */
const TRAINING_PAIRS = 8;

export const showList = (list: List): string => `[${list.join(", ")}]`;

const same = (a: List, b: List) => a.length === b.length && a.every((x, at) => x === b[at]);
const predict = (hypothesis: Hypothesis, input: List) => hypothesis.reduce((xs, { run }) => run(xs), input);
const ruleOf = (hypothesis: Hypothesis) => hypothesis.map(({ words }) => words).join(", then ") || "change nothing";

export const fitCount = (hypothesis: Hypothesis, pairs: readonly ListPair[]): number =>
  pairs.filter(({ input, output }) => same(predict(hypothesis, input), output)).length;

/** How far the predictions are from the outputs: in length, in the numbers they hold, and in their places. */
function distance(hypothesis: Hypothesis, pairs: readonly ListPair[]): number {
  let total = 0;
  for (const { input, output } of pairs) {
    const got = predict(hypothesis, input);
    total += 2 * Math.abs(got.length - output.length);
    total += output.filter((x) => !got.includes(x)).length + output.filter((x, at) => x !== got[at]).length;
  }
  return total;
}

const OBSERVATIONS: Readonly<Record<Effect, string>> = {
  remove: "The outputs are shorter, so something has to go.",
  add: "The outputs are longer, so something has to be added.",
  reorder: "The outputs hold the same numbers in another order.",
  change: "The outputs have the right length but other numbers.",
};

/** The kind of operation that the remaining difference calls for, if all pairs agree on one. */
function neededEffect(hypothesis: Hypothesis, pairs: readonly ListPair[]): Effect | undefined {
  const effects = new Set<Effect>();
  for (const { input, output } of pairs) {
    const got = predict(hypothesis, input);
    if (got.length !== output.length) effects.add(got.length > output.length ? "remove" : "add");
    else if (!same(got, output)) effects.add(same(got.toSorted(), output.toSorted()) ? "reorder" : "change");
  }
  return effects.size === 1 ? [...effects][0] : undefined;
}

export function solvedWith(problem: ListProblem, solution: Hypothesis): Worked<ListProblem, Hypothesis, ListOperation> {
  const pairs = problem.train;
  const informative = pairs.filter(({ input, output }) => !same(input, output) && output.length > 0);
  const restated = [...new Set([...informative, ...pairs])].slice(0, RESTATED_PAIRS);
  const tally = (hypothesis: Hypothesis) => `fits ${fitCount(hypothesis, pairs)} of ${pairs.length} pairs`;
  const fitsAll = (hypothesis: Hypothesis) => fitCount(hypothesis, pairs) === pairs.length;
  const startsFit = (first: ListOperation) => LIST_OPERATIONS.some((second) => fitsAll([first, second]));
  const openings = LIST_OPERATIONS.filter((first) => first === solution[0] || !startsFit(first));
  const verdict = fitsAll(solution)
    ? `This rule fits all ${pairs.length} pairs`
    : `The closest rule ${tally(solution)}`;
  const body = solution.map(({ python }, at) => `    ${at === solution.length - 1 ? "return" : "xs ="} ${python}`);
  return {
    problem,
    conclusion: `${verdict}: ${ruleOf(solution)}.`,
    frame: ["```python\n", "\n```"],
    answer: ["def transform(xs):", ...body].join("\n"),
    start: [],
    solution,
    // No example gives up on a first operation that a second would have completed.
    moves: ({ length }) => (length === 0 ? openings : length < MAX_OPERATIONS ? LIST_OPERATIONS : []),
    apply: (hypothesis, operation) => [...hypothesis, operation],
    isGoal: (hypothesis) => ruleOf(hypothesis) === ruleOf(solution) || fitsAll(hypothesis),
    describeMove: ({ words }) => words,
    describeState(hypothesis) {
      const checks = restated.map(({ input, output }) => {
        const got = predict(hypothesis, input);
        return `${showList(input)} -> ${showList(output)}, ${same(got, output) ? "right" : `got ${showList(got)}`}`;
      });
      return [ruleOf(hypothesis), ...checks, tally(hypothesis)].join("; ");
    },
    estimate(hypothesis) {
      const apt = hypothesis.at(-1)?.effect === neededEffect(hypothesis.slice(0, -1), pairs);
      return distance(hypothesis, pairs) + (apt ? 0 : Number.MAX_SAFE_INTEGER / 2);
    },
    reason(hypothesis, [next]) {
      const effect = neededEffect(hypothesis, pairs);
      return effect !== undefined && effect === next?.effect ? OBSERVATIONS[effect] : "Try another kind of operation.";
    },
    whyAbandon(hypothesis, from) {
      if (hypothesis.length === MAX_OPERATIONS) return `That rule ${tally(hypothesis)}.`;
      return distance(hypothesis, pairs) >= distance(from, pairs) ? "That is no closer to the outputs." : undefined;
    },
  };
}

/** The hypothesis that fits the most pairs; among those the nearest, then the shortest. It need not fit them all. */
export function bestHypothesis(pairs: readonly ListPair[]): Hypothesis {
  const singles = LIST_OPERATIONS.map((operation) => [operation]);
  const doubles = LIST_OPERATIONS.flatMap((first) => LIST_OPERATIONS.map((second) => [first, second]));
  return [...singles, ...doubles]
    .map((hypothesis) => ({ hypothesis, fitted: fitCount(hypothesis, pairs), off: distance(hypothesis, pairs) }))
    .reduce((best, next) => ((next.fitted - best.fitted || best.off - next.off) > 0 ? next : best)).hypothesis;
}

/** A random rule of two operations and its pairs; null unless the pairs call for each operation in turn. */
export function randomListProblem(random: Random): { problem: ListProblem; rule: Hypothesis } | null {
  const effects = random.shuffle(EFFECTS).slice(0, MAX_OPERATIONS);
  const rule = effects.map((effect) => random.pick(LIST_OPERATIONS.filter((one) => one.effect === effect)));
  const train = Array.from({ length: TRAINING_PAIRS }, () => {
    const input = Array.from({ length: random.int(3, 6) }, () => random.int(0, 9));
    return { input, output: predict(rule, input) };
  });
  const evident = rule.every(({ effect }, at) => neededEffect(rule.slice(0, at), train) === effect);
  const plain = train.every(({ output }) => output.length >= 2 && output.length <= 8);
  if (!evident || !plain || LIST_OPERATIONS.some((one) => fitCount([one], train) > TRAINING_PAIRS / 2)) return null;
  return { problem: { train }, rule };
}
