const COLUMNS = `
ALTER TABLE run_items ADD item_order TEXT;  -- JSON: the items in the seeded order in which they are worked
ALTER TABLE run_items ADD picked INTEGER NOT NULL DEFAULT 0;
UPDATE run_items SET picked = 1 WHERE run_id IN (SELECT id FROM runs WHERE experiment ->> 'items' IS NOT NULL);
ALTER TABLE run_items ADD stopping TEXT;
ALTER TABLE conditions ADD baseline_key TEXT;
ALTER TABLE conditions ADD grader_fingerprint TEXT;
`;

/** The thinking is nearly always a stretch of `raw`. `thinking` stays a column, but one that takes no room. */
const THINKING_ONCE = `
UPDATE calls SET options = json_set(options, '$.givenThinking', json('true'))
WHERE options ->> 'givenThinking' = thinking AND thinking <> '';
ALTER TABLE calls RENAME thinking TO thinking_apart;
ALTER TABLE calls ADD thinking_start INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD thinking_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE calls SET
  thinking_start = instr(CAST(raw AS BLOB), CAST(thinking_apart AS BLOB)) - 1,
  thinking_bytes = octet_length(thinking_apart),
  thinking_apart = ''
WHERE thinking_apart <> '' AND instr(CAST(raw AS BLOB), CAST(thinking_apart AS BLOB)) > 0;
ALTER TABLE calls ADD thinking TEXT AS (
  CASE thinking_bytes WHEN 0 THEN thinking_apart
  ELSE CAST(substr(CAST(raw AS BLOB), thinking_start + 1, thinking_bytes) AS TEXT) END
);
`;

const MARKS = `
CREATE TABLE marks (
  id           TEXT PRIMARY KEY,
  condition_id INTEGER NOT NULL REFERENCES conditions (id),
  item         INTEGER NOT NULL,
  outcome      TEXT,
  tag          TEXT,
  marked_at    TEXT NOT NULL,
  undone_at    TEXT,
  CHECK ((outcome IS NULL) <> (tag IS NULL))
) STRICT;
CREATE UNIQUE INDEX marks_in_force ON marks (condition_id, item, ifnull(tag, '')) WHERE undone_at IS NULL;
`;

const SOURCES = `
CREATE TABLE sources (
  run_id     TEXT NOT NULL REFERENCES runs (id),
  hash       TEXT NOT NULL,
  kind       TEXT NOT NULL,
  path       TEXT NOT NULL,
  conditions TEXT NOT NULL,  -- JSON: the keys of the conditions that used it
  text       TEXT NOT NULL,
  PRIMARY KEY (run_id, hash)
) STRICT;
ALTER TABLE conditions ADD questions_fingerprint TEXT;
`;

const PARTIAL_REPLIES = `
CREATE TABLE partial_replies (
  key          TEXT NOT NULL,
  max_tokens   INTEGER NOT NULL,
  model        TEXT NOT NULL,
  answers      TEXT NOT NULL,  -- JSON, as is the next
  random_state TEXT NOT NULL,
  PRIMARY KEY (key, max_tokens)
) STRICT;
`;

const RESULTS = `
CREATE VIEW results AS
SELECT m.label AS model, c.task, a.item, c.method, c.variant, a.shots,
  ifnull(k.outcome, a.outcome) AS outcome,
  CASE WHEN k.outcome <> a.outcome THEN CAST(k.outcome = 'correct' AS REAL) ELSE a.score END AS score,
  t.answer, t.expected,
  t.reply, a.prompt_tokens, a.output_tokens, a.calls, a.distance, a.answer_logprob, a.thinking_tokens, m.quant,
  a.cluster, a.details, t.error,
  ifnull((SELECT thinking FROM calls WHERE id = a.final_call_id), '') AS thinking,
  (SELECT messages ->> '$[#-1].content' FROM calls WHERE id = a.final_call_id) AS prompt,
  a.condition_id, a.id AS attempt_id, ifnull(c.arm, c.method) AS arm, a.strict, a.extracted, a.columns, a.run_id AS run,
  k.outcome IS NOT NULL AS marked, a.outcome AS grader_outcome, a.score AS grader_score,
  (SELECT json_group_array(tag) FROM (
    SELECT tag FROM marks
    WHERE condition_id = a.condition_id AND item = a.item AND tag IS NOT NULL AND undone_at IS NULL ORDER BY tag
  )) AS tags
FROM attempts a
JOIN attempt_texts t ON t.attempt_id = a.id
JOIN conditions c ON c.id = a.condition_id
JOIN models m ON m.fingerprint = c.model
LEFT JOIN marks k ON k.condition_id = a.condition_id AND k.item = a.item AND k.tag IS NULL AND k.undone_at IS NULL;
`;

export const SCHEMA_3 = `${COLUMNS}DROP VIEW results;${THINKING_ONCE}${MARKS}${SOURCES}${PARTIAL_REPLIES}${RESULTS}`;
