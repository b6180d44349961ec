//! Statements about the earlier transfers of a party or another entity.

use twox_hash::XxHash3_64;

use super::earlier::Rows;
use super::statement::{AGE, Narrator, Statement};
use crate::data::{Clock, Entity, Part, TransferId};
use crate::features::history::Orientation::{self, Same, Swapped};
use crate::features::history::{HistoryFeature, Mark, Series, Statistic, Window};
use crate::features::sentences::{Unit, Vocabulary, how_many, plural};
use crate::text::count;

const PACE: &str = "pace";
const SHARING: &str = "sharing";
/// The evidence that all entities without a history have in common.
const NO_ROWS: u64 = 0;

/// One feature's history, and the words for it.
pub(super) struct History<'a> {
    pub feature: &'a HistoryFeature,
    pub column: usize,
    /// The kind whose history it is, and the second kind to which that is narrowed.
    owner: Entity,
    other: Option<Entity>,
    pub about: String,
    /// `this customer`, `made`, and ` with this device`.
    pub subject: String,
    pub verb: &'static str,
    pub narrowing: String,
    /// `by this customer with this device`.
    pub whose: String,
    /// ` in the 7 days before`; nothing for all time.
    pub within: String,
    pub rows: Option<Rows>,
}

/// Kinds that are made from one column, or that refine the sender, are nearly the same thing.
fn family(kind: &Entity) -> String {
    match kind.0.first() {
        Some(Part::Mailbox(column) | Part::Subnet(column)) => column.clone(),
        first => first.map(Part::to_string).unwrap_or_default(),
    }
}

fn within(window: Window, words: &Vocabulary) -> String {
    let span = match (window.length(words.day), words.clock) {
        (None, _) => return String::new(),
        (Some(length), Clock::Ticks) => Clock::Ticks.show_duration(length),
        (Some(_), Clock::Calendar) => ["hour", "24 hours", "7 days", "30 days"][window as usize].to_owned(),
    };
    format!(" in the {span} before")
}

impl History<'_> {
    /// With the history's own subject.
    pub fn says(&self, fact: &'static str, predicate: String) -> Statement {
        let is_whole = self.other.is_none() && self.rows.is_some();
        Statement {
            evidence: self.rows.as_ref().map(|rows| XxHash3_64::oneshot(bytemuck::cast_slice(rows))),
            is_transferable: is_whole && self.verb != "received",
            is_obscure: self.other.is_some(),
            ..Statement::new(&self.about, fact, &self.subject, predicate)
        }
    }

    /// `had made 3 payments with this device`.
    pub fn had(&self, rows: &str) -> String {
        format!("had {} {rows}{}", self.verb, self.narrowing)
    }

    /// About how well the owner and this other kind know each other.
    fn says_of_both(&self, other: &Entity, fact: &'static str, predicate: String) -> Statement {
        let about = format!("{} with {}", self.about, family(other));
        Statement::new(about, fact, &self.subject, predicate)
    }
}

impl Narrator<'_> {
    fn history<'a>(&self, feature: &'a HistoryFeature, column: usize) -> History<'a> {
        let HistoryFeature { key, orientation, .. } = feature;
        let words = self.words;
        let less =
            |gone: &Entity| Entity(key.0.iter().filter(|part| !gone.0.contains(part)).cloned().collect());
        let customer = &words.customer;
        let (owner, other) = match &key.0[..] {
            [Part::Sender, Part::Receiver] => (Entity::sender(), Some(Entity::receiver())),
            _ if self.inputs.spec.entities.contains(key) || key == customer => (key.clone(), None),
            [_, .., Part::Amount] => (less(&Part::Amount.into()), Some(Part::Amount.into())),
            _ if key.is_within(customer) => (customer.clone(), Some(less(customer))),
            _ => (key.clone(), None),
        };
        let this = |kind: &Entity| match (&kind.0[..], orientation) {
            ([Part::Sender], Swapped) => format!("this {}", words.receiver),
            ([Part::Receiver], Swapped) => format!("this {}", words.sender),
            _ => format!("this {}", words.noun(kind)),
        };
        let (verb, preposition) = match &owner.0[..] {
            [Part::Receiver] => ("received", "to"),
            _ if owner == Entity::sender() || (owner == *customer && owner.0.len() > 1) => ("made", "by"),
            _ => ("been used for", "with"),
        };
        let narrowing = other.as_ref().map_or(String::new(), |other| match &other.0[..] {
            [Part::Amount] => " of this same amount".to_owned(),
            [Part::Receiver] => format!(" to {}", this(other)),
            _ => format!(" with {}", this(other)),
        });
        History {
            feature,
            column,
            about: family(&owner) + if *orientation == Swapped { " swapped" } else { "" },
            subject: this(&owner),
            verb,
            whose: format!("{preposition} {}{narrowing}", this(&owner)),
            narrowing,
            within: within(feature.window, words),
            rows: self.rows(key, *orientation),
            owner,
            other,
        }
    }

    fn rows(&self, key: &Entity, orientation: Orientation) -> Option<Rows> {
        self.earlier.as_ref().map(|earlier| earlier.rows(key, orientation))
    }

    /// The column of the same feature with another statistic, if the model has it.
    pub(super) fn sibling(&self, feature: &HistoryFeature, statistic: Statistic) -> Option<usize> {
        let wanted = HistoryFeature { statistic, ..feature.clone() };
        self.column_where(|own| own.history() == Some(&wanted))
    }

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
                let is_payer = history.verb == "made";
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
                let last = history.had(&format!("its last {transfer}"));
                let statement =
                    history.says(PACE, format!("{last} {} earlier", self.shown(column, Unit::Duration)));
                statement.against(self.usual_wait(column))
            }
            _ => self.of_first_row(history),
        }
    }

    fn usual_wait(&self, column: usize) -> Option<String> {
        match self.peers.share(|row| row[column].is_nan()) {
            0.5.. => Some("most have no earlier one".to_owned()),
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
        let counts =
            self.sibling(&HistoryFeature { series: Series::Amounts, ..feature.clone() }, Statistic::Count);
        let predicate = history.had(&how_many(0.0, transfer)) + &history.within;
        is_idle
            .then(|| history.says(PACE, predicate).against(counts.and_then(|column| self.how_common(column))))
    }

    fn of_newcomer(&self, kind: &Entity, orientation: Orientation) -> Statement {
        let feature = HistoryFeature::plain(kind.clone(), orientation, Statistic::Count, Window::All);
        let history = self.history(&feature, 0);
        let predicate = match history.verb {
            "been used for" => "had not been seen before".to_owned(),
            _ => history.had(&format!("no {}", self.words.transfer)) + " before",
        };
        let statement = history.says(AGE, predicate).against(self.how_often_new(kind, orientation));
        let is_on_paying_side = orientation == Same && statement.is_transferable;
        Statement { evidence: is_on_paying_side.then_some(NO_ROWS), ..statement }
    }

    fn how_often_new(&self, key: &Entity, orientation: Orientation) -> Option<String> {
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
        let first = format!("{} {wait} earlier", history.had(&format!("its first {}", self.words.transfer)));
        let statement = match &history.other {
            Some(other) => history.says_of_both(other, AGE, first),
            None => history.says(AGE, format!("was first seen {wait} earlier")),
        };
        // Things that first appeared in one transfer are of one age.
        let evidence =
            history.rows.as_ref().and_then(|rows| rows.first()).map(|first| first.index() as u64 + 1);
        Statement { evidence, ..statement }.against(self.usual_wait(history.column))
    }

    /// How many of a kind the owner has met, and how often this one.
    fn of_two_kinds(&self, history: &History, kind: &Entity) -> Statement {
        let History { feature, column, within, .. } = history;
        let noun = self.words.noun(kind);
        let transfer = self.words.transfer;
        let is_share = matches!(feature.statistic, Statistic::ShareOf(_));
        let is_sharing = *kind == self.words.customer;
        let counted = self.earlier.as_ref().zip(history.rows.as_ref()).and_then(|(earlier, rows)| {
            let cells = kind.cells(earlier.ledger)?;
            let rows = earlier.within(rows, feature.window);
            let own = cells.identity(earlier.transfer);
            let all = || rows.iter().filter_map(|&row| cells.identity(row));
            let others = hashbrown::HashSet::<u64>::from_iter(all().filter(|&one| Some(one) != own));
            Some((rows.len(), all().filter(|&one| Some(one) == own).count(), others.len()))
        });
        match counted {
            Some((_, _, others)) if is_sharing => {
                let predicate = match others {
                    0 => format!("had been used by this {noun} alone{within}"),
                    _ => format!(
                        "had been used by {}{within}",
                        how_many(others as f64, &format!("other {noun}"))
                    ),
                };
                history.says(SHARING, predicate).against(self.usual_sharing(feature, kind))
            }
            Some((all, together, _)) if is_share => {
                let earlier = match (together, all) {
                    (0, 1) => format!("not used this {noun} in its one earlier {transfer}"),
                    (_, 1) => format!("used this {noun} in its one earlier {transfer}"),
                    (0, _) => format!("used this {noun} in none of its {} earlier {transfer}s", count(all)),
                    _ => format!(
                        "used this {noun} in {} of its {} earlier {transfer}s",
                        count(together),
                        count(all)
                    ),
                };
                let usual =
                    (together == 0).then(|| self.how_often_new(&feature.key.with(kind), Same)).flatten();
                history
                    .says_of_both(kind, AGE, format!("had {earlier}"))
                    .against(usual.or(self.usual_habit(*column)))
            }
            // The share is smoothed, so that only its side of a half is sure.
            _ if is_share => {
                let part = if self.value(*column) > 0.5 { "most" } else { "at most half" };
                let predicate = format!("had this {noun} in {part} of its earlier {transfer}s");
                history.says_of_both(kind, AGE, predicate).obscure()
            }
            _ => {
                let met = how_many(self.value(*column), &noun);
                let statement = match is_sharing {
                    true => history.says(SHARING, format!("had been used by {met}{within}")),
                    false => history.says_of_both(kind, "variety", format!("had used {met}{within}")),
                };
                statement.against(self.usual(*column, Unit::Count))
            }
        }
    }

    fn usual_sharing(&self, feature: &HistoryFeature, customer: &Entity) -> Option<String> {
        let customers = self.sibling(feature, Statistic::Distinct(customer.clone()))?;
        let ever = HistoryFeature { window: Window::All, ..feature.clone() };
        let own_share = self.sibling(&ever, Statistic::ShareOf(customer.clone()));
        let is_unshared =
            |row: &[f32]| row[customers] <= 1.0 && own_share.is_none_or(|share| row[share] >= 0.5);
        if self.peers.share(is_unshared) > 0.5 * self.peers.share(|row| !row[customers].is_nan()) {
            return Some(format!("most have just 1 {}", self.words.noun(customer)));
        }
        let usual = self.usual(customers, Unit::Count)?;
        Some(if usual.starts_with("most") { format!("{usual} in all") } else { usual })
    }

    fn usual_habit(&self, share: usize) -> Option<String> {
        let is_habit = self.peers.share(|row| row[share] > 0.5) > 0.5;
        is_habit.then(|| "most keep to one".to_owned())
    }

    fn of_mark(&self, history: &History, mark: Mark) -> Statement {
        let History { column, within, whose, .. } = history;
        let Vocabulary { transfer, sender, receiver, .. } = self.words;
        let value = self.value(*column);
        let (fact, adjective, remark) = match mark {
            Mark::LogAmount => return self.of_earlier_amounts(history),
            // A risk starts from a prior, so its figure is no share of anything.
            Mark::SenderRisk | Mark::ReceiverRisk => {
                let is_worse = self.peers.share(|row| f64::from(row[*column]) < value) > 0.5;
                let (verb, noun) =
                    if mark == Mark::SenderRisk { ("been paid by", sender) } else { ("paid", receiver) };
                let record = if is_worse { "less clean" } else { "no worse" };
                let predicate =
                    format!("had {verb} {}{within} whose record was {record} than usual", plural(noun));
                return history.says("company", predicate);
            }
            Mark::Declined => ("declines", "declined ", ""),
            Mark::Unusual => ("large ones", "unusually large ", ""),
            Mark::ZeroAmount => ("zeros", "", " of zero"),
            Mark::Reply => ("replies", "", " in return for an earlier one"),
            Mark::NewSender => ("newcomers", "", " from a newcomer"),
            Mark::NewPair => ("newcomers", "", " between strangers"),
        };
        let marked = |count: f64| how_many(count, &format!("{adjective}{transfer}")) + remark;
        match history.feature.statistic {
            _ if value == 0.0 || value.is_nan() => {
                history.says(fact, history.had(&marked(0.0)) + within).against(self.how_common(*column))
            }
            Statistic::Total => history
                .says(fact, history.had(&marked(value)) + within)
                .against(self.usual(*column, Unit::Count)),
            Statistic::Mean => {
                let subject =
                    format!("{} of the {transfer}s {whose}{within}", self.shown(*column, Unit::Share));
                let statement =
                    Statement::new(&history.about, fact, subject, format!("were {adjective}ones{remark}"));
                statement.against(self.usual(*column, Unit::Share))
            }
            // A recent mean is no share of any rows.
            _ => history
                .says(fact, history.had(&format!("at least {}", marked(1.0))))
                .against(self.peers.how_common(|row| row[*column] > 0.0))
                .obscure(),
        }
    }
}
