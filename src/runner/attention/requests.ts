import type { AttentionRequest } from "../../core/attention.ts";
import { type Item, isWorkedTask, SEARCH_STYLES } from "../../core/task.ts";
import type { Span } from "../../core/text.ts";
import { UsageError } from "../../errors.ts";
import type { StoredCall } from "../../store/calls.ts";
import type { Store } from "../../store/store.ts";
import { contextFor } from "../cells.ts";
import type { Job, StoredJob } from "../jobs.ts";

/** Why an item has nothing to measure, worded to follow a count. */
export type Unmeasurable = "without a reply" | "without an answer" | "with a reply that no single call wrote";

/** The spans of `call.text`. Null where the answer's attention is wanted and there is no answer. */
function spansOf({ task, method }: Job, item: Item, call: StoredCall): readonly Span[] | null {
  if (isWorkedTask(task)) return task.labelReply(call.text, item.problem);
  const answer = (method.grader?.(task) ?? task).read(
    { text: call.text, cutOff: call.stop === "length" },
    item.problem,
  );
  return answer && answer.start < answer.end ? [{ label: "answer", start: answer.start, end: answer.end }] : null;
}

/** The call whose reply was graded, with the very tokens that the model wrote. Its thinking is commentary. */
export function ownRequest(job: StoredJob, item: Item, store: Store): AttentionRequest | Unmeasurable {
  const attempt = store.attemptText(job.conditionId, item.id);
  const call = attempt?.finalCallId == null ? undefined : store.callTable.get(attempt.finalCallId);
  if (call === undefined && attempt?.reply) return "with a reply that no single call wrote";
  if (call === undefined || call.raw === "") return "without a reply";
  const spans = spansOf(job, item, call);
  if (spans === null) return "without an answer";
  const shift = call.raw.length - call.text.length;
  return {
    messages: call.messages,
    thinking: call.thinks,
    reply: call.raw,
    replyTokens: call.tokens === null ? undefined : { ids: call.tokens.replyIds, offsets: call.tokens.replyOffsets },
    replySpans: spans.map(({ label, start, end }) => ({ label, start: start + shift, end: end + shift })),
    queries: isWorkedTask(job.task) ? "reply" : "answer",
  };
}

/** The method's prompt, and a solver's reply to it in the method's style. */
export async function referenceRequest(job: Job, item: Item): Promise<AttentionRequest> {
  const { task, method, prompts, data } = job;
  if (!isWorkedTask(task) || task.referenceTrace === undefined) {
    throw new UsageError(
      `No solver writes traces for ${task.name}. Measure the model's own replies, with --trace own.`,
    );
  }
  const style = SEARCH_STYLES.find((name) => name === method.name);
  if (style === undefined) {
    throw new UsageError(`${method.name} has no reference trace. Use --trace own, or ${SEARCH_STYLES.join(", ")}.`);
  }
  const { setting } = contextFor(job, item, () => Promise.reject(new Error("A reference trace asks no model")));
  const context = { prompts, data, exampleSeed: setting("example-seed") };
  const trace = await task.referenceTrace(item, style, context);
  return {
    messages: await task.pose(item.problem, style, context),
    thinking: job.subject.thinks,
    reply: trace.content,
    replySpans: trace.spans,
    queries: "reply",
  };
}
