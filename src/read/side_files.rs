//! Files that say one thing about each node of a data set: its part of a split, or an outside model's score.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::cells::{is_missing, numbers};
use super::column::RawColumn;
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::Table;
use super::tables::{NewIds, NodeTable};
use super::{ReadOptions, Setting, source};
use crate::data::{Dataset, IdIndex, Note, SplitPart};
use crate::progress::Progress;
use crate::statistics::narrow;

/// One value for each node that the file lists, and the notices about its rows.
pub type ByNode<T> = (Vec<Option<T>>, Vec<Note>);

/// An `id,split` file.
pub fn read_split(path: &Path, data: &Dataset, options: &ReadOptions) -> Result<ByNode<SplitPart>> {
    read_column(path, data, options, &["split", "part", "set"], |table, column, _| {
        let part = |(row, cell): (usize, &str)| match cell.to_lowercase().as_str() {
            "train" | "training" => Ok(Some(SplitPart::Train)),
            "val" | "valid" | "validation" | "dev" => Ok(Some(SplitPart::Val)),
            "test" | "testing" => Ok(Some(SplitPart::Test)),
            cell if is_missing(cell) => Ok(None),
            _ => Err(table.bad_cell(column, row, "is not train, val or test")),
        };
        column.texts().iter().enumerate().map(part).collect()
    })
}

/// An `id,score` file, in which higher is more suspicious.
pub fn read_scores(path: &Path, data: &Dataset, options: &ReadOptions) -> Result<ByNode<f32>> {
    let names =
        ["score", "probability", "prob", "proba", "risk", "risk score", "fraud score", "prediction", "pred"];
    read_column(path, data, options, &names, |table, column, reader| {
        let scores = numbers::read(table, column, reader)?;
        Ok(scores.into_iter().map(|score| (!score.is_nan()).then(|| narrow(score))).collect())
    })
}

/// The features that a cluster has kept for its alerts: numbers with spaces between them.
pub fn read_features(path: &Path, data: &Dataset) -> Result<Vec<Option<Vec<f32>>>> {
    let numbers = |text: &str| text.split(' ').map(|number| number.parse().ok()).collect();
    let read = read_column(path, data, &ReadOptions::default(), &["features"], |_, column, _| {
        Ok(column.texts().iter().map(numbers).collect())
    });
    Ok(read?.0)
}

fn read_column<T: Clone>(
    path: &Path,
    data: &Dataset,
    options: &ReadOptions,
    names: &[&str],
    parse: impl Fn(&Table, &RawColumn, &mut Reader) -> Result<Vec<Option<T>>>,
) -> Result<ByNode<T>> {
    let answers = options
        .answers
        .iter()
        .filter(|(setting, _)| matches!(setting, Setting::Id | Setting::Decimal | Setting::Encoding));
    let options = ReadOptions {
        answers: answers.map(|(&setting, answer)| (setting, answer.clone())).collect(),
        ..Default::default()
    };
    let progress = Progress::hidden();
    let reader = &mut Reader::new(&options, &progress);
    let sheet = Sheet::open(&source::find(path)?, reader)?;
    let mut nodes = NodeTable::read(sheet, &mut IdIndex::of(&data.ids), NewIds::LeaveOut, reader)?;
    let table = nodes.table();
    ensure!(table.rows() > 0, "{} has a header but no rows", path.display());
    let Some(index) =
        names.iter().find_map(|name| table.position(name)).or((table.columns.len() == 1).then_some(0))
    else {
        bail!("{}: there is no column {:?} beside the id", path.display(), names[0]);
    };
    table.columns = vec![table.columns.swap_remove(index)];
    let values = parse(table, &table.columns[0], reader)?;
    let rows = nodes.rows_by_node(data.node_count(), reader)?;
    reader.notes.retain(|note| note.notice);
    Ok((rows.into_iter().map(|row| values[row?].clone()).collect(), std::mem::take(&mut reader.notes)))
}
