//! Finds the columns in which the data names the holders of its accounts.

use std::borrow::Cow;

use hashbrown::HashSet;

use crate::data::{AccountId, Dataset, Ledger, Strings, TextColumn, TransferId, categories};
use crate::name_matching::has_word;
use crate::read::names::{self, FAMILY_NAMES, GIVEN_NAMES};
use crate::read::{FEES, Mapping, Setting};

/// With one of these, a party's word heads its name, as in `payee_name` and `From_label`.
const NAME_WORDS: &str = "nametag name label naam nombre nome nom nazwa holder";
const FILLERS: &str = "full legal display account tag de del di do du";
/// These head a name even alone, where another column has the party's id.
const PERSONS: &str = "payer payee beneficiary recipient debtor creditor originator remitter cardholder merchant \
    auftraggeber absender zahlungspflichtiger empfänger empfaenger zahlungsempfänger zahlungsempfängerin";
/// What banks call the two sides in other languages, which heads a name like one of [`PERSONS`].
const PAYERS: &str = "ordenante remitente remetente pagador emisor donneurdordre émetteur emetteur débiteur debiteur \
    ordinante mittente opdrachtgever nadawca nadawcy zleceniodawca zleceniodawcy";
const PAYEES: &str = "beneficiario beneficiário destinatario destinatário favorecido bénéficiaire beneficiaire \
    destinataire begunstigde ontvanger begünstigter odbiorca odbiorcy";
/// These name the party that is not the statement's owner, whichever way the money went.
const COUNTERPARTIES: &str = "counterparty partner tegenpartij zahlungsbeteiligter auftraggeberempfänger \
    begünstigterzahlungspflichtiger beguenstigterzahlungspflichtiger 交易对方 对方户名";
/// What may stand beside `name` in a table of accounts.
const HOLDERS: &str = "customer client user owner company business entity party merchant";
/// How many of an account's latest transfers are read for its name.
const LATEST_TRANSFERS: usize = 32;
/// How many of the first transfers show whose names a column holds. Later rows then never change the answer.
const SAMPLED_TRANSFERS: usize = 4000;
/// Fewer distinct names can go with one account each by chance.
const LEAST_NAMES: usize = 20;

/// Under a heading for names, even `3DATA` is one.
fn may_be_name(cell: &str) -> bool {
    cell.contains(char::is_alphabetic) && !categories::is_missing(cell)
}

/// Whether a name is more than a code. Underscores may stand for its spaces, as in `Binance_Deposit_0x12ab`.
fn is_readable(name: &str) -> bool {
    has_word(name) || (!name.contains('@') && name.split('_').any(has_word))
}

/// Whether most of a column's first values are several words without a digit, as full names are.
pub fn looks_like_names(values: &Strings) -> bool {
    let cells = values.iter().take(SAMPLED_TRANSFERS).map(str::trim);
    let filled = Vec::from_iter(cells.filter(|cell| !cell.is_empty()).take(LATEST_TRANSFERS));
    let is_full_name = |cell: &&&str| cell.contains(' ') && !cell.contains(char::is_numeric);
    4 * filled.iter().filter(is_full_name).count() > 3 * filled.len()
}

/// A heading without its words for "name", and whether it had one.
fn without_name_words(heading: &str) -> (String, bool) {
    let mut words = names::words(heading);
    words.retain(|word| !names::listed(FILLERS, word));
    let rest = words.concat();
    let strip = |word| rest.strip_suffix(word).or(rest.strip_prefix(word));
    match NAME_WORDS.split(' ').find_map(strip) {
        Some(stem) => (stem.trim_end_matches("holder").to_owned(), true),
        None => (rest, false),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whose {
    Sender,
    Receiver,
    Counterparty,
}

impl Whose {
    fn of_heading(heading: &str, is_statement: bool) -> Option<Self> {
        let (stem, says_name) = without_name_words(heading);
        let is_side = |side| {
            let in_other_languages = if side == Setting::Sender { PAYERS } else { PAYEES };
            let heads_name = says_name || names::listed(PERSONS, &stem);
            names::listed(in_other_languages, &stem) || (heads_name && names::rank(side, &stem).is_some())
        };
        // A statement's `Empfänger` is often whoever the other party is.
        let is_other = names::listed(COUNTERPARTIES, &stem)
            || (is_statement && (names::same_name(heading, "name") || is_side(Setting::Receiver)));
        match () {
            () if is_other => Some(Self::Counterparty),
            () if is_side(Setting::Sender) => Some(Self::Sender),
            () if is_side(Setting::Receiver) => Some(Self::Receiver),
            () => None,
        }
    }

    /// The side whose accounts keep best to one value each. Where that does not tell, it is the receiver.
    pub fn likeliest(ledger: &Ledger, values: &Strings) -> Self {
        let [of_senders, of_receivers] = Pairing::of_sides(ledger, values);
        let fits_senders = of_senders.names_per_account() < of_receivers.names_per_account();
        if fits_senders { Self::Sender } else { Self::Receiver }
    }

    /// Under any heading, full names are those of the one side whose accounts they match one to one.
    fn of_values(ledger: &Ledger, values: &Strings) -> Option<Self> {
        if !looks_like_names(values) {
            return None;
        }
        match Pairing::of_sides(ledger, values).map(|pairing| pairing.is_one_to_one()) {
            [true, false] => Some(Self::Sender),
            [false, true] => Some(Self::Receiver),
            _ => None,
        }
    }
}

/// How the names in a column go with the accounts on one side of the first transfers. All but `rows` count distinct ones.
struct Pairing {
    rows: usize,
    accounts: usize,
    names: usize,
    pairs: usize,
}

impl Pairing {
    fn of_sides(ledger: &Ledger, values: &Strings) -> [Self; 2] {
        [&ledger.senders, &ledger.receivers].map(|accounts| {
            let rows = accounts.iter().copied().zip(values.iter()).take(SAMPLED_TRANSFERS);
            let named = Vec::from_iter(rows.filter(|(_, name)| may_be_name(name)));
            Self {
                rows: named.len(),
                accounts: HashSet::<_>::from_iter(named.iter().map(|(account, _)| account)).len(),
                names: HashSet::<_>::from_iter(named.iter().map(|(_, name)| name)).len(),
                pairs: HashSet::<_>::from_iter(&named).len(),
            }
        })
    }

    fn names_per_account(&self) -> f64 {
        self.pairs as f64 / self.accounts.max(1) as f64
    }

    /// It allows for a few namesakes and other spellings. Only accounts that recur can show it.
    fn is_one_to_one(&self) -> bool {
        let has_few_exceptions = 4 * self.pairs <= 5 * self.accounts.min(self.names);
        self.names >= LEAST_NAMES && self.rows >= 2 * self.pairs && has_few_exceptions
    }
}

/// A column that names one party of each transfer.
#[derive(Clone)]
pub struct TransferNames {
    pub column: TextColumn,
    pub whose: Whose,
}

impl TransferNames {
    /// Where each row is written from its own holder's side, the other party is always the same side.
    fn of_counterparties(ledger: &Ledger, column: &TextColumn) -> Self {
        let candidates = [Whose::Counterparty, Whose::Receiver, Whose::Sender];
        let candidates = candidates.map(|whose| Self { whose, column: column.clone() });
        let conflicts = candidates.each_ref().map(|names| names.conflicts(ledger));
        let best = (0..candidates.len()).min_by_key(|&place| conflicts[place]).unwrap_or(0);
        candidates[best].clone()
    }

    /// How often the first transfers give an account a further name, or a name a further account.
    fn conflicts(&self, ledger: &Ledger) -> usize {
        let transfers = (0..self.column.values.len().min(SAMPLED_TRANSFERS)).map(TransferId::new);
        let pairs = HashSet::<_>::from_iter(
            transfers.filter_map(|own| Some((self.party(ledger, own)?, self.name(own)?))),
        );
        let accounts = HashSet::<_>::from_iter(pairs.iter().map(|(account, _)| account));
        let names = HashSet::<_>::from_iter(pairs.iter().map(|(_, name)| name));
        2 * pairs.len() - accounts.len() - names.len()
    }

    pub fn name(&self, transfer: TransferId) -> Option<&str> {
        Some(self.column.values.get(transfer.index()).trim()).filter(|name| may_be_name(name))
    }

    /// The party that it names on a transfer. A fee repeats its payment's cells, and names nobody.
    pub fn party(&self, ledger: &Ledger, transfer: TransferId) -> Option<AccountId> {
        let (sender, receiver) = ledger.parties(transfer);
        if [sender, receiver].iter().any(|party| ledger.accounts.get(party.index()) == FEES) {
            return None;
        }
        // A statement's owner stands on all its rows, and so beside many names.
        let likeness_to_owner = |party: AccountId| {
            let transfers = ledger.transfers_of(party);
            let latest = transfers.iter().rev().take(LATEST_TRANSFERS);
            let names = HashSet::<&str>::from_iter(latest.filter_map(|&own| self.name(own)));
            (transfers.len() >= ledger.transfer_count(), names.len(), transfers.len())
        };
        Some(match self.whose {
            Whose::Sender => sender,
            Whose::Counterparty if likeness_to_owner(sender) < likeness_to_owner(receiver) => sender,
            Whose::Receiver | Whose::Counterparty => receiver,
        })
    }
}

/// A column that names each account; or two, with the given names and the family names.
#[derive(Clone)]
pub struct AccountNames {
    pub heading: String,
    pub parts: Vec<Strings>,
}

impl AccountNames {
    pub fn count(&self) -> usize {
        self.parts.first().map_or(0, Strings::len)
    }

    pub fn name(&self, place: usize) -> Option<Cow<'_, str>> {
        let name: Cow<str> = match &self.parts[..] {
            [whole] => whole.get(place).trim().into(),
            parts => {
                Vec::from_iter(parts.iter().map(|part| part.get(place))).join(" ").trim().to_owned().into()
            }
        };
        Some(name).filter(|name| may_be_name(name))
    }
}

#[derive(Clone, Default)]
pub struct NameColumns {
    /// Where the data has no accounts, these name its nodes.
    pub of_accounts: Vec<AccountNames>,
    pub on_transfers: Vec<TransferNames>,
}

impl NameColumns {
    pub fn find(data: &Dataset, mapping: &Mapping) -> Self {
        let texts = data.any_ledger().map_or(&data.texts, |ledger| &ledger.account_attributes.texts);
        let names_holder = |text: &&TextColumn| {
            let (stem, says_name) = without_name_words(&text.name);
            // A bare `label` is a class.
            says_name
                && !names::has_word(&text.name, "label")
                && (stem.is_empty() || names::listed(HOLDERS, &stem))
        };
        let joined = |columns: &[&TextColumn]| AccountNames {
            heading: Vec::from_iter(columns.iter().map(|text| text.name.as_str())).join("+"),
            parts: columns.iter().map(|text| text.values.clone()).collect(),
        };
        let called = |list| texts.iter().find(|text| names::is_called(&text.name, list, HOLDERS));
        let in_parts =
            called(GIVEN_NAMES).zip(called(FAMILY_NAMES)).map(|(given, family)| joined(&[given, family]));
        let whole = texts.iter().filter(names_holder).map(|text| joined(&[text]));

        let is_statement = mapping.ledgers().any(|table| table.is_statement());
        let mut on_transfers = Vec::new();
        if let Some(ledger) = data.ledger() {
            let mut by_values = Vec::new();
            for text in &ledger.attributes.texts {
                let names = |whose| TransferNames { whose, column: text.clone() };
                match Whose::of_heading(&text.name, is_statement) {
                    Some(Whose::Counterparty) if !is_statement => {
                        on_transfers.push(TransferNames::of_counterparties(ledger, text))
                    }
                    Some(whose) => on_transfers.push(names(whose)),
                    None => by_values.extend(Whose::of_values(ledger, &text.values).map(names)),
                }
            }
            // The first column gives the name that is shown, and a heading is the surer sign.
            on_transfers.append(&mut by_values);
        }
        Self { of_accounts: in_parts.into_iter().chain(whole).collect(), on_transfers }
    }

    pub fn headings(&self) -> impl Iterator<Item = &String> {
        self.of_accounts
            .iter()
            .map(|own| &own.heading)
            .chain(self.on_transfers.iter().map(|own| &own.column.name))
    }

    pub fn is_empty(&self) -> bool {
        self.of_accounts.is_empty() && self.on_transfers.is_empty()
    }

    /// What a transfer calls one of its parties. One that came after the columns were found calls it nothing.
    pub fn on_transfer(&self, ledger: &Ledger, transfer: TransferId, party: AccountId) -> Option<&str> {
        let mut columns =
            self.on_transfers.iter().filter(|names| transfer.index() < names.column.values.len());
        columns.find_map(|names| {
            names
                .name(transfer)
                .filter(|name| is_readable(name) && names.party(ledger, transfer) == Some(party))
        })
    }

    /// What a table of accounts calls an account, or else the latest transfer that names it. A mere code is no
    /// better than its id.
    pub fn holder(&self, ledger: &Ledger, account: AccountId) -> Option<Cow<'_, str>> {
        let on_transfer = |&transfer: &TransferId| self.on_transfer(ledger, transfer, account);
        let latest =
            || ledger.transfers_of(account).iter().rev().take(LATEST_TRANSFERS).find_map(on_transfer);
        let in_table = self
            .of_accounts
            .iter()
            .find_map(|names| names.name(account.index()).filter(|name| is_readable(name)));
        in_table.or_else(|| latest().map(Cow::from)).filter(|name| name != ledger.written_id(account))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_says_whose_name_it_is() {
        for (whose, headings) in [
            (Some(Whose::Sender), "From_label,nameOrig,Debtor Name,Auftraggeber,cardholder_name"),
            (Some(Whose::Receiver), "To_NameTag,payee_name,Empfänger,beneficiary_account_name,merchant"),
            (Some(Whose::Sender), "Nombre del ordenante,Nazwa nadawcy"),
            (Some(Whose::Receiver), "Nombre beneficiario,Beneficiario,Nazwa odbiorcy,Nom du bénéficiaire"),
            (Some(Whose::Counterparty), "counterparty_name,Partner Name,Name Zahlungsbeteiligter"),
            (None, "payee_iban,source,product_name,sender_bank_name,label,name"),
        ] {
            for heading in headings.split(',') {
                assert_eq!(Whose::of_heading(heading, false), whose, "{heading}");
            }
        }
        assert_eq!(Whose::of_heading("Empfänger", true), Some(Whose::Counterparty));
    }
}
