import type { StoredCall } from "../store/calls.ts";

/**
 * Contextual distance: the tokens between the last demonstration (or worked example) and the token in which the answer
 * starts, thinking included. Where none was begun it runs to the end of the reply. Null without a tokenizer, or where
 * the prompt has no demonstrations.
 */
export function contextualDistance(call: StoredCall, answerStart: number | undefined): number | null {
  if (call.tokens === null) return null;
  const { promptIds, promptSpans, replyOffsets } = call.tokens;
  const last =
    promptSpans.findLast(({ label }) => label === "demonstrations") ??
    promptSpans.findLast(({ label }) => label === "examples");
  if (last === undefined) return null;
  const rest = promptIds.length - last.end;
  if (answerStart === undefined) return rest + replyOffsets.length;
  const at = call.raw.length - call.text.length + answerStart;
  // The tokens of one character share an offset, and the answer starts in the first of them.
  const offset = replyOffsets.findLast((start) => start <= at);
  return rest + (offset === undefined ? 0 : replyOffsets.indexOf(offset));
}
