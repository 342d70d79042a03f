import { SEARCH_STYLES } from "../../tasks/types.ts";
import type { Method } from "../types.ts";
import { cotSelfConsistency } from "./cot-sc.ts";
import { workedMethod } from "./worked.ts";

export const PLANNING_METHODS: readonly Method[] = [
  workedMethod("direct"),
  workedMethod("cot"),
  ...SEARCH_STYLES.map(workedMethod),
  cotSelfConsistency,
];
