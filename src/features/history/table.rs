//! The histories of one kind of key and one series. Tables share nothing, so they can run side by side.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use super::feature::WINDOW_DAYS;
use super::state::{History, LabelChange, Row};
use super::{HistoryFeature, Key, Mark, Orientation, Series, Statistic, Window};
use crate::data::{Ledger, Strings, TextColumn, TransferId};

/// What a distinct count counts.
enum Counted {
    Counterparties,
    Amounts,
    Values(String),
}

/// One of the features that a table writes.
struct Output {
    feature: HistoryFeature,
    /// Its place among the distinct counts, if it reads one.
    distinct: usize,
}

/// The next transfers, with all that the tables need to know of them.
pub struct Block<'a> {
    pub ledger: &'a Ledger,
    pub texts: &'a [TextColumn],
    pub transfers: &'a [TransferId],
    /// For each transfer, the changes of labels that became known since the one before it.
    pub changes: Vec<&'a [LabelChange]>,
}

impl Block<'_> {
    fn text(&self, name: &str) -> Option<&Strings> {
        self.texts.iter().find(|text| text.name == name).map(|text| &text.values)
    }
}

/// A ledger, with the column of one table's key if that has one.
#[derive(Clone, Copy)]
struct Keys<'a> {
    ledger: &'a Ledger,
    category: Option<&'a Strings>,
}

pub struct KeyTable {
    key: Key,
    series: Series,
    /// For each transfer so far, whether it belongs to the series, where not all do.
    members: FixedBitSet,
    day: f64,
    outputs: Vec<Output>,
    counted: Vec<Counted>,
    places: HashMap<u64, u32>,
    histories: Vec<History>,
    /// That of a key which has had no row yet.
    blank: History,
    /// For each distinct count, the last entry of each history and value.
    last_entries: Vec<HashMap<(u32, u64), u32>>,
}

impl KeyTable {
    /// `features` share one key and one series.
    pub fn new(features: Vec<HistoryFeature>, day: f64) -> Self {
        let (key, series) =
            features.first().map_or((Key::Pair, Series::Amounts), |first| (first.key.clone(), first.series));
        let mut statistics: Vec<Statistic> = Vec::new();
        let mut counted = Vec::new();
        let mut outputs = Vec::new();
        for feature in features {
            let values = match &feature.statistic {
                Statistic::Counterparties => Some(Counted::Counterparties),
                Statistic::DistinctAmounts => Some(Counted::Amounts),
                Statistic::Values(column) => Some(Counted::Values(column.clone())),
                _ => None,
            };
            if let Some(values) = values.filter(|_| !statistics.contains(&feature.statistic)) {
                statistics.push(feature.statistic.clone());
                counted.push(values);
            }
            let distinct =
                statistics.iter().position(|statistic| *statistic == feature.statistic).unwrap_or(0);
            outputs.push(Output { feature, distinct });
        }
        Self {
            key,
            series,
            members: FixedBitSet::new(),
            day,
            outputs,
            places: HashMap::new(),
            histories: Vec::new(),
            blank: History::new(counted.len()),
            last_entries: vec![HashMap::new(); counted.len()],
            counted,
        }
    }

    pub fn mark(&self) -> Option<Mark> {
        self.series.mark()
    }

    pub fn width(&self) -> usize {
        self.outputs.len()
    }

    /// Writes a row of features for each of the transfers, and then adds it to its history.
    /// `marks` has the series' mark for each transfer, if it has one.
    pub fn advance(&mut self, block: &Block, marks: &[f64]) -> Vec<f64> {
        let has =
            |holds: fn(&HistoryFeature) -> bool| self.outputs.iter().any(|output| holds(&output.feature));
        let rows_have_windows =
            has(|feature| feature.window != Window::All && !feature.statistic.reads_labels());
        let labels_have_windows =
            has(|feature| feature.window != Window::All && feature.statistic.reads_labels());
        let swaps = has(|feature| feature.orientation == Orientation::Swapped);
        let reads_labels = has(|feature| feature.statistic.reads_labels());
        let Block { ledger, transfers, .. } = *block;
        let keys = Keys { ledger, category: self.key.column().and_then(|column| block.text(column)) };

        let mut values = Vec::with_capacity(transfers.len() * self.width());
        for (index, &transfer) in transfers.iter().enumerate() {
            let mut row = Row::new(ledger, transfer);
            for change in block.changes[index].iter().take_while(|_| reads_labels) {
                if self.is_member(change.transfer) {
                    let place = self.place_of(keys, change.transfer);
                    self.histories[place].add_label(
                        change,
                        &Row::new(ledger, change.transfer),
                        labels_have_windows,
                    );
                }
            }
            let own = self.place_of(keys, transfer);
            let swapped = swaps
                .then(|| self.places.get(&self.hash(keys, transfer, Orientation::Swapped)))
                .flatten()
                .map(|&place| place as usize);
            if rows_have_windows || labels_have_windows {
                let starts = WINDOW_DAYS.map(|days| row.time - days * self.day);
                swapped.into_iter().chain([own]).for_each(|place| self.histories[place].slide(&starts));
            }

            let histories =
                [&self.histories[own], swapped.map_or(&self.blank, |place| &self.histories[place])];
            values.extend(self.outputs.iter().map(|Output { feature, distinct }| {
                histories[feature.orientation as usize].read(
                    &feature.statistic,
                    feature.window,
                    *distinct,
                    &row,
                )
            }));

            match self.series {
                Series::With(_) if marks[index] > 0.0 => self.members.grow_and_insert(transfer.index()),
                Series::Without(_) if marks[index] == 0.0 => self.members.grow_and_insert(transfer.index()),
                Series::Marks(_) => row.moved = marks[index],
                _ => {}
            }
            if self.is_member(transfer) {
                self.histories[own].add_row(&row, rows_have_windows);
                self.count_values(block, own, transfer, rows_have_windows.then_some(row.time));
            }
        }
        values
    }

    fn is_member(&self, transfer: TransferId) -> bool {
        matches!(self.series, Series::Amounts | Series::Marks(_)) || self.members.contains(transfer.index())
    }

    fn count_values(&mut self, block: &Block, place: usize, transfer: TransferId, time: Option<f64>) {
        let (sender, receiver) = block.ledger.parties(transfer);
        let counterparty = if self.key == Key::Receiver { sender } else { receiver };
        let counts = self.histories[place].distinct.iter_mut().zip(&mut self.last_entries);
        for ((distinct, last_entries), counted) in counts.zip(&self.counted) {
            let value = match counted {
                Counted::Counterparties => counterparty.0.into(),
                Counted::Amounts => block.ledger.written_amount(transfer).map_or(0, f64::to_bits),
                Counted::Values(column) => XxHash3_64::oneshot(
                    block.text(column).map_or("", |cells| cells.get(transfer.index())).as_bytes(),
                ),
            };
            let entry = last_entries.entry((place as u32, value));
            entry
                .and_modify(|last| *last = distinct.add(time, Some(*last)))
                .or_insert_with(|| distinct.add(time, None));
        }
    }

    /// The history that a transfer belongs to, which is made if it is new.
    fn place_of(&mut self, keys: Keys, transfer: TransferId) -> usize {
        let next = self.histories.len();
        let place =
            *self.places.entry(self.hash(keys, transfer, Orientation::Same)).or_insert(next as u32) as usize;
        if place == next {
            self.histories.push(self.blank.clone());
        }
        place
    }

    #[inline]
    fn hash(&self, keys: Keys, transfer: TransferId, orientation: Orientation) -> u64 {
        let (from, to) = keys.ledger.parties(transfer);
        let [sender, receiver] = if orientation == Orientation::Same { [from, to] } else { [to, from] }
            .map(|party| u64::from(party.0));
        let category = |seed: u64| {
            let cell = keys.category.map_or("", |cells| cells.get(transfer.index()));
            XxHash3_64::oneshot_with_seed(seed, cell.as_bytes())
        };
        match self.key {
            Key::Sender => sender,
            Key::Receiver => receiver,
            Key::Pair => sender << 32 | receiver,
            Key::Category(_) => category(0),
            Key::SenderAndCategory(_) => category(sender),
        }
    }
}
