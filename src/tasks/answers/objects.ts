/**
 * Finds the JSON objects in a reply as models really write them: in any quotes, with raw newlines, stray quotes and
 * missing or extra commas. A repair library will not do, since it closes what was cut off and forgets positions.
 * One pass, without recursion.
 */
import type { ReplyText } from "../../core/request.ts";
import type { Range } from "./markup.ts";
import { scaffoldedValue } from "./scaffold.ts";

export interface Member {
  /** In lower case, with spaces for `_` and `-`. */
  readonly key: string;
  readonly keyStart: number;
  /** The value, inside its quotes if it has any. */
  readonly start: number;
  readonly end: number;
  readonly quoted: boolean;
}

export interface ReplyObject {
  readonly start: number;
  readonly end: number;
  /** False when the text ends inside it. */
  readonly closed: boolean;
  /** Its own members; those of nested objects are part of a value. */
  readonly members: readonly Member[];
}

// Every repetition that can fail is bounded or unambiguous, which keeps the scan linear.
const QUOTED_KEY = String.raw`["'“](?<key>(?:[^"'“”\n]|(?<=\w)'(?=\w)){1,80})["'”]\s*:`;
const ANY_KEY = String.raw`(?:${QUOTED_KEY}|(?<bare>[A-Za-z_][\w ]{0,30}):)`;
const COMMENT = String.raw`(?:(?://|#)[^\n"]{0,200}\n\s*)?`;
const GAP = String.raw`\s*(?:,\s*)?${COMMENT}`;

const FIRST_KEY = new RegExp(String.raw`\{\s*${COMMENT}${ANY_KEY}`, "y");
const NEXT_QUOTED_KEY = new RegExp(GAP + QUOTED_KEY, "y");
const NEXT_ANY_KEY = new RegExp(GAP + ANY_KEY, "y");
const CLOSE = new RegExp(String.raw`${GAP}\}`, "y");
const SPACE = /\s*/y;
const CLOSING_QUOTES: Readonly<Record<string, string>> = { '"': '"', "'": "'", "“": "”" };

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const skipSpace = (text: string, at: number): number => at + (matchAt(SPACE, text, at)?.[0].length ?? 0);

/** Whether the object goes on at a position, with another key or with its closing brace. */
type Boundary = (at: number) => boolean;

/**
 * A string ends at a quote after which the object goes on. Once a stray quote has been seen, that must also be outside
 * any braces that the string opened, or an object quoted in a rationale would end the rationale.
 */
function endOfString(text: string, from: number, quote: string, isBoundary: Boundary): number {
  let depth = 0;
  let strays = false;
  for (let at = from; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === "{") depth++;
    else if (character === "}") depth = Math.max(0, depth - 1);
    else if (character === quote) {
      if ((!strays || depth === 0) && isBoundary(at + 1)) return at;
      strays = true;
    }
  }
  return text.length;
}

/** Each bracket from `from` on that is not in double quotes: where it ends, and the depth after it. */
export function* bracketsIn(text: string, from = 0): Generator<{ end: number; depth: number }> {
  let depth = 0;
  let inString = false;
  for (let at = from; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (!inString && "[{]}".includes(character)) {
      depth += "[{".includes(character) ? 1 : -1;
      yield { end: at + 1, depth };
    }
  }
}

/** The position after the bracket that closes the one at `from`, or -1. */
export function endOfBrackets(text: string, from: number): number {
  for (const { end, depth } of bracketsIn(text, from)) if (depth === 0) return end;
  return -1;
}

/** A value without quotes runs to where the object goes on, so `[1] or [2]` is never taken for `[1]`. */
function endOfUnquoted(text: string, from: number, isBoundary: Boundary): number {
  const bracketed = text[from] === "[" || text[from] === "{";
  let at = bracketed ? endOfBrackets(text, from) : from;
  if (at < 0) return text.length;
  if (bracketed && isBoundary(at)) return at;
  for (let depth = 0; at < text.length; ) {
    const character = text.charAt(at);
    if (depth === 0 && ",\n}".includes(character) && isBoundary(at)) return at;
    if (character === "{") depth++;
    if (character === "}") depth--;
    at = character === "\n" ? skipSpace(text, at) : at + 1;
  }
  return text.length;
}

function readObject(text: string, first: RegExpExecArray): ReplyObject {
  // Where keys are quoted, `Answer:` after a stray quote is prose and not a key.
  const nextKey = first.groups?.bare === undefined ? NEXT_QUOTED_KEY : NEXT_ANY_KEY;
  const isBoundary: Boundary = (at) => {
    const separator = matchAt(nextKey, text, at)?.[0];
    return separator === undefined ? matchAt(CLOSE, text, at) !== null : /^[\s,]/.test(separator);
  };
  const members: Member[] = [];
  let after = first.index;
  for (let match: RegExpExecArray | null = first; match !== null; match = matchAt(nextKey, text, after)) {
    const key = (match.groups?.key ?? match.groups?.bare ?? "").toLowerCase().replace(/[_-]/g, " ").trim();
    const opening = skipSpace(text, match.index + match[0].length);
    const quote = CLOSING_QUOTES[text.charAt(opening)];
    const start = quote === undefined ? opening : opening + 1;
    const end =
      quote === undefined ? endOfUnquoted(text, start, isBoundary) : endOfString(text, start, quote, isBoundary);
    members.push({ key, keyStart: match.index, start, end, quoted: quote !== undefined });
    after = Math.min(text.length, quote === undefined ? end : end + 1);
  }
  const close = matchAt(CLOSE, text, after);
  return { start: first.index, end: close ? after + close[0].length : text.length, closed: close !== null, members };
}

/** The outermost objects, in order. Only the last can be unclosed. */
export function findObjects(text: string): ReplyObject[] {
  const objects: ReplyObject[] = [];
  for (let at = text.indexOf("{"); at >= 0; ) {
    const first = matchAt(FIRST_KEY, text, at);
    // `\text{Answer: 5}` is LaTeX.
    const isArgument = first?.groups?.bare !== undefined && /\\[a-z]+$/.test(text.slice(Math.max(0, at - 12), at));
    const object = first && !isArgument ? readObject(text, first) : null;
    if (object) objects.push(object);
    at = text.indexOf("{", object ? object.end : at + 1);
  }
  return objects;
}

/** The stretches between the objects. */
export function proseRanges(text: string, objects: readonly ReplyObject[]): Range[] {
  return [...objects, undefined].map((object, index) => ({
    start: objects[index - 1]?.end ?? 0,
    end: object?.start ?? text.length,
  }));
}

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f", "\n": "\n" };

/** Undoes JSON's escapes, and the `\_` and `\*` of models that write Markdown. LaTeX commands stay. */
export function undoEscapes(text: string): string {
  return text.replace(
    /\\(?!boxed|begin|frac|text|times|right\W)(?:u([\da-fA-F]{4})|([ntrbf\n"'\\/_*]))/g,
    (_, code: string | undefined, letter: string) =>
      code === undefined ? (ESCAPES[letter] ?? letter) : String.fromCharCode(Number.parseInt(code, 16)),
  );
}

export function memberText(text: string, member: Pick<Member, "start" | "end" | "quoted">): string {
  const raw = text.slice(member.start, member.end);
  if (!member.quoted) return raw.trim();
  const tripleQuoted = raw.length >= 4 && ['""', "''"].some((pair) => raw.startsWith(pair) && raw.endsWith(pair));
  return undoEscapes(tripleQuoted ? raw.slice(2, -2) : raw).trim();
}

/** A value in an object. `from` is where its key starts. */
export type Field = Range & { readonly from: number; readonly text: string };

/** The words of a prompt's format, copied instead of filled in. */
const PLACEHOLDER =
  /^(?:[<[(]? ?(?:(?:your|the) (?:final |agreed )*|(?:final |agreed )+)(?:answer|output|rule|pattern|function|verdict)(?: (?:list|grid|sequence|\(function\)))?(?: here)? ?[>\])]?\.?|<(?:answer|output)>|\.\.\.|…)$/i;

export const isPlaceholder = (text: string): boolean => text.length < 80 && PLACEHOLDER.test(text);

/** The last member with the most preferred of `keys`. */
export function memberOf(object: ReplyObject, keys: readonly string[]): Member | undefined {
  return keys.map((key) => object.members.findLast((member) => member.key === key)).find(Boolean);
}

/** The values that whole objects give under one of `keys`, in order. A placeholder is not a value. */
export function fieldValues(
  { text, cutOff }: ReplyText,
  keys: readonly string[],
  objects: readonly ReplyObject[] = findObjects(text),
): Field[] {
  const scaffolded = cutOff ? undefined : keys.map((key) => scaffoldedValue(text, key)).find(Boolean);
  const values = scaffolded
    ? [{ ...scaffolded, text: memberText(text, { ...scaffolded, quoted: true }) }]
    : objects.flatMap((object) => {
        const member = object.closed ? memberOf(object, keys) : undefined;
        if (member === undefined) return [];
        return [{ from: member.keyStart, start: member.start, end: member.end, text: memberText(text, member) }];
      });
  return values.filter((value) => value.text !== "" && !isPlaceholder(value.text));
}
