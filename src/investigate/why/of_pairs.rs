//! Statements that set two kinds of entity against each other: how many customers share a device, and how well one knows it.

use hashbrown::HashSet;

use super::history::History;
use super::peers::Usual;
use super::statement::{AGE, Narrator, PACE, SHARING, Statement};
use crate::data::Entity;
use crate::features::history::{HistoryFeature, Orientation, Statistic, Window};
use crate::features::sentences::{Unit, how_many};
use crate::text::count;

/// A history's rows, by the entities of another kind that they name.
struct Tally {
    rows: usize,
    /// The rows that name the transfer's own.
    together: usize,
    /// How many others they name.
    others: usize,
}

impl Narrator<'_> {
    fn tally(&self, history: &History, kind: &Entity) -> Option<Tally> {
        let earlier = self.earlier.as_ref()?;
        let cells = kind.cells(earlier.ledger)?;
        let rows = earlier.within(history.rows.as_ref()?, history.feature.window);
        let own = cells.identity(earlier.transfer);
        let named = rows.iter().filter_map(|&row| cells.identity(row));
        let (together, others): (Vec<u64>, Vec<u64>) = named.partition(|&one| Some(one) == own);
        Some(Tally {
            rows: rows.len(),
            together: together.len(),
            others: HashSet::<u64>::from_iter(others).len(),
        })
    }

    pub(super) fn of_two_kinds(&self, history: &History, kind: &Entity) -> Statement {
        let History { feature, column, within, .. } = history;
        let noun = self.words.noun(kind);
        let value = self.value(*column);
        let is_share = matches!(feature.statistic, Statistic::ShareOf(_));
        let is_sharing = *kind == self.words.customer;
        let counts = || self.usual(*column, Unit::Count);
        match self.tally(history, kind) {
            Some(Tally { others, .. }) if is_sharing => {
                let users = match others {
                    0 => format!("this {noun} alone"),
                    _ => how_many(others as f64, &format!("other {noun}")),
                };
                let usual = self.usual_sharing(feature, kind, others);
                history.says(SHARING, format!("had been used by {users}{within}")).against(usual)
            }
            Some(tally) if is_share => self.of_habit(history, kind, tally),
            // The share is smoothed, so that only its side of a half is sure.
            None if is_share => {
                let part = if value > 0.5 { "most" } else { "at most half" };
                let predicate = format!("had this {noun} in {part} of its earlier {}s", self.words.transfer);
                history.says_of_both(kind, AGE, predicate).obscure()
            }
            _ if is_sharing => history
                .says(SHARING, format!("had been used by {}{within}", how_many(value, &noun)))
                .against(counts()),
            // To have used one says only that it has paid.
            _ if value <= 1.0 => self.of_activity(history).unwrap_or_else(|| {
                history.says(PACE, format!("had used {}{within}", how_many(value, &noun))).obscure()
            }),
            _ => history
                .says_of_both(kind, "variety", format!("had used {}{within}", how_many(value, &noun)))
                .against(counts()),
        }
    }

    fn of_habit(&self, history: &History, kind: &Entity, tally: Tally) -> Statement {
        let noun = self.words.noun(kind);
        let transfer = self.words.transfer;
        let all = format!("its {} earlier {transfer}s", count(tally.rows));
        let predicate = match (tally.together, tally.rows) {
            (0, 1) => format!("had not used this {noun} in its one earlier {transfer}"),
            (_, 1) => format!("had used this {noun} in its one earlier {transfer}"),
            (0, _) => format!("had used this {noun} in none of {all}"),
            (together, _) => format!("had used this {noun} in {} of {all}", count(together)),
        };
        let is_habit = self.peers.share(|row| row[history.column] > 0.5) > 0.5;
        let habit = is_habit
            .then(|| Usual { text: "most keep to one".to_owned(), is_met: 2 * tally.together > tally.rows });
        let first_use = || self.how_often_new(&history.feature.key.with(kind), Orientation::Same);
        let usual = habit.or_else(|| first_use().filter(|_| tally.together == 0));
        history.says_of_both(kind, AGE, predicate).against(usual)
    }

    fn usual_sharing(&self, feature: &HistoryFeature, customer: &Entity, others: usize) -> Option<Usual> {
        let customers = self.sibling(feature, Statistic::Distinct(customer.clone()))?;
        let ever = HistoryFeature { window: Window::All, ..feature.clone() };
        let own_share = self.sibling(&ever, Statistic::ShareOf(customer.clone()));
        let is_unshared =
            |row: &[f32]| row[customers] <= 1.0 && own_share.is_none_or(|share| row[share] >= 0.5);
        let noun = self.words.noun(customer);
        if self.peers.share(is_unshared) > 0.5 * self.peers.share(|row| !row[customers].is_nan()) {
            return Some(Usual { text: "most have no other".to_owned(), is_met: others == 0 });
        }
        self.peers
            .typical(customers, self.row[customers], |median| format!("{} in all", how_many(median, &noun)))
    }
}
