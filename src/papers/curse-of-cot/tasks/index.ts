import type { Task } from "../../../core/task.ts";
import { arcAgi, miniArc, oneDArc, ravenAsReleased, salt, scan } from "./authors-files.ts";
import { cogs } from "./cogs.ts";
import { easyLists } from "./easy-lists.ts";
import { judgeCheck } from "./judge-check.ts";
import { listFunctions } from "./list-functions.ts";
import { miniScan } from "./miniscan.ts";
import { raven } from "./raven.ts";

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
