//! Settles the currency of a ledger's totals, and the rates into it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use hashbrown::HashMap;

use super::Proposer;
use crate::read::notes::Notes;
use crate::read::setting::Setting;
use crate::statistics::median;
use crate::text::cut;

impl Proposer<'_> {
    /// `present` are the rows' currencies, the commonest first.
    pub fn settle_rates(
        &mut self,
        present: &[&str],
        exchanges: &[Exchange],
        path: &str,
        notes: &mut Notes,
    ) -> Result<()> {
        let given = self.edits().get(Setting::Rates);
        let mapping = &mut self.mapping;
        if present.is_empty() {
            let has_none = mapping
                .ledgers()
                .all(|table| table.amount.get().is_none_or(|amount| amount.currency.is_absent()));
            if given.is_some() && !has_none {
                bail!(
                    "{path}: --rates cannot be applied, since no currency is named; give --currency COLUMN, or `--currency none`"
                );
            }
            // Amounts that name no currency stay those of the features when one that does arrives.
            mapping.currency.get_or_insert_default();
            return Ok(());
        }
        if let Some(given) = given {
            let (base, rates) = named_rates(given, present)?;
            let is_unused =
                |unit: &&String| **unit != base && !present.iter().any(|own| own.eq_ignore_ascii_case(unit));
            let unused = Vec::from_iter(rates.keys().filter(is_unused).map(String::as_str));
            if !unused.is_empty() {
                notes.notice(
                    "unused rates",
                    format!(
                        "no transfer is in {}; the data's currencies are {}",
                        unused.join(" or "),
                        cut(&present.join(", "), 200)
                    ),
                );
            }
            (mapping.currency, mapping.rates) = (Some(base), rates);
        }
        // The saved currency holds even in a day's file that has none of it, as long as a rate leads there.
        let is_reached = |base: &String| {
            present
                .iter()
                .any(|unit| unit == base || mapping.rates.keys().any(|own| own.eq_ignore_ascii_case(unit)))
        };
        // A few new rows may all be in other currencies.
        let is_part = self.is_piece || self.access.since.is_some();
        if !is_part && !mapping.currency.as_ref().is_some_and(is_reached) {
            (mapping.currency, mapping.rates) = (Some(present[0].to_owned()), BTreeMap::new());
        }
        let base = mapping.currency.clone().unwrap_or_default();
        mapping.rates.remove(&base);
        let mut seen: HashMap<&str, Vec<f64>> = HashMap::new();
        for Exchange { from, to, rate } in exchanges.iter().filter(|_| given.is_none() && !self.is_piece) {
            let (unit, rate) = if *to == base { (from, *rate) } else { (to, 1.0 / rate) };
            if (*from == base) != (*to == base) && !unit.is_empty() && rate.is_normal() && rate > 0.0 {
                seen.entry(unit).or_default().push(rate);
            }
        }
        seen.into_iter().for_each(|(unit, rates)| {
            _ = mapping.rates.entry(unit.to_owned()).or_insert_with(|| median(rates))
        });
        Ok(())
    }
}

/// A transfer that arrived in another currency, of which one unit that was sent bought so many.
pub struct Exchange {
    pub from: String,
    pub to: String,
    pub rate: f64,
}

/// `EUR=1.08,JPY=0.0067`, and the currency that those are in: the one worth 1, or else the commonest that is not named.
fn named_rates(given: &str, present: &[&str]) -> Result<(String, BTreeMap<String, f64>)> {
    // A token's name holds its contract, in lower case.
    let spell = |unit: &str| {
        present
            .iter()
            .find(|own| own.eq_ignore_ascii_case(unit))
            .map_or(unit.to_uppercase(), |own| (*own).to_owned())
    };
    let rate = |pair: &str| {
        let (unit, rate) = pair.rsplit_once('=')?;
        Some((
            spell(unit.trim()),
            rate.trim().parse().ok().filter(|rate: &f64| rate.is_normal() && *rate > 0.0)?,
        ))
    };
    let rates: Vec<(String, f64)> = given.split(',').map(rate).collect::<Option<_>>().with_context(|| {
        format!("--rates {given:?}: currencies and numbers above 0 are expected, as in USD=1,JPY=0.0067")
    })?;
    let unnamed =
        present.iter().copied().find(|unit| !unit.is_empty() && rates.iter().all(|(named, _)| named != unit));
    let base = rates.iter().find(|(_, rate)| *rate == 1.0).map(|(unit, _)| unit.as_str()).or(unnamed);
    let base =
        base.with_context(|| format!("--rates {given:?}: add the currency that these are in, as in USD=1"))?;
    Ok((base.to_owned(), rates.iter().cloned().collect()))
}
