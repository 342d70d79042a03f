/**
 * 200 generated word problems of one or two steps, which the smallest models can often solve: "Mia has 14 pens. She
 * buys 7 more pens. How many pens does Mia have now?"
 */
import { type Random, seeded } from "../../random.ts";
import { clustered } from "../clusters.ts";
import { defineQuestionTask, MAX_SHOTS } from "./define.ts";
import { kindScorer } from "./scorers.ts";
import type { QuestionRow } from "./types.ts";

const SIZE = 200;

const PEOPLE = [
  ...["Mia", "Anna", "Zoe", "Lily"].map((name) => ({ name, pronoun: "She" })),
  ...["Tom", "Omar", "Ben", "Leo"].map((name) => ({ name, pronoun: "He" })),
];
const THINGS = ["pens", "apples", "marbles", "stamps", "coins", "cards", "shells", "stickers"];

/** `#` stands for a number of things. */
const EVENTS = [
  { words: "buys #", sign: 1 },
  { words: "finds #", sign: 1 },
  { words: "gets # from a friend", sign: 1 },
  { words: "loses #", sign: -1 },
  { words: "sells #", sign: -1 },
  { words: "gives # to a friend", sign: -1 },
];

function drawRow(random: Random, where: string): QuestionRow & { readonly shape: string } {
  const [{ name, pronoun }, things] = [random.pick(PEOPLE), random.pick(THINGS)];
  const events = random.shuffle(EVENTS).slice(0, random.int(1, 2));
  // Two events take away at most 14, so the count stays above zero.
  let count = random.int(15, 30);
  const story = [`${name} has ${count} ${things}.`];
  const sums: string[] = [];
  for (const [at, { words, sign }] of events.entries()) {
    const amount = random.int(2, 7);
    const subject = at === 0 ? pronoun : `Then ${pronoun.toLowerCase()}`;
    story.push(`${subject} ${words.replace("#", `${amount} ${sign > 0 ? "more " : ""}${things}`)}.`);
    sums.push(`${count} ${sign > 0 ? "+" : "-"} ${amount} = ${count + sign * amount}.`);
    count += sign * amount;
  }
  return {
    where,
    question: `${story.join(" ")} How many ${things} does ${name} have now?`,
    targets: [String(count)],
    rationale: sums.join(" "),
    shape: events.map(({ words }) => words).join(),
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
  // One spare, since an item is never its own demonstration.
  examples: () => drawRows("example", MAX_SHOTS + 1),
});
