import type { MethodContext, Request } from "../../core/method.ts";
import { CLOSE_OBJECT, laterKey, OPEN_STRING, openingKey } from "../../tasks/answers/scaffold.ts";
import type { PatternTask } from "../../tasks/pattern/types.ts";

export type Context = MethodContext<PatternTask>;
export type Plan = NonNullable<Request["plan"]>;

/** The ends of a string that may have quotes inside it. */
const STRING_ENDS = ['",\n', '"\n', "\n}"];

const forced = (text: string) => ({ kind: "forced", text }) as const;

/** After a key: the model writes the answer, and the object is closed for it. */
export function answerValue({ task, problem }: Context): Plan {
  const texts = [problem.input, ...problem.demonstrations.map(({ output }) => output)];
  const quotes = texts.some((text) => text.includes('"'));
  const bracket = task.answers === "list" || task.answers === "grid" ? "[" : "";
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

/** A rationale, then the answer; undefined in the free format. */
export function reasonedPlan(context: Context, key: string, answerKey = "answer"): Plan | undefined {
  return context.replyFormat === "scaffold" ? [...rationaleThen(key, answerKey), ...answerValue(context)] : undefined;
}

/** The answer alone. Both formats score the expected answer after the same text. */
export function directPlan(context: Context): Plan {
  const lead = openingKey("answer");
  return context.replyFormat === "scaffold"
    ? [forced(lead), { kind: "score-answer" }, ...answerValue(context)]
    : [{ kind: "score-answer", lead }, { kind: "generate" }];
}
