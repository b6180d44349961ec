CREATE TABLE verdicts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    verdict TEXT NOT NULL,
    note TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    run INTEGER,
    score REAL,
    ledger_time REAL,
    snoozed_until REAL
);
CREATE TRIGGER verdicts_stay BEFORE UPDATE ON verdicts BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER verdicts_remain BEFORE DELETE ON verdicts BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;

-- The row or the entity that a verdict is about. Entries of formats 1 and 2 get their key once their row is found.
CREATE TABLE subjects (number INTEGER PRIMARY KEY REFERENCES verdicts, subject TEXT NOT NULL, key INTEGER);

CREATE TABLE case_events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    case_number INTEGER NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    ledger_time REAL,
    change TEXT NOT NULL
);
CREATE TRIGGER cases_stay BEFORE UPDATE ON case_events BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER cases_remain BEFORE DELETE ON case_events BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;

CREATE TABLE alerts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    key INTEGER,
    fingerprint INTEGER NOT NULL,
    cleared_at REAL,
    time INTEGER NOT NULL,
    score REAL,
    model TEXT NOT NULL,
    run INTEGER,
    raised_by TEXT NOT NULL,
    is_kept INTEGER NOT NULL
);

-- What has become of each alert. It is open until its first event.
CREATE TABLE alert_events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    alert INTEGER NOT NULL REFERENCES alerts,
    time INTEGER NOT NULL,
    state TEXT NOT NULL
);

CREATE TABLE printed_alerts (alert INTEGER PRIMARY KEY REFERENCES alerts);

-- Lists, rules, views and the like, as JSON.
CREATE TABLE settings (kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name));

CREATE TABLE revisions (kind TEXT PRIMARY KEY, number INTEGER NOT NULL);
CREATE TRIGGER count_insert AFTER INSERT ON settings BEGIN
    INSERT INTO revisions VALUES (new.kind, 1) ON CONFLICT (kind) DO UPDATE SET number = number + 1;
END;
CREATE TRIGGER count_delete AFTER DELETE ON settings BEGIN
    UPDATE revisions SET number = number + 1 WHERE kind = old.kind;
END;

-- The files of formats 1 and 2 that have been taken in, so that a kill before their removal cannot repeat that.
CREATE TABLE imports (file TEXT NOT NULL, digest INTEGER NOT NULL, PRIMARY KEY (file, digest));
