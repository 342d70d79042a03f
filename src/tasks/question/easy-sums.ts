/**
 * 200 generated word problems of two or three steps, which the smallest models can often solve: "Mia has 14 pens.
 * First she buys 7 more pens. Then she loses 4 pens. How many pens does Mia have now?"
 */
import { type Random, seeded } from "../../random.ts";
import { clustered } from "../clusters.ts";
import { defineQuestionTask } from "./define.ts";
import { kindScorer } from "./scorers.ts";
import type { QuestionRow } from "./types.ts";

const SIZE = 200;
/** As many as `--shots` can ask for. */
const EXAMPLES = 50;

const PEOPLE = [
  ...["Mia", "Anna", "Zoe", "Lily"].map((name) => ({ name, pronoun: "she" })),
  ...["Tom", "Omar", "Ben", "Leo"].map((name) => ({ name, pronoun: "he" })),
];
const THINGS = ["pens", "apples", "marbles", "stamps", "coins", "cards", "shells", "stickers"];

/** Part of a story, and the arithmetic that gives the count after it. */
interface Step {
  readonly words: string;
  readonly sum?: string;
  readonly count: number;
}

/** Each gets the count so far, and two small numbers. No count falls below zero, since a story starts with 12 or more. */
type StepOf = (count: number, a: number, b: number, things: string) => Step;

const STARTS: readonly StepOf[] = [
  (_, a, b, things) => ({ words: `has ${8 + a * b} ${things}`, count: 8 + a * b }),
  (_, a, b, things) => ({
    words: `has ${a + 1} boxes with ${b + 2} ${things} in each`,
    sum: `${a + 1} * ${b + 2}`,
    count: (a + 1) * (b + 2),
  }),
];

const CHANGES: readonly StepOf[] = [
  (count, a, b, things) => ({
    words: `buys ${a + b} more ${things}`,
    sum: `${count} + ${a + b}`,
    count: count + a + b,
  }),
  (count, a, _, things) => ({ words: `finds ${a} more ${things}`, sum: `${count} + ${a}`, count: count + a }),
  (count, a, _, things) => ({ words: `loses ${a} ${things}`, sum: `${count} - ${a}`, count: count - a }),
  (count, _, b, things) => ({ words: `gives ${b} ${things} to a friend`, sum: `${count} - ${b}`, count: count - b }),
  (count, a, b, things) => ({
    words: `buys ${a} packs of ${b} ${things}`,
    sum: `${count} + ${a} * ${b}`,
    count: count + a * b,
  }),
];

function drawRow(random: Random, where: string): QuestionRow & { readonly shape: string } {
  const [{ name, pronoun }, things] = [random.pick(PEOPLE), random.pick(THINGS)];
  const kinds = [random.pick(STARTS), ...random.shuffle(CHANGES).slice(0, 2)];
  const steps: Step[] = [];
  for (const kind of kinds) steps.push(kind(steps.at(-1)?.count ?? 0, random.int(2, 6), random.int(2, 6), things));
  const [start, first, second] = steps.map(({ words }) => words);
  return {
    where,
    question: `${name} ${start}. First ${pronoun} ${first}. Then ${pronoun} ${second}. How many ${things} does ${name} have now?`,
    targets: [String(steps.at(-1)?.count)],
    rationale: steps.flatMap(({ sum, count }) => (sum ? `${sum} = ${count}.` : [])).join(" "),
    shape: kinds.map((kind) => [...STARTS, ...CHANGES].indexOf(kind)).join(),
  };
}

function drawRows(part: string, length: number) {
  const random = seeded("easy-sums", part);
  return Array.from({ length }, (_, id) => drawRow(random, `easy-sums, ${part} ${id}`));
}

export const easySums = defineQuestionTask({
  name: "easy-sums",
  scorer: kindScorer("number"),
  items: () => clustered(drawRows("item", SIZE), ({ shape }) => shape),
  examples: () => drawRows("example", EXAMPLES),
});
