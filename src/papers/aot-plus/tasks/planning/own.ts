/** A user's own PDDL: a folder with one domain and its problems, or a domain file with its problems beside it. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Task } from "../../../../core/task.ts";
import { CotlabError, UsageError } from "../../../../errors.ts";
import { readTextFile } from "../../../../text-file.ts";
import { type Domain, MAX_PDDL_BYTES, type Problem, parseDomain, parseProblem } from "../../pddl/pddl.ts";
import { parsePlan } from "../../pddl/plan-file.ts";
import { solve } from "../../pddl/solver.ts";
import { explainFailure } from "../../pddl/validate.ts";
import { findFailure, openWorld, planText } from "../../pddl/world.ts";
import { genericKit } from "../../planning/generic/kit.ts";
import { planningTask } from "./task.ts";

const PDDL_FILE = /^[^.].*\.pddl$/i;
/** Where collections of benchmarks keep a domain's problems, when not beside it. */
const PROBLEM_FOLDER = /^(?:problems|instances|tasks)$/i;
const PLAN_EXTENSIONS = [".plan", ".soln"];

/** Twenty times PlanBench's largest set. Each problem without a plan file is solved when the task loads. */
const MAX_FILES = 10_000;

interface PddlFile {
  readonly path: string;
  readonly text: string;
  readonly isDomain: boolean;
  /** The name that a domain has, or that a problem asks for. */
  readonly domainName: string | undefined;
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** By name, with numbers in order: p2 before p10. It uses no locale, so item ids are the same on every machine. */
function listPddl(folder: string): string[] {
  const keyOf = (name: string) =>
    `${name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\0${name}`;
  const within = (one: string, pattern: RegExp) =>
    readdirSync(one)
      .filter((name) => pattern.test(name))
      .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
      .map((name) => join(one, name));
  return [folder, ...within(folder, PROBLEM_FOLDER).filter(isFolder)].flatMap((one) => within(one, PDDL_FILE));
}

function readPddl(path: string): PddlFile {
  const text = readTextFile(path, MAX_PDDL_BYTES);
  const [, colon, name] = /\(\s*(:?)domain\s+([^\s()]+)/.exec(text.replace(/;.*/g, "").toLowerCase()) ?? [];
  return { path, text, isDomain: colon === "", domainName: name };
}

/** The user's plan if there is one, and else our solver's. Empty when the problem is too hard for it. */
function knownPlan(domain: Domain, problem: Problem, path: string): string {
  const world = openWorld(domain, problem);
  const stems = [path.slice(0, -".pddl".length), path];
  const planPath = stems.flatMap((stem) => PLAN_EXTENSIONS.map((extension) => stem + extension)).find(existsSync);
  if (world.unmetGoals(world.start).length === 0) {
    throw new CotlabError(
      `${path}: the goal already holds at the start, so there is nothing to plan. Remove the problem.`,
    );
  }
  if (planPath !== undefined) {
    const plan = parsePlan(readTextFile(planPath, MAX_PDDL_BYTES), planPath);
    const failure = findFailure(world, plan);
    if (failure)
      throw new CotlabError(
        `${planPath} does not solve ${path}. ${explainFailure(failure, plan)}\nCorrect or remove it.`,
      );
    return planText(plan);
  }
  const plan = solve(world);
  if (plan === "unsolvable") throw new CotlabError(`${path}: no plan reaches the goal. Correct or remove the problem.`);
  return plan === "gave-up" ? "" : planText(plan);
}

function chooseDomain(path: string, files: readonly PddlFile[]): PddlFile {
  const domains = files.filter(({ isDomain }) => isDomain);
  const [chosen, another] = isFolder(path) ? domains : domains.filter((one) => resolve(one.path) === resolve(path));
  if (chosen && !another) return chosen;
  if (chosen && another) {
    throw new UsageError(
      `${path} has more than one domain, such as ${chosen.path} and ${another.path}. Name one as the task.`,
    );
  }
  throw new UsageError(
    isFolder(path)
      ? `${path} has no file with (define (domain NAME) …). Put the domain beside its problems.`
      : `${path} has no (define (domain NAME) …). Name the domain file, or the folder with it and its problems.`,
  );
}

/** Undefined when the path is neither a `.pddl` file nor a folder that has some. */
export function ownPlanningTask(path: string): Task | undefined {
  if (!isFolder(path) && !PDDL_FILE.test(basename(path))) return undefined;
  const folder = isFolder(path) ? path : dirname(path);
  const paths = listPddl(folder);
  if (paths.length === 0) return undefined;
  if (paths.length > MAX_FILES) {
    throw new CotlabError(`${folder} has ${paths.length} PDDL files and the limit is ${MAX_FILES}. Split the folder.`);
  }
  const files = paths.map(readPddl);
  const chosen = chooseDomain(path, files);
  const domain = parseDomain(chosen.text, chosen.path);

  // A problem is left out only when it asks for another domain that is really there.
  const others = new Set(files.filter(({ isDomain }) => isDomain).map(({ domainName }) => domainName));
  others.delete(chosen.domainName);
  const problems = files
    .filter(({ isDomain, domainName }) => !isDomain && !others.has(domainName))
    .map((file) => ({ path: file.path, problem: parseProblem(file.text, domain, file.path) }));
  if (problems.length === 0) {
    throw new UsageError(
      `${chosen.path} has no problems. Put their .pddl files beside it, or in a folder "problems" there.`,
    );
  }

  return planningTask({
    // Most domain files are called domain.pddl, so the folder is what tells them apart.
    name: `${basename(resolve(folder))}/${isFolder(path) ? "" : basename(path)}`,
    kit: genericKit(
      domain,
      problems.map(({ problem }) => problem),
    ),
    load: async () =>
      problems.map(({ path, problem }, id) => ({ id, problem, expected: knownPlan(domain, problem, path), key: null })),
  });
}
