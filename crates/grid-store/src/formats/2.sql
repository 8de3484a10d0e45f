-- A database of format 1 may have these two already.
CREATE INDEX IF NOT EXISTS cards_by_recency ON cards (stage, version);
-- The latest moves that were put to the gates, with all that the gates were shown and what they answered.
CREATE TABLE IF NOT EXISTS moves (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, transition TEXT NOT NULL, runs TEXT NOT NULL);

ALTER TABLE versions ADD COLUMN at INTEGER;

-- With these, a list reads the state of only those cards that have something going on.
ALTER TABLE cards ADD COLUMN title TEXT NOT NULL DEFAULT '';
ALTER TABLE cards ADD COLUMN is_quiet INTEGER NOT NULL DEFAULT 0;
UPDATE cards SET title = state ->> 'title', is_quiet = stage IN ('inbox', 'close') AND NOT needs_owner
    AND coalesce(state -> 'hold', state -> 'session', state -> 'checkouts', state -> 'blocked_by', state -> 'conflicts_with') IS NULL;
CREATE INDEX cards_listed ON cards (number, project, stage, is_quiet, title);

-- The words of cards that have changed since `search` last took them in.
CREATE TABLE unindexed (card INTEGER PRIMARY KEY, words TEXT NOT NULL);
CREATE VIRTUAL TABLE search_words USING fts5vocab (search, instance);
