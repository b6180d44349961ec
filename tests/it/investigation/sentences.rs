//! Reasons as people read them: one sentence for each fact, with figures that are true of the ledger.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::gangs::{Payment, payments};
use crate::support::{Sandbox, assert_has, rows};

const ROWS: usize = 4000;

/// Half an hour apart. Each device has an address of its own, and so the same rows as that and its subnet.
fn shop(has_labels: bool) -> Sandbox {
    let line = |(row, Payment { customer, device, is_fraud }): (usize, Payment)| {
        let time =
            chrono::DateTime::from_timestamp(1_735_689_600 + 1800 * row as i64, 0).unwrap().naive_utc();
        let label = if has_labels { format!(",{}", u8::from(is_fraud)) } else { String::new() };
        let address = format!("10.{}.{}.7", device / 200, device % 200);
        format!(
            "p{row},{time},C{customer},S{},{}.5,dev-{device},{address}{label}\n",
            row * 7 % 11,
            row * 37 % 91
        )
    };
    let header = format!(
        "id,time,customer,merchant,amount,device_id,ip{}\n",
        if has_labels { ",is_fraud" } else { "" }
    );
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", header + &String::from_iter(payments(ROWS).into_iter().enumerate().map(line)));
    sandbox
}

fn texts(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

fn summary(sandbox: &Sandbox, arguments: &str) -> String {
    texts(&sandbox.json(&format!("explain {arguments}"))["summary"], "sentence").join("\n")
}

#[test]
fn near_copies_are_one_sentence_with_their_summed_effect() {
    let sandbox = shop(true);
    sandbox.run("train t.csv --model trees");
    let found = sandbox.json("explain t.csv p3999 --limit 100");
    let sentences = texts(&found["summary"], "sentence");
    assert!((1..=5).contains(&sentences.len()), "{sentences:?}");
    assert!(sentences.iter().all(|text| text.starts_with(char::is_uppercase) && text.ends_with('.')));
    let all = sentences.join("\n");
    assert!(!all.contains('_') && all.contains("most have"), "{all}");
    assert!(all.matches("other customer").count() <= 1 && all.matches("first seen").count() <= 1, "{all}");

    let effect_of = |name: &Value| {
        let reason = found["reasons"].as_array().unwrap().iter().find(|reason| reason["name"] == *name);
        reason.unwrap()["effect"].as_f64().unwrap()
    };
    let mut seen = BTreeSet::new();
    for ground in found["summary"].as_array().unwrap() {
        let features = ground["features"].as_array().unwrap();
        let sum: f64 = features.iter().map(effect_of).sum();
        assert!((sum - ground["effect"].as_f64().unwrap()).abs() < 1e-3, "{ground}");
        assert!(features.iter().all(|name| seen.insert(name.to_string())), "{ground}");
    }
    assert!(seen.len() > sentences.len());
    assert_has(&sandbox.run("explain t.csv p3999"), &[&sentences[0]]);
    assert_has(&sandbox.run("explain t.csv p3999 --raw"), &[found["reasons"][0]["name"].as_str().unwrap()]);

    // No feature of any row is given as a spread, and none as a value that is missing.
    for row in [0, 1, 30, 199, 700, 2000] {
        let found = sandbox.json(&format!("explain t.csv p{row} --limit 100"));
        for text in texts(&found["reasons"], "sentence") {
            assert!(["deviation", "NaN", "–", "_", "  "].iter().all(|word| !text.contains(word)), "{text}");
        }
    }
}

#[test]
fn without_labels_the_figures_are_those_of_the_ledger() {
    let sandbox = shop(false);
    let all = payments(ROWS);
    let queue = sandbox.json("flagged t.csv --columns id --reasons");
    let mut checked = 0;
    for alert in queue.as_array().unwrap() {
        let row: usize = alert["id"].as_str().unwrap()[1..].parse().unwrap();
        let earlier = all[..row].iter().filter(|other| other.device == all[row].device);
        let others =
            BTreeSet::from_iter(earlier.map(|other| other.customer).filter(|&own| own != all[row].customer));
        let text = alert["reasons"].to_string();
        if text.contains("other customer") {
            assert_has(
                &text,
                &[&format!("had been used by {} other customer", others.len()), "most have no other"],
            );
            checked += 1;
        }
    }
    assert!(checked >= 10, "{queue}");
    let line: Value =
        serde_json::from_str(sandbox.run("watch t.csv --once --reasons").lines().next().unwrap()).unwrap();
    assert!(line["reasons"][0].as_str().unwrap().ends_with('.'));
    assert!(sandbox.json("flagged t.csv --limit 1")[0].get("reasons").is_none());
}

#[test]
fn one_earlier_payment_is_called_that() {
    let sandbox = Sandbox::new();
    // Each customer pays twice. A fraud is ten times the first payment, whatever that was.
    let line = |row: usize| {
        let customer = row / 2;
        let is_fraud = row % 2 == 1 && customer % 10 == 9;
        let amount = 2f64.powi(customer as i32 * 7 % 13) * if is_fraud { 10.0 } else { 1.0 };
        let time =
            chrono::DateTime::from_timestamp(1_735_689_600 + 1800 * row as i64, 0).unwrap().naive_utc();
        format!("p{row},{time},C{customer},S{},{amount},{}\n", row % 7, u8::from(is_fraud))
    };
    sandbox.write(
        "t.csv",
        format!("id,time,customer,merchant,amount,is_fraud\n{}", String::from_iter((0..ROWS).map(line))),
    );
    sandbox.run("train t.csv --model trees");
    let text = summary(&sandbox, "t.csv p3999");
    assert_has(&text, &["The amount, 320, is 10 times the one ", "payment by this customer", ", of 32."]);
    assert!(!text.contains("usually") && text.matches(" times ").count() == 1, "{text}");
}

#[test]
fn rules_and_lists_have_reasons_with_or_without_a_model() {
    let sandbox = shop(false);
    sandbox.run("rules t.csv --add busy 'amount > 1000 or count(same device_id in 1d) >= 8'");
    sandbox.write("stolen.txt", "dev-1019\nS3\n");
    sandbox.run("lists t.csv --add stolen.txt --as risk");
    sandbox.write("scores.csv", "id,score\np3999,0.1\np1,0.2\n");
    let expected = [
        "Its device, dev-1019, is on the list \"stolen\".",
        "It meets the rule \"busy\" (amount > 1000 or count(same device_id in 1d) >= 8), since count(same device_id in 1d) is 8.",
    ];
    assert_has(&summary(&sandbox, "t.csv p3999"), &[expected[0], expected[1], "other customers"]);
    assert_has(&summary(&sandbox, "t.csv p3999 --scores scores.csv"), &expected);
    assert_has(&summary(&sandbox, "t.csv p2"), &["Its merchant, S3, is on the list \"stolen\"."]);
    assert_has(&sandbox.fail("explain t.csv p1 --scores scores.csv"), &["outside model"]);
    assert_has(&rows(&sandbox.run("flagged t.csv --where 'id = p3999' --reasons"))[0]["reasons"], &expected);
    sandbox.run("report t.csv p3999 --out report.html");
    assert_has(&sandbox.read("report.html"), &["dev-1019, is on the list", "It meets the rule"]);
}

#[test]
fn a_finding_is_told_in_words() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", super::patterns::ledger());
    assert_has(&summary(&sandbox, "t.csv collector"), &["a fan-in: 8 accounts paid it, in 8 transfers of "]);
}

#[test]
fn a_column_its_copy_and_its_neighbours_mean_are_one_sentence() {
    let sandbox = Sandbox::new();
    let node = |node: usize| {
        let is_fraud = node.is_multiple_of(8);
        let value = (node * 7919 % 101) as f64 / 25.0 + if is_fraud { 1.5 } else { 0.0 };
        format!("n{node},{},{value},{}\n", u8::from(is_fraud), 3.0 * value + (node % 7) as f64 / 10.0)
    };
    sandbox.write("g/nodes.csv", format!("id,label,f,g\n{}", String::from_iter((0..800).map(node))));
    let edges = String::from_iter((0..800).map(|node| format!("n{node},n{}\n", (node + 8) % 800)));
    sandbox.write("g/edges.csv", format!("src,dst\n{edges}"));
    sandbox.run("train g --model trees");
    let found = sandbox.json("explain g n8 --limit 100");
    let is_of_column =
        |name: &Value| ["f", "g"].contains(&name.as_str().unwrap().rsplit(' ').next().unwrap());
    let counts = found["summary"].as_array().unwrap().iter().map(|ground| {
        ground["features"].as_array().unwrap().iter().filter(|name| is_of_column(name)).count()
    });
    let counts = Vec::from_iter(counts.filter(|&count| count > 0));
    assert!(counts.len() == 1 && counts[0] > 2, "{found}");
}
