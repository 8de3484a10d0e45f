-- What a database gains at every start. No build needs any of it in order to read the rest, so it makes no new version.

CREATE INDEX IF NOT EXISTS cards_by_recency ON cards (stage, version);

-- The latest moves that were put to the gates, with all that the gates were shown and what they answered.
CREATE TABLE IF NOT EXISTS moves (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, transition TEXT NOT NULL, runs TEXT NOT NULL);
