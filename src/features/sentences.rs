//! The words that sentences about one data set are made of.

use super::history::{self, Statistic};
use super::{FeatureSpec, LabelTiming};
use crate::data::{Clock, ColumnSource, DAY, Dataset, Entity, Part, RowKind};
use crate::read::{Mapping, names};
use crate::text::{money, number, share};

/// At the end of a column's name, these say only that it identifies something.
const ID_WORDS: [&str; 9] = ["id", "fingerprint", "uuid", "key", "hash", "no", "nr", "num", "number"];
/// Any other word of one or two letters is taken for part of a code.
const SHORT_WORDS: [&str; 8] = ["id", "ip", "no", "nr", "at", "on", "of", "to"];

/// What one data set calls things.
pub struct Vocabulary {
    pub sender: String,
    pub receiver: String,
    pub transfer: &'static str,
    pub currency: Option<String>,
    pub clock: Clock,
    /// The unit of a model's windows, on that clock.
    pub day: f64,
    /// The kind that a model sets the others against.
    pub customer: Entity,
    /// The columns of text. No two may get one noun.
    columns: Vec<String>,
}

/// What a number measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Count,
    Number,
    Money,
    Share,
    Ratio,
    /// In hours, or in ticks.
    Duration,
    Days,
}

impl Vocabulary {
    pub fn new(data: &Dataset, mapping: &Mapping, spec: Option<&FeatureSpec>) -> Self {
        let kinds = mapping.party_kinds();
        let transfer = match kinds {
            _ if data.row_kind() == RowKind::Row => "row",
            Some(_) => "payment",
            None => "transfer",
        };
        let [sender, receiver] = kinds.unwrap_or_else(|| ["sender", "receiver"].map(str::to_owned));
        let day = match spec.map(|spec| spec.label_timing) {
            Some(LabelTiming::Delayed { day, .. }) => day,
            _ => DAY,
        };
        Self {
            sender,
            receiver,
            transfer,
            currency: data.currency().cloned(),
            clock: data.any_ledger().or(data.timed_rows()).map_or(Clock::Ticks, |ledger| ledger.clock()),
            day,
            customer: spec.and_then(customer_of).unwrap_or_else(Entity::sender),
            columns: data.texts.iter().map(|text| text.name.clone()).collect(),
        }
    }

    /// What one entity of this kind is called: `device`, for the column `device_id`.
    pub fn noun(&self, kind: &Entity) -> String {
        let derived = |column: &str, noun: &str| match self.column_noun(column).as_str() {
            "email" | "mail" | "e-mail" | "email address" | "IP address" => noun.to_owned(),
            other => format!("{other} {noun}"),
        };
        let of_part = |part: &Part| match part {
            Part::Sender => self.sender.clone(),
            Part::Receiver => self.receiver.clone(),
            Part::Column(column) | Part::Category(column) => self.column_noun(column),
            Part::Mailbox(column) => derived(column, "mailbox"),
            Part::Domain(column) => derived(column, "mail domain"),
            Part::Subnet(column) => derived(column, "subnet"),
            Part::DayLess(_) | Part::Amount => part.to_string(),
        };
        match &kind.0[..] {
            [part] => of_part(part),
            _ if *kind == self.customer => "presumed customer".to_owned(),
            parts => format!("combination of {}", listed(&Vec::from_iter(parts.iter().map(of_part)))),
        }
    }

    /// A column's name in words. A code such as `card1` or `P_domain` stays as it is written.
    pub fn column_noun(&self, column: &str) -> String {
        let mut words = names::words(column);
        let is_code = |word: &String| {
            (word.len() <= 2 && !SHORT_WORDS.contains(&word.as_str()))
                || word.contains(|letter: char| letter.is_ascii_digit())
        };
        if words.is_empty() || words.iter().any(is_code) {
            return column.to_owned();
        }
        let short = without_id_word(&words);
        let is_alike = |other: &String| other != column && without_id_word(&names::words(other)) == short;
        let names_a_party = [&self.sender, &self.receiver].contains(&&short.join(" "));
        if !names_a_party && !self.columns.iter().any(is_alike) {
            words.truncate(short.len());
        }
        if words.last().is_some_and(|last| last == "ip") {
            words.push("address".to_owned());
        }
        let spelt = |word: String| match word.as_str() {
            "sender" => self.sender.clone(),
            "receiver" => self.receiver.clone(),
            "ip" | "id" | "iban" | "bin" | "url" | "mcc" => word.to_uppercase(),
            _ => word,
        };
        Vec::from_iter(words.into_iter().map(spelt)).join(" ")
    }

    /// A sum that was computed, and so has digits that mean nothing.
    pub fn money(&self, value: f64) -> String {
        money(value, self.currency.as_deref().unwrap_or_default())
    }

    pub fn show(&self, value: f64, unit: Unit) -> String {
        match (unit, value.abs()) {
            (Unit::Money, _) => self.money(value),
            // Rounding leaves traces in what is none.
            (Unit::Share, ..1e-6) => share(0.0),
            (Unit::Share, _) => share(value),
            (Unit::Duration, _) => self.clock.show_duration(value),
            (Unit::Days, _) => Clock::Calendar.show_duration(24.0 * value),
            (Unit::Ratio, 0.1..1.0) => format!("{value:.2}"),
            (Unit::Ratio, 1.0..10.0) => format!("{value:.1}"),
            (Unit::Ratio, 10.0..) => number(value.round()),
            (Unit::Count | Unit::Number | Unit::Ratio, _) => number(value),
        }
    }
}

fn without_id_word(words: &[String]) -> &[String] {
    match words {
        [start @ .., last] if !start.is_empty() && ID_WORDS.contains(&last.as_str()) => start,
        _ => words,
    }
}

/// A spec does not name it, but it is on one side of each feature that sets two kinds against each other.
fn customer_of(spec: &FeatureSpec) -> Option<Entity> {
    let mut pairs = spec.features.iter().filter_map(|feature| {
        let history = feature.history()?;
        let (Statistic::Distinct(other) | Statistic::ShareOf(other)) = &history.statistic else {
            return None;
        };
        Some([&history.key, other])
    });
    let first = pairs.next()?;
    let everywhere = first.into_iter().filter(|kind| pairs.clone().all(|pair| pair.contains(kind)));
    everywhere.max_by_key(|kind| (kind.0.contains(&Part::Sender), kind.0.len())).cloned()
}

/// `a, b and c`.
pub fn listed(items: &[String]) -> String {
    match items {
        [start @ .., last] if !start.is_empty() => format!("{} and {last}", start.join(", ")),
        _ => items.concat(),
    }
}

pub fn plural(noun: &str) -> String {
    if let Some((head, rest)) = noun.split_once(" of ") {
        return format!("{} of {rest}", plural(head));
    }
    match noun.as_bytes() {
        [.., b's' | b'x'] | [.., b'c' | b's', b'h'] => format!("{noun}es"),
        [.., before, b'y'] if !b"aeiou".contains(before) => format!("{}ies", &noun[..noun.len() - 1]),
        [.., last] if last.is_ascii_digit() => format!("values of {noun}"),
        _ => format!("{noun}s"),
    }
}

/// `no cards`, `1 card` or `6 cards`.
pub fn how_many(count: f64, noun: &str) -> String {
    match count {
        0.0 => format!("no {}", plural(noun)),
        1.0 => format!("1 {noun}"),
        _ => format!("{} {}", crate::text::count(count.round() as usize), plural(noun)),
    }
}

/// Whether one of the data's columns is a length of time, in hours or in ticks.
pub fn is_duration(data: &Dataset, name: &str) -> bool {
    let of_transfers =
        || history::overview().iter().any(|feature| feature.is_duration() && feature.name() == name);
    account_statistic(data, name).is_some_and(|statistic| statistic.unit == Unit::Duration)
        || (data.transfer_ledger().is_some() && of_transfers())
}

/// The words for a statistic that txlens computes for accounts.
pub struct AccountStatistic {
    /// `sent` or `received`; empty for one that is of both.
    pub side: &'static str,
    /// Statistics of one side that share it say nearly the same.
    pub fact: &'static str,
    pub unit: Unit,
    pub noun: String,
    /// What follows "It". `{}` is the value. Where it is empty, the sentence is made of the noun.
    pub predicate: String,
}

/// A name, a fact, a unit, a noun and a predicate.
type Wording = (&'static str, &'static str, Unit, &'static str, &'static str);

/// Of what an account sent, and again of what it received.
#[rustfmt::skip]
const OF_EACH_SIDE: [Wording; 15] = [
    ("count", "count", Unit::Count, "number of {row}s", "{verb} {}"),
    ("per_partner", "repeats", Unit::Number, "number of {row}s for each counterparty", "has {} {row}s for each counterparty, on average"),
    ("total", "total", Unit::Money, "sum {verb}", "{verb} {} in all"),
    ("mean", "size", Unit::Money, "average {row}", ""),
    ("min", "size", Unit::Money, "smallest {row}", ""),
    ("median", "size", Unit::Money, "median {row}", ""),
    ("max", "size", Unit::Money, "largest {row}", ""),
    ("spread", "size", Unit::Share, "relative spread of the amounts {verb}", "{verb} amounts that vary by {} of their average"),
    ("repeated_share", "evenness", Unit::Share, "share of {row}s that repeat an amount", "repeats an earlier amount in {} of its {row}s"),
    ("round_share", "round", Unit::Share, "share of round {row}s", "has a round amount in {} of its {row}s"),
    ("span", "timing", Unit::Duration, "time from first to last {row}", "had all its {row}s within {}"),
    ("median_gap", "timing", Unit::Duration, "median pause between {row}s", ""),
    ("longest_gap", "timing", Unit::Duration, "longest pause between {row}s", ""),
    ("gap_spread", "timing", Unit::Share, "relative spread of the pauses between {row}s", "has pauses between {row}s that vary by {} of their average"),
    ("same_time_share", "timing", Unit::Share, "share of {row}s at the same time as the one before", "had no pause at all between {} of its successive {row}s"),
];

#[rustfmt::skip]
const OF_AN_ACCOUNT: [Wording; 13] = [
    ("fan_out", "receiver", Unit::Count, "number of accounts paid", "paid {}"),
    ("fan_in", "sender", Unit::Count, "number of payers", "was paid by {}"),
    ("self_transfers", "itself", Unit::Count, "number of transfers to oneself", "paid itself {}"),
    ("cycles_of_2", "cycle", Unit::Count, "number of accounts both paid and paid by", "both paid and was paid by {}"),
    ("cycles_of_3", "cycle", Unit::Count, "number of cycles of three accounts", "lies on {} of three accounts"),
    ("cycles_of_4", "cycle", Unit::Count, "number of cycles of four accounts", "lies on {} of four accounts"),
    ("net_flow", "passing on", Unit::Money, "balance of receipts and payments", "has a balance of {} from its receipts and payments"),
    ("pass_through", "passing on", Unit::Share, "match between the sums received and sent", "received and sent sums of which the smaller is {} of the larger"),
    ("forwarded_share", "passing on", Unit::Share, "share of payments that forward a receipt", "forwards a recent receipt, to within a tenth, in {} of its payments"),
    ("median_hold", "holding", Unit::Duration, "median wait from a receipt to a payment", "pays a median of {} its latest receipt"),
    ("first_in_to_first_out", "holding", Unit::Duration, "time from first receipt to first payment", "made its first payment {} its first receipt"),
    ("last_in_to_last_out", "holding", Unit::Duration, "time from last receipt to last payment", "made its last payment {} its last receipt"),
    ("active_span", "activity", Unit::Duration, "time from first to last transfer", "had all its transfers within {}"),
];

pub fn account_statistic(data: &Dataset, name: &str) -> Option<AccountStatistic> {
    let column = data.features.position(name).filter(|_| data.account_ledger().is_some())?;
    let (side, row, own_name, table) = match name.split_once('_') {
        Some(("sent", rest)) => ("sent", "payment", rest, &OF_EACH_SIDE[..]),
        Some(("received", rest)) => ("received", "receipt", rest, &OF_EACH_SIDE[..]),
        _ => ("", "", name, &OF_AN_ACCOUNT[..]),
    };
    let &(_, fact, unit, noun, predicate) = table.iter().find(|(own, ..)| *own == own_name)?;
    let [noun, predicate] = [noun, predicate].map(|text| text.replace("{row}", row).replace("{verb}", side));
    let statistic = AccountStatistic { side, fact, unit, noun, predicate };
    (*data.feature_source(column) == ColumnSource::Computed).then_some(statistic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_get_nouns_that_tell_them_apart() {
        let words = Vocabulary {
            sender: "customer".to_owned(),
            receiver: "shop".to_owned(),
            transfer: "payment",
            currency: None,
            clock: Clock::Calendar,
            day: DAY,
            customer: Entity::sender(),
            columns: ["device_id", "card_id", "card_no"].map(str::to_owned).into(),
        };
        let noun = |part: fn(String) -> Part, name: &str| words.noun(&part(name.to_owned()).into());
        let columns =
            ["device_id", "DeviceID", "card_id", "ip", "addr1", "sender_street", "customer_no", "设备"];
        assert_eq!(
            columns.map(|name| noun(Part::Column, name)).join(", "),
            "device, device ID, card ID, IP address, addr1, customer street, customer no, 设备"
        );
        assert_eq!([noun(Part::Mailbox, "email"), noun(Part::Subnet, "ip")], ["mailbox", "subnet"]);
        assert_eq!(noun(Part::Mailbox, "billing_email"), "billing email mailbox");
        assert_eq!(plural(&words.noun(&Entity::pair())), "combinations of customer and shop");
        assert_eq!(["mailbox", "country", "day"].map(plural), ["mailboxes", "countries", "days"]);
    }
}
