/** The table that papers print: a row for each model and method, a column for each task, and the mean. */

import { distinct, groupBy } from "../../analysis/group.ts";
import { correct } from "../../analysis/measures.ts";
import { percent } from "../../analysis/numbers.ts";
import { newestOf } from "../../analysis/pairing.ts";
import { averageOf, onCommonItems, type Series } from "../../analysis/series.ts";
import {
  armOf,
  commonSettings,
  isDiagnostic,
  runKey,
  settingsBeyond,
  settingsText,
  type Varied,
  variedBy,
} from "../../analysis/settings.ts";
import { meanOf } from "../../analysis/stats/clusters.ts";
import { type Field, key, marked, number, optional, orNone, withSettings } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";
import type { Table } from "../table.ts";
import { publishedOf } from "./published.ts";

export interface MatrixRow extends Varied {
  /** The paper whose tasks these are; null for any others. */
  readonly paper: string | null;
  readonly model: string;
  readonly method: string;
  readonly arm: string;
  readonly source: "ours" | "published";
  /** `n` and `condition` are those of our row. */
  readonly tasks: readonly { task: string; accuracy: number; n: number; condition: number }[];
  /** Over the table's tasks, but for those that stay out of averages. Null where the row lacks one. */
  readonly mean: number | null;
  readonly complete: boolean;
}

/** A method's own settings may differ by task, as the number of worked examples does. Only those that differ on one task part rows. */
function rowsOfArm(arm: readonly Series[]): [Series, ...Series[]][] {
  const parting = groupBy(arm, ({ condition }) => condition.task).flatMap((own) =>
    own.flatMap(({ condition }) =>
      own.flatMap((other) => Object.keys(settingsBeyond(condition.settings, other.condition.settings))),
    ),
  );
  return groupBy(arm, ({ condition }) => distinct(parting).map((name) => condition.settings[name]));
}

function matrixOf(study: ReportedStudy): MatrixRow[] {
  const shown = ({ condition }: Series): boolean =>
    condition.taskTraits.role !== "check" && (!isDiagnostic(condition) || condition.arm !== null);
  const all = newestOf(study.sets).flatMap((set) => onCommonItems(set.filter(shown)));
  const figures = publishedOf(study).filter(({ measure }) => measure === "accuracy");
  const paperOf = ({ condition }: Series): string | null =>
    study.papers.find((paper) => paper.covers(condition) && !condition.taskTraits.own)?.title ?? null;
  return groupBy(all, paperOf).flatMap((table) => {
    const needed = distinct(table.flatMap(({ condition }) => (condition.taskTraits.role ? [] : condition.task)));
    const rowOf = (
      own: [Series, ...Series[]],
      source: MatrixRow["source"],
      read: (series: Series) => number | null,
    ) => {
      const cells = own
        .map((series) => ({ ...series, accuracy: read(series) }))
        .filter(({ accuracy }) => accuracy !== null);
      const { condition } = own[0];
      const settings = commonSettings(own.map((series) => variedBy(series.condition)));
      const whole = needed.every((task) => cells.some((cell) => cell.condition.task === task));
      const row: MatrixRow = {
        paper: paperOf(own[0]),
        model: condition.model,
        method: condition.method,
        arm: armOf(condition),
        variant: settingsText(commonSettings(own.map((series) => series.condition)), ","),
        settings,
        source,
        tasks: cells.map(({ condition: { task, id }, attempts, accuracy }) => ({
          task,
          accuracy: accuracy ?? 0,
          n: distinct(attempts.map(({ item }) => item)).length,
          condition: id,
        })),
        mean: whole ? meanOf(cells, (cell) => (study.averaged(cell.condition) ? cell.accuracy : null)) : null,
        complete: source === "published" || own.every(({ complete }) => complete),
      };
      return cells.length > 0 ? [row] : [];
    };
    const published = ({ condition }: Series): number | null =>
      figures.find((figure) => figure.condition === condition.id)?.published ?? null;
    return groupBy(table, ({ condition }) => [condition.model, runKey(condition), armOf(condition)])
      .flatMap(rowsOfArm)
      .flatMap((own) => [
        ...rowOf(own, "ours", (series) => averageOf(series, correct)),
        ...rowOf(own, "published", published),
      ]);
  });
}

const tasksIn = (rows: readonly MatrixRow[]): string[] =>
  distinct(rows.flatMap((row) => row.tasks.map(({ task }) => task)));
const cellOf = (row: MatrixRow, name: string) => row.tasks.find(({ task }) => task === name);

function table(rows: readonly [MatrixRow, ...MatrixRow[]]): Table {
  const tasks = tasksIn(rows);
  const models = distinct(rows.map(({ model }) => model));
  const sizes = tasks.map((task) => {
    const all = rows.flatMap((row) => cellOf(row, task)?.n ?? []);
    return `${task} ${distinct([Math.min(...all), Math.max(...all)]).join(" to ")}`;
  });
  const columns = tasks.map((task) =>
    number<MatrixRow>(task, (row) => {
      const cell = cellOf(row, task);
      return { text: orNone(cell?.accuracy, percent), condition: row.source === "ours" ? cell?.condition : undefined };
    }),
  );
  const fields: Field<MatrixRow>[] = [
    key("Model", ({ model }) => model),
    key("Method", (row) => (row.source === "ours" ? marked(row.arm, row) : `${row.arm} (paper)`)),
    ...columns,
    optional(number("Mean", ({ mean }) => orNone(mean, percent))),
  ];
  // One model's name goes in the title, which leaves its room to the tasks.
  const [title, shown] =
    models.length > 1 ? ["Accuracy % by task", fields] : [`Accuracy % by task: ${models[0]}`, fields.slice(1)];
  return withSettings(title, rows, shown, [`Items: ${sizes.join(", ")}.`]);
}

const KEY_COLUMNS = ["model", "method", "arm", "variant", "source", "mean"];

export const MATRIX_RESULT = defineResult({
  name: "matrix",
  title: "Accuracy by task",
  summary:
    "A model's methods are on the same items of each task. In the mean every task weighs the same. `cotlab report` has the intervals, and the other tables.",
  hint: "Run `cotlab run` with a model, a task and a method.",
  lists: { matrix: matrixOf },
  tables: ({ matrix }) => groupBy(matrix, ({ paper }) => paper).map(table),
  sheet: ({ matrix }) =>
    matrix.map((row) => {
      const { model, method, arm, variant, source, mean } = row;
      const cells = tasksIn(matrix).map((task) => [
        KEY_COLUMNS.includes(task) ? `task ${task}` : task,
        cellOf(row, task)?.accuracy,
      ]);
      return { model, method, arm, variant, source, ...Object.fromEntries(cells), mean };
    }),
});
