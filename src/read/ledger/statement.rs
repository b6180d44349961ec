//! A statement: one account's rows, each with a counterparty and a direction.

use anyhow::{Result, bail};

use crate::data::Strings;
use crate::read::cells::numbers;
use crate::read::column::Column;
use crate::read::reader::Reader;
use crate::read::roles::{Candidates, NONE};
use crate::read::schema::{Direction, Party, Roles};
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, names, party_ids};

/// The id of the statement's account, where no column gives it.
const OWN_ACCOUNT: &str = "own account";
const UNNAMED_PARTY: &str = "unnamed party";
const INCOMING: &str = "credit cr c crdt in incoming inbound inflow deposit received receive bij h haben +";
const OUTGOING: &str = "debit dr d db dbit out outgoing outbound outflow withdrawal sent send af s soll -";
/// Best first.
const COUNTERPARTIES: [&str; 3] = [
    "counterparty tegenrekening gegenkonto",
    "name naam",
    "description details narrative narration particulars omschrijving verwendungszweck buchungstext libellé libelle concepto",
];

fn is_incoming(flag: &str) -> Option<bool> {
    let flag = flag.trim_end_matches('.').to_lowercase();
    [OUTGOING, INCOMING].iter().position(|words| names::listed(words, &flag)).map(|way| way == 1)
}

fn names_own_account(column: &Column) -> bool {
    names::is_called(
        &column.name,
        "account acct iban rekening konto auftragskonto",
        "id number no num own my name",
    )
}

/// Fills in the parties and the direction, if the table is a statement.
pub fn find(free: &Candidates, roles: &mut Roles, reader: &Reader) -> Result<bool> {
    let named_sender = free.ranked(Setting::Sender, reader).first().map(|(_, column)| *column);
    let account = free
        .answered(Setting::Sender, reader)
        .unwrap_or_else(|| named_sender.or_else(|| free.first(names_own_account)));
    let mut others = Candidates { table: free.table, columns: free.columns.clone() };
    others.remove(account.map(|column| &column.name));

    let mut counterparties = Vec::from_iter(others.answered(Setting::Receiver, reader).flatten());
    counterparties.extend(others.ranked(Setting::Receiver, reader).into_iter().map(|(_, column)| column));
    for words in COUNTERPARTIES {
        counterparties
            .extend(others.all(|column| names::has_word(&column.name, words) && !names_own_account(column)));
    }
    let mut seen = hashbrown::HashSet::new();
    counterparties.retain(|column| seen.insert(column.name.as_str()));
    let direction = match reader.answer(Setting::Direction) {
        Some("as-written" | "unsigned" | NONE) => None,
        Some("positive-in") => Some(Direction::PositiveIn),
        Some("positive-out") => Some(Direction::PositiveOut),
        Some(name) => match free.named(name) {
            Some(column) => Some(Direction::Flag(column.name.clone())),
            None => bail!(
                "--direction {name:?}: positive-in, positive-out, as-written, unsigned or a column is expected"
            ),
        },
        None => guess_direction(&others, account, counterparties.first().copied(), roles)?,
    };
    let Some(direction) = direction else { return Ok(false) };
    if counterparties.is_empty() {
        counterparties.push(others.require(Setting::Receiver, reader)?);
    }
    let party = |columns: &[&Column]| Party {
        bank: None,
        columns: columns.iter().map(|column| column.name.clone()).collect(),
    };
    roles.sender = party(account.as_slice());
    roles.receiver = party(&counterparties);
    roles.direction = direction;
    Ok(true)
}

fn guess_direction(
    free: &Candidates,
    account: Option<&Column>,
    counterparty: Option<&Column>,
    roles: &Roles,
) -> Result<Option<Direction>> {
    let sender_rank = account.and_then(|column| names::rank(Setting::Sender, &column.name));
    let is_own = account.is_none_or(names_own_account);
    // A `customer` may own the rows, if something says which way each went. A `from` is the sender.
    if !is_own && sender_rank.is_none_or(names::is_first_rank) {
        return Ok(None);
    } else if roles.amount.len() == 2 {
        return Ok(Some(Direction::AmountColumns));
    }
    let is_flag = |column: &Column| {
        let is_named_so = names::has_word(
            &column.name,
            "direction dr cr dc drcr cdt dbt debit indicator af soll flow side",
        );
        let is_type = is_own && names::is_called(&column.name, "type", "transaction tx txn entry");
        (is_named_so || is_type) && column.mostly(|cell| is_incoming(cell).is_some())
    };
    if let Some(flag) = free.first(is_flag) {
        return Ok(Some(Direction::Flag(flag.name.clone())));
    }
    let amounts = roles.amount.first().and_then(|name| free.table.column(name));
    let Some((amounts, counterparty)) = amounts.zip(counterparty).filter(|_| is_own) else { return Ok(None) };
    let negative =
        amounts.sample().iter().filter(|cell| numbers::peek(cell).is_some_and(|amount| amount < 0.0)).count();
    let has_balance = free.first(|column| names::has_word(&column.name, "balance saldo")).is_some();
    if 4 * negative >= amounts.sample().len().max(1) || (has_balance && negative > 0) {
        return Ok(Some(Direction::PositiveIn));
    } else if account.is_some() && (negative == 0 || party_ids::is_shop(&counterparty.name)) {
        return Ok(None);
    }
    // With another column that could be the sender, the question is better put about that.
    let may_be_sender =
        |column: &Column| crate::read::roles::may_be_party(column) && column.name != counterparty.name;
    if negative == 0 && !has_balance && free.first(may_be_sender).is_some() {
        return Ok(None);
    }
    bail!(Question {
        cause: format!(
            "{}: it looks like one account's statement, but not which way a positive amount went",
            free.table.sheet.path()
        ),
        setting: Setting::Direction,
        choices: vec![
            Choice::new("positive-out", "the account paid it, as on a credit card's bill"),
            Choice::new("positive-in", "the account received it"),
            Choice::new("as-written", "it is no statement: each row has a sender and a receiver"),
        ],
    })
}

/// The senders and receivers, with the amounts made positive. A row that is no transfer has neither.
pub fn read(
    table: &Table,
    roles: &Roles,
    accounts: Option<Strings>,
    counterparties: &Strings,
    amounts: &mut [f64],
    times: Option<&[f64]>,
    reader: &mut Reader,
) -> [Strings; 2] {
    let goes_on =
        |row: usize| row > 0 && amounts[row].is_nan() && times.is_none_or(|times| times[row].is_nan());
    let continued: Vec<bool> = (0..amounts.len()).map(goes_on).collect();
    let flags = if let Direction::Flag(name) = &roles.direction { table.column(name) } else { None };
    let mut senders = Vec::new();
    let mut receivers = Vec::new();
    let mut undirected = Vec::new();
    for (row, amount) in amounts.iter_mut().enumerate() {
        let incoming = match flags {
            _ if amount.is_nan() => None,
            Some(flags) => is_incoming(flags.texts().get(row)),
            None => Some((*amount >= 0.0) != (roles.direction == Direction::PositiveOut)),
        };
        let lines =
            (row..continued.len()).take_while(|&line| line == row || incoming.is_some() && continued[line]);
        let counterparty = lines.map(|line| counterparties.get(line)).collect::<Vec<_>>().join(" ");
        let counterparty =
            Some(counterparty.trim()).filter(|name| !name.is_empty()).unwrap_or(UNNAMED_PARTY).to_owned();
        let account = accounts
            .as_ref()
            .map(|accounts| accounts.get(row))
            .filter(|id| !id.is_empty())
            .unwrap_or(OWN_ACCOUNT)
            .to_owned();
        let (sender, receiver) = match incoming {
            Some(true) => (counterparty, account),
            Some(false) => (account, counterparty),
            None => Default::default(),
        };
        undirected.extend((incoming.is_none() && !continued[row]).then_some(row));
        senders.push(sender);
        receivers.push(receiver);
        *amount = amount.abs();
    }
    let rule = match &roles.direction {
        Direction::Flag(name) => format!("{name:?} says which way each amount went"),
        Direction::PositiveIn => {
            "a positive amount was paid to the account; `--direction positive-out` says the opposite"
                .to_owned()
        }
        Direction::PositiveOut => "a positive amount was paid by the account".to_owned(),
        _ => format!(
            "{:?} is money in, and {:?} money out",
            roles.amount.first().cloned().unwrap_or_default(),
            roles.amount.last().cloned().unwrap_or_default()
        ),
    };
    let is_assumed =
        roles.direction == Direction::PositiveIn && !roles.answers.contains_key(&Setting::Direction);
    if is_assumed {
        reader.notice("statement", rule)
    } else {
        reader.note("statement", rule)
    }
    if let Some(&row) = undirected.first() {
        let handling = format!(
            "[row has no amount or no direction, and is|rows have no amount or no direction, and are] left out; the first is in {}",
            table.locate(row)
        );
        reader.tally("incomplete rows", undirected.len(), handling);
    }
    [senders, receivers].map(Strings::from_iter)
}
