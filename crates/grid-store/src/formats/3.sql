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
