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

type TextRow = Omit<AttemptText, "cutOff" | "notes"> & { cutOff: number; notes: string | null };
type OriginRow = Pick<FullAttempt, "runId" | "finalCallId" | "fullWindow"> & { id: number };
export type AttemptStatus = Pick<FullAttempt, "item" | "outcome" | "fullWindow">;

const ATTEMPT_COLUMNS = `item, cluster, shots, outcome, score, prompt_tokens, output_tokens,
  thinking_tokens, calls, distance, answer_logprob, looped, details, strict, extracted, columns,
  grader_version`;

const parse = (json: string | null): JsonObject | null => (json === null ? null : JSON.parse(json));
const stringify = (value: JsonObject | null): string | null => (value ? JSON.stringify(value) : null);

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
  Count,
  number,
  string | null,
  number,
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
    strict: values[13] === null ? null : values[13] === 1,
    extracted: values[14] === 1,
    columns: parse(values[15]),
    graderVersion: values[16],
  };
}

/** The `attempts` table, with each attempt's text and its list of calls. */
export class Attempts {
  readonly #list: Statement<[number], AttemptValues>;
  readonly #status: Statement<[number], AttemptStatus>;
  readonly #one: Statement<[number, number], AttemptValues>;
  readonly #text: Statement<[number, number], TextRow & OriginRow>;
  readonly #links: Statement<[number], CallLink>;
  readonly #put: Transaction<(conditionId: number, attempt: FullAttempt) => void>;

  constructor(db: Database) {
    this.#list = db
      .prepare<[number], AttemptValues>(`SELECT ${ATTEMPT_COLUMNS} FROM attempts WHERE condition_id = ? ORDER BY item`)
      .raw();
    this.#status = db.prepare(
      "SELECT item, outcome, full_window AS fullWindow FROM attempts WHERE condition_id = ? ORDER BY item",
    );
    this.#one = db
      .prepare<[number, number], AttemptValues>(
        `SELECT ${ATTEMPT_COLUMNS} FROM attempts WHERE condition_id = ? AND item = ?`,
      )
      .raw();
    this.#text = db.prepare(
      `SELECT id, run_id AS runId, final_call_id AS finalCallId, full_window AS fullWindow,
         answer, expected, reply, cut_off AS cutOff, notes, error
       FROM attempts JOIN attempt_texts ON attempt_id = id WHERE condition_id = ? AND item = ?`,
    );
    this.#links = db.prepare(
      "SELECT call_id AS callId, purpose FROM attempt_calls WHERE attempt_id = ? ORDER BY position",
    );
    const remove = db.prepare("DELETE FROM attempts WHERE condition_id = ? AND item = ?");
    const insert = db.prepare(
      `INSERT INTO attempts (condition_id, item, run_id, cluster, shots, outcome, score, prompt_tokens, output_tokens,
         thinking_tokens, calls, distance, answer_logprob, looped, full_window, final_call_id, details, strict, extracted,
         columns, grader_version)
       VALUES (:conditionId, :item, :runId, :cluster, :shots, :outcome, :score, :promptTokens, :outputTokens,
         :thinkingTokens, :calls, :distance, :answerLogprob, :looped, :fullWindow, :finalCallId, :details, :strict,
         :extracted, :columns, :graderVersion)`,
    );
    const insertText = db.prepare("INSERT INTO attempt_texts VALUES (?, ?, ?, ?, ?, ?, ?)");
    const insertLink = db.prepare("INSERT INTO attempt_calls VALUES (?, ?, ?, ?)");
    this.#put = db.transaction((conditionId: number, attempt: FullAttempt) => {
      const { answer, expected, reply, cutOff, notes, error, links } = attempt;
      remove.run(conditionId, attempt.item);
      const row = {
        ...attempt,
        conditionId,
        looped: Number(attempt.looped),
        details: stringify(attempt.details),
        strict: attempt.strict === null ? null : Number(attempt.strict),
        extracted: attempt.extracted ? 1 : 0,
        columns: stringify(attempt.columns),
      };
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
    const [values, found] = [this.#one.get(conditionId, item), this.#text.get(conditionId, item)];
    if (values === undefined || found === undefined) return undefined;
    const { id, ...row } = found;
    return {
      ...row,
      ...fromValues(values),
      cutOff: row.cutOff === 1,
      notes: parse(row.notes),
      links: this.#links.all(id),
    };
  }

  /** Commits an attempt, in place of any earlier one at this item. */
  put(conditionId: number, attempt: FullAttempt): void {
    this.#put.immediate(conditionId, attempt);
  }
}
