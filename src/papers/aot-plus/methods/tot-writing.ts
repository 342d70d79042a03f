/** Tree of Thoughts on creative writing: sample plans and vote, then sample passages from the best and vote again. */

import type { Method } from "../../../core/method.ts";
import type { Completion, ReplyText } from "../../../core/request.ts";
import { message } from "../../../core/text.ts";
import { countSetting, sample, temperatureSetting, winner } from "../../../methods/sampling.ts";
import { writing } from "../tasks/writing/task.ts";
import { THOUGHT_ROOM, totSearch } from "./tot.ts";

const FOLDER = "search/tot-writing/";

const VOTE =
  /\b(?:best|most promising)(?: (?:choice|plan|passage|one))?(?: ?:| is:?)\s{0,4}(?:choice |#)?(\d{1,4})\b/gi;

/** The index of the last choice that a reply calls the best; undefined if it names none of the `choices`. */
export function readVote({ text, cutOff }: ReplyText, choices: number): number | undefined {
  const number = Number([...text.replaceAll("*", "").matchAll(VOTE)].at(-1)?.[1]);
  return !cutOff && number >= 1 && number <= choices ? number - 1 : undefined;
}

export const writingTot: Method<typeof writing> = {
  ...totSearch(writing, FOLDER),
  settings: () => ({ samples: countSetting(5), votes: countSetting(5), temperature: temperatureSetting(1) }),
  async run({ task, problem, ask, prompts, setting }) {
    const brief = prompts.render(`${FOLDER}task`, { endings: problem.endings }).content;
    const request = (template: string, values: Record<string, string | string[]>) => ({
      messages: [message("user", prompts.render(`${FOLDER}${template}`, { task: brief, ...values }))],
      temperature: setting("temperature"),
      room: THOUGHT_ROOM,
    });

    /** Among the replies that `read` accepts, the one with the most votes; the first if no vote can be read. */
    async function elect(noun: string, replies: Completion[], read: (reply: Completion) => string | undefined) {
      const standing = replies.filter((reply) => read(reply));
      if (standing.length < 2) return standing[0];
      const ballot = request("vote", { noun, choices: standing.map((reply) => read(reply) ?? "") });
      const votes = await sample(ask, ballot, setting("votes"));
      const chosen = votes.map((vote) => readVote(vote, standing.length));
      return standing[winner(chosen) ?? 0];
    }

    const plans = await sample(ask, request("plan", {}), setting("samples"));
    const plan = await elect("plan", plans, ({ text, cutOff }) => (cutOff ? undefined : text.trim()));
    if (plan === undefined) return { text: "", cutOff: plans.some(({ cutOff }) => cutOff) };
    const passages = await sample(ask, request("passage", { plan: plan.text.trim() }), setting("samples"));
    return (await elect("passage", passages, (reply) => task.read(reply, problem)?.text)) ?? passages[0];
  },
};
