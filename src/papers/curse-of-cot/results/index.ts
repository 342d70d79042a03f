import { noteIf } from "../../../report/layout.ts";
import type { PaperReport } from "../../../report/result.ts";
import type { Condition } from "../../../store/rows.ts";
import { CURSE_OF_COT_CLAIMS } from "../claims.ts";
import { DISTANCE_RESULT } from "./distance.ts";
import { CONTROL, FRONTLOAD_RESULT, REDACTED } from "./frontload.ts";
import { published } from "./published.ts";
import { STAGE_METHODS, STAGES_RESULT } from "./stages.ts";

/** `gemma2-9b` and `gemma-2-27b-it`, but not the first generation's `gemma-2b`. */
const GEMMA_2 = /gemma[-_ ]?2(?![\d.]*b)/i;

/** The paper leaves Gemma 2 out of ARC-AGI for its short context. */
const leavesOut = ({ task, modelName }: Condition): boolean => task === "arc-agi" && GEMMA_2.test(modelName);

export const CURSE_OF_COT = {
  title: "The Curse of CoT",
  tasks: [
    "arc-agi",
    "mini-arc",
    "1d-arc",
    "scan",
    "miniscan",
    "cogs",
    "salt",
    "list-functions",
    "raven",
    "raven-as-released",
  ],
  methods: [
    "direct",
    "cot",
    "react",
    "tot",
    "cot-sc",
    "frontload",
    REDACTED,
    CONTROL,
    ...STAGE_METHODS,
    "sonnets",
    "countdown",
  ],
  modalities: ["symbolic", "textual", "numerical"],
  results: [DISTANCE_RESULT, FRONTLOAD_RESULT, STAGES_RESULT],
  claims: CURSE_OF_COT_CLAIMS,
  covers: ({ family }) => family === "pattern",
  published,
  leavesOut,
  departures: ({ task, method, methodTraits: { dummy } }) => [
    "reworded prompts of the same structure",
    "another answer parser and token limit, since the paper does not state its own",
    ...noteIf(task === "cogs", "another sample of COGS, since the paper's is not released"),
    ...noteIf(task === "list-functions", "another sample of List Functions, since the paper's is not released"),
    ...noteIf(task === "raven", "whole RAVEN matrices in place of the released file, which is 43% corrupt"),
    ...noteIf(dummy !== undefined, "distances that are measured, not nominal"),
    ...noteIf(method === REDACTED, "frontloaded rationales with their answers taken out, and a control"),
    ...noteIf(
      method === "infer",
      "verdicts on an inferred program by the item's own input, not by all of its rule's pairs",
    ),
  ],
  note(section, condition) {
    if (section !== "gap" && section !== "matrix") return undefined;
    if (leavesOut(condition)) return "Gemma 2 is left out of arc-agi, as in the paper.";
    return condition.task === "raven-as-released"
      ? "raven-as-released stands outside the averages: 43% of its items are corrupt."
      : undefined;
  },
} as const satisfies PaperReport;
