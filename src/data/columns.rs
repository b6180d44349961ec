//! Columns of numbers and of text, laid out so that the cache can map them.

use std::ops::{Deref, Range};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::array::Array;
use crate::deferred::Deferred;
use crate::graph::Node;

const ENDINGS: usize = 1 << 18;

/// Named columns of numbers, stored row by row. NaN is a missing value; there are no infinities.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Matrix {
    pub names: Arc<[String]>,
    pub values: Array<f32>,
}

impl Matrix {
    /// Joins named columns of equal length.
    pub fn from_columns(columns: Vec<(String, impl Deref<Target = [f32]>)>) -> Self {
        let slices: Vec<&[f32]> = columns.iter().map(|(_, values)| &**values).collect();
        let rows = slices.first().map_or(0, |values| values.len());
        let mut values = vec![0.0; rows * columns.len()];
        values.par_chunks_mut(columns.len().max(1)).enumerate().with_min_len(4096).for_each(
            |(row, cells)| {
                cells.iter_mut().zip(&slices).for_each(|(cell, column)| *cell = column[row]);
            },
        );
        Self { names: columns.into_iter().map(|(name, _)| name).collect(), values: values.into() }
    }

    pub fn select_columns(&self, columns: &[usize]) -> Self {
        if columns.iter().copied().eq(0..self.width()) {
            return self.clone();
        }
        let rows = self.values.chunks_exact(self.width().max(1));
        Self {
            names: columns.iter().map(|&column| self.names[column].clone()).collect(),
            values: rows.flat_map(|row| columns.iter().map(|&column| row[column])).collect(),
        }
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width()..][..self.width()]
    }

    pub fn rows(&self, rows: Range<usize>) -> &[f32] {
        &self.values[rows.start * self.width()..rows.end * self.width()]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> + '_ {
        self.values.iter().copied().skip(column).step_by(self.width())
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }

    pub fn select_rows(&self, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.width());
        rows.for_each(|row| values.extend_from_slice(self.row(row)));
        Self { names: self.names.clone(), values: values.into() }
    }
}

/// Many short texts in one buffer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Strings {
    bytes: Array<u8>,
    ends: Array<u64>,
}

#[inline]
fn span(ends: &[u64], index: usize) -> std::ops::Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before]) as usize..ends[index] as usize
}

impl Strings {
    /// Texts that are made when one is first read.
    pub fn deferred(make: impl FnOnce() -> Self + Send + 'static) -> Self {
        let made = Deferred::new(make);
        let shared = made.clone();
        Self {
            bytes: Array::deferred(move || made.bytes.clone()),
            ends: Array::deferred(move || shared.ends.clone()),
        }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        std::str::from_utf8(&self.bytes[span(&self.ends, index)]).unwrap_or_default()
    }

    #[inline]
    pub fn is_blank(&self, index: usize) -> bool {
        span(&self.ends, index).is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        // Checked once for all, which is many times as fast as for each.
        let all = std::str::from_utf8(&self.bytes).unwrap_or_default();
        let ends = &*self.ends;
        (0..self.len()).map(move |index| all.get(span(ends, index)).unwrap_or_default())
    }

    /// The first `keep` texts, and then more.
    pub fn spliced<S: AsRef<str>>(&self, keep: usize, more: impl IntoIterator<Item = S>) -> Self {
        let more: Self = more.into_iter().collect();
        let kept_bytes = keep.checked_sub(1).map_or(0, |last| self.ends[last]);
        let ends = Vec::from_iter(more.ends.iter().map(|end| end + kept_bytes));
        Self {
            bytes: self.bytes.spliced(kept_bytes as usize, &more.bytes),
            ends: self.ends.spliced(keep, &ends),
        }
    }

    /// The places from `first` on of the wanted texts, each of which stands here once at most.
    pub fn places_of<'a>(&'a self, wanted: &HashSet<&str>, first: usize) -> HashMap<&'a str, usize> {
        if wanted.is_empty() {
            return HashMap::new();
        }
        // A bit for each wanted ending spares hashing nearly all the others.
        let ending = |text: &[u8]| {
            text.iter().rev().take(4).fold(0usize, |mixed, &byte| mixed * 41 + usize::from(byte)) % ENDINGS
        };
        let mut endings = FixedBitSet::with_capacity(ENDINGS);
        wanted.iter().for_each(|text| endings.insert(ending(text.as_bytes())));
        let (bytes, ends) = (&*self.bytes, &*self.ends);
        let is_wanted =
            |&place: &usize| endings[ending(&bytes[span(ends, place)])] && wanted.contains(self.get(place));
        // The latest rows are sought most often.
        let places = (first..self.len()).rev().filter(is_wanted).take(wanted.len());
        places.map(|place| (self.get(place), place)).collect()
    }

    pub fn begins_with(&self, start: &Self) -> bool {
        self.ends.begins_with(&start.ends) && self.bytes.begins_with(&start.bytes)
    }

    /// See [`Array::release`].
    pub fn release(&self) {
        self.bytes.release();
        self.ends.release();
    }

    pub fn prefixed(&self, prefix: &str) -> Self {
        let mut builder = StringsBuilder::default();
        for text in self.iter() {
            builder.text.push_str(prefix);
            builder.push(text);
        }
        builder.finish()
    }

    pub fn select(&self, nodes: &[Node]) -> Self {
        nodes.iter().map(|&node| self.get(node.index())).collect()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut builder = StringsBuilder::default();
        texts.into_iter().for_each(|text| builder.push(text.as_ref()));
        builder.finish()
    }
}

#[derive(Clone, Default, Debug)]
pub struct StringsBuilder {
    text: String,
    ends: Vec<u64>,
}

impl StringsBuilder {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u64);
    }

    pub fn with_capacity(texts: usize) -> Self {
        Self { text: String::new(), ends: Vec::with_capacity(texts) }
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[span(&self.ends, index)]
    }

    #[inline]
    pub fn holds_at(&self, index: usize, text: &str) -> bool {
        self.text.as_bytes()[span(&self.ends, index)] == *text.as_bytes()
    }

    pub fn append(&mut self, more: Self) {
        self.ends.extend(more.ends.iter().map(|end| end + self.text.len() as u64));
        self.text.push_str(&more.text);
    }

    pub fn finish(self) -> Strings {
        Strings { bytes: self.text.into_bytes().into(), ends: self.ends.into() }
    }
}

/// A column that is shown as it was written. An empty text is a missing value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextColumn {
    pub name: String,
    pub values: Strings,
}

impl TextColumn {
    pub fn new(name: &str, values: Strings) -> Self {
        Self { name: name.to_owned(), values }
    }

    /// Rearranged so that row `i` is our row `rows[i]`, or missing.
    pub fn gather(&self, rows: &[Option<usize>]) -> Self {
        Self::new(&self.name, rows.iter().map(|row| row.map_or("", |row| self.values.get(row))).collect())
    }
}
