//! Recognises the usual names of columns. A name that only one publisher uses belongs in `assets/exports`.

use super::setting::Setting;

/// Each list holds ranks, best first. Several columns in the best rank that matches make a question.
type RankedNames = &'static [&'static str];

const SENDER: RankedNames = &[
    "src source from sender payer orig origin originator debtor txid1 node1",
    "debit input",
    "card ccnum customer client user",
];
const RECEIVER: RankedNames = &[
    "dst dest destination target to receiver recipient payee bene beneficiary creditor txid2 node2",
    "credit output",
    "merchant terminal",
];
const ID: RankedNames = &[
    "id txid nodeid node",
    "account acct address addr wallet iban",
    "user customer client transaction tx hash txhash",
];
const AMOUNT: RankedNames = &["amount amt value sum", "total volume price"];
const TIME: RankedNames = &["timestamp datetime timestep", "date", "time step period ts createdat unixtime"];
const CURRENCY: RankedNames = &[
    "currency ccy curr cur währung waehrung devise moneda valuta",
    "originalcurrency asset token tokensymbol symbol coin",
];
const LABEL: RankedNames =
    &["label isfraud fraud islaundering", "class fraudulent laundering illicit phishing issar sar y target"];
/// Less usual names, rank for rank. They count only where the usual ones of that rank are absent.
const OTHER_SENDER: RankedNames = &[
    "start remitter buyer payor absender zahlungspflichtiger auftraggeber",
    "",
    "cardholder member shopper pan",
];
const OTHER_RECEIVER: RankedNames = &[
    "end seller benef empfänger empfaenger zahlungsempfänger zahlungsempfängerin",
    "",
    "shop store vendor retailer outlet atm pos supplier merch",
];
const OTHER_ID: RankedNames = &[
    "uuid",
    "",
    "trans transfer payment trace txn reference terminal merchant transactionhash transactionref txnref payref paymentref order",
];
const OTHER_AMOUNT: RankedNames = &[
    "betrag montant importe importo bedrag valor kwota belopp beløp beløb 金额 金額",
    "gross net quantity qty",
];
const OTHER_TIME: RankedNames = &[
    "",
    "datum fecha data dato buchungstag",
    "epoch unix created executed posted posting initiated completed started occurred booked",
];
const OTHER_LABEL: RankedNames =
    &["labels frauds", "scam suspicious phish phisher chargeback betrug fraude frode"];
const LABEL_EVENTS: &str =
    "label labelled labeled reported report confirmed chargeback dispute disputed flagged listed";
const TIME_WORDS: &str = "time date timestamp datetime at on";

/// Words that may surround a party's name, as in `nameOrig` or `sourceNodeId`.
const PARTY_FILLERS: &str = "id account acct address addr node wallet iban number no num name";
const OTHER_PARTY_FILLERS: &str = "tx txn email user customer party code key";
/// A column of ids with one of these words names a party or a place, and no transfer.
pub const PARTY_WORDS: &str = "account acct address addr wallet iban user customer client terminal merchant";
/// An amount that is named by none of these is taken to stand in a table in another language.
pub const ENGLISH_AMOUNT_WORDS: &str = "amount amt value sum total price volume gross net quantity qty debit debits \
    credit credits withdrawal withdrawals deposit deposits in out paid received inflow outflow";
pub const BALANCE_WORDS: &str = "balance bal saldo solde kontostand zůstatek остаток 余额 餘額 残高 잔액";
pub const FEE_WORDS: &str = "fee fees commission gebühr gebühren frais comisión kosten 手续费 手数料";
pub const GIVEN_NAMES: &str = "firstname givenname forename vorname";
pub const FAMILY_NAMES: &str = "lastname familyname surname nachname";
const SHOPS: &str = "merchant merch terminal shop store vendor retailer outlet atm pos supplier";
const PAYERS: &str = "card customer client user cardholder member shopper account";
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
    letters(a).eq(letters(b))
}

pub fn squeezed(name: &str) -> String {
    letters(name).collect()
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// How many of the first header's columns the second lacks, and how many it adds.
pub fn compare(first: &[String], second: &[String]) -> (usize, usize) {
    let [first, second] = [first, second].map(|header| {
        let named = header.iter().filter(|name| !is_row_index(name));
        named.map(|name| squeezed(name)).collect::<hashbrown::HashSet<_>>()
    });
    (first.difference(&second).count(), second.difference(&first).count())
}

/// Whether one header is the other with some columns more, in any order.
pub fn can_join(first: &[String], second: &[String]) -> bool {
    matches!(compare(first, second), (0, _) | (_, 0))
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
        || (name.len() < 40
            && name.contains(core)
            && fillers.split_whitespace().flat_map(strip).any(|rest| is_padded(rest, core, fillers)))
}

/// Whether a column beside a ledger is called as one of its transfers' ids, which the ledger has in `ledger_id`.
pub fn names_transfers(name: &str, ledger_id: Option<&String>) -> bool {
    ledger_id.is_some_and(|id| same_name(id, name) && !same_name(id, "id"))
        || is_called(
            name,
            "transaction trans transfer payment tx txn hash",
            "id number no hash ref reference",
        )
}

/// As `device_id` is after the column `id` of the table `devices`.
pub fn is_named_after(name: &str, table: &str, key: &str) -> bool {
    let starts_table =
        |thing: &str| thing.len() >= 2 && squeezed(table).starts_with(thing.trim_end_matches('y'));
    squeezed(name).strip_suffix(&squeezed(key)).is_some_and(starts_table)
}

/// `label_time`, `reported_at` or `date_confirmed`.
pub fn dates_labels(name: &str) -> bool {
    let words = words(name);
    let has = |list: &str| words.iter().any(|word| listed(list, word));
    words.len() <= 3 && has(LABEL_EVENTS) && has(TIME_WORDS)
}

/// A name without its unit in brackets, or what Neo4j adds to it: `amount:double` is `amount`, and
/// `:START_ID(Account)` is `START_ID`.
pub fn without_type(name: &str) -> &str {
    match name.split('(').next().unwrap_or_default().split_once(':') {
        Some((_, field @ ("ID" | "START_ID" | "END_ID"))) => field,
        Some((property, _)) => property,
        None => name.split(['(', '[', '（']).next().unwrap_or_default(),
    }
}

/// How well a usual name fits a role; lower is better.
pub fn usual_rank(role: Setting, name: &str) -> Option<usize> {
    // Neo4j's `:LABEL` is the kind of a node.
    let (usual, _, fillers, _) = vocabulary(role);
    rank_among(&[usual], name, fillers).filter(|_| name != ":LABEL")
}

/// How well any name fits a role. A usual one is better than another of its rank.
pub fn rank(role: Setting, name: &str) -> Option<usize> {
    let (usual, others, fillers, other_fillers) = vocabulary(role);
    let other = || rank_among(&[usual, others], without_type(name), &format!("{fillers} {other_fillers}"));
    usual_rank(role, name).or_else(|| Some(other()? + 2))
}

/// From this rank on, a name says what kind of party it is, as `customer` does, and not on which side.
pub const FIRST_RANK_OF_KINDS: usize = 8;

/// Whether a rank is that of a name such as `from` or `amount`, rather than `customer` or `total`.
pub fn is_first_rank(rank: usize) -> bool {
    rank < 4
}

/// Whether a party's name is one of `cores`, as `source_account_id` is `source`.
pub fn is_party_called(name: &str, cores: &str) -> bool {
    is_called(name, cores, &format!("{PARTY_FILLERS} {OTHER_PARTY_FILLERS}"))
}

/// The usual names and the others, and the words that may surround each.
fn vocabulary(role: Setting) -> (RankedNames, RankedNames, &'static str, &'static str) {
    match role {
        Setting::Sender => (SENDER, OTHER_SENDER, PARTY_FILLERS, OTHER_PARTY_FILLERS),
        Setting::Receiver => (RECEIVER, OTHER_RECEIVER, PARTY_FILLERS, OTHER_PARTY_FILLERS),
        Setting::Id => (ID, OTHER_ID, "id number no", "num"),
        Setting::Amount => (
            AMOUNT,
            OTHER_AMOUNT,
            "transaction transfer tx txn token base usd eur gbp eth btc wei",
            "trans payment purchase cents in",
        ),
        Setting::Time => (
            TIME,
            OTHER_TIME,
            "transaction transfer trans tran tx txn booking block utc",
            "unix date time at on event payment local",
        ),
        Setting::Currency => {
            (CURRENCY, &[], "payment transaction transfer tx txn amount code iso source sender from", "trans")
        }
        _ => (
            LABEL,
            OTHER_LABEL,
            "is flag",
            "tx txn trans transaction has label confirmed reported ind indicator bool",
        ),
    }
}

fn rank_among(lists: &[RankedNames], name: &str, fillers: &str) -> Option<usize> {
    let name = squeezed(name);
    let fits = |cores: &&str| cores.split_whitespace().any(|core| is_padded(&name, core, fillers));
    let best = lists.iter().filter_map(|ranks| ranks.iter().position(fits)).min()?;
    // `sender_id` tells parties apart better than `sender_name` does.
    Some(4 * best + usize::from(name.ends_with("name")))
}

/// Whether one of the name's words is in the list.
pub fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| listed(list, word))
}

/// Like [`has_word`], but a long word also counts within a compound, and so does one of a script without spaces.
pub fn mentions(name: &str, list: &str) -> bool {
    let whole = squeezed(name);
    has_word(name, list) || list.split(' ').any(|word| word.len() >= 6 && whole.contains(word))
}

/// Whether the name is one of `cores`, with nothing but fillers around it.
pub fn is_called(name: &str, cores: &str, fillers: &str) -> bool {
    let name = squeezed(without_type(name));
    cores.split(' ').any(|core| is_padded(&name, core, fillers))
}

/// Whether a header has a column for the role.
pub fn offers(header: &[String], role: Setting) -> bool {
    header.iter().any(|name| rank(role, name).is_some())
}

/// What to call senders and receivers, if these names say that they are two kinds of party.
pub fn party_kinds(sender: &str, receiver: &str) -> Option<[String; 2]> {
    if let (Some(from), Some(to)) = (id_space(sender), id_space(receiver)) {
        return (from != to).then_some([from, to]);
    }
    let kind = |name: &str, list: &str| {
        let squeezed = squeezed(name);
        let word = words(name).into_iter().find(|word| listed(list, word));
        word.or_else(|| list.split(' ').find(|kind| squeezed.starts_with(kind)).map(str::to_owned))
    };
    let shop = kind(receiver, SHOPS).filter(|_| kind(sender, SHOPS).is_none())?;
    let is_card = is_called(sender, "cc pan", "num number no");
    Some([kind(sender, PAYERS).unwrap_or_else(|| if is_card { "card" } else { "sender" }.to_owned()), shop])
}

pub fn is_shop(name: &str) -> bool {
    party_kinds("", name).is_some()
}

/// `customer`, from a header of Neo4j's such as `id:ID(Customer)` or `:START_ID(Customer)`.
pub fn id_space(column: &str) -> Option<String> {
    let (field, space) = column.strip_suffix(')')?.split_once('(')?;
    [":ID", ":START_ID", ":END_ID"].iter().any(|ending| field.ends_with(ending)).then(|| space.to_lowercase())
}

/// Whether a text fits a pattern in which `*` stands for anything.
pub fn fits_wildcards(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |text, piece| Some(text.split_once(piece)?.1)))
        .is_some()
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
