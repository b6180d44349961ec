//! SQLite, and PostgreSQL where `TXLENS_TEST_POSTGRES` has the URL of a server that `scripts/with-postgres.sh` started.

use std::fs::File;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use arrow_cast::display::array_value_to_string;
use arrow_schema::DataType;
use rustix::process::{Pid, Signal, kill_process};
use txlens::internals::progress::Progress;
use txlens::internals::read::database::{Database, fetch};

use crate::support::{Sandbox, assert_has, eventually, rows};

const TABLE: &str = r#""Pay ""ments""; --""#;
const CREATE_LOCKED: &str =
    "CREATE TABLE locked AS SELECT 'a' AS sender, 'b' AS receiver, 5 AS amount, '2024-03-01' AS created_at";
const TABLE_FLAG: &str = r#"--table 'Pay "ments"; --'"#;

/// What psql prints for statements that must succeed.
pub fn psql(url: &str, sql: &str) -> String {
    let output = Command::new("psql").args([url, "-XqAt", "--command", sql]).output().unwrap();
    assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Standard error, of a command that must fail when it may wait for one second.
fn fail_impatiently(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.command(arguments).env("TXLENS_DATABASE_TIMEOUT", "1").output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

/// A command without a time limit, whose standard error goes to the file `told`.
struct Patient(Child);

impl Patient {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(arguments);
        command.env("TXLENS_DATABASE_TIMEOUT", "0").stdout(Stdio::null());
        Self(command.stderr(File::create(sandbox.path("told")).unwrap()).spawn().unwrap())
    }

    fn stop(mut self, signal: Signal) -> ExitStatus {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
        assert!(eventually(|| self.0.try_wait().unwrap().is_some()));
        self.0.wait().unwrap()
    }
}

impl Drop for Patient {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `lock` locks the table `locked` for good.
fn check_waiting_for_a_lock(sandbox: &Sandbox, url: &str, lock: impl FnOnce()) {
    let data = format!("'{url}' --table locked");
    let watch = Patient::start(sandbox, &format!("watch {data}"));
    let has_told = |text: &str| eventually(|| sandbox.read("told").contains(text));
    assert!(has_told("Following"), "{}", sandbox.read("told"));
    lock();
    let failure = fail_impatiently(sandbox, &format!("info {data}"));
    assert_has(&failure, &["has sent nothing for 1 second;", "TXLENS_DATABASE_TIMEOUT"]);
    assert!(!failure.contains("cannot read the table"), "{failure}");
    assert!(has_told("note: waiting for"));
    assert!(watch.stop(Signal::TERM).success());
    assert!(!sandbox.read("told").contains("stopped"));
}

/// Forty days with a payment on each, which later changes are made to.
fn check_reading_and_refreshing(sandbox: &Sandbox, url: &str, execute: &dyn Fn(&str)) {
    let row = |day: u32| {
        format!(
            "({day}, 'a{}', 'b', {day}.25, '2024-{:02}-{:02} 10:00:00', {})",
            day % 3,
            1 + day / 25,
            1 + day % 25,
            if day < 36 { "0" } else { "NULL" }
        )
    };
    execute(&format!(
        "CREATE TABLE {TABLE} (id integer, sender text, receiver text, amount numeric(12, 2), created_at timestamp, is_fraud integer)"
    ));
    execute(&format!("INSERT INTO {TABLE} VALUES {}", Vec::from_iter((0..40).map(row)).join(", ")));
    execute(&format!("CREATE TABLE spare AS SELECT * FROM {TABLE}"));
    let data = format!("'{url}' {TABLE_FLAG}");
    assert_has(&sandbox.fail(&format!("info '{url}'")), &["--table NAME", "Pay \"ments\""]);
    assert_has(
        &sandbox.run(&format!("info {data}")),
        &["40 among 4 accounts", " 790", "2024-01-01 10:00 to 2024-02-15 10:00"],
    );
    sandbox.run(&format!("verdict {data} 38 fraud"));

    execute(&format!("INSERT INTO {TABLE} VALUES {}", row(40)));
    execute(&format!("UPDATE {TABLE} SET is_fraud = 1 WHERE id = 37"));
    assert_has(
        &sandbox.run(&format!("info '{url}'")),
        &["41 among", "1 fraud, 36 honest", "1 row new, 0 gone"],
    );
    for old_change in [
        "UPDATE # SET is_fraud = 1 WHERE id = 2",
        "UPDATE # SET amount = 500 WHERE id = 3",
        "DELETE FROM # WHERE id = 4",
    ] {
        execute(&old_change.replace('#', TABLE));
        assert_eq!(
            sandbox.run(&format!("transfers {data}")),
            sandbox.run(&format!("transfers {data} --workspace fresh --forget"))
        );
        std::fs::remove_dir_all(sandbox.path("fresh")).unwrap();
    }
    assert_has(&sandbox.run(&format!("verdicts {data}")), &["38,fraud"]);

    assert_has(
        &sandbox.fail(&format!("info '{url}' --query 'SELECT 1) AS x; SELECT * FROM (SELECT 1'")),
        &["one SELECT"],
    );
    let query = |sql: &str| format!("transfers '{url}' --query '{}'", sql.replace('#', TABLE));
    assert_eq!(rows(&sandbox.run(&query("SELECT * FROM # WHERE id > 38;"))).len(), 2);
    for writing in [
        "DELETE FROM #",
        "WITH gone AS (DELETE FROM # RETURNING *) SELECT * FROM gone",
        "SELECT 1) AS x; DELETE FROM #; SELECT * FROM (SELECT 1",
    ] {
        sandbox.fail(&query(writing));
    }
    assert_eq!(rows(&sandbox.run(&format!("transfers {data}"))).len(), 40);
}

#[test]
fn sqlite_is_read_and_refreshed() {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.path("bank?.db")).unwrap();
    let url = format!("sqlite://{}", sandbox.path("bank?.db").display());
    check_reading_and_refreshing(&sandbox, &url, &|sql| database.execute_batch(sql).unwrap());

    // A column's type shows only far down, and numbers share one with text.
    let numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)";
    database.execute_batch(&format!("CREATE TABLE loose AS {numbers} SELECT 'a' AS sender, 'b' AS receiver, CASE i WHEN 2999 THEN '' WHEN 3000 THEN 1234567.89 ELSE 1 END AS amount, CASE i WHEN 3000 THEN 'x' END AS memo FROM n")).unwrap();
    assert_has(&sandbox.run(&format!("info '{url}' --table loose")), &["1,237,565.89"]);
    assert_has(&sandbox.fail("info sqlite://missing.db --table t"), &["missing.db", "no such file"]);
    assert!(!sandbox.path("missing.db").exists());
}

#[test]
#[ignore = "needs a PostgreSQL server; `make test-postgres` starts one"]
fn postgresql_is_read_and_refreshed_and_its_password_is_kept_nowhere() {
    let sandbox = Sandbox::new();
    // A URL alone reads every table, and another test keeps one locked.
    let shared = std::env::var("TXLENS_TEST_POSTGRES").unwrap();
    psql(&shared, "CREATE DATABASE refreshed");
    let url = format!("{}/refreshed", shared.rsplit_once('/').unwrap().0);
    let execute = |sql: &str| _ = psql(&url, sql);
    check_reading_and_refreshing(&sandbox, &url, &execute);

    execute(
        "CREATE SCHEMA bank; CREATE SEQUENCE counter; CREATE TABLE bank.typed AS SELECT '92420e25-bed4-58aa-9b65-c7c94c500448'::uuid AS sender, 7::bigint AS receiver, 12.5::money AS amount, '2024-03-01 10:00+02'::timestamptz AS at, true AS is_fraud, '{}'::jsonb AS extra",
    );
    assert_has(
        &sandbox.run(&format!("transfers '{url}' --table bank.typed")),
        &["2024-03-01T08:00:00Z,92420e25-bed4-58aa-9b65-c7c94c500448,7,12.5,,0,fraud"],
    );
    assert_has(
        &sandbox
            .fail(&format!("info '{url}' --query \"SELECT nextval('counter') AS sender, 1 AS receiver\"")),
        &["read-only"],
    );

    let password = url.split(':').nth(2).unwrap().split('@').next().unwrap();
    let refused = sandbox.fail(&format!("info '{}' --table t", url.replace(password, "wrong-secret")));
    assert!(refused.contains("password") && !refused.contains("wrong-secret"), "{refused}");
    sandbox.run(&format!("report '{url}' {TABLE_FLAG} 38 --out report.html"));
    sandbox.write(
        "shown",
        sandbox.run("workspaces") + &sandbox.run(&format!("info '{url}' {TABLE_FLAG} --json")),
    );
    let search = Command::new("grep").args(["-r", password]).arg(sandbox.path("")).output().unwrap();
    assert_eq!(search.status.code(), Some(1), "{}", String::from_utf8_lossy(&search.stdout));
}

#[test]
#[ignore = "needs PostgreSQL behind PgBouncer; `make test-postgres` starts both"]
fn postgresql_leaves_a_pooled_connection_as_it_was() {
    let sandbox = Sandbox::new();
    let url = std::env::var("TXLENS_TEST_PGBOUNCER").unwrap();
    psql(&url, "CREATE TABLE pooled AS SELECT 'a' AS sender, 'b' AS receiver; CREATE SEQUENCE pooled_ids");
    // The process shows that the pool has not merely replaced the connection.
    let session =
        || psql(&url, "SELECT pg_backend_pid(), array_agg(name || '=' || setting) FROM pg_settings");
    let before = session();

    assert_eq!(rows(&sandbox.run(&format!("transfers '{url}' --table pooled"))).len(), 1);
    let query = |sender: &str| format!("info '{url}' --query \"SELECT {sender} AS sender, 'b' AS receiver\"");
    sandbox.run(&query("set_config('work_mem', '5MB', false)"));
    assert_has(&sandbox.fail(&query("nextval('pooled_ids')")), &["read-only"]);
    assert_has(&sandbox.fail(&format!("info '{url}' --table absent")), &["the tables are", "pooled"]);

    assert_eq!(session(), before);
    assert_eq!(psql(&url, "INSERT INTO pooled VALUES ('c', 'd'); SELECT count(*) FROM pooled"), "2");
}

#[test]
fn a_locked_sqlite_file_is_waited_for_until_the_limit_or_a_signal() {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.path("bank.db")).unwrap();
    database.execute_batch(CREATE_LOCKED).unwrap();
    check_waiting_for_a_lock(&sandbox, "sqlite://bank.db", || {
        // A file that nobody has written to is not asked at all.
        database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; UPDATE locked SET amount = 6").unwrap()
    });
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let sandbox = Sandbox::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let info = format!("info postgresql://ann:hunter2@{}/bank --table t", server.local_addr().unwrap());
    let failure = fail_impatiently(&sandbox, &info);
    assert!(failure.contains("has sent nothing") && !failure.contains("hunter2"), "{failure}");

    let refused = sandbox.command(&info).env("TXLENS_DATABASE_TIMEOUT", "soon").output().unwrap();
    assert_has(&String::from_utf8_lossy(&refused.stderr), &["\"soon\"", "number of seconds"]);
}

#[test]
#[ignore = "needs a PostgreSQL server; `make test-postgres` starts one"]
fn postgresql_is_left_with_no_query_after_the_limit_or_a_signal() {
    let sandbox = Sandbox::new();
    let server = std::env::var("TXLENS_TEST_POSTGRES").unwrap();
    let url = format!("{server}?application_name=waiting");
    let has_session = |condition: &str| {
        psql(&server, &format!("SELECT count(*) FROM pg_stat_activity WHERE {condition}")) != "0"
    };
    let is_left_alone = || eventually(|| !has_session("application_name = 'waiting'"));

    psql(&server, CREATE_LOCKED);
    let mut holder = Command::new("psql").args([&server, "-Xq"]).stdin(Stdio::piped()).spawn().unwrap();
    check_waiting_for_a_lock(&sandbox, &url, || {
        writeln!(holder.stdin.as_ref().unwrap(), "BEGIN; LOCK TABLE locked;").unwrap();
        assert!(eventually(|| has_session("query = 'LOCK TABLE locked;' AND state = 'idle in transaction'")));
    });
    assert!(is_left_alone());
    holder.wait().unwrap();

    let endless = "SELECT 1 AS sender, pg_sleep(100000) AS receiver";
    let info = Patient::start(&sandbox, &format!("info '{url}' --query '{endless}'"));
    assert!(eventually(|| has_session("application_name = 'waiting' AND wait_event = 'PgSleep'")));
    assert_eq!(info.stop(Signal::INT).signal(), Some(Signal::INT.as_raw()));
    assert!(is_left_alone());
}

#[test]
#[ignore = "needs a PostgreSQL server; `make test-postgres` starts one"]
fn postgresql_may_take_longer_than_the_limit_while_rows_come() {
    let url = std::env::var("TXLENS_TEST_POSTGRES").unwrap();
    let slow = "SELECT i AS sender, 0 AS receiver, repeat('x', 9000) || pg_sleep(0.05) AS memo FROM generate_series(1, 100) i";
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("transfers '{url}' --query \"{slow}\""));
    let output = command.env("TXLENS_DATABASE_TIMEOUT", "4").output().unwrap();
    let listed = rows(&String::from_utf8_lossy(&output.stdout));
    assert_eq!(listed.len(), 100, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs a PostgreSQL server; `make test-postgres` starts one"]
fn postgresql_values_arrive_as_what_they_are() {
    let url = std::env::var("TXLENS_TEST_POSTGRES").unwrap();
    psql(
        &url,
        "CREATE DOMAIN price AS money; CREATE DOMAIN fee AS price; CREATE TYPE mood AS ENUM ('glad'); \
        CREATE TYPE party AS (address inet)",
    );
    let values = [
        ("'192.0.2.7'::inet", "192.0.2.7"),
        ("'192.0.2.7/24'::inet", "192.0.2.7/24"),
        ("'2001:db8::/32'::cidr", "2001:db8::/32"),
        ("'08:00:2b:01:02:03'::macaddr", "08:00:2b:01:02:03"),
        ("'41414141-4141-4141-c3a9-414141414141'::uuid", "41414141-4141-4141-c3a9-414141414141"),
        ("'glad'::mood", "glad"),
        ("12.5::price", "12.50"),
        ("12.5::fee", "12.50"),
        ("ARRAY[1, 2]", "[1, 2]"),
        ("ARRAY['192.0.2.7'::inet]", "{192.0.2.7}"),
        ("int4range(1, 3)", "[1,3)"),
        ("B'101'", "101"),
        ("'10:00+02'::timetz", "10:00:00+02"),
        ("'1 day 2 hours'::interval", "93600.0"),
        ("4000000000::oid", "4000000000"),
        ("ROW(1, 'a')", "(1,a)"),
        ("ROW('192.0.2.7')::party", "192.0.2.7"),
        ("'txlens=r/txlens'::aclitem", "txlens=r/txlens"),
        ("'\\x00ff'::bytea", "0x00ff"),
        ("12345678901234567890123::numeric", "12345678901234567890123"),
        ("'NaN'::numeric", ""),
        ("'Infinity'::numeric", ""),
        ("'infinity'::timestamptz", ""),
        ("'-infinity'::timestamp", ""),
        ("'infinity'::date", ""),
        ("'9999-12-31'::date", "9999-12-31"),
    ];
    let selected = values.iter().enumerate().map(|(place, (value, _))| format!("{value} AS value_{place}"));
    let query = format!("SELECT {}", Vec::from_iter(selected).join(", "));
    let database = Database::parse(&url, None, Some(query)).unwrap();
    let fetched = fetch(&database, &Default::default(), &Progress::hidden()).unwrap();
    assert_eq!(fetched.rows.batches[0].num_columns(), values.len());
    for ((value, right), column) in values.iter().zip(fetched.rows.batches[0].columns()) {
        let shown = array_value_to_string(column, 0).unwrap();
        let prefix = if *column.data_type() == DataType::Binary { "0x" } else { "" };
        assert_eq!(format!("{prefix}{shown}"), *right, "{value}");
    }

    let sandbox = Sandbox::new();
    for (amount, right) in [("12.5::price", "12.5"), ("1.5::numeric(9, 3)", "1.5")] {
        let query = format!("SELECT '192.0.2.7'::inet AS sender, 'b' AS receiver, {amount} AS amount");
        let listed = rows(&sandbox.run(&format!("transfers '{url}' --query \"{query}\"")));
        assert_eq!([&listed[0]["sender"], &listed[0]["amount"]], ["192.0.2.7", right]);
    }
}

#[test]
fn a_driver_that_cannot_be_loaded_is_told_from_one_that_is_absent() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.fail("info duckdb://bank.db --table t"), &["/bank.db: there is no such file"]);
    let info = "info warehouse://bank --table t";
    assert_has(&sandbox.fail(info), &["there is no ADBC driver for warehouse"]);

    let library = sandbox.path("broken.so");
    sandbox.write("broken.so", "no library");
    sandbox.write("warehouse.toml", format!("manifest_version = 1\n[Driver]\nshared = {library:?}\n"));
    let output = sandbox.command(info).env("ADBC_DRIVER_PATH", sandbox.path("")).output().unwrap();
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        &["cannot be loaded", "broken.so: file too short\n"],
    );
}

#[test]
fn a_mistyped_command_does_not_repeat_a_password() {
    let sandbox = Sandbox::new();
    for arguments in [
        "info demo postgresql://ann:hunter2@db/bank",
        "info 'host=db password=hunter2'",
        "info jdbc:nothing://db/bank?password=hunter2",
    ] {
        let output = sandbox.output(arguments);
        assert!(
            !output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("hunter2"),
            "{arguments}"
        );
    }
}
