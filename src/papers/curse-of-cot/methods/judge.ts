import type { Method } from "../../../core/method.ts";
import { type JudgeCheckTask, judgeCheck } from "../tasks/judge-check.ts";
import { judgeRequest } from "../tasks/rule-judge.ts";

/** Puts a comparison with a known verdict to the judge. */
export const judge: Method<JudgeCheckTask> = {
  name: "judge",
  suited: "judge-check",
  suits: (task): task is JudgeCheckTask => task === judgeCheck,
  judged: () => true,
  run: ({ problem, prompts, ask }) => ask(judgeRequest(problem, prompts)),
};
