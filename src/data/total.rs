//! A sum of money that may be in several currencies.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Movement;
use crate::text::amount;

const MOST_SHOWN: usize = 6;

/// By currency. The empty name stands for amounts that have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Total(BTreeMap<String, CurrencyTotal>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
struct CurrencyTotal {
    amount: f64,
    #[serde(skip)]
    transfers: usize,
}

/// What no rate converts is summed in its own currency.
impl<'a> FromIterator<Movement<'a>> for Total {
    fn from_iter<Movements: IntoIterator<Item = Movement<'a>>>(movements: Movements) -> Self {
        let mut total = Self::default();
        // Nearly all are in the common currency, which spares looking it up for each.
        let mut common = CurrencyTotal::default();
        let mut common_currency = "";
        for Movement { amount, currency, lacks_rate, .. } in movements {
            let Some(amount) = amount else { continue };
            if lacks_rate {
                total.add(currency, CurrencyTotal { amount, transfers: 1 });
            } else {
                common.amount += amount;
                common.transfers += 1;
                common_currency = currency;
            }
        }
        if common.transfers > 0 {
            total.add(common_currency, common);
        }
        total
    }
}

impl Total {
    fn add(&mut self, currency: &str, more: CurrencyTotal) {
        let sum = self.0.entry(currency.to_owned()).or_default();
        sum.amount += more.amount;
        sum.transfers += more.transfers;
    }

    pub fn add_movement(&mut self, movement: Movement) {
        if let Some(amount) = movement.amount {
            self.add(movement.currency, CurrencyTotal { amount, transfers: 1 });
        }
    }

    pub fn add_total(&mut self, other: &Self) {
        other.0.iter().for_each(|(currency, sum)| self.add(currency, *sum));
    }

    /// In no currency does it fall below zero.
    pub fn less(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        for (currency, sum) in &mut rest.0 {
            sum.amount = (sum.amount - other.0.get(currency).map_or(0.0, |own| own.amount)).max(0.0);
        }
        rest
    }

    /// Takes the larger sum in each currency.
    pub fn raise_to(&mut self, other: &Self) {
        for (currency, least) in &other.0 {
            let sum = self.0.entry(currency.clone()).or_insert(*least);
            sum.amount = sum.amount.max(least.amount);
        }
    }

    /// `None` if there are several, or no money at all.
    pub fn in_one_currency(&self) -> Option<(&str, f64)> {
        self.in_commonest_currency().filter(|_| self.0.len() == 1)
    }

    pub fn in_commonest_currency(&self) -> Option<(&str, f64)> {
        let (currency, sum) = self.0.iter().max_by_key(|(_, sum)| sum.transfers)?;
        Some((currency, sum.amount))
    }

    /// Without the digits that adding has left in sums of 1 or more.
    pub fn rounded_to_cents(mut self) -> Self {
        self.0
            .values_mut()
            .filter(|sum| sum.amount.abs() >= 1.0)
            .for_each(|sum| sum.amount = (sum.amount * 100.0).round() / 100.0);
        self
    }

    /// Without the fractions of large sums, for a line that is read at a glance.
    pub fn rounded(mut self) -> Self {
        for sum in self.0.values_mut() {
            let grain = match sum.amount.abs() {
                1000.0.. => 1.0,
                1.0.. => 100.0,
                _ => continue,
            };
            sum.amount = (sum.amount * grain).round() / grain;
        }
        self
    }
}

/// `85 ETH + 1,500.50 USDT`, with the commonest currency first.
impl fmt::Display for Total {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut sums: Vec<(&String, &CurrencyTotal)> = self.0.iter().collect();
        sums.sort_by_key(|(_, sum)| std::cmp::Reverse(sum.transfers));
        let show = |(currency, sum): &(&String, &CurrencyTotal)| match currency.as_str() {
            "" if sums.len() > 1 => format!("{} in no currency", amount(sum.amount)),
            "" => amount(sum.amount),
            _ => format!("{} {currency}", amount(sum.amount)),
        };
        let mut parts: Vec<String> = sums.iter().take(MOST_SHOWN).map(show).collect();
        parts.extend(
            (sums.len() > MOST_SHOWN).then(|| format!("sums in {} more currencies", sums.len() - MOST_SHOWN)),
        );
        out.write_str(&if parts.is_empty() { "0".to_owned() } else { parts.join(" + ") })
    }
}
