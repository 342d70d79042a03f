import { noteIf } from "../../../report/layout.ts";
import type { PaperReport } from "../../../report/result.ts";
import { attentionResult } from "../../../report/results/attention.ts";
import { KNOCKOUTS_RESULT } from "../../../report/results/knockouts.ts";
import { AOT_PLUS_CLAIMS } from "../claims.ts";
import { generatedClusters } from "../tasks/planning/generated.ts";
import { RESTATING_PAIRS } from "./pairs.ts";
import { published } from "./published.ts";
import { STATE_ERRORS_RESULT } from "./state-errors.ts";

export const AOT_PLUS = {
  title: "LLMs Can Plan Only If We Tell Them",
  tasks: ["blocksworld", "logistics", "list-programs", "acre", "game24", "crosswords", "writing"],
  methods: [
    "self-refine",
    "tree-planner",
    "llm-modulo",
    "tot-search",
    "aot",
    "aot-r",
    "aot-m",
    "aot-plus",
    "aot-plus-appendix",
  ],
  results: [attentionResult(RESTATING_PAIRS), KNOCKOUTS_RESULT, STATE_ERRORS_RESULT],
  claims: AOT_PLUS_CLAIMS,
  covers: ({ family }) => ["planning", "induction", "search"].includes(family),
  published,
  departures: ({ task, method }) => [
    "reworded prompts of the same structure",
    "generated worked examples, kept apart from the test items",
    "items that may not be the paper's, which it does not name",
    ...noteIf(method === "aot" || method === "aot-m", "AoT's reasons from a program's heuristic, not a person"),
    ...noteIf(task === "writing", "another judge of the writing"),
  ],
  clustersOf: ({ task, taskSpec, taskTraits }) =>
    taskSpec === task && !taskTraits.own ? generatedClusters(task) : undefined,
  methodScores: ["any_finalist_correct"],
  note: (section, { task }) =>
    section === "accuracy" && task === "writing"
      ? "On writing, correct means that the endings are right. The score is the judge's mark out of 10, so 70% is a 7; it is not comparable with the paper's."
      : undefined,
} as const satisfies PaperReport;
