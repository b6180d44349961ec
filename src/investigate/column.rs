//! The columns that a queue can show, be sorted by and be filtered on.

use super::desk::Desk;
use super::signals::ListHit;
use crate::data::{AccountId, Clock, ColumnSource, Ledger, TransferId};
use crate::features::patterns::PatternKind;
use crate::graph::Node;
use crate::graph::subscores::Subscore;
use crate::text::{amount, number};
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Id,
    Score,
    Flagged,
    Label,
    Split,
    Verdict,
    Note,
    Step,
    Subscore(Subscore),
    Senders,
    Receivers,
    Ring,
    RingSize,
    /// How much a verdict on this row would teach the model.
    Useful,
    Time,
    Amount,
    /// In the transfer's own currency.
    WrittenAmount,
    Sender,
    Receiver,
    /// The time of an account's latest transfer.
    LastActive,
    /// A transfer's amount, or all that an account received.
    AtStake,
    IsNew,
    AlertTime,
    AlertScore,
    AlertModel,
    SnoozedUntil,
    RaisedBy,
    /// The kind and the number of the most unusual finding that it belongs to.
    Pattern,
    Finding,
    /// The lists that it or one of its parties is on, and the name that they give it.
    List,
    ListedAs,
    Case,
    /// Of a transfer in a ledger whose accounts are scored. Only a rule's window reads it.
    Detail(usize),
    Feature(usize),
    Text(usize),
}

/// NaN is a missing value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Number(f32),
    Money(f64),
    Time(Clock, f64),
    Text(&'a str),
}

/// What a column's values can be compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number,
    Time(Clock),
    Text,
}

impl Value<'_> {
    /// `None` for a text.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number.into()),
            Self::Money(number) | Self::Time(_, number) => Some(number),
            Self::Text(_) => None,
        }
    }
}

impl Column {
    /// Those that txlens itself supplies.
    pub fn built_in(desk: &Desk) -> Vec<Self> {
        let data = desk.data();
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
            (Self::AtStake, has(has_amounts, data.ledger.as_ref())),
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
        columns.extend([Self::Pattern, Self::Finding].into_iter().filter(|_| data.ledger.is_some()));
        columns.extend(
            [Self::List, Self::ListedAs].into_iter().filter(|_| !desk.signals.lists.lists.is_empty()),
        );
        columns.extend((!desk.cases.all.is_empty()).then_some(Self::Case));
        columns
    }

    pub fn all(desk: &Desk) -> Vec<Self> {
        let data = desk.data();
        // `Amount` is the same with all its digits.
        let is_amount = |&index: &usize| {
            data.transfer_ledger().is_some()
                && data.features.names[index] == "amount"
                && *data.feature_source(index) == ColumnSource::Computed
        };
        let features = (0..data.features.width()).filter(|index| !is_amount(index)).map(Self::Feature);
        Self::built_in(desk)
            .into_iter()
            .chain(features)
            .chain((0..data.texts.len()).map(Self::Text))
            .collect()
    }

    /// A column of the data's that shares a name with one of ours is `data.NAME`.
    pub fn name(self, desk: &Desk) -> String {
        let own = match self {
            Self::Feature(index) => &desk.data().features.names[index],
            Self::Text(index) => &desk.data().texts[index].name,
            Self::Detail(index) => {
                return desk
                    .data()
                    .ledger
                    .as_ref()
                    .map(|ledger| ledger.details[index].name.clone())
                    .unwrap_or_default();
            }
            built_in => return built_in.built_in_name().to_owned(),
        };
        let taken =
            Self::built_in(desk).iter().any(|column| column.built_in_name().eq_ignore_ascii_case(own));
        if taken { format!("data.{own}") } else { own.clone() }
    }

    fn built_in_name(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::Score => "score",
            Self::Flagged => "flagged",
            Self::Label => "label",
            Self::Split => "split",
            Self::Verdict => "verdict",
            Self::Note => "note",
            Self::Step => "step",
            Self::Subscore(subscore) => subscore.name(),
            Self::Senders => "senders",
            Self::Receivers => "receivers",
            Self::Ring => "ring",
            Self::RingSize => "ring_size",
            Self::Useful => "useful",
            Self::Time => "time",
            Self::Amount => "amount",
            Self::WrittenAmount => "written_amount",
            Self::Sender => "sender",
            Self::Receiver => "receiver",
            Self::LastActive => "last_active",
            Self::AtStake => "at_stake",
            Self::IsNew => "is_new",
            Self::AlertTime => "alert_time",
            Self::AlertScore => "alert_score",
            Self::AlertModel => "alert_model",
            Self::SnoozedUntil => "snoozed_until",
            Self::RaisedBy => "raised_by",
            Self::Pattern => "pattern",
            Self::Finding => "finding",
            Self::List => "list",
            Self::ListedAs => "listed_as",
            Self::Case => "case",
            Self::Feature(_) | Self::Text(_) | Self::Detail(_) => "",
        }
    }

    pub fn named(desk: &Desk, name: &str) -> Option<Self> {
        Self::named_among(&Self::all(desk), desk, name)
    }

    pub fn named_among(all: &[Self], desk: &Desk, name: &str) -> Option<Self> {
        let exact = all.iter().find(|column| column.name(desk) == name);
        exact.or_else(|| all.iter().find(|column| column.name(desk).eq_ignore_ascii_case(name))).copied()
    }

    /// All the words that a column can hold, where they are few and fixed.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Label => &["fraud", "honest", "unknown"],
            Self::Split => &["train", "val", "test", "none"],
            Self::Verdict => &Verdict::NAMES,
            Self::Pattern => &PatternKind::NAMES,
            _ => &[],
        }
    }

    /// Those that a window over a party's transfers can read.
    pub fn of_transfers(desk: &Desk) -> Vec<Self> {
        let Some(ledger) = &desk.data().ledger else { return Vec::new() };
        let mut columns = vec![Self::Sender, Self::Receiver];
        columns.extend(ledger.times.as_ref().map(|_| Self::Time));
        columns.extend(ledger.amounts.as_ref().map(|_| Self::Amount));
        columns.extend(ledger.converted.as_ref().map(|_| Self::WrittenAmount));
        match desk.data().transfer_ledger() {
            Some(_) => columns.extend(
                Self::all(desk)
                    .into_iter()
                    .filter(|column| matches!(column, Self::Feature(_) | Self::Text(_))),
            ),
            None => columns.extend((0..ledger.details.len()).map(Self::Detail)),
        }
        columns
    }

    pub fn follows_from_alerts(self) -> bool {
        use Column::*;
        matches!(self, IsNew | AlertTime | AlertScore | AlertModel | RaisedBy | Ring | RingSize | Case)
    }

    /// For a column in which a row can have several values, whether it has this one. `=` asks for any of them.
    pub fn has_value(self, desk: &Desk, node: Node, wanted: &str) -> Option<bool> {
        let is_among = |texts: &str| texts.split("; ").any(|text| text.eq_ignore_ascii_case(wanted));
        let patterns = &desk.signals.patterns;
        Some(match self {
            _ if wanted.is_empty() => return None,
            Self::Pattern => patterns.of(desk.data(), node).any(|finding| is_among(finding.kind.name())),
            Self::List => hits(desk, node).any(|hit| is_among(&hit.lists)),
            Self::RaisedBy => desk
                .raised_by(node)
                .split("; ")
                .any(|cause| is_among(cause) || cause.splitn(2, ' ').any(is_among)),
            _ => return None,
        })
    }

    /// Whether it is 1 or 0, for yes or no.
    pub fn is_flag(self) -> bool {
        matches!(self, Self::Flagged | Self::IsNew)
    }

    pub fn kind(self, desk: &Desk) -> Kind {
        use Column::*;
        match self {
            Id | Label | Split | Verdict | Note | Step | Sender | Receiver | AlertModel | Text(_)
            | RaisedBy | Pattern | List | ListedAs | Detail(_) => Kind::Text,
            Time | LastActive => Kind::Time(desk.data().ledger.as_ref().map_or(Clock::Ticks, Ledger::clock)),
            AlertTime | SnoozedUntil => Kind::Time(Clock::Calendar),
            _ => Kind::Number,
        }
    }

    /// Does the slow work that its values need, if any. This must come before they are read in parallel.
    pub fn prepare(self, desk: &Desk) {
        match self {
            Self::Subscore(_) => _ = desk.subscores(),
            Self::Ring | Self::RingSize => _ = desk.rings(),
            _ => {}
        }
    }

    pub fn is_ready(self, desk: &Desk) -> bool {
        match self {
            Self::Subscore(_) => desk.subscores_if_ready().is_some(),
            Self::Ring | Self::RingSize => desk.rings_if_ready().is_some(),
            _ => true,
        }
    }

    #[inline]
    pub fn value(self, desk: &Desk, node: Node) -> Value<'_> {
        let data = desk.data();
        let scoring = desk.scoring();
        let transfer = TransferId::of_node(node);
        let of_ledger =
            |value: &dyn Fn(&Ledger) -> Option<f64>| data.ledger.as_ref().and_then(value).unwrap_or(f64::NAN);
        let time = |time: f64| Value::Time(data.ledger.as_ref().map_or(Clock::Ticks, Ledger::clock), time);
        let date = |time: Option<f64>| Value::Time(Clock::Calendar, time.unwrap_or(f64::NAN));
        let party = |pick: fn((AccountId, AccountId)) -> AccountId| {
            Value::Text(
                data.ledger
                    .as_ref()
                    .map_or("", |ledger| ledger.accounts.get(pick(ledger.parties(transfer)).index())),
            )
        };
        match self {
            Self::Id => Value::Text(data.id(node)),
            Self::Label => Value::Text(data.label(node).name()),
            Self::Split => Value::Text(scoring.role(node).name()),
            Self::Verdict => Value::Text(desk.casebook.verdict(node).name()),
            Self::Note => Value::Text(desk.casebook.entry(node).map_or("", |entry| &entry.note)),
            Self::Step => Value::Text(data.timeline.as_ref().map_or("", |timeline| timeline.name_of(node))),
            Self::Text(index) => Value::Text(data.texts[index].values.get(node.index())),
            Self::Sender => party(|(sender, _)| sender),
            Self::Receiver => party(|(_, receiver)| receiver),
            Self::AlertModel => Value::Text(desk.alert(node).map_or("", |alert| &alert.model)),
            Self::RaisedBy => Value::Text(desk.raised_by(node)),
            Self::Pattern => Value::Text(
                desk.signals.patterns.of(data, node).next().map_or("", |finding| finding.kind.name()),
            ),
            Self::Finding => Value::Number(
                desk.signals
                    .patterns
                    .places_of(data, node)
                    .first()
                    .map_or(f32::NAN, |&place| place as f32 + 1.0),
            ),
            Self::List => Value::Text(hits(desk, node).next().map_or("", |hit| &hit.lists)),
            Self::ListedAs => Value::Text(hits(desk, node).next().map_or("", |hit| &hit.name)),
            Self::Case => {
                Value::Number(desk.cases.of_node(data, node).map_or(f32::NAN, |number| number as f32))
            }
            Self::Detail(index) => Value::Text(
                data.ledger.as_ref().map_or("", |ledger| ledger.details[index].values.get(node.index())),
            ),
            Self::Score => Value::Number(scoring.score(node)),
            Self::Flagged => Value::Number(scoring.is_flagged(node).into()),
            Self::IsNew => Value::Number(desk.is_new(node).into()),
            Self::AlertScore => Value::Number(desk.alert(node).map_or(f32::NAN, |alert| alert.score)),
            Self::Subscore(subscore) => Value::Number(desk.subscores().values(subscore)[node.index()]),
            Self::Senders => Value::Number(data.graph.incoming().of(node).len() as f32),
            Self::Receivers => Value::Number(data.graph.outgoing().of(node).len() as f32),
            Self::Ring => Value::Number(desk.rings().number(node).map_or(f32::NAN, |number| number as f32)),
            Self::RingSize => {
                Value::Number(desk.rings().members(node).len().max(scoring.is_flagged(node).into()) as f32)
            }
            Self::Useful => Value::Number(usefulness(desk, node)),
            Self::Feature(index) => Value::Number(data.features.row(node.index())[index]),
            Self::Amount => Value::Money(of_ledger(&|ledger| ledger.worth(transfer))),
            Self::WrittenAmount => Value::Money(of_ledger(&|ledger| ledger.written_amount(transfer))),
            Self::AtStake => Value::Money(data.money_at_stake(node).map_or(f64::NAN, crate::text::tidy)),
            Self::Time => time(of_ledger(&|ledger| ledger.time(transfer))),
            Self::LastActive => {
                time(of_ledger(&|ledger| ledger.time(*ledger.transfers_of(AccountId::of_node(node)).last()?)))
            }
            Self::AlertTime => date(desk.alert(node).map(|alert| alert.time as f64)),
            Self::SnoozedUntil => date(desk.snoozed_until(node)),
        }
    }

    /// NaN for a column of text.
    #[inline]
    pub fn number(self, desk: &Desk, node: Node) -> f32 {
        self.value(desk, node).number().map_or(f32::NAN, |number| number as f32)
    }

    /// For people: rounded, and marked where it is only a bound. It never waits for slow work.
    pub fn show(self, desk: &Desk, node: Node) -> String {
        if !self.is_ready(desk) {
            return "…".to_owned();
        }
        match (self, self.value(desk, node)) {
            (Self::Subscore(subscore), Value::Number(value)) if desk.subscores().is_bound(subscore, node) => {
                format!("≥{}", number(value.into()))
            }
            (Self::Label, _) => desk.data().label_name(desk.data().label(node)).to_owned(),
            (_, Value::Number(value)) => number(value.into()),
            (_, Value::Money(value)) => amount(value),
            (_, Value::Time(clock, time)) => clock.show(time),
            (_, Value::Text(text)) => text.to_owned(),
        }
    }
}

/// The row's own, or those of a transfer's parties.
fn hits(desk: &Desk, node: Node) -> impl Iterator<Item = &ListHit> {
    let parties = desk.data().transfer_ledger().map(|ledger| ledger.parties(TransferId::of_node(node)));
    let parties = parties.into_iter().flat_map(|(sender, receiver)| [sender, receiver]);
    desk.hit_of_node(node).into_iter().chain(parties.filter_map(|party| desk.hit_of(party)))
}

/// Missing for what is already labelled or judged. With a model, it is highest where the model is least sure.
/// Without one, it shuffles the rows with a lean to the odd ones, since a first model needs some of every kind.
fn usefulness(desk: &Desk, node: Node) -> f32 {
    let scoring = desk.scoring();
    let level = scoring.level(scoring.score(node));
    if desk.data().label(node).is_known() || desk.casebook.verdict(node) != Verdict::None {
        f32::NAN
    } else if !scoring.has_model() {
        let lot =
            twox_hash::XxHash3_64::oneshot(desk.data().id(node).as_bytes()) as u32 as f32 / u32::MAX as f32;
        lot.powf(1.0 / (0.5 + level))
    } else {
        4.0 * level * (1.0 - level)
    }
}
