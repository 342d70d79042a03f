import type { Method } from "../../../core/method.ts";
import type { ReplyText } from "../../../core/request.ts";
import type { Answer, Grader } from "../../../core/task.ts";
import type { Json, JsonObject } from "../../../json.ts";
import type { InputResult } from "../../../sandbox/protocol.ts";
import { runPython } from "../../../sandbox/python.ts";
import { shown, writeValue } from "../../../tasks/answers/answer-kinds.ts";
import { fieldValues, findObjects, type ReplyObject } from "../../../tasks/answers/objects.ts";
import { findProgram } from "../../../tasks/answers/program-text.ts";
import { formPrompt, formTemplates } from "../../../tasks/form.ts";
import { rationaleThen, textValue } from "../../../tasks/pattern/form.ts";
import { isPatternTask, type PatternKey, type PatternProblem, type PatternTask } from "../../../tasks/pattern/types.ts";
import { JUDGE_TEMPLATE, judgeRequest, readVerdict } from "../tasks/rule-judge.ts";

const PATTERN_KEYS = ["pattern", "function", "rules", "rule"];
const PATTERN_LINE = /^[#* ]{0,8}(?:pattern|rules?)\*{0,2}:\*{0,2}/gim;

const isInside = ({ start, end }: ReplyObject, at: number): boolean => start < at && at < end;

/** The last value under one of the keys. It is strict under the key that the prompt asks for. */
function patternField(reply: ReplyText): Answer | undefined {
  const field = fieldValues(reply, PATTERN_KEYS).at(-1);
  if (field === undefined) return undefined;
  const { text, from, start, end } = field;
  return { text, start, end, strict: reply.text.slice(from, start).includes('"pattern"') };
}

/** Models often name the function in the object and write it in a block outside. */
function readProgram(reply: ReplyText): Answer | null {
  const field = patternField(reply);
  const code = field && findProgram(field.text.replace(/^lambda\b/, "rule = lambda"))?.code;
  if (code) return { ...field, text: code };
  // Python's own dictionaries look like objects, so the program is sought in the whole text.
  const program = reply.cutOff ? null : findProgram(reply.text);
  const quoted = program && findObjects(reply.text).some((object) => isInside(object, program.start));
  return program && !quoted ? { text: program.code, start: program.start, end: program.end, strict: false } : null;
}

function readRules(reply: ReplyText): Answer | null {
  const field = patternField(reply);
  if (field) return field;
  const objects = findObjects(reply.text);
  const label = [...reply.text.matchAll(PATTERN_LINE)].at(-1);
  if (reply.cutOff || !label || objects.some((object) => isInside(object, label.index) || !object.closed)) return null;
  const start = label.index + label[0].length;
  const text = reply.text.slice(start).trim();
  return text === "" ? null : { text, start, end: reply.text.length, strict: false };
}

const gives = (result: InputResult | undefined, output: Json): boolean =>
  result !== undefined && "value" in result && writeValue(result.value) === writeValue(output);

const byRunning: Grader<PatternProblem, PatternKey> = {
  read: readProgram,
  async check(answer, { problem, expected, key: { pairs = [] } }) {
    const inputs = pairs.map(({ input }) => input);
    const results = await runPython(answer.text, inputs);
    const passed = pairs.filter(({ output }, index) => gives(results[index], output)).length;
    const failure = results.find((result) => "error" in result);
    const own = pairs.find(({ input, output }) => shown(input) === problem.input && shown(output) === expected);
    // After a failure the item's own input is run alone, since a program that hangs is not tried on later inputs.
    const ownResult = own && (failure ? (await runPython(answer.text, [own.input]))[0] : results[pairs.indexOf(own)]);
    const details = {
      pairs: pairs.length,
      pairs_passed: passed,
      own_input_correct: own ? gives(ownResult, own.output) : null,
      ...(failure && { program_error: failure.error }),
    };
    return { correct: passed > 0 && passed === pairs.length, details };
  },
};

const byJudge: Grader<PatternProblem, PatternKey> = {
  read: readRules,
  async check(answer, { key }, { judge, prompts }) {
    const comparison = { truth: key.criteria ?? key.rule ?? "", stated: answer.text };
    const verdict = readVerdict(await judge(judgeRequest(comparison, prompts)));
    return { correct: verdict?.text === "correct", details: { verdict_unreadable: verdict === null } };
  },
};

const isJudged = (task: PatternTask): boolean => task.inference === "judge";
const templateOf = (task: PatternTask): string => `infer-${isJudged(task) ? "rules" : "program"}`;

/** The first stage alone: the model states the rule and never sees the test input. */
export const infer: Method<PatternTask> = {
  name: "infer",
  traits: { diagnostic: true },
  suited: "pattern tasks whose rules can be checked (list-functions, miniscan, easy-lists, or your own with a `rule`)",
  suits: (task): task is PatternTask => isPatternTask(task) && task.inference !== undefined,
  templates: (task) => [...formTemplates(task.form, templateOf(task)), ...(isJudged(task) ? [JUDGE_TEMPLATE] : [])],
  judged: isJudged,
  run: (context) =>
    context.ask({
      messages: formPrompt(context.task.form, context, [templateOf(context.task)]),
      plan: context.replyFormat === "scaffold" ? [...rationaleThen("reasoning", "pattern"), ...textValue()] : undefined,
    }),
  // With no program there is no check, and the item's own input counts as missed.
  measure: (_reply, _item, task): JsonObject => (isJudged(task) ? {} : { own_input_correct: false }),
  grader: (task) => ({
    ...(isJudged(task) ? byJudge : byRunning),
    expected: ({ key }) => key.criteria ?? key.rule ?? `A function that reproduces all ${key.pairs?.length} pairs`,
  }),
};
