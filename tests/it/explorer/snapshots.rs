//! Whole screens. The scores come from a file, so that they are the same on every machine.
//! `INSTA_UPDATE=always` rewrites the snapshots, and `git diff` then shows what has changed.

use super::driver::Driver;
use super::driver::actions::*;
use crate::support::Sandbox;

/// Forty honest payments, one known fraud, three alerts on one card and one on another.
pub fn small_ledger() -> Sandbox {
    let sandbox = Sandbox::new();
    let honest = |n: usize| {
        let day = 1 + n / 4;
        let hour = 8 + 3 * (n % 4);
        format!(
            "{n},2024-03-{day:02} {hour:02}:15,{},{},{}.{}0,EUR,0\n",
            1 + n % 3,
            1 + n % 5,
            20 + n * 7 % 50,
            n % 10
        )
    };
    let rest = "40,2024-03-11 01:00,2,5,700,EUR,1\n41,2024-03-11 02:10,1,5,750.5,EUR,\n45,2024-03-11 09:00,3,2,31,EUR,\n\
        46,2024-03-11 10:00,2,1,28.2,EUR,\n47,2024-03-11 11:00,3,3,44,EUR,\n42,2024-03-12 02:20,1,4,910,EUR,\n\
        43,2024-03-12 02:25,1,3,800,EUR,\n44,2024-03-12 14:00,3,5,12500,EUR,\n";
    let header = "transaction_id,time,customer,terminal,amount,currency,is_fraud";
    sandbox.write("t.csv", format!("{header}\n{}{rest}", String::from_iter((0..40).map(honest))));
    let score = |n: usize| match n {
        40..=44 => [0.97, 0.99991, 0.9994, 0.93, 0.71][n - 40],
        _ => (n % 7) as f64 / 50.0,
    };
    sandbox.write(
        "scores.csv",
        format!("id,score\n{}", String::from_iter((0..48).map(|n| format!("{n},{}\n", score(n))))),
    );
    sandbox
}

#[test]
fn the_screens_of_a_ledger() {
    let sandbox = small_ledger();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    let screens = [
        ("queue", steps![]),
        ("account", steps![Open]),
        ("tree", steps![Show(View::Graph)]),
        ("scores", steps![Show(View::Scores), Move(Motion::Down)]),
        ("scatter", steps![NextPane]),
        ("training", steps![Show(View::Training)]),
        ("palette", steps![Show(View::Queue), Palette, "fold"]),
        ("help", steps![Cancel, Help]),
    ];
    for (name, steps) in screens {
        driver.act(steps);
        let sizes = if ["queue", "account", "tree"].contains(&name) {
            &[(80, 24), (160, 50)][..]
        } else {
            &[(80, 24)]
        };
        for &(width, height) in sizes {
            driver.resize(width, height);
            insta::assert_snapshot!(format!("{name}-{width}"), driver.settle(), "");
        }
    }
}

#[test]
fn every_view_of_a_ledger_draws_at_every_size() {
    let sandbox = small_ledger();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    let screens = [
        (steps![], "4 open"),
        (steps![Right, Right, NextPane], "Parties"),
        (steps![Right], "amount_is_round"),
        (steps![Cancel, Open], "Statement"),
        (steps![NextPane], "Counterparties"),
        (steps![Show(View::Graph)], "BFS tree"),
        (steps![NextPane], "Around 1"),
        (steps![ShowPage(ScoresPage::Trees)], "score · all rows"),
        (steps![NextPane], "↑ amount"),
        (steps![Show(View::Queue), Judge(Verdict::Fraud)], "Give the verdict fraud"),
        (steps![Cancel, Snooze], "Snooze 3 payments"),
        (steps![Cancel, ChooseColumns], "Columns; Enter adds"),
        (steps![Cancel, GoTo, "cus"], "cus"),
    ];
    for (steps, text) in screens {
        driver.act(steps);
        let sizes = (1..170)
            .step_by(3)
            .flat_map(|width| [1, 2, 3, 5, 8, 13, 24, 33, 45].map(|height| (width, height)));
        driver.assert_shows_at_sizes(text, sizes);
    }
}
