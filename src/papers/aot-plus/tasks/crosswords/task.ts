/** 5×5 crosswords with no black squares: ten clues, such as `h2. An engine`, and a grid of 25 letters. */

import { z } from "zod";
import type { DataSource } from "../../../../core/request.ts";
import { ANSWER_LEAD } from "../../../../core/task.ts";
import { seeded } from "../../../../random.ts";
import { exampleSource } from "../../styles.ts";
import { searchTask } from "../search-task.ts";
import { type Grid, readGrid, SIDE, SLOTS, showGrid, wordAt } from "./grid.ts";
import { type CrosswordProblem, type Lexicon, type Puzzle, solveCrossword } from "./search.ts";

const TEST_FILE = "princeton-nlp/tree-of-thought-llm/src/tot/data/crosswords/mini0505_0_100_5.json";
const ALL_FILE = "princeton-nlp/tree-of-thought-llm/src/tot/data/crosswords/mini0505.json";

/** The test set is every fifth of the first hundred puzzles. The later ones are spare. */
const FIRST_SPARE = 100;

export const CROSSWORD_EXAMPLES = 2;
/** The spare puzzles that share no word with a test puzzle. */
const CLEAN_PUZZLES = 14;

const Puzzles = z.array(
  z.tuple([z.array(z.string()).length(SLOTS.length), z.array(z.string().regex(/^[A-Z]$/)).length(SIDE * SIDE)]),
);

async function readPuzzles(data: DataSource, file: string): Promise<Puzzle[]> {
  const rows = Puzzles.parse(JSON.parse(await data.read(file)));
  return rows.map(([clues, letters]) => ({ clues, solution: letters.join("") }));
}

const wordsOf = ({ solution }: Puzzle) => SLOTS.map((slot) => wordAt(solution, slot));

/** The puzzles and words that prompts may show. Most spare puzzles share a word with a test puzzle, and are left out. */
async function spareMaterial(data: DataSource): Promise<{ puzzles: Puzzle[]; lexicon: Lexicon }> {
  const tested = new Set((await readPuzzles(data, TEST_FILE)).flatMap(wordsOf));
  const spare = (await readPuzzles(data, ALL_FILE)).slice(FIRST_SPARE);
  const lexicon = new Map<string, string>();
  for (const puzzle of spare) {
    wordsOf(puzzle).forEach((word, index) => {
      if (!tested.has(word)) lexicon.set(word, `${lexicon.get(word) ?? ""} ${puzzle.clues[index]}`);
    });
  }
  return { puzzles: spare.filter((puzzle) => wordsOf(puzzle).every((word) => lexicon.has(word))), lexicon };
}

export const crosswordExamples = exampleSource(async (seed, count, data) => {
  const { puzzles, lexicon } = await spareMaterial(data);
  const chosen = seeded("crosswords", seed).shuffle(puzzles).slice(0, count);
  return chosen.map((puzzle, index) => solveCrossword(puzzle, lexicon, [seed, index]));
});

export const crosswords = searchTask<CrosswordProblem, Grid>({
  name: "crosswords",
  family: "search",
  traits: { scores: ["letters", "words"], mainScore: "words" },
  files: [TEST_FILE, ALL_FILE],
  async load(data) {
    return (await readPuzzles(data, TEST_FILE)).map(({ clues, solution }, id) => {
      return { id, problem: { clues }, expected: showGrid(solution), key: solution };
    });
  },
  read: readGrid,
  extraction: { lead: `${ANSWER_LEAD}\n`, stop: ["\n\n"] },
  check(answer, { key }) {
    const grid = answer.text.replace(/\s/g, "");
    const letters = [...key].filter((letter, cell) => grid[cell] === letter).length / key.length;
    const words = SLOTS.filter((slot) => wordAt(grid, slot) === wordAt(key, slot)).length / SLOTS.length;
    return { correct: grid === key, score: words, details: { letters, words } };
  },
  examples: crosswordExamples,
  exampleCount: { default: CROSSWORD_EXAMPLES, max: CLEAN_PUZZLES },
  values: ({ clues }) => ({ across: clues.slice(0, SIDE), down: clues.slice(SIDE) }),
  async solve({ id, problem, key }, data) {
    return solveCrossword({ ...problem, solution: key }, (await spareMaterial(data)).lexicon, ["item", id]);
  },
});
