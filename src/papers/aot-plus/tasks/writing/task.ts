/** Creative writing: a coherent passage of four paragraphs, which end in four given, unrelated sentences. */

import { message } from "../../../../core/text.ts";
import { CotlabError } from "../../../../errors.ts";
import { sample } from "../../../../methods/sampling.ts";
import { seeded } from "../../../../random.ts";
import { exampleSource } from "../../styles.ts";
import { searchTask } from "../search-task.ts";
import { endsWith, MAX_MARK, readMark, readPassage } from "./reply.ts";
import { solveWriting, type WritingProblem } from "./search.ts";
import { STORIES } from "./stories.ts";

const FILE = "princeton-nlp/tree-of-thought-llm/src/tot/data/text/data_100_random_text.txt";

const PARAGRAPHS = 4;

/** As in Tree of Thoughts: the mean of five sampled marks. */
const JUDGING = { samples: 5, temperature: 0.7, room: 1024 };

/** After an end mark, or after one of the file's two "sentences" that have none. */
const SENTENCE_BREAK = /(?<=[.!?]|Instead of a bachelorette party|The heat(?= [A-Z])) +/;

export const writing = searchTask<WritingProblem, null>({
  name: "writing",
  family: "search",
  traits: { scores: ["score"], mainScore: "score" },
  files: [FILE],
  judged: true,
  async load(data) {
    return (await data.read(FILE))
      .trimEnd()
      .split("\n")
      .map((line, id) => {
        const endings = line.trim().split(SENTENCE_BREAK);
        if (endings.length !== PARAGRAPHS) {
          throw new CotlabError(`${FILE}, line ${id + 1}: found ${endings.length} sentences, not ${PARAGRAPHS}.`);
        }
        return { id, problem: { endings }, expected: endings.join("\n\n"), key: null };
      });
  },
  read: readPassage,
  extraction: { lead: "\n\nPassage:\n" },
  async check({ text }, { problem: { endings } }, { judge, prompts }) {
    const paragraphs = text.split("\n\n");
    const right = endings.filter((ending, at) => endsWith(paragraphs[at] ?? "", ending)).length;
    const { samples, ...settings } = JUDGING;
    const messages = [message("user", prompts.render("search/writing/judge", { passage: text }))];
    const marks = (await sample(judge, { messages, ...settings }, samples)).map(readMark);
    const read = marks.filter((mark) => mark !== null);
    const coherence = read.length > 0 ? read.reduce((sum, mark) => sum + mark) / read.length : null;
    return {
      correct: paragraphs.length === endings.length && right === endings.length,
      // With no mark there is no score. Reports leave this 0 out of the mean, by `verdict_unreadable`.
      score: (coherence ?? 0) / MAX_MARK,
      details: { endings: right, coherence, marks, verdict_unreadable: coherence === null },
    };
  },
  examples: exampleSource(async (seed, count) =>
    seeded("writing", seed).shuffle(STORIES).slice(0, count).map(solveWriting),
  ),
  exampleCount: { default: 2, max: STORIES.length },
});
