import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CotlabError } from "../../../src/errors.ts";
import { packageFile } from "../../../src/paths.ts";
import { openOwnTask } from "../../../src/tasks/files/index.ts";
import { gsm8k } from "../../../src/tasks/question/gsm8k.ts";
import { scratch } from "../../support/cli.ts";
import { runScripted } from "../../support/scripted.ts";
import { describeShared, sharedData, UPSTREAM } from "../../support/shared.ts";

const folder = scratch();

function save(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(
    join(folder, name),
    Array.isArray(content) ? content.map((row) => JSON.stringify(row)).join("\n") : content,
  );
  return join(folder, name);
}

const fixture = (name) => packageFile("tests/fixtures/task-files", name);
const itemsIn = async (path, shots) => (await openOwnTask(path)).load(undefined, shots);
const essentials = (items) => items.map(({ problem, expected }) => [problem.question, problem.options, expected]);
const taskFile = (rows, yaml) => save("t.yaml", `data: ${save("t.jsonl", rows)}\n${yaml}`);

async function outcomesOf(task, replies) {
  const opened = await openOwnTask(task);
  const [item] = await opened.load();
  const outcome = async (text) => {
    const answer = opened.read({ text, cutOff: false }, item.problem);
    return answer && (await opened.check(answer, item, {})).correct;
  };
  return Promise.all(replies.map(outcome));
}

describe("question files", () => {
  const answered = (...answers) =>
    save(
      "a.jsonl",
      answers.map((answer, at) => ({ question: `q${at}`, answer })),
    );

  it.each([
    [["025", "204"], "25", "250"],
    [["011", "101"], "011", "11"],
    [["\\frac{14}{3}", "x"], "14/3", "14/5"],
    [["\\left( 3, \\frac{\\pi}{2} \\right)", "x"], "$(3,\\dfrac{\\pi}{2})$", "$(3,\\pi)$"],
    [["fig pear", "x"], "fig, pear", "pear, fig"],
  ])("with the answers %j take %s and not %s", async (answers, right, wrong) => {
    expect(await outcomesOf(answered(...answers), [`Answer: ${right}`, `Answer: ${wrong}`])).toEqual([true, false]);
  });

  it("have options in columns such as answerA or opa", async () => {
    for (const options of [
      { answerA: "x", answerB: "y" },
      { opa: "x", opb: "y" },
    ]) {
      const path = save("o.jsonl", [{ question: "q", ...options, label: 0 }]);
      expect(essentials(await itemsIn(path))).toEqual([["q", ["x", "y"], "A"]]);
    }
  });

  it("are refused inside a code fence", async () => {
    await expect(openOwnTask(save("f.csv", "```csv\nquestion,answer\na,1\n```\n"))).rejects.toThrow(/code fence/);
  });

  it("are refused where the options are inside the question, with advice that works", async () => {
    const choices = ["A", "B"].map((label) => ({ label, text: `${label}x` }));
    const rows = [{ question: { stem: "q", choices }, answerKey: "B" }];
    await expect(openOwnTask(save("n.jsonl", rows))).rejects.toThrow(/question\.stem/);
    const path = taskFile(rows, 'question: "{{ question.stem }}"\nchoices: "{{ question.choices }}"');
    expect(essentials(await itemsIn(path))).toEqual([["q", ["Ax", "Bx"], "B"]]);
  });

  it.each([
    ["question-answer.jsonl", "number", ["12", "5"]],
    ["worked-solution.jsonl", "number", ["12", "5"]],
    ["input-target.json", "text", ["Yes", "No"]],
    ["choice-columns.csv", "choice", ["B", "A"]],
  ])("%s is asked zero-shot and scored as %s", async (name, scorer, targets) => {
    const task = await openOwnTask(fixture(name));
    expect((await task.load()).map(({ expected, shots }) => [expected, shots])).toEqual(targets.map((one) => [one, 0]));
    expect(task.summary).toMatch(new RegExp(`^${name}: 2 items; .*scorer ${scorer}`));
  });

  const texts = ["oak", "trout", "wren"];
  const rows = (options, answers) =>
    ["Fish?", "Tree?"].map((question, at) => ({ question, ...options, answer: answers[at] }));
  it.each([
    ["an index", "a.jsonl", rows({ choices: texts }, [1, 0])],
    ["the option's text", "a.jsonl", rows({ options: texts }, ["Trout", "oak"])],
    ["options with their letters", "a.jsonl", rows({ options: ["A) oak", "B) trout", "C) wren"] }, ["(B)", "a"])],
    ["labels beside texts", "a.jsonl", rows({ choices: { text: texts, label: ["1", "2", "3"] } }, ["2", "1"])],
    ["a map", "a.jsonl", rows({ options: { A: "oak", B: "trout", C: "wren" } }, ["B", "A"])],
    ["an unused column", "a.csv", "Question;A;B;C;D;Answer\nFish?;oak;trout;wren;;B\nTree?;oak;trout;wren;;A"],
    [
      "numbered columns",
      "a.tsv",
      "question\toption1\toption2\toption3\tlabel\nFish?\toak\ttrout\twren\t2\nTree?\toak\ttrout\twren\t1",
    ],
    [
      "NumPy's lists",
      "a.csv",
      "question,choices,answer\nFish?,['oak' 'trout' 'wren'],1.0\nTree?,['oak' 'trout' 'wren'],0.0",
    ],
  ])("give the same options and letters with %s", async (_, name, content) => {
    expect(essentials(await itemsIn(save(name, content)))).toEqual([
      ["Fish?", texts, "B"],
      ["Tree?", texts, "A"],
    ]);
  });

  it("come from Parquet as pyarrow writes it, where a number among numbers in text is an index", async () => {
    const items = await itemsIn(fixture("hub.parquet"));
    expect(essentials(items)).toEqual([
      ["What is 1 + 1?", ["1", "2", "3", "4"], "B"],
      ["What is 2 × 2?", ["4", "3", "2", "1"], "A"],
    ]);
    expect(items[0].columns).toEqual({ id: "9007199254740993", subject: "sums", weight: 0.1, added: "2024-03-01" });
  });

  it("are the same as CSV and as JSON Lines, whatever the text", async () => {
    const text = fc.array(fc.constantFrom(...'ab é,;|"\n{}#'), { maxLength: 12 }).map((parts) => `${parts.join("")}x`);
    const table = fc.array(fc.record({ question: text, answer: fc.integer() }), { minLength: 1, maxLength: 4 });
    const check = async (given) => {
      const wanted = given.map(({ question, answer }) => [question.trim(), undefined, `${answer}`]);
      expect(essentials(await itemsIn(save("p.csv", stringify(given, { header: true }))))).toEqual(wanted);
      expect(essentials(await itemsIn(save("p.jsonl", given)))).toEqual(wanted);
    };
    await fc.assert(fc.asyncProperty(table, check), { numRuns: 100, seed: 1 });
  });

  it.each([
    [[["The Nile", "Nile River"]], ["Answer: nile river.", "Answer: Nile", "Answer: Congo"]],
    [
      [6500, "many"],
      ["Answer: 6,500", "Answer: 6500.0", "Answer: 650"],
    ],
    [[true], ["Answer: Yes", "Answer: True", "Answer: No"]],
    [["] )"], ["Answer: ] )", "Answer: ])", "Answer: ) ]"]],
    [[[1, 2]], ["Answer: [1, 2]", "Answer: [1,2]", "Answer: [1]"]],
  ])("with the answers %j are compared sensibly", async (answers, replies) => {
    const path = save(
      "c.jsonl",
      answers.map((answer) => ({ question: "Which?", answer })),
    );
    expect(await outcomesOf(path, replies)).toEqual([true, true, false]);
  });

  const withOptions = (...answers) => answers.map((answer) => ({ question: "Q", choices: [1, 2, 3], answer }));
  it.each([
    ["a.jsonl", [{ prompt: "Q", answer: 1 }], /no field holds the question.*"prompt", "answer"/],
    ["a.csv", "What is 1 + 1?,1,2,3,4,B", /no header .* The first row is "What is 1 \+ 1\?", "1", .*\n.*`columns`/],
    ["a.csv", "question,answer\nQ,1\nR,", /line 3: the answer \("answer"\) is missing/],
    ["a.csv", "question;answer\nQ;1\nR;3,5", /line 3: the answer "3,5" is not a plain number/],
    ["a.csv", "question,answer\nQ,1\nR,2\nS,(7)", /line 4: the answer "\(7\)" is not a plain number/],
    ["a.csv", "question,answer\nQ,1\nR,2\nS,n/a", /line 4: the answer "n\/a" is not a plain number/],
    ["a.csv", "question,A,B,answer\nQ,b,a,a", /line 2: the answer "a" may be a letter or an option's text/],
    ["a.csv", "question,A,B,answer\nQ,x,y,A\nR,x,y,C", /line 3: the answer "C" names none of the 2 options/],
    ["a.csv", "question,A,B,C,answer\nQ,x,,z,A", /line 2: option B is empty/],
    ["a.jsonl", withOptions(1, 2), /line 1: the answer "1" may be an index from 0 or an option's text/],
    ["a.jsonl", [1, 2].map((answer) => ({ question: "Q", choices: ["x", "y"], answer })), /line 2: .*count from 1/],
    ["a.jsonl", ["(A)", "(B)", "(C)"].map((target) => ({ input: "Q (A) x (B) y", target })), /line 3: .*not among/],
    ["a.jsonl", [{ question: "Q", answers: { text: ["x"] } }], /line 1: the answer is an object with "text"/],
    ["a.jsonl", [{ question: "Q", answer: 1, note: "x".repeat(1_000_001) }], /"note" has 1000001 characters/],
    ["a.parquet", "question,answer", /cannot be read as Parquet/],
  ])("%s is refused, case %#", async (name, content, message) => {
    const failure = await itemsIn(save(name, content)).catch((error) => error);
    expect(failure).toBeInstanceOf(CotlabError);
    expect(failure.message).toMatch(message);
  });
});

describe("a task file", () => {
  it("reads a folder of tables with no header, and shows each item examples of its own subject", async () => {
    for (const subject of ["art", "law"]) {
      save(`test/${subject}_test.csv`, `"In ${subject}, which?",x,y,B\n`);
      save(`dev/${subject}_dev.csv`, `"First; of ${subject}; too; much",p,q,A\nSecond,r,s,B\n`);
    }
    const yaml =
      "name: exam\ndata: test\ncolumns: [question, A, B, answer]\nexamples: dev\nexamples-by: file\nby: file";
    const task = await openOwnTask(save("exam.yaml", yaml));
    const [, law] = await task.load(undefined, 1);
    expect(task).toMatchObject({ name: "exam", traits: { by: "file" } });
    expect(law).toMatchObject({ expected: "B", cluster: "law", columns: { file: "law" } });
    expect(law.problem.demonstrations).toEqual([
      { question: "First; of law; too; much", options: ["p", "q"], answer: "A" },
    ]);
  });

  it("words the question and the target with Jinja, and reads no value as a template", async () => {
    save("j.csv", "Exported today\nid,the text,ask,hint,gold\n7,{{ 1 + 1 }},Why?,,2\n8,Rain.,How?,Wet.,1\n");
    const question = `"{{ row['the text'] }} {{ ask | upper }}{% if hint %} ({{ hint }}){% endif %}"`;
    const yaml = `data: j.csv\nquestion: ${question}\ntarget: "{{ gold | int - 1 }}"\nchoices: [yes, no]\ncluster: id`;
    const items = await itemsIn(save("j.yaml", yaml));
    expect(essentials(items)).toEqual([
      ["{{ 1 + 1 }} WHY?", ["yes", "no"], "B"],
      ["Rain. HOW? (Wet.)", ["yes", "no"], "A"],
    ]);
    expect(items[0]).toMatchObject({ cluster: "7", columns: { id: "7" } });
  });

  it.each([
    ["scorer: exact", "Ab", ["Answer: Ab", "Answer: ab"], [true, false]],
    ["scorer: regex", "colou?r", ["Answer: Color.", "Answer: colored"], [true, false]],
    ["scorer: {regex: '<a>(.*?)</a>'}", "x", ["<a>y</a> <a>X</a>", "<a>y</a>", "Answer: x"], [true, false, null]],
    ["scorer: near.mjs", 10, ["So.\nAnswer: **11**", "Answer: 13"], [true, false]],
  ])("takes %s", async (yaml, answer, replies, outcomes) => {
    save("near.mjs", "export default async (answer, target, row) => Math.abs(answer - target) <= row.slack;");
    expect(await outcomesOf(taskFile([{ question: "Q", answer, slack: 2 }], yaml), replies)).toEqual(outcomes);
  });

  it("takes a judge, whose silence is an error and not a wrong answer", async () => {
    const rows = ["car", "bus", "van", "auto"].map((answer) => ({
      question: `Not ${answer.length}${answer[0]}?`,
      answer,
    }));
    const verdicts = { car: "Answer: yes", bus: "No.", van: "Hard to say." };
    const script = ({ prompt }) => verdicts[/Reference answer: (\w+)/.exec(prompt)?.[1]] ?? "Answer: auto";
    const { attempts } = await runScripted({ task: taskFile(rows, "scorer: judge"), method: "direct", script });
    expect(attempts.map(({ outcome }) => outcome)).toEqual(["correct", "wrong", "error", "correct"]);
  });

  it.each([
    ['question: "{{ qestion }}?"', /question: the data has no column "qestion". It has: "question", "answer", "note"/],
    ['question: "{{ question }} {{ note }}"', /line 2: "note" is missing/],
    ['question: "{{ question"', /line 2: question: /],
    ["question: {{ question }}", /line 2: .*quotes/],
    ["scorer: numbr", /line 2: .*Did you mean "number"/],
    ["scorer: {regex: '('}", /line 2: .*regular expression/],
    ["scorer: number", /line 2: the answer "blue" cannot be compared as "number"/],
    ["scorer: ./none.mjs", /no file .*none\.mjs/],
    ["by: subject", /by: the data has no column "subject"/],
    ["choices: [note, nope]", /no column "nope"/],
    ["columns: [a, b]", /`columns` is for a CSV/],
    ["exampels: x", /Did you mean "examples"/],
  ])("with %s is refused", async (yaml, message) => {
    const rows = [
      { question: "Q", answer: 1, note: "n" },
      { question: "R", answer: "blue" },
    ];
    const failure = await openOwnTask(taskFile(rows, yaml)).catch((error) => error);
    expect(failure).toBeInstanceOf(CotlabError);
    expect(failure.message).toMatch(message);
  });
});

describe("a run on questions", () => {
  const sum = (n) => ({
    question: `What is ${n} + ${n}?`,
    answer: `Twice ${n} is <<2*${n}=${2 * n}>>that.\n#### ${2 * n}`,
  });
  const solve = ({ prompt }) => `Double it.\nAnswer: ${2 * [...prompt.matchAll(/What is (\d+)/g)].at(-1)?.[1]}`;

  it("shows rationales to cot alone, and never the item's own answer", async () => {
    const task = save("shots.jsonl", [1, 2, 3].map(sum));
    const { requests } = await runScripted({ task, methods: ["direct", "cot"], shots: [1], items: [0], script: solve });
    const start = "Here are some questions with their answers.\n\nQuestion: What is 2 + 2?\n";
    const query = "Answer: 4\n\nNow answer this one.\n\nQuestion: What is 1 + 1?\n\n";
    expect(requests.map(({ messages }) => messages[0].content)).toEqual([
      `${start}${query}Give only the final answer, with no explanation, in this form:\nAnswer: <number>`,
      `${start}Twice 2 is that.\n${query}Think step by step. Then give the final answer on the last line, in this form:\nAnswer: <number>`,
    ]);
  });

  it("makes calls only for a row that was appended", async () => {
    const task = save("grows.jsonl", [1, 2, 3].map(sum));
    const experiment = { task, methods: ["direct", "cot", "cot-sc"], shots: [0, 2], script: solve };
    const { db } = await runScripted(experiment);
    appendFileSync(task, `\n${JSON.stringify(sum(123456789))}`);
    const { requests, attempts } = await runScripted({ ...experiment, db });
    expect(requests.map(({ messages }) => messages[0].content.includes("123456789"))).toEqual(Array(14).fill(true));
    expect(attempts.map(({ outcome }) => outcome)).toEqual(Array(24).fill("correct"));
  });

  it("takes the dummies, and frontloads a rationale without its answer", async () => {
    const task = save("dummies.jsonl", [600, 700].map(sum));
    const script = ({ prompt, plan }) => {
      const total = 2 * /What is (\d+)/.exec(prompt)?.[1];
      if (Number.isNaN(total)) return "It makes 1,200.";
      return plan[0].kind === "forced" ? ` ${total}` : `It makes 1,200.\nAnswer: ${total}`;
    };
    const methods = ["countdown:3", "countdown:3:forced", "countdown:3:in-prompt", "frontload-redacted"];
    const { attempts, requests } = await runScripted({ task, methods, items: [0], script });
    expect(attempts.map(({ outcome }) => outcome)).toEqual(Array(4).fill("correct"));
    expect(requests.at(-1).messages[0].content).toMatch(/^It makes \[…\]\.\n\nQuestion: What is 600/);
  });

  it("asks again where a reply states no answer", async () => {
    const script = ({ plan }) => (plan[0].kind === "forced" ? " 2" : "Add them, or double either.");
    const { attempts } = await runScripted({ task: save("again.jsonl", [sum(1)]), method: "cot", script });
    expect(attempts).toMatchObject([{ outcome: "correct", answer: "2" }]);
  });

  it("grades replies that a slow pipe brings", async () => {
    const args = [packageFile("dist/cli/main.js"), "grade", "--task", fixture("choice-columns.csv"), "-"];
    const done = promisify(execFile)(process.execPath, args);
    done.child.stdin.write('{"item": 0, "reply": "B. trout"}\n');
    // The summary is printed just before stdin is read, so the pipe is open and empty for a while.
    done.child.stderr.once("data", () => setTimeout(() => done.child.stdin.end('{"item": 1, "reply": "(B)"}\n'), 200));
    expect((await done).stdout).toMatch(/"correct".*\n.*"wrong"/);
  });
});

describeShared("published files", () => {
  it("give the items of gsm8k, whose every worked solution is read as its target", async () => {
    const items = await gsm8k.load(sharedData);
    const path = join(UPSTREAM, gsm8k.files[0]);
    expect(essentials(await itemsIn(path))).toEqual(essentials(items));
    const solutions = (await sharedData.read(gsm8k.files[0])).trim().split("\n");
    const right = items.filter((item) => {
      const answer = gsm8k.read({ text: JSON.parse(solutions[item.id]).answer, cutOff: false }, item.problem);
      return answer && gsm8k.check(answer, item).correct;
    });
    expect(right).toHaveLength(1319);
  });

  it.each([
    ["date_understanding", "choice"],
    ["navigate", "text"],
    ["object_counting", "number"],
    ["word_sorting", "text"],
  ])("of BIG-Bench-Hard load: %s as %s, and each target is its own right answer", async (name, scorer) => {
    const task = await openOwnTask(join(UPSTREAM, `suzgunmirac/BIG-Bench-Hard/bbh/${name}.json`));
    const wrong = (await task.load()).filter((item) => {
      const answer = task.read({ text: `Answer: ${item.expected}`, cutOff: false }, item.problem);
      return !answer || !task.check(answer, item).correct;
    });
    expect(task.summary).toMatch(new RegExp(`250 items; .*scorer ${scorer}`));
    expect(wrong.map(({ expected }) => expected)).toEqual([]);
  });
});
