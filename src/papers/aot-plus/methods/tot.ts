/** What the three searches of Tree of Thoughts share. */

import type { ReplyText } from "../../../core/request.ts";
import type { Task } from "../../../core/task.ts";
import { lastLine } from "../../../tasks/answers/reply-lines.ts";

/** The name and scope of the search for the task `own`, whose templates are in `folder`. */
export const totSearch = <Own extends Task>(own: Own, folder: string) => ({
  name: "tot-search",
  suited: "game24, crosswords and writing",
  suits: (task: Task): task is Own => task === own,
  templates: () => [folder],
});

/** For a list of proposals, a plan, a vote or a short evaluation. The authors' code allows 1,000 tokens. */
export const THOUGHT_ROOM = 1024;

/** The one of `words` that the reply's last line holds. A line with several, or with a denial of one, says nothing. */
export function readJudgement<Word extends string>(reply: ReplyText, words: readonly Word[]): Word | undefined {
  const line = lastLine(reply).toLowerCase();
  const said: readonly string[] = line.match(/[a-z]+/g) ?? [];
  const [word, other] = words.filter((one) => said.includes(one));
  return word === undefined || other !== undefined || said[said.indexOf(word) - 1] === "not" ? undefined : word;
}
