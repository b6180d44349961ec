//! Following data without a screen: the running state, and `txlens watch`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use txlens::internals::investigate::Drift;
use txlens::internals::investigate::Investigation;
use txlens::internals::progress::Progress;
use txlens::internals::read::ReadOptions;
use txlens::internals::session::LiveSession;

use crate::cards::{Cards, FILE, HEADER};
use crate::support::{Sandbox, assert_has, rows};

fn follow(sandbox: &Sandbox, data: &str) -> LiveSession {
    let mut live = LiveSession::new(sandbox.investigation_with(data, ReadOptions::default().followed(true)));
    live.warm_up(&Progress::hidden()).unwrap();
    live
}

fn catch_up(live: &mut LiveSession) -> Investigation {
    let investigation = live.poll(&Progress::hidden()).unwrap().expect("the change is noticed").investigation;
    live.warm_up(&Progress::hidden()).unwrap();
    investigation
}

/// Scored again from the first row, with no cache.
#[track_caller]
fn assert_is_as_read_afresh(followed: &Investigation, sandbox: &Sandbox) {
    sandbox.workspace("cards").clear_cache().unwrap();
    let fresh = sandbox.investigation("cards");
    let now = followed.data();
    let then = fresh.data();
    assert!(now.ids.iter().eq(then.ids.iter()) && now.labels.iter().eq(then.labels.iter()));
    assert!(now.graph.outgoing().pairs().eq(then.graph.outgoing().pairs()));
    assert_eq!(followed.scoring().values.len(), then.node_count());
    for (row, (own, other)) in followed.scoring().values.iter().zip(fresh.scoring().values.iter()).enumerate()
    {
        assert!((own - other).abs() < 1e-5, "row {row}: {own} and {other}");
    }
}

#[test]
fn rows_files_and_labels_that_arrive_give_the_scores_of_a_fresh_reading() {
    for model in ["trees", "auto"] {
        let mut cards = Cards::trained(model);
        let mut live = follow(&cards.sandbox, "cards");
        let cache = live.investigation().opened.workspace.root.join("cache/data");
        let written = std::fs::metadata(&cache).unwrap().modified().unwrap();
        for count in [1, 700] {
            cards.grow(count);
            catch_up(&mut live);
        }
        let next_day = cards.next(600, false);
        cards.sandbox.write("cards/2.csv", format!("{HEADER}{next_day}"));
        let investigation = catch_up(&mut live);
        assert_eq!((investigation.data().node_count(), investigation.generation), (19_301, 0));
        assert_eq!(
            std::fs::metadata(cache).unwrap().modified().unwrap(),
            written,
            "only the new rows were read"
        );
        let reopened = cards.sandbox.investigation("cards");
        assert_is_as_read_afresh(&investigation, &cards.sandbox);
        assert_is_as_read_afresh(&reopened, &cards.sandbox);

        let flagged = cards.open_ids().remove(0);
        cards.sandbox.run(&format!("verdict cards {flagged} fraud"));
        let later = cards.next(300, false);
        cards.sandbox.append("cards/2.csv", &later);
        assert_is_as_read_afresh(&catch_up(&mut live), &cards.sandbox);

        // An export that brings the labels of earlier rows, some of which were due long ago.
        let relabelled = cards.sandbox.read(FILE).replace(",\n", ",1\n");
        cards.sandbox.write(FILE, relabelled);
        let investigation = catch_up(&mut live);
        let reopened = cards.sandbox.investigation("cards");
        assert_is_as_read_afresh(&investigation, &cards.sandbox);
        assert_is_as_read_afresh(&reopened, &cards.sandbox);
    }
}

#[test]
fn a_half_written_line_waits_and_a_row_out_of_order_finds_its_place() {
    let mut cards = Cards::trained("trees");
    let mut live = follow(&cards.sandbox, "cards");
    let line = cards.next(1, false);
    let (start, end) = line.split_at(line.len() - 6);
    cards.sandbox.append(FILE, start);
    let investigation = catch_up(&mut live);
    assert!(investigation.data().node_count() == 18_000 && investigation.opened.has_waiting_line());
    cards.sandbox.append(FILE, end);
    assert_eq!(catch_up(&mut live).data().node_count(), 18_001);

    cards.sandbox.append(FILE, "999999,2025-02-20 12:00:00,C1,S1,900.00,\n");
    let investigation = catch_up(&mut live);
    assert_eq!(investigation.generation, 1);
    assert_is_as_read_afresh(&investigation, &cards.sandbox);
}

fn ids(lines: &str) -> Vec<String> {
    lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn watch_neither_repeats_nor_skips_an_alert_across_restarts() {
    let mut cards = Cards::trained("trees");
    let mut printed = ids(&cards.sandbox.run("watch cards --once"));
    assert!(!printed.is_empty());
    assert_eq!(cards.sandbox.run("watch cards --once"), "");

    let mut watcher =
        cards.sandbox.command("watch cards").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notices = BufReader::new(watcher.stderr.take().unwrap()).lines();
    notices.find(|line| line.as_ref().unwrap().starts_with("Following")).unwrap().unwrap();
    assert_has(&cards.sandbox.fail("watch cards --once"), &["watch"]);
    cards.grow(2000);
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    assert_has(&first, &["\"sender\":", "\"amount\":", "\"alert_model\":\"trees (run 1)\""]);
    assert!(std::process::Command::new("kill").arg(watcher.id().to_string()).status().unwrap().success());
    printed.extend(ids(&first));
    lines.for_each(|line| printed.extend(ids(&line.unwrap())));
    assert!(watcher.wait().unwrap().success());

    cards.grow(2000);
    let after_restart = ids(&cards.sandbox.run("watch cards --once"));
    assert!(!after_restart.is_empty());
    printed.extend(after_restart);
    let distinct = BTreeSet::from_iter(&printed);
    assert_eq!(distinct.len(), printed.len());
    assert_eq!(distinct, BTreeSet::from_iter(&cards.open_ids()));
}

#[test]
fn an_alert_is_kept_with_its_score_and_model_when_another_model_comes() {
    let cards = Cards::trained("trees");
    let raised = ids(&cards.sandbox.run("watch cards --once"));
    assert!(!cards.sandbox.run("watch cards --once --threshold 0.0001").is_empty());
    assert_eq!(cards.open_ids().len(), raised.len(), "a trial threshold leaves nothing in the queue");
    let scores = rows(&cards.sandbox.run("flagged cards --columns id,score"));
    cards.sandbox.run("train cards --model bayes");
    let kept =
        rows(&cards.sandbox.run("flagged cards --where 'alert_model ~ trees' --columns id,alert_score"));
    assert!(
        BTreeSet::from_iter(kept.iter().map(|row| &row["id"])).is_superset(&BTreeSet::from_iter(&raised))
    );
    for row in kept.iter().filter(|row| raised.contains(&row["id"])) {
        assert_eq!(row["alert_score"], scores.iter().find(|own| own["id"] == row["id"]).unwrap()["score"]);
    }
}

#[test]
fn drift_is_named_when_amounts_change_their_scale_and_not_before() {
    let mut cards = Cards::trained("trees");
    let warning = |cards: &Cards| Drift::measure(&cards.sandbox.investigation("cards")).unwrap();
    cards.grow(2000);
    let drift = warning(&cards);
    assert_eq!((drift.rows, drift.warning()), (2000, None));

    let in_cents = cards.next(6000, false).replace('.', "");
    cards.sandbox.append(FILE, &in_cents);
    let drift = warning(&cards);
    assert!(drift.warning().is_some());
    assert!(drift.shifts.iter().any(|shift| shift.name == "amount" && shift.distance > 1.0));
}

#[test]
fn a_kill_while_rows_arrive_skips_no_alert() {
    let mut cards = Cards::trained("trees");
    let began = std::time::Instant::now();
    let mut printed = ids(&cards.sandbox.run("watch cards --once"));
    let whole_look = began.elapsed();
    for moment in 4..14 {
        cards.grow(300);
        let mut command = cards.sandbox.command("watch cards");
        let mut watcher = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_look * moment / 8);
        watcher.kill().unwrap();
        printed.extend(ids(&String::from_utf8(watcher.wait_with_output().unwrap().stdout).unwrap()));
    }
    printed.extend(ids(&cards.sandbox.run("watch cards --once")));
    let distinct = BTreeSet::from_iter(&printed);
    assert!(!distinct.is_empty() && printed.len() <= distinct.len() + 10, "a kill repeats one line at most");
    assert_eq!(distinct, BTreeSet::from_iter(&cards.open_ids()));
}

#[test]
fn days_that_follow_a_file_of_another_name_are_appended_to_it() {
    let mut cards = Cards::trained("trees");
    std::fs::rename(cards.sandbox.path(FILE), cards.sandbox.path("cards/history.csv")).unwrap();
    let mut live = follow(&cards.sandbox, "cards");
    for day in ["12", "13"] {
        let rows = cards.next(300, false);
        cards.sandbox.write(&format!("cards/payments-2025-08-{day}.csv"), format!("{HEADER}{rows}"));
        assert_eq!(catch_up(&mut live).generation, 0);
    }
    let data = live.investigation().data();
    assert_eq!(data.text("row").unwrap().get(18_599), "18600");
    assert_is_as_read_afresh(live.investigation(), &cards.sandbox);
}

#[test]
fn a_rule_raises_an_alert_on_a_row_that_has_no_score() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "id,from,to,amount,is_fraud\nA,a,b,5,0\nB,b,c,9500,\n");
    sandbox.write("scores.txt", "id,score\nA,0.1\n");
    sandbox.run("rules t.csv --add large 'amount > 9000'");
    assert_has(&sandbox.run("watch t.csv --scores scores.txt --once"), &[r#""id":"B""#, "rule large"]);
    assert_eq!(sandbox.run("watch t.csv --scores scores.txt --once"), "");
}
