//! Writing results and messages.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::data::{Dataset, Note};
use crate::text::{pad, printable};

pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

fn safe_lines(text: &str) -> String {
    text.lines().map(|line| printable(line) + "\n").collect()
}

/// To standard error. If even that is closed, nobody is left to tell.
pub fn tell(message: &str) {
    let _ = io::stderr().write_all(safe_lines(message).as_bytes());
}

pub fn notice(message: &str) {
    tell(&format!("note: {message}"));
}

pub fn note_json(note: &Note) -> serde_json::Value {
    serde_json::json!({"subject": note.topic.name(), "text": note.text, "notice": note.notice})
}

pub fn notices(notes: &[Note]) {
    notes.iter().filter(|note| note.notice).for_each(|note| notice(&note.to_string()));
}

pub fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(safe_lines(text).as_bytes())?)
}

pub fn json(value: &impl Serialize) -> Result<()> {
    crate::text::write_json(value, stdout())
}

/// An object, with what was left out or assumed when the data was read.
pub fn json_about(data: &Dataset, object: &impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct WithNotices<T> {
        #[serde(flatten)]
        object: T,
        notices: Vec<serde_json::Value>,
    }
    json(&WithNotices { object, notices: data.notices().map(note_json).collect() })
}

/// Cells that a spreadsheet would run as formulas stay text.
pub fn csv(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let mut csv = csv::Writer::from_writer(stdout());
    csv.write_record(header)?;
    for row in rows {
        csv.write_record(row.iter().map(|cell| crate::text::inert_cell(cell).into_owned()))?;
    }
    Ok(csv.flush()?)
}

/// Rows as aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let width = |column: usize| cells(column).map(|cell| printable(cell).width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| pad(&printable(cell), width + 2)).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

/// A row of cells, each anything that can be shown.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;
