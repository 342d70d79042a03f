import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readPlanLines } from "../../../../src/papers/aot-plus/tasks/planning/plan-lines.ts";
import { readPlan } from "../../../../src/papers/aot-plus/tasks/planning/plan-reader.ts";
import { blocksworld } from "../../../../src/papers/aot-plus/tasks/planning/planbench.ts";
import { THREE_PLAN as PLAN, THREE_BLOCKS } from "./support.ts";

const answerOf = (text) =>
  readPlan(readPlanLines(text, blocksworld.worldOf(THREE_BLOCKS), blocksworld.kit.wording), false);
const fenced = (text) => `\`\`\`\n${text}\n\`\`\``;
const STEPS = PLAN.split("\n").map((step) => step.slice(1, -1).split(" "));
const WRONG = "(pick-up c)\n(stack c a)";

const SPELLINGS = [
  ([name, ...args]) => `(${name} ${args.join(" ")})`,
  ([name, ...args]) => `(${name.replace("-", "")} ${args.join(" ").toUpperCase()})`,
  ([name, ...args]) => `${name.replace("-", "_")}(${args.join(", ")})`,
  ([name, ...args]) => `${name} ${args.join(" ")}`.toUpperCase(),
  ([name, ...args]) => `${name.replace("-", " ")} ${args.join(name === "unstack" ? " from " : " on ").toUpperCase()}`,
];
const LAYOUTS = [
  (steps) => steps.join("\n"),
  (steps) => fenced(steps.join("\n")),
  (steps) => fenced(steps.map((step, at) => `# part ${at}\n${step} ; why`).join("\n")),
  (steps) => steps.map((step, at) => `${at + 1}. **${step}**`).join("\n"),
  (steps) => steps.map((step, at) => `Step ${at + 1}: ${step}\n   - This makes room.`).join("\n"),
  (steps) => steps.map((step) => `- \`${step}\``).join("\n"),
  (steps) => `| Step | Action |\n|---|---|\n${steps.map((step, at) => `| ${at + 1} | ${step} |`).join("\n")}`,
];
const FRAMES = [
  (plan) => plan,
  (plan) => `The tower must come down first.\n\n**Plan:**\n${plan}\n\nThis reaches the goal.`,
  (plan, [first]) => `${plan}\n\n**Explanation:**\n* ${first}: makes room.\n* The rest builds the tower.`,
];
const dressed = fc.tuple(fc.constantFrom(...SPELLINGS), fc.constantFrom(...LAYOUTS), fc.constantFrom(...FRAMES)).map(
  ([spell, layOut, frame]) =>
    (steps) =>
      frame(layOut(steps.map(spell)), steps.map(spell)),
);

describe("a plan", () => {
  it("is the same in any spelling, layout and frame", () => {
    fc.assert(
      fc.property(dressed, (dress) => void expect(answerOf(dress(STEPS))?.text, dress(STEPS)).toBe(PLAN)),
      { numRuns: 300 },
    );
  });

  it("keeps an illegal step wherever it stands and however it is written", () => {
    const illegal = fc.constantFrom(["stack", "c", "a"], ["move", "c", "a"], ["teleport", "c"], ["stack", "c"]);
    fc.assert(
      fc.property(dressed, illegal, fc.nat(STEPS.length), (dress, step, at) => {
        const reply = dress(STEPS.toSpliced(at, 0, step));
        const answer = answerOf(reply);
        expect(answer?.text.split("\n"), reply).toHaveLength(STEPS.length + 1);
      }),
      { numRuns: 600 },
    );
  });

  it.each([
    ["with two steps to a line", "1. Unstack A from B and put it down.\n2. Pick up B, then stack it on C."],
    ["with its steps in two forms", "(unstack a b)\nput down A\n(pick-up b)\n(stack b c)"],
    ["with prepositions in its brackets", "(unstack A from B)\n(put down A)\n(pick up B)\n(stack B on C)"],
    ["as a list in JSON", '{"plan": ["unstack(a, b)", "put-down(a)", "pick-up(b)", "stack(b, c)"]}'],
    ["joined by arrows", PLAN.replaceAll("\n", " → ")],
    ["with hyphens that do not break", PLAN.replaceAll("-", "\u2011")],
    ["with each step's effect after an arrow", PLAN.replace(/.+/g, "$& → done")],
    [
      "after dashes",
      PLAN.split("\n")
        .map((step, at) => `**Step ${at + 1}** – ${step}`)
        .join("\n"),
    ],
    ["in two blocks", fenced(PLAN.replace("(pick-up", "```\nNow build the tower:\n```\n$&"))],
    ["in a second block that is the whole", `${fenced("(unstack a b)")}\nNow all together:\n${fenced(PLAN)}`],
    ["in LaTeX", PLAN.replace(/.+/g, "\\text{$&} \\\\")],
    ["with each step said in words first", PLAN.replace("(put-down a)", "Put down A\n$&")],
    ["with a comment that gives an order", fenced(`# pick up C later\n${PLAN}`)],
    [
      "in a block of words that corrects one in PDDL",
      `${fenced(WRONG)}\nNo, better:\n${fenced(PLAN.replace(/[()]/g, ""))}`,
    ],
    [
      "before a check of its steps",
      `${fenced(PLAN)}\nLet me verify:\n1. (unstack a b): A is clear.\n2. (put-down a): fine.`,
    ],
    ["after a check that failed", `${fenced(WRONG)}\nCheck: (stack c a) fails.\nSo the plan is:\n${PLAN}`],
  ])("is read %s", (_, reply) => expect(answerOf(reply)?.text).toBe(PLAN));

  it("is asked for where a step is denied in mid-line, but not where a remark has a denial", () => {
    const ending = (rest) => `1. Unstack A from B\n2. Put down A\n3. Pick up B\n4. Stack B on C${rest}`;
    expect(answerOf(ending(" is not correct, so put it down"))).toBeNull();
    expect(answerOf(ending(" since it is not covered"))?.text).toBe(PLAN);
  });

  it("is in doubt where it has names of its own, unless it is a code block", () => {
    const steps = "Unstack(R, B)\nPutDown(R)";
    expect([steps, fenced(steps), PLAN].map((reply) => answerOf(reply).doubtful)).toEqual([true, undefined, undefined]);
  });

  it("is strict only as a block of PDDL that ends the reply", () => {
    const replies = [
      `So:\n${fenced(PLAN.toUpperCase())}\n`,
      PLAN,
      `${fenced(PLAN)}\nDone.`,
      fenced(PLAN.replace("-", "")),
    ];
    expect(replies.map((reply) => answerOf(reply).strict)).toEqual([true, false, false, false]);
  });
});
