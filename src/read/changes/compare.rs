//! Matches restated rows with a ledger's, and says what has changed.

use anyhow::{Context, Result, ensure};
use hashbrown::{HashMap, HashSet};

use super::patch::Patch;
use super::restated::{Replaced, Restated};
use crate::data::{Dataset, LabelFact, LabelUpdate, Ledger, Note, RowKey, TransferId};
use crate::read::database::Scope;
use crate::read::record::matching::{RowFacts, corrections_notice, match_rows};
use crate::read::record::{Change, Head, Record, RowEntry, RowEvent, kept_labels_notice};

/// What the tables beside the ledger say about labels.
#[derive(Default)]
pub struct ListedLabels {
    pub by_id: HashMap<String, LabelFact>,
    /// Whether the tables may have changed, and so concern all transfers.
    pub have_changed: bool,
    pub replace_own: bool,
}

struct Comparison<'a> {
    patch: &'a Patch,
    listed: &'a ListedLabels,
    head: &'a mut Head,
    change: Change,
    /// The transfers that keep a label which the source no longer gives.
    kept: Vec<TransferId>,
    /// Those that now have another time or amount.
    corrected: Vec<TransferId>,
}

/// Gives keys to the new rows, and counts them in `head`. `record` is `None` for a ledger that has none.
pub fn compare(
    patch: &Patch,
    restated: Restated,
    listed: &ListedLabels,
    record: Option<&Record>,
    head: &mut Head,
) -> Result<(Change, Vec<Note>)> {
    let ledger = &patch.ledger;
    let fresh = restated.data.as_ref().and_then(Dataset::ledger);
    let stale = stale_transfers(patch, fresh, &restated.replaced, head)?;
    ensure!(
        record.is_some() || (stale.is_empty() && !listed.have_changed),
        "without a record, rows can only be added"
    );
    let change = Change { source: restated.source.clone(), ..Change::default() };
    let mut comparison = Comparison { patch, listed, head, change, kept: Vec::new(), corrected: Vec::new() };
    match restated.data.as_ref().zip(fresh) {
        Some((data, fresh)) => comparison.take_rows(&restated, data, fresh, &stale, record)?,
        None => ensure!(stale.is_empty(), "a row is missing"),
    }
    if listed.have_changed {
        comparison.take_listed_labels(&stale);
    }
    let kept = comparison.kept.iter().map(|transfer| ledger.ids.get(transfer.index()));
    let corrected = comparison.corrected.first().and_then(|first| {
        corrections_notice(comparison.corrected.len(), &format!("{:?}", ledger.ids.get(first.index())))
    });
    let notices = kept_labels_notice(kept, "the source now").into_iter().chain(corrected);
    Ok((comparison.change, notices.collect()))
}

/// The transfers that the fresh ones take the place of, ascending.
fn stale_transfers(
    Patch { ledger, known_ids, .. }: &Patch,
    fresh: Option<&Ledger>,
    replaced: &Replaced,
    head: &Head,
) -> Result<Vec<TransferId>> {
    let is_in_source = |transfer: &TransferId| !ledger.is_history(*transfer);
    let mut stale: Vec<TransferId> = match replaced {
        Replaced::FileRows { from, until, .. } => {
            // They lie near the end, and there are no more of them than the files had rows.
            let is_replaced = |transfer: &TransferId| ledger.file_rows[transfer.index()] >= *from;
            let replaced = ledger.transfers().rev().filter(is_replaced).filter(is_in_source);
            let mut replaced = Vec::from_iter(replaced.take(until.saturating_sub(*from) as usize));
            replaced.reverse();
            replaced
        }
        Replaced::InDatabase(Scope::Periods(periods)) => {
            let first = |time: f64| if time == f64::MIN { 0 } else { ledger.first_from(time) };
            let places = periods.iter().flat_map(|period| first(period.start)..first(period.end));
            places.map(TransferId::new).filter(is_in_source).collect()
        }
        Replaced::InDatabase(Scope::Updated) => Vec::new(),
    };
    let Some(fresh) = fresh else { return Ok(stale) };
    if let Replaced::InDatabase(Scope::Periods(periods)) = replaced {
        let is_within =
            |transfer: TransferId| periods.iter().any(|period| period.contains(&fresh.moment(transfer)));
        ensure!(fresh.transfers().all(is_within), "the database orders its times otherwise");
    }
    let has_own_ids = head.cursor.conventions.is_some_and(|conventions| conventions.has_own_ids);
    ensure!(has_own_ids || !matches!(replaced, Replaced::InDatabase(Scope::Updated)), "the rows have no ids");
    ensure!(!has_own_ids || !fresh.ids.iter().any(Ledger::is_content_id), "a row lacks its id");

    // An id stands only once in a ledger, so those of the stale transfers need not be sought.
    let may_be_known = |id: &&str| known_ids.as_ref().is_none_or(|known| known.may_have(id));
    let mut sought: HashSet<&str> = fresh.ids.iter().filter(may_be_known).collect();
    stale.iter().for_each(|transfer| _ = sought.remove(ledger.ids.get(transfer.index())));
    let mut others = Vec::from_iter(ledger.ids.places_of(&sought, 0).into_values().map(TransferId::new));
    let served = Vec::from_iter(others.extract_if(.., |other| ledger.is_served(*other)));
    ensure!(others.iter().all(is_in_source), "a row of the history has one of these ids");
    stale.extend(served);
    match replaced {
        // Within one file, equal rows without ids are twins.
        Replaced::FileRows { file_start, .. } if !has_own_ids => {
            ensure!(
                others.iter().all(|twin| ledger.file_rows[twin.index()] >= *file_start),
                "two files may overlap"
            );
        }
        Replaced::FileRows { .. } => ensure!(others.is_empty(), "an id is repeated"),
        Replaced::InDatabase(_) => stale.append(&mut others),
    }
    stale.sort_unstable();
    Ok(stale)
}

impl Comparison<'_> {
    fn take_rows(
        &mut self,
        restated: &Restated,
        data: &Dataset,
        fresh: &Ledger,
        stale: &[TransferId],
        record: Option<&Record>,
    ) -> Result<()> {
        let ledger = &self.patch.ledger;
        let (old_digest, new_digest) = (ledger.row_digests(), fresh.row_digests());
        let old =
            Vec::from_iter(stale.iter().map(|&own| RowFacts::of_transfer(ledger, own, old_digest(own))));
        let new =
            Vec::from_iter(fresh.transfers().map(|own| RowFacts::of_transfer(fresh, own, new_digest(own))));
        let origins = match_rows(&old, &new, ledger.clock(), |_| true);
        ensure!(origins.iter().flatten().count() == old.len(), "a row is missing");
        let corrected = new.iter().zip(&origins).filter_map(|(facts, origin)| {
            origin.filter(|&origin| !old[origin].has_content_of(facts)).map(|origin| stale[origin])
        });
        self.corrected = corrected.collect();
        let unmatched = new.iter().zip(&origins).filter(|(_, origin)| origin.is_none());
        let digests = unmatched.filter_map(|(facts, _)| facts.lasting_digest());
        ensure!(
            !record.map_or(Ok(false), |record| record.has_removed_any(self.head, digests))?,
            "a removed row has returned"
        );

        // A database's rows have no places, so they are simply counted.
        let mut last_place = None;
        let mut next_place = || {
            let last = || {
                ledger.file_rows.iter().copied().filter(|&row| row < Ledger::SERVED_ROW).max().unwrap_or(0)
            };
            *last_place.insert(last_place.unwrap_or_else(last) + 1)
        };
        let mut in_file_order = Vec::from_iter(fresh.transfers());
        in_file_order.sort_unstable_by_key(|transfer| fresh.file_rows[transfer.index()]);
        let mut rows = Vec::new();
        for (row, transfer) in in_file_order.into_iter().enumerate() {
            let origin = origins[transfer.index()].map(|origin| stale[origin]);
            let file_row = match (&restated.replaced, origin) {
                (Replaced::FileRows { from, .. }, _) => from + row as u32,
                (_, Some(origin)) if !ledger.is_served(origin) => ledger.file_rows[origin.index()],
                _ => next_place(),
            };
            let has_own_label = data.transfer_ledger().is_some() && !self.listed.replace_own;
            let own = if has_own_label { data.labels.fact(transfer.node()) } else { LabelFact::NONE };
            let id = fresh.ids.get(transfer.index());
            let label = self.listed.by_id.get(id).copied().unwrap_or(own);
            let entry = match origin {
                Some(origin) => {
                    let has_same_id = ledger.ids.get(origin.index()) == id || Ledger::is_content_id(id);
                    let has_same_cells = old_digest(origin) == new_digest(transfer);
                    let stands =
                        has_same_cells && ledger.file_rows[origin.index()] == file_row && has_same_id;
                    // What a request has left out is no column that changes.
                    if !has_same_cells && !ledger.is_served(origin) {
                        self.head.cursor.changed_cells.compare_attributes(
                            (&ledger.attributes, origin.index()),
                            (&fresh.attributes, transfer.index()),
                        );
                    }
                    self.known_row(origin, file_row, stands, label)
                }
                None => Some(self.new_row(file_row, fresh.moment(transfer), label)?),
            };
            rows.extend(entry.map(|_| row));
            self.change.rows.extend(entry);
        }
        self.change.cells = restated.cells.iter().map(|column| column.gather(&rows)).collect();
        Ok(())
    }

    fn new_row(&mut self, file_row: u32, time: f64, label: LabelFact) -> Result<RowEntry> {
        self.head.last_serial =
            self.head.last_serial.checked_add(1).context("the record has given all its keys")?;
        let key = RowKey::new(self.head.position.record, self.head.last_serial);
        self.head.cursor.changed_cells.new_rows += 1;
        let is_overdue = self.head.cursor.overdue(time).is_some();
        self.change
            .labels
            .extend(label.label.is_known().then(|| LabelUpdate::of_new_row(key, label, is_overdue)));
        Ok(RowEntry { key, file_row, event: RowEvent::NEW })
    }

    /// `None` if nothing about it has changed.
    fn known_row(
        &mut self,
        transfer: TransferId,
        file_row: u32,
        stands: bool,
        label: LabelFact,
    ) -> Option<RowEntry> {
        let is_relabelled = self.relabel(transfer, label);
        let event = if stands { RowEvent::RELABELLED } else { RowEvent::CORRECTED };
        let key = self.patch.ledger.key(transfer)?;
        (is_relabelled || !stands).then_some(RowEntry { key, file_row, event })
    }

    /// Whether its label has changed.
    fn relabel(&mut self, transfer: TransferId, read: LabelFact) -> bool {
        let Patch { ledger, labels, .. } = self.patch;
        let then = labels.fact(transfer.node());
        let overdue = self.head.cursor.overdue(ledger.moment(transfer));
        let update = ledger.key(transfer).and_then(|key| LabelUpdate::of_known_row(key, then, read, overdue));
        self.kept.extend(then.is_withdrawn_by(read).then_some(transfer));
        self.change.labels.extend(update);
        update.is_some()
    }

    /// For the transfers that have not been restated.
    fn take_listed_labels(&mut self, stale: &[TransferId]) {
        let (patch, listed) = (self.patch, self.listed);
        let ids: HashSet<&str> = listed.by_id.keys().map(String::as_str).collect();
        for (id, place) in patch.ledger.ids.places_of(&ids, 0) {
            let transfer = TransferId::new(place);
            if stale.binary_search(&transfer).is_err() {
                self.relabel(transfer, listed.by_id[id]);
            }
        }
    }
}
