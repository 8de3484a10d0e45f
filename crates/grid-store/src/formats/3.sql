-- What agents used each day: one row for each model, project, session and account, and one for the day itself.
CREATE TABLE spending (
    key TEXT NOT NULL,
    day INTEGER NOT NULL,
    name TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    micro_usd INTEGER NOT NULL,
    lacks_cost INTEGER NOT NULL,
    lacks_tokens INTEGER NOT NULL,
    PRIMARY KEY (key, day, name)
) WITHOUT ROWID;
WITH spent AS MATERIALIZED (
    SELECT at / 86400000 AS day, rtrim(rtrim(slug, '0123456789'), '-') AS project, event ->> 'session' AS session,
        event ->> '$.usage.input_tokens' AS input, event ->> '$.usage.output_tokens' AS output,
        event ->> '$.usage.micro_usd' AS cost
    FROM events WHERE event LIKE '{"event":"spent"%'
)
INSERT INTO spending
SELECT value, day, CASE value WHEN 'project' THEN project WHEN 'session' THEN session WHEN 'day' THEN '' ELSE 'unknown' END AS name,
    total(input), total(output), total(cost), max(cost = 0), max(input = 0 AND output = 0)
FROM spent, json_each('["model", "project", "session", "account", "day"]') GROUP BY value, day, name;

-- Where the time of each closed top-level card went. Without `figures`, they are worked out from its history.
CREATE TABLE leads (card INTEGER PRIMARY KEY, project TEXT NOT NULL, closed_at INTEGER NOT NULL, figures TEXT);
CREATE INDEX leads_by_time ON leads (closed_at);
INSERT INTO leads SELECT number, project, (SELECT coalesce(max(at), 0) FROM events WHERE card = number), NULL
FROM cards WHERE stage = 'close' AND parent IS NULL;

-- The last reading of each subscription's allowances.
CREATE TABLE allowances (account TEXT PRIMARY KEY, at INTEGER NOT NULL, windows TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE attempts (first INTEGER NOT NULL, card INTEGER NOT NULL, PRIMARY KEY (first, card)) WITHOUT ROWID;

CREATE TABLE agents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    profile TEXT NOT NULL,
    is_claimed INTEGER NOT NULL
);
CREATE TABLE invitations (digest TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE asks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    options TEXT NOT NULL,
    answer TEXT
);
CREATE INDEX asks_by_agent ON asks (agent);
CREATE INDEX open_asks ON asks (id) WHERE answer IS NULL;

-- Each task and each room is a thread of messages.
CREATE TABLE threads (id INTEGER PRIMARY KEY AUTOINCREMENT, opened_at INTEGER NOT NULL);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    opener INTEGER,
    opener_name TEXT NOT NULL,
    assignee INTEGER NOT NULL,
    assignee_name TEXT NOT NULL,
    status TEXT NOT NULL,
    subject TEXT NOT NULL,
    -- The thread whose session sent it, and so gets its answer.
    origin INTEGER,
    -- Sending again with the same key sends nothing.
    key TEXT UNIQUE
);
CREATE INDEX tasks_by_opener ON tasks (opener, origin);
CREATE INDEX tasks_by_assignee ON tasks (assignee);
CREATE INDEX tasks_by_status ON tasks (status);
CREATE TABLE rooms (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, is_public INTEGER NOT NULL);
CREATE TABLE members (room INTEGER NOT NULL, agent INTEGER NOT NULL, PRIMARY KEY (room, agent)) WITHOUT ROWID;
CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    thread INTEGER NOT NULL,
    sender TEXT NOT NULL,
    at INTEGER NOT NULL,
    text TEXT NOT NULL,
    chain INTEGER NOT NULL,
    hops INTEGER NOT NULL
);
CREATE INDEX messages_by_thread ON messages (thread);
CREATE TABLE chains (id INTEGER PRIMARY KEY, state TEXT NOT NULL);
-- A row goes in the commit that stores its answer.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    message INTEGER NOT NULL,
    about TEXT NOT NULL,
    -- Its agent has replied in the middle of the turn.
    is_answered INTEGER NOT NULL
);
CREATE INDEX deliveries_by_agent ON deliveries (agent);
CREATE INDEX deliveries_by_thread ON deliveries (thread, agent);
CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent INTEGER NOT NULL,
    recurrence TEXT NOT NULL,
    next_at INTEGER,
    -- Whether it comes from the agent's definition.
    is_declared INTEGER NOT NULL,
    last_task INTEGER,
    UNIQUE (agent, recurrence)
);
CREATE INDEX schedules_by_time ON schedules (next_at);

-- What each imported card was in its own tracker. Its file says so too, so a rebuild finds it again.
CREATE TABLE origins (origin TEXT NOT NULL, card INTEGER NOT NULL, PRIMARY KEY (origin, card)) WITHOUT ROWID;

CREATE TABLE counts (project TEXT NOT NULL, stage TEXT NOT NULL, cards INTEGER NOT NULL, PRIMARY KEY (project, stage)) WITHOUT ROWID;
INSERT INTO counts SELECT project, stage, count(*) FROM cards GROUP BY project, stage;
CREATE TRIGGER count_filed AFTER INSERT ON cards BEGIN
    INSERT INTO counts VALUES (new.project, new.stage, 1) ON CONFLICT DO UPDATE SET cards = cards + 1;
END;
CREATE TRIGGER count_moved AFTER UPDATE OF stage ON cards WHEN old.stage != new.stage BEGIN
    UPDATE counts SET cards = cards - 1 WHERE project = old.project AND stage = old.stage;
    INSERT INTO counts VALUES (new.project, new.stage, 1) ON CONFLICT DO UPDATE SET cards = cards + 1;
END;
CREATE TRIGGER count_removed AFTER DELETE ON cards BEGIN
    UPDATE counts SET cards = cards - 1 WHERE project = old.project AND stage = old.stage;
END;

-- The board filters a column by these without reading its cards.
DROP INDEX cards_by_recency;
CREATE INDEX cards_by_recency ON cards (stage, version, state ->> 'kind', state ->> 'rung');
