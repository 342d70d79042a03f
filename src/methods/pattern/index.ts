import type { Method } from "../types.ts";
import { cot } from "./cot.ts";
import { direct } from "./direct.ts";
import { react } from "./react.ts";
import { tot } from "./tot.ts";

export { dummyMethod } from "./dummy.ts";

export const PATTERN_METHODS: readonly Method[] = [direct, cot, react, tot];
