import { describe, expect, it } from "vitest";
import { aotPlus } from "../../../../src/papers/aot-plus/index.ts";
import { blocksworld } from "../../../../src/papers/aot-plus/tasks/planning/planbench.ts";
import { THREE_PLAN as PLAN, spanTexts, THREE_BLOCKS } from "./support.ts";

const read = (text, cutOff = false) => blocksworld.read({ text, cutOff }, THREE_BLOCKS)?.text ?? null;
const fenced = (text) => `\`\`\`pddl\n${text}\n\`\`\``;
const each = (line) => PLAN.split("\n").map(line).join("\n");
const WORDS = ["unstack A from B", "put down A", "pick up B", "stack B on C"];
const NUMBERED = WORDS.map((step, at) => `${at + 1}. ${step}`).join("\n");
const WRONG = "(pick-up c)\n(stack c a)";

describe("the plan in a reply", () => {
  it.each([
    ["bare", PLAN],
    ["fenced, in capitals, among prose", `Here it is:\n${fenced(PLAN.toUpperCase())}\nIt needs no backtracking.`],
    ["with CRLF and blank lines", PLAN.replaceAll("\n", "\r\n\r\n")],
    ["numbered, with a remark under each step", each((step, at) => `${at + 1}. \`${step}\`\nThis helps a lot.`)],
    ["bulleted and bold, with comments", each((step) => `- **${step}** ; why\n; (pick-up c)`)],
    ["timed", each((step, at) => `${at}.000: ${step} [1.0]`)],
    ["on one line", `First (pick-up c) came to mind.\nPlan: ${PLAN.replaceAll("\n", ", ")}`],
    ["wrapped", `(:plan\n${PLAN}\n)`],
    ["after an earlier plan", `${fenced(WRONG)}\nNo, that fails. Instead:\n${fenced(PLAN)}`],
    ["in the second of two blocks", `${fenced(WRONG)}\n${fenced(PLAN)}`],
    ["straight after a search in PDDL", `1. (pick-up c)\nState 1: holding C\n${fenced(PLAN)}`],
    ["after a backtrack", `${WRONG}\nBacktracking...\n${PLAN}`],
    ["when the numbers start again", `1. (pick-up c)\n2. (stack c a)\n${each((step, at) => `${at + 1}. ${step}`)}`],
    ["before the facts that it makes true", `${PLAN}\nThen we have:\n(on b c)\n(ontable a)\n(now A is clear)`],
    ["before prose about an action", `${PLAN}\n\n(pick-up c) would not help.\nGoing back to the goal, it holds.`],
    ["in PDDL, where words disagree", `${PLAN}\nIn words:\n1. pick up C`],
    ["in words", NUMBERED],
    [
      "in PlanBench's words",
      "unstack the red block from on top of the blue block\nput down the red block\npick up the blue block\nstack the blue block on top of the orange block\n[PLAN END]\nTo sum up:\n- pick up the blue block",
    ],
    [
      "in words that are said twice",
      WORDS.map((step, at) => `${at + 1}. **${step}:**\n   - ${step} (fine).`).join("\n"),
    ],
    [
      "in bullets under headings",
      `1. Clear B:\n - ${WORDS[0]}\n - ${WORDS[1]}\n2. Build:\n - ${WORDS[2]}\n - ${WORDS[3]}`,
    ],
    ["in words after an abandoned try", `1. Pick-up B. B is not clear. Backtracking...\n${NUMBERED}`],
  ])("is read %s", (_, reply) => {
    expect(read(reply)).toBe(PLAN);
  });

  it("keeps a step that the domain does not have, and so fails there", () => {
    for (const step of ["(move a table)", "(stack a)"]) {
      const answer = blocksworld.read({ text: PLAN.replace("(put-down a)", step), cutOff: false }, THREE_BLOCKS);
      expect(blocksworld.check(answer, { problem: THREE_BLOCKS })).toMatchObject({
        correct: false,
        details: { failing_step: 2, unmet: [], fault: expect.any(String) },
      });
    }
    expect(read(NUMBERED.replace("put down A", "put down A on C"))).toContain("(put-down a c)");
  });

  it.each([
    ["nothing", ""],
    ["prose", "Pick up a block, then (see above) think."],
    ["an abandoned branch", `${PLAN}\nBack to the start.`],
    [
      "a search with no plan after it",
      `${NUMBERED}\nBack to the position after step 2.\n5. pick up B\n6. stack B on C`,
    ],
    ["the last stretch of a search", `${WRONG}\nBack to state 1: holding C\n(put-down c)`],
  ])("is not found in %s", (_, reply) => {
    expect(read(reply)).toBeNull();
  });

  it("is no answer wherever the token limit cuts it, and a whole one once its block is closed", () => {
    const earlier = `${fenced(WRONG)}\nNo.\n`;
    const reply = `${NUMBERED}\nState 1.1.1.1: A on table, B on C on table\nThat is the goal state.\n${fenced(PLAN)}`;
    for (let end = 0; end < reply.length; end++)
      expect(read(reply.slice(0, end), true), reply.slice(0, end)).toBeNull();
    for (let end = 3; end < fenced(PLAN).length; end++)
      expect(read(earlier + fenced(PLAN).slice(0, end), true)).toBeNull();
    expect(read(reply, true)).toBe(PLAN);
    expect(read(`${PLAN}\nThis plan works because`, true)).toBe(PLAN);
    expect(read(PLAN, true)).toBeNull();
  });

  it("is the whole copy when a loop repeats it up to the token limit", () => {
    expect(read(`${fenced(PLAN)}\nAgain:\n\`\`\`\n${PLAN.slice(0, 30)}`, true)).toBe(PLAN);
  });

  it("is read in the paper's words for Logistics", async () => {
    const task = aotPlus.makeTask("logistics:1");
    const [{ problem }] = await task.load({});
    const text =
      "1. Load-truck P0 to T1 at L1-2\n2. Drive T1 from L1-2 to L1-0\n3. Load package_0 into airplane_0 at location_1_0.";
    expect(task.read({ text, cutOff: false }, problem).text).toBe(
      "(load-truck p0 t1 l1-2)\n(drive-truck t1 l1-2 l1-0 c1)\n(load-airplane p0 a0 l1-0)",
    );
  });

  it("is located exactly, as are the steps and states before it", () => {
    const content = `Hmm… 🤔\n1. pick up C\nState 1: holding C\nBack to the start: A on B\n${fenced(PLAN)}\nDone.`;
    const labels = { content, spans: blocksworld.labelReply(content, THREE_BLOCKS) };
    expect(["steps", "states", "answer"].map((label) => spanTexts(labels, label))).toEqual([
      ["1. pick up C"],
      ["State 1: holding C", "the start: A on B"],
      [PLAN],
    ]);
    const { start, end } = blocksworld.read({ text: content, cutOff: false }, THREE_BLOCKS);
    expect(content.slice(start, end)).toBe(PLAN);
  });
});
