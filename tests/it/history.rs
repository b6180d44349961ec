//! What was known and done stays on record.

use serde_json::Value;

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::policy::trained;
use crate::support::{Sandbox, assert_has, eventually, rows};

const LEDGER: &str = "time,sender,receiver,amount
2025-01-02 10:00,A,M,9500
2025-01-03 10:00,B,M,9100
2025-01-04 10:00,C,N,200
2025-01-05 10:00,M,X,18000
2025-01-06 10:00,N,Y,20
";

fn small() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", LEDGER);
    sandbox
}

/// `name: from > to` for each change to one subject.
fn logged(sandbox: &Sandbox, subject: &str) -> Vec<String> {
    let changes = rows(&sandbox.run(&format!("log t.csv --only {subject}")));
    let login = whoami::username().unwrap();
    assert!(changes.iter().all(|change| change["author"] == "tester" && change["login"] == login));
    changes
        .iter()
        .map(|change| format!("{}: {} > {}", change["name"], change["from"], change["to"]))
        .collect()
}

#[test]
fn an_alert_keeps_the_rule_that_raised_it() {
    let sandbox = small();
    sandbox.run("rules t.csv --add big 'sent_total > 10000'");
    sandbox.run("watch t.csv --once");
    sandbox.run("verdict t.csv M clear");
    sandbox.run("rules t.csv --add big 'sent_total > 99000' --action block");
    sandbox.run("rules t.csv --remove big");
    sandbox.run("report t.csv M --out m.html");
    assert_has(
        &sandbox.read("m.html"),
        &[
            "Raised by</th><td class=\"text\">rule big",
            "sent_total &#62; 10000, in force from",
            "UTC, by tester (",
            "18,000",
        ],
    );
    sandbox.run("cases t.csv --new Mule M");
    sandbox.run("report t.csv --case 1 --out case.html");
    assert_has(&sandbox.read("case.html"), &["by rule big", "The rule big was: sent_total &#62; 10000"]);
    let rule = &sandbox.json("explain t.csv M")["alerts"][0]["rules"][0];
    assert!(rule["text"] == "sent_total > 10000" && rule["until"].is_string(), "{rule}");
    assert_eq!(
        logged(&sandbox, "rule"),
        [
            "big:  > sent_total > 10000",
            "big: sent_total > 10000 > sent_total > 99000 (block)",
            "big: sent_total > 99000 (block) > "
        ]
    );
}

#[test]
fn an_alert_keeps_its_inputs_and_reasons_when_its_row_is_corrected_and_its_run_deleted() {
    let sandbox = trained();
    let alert: Value =
        serde_json::from_str(sandbox.run("watch t.csv --once").lines().last().unwrap()).unwrap();
    let id = alert["id"].as_str().unwrap();
    let then = sandbox.json(&format!("explain t.csv {id}"));
    let grounds = &then["alerts"][0]["grounds"];
    assert_eq!(grounds["summary"], then["summary"]);
    let amount =
        grounds["inputs"].as_array().unwrap().iter().find(|input| input["name"] == "amount").unwrap();
    assert_eq!(amount["value"], alert["amount"]);

    let ledger = sandbox.read("t.csv");
    let line = ledger.lines().find(|line| line.starts_with(&format!("{id},"))).unwrap();
    sandbox.write("t.csv", ledger.replace(line, &line.replace(".5,", "00.5,")));
    sandbox.run("train t.csv --model trees --seed 1");
    sandbox.run("runs t.csv --delete 1");
    let now = sandbox.json(&format!("explain t.csv {id}"));
    assert_eq!(now["alerts"], then["alerts"]);
    assert_ne!(now["summary"], then["summary"]);
    let sentence = then["summary"][0]["sentence"].as_str().unwrap();
    assert_has(
        &sandbox.run(&format!("explain t.csv {id} --raw")),
        &["by trees (run 2)", "under trees (run 1)", sentence, "amount = "],
    );

    let mut driver = Driver::on(&sandbox, "t.csv");
    act!(driver, GoTo, id.to_string(), Open);
    assert_has(&driver.click("History"), &["under trees (run 1)", "Then, +"]);

    let models = logged(&sandbox, "model");
    let names = Vec::from_iter(models.iter().map(|change| change.split(':').next().unwrap()));
    assert_eq!(names, ["run 1", "in use", "run 2", "in use", "run 1"]);
    assert_has(&models[3], &["in use: run 1, trees, threshold 0.", " > run 2, trees"]);
}

#[test]
fn reasons_that_nothing_has_noted_yet_are_noted_before_their_run_is_deleted() {
    let sandbox = trained();
    sandbox.run("sample t.csv 3");
    let id = rows(&sandbox.run("flagged t.csv --where 'raised_by = sample'"))[0]["id"].clone();
    let then = sandbox.json(&format!("explain t.csv {id}"));
    assert!(then["alerts"][0]["grounds"].is_null());
    sandbox.run("train t.csv --model trees --seed 1");
    sandbox.run("runs t.csv --delete 1");
    assert_eq!(
        sandbox.json(&format!("explain t.csv {id}"))["alerts"][0]["grounds"]["summary"],
        then["summary"]
    );
}

#[test]
fn the_explorer_notes_the_reasons_of_its_alerts() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "t.csv");
    let explain = format!("explain t.csv {}", driver.subject());
    assert!(eventually(
        || sandbox.json(&explain)["alerts"][0]["grounds"]["summary"][0]["sentence"].is_string()
    ));
}

#[test]
fn the_log_has_each_change_to_mappings_policies_and_lists() {
    let sandbox = small();
    sandbox.write("mules.txt", "M\n");
    sandbox.run("lists t.csv --add mules.txt --as risk");
    sandbox.write("mules.txt", "N\n");
    sandbox.run("lists t.csv --add mules.txt --as risk");
    sandbox.run("lists t.csv --remove mules");
    let lists = logged(&sandbox, "list");
    assert!(lists.len() == 3 && lists[0].starts_with("mules:  > risk, 1 item from mules.txt"), "{lists:?}");

    assert!(logged(&sandbox, "mapping").is_empty());
    sandbox.run("info t.csv --zone Europe/Paris");
    sandbox.run("info t.csv --zone Asia/Tokyo");
    assert_eq!(logged(&sandbox, "mapping"), ["zone:  > Europe/Paris", "zone: Europe/Paris > Asia/Tokyo"]);

    for command in
        ["policy t.csv --review-cost 5", "policy t.csv --review-cost 7", "watch t.csv --once --threshold 0.5"]
    {
        sandbox.run(command);
        sandbox.run(command);
    }
    assert_eq!(
        logged(&sandbox, "policy"),
        ["review cost:  > 5", "review cost: 5 > 7", "watch:  > threshold 0.5"]
    );
}

#[test]
fn the_log_tells_editions_of_a_list_apart_by_their_names_too() {
    let sandbox = small();
    for name in ["Ann Stone", "Ann Stone", "Bob Field"] {
        sandbox.write("names.txt", name);
        sandbox.run("lists t.csv --add names.txt --as risk");
    }
    assert_eq!(logged(&sandbox, "list").len(), 2);
}

#[test]
fn an_alert_is_still_explained_when_its_list_is_gone() {
    let sandbox = small();
    sandbox.write("mules.txt", "M\n");
    sandbox.run("lists t.csv --add mules.txt --as risk");
    sandbox.run("watch t.csv --once");
    sandbox.run("lists t.csv --remove mules");
    assert_has(&sandbox.run("explain t.csv M"), &["Alert ", "by list mules"]);
}

#[test]
fn a_column_that_becomes_ignored_is_erased_from_stored_alerts() {
    let sandbox = trained();
    let ledger = sandbox.read("t.csv");
    let with_pin = |(row, line): (usize, &str)| match row {
        0 => format!("{line},pin\n"),
        _ => format!("{line},{}\n", 1000 + row * 37 % 900),
    };
    sandbox.write("p.csv", String::from_iter(ledger.lines().enumerate().map(with_pin)));
    sandbox.run("train p.csv --model trees");
    let alert: Value =
        serde_json::from_str(sandbox.run("watch p.csv --once").lines().last().unwrap()).unwrap();
    let stored =
        || sandbox.json(&format!("explain p.csv {}", alert["id"].as_str().unwrap()))["alerts"].to_string();
    assert_has(&stored(), &["\"pin\""]);
    let mapping = sandbox.run("mapping p.csv").replace("pin = \"feature\"", "pin = \"ignored\"");
    sandbox.write("m.toml", mapping);
    sandbox.run("train p.csv --model trees --mapping m.toml");
    assert_has(&stored(), &["\"amount\""]);
    assert!(!stored().contains("pin"), "{}", stored());
}

#[test]
fn a_closed_cases_reports_give_the_figures_that_have_changed_since() {
    let sandbox = small();
    sandbox.write("shops.txt", "X\n");
    sandbox.run("lists t.csv --add shops.txt --as service");
    sandbox.run("cases t.csv --new C --trace M");
    sandbox.run("cases t.csv --case 1 --set-status closed");
    let reports = || {
        ["", "--for X"].map(|pages| {
            sandbox.run(&format!("report t.csv --case 1 {pages} --out r.html"));
            sandbox.read("r.html")
        })
    };
    assert!(reports().iter().all(|report| !report.contains("Changed since")));
    sandbox.append("t.csv", "2025-01-07 10:00,M,X,500\n");
    reports()
        .iter()
        .for_each(|report| assert_has(report, &["Changed since", "X: 18,000 then, and 18,500 now"]));
}

#[test]
fn a_row_that_has_an_alert_gets_another_when_it_is_listed() {
    let sandbox = small();
    sandbox.run("rules t.csv --add large 'sent_total > 10000'");
    assert_has(&sandbox.run("watch t.csv --once"), &["\"M\"", "rule large"]);
    sandbox.write("police.txt", "M\n");
    sandbox.run("lists t.csv --add police.txt --as risk");
    assert_has(&sandbox.run("watch t.csv --once"), &["\"M\"", "list police"]);
    assert_eq!(sandbox.run("watch t.csv --once"), "");
    sandbox.run("lists t.csv --remove police");
    assert_has(&sandbox.json("explain t.csv M")["alerts"].to_string(), &["list police"]);
}

#[test]
fn victims_are_gathered_within_the_period_of_the_same_command() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t.csv", "time,from,to,amount\n2025-01-01,early,M,5\n2025-02-01,late,M,7\n2025-02-02,M,X,7\n");
    sandbox.run("cases t.csv --new C --trace M --victims-of M --since 2025-01-15");
    let items = sandbox.json("cases t.csv --case 1")["items"].to_string();
    assert!(items.contains("late") && !items.contains("early"), "{items}");
}

#[test]
fn a_closed_case_must_be_reopened_to_be_changed() {
    let sandbox = small();
    sandbox.run("cases t.csv --new C M");
    sandbox.run("cases t.csv --case 1 --set-status closed --note Done");
    for change in ["--remove M --add N", "--note Approved", "--assign Kim", "--edit"] {
        assert_has(&sandbox.fail(&format!("cases t.csv --case 1 {change}")), &["case 1 is closed"]);
    }
    assert_has(&act!(Driver::on(&sandbox, "t.csv"), Show(View::Cases), Note), &["case 1 is closed"]);
    sandbox.run("cases t.csv --case 1 --set-status open --add N");
    assert_eq!(
        logged(&sandbox, "case"),
        [
            "1 title:  > C",
            "1 evidence:  > account M",
            "1 status: open > closed",
            "1 note:  > Done",
            "1 evidence:  > account N",
            "1 status: closed > open"
        ]
    );
}

#[test]
fn a_workspace_can_require_a_reason_for_clearing() {
    let sandbox = small();
    sandbox.run("rules t.csv --add big 'sent_total > 9000'");
    sandbox.run("policy t.csv --require-reason yes");
    sandbox.run("verdict t.csv M fraud --note 'A mule'");
    for verdict in ["clear", "victim", "clear --note ' '"] {
        assert_has(&sandbox.fail(&format!("verdict t.csv M {verdict}")), &["requires a reason"]);
    }
    sandbox.run("verdict t.csv M clear --note 'Sold a car'");

    let mut driver = Driver::on(&sandbox, "t.csv");
    assert_has(
        &act!(driver, GoTo, "A", Open, Judge(Verdict::Clear), Open),
        &["The reason for the verdict clear on A", "requires a reason"],
    );
    assert_has(&act!(driver, "The buyer", Open), &["Saved: clear for A"]);
    let verdicts = rows(&sandbox.run("verdicts t.csv"));
    assert_eq!(Vec::from_iter(verdicts.iter().map(|entry| &entry["note"])), ["The buyer", "Sold a car"]);
}

#[test]
fn the_rules_of_a_released_workspace_enter_the_log() {
    let sandbox = crate::formats::stored("2-accounts");
    let rules = sandbox.json("rules data --workspace workspace");
    let logged = sandbox.json("log data --only rule --workspace workspace");
    assert!(rules[0]["rule"].is_string() && rules[0]["rule"] == logged[0]["to"], "{logged}");
    assert_eq!(sandbox.json("log data --only mapping --workspace workspace"), serde_json::json!([]));
}
