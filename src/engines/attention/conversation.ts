import type { AttentionRequest } from "../../core/attention.ts";
import { CallError } from "../../errors.ts";
import type { Chat } from "../chat.ts";
import { tokenOffsets } from "../tokenizer.ts";
import { type LabelledTokens, labelTokens } from "./labels.ts";

export interface Conversation extends LabelledTokens, Pick<AttentionRequest, "reply" | "topKeys"> {
  /** The prompt, exactly as generation would send it, and then the reply. */
  readonly ids: readonly number[];
  /** Where each token of the reply starts in it. */
  readonly replyOffsets: readonly number[];
}

export function checkFits(tokens: number, window: number): void {
  if (tokens <= window) return;
  throw new CallError(
    `The prompt and reply have ${tokens} tokens and the window holds ${window}. ` +
      "Raise --context, or use a model with a longer window.",
  );
}

/** Tokenises and labels a request. One that does not fit in `window` tokens is refused, never shortened. */
export function encodeConversation(chat: Chat, request: AttentionRequest, window: number): Conversation {
  const { reply, topKeys } = request;
  const prompt = chat.encodePrompt(request.messages, request.thinking, request.effort);
  if (prompt.unplaced.length > 0 && request.messages.some((message) => message.spans?.length)) {
    throw new CallError("This model's chat template rewrites a message, so its tokens cannot be matched to its spans.");
  }
  const replyIds = request.replyTokens?.ids ?? chat.encodeReply(prompt, reply);
  const offsets = request.replyTokens?.offsets ?? tokenOffsets(chat.tokenizer, replyIds, reply);
  const ids = [...prompt.ids, ...replyIds];
  checkFits(ids.length, window);
  const labelled = labelTokens(prompt, { text: reply, offsets, spans: request.replySpans }, request.queries);
  return { ids, reply, replyOffsets: offsets, topKeys, ...labelled };
}
