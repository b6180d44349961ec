//! What the demo's payments name beside their parties, and the fraud that shows in it.
//!
//! Honest people share things too: a family its tablet and its address, and everybody a carrier's few addresses.
//! They also buy new phones, and new customers come. A thief uses an old account from a new device. A card tester
//! tries many cards with small amounts, and most are declined. A ring opens fresh accounts behind one device and mailbox.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::ledger::Payment;
use crate::data::{DAY, mix};

/// A dispute comes within this time, and then a payment without one counts as honest.
pub const LONGEST_DISPUTE: f64 = 10.0 * DAY;
const SHORTEST_DISPUTE: f64 = 2.0 * DAY;
const NEWCOMERS_A_PAYMENT: f64 = 0.008;
const TESTERS_A_PAYMENT: f64 = 0.0002;
const RINGS_A_PAYMENT: f64 = 0.0004;
/// Of so many groups of three customers, one is a family.
const FAMILY_ONE_IN: u64 = 4;
const CARRIER_ADDRESSES: u8 = 6;
const PHONE_LIFE: f64 = 200.0 * DAY;
const HONEST_DECLINES: f64 = 0.03;
const DOMAINS: [&str; 4] = ["mail.example", "post.example", "inbox.example", "web.example"];

/// The names of things are numbers here, and are spelled when they are written.
#[derive(Clone, Copy)]
pub struct Details {
    card: u64,
    device: u64,
    address: Ipv4Addr,
    mailbox: u64,
    /// What follows a `+` in the mail address, unless it is 0.
    tag: u64,
    is_declined: bool,
    /// How long after the payment it is disputed, if it is fraud.
    pub dispute_lag: f64,
}

impl Details {
    pub const COLUMNS: [&str; 5] = ["card_fingerprint", "device", "ip", "email", "status"];

    pub fn cell(&self, column: usize) -> String {
        let short = |name: u64| format!("{:010x}", name >> 24);
        match column {
            0 => format!("fp_{}", short(self.card)),
            1 => format!("dev_{}", short(self.device)),
            2 => self.address.to_string(),
            3 => {
                let tag = if self.tag == 0 { String::new() } else { format!("+{}", self.tag) };
                format!("u{}{tag}@{}", short(self.mailbox), DOMAINS[self.mailbox as usize % DOMAINS.len()])
            }
            _ => if self.is_declined { "declined" } else { "paid" }.to_owned(),
        }
    }
}

#[derive(Clone, Copy)]
enum Thing {
    Card,
    Phone,
    Tablet,
    Home,
    Mailbox,
    Family,
    Thief,
}

#[derive(Clone)]
pub struct Scenes {
    seed: u64,
    random: Pcg64Mcg,
    shops: u64,
    /// The time between two payments.
    gap: f64,
    next_customer: u64,
    /// The payments of the scenes that have begun, by the number from which each is due and then as they were staged.
    staged: BTreeMap<(u64, u64), Payment>,
    staged_so_far: u64,
}

impl Scenes {
    pub fn new(seed: u64, customers: u64, shops: u64, gap: f64) -> Self {
        let random = Pcg64Mcg::seed_from_u64(!seed);
        Self { seed, random, shops, gap, next_customer: customers, staged: BTreeMap::new(), staged_so_far: 0 }
    }

    /// The payment with this number, if a scene has one. Now and then a scene begins.
    pub fn due(&mut self, id: u64, time: f64) -> Option<Payment> {
        if self.random.random_bool(NEWCOMERS_A_PAYMENT) {
            self.stage_newcomer(id, time);
        }
        if self.random.random_bool(TESTERS_A_PAYMENT) {
            self.stage_card_testing(id, time);
        }
        if self.random.random_bool(RINGS_A_PAYMENT) {
            self.stage_ring(id, time);
        }
        let first = self.staged.first_entry().filter(|first| first.key().0 <= id)?;
        Some(Payment { id, time, ..first.remove() })
    }

    /// For a payment of one of the usual customers.
    pub fn details_of(&mut self, payment: &Payment, is_theft: bool) -> Details {
        let own = self.usual_details(payment.customer, payment.time);
        if !is_theft {
            return own;
        }
        let thief = self.name(Thing::Thief, mix(payment.customer, (payment.time / LONGEST_DISPUTE) as u64));
        Details {
            device: thief,
            address: home_address(thief),
            is_declined: self.random.random_bool(0.15),
            ..own
        }
    }

    fn name(&self, thing: Thing, owner: u64) -> u64 {
        mix(mix(self.seed, thing as u64), owner)
    }

    fn usual_details(&mut self, customer: u64, time: f64) -> Details {
        let is_in_family = self.name(Thing::Family, customer / 3).is_multiple_of(FAMILY_ONE_IN);
        let household = if is_in_family { customer / 3 * 3 } else { customer };
        let phones = self.name(Thing::Phone, customer);
        let phone = mix(phones, (time / PHONE_LIFE + (phones % 100) as f64 / 100.0) as u64);
        let home = home_address(self.name(Thing::Home, household));
        let (device, address) = match self.random.random_range(0..100) {
            0..45 => (phone, home),
            45..70 => (phone, Ipv4Addr::new(100, 64, 0, self.random.random_range(1..=CARRIER_ADDRESSES))),
            70..98 => (self.name(Thing::Tablet, household), home),
            // On a journey, from a borrowed computer.
            _ => (self.random.random(), home_address(self.random.random())),
        };
        let payer = if self.random.random_bool(0.2) { household } else { customer };
        Details {
            card: self.name(Thing::Card, payer),
            device,
            address,
            mailbox: self.name(Thing::Mailbox, customer),
            tag: 0,
            is_declined: self.random.random_bool(HONEST_DECLINES),
            dispute_lag: self.random.random_range(SHORTEST_DISPUTE..LONGEST_DISPUTE).floor(),
        }
    }

    /// An honest first payment of a new account.
    fn new_account(&mut self, time: f64) -> (Payment, Details) {
        let customer = self.next_customer;
        self.next_customer += 1;
        let shop = self.random.random_range(0..self.shops);
        let payment = Payment { id: 0, time, customer, shop, amount: 0.0, is_fraud: false, details: None };
        (payment, self.usual_details(customer, time))
    }

    fn stage(&mut self, due: u64, payment: Payment, details: Details, cents: std::ops::Range<u32>) {
        let amount = f64::from(self.random.random_range(cents)) / 100.0;
        self.staged.insert((due, self.staged_so_far), Payment { amount, details: Some(details), ..payment });
        self.staged_so_far += 1;
    }

    /// The number of a payment that comes within so many days of this one.
    fn within(&mut self, id: u64, days: f64) -> u64 {
        id + self.random.random_range(0..=(days * DAY / self.gap) as u64)
    }

    fn stage_newcomer(&mut self, id: u64, time: f64) {
        let (payment, _) = self.new_account(time);
        for _ in 0..self.random.random_range(1..4) {
            let (due, details) = (self.within(id, 5.0), self.usual_details(payment.customer, time));
            self.stage(due, payment, details, 300..20_000);
        }
    }

    fn stage_card_testing(&mut self, id: u64, time: f64) {
        let (payment, own) = self.new_account(time);
        for attempt in 0..self.random.random_range(10..30) {
            let details =
                Details { card: self.random.random(), is_declined: self.random.random_bool(0.75), ..own };
            self.stage(id + 2 * attempt, Payment { is_fraud: true, ..payment }, details, 100..500);
        }
    }

    fn stage_ring(&mut self, id: u64, time: f64) {
        let (device, mailbox) = self.random.random();
        for tag in 1..self.random.random_range(5..11) {
            let (payment, own) = self.new_account(time);
            for _ in 0..self.random.random_range(1..4) {
                let due = self.within(id, 3.0);
                let details = Details { device, mailbox, tag, address: home_address(device), ..own };
                self.stage(due, Payment { is_fraud: true, ..payment }, details, 6000..26_000);
            }
        }
    }
}

fn home_address(name: u64) -> Ipv4Addr {
    let [second, third, fourth, ..] = name.to_le_bytes();
    Ipv4Addr::new(10, second, third, fourth.clamp(1, 254))
}
