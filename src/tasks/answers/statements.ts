/** The first step of answer extraction, which every task shares: find where a reply states an answer. */
import type { ReplyText } from "../../core/request.ts";
import { ANSWER_LEAD } from "../../core/task.ts";
import { memo } from "../../memo.ts";
import { withUnit } from "./kinds/units.ts";
import { closingBrace, type Range } from "./markup.ts";
import { fieldValues, findObjects, memberOf, memberText, proseRanges, type ReplyObject } from "./objects.ts";
import { scaffoldedValue } from "./scaffold.ts";

/** In order of preference within one object. */
export const ANSWER_KEYS = ["final answer", "answer"];
/** These give an answer too, unless their object repeats a demonstration. */
const OUTPUT_KEYS = [
  "final output",
  "output",
  "output list",
  "output grid",
  "output sequence",
  "missing symbol",
  "result",
];
export const FIELD_KEYS = [...ANSWER_KEYS, ...OUTPUT_KEYS];

/** A place where a reply says that it gives its answer. It runs to the next statement or object. */
export interface Statement extends Range {
  /** `{"answer": …}`, `Answer: …`, `\boxed{…}` or "the answer is …". */
  readonly form: "field" | "label" | "box" | "phrase";
  /** Where its key, label or phrase starts. */
  readonly from: number;
  /** What follows that. A field's has lost its escapes, and a box's has gained its figure's sign and unit. */
  readonly text: string;
  /** True when the reply calls it final or correct, or draws it as a conclusion. */
  readonly final: boolean;
}

export interface Search {
  /** A pattern for what the task calls its answer in labels and phrases. */
  readonly names?: string;
  /** The reply's own objects, where not all are. */
  readonly objects?: readonly ReplyObject[];
  /** Whether an object only repeats a demonstration. */
  isDemonstration?(object: ReplyObject): boolean;
}

const QUALIFIER = "(?:(?:the|my|our|final|correct|corrected|revised|agreed|short)[ _]){0,3}";
const COLON = String.raw`["']?(?:\*\*|__)?[ \t]{0,4}(?:\([^()\n]{1,40}\)\*{0,2})?[:：](?:\*\*|__| ?\}(?=[^\n]*[\w\\]))?`;

/** Every repetition is bounded, which keeps the search linear. */
function markers(names: string): RegExp {
  const lineStart = String.raw`^(?:[ \t#>*_•\ufe0f-]|\p{Extended_Pictographic}){0,12}["']?`;
  const choice = "(?:correct|best|right) (?:option|choice)";
  const label = [
    String.raw`${lineStart}(?:${QUALIFIER}(?:${names})|${choice})(?:${COLON}|[*_ ]{0,4}(?=\r?\n))`,
    String.raw`(?:\*\*|\\text\w{0,2}\{)?\b(?:final[ _]|(?<=[.!,{*] ?))(?:${names})${COLON}`,
    String.raw`####(?=[ \t]{0,4}(?:[-$\d][\d,.$/%]{0,30}|\(?[a-j]\)?)[ \t]{0,4}\r?$)`,
  ];
  const subject = String.raw`\b(?:${QUALIFIER}(?:${names})|${choice})(?:\*\*)?`;
  const verb = String.raw`(?:is|are|(?:would|will|should|must|seems to|appears to) be)\b(?:\*\*)?:?`;
  const phrase = [
    String.raw`${subject}(?: (?:to|for) [^\n]{1,120}?| here| \([^()\n]{1,40}\))? ${verb}`,
    String.raw`(?<!\b(?:of|for|to|find|get|calculate|check|checking|verify|verifying|explain) (?:\w{2,4} )?(?:\w{5,7} )?)${subject}${COLON}`,
    String.raw`\bactually,? (?:it's|it is|it should be|I get)\b`,
  ];
  const box = String.raw`\\(?:boxed|fbox)\s?\{|<answer>|<\|begin_of_box\|>`;
  return new RegExp(`(?<label>${label.join("|")})|(?<box>${box})|${phrase.join("|")}`, "gimu");
}

const MARKERS = new Map<string, RegExp>();

/** A box that stands beside another candidate, as in `\boxed{1} or \boxed{2}`, is read with its whole line. */
const OR_AFTER = /^[\s$*,(]{0,6}(?:\\[)\]])?[\s,(]{0,4}(?:\\quad ?)?(?:\\text\{ ?)?or\b/i;
const OR_BEFORE =
  /(?:\bor(?: maybe| perhaps| possibly)?|\}(?:\$|\\\))? ?(?:,|and))[ }]{0,3}(?:\\quad ?)?(?:\$|\\\(|\*\*)? ?$/i;
const MAX_LINE = 300;

/** A minus sign before a box, which is no bullet. */
const SIGN_BEFORE = /(?:\$|\\[([]|= ?|\w )-$/;

function boxed(text: string, marker: Range, limit: number): Range & { readonly text?: string } {
  const inside = text.slice(marker.end, limit);
  const close = text[marker.start] === "<" ? inside.search(/<\/answer>|<\|end_of_box\|>/i) : closingBrace(inside);
  if (close < 0) return { start: marker.end, end: marker.end };
  const end = marker.end + close;
  const closed = text[end] === "}" ? end + 1 : text.indexOf(">", end) + 1;
  const [after = ""] = text.slice(closed, closed + MAX_LINE).split("\n");
  const before = text.slice(Math.max(0, marker.start - MAX_LINE), marker.start).replace(/^[\s\S]*(?:\n|\. )/, "");
  if (OR_AFTER.test(after) || OR_BEFORE.test(before))
    return { start: marker.start - before.length, end: closed + after.length };
  const content = inside.slice(0, close);
  const sign = SIGN_BEFORE.test(before) && /^[\d.,]+$/.test(content) ? "-" : "";
  return { start: marker.end, end, text: withUnit(sign + content, after) };
}

/** "If the answer is 5, then…" supposes an answer and gives none. */
const SUPPOSED =
  /\b(?:if|whether|suppose|assume|assuming|thought|(?:to|might|may) (?:say|think)|not|unless|incorrect|wrong|tempting|naive|intuitive) (?:that )?$/i;
/** Nor does "If she kept one, the answer is 5" replace one that was given. */
const CONDITIONAL =
  /(?:(?:^|\n|[.:] )[-*_•>( ]{0,6}(?:(?:however|but|note(?: that)?|for example)[,:*]{0,3} )?(?:if|had|assuming|suppose)|\bin which case)\b[^.\n]*$/i;
const CONCLUDES = /\b(?:so|therefore|thus|hence),? $/i;
/** After an answer, a first such line opens a question that the model has made up. */
const NEXT_QUESTION = /^[#* ]{0,8}(?:question|problem|q)(?: \d{1,3})?\*{0,2}:/im;

function proseStatements(text: string, prose: Range, names: string): Statement[] {
  const pattern = memo(MARKERS, names, () => markers(names));
  const piece = text.slice(prose.start, prose.end);
  const matches = [...piece.matchAll(pattern)].filter(
    // Emphasis that closes on a word in lower case is the end of a longer heading.
    ({ 0: marker, index }) =>
      !/^[a-z]+:\*\*$/.test(marker) && !SUPPOSED.test(piece.slice(Math.max(0, index - 20), index)),
  );
  const statements: Statement[] = [];
  for (const [at, { 0: marker, index, groups }] of matches.entries()) {
    const form = groups?.label ? "label" : groups?.box ? "box" : "phrase";
    const from = prose.start + index;
    const start = from + marker.length;
    const last = statements.at(-1);
    if (last?.form === "box" && from < last.end) continue;
    const lead = piece.slice(Math.max(0, index - MAX_LINE), index);
    if (last && form === "phrase" && CONDITIONAL.test(lead)) continue;
    // A box may hold a label and a phrase of its own.
    const next = matches[at + (form === "box" ? 3 : 1)];
    const limit = prose.start + (next?.index ?? piece.length);
    const range = form === "box" ? boxed(text, { start: from, end: start }, limit) : { start, end: limit };
    const final = form === "box" || /final|correct|revised|####/i.test(marker) || CONCLUDES.test(lead);
    statements.push({ form, from, text: text.slice(range.start, range.end), ...range, final });
  }
  return statements;
}

/** The reply's objects. One that the model left open ends where it goes on to state its answer. */
export function objectsIn({ text, cutOff }: ReplyText): ReplyObject[] {
  const objects = findObjects(text);
  const last = objects.at(-1);
  const lead = text.lastIndexOf(ANSWER_LEAD);
  return last && !last.closed && !cutOff && lead > last.start ? objects.with(-1, { ...last, end: lead }) : objects;
}

/** `print({"answer": out})` is a line of a program. */
const isCode = (text: string, { start, members }: ReplyObject): boolean =>
  /(?:\(|= ?|return )$/.test(text.slice(Math.max(0, start - 7), start)) &&
  members.some((member) => !member.quoted && /^[a-z_]/i.test(memberText(text, member)));

/** All statements of an answer, in order. One inside an object's rationale is not among them. */
export function findStatements(reply: ReplyText, search: Search = {}): Statement[] {
  const { text } = reply;
  const { names = "answer", objects = objectsIn(reply) } = search;
  const own = objects.filter((object) => !search.isDemonstration?.(object) && !isCode(text, object));
  const fields = fieldValues(reply, FIELD_KEYS, own).map((field): Statement => {
    const [inner, other] = field.text.startsWith("{") ? findObjects(field.text) : [];
    const member = inner && !other ? memberOf(inner, FIELD_KEYS) : undefined;
    return { ...field, form: "field", final: true, text: member ? memberText(field.text, member) : field.text };
  });
  // A scaffold's rationale may hold anything, and its answer is always its last value.
  if (!reply.cutOff && scaffoldedValue(text, "answer")) return fields;
  const prose = proseRanges(text, objects).flatMap((range) => proseStatements(text, range, names));
  const all = [...fields, ...prose].sort((a, b) => a.from - b.from);
  const first = all.find(({ form, final }) => form !== "phrase" || final);
  const question = first ? text.slice(first.start).search(NEXT_QUESTION) : -1;
  if (first === undefined || question < 0 || (first.form === "field" && first.start + question < first.end)) return all;
  const limit = first.start + question;
  return all
    .filter(({ from }) => from < limit)
    .map((one) => (one.end > limit ? { ...one, end: limit, text: text.slice(one.start, limit) } : one));
}
