import { aotPlus } from "../papers/aot-plus/index.ts";
import { curseOfCot } from "../papers/curse-of-cot/index.ts";

/** Each brings its own tasks, methods, results, claims and published figures. */
export const PAPERS = [curseOfCot, aotPlus] as const;
