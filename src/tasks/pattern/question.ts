import type { Prompts } from "../../core/prompts.ts";
import { joinText, type LabelledText, labelled } from "../../core/text.ts";
import type { PatternProblem, PatternTask } from "./types.ts";

/** The parts of a question. Methods reorder them and leave some out. */
export interface Question {
  readonly description: LabelledText;
  readonly demonstrations: LabelledText;
  readonly query: LabelledText;
  /** All three, in that order. */
  readonly whole: LabelledText;
}

export function poseQuestion(task: PatternTask, problem: PatternProblem, prompts: Prompts): Question {
  const folder = `pattern/tasks/${task.wording}`;
  const description = prompts.render(`${folder}/description`, { description: problem.description ?? "" });
  const listed = prompts.render(`${folder}/demonstrations`, { demonstrations: problem.demonstrations });
  const demonstrations = labelled("demonstrations", listed.content.trimEnd());
  const query = prompts.render(`${folder}/query`, {
    input: labelled("problem", problem.input),
    number: problem.demonstrations.length + 1,
  });
  return { description, demonstrations, query, whole: joinText([description, demonstrations, query], "\n\n") };
}
