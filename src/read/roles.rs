//! Recognises the usual names of columns.

use anyhow::{Result, bail, ensure};

use super::cells::{NO, YES};
use super::reader::Reader;
use super::table::{Column, Table};
use super::{Choice, Question, Setting};

/// Each list holds ranks, best first. Several columns in the best rank that matches make a question.
type Ranks = &'static [&'static str];

const SENDER: Ranks = &[
    "src source from sender payer orig origin originator debtor debit txid1 node1 input",
    "card ccnum customer client user",
];
const RECEIVER: Ranks = &[
    "dst dest destination target to receiver recipient payee bene beneficiary creditor credit txid2 node2 output",
    "merchant counterparty terminal",
];
const ID: Ranks = &[
    "id txid nodeid node",
    "account acct address addr wallet iban",
    "user customer client transaction tx hash txhash",
];
const AMOUNT: Ranks = &["amount amt value amountpaid sum", "amountreceived total volume price"];
const TIME: Ranks = &["timestamp datetime timestep", "date", "time step period ts createdat unixtime"];
const CURRENCY: Ranks = &[
    "currency ccy curr cur währung waehrung devise moneda valuta",
    "originalcurrency asset token tokensymbol symbol coin",
];
const LABEL: Ranks =
    &["label isfraud fraud islaundering", "class fraudulent laundering illicit phishing issar sar y target"];
const LABEL_EVENTS: &str = "label labelled labeled reported report confirmed chargeback flagged listed";
const TIME_WORDS: &str = "time date timestamp datetime at on";

/// Words that may surround a party's name, as in `nameOrig` or `sourceNodeId`.
const PARTY_FILLERS: &str = "id account acct address addr node wallet iban number no num name";
const IDENTIFIER_WORDS: &str =
    "id uuid guid hash txid key ref reference index iban zip phone email number block";
const IDENTIFIER_NAMES: &str = "user product customer merchant account address client item row nonce";

pub fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// `sourceNodeId` as `source`, `node`, `id`.
pub fn words(name: &str) -> Vec<String> {
    heck::ToSnakeCase::to_snake_case(name)
        .split('_')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Equal but for letter case, spaces and punctuation.
pub fn same_name(a: &str, b: &str) -> bool {
    squeezed(a) == squeezed(b)
}

pub fn squeezed(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What pandas calls the row numbers that it writes unasked.
pub fn is_row_index(name: &str) -> bool {
    let name = squeezed(name);
    name.is_empty() || name.starts_with("unnamed") || name == "indexlevel0"
}

pub fn is_identifier(name: &str) -> bool {
    let ends_so = words(name).last().is_some_and(|last| listed(IDENTIFIER_WORDS, last));
    ends_so || listed(IDENTIFIER_NAMES, &squeezed(name)) || is_row_index(name)
}

/// Whether `name` is `core` with nothing but fillers around it.
fn is_padded(name: &str, core: &str, fillers: &str) -> bool {
    let strip = |filler| name.strip_prefix(filler).into_iter().chain(name.strip_suffix(filler));
    name == core
        || (name.len() < 40 && fillers.split(' ').flat_map(strip).any(|rest| is_padded(rest, core, fillers)))
}

/// `label_time`, `reported_at` or `date_confirmed`.
fn names_label_time(name: &str) -> bool {
    let words = words(name);
    let has = |list: &str| words.iter().any(|word| listed(list, word));
    words.len() <= 3 && has(LABEL_EVENTS) && has(TIME_WORDS)
}

/// How well a name fits a role; lower is better.
fn rank(role: Setting, name: &str) -> Option<usize> {
    let (ranks, fillers) = match role {
        Setting::Sender => (SENDER, PARTY_FILLERS),
        Setting::Receiver => (RECEIVER, PARTY_FILLERS),
        Setting::Id => (ID, "id number no"),
        Setting::Amount => (AMOUNT, "transaction transfer tx txn token base usd eur gbp eth btc wei"),
        Setting::Time => (TIME, "transaction transfer trans tran tx txn booking block utc"),
        Setting::Currency => {
            (CURRENCY, "payment transaction transfer tx txn amount code iso source sender from")
        }
        Setting::LabelTime => return names_label_time(name).then_some(0),
        _ => (LABEL, "is flag"),
    };
    let name = squeezed(name);
    let best = ranks.iter().position(|cores| cores.split(' ').any(|core| is_padded(&name, core, fillers)))?;
    // `sender_id` tells parties apart better than `sender_name` does.
    Some(2 * best + usize::from(name.ends_with("name")))
}

/// The first words of a status that says that a transfer did not go through.
pub const FAILED: &str = "fail failed failure error declined rejected rjct denied reverted reversed returned bounced cancelled canceled void voided";

/// The same for a column of this name, if it is one that says so.
pub fn marks_of_failure(name: &str) -> Option<&'static str> {
    let marks = [
        ("error failed reverted declined rejected", YES),
        ("receiptstatus success successful", NO),
        ("status state result", FAILED),
    ];
    let name = squeezed(name);
    let is = |core| is_padded(&name, core, "is has transaction transfer tx txn payment");
    marks.into_iter().find(|(cores, _)| cores.split(' ').any(is)).map(|(_, marks)| marks)
}

/// Whether a column says how to count a ledger's amounts, and so is needed even if nothing may be learned from it.
pub fn qualifies_amounts(name: &str) -> bool {
    marks_of_failure(name).is_some() || rank(Setting::Currency, name).is_some()
}

/// Whether a header has a column for the role.
pub fn offers(header: &[String], role: Setting) -> bool {
    header.iter().any(|name| rank(role, name).is_some())
}

impl Table {
    /// The place of the column that plays a role, if one does. The answer `none` leaves a role empty.
    pub fn find(&self, role: Setting, reader: &Reader) -> Result<Option<usize>> {
        let answer = reader.options.answer(role);
        if let Some(index) = answer.and_then(|name| self.position(name)) {
            return Ok(Some(index));
        } else if answer == Some("none") {
            return Ok(None);
        }
        let ranks: Vec<_> = self.columns.iter().map(|column| rank(role, &column.name)).collect();
        let best = ranks.iter().flatten().min();
        let fitting: Vec<usize> =
            (0..ranks.len()).filter(|&index| best.is_some() && ranks[index].as_ref() == best).collect();
        ensure!(fitting.len() <= 1, self.question(role, "several columns could be", fitting));
        Ok(fitting.first().copied())
    }

    pub fn take(&mut self, role: Setting, reader: &Reader) -> Result<Option<Column>> {
        Ok(self.find(role, reader)?.map(|index| self.columns.remove(index)))
    }

    /// Takes the column that plays a role, and asks if none seems to.
    pub fn require(&mut self, role: Setting, reader: &Reader) -> Result<Column> {
        match self.take(role, reader)? {
            Some(column) => Ok(column),
            None if self.columns.is_empty() => {
                bail!("{}: no column is left to be the {}", self.sheet.path(), role.name())
            }
            None => {
                bail!(self.question(role, "cannot tell which column is", (0..self.columns.len()).collect()))
            }
        }
    }

    /// The id column. Row numbers that pandas wrote serve only where there is no other.
    pub fn require_id(&mut self, reader: &Reader) -> Result<Column> {
        let named = self.take(Setting::Id, reader)?;
        let index = self
            .columns
            .first()
            .is_some_and(|first| is_row_index(&first.name))
            .then(|| self.columns.remove(0));
        named.or(index).map_or_else(|| self.require(Setting::Id, reader), Ok)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == name);
        exact.or_else(|| self.columns.iter().position(|column| same_name(&column.name, name)))
    }

    fn question(&self, role: Setting, doubt: &str, columns: Vec<usize>) -> Question {
        let choice = |index: usize| {
            let Column { name, cells } = &self.columns[index];
            let examples: Vec<_> = cells.iter().take(2).map(|cell| crate::text::cut(cell, 24)).collect();
            Choice::new(name, format!("{}, …", examples.join(", ")))
        };
        let cause = format!("{}: {doubt} the {}", self.sheet.path(), role.name());
        Question { cause, setting: role, choices: columns.into_iter().map(choice).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_names_are_recognised_in_any_spelling() {
        for name in ["from", "FROM_ADDRESS", "nameOrig", "sourceNodeId", " Sender Account ", "txId1"] {
            assert!(
                rank(Setting::Sender, name).is_some() && rank(Setting::Receiver, name).is_none(),
                "{name}"
            );
        }
        for name in ["oldbalanceOrg", "From Bank", "total", "source_of_funds"] {
            assert_eq!(rank(Setting::Sender, name), None, "{name}");
        }
        assert_eq!(
            ["isFraud", "isFlaggedFraud", "fraudStep"].map(|name| rank(Setting::Label, name).is_some()),
            [true, false, false]
        );
    }

    #[test]
    fn only_a_whole_word_makes_an_identifier() {
        assert_eq!(
            ["tx_hash", "deviceID", "amount_paid", "valid"].map(is_identifier),
            [true, true, false, false]
        );
    }
}
