//! The account of a data set that `info` and the explorer both give, up to what training would leave out.

use super::leaks::{self, Leak};
use super::split::Split;
use crate::data::{Label, Note};
use crate::text::{count, counted};
use crate::workspace::Opened;
use crate::workspace::run_files::SplitChoice;

pub fn totals(opened: &Opened) -> Vec<Note> {
    let data = &opened.data;
    let labels = [Label::FRAUD, Label::HONEST, Label::UNKNOWN]
        .map(|label| format!("{} {}", count(data.count(label)), data.label_name(label)));
    let (names, more) = data.features.names.split_at(data.features.width().min(6));
    let lines = [
        ("data", Some(data.title())),
        ("nodes", Some(counted(data.node_count(), data.row_kind().noun()))),
        (
            "edges",
            Some(format!(
                "{}, {}directed",
                count(data.graph.edge_count()),
                if data.graph.is_undirected() { "un" } else { "" }
            )),
        ),
        (
            "features",
            Some(format!(
                "{}: {}{}",
                data.features.width(),
                names.join(", "),
                if more.is_empty() { "" } else { ", …" }
            )),
        ),
        ("labels", Some(labels.join(", "))),
        ("periods", data.timeline.as_ref().map(|timeline| timeline.describe())),
        ("workspace", Some(opened.workspace.root.display().to_string())),
    ];
    lines.into_iter().filter_map(|(subject, text)| Some(Note::fact(subject, text?))).collect()
}

/// The columns that give the label away under the default split.
pub fn leaks(opened: &Opened) -> Vec<Leak> {
    let split = Split::new(&opened.data, &SplitChoice::Default, 0, &opened.options);
    split.map(|split| leaks::find(&opened.data, &split, &opened.options)).unwrap_or_default()
}

/// The reader's notes, then those about leaks, and about verdicts without a row.
pub fn notes(opened: &Opened) -> Vec<Note> {
    notes_with(opened, &leaks(opened))
}

pub fn notes_with(opened: &Opened, leaks: &[Leak]) -> Vec<Note> {
    let left_out = leaks.iter().map(|leak| Note::notice("left out", &leak.notice));
    opened
        .data
        .notes
        .iter()
        .cloned()
        .chain(left_out)
        .chain(opened.verdict_notices().unwrap_or_default())
        .collect()
}
