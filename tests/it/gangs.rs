//! Generated payments in which fraud shows only in the device.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

pub struct Payment {
    pub customer: usize,
    pub device: usize,
    pub is_fraud: bool,
}

/// Each customer has a device. Now and then a gang's new device pays for eight customers in a row.
pub fn payments(rows: usize) -> Vec<Payment> {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    let payment = |row: usize| {
        let customer = random.random_range(0..900);
        let is_fraud = row % 200 >= 192;
        Payment { customer, device: if is_fraud { 1000 + row / 200 } else { customer }, is_fraud }
    };
    (0..rows).map(payment).collect()
}
