/**
 * The `partial_replies` table: how far each unfinished call has come. A stop catches the long replies in flight. Starting
 * those again would cost the most time and, where a second try can differ, leave too few long replies in the sample.
 */
import type { Database } from "better-sqlite3";
import type { PartialReply } from "../core/engine.ts";
import type { CallRequest } from "./calls.ts";
import { execute, insert, JSON_TEXT, reader } from "./sql.ts";

const CODECS = { answers: JSON_TEXT, randomState: JSON_TEXT };
const readPartials = reader<PartialReply>(CODECS);

/** The longest. As with finished calls, none serves a lower token limit than its own. */
export function findPartial(db: Database, { key, maxTokens }: CallRequest): PartialReply | undefined {
  const sql = `SELECT answers, random_state FROM partial_replies WHERE key = ? AND max_tokens <= ?
    ORDER BY json_array_length(answers) DESC LIMIT 1`;
  return readPartials(db, sql, key, maxTokens)[0];
}

export function savePartial(db: Database, request: CallRequest, partial: PartialReply): void {
  insert(db, "partial_replies", { ...request, ...partial, model: request.modelFingerprint }, CODECS, "replace");
}

export function dropPartials(db: Database, { key }: CallRequest): void {
  execute(db, "DELETE FROM partial_replies WHERE key = ?", key);
}

export function dropPartialsOfModel(db: Database, model: string): void {
  execute(db, "DELETE FROM partial_replies WHERE model = ?", model);
}
