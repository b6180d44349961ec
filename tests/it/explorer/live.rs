//! The explorer while its data and its workspace change.

use super::driver::Driver;
use super::driver::actions::*;
use crate::cards::{Cards, FILE};
use crate::support::{Sandbox, assert_has, rows};

#[test]
fn new_alerts_arrive_marked_and_the_cursor_stays_put() {
    let mut cards = Cards::trained("trees");
    let mut driver = Driver::on(&cards.sandbox, "cards");
    let before = cards.open_ids().len();
    assert_has(&driver.wait_for("● following"), &[&format!("{before} open · "), "at stake"]);
    let being_read = driver.subject();
    cards.grow(4000);
    let screen = driver.wait_for("22,000 payments");
    let after = cards.open_ids().len();
    assert!(after > before);
    assert_has(&screen, &[&format!("{after} open · {} new", after - before)]);
    assert_eq!(driver.subject(), being_read);

    cards.sandbox.append(FILE, "half,2026");
    assert_has(&driver.wait_for("last line incomplete"), &["22,000 payments"]);
}

#[test]
fn the_place_returns_and_what_came_meanwhile_is_new() {
    let mut cards = Cards::trained("trees");
    let mut driver = Driver::on(&cards.sandbox, "cards");
    act!(driver, Filter, "amount > 1", Open, RankByMoney, Move(Motion::Down));
    let being_read = driver.subject();
    let before = cards.open_ids().len();
    driver.quit();
    cards.grow(3000);
    let mut driver = Driver::on(&cards.sandbox, "cards");
    assert_has(
        &driver.settle(),
        &[&format!("{} new · amount > 1", cards.open_ids().len() - before), "expected_loss↓"],
    );
    assert_eq!(driver.subject(), being_read);
    driver.quit();
    assert!(!Driver::on(&cards.sandbox, "cards").settle().contains(" new · "));
}

/// Accounts that paid the sink are fraud, and one in four of them has no label.
fn accounts() -> Sandbox {
    let sandbox = Sandbox::new();
    let transfer = |n: usize| match n % 5 {
        0 => format!("A{n},sink,500,2024-02-01 10:00\n"),
        _ => format!("A{n},A{},{},2024-02-01 09:00\n", n / 5 * 5 + 1 + n % 4, 1 + n % 7),
    };
    sandbox.write(
        "d/transfers.csv",
        format!("from,to,amount,time\n{}", String::from_iter((0..500).map(transfer))),
    );
    let labels = (0..500).filter(|n| n % 4 != 0).map(|n| format!("A{n},{}\n", u8::from(n % 5 == 0)));
    sandbox.write("d/labels.csv", format!("id,label\n{}", String::from_iter(labels)));
    sandbox.run("train d --model trees --epochs 20");
    sandbox
}

#[test]
fn a_new_account_can_be_found_and_a_new_run_lists_what_the_command_lists() {
    let sandbox = accounts();
    let mut driver = Driver::on(&sandbox, "d");
    sandbox.append("d/transfers.csv", "NEWCOMER,sink,500,2024-03-01 00:00\n");
    driver.wait_for("502 accounts");
    // Another terminal's options must not change what this explorer trains on.
    sandbox.run("info d --drop amount");
    act!(driver, Retrain);
    let screen = driver.wait_for("ranked by trees (run 2)");
    sandbox.run("info d --keep amount");
    assert_has(&screen, &[&format!("{} open", rows(&sandbox.run("flagged d")).len())]);
    let model = sandbox.workspace("d").run(2).unwrap().model().unwrap();
    assert!(model.spec.features.iter().any(|feature| feature.name() == "sent_total"));
    assert_has(&act!(driver, GoTo, "comer", Open), &["╭ NEWCOMER", "Out 500 in 1 transfer", "sink"]);
}

#[test]
fn a_cleared_account_returns_when_it_acts_and_a_snoozed_one_on_its_day() {
    let sandbox = accounts();
    let mut driver = Driver::on(&sandbox, "d");
    let is_open = |id: &str| rows(&sandbox.run("flagged d")).iter().any(|row| row["id"] == id);
    let cleared = driver.subject();
    act!(driver, Judge(Verdict::Clear));
    let snoozed = driver.subject();
    act!(driver, Snooze, "2024-02-10", Open);
    assert!(!is_open(&cleared) && !is_open(&snoozed));

    sandbox.append("d/transfers.csv", "X,Y,1,2024-02-05 00:00\n");
    assert!(!is_open(&cleared) && !is_open(&snoozed));
    sandbox.append("d/transfers.csv", &format!("{cleared},sink,500,2024-02-11 00:00\n"));
    assert!(is_open(&cleared) && is_open(&snoozed));
    driver.wait_for("to 2024-02-11");
    assert_has(&act!(driver, Filter, format!("id = {cleared}"), Open), &["1 open · 1 new", "active again"]);
}

#[test]
fn a_note_leaves_a_colleagues_verdict_standing() {
    let sandbox = accounts();
    let mut driver = Driver::on(&sandbox, "d");
    let case = driver.subject();
    act!(driver, Note, "phoned");
    sandbox.run(&format!("verdict d {case} fraud"));
    act!(driver, Open);
    let verdict = &rows(&sandbox.run("verdicts d"))[0];
    assert_eq!([&verdict["verdict"], &verdict["note"]], ["fraud", "phoned"]);
}

#[test]
fn keys_act_on_what_is_under_the_cursor_while_rows_arrive() {
    let sandbox = accounts();
    let mut driver = Driver::on(&sandbox, "d");
    act!(driver, GoTo, "A1", Open, Show(View::Graph), Move(Motion::Down));
    let neighbour = act!(driver, Copy).lines().last().unwrap().trim().to_owned();
    assert!(neighbour.starts_with("Sent A") && !neighbour.starts_with("Sent A1 "));
    sandbox.append("d/transfers.csv", "X,Y,1,2024-02-05 00:00\n");
    driver.wait_for("503 accounts");
    assert_has(&act!(driver, Copy), &[&neighbour]);

    let mut cards = Cards::trained("trees");
    let mut driver = Driver::on(&cards.sandbox, "cards");
    act!(driver, GoTo, "C7", Open, Cancel);
    let mut fields = Vec::from_iter(cards.next(1, false).split(',').map(str::to_owned));
    fields[2] = "C7".to_owned();
    cards.sandbox.append(FILE, &fields.join(","));
    driver.wait_for("18,001 payments");
    assert_has(&act!(driver, GoTo, "18000", Open, Open, Judge(Verdict::Fraud)), &["Saved: fraud for 18000"]);
    assert_has(
        &act!(driver, Cancel, Move(Motion::First), Mark, Judge(Verdict::Fraud)),
        &["Give the verdict fraud"],
    );
}

#[test]
fn a_verdict_asks_first_when_a_row_that_was_searched_for_has_left_the_list() {
    let sandbox = accounts();
    let mut driver = Driver::on(&sandbox, "d");
    let open = rows(&sandbox.run("flagged d"));
    let id = open.iter().map(|row| &row["id"]).max_by_key(|id| id.len()).unwrap();
    act!(driver, GoTo, id.to_string(), Open, Show(View::Queue));
    assert_eq!(driver.subject(), *id);
    sandbox.append("d/labels.csv", &format!("{id},1\n"));
    driver.wait_for(&format!("{} open", open.len() - 1));
    assert_has(&act!(driver, Judge(Verdict::Clear)), &["has left the list"]);
    assert!(rows(&sandbox.run("verdicts d")).is_empty());
}
