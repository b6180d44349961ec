//! Finds the rows that stand more than once, as where two exports overlap, so that each transfer counts once.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::rows::Rows;
use crate::data::canonical_id;
use crate::read::reader::Reader;
use crate::read::table::Table;
use crate::text::counted;

#[derive(Default)]
pub struct Repeats {
    /// Each row that gives way, and the newer one that it gives way to. Oldest first.
    pub replaced: Vec<(usize, usize)>,
    /// Whether each row's own id can serve; empty if the ids are to be made.
    pub has_usable_id: Vec<bool>,
}

type Content<'a> = ([Cow<'a, str>; 2], [u64; 2]);

fn content(rows: &Rows, row: usize) -> Content<'_> {
    let parties = [&rows.senders, &rows.receivers].map(|parties| canonical_id(parties.get(row)));
    (parties, [rows.time(row), rows.amount(row)].map(f64::to_bits))
}

/// Each file's rows. The file that reaches furthest in time is taken for the newest, and comes last.
pub fn by_file(rows: &Rows, table: &Table) -> Vec<Vec<usize>> {
    let mut files = vec![Vec::new(); table.sheet.part_count()];
    (0..rows.count())
        .filter(|&row| rows.is_complete(row))
        .for_each(|row| files[table.part_of(row)].push(row));
    files.retain(|file| !file.is_empty());
    let mut dated: Vec<(f64, Vec<usize>)> =
        files.into_iter().map(|file| (time_range(rows, &file)[1], file)).collect();
    dated.sort_by(|a, b| a.0.total_cmp(&b.0));
    dated.into_iter().map(|(_, file)| file).collect()
}

pub fn time_range(rows: &Rows, file: &[usize]) -> [f64; 2] {
    file.iter().fold([f64::MAX, f64::MIN], |[first, last], &row| {
        [first.min(rows.time(row)), last.max(rows.time(row))]
    })
}

pub fn find(rows: &Rows, table: &Table, files: &[Vec<usize>], reader: &mut Reader) -> Repeats {
    let mut repeats = by_id(rows, table, files, reader).unwrap_or_default();
    reader.schema.has_own_ids = rows.ids.as_ref().map(|_| !repeats.has_usable_id.is_empty());
    if files.len() > 1 {
        add_overlaps(rows, table, files, &mut repeats);
    }
    let mut exact =
        repeats.replaced.iter().filter(|&&(older, newer)| content(rows, older) == content(rows, newer));
    if let Some(&(older, newer)) = exact.next() {
        let id = rows
            .ids
            .as_ref()
            .map(|ids| ids.get(newer))
            .filter(|id| !id.is_empty())
            .map(|id| format!("{id:?} "));
        let places =
            format!("{}in {} and {}", id.unwrap_or_default(), table.locate(older), table.locate(newer));
        reader.tally(
            "repeats",
            1 + exact.count(),
            format!("[transfer stands|transfers stand] more than once, counted once; the first is {places}"),
        );
    }
    repeats
}

/// `None` if the ledger has no ids, or had gaps or repeats among them when it was first read.
fn by_id(rows: &Rows, table: &Table, files: &[Vec<usize>], reader: &mut Reader) -> Option<Repeats> {
    let ids = rows.ids.as_ref().filter(|_| reader.schema.has_own_ids != Some(false))?;
    let is_hash = |row: usize| ids.get(row).len() >= 64;
    let is_same_row =
        |a: usize, b: usize| table.columns.iter().all(|column| column.cell(a) == column.cell(b));
    let mut holders: HashMap<&str, usize> = HashMap::with_capacity(rows.count());
    let mut replaced = Vec::new();
    let mut changed = Vec::new();
    let mut unusable = Vec::new();
    for &row in files.iter().flatten() {
        let holder = holders.entry(ids.get(row)).or_insert(row);
        let other = *holder;
        if ids.get(row).is_empty() {
            unusable.push(row);
        } else if other != row {
            let ((parties, numbers), (other_parties, other_numbers)) =
                (content(rows, row), content(rows, other));
            let is_other_file = table.part_of(row) != table.part_of(other);
            // One transaction on a chain may hold two equal transfers, which another column tells apart.
            if parties == other_parties
                && numbers == other_numbers
                && (is_other_file || !is_hash(row) || is_same_row(row, other))
            {
                replaced.push((std::mem::replace(holder, row), row));
            } else if parties == other_parties
                && is_other_file
                && !is_hash(row)
                && (numbers[0] == other_numbers[0] || numbers[1] == other_numbers[1])
            {
                changed.push((std::mem::replace(holder, row), row));
            } else if rows.time(row) < rows.time(other) {
                unusable.push(std::mem::replace(holder, row));
            } else {
                unusable.push(row);
            }
        }
    }
    // Where each file numbers its rows anew, two that look alike under one number are still two transfers.
    if unusable.len() > changed.len() {
        unusable.extend(changed.drain(..).map(|(_, newer)| newer));
    }
    if let Some(&row) = unusable.first() {
        if reader.schema.has_own_ids.is_none() {
            return None;
        }
        let handling = format!(
            "[transfer lacks an id or repeats one, and gets|transfers lack an id or repeat one, and get] one made from their content; the first is in {}",
            table.locate(row)
        );
        reader.tally("id", unusable.len(), handling);
    }
    if let Some(&(older, newer)) = changed.first() {
        let places = format!("{:?} in {} and {}", ids.get(newer), table.locate(older), table.locate(newer));
        reader.notice(
            "changed",
            format!(
                "{} changed under the same id, and the newer file holds; the first is {places}",
                counted(changed.len(), "transfer")
            ),
        );
    }
    let mut has_usable_id = vec![true; rows.count()];
    unusable.into_iter().for_each(|row| has_usable_id[row] = false);
    replaced.extend(changed);
    replaced.sort_by_key(|&(older, _)| {
        files.iter().position(|file| table.part_of(file[0]) == table.part_of(older))
    });
    Some(Repeats { replaced, has_usable_id })
}

/// Without ids, two files overlap where they have mostly the same rows for the time that both cover. Equal rows
/// within one file are two transfers, and so are a few in files that otherwise differ.
fn add_overlaps(rows: &Rows, table: &Table, files: &[Vec<usize>], repeats: &mut Repeats) {
    let has_id = |row: usize| repeats.has_usable_id.get(row) == Some(&true);
    if files.iter().flatten().all(|&row| has_id(row)) {
        return;
    }
    let ranges: Vec<[f64; 2]> = files.iter().map(|file| time_range(rows, file)).collect();
    let overlaps = |a: usize, b: usize| ranges[a][0] <= ranges[b][1] && ranges[b][0] <= ranges[a][1];
    let source = |file: usize| table.sheet.source(table.part_of(files[file][0]));
    let mut is_settled = vec![false; rows.count()];
    let mut has_replaced = vec![false; rows.count()];
    for &(older, newer) in &repeats.replaced {
        is_settled[older] = true;
        has_replaced[newer] = true;
    }
    let mut earlier: HashMap<Content, Vec<usize>> = HashMap::new();
    let mut found = Vec::new();
    for (file, own_rows) in files.iter().enumerate() {
        // Rows without times can only be compared between two forms of one file.
        let is_related = |other: usize| {
            overlaps(file, other) || (rows.times.is_none() && source(file).is_twin_of(source(other)))
        };
        if !(0..files.len()).any(|other| other != file && is_related(other)) {
            continue;
        }
        let covered_until = (0..file)
            .filter(|&other| is_related(other))
            .map(|other| ranges[other][1])
            .fold(f64::MIN, f64::max);
        let covered_from = (0..file)
            .filter(|&other| is_related(other))
            .map(|other| ranges[other][0])
            .fold(f64::MAX, f64::min);
        let open: Vec<usize> = own_rows.iter().copied().filter(|&row| !is_settled[row]).collect();
        let mut pairs = Vec::new();
        for &row in open.iter().rev().filter(|&&row| !has_replaced[row]) {
            let twins = earlier.get_mut(&content(rows, row));
            pairs.extend(
                twins
                    .and_then(|twins| twins.pop_if(|older| !(has_id(*older) && has_id(row))))
                    .map(|older| (older, row)),
            );
        }
        // At the edges of that time, one file may simply have stopped where the other began.
        let within = |row: &&usize| {
            !has_replaced[**row]
                && (rows.times.is_none()
                    || (covered_from < rows.time(**row) && rows.time(**row) < covered_until))
        };
        let on_edge =
            open.iter().filter(|&&row| [covered_from, covered_until].contains(&rows.time(row))).count();
        let expected = Some(open.iter().filter(within).count()).filter(|&rows| rows > 0).unwrap_or(on_edge);
        if 2 * pairs.len() >= expected {
            found.extend(pairs.into_iter().rev());
        } else {
            pairs
                .into_iter()
                .for_each(|(older, _)| earlier.entry(content(rows, older)).or_default().push(older));
        }
        open.into_iter().for_each(|row| earlier.entry(content(rows, row)).or_default().push(row));
    }
    for &(older, newer) in &found {
        // The id goes with the transfer, so the row that has it stays.
        repeats.replaced.push(if repeats.has_usable_id.get(older) == Some(&true) {
            (newer, older)
        } else {
            (older, newer)
        });
    }
}
