//! Finds the ids and the names among the columns of a list.

use anyhow::{Result, bail, ensure};

use super::{ListFile, entry};
use crate::data::TextColumn;
use crate::name_matching::has_word;
use crate::progress::Progress;
use crate::read::cells::ids;
use crate::read::names::{self, FAMILY_NAMES, GIVEN_NAMES};
use crate::read::notes::Notes;
use crate::read::options::ReadOptions;
use crate::read::propose::Proposer;
use crate::read::setting::Setting;
use crate::read::sheet::Access;
use crate::read::source::Source;
use crate::text::counted;

/// Headings, each by falling likelihood of being meant.
const IDS: &str = "address walletaddress wallet publickey iban account accountid accountnumber identifiers identifier \
    customerid id addresses accounts";
const LABELS: &str = "nametag label name entity entityname aliases alias caption comment tag description";
const NAMES: &str = "name names fullname wholename entityname companyname legalname accountname accountholder holder \
    customername caption aliases alias aka weakalias previousname";
/// What OpenSanctions lists that is no party, so that its name is only a label.
const THINGS: &str = "CryptoWallet BankAccount Address Sanction Security Position Passport Identification";

pub fn heads_names(heading: &str) -> bool {
    names::listed(NAMES, &names::squeezed(heading))
}

pub fn is_usual_heading(heading: &str) -> bool {
    names::listed(IDS, &names::squeezed(heading)) || heads_names(heading)
}

pub fn read(source: &Source, column: Option<&str>) -> Result<ListFile> {
    let (options, progress, mut notes) = (ReadOptions::default(), Progress::hidden(), Notes::default());
    let table =
        Proposer::new(&options, Access::first(&progress))?.table(std::slice::from_ref(source), &mut notes)?;
    let columns = table.columns.iter().map(|own| TextColumn::new(&own.name, own.texts().clone()));
    let mut list = of_columns(columns.collect(), column, |row| table.locate(row))?;
    list.remarks
        .extend(notes.0.iter().filter(|note| note.notice).map(|note| format!("Note that {}", note.text)));
    Ok(list)
}

fn values(column: &TextColumn, row: usize) -> impl Iterator<Item = &str> {
    column.values.get(row).split(';').map(|value| ids::mended(value.trim())).filter(|value| !value.is_empty())
}

fn mostly(column: &TextColumn, holds: impl Fn(&str) -> bool) -> bool {
    let filled = column.values.iter().filter(|cell| !cell.is_empty());
    2 * filled.clone().filter(|cell| holds(cell)).count() > filled.count()
}

fn headed<'a>(columns: &'a [TextColumn], headings: &str) -> Vec<&'a TextColumn> {
    let named = |wanted| columns.iter().filter(move |column| names::squeezed(&column.name) == wanted);
    headings.split(' ').flat_map(named).collect()
}

/// The likeliest column, and any other that plainly holds wallets or IBANs.
fn id_columns(columns: &[TextColumn]) -> Vec<&TextColumn> {
    let is_account = |cell: &str| cell.split(';').any(|id| ids::is_iban(id) || ids::is_address(id));
    let is_postal = |column: &TextColumn| {
        names::mentions(&column.name, "address addr")
            && mostly(column, |cell| cell.trim().contains(' ') && has_word(cell) && !is_account(cell))
    };
    // OpenSanctions' `id` is its own key, and each of its other columns may have an entity's only id.
    let has_schema = !headed(columns, "schema").is_empty();
    let mut found = headed(columns, IDS);
    found.extend(
        columns
            .iter()
            .filter(|own| !is_usual_heading(&own.name) && names::rank(Setting::Id, &own.name).is_some()),
    );
    found.retain(|column| {
        !is_postal(column) && !(has_schema && (column.name == "id" || column.name == "addresses"))
    });
    if has_schema {
        return [found, headed(columns, "email emails")].concat();
    } else if let [only] = columns {
        return vec![only];
    }
    let is_taken = |(place, column): &(usize, &TextColumn)| {
        *place == 0 || (is_usual_heading(&column.name) && mostly(column, is_account))
    };
    found.into_iter().enumerate().filter(is_taken).map(|(_, column)| column).collect()
}

fn headings<'a>(columns: impl IntoIterator<Item = &'a TextColumn>) -> String {
    Vec::from_iter(columns.into_iter().map(|column| format!("{:?}", column.name))).join(", ")
}

/// `locate` says where a row stands in its file.
pub fn of_columns(
    mut columns: Vec<TextColumn>,
    stated: Option<&str>,
    locate: impl Fn(usize) -> String,
) -> Result<ListFile> {
    columns.retain(|column| column.values.iter().any(|cell| !cell.is_empty()));
    let Some(rows) = columns.first().map(|column| column.values.len()) else { bail!("it has no rows") };
    let of_ids = stated.map_or_else(|| id_columns(&columns), |name| headed(&columns, &names::squeezed(name)));
    ensure!(
        stated.is_none() || !of_ids.is_empty(),
        "--column names none of its filled columns, which are {}",
        headings(&columns)
    );
    let [of_names, given, family, labels, schema] =
        [NAMES, GIVEN_NAMES, FAMILY_NAMES, LABELS, "schema"].map(|headings| headed(&columns, headings));
    let in_parts = family.first().copied().zip(given.first().copied());
    ensure!(
        !of_ids.is_empty() || !of_names.is_empty() || in_parts.is_some(),
        "cannot tell which of its columns holds the ids or the names: {}; --column names it",
        headings(&columns)
    );

    let mut list =
        ListFile { heading: of_ids.first().map(|column| column.name.clone()), ..ListFile::default() };
    let mut empty = Vec::new();
    for row in 0..rows {
        let ids = Vec::from_iter(of_ids.iter().flat_map(|column| values(column, row)));
        let joined =
            in_parts.map(|(family, given)| format!("{}, {}", family.values.get(row), given.values.get(row)));
        let joined = joined.as_deref().map(|name| name.trim_matches([',', ' ']));
        let mut spellings =
            Vec::from_iter(joined.into_iter().chain(of_names.iter().flat_map(|own| values(own, row))));
        let is_thing = schema.iter().any(|own| names::listed(THINGS, own.values.get(row)));
        spellings.retain(|name| name.contains(char::is_alphabetic) && !is_thing);
        // OpenSanctions gives a wallet its address as its name.
        let label =
            labels.iter().filter_map(|own| values(own, row).next()).find(|label| !ids.contains(label));
        let label = label.or(joined).unwrap_or_default();
        list.entries.extend(ids.iter().map(|id| entry(id, label)));
        list.names.extend(spellings.iter().map(|spelling| entry(spelling, spellings[0])));
        empty.extend((ids.is_empty() && spellings.is_empty()).then_some(row));
    }
    if !list.entries.is_empty() {
        list.remarks.push(format!("Its ids were taken from {}", headings(of_ids)));
    }
    if !list.names.is_empty() {
        let parts = in_parts.into_iter().flat_map(|(family, given)| [given, family]);
        list.remarks.push(format!("Its names were taken from {}", headings(parts.chain(of_names))));
    }
    list.remarks.extend(empty.first().map(|&first| {
        format!(
            "It has {} without a readable id or name; the first is in {}",
            counted(empty.len(), "row"),
            locate(first)
        )
    }));
    let dates =
        headed(&columns, "lastchange date").into_iter().take(1).flat_map(|column| column.values.iter());
    let days = dates.filter_map(|time| time.get(..10)?.parse::<chrono::NaiveDate>().ok());
    list.date = days.max().map(|day| day.to_string());
    Ok(list)
}
