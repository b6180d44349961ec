//! Ledgers in time: what a score may know, which model is in use, and the defaults.

mod accounts;
mod defaults;
mod in_use;
mod transfers;

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::{Sandbox, rows};

const START: i64 = 1_704_067_200;
const DAY: i64 = 86_400;

fn moment(seconds: i64) -> String {
    chrono::DateTime::from_timestamp(START + seconds, 0).unwrap().format("%Y-%m-%d %H:%M:%S").to_string()
}

#[derive(Clone, Debug)]
pub struct Payment {
    /// Seconds from the start.
    time: i64,
    sender: String,
    receiver: String,
    amount: u32,
    label: Option<bool>,
}

/// Sixty days of payments. Large amounts are fraud, and so is all that a shop takes while it is hacked.
/// Some people also pay each other.
pub fn payments(count: usize, seed: u64) -> Vec<Payment> {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let payment = |row: usize| {
        let time = 60 * DAY * row as i64 / count as i64 / 3600 * 3600;
        let shop = random.random_range(0..40);
        let is_hacked = shop < 12 && (shop * 5 - 5..shop * 5 + 10).contains(&(time / DAY));
        let amount = if random.random_bool(0.02) {
            random.random_range(400..900)
        } else {
            random.random_range(5..200)
        };
        Payment {
            time,
            sender: format!("card{}", random.random_range(0..60)),
            receiver: if shop < 34 { format!("shop{shop}") } else { format!("card{shop}") },
            amount,
            label: Some(is_hacked || amount >= 400),
        }
    };
    (0..count).map(payment).collect()
}

/// Without ids, so that they are made from the rows.
pub fn csv(payments: &[Payment]) -> String {
    let line = |Payment { time, sender, receiver, amount, label }: &Payment| {
        let label = label.map_or(String::new(), |fraud| u8::from(fraud).to_string());
        format!(
            "{},{sender},{receiver},{amount},{},{label}\n",
            moment(*time),
            ["web", "till"][*amount as usize % 2]
        )
    };
    "time,from,to,amount,channel,is_fraud\n".to_owned() + &payments.iter().map(line).collect::<String>()
}

/// In the order of the rows.
fn scores(sandbox: &Sandbox, arguments: &str) -> Vec<(String, f32)> {
    let found = rows(&sandbox.run(&format!("score {arguments}")));
    assert!(!found.is_empty());
    found.into_iter().map(|row| (row["id"].clone(), row["score"].parse().unwrap())).collect()
}

/// How many rows of `before` have another score in `after`, which must hold them all. A network's last digit
/// depends on the size of its batch.
#[track_caller]
fn changed(before: &[(String, f32)], after: &[(String, f32)]) -> usize {
    let after: BTreeMap<&str, f32> = after.iter().map(|(id, score)| (id.as_str(), *score)).collect();
    before.iter().filter(|(id, score)| (after[id.as_str()] - score).abs() > 1e-5).count()
}

fn append(sandbox: &Sandbox, file: &str, line: &str) {
    sandbox.write(file, sandbox.read(file) + line + "\n");
}

fn column(sandbox: &Sandbox, arguments: &str, name: &str) -> Vec<String> {
    rows(&sandbox.run(&format!("flagged {arguments} --columns {name}")))
        .into_iter()
        .map(|row| row[name].clone())
        .collect()
}
