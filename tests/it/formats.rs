//! What users have stored must open in every later version. Each folder in `fixtures/formats` was written by
//! the version that introduced its format, together with what that version printed. Never regenerate one.

use serde_json::Value;

use crate::support::{Sandbox, assert_has, copy_folder, project, rows};

pub fn stored(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(&project("tests/fixtures/formats").join(folder).join("."), &sandbox.path(""));
    sandbox
}

#[track_caller]
fn assert_same_scores(expected: &str, found: &str, what: &str) {
    let [expected, found] = [expected, found].map(rows);
    assert!(!expected.is_empty() && expected.len() == found.len(), "{what}");
    for (then, now) in expected.iter().zip(&found) {
        let [then_score, now_score] = [then, now].map(|row| row["score"].parse::<f32>().unwrap());
        assert!(
            then["id"] == now["id"] && (then_score - now_score).abs() < 1e-4,
            "{what}: {then:?} is now {now:?}"
        );
    }
}

#[test]
fn stored_workspaces_and_models_open_whole() {
    let folders: Vec<_> = std::fs::read_dir(project("tests/fixtures/formats"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    assert!(folders.len() >= 6);
    for folder in folders.iter().map(|folder| folder.to_str().unwrap()) {
        let sandbox = stored(folder);
        let run = |arguments: &str| sandbox.run(&format!("{arguments} --workspace workspace"));
        assert_eq!(run("verdicts data --history"), sandbox.read("expected/verdicts.csv"));
        let runs: Vec<Value> = serde_json::from_str(&sandbox.read("expected/runs.json")).unwrap();
        let listed: Vec<Value> = serde_json::from_str(&run("runs data --json")).unwrap();
        assert!(!runs.is_empty() && runs.len() == listed.len());
        for (then, now) in runs.iter().zip(listed) {
            assert!(
                ["state", "model", "threshold"].iter().all(|&key| then[key] == now[key])
                    && then["test"]["auprc"] == now["test"]["auprc"]
            );
            let id = then["run"].as_str().unwrap();
            let expected = sandbox.read(&format!("expected/scores-{id}.csv"));
            assert_same_scores(
                &expected,
                &run(&format!("score data --run {id}")),
                &format!("{folder}, run {id}"),
            );
            // After a second fit, the run's held-out rows have other scores than its exported model gives.
            if now["refit"] == "none" {
                run(&format!("export data --run {id} --out again"));
                assert_same_scores(
                    &expected,
                    &run("score data --from again"),
                    &format!("{folder}, run {id} exported"),
                );
            }
        }
        if sandbox.path("expected/view.csv").exists() {
            assert_eq!(run("flagged data --view kept"), sandbox.read("expected/view.csv"));
            assert_eq!(run("watch data --once"), "", "{folder}: alerts are not printed again");
        }
        if sandbox.path("expected/cases.txt").exists() {
            // Lists have since gained columns.
            let mut lists = rows(&run("lists data"));
            lists
                .iter_mut()
                .for_each(|list| assert_eq!(["of", "names"].map(|new| list.remove(new).unwrap()), ["", "0"]));
            assert_eq!(lists, rows(&sandbox.read("expected/lists.txt")));
            let mut rules = rows(&run("rules data"));
            rules.iter_mut().for_each(|rule| assert_eq!(rule.remove("action").unwrap(), "review"));
            assert_eq!(rules, rows(&sandbox.read("expected/rules.txt")));
            assert_eq!(run("cases data --json"), sandbox.read("expected/cases.txt"));
        }
        if sandbox.path("expected/policy.json").exists() {
            for (command, file) in [
                ("policy data --json", "policy.json"),
                ("rules data", "rules.csv"),
                ("transfers data", "transfers.csv"),
            ] {
                assert_eq!(run(command), sandbox.read(&format!("expected/{file}")), "{folder}");
            }
        }
        let exported = ["exported-scores", "scores-1"].map(|name| format!("expected/{name}.csv"));
        let expected = sandbox.read(exported.iter().find(|name| sandbox.path(name).exists()).unwrap());
        assert_same_scores(
            &expected,
            &sandbox.run("score data --from exported.txlens"),
            &format!("{folder}, exported"),
        );
    }
}

/// Each folder in `fixtures/models` has a model that an earlier txlens trained, and the scores that it gave.
fn stored_model(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(&project("tests/fixtures/models").join(folder).join("."), &sandbox.path(""));
    sandbox
}

#[test]
fn stored_models_keep_their_definitions_of_negative_amounts_and_failures() {
    for folder in ["refunds-of-accounts", "refunds-of-transfers"] {
        let sandbox = stored_model(folder);
        let scores = sandbox.run("score data --direction as-written --from model.txlens");
        assert_same_scores(&sandbox.read("scores.csv"), &scores, folder);
    }
}

#[test]
fn a_stored_model_of_format_3_keeps_its_entities() {
    let sandbox = stored_model("entities");
    let scores = sandbox.run("score data --from model.txlens");
    assert_same_scores(&sandbox.read("scores.csv"), &scores, "entities");
}

#[test]
fn stored_work_on_bitcoin_survives_the_order_of_blocks_and_the_smaller_inputs() {
    let sandbox = stored_model("bitcoin-addresses");
    let expected = sandbox.read("scores.csv");
    // Addresses that were only ever smaller inputs had no score then, and come last.
    let scores = sandbox.run("score data --from model.txlens");
    let scores: String = scores.split_inclusive('\n').take(expected.lines().count()).collect();
    assert_same_scores(&expected, &scores, "addresses");

    copy_folder(&sandbox.path("cases.sqlite"), &sandbox.workspace("data").root);
    let case = sandbox.run("cases data --case 1");
    assert_has(&case, &["Theft", "h205:0"]);
    assert!(!case.contains("no longer in the data"), "{case}");
}

#[test]
fn ledger_models_of_format_1_say_that_they_look_ahead_until_they_are_trained_again() {
    for folder in ["1-accounts", "1-cards", "1-transfers"] {
        let sandbox = stored(folder);
        let judged = || {
            sandbox.run(
                "flagged data --workspace workspace --all --where 'verdict != none' --columns id,verdict",
            )
        };
        let notices =
            || String::from_utf8(sandbox.output("score data --workspace workspace").stderr).unwrap();
        let sorted = |csv: String| csv.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
        assert_eq!(sorted(judged()), sorted(sandbox.read("expected/judged.csv")));
        assert_has(&notices(), &["auto (run 2) looks ahead"]);
        assert_eq!(sandbox.json("train data --workspace workspace --model trees --epochs 5")["verdicts"], 3);
        assert!(!notices().contains("looks ahead"));
        assert_eq!(sorted(judged()), sorted(sandbox.read("expected/judged.csv")));
    }
}
