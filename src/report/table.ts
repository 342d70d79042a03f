import type { Target } from "./html/browser/data.ts";

/** A table for people, as plain text that each format escapes in its own way. */
export interface Table {
  readonly title: string;
  /** Present where it is about one model. */
  readonly model?: string;
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly TableCell[])[];
  /** Sentences that belong under the table. */
  readonly notes: readonly string[];
  /** What its columns and cells need explained. A section says each once, under its last table. */
  readonly legend: readonly string[];
}

export interface Column {
  readonly header: string;
  /** A `key` names its row. A `number` is set to the right. */
  readonly kind: "key" | "text" | "number";
  /** A terminal that lacks the room leaves it out, and says so. */
  readonly minor?: boolean;
  /** For the table's legend. */
  readonly note?: string;
}

/** With a `condition`, the HTML page links it to the items that it sums up. */
export interface TableCell extends Partial<Target> {
  readonly text: string;
  /** For the table's legend. */
  readonly notes?: readonly string[];
}
