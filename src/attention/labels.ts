import type { Span } from "../prompts/text.ts";
import { type AttentionRequest, labelIndex, type TokenLabel } from "./types.ts";

/** A text as the model reads it. */
export interface TokenisedText {
  readonly text: string;
  /** For each token, the index in `text` of the character that holds its first byte. Never falling. */
  readonly offsets: readonly number[];
  /** In characters of `text`, rising. */
  readonly spans: readonly Span[];
}

/** A prompt and its reply, token by token. */
export interface LabelledTokens {
  readonly promptTokens: number;
  /** A character that is split over tokens goes to the last that starts in it, so the pieces join to the text. */
  readonly pieces: readonly string[];
  readonly labels: Uint8Array;
  readonly queries: AttentionRequest["queries"];
}

/** What text is when nothing more is known of it. Any other span that a token touches wins over these. */
const BACKGROUND: ReadonlySet<TokenLabel> = new Set(["instructions", "commentary"]);

function labelText({ text, offsets, spans }: TokenisedText, uncovered: TokenLabel): TokenLabel[] {
  let firstSpan = 0;
  return offsets.map((start, token) => {
    // A token that holds only some bytes of a character is as wide as that character.
    const end = Math.max(offsets[token + 1] ?? text.length, start + 1);
    while ((spans[firstSpan]?.end ?? Infinity) <= start) firstSpan++;
    let best = { label: uncovered, weight: 0 };
    for (let at = firstSpan, span = spans[at]; span !== undefined && span.start < end; span = spans[++at]) {
      const overlap = Math.min(end, span.end) - Math.max(start, span.start);
      const weight = BACKGROUND.has(span.label) ? Math.min(overlap, 0.5) : overlap;
      if (weight > best.weight) best = { label: span.label, weight };
    }
    return best.label;
  });
}

function piecesOf({ text, offsets }: TokenisedText): string[] {
  return offsets.map((start, token) => text.slice(token === 0 ? 0 : start, offsets[token + 1]));
}

/**
 * Gives every token one label. A token that straddles spans takes the one that has most of its characters, and the
 * earlier in a tie. `prompt` is the rendered chat, whose spans cover all that the messages say: the rest is the template.
 */
export function labelTokens(
  prompt: TokenisedText,
  reply: TokenisedText,
  queries: AttentionRequest["queries"],
): LabelledTokens {
  const labels = Uint8Array.from([...labelText(prompt, "template"), ...labelText(reply, "commentary")], labelIndex);
  labels[0] = labelIndex("first_token");
  return { promptTokens: prompt.offsets.length, pieces: [...piecesOf(prompt), ...piecesOf(reply)], labels, queries };
}
