import type { SearchSpace } from "../../traces/walk.ts";
import type { Worked } from "../../traces/worked.ts";
import { FALSE_BEATS, STORIES, type Story } from "./stories.ts";

export interface WritingProblem {
  /** The sentence that must end each paragraph. */
  readonly endings: readonly string[];
}

/** A thread, then a beat for each paragraph so far. */
export type Outline = readonly string[];

function spaceOf({ thread, paragraphs }: Story): SearchSpace<Outline, string> {
  const solution = [thread, ...paragraphs.map(({ beat }) => beat)];
  const onCourse = (outline: Outline) => outline.every((part, at) => part === solution[at]);
  const name = (at: number) => (at === 0 ? "thread" : `paragraph ${at}`);
  return {
    start: [],
    solution,
    moves(outline) {
      if (outline.length === 0) return STORIES.map((story) => story.thread);
      if (outline.length === solution.length) return [];
      // A first paragraph has no story to break yet.
      const wrong = outline.length > 1 ? [...FALSE_BEATS.keys()].filter((beat) => !outline.includes(beat)) : [];
      return [...(onCourse(outline) ? solution.slice(outline.length, outline.length + 1) : []), ...wrong];
    },
    apply: (outline, part) => [...outline, part],
    isGoal: (outline) => outline.length === solution.length && onCourse(outline),
    describeMove: (part, outline) => `${name(outline.length)}: ${part}`,
    describeState(outline) {
      const next = paragraphs[Math.max(outline.length - 1, 0)];
      const plan = outline.map((part, at) => `${name(at)}: ${part}`);
      return [...plan, next ? `next ending: "${next.ending}"` : "no ending is left"].join("; ");
    },
    estimate: (outline) => solution.length - outline.length,
    reason: ({ length }) =>
      length === 0
        ? "One thread has to give all four endings a cause."
        : `Paragraph ${length} must lead to ending ${length}${length > 1 ? " and follow from the one before" : ""}.`,
    whyAbandon(outline) {
      if (outline[0] !== thread) return "That thread gives these endings no cause; they would have to be forced in.";
      return FALSE_BEATS.get(outline.at(-1) ?? "");
    },
  };
}

export function solveWriting(
  story: Story,
  seed: readonly (string | number)[],
): Worked<WritingProblem, Outline, string> {
  return {
    problem: { endings: story.paragraphs.map(({ ending }) => ending) },
    space: spaceOf(story),
    walk: { seed },
    frame: ["Passage:\n", ""],
    answer: story.paragraphs.map(({ lead, ending }) => `${lead} ${ending}`).join("\n\n"),
  };
}
