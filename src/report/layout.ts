import { distinct, groupBy } from "../analysis/group.ts";
import { NONE, percent, type Wording, withInterval } from "../analysis/numbers.ts";
import { commonSettings, PICKED, settingsBeyond, settingsText, type Varied } from "../analysis/settings.ts";
import type { Estimate } from "../analysis/stats/estimates.ts";
import { withVariant } from "./figures/names.ts";
import type { Column, Table, TableCell } from "./table.ts";

export interface Field<Row> extends Column {
  cell(row: Row): string | TableCell;
  /** The column is left out unless this is true of some row. */
  when?(row: Row): boolean;
}

const field =
  (kind: Column["kind"]) =>
  <Row>(header: string, cell: Field<Row>["cell"], when?: Field<Row>["when"]): Field<Row> => ({
    header,
    kind,
    cell,
    when,
  });

export const key = field("key");
export const text = field("text");
export const number = field("number");

function cellOf<Row>(column: Field<Row>, row: Row): TableCell {
  const cell = column.cell(row);
  return typeof cell === "string" ? { text: cell } : cell;
}

/** Leaves the column out where it has nothing to show. */
export const optional = <Row>(column: Field<Row>): Field<Row> => ({
  ...column,
  when: (row) => ![NONE, ""].includes(cellOf(column, row).text),
});

export const minor = <Row>(column: Field<Row>): Field<Row> => ({ ...column, minor: true });

export const explained = <Row>(note: string, column: Field<Row>): Field<Row> => ({ ...column, note });

export function orNone(value: number | null | undefined, word: Wording): string {
  return value === null || value === undefined ? NONE : word(value);
}

const INCOMPLETE =
  "Rows marked * are incomplete: attempts are missing or ended in an error. Run the same command again.";

/** A row's name, with a mark where its cells are incomplete. */
export function marked(name: string, { complete }: { readonly complete: boolean }): TableCell {
  return complete ? { text: name } : { text: `${name} *`, notes: [INCOMPLETE] };
}

export const noteIf = (applies: boolean, note: string): string[] => (applies ? [note] : []);

export function tableOf<Row>(
  title: string,
  rows: readonly Row[],
  all: readonly Field<Row>[],
  notes: readonly string[] = [],
): Table {
  const columns = all.filter(({ when }) => !when || rows.some(when));
  const cells = rows.map((row) => columns.map((column) => cellOf(column, row)));
  const legend = columns.flatMap(({ note }, at) => [note ?? [], ...cells.map((row) => row[at]?.notes ?? [])].flat());
  return { title, columns, rows: cells, notes, legend: distinct(legend) };
}

/** Settings that all rows share go in the title, and the others in a column. */
export function withSettings<Row extends Varied>(
  title: string,
  rows: readonly Row[],
  fields: readonly Field<Row>[],
  notes: readonly string[] = [],
): Table {
  const common = commonSettings(rows);
  const settings = optional(key("Settings", (row: Row) => settingsText(settingsBeyond(row.settings, common))));
  const keys = fields.findLastIndex(({ kind }) => kind === "key") + 1;
  const table = tableOf(withVariant(title, settingsText(common)), rows, fields.toSpliced(keys, 0, settings), notes);
  const isPicked = rows.map((row) => PICKED in row.settings);
  return {
    ...table,
    rows: table.rows.map((cells, at) => (isPicked[at] ? cells.map((cell) => ({ show: "picked", ...cell })) : cells)),
  };
}

/** One table for each model, and for each title where that depends on the row. */
export function perModel<Row extends Varied & { readonly model: string | null }>(
  title: string | ((row: Row) => string),
  rows: readonly Row[],
  fields: readonly Field<Row>[],
  notes: (rows: readonly Row[]) => string[] = () => [],
): Table[] {
  const titleOf = (row: Row): string => (typeof title === "string" ? title : title(row));
  return groupBy(rows, (row) => [titleOf(row), row.model]).map((own) => {
    const { model } = own[0];
    const table = withSettings(`${titleOf(own[0])}: ${model ?? "mean over models"}`, own, fields, notes(own));
    return { ...table, model: model ?? undefined };
  });
}

export const ACCURACY_FIELD = number("Accuracy %", (row: { accuracy: Estimate; condition?: number | null }) => ({
  text: withInterval(row.accuracy),
  condition: row.condition ?? undefined,
}));

export const TASK = key("Task", ({ task }: { readonly task: string }) => task);
export const METHOD = key("Method", (row: { readonly arm: string; readonly complete: boolean }) =>
  marked(row.arm, row),
);
export const rateText = (estimate: Estimate | null): string => orNone(estimate?.value, percent);
