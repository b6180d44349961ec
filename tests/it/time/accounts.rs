//! Ledgers whose accounts are scored.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::{RngExt, SeedableRng};

use super::{DAY, append, changed, column, moment, scores};
use crate::formats::stored;
use crate::support::{Sandbox, assert_has, cases};

/// Accounts A0 to A499 have labels, and every fifth is fraud. A500 to A599 have none.
fn accounts() -> Sandbox {
    stored("1-accounts")
}

#[test]
fn a_transfer_between_two_new_accounts_changes_no_other_score() {
    let sandbox = accounts();
    ["A500", "A505", "A510"].iter().for_each(|id| _ = sandbox.run(&format!("verdict data {id} fraud")));
    sandbox.run("train data --epochs 20");
    sandbox.run("export data --out model");
    let ledger = sandbox.read("data/transfers.csv");
    let before = ["data", "data --from model"].map(|source| (source, scores(&sandbox, source)));
    let holds = |(place, amount, day): (usize, u32, u32)| {
        let mut lines: Vec<String> = ledger.lines().map(str::to_owned).collect();
        lines.insert(place, format!("NEW1,NEW2,{amount},2024-02-{day:02}T12:00:00Z"));
        sandbox.write("data/transfers.csv", lines.join("\n"));
        for (source, before) in &before {
            prop_assert_eq!(changed(before, &scores(&sandbox, source)), 0, "{}", source);
        }
        Ok(())
    };
    let config = Config {
        cases: cases(4),
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(0),
        ..Config::default()
    };
    TestRunner::new(config).run(&(1..2000usize, 1..100_000u32, 1..30u32), holds).unwrap();
}

#[test]
fn corrected_labels_rescore_at_once_and_test_labels_never_enter() {
    let sandbox = accounts();
    sandbox.run("train data --model trees --epochs 60");
    let before = scores(&sandbox, "data");
    let labels = sandbox.read("data/labels.csv");
    let flip = |ids: Vec<String>| {
        let line = |line: &str| match line.split_once(',') {
            Some((id, label)) if ids.iter().any(|own| own == id) => {
                format!("{id},{}\n", u8::from(label == "0"))
            }
            _ => format!("{line}\n"),
        };
        sandbox.write("data/labels.csv", labels.lines().map(line).collect::<String>());
        changed(&before, &scores(&sandbox, "data"))
    };
    append(&sandbox, "data/transfers.csv", "NEW1,NEW2,1.00,2024-02-29T23:59:00Z");
    assert_eq!(flip(column(&sandbox, "data --all --where 'split = test'", "id")), 0);
    assert!(flip(column(&sandbox, "data --all --where 'split = train' --limit 50", "id")) > 0);
}

#[test]
fn a_budget_goes_to_open_rows_and_undated_labels_are_not_by_time() {
    let sandbox = accounts();
    assert_has(
        &sandbox.run("train data --model trees --epochs 100 --top 20"),
        &["not by time", "rest on 10 frauds"],
    );
    let open = |flags: &str| {
        column(&sandbox, &format!("data {flags} --where 'label = unknown and verdict = none'"), "id")
    };
    assert_eq!(open("").len(), 20);
    sandbox.run(&format!("verdict data {} unsure", open("")[0]));
    assert_eq!(open("--top 5").len(), 5);
    assert!(
        column(&sandbox, "data --top 120", "id").len() < 599,
        "a budget beyond the open rows does not flag everything"
    );
    assert_has(
        &sandbox.fail("train data --split temporal"),
        &["only if their labels have dates", "--label-time"],
    );
}

#[test]
fn scores_from_four_verdicts_are_called_ranks() {
    let sandbox = accounts();
    std::fs::remove_file(sandbox.path("data/labels.csv")).unwrap();
    ["A0 fraud", "A5 fraud", "A1 clear", "A2 clear"]
        .iter()
        .for_each(|verdict| _ = sandbox.run(&format!("verdict data {verdict}")));
    assert_has(&sandbox.run("train data --epochs 30"), &["ranks, not probabilities", "95% intervals"]);
    assert_has(&sandbox.run("explain data A505"), &["A505: rank "]);
}

#[test]
fn hiding_an_account_gives_the_score_of_a_ledger_without_its_transfers() {
    let sandbox = Sandbox::new();
    let line =
        |row: usize| format!("A{},S{row},100,{}\n", row / 2, if row.is_multiple_of(8) { 90 } else { 2 });
    let ledger = "from,to,amount,risk\n".to_owned() + &(0..400).map(line).collect::<String>();
    for (folder, ledger) in [("data", ledger.clone()), ("without", ledger.replace(&line(8), ""))] {
        sandbox.write(&format!("{folder}/transfers.csv"), ledger);
        sandbox.write(
            &format!("{folder}/labels.csv"),
            (0..200).fold("id,label\n".to_owned(), |all, row| {
                format!("{all}A{row},{}\n", u8::from(row % 4 == 0))
            }),
        );
    }
    sandbox.run("train data --model trees --epochs 50 --keep mean_risk");
    sandbox.run("export data --out model");
    let what_if = sandbox.json("explain data A4 --from model --hide S8");
    assert_eq!(what_if["what_if_score"], sandbox.json("explain without A4 --from model")["score"]);
    assert!(what_if["what_if_score"].as_f64() < what_if["score"].as_f64());
}

/// Before its label's date, fraud pays a little more. After it, a large sum is seized from each fraudulent account.
fn write_dated(sandbox: &Sandbox, folder: &str) {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut ledger = "from,to,amount,time\n".to_owned();
    let mut labels = "account,label,date\n".to_owned();
    for account in 0..600 {
        let is_fraud = account % 4 == 0;
        let date = (10 + account / 10) * DAY;
        labels += &format!("a{account},{},{}\n", u8::from(is_fraud), moment(date));
        for _ in 0..3 {
            let amount = random.random_range(10..100) + if is_fraud { 20 } else { 0 };
            let time = moment(date - random.random_range(1..9 * DAY));
            ledger += &format!("a{account},shop{},{amount},{time}\n", random.random_range(0..50));
        }
        if is_fraud {
            ledger += &format!("a{account},police{account},1000000,{}\n", moment(date + 3600));
        }
    }
    sandbox.write(&format!("{folder}/transfers.csv"), ledger);
    sandbox.write(&format!("{folder}/labels.csv"), labels);
}

#[test]
fn an_account_is_learned_from_as_it_looked_on_the_date_of_its_label() {
    let sandbox = Sandbox::new();
    write_dated(&sandbox, "data");
    for model in ["auto", "gcn", "hybrid"] {
        let dated = sandbox.json(&format!("train data --model {model} --epochs 30"));
        assert!(dated["by_time"] == true && dated["split"].as_str().unwrap().starts_with("by time"));
        let auroc = dated["test"]["auroc"].as_f64().unwrap();
        assert!(auroc < 0.95 && (model != "auto" || auroc > 0.7), "{model}: {auroc}");
    }
    let then = sandbox.json("info data --as-of 2024-01-20");
    assert_eq!([&then["fraud"], &then["honest"]], [25, 75]);
    assert!(then["nodes"].as_u64() < sandbox.json("info data")["nodes"].as_u64());

    // Without the dates, the seizures give the fraud away.
    let undated = sandbox.json("train data --model trees --epochs 30 --label-time none --drop date");
    assert!(undated["by_time"] == false && undated["test"]["auroc"].as_f64().unwrap() > 0.99);
}

#[test]
fn auto_learns_accounts_with_dated_labels_without_findings_of_a_later_day() {
    let sandbox = crate::formats::stored("2-accounts");
    assert_eq!(sandbox.json("train data --model auto --epochs 6")["by_time"], true);
}
