//! Keeps names, addresses and the values of entities out of a model, which may be handed on.
//!
//! Only the indicators of a category's values hold any text from the rows. Those of a personal value are left out,
//! and its history stands in for them.

use hashbrown::{HashMap, HashSet};

use super::leaks::are_names;
use crate::data::{AccountId, Dataset, Ledger, Part, Strings, TransferId};
use crate::features::{Feature, FeatureSpec};
use crate::read::Mapping;
use crate::read::names::{has_word, is_identifier, mentions};
use crate::text::mask_cards;

const PERSONAL: &str = "name surname holder cardholder address addr street email mail phone mobile nom nombre nome naam \
    adresse direccion dirección endereço indirizzo adres straße strasse inhaber 姓名 氏名 住所 地址";
/// With one of these, a heading such as `address_country` is about something that many share.
const GENERAL: &str = "country state region city type kind category class group segment status domain currency channel \
    is has same new valid flag method brand scheme network match check result verified mcc browser os product land pays país";
/// A value that no more senders use than this points at one person or household.
const HOUSEHOLD: usize = 3;
/// With fewer senders or receivers, as in one account's statement, every value is that of a few.
const LEAST_PARTIES: usize = 20;
const MOST_JUDGED_ROWS: usize = 200_000;
/// A code with a digit and so many signs is an IBAN, a wallet, a telephone number or a fingerprint.
const LEAST_CODE_LENGTH: usize = 11;

fn indicator(feature: &Feature) -> Option<(&str, &str)> {
    match feature {
        Feature::Category { column, value } | Feature::Share { column, value } => Some((column, value)),
        _ => None,
    }
}

/// Each column that has indicators, with their values.
fn indicated(features: &[Feature]) -> HashMap<&str, Vec<&str>> {
    let mut columns: HashMap<&str, Vec<&str>> = HashMap::new();
    features
        .iter()
        .filter_map(indicator)
        .for_each(|(column, value)| columns.entry(column).or_default().push(value));
    columns
}

/// Going by its heading and the form of these values.
fn seems_personal(column: &str, values: &[&str]) -> bool {
    let is_named_so = (mentions(column, PERSONAL) || is_identifier(column)) && !has_word(column, GENERAL);
    let names_one_thing = |value: &&str| {
        let is_code = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte))
            && value.bytes().filter(u8::is_ascii_digit).count() >= LEAST_CODE_LENGTH / 2;
        let is_address =
            [Part::Mailbox, Part::Subnet].iter().any(|part| part(String::new()).of_text(value).is_some());
        (is_code && value.len() >= LEAST_CODE_LENGTH) || is_address || mask_cards(value) != *value
    };
    is_named_so || are_names(values) || values.iter().any(names_one_thing)
}

/// The first column whose values a stored model holds although they seem personal.
pub fn column_in(spec: &FeatureSpec) -> Option<&str> {
    let columns = indicated(&spec.features).into_iter();
    columns.filter(|(column, values)| seems_personal(column, values)).map(|(column, _)| column).min()
}

/// The first column whose values a stored model holds although the mapping now ignores it.
pub fn ignored_column_in<'a>(spec: &FeatureSpec, mapping: &'a Mapping) -> Option<&'a String> {
    let columns = indicated(&spec.features);
    mapping.ignored().into_iter().find(|column| columns.contains_key(column.as_str()))
}

/// Those of the values that point at a party, whatever their column is called. Only the transfers before `end` have a say.
fn pointing_at_parties<'a>(ledger: &Ledger, cells: &Strings, values: &[&'a str], end: usize) -> Vec<&'a str> {
    let mut all: [HashSet<AccountId>; 2] = Default::default();
    let mut users = HashMap::<&str, [HashSet<AccountId>; 2]>::from_iter(
        values.iter().map(|&own| (own, Default::default())),
    );
    for row in end.saturating_sub(MOST_JUDGED_ROWS)..end {
        let parties: [AccountId; 2] = ledger.parties(TransferId::new(row)).into();
        for sides in [Some(&mut all), users.get_mut(cells.get(row))].into_iter().flatten() {
            sides.iter_mut().zip(parties).for_each(|(side, party)| _ = side.insert(party));
        }
    }
    let [has_senders, has_receivers] = all.map(|side| side.len() >= LEAST_PARTIES);
    // A category may have one shop, but a column that has one for each value names the shops.
    let names_receivers = has_receivers && users.values().all(|[_, receivers]| receivers.len() <= 1);
    let is_of_few = |value: &&str| has_senders && users[value][0].len() <= HOUSEHOLD;
    values.iter().copied().filter(|value| names_receivers || is_of_few(value)).collect()
}

/// `rows` is how many of the data's first rows have a say.
pub(super) fn leave_out(features: &mut Vec<Feature>, data: &Dataset, rows: impl Fn() -> usize) {
    let on_transfers = |column: &str| match data.transfer_ledger() {
        Some(ledger) => Some((ledger, data.text(column)?, rows())),
        None => {
            let ledger = data.account_ledger()?;
            let detail = ledger.details.iter().find(|detail| detail.name == column)?;
            Some((ledger, &detail.values, ledger.transfer_count()))
        }
    };
    let mut personal = HashSet::new();
    for (column, values) in indicated(features) {
        let values = match on_transfers(column) {
            _ if seems_personal(column, &values) => values,
            Some((ledger, cells, end)) => pointing_at_parties(ledger, cells, &values, end),
            None => Vec::new(),
        };
        personal.extend(values.into_iter().map(|value| (column.to_owned(), value.to_owned())));
    }
    let is_personal =
        |(column, value): (&str, &str)| personal.contains(&(column.to_owned(), value.to_owned()));
    features.retain(|feature| !indicator(feature).is_some_and(is_personal));
}
