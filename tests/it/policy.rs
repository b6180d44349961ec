//! Money decides, thresholds are kept, and a new model or rule raises no alerts on old rows.

use std::collections::BTreeSet;

use txlens::internals::graph::Node;
use txlens::internals::session::{VerdictChange, VerdictRecorder};
use txlens::internals::workspace::{Target, Verdict};

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::gangs::{Payment, payments};
use crate::support::{Sandbox, assert_has, rows};

pub const HEADER: &str = "id,time,customer,merchant,amount,device_id,is_fraud\n";
const HOUR: i64 = 3600;

pub fn time_of(row: usize) -> String {
    chrono::DateTime::from_timestamp(1_735_689_600 + HOUR * row as i64, 0).unwrap().naive_utc().to_string()
}

/// An hour apart. Every third has no label, and nor have the last 200.
pub fn lines(count: usize) -> Vec<String> {
    let line = |(row, Payment { customer, device, is_fraud }): (usize, Payment)| {
        let label = if row % 3 == 0 || row + 200 >= count { "" } else { ["0", "1"][usize::from(is_fraud)] };
        format!(
            "p{row},{},C{customer},S{},{}.5,dev-{device},{label}\n",
            time_of(row),
            row * 7 % 11,
            row * 37 % 91
        )
    };
    payments(count).into_iter().enumerate().map(line).collect()
}

pub fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", HEADER.to_owned() + &lines(4000).concat());
    sandbox.run("train t.csv --model trees --label-delay 2d");
    sandbox
}

fn printed(sandbox: &Sandbox, flags: &str) -> Vec<usize> {
    let row = |line: &str| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["id"].as_str().unwrap()[1..].parse().unwrap()
    };
    sandbox.run(&format!("watch t.csv --once {flags}")).lines().map(row).collect()
}

fn flagged_ids(sandbox: &Sandbox, flags: &str) -> BTreeSet<String> {
    let scores = rows(&sandbox.run(&format!("score t.csv {flags}")));
    scores.into_iter().filter(|row| row["flagged"] == "1").map(|row| row["id"].clone()).collect()
}

#[test]
fn a_transfer_is_flagged_where_its_expected_loss_passes_the_cost_of_a_review() {
    let sandbox = trained();
    let all = rows(&sandbox.run("flagged t.csv --all --columns id,score,amount,expected_loss"));
    let loss = |row: &&std::collections::BTreeMap<String, String>| {
        let loss = row["score"].parse::<f64>().unwrap() * row["amount"].parse::<f64>().unwrap();
        assert!((loss - row["expected_loss"].parse::<f64>().unwrap()).abs() < 0.01, "{row:?}");
        loss > 30.0
    };
    let expected = BTreeSet::from_iter(all.iter().filter(loss).map(|row| row["id"].clone()));
    let by_threshold = flagged_ids(&sandbox, "");
    assert!(!expected.is_empty() && expected != by_threshold);
    assert_eq!(flagged_ids(&sandbox, "--review-cost 30"), expected);
    assert_eq!(flagged_ids(&sandbox, ""), by_threshold);

    sandbox.run("policy t.csv --review-cost 30");
    assert_eq!(flagged_ids(&sandbox, ""), expected);
    assert_eq!(flagged_ids(&sandbox, "--threshold 0").len(), 4000);
    assert_has(&act!(Driver::on(&sandbox, "t.csv"), RankByMoney), &["expected_loss"]);
    sandbox.run("policy t.csv --review-cost none");
    assert_eq!(flagged_ids(&sandbox, ""), by_threshold);

    sandbox.write("scores.csv", "id,score\np1,0.9\np2,0.4\n");
    let output = sandbox.output("score t.csv --scores scores.csv --review-cost 0.01");
    assert_has(&String::from_utf8_lossy(&output.stderr), &["the threshold decides", "not probabilities"]);
    assert_eq!(flagged_ids(&sandbox, "--scores scores.csv --review-cost 0.01"), ["p1".to_owned()].into());
}

#[test]
fn a_kept_threshold_holds_for_its_run_alone() {
    let sandbox = trained();
    assert_has(
        &act!(Driver::on(&sandbox, "t.csv"), Show(View::Models), Leap(-1), Leap(-1), KeepThreshold),
        &["Run 1 now flags from "],
    );
    assert_eq!(sandbox.json("policy t.csv")["threshold_is_kept"], true);
    sandbox.run("policy t.csv --threshold 0.001");
    assert_eq!(flagged_ids(&sandbox, ""), flagged_ids(&sandbox, "--threshold 0.001"));
    sandbox.run("train t.csv --model trees --seed 1");
    let threshold = |command: &str| sandbox.json(command)["threshold"].as_f64().unwrap() as f32;
    assert_eq!(threshold("policy t.csv"), threshold("runs t.csv --show 2"));
}

#[test]
fn a_new_model_or_rule_raises_only_recent_rows_but_arrivals_and_list_hits_always() {
    let sandbox = trained();
    let first_recent = 3999 - 7 * 24;
    let of_model = printed(&sandbox, "");
    assert!(!of_model.is_empty() && of_model.iter().all(|&row| row >= first_recent), "{of_model:?}");
    let listed = rows(&sandbox.run("flagged t.csv --columns id"));
    let is_old =
        Vec::from_iter(listed.iter().map(|row| row["id"][1..].parse::<usize>().unwrap() < first_recent));
    assert!(is_old.is_sorted() && is_old.len() > of_model.len(), "{is_old:?}");

    sandbox.run("rules t.csv --add large 'amount > 90'");
    let of_rule = printed(&sandbox, "");
    assert!(!of_rule.is_empty() && of_rule.iter().all(|&row| row >= first_recent), "{of_rule:?}");
    sandbox.append("t.csv", &format!("p5000,{},C1,S1,95,dev-1,\n", time_of(10)));
    assert_eq!(printed(&sandbox, ""), [5000]);
    let wider = printed(&sandbox, "--alert-within 30d");
    assert!(!wider.is_empty() && wider.iter().all(|&row| (3999 - 30 * 24..first_recent).contains(&row)));

    sandbox.write("stolen.txt", "S3\n");
    sandbox.run("lists t.csv --add stolen.txt --as risk");
    assert!(printed(&sandbox, "").iter().any(|&row| row < 100));
    assert_has(&sandbox.fail("watch t.csv --once --alert-within 7"), &["give a unit"]);
}

#[test]
fn a_rule_that_allows_keeps_the_model_and_other_rules_quiet_but_not_one_that_blocks() {
    let sandbox = trained();
    let raised = || rows(&sandbox.run("flagged t.csv --columns id,raised_by"));
    sandbox.run("rules t.csv --add large 'amount > 80'");
    assert!(raised().len() > 100);
    sandbox.run("rules t.csv --add all 'amount > 0' --action allow");
    assert!(raised().is_empty());
    sandbox.run("rules t.csv --add largest 'amount > 90' --action block");
    assert_eq!(
        BTreeSet::from_iter(raised().iter().map(|row| row["raised_by"].as_str())),
        ["rule largest"].into()
    );
}

#[test]
fn verdicts_on_alerts_give_no_recall_and_a_sample_tells_what_is_missed() {
    let sandbox = Sandbox::new();
    let without_label = |line: &String| format!("{},\n", line.rsplit_once(',').unwrap().0);
    sandbox.write("t.csv", HEADER.to_owned() + &String::from_iter(lines(4000).iter().map(without_label)));
    let truth = payments(4000);
    let is_fraud = |row: &usize| truth[*row].is_fraud;
    let judge = |judged: &[usize]| {
        let investigation = sandbox.investigation("t.csv");
        for verdict in [Verdict::Fraud, Verdict::Clear] {
            let own = judged.iter().filter(|row| is_fraud(row) == (verdict == Verdict::Fraud));
            let targets = Target::rows(own.map(|&row| Node::new(row)));
            let change = VerdictChange { verdict: Some(verdict), ..VerdictChange::default() };
            VerdictRecorder::default().record(&investigation, &targets, &change).unwrap();
        }
    };
    let listed = |flags: &str| {
        let listed = rows(&sandbox.run(&format!("flagged t.csv --columns id {flags}")));
        Vec::from_iter(listed.iter().map(|row| row["id"][1..].parse::<usize>().unwrap()))
    };
    judge(&listed("--all --limit 100"));
    let run = sandbox.json("train t.csv --model trees --label-delay 2d");
    assert!(run["val"]["frauds"].as_u64().unwrap() > 0);
    assert!(
        run["val"]["recall"].is_null() && run["val"]["precision"].is_null() && run["only_ranks"] == true,
        "{run}"
    );
    let models = act!(Driver::on(&sandbox, "t.csv"), Show(View::Models));
    assert_has(&models, &["Its labels are verdicts"]);
    assert!(!models.contains("Precision by recall") && !models.contains("accuracy"), "{models}");
    assert_has(&sandbox.fail("sample t.csv"), &["no sample yet"]);

    let raised = BTreeSet::from_iter(listed("").into_iter().chain(listed("--all --where 'verdict != none'")));
    assert!(sandbox.json("sample t.csv 1500")["missed"].is_null());
    let sample = listed("--where 'raised_by = sample'");
    assert!(sample.len() == 1500 && !sample.iter().any(|row| raised.contains(row)));
    judge(&sample);
    let estimate = sandbox.json("sample t.csv");
    assert_eq!(estimate["frauds"], sample.iter().filter(|row| is_fraud(row)).count());
    let missed = (0..4000).filter(|row| is_fraud(row) && !raised.contains(row)).count() as f64;
    // Twice the interval's width, so that chance does not fail this.
    let [fewest, most] = [0, 1].map(|end| estimate["missed_interval"][end].as_f64().unwrap());
    assert!(
        (estimate["missed"].as_f64().unwrap() - missed).abs() < 2.0 * (most - fewest),
        "{missed}: {estimate}"
    );
    assert_has(&act!(Driver::on(&sandbox, "t.csv"), Sample, Open), &["without an alert into the queue"]);
}

#[test]
fn the_guessed_delay_goes_by_the_dates_of_disputes_beside_undated_honest_rows() {
    let sandbox = Sandbox::new();
    let line = |(row, payment): (usize, Payment)| {
        let label = if payment.is_fraud { format!("1,{}", time_of(row + 20 * 24)) } else { "0,".to_owned() };
        format!("p{row},{},C{},S{},5,{label}\n", time_of(row), payment.customer, row % 11)
    };
    let lines = String::from_iter(payments(4000).into_iter().enumerate().map(line));
    sandbox.write("t.csv", "id,time,customer,merchant,amount,is_fraud,disputed_at\n".to_owned() + &lines);
    let info = sandbox.json("info t.csv --label-time disputed_at");
    assert_eq!(info["label_delay"]["length"], 20.0 * 86_400.0);
}

#[test]
fn a_young_row_that_a_column_calls_honest_is_in_no_figure_where_frauds_are_dated() {
    let sandbox = marked_honest_until_reported(Some("reported_at"));
    sandbox.run("train t.csv --model trees --label-delay 10d");
    let tested = rows(&sandbox.run("flagged t.csv --all --where 'split = test' --columns id"));
    assert_eq!(tested.iter().map(|row| row["id"][1..].parse::<usize>().unwrap()).max(), Some(3759));

    let queue = rows(&sandbox.run("flagged t.csv --columns id"));
    let is_young =
        |row: &std::collections::BTreeMap<String, String>| row["id"][1..].parse::<usize>().unwrap() > 3759;
    assert!(queue.iter().any(is_young), "the young frauds are in the queue");
    assert_ne!(sandbox.run("watch t.csv --once"), "");
    assert_eq!(sandbox.json("sample t.csv 5")["sampled"], 5);
}

/// 4,000 payments, an hour apart. A fraud is marked honest until its report comes, ten days later.
fn marked_honest_until_reported(date_column: Option<&str>) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |(row, Payment { customer, device, is_fraud }): (usize, Payment)| {
        let is_reported = is_fraud && row + 240 < 4000;
        let date = if is_reported { time_of(row + 240) } else { String::new() };
        let date = date_column.map(|_| format!(",{date}")).unwrap_or_default();
        let (time, shop, amount, label) =
            (time_of(row), row * 7 % 11, row * 37 % 91 + 1, u8::from(is_reported));
        format!("p{row},{time},C{customer},S{shop},{amount},dev-{device},{label}{date}\n")
    };
    let header = date_column.map_or(HEADER.to_owned(), |name| HEADER.replace('\n', &format!(",{name}\n")));
    sandbox.write("t.csv", header + &String::from_iter(payments(4000).into_iter().enumerate().map(line)));
    sandbox
}

#[test]
fn a_column_with_dates_on_frauds_alone_dates_the_labels_whatever_it_is_called() {
    let sandbox = marked_honest_until_reported(Some("Rueckbuchung_am"));
    assert_has(&sandbox.run("mapping t.csv"), &["label_time = \"Rueckbuchung_am\""]);
    assert_eq!(sandbox.json("info t.csv")["label_delay"]["length"], 10.0 * 86_400.0);
}

#[test]
fn young_rows_of_the_first_reading_raise_alerts_once_rows_arrive_marked_honest() {
    let sandbox = marked_honest_until_reported(None);
    sandbox.run("train t.csv --model trees --label-delay 10d");
    sandbox.run("rules t.csv --add large 'amount > 85'");
    sandbox.append("t.csv", &format!("p4000,{},C1,S1,5,dev-1,0\n", time_of(4000)));
    let queue = rows(&sandbox.run("flagged t.csv --columns id"));
    let numbers = Vec::from_iter(queue.iter().map(|row| row["id"][1..].parse::<usize>().unwrap()));
    assert!(numbers.len() > 5 && numbers.iter().all(|&number| number > 3760), "{numbers:?}");
}
