//! Reads a column's value in one row.

use super::column::{Column, Value};
use super::investigation::Investigation;
use super::signals::{ListHit, NameHit};
use crate::data::{AccountId, Clock, Ledger, TransferId};
use crate::graph::Node;
use crate::text::{amount, number};
use crate::workspace::verdicts::Verdict;

impl Column {
    /// For a column in which a row can have several values, whether it has this one. `=` asks for any of them.
    pub fn has_value(self, investigation: &Investigation, node: Node, wanted: &str) -> Option<bool> {
        let is_wanted = |name: &str| name.eq_ignore_ascii_case(wanted);
        let patterns = &investigation.signals.patterns;
        Some(match self {
            _ if wanted.is_empty() => return None,
            Self::Pattern => {
                patterns.of(investigation.data(), node).any(|finding| is_wanted(finding.kind.name()))
            }
            Self::List => {
                let by_name = name_hits(investigation, node).map(|hit| &hit.list);
                hits(investigation, node)
                    .flat_map(|hit| &hit.lists)
                    .chain(by_name)
                    .any(|list| is_wanted(list))
            }
            Self::RaisedBy => investigation.raised_by(node).iter().any(|cause| cause.is_called(wanted)),
            _ => return None,
        })
    }

    /// Does the slow work that its values need, if any. This must come before they are read in parallel.
    pub fn prepare(self, investigation: &Investigation) {
        match self {
            Self::Subscore(_) => _ = investigation.subscores(),
            Self::Ring | Self::RingSize => _ = investigation.rings(),
            _ => {}
        }
    }

    pub fn is_ready(self, investigation: &Investigation) -> bool {
        match self {
            Self::Subscore(_) => investigation.subscores_if_ready().is_some(),
            Self::Ring | Self::RingSize => investigation.rings_if_ready().is_some(),
            _ => true,
        }
    }

    #[inline]
    pub fn value(self, investigation: &Investigation, node: Node) -> Value<'_> {
        let data = investigation.data();
        let scoring = investigation.scoring();
        let transfer = TransferId::of_node(node);
        let of_ledger =
            |value: &dyn Fn(&Ledger) -> Option<f64>| data.ledger().and_then(value).unwrap_or(f64::NAN);
        let time = |time: f64| Value::Time(data.ledger().map_or(Clock::Ticks, Ledger::clock), time);
        let date = |time: Option<f64>| Value::Time(Clock::Calendar, time.unwrap_or(f64::NAN));
        let party = |pick: fn((AccountId, AccountId)) -> AccountId| {
            Value::text(
                data.ledger()
                    .map_or("", |ledger| ledger.accounts.get(pick(ledger.parties(transfer)).index())),
            )
        };
        match self {
            Self::Id => Value::text(data.id(node)),
            Self::Label => Value::text(data.labels.stated(node).name()),
            Self::Split => Value::text(scoring.role(node).name()),
            Self::Verdict => Value::text(investigation.verdict_index.verdict(node).name()),
            Self::Note => {
                Value::text(investigation.verdict_index.entry(node).map_or("", |entry| &entry.note))
            }
            // Such a ledger often calls its ticks `step`, and the name must not mean something coarser here.
            Self::Step if data.groups_ticks() => Self::Time.value(investigation, node),
            Self::Step => Value::text(data.timeline.as_ref().map_or("", |timeline| timeline.name_of(node))),
            Self::Text(index) => Value::text(data.texts[index].values.get(node.index())),
            Self::Sender => party(|(sender, _)| sender),
            Self::Receiver => party(|(_, receiver)| receiver),
            Self::AlertModel => Value::text(investigation.alert(node).map_or("", |alert| &alert.model)),
            Self::RaisedBy => Value::text(investigation.raised_by(node).text()),
            Self::Pattern => Value::text(
                investigation
                    .signals
                    .patterns
                    .of(data, node)
                    .next()
                    .map_or("", |finding| finding.kind.name()),
            ),
            Self::Finding => Value::Number(
                investigation
                    .signals
                    .patterns
                    .places_of(data, node)
                    .first()
                    .map_or(f32::NAN, |&place| place as f32 + 1.0),
            ),
            Self::List | Self::ListedAs => {
                let by_name = name_hits(investigation, node).map(|hit| (&hit.list, &hit.listed.name));
                let by_id = hits(investigation, node).map(|hit| (&hit.lists_shown, &hit.name));
                let first = by_name.chain(by_id).next();
                Value::text(first.map_or("", |(list, name)| if self == Self::List { list } else { name }))
            }
            Self::ScreenedName => {
                Value::text(name_hits(investigation, node).next().map_or("", |hit| &hit.name))
            }
            Self::NameCloseness => Value::Number(
                name_hits(investigation, node).next().map_or(f32::NAN, |hit| hit.percent() as f32 / 100.0),
            ),
            Self::Case => Value::Number(
                investigation.cases.of_node(data, node).map_or(f32::NAN, |number| number as f32),
            ),
            Self::Detail(index) => {
                Value::text(data.ledger().map_or("", |ledger| ledger.details[index].values.get(node.index())))
            }
            Self::Derived(derivation, column) => {
                let value = |ledger| derivation.entity(column, ledger)?.cells(ledger)?.value(transfer);
                Value::Text(data.ledger().and_then(value).unwrap_or_default().into())
            }
            Self::Score => Value::Number(scoring.score(node)),
            Self::Flagged => Value::Number(scoring.is_flagged(node).into()),
            Self::IsNew => Value::Number(investigation.is_new(node).into()),
            Self::AlertScore => {
                Value::Number(investigation.alert(node).map_or(f32::NAN, |alert| alert.score))
            }
            Self::Subscore(subscore) => {
                Value::Number(investigation.subscores().values(subscore)[node.index()])
            }
            Self::Senders => Value::Number(data.graph.incoming().of(node).len() as f32),
            Self::Receivers => Value::Number(data.graph.outgoing().of(node).len() as f32),
            Self::Ring => {
                Value::Number(investigation.rings().number(node).map_or(f32::NAN, |number| number as f32))
            }
            Self::RingSize => Value::Number(
                investigation.rings().members(node).len().max(scoring.is_flagged(node).into()) as f32,
            ),
            Self::Useful => Value::Number(usefulness(investigation, node)),
            Self::Feature(index) => Value::Number(data.features.row(node.index())[index]),
            Self::Amount => Value::Money(of_ledger(&|ledger| ledger.worth(transfer))),
            Self::WrittenAmount => Value::Money(of_ledger(&|ledger| ledger.written_amount(transfer))),
            Self::AtStake => Value::Money(data.money_at_stake(node).map_or(f64::NAN, crate::text::tidy)),
            Self::ExpectedLoss => {
                let rounded_to_cents = |loss: f64| {
                    if loss < 1.0 { crate::text::tidy(loss) } else { (100.0 * loss).round() / 100.0 }
                };
                Value::Money(of_ledger(&|ledger| scoring.expected_loss(ledger, node).map(rounded_to_cents)))
            }
            Self::Time => time(of_ledger(&|ledger| ledger.time(transfer))),
            Self::LastActive => time(of_ledger(&|ledger| {
                ledger.time(*ledger.all_transfers_of(AccountId::of_node(node)).last()?)
            })),
            Self::AlertTime => date(investigation.alert(node).map(|alert| alert.time as f64)),
            Self::SnoozedUntil => date(investigation.snoozed_until(node)),
        }
    }

    /// NaN for a column of text.
    #[inline]
    pub fn number(self, investigation: &Investigation, node: Node) -> f32 {
        self.value(investigation, node).number().map_or(f32::NAN, |number| number as f32)
    }

    /// For people: rounded, and marked where it is only a bound. It never waits for slow work.
    pub fn show(self, investigation: &Investigation, node: Node) -> String {
        if !self.is_ready(investigation) {
            return "…".to_owned();
        }
        match (self, self.value(investigation, node)) {
            (Self::Subscore(subscore), Value::Number(value))
                if investigation.subscores().is_bound(subscore, node) =>
            {
                format!("≥{}", number(value.into()))
            }
            (Self::Label, _) => {
                investigation.data().label_name(investigation.data().labels.stated(node)).to_owned()
            }
            (_, Value::Number(value)) => number(value.into()),
            (_, Value::Money(value)) => amount(value),
            (_, Value::Time(clock, time)) => clock.show(time),
            (_, Value::Text(text)) => text.into_owned(),
        }
    }
}

fn name_hits(investigation: &Investigation, node: Node) -> impl Iterator<Item = &NameHit> {
    investigation.signals.lists.names.of(investigation.data(), node).into_iter()
}

/// The row's own, those of a transfer's parties, and those of the entities that it names or has named.
fn hits(investigation: &Investigation, node: Node) -> impl Iterator<Item = &ListHit> {
    let parties =
        investigation.data().transfer_ledger().map(|ledger| ledger.parties(TransferId::of_node(node)));
    let parties = parties.into_iter().flat_map(|(sender, receiver)| [sender, receiver]);
    let of_parties = parties.filter_map(|party| investigation.hit_of(party));
    let of_entities = investigation.signals.lists.entities_of(investigation.data(), node);
    investigation
        .hit_of_node(node)
        .into_iter()
        .chain(of_parties)
        .chain(of_entities.into_iter().map(|own| &own.hit))
}

/// Missing for what is already labelled or judged. With a model, it is highest where the model is least sure.
/// Without one, it shuffles the rows with a lean to the odd ones, since a first model needs some of every kind.
fn usefulness(investigation: &Investigation, node: Node) -> f32 {
    let scoring = investigation.scoring();
    let level = scoring.level(scoring.score(node));
    if investigation.data().labels.is_stated(node)
        || investigation.verdict_index.verdict(node) != Verdict::None
    {
        f32::NAN
    } else if !scoring.has_model() {
        let lot = twox_hash::XxHash3_64::oneshot(investigation.data().id(node).as_bytes()) as u32 as f32
            / u32::MAX as f32;
        lot.powf(1.0 / (0.5 + level))
    } else {
        4.0 * level * (1.0 - level)
    }
}
