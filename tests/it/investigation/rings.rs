//! A ring as one row of the queue, its members, and the money that accounts have at stake.

use std::collections::BTreeSet;

use super::entities::{shop, suspect};
use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::support::{Sandbox, assert_has, rows};

/// The gang `a` has two payments without an alert: `quiet` on its device, and `far` on the mailbox that only `quiet` shows.
fn with_quiet_payments() -> Sandbox {
    let sandbox = shop();
    sandbox.append("t.csv", &suspect("quiet", 12_040, "captured", "dev_gang", "q+1@temp.example"));
    sandbox.append("t.csv", &suspect("far", 12_050, "captured", "dev_far", "q+2@temp.example"));
    sandbox.append("scores.csv", "quiet,0.2\nfar,0.2\n");
    sandbox
}

fn judged(sandbox: &Sandbox) -> String {
    let listed = rows(&sandbox.run("verdicts t.csv"));
    Vec::from_iter(BTreeSet::from_iter(listed.iter().map(|row| row["id"].as_str()))).join(" ")
}

#[test]
fn a_ring_is_one_row_that_names_its_tie_and_unfolds() {
    let sandbox = shop();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&driver.settle(), &["9 open", " 1/3 ", "×4", "Ring: k1 dev_gang, 4 ", "k2_mailbox bo@"]);
    assert_has(&act!(driver, Unfold), &[" 1/6 "]);
    assert_has(&act!(driver, Move(Motion::Down), Unfold), &[" 1/3 "]);
    assert_has(&act!(driver, NextFolding), &[" 3/9 "]);
    assert_has(&act!(driver, NextFolding, NextFolding, NextFolding), &[" 1/3 ", "Alerts fold by ring"]);
    // A saved view folds only on screen.
    act!(driver, SaveView, "all", Open);
    let listed =
        |flags: &str| rows(&sandbox.run(&format!("flagged t.csv --scores scores.csv {flags}"))).len();
    assert_eq!([listed("--view all"), listed("--rings --save-view few"), listed("--view few")], [9, 3, 3]);
}

#[test]
fn members_are_shown_left_out_and_taken_in_before_a_verdict() {
    let sandbox = with_quiet_payments();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    let shown = act!(driver, Judge(Verdict::Fraud));
    assert_has(&shown, &["Give the verdict fraud to 4 ", "k1 dev_gang · 5 ", "xquiet", "4 in · 1 out"]);
    assert!(!shown.contains("xfar") && !shown.contains("xz"), "{shown}");
    act!(driver, Judge(Verdict::Fraud), Cancel);
    assert_eq!(judged(&sandbox), "");

    assert_has(&act!(driver, ShowMembers, Move(Motion::Down), Mark, ToggleAll), &["xfar", "4 in · 2 out"]);
    assert_has(&act!(driver, Open), &["Choose a verdict first"]);
    // Faster than the search, and the row that was left out stays out.
    for action in [ToggleAll, Judge(Verdict::Fraud), Open] {
        driver.send(action);
    }
    assert_has(&driver.wait_for("Saved: fraud for 5 "), &["6 open"]);
    assert_eq!(judged(&sandbox), "a0 a2 a3 far quiet");
    act!(driver, Undo);
    assert_eq!(judged(&sandbox), "");
    assert_has(&act!(driver, Judge(Verdict::Fraud)), &["Give the verdict fraud to 4 "]);
}

#[test]
fn a_regular_user_of_what_a_gang_has_stolen_is_offered_but_not_ticked() {
    let sandbox = with_quiet_payments();
    for (id, minute) in [("first", 10), ("last", 11_990)] {
        let own = suspect(id, minute, "captured", "dev_gang", "owner@mail.example");
        sandbox.append("t.csv", &own.replace(&format!("x{id}"), "owner"));
        sandbox.append("scores.csv", &format!("{id},0.1\n"));
    }
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&act!(driver, Judge(Verdict::Fraud), ToggleAll), &["its regular users", "owner"]);
    act!(driver, Open);
    assert_eq!(judged(&sandbox), "a0 a1 a2 a3 quiet");
}

#[test]
fn a_ring_becomes_a_case_without_the_rows_that_are_known_as_honest() {
    let sandbox = with_quiet_payments();
    sandbox.run("verdict t.csv quiet clear");
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&act!(driver, Judge(Verdict::Fraud), ToggleAll), &["4 in · 1 out"]);
    assert_has(&act!(driver, Move(Motion::Last), Mark), &["That overrules 1 known as honest"]);
    let sizes = (1..170).step_by(7).flat_map(|width| [1, 3, 8, 24].map(|own| (width, own)));
    driver.assert_shows_at_sizes("Give the verdict fraud", sizes);
    act!(driver, MarkSender, AddToCase, Open, "Gang", Open);
    let case = sandbox.run("cases t.csv --case 1");
    assert_has(&case, &["Gang", "transfer  a0", "transfer  a3"]);
    assert!(!case.contains("quiet"), "{case}");
}

#[test]
fn an_account_has_at_stake_what_it_sent_where_that_is_more() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount\nann,mule,40\nmule,boss,700\nboss,cy,5\nboss,boss,9000\n");
    sandbox.write("scores.csv", "id,score\nann,0.1\nmule,0.9\nboss,0.8\ncy,0\n");
    let listed = sandbox.run("flagged t.csv --scores scores.csv --all --columns id,at_stake");
    assert_eq!(listed, "id,at_stake\nmule,700\nboss,700\nann,40\ncy,5\n");
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&driver.settle(), &["×2", "Ring: money, 2 accounts", "700 at stake"]);
}

#[test]
fn a_large_network_parts_at_its_weakest_link() {
    let sandbox = Sandbox::new();
    let link = |from: usize| format!("a{from},a{},{}\n", from + 1, if from == 69 { 500 } else { 1000 });
    sandbox.write("t.csv", "from,to,amount\n".to_owned() + &String::from_iter((0..139).map(link)));
    let scores = String::from_iter((0..140).map(|account| format!("a{account},0.9\n")));
    sandbox.write("scores.csv", "id,score\n".to_owned() + &scores);
    let listed = rows(&sandbox.run("flagged t.csv --scores scores.csv --columns id,ring"));
    let ring_of = |id: &str| &listed.iter().find(|row| row["id"] == id).unwrap()["ring"];
    assert_eq!([ring_of("a0"), ring_of("a70")], [ring_of("a69"), ring_of("a139")]);
    assert_ne!(ring_of("a69"), ring_of("a70"));
}

#[test]
fn money_that_went_round_a_cycle_is_at_stake_once() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount\na,b,100\nb,c,100\nc,a,100\nx,y,30\nx,b,5\n");
    sandbox.write("scores.csv", "id,score\na,0.9\nb,0.9\nc,0.9\nx,0.1\ny,0.9\n");
    assert_has(&Driver::with_scores(&sandbox, "t.csv", "scores.csv").settle(), &["4 open · 135 at stake"]);
}

#[test]
fn a_narrow_queue_keeps_the_time_before_what_raised_an_alert() {
    let sandbox = shop();
    sandbox.run("rules t.csv --add far 'land = NG'");
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    driver.resize(80, 24);
    let screen = driver.settle();
    let heading = screen.lines().find(|line| line.contains("score↓")).unwrap();
    assert!(heading.contains("time") && !heading.contains("raised_by"), "{screen}");
}

#[test]
fn the_queue_starts_on_its_top_row_under_a_new_model_unless_a_row_was_chosen() {
    let sandbox = Sandbox::with_data(4000);
    sandbox.run("train data --model bayes");
    sandbox.run("train data --model trees --epochs 60");
    let mut driver = Driver::on(&sandbox, "data");
    let top = || rows(&sandbox.run("flagged data --limit 1"))[0]["id"].clone();
    let first = driver.subject();
    let other = if driver.settle().contains("(run 2)") { Motion::Down } else { Motion::Up };
    act!(driver, Show(View::Models), Move(other), Open);
    driver.wait_for("The queue is now ranked by");
    act!(driver, Show(View::Queue));
    assert_ne!(top(), first);
    assert_eq!(driver.subject(), top());
}
