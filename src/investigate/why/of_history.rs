//! Statements about the earlier transfers of a party or another entity: how many, how lately, and since when.

use super::history::{History, MADE, USED, family};
use super::peers::Usual;
use super::statement::{AGE, Narrator, PACE, Statement, Voice};
use crate::data::{Entity, Part, TransferId};
use crate::features::history::Orientation::{self, Same, Swapped};
use crate::features::history::{HistoryFeature, Series, Statistic, Window};
use crate::features::sentences::{Unit, how_many};

/// The evidence that all entities without a history have in common.
const NO_ROWS: u64 = 0;

impl Narrator<'_> {
    /// A column that is missing just where a row names no entity of this kind.
    fn count_of(&self, kind: &Entity) -> Option<usize> {
        self.column_where(|own| {
            own.history().is_some_and(|own| own.key == *kind && own.statistic == Statistic::Count)
        })
    }

    pub(super) fn of_history(&self, feature: &HistoryFeature, column: usize) -> Statement {
        use Statistic::*;
        let history = &self.history(feature, column);
        if let Some(statement) = self.of_blank(history).or_else(|| self.of_nothing_earlier(history)) {
            return statement;
        }
        let transfer = self.words.transfer;
        let value = self.value(column);
        let within = &history.within;
        match (&feature.statistic, &feature.series) {
            (_, Series::Marks(mark)) => self.of_mark(history, *mark),
            (AboveMean, _) => self.of_own_mean(history),
            (AmountToMean | AmountDeviation | AmountToLast | AmountToHonestMean, _) => {
                self.of_amount(history)
            }
            (statistic, _) if statistic.reads_labels() => self.of_labels(history),
            (Total | Mean | RecentMean | Spread | DistinctAmounts, _) => self.of_earlier_amounts(history),
            _ if value.is_nan() => {
                history.says(AGE, history.had(&format!("no dated {transfer}")) + " before")
            }
            (Count, _) if history.other == Some(Part::Amount.into()) => history
                .says("repeats", history.had(&how_many(value, transfer)))
                .against(self.usual(column, Unit::Count)),
            (Count, _) => history
                .says(PACE, history.had(&how_many(value, transfer)) + within)
                .against(self.usual(column, Unit::Count)),
            (Counterparties, _) => {
                let is_payer = history.verb == MADE;
                let noun = match feature.orientation {
                    Same if is_payer => self.words.receiver.as_str(),
                    Same => self.words.sender.as_str(),
                    Swapped => "account",
                };
                let noun = if ["sender", "receiver"].contains(&noun) { "account" } else { noun };
                let verb = if is_payer { "paid" } else { "been paid by" };
                history
                    .says(PACE, format!("had {verb} {}{within}", how_many(value, noun)))
                    .against(self.usual(column, Unit::Count))
            }
            (Distinct(kind) | ShareOf(kind), _) => self.of_two_kinds(history, kind),
            (SinceLast, _) => {
                let last = match history.verb {
                    USED => "was last used".to_owned(),
                    verb => format!("{verb} its previous {transfer}{}", history.narrowing),
                };
                let predicate = format!("{last} {} earlier", self.shown(column, Unit::Duration));
                history.says(PACE, predicate).against(self.usual_wait(column))
            }
            _ => self.of_first_row(history),
        }
    }

    fn usual_wait(&self, column: usize) -> Option<Usual> {
        match self.peers.share(|row| row[column].is_nan()) {
            0.5.. => Some(Usual { text: "most have no earlier one".to_owned(), is_met: false }),
            _ => self.usual(column, Unit::Duration),
        }
    }

    /// If the transfer names no entity of a kind that the feature needs.
    fn of_blank(&self, history: &History) -> Option<Statement> {
        let ledger = self.inputs.data.timed_rows().filter(|_| self.value(history.column).is_nan())?;
        let shared =
            if let Statistic::ShareOf(kind) = &history.feature.statistic { &kind.0[..] } else { &[] };
        let mut kinds = history.feature.key.0.iter().chain(shared).map(|part| Entity::from(part.clone()));
        let transfer = TransferId::of_node(self.node);
        let kind =
            kinds.find(|kind| kind.cells(ledger).is_some_and(|cells| cells.identity(transfer).is_none()))?;
        let noun = kind.columns().next().map_or("amount".to_owned(), |column| self.words.column_noun(column));
        let usual = self.count_of(&kind).and_then(|column| self.how_common(column));
        Some(Statement::new(family(&kind), "blank", "it", format!("names no {noun}")).against(usual))
    }

    /// All features of a history without rows say just that, and so do those that set it against another.
    fn of_nothing_earlier(&self, history: &History) -> Option<Statement> {
        let feature = history.feature;
        let earlier = self.earlier.as_ref()?;
        let transfer = self.words.transfer;
        let shared = if let Statistic::ShareOf(kind) = &feature.statistic { Some(kind) } else { None };
        let is_amount = |kind: &&Entity| kind.0 == [Part::Amount];
        let second = history.other.as_ref().or(shared).filter(|kind| !is_amount(kind));
        let mut kinds = [&history.owner].into_iter().chain(second.filter(|_| feature.orientation == Same));
        if let Some(kind) = kinds.find(|kind| earlier.rows(kind, feature.orientation).is_empty()) {
            return Some(self.of_newcomer(kind, feature.orientation));
        }
        let rows = history.rows.as_ref()?;
        if let Some(other) = second.filter(|_| rows.is_empty()) {
            let predicate = history.had(&format!("no {transfer}")) + " before";
            return Some(
                history
                    .says_of_both(other, AGE, predicate)
                    .against(self.how_often_new(&feature.key, feature.orientation)),
            );
        }
        let is_idle = !feature.statistic.reads_labels()
            && feature.window != Window::All
            && earlier.within(rows, feature.window).is_empty();
        is_idle.then(|| self.of_activity(history)).flatten()
    }

    /// Just how many rows a history has in its window, for a feature that says no more than that.
    pub(super) fn of_activity(&self, history: &History) -> Option<Statement> {
        let rows = self.earlier.as_ref()?.within(history.rows.as_ref()?, history.feature.window);
        let all = HistoryFeature { series: Series::Amounts, ..history.feature.clone() };
        let usual = self.sibling(&all, Statistic::Count).and_then(|counts| self.usual(counts, Unit::Count));
        let predicate = history.had(&how_many(rows.len() as f64, self.words.transfer)) + &history.within;
        Some(history.says(PACE, predicate).against(usual))
    }

    fn of_newcomer(&self, kind: &Entity, orientation: Orientation) -> Statement {
        let feature = HistoryFeature::plain(kind.clone(), orientation, Statistic::Count, Window::All);
        let history = self.history(&feature, 0);
        let predicate = match history.verb {
            USED => "had not been seen before".to_owned(),
            _ => history.had(&format!("no {}", self.words.transfer)) + " before",
        };
        let statement = history.says(AGE, predicate).against(self.how_often_new(kind, orientation));
        let is_on_paying_side = [Voice::Payer, Voice::Entity].contains(&statement.voice);
        Statement { evidence: is_on_paying_side.then_some(NO_ROWS), ..statement }
    }

    pub(super) fn how_often_new(&self, key: &Entity, orientation: Orientation) -> Option<Usual> {
        let feature = HistoryFeature::plain(key.clone(), orientation, Statistic::Count, Window::All);
        let counts = self.count_of(key);
        let waits = [Statistic::SinceFirst, Statistic::SinceLast].map(|wait| self.sibling(&feature, wait));
        match waits.into_iter().flatten().next() {
            Some(wait) => self
                .peers
                .how_common(|row| row[wait].is_nan() && counts.is_none_or(|counts| !row[counts].is_nan())),
            None => self
                .sibling(&feature, Statistic::Count)
                .and_then(|counts| self.peers.how_common(|row| row[counts] == 0.0)),
        }
    }

    fn of_first_row(&self, history: &History) -> Statement {
        let wait = self.shown(history.column, Unit::Duration);
        let first = format!(
            "had {} its first {}{} {wait} earlier",
            history.verb, self.words.transfer, history.narrowing
        );
        let statement = match &history.other {
            Some(other) => history.says_of_both(other, AGE, first),
            None => history.says(AGE, format!("was first seen {wait} earlier")),
        };
        // Things that first appeared in one transfer are of one age.
        let evidence =
            history.rows.as_ref().and_then(|rows| rows.first()).map(|first| first.index() as u64 + 1);
        // Of a pair, only those peers count that had met before.
        Statement { evidence, ..statement }.against(self.typical(history.column, Unit::Duration))
    }
}
