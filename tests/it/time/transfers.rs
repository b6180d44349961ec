//! A transfer's score depends only on its own row, earlier rows, and the labels known by then.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{DAY, append, changed, column, csv, moment, payments, scores};
use crate::support::{Sandbox, assert_has, cases, project};

fn runner(usual: u32) -> TestRunner {
    TestRunner::new(Config {
        cases: cases(usual),
        failure_persistence: None,
        max_shrink_iters: 8,
        rng_seed: RngSeed::Fixed(0),
        ..Config::default()
    })
}

#[test]
fn no_model_sees_later_rows_or_labels_that_are_not_known_yet() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", csv(&payments(1500, 0)));
    for model in ["auto", "trees", "sage", "gcn", "gat", "hybrid", "er-gnn", "mlp", "bayes"] {
        let epochs = if model == "trees" { 40 } else { 3 };
        let run =
            sandbox.json(&format!("train train.csv --model {model} --epochs {epochs} --label-delay 2d"));
        assert!(run["looks_ahead"].is_null() && run["by_time"] == true, "{model}");
        sandbox.run("export train.csv --out model");
        let score = |ledger: &[super::Payment]| {
            sandbox.write("other.csv", csv(ledger));
            scores(&sandbox, &format!("other.csv --from model --workspace w{}", rand::random::<u64>()))
        };
        let holds = |(seed, cut): (u64, usize)| {
            let mut ledger = payments(500, seed);
            let whole = score(&ledger);
            prop_assert_eq!(changed(&score(&ledger[..cut]), &whole), 0, "{}", model);

            // The model brings its delay of two days to this ledger.
            let known = ledger[cut].time + 2 * DAY;
            ledger[cut..].iter_mut().for_each(|payment| payment.label = payment.label.map(|fraud| !fraud));
            let unaware = ledger.partition_point(|payment| payment.time < known);
            let flipped = score(&ledger);
            prop_assert_eq!(changed(&whole[..unaware], &flipped), 0, "{}", model);
            prop_assert!(changed(&whole[unaware..], &flipped) > 0, "{} ignores labels", model);
            Ok(())
        };
        runner(2).run(&(1..1000u64, 50..400usize), holds).unwrap();
    }
}

#[test]
fn a_growing_ledger_keeps_its_ids_features_scores_and_default_delay() {
    let sandbox = Sandbox::new();
    let ledger = payments(2000, 1);
    sandbox.write("t.csv", csv(&ledger[..1500]));
    let delay = sandbox.json("train t.csv --epochs 10")["label_delay"].clone();
    assert_eq!(delay["length"].as_f64(), Some(ledger[1499].time as f64 / 20.0));
    let table = || {
        sandbox.run("flagged t.csv --all --sort row --columns id,split,amount_to_sender_mean,receiver_fan_in")
    };
    let before = scores(&sandbox, "t.csv");
    let table_before = table();
    sandbox.write("t.csv", csv(&ledger));
    append(&sandbox, "t.csv", ",card1,shop1,50,web,1");
    assert_eq!(changed(&before, &scores(&sandbox, "t.csv")), 0);
    assert!(table().starts_with(&table_before));
    assert_eq!(sandbox.json("info t.csv")["label_delay"], delay);

    sandbox.run("train t.csv --model trees --epochs 5");
    assert_eq!(
        sandbox.run("flagged t.csv --all --where 'row = 2001' --columns split,step"),
        "split,step\nnone,\n"
    );
}

#[test]
fn one_refund_adds_a_few_links_and_changes_no_score() {
    let sandbox = Sandbox::new();
    let mut cards = payments(1500, 2);
    cards.retain(|payment| payment.receiver.starts_with("shop"));
    sandbox.write("t.csv", csv(&cards));
    sandbox.run("train t.csv --epochs 5");
    let edges = || sandbox.json("info t.csv")["edges"].as_u64().unwrap();
    let before = scores(&sandbox, "t.csv");
    let edges_before = edges();
    assert!(edges_before as usize > cards.len());
    append(&sandbox, "t.csv", &format!("{},shop3,card5,12,web,0", moment(60 * DAY)));
    assert_eq!(changed(&before, &scores(&sandbox, "t.csv")), 0);
    assert!((1..=6).contains(&(edges() - edges_before)));
}

#[test]
fn a_label_is_known_from_its_own_time_and_a_verdict_from_when_it_was_given() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", csv(&payments(2000, 0)));
    sandbox.run("train train.csv --model trees --epochs 60 --label-delay 1d");
    sandbox.run("export train.csv --out model");
    // One payment a day to one shop. The first three are reported as fraud on the given day.
    let write = |days: i64, reported: Option<i64>| {
        let line = |day: i64| {
            let label = reported
                .filter(|_| day < 3)
                .map_or(",".to_owned(), |reported| format!("1,{}", moment(reported * DAY)));
            format!("p{day},{},card{day},shop,50,web,{label}\n", moment(day * DAY))
        };
        sandbox.write(
            "t.csv",
            "id,time,from,to,amount,channel,is_fraud,told\n".to_owned()
                + &(0..days).map(line).collect::<String>(),
        );
        scores(&sandbox, "t.csv --from model --label-time told --drop-history")
    };
    let never = write(9, None);
    let on_day_six = write(9, Some(6));
    assert_eq!(changed(&never[..6], &on_day_six), 0);
    assert!(on_day_six[6].1 > never[6].1);

    write(5, None);
    ["p2", "p3", "p4"].iter().for_each(|id| _ = sandbox.run(&format!("verdict t.csv {id} fraud")));
    let judged = write(9, None);
    assert_eq!(changed(&never[..5], &judged), 0);
    assert!(judged[5].1 > never[5].1);
}

#[test]
fn as_of_shows_the_rows_and_labels_of_that_time_and_is_not_remembered() {
    let sandbox = Sandbox::new();
    let ledger = payments(1500, 3);
    sandbox.write("t.csv", csv(&ledger));
    sandbox.run("train t.csv --model trees --epochs 20 --label-delay 7d");
    let until = |day: i64| ledger.partition_point(|payment| payment.time <= day * DAY);
    let then = sandbox.json("info t.csv --as-of 2024-01-31");
    assert_eq!([&then["nodes"], &then["unknown"]], [until(30), until(30) - until(23)]);
    assert_eq!(changed(&scores(&sandbox, "t.csv --as-of 2024-01-31"), &scores(&sandbox, "t.csv")), 0);
    assert_eq!(sandbox.json("info t.csv")["nodes"], 1500);

    assert_has(&sandbox.fail("info t.csv --as-of 2023-01-01"), &["the first transfer is later"]);
    assert_has(&sandbox.fail("info t.csv --as-of 01/02/2024"), &["such as 2024-03-25"]);
    assert_has(&sandbox.fail("info demo --as-of 3"), &["needs a ledger with times"]);
    assert_has(&sandbox.fail("info t.csv --label-delay 7"), &["give a unit"]);
}

#[test]
fn validation_rows_do_not_see_the_labels_of_their_own_day() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", std::fs::read(project("tests/fixtures/ledgers/same-day-chains.csv")).unwrap());
    let run = sandbox.json("train t.csv --model trees");
    let [val, test] = ["val", "test"].map(|part| run[part]["auprc"].as_f64().unwrap());
    assert!((val - test).abs() < 0.2, "{val} on validation, {test} on test");
}

#[test]
fn options_that_look_ahead_say_so_beside_every_figure() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&payments(1000, 0)));
    for (option, name) in [("--subscores branch", "--subscores"), ("--undirected", "--undirected")] {
        assert_has(
            &sandbox.run(&format!("train t.csv --model trees --epochs 3 {option}")),
            &["; looks ahead", name],
        );
        assert_has(sandbox.run("runs t.csv").lines().last().unwrap(), &["looks ahead"]);
    }
    assert_has(&sandbox.run("compare t.csv --models bayes --seeds 1"), &["looks ahead"]);
}

#[test]
fn the_network_learns_that_large_amounts_are_fraud_and_figures_count_days_and_money() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&payments(8000, 4)));
    let test = sandbox.json("train t.csv --model sage --label-delay 1d")["test"].clone();
    assert!(test["auprc"].as_f64().unwrap() > 0.7, "{test}");

    sandbox.run("train t.csv --model trees");
    sandbox.run("export t.csv --out model");
    sandbox.run("runs t.csv --use 1");
    let unlabelled: Vec<_> =
        payments(1000, 5).into_iter().map(|payment| super::Payment { label: None, ..payment }).collect();
    sandbox.write("unlabelled.csv", csv(&unlabelled));
    let large = column(&sandbox, "unlabelled.csv --from model --all --where 'amount >= 400'", "flagged");
    let found = large.iter().filter(|flag| *flag == "1").count();
    assert!(
        found >= 10 && found * 4 >= large.len() * 3,
        "without labels, {found} of {} are flagged",
        large.len()
    );

    let flagged = |filter: &str, name| {
        column(&sandbox, &format!("t.csv --all --where 'split = test and {filter}'"), name)
    };
    let money = |filter: &str| {
        flagged(filter, "amount").iter().map(|amount| amount.parse::<f64>().unwrap()).sum::<f64>()
    };
    assert_eq!(test["days"], 18);
    assert_eq!(test["alerts_per_day"], flagged("flagged = 1", "id").len() as f64 / 18.0);
    assert_eq!(test["money_caught"], money("label = fraud and flagged = 1") / money("label = fraud"));
    let strict = sandbox.json("runs t.csv --show 1 --threshold 0.9")["test"]["alerts_per_day"].clone();
    assert_eq!(strict, flagged("score >= 0.9", "id").len() as f64 / 18.0);
    assert_has(&sandbox.run("runs t.csv --show 1"), &["alerts a day", "money caught", "each day's top 10"]);
}

#[test]
fn hiding_a_transfer_gives_the_score_of_a_ledger_without_it() {
    let sandbox = Sandbox::new();
    let mut ledger = payments(1000, 5);
    sandbox.write("t.csv", csv(&ledger));
    sandbox.run("train t.csv --model sage --epochs 5");
    sandbox.run("export t.csv --out model");
    let all = scores(&sandbox, "t.csv --from model");
    let earlier = ledger[..400].iter().rposition(|payment| payment.receiver == ledger[400].receiver).unwrap();
    let what_if =
        sandbox.json(&format!("explain t.csv {} --from model --hide {}", all[400].0, all[earlier].0));
    ledger.remove(earlier);
    sandbox.write("without.csv", csv(&ledger));
    let what_if = [(all[400].0.clone(), what_if["what_if_score"].as_f64().unwrap() as f32)];
    assert_eq!(
        [changed(&what_if, &scores(&sandbox, "without.csv --from model")), changed(&what_if, &all)],
        [0, 1]
    );
}

#[test]
fn a_new_row_that_lacks_or_repeats_an_id_changes_no_other_id() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "id,from,to,time,label\np1,a,b,1,0\np2,b,c,2,1\n");
    sandbox.run("info t.csv");
    append(&sandbox, "t.csv", "p1,c,d,3,\n,d,e,4,");
    let ids = column(&sandbox, "t.csv --all --sort row", "id");
    assert!(ids[..2] == ["p1", "p2"] && ids[2].starts_with('t') && ids[3].starts_with('t'), "{ids:?}");
}

#[test]
fn a_bare_date_counts_from_the_end_of_its_day_and_another_time_column_settles_the_delay_anew() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,time,label,chargeback_date,reported_at\na,b,2024-01-01 03:00,1,2024-01-01,\nb,c,2024-01-03 09:00,,,\n");
    let frauds = |time: &str| sandbox.json(&format!("info t.csv --as-of '{time}'"))["fraud"].clone();
    assert_eq!([frauds("2024-01-01 23:00"), frauds("2024-01-02")], [0, 1]);

    sandbox.write(
        "ticks.csv",
        (0..401).fold("from,to,n,label\n".to_owned(), |all, row| format!("{all}a,b,{},0\n", row / 20)),
    );
    let delay =
        |flags: &str| sandbox.json(&format!("info ticks.csv {flags}"))["label_delay"]["length"].clone();
    assert_eq!([delay("--time none --amount none"), delay("--time n")], [20.0, 1.0]);
}

#[test]
fn a_filter_on_the_step_reads_the_tick_where_a_period_has_several() {
    let sandbox = Sandbox::new();
    let lines: String = (0..700).map(|step| format!("{step},a{},b,5,0\n", step % 7)).collect();
    sandbox.write("t.csv", "step,from,to,amount,is_fraud\n".to_owned() + &lines);
    assert_eq!(column(&sandbox, "t.csv --all --where 'step = 687'", "step"), ["687"]);
    assert_eq!(column(&sandbox, "t.csv --all --where 'step > 690'", "step").len(), 9);
}

#[test]
fn a_mistaken_filter_is_told_what_would_work() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&payments(200, 0)));
    for (filter, remedy) in [
        ("is_fraud = 1", "write `label = fraud`"),
        ("count(sent where label = fraud) > 0", "cannot be used inside `count`"),
        ("avg(sent in 1d) > 5", "only `count`, `sum` and `distinct`"),
        ("time >= today - 2", "needs a unit"),
        ("list = ofac", "once there is a list"),
    ] {
        let output = sandbox.output(&format!("flagged t.csv --all --where '{filter}'"));
        assert_has(&String::from_utf8_lossy(&output.stderr), &[remedy]);
    }
}

#[test]
fn the_history_keeps_a_snooze_and_a_cleared_fraud_is_mentioned() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "id,date,from,to,is_fraud\nA,2024-03-13,a,b,\nB,2024-03-14,b,c,1\n");
    sandbox.run("verdict t.csv A --snooze 7d");
    sandbox.run("verdict t.csv B clear");
    let history = sandbox.output("verdicts t.csv --history");
    assert_has(&String::from_utf8_lossy(&history.stdout), &["snoozed_until", "2024-03-21 00:00"]);
    assert_has(&String::from_utf8_lossy(&history.stderr), &["1 row was cleared, but is labelled as fraud"]);
}
