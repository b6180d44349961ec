//! A large ledger gives what a small one does. A low limit makes a small one count as large.

use std::fs;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::json;

use crate::support::{Sandbox, assert_has, rows};

pub const HEADER: &str = "id,time,sender,receiver,amount,channel,device,fee,status,label\n";

/// With a hub, ties in time, replies, self-transfers, failures, a category, devices with blanks, and no labels at the end.
pub fn transfers(count: usize) -> Vec<String> {
    let mut random = Pcg64Mcg::seed_from_u64(3);
    let line = |row: usize| {
        let time = 1_704_067_200 + 60 * 86_400 * row / count / 600 * 600;
        let sender = random.random_range(0..900);
        let receiver =
            if random.random_bool(0.3) { 0 } else { (sender + random.random_range(0..9) * 100) % 900 };
        let is_hacked = receiver % 97 == 1 + row * 6 / count;
        let amount = if random.random_bool(0.01) {
            random.random_range(400..900)
        } else {
            random.random_range(5..200)
        };
        let channel = ["web", "shop", "phone"][random.random_range(0..3)];
        let status = if random.random_bool(0.02) { "failed" } else { "completed" };
        let device =
            if row.is_multiple_of(5) { String::new() } else { format!("d{}", (sender * 3 + row % 3) % 2000) };
        let is_fraud = is_hacked || (amount >= 400 && channel != "shop");
        let label = if row < count * 9 / 10 { ["0", "1"][usize::from(is_fraud)] } else { "" };
        format!(
            "x{},{time},a{sender},a{receiver},{amount},{channel},{device},{}.5,{status},{label}\n",
            row * 7919 % count,
            row % 7
        )
    };
    (0..count).map(line).collect()
}

#[track_caller]
pub fn assert_same_scores(found: &str, expected: &str) {
    let by_id = |csv: &str| {
        let scores =
            rows(csv).into_iter().map(|row| (row["id"].clone(), row["score"].parse::<f32>().unwrap()));
        scores.collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!(found.lines().count(), expected.lines().count());
    let found = by_id(found);
    let expected = by_id(expected);
    assert!(expected.values().any(|&score| score > 0.5) && expected.values().any(|&score| score < 0.01));
    assert_eq!(found.iter().find(|(id, score)| expected.get(*id) != Some(score)), None);
}

fn as_large(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox
        .command(&format!("{arguments} --workspace large"))
        .env("TXLENS_LARGE_LEDGER", "3000")
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn streamed_features_give_the_same_model_scores_and_reasons() {
    for flags in ["", "--drop channel"] {
        let sandbox = Sandbox::new();
        let all = transfers(44_000);
        sandbox.write("t.csv", format!("{HEADER}{}", all[..43_000].concat()));
        let train = format!("train t.csv --model trees --epochs 60 --json {flags}");
        let figures = [as_large(&sandbox, &train), sandbox.run(&train)]
            .map(|json| serde_json::from_str::<serde_json::Value>(&json).unwrap());
        assert_eq!(figures[0]["test"], figures[1]["test"]);
        assert_same_scores(&as_large(&sandbox, "score t.csv"), &sandbox.run("score t.csv"));

        for alert in rows(&sandbox.run("flagged t.csv --limit 3 --columns id")) {
            let explain = format!("explain t.csv {} --json", alert["id"]);
            let [large, small] = [as_large(&sandbox, &explain), sandbox.run(&explain)]
                .map(|json| serde_json::from_str::<serde_json::Value>(&json).unwrap());
            assert!(!small["reasons"].as_array().unwrap().is_empty());
            assert_eq!(large["reasons"], small["reasons"]);
        }
        sandbox.append("t.csv", &all[43_000..].concat());
        assert_same_scores(&as_large(&sandbox, "score t.csv"), &sandbox.run("score t.csv"));
    }
}

#[test]
fn a_large_ledger_is_followed_and_says_what_it_lacks() {
    let sandbox = Sandbox::new();
    let all = transfers(20_000);
    sandbox.write("t.csv", format!("{HEADER}{}", all[..19_000].concat()));
    assert_has(&as_large(&sandbox, "info t.csv"), &["patterns are sought in the latest 1,000"]);
    let refusal = sandbox
        .command("train t.csv --model gcn --workspace large")
        .env("TXLENS_LARGE_LEDGER", "3000")
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&refusal.stderr), &["only by `trees` or `auto`"]);
    as_large(&sandbox, "train t.csv --epochs 30");
    as_large(&sandbox, "watch t.csv --once");

    let printed = std::fs::File::create(sandbox.path("alerts")).unwrap();
    let mut watch = sandbox
        .command("watch t.csv --workspace large")
        .env("TXLENS_LARGE_LEDGER", "3000")
        .stdout(printed)
        .spawn()
        .unwrap();
    let mut is_whole = true;
    for (part, id) in all[19_000..].chunks(500).zip(["late-1", "late-2"]) {
        let time = part[499].split(',').nth(1).unwrap();
        sandbox.append("t.csv", &format!("{}{id},{time},a5,a6,880,web,d7,1.5,completed,\n", part.concat()));
        is_whole &= crate::support::eventually(|| sandbox.read("alerts").contains(id));
    }
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert!(is_whole, "{}", sandbox.read("alerts"));
    let scores = rows(&as_large(&sandbox, "score t.csv"));
    for line in sandbox.read("alerts").lines() {
        let alert: serde_json::Value = serde_json::from_str(line).unwrap();
        let afresh = scores.iter().find(|row| alert["id"] == row["id"]).unwrap();
        assert!(
            (alert["score"].as_f64().unwrap() - afresh["score"].parse::<f64>().unwrap()).abs() < 1e-5,
            "{line}"
        );
    }
}

#[test]
fn auto_names_memory_when_it_lacks_features_and_a_resumed_run_keeps_its_plan() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", format!("{HEADER}{}", transfers(20_000).concat()));
    sandbox.run("train t.csv --epochs 3");
    let folder = sandbox.workspace("t.csv").root.join("runs/1");
    let mut start: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join("run.json")).unwrap()).unwrap();
    assert_eq!(start["plan"]["table"], "enough");

    // As if it had begun on a smaller machine, and was killed before its first fit.
    start["plan"]["capacity"]["cpu"] = 1_000_000_000.into();
    start["plan"]["table"] =
        json!({"too_little_memory": {"needed": 1_200_000_000, "allowed": 1_000_000_000}});
    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("run.json"), start.to_string()).unwrap();
    let resumed = sandbox.output("train t.csv --resume 1");
    let notices = String::from_utf8(resumed.stderr).unwrap();
    assert!(resumed.status.success(), "{notices}");
    assert_has(&notices, &["1.20 GB of memory", "this machine allows 1.00 GB", "leaves out patterns"]);
}

#[test]
fn a_memory_limit_that_cannot_be_kept_is_refused_and_a_large_ledger_has_no_subscores() {
    let sandbox = Sandbox::new();
    sandbox.run("demo --ledger --transfers 5000 --out t");
    assert_has(&sandbox.fail("train t --model trees --memory 0.1"), &["needs about", "--memory"]);
    let refused = sandbox.command("subscores t").env("TXLENS_LARGE_LEDGER", "1000").output().unwrap();
    assert_has(&String::from_utf8_lossy(&refused.stderr), &["no subscores"]);
    assert!(!sandbox.run("info t").contains("large ledger"), "the notice came from the cache");
}
