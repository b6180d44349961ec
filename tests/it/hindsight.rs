//! Columns that were not known in time or are protected, the guessed label delay, `txlens features` and the demo.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::Value;

use crate::support::{Sandbox, assert_has, rows};

const TRAIN: &str = "train t.csv --model trees --epochs 10";

fn date(hour: usize) -> String {
    chrono::DateTime::from_timestamp(1_735_689_600 + 3600 * hour as i64, 0).unwrap().naive_utc().to_string()
}

/// A payment each hour, of which every thirteenth is fraud. `cells` gives its further columns.
fn ledger(header: &str, count: usize, mut cells: impl FnMut(usize, bool, &mut Pcg64Mcg) -> String) -> String {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let line = |row: usize| {
        let is_fraud = row % 13 == 5;
        let more = cells(row, is_fraud, &mut random);
        let parties = format!("C{},S{}", row * 7 % 60, row % 11);
        format!("p{row},{},{parties},{}.5,{},{more}\n", date(row), row * 37 % 90, u8::from(is_fraud))
    };
    format!(
        "transaction_id,time,customer,merchant,amount,is_fraud,{header}\n{}",
        String::from_iter((0..count).map(line))
    )
}

fn left_out(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let run = sandbox.json(&format!("{TRAIN} {flags}"));
    let mut names: Vec<String> = serde_json::from_value(run["left_out"].clone()).unwrap();
    names.sort();
    names
}

fn feature_names(sandbox: &Sandbox) -> String {
    sandbox.run("features t.csv --out features.csv");
    sandbox.read("features.csv").lines().next().unwrap().to_owned()
}

#[test]
fn what_is_set_after_a_transfer_is_left_out_and_a_strong_column_stays() {
    let sandbox = Sandbox::new();
    let cells = |row: usize, is_fraud: bool, random: &mut Pcg64Mcg| {
        let mut chance = |fraud, honest| random.random_bool(if is_fraud { fraud } else { honest });
        let status = if chance(0.1, 0.1) { "declined" } else { "paid" };
        // These are too rare on fraud to be told by the labels.
        let returned =
            if chance(0.2, 0.04) { format!("{},{row}.5", date(row + 200)) } else { ",0".to_owned() };
        let ticket = if chance(0.8, 0.01) { format!("T-{row}") } else { String::new() };
        let [refunded, strong] = [chance(0.9, 0.01), chance(0.8, 0.1)].map(u8::from);
        let card = if !row.is_multiple_of(3) {
            format!("{},k{}", date(row + 20_000), row % 9)
        } else {
            ",".to_owned()
        };
        format!("{status},{returned},{ticket},{refunded},{strong},{card}")
    };
    sandbox.write("t.csv", ledger("status,x1,x2,x3,x4,strong,expiry,brand", 2500, cells));
    assert_eq!(left_out(&sandbox, "--time time"), ["status", "x1", "x2", "x3", "x4"]);
    assert_has(&sandbox.run("info t.csv"), &["same rows as the later date \"x1\"", "`--keep x4`"]);
    let names = feature_names(&sandbox);
    assert!(names.contains("strong") && !names.contains("status") && !names.contains("x2"), "{names}");
    assert!(!names.contains("x1_age"), "{names}");

    let scores = sandbox.run("score t.csv");
    assert_eq!(sandbox.run("score t.csv --later strong"), scores, "the stored model still has its column");
    assert_has(&sandbox.run("mapping t.csv"), &["strong = \"later\""]);
    assert_eq!(left_out(&sandbox, "--keep x4 --keep status"), ["strong", "x1", "x2", "x3"]);
    assert_has(&sandbox.fail("info t.csv --later stronk"), &["--later \"stronk\"", "no such column"]);
}

#[test]
fn a_device_that_only_frauds_use_is_no_leak_and_a_case_number_is() {
    let sandbox = Sandbox::new();
    let cells = |row: usize, is_fraud: bool, _: &mut Pcg64Mcg| {
        let device = if is_fraud { row / 300 } else { 100 + row % 70 };
        format!(
            "d{device},{}",
            if is_fraud && row.is_multiple_of(3) { format!("case {row}") } else { String::new() }
        )
    };
    sandbox.write("t.csv", ledger("x1,x2", 1500, cells));
    assert_eq!(left_out(&sandbox, ""), ["x2"]);
}

#[test]
fn a_column_that_keeps_changing_is_left_out_and_one_mended_cell_is_forgiven() {
    let version = |count: usize| {
        ledger("stage,colour", count, |row, _, _| {
            let stage = if row + 30 < count { ["b", "c"][row % 2] } else { "a" };
            format!("{stage},{}", if row == 590 && count == 600 { "rde" } else { ["red", "blue"][row % 2] })
        })
    };
    // All rows are read again; only the changes are; and a second export gives some rows again.
    for way in ["whole", "changes", "overlap"] {
        let sandbox = Sandbox::new();
        let info = || {
            let large = if way == "changes" { "12000" } else { "12000000" };
            let output = sandbox
                .command("train data --model trees --epochs 5 --json")
                .env("TXLENS_LARGE_LEDGER", large)
                .output();
            serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["left_out"].to_string()
        };
        sandbox.write("data/1.csv", version(600));
        assert_eq!(info(), "[]", "{way}");
        if way == "overlap" {
            let all = version(700);
            let lines = all.lines().take(1).chain(all.lines().skip(500));
            sandbox.write("data/2.csv", String::from_iter(lines.map(|line| format!("{line}\n"))));
        } else {
            sandbox.write("data/1.csv", version(700));
        }
        assert_eq!([info(), info()], [r#"["stage"]"#; 2], "{way}");
    }
}

#[test]
fn a_persons_attributes_are_not_learned_from_unless_kept() {
    let sandbox = Sandbox::new();
    let header = "x1,Kundenalter,国籍,x2,x3,x4,account_age,billing_country,product_name,size";
    let cells = |row: usize, _, random: &mut Pcg64Mcg| {
        let mut pick = |list: &'static str| {
            let all = Vec::from_iter(list.split(' '));
            all[random.random_range(0..all.len())]
        };
        let person = [pick("M F"), pick("23 45 67"), pick("DE TR"), pick("Muslim Catholic other")].join(",");
        let name = format!("{} {}", pick("Anna John Maria Wei Ali Peter Xu"), pick("Kim Roy"));
        let others = [pick("3 40 77"), pick("DE TR"), pick("Lamp Desk"), pick("S M L")].join(",");
        format!("{person},{name},19{}-03-14,{others}", 50 + row * 7 % 40)
    };
    sandbox.write("t.csv", ledger(header, 800, cells));
    assert_eq!(left_out(&sandbox, "--time time"), ["Kundenalter", "x1", "x2", "x3", "x4", "国籍"]);
    assert!(!feature_names(&sandbox).contains("x1"));
    assert!(!left_out(&sandbox, "--keep x1").contains(&"x1".to_owned()));
    assert!(feature_names(&sandbox).contains("x1=F"));

    let nodes =
        (0..300).map(|row| format!("n{row},{},{},{}\n", u8::from(row % 7 == 0), 18 + row % 60, row % 5));
    sandbox.write("graph/nodes.csv", format!("id,label,age,card_age\n{}", String::from_iter(nodes)));
    sandbox.write("graph/edges.csv", "src,dst\nn0,n1\n");
    assert_eq!(sandbox.json("train graph --model bayes")["left_out"].to_string(), r#"["age"]"#);
}

#[test]
fn a_guessed_delay_grows_with_the_ledger_until_a_model_has_used_it() {
    // A small limit has the changes applied, where the usual one has all rows read again.
    for large in ["12000", "12000000"] {
        let sandbox = Sandbox::new();
        let hours_after = |count: usize, command: &str| {
            sandbox.write("t.csv", ledger("x", count, |row, _, _| (row % 4).to_string()));
            let output =
                sandbox.command(&format!("{command} --json")).env("TXLENS_LARGE_LEDGER", large).output();
            let json: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
            json["label_delay"]["length"].as_f64().unwrap().round() / 3600.0
        };
        assert_eq!(hours_after(201, "info t.csv"), 10.0);
        assert_eq!(hours_after(601, TRAIN), 30.0);
        assert_eq!(hours_after(801, TRAIN), 30.0);
        assert_eq!(hours_after(1001, "info t.csv"), 30.0);
    }
}

#[test]
fn figures_on_a_guessed_delay_say_so_and_come_with_those_of_a_longer_one() {
    let sandbox = Sandbox::new();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    // A stolen card is used for 20 days, so only a label that comes sooner tells of it.
    let mut stolen = [0, 1];
    let line = |row: usize| {
        if row.is_multiple_of(480) {
            stolen[row / 480 % 2] = random.random_range(0..40);
        }
        let card = random.random_range(0..40);
        format!("p{row},{},C{card},S{},{}\n", date(row / 2), row % 7, u8::from(stolen.contains(&card)))
    };
    let lines = String::from_iter((0..10_000).map(line));
    sandbox.write("t.csv", format!("transaction_id,time,customer,merchant,is_fraud\n{lines}"));
    let run = sandbox.json("train t.csv --model trees --epochs 30");
    let [own, longer] =
        [&run["test"]["auprc"], &run["with_longer_delay"]["test_auprc"]].map(|own| own.as_f64().unwrap());
    assert!(longer < own / 2.0, "{own} and {longer}");
    assert_has(
        &sandbox.run("runs t.csv --show 1"),
        &["7d (a guess)", &format!("With 28d, test AUPRC is {longer:.3}")],
    );

    let stated = sandbox.json(&format!("{TRAIN} --label-delay 7d"));
    assert_eq!(
        (&stated["label_delay_is_guess"], &stated["with_longer_delay"]),
        (&Value::Bool(false), &Value::Null)
    );
}

#[test]
fn the_features_are_the_same_whether_held_streamed_or_from_an_exported_model() {
    let sandbox = Sandbox::new();
    let text = ledger("=kind", 9000, |row, _, _| ["a", "b"][row % 2].to_owned());
    sandbox.write("t.csv", text.replace("\np3,", "\n=p3,"));
    assert_has(&sandbox.fail("features t.csv --out f.csv"), &["train"]);
    sandbox.run(TRAIN);
    sandbox.run("features t.csv --out f.csv");
    let written = rows(&sandbox.read("f.csv"));
    assert_eq!(written.len(), 9000);
    assert_eq!([&written[3]["id"], &written[3]["amount"], &written[3]["'=kind=b"]], ["'=p3", "21.5", "1.0"]);
    let explained = sandbox.json("explain t.csv p8000");
    for reason in explained["reasons"].as_array().unwrap().iter().filter(|reason| reason["value"].is_number())
    {
        let name = txlens::internals::text::inert_cell(reason["name"].as_str().unwrap());
        assert_eq!(
            written[8000][&*name].parse::<f32>().unwrap(),
            reason["value"].as_f64().unwrap() as f32,
            "{name}"
        );
    }

    sandbox.run("export t.csv --out model");
    let streamed = sandbox
        .command("features t.csv --from model --out g.csv")
        .env("TXLENS_LARGE_LEDGER", "15000")
        .output();
    assert!(streamed.unwrap().status.success() && sandbox.read("f.csv") == sandbox.read("g.csv"));

    sandbox.run("features t.csv --run 1 --out f.parquet");
    let file = std::fs::File::open(sandbox.path("f.parquet")).unwrap();
    let batches = parquet::arrow::arrow_reader::ParquetRecordBatchReader::try_new(file, 10_000).unwrap();
    let batch = batches.map(Result::unwrap).next().unwrap();
    assert_eq!((batch.num_rows(), batch.num_columns()), (9000, written[0].len()));
    let blanks = written.iter().flat_map(BTreeMap::values).filter(|cell| cell.is_empty()).count();
    assert_eq!(batch.columns().iter().map(|column| column.null_count()).sum::<usize>(), blanks);
    assert_has(&sandbox.fail("features t.csv --out f.txt"), &[".parquet or .csv"]);
    assert_has(&sandbox.fail("features t.csv --out t.csv"), &["part of the data"]);
}

#[test]
fn on_a_graph_the_features_of_trees_include_those_of_the_neighbours() {
    let sandbox = Sandbox::with_data(1500);
    for (model, has_neighbours) in [("trees", true), ("bayes", false)] {
        sandbox.run(&format!("train data --model {model} --epochs 5"));
        sandbox.run("features data --out f.csv");
        assert_eq!(sandbox.read("f.csv").contains("two hops' mean"), has_neighbours);
        assert_eq!(rows(&sandbox.read("f.csv")).len(), 1500);
    }
}

#[test]
fn the_demo_ledger_has_rings_card_testing_families_and_late_disputes() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        sandbox.run(&format!("demo --ledger --csv --transfers 20000 --out {folder}"));
    }
    assert!(sandbox.read("a/payments.csv") == sandbox.read("b/payments.csv"));
    let payments = rows(&sandbox.read("a/payments.csv"));
    let most = |label: &str, things: &str, on_one: &str| {
        let mut named: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
        for row in payments.iter().filter(|row| row["is_fraud"] == label) {
            named.entry(&row[on_one]).or_default().insert(&row[things]);
        }
        named.values().map(BTreeSet::len).max().unwrap()
    };
    assert!(most("1", "customer", "device") >= 5 && most("1", "card_fingerprint", "customer") >= 10);
    assert!(most("0", "customer", "device") == 3 && most("0", "customer", "ip") > 100);
    assert!(payments.iter().all(|row| (row["is_fraud"] == "1") == (row["disputed_at"] > row["time"])));
    assert_eq!(payments[19_999]["is_fraud"], "");
    assert_has(&sandbox.run("info a"), &["label time", "failed: declined"]);

    sandbox.run("demo --ledger --plain --csv --transfers 100 --out plain");
    assert!(sandbox.read("plain/payments.csv").starts_with(crate::cards::HEADER));
}
