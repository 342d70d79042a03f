/** "The Curse of CoT": on tasks where a pattern must be learnt from demonstrations, direct answers beat chain of thought. */

import type { Paper } from "../../core/registry.ts";
import { dummyMethod } from "./methods/dummy.ts";
import { execute } from "./methods/execute.ts";
import { frontload, frontloadControl, frontloadRedacted } from "./methods/frontload.ts";
import { infer } from "./methods/infer.ts";
import { inferExecute, inferExecuteDemos } from "./methods/infer-execute.ts";
import { judge } from "./methods/judge.ts";
import { react, tot } from "./methods/one-reply.ts";
import { SONNETS_FILE } from "./methods/sonnets.ts";
import { CURSE_OF_COT } from "./results/index.ts";
import { PATTERN_TASKS } from "./tasks/index.ts";

export const curseOfCot: Paper & { readonly report: typeof CURSE_OF_COT } = {
  tasks: PATTERN_TASKS,
  methods: [
    react,
    tot,
    frontload,
    frontloadRedacted,
    frontloadControl,
    infer,
    execute,
    inferExecute,
    inferExecuteDemos,
    judge,
  ],
  makeMethod: dummyMethod,
  methodPatterns: ["sonnets:N", "countdown:N"],
  methodFiles: { sonnets: [SONNETS_FILE] },
  report: CURSE_OF_COT,
};
