import type { Task } from "../../../core/task.ts";
import { oneDArc } from "./1d-arc.ts";
import { arcAgi } from "./arc-agi.ts";
import { cogs } from "./cogs.ts";
import { easyLists } from "./easy-lists.ts";
import { judgeCheck } from "./judge-check.ts";
import { listFunctions } from "./list-functions.ts";
import { miniArc } from "./mini-arc.ts";
import { miniScan } from "./miniscan.ts";
import { raven } from "./raven.ts";
import { ravenAsReleased } from "./raven-as-released.ts";
import { salt } from "./salt.ts";
import { scan } from "./scan.ts";

export const PATTERN_TASKS: readonly Task[] = [
  arcAgi,
  miniArc,
  oneDArc,
  scan,
  miniScan,
  cogs,
  salt,
  listFunctions,
  raven,
  ravenAsReleased,
  easyLists,
  judgeCheck,
];
