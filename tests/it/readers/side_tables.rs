//! Tables beside a ledger: lists of frauds, dated and undated tables, and those keyed by another column.

use txlens::internals::progress::Progress;
use txlens::internals::read::database::Database;
use txlens::internals::workspace::{DataSource, Follower, Opened, Workspace};

use super::databases::psql;
use super::notes;
use crate::support::{Sandbox, assert_has, eventually};

const PAYMENTS: &str = "payment_id,created_at,customer_id,merchant_id,device,amount,status,card_issued
501,2024-01-01 10:00:00,ann,m1,d-1,10.50,captured,2023-12-01 22:00:00
502,2024-01-05 10:00:00,ann,m2,d-2,11.50,refunded,2024-01-05 10:00:20
503,2024-01-10 10:00:00,bob,m3,d-3,12.50,declined,2023-12-01 10:00:00
504,2024-01-20 10:00:00,ann,m1,d-2,13.50,captured,2024-01-20
505,2024-03-01 10:00:00,bob,m2,d-9,14.50,captured,2024-01-01 10:00:00
";
const TABLES: [(&str, &str); 6] = [
    ("payments", PAYMENTS),
    ("customers", "customer_id,signup_at,level\nann,2023-12-22 10:00:00,1\nbob,2024-01-10 10:00:30,2\n"),
    (
        "customer_addresses",
        "customer_id,until,since,level\nann,2024-01-20 10:00:00,2024-01-03 10:00:00,5\n\
         bob,,2024-02-01 10:00:00,8\nann,,2024-01-20 10:00:00,6\nbob,2024-02-01 10:00:00,2024-01-10 10:00:01,7\n",
    ),
    ("stores", "code,size\nm1,10\nm2,20\nm3,30\nm4,40\n"),
    ("handsets", "serial,cores\nd-1,2\nd-2,4\nd-3,8\n"),
    (
        "disputes",
        "dispute_id,payment_id,paid,closed,opened,reason\n\
         1,502,2024-01-05 10:00:00,2024-02-25 09:00:00,2024-02-10 09:00:00,other\n",
    ),
];
const EXPECTED: [(&str, &str); 7] = [
    ("sender_level", "1 1 2 1 2"),
    ("sender_signup_at_age", "10 14 NaN 29 51"),
    ("sender_customer_addresses_level", "NaN 5 NaN 6 8"),
    ("sender_since_age", "NaN 2 NaN NaN 29"),
    ("receiver_size", "10 20 30 10 20"),
    ("device_cores", "2 4 8 4 NaN"),
    ("card_issued_age", "30.5 NaN 40 NaN 60"),
];

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    TABLES.iter().for_each(|(name, rows)| sandbox.write(&format!("shop/{name}.csv"), rows));
    sandbox
}

fn files(sandbox: &Sandbox) -> DataSource {
    DataSource::resolve(&sandbox.path("shop")).unwrap()
}

fn open(sandbox: &Sandbox, origin: DataSource) -> Opened {
    let workspace = Workspace { root: sandbox.path("w") };
    let options = workspace.options(&origin).unwrap();
    workspace.open(origin, options, &Progress::hidden()).unwrap()
}

/// To one decimal.
fn column(opened: &Opened, name: &str) -> String {
    let features = &opened.data.features;
    let place = features.position(name).unwrap_or_else(|| panic!("{name} is not in {:?}", features.names));
    Vec::from_iter(features.column(place).map(|value| ((value * 10.0).round() / 10.0).to_string())).join(" ")
}

fn labels(opened: &Opened) -> String {
    Vec::from_iter(opened.data.labels.iter().map(|label| label.name())).join(" ")
}

fn assert_is_the_shop(opened: &Opened) {
    EXPECTED.iter().for_each(|(name, values)| assert_eq!(column(opened, name), *values, "{name}"));
    assert_eq!(labels(opened), "honest fraud honest honest unknown");
    assert_eq!(opened.data.transfer_ledger().unwrap().failed.len(), 1);
    assert_has(&notes(&opened.data), &["label time: column \"opened\"", "`--unlabelled unknown`"]);
}

/// Follows the data while `add` puts a row into a table.
fn assert_is_followed(opened: Opened, add: impl Fn(&str, &str)) {
    let mut follower = Follower::new(opened.into());
    let mut comes = |holds: &dyn Fn(&Opened) -> bool| {
        assert!(eventually(|| follower.poll(&Progress::hidden()).unwrap().is_some_and(|new| holds(&new))));
    };
    add("disputes", "2,504,2024-01-20 10:00:00,,2024-03-01 09:00:00,other");
    comes(&|new| labels(new) == "honest fraud honest fraud unknown");
    add("customer_addresses", "bob,,2024-03-02 10:00:00,9");
    add("payments", "506,2024-03-03 10:00:00,bob,m4,d-3,15.50,captured,2024-03-02 10:00:00");
    comes(&|new| {
        column(new, "sender_customer_addresses_level") == "NaN 5 NaN 6 8 9"
            && column(new, "receiver_size") == "10 20 30 10 20 40"
            && column(new, "device_cores") == "2 4 8 4 NaN 8"
            && column(new, "card_issued_age") == "30.5 NaN 40 NaN 60 1"
    });
}

#[test]
fn side_tables_join_by_their_values_as_they_stood_and_are_followed() {
    let sandbox = shop();
    assert_is_the_shop(&open(&sandbox, files(&sandbox)));
    let mapping = sandbox.run("mapping shop --workspace w");
    assert_has(&mapping, &[r#"describes = "device""#, r#"valid_from = "since""#, "lists_frauds = true"]);
    sandbox.write("m.toml", &mapping);
    sandbox.run("info shop --workspace w --mapping m.toml");
    let opened = open(&sandbox, files(&sandbox));
    assert_is_the_shop(&opened);
    assert_is_followed(opened, |table, row| {
        sandbox.append(&format!("shop/{table}.csv"), &format!("{row}\n"))
    });
}

#[test]
fn side_tables_keyed_by_a_column_keep_the_row_that_a_transfer_met() {
    let sandbox = shop();
    open(&sandbox, files(&sandbox));
    sandbox.write("shop/handsets.csv", "serial,cores\nd-1,2\nd-2,16\n");
    sandbox.append("shop/payments.csv", "506,2024-03-03 10:00:00,bob,m4,d-2,15.50,captured,\n");
    assert_eq!(column(&open(&sandbox, files(&sandbox)), "device_cores"), "2 4 8 4 NaN 16");
}

#[test]
fn side_tables_of_refunds_or_of_our_own_output_are_not_read() {
    let sandbox = shop();
    std::fs::rename(sandbox.path("shop/disputes.csv"), sandbox.path("shop/refunds.csv")).unwrap();
    sandbox.write("shop/frauds.csv", "id,score\n501,0.9\n502,0.8\n");
    let info = sandbox.run("info shop");
    assert_has(&info, &["accounts are scored", "refunds.csv; --table", "frauds.csv; --table"]);
    assert_has(&info, &["handsets.csv, which describes \"device\"; it is joined where transfers"]);

    // Its values say what its name does not.
    sandbox.write("shop/refunds.csv", "a,b,c\n1,502,fraudulent\n2,504,fraudulent\n3,501,other\n");
    assert_has(&sandbox.run("info shop"), &["transfers are scored", "3 fraud"]);
}

#[test]
fn side_tables_with_a_name_of_accounts_and_another_key_add_no_accounts() {
    let sandbox = shop();
    std::fs::rename(sandbox.path("shop/handsets.csv"), sandbox.path("shop/wallets.csv")).unwrap();
    let opened = open(&sandbox, files(&sandbox));
    assert_eq!(opened.data.ledger().unwrap().accounts.len(), 5);
    assert_eq!(column(&opened, "device_cores"), "2 4 8 4 NaN");
}

#[test]
fn side_tables_with_dates_withhold_a_column_that_marks_the_latest_row() {
    let sandbox = shop();
    let rows = "serial,from,rooted,current\nd-1,2023-01-01,0,0\nd-1,2024-01-02,1,1\nd-2,2023-01-01,0,0\n\
        d-2,2024-01-20,0,1\nd-3,2024-01-11,1,1\n";
    sandbox.write("shop/handsets.csv", rows);
    let opened = open(&sandbox, files(&sandbox));
    assert_eq!(column(&opened, "device_rooted"), "0 0 NaN 0 NaN");
    assert_has(&notes(&opened.data), &["receiver_size, device_current, since"]);
}

#[test]
fn side_tables_leave_a_refund_in_its_own_row_a_question() {
    let sandbox = shop();
    sandbox.write("shop/payments.csv", PAYMENTS.replace("ann,m2,d-2,11.50", "ann,m1,d-2,10.50"));
    assert_has(&sandbox.fail("info shop"), &["--back refunded"]);
}

#[test]
fn side_tables_without_dates_are_learned_from_only_as_ages_or_if_kept() {
    let sandbox = Sandbox::new();
    let mut payments = "id,time,customer,merchant,amount,issued,is_fraud\n".to_owned();
    for row in 0..600 {
        let (day, hour) = (1 + row / 24, row % 24);
        let is_fraud = u8::from(row * 7 % 11 == 0);
        payments += &format!(
            "p{row},2024-01-{day:02} {hour:02}:30,c{},m{},{},2023-05-{day:02},{is_fraud}\n",
            row % 50,
            row % 3,
            5 + row % 17
        );
    }
    sandbox.write("shop/payments.csv", payments);
    let customer = |number: usize| {
        format!("c{number},{},2023-06-{:02}\n", ["open", "blocked"][number % 2], 1 + number % 28)
    };
    sandbox.write(
        "shop/customers.csv",
        format!("customer,state,joined\n{}", String::from_iter((0..50).map(customer))),
    );
    let learned = |flags: &str| {
        sandbox.run(&format!("train shop --model trees {flags}"));
        let workspace = sandbox.workspace("shop");
        let run = workspace.run(workspace.run_ids().into_iter().max().unwrap()).unwrap();
        let names = Vec::from_iter(run.model().unwrap().spec.features.iter().map(|feature| feature.name()));
        ["sender_state=blocked", "sender_joined", "issued", "sender_joined_age", "issued_age"]
            .map(|name| names.iter().any(|own| own == name))
    };
    assert_has(
        &sandbox.run("info shop"),
        &["do not learn from sender_state, since", "`--keep sender_state`"],
    );
    assert_eq!(learned(""), [false, false, false, true, true]);
    assert_eq!(learned("--keep sender_state"), [true, false, false, true, true]);
    assert!(!sandbox.run("info shop").contains("do not learn from"));
}

/// Loads the tables with their types, beside one that has nothing to do with them.
fn check_database(sandbox: &Sandbox, url: &str, execute: &dyn Fn(&str)) {
    let add = |table: &str, row: &str| {
        let value = |cell: &str| if cell.is_empty() { "NULL".to_owned() } else { format!("'{cell}'") };
        execute(&format!(
            "INSERT INTO {table} VALUES ({})",
            Vec::from_iter(row.split(',').map(value)).join(", ")
        ));
    };
    for (table, rows) in TABLES.into_iter().chain([("notes", "note\nhello\n")]) {
        let typed = |name: &str| match name {
            "payment_id" | "dispute_id" | "level" | "size" | "cores" => format!("{name} integer"),
            "amount" => "amount numeric(12, 2)".to_owned(),
            _ if "created_at signup_at card_issued since until paid closed opened"
                .split(' ')
                .any(|own| own == name) =>
            {
                format!("{name} timestamp")
            }
            _ => format!("{name} text"),
        };
        let header = Vec::from_iter(rows.lines().next().unwrap().split(',').map(typed));
        execute(&format!("CREATE TABLE {table} ({})", header.join(", ")));
        rows.lines().skip(1).for_each(|row| add(table, row));
    }
    assert_has(&sandbox.run(&format!("info '{url}'")), &["transfers are scored", "notes; --table NAME"]);
    assert_has(&sandbox.run(&format!("info '{url}' --table payments")), &["accounts are scored"]);
    let opened = open(sandbox, DataSource::Database(Database::parse(url, None, None).unwrap()));
    assert_is_the_shop(&opened);
    assert_is_followed(opened, add);
}

#[test]
fn side_tables_in_sqlite_are_joined_and_followed() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("shop.db");
    let connection = rusqlite::Connection::open(&path).unwrap();
    check_database(&sandbox, &format!("sqlite://{}", path.display()), &|sql| {
        connection.execute_batch(sql).unwrap()
    });
}

#[test]
#[ignore = "needs a PostgreSQL server; `make test-postgres` starts one"]
fn side_tables_in_postgresql_are_joined_and_followed() {
    let server = std::env::var("TXLENS_TEST_POSTGRES").unwrap();
    psql(&server, "CREATE DATABASE shop");
    let url = format!("{}/shop", server.rsplit_once('/').unwrap().0);
    check_database(&Sandbox::new(), &url, &|sql| _ = psql(&url, sql));
}
