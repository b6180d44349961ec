//! Gives each column that no role uses up its use, and finds a ledger's ids.

use std::cell::LazyCell;

use hashbrown::HashSet;

use super::draft::{Draft, ranked};
use crate::data::LARGEST_CODE;
use crate::read::cells::{numbers, times};
use crate::read::column::RawColumn;
use crate::read::mapping::{ColumnUse, TableKind, TableMapping};
use crate::read::names;
use crate::read::options::ReadOptions;
use crate::read::setting::{Choice, NONE, Setting};
use crate::read::table::Table;
use crate::text::mask_cards;

const UPDATE_TIMES: &str = "updated updatedat updatedon updatetime lastupdate lastupdated lastupdatedat modified modifiedat modifiedon lastmodified lastmodifiedat changedat";
const SECURITY_CODES: &str = "cvv cvc cvn csc cvd cav2 cardcode cardverification prüfnummer pruefnummer sicherheitscode \
    cryptogramme beveiligingscode 安全码 セキュリティコード";
/// One of these heads a security code only beside one of [`CODE_WORDS`].
const SECURITY_WORDS: &str = "security sec seguridad segurança seguranca sécurité securite sicurezza bezpieczeństwa bezpieczenstwa \
    zabezpieczający zabezpieczajacy";
/// These head a secret only in a table with card numbers. Elsewhere they may be a customer's id or a segment's code.
const BESIDE_CARDS: &str = "cid pin verification seg";
const CODE_WORDS: &str = "code cod codigo código codice kod kód kode";
const SECURITY_CODE_FILLERS: &str = "card credit debit cc payment source details billing 2 value number no entered de di \
    karte karten kaart karty carta carte visuel tarjeta cartão cartao";
const COMPARED_ROWS: usize = 100;
/// In fewer rows, a card or a device can go without a repeat by chance.
pub const LEAST_DISTINCT_IDS: usize = 100;

/// Of the columns that are named so, the first that has no repeats; or else the only other id without any, such as `betaling_id`,
/// or the only column of codes without any.
pub fn find_id(draft: &mut Draft) {
    if !draft.mapping.id.is_open() || draft.mapping.legs.get().is_some() {
        return;
    }
    let mut named =
        Vec::from_iter(ranked(&draft.unsettled(), Setting::Id).into_iter().map(|(_, column)| column));
    named.retain(|column| !names::has_word(&column.name, names::PARTY_WORDS));
    let is_distinct = |column: &&&RawColumn| column.looks().variety == column.sample().len();
    let only_unique = |is_id: fn(&RawColumn) -> bool| {
        let is_free = |column: &&RawColumn| {
            !names::has_word(&column.name, names::PARTY_WORDS)
                && draft.mapping.role_of(&column.name).is_none()
        };
        let is_unique = |column: &&RawColumn| {
            column.sample().len() >= LEAST_DISTINCT_IDS
                && is_distinct(&column)
                && HashSet::<&str>::from_iter(column.texts().iter()).len() == draft.table.rows()
        };
        let mut found = draft.table.columns.iter().filter(is_free).filter(|own| is_id(own)).filter(is_unique);
        found.next().filter(|_| found.next().is_none())
    };
    let by_name = named.iter().find(is_distinct).or(named.first()).copied();
    let found = by_name
        .or_else(|| only_unique(|column| names::has_word(&column.name, "id")))
        .or_else(|| only_unique(holds_codes));
    draft.mapping.id = found.map(|column| column.name.clone()).into();
}

/// Letters with digits, such as `B7719336`. A number may be a measure, and an address or a text has other signs.
fn holds_codes(column: &RawColumn) -> bool {
    let is_code = |cell: &String| {
        cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            && cell.bytes().any(|byte| byte.is_ascii_digit())
    };
    !column.looks().is_numeric && !column.looks().is_date && column.sample().iter().all(is_code)
}

/// The column in which a database notes when each row was last written.
pub fn find_updated(draft: &mut Draft) {
    let is_named_so = |column: &&RawColumn| names::listed(UPDATE_TIMES, &names::squeezed(&column.name));
    let is_free = |column: &&RawColumn| draft.mapping.role_of(&column.name).is_none() && !column.is_blank();
    let found =
        draft.table.columns.iter().filter(is_named_so).find(is_free).map(|column| column.name.clone());
    if draft.mapping.updated.is_open() && draft.mapping.has_parties() {
        draft.mapping.updated = found.into();
    }
}

fn heads_security_code(name: &str) -> bool {
    let fillers = format!("{SECURITY_CODE_FILLERS} {CODE_WORDS}");
    let says_code = CODE_WORDS.split(' ').any(|word| names::squeezed(name).contains(word));
    names::is_called(name, SECURITY_CODES, &fillers)
        || (says_code && names::is_called(name, SECURITY_WORDS, &fillers))
}

/// A card's security code must never be stored. A column that only says whether it was right has no such digits.
pub fn ignore_security_codes(table: &Table, mapping: &mut TableMapping, options: &ReadOptions) {
    let transient = &options.transient;
    let is_needed =
        |name: &String| transient.needed_columns.contains(name) || transient.withheld.contains(name);
    let is_code = |cell: &String| numbers::peek(cell).is_some_and(|code| (10.0..10_000.0).contains(&code));
    let holds = |column: &RawColumn, kind: &dyn Fn(&String) -> bool| column.sample().iter().any(kind);
    let has_cards =
        LazyCell::new(|| table.columns.iter().any(|own| holds(own, &|cell| mask_cards(cell) != *cell)));
    for column in &table.columns {
        let name = &column.name;
        let is_open =
            || mapping.use_of(name).is_none() && mapping.role_of(name).is_none() && !is_needed(name);
        let fillers = format!("{SECURITY_CODE_FILLERS} {CODE_WORDS}");
        let is_secret = match () {
            () if heads_security_code(name) => column.is_blank() || holds(column, &is_code),
            () if names::is_called(name, BESIDE_CARDS, &fillers) => holds(column, &is_code) && *has_cards,
            () => names::squeezed(name).contains("track") && holds(column, &|cell| is_track_data(cell)),
        };
        if is_secret && is_open() {
            mapping.columns.insert(name.clone(), ColumnUse::Ignored);
        }
    }
}

/// What a card's stripe holds: its number, a separator, and then its expiry and codes.
fn is_track_data(cell: &str) -> bool {
    let number = cell.trim_start_matches(['%', 'B', ';']).split_once(['=', '^', 'D']);
    number.is_some_and(|(number, _)| mask_cards(number) != number)
}

pub fn give_uses(draft: &mut Draft) {
    let used_up = Vec::from_iter(draft.mapping.used_up().into_iter().map(|(_, name)| name.clone()));
    let is_key = |name: &String| {
        let mapping = &draft.mapping;
        mapping.label.get().is_some_and(|label| label.column == *name)
            || (mapping.holds != TableKind::Transfers && mapping.id.get() == Some(name))
    };
    let is_open = |column: &&RawColumn| {
        let name = &column.name;
        !names::is_row_index(name)
            && !used_up.contains(name)
            && !is_key(name)
            && draft.mapping.use_of(name).is_none()
    };
    let usual = |column: &RawColumn| {
        let is_learned = draft.options.transient.learned_columns.contains(&column.name);
        let is_on_transfers = draft.mapping.holds == TableKind::Transfers;
        let is_dated = is_on_transfers || draft.mapping.valid_from.get().is_some();
        let names_things = names::is_identifier(&column.name) || (!is_learned && has_long_codes(column));
        let own = match () {
            _ if !is_learned && (counts_rows(column, draft) || repeats_the_time(column, draft)) => {
                ColumnUse::Shown
            }
            _ if !names_things => ColumnUse::Feature,
            _ if is_dated => ColumnUse::Entity,
            _ => ColumnUse::Shown,
        };
        (column.name.clone(), own)
    };
    let uses = Vec::from_iter(draft.table.columns.iter().filter(is_open).map(usual));
    draft.mapping.columns.extend(uses);
    // A use says nothing about a column that a role has used up.
    draft.mapping.columns.retain(|name, own| {
        !used_up.contains(name) || matches!(own, ColumnUse::Dropped | ColumnUse::Ignored | ColumnUse::Kept)
    });
}

/// Whole numbers that are too long for a feature to hold, and all of about one length, as amounts are not.
fn has_long_codes(column: &RawColumn) -> bool {
    let looks = column.looks();
    let sample = column.sample();
    let is_long = |cell: &&String| numbers::peek(cell).is_some_and(|number| number > LARGEST_CODE.into());
    let mut lengths = Vec::from_iter(sample.iter().filter(is_long).map(String::len));
    lengths.sort_unstable();
    let longest = lengths.get(lengths.len() * 9 / 10).copied().unwrap_or(0);
    let of_one_length = lengths.iter().filter(|&&length| length + 1 >= longest).count();
    looks.is_numeric
        && looks.is_whole
        && !looks.is_money
        && !looks.is_unix_time
        && 5 * of_one_length >= 4 * sample.len()
}

/// Whether the values just number the rows, which says nothing about them.
pub fn counts_rows(column: &RawColumn, draft: &Draft) -> bool {
    let number = |cell: &str| cell.parse::<f64>().unwrap_or(f64::NAN);
    let sample = column.sample();
    let rows = draft.table.rows();
    rows >= 50
        && sample.windows(2).all(|pair| number(&pair[1]) - number(&pair[0]) == 1.0)
        && number(&column.cell(rows - 1)) - number(&column.cell(0)) == (rows - 1) as f64
}

/// A column that only repeats the time would teach a model the calendar of its training.
fn repeats_the_time(column: &RawColumn, draft: &Draft) -> bool {
    let is_named_so = names::has_word(&column.name, "time date datetime timestamp unix epoch blockno")
        && !names::dates_labels(&column.name);
    let time = draft.mapping.time.get().and_then(|time| draft.table.column(time.column.as_ref()?));
    let Some(time) = time.filter(|_| is_named_so && draft.mapping.has_parties()) else { return false };
    let value = |column: &RawColumn, row: usize| {
        let cell = column.cell(row);
        numbers::peek(&cell).or_else(|| times::readings(&cell).first().copied())
    };
    let rows = (0..draft.table.rows()).step_by(draft.table.rows().div_ceil(COMPARED_ROWS).max(1));
    let pairs = rows
        .filter_map(|row| Some((value(time, row)?, row)))
        .map(|(time, row)| Some([time, value(column, row)?]));
    let Some(mut pairs) = pairs.collect::<Option<Vec<_>>>() else { return false };
    pairs.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let values = Vec::from_iter(pairs.iter().map(|pair| pair[1]));
    values.len() >= 3 && values.is_sorted() && values.first() < values.last()
}

/// A model of format 1 saved no roles. A column that it has learned from as it stands must not get one in silence.
pub fn spare_learned_columns(draft: &mut Draft) {
    let learned = &draft.options.transient.learned_columns;
    let mut roles = draft.mapping.used_up();
    roles.extend(draft.mapping.label.get().map(|label| (Setting::Label, &label.column)));
    // The features of a transfer have an `amount` of their own.
    let is_lost = |(role, name): &(Setting, &String)| {
        learned.contains(name) && *name != "amount" && draft.edits().get(*role).is_none()
    };
    for (role, name) in
        Vec::from_iter(roles.into_iter().filter(is_lost).map(|(role, name)| (role, name.clone())))
    {
        let role = if role == Setting::Decimals { Setting::Amount } else { role };
        let choices = vec![
            Choice::new(role, &name, "read it so, and train again"),
            Choice::new(
                role,
                if role == Setting::Direction { "as-written" } else { NONE },
                "as the model knows it",
            ),
        ];
        draft.ask(
            role,
            format!(
                "{name:?} is now taken for the {}, but a stored model has learned from it as a plain column",
                role.name()
            ),
            choices,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_security_code_is_known_by_its_heading_in_several_languages() {
        for name in
            ["CVC2", "securityCode", "Código de seguridad", "cod_seguridad", "kod_cvv", "kod_bezpieczenstwa"]
        {
            assert!(heads_security_code(name), "{name}");
        }
        for name in ["cvv_result", "security", "security_score", "postal_code", "codigo"] {
            assert!(!heads_security_code(name), "{name}");
        }
    }
}
