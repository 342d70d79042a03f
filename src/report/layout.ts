import { NONE, type Wording } from "../analysis/numbers.ts";
import { groupBy } from "../analysis/pairing.ts";
import type { Column, Table, TableCell } from "./table.ts";
import type { ReportData, Section } from "./types.ts";

/** Turns one section's data into tables. */
export interface SectionLayout extends Pick<Section, "title" | "summary"> {
  /** What to run when there is nothing to show. */
  readonly hint: string;
  lay(data: ReportData): { tables: Table[]; notes: string[] };
}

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

export function orNone(value: number | null | undefined, word: Wording): string {
  return value === null || value === undefined ? NONE : word(value);
}

/** Follows the name of a row whose cells are incomplete. */
export function marked(name: string, { complete }: { readonly complete: boolean }): string {
  return complete ? name : `${name} *`;
}

export function incompleteNote(rows: readonly { readonly complete: boolean }[]): string[] {
  return rows.every(({ complete }) => complete)
    ? []
    : ["Rows marked * are incomplete: attempts are missing or ended in an error. Run the same command again."];
}

export function tableOf<Row>(
  title: string,
  rows: readonly Row[],
  all: readonly Field<Row>[],
  notes: readonly string[] = [],
): Table {
  const fields = all.filter(({ when }) => !when || rows.some(when));
  return {
    title,
    columns: fields.map(({ header, kind }) => ({ header, kind })),
    rows: rows.map((row) =>
      fields.map((each) => {
        const cell = each.cell(row);
        return typeof cell === "string" ? { text: cell } : cell;
      }),
    ),
    notes,
  };
}

interface OfModel {
  readonly model: string | null;
  readonly variant: string;
}

/** One table for each model. Settings that all its rows share go in the title, and the others in a column. */
export function perModel<Row extends OfModel>(
  title: string,
  rows: readonly Row[],
  fields: readonly Field<Row>[],
  notes: (rows: readonly Row[]) => string[] = () => [],
): Table[] {
  return groupBy(rows, ({ model }) => model).map((own) => {
    const partsOf = ({ variant }: Row): string[] => variant.split(",").filter(Boolean);
    const common = partsOf(own[0]).filter((part) => own.every((row) => partsOf(row).includes(part)));
    const rest = (row: Row): string =>
      partsOf(row)
        .filter((part) => !common.includes(part))
        .join(", ");
    const settings = key("Settings", rest, (row) => rest(row) !== "");
    const keys = fields.findLastIndex(({ kind }) => kind === "key") + 1;
    const name = `${title}: ${own[0].model ?? "mean over models"}${common.length > 0 ? ` (${common.join(", ")})` : ""}`;
    return tableOf(name, own, fields.toSpliced(keys, 0, settings), notes(own));
  });
}

export const TASK = key("Task", ({ task }: { readonly task: string }) => task);
export const METHOD = key("Method", (row: { readonly method: string; readonly complete: boolean }) =>
  marked(row.method, row),
);
