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

export interface TableCell {
  readonly text: string;
  /** For the table's legend. */
  readonly notes?: readonly string[];
  /** The id of the condition whose items this cell sums up. */
  readonly condition?: number;
  /** With `condition`, where the cell is a difference: the id of the other side. */
  readonly baseline?: number;
  /** With `condition`: the cell sums up only the items on which attention was measured, or those picked by hand. */
  readonly attention?: boolean;
  readonly picked?: boolean;
}
