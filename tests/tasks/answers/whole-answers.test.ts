/** Nothing is dropped from a stated answer so that it matches. */
import { expect, it } from "vitest";
import { kindScorer } from "../../../src/tasks/question/scorers.ts";

const QUESTION = { question: "Ann sells eggs at $2 each. How much does she make?", options: ["oak", "trout"] };

function outcomeOf(kind, text, target, problem = QUESTION) {
  const scorer = kindScorer(kind);
  const answer = scorer.read({ text, cutOff: false }, problem);
  if (answer && scorer.same(answer.text, target, problem)) return "correct";
  return answer === null || answer.doubtful ? "asked" : "wrong";
}

it.each([
  ["So she makes $\\boxed{7}$ cents.", "7", "asked"],
  ["\\boxed{7} \\text{ cents}", "7", "asked"],
  ["She makes \\(\\boxed{7}\\) dollars.", "7", "correct"],
  ["She makes \\boxed{7} in all.", "7", "correct"],
  ["So it is $-\\boxed{7}$", "-7", "correct"],
  ["Eggs:\n- \\boxed{7}", "7", "correct"],
  ["So it is $\\boxed{7}\\pi$", "7", /asked|wrong/],
  ["She makes \\boxed{7} million dollars.", "7", /asked|wrong/],
  ["\\boxed{7 \\text{ million}}", "7", /asked|wrong/],
  ["Answer: **7** cents", "7", "asked"],
  ["Answer: 7 pennies", "7", "asked"],
  ["Answer: 7 tenths", "7", "asked"],
  ["Answer: 7 lakh", "7", "asked"],
  ["Answer: 7 (squared)", "7", "asked"],
  ["Answer: a minimum of 7", "7", "asked"],
  ["Answer: 7 quarters", "7", "asked"],
  ["\\boxed{7 \\text{ pairs}}", "7", "asked"],
  ["\\boxed{7 \\text{ cents}}", "7", "asked"],
  ["Answer: 7 (max)", "7", "asked"],
  ["It is $\\boxed{7}$ m long.", "7", "correct"],
  ["\\boxed{7\\text{ m}^2}", "7", "correct"],
  ["\\boxed{7}\n\nThat checks out, so our answer is correct.", "7", /asked|correct/],
  ['{"answer": "___7___"}', "7", /asked|correct/],
  ["Answer: 7 max", "7", "asked"],
  ["Answer: max 7", "7", "asked"],
  ["Answer: 7 tops\nAnswer: 7 tops", "7", "wrong"],
  ["Answer: 7 quarters\nAnswer: 7 quarters", "7", "wrong"],
  ["Answer: 7 children", "7", "asked"],
  ["Answer: 7 children\nAnswer: 7 children", "7", "correct"],
  ["Answer: 7 children\nAnswer: 7 children", "8", "wrong"],
  ["Answer: 7 Dollar pro Tag\nAnswer: 7 Dollar pro Tag", "7", "correct"],
  ["Answer: 7 cents apiece\nAnswer: 7 cents apiece", "7", "wrong"],
  ["Answer: 7 dollars and fifty cents\nAnswer: 7 dollars and fifty cents", "7", "asked"],
  ["\\boxed{7 \\text{ years old}}", "7", "correct"],
  ["Answer: 7 feet tall", "7", "correct"],
  ["Answer: 7 quarters", "7 quarters", "correct"],
  ["Answer: 7 eggs", "7", "correct"],
  ["Answer: 1 egg", "1", "correct"],
  ["Answer: about 7 in all", "7", "correct"],
  ['Final answer: `"answer": "7"`', "7", /asked|correct/],
])("as a number or a formula, %j against %s is %s", (text, target, outcome) => {
  for (const kind of ["number", "math"]) expect(outcomeOf(kind, text, target), kind).toMatch(outcome);
});

it.each([
  ["number", "She makes \\boxed{1.5} million dollars.", "1500000", "correct"],
  ["number", "Answer: 7 dollars and fifty cents", "7", "asked"],
  ["number", "Answer: 7 dollars max", "7", "asked"],
  ["number", "Answer: 7 per cent", "7", "asked"],
  ["text", "Answer: yes, unknown, unknown", "yes", "asked"],
  ["text", "Answer: No. 5 Chanel street", "no", "asked"],
  ["text", "Answer: Yes, Prime Minister", "Yes, Prime Minister", "correct"],
  ["text", "Answer: No. 9 is not prime.", "no", "correct"],
  ["text", "Answer: No. Aristotle died long before that.", "no", "correct"],
  ["text", "Answer: Yes - Ann sells them", "yes", "correct"],
  ["math", "\\boxed{\\sqrt2 \\text{ leagues}}\nAnswer: \\sqrt2 \\text{ leagues}", "\\sqrt{2}", "correct"],
  ["text", "Answer: 5", "5 (pears)", "correct"],
  ["text", "Answer: 5 max", "5", "asked"],
  ["math", "Answer: 7m", "7", "wrong"],
  ["math", "Answer: \\frac{1}{2} m", "m/2", "correct"],
  ["math", "Answer: 1,2,2", "1,2", "wrong"],
  ["math", "Answer: 1,1,2", "1,2,2", "wrong"],
  ["math", "Answer: 2,1,2", "1,2,2", "correct"],
  ["text", "Answer: n!", "n", "wrong"],
  ["text", "Answer: Paris\nHope this helps", "Paris", "asked"],
  ["choice", "Answer: B (oak)", "B", "asked"],
  ["choice", "Answer: B (trout)", "B", "correct"],
])("as %s, %j against %s is %s", (kind, text, target, outcome) => expect(outcomeOf(kind, text, target)).toBe(outcome));

it.each([
  ["A rod has length $L$. Where is its pivot?", "\\frac{2}{3}", "\\frac{2}{3} L", "wrong"],
  ["A square has side \\(s\\). Find the larger one's area.", "4 s^2", "4", "wrong"],
  ["Give the total in terms of m.", "2 m", "2", "wrong"],
  ["A rod is $80$ m long. How long are two?", "160 m", "160", "correct"],
])("in %j, %s against %s is %s", (question, answer, target, outcome) => {
  expect(outcomeOf("math", `\\boxed{${answer}}`, target, { question })).toBe(outcome);
});
