//! A statement: one account's rows, each with a counterparty and a direction.

use anyhow::{Result, bail};

use super::amounts::usual_sign;
use crate::data::{Strings, Topic};
use crate::read::answers::{self, DirectionRule};
use crate::read::cells::{is_missing, numbers, value_counts};
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::{Candidates, NONE, OWN};
use crate::read::schema::{PartyColumns, Roles, SignConvention};
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, names, party_ids};

/// The id of the statement's account, where no column gives it.
const OWN_ACCOUNT: &str = "own account";
const UNNAMED_PARTY: &str = "unnamed party";
const INCOMING: &str = "credit cr c crdt in incoming inbound inflow deposit received receive bij h haben +";
const OUTGOING: &str = "debit dr d db dbit out outgoing outbound outflow withdrawal sent send af s soll -";
/// The words of columns that may name the counterparty, best first. Several of one kind go by their variety.
const COUNTERPARTIES: [&str; 4] = [
    "counterparty tegenrekening gegenkonto",
    "name naam beguenstigter begünstigter zahlungspflichtiger empfänger auftraggeber",
    "iban kontonummer",
    "description details narrative narration particulars memo omschrijving verwendungszweck buchungstext libellé libelle concepto",
];
const COMPARED_ROWS: usize = 200;

fn is_incoming(flag: &str) -> Option<bool> {
    let flag = flag.trim_end_matches('.').to_lowercase();
    [OUTGOING, INCOMING].iter().position(|words| names::listed(words, &flag)).map(|way| way == 1)
}

fn names_own_account(column: &RawColumn) -> bool {
    names::is_called(
        &column.name,
        "account acct iban rekening konto auftragskonto",
        "id number no num own my name",
    )
}

/// Fills in the parties and the direction, if the table is a statement.
pub fn find(free: &Candidates, roles: &mut Roles, reader: &Reader) -> Result<bool> {
    let is_own = |role: Setting| reader.answer(role) == Some(OWN) && free.named(OWN).is_none();
    let other_role = if is_own(Setting::Receiver) { Setting::Sender } else { Setting::Receiver };
    let mut counterparties = counterparty_columns(free, other_role, reader);
    let mut named_sender = free.ranked(Setting::Sender, reader).first().map(|(_, column)| *column);
    // Wise fills in the payer of what came in, and the payee of what went out.
    if let Some(payer) = named_sender.take_if(|payer| {
        counterparties.first().is_some_and(|payee| exclude_each_other(free.table, payer, payee))
    }) {
        counterparties.insert(0, payer);
    }
    let is_of_owner = |column: &RawColumn| {
        names_own_account(column) && !counterparties.iter().any(|other| follows(free.table, column, other))
    };
    let account = match free.answered(Setting::Sender, reader) {
        _ if is_own(Setting::Sender) || is_own(Setting::Receiver) => None,
        Some(answered) => answered,
        None => named_sender.or_else(|| free.first(is_of_owner)),
    };
    let mut others = Candidates { table: free.table, columns: free.columns.clone() };
    others.remove(account.map(|column| &column.name));
    counterparties.retain(|column| others.named(&column.name).is_some());
    let direction = match reader.answer(Setting::Direction) {
        Some(NONE) => None,
        Some(answer) => match (answers::parse(answer), free.named(answer)) {
            (Some(DirectionRule::AsWritten | DirectionRule::Unsigned), _) => None,
            (Some(DirectionRule::PositiveIn), _) => Some(SignConvention::PositiveIn),
            (Some(DirectionRule::PositiveOut), _) => Some(SignConvention::PositiveOut),
            (None, Some(column)) => Some(SignConvention::Flag(column.name.clone())),
            (None, None) => bail!(
                "--direction {answer:?}: positive-in, positive-out, as-written, unsigned or a column is expected"
            ),
        },
        None if is_own(Setting::Receiver) => Some(SignConvention::PositiveIn),
        None if is_own(Setting::Sender) => Some(SignConvention::PositiveOut),
        None => guess_direction(&others, account, counterparties.first().copied(), roles)?,
    };
    let Some(direction) = direction else { return Ok(false) };
    if counterparties.is_empty() {
        counterparties.push(others.require(other_role, reader)?);
    }
    let party = |columns: &[&RawColumn]| PartyColumns {
        bank: None,
        columns: columns.iter().map(|column| column.name.clone()).collect(),
    };
    roles.sender = party(account.as_slice());
    roles.receiver = party(&counterparties);
    roles.direction = direction;
    Ok(true)
}

/// In the order in which they stand in for each other.
fn counterparty_columns<'a>(free: &Candidates<'a>, role: Setting, reader: &Reader) -> Vec<&'a RawColumn> {
    let mut columns = Vec::from_iter(free.answered(role, reader).flatten());
    columns.extend(free.ranked(role, reader).into_iter().map(|(_, column)| column));
    for words in COUNTERPARTIES {
        let mut named = free.all(|column| names::has_word(&column.name, words));
        // Chase's `Details` and a Sparkasse's `Buchungstext` only say what kind of payment it was.
        named.retain(|column| {
            let is_own = names_own_account(column) && variety(column) <= 1;
            !is_own && !column.mostly(|cell| is_incoming(cell).is_some())
        });
        named.sort_by_key(|column| {
            (
                !names::has_word(&column.name, "description verwendungszweck"),
                std::cmp::Reverse(variety(column)),
            )
        });
        columns.extend(named);
    }
    let mut seen = hashbrown::HashSet::new();
    columns.retain(|column| seen.insert(column.name.as_str()));
    columns
}

fn variety(column: &RawColumn) -> usize {
    value_counts(column.sample().iter().map(String::as_str)).len()
}

/// The first rows' cells of two columns, with the missing ones empty.
fn pairs(table: &Table, first: &RawColumn, second: &RawColumn) -> Vec<[String; 2]> {
    let cell = |column: &RawColumn, row: usize| {
        Some(column.cell(row)).filter(|cell| !is_missing(cell)).unwrap_or_default()
    };
    (0..table.rows().min(COMPARED_ROWS)).map(|row| [cell(first, row), cell(second, row)]).collect()
}

fn exclude_each_other(table: &Table, first: &RawColumn, second: &RawColumn) -> bool {
    pairs(table, first, second).iter().all(|pair| pair.iter().any(String::is_empty))
}

/// Whether a column of account numbers changes with the counterparty's name, and so is the counterparty's.
fn follows(table: &Table, accounts: &RawColumn, counterparties: &RawColumn) -> bool {
    if accounts.name == counterparties.name || names::has_word(&accounts.name, "id own my") {
        return false;
    }
    let mut pairs = pairs(table, accounts, counterparties);
    if pairs.iter().any(|[account, _]| account.is_empty()) {
        return true;
    }
    pairs.sort();
    pairs.dedup();
    let distinct = |side: usize| value_counts(pairs.iter().map(|pair| pair[side].as_str())).len();
    distinct(0) > 1 && 10 * distinct(0).min(distinct(1)) >= 9 * pairs.len()
}

fn guess_direction(
    free: &Candidates,
    account: Option<&RawColumn>,
    counterparty: Option<&RawColumn>,
    roles: &Roles,
) -> Result<Option<SignConvention>> {
    let sender_rank = account.and_then(|column| names::rank(Setting::Sender, &column.name));
    let is_own = account.is_none_or(names_own_account);
    // A `customer` may own the rows, if something says which way each went. A `from` is the sender.
    if !is_own && sender_rank.is_none_or(names::is_first_rank) {
        return Ok(None);
    } else if roles.amount.len() == 2 {
        return Ok(Some(SignConvention::AmountColumns));
    }
    let is_flag = |column: &RawColumn| {
        let is_named_so = names::has_word(
            &column.name,
            "direction dr cr dc drcr cdt dbt debit indicator af soll flow side",
        );
        let is_type = is_own && names::is_called(&column.name, "type", "transaction tx txn entry");
        (is_named_so || is_type) && column.mostly(|cell| is_incoming(cell).is_some())
    };
    if let Some(flag) = free.first(is_flag) {
        return Ok(Some(SignConvention::Flag(flag.name.clone())));
    }
    let amounts = roles.amount.first().and_then(|name| free.table.column(name));
    let Some((amounts, counterparty)) = amounts.zip(counterparty).filter(|_| is_own) else { return Ok(None) };
    let negative =
        amounts.sample().iter().filter(|cell| numbers::peek(cell).is_some_and(|amount| amount < 0.0)).count();
    let has_balance = free.first(|column| names::has_word(&column.name, "balance saldo")).is_some();
    if 4 * negative >= amounts.sample().len().max(1) || (has_balance && negative > 0) {
        return Ok(Some(SignConvention::PositiveIn));
    } else if account.is_some() && (negative == 0 || party_ids::is_shop(&counterparty.name)) {
        return Ok(None);
    }
    // With another column that could be the sender, the question is better put about that.
    let may_be_sender =
        |column: &RawColumn| crate::read::roles::may_be_party(column) && column.name != counterparty.name;
    if negative == 0 && !has_balance && free.first(may_be_sender).is_some() {
        return Ok(None);
    }
    bail!(Question {
        cause: format!(
            "{}: it looks like one account's statement, but does not say whether a positive amount is money in or out",
            free.table.sheet.path()
        ),
        setting: Setting::Direction,
        choices: vec![
            Choice::new(
                answers::word(DirectionRule::PositiveOut),
                "the account paid it, as on a credit card's bill"
            ),
            Choice::new(answers::word(DirectionRule::PositiveIn), "the account received it"),
            Choice::new(
                answers::word(DirectionRule::AsWritten),
                "it is not a statement: each row has a sender and a receiver"
            ),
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
    let others: Vec<&RawColumn> =
        table.columns.iter().filter(|column| !roles.receiver.columns.contains(&column.name)).collect();
    // A closing balance has no amount or date either, but fills another cell.
    let has_only_words = |row: usize| others.iter().all(|column| numbers::peek(&column.cell(row)).is_none());
    let goes_on = |row: usize| {
        row > 0
            && amounts[row].is_nan()
            && times.is_none_or(|times| times[row].is_nan())
            && has_only_words(row)
    };
    let continued: Vec<bool> = (0..amounts.len()).map(goes_on).collect();
    let flags = if let SignConvention::Flag(name) = &roles.direction { table.column(name) } else { None };
    let flagged: Vec<Option<bool>> =
        flags.iter().flat_map(|flags| flags.texts().iter().map(is_incoming)).collect();
    let sign_of = |way: bool| {
        usual_sign(
            flagged.iter().zip(&*amounts).filter(|(flag, _)| **flag == Some(way)).map(|(_, amount)| *amount),
        )
    };
    let usual_signs = [sign_of(false), sign_of(true)];
    let mut senders = Vec::new();
    let mut receivers = Vec::new();
    let mut undirected = Vec::new();
    for (row, amount) in amounts.iter_mut().enumerate() {
        let incoming = match flags {
            _ if amount.is_nan() => None,
            Some(_) => match flagged[row] {
                Some(way) => Some(way == (*amount * usual_signs[usize::from(way)] >= 0.0)),
                // Beside DEBIT and CREDIT there may be kinds such as ATM, which have only their sign.
                None => (usual_signs[0] < 0.0).then_some(*amount >= 0.0),
            },
            None => Some((*amount >= 0.0) != (roles.direction == SignConvention::PositiveOut)),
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
        SignConvention::Flag(name) => format!("{name:?} says which way each amount went"),
        SignConvention::PositiveIn => {
            "a positive amount was paid to the account; `--direction positive-out` says the opposite"
                .to_owned()
        }
        SignConvention::PositiveOut => "a positive amount was paid by the account".to_owned(),
        _ => format!(
            "{:?} is money in, and {:?} money out",
            roles.amount.first().cloned().unwrap_or_default(),
            roles.amount.last().cloned().unwrap_or_default()
        ),
    };
    let is_assumed = roles.direction == SignConvention::PositiveIn
        && !roles.answers.contains_key(&Setting::Direction)
        && roles.answers.get(&Setting::Receiver).is_none_or(|answer| answer != OWN);
    if is_assumed {
        reader.notice(Topic::Statement, rule)
    } else {
        reader.note(Topic::Statement, rule)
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
