import { ATTENTION_2 } from "./2-attention.ts";

const TABLES = `
ALTER TABLE runs ADD command TEXT;
ALTER TABLE runs ADD folder TEXT;
ALTER TABLE runs ADD process TEXT;
ALTER TABLE runs ADD hidden INTEGER NOT NULL DEFAULT 0;

ALTER TABLE conditions ADD task_traits TEXT NOT NULL DEFAULT '{}';
ALTER TABLE conditions ADD method_traits TEXT NOT NULL DEFAULT '{}';
ALTER TABLE conditions ADD arm TEXT;
ALTER TABLE conditions ADD baseline_arm TEXT;
ALTER TABLE conditions ADD pooled TEXT NOT NULL DEFAULT '[]';
ALTER TABLE conditions ADD items_fingerprint TEXT;
UPDATE conditions SET items_fingerprint = data_fingerprint WHERE settings ->> 'shots' IS NULL;
ALTER TABLE conditions ADD set_aside INTEGER NOT NULL DEFAULT 0;

ALTER TABLE models ADD successor TEXT;

ALTER TABLE calls ADD options TEXT;
ALTER TABLE calls ADD unbudgeted_key TEXT;
CREATE INDEX calls_by_unbudgeted_key ON calls (unbudgeted_key) WHERE unbudgeted_key IS NOT NULL;

ALTER TABLE attempts ADD strict INTEGER;
ALTER TABLE attempts ADD extracted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD columns TEXT;
ALTER TABLE attempts ADD grader_version INTEGER NOT NULL DEFAULT 1;

CREATE TABLE run_items (
  condition_id INTEGER NOT NULL REFERENCES conditions (id),
  run_id       TEXT NOT NULL REFERENCES runs (id),
  items        TEXT NOT NULL,  -- JSON: the items that the run asked for, over all shards
  shard_items  TEXT,           -- JSON: a shard's part of them
  asked_at     INTEGER NOT NULL,  -- milliseconds since 1970
  PRIMARY KEY (condition_id, run_id)
) STRICT;
INSERT INTO run_items
SELECT condition_id, run_id, json_group_array(item), NULL, CAST(1000 * unixepoch(started_at, 'subsec') AS INTEGER)
FROM attempts JOIN runs ON runs.id = run_id GROUP BY 1, 2;

-- Schema 1 did not say which run planned an item. What was never attempted goes to the stopped runs that name it.
INSERT OR REPLACE INTO run_items
SELECT c.id, r.id, (SELECT json_group_array(item) FROM planned WHERE condition_id = c.id), NULL,
  CAST(1000 * unixepoch(r.started_at, 'subsec') AS INTEGER)
FROM conditions c JOIN models m ON m.fingerprint = c.model, runs r
WHERE r.finished_at IS NULL
  AND (SELECT count(*) FROM planned WHERE condition_id = c.id) > (SELECT count(*) FROM attempts WHERE condition_id = c.id)
  AND m.label IN (SELECT value FROM json_each(r.experiment, '$.models'))
  AND c.task IN (SELECT value FROM json_each(r.experiment, '$.tasks'))
  AND c.method IN (SELECT value FROM json_each(r.experiment, '$.methods'));

CREATE TABLE task_files (
  data_fingerprint TEXT NOT NULL,
  task             TEXT NOT NULL,
  position         INTEGER NOT NULL,  -- 0 is the file or folder that names the task
  path             TEXT NOT NULL,     -- from a folder that holds them all
  gzip             BLOB,              -- null for a folder
  PRIMARY KEY (data_fingerprint, task, position)
) STRICT;

DROP VIEW results;
CREATE VIEW results AS
SELECT m.label AS model, c.task, a.item, c.method, c.variant, a.shots, a.outcome, a.score, t.answer, t.expected,
  t.reply, a.prompt_tokens, a.output_tokens, a.calls, a.distance, a.answer_logprob, a.thinking_tokens, m.quant,
  a.cluster, a.details, t.error,
  ifnull((SELECT thinking FROM calls WHERE id = a.final_call_id), '') AS thinking,
  (SELECT messages ->> '$[#-1].content' FROM calls WHERE id = a.final_call_id) AS prompt,
  a.condition_id, a.id AS attempt_id, ifnull(c.arm, c.method) AS arm, a.strict, a.extracted, a.columns, a.run_id AS run
FROM attempts a
JOIN attempt_texts t ON t.attempt_id = a.id
JOIN conditions c ON c.id = a.condition_id
JOIN models m ON m.fingerprint = c.model;
`;

/** Schema 1 stored no traits, so here, and nowhere else, they are inferred from the names of its release. */
const TRAITS = `
WITH known (name, traits) AS (VALUES
  ('arc-agi', '{"modality":"symbolic"}'), ('mini-arc', '{"modality":"symbolic"}'),
  ('1d-arc', '{"modality":"symbolic"}'), ('raven', '{"modality":"symbolic"}'),
  ('scan', '{"modality":"textual"}'), ('miniscan', '{"modality":"textual"}'),
  ('cogs', '{"modality":"textual"}'), ('salt', '{"modality":"textual"}'),
  ('list-functions', '{"modality":"numerical"}'), ('easy-lists', '{}'),
  ('raven-as-released', '{"role":"copy"}'), ('judge-check', '{"role":"check"}'),
  ('blocksworld', '{}'), ('logistics', '{}'), ('game24', '{}'),
  ('acre', '{"scores":["query_accuracy"]}'), ('list-programs', '{"scores":["query_accuracy"]}'),
  ('crosswords', '{"scores":["letters","words"],"mainScore":"words"}'),
  ('writing', '{"scores":["score"],"mainScore":"score"}')
)
UPDATE conditions SET task_traits = json_patch(
  json_object('baseline', iif(family = 'pattern', 'direct', 'cot')),
  ifnull(
    (SELECT traits FROM known WHERE name = task),
    iif(family = 'planning' AND task = task_spec, '{}', '{"own":true}')
  )
);

UPDATE conditions SET method_traits = '{"diagnostic":true}'
WHERE method IN ('frontload', 'infer', 'execute', 'infer-execute', 'infer-execute-demos');

WITH dummies (kind, tokens) AS (VALUES ('sonnets', 150), ('countdown', 3)),
  placements (suffix, placement) AS (VALUES ('', 'response'), (':forced', 'forced'), (':in-prompt', 'in-prompt'))
UPDATE conditions SET method_traits = json_object('diagnostic', json('true'), 'dummy', json_object(
  'kind', kind, 'placement', placement, 'nominalTokens', tokens * CAST(substr(method, length(kind) + 2) AS INTEGER)
))
FROM dummies, placements
WHERE method = kind || ':' || CAST(substr(method, length(kind) + 2) AS INTEGER) || suffix;
`;

/** A method's own setting called "shots" was stored as if it were the number of demonstrations. */
const METHOD_SHOTS = `
UPDATE conditions SET settings = (
  SELECT json_group_object(iif(key = 'shots', method || '.shots', key), value) FROM json_each(settings)
), variant = (
  SELECT group_concat(name || '=' || value, ',' ORDER BY name)
  FROM (SELECT iif(key = 'shots', method || '.shots', key) AS name, value FROM json_each(settings))
)
WHERE settings ->> 'shots' IS NOT NULL AND settings ->> 'shots' IS NOT shots;
`;

export const SCHEMA_2 = TABLES + TRAITS + METHOD_SHOTS + ATTENTION_2;
