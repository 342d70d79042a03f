import type { Ask, Completion, Reply } from "../core/request.ts";
import { GRADER_VERSION, type Item } from "../core/task.ts";
import { CallError, CotlabError, messageOf } from "../errors.ts";
import type { FullAttempt } from "../store/attempts.ts";
import { type Caller, knownSum, Overflow } from "./caller.ts";
import type { RunnableCondition } from "./condition.ts";
import { extractAnswer } from "./extract-answer.ts";
import { expectedOf, type Grade, gradedFields, gradeReply } from "./grade.ts";
import { contextFor } from "./spec.ts";
import { Transcript } from "./transcript.ts";

const NO_REPLY: Reply = { text: "", cutOff: false };

function ungraded(failure: unknown) {
  // A failed call or a bug in a method costs one attempt; any other error of ours would cost them all.
  if (failure instanceof CotlabError && !(failure instanceof CallError)) throw failure;
  const overflow = failure instanceof Overflow;
  const grade: Grade = { outcome: overflow ? "overflow" : "error", score: 0, answer: null, details: null };
  return { ...gradedFields(grade, NO_REPLY, undefined, false), error: overflow ? null : messageOf(failure) };
}

/** Runs one method on one item, and grades its reply. */
export async function makeAttempt(
  condition: RunnableCondition,
  item: Item,
  caller: Caller,
  runId: string,
): Promise<FullAttempt> {
  const { extraction, subject } = condition;
  const transcript = new Transcript(condition, item, caller);
  let reply = NO_REPLY;
  const entryOf = ({ callId, text }: Reply) =>
    transcript.entries.find(({ call }) => call.id === callId && call.text === text);
  const read = (one: Reply) => condition.task.read(one, item.problem);
  /** The calls that asked for an answer. */
  const asked = new Set<number | undefined>();
  /** A reply that was cut off, looped or not, is never asked: its reasoning has come to no answer, and one would be a guess. */
  async function askForAnswer(one: Reply): Promise<Completion | undefined> {
    const call = entryOf(one)?.call;
    if (!(extraction && call) || one.cutOff || asked.has(one.callId)) return undefined;
    const answered = await extractAnswer(
      call,
      extraction,
      subject.model,
      transcript.ask,
      (next) => read(next) !== null,
    );
    asked.add(one.callId);
    if (answered) asked.add(answered.callId);
    return answered && read(answered) ? answered : undefined;
  }
  const ask: Ask = async (request) => {
    const completion = await transcript.ask(request);
    const answer = request.needsAnswer ? read(completion) : undefined;
    return ((answer === null || answer?.doubtful) && (await askForAnswer(completion))) || completion;
  };

  /** The method's own final call, which scored the answer. Asking scores nothing. */
  let scored: ReturnType<typeof entryOf>;
  caller.pool.working(1);
  const graded = await (async () => {
    const given = await condition.method.run(contextFor(condition, item, ask));
    if (typeof given?.text !== "string")
      throw new CotlabError(`${condition.method.name} must return a reply with a \`text\`.`);
    reply = { ...given, cutOff: Boolean(given.cutOff) };
    scored = entryOf(reply);
    let grade = await gradeReply(condition, item, reply, transcript.judge);
    const answered = grade.outcome === "unparsed" ? await askForAnswer(reply) : undefined;
    if (answered) {
      reply = { ...answered, notes: reply.notes };
      grade = await gradeReply(condition, item, reply, transcript.judge);
    }
    return { ...gradedFields(grade, reply, entryOf(reply)?.call, asked.has(reply.callId)), error: null };
  })()
    .finally(() => transcript.settle())
    .finally(() => caller.pool.working(-1))
    .catch(ungraded);

  const { entries } = transcript;
  const counted = entries.filter(({ purpose }) => purpose === "model").map(({ call }) => call);
  const total = (field: `${"prompt" | "output" | "thinking"}Tokens`) => knownSum(counted.map((call) => call[field]));
  const windows = entries.flatMap(({ call }) => call.fullWindow ?? []);
  const final = entryOf(reply);
  return {
    ...graded,
    graderVersion: GRADER_VERSION,
    item: item.id,
    cluster: item.cluster ?? null,
    columns: item.columns ?? null,
    shots: item.shots ?? condition.dataset.shots,
    promptTokens: total("promptTokens"),
    outputTokens: total("outputTokens"),
    thinkingTokens: total("thinkingTokens"),
    calls: counted.length,
    answerLogprob: scored?.call.logprobs[scored.answerScore] ?? null,
    expected: expectedOf(condition, item),
    reply: reply.text,
    cutOff: reply.cutOff,
    notes: reply.notes ?? null,
    runId,
    finalCallId: final?.call.id ?? null,
    fullWindow: windows.length > 0 ? Math.min(...windows) : null,
    links: entries.map(({ call, purpose }) => ({ callId: call.id, purpose })),
  };
}
