/** Tree of Thoughts on the Game of 24, breadth first. No program checks the model's arithmetic or the numbers that it says are left. */

import type { Method } from "../../../core/method.ts";
import type { Completion, ReplyText } from "../../../core/request.ts";
import { memo } from "../../../memo.ts";
import { countSetting, sample, temperatureSetting } from "../../../methods/sampling.ts";
import { cutInLine, replyLines } from "../../../tasks/answers/reply-lines.ts";
import { EXAMPLE_SEED, fewShot } from "../styles.ts";
import { TARGET } from "../tasks/game24/search.ts";
import { GAME24_EXAMPLES, game24, game24Examples, makes24 } from "../tasks/game24/task.ts";
import { readJudgement, THOUGHT_ROOM, totSearch } from "./tot.ts";
import { askFinish, askNumbers, askVerify, totExamples } from "./tot-game24-examples.ts";

const FOLDER = "search/tot-game24/";

const VALUES = { sure: 20, likely: 1, impossible: 0.001 };
const JUDGEMENTS = ["sure", "likely", "impossible"] as const;

/** Several times the length of a real step. */
const MAX_STEP_CHARACTERS = 200;

interface State {
  readonly steps: readonly string[];
  /** The numbers that the model says are left, in rising order. */
  readonly left: string;
}

/** Lines such as `10 - 4 = 6 (left: 5 6 6)`, each once. */
export function readSteps(reply: ReplyText): { step: string; left: string }[] {
  const steps = new Map<string, string>();
  for (const { text, end } of replyLines(reply.text)) {
    if (text.length > MAX_STEP_CHARACTERS || cutInLine(reply, end)) continue;
    const line = text.replaceAll("**", "").replace(/^(?:[-*•]|\d+[.)]) +/, "");
    const [, step, rest] = /^([^=]*\d[^=]*=[^=a-z]*\d)[^a-z\d]*(?:left|remaining):?([-\d./, ]+)/i.exec(line) ?? [];
    const left = rest?.match(/-?\d+(?:[./]\d+)?/g)?.sort((a, b) => Number.parseFloat(a) - Number.parseFloat(b));
    if (left) steps.set(`${step} (left: ${left.join(" ")})`, left.join(" "));
  }
  return Array.from(steps, ([step, left]) => ({ step, left }));
}

export const game24Tot: Method<typeof game24> = {
  ...totSearch(game24, FOLDER),
  settings: () => ({
    ...EXAMPLE_SEED,
    keep: countSetting(5),
    votes: countSetting(3),
    temperature: temperatureSetting(0.7),
  }),
  async run({ task, problem, ask, prompts, data, setting }) {
    const examples = totExamples(await game24Examples({ data, setting }, GAME24_EXAMPLES));
    const request = (kind: keyof typeof examples, question: string) => ({
      messages: fewShot(prompts.render(`${FOLDER}${kind}`), examples[kind], question),
      temperature: setting("temperature"),
      room: THOUGHT_ROOM,
    });

    const values = new Map<string, Promise<number>>();
    /** The `keep` candidates with the highest values, the earlier first in a tie. Each question is asked once. */
    async function select<T>(candidates: readonly T[], kind: "value" | "verify", question: (one: T) => string) {
      const judge = async (asked: string) => {
        const replies = await sample(ask, request(kind, asked), setting("votes"));
        const words = replies.flatMap((reply) => readJudgement(reply, JUDGEMENTS) ?? []);
        // Sorted, so that equal judgements in another order give exactly the same sum.
        return words.sort().reduce((sum, word) => sum + VALUES[word], 0);
      };
      const valued = candidates.map(async (candidate) => {
        const asked = question(candidate);
        return { candidate, value: await memo(values, asked, () => judge(asked)) };
      });
      const ranked = (await Promise.all(valued)).sort((a, b) => b.value - a.value);
      return ranked.slice(0, setting("keep")).map(({ candidate }) => candidate);
    }

    const numbers = problem.numbers.join(" ");
    let states: State[] = [{ steps: [], left: numbers }];
    let replies: Completion[] = [];
    /** States with the same question are sampled apart, as separate calls would be. */
    const askEach = (kind: "propose" | "finish", questions: readonly string[]) =>
      Promise.all(
        questions.map((question, at) => {
          const repeats = questions.slice(0, at).filter((earlier) => earlier === question).length;
          return ask({ ...request(kind, question), sample: repeats });
        }),
      );

    for (let depth = 1; depth < problem.numbers.length && states.length > 0; depth++) {
      const questions = states.map(({ left }) => askNumbers(left));
      replies = await askEach("propose", questions);
      const children = replies.flatMap((reply, at) =>
        readSteps(reply).map(({ step, left }) => ({ steps: [...(states[at]?.steps ?? []), step], left })),
      );
      states = await select(children, "value", ({ left }) => askNumbers(left));
    }

    const won = states.filter(({ left }) => Number(left) === TARGET).map(({ steps }) => askFinish(numbers, steps));
    if (won.length > 0) replies = await askEach("finish", won);
    const answers = (won.length > 0 ? replies : []).flatMap((reply) => {
      const answer = task.read(reply, problem);
      return answer ? { reply, expression: answer.text } : [];
    });
    const finalists = await select(answers, "verify", ({ expression }) => askVerify(numbers, `${expression} = 24`));
    const stopped = (won.length > 0 || states.length === 0) && replies.every((reply) => reply.cutOff);
    return {
      ...(finalists[0]?.reply ?? { text: "", cutOff: stopped }),
      notes: { finalists: finalists.map(({ expression }) => expression) },
    };
  },
  // Tree of Thoughts counts an item as solved when any finalist is right. The outcome here is the top one's.
  measure({ notes }, { problem }) {
    const finalists = Array.isArray(notes?.finalists) ? notes.finalists : [];
    return { any_finalist_correct: finalists.some((expression) => makes24(String(expression), problem)) };
  },
};
