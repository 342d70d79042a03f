import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { METHODS } from "../../../../src/library/built-in.ts";
import { aotPlus } from "../../../../src/papers/aot-plus/index.ts";
import { solve } from "../../../../src/papers/aot-plus/pddl/solver.ts";
import { findFailure, planOf } from "../../../../src/papers/aot-plus/pddl/world.ts";
import { ownPlanningTask } from "../../../../src/papers/aot-plus/tasks/planning/own.ts";
import { scratch } from "../../../support/cli.ts";
import { runScripted } from "../../../support/scripted.ts";
import { pose, referenceTrace } from "../../../support/styles.ts";
import { context, FERRY, ferryFile } from "./support.ts";

const [domain, cars, lorry] = ["domain.pddl", "p2.pddl", "p10.pddl"].map(ferryFile);

function folderOf(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
const load = async (path) => (await ownPlanningTask(path)).load({});

describe("a user's PDDL domain", () => {
  it("has an item for each problem, in natural order, with a shortest plan", async () => {
    const task = await ownPlanningTask(FERRY);
    const items = await task.load({});
    expect([task.name, (await ownPlanningTask(`${FERRY}/domain.pddl`)).name]).toEqual(["ferry/", "ferry/domain.pddl"]);
    expect(items.map(({ expected }) => planOf(expected).length)).toEqual([6, 9]);
    for (const item of items) expect(task.check({ text: item.expected }, item)).toEqual({ correct: true });
  });

  it("gives the same items however the files were saved and laid out", async () => {
    const folder = folderOf({
      "Ferry.PDDL": Buffer.from(`\ufeff${domain.toUpperCase().replaceAll("\n", "\r\n")}`, "utf16le"),
      "instances/p2.pddl": `\ufeff; for (domain ferry)\n${cars}`,
      "instances/p10.pddl": lorry.replaceAll("\n", "\r"),
      "._p2.pddl": "\0\0",
      "notes.json": "{}",
    });
    expect(await load(folder)).toEqual(await load(FERRY));
    expect(await load(join(folder, "Ferry.PDDL"))).toEqual(await load(FERRY));
  });

  it("keeps apart the problems of two domains in one folder", async () => {
    const other = (text) => text.replace("domain ferry", "domain barge");
    const folder = folderOf({ "a.pddl": domain, "b.pddl": other(domain), "p1.pddl": cars, "p2.pddl": other(lorry) });
    await expect(ownPlanningTask(folder)).rejects.toThrow(/more than one domain/);
    expect((await load(join(folder, "b.pddl"))).map(({ problem }) => problem)).toEqual([
      (await load(FERRY))[1].problem,
    ]);
  });

  it("takes a plan that lies beside its problem, and refuses a wrong one", async () => {
    const [{ expected }] = await load(FERRY);
    const longer = `(sail harbour island)\n(sail island harbour)\n${expected}`;
    expect((await load(folderOf({ "d.pddl": domain, "p.pddl": cars, "p.plan": longer })))[0].expected).toBe(longer);
    await expect(
      load(folderOf({ "d.pddl": domain, "p.pddl": cars, "p.pddl.soln": "(land van reef)" })),
    ).rejects.toThrow(/p.pddl.soln does not solve .* Step 1/);
  });

  it.each([
    [{ "d.pddl": domain }, /has no problems/],
    [{ "p.pddl": cars }, /no file with \(define \(domain/],
    [{ "d.pddl": domain, "p.pddl": cars, "q.pddl": "" }, /q.pddl, line 1: expected \(define/],
    [
      { "d.pddl": domain, "p.pddl": cars.replace("closed reef", "closed bay") },
      /p.pddl, line 4: "bay" is not declared/,
    ],
    [{ "d.pddl": domain, "p.pddl": cars.replace("mini island", "mini reef") }, /p.pddl: no plan reaches the goal/],
    [
      { "d.pddl": domain, "p.pddl": cars.replace(/\(:goal.*/, "(:goal (ferry-at harbour)))") },
      /p.pddl: the goal already holds/,
    ],
  ])("names what is wrong (%#)", async (files, error) => {
    await expect(load(folderOf(files))).rejects.toThrow(error);
  });

  it("leaves other files to other readers", async () => {
    const folder = folderOf({ "a.json": "{}" });
    expect([ownPlanningTask(folder), ownPlanningTask(join(folder, "a.json"))]).toEqual([undefined, undefined]);
    await expect(ownPlanningTask(`${FERRY}/p2.pddl`)).rejects.toThrow(/Name the domain file/);
  });

  it("tells the model every rule and every fact", async () => {
    const task = await ownPlanningTask(FERRY);
    const messages = await pose(task, (await task.load({}))[0].problem, "direct", context());
    expect(messages[0].content).toContain(
      "(sail ?from ?to)\n  types: ?from (port), ?to (port)\n  needs true: (ferry-at ?from)\n" +
        "  needs false: (= ?from ?to) (closed ?to)\n  makes false: (ferry-at ?from)\n  makes true: (ferry-at ?to)",
    );
    expect(messages[0].content).toContain("Every lorry is a vehicle.");
    expect(messages.at(-1).content).toBe(
      "Objects: harbour (port), mini (car), van (car), island (port), reef (port)\nAlways true: (closed reef)\n" +
        "Start: (at mini harbour) (at van island) (ferry-at harbour)\nGoal: (at mini island) (at van harbour)",
    );
  });

  it("says so when it is too small to have an example that is not a test item", async () => {
    const folder = folderOf({
      "d.pddl": "(define (domain d) (:predicates (lit)) (:action light :effect (lit)))",
      "p.pddl": "(define (problem p) (:domain d) (:init) (:goal (lit)))",
    });
    await expect((await ownPlanningTask(folder)).examples(context(), 2)).rejects.toThrow(
      /No worked example could be made/,
    );
  });

  it("runs every method", async () => {
    const [{ expected }] = await load(FERRY);
    const task = await ownPlanningTask(FERRY);
    const methods = METHODS.filter((method) => method.suits(task)).map(({ name }) => name);
    const script = ({ prompt }) => (prompt.endsWith("valid?") ? "The plan is valid." : expected);
    const { attempts } = await runScripted({ script, task: FERRY, methods, items: [0] });
    expect(attempts.map(({ method, outcome }) => [method, outcome]).sort()).toEqual(
      methods.map((name) => [name, "correct"]).sort(),
    );
  });
});

describe("the solver", () => {
  it.each(["blocksworld:7", "logistics:5"])("solves %s, which is too large to search in full", async (spec) => {
    const task = aotPlus.makeTask(spec);
    const world = task.worldOf((await task.load({}))[0].problem);
    const plan = solve(world);
    expect(plan).toBeInstanceOf(Array);
    expect(findFailure(world, plan)).toBeNull();
  });

  it("gives up on a problem with too many actions, which stays an item with no known plan", async () => {
    const objects = Array.from({ length: 40 }, (_, at) => `o${at}`).join(" ");
    const folder = folderOf({
      "d.pddl":
        "(define (domain d) (:predicates (p ?a)) (:action go :parameters (?a ?b ?c ?d ?e) :precondition (= ?a ?e) :effect (p ?a)))",
      "p.pddl": `(define (problem p) (:objects ${objects}) (:init) (:goal (p o7)))`,
    });
    const task = await ownPlanningTask(folder);
    const [item] = await task.load({});
    expect([item.expected, task.check({ text: "(go o7 o1 o1 o1 o7)" }, item)]).toEqual(["", { correct: true }]);
    await expect(referenceTrace(task, item, "aot", context())).rejects.toThrow(/no known plan/);
  });
});
