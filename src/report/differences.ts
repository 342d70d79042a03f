/** A paired difference as table columns and as points of a figure. */

import type { Sides } from "../analysis/contrasts.ts";
import type { Decision, Tested } from "../analysis/corrections.ts";
import type { Difference } from "../analysis/differences.ts";
import { directShare, reasonedShare } from "../analysis/directness.ts";
import { distinct, groupBy } from "../analysis/group.ts";
import { type Conclusion, NOT_A_SAMPLE } from "../analysis/judgement.ts";
import { TRY_SAMPLING } from "../analysis/loops.ts";
import { NONE, percent, points, pValue, withInterval } from "../analysis/numbers.ts";
import { type Series, thought } from "../analysis/series.ts";
import { settingsBeyond, settingsText, type Varied } from "../analysis/settings.ts";
import type { Estimate } from "../analysis/stats/estimates.ts";
import { withVariant } from "./figures/names.ts";
import type { RowDatum } from "./figures/row-chart.ts";
import { byResult } from "./figures/series.ts";
import { explained, type Field, minor, noteIf, number, optional, orNone, text } from "./layout.ts";
import { linkOf, targetOf } from "./links.ts";
import type { TableCell } from "./table.ts";

type Row = Varied & Difference & { readonly condition?: number };

/** A difference and what the rule makes of it. */
type Decided = (Tested | Difference) & Sides;

const estimateOf = (found: Decided): Estimate => ("delta" in found ? { ...found, value: found.delta } : found);

const PAIRED =
  'A difference is paired on the same items, with its 95% interval. "Unclear" means that chance could explain it: the interval includes zero, or p is 0.05 or more.';
const CORRECTED = "A result allows for the number of tests on its model, by Holm's correction.";
const LOOPED =
  'A reply that loops is a failure of its method. "Of it loops" is the difference minus that on the items where no reply looped.';
const STRICT_DISAGREES =
  '"Strict disagrees" means that its sign or significance changes if only answers in the format asked for count.';

const DOUBTS: Partial<Record<Conclusion, string>> = {
  unanswered:
    '"Unanswered" means that it might be gone if the losing side\'s unanswered items had been right. `cotlab show --outcome unparsed` lists replies to read, and --max-tokens helps those that were cut off while still reasoning.',
  "second step":
    '"Second step" means that it is not clear without the answers that the model had to be asked for, which may be guesses. --reply-format scaffold needs no asking.',
  "not a sample": `"Not a sample": ${NOT_A_SAMPLE}`,
  "depends on wording": '"Depends on wording" means that the wordings or example seeds disagree on its sign.',
};

export function resultCell(found: Decided | null): TableCell {
  if (!found) return { text: NONE };
  const { result, strict_disagrees = false, without_marks }: Decision & Partial<Difference> = found;
  const words = [result, strict_disagrees && "strict disagrees", without_marks && `${without_marks} without marks`];
  const notes = [DOUBTS[result] ?? [], noteIf(strict_disagrees, STRICT_DISAGREES)].flat();
  return { text: words.filter(Boolean).join("; "), notes };
}

/** The columns of a difference: its size, the part that is due to loops, and the result. */
export function testedFields<Of>(read: (row: Of) => Decided | null, header = "Difference, points", word = points) {
  const size = number(header, (row: Of) => {
    const found = read(row);
    if (!found) return NONE;
    const notes = noteIf(found.p_adjusted > found.p, CORRECTED);
    return { text: withInterval(estimateOf(found), word), ...targetOf(found), notes };
  });
  const loops = number("Of it loops", (row: Of) => {
    const { accounts_for, try_sampling = false } = read(row)?.loops ?? {};
    return {
      text: orNone(accounts_for, word),
      notes: noteIf(try_sampling, `Many greedy replies looped. ${TRY_SAMPLING}`),
    };
  });
  const result = text("Result", (row: Of) => resultCell(read(row)));
  return [optional(explained(PAIRED, size)), optional(explained(LOOPED, loops)), optional(result)] as const;
}

/** What a figure must say beside an interval that would otherwise look decisive; empty where there is nothing. */
export const doubtIn = ({ result }: Pick<Decision, "result">): string => (result in DOUBTS ? result : "");

export const BASELINE_SETTINGS = optional(
  text("Baseline's own settings", (row: Row) => settingsText(settingsBeyond(row.baseline_settings, row.settings))),
);

const BOTH_ANSWERED = number<Row>(
  "Both answered",
  ({ answered }) => (answered ? `${points(answered.value)} (${answered.n})` : NONE),
  ({ answered, n }) => answered?.n !== n,
);

const STRICT = number<Row>(
  "Strict",
  ({ strict }) => orNone(strict?.value, points),
  ({ strict, delta }) => strict !== null && points(strict.value) !== points(delta),
);

const [SIZE, LOOPS, RESULT] = testedFields((row: Row) => row);

export const DIFFERENCE_FIELDS: readonly Field<Row>[] = [
  BASELINE_SETTINGS,
  number("Items", ({ n }) => String(n)),
  SIZE,
  LOOPS,
  minor(number("p", ({ p }) => pValue(p))),
  number("Holm p", ({ p_adjusted }) => pValue(p_adjusted)),
  RESULT,
  explained(
    '"Both answered" is the difference on the items, counted in brackets, where both sides gave an answer.',
    minor(BOTH_ANSWERED),
  ),
  explained('"Strict" is the difference if only answers in the format asked for count.', minor(STRICT)),
  optional(
    number("Over wordings", ({ wordings }) =>
      wordings ? `${points(wordings.low)} to ${points(wordings.high)}` : NONE,
    ),
  ),
];

/** Below this share of replies that did what they were asked, a comparison calls for a warning. */
const MOSTLY_OBEYED = 0.9;

/** A comparison means something else when `direct` thought or reasoned first, or CoT did not. */
export function directWarnings(series: readonly Series[]): string[] {
  return groupBy(series, ({ condition }) => condition.model).flatMap((own) => {
    const { model } = own[0].condition;
    const below = (shareOf: typeof directShare, did: string): string[] => {
      const low = own.filter((one) => (shareOf([one]) ?? 1) < MOSTLY_OBEYED);
      const tasks = distinct(low.map(({ condition }) => condition.task)).join(", ");
      const warning = `Warning: on ${tasks}, only ${percent(shareOf(low) ?? 1)}% of ${did}. --reply-format scaffold prevents that.`;
      return noteIf(low.length > 0, warning);
    };
    return [
      ...noteIf(
        own.some((one) => one.condition.method === "direct" && thought(one)),
        `Warning: ${model} thought before its direct answers, so they were not given at once. --thinking off prevents that where the model allows it.`,
      ),
      ...below(directShare, `the direct replies of ${model} were direct. The rest reasoned first`),
      ...below(reasonedShare, `the replies of ${model} reasoned when asked to. The rest answered at once`),
    ];
  });
}

export function testedData(name: string, found: Decided | null, complete: boolean): RowDatum[] {
  if (!found) return [];
  const row = withVariant(name, doubtIn(found));
  return [{ row, ...byResult(found.result), estimate: estimateOf(found), complete, link: linkOf(found) }];
}

/** The difference on the answered items is drawn only where some item went unanswered. */
export function differenceData(name: string, difference: Row): RowDatum[] {
  const { n, answered, complete } = difference;
  const series = "on the items that both sides answered";
  return testedData(name, difference, complete).flatMap((all) =>
    answered && answered.n < n ? [all, { row: all.row, series, reference: true, estimate: answered, complete }] : all,
  );
}
