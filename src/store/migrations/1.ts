export const SCHEMA_1 = `
CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  started_at TEXT NOT NULL,
  finished_at TEXT,
  experiment TEXT NOT NULL,
  environment TEXT NOT NULL,
  summary TEXT
) STRICT;

CREATE TABLE models (
  fingerprint TEXT PRIMARY KEY,
  label TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  quant TEXT,
  backend TEXT NOT NULL
) STRICT;

CREATE TABLE conditions (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  model TEXT NOT NULL REFERENCES models (fingerprint),
  judge TEXT REFERENCES models (fingerprint),
  thinking INTEGER NOT NULL,
  task TEXT NOT NULL,
  task_spec TEXT NOT NULL,
  family TEXT NOT NULL,
  data_fingerprint TEXT NOT NULL,
  task_size INTEGER NOT NULL,
  method TEXT NOT NULL,
  variant TEXT NOT NULL,
  settings TEXT NOT NULL,
  shots INTEGER,
  reply_format TEXT NOT NULL,
  UNIQUE (model, task, method, variant)
) STRICT;

CREATE TABLE planned (
  condition_id INTEGER NOT NULL REFERENCES conditions (id),
  item INTEGER NOT NULL,
  PRIMARY KEY (condition_id, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE calls (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL,
  max_tokens INTEGER NOT NULL,
  full_window INTEGER,
  model TEXT NOT NULL REFERENCES models (fingerprint),
  run_id TEXT NOT NULL REFERENCES runs (id),
  temperature REAL NOT NULL,
  sample INTEGER NOT NULL,
  thinks INTEGER NOT NULL,
  stop TEXT NOT NULL,
  prompt_tokens INTEGER,
  output_tokens INTEGER,
  thinking_tokens INTEGER,
  evaluated_tokens INTEGER,
  reused_tokens INTEGER,
  logprobs TEXT NOT NULL,
  text_start INTEGER NOT NULL,
  raw TEXT NOT NULL,
  thinking TEXT NOT NULL,
  messages TEXT NOT NULL,
  plan TEXT NOT NULL,
  prompt_spans TEXT,
  prompt_ids BLOB,
  reply_ids BLOB,
  reply_offsets BLOB
) STRICT;
CREATE UNIQUE INDEX calls_by_key ON calls (key, max_tokens, ifnull(full_window, -1));

CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  condition_id INTEGER NOT NULL REFERENCES conditions (id),
  item INTEGER NOT NULL,
  run_id TEXT NOT NULL REFERENCES runs (id),
  cluster TEXT,
  shots INTEGER,
  outcome TEXT NOT NULL,
  score REAL NOT NULL,
  prompt_tokens INTEGER,
  output_tokens INTEGER,
  thinking_tokens INTEGER,
  calls INTEGER NOT NULL,
  distance INTEGER,
  answer_logprob REAL,
  looped INTEGER NOT NULL,
  full_window INTEGER,
  final_call_id INTEGER REFERENCES calls (id),
  details TEXT,
  UNIQUE (condition_id, item)
) STRICT;

CREATE TABLE attempt_texts (
  attempt_id INTEGER PRIMARY KEY REFERENCES attempts (id) ON DELETE CASCADE,
  answer TEXT,
  expected TEXT NOT NULL,
  reply TEXT NOT NULL,
  cut_off INTEGER NOT NULL,
  notes TEXT,
  error TEXT
) STRICT;

CREATE TABLE attempt_calls (
  attempt_id INTEGER NOT NULL REFERENCES attempts (id) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  call_id INTEGER NOT NULL REFERENCES calls (id),
  purpose TEXT NOT NULL,
  PRIMARY KEY (attempt_id, position)
) STRICT, WITHOUT ROWID;

-- The arrays come last, so that SQLite reads the small columns without touching them.
CREATE TABLE attention (
  condition_id  INTEGER NOT NULL REFERENCES conditions(id),
  item          INTEGER NOT NULL,
  trace         TEXT NOT NULL CHECK (trace IN ('own', 'reference')),
  source        TEXT NOT NULL,    -- hash of the prompt, reply and spans that were measured
  cluster       TEXT,
  queries       TEXT NOT NULL CHECK (queries IN ('reply', 'answer')),
  prompt_tokens INTEGER NOT NULL,
  reply_tokens  INTEGER NOT NULL,
  layers        INTEGER NOT NULL,
  heads         INTEGER NOT NULL,
  shares        TEXT NOT NULL,    -- JSON: label to share
  uniform       TEXT NOT NULL,    -- JSON: label to share under uniform attention
  by_head       BLOB NOT NULL,    -- float32, layers x heads x labels
  along_reply   BLOB NOT NULL,    -- float32, reply tokens x labels
  received      BLOB NOT NULL,    -- float32, one for each token
  labels        BLOB NOT NULL,    -- one byte for each token
  pieces        TEXT NOT NULL,    -- JSON: each token's text
  PRIMARY KEY (condition_id, item, trace)
) STRICT;

-- A reply that the window stopped is the only kind that a later run replaces, and its attention goes with it.
CREATE TRIGGER attention_follows_reply AFTER DELETE ON attempts WHEN old.full_window IS NOT NULL
BEGIN
  DELETE FROM attention WHERE condition_id = old.condition_id AND item = old.item AND trace = 'own';
END;

CREATE VIEW results AS
SELECT m.label AS model, c.task, a.item, c.method, c.variant, a.shots, a.outcome, a.score, t.answer, t.expected,
  t.reply, a.prompt_tokens, a.output_tokens, a.calls, a.distance, a.answer_logprob, a.thinking_tokens, m.quant,
  a.cluster, a.details, t.error,
  ifnull((SELECT thinking FROM calls WHERE id = a.final_call_id), '') AS thinking,
  (SELECT messages ->> '$[#-1].content' FROM calls WHERE id = a.final_call_id) AS prompt,
  a.condition_id, a.id AS attempt_id
FROM attempts a
JOIN attempt_texts t ON t.attempt_id = a.id
JOIN conditions c ON c.id = a.condition_id
JOIN models m ON m.fingerprint = c.model;
`;
