//! Working a ledger's alerts.

use super::driver::Driver;
use super::driver::actions::*;
use super::snapshots::small_ledger;
use crate::cards::Cards;
use crate::support::{Sandbox, assert_has, rows};

#[test]
fn a_fold_asks_first_and_a_note_goes_to_the_row_that_was_judged() {
    let sandbox = small_ledger();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    let verdicts = || {
        let all = rows(&sandbox.run("verdicts t.csv"));
        Vec::from_iter(all.iter().map(|row| format!("{} {} {}", row["id"], row["verdict"], row["note"])))
    };
    assert_has(
        &act!(driver, Judge(Verdict::Fraud)),
        &["Give the verdict fraud to 3 payments by customer:1, with 2,461 EUR at stake?"],
    );
    act!(driver, Cancel);
    assert!(verdicts().is_empty());
    assert_has(&act!(driver, Unfold), &["4 open", " 1/4 "]);
    act!(driver, Judge(Verdict::Victim), Note, "refunded", Open);
    assert_eq!(verdicts(), ["41 victim refunded"]);
    assert_eq!(driver.subject(), "42");

    // Faster than any is saved.
    for verdict in [Verdict::Clear, Verdict::Service, Verdict::Fraud] {
        driver.send(Judge(verdict));
    }
    assert_has(&driver.wait_for("4 judged"), &["0 open", "No alert is open"]);
    assert_eq!(verdicts(), ["41 victim refunded", "42 clear ", "43 service ", "44 fraud "]);
    assert_has(&act!(driver, Judge(Verdict::Fraud)), &["No row is selected"]);
    assert_has(&act!(driver, ToggleKnown), &["5 flagged", "VICTIM", "▲ fraud"]);
}

#[test]
fn views_are_saved_by_name_for_both_fronts() {
    let sandbox = small_ledger();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    act!(
        driver,
        Filter,
        "amount > 800 and time >= today",
        Open,
        RankByMoney,
        ChooseColumns,
        "alert_score",
        Open,
        Cancel,
        SaveView,
        "large",
        Open,
        Cancel,
        RankByMoney
    );
    assert_has(&act!(driver, SavedViews, Open), &["2 open", "amount > 800", "alert_score", "amount EUR↓"]);
    let listed = rows(&sandbox.run("flagged t.csv --scores scores.csv --view large"));
    assert_eq!(Vec::from_iter(listed.iter().map(|row| &row["id"])), ["44", "42"]);
    assert_has(&act!(driver, Palette, "known flags", Open), &["2 flagged"]);
}

#[test]
fn filters_compare_columns_know_dates_and_refuse_what_cannot_match() {
    let sandbox = small_ledger();
    let command = |filter: &str| {
        format!("flagged t.csv --scores scores.csv --all --sort id --reverse --where '{filter}'")
    };
    let count = |filter: &str| rows(&sandbox.run(&command(filter))).len();
    assert_eq!(count("time >= today"), 3);
    assert_eq!(count("time = 2024-03-11"), 5);
    assert_eq!(count("time >= today - 1d and amount > 700"), 4);
    assert_eq!(count("senders > receivers and time >= today"), 3);
    for (filter, cause) in [
        ("sender = nobody", "no row has the sender"),
        ("time > yesterdy", "date"),
        ("label = frud", "fraud, honest"),
    ] {
        let output = sandbox.output(&command(filter));
        assert_eq!(output.status.code(), Some(2));
        assert_has(&String::from_utf8(output.stderr).unwrap(), &[cause]);
    }
}

#[test]
fn reasons_are_sentences_and_a_party_opens_its_account() {
    let cards = Cards::trained("trees");
    let mut driver = Driver::on(&cards.sandbox, "cards");
    let case = &rows(&cards.sandbox.run("flagged cards --columns id,sender,receiver"))[0];
    assert_has(&act!(driver, Right), &["The amount", " times "]);
    assert_has(&act!(driver, RawValues), &["in log-odds", "of honest"]);
    assert_has(&act!(driver, Open), &[&format!("╭ {} ", case["sender"]), "▶ 2025", "↑", "Counterparties"]);
    assert_has(&act!(driver, Open), &[&format!("╭ {} ", case["receiver"]), "Out nothing"]);
    assert_has(&act!(driver, Back, Sort), &[&format!("╭ {} ", case["sender"]), "by amount"]);
    let in_queue = act!(driver, ShowInQueue);
    let largest = cards.sandbox.run(&format!(
        "flagged cards --all --where 'sender = \"{}\"' --sort amount --limit 1",
        case["sender"]
    ));
    assert_eq!(driver.subject(), rows(&largest)[0]["id"], "{in_queue}");
}

#[test]
fn funds_are_followed_from_the_transfer_on_screen_and_not_from_its_folds_first() {
    let sandbox = small_ledger();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&act!(driver, Unfold, Move(Motion::Down), Unfold), &["×3"]);
    assert_eq!(driver.subject(), "42");
    assert_has(&act!(driver, FollowFunds), &["from 42"]);
}

#[test]
fn a_click_accepts_a_note_and_a_colleagues_newer_entry_is_not_replaced_unasked() {
    let sandbox = small_ledger();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    act!(driver, Unfold, Note, "mine");
    sandbox.run("verdict t.csv 41 victim --note theirs --scores scores.csv");
    driver.wait_for("Note on 41 · victim");
    assert_has(&driver.click("accept"), &["Meanwhile, tester has set 41 to victim"]);
    assert_has(&sandbox.run("verdicts t.csv"), &["41,victim,theirs"]);
    act!(driver, Open);
    assert_has(&sandbox.run("verdicts t.csv"), &["41,victim,mine"]);
}

#[test]
fn filters_ignore_the_case_of_any_letter_and_compare_columns_inside_a_window() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount\nZürich,b,500\nb,b,2000\n");
    let listed =
        |filter: &str| sandbox.run(&format!("flagged t.csv --all --columns id,at_stake --where '{filter}'"));
    assert_eq!(rows(&listed("id ~ ZÜR"))[0]["id"], "Zürich");
    assert_eq!(listed("count(sent where sender = receiver) >= 1"), "id,at_stake\nb,500\n");
}
