import type { Form, Question } from "../../core/form.ts";
import type { Prompts } from "../../core/prompts.ts";
import type { Plan, PromptContext } from "../../core/request.ts";
import { joinText, labelled } from "../../core/text.ts";
import type { AnswerKind } from "../answers/answer-kinds.ts";
import { CLOSE_OBJECT, laterKey, OPEN_STRING, openingKey } from "../answers/scaffold.ts";
import { redact } from "../redact.ts";
import { rationaleOf } from "./rationale.ts";
import type { PatternProblem } from "./types.ts";

/** The ends of a string that may have quotes inside it. */
const STRING_ENDS = ['",\n', '"\n', "\n}"];

const forced = (text: string) => ({ kind: "forced", text }) as const;

/** After a key: the model writes the answer, and the object is closed for it. */
export function answerValue(problem: PatternProblem, answers: AnswerKind): Plan {
  const texts = [problem.input, ...problem.demonstrations.map(({ output }) => output)];
  const quotes = texts.some((text) => text.includes('"'));
  const bracket = answers === "list" || answers === "grid" ? "[" : "";
  return [
    forced(OPEN_STRING + bracket),
    { kind: "generate", stop: quotes ? STRING_ENDS : ['"', "\n}"] },
    forced(CLOSE_OBJECT),
  ];
}

/** After a key: the model writes text of any form, and the object is closed for it. */
export function textValue(): Plan {
  return [forced(OPEN_STRING), { kind: "generate", stop: STRING_ENDS }, forced(CLOSE_OBJECT)];
}

/** Opens the object, has the model write a string under `key`, and writes the key that follows. */
export function rationaleThen(key: string, nextKey: string): Plan {
  return [
    forced(openingKey(key) + OPEN_STRING),
    { kind: "generate", stop: [...STRING_ENDS, `", "${nextKey}"`] },
    forced(`"${laterKey(nextKey)}`),
  ];
}

/** As `rationaleThen`, with a list of numbers in place of the string. */
function listThen(key: string, nextKey: string): Plan {
  return [forced(`${openingKey(key)} [`), { kind: "generate", stop: ["]", '"', "}"] }, forced(`]${laterKey(nextKey)}`)];
}

function questionOf(folder: string, problem: PatternProblem, prompts: Prompts): Question {
  const description = prompts.render(`${folder}description`, { description: problem.description ?? "" });
  const listed = prompts.render(`${folder}demonstrations`, { demonstrations: problem.demonstrations });
  const demonstrations = labelled("demonstrations", listed.content.trimEnd());
  const query = prompts.render(`${folder}query`, {
    input: labelled("problem", problem.input),
    number: problem.demonstrations.length + 1,
  });
  return { description, demonstrations, query, whole: joinText([description, demonstrations, query], "\n\n") };
}

/** The question is worded by the templates in `folder`, and the reply is a JSON object. */
export function patternForm(folder: string, answers: AnswerKind): Form<PatternProblem> {
  const isScaffolded = ({ replyFormat }: PromptContext): boolean => replyFormat === "scaffold";
  const answerAfter = (text: string, context: PromptContext<PatternProblem>): Plan => [
    forced(text),
    { kind: "score-answer" },
    ...(isScaffolded(context) ? answerValue(context.problem, answers) : [{ kind: "generate" } as const]),
  ];
  return {
    folder: "pattern/methods",
    question: (problem, prompts) => questionOf(folder, problem, prompts),
    // Both formats score the expected answer after the same text.
    directPlan: (context) =>
      isScaffolded(context)
        ? answerAfter(openingKey("answer"), context)
        : [{ kind: "score-answer", lead: openingKey("answer") }, { kind: "generate" }],
    reasonedPlan(context, key, value = "text") {
      const rationale = (value === "list" ? listThen : rationaleThen)(key, "answer");
      return isScaffolded(context) ? [...rationale, ...answerValue(context.problem, answers)] : undefined;
    },
    forcedPlan: (context, { key, json }) => answerAfter(`${openingKey(key)} ${json}${laterKey("answer")}`, context),
    rationaleOf: (reply, problem) => rationaleOf(reply, problem, answers),
    redact: (text, answer) => redact(answers, text, answer),
  };
}
