import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CotlabError } from "../../../src/errors.ts";
import { authorsFile, miniArc } from "../../../src/papers/curse-of-cot/tasks/authors-files.ts";
import { packageFile } from "../../../src/paths.ts";
import { openOwnTask } from "../../../src/tasks/files/index.ts";
import { scratch } from "../../support/cli.ts";
import { runScripted } from "../../support/scripted.ts";
import { describeShared, sharedData, UPSTREAM } from "../../support/shared.ts";

const folder = scratch();

function save(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const open = (name, content) => openOwnTask(save(name, content));
const load = async (name, content, shots) => (await open(name, content)).load(undefined, shots);
const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n");
const pair = (input, output) => ({ input, output });

describe("items with their own demonstrations", () => {
  const first = { train: [pair([1, 2], [2, 1]), pair([3, 4], [4, 3])], test: pair([5, 6], [6, 5]) };
  const second = { train: [pair([7], [])], test: pair([8], []) };
  const expected = [
    { demonstrations: [pair("[1, 2]", "[2, 1]"), pair("[3, 4]", "[4, 3]")], input: "[5, 6]", output: "[6, 5]" },
    { demonstrations: [pair("[7]", "[]")], input: "[8]", output: "[]" },
  ];
  const cell = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;

  it.each([
    ["a.jsonl", lines([first, second])],
    ["lines.json", lines([first, second])],
    ["list.jsonl", JSON.stringify([first, second], null, 2)],
    ["a.json", `// mine\n{"items": [${JSON.stringify(first)}, ${JSON.stringify(second)},]}`],
    ["wrapped.json", JSON.stringify([first, second].map((data, index) => ({ index, data })))],
    ["flat.jsonl", lines([first, second].map(({ train, test }) => ({ Demonstrations: train, ...test })))],
    ["strings.jsonl", lines(expected)],
    ["cells.csv", `train,test\n${[first, second].map(({ train, test }) => `${cell(train)},${cell(test)}`).join("\n")}`],
    [
      "wide.tsv",
      "Input 1\tOutput 1\tInput 2\tOutput 2\tTest input\tTest output\n" +
        "[1,2]\t[2,1]\t[3,4]\t[4,3]\t[5,6]\t[6,5]\n[7]\t[]\t\t\t[8]\t[]",
    ],
    [
      "long.csv",
      "id;split;input;output\na;train;[1,2];[2,1]\na;train;[3,4];[4,3]\nb;train;[7];[]\na;test;[5,6];[6,5]\nb;Test;[8];[]",
    ],
  ])("are the same from %s", async (name, content) => {
    const task = await open(name, content);
    const items = await task.load();
    expect(items.map(({ problem, expected: output }) => ({ ...problem, output }))).toEqual(expected);
    expect(task).toMatchObject({ name, answers: "list", shots: undefined });
  });

  it("come from a folder of ARC files, one for each test pair, clustered by file", async () => {
    const train = [pair([[1]], [[2]])];
    save("arc/b/two.json", JSON.stringify({ train, test: [pair([[3]], [[4]]), pair([[5]], [[6]])] }));
    save("arc/a.json", JSON.stringify({ train: [pair([[0]], [[0]])], test: [pair([[9]], [[9]])] }, null, 1));
    save("arc/._a.json", "\0\0junk");
    save("arc/README.md", "notes");
    const task = await openOwnTask(join(folder, "arc"));
    const items = await task.load();
    expect(task).toMatchObject({ name: "arc/", answers: "grid", templates: ["pattern/tasks/grids/"] });
    expect(items.map((item) => item.expected)).toEqual(["[[9]]", "[[4]]", "[[6]]"]);
    expect(items.map(({ cluster }) => cluster === items[2].cluster)).toEqual([false, true, true]);
  });
});

describeShared("the authors' own file", () => {
  it("gives the items of the built-in task", async () => {
    const mine = await (await openOwnTask(join(UPSTREAM, authorsFile("miniarc")))).load();
    expect(mine.map(({ problem }) => problem)).toEqual((await miniArc.load(sharedData)).map(({ problem }) => problem));
  });
});

describe("plain rows", () => {
  const rows = [pair("cat", "cats"), pair("café", "cafés"), pair('a "b", c', "d"), pair("ox", "oxen")];
  const CSV = 'input,output\ncat,cats\ncafé,cafés\n"a ""b"", c",d\nox,oxen\n';
  const utf16 = Buffer.from(`\ufeff${CSV}`, "utf16le");

  it.each([
    ["a byte-order mark", `\ufeff${CSV}`],
    ["UTF-16", utf16],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
    ["CRLF", CSV.replaceAll("\n", "\r\n")],
    ["decomposed accents", CSV.normalize("NFD")],
    ["semicolons", 'sep=;\ninput;output\ncat;cats\ncafé;cafés\n"a ""b"", c";d\nox;oxen'],
    ["tabs and bare quotes", 'input\toutput\ncat\tcats\ncafé\tcafés\na "b", c\td\nox\toxen'],
    ["the header's case", CSV.replace("input,output", '"INPUT", Output ')],
    ["blank rows", CSV.replaceAll("\n", "\n\n,\n")],
    ["a title", `My "plurals, input and output\nv2,\n\n${CSV}`],
    ["a title that names other columns", `question,answer\n${CSV}`],
    ["an index column", `,${CSV.replace(/\n(?=.)/g, "\n0,")}`],
    ["empty last columns", CSV.replaceAll("\n", ",,\n")],
    ["the header repeated", CSV.replace("ox,", "input,output\nox,")],
  ])("are not changed by %s", async (_, content) => {
    expect(await load("rows.csv", content)).toEqual(await load("rows.jsonl", lines(rows)));
  });

  it("get nested demonstrations from the other rows of their group", async () => {
    const many = Array.from({ length: 16 }, (_, at) => ({ input: at >> 1, output: at, group: at % 2 }));
    const content = lines([...many, many[0]]);
    expect((await open("groups.jsonl", content)).shots).toEqual({ default: 5, min: 1, max: 7 });
    const [few, all] = [await load("groups.jsonl", content, 2), await load("groups.jsonl", content, 7)];
    for (const { id, problem, expected, cluster } of all) {
      const others = many.filter(({ group, output }) => `${group}` === cluster && `${output}` !== expected);
      expect(problem.demonstrations.map(({ output }) => +output).sort()).toEqual(
        others.map((one) => one.output).sort(),
      );
      expect(few[id].problem.demonstrations).toEqual(problem.demonstrations.slice(0, 2));
    }
  });

  it("with a split are shown only training rows", async () => {
    const items = await load("split.csv", "split,input,output\ntrain,a,1\ntrain,b,2\ntest,c,3\ntest,d,4");
    expect(items.map(({ problem }) => problem.demonstrations)).toEqual(Array(2).fill([pair("a", "1"), pair("b", "2")]));
    expect(items.map(({ cluster }) => cluster)).toEqual([undefined, undefined]);
  });

  it.each([
    ["1,2.0\n3,4.5", "number", ["2", "4.5"]],
    ["1,1.50\n3,1E3", "number", ["1.50", "1E3"]],
    ["10,01\n110,011", "words", ["01", "011"]],
    ["a,\"['x', None]\"\nb,[]", "json", ['["x", null]', "[]"]],
    ["a,[x y]\nb,[z]", "words", ["[x y]", "[z]"]],
  ])("%j keeps its values", async (body, answers, outputs) => {
    const task = await open("values.csv", `input,output\n${body}`);
    expect([task.answers, (await task.load()).map(({ expected }) => expected)]).toEqual([answers, outputs]);
  });
});

describe("layouts that people save pairs in", () => {
  const fixture = (name) => openOwnTask(packageFile("tests/fixtures/task-files", name));

  it.each([
    ["examples-only.json", ["Yes", "No"], 1],
    ["columns.json", ["cats", "boxes", "cities"], 2],
    ["id-split.csv", ["cities", "dogs"], 2],
    ["row-desc.csv", ["cats", "boxes", "cities"], 2],
    ["empty-out.jsonl", ["", "1", "2"], 2],
    ["markdown-table.txt", ["cats", "boxes"], 1],
  ])("%s", async (name, outputs, shots) => {
    const items = await (await fixture(name)).load();
    expect(items.map((item) => [item.expected, item.shots])).toEqual(outputs.map((output) => [output, shots]));
  });

  it("keep notes that differ by row as a column", async () => {
    const task = await fixture("row-desc.csv");
    const [, { columns, problem }] = await task.load();
    expect([columns, problem.description]).toEqual([{ description: "sibilant" }, undefined]);
    expect(task.summary).toMatch(/3 items .* hidden rule .* left out of the prompt: "description"/);
  });

  it("keep columns a and b as operands, and a cell that starts with a quote and spans lines", async () => {
    const items = await load("sums.csv", 'a,b,input,output\n0,1,"""zero""\nand one",1\n2,3,two and three,5');
    expect(items[0].problem).toMatchObject({ input: '"zero"\nand one', demonstrations: [pair("two and three", "5")] });
  });

  it("are asked as plain questions with no shots, even where they could not be demonstrations", async () => {
    const task = save("twice.csv", "input,output\nIs it day?,yes\nIs it day?,no\nIs 4 even?,yes");
    const { attempts, requests } = await runScripted({ task, method: "cot", shots: [0], script: () => "Answer: Yes" });
    expect(attempts.map(({ outcome }) => outcome)).toEqual(["correct", "wrong", "correct"]);
    expect(requests[0].messages[0].content).toMatch(/^Question: Is it day\?\n\nThink/);
    await expect(runScripted({ task, method: "cot", script: () => "" })).rejects.toThrow(
      /another output.*\n.*--shots 0/,
    );
  });
});

describe("a bad file is refused with its line", () => {
  const good = '{"input": "a", "output": "b"}';
  it.each([
    ["a.csv", "", /a\.csv: the file is empty/],
    ["a.csv", "input,output\n", /no test items/],
    ["a.csv", "x,y\n1,2", /line 1: no header/],
    ["a.csv", "input,output,Input\n1,2,3", /line 1: two columns/],
    ["a.csv", 'Title\n\ninput,output\n"a\nb",c\n\nd,', /line 7: "output" is missing/],
    ["a.csv", "input,output\na,b\n[1, 2],[2, 1]", /line 3: the row has 4 cells and the header 2/],
    ["a.csv", 'input,output\na,b\n"c,d\ne,f', /line 3: a quote is not closed/],
    ["a.tsv", 'input\toutput\n"c\td\ne "x\tf\ng\th', /line 2: a cell opens a quote/],
    ["a.csv", "input,output\na,b\nc,d\na,e", /line 4: the same input has another output at .*line 2/],
    ["a.csv", "input,output\na,[1]\nb,[2\nc,[3]", /line 3: most outputs are lists/],
    ["a.csv", "input,output\na,b", /line 2: no other row/],
    ["a.csv", "input,output,group\na,b,1\nc,d,", /line 3: "group" is missing/],
    ["a.csv", "input,output,split\na,b,train\nc,d,dev", /line 3: the split is "dev"/],
    ["a.csv", "input,output,answers\na,b,fuzzy\nc,d,", /line 2: "answers" must be one of/],
    ["a.csv", "input,output,answers\na,[1],list\nc,d,", /line 3: the output cannot be compared as "list"/],
    ["a.csv", Buffer.from("input,output\na,b\ncaf\xe9,d", "latin1"), /line 3: the text is not valid UTF-8/],
    ["a.jsonl", `${good}\n\n{"input": "c", "output": }`, /line 3: this is not valid JSON/],
    ["a.jsonl", `${good}\n[1, 2]`, /line 2: each line must be an object/],
    ["a.jsonl", `${good}\n{"input": 1, "output": 2, "output": 3}`, /line 2: the key "output" appears twice/],
    ["a.jsonl", `${good}\n{"input": 1, "output": 12345678901234567890}`, /line 2: a number is too large/],
    ["a.jsonl", `${good}\n{"train": [${good}], "test": ${good}}`, /line 1: "demonstrations" is missing/],
    ["a.json", `{"train": [${good}],\n"test": [\n{"input": "c"}]}`, /line 3: "output" is missing/],
    ["a.json", `[\n${good},\n${good}`, /line 3: this is not valid JSON/],
    ["a.json", "[".repeat(1_000_000), /line 1: values are nested more than 64 deep/],
    ["a.csv", `input,output\na,${"[".repeat(1_000_000)}\nb,c`, /line 2: a value is nested more than 64 deep/],
    ["a.csv", `input,output\n${"a,b\n".repeat(100_001)}`, /line 100002: there are more than 100000 items/],
    ["a.csv", "input,output\n1,2\n0,#DIV/0!", /line 3: the output is the spreadsheet error/],
    ["a.tsv", 'input\toutput\n"a\tb\nc\td\ne"\tf\ng\th', /line 2: a cell opens a quote/],
    ["a.csv", `input,output\na,b\n${"x".repeat(1_000_001)},c`, /line 3: "input" has 1000001 characters and the limit/],
    ["a.json", '{"input": ["a", "b"], "output": ["c"]}', /"input" and "output" differ in their rows/],
    ["a.xlsx", "PK", /Save it as CSV/],
  ])("%s, case %#", async (name, content, message) => {
    const failure = await load(name, content).catch((error) => error);
    expect(failure).toBeInstanceOf(CotlabError);
    expect(failure.message).toMatch(message);
  });

  it("and no text makes the reader fail in any other way", async () => {
    const words = ['"input"', '"output"', '"train"', '"test"', '"items"', "input", "output", "split", "test", "1", "a"];
    const piece = fc.constantFrom(...words, ...'{}[]",:;\t\n\n');
    const start = fc.constantFrom("", "input,output\n", "train,test\n", '{"train":', `[${good},`);
    const files = fc.tuple(fc.constantFrom("f.csv", "f.json", "f.jsonl"), start, fc.array(piece, { maxLength: 20 }));
    await fc.assert(
      fc.asyncProperty(files, async ([name, head, rest]) => {
        const result = await load(name, head + rest.join("")).catch((error) => error);
        expect(Array.isArray(result) || result instanceof CotlabError).toBe(true);
      }),
      { numRuns: 500 },
    );
  });
});

it("runs the methods and diagnostics on a user's file, with its description", async () => {
  const items = ["cat", "dog", "hen"].map((input) => ({ input, output: `${input}s`, rule: "Add an s." }));
  const task = save("plurals.json", JSON.stringify({ description: "Make {{ plurals }}.", items }));
  const methods = ["direct", "cot", "countdown:3:forced", "frontload", "infer", "execute", "infer-execute"];
  const script = ({ prompt, plan }) => {
    const answer = `${prompt.match(/^Input: (\w+)/m)?.[1]}s`;
    if (plan[0].kind === "forced") return ` "${answer}"}`;
    return JSON.stringify({ reasoning: "An s.", pattern: "append s", verdict: "correct", answer });
  };
  const { attempts, requests } = await runScripted({ task, methods, script });
  expect(attempts.map(({ task, outcome }) => [task, outcome])).toEqual(Array(21).fill(["plurals.json", "correct"]));
  expect(requests[0].messages[0].content).toMatch(/^Make \{\{ plurals \}\}\.\n/);
});
