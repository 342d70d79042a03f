import type { Reply } from "../core/method.ts";
import type { Item } from "../core/task.ts";
import { CallError, CotlabError, messageOf } from "../errors.ts";
import type { FullAttempt } from "../store/attempts.ts";
import type { StoredCall } from "../store/calls.ts";
import type { Caller } from "./caller.ts";
import { contextFor } from "./cells.ts";
import type { EnginePool } from "./engine-pool.ts";
import { expectedOf, gradedFields, gradeReply } from "./grade.ts";
import type { Job } from "./jobs.ts";
import { prepareCall } from "./request.ts";
import { Overflow, Transcript } from "./transcript.ts";

export interface Workshop {
  readonly caller: Caller;
  readonly pool: EnginePool;
  readonly runId: string;
}

const NO_REPLY: Reply = { text: "", cutOff: false };

/** Null if any call's count is unknown: a partial sum would look like a true one. */
function total(calls: readonly StoredCall[], field: "promptTokens" | "outputTokens" | "thinkingTokens"): number | null {
  return calls.some((call) => call[field] === null) ? null : calls.reduce((sum, call) => sum + (call[field] ?? 0), 0);
}

function ungraded(failure: unknown) {
  // A failed call or a bug in a method costs one attempt; any other error of ours would cost them all.
  if (failure instanceof CotlabError && !(failure instanceof CallError)) throw failure;
  const overflow = failure instanceof Overflow;
  const outcome = overflow ? ("overflow" as const) : ("error" as const);
  const error = overflow ? null : messageOf(failure);
  return { outcome, error, score: 0, answer: null, details: null, distance: null, looped: false };
}

/** Runs one method on one item, and grades its reply. */
export async function makeAttempt(job: Job, item: Item, { caller, pool, runId }: Workshop): Promise<FullAttempt> {
  const group = `${job.dataset.fingerprint}/${item.id}`;
  const transcript = new Transcript(
    async (request, purpose) => {
      if (purpose !== "model" && job.condition.judgeFingerprint === null) {
        throw new CotlabError(
          `${job.method.name} on ${job.task.name} asks the judge, so one of them must be \`judged\`.`,
        );
      }
      const speaker = purpose === "model" ? job.subject : job.judge;
      const { call, answerScore } = prepareCall(request, speaker, job.limits, item.expected);
      return { call: await caller.call(call, speaker, group), answerScore };
    },
    (waiting) => pool.working(waiting ? -1 : 1),
  );

  let reply = NO_REPLY;
  const finalEntry = () => transcript.entries.find(({ call }) => call.id === reply.callId && call.text === reply.text);
  pool.working(1);
  const graded = await (async () => {
    const given = await job.method.run(contextFor(job, item, transcript.ask));
    if (typeof given?.text !== "string")
      throw new CotlabError(`${job.method.name} must return a reply with a \`text\`.`);
    reply = { ...given, cutOff: Boolean(given.cutOff) };
    const grade = await gradeReply(job, item, reply, transcript.judge);
    return { ...gradedFields(grade, reply, finalEntry()?.call), error: null };
  })()
    .finally(() => transcript.settle())
    .finally(() => pool.working(-1))
    .catch(ungraded);

  const { entries, links } = transcript;
  const counted = entries.filter(({ purpose }) => purpose === "model").map(({ call }) => call);
  const windows = entries.flatMap(({ call }) => call.fullWindow ?? []);
  const final = finalEntry();
  return {
    ...graded,
    item: item.id,
    cluster: item.cluster ?? null,
    shots: item.shots ?? job.dataset.shots,
    promptTokens: total(counted, "promptTokens"),
    outputTokens: total(counted, "outputTokens"),
    thinkingTokens: total(counted, "thinkingTokens"),
    calls: counted.length,
    answerLogprob: final?.call.logprobs[final.answerScore] ?? null,
    expected: expectedOf(job, item),
    reply: reply.text,
    cutOff: reply.cutOff,
    notes: reply.notes ?? null,
    runId,
    finalCallId: final?.call.id ?? null,
    fullWindow: windows.length > 0 ? Math.min(...windows) : null,
    links,
  };
}
