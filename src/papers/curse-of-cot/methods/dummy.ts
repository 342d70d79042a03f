/** Dummy rationales: text that means nothing for the task and only sets the answer apart from the demonstrations. */

import type { Method } from "../../../core/method.ts";
import { UsageError } from "../../../errors.ts";
import { DIRECT_ROOM, DIRECT_TEMPLATE } from "../../../methods/pattern/direct.ts";
import { ANY_PATTERN_TASK, promptFrom } from "../../../methods/pattern/prompt.ts";
import { answerValue, type Context, directPlan, type Plan } from "../../../methods/pattern/reply-plan.ts";
import { locateAnswer } from "../../../tasks/answers/read-answer.ts";
import { laterKey, openingKey } from "../../../tasks/answers/scaffold.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";
import { DUMMY_TEXTS, type DummyText } from "./dummy-texts.ts";

type Placement = Pick<Method<PatternTask>, "templates" | "forces" | "run" | "measure">;

const GIVEN = (): { dummy_produced: true } => ({ dummy_produced: true });

/** The model is asked to write the text, which it may refuse or botch. */
function inResponse(dummy: DummyText, count: number): Placement {
  const template = `pattern/methods/${dummy.name}`;
  return {
    templates: () => [template],
    run: (context) =>
      context.ask({
        messages: promptFrom(context, template, { count }),
        plan: context.replyFormat === "scaffold" ? [...dummy.scaffold, ...answerValue(context)] : undefined,
        room: DIRECT_ROOM + count * dummy.tokensEach,
      }),
    async measure(reply, item, task, data) {
      // Text after the answer adds no distance.
      const before = reply.text.slice(0, locateAnswer(reply, item.problem, task.answers)?.from);
      return { dummy_produced: dummy.isIn(before, await dummy.write(count, data)) };
    },
  };
}

/** The text follows the question, and the answer is direct. */
function inPrompt(dummy: DummyText, count: number): Placement {
  const template = `pattern/methods/${dummy.name}-in-prompt`;
  return {
    templates: () => [template, DIRECT_TEMPLATE],
    async run(context) {
      const text = await dummy.write(count, context.data);
      return context.ask({
        messages: promptFrom(context, [template, DIRECT_TEMPLATE], { count, text }),
        plan: directPlan(context),
        room: DIRECT_ROOM,
      });
    },
    measure: GIVEN,
  };
}

/** The same prompt as in the response, but the text is written for the model. */
function forced(dummy: DummyText, count: number): Placement {
  const template = `pattern/methods/${dummy.name}`;
  const rest = (context: Context): Plan =>
    context.replyFormat === "scaffold" ? answerValue(context) : [{ kind: "generate" }];
  return {
    templates: () => [template],
    forces: true,
    async run(context) {
      const value = dummy.asJson(await dummy.write(count, context.data));
      const text = `${openingKey(dummy.key)} ${value}${laterKey("answer")}`;
      return context.ask({
        messages: promptFrom(context, template, { count }),
        plan: [{ kind: "forced", text }, { kind: "score-answer" }, ...rest(context)],
        room: DIRECT_ROOM,
      });
    },
    measure: GIVEN,
  };
}

const PLACEMENTS = new Map([
  [undefined, inResponse],
  ["in-prompt", inPrompt],
  ["forced", forced],
]);

/** The method for a name such as `sonnets:4` or `countdown:100:forced`; undefined when the name is not a dummy's. */
export function dummyMethod(spec: string): Method | undefined {
  const [name, digits = "", where, ...extra] = spec.split(":");
  const dummy = DUMMY_TEXTS.find((candidate) => candidate.name === name);
  if (dummy === undefined) return undefined;
  const count = Number(digits);
  const place = PLACEMENTS.get(where);
  if (!/^[1-9]\d*$/.test(digits) || count > dummy.max || place === undefined || extra.length > 0) {
    throw new UsageError(
      `"${spec}" is not a method. Write ${name}:N, ${name}:N:in-prompt or ${name}:N:forced, with N from 1 to ${dummy.max}.`,
    );
  }
  const method: Method<PatternTask> = { name: spec, ...ANY_PATTERN_TASK, ...place(dummy, count) };
  return method;
}
