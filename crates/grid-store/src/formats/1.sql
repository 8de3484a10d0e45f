CREATE TABLE meta (
    last_number INTEGER NOT NULL,
    -- Set until every card file has been read into a new database.
    rebuilding INTEGER NOT NULL
);
INSERT INTO meta VALUES (0, 1);

CREATE TABLE cards (
    number INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    stage TEXT NOT NULL,
    parent INTEGER,
    is_busy INTEGER NOT NULL,
    has_session INTEGER NOT NULL,
    -- How many items it has in the Queue.
    needs_owner INTEGER NOT NULL,
    state TEXT NOT NULL,
    version INTEGER NOT NULL,
    -- The file as last seen synced and equal to its version, or null.
    stamp TEXT
);
CREATE INDEX cards_by_stage ON cards (stage);
CREATE INDEX cards_by_project ON cards (project, stage);
CREATE INDEX cards_by_parent ON cards (parent) WHERE parent IS NOT NULL;
CREATE INDEX open_cards ON cards (number) WHERE stage != 'close';
CREATE INDEX busy_cards ON cards (number) WHERE is_busy;
CREATE INDEX cards_with_session ON cards (number) WHERE has_session;
CREATE INDEX cards_in_queue ON cards (number) WHERE needs_owner;

CREATE TABLE executions (card INTEGER PRIMARY KEY, rev INTEGER NOT NULL, state TEXT NOT NULL);
CREATE TABLE revisions (
    card INTEGER NOT NULL,
    rev INTEGER NOT NULL,
    at INTEGER NOT NULL,
    reason TEXT NOT NULL,
    plan TEXT,
    PRIMARY KEY (card, rev)
);

CREATE TABLE reviews (card INTEGER PRIMARY KEY, review TEXT NOT NULL, ledger TEXT NOT NULL);

-- What all cards used on each day.
CREATE TABLE days (day INTEGER PRIMARY KEY, meter TEXT NOT NULL);

-- Every text that a card's file has had, Grid's and other people's.
CREATE TABLE versions (id INTEGER PRIMARY KEY, card INTEGER NOT NULL, rev INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX versions_by_rev ON versions (card, rev);

CREATE TABLE blockers (blocker INTEGER NOT NULL, card INTEGER NOT NULL, PRIMARY KEY (blocker, card)) WITHOUT ROWID;

CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    card INTEGER NOT NULL,
    slug TEXT NOT NULL,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    event TEXT NOT NULL
);
CREATE INDEX events_by_card ON events (card);

-- Effects that have been decided and have not yet reported back.
CREATE TABLE effects (id INTEGER PRIMARY KEY AUTOINCREMENT, slug TEXT NOT NULL, effect TEXT NOT NULL);

-- Files among the cards that cannot be read as cards.
CREATE TABLE problems (path TEXT PRIMARY KEY, message TEXT NOT NULL) WITHOUT ROWID;

CREATE VIRTUAL TABLE search USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');
