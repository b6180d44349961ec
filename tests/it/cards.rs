//! A synthetic card ledger with a model, to which tests add the next payments.

use txlens::internals::read::demo::Payments;

use crate::support::Sandbox;

pub const HEADER: &str = "transaction_id,time,customer,merchant,amount,is_fraud\n";
pub const FILE: &str = "cards/1.csv";
const PLANNED: usize = 20_000;

pub struct Cards {
    pub sandbox: Sandbox,
    payments: Payments,
}

impl Cards {
    /// 18,000 payments, of which the last 2,000 have no label yet.
    pub fn trained(model: &str) -> Self {
        let mut cards = Self { sandbox: Sandbox::new(), payments: Payments::new(PLANNED, 1) };
        let rows = cards.next(16_000, true) + &cards.next(2000, false);
        cards.sandbox.write(FILE, format!("{HEADER}{rows}"));
        cards.sandbox.run(&format!("train cards --model {model} --epochs 25"));
        cards
    }

    pub fn next(&mut self, count: usize, with_labels: bool) -> String {
        self.payments.by_ref().take(count).map(|payment| payment.csv_line(with_labels)).collect()
    }

    pub fn grow(&mut self, count: usize) {
        let rows = self.next(count, false);
        self.sandbox.append(FILE, &rows);
    }

    pub fn open_ids(&self) -> Vec<String> {
        crate::support::rows(&self.sandbox.run("flagged cards"))
            .into_iter()
            .map(|row| row["id"].clone())
            .collect()
    }
}
