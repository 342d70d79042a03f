import { joinText, labelled, message } from "../../src/core/text.ts";

/** Doubling, with the answer written as `= 14`: a task that needs no data, no template and no real parser. */
export function toyTask(size = 10, overrides = {}) {
  return {
    name: "double",
    family: "toy",
    traits: { baseline: "cot" },
    styles: {},
    load: async () => Array.from({ length: size }, (_, id) => ({ id, problem: id, expected: `${2 * id}`, key: null })),
    read({ text, cutOff }) {
      const match = cutOff ? null : /= (\d+)/.exec(text);
      return match && { text: match[1], start: match.index + 2, end: match.index + match[0].length };
    },
    check: (answer, item) => ({ correct: answer.text === item.expected }),
    ...overrides,
  };
}

export const toyPrompt = (problem, tail = "") => [
  message("user", joinText([labelled("demonstrations", "1 -> 2"), ` double ${problem}${tail}`])),
];

export function toyMethod(name = "once", run = ({ ask, problem }) => ask({ messages: toyPrompt(problem) }), more = {}) {
  return { name, suited: "any task", suits: () => true, run, ...more };
}

export const numberIn = (prompt) => Number(/double (\d+)/.exec(prompt)[1]);
export const doubles = ({ prompt }) => `it is = ${2 * numberIn(prompt)}`;
