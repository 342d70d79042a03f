import { expect, it } from "vitest";
import { findProgram, wholeProgram } from "../../../src/tasks/answers/program-text.ts";

const F = "def f(xs):\n    return xs";
const G = "def g(xs):\n    return []";
const fence = (code, language = "python") => `\`\`\`${language}\n${code}\n\`\`\``;

it.each([
  ["a fence", `Here:\n${fence(F)}\nDone.`, F],
  ["a fence with no language", fence(F, ""), F],
  ["a fence with another spelling", fence(F, "Python3"), F],
  ["tildes", `~~~\n${F}\n~~~`, F],
  ["a fence that is never closed", `\`\`\`python\n${F}`, F],
  ["a fence on one line", "```python def f(x): return x```", "def f(x): return x"],
  ["CRLF", fence(F).replaceAll("\n", "\r\n"), F],
  ["an indented fence", fence(F).replace(/^/gm, "   "), F],
  ["the last of two", `${fence(F)}\nNo, rather:\n${fence(G)}`, G],
  ["a program, then its use", `${fence(F)}\nUse it:\n${fence("print(f([1]))")}`, F],
  ["a program, then a test of it", `${fence(F)}\n${fence("def test(pairs):\n    assert f([]) == []")}`, F],
  ["a program, then a predicate", `${fence(F)}\n${fence("def is_odd(n):\n    return n % 2")}`, F],
  ["pairs in an earlier fence", `${fence("[1] -> [1]", "")}\n${fence(F, "")}`, F],
  ["prose around bare code", `The rule is simple.\nimport math\n\n${F}\nThat is all.`, `import math\n\n${F}`],
  ["bare code after a lead-in", `Answer: ${F}`, F],
  ["two bare functions", `${G}\n\n${F}\n\nprint(f([1]))`, `${G}\n\n${F}`],
  ["a signature over several lines", "def f(\n    xs,\n):\n    return xs", "def f(\n    xs,\n):\n    return xs"],
  ["a constant before bare code", `N = 3\n${F}`, `N = 3\n${F}`],
  ["a lambda", "So:\nrule = lambda xs: xs[1:]", "rule = lambda xs: xs[1:]"],
  ["a line of working before bare code", `output = the third element\n${F}`, F],
])("finds %s", (_, text, code) => {
  const found = findProgram(text);
  expect(found?.code).toBe(code);
  expect(text.slice(found.start, found.end).replace(/\s/g, "")).toBe(code.replace(/\s/g, ""));
});

it.each(["", "I would def say reverse it.", fence("print(1)"), "The lambda calculus (see above)."])(
  "finds nothing in %j",
  (text) => expect(findProgram(text)).toBeNull(),
);

it.each([
  [`${fence(F)}\nThis works beca`, F],
  [`${F}\nThis works.\nIt al`, F],
  [F, undefined],
  [`\`\`\`python\n${F}`, undefined],
  [`${fence(F)}\nNo:\n\`\`\`python\nde`, undefined],
])("takes only a whole program from a reply that was cut off (%#)", (text, code) => {
  expect(wholeProgram({ text, cutOff: true })?.code).toBe(code);
});

it("joins a block to the helpers that it calls", () => {
  const main = "def solve(xs):\n    return g(xs)";
  expect(findProgram(`${fence(G)}\nThen:\n${fence(main)}`).code).toBe(`${G}\n\n${main}`);
});

it("is strict only about a block that ends the reply", () => {
  const replies = [`So:\n${fence(F)}\n`, `${fence(F)}\nDone.`, F, JSON.stringify({ answer: F })];
  const programs = replies.map((text) => wholeProgram({ text, cutOff: false }));
  expect(programs).toMatchObject([true, false, false, false].map((strict) => ({ code: F, strict })));
});
