/** Decides which of a reply's statements is its final answer. */
import type { Answer } from "../../core/task.ts";
import type { Value } from "./kinds/kind.ts";
import { type Range, trimmed } from "./markup.ts";
import type { ReplyObject } from "./objects.ts";
import type { Statement } from "./statements.ts";

/** What a task reads in a stretch of the reply. */
export interface Found extends Answer, Pick<Value, "confirmed"> {
  /** True when it may be a remark on an earlier answer, as in "the answer is well known". */
  readonly tentative?: boolean;
}

/** The second step of extraction, which depends on the kind of answer. Null means that there is no one whole answer. */
export interface KindReader {
  stated(statement: Statement): Found | null;
  /** The answer in a reply that has no statement. Nothing may be picked out of prose. */
  unmarked(prose: Range): Found | null;
  /** By default two answers are the same if their texts are. */
  same?(one: string, other: string): boolean;
}

/** Words that take back, or put in doubt, every answer before them. */
const SECOND_THOUGHTS =
  /(?:^|[.!,}$] )[*_ ]{0,4}(?:but |no,? )?(?:wait|hmm+|oops|hold on|on second thought)\b(?! \d| for\b)|\b(?:sorry|actually|no)\b[,.!…— -]{1,5}(?:(?:that|this|it)(?:['’]s| is| was) (?:wrong|incorrect|not (?:quite )?(?:right|correct)|a mistake)|(?:that|this|it|the \w{1,12}) should be)|\bI(?: have|['’]ve)? made (?:a mistake|an error)|\bI (?:misread|miscalculated|miscounted|forgot|overlooked)\b|\bscratch that\b|^[#* ]{0,8}correction\b/gim;

/** Words that say that there is no answer. */
export const REFUSAL =
  /\b(?:cannot|can['’]t|could not|unable to|impossible to|not possible to) (?:be )?(?:tell|determine|solve|answer|find|found|say|know|work out|help|provide|calculate|infer)|\b(?:not sure|none of the|(?:don['’]t|do not) know|(?:not enough|insufficient|more) information|no (?:solution|answer)|I (?:don['’]t|do not) have)\b|^\W{0,8}(?:none|unknown|n\/a|impossible)\W{0,8}$/im;

/** A doubtful answer of so few words stands if it is given twice, as it may be when the model is asked. */
const MAX_CONFIRMED_WORDS = 3;

/** "The answer is correct" and a heading with nothing under it replace no earlier answer. */
function saysNothing({ form, text }: Statement): boolean {
  if (form !== "phrase") return form === "label" && !/[\p{L}\p{N}]/u.test(text);
  const [words = ""] = text.trim().split(/[.\n]/, 1);
  return /^[\p{Ll} ,'*$:-]*$/u.test(words) && !REFUSAL.test(words) && !/\b(?:wrong|incorrect|not)\b/.test(words);
}

/** The last answer given, with the statement that gives it if there is one. Null where the model should be asked. */
export function finalAnswer(
  text: string,
  statements: readonly Statement[],
  reader: KindReader,
  objects: readonly ReplyObject[],
): (Answer & { readonly statement?: Statement }) | null {
  const afterObjects = Math.max(
    objects.at(-1)?.end ?? 0,
    statements.findLast(({ form }) => form === "field")?.end ?? 0,
  );
  const doubt = [...text.slice(afterObjects).matchAll(SECOND_THOUGHTS)].at(-1);
  const doubted = doubt ? afterObjects + doubt.index + doubt[0].length : 0;
  const standing = statements.filter(({ from, start }) => from >= doubted || start >= doubted);

  for (const [at, statement] of [...standing.entries()].reverse()) {
    const found = reader.stated(statement);
    if (found === null && saysNothing(statement)) continue;
    if (found === null) return null;
    // A box that is read with its whole line holds the boxes before it.
    const previous = standing.findLast(({ from }, place) => place < at && from < statement.start);
    const earlier = previous && reader.stated(previous);
    if (!(previous && earlier)) return { ...found, statement };
    const agrees = earlier.text === found.text || reader.same?.(earlier.text, found.text);
    // Neither a second box nor mere words, as in "so the answer is correct", replace a box.
    const isRival = previous.form === "box" && (statement.form === "box" || saysNothing(statement));
    if (!agrees && (found.tentative || isRival)) return null;
    if (agrees && found.confirmed) return { ...found, text: found.confirmed, doubtful: false, statement };
    const isConfirmed = agrees && found.text.split(" ").length <= MAX_CONFIRMED_WORDS;
    return { ...found, doubtful: found.doubtful && !isConfirmed, statement };
  }
  const isUnmarked = statements.every((one) => one.form === "phrase" && saysNothing(one));
  return isUnmarked ? reader.unmarked(trimmed(text, { start: doubted || afterObjects, end: text.length })) : null;
}
