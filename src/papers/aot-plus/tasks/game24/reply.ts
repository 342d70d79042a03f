import type { ReplyText } from "../../../../core/request.ts";
import type { Answer } from "../../../../core/task.ts";
import { answerInLines, type ReplyLine } from "../../../../tasks/answers/reply-lines.ts";
import { canonical, parseExpression } from "./arithmetic.ts";

/** `Answer: 24` repeats the target, and gives no new answer. */
const ONLY_TARGET = /^[\s*$\\([]{0,12}(?:24(?![ *]{0,3}[-+/=\d(×÷\\])|24\\[)\]]|$)/;

/** What shows that a search went on: the numbers left after a step, a restated state, a jump. */
const SEARCHING = /\bleft:|^state\b|^back to\b|backtrack/i;

/** A run of arithmetic. It takes in powers, roots and factorials, so that a part of such a formula is never graded. */
const STRETCH = /(?:[\d()+\-*/^√ \t]|(?<=\d)\.(?=\d)|!(?= ?[-+*/)=]))+/g;

/** `\frac{a}{b}` becomes `((a)/(b))`, and every other kind of bracket a round one. */
function plainBrackets(text: string): string {
  const closers: string[] = [];
  let denominator = false;
  return text.replace(/\\[dt]?frac\{|[{}[\]]/g, (mark) => {
    if (mark === "[" || mark === "]") return mark === "[" ? "(" : ")";
    if (mark === "}") {
      const closer = closers.pop() ?? ")";
      denominator = closer === ")/";
      return closer;
    }
    closers.push(mark !== "{" ? ")/" : denominator ? "))" : ")");
    denominator = false;
    return mark === "{" ? "(" : "((";
  });
}

function plainArithmetic(line: string): string {
  const plain = line
    .replace(/^(?:[-*•]|\d{1,2}[.)]) +(?=[\d(*$\\])/, "")
    .replace(/\\(?:left|right|[,;! ])/g, "")
    .replace(/\\[()[\]]|(?<![\d)] ?)\*\*|\*\*(?! ?[\d(])/g, ";")
    .replace(/\\times|\\cdot|[×·⋅∗]|\\\*|(?<=[\d)] ?)x(?= ?[\d(])/gi, "*")
    .replace(/\\div|÷/g, "/")
    .replace(/\\?sqrt/g, "√")
    .replace(/[−–]/g, "-");
  return plainBrackets(plain);
}

/** Drops what belongs to the prose around a stretch, such as the bracket that opens a remark. */
function trimStretch(stretch: string): string {
  let end = stretch.length;
  while (end > 0 && " \t(+-*/".includes(stretch.charAt(end - 1))) end--;
  let text = stretch.slice(0, end).trimStart();
  const unclosed = text.split("(").length - text.split(")").length;
  // `\boxed{… = 24}` and "(… = 24)" open before the expression and close after the equals sign.
  if (unclosed === 1 && text.startsWith("(")) text = text.slice(1);
  return text.replace(/\s+/g, " ");
}

const numbersIn = (text: string) => text.match(/\d+(?:\.\d+)?/g)?.length ?? 0;

/** The line's stretch with the most numbers, if it has at least `least`. */
function expressionIn(line: ReplyLine, least: number): Answer | null {
  let best = "";
  let most = least - 1;
  for (const [stretch] of plainArithmetic(line.text).matchAll(STRETCH)) {
    const count = /[-+*/^(]/.test(stretch) ? numbersIn(stretch) : 0;
    if (count > most) [best, most] = [trimStretch(stretch), count];
  }
  if (best === "") return null;
  const parsed = parseExpression(best);
  return { text: parsed === null ? best : canonical(parsed), start: line.start, end: line.end };
}

/** Without a label such as `Answer:`, only an expression of four numbers that the search did not go on from is an answer. */
function withoutLabel(lines: readonly ReplyLine[]): Answer | null {
  for (const line of lines.toReversed()) {
    if (SEARCHING.test(line.text)) return null;
    const answer = expressionIn(line, 4);
    if (answer) return answer;
  }
  return null;
}

function afterLabel(lines: readonly ReplyLine[]): Answer | null {
  const [first] = lines;
  const beside = first && !SEARCHING.test(first.text) ? expressionIn(first, 2) : null;
  return beside && numbersIn(beside.text) >= 4 ? beside : (withoutLabel(lines) ?? beside);
}

/** The expression that a reply ends on, in plain text or LaTeX. What follows an equals sign is ignored. */
export function readExpression(reply: ReplyText): Answer | null {
  return answerInLines(reply, {
    find: (lines, labelled) => (labelled ? afterLabel(lines) : withoutLabel(lines)),
    isEmpty: ({ text }) => ONLY_TARGET.test(text),
    ended: /=/,
  });
}
