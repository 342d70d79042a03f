import type { Span } from "../../../core/text.ts";

/** Where a jump goes. `unknown` is a return to a place that the line does not name in a way that we can follow. */
export type JumpTarget =
  | { readonly to: "start" | "unknown" }
  | { readonly to: "label"; readonly label: string }
  | { readonly to: "step"; readonly number: number };

/** One line of a search, as `writeTrace` words it or a model imitates it. `start` and `end` bound its span. */
export type TraceLine = {
  readonly start: number;
  readonly end: number;
  /** True when the line is indented or has a bullet. */
  readonly nested: boolean;
} & (
  | { readonly kind: "step"; readonly number: number; readonly text: string }
  | { readonly kind: "state"; readonly label: string | null; readonly text: string }
  /** `text` is the restated state, and empty if there is none. */
  | { readonly kind: "jump"; readonly target: JumpTarget; readonly text: string }
  | { readonly kind: "other"; readonly text: string }
);

/** A label has two characters a step and a state a few an object. Past this a line is a loop, and is not searched. */
const MAX_LINE_CHARS = 4000;

const STEP = /^(?:step ?)?(\d{1,6})(?:[.):]|\*\*)[\s*:]+(?=\S)/i;
const STATE = /^(?:current |new |resulting )?state(?: ?\(?(\d[\d.]*)\)?)?\**:\**/i;
const JUMP = /^((?:(?:let's |let us )?(?:go(?:ing)? |jump(?:ing)? )?back|backtrack(?:ing)?|return(?:ing)?) to )(.*)/is;
/** "Back to the question" is no jump, and nor is a plan found "without backtracking". */
const EARLIER_PLACE = /^.{0,30}\b(?:state|step|position|node|branch|previous|earlier|last)\b/i;
const BARE_JUMP = /(?:^|[.!,;:] |\b(?:let's|let us|let me|so|we|i|must|need to) )backtrack(?:ing)?[.…!]*$/i;

/** True for a line that ends by giving its branch up, as in "4. pick up B, but A is in the way. Backtracking...". */
export const givesUp = (text: string): boolean => BARE_JUMP.test(text);

const trimLabel = (label: string): string => label.split(".").filter(Boolean).join(".");

function jumpTarget(place: string): JumpTarget {
  const label = /^(?:the )?(?:state |node )?\(?(\d[\d.]*)/i.exec(place)?.[1];
  if (label !== undefined) return { to: "label", label: trimLabel(label) };
  if (/^(?:the )?(?:start|initial|beginning|root)/i.test(place)) return { to: "start" };
  const number = /^(?:the (?:position|state) )?(?:after )?step (\d{1,6})/i.exec(place)?.[1];
  return number === undefined ? { to: "unknown" } : { to: "step", number: Number(number) };
}

function readLine(text: string, start: number, nested: boolean): TraceLine {
  const place = { start, end: start + text.length, nested };
  if (text.length > MAX_LINE_CHARS) return { kind: "other", text, ...place };
  const step = STEP.exec(text);
  if (step) return { kind: "step", number: Number(step[1]), text: text.slice(step[0].length), ...place };
  const state = STATE.exec(text);
  if (state) {
    const label = state[1] === undefined ? null : trimLabel(state[1]);
    return { kind: "state", label, text: text.slice(state[0].length).trim(), ...place };
  }
  const [, lead, rest] = JUMP.exec(text) ?? [];
  const target = jumpTarget(rest ?? "");
  if (lead !== undefined && rest !== undefined && (target.to !== "unknown" || EARLIER_PLACE.test(rest))) {
    const colon = rest.indexOf(":");
    const restated = colon < 0 ? "" : rest.slice(colon + 1).trim();
    return { kind: "jump", target, text: restated, ...place, start: start + lead.length };
  }
  if (givesUp(text)) return { kind: "jump", target: { to: "unknown" }, text: "", ...place };
  return { kind: "other", text, ...place };
}

/** The lines that are not blank, without their indentation, bullets and Markdown marks. */
export function readTraceLines(reply: string): TraceLine[] {
  return [...reply.matchAll(/[^\n]+/g)].flatMap(({ 0: line, index }) => {
    const indent = line.search(/[^\s*#>•-]/);
    return indent < 0 ? [] : readLine(line.slice(indent).trimEnd(), index + indent, /^(?:\s|[*•-] )/.test(line));
  });
}

/** A reply's `steps` and `states`, and its `answer` if it has one. On `writeTrace`'s text these are the spans it gave. */
export function labelTrace(reply: string, answer: Omit<Span, "label"> | null): Span[] {
  const spans: Span[] =
    answer && answer.end > answer.start ? [{ label: "answer", start: answer.start, end: answer.end }] : [];
  for (const { kind, text, start, end } of readTraceLines(reply)) {
    if (kind === "other" || text === "" || (answer && start < answer.end && end > answer.start)) continue;
    spans.push({ label: kind === "step" ? "steps" : "states", start, end });
  }
  return spans.sort((a, b) => a.start - b.start);
}
