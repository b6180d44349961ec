//! Finds the columns that a new model must not learn from, unless the user keeps them.
//!
//! `hindsight` finds those that were not known at a transfer's time, with `dates` for the later dates and what comes
//! with them. `flawless` finds those that give the label away on any data, and `protected` those that describe a
//! person. They judge each [`Column`](column::Column) as the data has it, whatever features or entities it becomes.

mod column;
mod dates;
mod flawless;
mod hindsight;
mod protected;

use hashbrown::HashSet;

pub(super) use self::protected::are_names;
use super::split::Split;
use crate::data::Dataset;
use crate::read::ReadOptions;
use crate::text::shell_word;
use crate::workspace::run_files::Event;

/// A column that is left out.
pub struct Leak {
    pub column: String,
    /// In a few words that follow the column's name.
    pub cause: &'static str,
    pub notice: String,
}

impl Leak {
    fn new(column: &str, cause: &'static str, evidence: &str) -> Self {
        let argument = shell_word(column);
        let notice = format!("{column:?} {cause}: {evidence}. It is left out; `--keep {argument}` keeps it");
        Self { column: column.to_owned(), cause, notice }
    }
}

/// A column's cause as a run's log has it, without the evidence, which may quote the column's values.
pub fn cause_in_log<'a>(log: &'a [Event], column: &str) -> Option<&'a str> {
    log.iter().find_map(|event| {
        let Event::Notice { text } = event else { return None };
        Some(text.strip_prefix(&format!("{column:?} "))?.split_once(": ")?.0)
    })
}

/// Each column once, with its surest cause. Test rows have no say.
#[tracing::instrument(name = "find_leaks", skip_all)]
pub fn find(data: &Dataset, split: &Split, options: &ReadOptions) -> Vec<Leak> {
    let mapping = &options.mapping;
    let columns = column::all(data, mapping);
    let rows = column::judged_rows(data, split);
    let mut leaks = hindsight::stated(data, &columns, mapping);
    leaks.extend(dates::find(data, &columns, &rows, mapping));
    leaks.extend(protected::find(data, &columns, &rows, mapping));
    leaks.extend(flawless::find(data, split));
    leaks.extend(hindsight::marking_fraud(data, &columns, split));

    let kept = mapping.kept();
    let is_kept = |name: &str| kept.iter().any(|given| column::is_meant(data, name, given));

    let mut named: HashSet<String> = data.label_time_columns.iter().cloned().collect();
    leaks.retain(|leak| !is_kept(&leak.column) && named.insert(leak.column.clone()));
    leaks
}

/// The data's column that a feature comes from. One telling value takes its whole category along, as the
/// others would tell by their absence.
pub fn source_column(data: &Dataset, feature: usize) -> &str {
    data.feature_source(feature).category().unwrap_or(&data.features.names[feature])
}
