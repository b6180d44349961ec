//! Counts and sums over each party's recent transfers, for rules. The windows are those of the features.

use super::Window;
use super::feature::WINDOW_DAYS;
use super::windows::Sums;
use crate::data::AccountId;

pub struct PartyWindows {
    window: Window,
    day: f64,
    by_party: Vec<Sums<1>>,
}

impl PartyWindows {
    /// `day` is its length on the ledger's clock.
    pub fn new(window: Window, day: f64) -> Self {
        Self { window, day, by_party: Vec::new() }
    }

    /// Takes a party's next transfer, which adds `value` if it has one, and gives the sum within the window up to it.
    pub fn advance(&mut self, party: AccountId, time: f64, value: Option<f64>) -> f64 {
        if party.index() >= self.by_party.len() {
            self.by_party.resize(party.index() + 1, Sums::default());
        }
        let sums = &mut self.by_party[party.index()];
        sums.slide(&WINDOW_DAYS.map(|days| time - days * self.day));
        if let Some(value) = value {
            sums.add(Some(time).filter(|time| !time.is_nan() && self.window != Window::All), [value]);
        }
        if time.is_nan() && self.window != Window::All { 0.0 } else { sums.within(self.window)[0] }
    }
}

impl Window {
    /// That of this many days, if there is one.
    pub fn of_days(days: f64) -> Option<Self> {
        let place = WINDOW_DAYS.iter().position(|own| (own - days).abs() < 1e-9)?;
        Some([Self::Hour, Self::Day, Self::Week, Self::Month][place])
    }
}
