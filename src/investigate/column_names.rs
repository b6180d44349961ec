//! Which columns a data set has, and what they are called.

use super::column::{Column, ColumnType};
use super::entities::Derivation;
use super::investigation::Investigation;
use crate::data::{Clock, ColumnSource, Entity, Ledger};
use crate::features::entities;
use crate::graph::subscores::Subscore;

impl Column {
    /// Those that txlens itself supplies.
    pub fn built_in(investigation: &Investigation) -> Vec<Self> {
        let data = investigation.data();
        let has = |part: fn(&Ledger) -> bool, ledger: Option<&Ledger>| ledger.is_some_and(part);
        let has_times: fn(&Ledger) -> bool = |ledger| ledger.times.is_some();
        let has_amounts: fn(&Ledger) -> bool = |ledger| ledger.amounts.is_some();
        let of_ledger = [
            (Self::Time, has(has_times, data.transfer_ledger())),
            (Self::Amount, has(has_amounts, data.transfer_ledger())),
            (Self::WrittenAmount, data.transfer_ledger().is_some_and(|ledger| ledger.converted.is_some())),
            (Self::Sender, data.transfer_ledger().is_some()),
            (Self::Receiver, data.transfer_ledger().is_some()),
            (Self::LastActive, has(has_times, data.account_ledger())),
            (Self::AtStake, has(has_amounts, data.ledger())),
        ];
        let mut columns =
            vec![Self::Id, Self::Score, Self::Flagged, Self::Label, Self::Split, Self::Verdict, Self::Note];
        columns.extend(data.timeline.as_ref().map(|_| Self::Step));
        if data.has_links() {
            columns.extend(Subscore::ALL.map(Self::Subscore));
            columns.extend([Self::Senders, Self::Receivers]);
        }
        columns.extend([Self::Ring, Self::RingSize, Self::Useful]);
        columns.extend(of_ledger.into_iter().filter(|(_, is_there)| *is_there).map(|(column, _)| column));
        columns.extend([
            Self::IsNew,
            Self::AlertTime,
            Self::AlertScore,
            Self::AlertModel,
            Self::SnoozedUntil,
            Self::RaisedBy,
        ]);
        columns.extend([Self::Pattern, Self::Finding].into_iter().filter(|_| data.ledger().is_some()));
        columns.extend(
            [Self::List, Self::ListedAs]
                .into_iter()
                .filter(|_| !investigation.signals.lists.lists.is_empty()),
        );
        let has_names = investigation.signals.lists.lists.iter().any(|list| list.names > 0);
        columns.extend([Self::ScreenedName, Self::NameCloseness].into_iter().filter(|_| has_names));
        columns.extend((!investigation.cases.all.is_empty()).then_some(Self::Case));
        let has_losses =
            has(has_amounts, data.transfer_ledger()) && investigation.scoring().are_probabilities();
        columns.extend(has_losses.then_some(Self::ExpectedLoss));
        columns
    }

    pub fn all(investigation: &Investigation) -> Vec<Self> {
        let data = investigation.data();
        // `Amount` is the same with all its digits.
        let is_amount = |&index: &usize| {
            data.transfer_ledger().is_some()
                && data.features.names[index] == "amount"
                && *data.feature_source(index) == ColumnSource::Computed
        };
        let features = (0..data.features.width()).filter(|index| !is_amount(index)).map(Self::Feature);
        Self::built_in(investigation)
            .into_iter()
            .chain(features)
            .chain((0..data.texts.len()).map(Self::Text))
            .collect()
    }

    /// A column of the data's that shares a name with one of ours is `data.NAME`.
    pub fn name(self, investigation: &Investigation) -> String {
        let own = match self {
            Self::Feature(index) => &investigation.data().features.names[index],
            Self::Text(index) => &investigation.data().texts[index].name,
            Self::Detail(index) => {
                return investigation
                    .data()
                    .ledger()
                    .map(|ledger| ledger.details[index].name.clone())
                    .unwrap_or_default();
            }
            Self::Derived(derivation, column) => {
                let entity =
                    investigation.data().ledger().and_then(|ledger| derivation.entity(column, ledger));
                return entity.map(|entity| entity.to_string()).unwrap_or_default();
            }
            built_in => return built_in.built_in_name().to_owned(),
        };
        let taken = Self::built_in(investigation)
            .iter()
            .any(|column| column.built_in_name().eq_ignore_ascii_case(own));
        if taken { format!("data.{own}") } else { own.clone() }
    }

    pub fn named(investigation: &Investigation, name: &str) -> Option<Self> {
        Self::named_among(&Self::all(investigation), investigation, name)
    }

    pub fn named_among(all: &[Self], investigation: &Investigation, name: &str) -> Option<Self> {
        let exact = all.iter().find(|column| column.name(investigation) == name);
        exact
            .or_else(|| all.iter().find(|column| column.name(investigation).eq_ignore_ascii_case(name)))
            .copied()
            .or_else(|| Self::derived_named(investigation, name).filter(|_| all.contains(&Self::Sender)))
    }

    /// `email_domain`, whether or not it counts as a kind of entity yet.
    fn derived_named(investigation: &Investigation, name: &str) -> Option<Self> {
        let ledger = investigation.data().ledger()?;
        Self::derived_as(&entities::parse(name, ledger).ok()?, ledger)
    }

    fn derived_as(entity: &Entity, ledger: &Ledger) -> Option<Self> {
        let [part] = &entity.0[..] else { return None };
        Derivation::of(part, ledger).map(|(derivation, column)| Self::Derived(derivation, column))
    }

    /// The mailboxes, domains and subnets among the kinds of entity. They are not in [`Self::all`], which must be quick.
    pub fn derived(investigation: &Investigation) -> Vec<Self> {
        let Some(ledger) = investigation.data().ledger() else { return Vec::new() };
        investigation
            .entity_kinds()
            .iter()
            .filter_map(|kind| Self::derived_as(&kind.entity, ledger))
            .collect()
    }

    /// Those that a window over transfers can read.
    pub fn of_transfers(investigation: &Investigation) -> Vec<Self> {
        let Some(ledger) = investigation.data().ledger() else { return Vec::new() };
        let mut columns = vec![Self::Sender, Self::Receiver];
        columns.extend(ledger.times.as_ref().map(|_| Self::Time));
        columns.extend(ledger.amounts.as_ref().map(|_| Self::Amount));
        columns.extend(ledger.converted.as_ref().map(|_| Self::WrittenAmount));
        match investigation.data().transfer_ledger() {
            Some(_) => columns.extend(
                Self::all(investigation)
                    .into_iter()
                    .filter(|column| matches!(column, Self::Feature(_) | Self::Text(_))),
            ),
            None => columns.extend((0..ledger.details.len()).map(Self::Detail)),
        }
        columns
    }

    pub fn kind(self, investigation: &Investigation) -> ColumnType {
        use Column::*;
        match self {
            Step if investigation.data().groups_ticks() => ColumnType::Time(Clock::Ticks),
            Id | Label | Split | Verdict | Note | Step | Sender | Receiver | AlertModel | Text(_)
            | RaisedBy | Pattern | List | ListedAs | ScreenedName | Detail(_) | Derived(..) => {
                ColumnType::Text
            }
            Time | LastActive => {
                ColumnType::Time(investigation.data().ledger().map_or(Clock::Ticks, Ledger::clock))
            }
            AlertTime | SnoozedUntil => ColumnType::Time(Clock::Calendar),
            _ => ColumnType::Number,
        }
    }
}
