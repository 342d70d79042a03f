import { readFileSync } from "node:fs";
import { openPrompts } from "../../../../src/core/prompts.ts";
import { parseProblem } from "../../../../src/papers/aot-plus/pddl/pddl.ts";
import { BLOCKSWORLD } from "../../../../src/papers/aot-plus/tasks/planning/blocksworld/towers.ts";
import { packageFile } from "../../../../src/paths.ts";
import { sharedData } from "../../../support/shared.ts";

export const FERRY = packageFile("tests/fixtures/planning/ferry");
export const ferryFile = (name) => readFileSync(`${FERRY}/${name}`, "utf8");

const prompts = openPrompts().select(["planning/"]);
export const context = (exampleSeed = 0) => ({ prompts, data: sharedData, exampleSeed, setting: () => exampleSeed });

/** A on B on table, C on table; the goal is B on C. */
export const THREE_BLOCKS = parseProblem(
  `(define (problem three) (:objects a b c)
     (:init (handempty) (on a b) (ontable b) (ontable c) (clear a) (clear c)) (:goal (on b c)))`,
  BLOCKSWORLD,
);
export const THREE_PLAN = "(unstack a b)\n(put-down a)\n(pick-up b)\n(stack b c)";

export const spanTexts = ({ content, spans }, label) =>
  spans.filter((span) => span.label === label).map(({ start, end }) => content.slice(start, end));
