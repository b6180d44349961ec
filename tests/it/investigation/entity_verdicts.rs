//! Verdicts on devices, accounts and other entities.

use std::collections::BTreeMap;

use txlens::internals::graph::Node;
use txlens::internals::investigate::Investigation;
use txlens::internals::progress::Progress;
use txlens::internals::read::ReadOptions;
use txlens::internals::session::LiveSession;

use super::entities::{rings, shop};
use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::support::{Sandbox, assert_has, rows};

const ROWS: usize = 3000;
const HEADER: &str = "id,time,customer,merchant,amount,gadget,is_fraud\n";

fn payment(id: &str, hour: usize, customer: usize, device: usize, label: &str) -> String {
    let time = chrono::DateTime::from_timestamp(1_735_689_600 + 3600 * hour as i64, 0).unwrap().naive_utc();
    format!("{id},{time},C{customer},S{},{}.5,dev-{device},{label}\n", hour % 7, 10 + hour % 13)
}

/// Each of 300 customers has a device. Every tenth device is a thief's, and only its known fraud shows that.
fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    let row = |row: usize| {
        let device = row * 7919 % 3001 % 300;
        let customer = if row.is_multiple_of(3) { device } else { 300 + row };
        payment(&format!("p{row}"), row, customer, device, if device % 10 == 3 { "1" } else { "0" })
    };
    let unlabelled = payment("first", ROWS, 9000, 9000, "");
    sandbox.write("t.csv", format!("{HEADER}{}{unlabelled}", String::from_iter((0..ROWS).map(row))));
    sandbox.run("train t.csv --model trees --label-delay 1h");
    sandbox
}

fn features(investigation: &Investigation, id: &str) -> BTreeMap<String, f32> {
    let node: Node = investigation.data().find(id).unwrap();
    let inputs = investigation.inputs().unwrap().holding(&[node], &Progress::hidden());
    inputs.own.names.iter().cloned().zip(inputs.row(node).iter().copied()).collect()
}

#[test]
fn a_verdict_on_an_entity_is_history_for_later_transfers_alone() {
    let sandbox = trained();
    let before = sandbox.run("score t.csv");
    let followed = sandbox.investigation_with("t.csv", ReadOptions::default().followed(true));
    let mut live = LiveSession::new(followed);
    live.warm_up(&Progress::hidden()).unwrap();
    assert_has(&sandbox.run("verdict t.csv gadget=DEV-9000 fraud"), &["Saved: fraud for gadget=dev-9000"]);
    sandbox.run("verdict t.csv account=C9000 fraud");
    assert_eq!(sandbox.run("score t.csv"), before);

    let mut arrive = |id: &str, hour: usize, customer: usize, device: usize| {
        sandbox.append("t.csv", &payment(id, hour, customer, device, ""));
        let followed = live.poll(&Progress::hidden()).unwrap().unwrap().investigation;
        let whole = sandbox.investigation("t.csv");
        assert_eq!(*followed.scoring().values, *whole.scoring().values, "{id}");
        assert_eq!(format!("{:?}", features(&followed, id)), format!("{:?}", features(&whole, id)), "{id}");
        (features(&followed, id), *followed.scoring().values.last().unwrap())
    };
    let (judged, judged_score) = arrive("judged", ROWS + 1, 9001, 9000);
    let (other, other_score) = arrive("other", ROWS + 2, 9000, 9002);
    assert_eq!([judged["same_gadget_known_frauds"], judged["same_gadget_fraud_share"]], [1.0, 1.0]);
    assert_eq!([judged["sender_sent_known_frauds"], other["same_gadget_known_frauds"]], [0.0, 0.0]);
    assert_eq!([other["sender_sent_known_frauds"], other["sender_sent_known_frauds_7d"]], [1.0, 1.0]);
    assert!(judged_score > other_score + 0.3, "{judged_score} {other_score}");
    let (later, _) = arrive("later", ROWS + 200, 9000, 9003);
    assert_eq!([later["sender_sent_known_frauds"], later["sender_sent_known_frauds_7d"]], [1.0, 0.0]);

    sandbox.run("verdict t.csv gadget=dev-9000 none");
    assert_eq!(arrive("after", ROWS + 201, 9004, 9000).0["same_gadget_known_frauds"], 0.0);
    assert_eq!(features(&sandbox.investigation("t.csv"), "judged")["same_gadget_known_frauds"], 1.0);
    assert!(sandbox.run("score t.csv").starts_with(&before));

    // A large ledger's features are streamed.
    let mut command = sandbox.command("features t.csv --out streamed.csv");
    assert!(command.env("TXLENS_LARGE_LEDGER", "20000").status().unwrap().success());
    let streamed = rows(&sandbox.read("streamed.csv"));
    let row = streamed.iter().find(|row| row["id"] == "judged").unwrap();
    assert_eq!(row["same_gadget_known_frauds"].parse::<f32>().unwrap(), 1.0);
}

#[test]
fn a_verdict_on_an_entity_is_no_label_and_stays_out_of_exported_models() {
    let sandbox = trained();
    let first = sandbox.json("train t.csv --model trees");
    sandbox.run("verdict t.csv gadget=dev-17 fraud");
    let second = sandbox.json("train t.csv --model trees");
    assert_eq!((&second["verdicts"], &second["test"]), (&0.into(), &first["test"]));
    assert!(rows(&sandbox.run("flagged t.csv --all --where 'verdict != none'")).is_empty());
    sandbox.run("export t.csv --out model.txlens");
    let model = std::fs::read(sandbox.path("model.txlens")).unwrap();
    assert!(!String::from_utf8_lossy(&model).contains("dev-17"));
}

#[test]
fn the_commands_record_list_and_copy_verdicts_on_entities() {
    let sandbox = shop();
    let said = sandbox.output("verdict t.csv k1=dev_gang fraud --note emulator");
    assert_has(&String::from_utf8(said.stderr).unwrap(), &["do not use the known fraud of each k1"]);
    sandbox.run("verdict t.csv account=m3 service");
    sandbox.run("verdict t.csv k1=dev_gang --note 'an emulator'");
    let listed = sandbox.run("verdicts t.csv");
    assert_has(&listed, &["account=m3,service,", "k1=dev_gang,fraud,an emulator,"]);
    assert_eq!((rows(&listed).len(), rows(&sandbox.run("verdicts t.csv --unmatched")).len()), (2, 0));
    assert_eq!(sandbox.json("verdicts t.csv")[1]["entity"]["value"], "dev_gang");
    assert_has(&sandbox.fail("verdict t.csv k1=dev_nobody fraud"), &["no transfer of", "dev_nobody"]);
    assert_has(&sandbox.fail("verdict t.csv k1=dev_gang --snooze 7d"), &["cannot be snoozed"]);
    assert_has(&sandbox.fail("verdict t.csv m3 fraud"), &["account=m3"]);

    let from = sandbox.workspace("t.csv").root;
    sandbox.write("u.csv", sandbox.read("t.csv").replace("dev_gang", "dev_other"));
    let taken = rows(&sandbox.run(&format!("verdicts u.csv --take-from '{}'", from.display())));
    assert_eq!(Vec::from_iter(taken.iter().map(|row| &row["id"])), ["account=m3"]);

    // Where accounts are scored, an account is a row.
    sandbox.write("v.csv", sandbox.read("t.csv"));
    sandbox.run("verdict v.csv account=xa1 fraud --rows accounts");
    assert_eq!(rows(&sandbox.run("verdicts v.csv"))[0]["id"], "xa1");
}

#[test]
fn the_explorer_judges_the_entity_in_hand_and_a_service_joins_no_ring() {
    let sandbox = shop();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&driver.settle(), &["k1 dev_gang"]);
    assert_has(
        &act!(driver, GoTo, "dev_gang", Open, Judge(Verdict::Service)),
        &["Give the verdict service to k1 dev_gang?"],
    );
    assert_has(&act!(driver, Open, Note, "our till", Open), &["dev_gang · SERVICE", ": our till"]);
    assert_eq!(rings(&sandbox), ["b0 b1 b2 b3".to_owned()].into());
    assert!(!act!(driver, Show(View::Queue)).contains("k1 dev_gang, 4 "));
    assert_has(&act!(driver, Undo, Undo), &["Undone: service for k1 dev_gang", "k1 dev_gang, 4 "]);

    // In the statement the transfer is in hand, and among the senders the account.
    act!(
        driver,
        GoTo,
        "dev_gang",
        Open,
        Move(Motion::Down),
        Judge(Verdict::Victim),
        NextPane,
        Judge(Verdict::Fraud),
        Open
    );
    let listed = rows(&sandbox.run("verdicts t.csv"));
    let listed = Vec::from_iter(listed.iter().map(|row| format!("{} {}", row["id"], row["verdict"])));
    assert_eq!(listed, ["a3 victim", "account=xa2 fraud"]);
}
