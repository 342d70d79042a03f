import type { AttentionRequest } from "../../core/attention.ts";
import { CallError } from "../../errors.ts";
import type { Chat } from "../chat.ts";
import { tokenOffsets } from "../tokenizer.ts";
import { type LabelledTokens, labelTokens } from "./labels.ts";

export interface Conversation extends LabelledTokens {
  /** The prompt, exactly as generation would send it, and then the reply. */
  readonly ids: readonly number[];
}

/** Tokenises and labels a request. One that does not fit in `window` tokens is refused, never shortened. */
export function encodeConversation(chat: Chat, request: AttentionRequest, window: number): Conversation {
  const prompt = chat.encodePrompt(request.messages, request.thinking);
  if (prompt.unplaced.length > 0 && request.messages.some((message) => message.spans?.length)) {
    throw new CallError("This model's chat template rewrites a message, so its tokens cannot be matched to its spans.");
  }
  const replyIds = request.replyTokens?.ids ?? chat.encodeReply(prompt, request.reply);
  const offsets = request.replyTokens?.offsets ?? tokenOffsets(chat.tokenizer, replyIds, request.reply);
  const ids = [...prompt.ids, ...replyIds];
  if (ids.length > window) {
    throw new CallError(
      `The prompt and reply have ${ids.length} tokens and the window holds ${window}. ` +
        "Raise --context, or use a model with a longer window.",
    );
  }
  return { ids, ...labelTokens(prompt, { text: request.reply, offsets, spans: request.replySpans }, request.queries) };
}
