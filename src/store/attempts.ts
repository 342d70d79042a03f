import type { Database, Statement, Transaction } from "better-sqlite3";
import type { JsonObject } from "../json.ts";
import type { Attempt, AttemptText } from "./rows.ts";

/** `model`: the method asked the model under test. `judge`: the method asked the judge. `grading`: the grader did. */
export type CallPurpose = "model" | "judge" | "grading";

export interface CallLink {
  readonly callId: number;
  readonly purpose: CallPurpose;
}

/** All that is stored about one attempt. */
export interface FullAttempt extends Attempt, AttemptText {
  readonly runId: string;
  /** The call whose reply was graded; null where the method put the reply together, or gave none. */
  readonly finalCallId: number | null;
  /** The smallest window that stopped one of its calls. */
  readonly fullWindow: number | null;
  readonly links: readonly CallLink[];
}

type AttemptRow = Omit<Attempt, "looped" | "details"> & { looped: number; details: string | null };
type TextRow = Omit<AttemptText, "cutOff" | "notes"> & { cutOff: number; notes: string | null };
type OriginRow = Pick<FullAttempt, "runId" | "finalCallId" | "fullWindow"> & { id: number };
export type AttemptStatus = Pick<FullAttempt, "item" | "outcome" | "fullWindow">;

const ATTEMPT_COLUMNS = `item, cluster, shots, outcome, score, prompt_tokens AS promptTokens, output_tokens AS outputTokens,
  thinking_tokens AS thinkingTokens, calls, distance, answer_logprob AS answerLogprob, looped, details`;

const parse = (json: string | null): JsonObject | null => (json === null ? null : JSON.parse(json));
const stringify = (value: JsonObject | null): string | null => (value === null ? null : JSON.stringify(value));
const fromRow = (row: AttemptRow): Attempt => ({ ...row, looped: row.looped === 1, details: parse(row.details) });

type Count = number | null;
type AttemptValues = [
  number,
  string | null,
  Count,
  Attempt["outcome"],
  number,
  Count,
  Count,
  Count,
  number,
  Count,
  Count,
  number,
  string | null,
];

/** `ATTEMPT_COLUMNS` in order. A report reads every attempt, and the driver is much slower at making objects. */
function fromValues(values: AttemptValues): Attempt {
  const [item, cluster, shots, outcome, score, promptTokens, outputTokens, thinkingTokens, calls] = values;
  const [distance, answerLogprob, looped, details] = [values[9], values[10], values[11] === 1, parse(values[12])];
  return {
    item,
    cluster,
    shots,
    outcome,
    score,
    promptTokens,
    outputTokens,
    thinkingTokens,
    calls,
    distance,
    answerLogprob,
    looped,
    details,
  };
}

/** The `attempts` table, with each attempt's text and its list of calls. */
export class Attempts {
  readonly #list: Statement<[number], AttemptValues>;
  readonly #status: Statement<[number], AttemptStatus>;
  readonly #one: Statement<[number, number], AttemptRow & TextRow & OriginRow>;
  readonly #links: Statement<[number], CallLink>;
  readonly #put: Transaction<(conditionId: number, attempt: FullAttempt) => void>;

  constructor(db: Database) {
    this.#list = db
      .prepare<[number], AttemptValues>(`SELECT ${ATTEMPT_COLUMNS} FROM attempts WHERE condition_id = ? ORDER BY item`)
      .raw();
    this.#status = db.prepare(
      "SELECT item, outcome, full_window AS fullWindow FROM attempts WHERE condition_id = ? ORDER BY item",
    );
    this.#one = db.prepare(
      `SELECT id, run_id AS runId, final_call_id AS finalCallId, full_window AS fullWindow, ${ATTEMPT_COLUMNS},
         answer, expected, reply, cut_off AS cutOff, notes, error
       FROM attempts JOIN attempt_texts ON attempt_id = id WHERE condition_id = ? AND item = ?`,
    );
    this.#links = db.prepare(
      "SELECT call_id AS callId, purpose FROM attempt_calls WHERE attempt_id = ? ORDER BY position",
    );
    const remove = db.prepare("DELETE FROM attempts WHERE condition_id = ? AND item = ?");
    const insert = db.prepare(
      `INSERT INTO attempts (condition_id, item, run_id, cluster, shots, outcome, score, prompt_tokens, output_tokens,
         thinking_tokens, calls, distance, answer_logprob, looped, full_window, final_call_id, details)
       VALUES (:conditionId, :item, :runId, :cluster, :shots, :outcome, :score, :promptTokens, :outputTokens,
         :thinkingTokens, :calls, :distance, :answerLogprob, :looped, :fullWindow, :finalCallId, :details)`,
    );
    const insertText = db.prepare("INSERT INTO attempt_texts VALUES (?, ?, ?, ?, ?, ?, ?)");
    const insertLink = db.prepare("INSERT INTO attempt_calls VALUES (?, ?, ?, ?)");
    this.#put = db.transaction((conditionId: number, attempt: FullAttempt) => {
      const { answer, expected, reply, cutOff, notes, error, links } = attempt;
      remove.run(conditionId, attempt.item);
      const row = { ...attempt, conditionId, looped: Number(attempt.looped), details: stringify(attempt.details) };
      const id = insert.run(row).lastInsertRowid;
      insertText.run(id, answer, expected, reply, Number(cutOff), stringify(notes), error);
      for (const [position, { callId, purpose }] of links.entries()) insertLink.run(id, position, callId, purpose);
    });
  }

  list(conditionId: number): Attempt[] {
    return this.#list.all(conditionId).map(fromValues);
  }

  /** Just enough to tell what is left to do. */
  status(conditionId: number): AttemptStatus[] {
    return this.#status.all(conditionId);
  }

  get(conditionId: number, item: number): FullAttempt | undefined {
    const found = this.#one.get(conditionId, item);
    if (found === undefined) return undefined;
    const { id, ...row } = found;
    return { ...row, ...fromRow(row), cutOff: row.cutOff === 1, notes: parse(row.notes), links: this.#links.all(id) };
  }

  /** Commits an attempt, in place of any earlier one at this item. */
  put(conditionId: number, attempt: FullAttempt): void {
    this.#put.immediate(conditionId, attempt);
  }
}
