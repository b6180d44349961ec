//! The columns that side tables give to each transfer, and those of them that new models must not learn from.

use bytemuck::Pod;

use crate::array::Array;
use crate::data::{
    AccountState, Attributes, Dataset, DateColumn, Ledger, Note, NumberColumn, Strings, TextColumn, Withheld,
    WithheldFor,
};
use crate::deferred::Deferred;
use crate::read::Mapping;
use crate::text::shell_word;

/// The row that each transfer met.
type States = Deferred<Vec<Option<AccountState>>>;

/// Adds what the side tables said at each transfer's time about its parties, and about the other things that it names.
pub(super) fn add(all: &mut Attributes, ledger: &Ledger) {
    for (place, table) in ledger.side_tables().into_iter().enumerate() {
        let own = ledger.clone();
        let states = Deferred::new(move || {
            let table = &own.side_tables()[place];
            own.transfers().map(|transfer| table.state(transfer)).collect()
        });
        let joined = by_transfer(table.present, &table.history.attributes, &states);
        all.extend(joined.with_ages(ledger).prefixed(table.prefix), table.prefix);
    }
}

/// Both have the same columns. Each is gathered only when it is read.
fn by_transfer(present: &Attributes, earlier: &Attributes, states: &States) -> Attributes {
    let numbers = |(now, then): (&NumberColumn, &NumberColumn)| NumberColumn {
        values: values_by_transfer(&now.values, &then.values, f32::NAN, states),
        ..now.clone()
    };
    let dates = |(now, then): (&DateColumn, &DateColumn)| DateColumn {
        name: now.name.clone(),
        moments: values_by_transfer(&now.moments, &then.moments, DateColumn::MISSING, states),
    };
    let texts = |(present, earlier): (&TextColumn, &TextColumn)| {
        let (states, now, then) = (states.clone(), present.values.clone(), earlier.values.clone());
        let cells = move || {
            let cell = |state: &Option<AccountState>| match *state {
                Some(AccountState::Present(row)) => now.get(row),
                Some(AccountState::Earlier(row)) => then.get(row),
                None => "",
            };
            states.iter().map(cell).collect()
        };
        TextColumn::new(&present.name, Strings::deferred(cells))
    };
    Attributes {
        numbers: present.numbers.iter().zip(&earlier.numbers).map(numbers).collect(),
        texts: present.texts.iter().zip(&earlier.texts).map(texts).collect(),
        dates: present.dates.iter().zip(&earlier.dates).map(dates).collect(),
        withheld: present.withheld.clone(),
    }
}

fn values_by_transfer<T: Pod + Send + Sync>(
    now: &Array<T>,
    then: &Array<T>,
    missing: T,
    states: &States,
) -> Array<T> {
    let (states, now, then) = (states.clone(), now.clone(), then.clone());
    Array::deferred(move || {
        let value = |state: &Option<AccountState>| match *state {
            Some(AccountState::Present(row)) => now[row],
            Some(AccountState::Earlier(row)) => then[row],
            None => missing,
        };
        states.iter().map(value).collect()
    })
}

/// The columns of transfers that no new model learns from: dates, whose ages take their place, and the columns of
/// side tables that have no dates. What the mapping keeps is not among them.
pub fn withheld(data: &Dataset, mapping: &Mapping) -> Vec<String> {
    let columns = withheld_columns(data, mapping);
    columns.into_iter().map(|(column, _)| column.source_name().to_owned()).collect()
}

fn withheld_columns(data: &Dataset, mapping: &Mapping) -> Vec<(NumberColumn, WithheldFor)> {
    // Without times, no transfer is earlier than a table's state.
    let Some(ledger) = data.transfer_ledger().filter(|ledger| ledger.times.is_some()) else {
        return Vec::new();
    };
    let mut all = ledger.attributes.clone();
    add(&mut all, ledger);
    let unless_kept = |Withheld { name, written, reason }: Withheld| {
        let column = all.numbers.iter().find(|column| column.name == name)?;
        let is_kept = mapping.keeps(&written) || mapping.keeps(column.source_name());
        (!is_kept).then(|| (column.clone(), reason))
    };
    all.withheld.clone().into_iter().filter_map(unless_kept).collect()
}

/// Names the columns that are withheld since their tables have no dates.
pub(super) fn notice(data: &Dataset, mapping: &Mapping) -> Option<Note> {
    let mut columns = withheld_columns(data, mapping);
    columns.retain(|(column, reason)| {
        *reason == WithheldFor::UndatedTable
            && data.features.position(&column.name).is_some()
            && !data.label_time_columns.contains(&column.name)
    });
    columns.dedup_by(|(later, _), (earlier, _)| later.source_name() == earlier.source_name());
    // A table of customers says nothing about receivers.
    columns.retain(|(column, _)| column.values.iter().any(|value| !value.is_nan()));
    let names = Vec::from_iter(columns.iter().map(|(column, _)| column.source_name()));
    let text = format!(
        "new models do not learn from {}, since what a side table says today may be the result of a fraud; `--keep {}` keeps a column that never changes",
        names.join(", "),
        shell_word(names.first()?)
    );
    Some(Note::notice("undated table", text))
}
