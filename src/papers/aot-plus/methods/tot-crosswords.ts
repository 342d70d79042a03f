/** Tree of Thoughts on crosswords, depth first. The program keeps the grid; only the model judges the words. */

import type { Method } from "../../../core/method.ts";
import type { ReplyText } from "../../../core/request.ts";
import { message } from "../../../core/text.ts";
import { memo } from "../../../memo.ts";
import { countSetting, sample, temperatureSetting } from "../../../methods/sampling.ts";
import { EXAMPLE_SEED, type Exchange, fewShot } from "../styles.ts";
import {
  BLANK,
  EMPTY_GRID,
  fits,
  type Grid,
  lettersIn,
  place,
  SLOTS,
  type Slot,
  showGrid,
  spell,
  wordAt,
} from "../tasks/crosswords/grid.ts";
import type { Entry } from "../tasks/crosswords/search.ts";
import { CROSSWORD_EXAMPLES, crosswordExamples, crosswords } from "../tasks/crosswords/task.ts";
import { readJudgement, THOUGHT_ROOM, totSearch } from "./tot.ts";

const FOLDER = "search/tot-crosswords/";

/** In tenths, so that sums are exact and ties are ties. */
const CONFIDENCE: Readonly<Record<string, number>> = { certain: 10, high: 5, medium: 2, low: 1 };

/** With fewer letters than this, nearly any slot can still be filled, and the model is not asked. */
const MIN_JUDGED_LETTERS = 2;

const PROPOSAL = /\b([hv][1-5])[.:] ?([a-z]{5}) ?\((certain|high|medium|low)\)/gi;

/** Lines such as `h2. MOTOR (high)`, by their summed confidence over all replies. */
export function rankProposals(replies: readonly ReplyText[]): Entry[] {
  const proposals = new Map<string, Entry & { weight: number }>();
  for (const { text } of replies) {
    for (const [, name = "", letters = "", confidence = ""] of text.replaceAll("*", "").matchAll(PROPOSAL)) {
      const slot = SLOTS.find((one) => one.name === name.toLowerCase());
      const word = letters.toUpperCase();
      const key = `${slot?.name} ${word}`;
      const weight = (proposals.get(key)?.weight ?? 0) + (CONFIDENCE[confidence.toLowerCase()] ?? 0);
      if (slot) proposals.set(key, { slot, word, weight });
    }
  }
  return [...proposals.values()].sort((a, b) => b.weight - a.weight);
}

const askValue = (clue: string | undefined, pattern: string) => `Clue: ${clue}\nLetters: ${spell(pattern)}`;

/** From each example puzzle: a word that is nearly there, one with too few letters to tell, and another clue's word. */
function valueExamples(examples: Awaited<ReturnType<typeof crosswordExamples>>): Exchange[] {
  return examples.flatMap(({ problem, solution }) =>
    solution.slice(0, 3).map(({ slot, word }, kind): Exchange => {
      const clue = problem.clues[slot.index];
      if (kind === 0) return [askValue(clue, `${word.slice(0, 3)}${BLANK}${word.slice(4)}`), `${word} fits.\nsure`];
      if (kind === 1) {
        const reply = "No word comes to mind yet, but these letters leave many open.\nmaybe";
        return [askValue(clue, word.slice(0, 2) + BLANK.repeat(3)), reply];
      }
      const other = solution[0]?.word ?? word;
      return [askValue(clue, other), `The letters spell ${other}, which does not mean that.\nimpossible`];
    }),
  );
}

export const crosswordsTot: Method<typeof crosswords> = {
  ...totSearch(crosswords, FOLDER),
  settings: () => ({
    ...EXAMPLE_SEED,
    samples: countSetting(8),
    children: countSetting(3),
    states: countSetting(100),
    temperature: temperatureSetting(0.7),
  }),
  async run({ problem: { clues }, ask, prompts, data, setting }) {
    const examples = valueExamples(await crosswordExamples({ data, setting }, CROSSWORD_EXAMPLES));
    const decoding = { temperature: setting("temperature"), room: THOUGHT_ROOM };
    const judged = new Map<string, Promise<boolean>>();
    let deepest = { grid: EMPTY_GRID, depth: 0 };
    let states = 0;
    let cutOff = false;

    async function propose(grid: Grid, entered: readonly Slot[]): Promise<Entry[]> {
      const describe = (slots: readonly Slot[]) =>
        slots.map((slot) => ({ name: slot.name, clue: clues[slot.index] ?? "", letters: spell(wordAt(grid, slot)) }));
      const open = SLOTS.filter((slot) => !entered.includes(slot));
      const filled = describe(SLOTS.filter((slot) => entered.includes(slot)));
      const prompt = prompts.render(`${FOLDER}propose`, { grid: showGrid(grid), open: describe(open), filled });
      const replies = await sample(ask, { messages: [message("user", prompt)], ...decoding }, setting("samples"));
      cutOff = replies.every((reply) => reply.cutOff);
      return rankProposals(replies).filter(({ slot, word }) => open.includes(slot) && fits(word, wordAt(grid, slot)));
    }

    async function isHopeless(grid: Grid): Promise<boolean> {
      const slots = SLOTS.filter((slot) => lettersIn(wordAt(grid, slot)) >= MIN_JUDGED_LETTERS);
      const verdicts = slots.map((slot) => {
        const question = askValue(clues[slot.index], wordAt(grid, slot));
        return memo(judged, question, async () => {
          const reply = await ask({
            messages: fewShot(prompts.render(`${FOLDER}value`), examples, question),
            ...decoding,
          });
          return readJudgement(reply, ["sure", "maybe", "impossible"]) === "impossible";
        });
      });
      return (await Promise.all(verdicts)).includes(true);
    }

    const finished = () => states === setting("states") || deepest.depth === SLOTS.length;

    async function visit(grid: Grid, entered: readonly Slot[]): Promise<void> {
      for (const { slot, word } of (await propose(grid, entered)).slice(0, setting("children"))) {
        const child = place(grid, slot, word);
        states++;
        // A state counts before it is judged, so the deepest may be one that was then pruned.
        if (entered.length >= deepest.depth) deepest = { grid: child, depth: entered.length + 1 };
        if (!finished() && !(await isHopeless(child))) await visit(child, [...entered, slot]);
        if (finished()) return;
      }
    }

    await visit(EMPTY_GRID, []);
    const notes = { states, depth: deepest.depth };
    if (states === 0) return { text: "", cutOff, notes };
    return { text: `Answer:\n${showGrid(deepest.grid)}`, cutOff: false, notes };
  },
  measure: ({ notes }) => notes ?? {},
};
