/** Finds the Python program in a reply. */
import type { ReplyText } from "../../core/request.ts";
import { fieldValues } from "./objects.ts";

export interface FoundProgram {
  /** Without fences and common indentation. */
  readonly code: string;
  /** Where the code stands in the text. */
  readonly start: number;
  readonly end: number;
}

interface Line {
  readonly text: string;
  readonly start: number;
}

/** A function that takes something: a `def`, or a named lambda. */
const FUNCTION = /^(?:def [ ]*[\p{L}\p{N}_]+ *(?:\[[^\]]*\])?\((?! *\))|[\p{L}\p{N}_]+ *= *lambda +[\p{L}_*])/u;

/** What else stands at the top level of a program that has no fence around it. */
const TOP_LEVEL = /^(?:def |class \w+ *[:(]|import [\w.]+(?: as \w+)?(?:,|$| +#)|from [\w.]+ import |@\w)/;

/** An assignment, unless it goes on in words as `output = the third element` does. */
const ASSIGNMENT = /^\w+ *= *(?!(?!not )[a-z]+ (?!(?:if|in|is|not|and|or) )[a-z])[^=\s]/i;

/** A function that, by its name or its parameter, only exercises a program given before it or is a predicate. */
const HARNESS =
  /^def (?:_?(?:test|check|verify|validate|evaluate|run_|main|demo|print|show|display|format_|is_|has_)|\w+\((?:pairs|examples|(?:test_?)?cases|tests|func|fn)\b)/;

/** A short lead-in on the line of a `def`, as in `Answer: def f(x):`. */
const LEAD_IN = /^[\p{L} *]{1,40}:\** +(?=def )/u;

const FENCE = /(?:`{3,}|^~{3,})(?:(?:python3?|py)\b[ \t]*)?/gim;

const indentOf = (text: string) => text.length - text.trimStart().length;
const isBlank = (line: Line) => line.text.trim() === "";

function linesOf(text: string, offset: number): Line[] {
  return Array.from(text.matchAll(/(?<=^|\n)[^\n]*/g), ({ 0: raw, index }) => {
    const lead = LEAD_IN.exec(raw)?.[0].length ?? 0;
    const spaced = raw.slice(lead).replace(/^[ \u00a0]+/, (indent) => " ".repeat(indent.length));
    return { text: spaced.trimEnd(), start: offset + index + lead };
  });
}

function programOf(block: readonly Line[]): FoundProgram | null {
  const lines = block.slice(
    block.findIndex((line) => !isBlank(line)),
    block.findLastIndex((line) => !isBlank(line)) + 1,
  );
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last || !lines.some((line) => FUNCTION.test(line.text.trimStart()))) return null;
  const indent = indentOf(first.text);
  const code = lines.map(({ text }) => text.slice(Math.min(indent, indentOf(text)))).join("\n");
  return { code, start: first.start + indent, end: last.start + last.text.length };
}

/** In prose, a program is a run of top-level statements with the lines indented under them. */
function lastBareProgram(lines: readonly Line[]): FoundProgram | null {
  let found: FoundProgram | null = null;
  let run: Line[] = [];
  let indent = 0;
  let defining = false;
  for (const line of lines) {
    const text = line.text.trimStart();
    const depth = indentOf(line.text);
    const inside = run.length > 0 && (text === "" || depth > indent || /^(?:#|[)\]}])/.test(text));
    if (inside) run.push(line);
    else {
      const statement = TOP_LEVEL.test(text) || ASSIGNMENT.test(text) || FUNCTION.test(text);
      if (!statement || depth !== indent) {
        if (defining) found = programOf(run);
        run = [];
        defining = false;
      }
      if (!statement) continue;
      run.push(line);
      indent = depth;
    }
    defining ||= FUNCTION.test(text);
  }
  return defining ? programOf(run) : found;
}

/** A fence's first line names its language, unless the code starts right there. */
function fencedProgram(lines: readonly Line[]): FoundProgram | null {
  return programOf(/^[\w+-]*$/.test(lines[0]?.text.trim() ?? "") ? lines.slice(1) : lines);
}

const namesIn = (code: string, pattern: RegExp): Set<string | undefined> =>
  new Set(Array.from(code.matchAll(pattern), (match) => match[1]));

/** No block is joined to a program that is longer than any solution already. */
const MAX_JOINED_CHARACTERS = 20_000;

/** A later block replaces the program, unless it only tests it, or builds on its functions. */
function afterBlock(program: FoundProgram, block: FoundProgram): FoundProgram {
  const functions = block.code.split("\n").filter((line) => FUNCTION.test(line));
  if (functions.length > 0 && functions.every((line) => HARNESS.test(line))) return program;
  if (program.code.length > MAX_JOINED_CHARACTERS) return block;
  const [own, called] = [namesIn(block.code, /\bdef (\w+)/g), namesIn(block.code, /(?<![\w.])(\w+)\(/g)];
  const buildsOn = [...namesIn(program.code, /^def (\w+)/gm)].some((name) => called.has(name) && !own.has(name));
  return buildsOn ? { ...block, code: `${program.code}\n\n${block.code}` } : block;
}

/** The last Python program in a text, fenced or not, that defines a function with a parameter. */
export function findProgram(text: string): FoundProgram | null {
  let found: FoundProgram | null = null;
  let from = 0;
  let fenced = false;
  const take = (end: number) => {
    const piece = text.slice(from, end);
    if (!piece.includes("def ") && !piece.includes("lambda")) return;
    const next = (fenced ? fencedProgram : lastBareProgram)(linesOf(piece, from));
    if (next) found = found ? afterBlock(found, next) : next;
  };
  for (const fence of text.matchAll(FENCE)) {
    take(fence.index);
    from = fence.index + fence[0].length;
    // A fence that names Python always opens, so that one stray fence does not turn the rest inside out.
    fenced = !fenced || /py/i.test(fence[0]);
  }
  take(text.length);
  return found;
}

const PROGRAM_KEYS = ["final answer", "answer", "code", "program", "function"];

/**
 * `findProgram` for a reply: null when the token limit may have ended it inside its last program. It is strict when it
 * is a block of code that ends the reply.
 */
export function wholeProgram(reply: ReplyText): (FoundProgram & { readonly strict: boolean }) | null {
  const { text, cutOff } = reply;
  const program = findProgram(text);
  const field = fieldValues(reply, PROGRAM_KEYS).at(-1);
  const quoted = field && field.end > (program?.start ?? 0) ? findProgram(field.text) : null;
  if (field && quoted) return { code: quoted.code, start: field.start, end: field.end, strict: false };
  if (program === null) return null;
  const rest = text.slice(program.end).trim();
  const fences = text.match(FENCE)?.length ?? 0;
  // It is whole if every fence is closed or, without fences, if a whole line of prose follows it.
  const ended = fences > 0 ? fences % 2 === 0 : rest.includes("\n");
  return ended || !cutOff ? { ...program, strict: rest === "```" } : null;
}
