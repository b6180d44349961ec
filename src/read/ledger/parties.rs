//! Who paid whom.

use anyhow::{Result, bail, ensure};

use super::statement;
use crate::data::{Strings, Topic};
use crate::read::answers::{self, DirectionRule};
use crate::read::cells::{ids, value_counts};
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::{Candidates, NONE, OWN, may_be_party};
use crate::read::schema::{PartyColumns, Roles, SignConvention};
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, names, party_ids};
use crate::text::amount;

/// Fills in the parties and the direction. A table that has no parties gets none.
pub fn find(free: &Candidates, roles: &mut Roles, reader: &Reader) -> Result<()> {
    let is_none = |role| reader.answer(role) == Some(NONE);
    roles.sender = Default::default();
    roles.receiver = Default::default();
    if !is_none(Setting::Receiver) && !reader.schema.by_names_alone && statement::find(free, roles, reader)? {
        return Ok(());
    }
    let is_named = |role| reader.answer(role).is_some() || !free.ranked(role, reader).is_empty();
    let has_names = is_named(Setting::Sender) || is_named(Setting::Receiver);
    if is_none(Setting::Sender)
        || is_none(Setting::Receiver)
        || (!has_names && free.all(may_be_party).len() < 2)
    {
        return Ok(());
    }
    let mut free = Candidates { table: free.table, columns: free.columns.clone() };
    let receiver_answer = free.answered(Setting::Receiver, reader).flatten();
    let mut senders = Candidates {
        table: free.table,
        columns: free.all(|column| receiver_answer.is_none_or(|receiver| receiver.name != column.name)),
    };
    // Whoever pays a shop from an account is the sender, though the name does not say so.
    let pays_shop = senders
        .ranked(Setting::Receiver, reader)
        .first()
        .is_some_and(|(_, column)| party_ids::is_shop(&column.name));
    let account = senders.first(|column| names::is_called(&column.name, "account acct", "id number no num"));
    if let Some(account) = account.filter(|_| pays_shop && !is_named(Setting::Sender)) {
        roles.sender.columns = vec![account.name.clone()];
    } else {
        let has_labels = !has_names && free.table.has(Setting::Label, reader);
        let none =
            has_labels.then(|| Choice::new(NONE, "the rows have no parties, and are scored without a graph"));
        senders
            .columns
            .retain(|column| reader.answer(Setting::Sender).is_some() || !names::is_row_index(&column.name));
        roles.sender = find_party(&senders, Setting::Sender, "From Bank", reader)
            .map_err(|error| with_choice(error, none))?;
    }
    free.remove(roles.sender.bank.iter().chain(&roles.sender.columns));
    roles.receiver = find_party(&free, Setting::Receiver, "To Bank", reader)?;
    // A transaction that creates a contract has no receiver but that.
    let created = free
        .first(|column| names::is_called(&column.name, "contractaddress createdcontract", "receipt address"));
    roles
        .receiver
        .columns
        .extend(created.filter(|_| !reader.schema.by_names_alone).map(|column| column.name.clone()));
    roles.direction = match reader.answer(Setting::Direction).map(answers::parse) {
        Some(Some(DirectionRule::Unsigned)) => SignConvention::Unsigned,
        None if !reader.schema.by_names_alone => SignConvention::Open,
        _ => SignConvention::AsWritten,
    };
    Ok(())
}

fn with_choice(mut error: anyhow::Error, choice: Option<Choice>) -> anyhow::Error {
    if let Some(question) = error.downcast_mut::<Question>() {
        question.choices.extend(choice);
    }
    error
}

/// In AMLworld's layout an account is a bank and the number in the next column.
fn find_party(free: &Candidates, role: Setting, bank: &str, reader: &Reader) -> Result<PartyColumns> {
    let is_bank_and_number = |pair: &&[&RawColumn]| {
        names::same_name(&pair[0].name, bank) && names::squeezed(&pair[1].name).starts_with("account")
    };
    Ok(match free.columns.windows(2).find(is_bank_and_number).filter(|_| reader.answer(role).is_none()) {
        Some(pair) => PartyColumns { bank: Some(pair[0].name.clone()), columns: vec![pair[1].name.clone()] },
        None => {
            let verb = if role == Setting::Sender { "paid" } else { "received" };
            let own = Choice::new(OWN, format!("the export's owner {verb} every amount"));
            let has_amounts = free.table.has(Setting::Amount, reader);
            let column =
                free.require(role, reader).map_err(|error| with_choice(error, has_amounts.then_some(own)))?;
            PartyColumns { bank: None, columns: vec![column.name.clone()] }
        }
    })
}

/// Each row's sender and receiver. One that is missing is empty. Amounts lose a sign that only gave the direction.
pub fn read(
    table: &Table,
    roles: &mut Roles,
    amounts: Option<&mut [f64]>,
    times: Option<&[f64]>,
    reader: &mut Reader,
) -> Result<[Strings; 2]> {
    let subjects =
        if roles.direction.is_statement() { ["account", "counterparty"] } else { ["sender", "receiver"] };
    let senders = read_party(table, &roles.sender, subjects[0], reader)?;
    let Some(receivers) = read_party(table, &roles.receiver, subjects[1], reader)? else {
        bail!("{}: the receiver's column is gone; --forget detects the columns again", table.sheet.path())
    };
    let (senders, amounts) = match (senders, amounts) {
        (accounts, Some(amounts)) if roles.direction.is_statement() => {
            return Ok(statement::read(table, roles, accounts, &receivers, amounts, times, reader));
        }
        (Some(senders), amounts) if !roles.direction.is_statement() => (senders, amounts.unwrap_or_default()),
        _ => bail!("{}: a statement needs an amount, to tell which way each row went", table.sheet.path()),
    };

    let negative = amounts.iter().filter(|&&amount| amount < 0.0).count();
    if roles.direction == SignConvention::Open && negative > 0 {
        roles.direction = if signs_follow_owner(&senders, &receivers, amounts) {
            SignConvention::Unsigned
        } else {
            SignConvention::AsWritten
        };
    }
    if roles.direction == SignConvention::Unsigned {
        amounts.iter_mut().for_each(|amount| *amount = amount.abs());
        reader.tally(Topic::NegativeAmounts, negative, "[amount is|amounts are] negative. The minus is taken to mean that the export's owner paid, so it is dropped; `--direction as-written` keeps it");
    } else {
        reader.tally(
            Topic::NegativeAmounts,
            negative,
            "[amount stays|amounts stay] negative, and sender and receiver are not swapped",
        );
    }

    let incomplete: Vec<usize> =
        (0..table.rows()).filter(|&row| senders.is_blank(row) || receivers.is_blank(row)).collect();
    if let Some(&first) = incomplete.first() {
        ensure!(
            incomplete.len() < table.rows(),
            "{}: no row has both a sender and a receiver",
            table.sheet.path()
        );
        let total: f64 =
            incomplete.iter().filter_map(|&row| amounts.get(row)).filter(|amount| !amount.is_nan()).sum();
        let worth =
            if total == 0.0 { String::new() } else { format!(", with amounts of {} in all", amount(total)) };
        reader.tally(
            "incomplete rows",
            incomplete.len(),
            format!("[row has no sender or no receiver, and is|rows have no sender or no receiver, and are] left out{worth}; the first is in {}", table.locate(first)),
        );
    }
    Ok([senders, receivers])
}

fn read_party(
    table: &Table,
    party: &PartyColumns,
    subject: &str,
    reader: &mut Reader,
) -> Result<Option<Strings>> {
    let mut columns = party.columns.iter().filter_map(|name| table.column(name));
    let Some(first) = columns.next() else { return Ok(None) };
    let mut ids = ids::read(table, first, reader)?;
    let mut described = table.describe(first);
    for column in columns {
        if ids.iter().any(is_placeholder) {
            let others = ids::read(table, column, reader)?;
            ids = ids
                .iter()
                .zip(others.iter())
                .map(|(id, other)| if is_placeholder(id) && !other.is_empty() { other } else { id })
                .collect();
            described += &format!(", or else {:?}", column.name);
        }
    }
    if let Some(bank) = party.bank.as_ref().and_then(|name| table.column(name)) {
        ids = party_ids::with_bank(bank.texts(), &ids);
        described += &format!(" with {:?}", bank.name);
    }
    reader.note(subject, described);
    Ok(Some(ids))
}

/// Banks fill in an account number of zeros where the other party has none.
fn is_placeholder(id: &str) -> bool {
    id.is_empty() || (id.len() >= 6 && id.bytes().all(|byte| byte == b'0'))
}

/// Whether one party sent what is negative and received what is positive, as in PayPal's export.
fn signs_follow_owner(senders: &Strings, receivers: &Strings, amounts: &[f64]) -> bool {
    let side = |(row, &amount): (usize, &f64)| match amount {
        _ if amount < 0.0 => Some(senders.get(row)),
        _ if amount > 0.0 => Some(receivers.get(row)),
        _ => None,
    };
    let counts = value_counts(amounts.iter().enumerate().filter_map(side).filter(|id| !id.is_empty()));
    let is_owner = |owner: &str, rows: usize| {
        let has_paid =
            amounts.iter().enumerate().any(|(row, &amount)| amount < 0.0 && senders.get(row) == owner);
        // A bank may write the owner's name in another form on what the owner paid by card.
        let receipts = || amounts.iter().enumerate().filter(|&(row, _)| receivers.get(row) == owner);
        let gets_all_positives = receipts().all(|(_, &amount)| amount >= 0.0)
            && receipts().count() >= amounts.iter().filter(|&&amount| amount > 0.0).count().max(1);
        has_paid && (20 * rows >= 19 * counts.values().sum::<usize>() || gets_all_positives)
    };
    // Only the commonest party and the one that gets the first positive amount can be it.
    let commonest = counts.iter().max_by_key(|(id, rows)| (**rows, **id)).map(|(id, _)| *id);
    let first_paid = amounts.iter().position(|&amount| amount > 0.0).map(|row| receivers.get(row));
    let most = counts.values().copied().max().unwrap_or(0);
    commonest.into_iter().chain(first_paid).any(|id| counts.get(id) == Some(&most) && is_owner(id, most))
}
