import { rateOf } from "../../../analysis/series.ts";
import type { Study } from "../../../analysis/study.ts";
import { noteIf } from "../../../report/layout.ts";
import {
  besidePublished,
  findPublished,
  type Published,
  type PublishedFigure,
  readPublished,
} from "../../../report/published.ts";

/** The paper's name for each task. */
const DATASETS = new Map([
  ["arc-agi", "ARC-AGI"],
  ["mini-arc", "MiniARC"],
  ["1d-arc", "1D-ARC"],
  ["scan", "SCAN"],
  ["miniscan", "MiniSCAN"],
  ["cogs", "COGS"],
  ["salt", "SALT"],
  ["list-functions", "List Function"],
  ["raven", "RAVEN"],
  ["raven-as-released", "RAVEN"],
]);

/** The tables that give a figure for one named model. Where two give the same figure, the first counts. */
const TABLES = ["tables-7-15", "tables-5-6", "table-2"];

export function published({ series: all }: Study): Omit<Published, "paper">[] {
  const figures = TABLES.flatMap((name) => readPublished(`curse-of-cot-${name}.csv`, "accuracy"));
  // Table 2 does not say which prompt its thinking models had.
  const isLongCot = (figure?: PublishedFigure): boolean => figure?.method.toLowerCase() === "long-cot";
  return all.flatMap((series) => {
    const { task, method, thinking } = series.condition;
    const figure = findPublished(
      figures,
      series.condition,
      (one) =>
        one.dataset === DATASETS.get(task) &&
        (isLongCot(one) ? thinking && (method === "direct" || method === "cot") : one.method.toLowerCase() === method),
    );
    return besidePublished(series, figure, figure && rateOf(series), {
      wording: isLongCot(figure) ? "the paper does not say which prompt" : undefined,
      data: [
        ...noteIf(task === "cogs" || task === "list-functions", "sample: the paper's items are not known"),
        ...noteIf(task.startsWith("raven"), "data: the paper may have used either RAVEN file"),
      ],
    });
  });
}
