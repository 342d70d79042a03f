import type { Range } from "../core/attention.ts";
import { joinText, type Message, type Span } from "../core/text.ts";
import { CallError, messageOf } from "../errors.ts";
import { compileTemplate, type TemplateTokens } from "./jinja.ts";
import { templateFacts, templateInput, thinkingStart } from "./template-facts.ts";
import type { ThinkingStart } from "./thinking.ts";

/** Marks where a message ends while the template runs. A noncharacter, which Unicode reserves for this kind of use. */
const END_MARK = /\ufdd2(\d+)\ufdd3/;

export interface RenderedPrompt {
  /** The conversation as the model reads it, up to where its reply starts. */
  readonly text: string;
  /** Where the messages' own text is, in rising order. The template wrote the rest. */
  readonly contents: readonly Range[];
  /** The messages' spans, in `text`. */
  readonly spans: readonly Span[];
  /** Text of the messages that the template rewrote or left out, so that it is not in `contents`. */
  readonly unplaced: readonly string[];
  readonly thinking: ThinkingStart;
}

export type ChatTemplate = (messages: readonly Message[], thinking: boolean, effort?: string) => RenderedPrompt;

/** Puts a leading system message at the start of the first user turn. */
export function foldSystem(messages: readonly Message[]): readonly Message[] {
  const [system, user, ...rest] = messages;
  if (system?.role !== "system" || user?.role !== "user") return messages;
  return [{ role: "user", ...joinText([system, user], "\n\n") }, ...rest];
}

/** For each message, where its last visible character ends in `text`; -1 if that is unknown. */
function findEnds(messages: readonly Message[], text: string, render: (contents: string[]) => string): number[] {
  const marked = messages.map(({ content }, index) => {
    const end = content.trimEnd().length;
    return end === 0 ? content : `${content.slice(0, end)}\ufdd2${index}\ufdd3${content.slice(end)}`;
  });
  const ends = messages.map(() => -1);
  let unmarked = "";
  for (const [index, piece] of render(marked).split(END_MARK).entries()) {
    if (index % 2 === 0) unmarked += piece;
    else ends[Number(piece)] = unmarked.length;
  }
  if (unmarked === text) return ends;

  // The marks changed the template's output, so search instead. That errs only if the template writes the same text.
  let cursor = 0;
  return messages.map(({ content }) => {
    const at = text.indexOf(content.trim(), cursor);
    if (at >= 0) cursor = at + content.trim().length;
    return at < 0 ? -1 : cursor;
  });
}

function locate(messages: readonly Message[], text: string, ends: readonly number[]): Omit<RenderedPrompt, "thinking"> {
  const contents: Range[] = [];
  const spans: Span[] = [];
  const unplaced: string[] = [];
  messages.forEach(({ content, spans: own = [] }, index) => {
    const visible = content.trimEnd().length;
    let end = ends[index] ?? -1;
    if (visible === 0) return;
    // Templates trim a message, or drop the thinking at its start, so it is matched outwards from its end.
    const shift = end - visible;
    let start = end;
    while (start > Math.max(shift, 0) && text[start - 1] === content[start - 1 - shift]) start--;
    const missing = end < 0 ? content : content.slice(0, start - shift);
    if (missing.trim() !== "") unplaced.push(missing);
    if (end < 0) return;
    if (text.startsWith(content.slice(visible), end)) end += content.length - visible;
    contents.push({ start, end });
    for (const span of own) {
      const moved = { ...span, start: Math.max(start, span.start + shift), end: Math.min(end, span.end + shift) };
      if (moved.start < moved.end) spans.push(moved);
    }
  });
  const byStart = (a: Range, b: Range) => a.start - b.start;
  return { text, contents: contents.sort(byStart), spans: spans.sort(byStart), unplaced };
}

/**
 * A model's own Jinja chat template. A system message that the template refuses or ignores is folded into the first
 * user turn. Messages that it refuses otherwise are a `CallError`.
 */
export function openChatTemplate(source: string, tokens: TemplateTokens): ChatTemplate {
  const facts = templateFacts(source);
  const template = compileTemplate(source, tokens);

  const renderAsGiven: ChatTemplate = (messages, thinking, effort) => {
    const render = (contents: readonly string[]) => {
      const turns = messages.map(({ role }, index) => ({ role, content: contents[index] ?? "" }));
      return template(templateInput(facts, turns, thinking, effort));
    };
    try {
      const text = render(messages.map(({ content }) => content));
      const located = locate(messages, text, findEnds(messages, text, render));
      return { ...located, thinking: thinkingStart(facts.format, text.slice(located.contents.at(-1)?.end ?? 0)) };
    } catch (error) {
      if (error instanceof CallError) throw error;
      throw new CallError(`The model's chat template refuses these messages: ${messageOf(error)}`);
    }
  };

  return (messages, thinking, effort) => {
    if (messages[0]?.role !== "system") return renderAsGiven(messages, thinking, effort);
    try {
      const rendered = renderAsGiven(messages, thinking, effort);
      if (rendered.text.includes(messages[0].content.trim())) return rendered;
    } catch {
      // If the system message was not the cause, the folded messages fail in the same way below.
    }
    return renderAsGiven(foldSystem(messages), thinking, effort);
  };
}
