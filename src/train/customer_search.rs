//! Searches the training rows for a combination of columns that identifies a customer.
//!
//! A good key is one whose earlier frauds predict its later ones. A beam search adds one part at a time.

use std::ops::Range;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::split::Split;
use crate::data::{Entity, Ledger, Part, TransferId, mix};

/// The latest training rows are searched.
const MOST_ROWS: usize = 60_000;
const LEAST_FRAUDS: usize = 30;
const BEAM: usize = 3;
const MOST_PARTS: usize = 4;
/// After the first part has been tried with all others, only so many of those are tried again.
const PROMISING_PARTS: usize = 12;
/// A key's share of fraud starts from the overall share, with the weight of so many rows.
const PRIOR_ROWS: f32 = 5.0;
/// A second part must raise the gain by this share and these nats. Among hundreds, chance alone gives a few.
const LEAST_RISE: (f32, f32) = (0.2, 20.0);
const BLANK: u32 = u32::MAX;

/// A key, and the nats by which its history predicts the training labels better than the overall share does.
#[derive(Clone)]
pub struct FoundKey {
    pub entity: Entity,
    pub gain: f32,
}

/// The best key of one part, of two, and so on while a further part helps. Empty unless a combination is clearly best.
#[tracing::instrument(name = "search_customer", skip_all)]
pub fn search(ledger: &Ledger, split: &Split, parts: &[Part], day: f64) -> Vec<FoundKey> {
    let rows = SearchedRows::new(ledger, split, day);
    if rows.fraud.iter().filter(|&&fraud| fraud).count() < LEAST_FRAUDS {
        return Vec::new();
    }
    let singles =
        Vec::from_par_iter(parts.par_iter().filter_map(|part| rows.of_entity(ledger, &part.clone().into())));
    let mut promising = Vec::from_iter(&singles);
    let mut beam = best_of(singles.clone());
    let mut found = Vec::from_iter(beam.first().map(|best| best.key.clone()));
    while let Some(best) = found.last().filter(|_| found.len() < MOST_PARTS) {
        if promising.len() > PROMISING_PARTS {
            let gains =
                Vec::from_par_iter(promising.par_iter().map(|part| rows.joined(&beam[0], part).key.gain));
            let mut ranked = Vec::from_iter(gains.into_iter().zip(promising));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            promising = ranked.into_iter().take(PROMISING_PARTS).map(|(_, part)| part).collect();
        }
        let pairs =
            Vec::from_iter(beam.iter().flat_map(|key| promising.iter().map(move |&part| (key, part))));
        let new = pairs.par_iter().filter(|(key, part)| !key.key.entity.is_within(&part.key.entity));
        beam = best_of(new.map(|(key, part)| rows.joined(key, part)).collect());
        let least =
            if found.len() == 1 { best.gain * (1.0 + LEAST_RISE.0) + LEAST_RISE.1 } else { best.gain };
        match beam.first().filter(|next| next.key.gain > least) {
            Some(next) => found.push(next.key.clone()),
            None => break,
        }
    }
    if found.len() > 1 { found } else { Vec::new() }
}

/// For each kind, the nats by which a row's label follows from those of the earlier rows that name the same entity.
pub fn clustering(ledger: &Ledger, split: &Split, kinds: &[&Entity]) -> Vec<f32> {
    let rows = SearchedRows::new(ledger, split, 0.0);
    kinds.par_iter().map(|&kind| rows.of_entity(ledger, kind).map_or(0.0, |found| found.key.gain)).collect()
}

#[derive(Clone)]
struct Candidate {
    key: FoundKey,
    /// For each searched row, a number below their count, or [`BLANK`].
    codes: Vec<u32>,
}

/// The best first. Of equals, that with the first name, so that the order of the columns does not matter.
fn best_of(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates
        .sort_by(|a, b| b.key.gain.total_cmp(&a.key.gain).then_with(|| a.key.entity.cmp(&b.key.entity)));
    candidates.dedup_by(|a, b| a.key.entity == b.key.entity);
    candidates.truncate(BEAM);
    candidates
}

struct SearchedRows {
    transfers: Vec<TransferId>,
    fraud: Vec<bool>,
    /// For each row, those that have become a day old since the row before it.
    matured: Vec<Range<usize>>,
    fraud_share: f32,
}

impl SearchedRows {
    fn new(ledger: &Ledger, split: &Split, day: f64) -> Self {
        let nodes = &split.train[split.train.len().saturating_sub(MOST_ROWS)..];
        let transfers = Vec::from_iter(nodes.iter().map(|&node| TransferId::of_node(node)));
        let fraud = Vec::from_iter(nodes.iter().map(|&node| split.is_fraud(node)));
        let mut end = 0;
        let matured = |&transfer: &TransferId| {
            let start = end;
            while ledger.moment(transfers[end]) <= ledger.moment(transfer) - day && transfers[end] < transfer
            {
                end += 1;
            }
            start..end
        };
        let matured = transfers.iter().map(matured).collect();
        let fraud_share = fraud.iter().filter(|&&fraud| fraud).count() as f32 / fraud.len() as f32;
        Self { transfers, fraud, matured, fraud_share }
    }

    fn of_entity(&self, ledger: &Ledger, entity: &Entity) -> Option<Candidate> {
        let cells = entity.cells(ledger)?;
        Some(self.candidate(entity.clone(), self.transfers.iter().map(|&transfer| cells.identity(transfer))))
    }

    fn joined(&self, first: &Candidate, second: &Candidate) -> Candidate {
        let both =
            |(&a, &b): (&u32, &u32)| (a != BLANK && b != BLANK).then(|| mix(u64::from(a) << 32, b.into()));
        self.candidate(
            first.key.entity.with(&second.key.entity),
            first.codes.iter().zip(&second.codes).map(both),
        )
    }

    fn candidate(&self, entity: Entity, identities: impl Iterator<Item = Option<u64>>) -> Candidate {
        let mut numbers: HashMap<u64, u32> = HashMap::with_capacity(self.transfers.len() / 2);
        let mut number = |identity: u64| {
            let next = numbers.len() as u32;
            *numbers.entry(identity).or_insert(next)
        };
        let codes = Vec::from_iter(identities.map(|identity| identity.map_or(BLANK, &mut number)));
        Candidate { key: FoundKey { entity, gain: self.gain(&codes, numbers.len()) }, codes }
    }

    fn gain(&self, codes: &[u32], values: usize) -> f32 {
        // Each key's rows and frauds so far.
        let mut counts = vec![[0.0f32; 2]; values];
        let mut gain = 0.0;
        for (row, matured) in self.matured.iter().enumerate() {
            for earlier in matured.clone() {
                if let Some([rows, frauds]) = counts.get_mut(codes[earlier] as usize) {
                    *rows += 1.0;
                    *frauds += f32::from(self.fraud[earlier]);
                }
            }
            if let Some([rows, frauds]) = counts.get(codes[row] as usize).filter(|[rows, _]| *rows > 0.0) {
                let share = (frauds + PRIOR_ROWS * self.fraud_share) / (rows + PRIOR_ROWS);
                let ratio = if self.fraud[row] {
                    share / self.fraud_share
                } else {
                    (1.0 - share) / (1.0 - self.fraud_share)
                };
                gain += ratio.ln();
            }
        }
        gain
    }
}
