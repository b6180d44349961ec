//! Which model is in use, and what it has learned from.

use txlens::internals::graph::Node;

use super::{DAY, changed, column, csv, payments, scores};
use crate::support::{Sandbox, assert_has};

#[test]
fn only_training_and_the_user_change_the_model_in_use() {
    let sandbox = Sandbox::with_data(2000);
    let in_use = || {
        let runs = sandbox.json("runs data");
        runs.as_array().unwrap().iter().find(|run| run["in_use"] == true).map(|run| run["run"].clone())
    };
    sandbox.run("compare data --models bayes --seeds 1");
    assert_eq!(in_use(), None);
    sandbox.run("train data --model trees --epochs 5");
    let before = sandbox.run("score data");
    sandbox.run("sweep data --model bayes --values 0.3 --seeds 1");
    assert_eq!((in_use().unwrap(), sandbox.run("score data")), ("2".into(), before));
    sandbox.run("runs data --use 1");
    assert_eq!(sandbox.run("score data"), sandbox.run("score data --run 1"));
    sandbox.run("runs data --delete 1");
    assert_eq!(in_use().unwrap(), "2");
    assert_has(&sandbox.fail("runs data --use 9"), &["there is no run 9"]);
}

#[test]
fn the_model_in_use_learns_the_newest_labels_and_held_out_scores_do_not() {
    let sandbox = Sandbox::new();
    let mut ledger = payments(3000, 0);
    ledger[2900..].iter_mut().for_each(|payment| payment.label = None);
    // In the last days alone, fraud takes amounts from 100 to 150.
    let is_new_trick =
        |payment: &super::Payment| payment.time > 55 * DAY && (100..150).contains(&payment.amount);
    let mut tricked = ledger.clone();
    tricked
        .iter_mut()
        .filter(|payment| is_new_trick(payment))
        .for_each(|payment| payment.label = payment.label.map(|_| true));
    for (flags, has_learned) in [("", true), ("--split temporal", false)] {
        let [plain, tricked] = [("plain.csv", &ledger), ("tricked.csv", &tricked)].map(|(name, ledger)| {
            sandbox.write(name, csv(ledger));
            sandbox.run(&format!("train {name} --model trees --epochs 80 --label-delay 7d {flags}"));
            scores(&sandbox, name)
        });
        // No row knows of those labels yet, so only learning can have changed a score.
        assert_eq!(changed(&plain[2900..], &tricked) > 0, has_learned, "{flags}");
        let held_out = column(&sandbox, "plain.csv --all --where 'split = test or split = val'", "id");
        let held_out: Vec<_> = plain.into_iter().filter(|(id, _)| held_out.contains(id)).collect();
        assert!(held_out.len() > 500 && changed(&held_out, &tricked) == 0);
    }
}

#[test]
fn a_held_out_row_is_explained_by_the_fit_that_scored_it() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&payments(1500, 0)));
    sandbox.run("train t.csv --model trees --epochs 30");
    let investigation = sandbox.investigation("t.csv");
    for node in [100, 1400].map(Node) {
        assert_eq!(investigation.score_without(node, &[]).unwrap(), investigation.scoring().score(node));
    }
    assert_eq!([100, 1400].map(|node| investigation.scoring().role(Node(node)).name()), ["train", "test"]);
}

#[test]
fn when_only_verdicts_have_changed_there_is_one_fit_and_the_figures_stay() {
    let sandbox = Sandbox::new();
    let mut ledger = payments(1500, 0);
    ledger[1400..].iter_mut().for_each(|payment| payment.label = None);
    sandbox.write("t.csv", csv(&ledger));
    let train = || sandbox.json("train t.csv --model trees --epochs 30");
    let first = train();
    let before = scores(&sandbox, "t.csv");
    for (run, row) in [(2, 1450), (3, 1460)] {
        sandbox.run(&format!("verdict t.csv {} fraud", before[row].0));
        let again = train();
        assert!(again["test"] == first["test"] && again["figures_from"]["run"] == 1);
        let events = sandbox.workspace("t.csv").run(run).unwrap().events().read_new();
        assert!(!events.iter().any(|event| matches!(event, txlens::internals::workspace::Event::Step(_))));
        assert!(scores(&sandbox, "t.csv")[row].1 > before[row].1);
    }
    assert_has(&sandbox.run("runs t.csv --show 3"), &["the figures are those of run 1, from 20"]);

    sandbox.run(&format!("verdict t.csv {} clear", before[1480].0));
    assert!(
        sandbox.json("train t.csv --model trees --epochs 30 --drop sender_sent_fraud_share")["figures_from"]
            .is_null()
    );

    ledger[10].label = ledger[10].label.map(|fraud| !fraud);
    sandbox.write("t.csv", csv(&ledger));
    sandbox.run(&format!("verdict t.csv {} clear", before[1470].0));
    assert!(train()["figures_from"].is_null());
}

#[test]
fn days_on_which_only_fraud_has_labels_yet_are_neither_learned_nor_measured() {
    let sandbox = Sandbox::new();
    let ledger = payments(6000, 0);
    // Fraud is reported on the next day, and the rest counts as honest after ten.
    let line = |(line, payment): (&str, &super::Payment)| match payment.label {
        Some(true) => format!("{line},{}\n", super::moment(payment.time + DAY)),
        _ if payment.time < 50 * DAY => format!("{line},\n"),
        _ => format!("{},\n", line.trim_end_matches('0')),
    };
    let plain = csv(&ledger);
    let (header, lines) = plain.split_once('\n').unwrap();
    sandbox.write(
        "t.csv",
        format!("{header},reported_at\n") + &lines.lines().zip(&ledger).map(line).collect::<String>(),
    );
    for flags in ["", "--label-delay 10d"] {
        let run = sandbox.json(&format!("train t.csv --model trees {flags}"));
        for part in ["val", "test"] {
            assert!(
                run[part]["frauds"].as_u64().unwrap() * 5 < run[part]["rows"].as_u64().unwrap(),
                "{flags}: {part}"
            );
        }
        let false_alarms = column(&sandbox, "t.csv --where 'label = unknown'", "id").len();
        assert!(false_alarms < 100, "{flags}: {false_alarms} of about 900");
    }
}

#[test]
fn a_retraining_that_is_stopped_leaves_the_model_in_use() {
    let sandbox = Sandbox::with_data(4000);
    let train = "train data --model gcn --epochs 2000";
    sandbox.run(train);
    let flagged = crate::support::rows(&sandbox.run("flagged data --limit 1"));
    sandbox.run(&format!("verdict data {} fraud", flagged[0]["id"]));
    let workspace = sandbox.workspace("data");

    let mut trainer = sandbox.command(train).stderr(std::process::Stdio::null()).spawn().unwrap();
    let is_training = || {
        std::fs::read_to_string(workspace.root.join("runs/2/events.jsonl"))
            .is_ok_and(|log| log.contains("val_loss"))
    };
    assert!(crate::support::eventually(is_training));
    workspace.run(2).unwrap().request_stop().unwrap();
    assert!(!trainer.wait().unwrap().success());
    assert_eq!(workspace.run_in_use().unwrap().unwrap().id, 1);
}

#[test]
fn a_model_trained_as_of_an_earlier_time_is_used_only_at_that_time() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&payments(2000, 0)));
    sandbox.run("train t.csv --model trees --epochs 5");
    sandbox.run("train t.csv --model trees --epochs 9 --as-of 2024-02-10");
    assert_eq!(sandbox.run("score t.csv"), sandbox.run("score t.csv --run 1"));
    let then = |run: &str| sandbox.run(&format!("score t.csv --as-of 2024-02-10 {run}"));
    assert_eq!(then(""), then("--run 2"));
    assert_ne!(then(""), then("--run 1"));
    assert_eq!(sandbox.run("score t.csv --as-of '2024-02-10 00:00'"), then("--run 2"));
    assert_has(
        &String::from_utf8_lossy(&sandbox.output("export t.csv --as-of 2024-02-10 --out m").stderr),
        &["of run 2"],
    );
}
