//! An entity is a thing that transfers name again and again: a party, a card, a device, a mailbox.

use std::fmt;
use std::net::IpAddr;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::digests::mix;
use super::{AccountId, ColumnSource, DAY, Ledger, TextCells, TransferId};

/// Up to here a column of numbers holds each whole number exactly.
pub const LARGEST_CODE: f32 = 16_777_216.0;

/// A kind of entity. Transfers that agree in all its parts name the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Entity(pub Vec<Part>);

/// One entity. An account is one of the kind `sender`, whichever side it is on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntityValue {
    pub kind: Entity,
    /// As [`EntityCells::value`] gives it.
    pub value: String,
}

/// Something that a transfer's own row says, or a side table at its time. Where that is blank, the transfer names no such entity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Sender,
    Receiver,
    /// The text or the whole number in this column.
    Column(String),
    /// The text in this column, where a blank is a value too. Models of format 2 have this.
    Category(String),
    /// The mail address in this column, in lower case and without its `+tag`.
    Mailbox(String),
    /// The domain of the mail address in this column.
    Domain(String),
    /// The /24 of the IP address in this column, or the /48 in version 6.
    Subnet(String),
    /// The transfer's day less the number in this column. If that is an age in days, this is the day of birth.
    DayLess(String),
    Amount,
}

impl Part {
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::Sender | Self::Receiver | Self::Amount => None,
            Self::Column(name)
            | Self::Category(name)
            | Self::Mailbox(name)
            | Self::Domain(name)
            | Self::Subnet(name)
            | Self::DayLess(name) => Some(name),
        }
    }

    /// What it makes of a cell of text. `None` if the cell names nothing of its kind.
    pub fn of_text<'a>(&self, cell: &'a str) -> Option<std::borrow::Cow<'a, str>> {
        match self {
            Self::Category(_) => Some(cell.into()),
            _ if super::categories::is_missing(cell) => None,
            Self::Mailbox(_) => {
                let (user, domain) = mail_address(cell)?;
                let user = user.split_once('+').map_or(user, |(untagged, _)| untagged);
                Some(format!("{user}@{domain}").to_lowercase().into())
            }
            Self::Domain(_) => Some(mail_address(cell)?.1.to_lowercase().into()),
            Self::Subnet(_) => subnet(cell).map(Into::into),
            _ => Some(cell.into()),
        }
    }
}

fn mail_address(cell: &str) -> Option<(&str, &str)> {
    cell.trim().rsplit_once('@').filter(|(user, domain)| !user.is_empty() && domain.contains('.'))
}

fn subnet(cell: &str) -> Option<String> {
    Some(match cell.trim().parse::<IpAddr>().ok()?.to_canonical() {
        IpAddr::V4(address) => format!("{}/24", std::net::Ipv4Addr::from_bits(address.to_bits() >> 8 << 8)),
        IpAddr::V6(address) => format!("{}/48", std::net::Ipv6Addr::from_bits(address.to_bits() >> 80 << 80)),
    })
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sender => write!(out, "sender"),
            Self::Receiver => write!(out, "receiver"),
            Self::Amount => write!(out, "amount"),
            Self::Column(name) | Self::Category(name) => write!(out, "{name}"),
            Self::Mailbox(name) => write!(out, "{name}_mailbox"),
            Self::Domain(name) => write!(out, "{name}_domain"),
            Self::Subnet(name) => write!(out, "{name}_subnet"),
            Self::DayLess(name) => write!(out, "day-{name}"),
        }
    }
}

/// `card1+addr1+day-D1`, as `--entity` takes it.
impl fmt::Display for Entity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&Vec::from_iter(self.0.iter().map(Part::to_string)).join("+"))
    }
}

impl From<Part> for Entity {
    fn from(part: Part) -> Self {
        Self(vec![part])
    }
}

impl Entity {
    pub fn sender() -> Self {
        Part::Sender.into()
    }

    pub fn receiver() -> Self {
        Part::Receiver.into()
    }

    pub fn is_party(&self) -> bool {
        matches!(self.0[..], [Part::Sender | Part::Receiver])
    }

    /// A sender together with a receiver.
    pub fn pair() -> Self {
        Self(vec![Part::Sender, Part::Receiver])
    }

    /// The combination of both. It is the same whichever comes first.
    pub fn with(&self, other: &Self) -> Self {
        let mut parts = [&self.0[..], &other.0].concat();
        parts.sort();
        parts.dedup();
        Self(parts)
    }

    /// Whether each of these belongs to just one of the other kind, since it has all the other's parts.
    pub fn is_within(&self, other: &Self) -> bool {
        other.0.iter().all(|part| self.0.contains(part))
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(Part::column)
    }

    /// `None` if the ledger lacks one of the parts.
    pub fn cells<'a>(&'a self, ledger: &'a Ledger) -> Option<EntityCells<'a>> {
        let source = |part: &'a Part| {
            Some(match part {
                Part::Sender => PartCells::Party(0),
                Part::Receiver => PartCells::Party(1),
                Part::Amount => PartCells::Amounts(ledger.amounts.as_deref()?),
                Part::DayLess(name) => PartCells::DayLess(ledger.given_numbers(name)?),
                Part::Column(name) if ledger.text_cells(name).is_none() => {
                    PartCells::Codes(ledger.given_numbers(name)?)
                }
                _ => PartCells::Texts(part, ledger.text_cells(part.column()?)?),
            })
        };
        Some(EntityCells { ledger, parts: self.0.iter().map(source).collect::<Option<_>>()? })
    }
}

/// `device_id=7f3a` or `account=alice`, as commands take it.
impl fmt::Display for EntityValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.kind_name(), self.value)
    }
}

impl EntityValue {
    /// What users call the kind of an entity that is a party.
    pub const ACCOUNT: &str = "account";

    pub fn new(kind: &Entity, value: String) -> Self {
        Self { kind: if kind.is_party() { Entity::sender() } else { kind.clone() }, value }
    }

    pub fn of_account(ledger: &Ledger, account: AccountId) -> Self {
        Self { kind: Entity::sender(), value: ledger.accounts.get(account.index()).to_owned() }
    }

    pub fn kind_name(&self) -> String {
        if self.kind.is_party() { Self::ACCOUNT.to_owned() } else { self.kind.to_string() }
    }

    /// The account that it is, if it is one. This goes through all accounts.
    pub fn find_account(&self, ledger: &Ledger) -> Option<AccountId> {
        let accounts = if self.kind.is_party() { ledger.accounts.len() } else { 0 };
        let is_it = |&place: &usize| ledger.accounts.get(place) == self.value;
        (0..accounts).into_par_iter().find_first(is_it).map(AccountId::new)
    }

    /// Those that name it, earliest first. This goes through all transfers.
    pub fn find_transfers(&self, ledger: &Ledger) -> Vec<TransferId> {
        if self.kind.is_party() {
            let account = self.find_account(ledger);
            return account.map(|account| ledger.all_transfers_of(account).into_owned()).unwrap_or_default();
        }
        let Some(cells) = self.kind.cells(ledger) else { return Vec::new() };
        let all = (0..ledger.transfer_count()).into_par_iter().map(TransferId::new);
        all.filter(|&transfer| cells.value(transfer).is_some_and(|value| value == self.value)).collect()
    }
}

impl Ledger {
    /// One of the ledger's own columns of numbers.
    pub fn given_numbers(&self, name: &str) -> Option<&[f32]> {
        let mut given = self.attributes.numbers.iter().filter(|column| column.source == ColumnSource::Given);
        given.find(|column| column.name == name).map(|column| &*column.values)
    }
}

/// Says which entity of one kind each of a ledger's transfers names.
pub struct EntityCells<'a> {
    ledger: &'a Ledger,
    parts: Vec<PartCells<'a>>,
}

enum PartCells<'a> {
    /// 0 for senders, and 1 for receivers.
    Party(usize),
    Texts(&'a Part, TextCells<'a>),
    Codes(&'a [f32]),
    DayLess(&'a [f32]),
    Amounts(&'a [f64]),
}

impl EntityCells<'_> {
    /// A hash that is the same for all transfers of this ledger that name the same entity.
    #[inline]
    pub fn identity(&self, transfer: TransferId) -> Option<u64> {
        self.identity_between(transfer, self.ledger.parties(transfer).into())
    }

    /// The identity that the transfer would give with this sender and this receiver.
    #[inline]
    pub fn identity_between(&self, transfer: TransferId, parties: [AccountId; 2]) -> Option<u64> {
        let of_part = |part: &PartCells| match part {
            PartCells::Party(side) => Some(parties[*side].0.into()),
            PartCells::Texts(part, cells) => {
                Some(XxHash3_64::oneshot(part.of_text(cells.get(transfer))?.as_bytes()))
            }
            numbers => self.number(numbers, transfer).map(f64::to_bits),
        };
        self.parts.iter().try_fold(0, |identity, part| Some(mix(identity, of_part(part)?)))
    }

    /// The entity as it is shown and typed, with `+` between its parts.
    pub fn value(&self, transfer: TransferId) -> Option<String> {
        let parties: [AccountId; 2] = self.ledger.parties(transfer).into();
        let of_part = |part: &PartCells| match part {
            PartCells::Party(side) => Some(self.ledger.accounts.get(parties[*side].index()).to_owned()),
            PartCells::Texts(part, cells) => Some(part.of_text(cells.get(transfer))?.into_owned()),
            numbers => self.number(numbers, transfer).map(|number| number.to_string()),
        };
        Some(self.parts.iter().map(of_part).collect::<Option<Vec<_>>>()?.join("+"))
    }

    #[inline]
    fn number(&self, part: &PartCells, transfer: TransferId) -> Option<f64> {
        let row = transfer.index();
        let number = match part {
            PartCells::Codes(codes) => codes[row].into(),
            PartCells::DayLess(ages) => (self.ledger.moment(transfer) / DAY).floor() - f64::from(ages[row]),
            PartCells::Amounts(amounts) => amounts[row],
            PartCells::Party(_) | PartCells::Texts(..) => f64::NAN,
        };
        // Adding zero makes a negative zero positive.
        (!number.is_nan()).then_some(number + 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mailbox_loses_its_tag_and_an_address_gives_its_subnet() {
        let made = |part: fn(String) -> Part, cell| part(String::new()).of_text(cell).map(String::from);
        assert_eq!(made(Part::Mailbox, "Ann+7@Mail.example").unwrap(), "ann@mail.example");
        assert_eq!(made(Part::Domain, "ann@Mail.example").unwrap(), "mail.example");
        assert_eq!(made(Part::Subnet, "10.4.7.9").unwrap(), "10.4.7.0/24");
        assert_eq!(made(Part::Subnet, "::ffff:10.4.7.9").unwrap(), "10.4.7.0/24");
        assert_eq!(made(Part::Subnet, "2001:db8:5:6::1").unwrap(), "2001:db8:5::/48");
        assert_eq!((made(Part::Mailbox, "ann"), made(Part::Column, "NULL")), (None, None));
    }
}
