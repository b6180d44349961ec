//! The labels that the record has, which a new reading changes but never blanks.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::change::{Change, RowEvent};
use super::log::Cursor;
use crate::array::Array;
use crate::data::{Dataset, IdIndex, LabelFact, LabelUpdate, Labels, Note, RowKey, Strings, TransferId};
use crate::graph::Node;
use crate::read::mapping::{LabelColumn, Mapping, TableMapping};

/// The rows go by their keys where they are transfers, and by their ids where they are accounts.
#[derive(Default, Serialize, Deserialize)]
pub struct RecordedLabels {
    keys: Array<RowKey>,
    accounts: Strings,
    labels: Labels,
}

impl RecordedLabels {
    pub fn of(data: &Dataset) -> Self {
        let labels = data.labels.clone();
        match data.transfer_ledger() {
            Some(ledger) => Self { keys: ledger.keys.clone(), accounts: Strings::default(), labels },
            None => Self { keys: Array::default(), accounts: data.ids.clone(), labels },
        }
    }

    /// The log has labels only where transfers are scored.
    pub fn take_in(&mut self, changes: &[Change]) {
        if changes.is_empty() || !self.accounts.is_empty() {
            return;
        }
        let new_rows =
            changes.iter().flat_map(|change| &change.rows).filter(|row| row.event == RowEvent::NEW);
        let new_keys = Vec::from_iter(new_rows.map(|row| row.key));
        self.labels = self.labels.rearranged(self.keys.len(), &vec![None; new_keys.len()]);
        self.keys = self.keys.extended(&new_keys);
        let updates = changes.iter().flat_map(|change| &change.labels);
        let mut nodes: HashMap<RowKey, Option<Node>> =
            updates.clone().map(|update| (update.key, None)).collect();
        for (node, key) in Node::range(self.keys.len()).zip(&*self.keys) {
            nodes.get_mut(key).into_iter().for_each(|found| *found = Some(node));
        }
        let placed = updates.filter_map(|&update| Some((nodes[&{ update.key }]?, update)));
        self.labels = self.labels.updated(&Vec::from_iter(placed));
    }

    pub fn is_of_same_kind(&self, other: &Self) -> bool {
        self.accounts.is_empty() == other.accounts.is_empty()
    }

    /// Only those for which `stays` holds, given what is recorded and what this data says.
    pub fn retaining(&self, data: &Dataset, stays: impl Fn(LabelFact, LabelFact) -> bool) -> Self {
        let origins = self.origins(data).into_iter().zip(data.nodes());
        let stays = |(origin, node): (Option<Node>, Node)| {
            origin.filter(|&own| stays(self.labels.fact(own), data.labels.fact(node)))
        };
        let kept = Vec::from_iter(origins.filter_map(stays));
        let of_transfers = self.accounts.is_empty();
        Self {
            keys: kept.iter().filter(|_| of_transfers).map(|node| self.keys[node.index()]).collect(),
            accounts: if of_transfers { Strings::default() } else { self.accounts.select(&kept) },
            labels: self.labels.rearranged(0, &Vec::from_iter(kept.into_iter().map(Some))),
        }
    }

    /// For each of the data's rows, the one that it was here.
    fn origins(&self, data: &Dataset) -> Vec<Option<Node>> {
        let Some(ledger) = data.transfer_ledger() else {
            let index = IdIndex::of(&self.accounts);
            return data.ids.iter().map(|id| index.get(id)).collect();
        };
        let in_place = self.keys.iter().zip(&*ledger.keys).take_while(|(then, now)| then == now).count();
        let moved: HashMap<RowKey, Node> =
            self.keys.iter().copied().zip(Node::range(self.keys.len())).skip(in_place).collect();
        let later = ledger.keys[in_place..].iter().map(|key| moved.get(key).copied());
        Node::range(in_place).map(Some).chain(later).collect()
    }

    /// Gives data that was just read the labels that it has lost, and dates those that have come late.
    /// `is_new` says whether a key was given in this reading.
    pub fn carry_over(
        &self,
        data: &mut Dataset,
        then: &Cursor,
        is_new: impl Fn(RowKey) -> bool,
    ) -> Option<Note> {
        // The first labels are a first reading of them, however old their rows are.
        if !self.is_of_same_kind(&Self::of(data)) || !self.labels.iter().any(|label| label.is_known()) {
            return None;
        }
        let origins = self.origins(data);
        let labels = self.labels.rearranged(0, &origins);
        let mut updates = Vec::new();
        let mut kept = Vec::new();
        for (node, origin) in data.nodes().zip(origins) {
            let (key, read) = (data.key(node).unwrap_or(RowKey::NONE), data.labels.fact(node));
            let transfer = data.transfer_ledger().map(|ledger| (ledger, TransferId::of_node(node)));
            let overdue = transfer.and_then(|(ledger, transfer)| then.overdue(ledger.moment(transfer)));
            let update = match (transfer, origin) {
                // A row that returns may have an open alert, however old it is.
                (Some(_), None) => Some(LabelUpdate::of_new_row(key, read, overdue.is_some() && is_new(key))),
                _ => LabelUpdate::of_known_row(key, labels.fact(node), read, overdue),
            };
            updates.extend(update.map(|update| (node, update)));
            let is_in_source = transfer.is_none_or(|(ledger, transfer)| !ledger.is_history(transfer));
            kept.extend((is_in_source && labels.fact(node).is_withdrawn_by(read)).then_some(node));
        }
        data.labels = labels.updated(&updates).dated_like(&data.labels);
        kept_labels_notice(kept.iter().map(|&node| data.id(node)), "the source now")
    }
}

/// For the ids of the rows that have kept a label which `source` does not give them.
pub fn kept_labels_notice<'a>(ids: impl ExactSizeIterator<Item = &'a str>, source: &str) -> Option<Note> {
    let rows = ids.len();
    let named = Vec::from_iter(ids.take(5)).join(", ");
    let more = if rows > 5 { " and others" } else { "" };
    let handling = format!(
        "[label is kept although {source} lacks it|labels are kept although {source} lacks them]: {named}{more}; a verdict overrules one"
    );
    Note::tally("kept labels", rows, &handling)
}

/// Whether all that was a label under the earlier mapping still is, with the same meaning and dates.
pub fn have_same_meaning(then: &Mapping, now: &Mapping) -> bool {
    let agrees = |then: &LabelColumn, now: &LabelColumn| {
        let is_kept = |value: &String| now.meaning(value) == then.meaning(value);
        then.column == now.column && then.fraud.iter().chain(&then.honest).all(is_kept)
    };
    let name =
        |mapping: &Mapping| mapping.labels.file.as_ref().and_then(|file| Some(file.file_name()?.to_owned()));
    let is_read = |table: &&TableMapping| table.label.get().is_some();
    let newly_skipped =
        now.files.iter().any(|(name, file)| file.skip && then.file(name).is_some_and(|file| !file.skip));
    name(then) == name(now)
        && !newly_skipped
        && then.tables.iter().filter(is_read).all(|earlier| {
            now.tables.iter().any(|table| {
                let has_same_dates = table.label_time.get() == earlier.label_time.get();
                let labels =
                    earlier.label.get().zip(table.label.get().filter(|own| !table.ignores(&own.column)));
                has_same_dates && labels.is_some_and(|(then, now)| agrees(then, now))
            })
        })
}
