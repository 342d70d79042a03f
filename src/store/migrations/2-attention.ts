export const ATTENTION_2 = `
ALTER TABLE attention ADD by_distance TEXT;  -- JSON: label to the share that distance alone predicts
ALTER TABLE attention ADD actions TEXT;      -- JSON: shares, uniform and by_distance, with the steps' tokens as queries

CREATE TABLE knockouts (
  condition_id       INTEGER NOT NULL REFERENCES conditions (id),
  item               INTEGER NOT NULL,
  trace              TEXT NOT NULL CHECK (trace IN ('own', 'reference')),
  intervention       TEXT NOT NULL,     -- the label that was hidden, or the name of an edit
  source             TEXT NOT NULL,     -- hash of the conversation and of what was done to it
  cluster            TEXT,
  scored             TEXT NOT NULL CHECK (scored IN ('answer', 'actions')),
  stretches          INTEGER NOT NULL,  -- how many the rest are means over; 0 where there was nothing to hide
  logprob            REAL,
  intervened_logprob REAL,
  changed            REAL,
  tokens             REAL,
  distance           REAL,
  control_logprob    REAL,
  control_changed    REAL,
  control_distance   REAL,
  PRIMARY KEY (condition_id, item, trace, intervention)
) STRICT;

-- What was measured on a reply goes when that reply's attention does.
CREATE TRIGGER knockouts_follow_attention AFTER DELETE ON attention
BEGIN
  DELETE FROM knockouts WHERE condition_id = old.condition_id AND item = old.item AND trace = old.trace;
END;
`;
