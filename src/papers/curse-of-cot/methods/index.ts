import type { Method } from "../../../core/method.ts";
import { cot } from "../../../methods/pattern/cot.ts";
import { cotSelfConsistency } from "../../../methods/pattern/cot-sc.ts";
import { direct } from "../../../methods/pattern/direct.ts";
import { execute } from "./execute.ts";
import { frontload } from "./frontload.ts";
import { infer } from "./infer.ts";
import { inferExecute, inferExecuteDemos } from "./infer-execute.ts";
import { judge } from "./judge.ts";
import { react } from "./react.ts";
import { tot } from "./tot.ts";

export { dummyMethod } from "./dummy.ts";

export const PATTERN_METHODS: readonly Method[] = [
  direct,
  cot,
  react,
  tot,
  cotSelfConsistency,
  frontload,
  infer,
  execute,
  inferExecute,
  inferExecuteDemos,
  judge,
];
