/**
 * A user's own conversations, one to a line: `{"messages": [{"role": "user", "content": "…"}], "reply": "…"}`. In place
 * of a string, `content` and `reply` may be a list of parts such as `{"label": "steps", "text": "…"}`.
 */
import { z } from "zod";
import { meanShares, measureShare, measuresFor, type Shares, sharesByLayer } from "../analysis/attention.ts";
import { type AttentionRequest, type AttentionSummary, TOKEN_LABELS } from "../core/attention.ts";
import { joinText, labelled, message, type SpanLabel } from "../core/text.ts";
import { MESSAGES, readJsonLines } from "../json-lines.ts";

const PROMPT_LABELS = ["instructions", "demonstrations", "examples", "problem"] as const;
const REPLY_LABELS = ["steps", "commentary", "states", "answer"] as const;

function labelledText(labels: readonly SpanLabel[]) {
  const part = z.object({ label: z.enum(labels), text: z.string() });
  const error = `expected a string, or a list of strings and {"label", "text"} with the labels ${labels.join(", ")}`;
  return z
    .union([z.string(), z.array(z.union([z.string(), part]))], { error })
    .transform((given) =>
      joinText([given].flat().map((one) => (typeof one === "string" ? one : labelled(one.label, one.text)))),
    );
}

const LINE = z
  .object({
    messages: z.array(MESSAGES.element.extend({ content: labelledText(PROMPT_LABELS) })).min(1),
    reply: labelledText(REPLY_LABELS).refine(
      ({ content }) => content !== "",
      "it is empty, so there is nothing to measure",
    ),
    queries: z.enum(["reply", "answer"]).default("reply"),
  })
  .refine(({ queries, reply }) => queries === "reply" || reply.spans.some(({ label }) => label === "answer"), {
    path: ["queries"],
    error: 'no part of the reply has the label "answer"',
  });

export interface FileConversation {
  readonly line: number;
  readonly request: Omit<AttentionRequest, "thinking">;
}

export async function readConversations(path: string): Promise<FileConversation[]> {
  return (await readJsonLines(path, LINE)).map(({ line, value: { messages, reply, queries } }) => ({
    line,
    request: {
      messages: messages.map(({ role, content }) => message(role, content)),
      reply: reply.content,
      replySpans: reply.spans,
      queries,
    },
  }));
}

function inThree(shares: Shares) {
  const sum = (labels: readonly (keyof Shares)[]) => labels.reduce((total, label) => total + shares[label], 0);
  return { first_token: shares.first_token, prompt: sum(["template", ...PROMPT_LABELS]), reply: sum(REPLY_LABELS) };
}

/** What `cotlab attention --file` prints for one conversation. */
export function describeAttention(summary: AttentionSummary, queries: AttentionRequest["queries"]) {
  const item = { shares: meanShares(summary.byHead), uniform: meanShares(summary.uniform) };
  const layers = sharesByLayer(summary).map(inThree);
  return {
    prompt_tokens: summary.promptTokens,
    reply_tokens: summary.labels.length - summary.promptTokens,
    share: inThree(item.shares),
    share_by_layer: {
      first_token: layers.map((layer) => layer.first_token),
      prompt: layers.map((layer) => layer.prompt),
      reply: layers.map((layer) => layer.reply),
    },
    uniform: inThree(item.uniform),
    spans: TOKEN_LABELS.map((label, index) => ({
      label,
      tokens: summary.labels.filter((one) => one === index).length,
      share: item.shares[label],
      uniform: item.uniform[label],
    })).filter(({ tokens }) => tokens > 0),
    measures: Object.fromEntries(measuresFor(queries).map((measure) => [measure.name, measureShare(item, measure)])),
  };
}
