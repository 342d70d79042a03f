/** Chooses among the values in one sentence, by the words around them. The same rules serve every kind. */

import { REFUSAL } from "./final-answer.ts";
import type { Range } from "./markup.ts";
import type { SentenceReading } from "./sentences.ts";

/** Something of the task's kind in a sentence. */
export interface Candidate extends Range {
  /** In canonical form; null when it is broken, as `[1, ..., 9]` is. */
  readonly text: string | null;
  /** The question has it too. */
  readonly given?: boolean;
  /** It is unlike the answers that the task shows. */
  readonly unusual?: boolean;
  /** Present where a value may have a unit, which is the word or sign after it. */
  readonly unit?: string;
}

interface InContext extends Candidate {
  /** The text since the candidate before, and up to the one after. */
  readonly before: string;
  readonly after: string;
  readonly opens: boolean;
  readonly bracketed: boolean;
}

/** As much of the text beside a value as the patterns below look at. */
const REACH = 60;
const MARKS = String.raw`[\s⟦⟧"'“”(:$€£¥₹~]*`;
const before = (words: string): RegExp => new RegExp(`(?:${words})${MARKS}$`, "iu");
const ROUGHLY =
  "(?: (?:approximately|about|around|exactly|only|now|then|still|simply|just|therefore|option|a total of))?";

const OPENING =
  /^(?:[^\p{L}\p{N}]|approximately|about|exactly|either|option|choice|letter|therefore|thus|simply|clearly|indeed|still|actually|the list)*$/iu;
const EMPHASISED = /⟦(?:[^\p{L}\p{N}⟧]|option|choice)*$/iu;
/** Words that lead to a result. */
const CUE = before(
  String.raw`(?:\b(?:is|are|was|were|be|it's|becomes?|gives?(?: us)?|gets?|yields?|equals?|has|have|had|holds?|makes?|made|needs?|needed|costs?|earns?|earned|pays?|paid|spends?|spent|takes?|took|leaves?|total of|results? in|resulting in|(?:comes?|translates|maps) to|output)\b|[:=≈→]|->)${ROUGHLY}`,
);
const RESULT = before("[=≈→]|->|=>");
const INFERENCE = /\b(?:so|therefore|thus|hence|round(?:s|ed))\b/i;
const REASON = /\b(?:because|since)\b/i;
const REMARK =
  /\b(?:because|since|as|which|where|while|whereas|unlike|given|assuming)\b|, \w+ing\b|[;—]| [-–] (?=\p{L})/iu;
/** "$18 for 9 eggs". */
const QUALIFIES = /^[\s⟧]*(?:\p{L}+ )?(?:in total )?(?:for|from|after|over|with) (?:the (?:\p{L}+ )?|all )?[$€£]?$/u;
const OF_INPUT = before(
  String.raw`\b(?:input(?: list| grid| sequence| sentence)?(?: is)?|for|of|on|from|rule to|it to|this to|given|reversing)`,
);
/** "The output for this input is …". */
const OUTPUT_FOR_INPUT = before(
  String.raw`\b(?:output|result|answer)(?: list| grid| sequence)? (?:for|of|on|from) (?:applying the rule to )?(?:this|the)(?: given| test| new)? input(?: list| grid| sequence| sentence)? is`,
);
const DENIED_BEFORE = before(
  String.raw`(?:\bnot|n't|\brather than|\binstead of|\b(?:more|less) than|\bnor|\bexcept|\bother than)(?: be| option)?`,
);
const DENIED_AFTER =
  /^[\s⟧)"]*(?:(?:is|are|would be|was) (?:not|wrong|incorrect)\b|[:–—-][\s⟦⟧]*(?:wrong|incorrect)\b)/i;
/** Up to two words may stand before an operator, as in "9 eggs × $2". */
const OPERATOR = /^[\s⟧%)]*(?:[\p{L}/]+ ){0,2}(?:[-+×*/÷x]|plus|minus|times|divided by)[\s⟦($]*$/iu;
const HEDGE = /\b(?:or|no(?=,)|otherwise|maybe|perhaps|possibly|alternatively|(?:could|might|may)(?: also)? be)\b/i;
const JOINED = /^[\s⟦⟧()"'$]*(?:,|,? ?and|&|\/|\bto\b|\n|\|)[\s⟦⟧()"'$]*$/i;

function inContext(sentence: string, candidates: readonly Candidate[]): InContext[] {
  let depth = 0;
  return candidates.map((candidate, at) => {
    const gap = sentence.slice(candidates[at - 1]?.end ?? 0, candidate.start);
    depth = Math.max(0, depth + gap.split("(").length - gap.split(")").length);
    return {
      ...candidate,
      before: gap.slice(-REACH),
      after: sentence.slice(candidate.end, Math.min(candidate.end + REACH, candidates[at + 1]?.start ?? Infinity)),
      opens: at === 0 && gap.length <= REACH && OPENING.test(gap),
      bracketed: depth > 0,
    };
  });
}

const isCued = (value: InContext): boolean => CUE.test(value.before);
const isEmphasised = (value: InContext): boolean => EMPHASISED.test(value.before);

/** An output may equal the input, so a value from the question is passed over only where it is called the input. */
function restatesInput({ given, unit, before, after }: InContext): boolean {
  if (!given || unit !== undefined || !OF_INPUT.test(before)) return false;
  const endsSentence = /^[\s⟧]*(?:\.|$)/.test(after);
  return !(endsSentence && OUTPUT_FOR_INPUT.test(before));
}

/** Whether two neighbours are offered side by side. "3 hours or 180 minutes" is one answer, said twice. */
function areRivals(first: InContext | undefined, second: InContext | undefined): boolean {
  if (!first || !second || first.text === second.text || second.start - first.end > REACH) return false;
  if (HEDGE.test(second.before)) return !areInOtherUnits(first, second);
  return JOINED.test(second.before);
}

const areInOtherUnits = ({ unit: one }: Candidate, { unit: other }: Candidate): boolean =>
  one !== other && (Boolean(one && other) || one === "%" || other === "%");

/** The values up to the first remark on one. "Because" opens a remark; so does "which", unless a sum follows it. */
function beforeRemark(values: readonly InContext[], operands: ReadonlySet<InContext>): readonly InContext[] {
  const result = values[0]?.opens ? -1 : values.findLastIndex((value) => RESULT.test(value.before));
  let stated = false;
  const end = values.findIndex((value, at) => {
    const previous = values[at - 1];
    const again = previous && /\bor\b/.test(value.before) && areInOtherUnits(previous, value);
    const qualifies = previous?.opens && QUALIFIES.test(value.before);
    const opensRemark = (at > result ? REMARK : REASON).test(value.before) && !INFERENCE.test(value.before);
    if (stated && (again || qualifies || opensRemark)) return true;
    stated ||= !operands.has(value) && (value.opens || isCued(value) || isEmphasised(value) || !value.given);
    return false;
  });
  return end < 0 ? values : values.slice(0, end);
}

/** Null when the sentence offers no value. The reading's text is null when it offers several, or a broken one. */
export function chooseValue(sentence: string, candidates: readonly Candidate[]): SentenceReading | null {
  const all = inContext(sentence, candidates);
  const isOperand = (at: number): boolean =>
    all[at]?.unit !== undefined && [at, at + 1].some((next) => next > 0 && OPERATOR.test(all[next]?.before ?? ""));
  const offered = all.filter(
    (value) => !DENIED_BEFORE.test(value.before) && !DENIED_AFTER.test(value.after) && !restatesInput(value),
  );
  const operands = new Set(all.filter((_, at) => isOperand(at)));
  let values = beforeRemark(offered, operands);
  const inference = values.findLastIndex((value) => INFERENCE.test(value.before));
  values = values.filter((value, at) => at >= inference && !operands.has(value));
  const prefer = (test: (value: InContext, at: number) => boolean): void => {
    const preferred = values.filter(test);
    if (preferred.length > 0) values = preferred;
  };
  prefer((value) => !value.bracketed);
  prefer(isEmphasised);
  const result = values.findLastIndex((value) => RESULT.test(value.before));
  prefer((_, at) => at === result);
  prefer((value) => !value.unusual);
  const afterInput = new Set(
    all.filter((value, at) => all[at - 1]?.given && value.unit === undefined && isCued(value)),
  );
  prefer((value) => afterInput.has(value));
  prefer((value) => isCued(value) && !value.given);
  // A number from the question may be the answer too, so one that is cued is not given up for one that is only new.
  prefer((value) => !value.given || (value.unit !== undefined && (value.opens || isCued(value))));
  if (values.every((value) => value.given || value.unit === undefined)) prefer((value) => value.opens || isCued(value));

  const chosen = values.at(-1) ?? [...operands].at(-1);
  if (chosen === undefined) return null;
  const [opens, emphasised] = [(values[0] ?? all[0])?.opens ?? false, isEmphasised(chosen)];
  if (!opens && !emphasised && REFUSAL.test(sentence)) return null;
  const at = offered.indexOf(chosen);
  const isSingle =
    !operands.has(chosen) &&
    values.every(({ text }) => text === chosen.text) &&
    !areRivals(offered[at - 1], chosen) &&
    !areRivals(chosen, offered[at + 1]);
  const tail = sentence.slice(chosen.end).replace(/\([^()]*\)/g, "");
  const [rest = ""] = tail.split(REMARK, 1);
  const counted = chosen.unit !== undefined;
  // A number may have a unit of a word or two.
  const goesOn = counted
    ? /\d|\p{L} \p{L}+ \p{L}/u.test(rest)
    : /[\p{L}\p{N}]/u.test(rest) && !(opens && /^⟧?, /.test(rest));
  return {
    text: isSingle ? chosen.text : null,
    start: chosen.start,
    end: chosen.end,
    opens,
    closes: counted || !goesOn,
    bare: opens && !goesOn,
    counted,
    emphasised,
    doubtful: chosen.unusual === true || (chosen.given === true && !isCued(chosen) && !(opens && counted)),
    loose: chosen.unusual === true || (counted && goesOn),
  };
}
