import { type JudgeCheckTask, judgeCheck } from "../../tasks/pattern/judge-check.ts";
import { judgeRequest } from "../../tasks/pattern/rule-judge.ts";
import type { Method } from "../types.ts";

/** Puts a comparison with a known verdict to the judge. */
export const judge: Method<JudgeCheckTask> = {
  name: "judge",
  suited: "judge-check",
  suits: (task): task is JudgeCheckTask => task === judgeCheck,
  judged: () => true,
  run: ({ problem, prompts, ask }) => ask(judgeRequest(problem, prompts)),
};
