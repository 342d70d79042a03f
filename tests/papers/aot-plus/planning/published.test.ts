/** PDDL and plans as competitions and planners publish them. */
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { validatePlan } from "../../../../src/papers/aot-plus/pddl/validate.ts";
import { ownPlanningTask } from "../../../../src/papers/aot-plus/tasks/planning/own.ts";
import { scratch } from "../../../support/cli.ts";
import { runScripted } from "../../../support/scripted.ts";
import { FERRY, ferryFile } from "./support.ts";

const fixture = (path) => readFileSync(join(FERRY, "..", path), "utf8");

function folderOf(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

describe("a plan file", () => {
  const check = (plan) => validatePlan(ferryFile("domain.pddl"), ferryFile("p2.pddl"), plan);
  const steps = ferryFile("titled.plan").replace("Plan:\n", "");

  it.each([
    ferryFile("titled.plan"),
    ferryFile("fenced.plan"),
    `ff: parsing domain file\n ... done.\n${ferryFile("ff.plan")}\ntime spent:  0.00 seconds searching\n   0.01 seconds total time`,
    `[t=0.01s, 10 KB] Solution found!\n${steps.replace(/\((.*)\)/g, "$1 (1)")}[t=0.01s, 10 KB] Plan length: 6 step(s).`,
    `# The ferry\nHere is the plan\n\`\`\`pddl\n${steps}\`\`\`\nIt has six steps.`,
  ])("is read without what surrounds it (%#)", (plan) => expect(check(plan).valid).toBe(true));

  it.each([
    [`Plan:\nteleport mini island\n${steps}`, 1],
    [`Plan:\n0: WAIT FOR-TIDE\n${steps}`, 1],
    [`1. fly mini atlantis\n${steps}`, 1],
    [`${steps}7) fly mini atlantis`, 7],
    [`${steps}sail harbour atlantis\nDone.`, 7],
  ])("keeps an illegal step at either end (%#)", (plan, step) => expect(check(plan)).toMatchObject({ step }));
});

describe("action costs", () => {
  const [domain, problem, plan] = ["domain.pddl", "p1.pddl", "p1.plan"].map((name) => fixture(`action-costs/${name}`));

  it("may be numbers or functions, and do not bear on validity", async () => {
    const byRoad = domain.replace("- number", "(toll ?a ?b) - number").replace("cost) 2", "cost) (toll ?a ?b)");
    const tolled = problem.replace("(:init", "(:init (= (toll mill quay) 7)");
    expect([validatePlan(domain, problem, plan).valid, validatePlan(byRoad, tolled, plan).valid]).toEqual([true, true]);
    expect((await ownPlanningTask(join(FERRY, "../action-costs"))).summary).toContain("Action costs are not scored.");
  });

  it("are refused where a condition depends on them", () => {
    const capped = domain.replace("(and (in ?a)", "(and (< (total-cost) 1) (in ?a)");
    expect(() => validatePlan(capped, problem, plan)).toThrow(/numeric fluents/);
  });
});

describe("a domain for each problem", () => {
  const [d1, p1, d2, p2] = ["p1-domain", "p1", "p2-domain", "p2"].map((name) =>
    fixture(`per-problem-domains/${name}.pddl`),
  );
  const plansOf = async (path) => (await (await ownPlanningTask(path)).load({})).map(({ expected }) => expected);

  it.each([
    ["p1-domain", "p1", "p10-domain", "p10"],
    ["p01-domain", "p01-lamp1-p2", "p02-domain", "p02-lamp1-p1"],
    ["domain_p01", "p01", "domain_p02", "p02"],
    ["domains/domain-1", "instances/instance-1", "domains/domain-2", "instances/instance-2"],
  ])("is paired by name, as %s with %s", async (...names) => {
    const folder = folderOf(Object.fromEntries([d1, p1, d2, p2].map((text, at) => [`${names[at]}.pddl`, text])));
    expect(await plansOf(folder)).toEqual(["(flip1)", "(flip2)"]);
  });

  it("leaves a named domain only its own problem", async () => {
    expect(await plansOf(join(FERRY, "../per-problem-domains/p2-domain.pddl"))).toEqual(["(flip2)"]);
  });

  it("shows each problem its own actions, and grades it by them", async () => {
    const script = ({ prompt }) => (prompt.includes("flip1") && prompt.includes("flip2") ? "" : "(flip2)");
    const task = join(FERRY, "../per-problem-domains");
    const { attempts } = await runScripted({ script, task, methods: ["aot-plus"], items: [0, 1] });
    expect(attempts.map(({ outcome }) => outcome === "correct")).toEqual([false, true]);
  });
});

describe("loading", () => {
  it("solves only as much as its allowance, and then leaves room for any plan", async () => {
    const lamps = Array.from({ length: 60 }, (_, at) => `l${at}`);
    const hard = `(define (problem p) (:objects ${lamps.join(" ")}) (:init) (:goal (and (on l0) (never))))`;
    const folder = folderOf({
      "d.pddl": "(define (domain d) (:predicates (on ?l) (never)) (:action light :parameters (?l) :effect (on ?l)))",
      "p1.pddl": hard.replace(" (never)", ""),
      "p2.pddl": hard,
      "p3.pddl": hard.replace("(never)", "(on l1)"),
    });
    const task = await ownPlanningTask(folder);
    const items = await task.load({});
    expect(items.map(({ expected }) => expected)).toEqual(["(light l0)", "", ""]);
    expect(task.check({ text: "(light l1)\n(light l0)" }, items[2])).toEqual({ correct: true });
    expect([task.answerTokens, (await ownPlanningTask(FERRY)).answerTokens]).toEqual([16_384, undefined]);
  });

  it("refuses a folder past its limit without reading it", async () => {
    const folder = folderOf({ "d.pddl": "" });
    truncateSync(join(folder, "d.pddl"), 33 * 2 ** 20);
    await expect(ownPlanningTask(folder)).rejects.toThrow(/33 MiB of PDDL and the limit is 32 MiB/);
  });
});
