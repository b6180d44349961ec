//! Defaults that must be right on awkward data.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{column, scores};
use crate::support::{Sandbox, assert_has};

fn write_nodes(
    sandbox: &Sandbox,
    folder: &str,
    header: &str,
    rows: usize,
    mut cells: impl FnMut(usize) -> String,
) {
    let lines: String = (0..rows).map(|row| format!("n{row},{}\n", cells(row))).collect();
    sandbox.write(&format!("{folder}/nodes.csv"), format!("id,{header}\n{lines}"));
    sandbox.write(&format!("{folder}/edges.csv"), "src,dst\nn0,n1\n");
}

#[test]
fn trees_see_a_rare_amount_and_take_a_blank_for_the_usual_value() {
    let sandbox = Sandbox::new();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    write_nodes(&sandbox, "data", "label,chargeback,noise", 20_000, |row| {
        let chargeback = if row % 200 == 0 { random.random_range(5.0..500.0) } else { 0.0 };
        format!("{},{chargeback},{}", u8::from(row % 200 == 0 && row % 1800 > 0), random.random::<f32>())
    });
    write_nodes(&sandbox, "later", "chargeback,noise", 5, |row| {
        format!("{},0.5", ["0", "0", "80", "", "0"][row])
    });
    for model in ["trees", "auto"] {
        let run = sandbox.json(&format!("train data --model {model} --epochs 60"));
        assert!(run["test"]["auprc"].as_f64().unwrap() > 0.7, "{model}: {run}");
        sandbox.run("export data --out model");
        assert_eq!(column(&sandbox, "later --from model", "id"), ["n2"]);
    }
    sandbox.run("export data --run 1 --out model");
    let later = scores(&sandbox, "later --from model");
    assert_eq!(later[3].1, later[4].1);
}

#[test]
fn a_column_that_gives_the_label_away_over_many_values_is_left_out() {
    let sandbox = Sandbox::new();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    write_nodes(&sandbox, "data", "label,kind,scenario,country", 3000, |_| {
        let is_fraud = random.random_bool(0.04);
        let kind = if is_fraud { 2 * random.random_range(0..17) } else { 2 * random.random_range(0..11) + 1 };
        let country = random.random_range(0..if is_fraud { 3 } else { 30 });
        format!("{},kind {kind},{kind},land {country}", u8::from(is_fraud))
    });
    assert_eq!(sandbox.json("train data --model bayes")["left_out"].to_string(), r#"["kind","scenario"]"#);
}

#[test]
fn where_labelled_rows_are_unlike_the_rest_the_rest_is_learned_from_too() {
    let sandbox = Sandbox::new();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    // The labelled honest rows are all old. Ordinary rows are as young as fraud, which alone is also greedy.
    let is_hidden_fraud = |row: usize| (400..430).contains(&row);
    write_nodes(&sandbox, "data", "label,tenure,greed", 6000, |row| {
        let (label, tenure, greed) = match row {
            0..200 => ("1", 0.0, 4.0),
            200..400 => ("0", 3.0, 3.0),
            _ => ("", 0.0, if is_hidden_fraud(row) { 4.0 } else { 0.0 }),
        };
        format!(
            "{label},{},{}",
            tenure + random.random_range(0.0..3.2),
            greed + random.random_range(0.0..3.0)
        )
    });
    for model in ["trees", "auto"] {
        let output = sandbox.output(&format!("train data --model {model} --epochs 100 --json"));
        assert_has(&String::from_utf8(output.stderr).unwrap(), &["unlike the rest"]);
        let run: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(run["test"]["auprc"].as_f64().unwrap() > 0.9, "{model}");
        let flagged = column(&sandbox, "data --where 'label = unknown'", "id");
        let found = flagged.iter().filter(|id| is_hidden_fraud(id[1..].parse().unwrap())).count();
        assert!(found >= 20 && flagged.len() < 60, "{model}: {found} of {}", flagged.len());
    }
}

#[test]
fn a_threshold_that_would_flood_the_queue_is_set_for_the_unlabelled_rows() {
    let sandbox = Sandbox::new();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    // Fraud is a minority at every risk, so no score is high. Half of the unlabelled rows have a middling risk.
    write_nodes(&sandbox, "data", "label,risk", 20_000, |row| {
        if row >= 8000 {
            return format!(",{}", row % 2);
        }
        let risk = [0, 0, 0, 0, 0, 0, 0, 1, 1, 2][row % 10];
        format!("{},{risk}", u8::from(random.random_bool([0.01, 0.35, 0.42][risk])))
    });
    let output = sandbox.output("train data --model trees --epochs 100");
    assert_has(&String::from_utf8(output.stderr).unwrap(), &["unlabelled rows counted as honest"]);
    assert_eq!(column(&sandbox, "data --where 'label = unknown'", "id").len(), 0);
    assert_eq!(column(&sandbox, "data --known --where 'risk = 2'", "id").len(), 800);
}

#[test]
fn a_handful_of_labels_does_not_flag_half_of_all_rows() {
    let sandbox = Sandbox::new();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    write_nodes(&sandbox, "data", "label,first,second", 10_000, |row| {
        let label = if row < 36 { ["1", "0", "0", "0", "0"][row % 5] } else { "" };
        let lean = if label == "1" {
            0.3
        } else if label == "0" {
            -0.6
        } else {
            0.0
        };
        format!("{label},{},{}", lean + random.random::<f32>(), lean + random.random::<f32>())
    });
    sandbox.run("train data --model trees");
    assert!(column(&sandbox, "data --where 'label = unknown'", "id").len() <= 2500);
}
