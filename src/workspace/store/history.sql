-- The login is that of the operating system. It is empty for what formats 1 and 2 stored.
ALTER TABLE verdicts ADD COLUMN login TEXT NOT NULL DEFAULT '';
ALTER TABLE case_events ADD COLUMN login TEXT NOT NULL DEFAULT '';

-- Each change to models, thresholds, mappings, rules and lists, in words.
CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    login TEXT NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    earlier TEXT NOT NULL,
    later TEXT NOT NULL
);
CREATE TRIGGER changes_stay BEFORE UPDATE ON changes BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER changes_remain BEFORE DELETE ON changes BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;

-- The texts of the rules that raised it, by their names, as JSON.
ALTER TABLE alerts ADD COLUMN rules TEXT NOT NULL DEFAULT '{}';

-- An alert's inputs and reasons, as JSON that is compressed with zstd. They change only to erase an ignored column.
CREATE TABLE alert_grounds (alert INTEGER PRIMARY KEY REFERENCES alerts, grounds BLOB NOT NULL);
CREATE TRIGGER grounds_remain BEFORE DELETE ON alert_grounds BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
