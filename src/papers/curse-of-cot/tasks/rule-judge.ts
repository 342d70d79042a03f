/** A judge's comparison of stated rules with the true ones. `judge-check` makes the same request as real grading. */

import type { Prompts } from "../../../core/prompts.ts";
import type { ReplyText, Request } from "../../../core/request.ts";
import type { Answer } from "../../../core/task.ts";
import { message } from "../../../core/text.ts";
import { fieldValues, findObjects } from "../../../tasks/answers/objects.ts";

export const JUDGE_TEMPLATE = "pattern/judge/compare-rules";
/** Tokens for the judge's reply, which has a few sentences for each rule. */
const JUDGE_ROOM = 1024;

export interface RuleComparison {
  readonly truth: string;
  readonly stated: string;
}

export function judgeRequest({ truth, stated }: RuleComparison, prompts: Prompts): Request {
  const messages = [message("user", prompts.render(JUDGE_TEMPLATE, { truth, stated }))];
  return { messages, role: "judge", room: JUDGE_ROOM };
}

const VERDICT = /^(?:(correct|true|yes)|incorrect|not correct|wrong|false|no)\.?$/i;
const LAST_LINE = /^[#* ]{0,8}(?:(?:final )?verdict\*{0,2}:)?[*" ]{0,8}([a-z]{2,9}(?: correct)?)[*". ]{0,8}$/i;

/** `correct` or `incorrect`, from a `verdict` field or a last line that says nothing else; otherwise null. */
export function readVerdict(reply: ReplyText): Answer | null {
  const text = reply.text.trimEnd();
  const start = text.lastIndexOf("\n") + 1;
  const inProse = !reply.cutOff && (findObjects(text).at(-1)?.end ?? 0) <= start;
  const word = inProse ? LAST_LINE.exec(text.slice(start))?.[1] : undefined;
  const onLine = word !== undefined && VERDICT.test(word);
  const found = onLine ? { text: word, start, end: text.length } : fieldValues(reply, ["verdict"]).at(-1);
  const match = found && VERDICT.exec(found.text);
  if (!match) return null;
  return { text: match[1] ? "correct" : "incorrect", start: found.start, end: found.end, strict: !onLine };
}
