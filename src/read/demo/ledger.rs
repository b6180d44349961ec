//! A seeded, synthetic ledger of card payments that never ends.
//!
//! Each customer has a usual amount and a few usual shops. Now and then a card is stolen, and makes a burst of
//! large payments at strange shops; or a shop is taken over, and all its payments are fraud for some days.
//! `scenes` adds cards, devices and addresses, and the fraud that shows in those.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use twox_hash::XxHash3_64;

use super::scenes::{Details, Scenes};
use crate::data::DAY;

/// 2025-01-01.
const START: f64 = 1_735_689_600.0;
/// The planned number of payments takes this long.
const SPAN: f64 = 60.0 * DAY;
const PAYMENTS_A_CUSTOMER: usize = 60;
const CUSTOMERS_A_SHOP: u64 = 4;
const USUAL_SHOPS: u64 = 6;
const THEFTS_A_PAYMENT: f64 = 0.0012;
/// In any stretch of this length, one shop in so many is taken over.
const TAKEOVER: (f64, u64) = (12.0 * DAY, 250);

#[derive(Clone, Copy)]
pub struct Payment {
    pub(super) id: u64,
    pub(super) time: f64,
    pub(super) customer: u64,
    pub(super) shop: u64,
    pub(super) amount: f64,
    pub(super) is_fraud: bool,
    pub(super) details: Option<Details>,
}

#[derive(Clone)]
pub struct Payments {
    seed: u64,
    random: Pcg64Mcg,
    customers: u64,
    gap: f64,
    next: u64,
    /// The stolen cards, each with the number of its next payment and how many more it will make.
    stolen: VecDeque<(u64, u64, u32)>,
    scenes: Option<Scenes>,
}

impl Payments {
    /// `planned` sets the number of customers and the pace.
    pub fn new(planned: usize, seed: u64) -> Self {
        Self {
            seed,
            random: Pcg64Mcg::seed_from_u64(seed),
            customers: (planned / PAYMENTS_A_CUSTOMER).max(40) as u64,
            gap: SPAN / planned as f64,
            next: 0,
            stolen: VecDeque::new(),
            scenes: None,
        }
    }

    /// With each payment's card, device, addresses, status and dispute.
    pub fn with_details(self) -> Self {
        Self { scenes: Some(Scenes::new(self.seed, self.customers, self.shops(), self.gap)), ..self }
    }

    pub(super) fn has_details(&self) -> bool {
        self.scenes.is_some()
    }

    fn shops(&self) -> u64 {
        self.customers / CUSTOMERS_A_SHOP
    }

    pub fn time_of(&self, number: usize) -> f64 {
        (START + number as f64 * self.gap).floor()
    }

    /// A number that is always the same for the same words.
    fn trait_of(&self, words: [u64; 3]) -> u64 {
        XxHash3_64::oneshot_with_seed(self.seed, bytemuck::cast_slice(&words))
    }
}

impl Iterator for Payments {
    type Item = Payment;

    fn next(&mut self) -> Option<Payment> {
        let id = self.next;
        let time = self.time_of(self.next as usize);
        self.next += 1;
        if let Some(staged) = self.scenes.as_mut().and_then(|scenes| scenes.due(id, time)) {
            return Some(staged);
        }
        if self.random.random_bool(THEFTS_A_PAYMENT) {
            self.stolen.push_back((
                self.random.random_range(0..self.customers),
                id,
                self.random.random_range(2..7),
            ));
        }
        let theft = self.stolen.pop_front_if(|(_, due, _)| *due <= id);
        if let Some((card, _, more @ 1..)) = theft {
            self.stolen.push_back((card, id + self.random.random_range(5..120), more - 1));
        }
        let customer = theft.map_or_else(|| self.random.random_range(0..self.customers), |(card, ..)| card);
        let is_strange = theft.is_some() || self.random.random_bool(0.05);
        let which = if is_strange { self.random.random() } else { self.random.random_range(0..USUAL_SHOPS) };
        let shop = self.trait_of([0, customer, which]) % self.shops();

        let usual = 12.0 + (self.trait_of([1, customer, 0]) % 90) as f64;
        let factor = if theft.is_some() { self.random.random_range(2.0..7.0) } else { 1.0 };
        let spread: f64 = self.random.sample(StandardNormal);
        let amount = (100.0 * usual * factor * (0.4 * spread).exp()).round() / 100.0;
        let stretch =
            ((time - START) / TAKEOVER.0 + (self.trait_of([2, shop, 0]) % 100) as f64 / 100.0) as u64;
        let is_taken_over = self.trait_of([3, shop, stretch]).is_multiple_of(TAKEOVER.1);
        let is_fraud = theft.is_some() || is_taken_over;
        let payment = Payment { id, time, customer, shop, amount, is_fraud, details: None };
        let details = self.scenes.as_mut().map(|scenes| scenes.details_of(&payment, theft.is_some()));
        Some(Payment { details, ..payment })
    }
}
