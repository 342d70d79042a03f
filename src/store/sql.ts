/** Reads and writes rows as objects. A column `prompt_tokens` is the field `promptTokens`. */

import type { Database, Statement } from "better-sqlite3";
import { memo, memoised } from "../memo.ts";
import { snakeCase } from "../names.ts";

/** How a value that SQLite has no type for is stored. Null stays null without it. */
export interface Codec {
  encode(value: unknown): unknown;
  decode(stored: unknown): unknown;
}

/** A codec for each field that needs one, so that the compiler finds a missing one. */
export type Codecs<Row> = {
  readonly [Field in keyof Row as Row[Field] extends string | number | Uint8Array | null | undefined
    ? never
    : Field]-?: Codec;
};

export const JSON_TEXT: Codec = { encode: (value) => JSON.stringify(value), decode: JSON.parse };
export const BOOLEAN: Codec = { encode: Number, decode: Boolean };

type AnyCodecs = Readonly<Record<string, Codec | undefined>>;

const camelCase = (column: string): string => column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** Keeps what `make` gives for each connection and key, since preparing a statement costs more than running it. */
function cached<T>(make: (db: Database, key: string) => T): (db: Database, key: string) => T {
  const cacheOf = memoised((_: Database) => new Map<string, T>());
  return (db, key) => memo(cacheOf(db), key, () => make(db, key));
}

const prepared = cached((db, sql): Statement<unknown[], unknown> => db.prepare(sql));

export const execute = (db: Database, sql: string, ...params: unknown[]) => prepared(db, sql).run(...params);

/** The first column of every row. */
export function values<Value>(db: Database, sql: string, ...params: unknown[]): Value[] {
  const statement = prepared(db, sql).pluck();
  return statement.all(...params) as Value[]; // The schema is STRICT, so its types hold.
}

export const exists = (db: Database, sql: string, ...params: unknown[]): boolean =>
  values(db, `SELECT EXISTS (${sql})`, ...params)[0] === 1;

/** Makes a function that runs a query and decodes its rows. `fieldOf` names the field for a column. */
export function reader<Row>(codecs: Codecs<Row>, fieldOf = camelCase) {
  const byField: AnyCodecs = codecs;
  const query = cached((db, sql) => {
    const statement = db.prepare<unknown[], unknown[]>(sql).raw();
    const fields = statement.columns().map(({ name }) => fieldOf(name));
    // Copying one blank object keeps V8 from making each row a hash table, which the driver's own objects are.
    const blank: Record<string, unknown> = JSON.parse(`{${fields.map((field) => `"${field}":null`)}}`);
    return { statement, blank, columns: fields.map((field, at) => ({ field, at, codec: byField[field] })) };
  });
  return (db: Database, sql: string, ...params: unknown[]): Row[] => {
    const { statement, blank, columns } = query(db, sql);
    return statement.all(...params).map((stored) => {
      const row = { ...blank };
      for (const { field, at, codec } of columns) {
        const value = stored[at];
        row[field] = codec && value !== null ? codec.decode(value) : value;
      }
      return row as Row; // As in `values`.
    });
  };
}

/** Reads every column as it is stored, for a copy that loses none. */
export const readStored = reader<Record<string, string | number | null>>({});

const columnsOf = cached((db, table) => {
  const columns = db
    .prepare<[string], { name: string; fallback: string | null }>(
      "SELECT name, dflt_value AS fallback FROM pragma_table_info(?) WHERE NOT (name = 'id' AND type = 'INTEGER')",
    )
    .all(table);
  const slots = columns.map(({ fallback }) => (fallback === null ? "?" : `ifnull(?, ${fallback})`));
  return {
    fields: columns.map(({ name }) => camelCase(name)),
    sql: `${table} (${columns.map(({ name }) => name)}) VALUES (${slots})`,
  };
});

function encoded(row: object, fields: readonly string[], codecs: AnyCodecs): unknown[] {
  return fields.map((field) => {
    const value: unknown = Reflect.get(row, field) ?? null;
    return value === null ? null : (codecs[field]?.encode(value) ?? value);
  });
}

/**
 * Inserts those fields of `row` that the table has columns for, and returns the new row's id, which SQLite chooses.
 * A missing field gets its column's default. Returns undefined where the row was there already and `ifPresent` kept it.
 */
export function insert(
  db: Database,
  table: string,
  row: object,
  codecs: AnyCodecs = {},
  ifPresent: "fail" | "keep" | "replace" = "fail",
): number | undefined {
  const { fields, sql } = columnsOf(db, table);
  const stored = encoded(row, fields, codecs);
  const verb = ifPresent === "replace" ? "REPLACE" : "INSERT";
  const onConflict = ifPresent === "keep" ? "ON CONFLICT DO NOTHING" : "";
  const { changes, lastInsertRowid } = execute(db, `${verb} INTO ${sql} ${onConflict}`, stored);
  return changes === 0 ? undefined : Number(lastInsertRowid);
}

/** Sets columns of the row with this id. A field that is undefined is left as it is. */
export function update(db: Database, table: string, id: number | string, row: object, codecs: AnyCodecs): void {
  const fields = Object.keys(row).filter((field) => Reflect.get(row, field) !== undefined);
  const sql = `UPDATE ${table} SET ${fields.map((field) => `${snakeCase(field)} = ?`)} WHERE id = ?`;
  execute(db, sql, encoded(row, fields, codecs), id);
}
