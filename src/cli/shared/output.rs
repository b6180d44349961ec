//! Writing results and messages.

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::data::{Dataset, Note, Period};
use crate::progress::Progress;
use crate::text::{inert, mask_cards, pad, printable};

/// For data. A terminal is a screen, so it gets no whole card number, where a file or a pipe does.
pub fn stdout() -> Box<dyn Write> {
    match io::stdout().is_terminal() {
        true => Box::new(Masking::default()),
        false => Box::new(BufWriter::with_capacity(1 << 16, io::stdout().lock())),
    }
}

/// Holds back the start of a line, since a number may come in two writes.
#[derive(Default)]
struct Masking(Vec<u8>);

impl Masking {
    fn pass_on(&mut self, length: usize) -> io::Result<()> {
        let bytes = Vec::from_iter(self.0.drain(..length));
        io::stdout().write_all(mask_cards(&String::from_utf8_lossy(&bytes)).as_bytes())
    }
}

impl Write for Masking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend(bytes);
        self.pass_on(memchr::memrchr(b'\n', &self.0).map_or(0, |end| end + 1))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on(self.0.len())?;
        io::stdout().flush()
    }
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

/// A bar on standard error, drawn only where that is a terminal.
pub fn progress() -> Progress {
    let style = ProgressStyle::with_template("{spinner} {bar:28.cyan/dim} {percent:>3}% {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    Progress::new(ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear), notice)
}

pub fn note_json(note: &Note) -> serde_json::Value {
    serde_json::json!({"subject": note.topic.name(), "text": note.text, "notice": note.notice})
}

/// Its ends as times, like any other in JSON. An open end is null.
pub fn period_json(period: Option<Period>) -> Option<serde_json::Value> {
    let Period { clock, since, before } = period?;
    let show = |end: Option<f64>| end.map(|time| clock.show_exactly(time));
    Some(serde_json::json!({"since": show(since), "before": show(before)}))
}

pub fn notices(notes: &[Note]) {
    notes.iter().filter(|note| note.notice).for_each(|note| notice(&note.to_string()));
}

pub fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(safe_lines(text).as_bytes())?)
}

/// For a document that is to be read back.
pub fn document(text: &str) -> Result<()> {
    let mut out = stdout();
    text.lines().try_for_each(|line| writeln!(out, "{}", inert(line)))?;
    Ok(out.flush()?)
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
