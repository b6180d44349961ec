//! Changing a model safely: the comparison with the model in use, savings, the back-test, and the pages to hand on.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, json};

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::policy::time_of;
use crate::support::{Sandbox, assert_has, rows};

const HEADER: &str = "id,time,customer,merchant,amount,channel,gender,is_fraud\n";
const ROWS: usize = 2400;
const TRAIN: &str = "train t.csv --model trees --epochs 25 --label-delay 2d";

/// An hour apart. Most payments by phone are fraud, and few others; `is_fraud` may say otherwise for a row.
fn ledger(count: usize, is_fraud: impl Fn(usize, bool) -> bool) -> String {
    let mut random = Pcg64Mcg::seed_from_u64(3);
    let line = |row: usize| {
        let by_phone = random.random_bool(0.15);
        let label = u8::from(is_fraud(row, random.random_bool(if by_phone { 0.7 } else { 0.02 })));
        let channel = if by_phone { "phone-of-Ada" } else { ["web", "till"][random.random_range(0..2)] };
        let (customer, merchant) = (random.random_range(0..300), random.random_range(0..9));
        let amount = (random.random::<f64>() * 6.0).exp().round();
        let gender = ["female", "male"][customer % 2];
        format!("p{row},{},Cust{customer},Shop{merchant},{amount},{channel},{gender},{label}\n", time_of(row))
    };
    HEADER.to_owned() + &(0..count).map(line).collect::<String>()
}

/// The same, but the labels that a first fit learns from say nothing.
fn spoiled(count: usize) -> String {
    ledger(count, |row, is_fraud| if row < 1700 { row * 7919 % 101 < 12 } else { is_fraud })
}

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", ledger(ROWS, |_, is_fraud| is_fraud));
    sandbox.run(TRAIN);
    sandbox
}

fn in_use(sandbox: &Sandbox) -> Value {
    sandbox.json("policy t.csv")["run"].clone()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// A screen's words, whatever lines and panes they are spread over.
fn has_words(screen: &str, text: &str) -> bool {
    text.split(' ').all(|word| screen.contains(word))
}

#[test]
fn a_clearly_worse_model_of_the_same_settings_does_not_take_over() {
    let sandbox = trained();
    sandbox.write("t.csv", ledger(ROWS + 100, |_, is_fraud| is_fraud));
    let sound = sandbox.json(TRAIN);
    assert_eq!((&sound["held_back"], &sound["comparison"]["other_run"]), (&json!(false), &json!(1)));
    assert_eq!(in_use(&sandbox), "2");

    sandbox.write("t.csv", spoiled(ROWS + 100));
    assert_has(&sandbox.run(TRAIN), &["against run 2's", "did not take over", "--use 3"]);
    assert_eq!(in_use(&sandbox), "2");
    let worse = sandbox.json("runs t.csv --show 3");
    let comparison = &worse["comparison"];
    let difference = number(&comparison["auprc"]) - number(&comparison["other_auprc"]);
    assert!((number(&comparison["interval"][0])..number(&comparison["interval"][1])).contains(&difference));
    assert_eq!(
        comparison["rows"],
        worse["val"]["rows"].as_u64().unwrap() + worse["test"]["rows"].as_u64().unwrap()
    );

    // A verdict lets the next run reuse that first fit, which is no better for it.
    sandbox.run("verdict t.csv p2490 clear");
    assert_eq!(sandbox.json(TRAIN)["held_back"], true);
    sandbox.run("runs t.csv --delete 2");
    assert_eq!(in_use(&sandbox), "1");
    sandbox.run("runs t.csv --use 3");
    assert_eq!(in_use(&sandbox), "3");
}

#[test]
fn a_worse_model_takes_over_where_the_user_has_changed_something() {
    for change in ["--seed 1", "--later channel", "--drop channel", "--split temporal"] {
        let sandbox = trained();
        sandbox.write("t.csv", spoiled(ROWS));
        let run = sandbox.json(&format!("{TRAIN} {change}"));
        assert!(number(&run["test"]["auprc"]) < 0.4, "{change}");
        assert_eq!(in_use(&sandbox), "2", "{change}");
    }
}

#[test]
fn the_explorer_keeps_its_model_when_a_retraining_is_held_back() {
    let sandbox = trained();
    sandbox.write("t.csv", spoiled(ROWS));
    let mut driver = Driver::on(&sandbox, "t.csv");
    act!(driver, Retrain);
    driver.wait_for("Run 2 is clearly worse than the model in use");
    assert_has(&act!(driver, Show(View::Training)), &["against run 1's", "did not take over"]);
    let screen = act!(driver, Show(View::Models), Move(Motion::First));
    assert_has(
        &screen,
        &["held back", "Runs 2 and 1 on the same rows", "against run 1's", "flags in all 2,400 rows"],
    );
    assert_eq!(in_use(&sandbox), "1");
    act!(driver, Open);
    assert_eq!(in_use(&sandbox), "2");
}

#[test]
fn the_models_view_says_where_two_runs_have_held_out_no_row_in_common() {
    let sandbox = trained();
    let part =
        |row: usize| format!("p{row},{}\n", ["test", "val", "train", "train", "train", "train"][row / 400]);
    sandbox.write("split.csv", "id,split\n".to_owned() + &(0..ROWS).map(part).collect::<String>());
    sandbox.run(&format!("{TRAIN} --split split.csv"));
    let screen = act!(Driver::on(&sandbox, "t.csv"), Show(View::Models));
    assert!(has_words(&screen, "no labelled row that both have held out"), "{screen}");
}

#[test]
fn the_savings_are_those_of_the_test_rows_that_the_policy_flags() {
    let sandbox = trained();
    assert_eq!(sandbox.json("runs t.csv --show 1")["savings"], Value::Null);
    let savings = &sandbox.json(&format!("{TRAIN} --review-cost 20"))["savings"];
    let all = rows(&sandbox.run("flagged t.csv --all --columns split,label,amount,expected_loss"));
    let flagged = all
        .iter()
        .filter(|row| row["split"] == "test" && row["expected_loss"].parse::<f64>().unwrap() > 20.0);
    let saved = |row: &std::collections::BTreeMap<String, String>| {
        row["amount"].parse::<f64>().unwrap() * f64::from(row["label"] == "fraud") - 20.0
    };
    let net_saving: f64 = flagged.clone().map(saved).sum();
    assert_eq!(savings["by_expected_loss"]["alerts"], flagged.count());
    assert_eq!(savings["by_expected_loss"]["net_saving"], net_saving);
    assert!(net_saving > number(&savings["by_threshold"]["net_saving"]));

    assert_has(&sandbox.run("runs t.csv --show 2"), &["expected loss", "net saving"]);
    let mut driver = Driver::on(&sandbox, "t.csv");
    let line = format!("expected loss saves {}", txlens::internals::text::money(net_saving, ""));
    assert_has(&act!(driver, Show(View::Models)), &["Net saving by alerts", &line, "threshold saves"]);
    for (width, height) in (1..170).step_by(13).flat_map(|width| [1, 9, 14, 24].map(|height| (width, height)))
    {
        driver.resize(width, height);
        act!(driver, NextPane);
    }

    let graph = Sandbox::with_data(1500);
    assert_has(&graph.run("train data --model bayes --review-cost 5"), &["not transfers with amounts"]);
    assert!(has_words(&act!(Driver::on(&graph, "data"), Show(View::Models)), "not transfers with amounts"));
    assert_has(&graph.fail("backtest data"), &["needs a ledger with times"]);
    assert_has(&graph.fail("report data --period 7d --out p.html"), &["needs a ledger with times"]);
    graph.run("report data --model 1 --out m.html");
    assert_has(&graph.read("m.html"), &["Run 1: bayes", "not transfers with amounts"]);
}

#[test]
fn a_backtests_period_is_what_a_model_trained_as_of_its_start_would_have_flagged() {
    let sandbox = Sandbox::new();
    // Only frauds are reported, so all that depends on the label delay is in play.
    sandbox.write("t.csv", ledger(ROWS, |_, is_fraud| is_fraud).replace(",0\n", ",\n"));
    sandbox.run(&format!("{TRAIN} --unlabelled honest --review-cost 20"));
    sandbox.run("verdict t.csv p100 fraud");
    let runs = sandbox.run("runs t.csv --json");
    let backtest = sandbox.json("backtest t.csv --every 10d --periods 2");
    assert_eq!(sandbox.run("runs t.csv --json"), runs);
    let [first, last] = &backtest["periods"].as_array().unwrap()[..] else { panic!("{backtest}") };
    assert_eq!([&first["rows"], &first["young_rows"], &last["young_rows"]], [240, 0, 48]);
    assert_eq!(backtest["total"]["alerts"], number(&first["alerts"]) as u64 + number(&last["alerts"]) as u64);
    assert_eq!(number(&last["labelled_alerts"]), number(&last["alerts"]) - number(&last["young_alerts"]));

    let run = sandbox.json(&format!("{TRAIN} --as-of {}", first["after"]));
    assert_eq!(run["threshold"], first["threshold"]);
    let all = rows(&sandbox.run("flagged t.csv --run 2 --all --columns id,label,amount,expected_loss"));
    let (mut alerts, mut money) = (0, [0.0; 2]);
    for row in all.iter().filter(|row| (1921..=2160).contains(&row["id"][1..].parse::<usize>().unwrap())) {
        let is_flagged = row["expected_loss"].parse::<f64>().unwrap() > 20.0;
        alerts += usize::from(is_flagged);
        money[usize::from(is_flagged)] +=
            row["amount"].parse::<f64>().unwrap() * f64::from(row["label"] == "fraud");
    }
    assert!(alerts > 0 && first["alerts"] == alerts, "{alerts}: {first}");
    assert_eq!([&first["amount_missed"], &first["amount_caught"]], money);
    assert_eq!(first["net_saving"], money[1] - 20.0 * alerts as f64);
}

#[test]
fn a_backtest_has_no_hindsight_and_says_when_no_model_could_be_trained() {
    let sandbox = trained();
    let decisions = |sandbox: &Sandbox| {
        let first = sandbox.json("backtest t.csv --every 10d --periods 2")["periods"][0].clone();
        (first["threshold"].clone(), first["alerts"].clone())
    };
    let before = decisions(&sandbox);
    // No label from the last two days of the first period is known within it.
    let other = Sandbox::new();
    other.write("t.csv", ledger(ROWS, |row, is_fraud| is_fraud != (row > 2160 - 48)));
    other.run(TRAIN);
    assert_eq!(decisions(&other), before);

    sandbox.run("policy t.csv --threshold 0.3");
    let table = sandbox.run("backtest t.csv --every 33d --periods 9");
    assert_has(
        &table,
        &["every 33d", "no model", "No new model took over at 2025-01-02", "0.300", "2025-03-09 *"],
    );
    assert_has(&sandbox.fail("backtest t.csv --every 7"), &["give a unit"]);
    assert_has(&sandbox.fail("backtest t.csv --every 0d"), &["some length"]);
    assert_has(&sandbox.fail("backtest t.csv --every 1m"), &["trainings"]);
    assert_has(&sandbox.fail("backtest t.csv --every 200d"), &["no earlier transfers"]);
}

#[test]
fn the_model_report_has_the_backtest_and_no_value_from_a_row() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", ledger(ROWS, |_, is_fraud| is_fraud).replacen("channel", "<b>channel", 1));
    let auprc = number(&sandbox.json(TRAIN)["test"]["auprc"]);
    sandbox.run("report t.csv --model 1 --out m.html");
    assert_has(&sandbox.read("m.html"), &["None has been made"]);
    sandbox.run("backtest t.csv --every 10d --periods 1");
    sandbox.run("report t.csv --model 1 --out m.html");
    let page = sandbox.read("m.html");
    assert_has(
        &page,
        &[
            &format!("AUPRC is {auprc:.3}"),
            "every 10d",
            "is a protected attribute",
            "b&#62;channel",
            "[[table]]",
        ],
    );
    for value in ["<b>", "Ada", "Cust1", "Shop1", "female", "p100"] {
        assert!(!page.contains(value), "{value}");
    }
    assert_has(&sandbox.fail("report t.csv --model 7 --out m.html"), &["no run 7"]);
    assert_eq!(sandbox.output("report t.csv --model 1 --period 7d --out m.html").status.code(), Some(2));
}

#[test]
fn the_period_report_counts_alerts_verdicts_and_rules_and_gives_no_recall() {
    let sandbox = Sandbox::new();
    let line = |row: usize| format!("p{row},{},C{},S{},{},\n", time_of(row), row % 50, row % 7, 100 + row);
    sandbox.write(
        "t.csv",
        "id,time,customer,merchant,amount,is_fraud\n".to_owned() + &(0..400).map(line).collect::<String>(),
    );
    sandbox.run("rules t.csv --rows transfers --add '<i>large' 'amount >= 490'");
    sandbox.run("rules t.csv --add idle 'amount > 9000'");
    sandbox.run("rules t.csv --add small 'amount < 490' --action allow");
    sandbox.run("watch t.csv --once");
    for (id, verdict) in [("p399", "fraud"), ("p398", "fraud"), ("p397", "fraud"), ("p396", "clear")] {
        sandbox.run(&format!("verdict t.csv {id} {verdict}"));
    }
    sandbox.run("report t.csv --period 2d --out p.html");
    let page = sandbox.read("p.html");
    let sentences = [
        "Of 48 transfers, 10 had an alert, with 4,945 at stake.",
        "3 proved to be fraud, with 1,494 at stake, and 1 honest.",
        "Precision is 75% on 4 decided alerts",
        "verdicts cannot tell how much was missed",
        "The backlog is 6 open alerts",
        "4 standing verdicts",
        "rule &#60;i&#62;large",
        "rule idle",
        "allows 38 rows",
    ];
    assert_has(&page, &sentences);
    assert!(!page.contains("<i>"));

    // A report on a young row is fraud, but its honest peers are not known yet.
    sandbox
        .write("t.csv", sandbox.read("t.csv").replace(",495,\n", ",495,1\n").replace(",460,\n", ",460,1\n"));
    sandbox.run("report t.csv --label-delay 7d --period 2d --out p.html");
    let sentences =
        ["4 proved to be fraud", "Precision is 75%", "1 fraud in the period that had no alert, with 460"];
    assert_has(&sandbox.read("p.html"), &sentences);
    assert_has(&sandbox.read("p.html"), &["The backlog is 5 open alerts"]);
    assert_has(&sandbox.fail("report t.csv --period 2 --out p.html"), &["give a unit"]);
}
