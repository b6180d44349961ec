//! The verdicts as they concern the opened data: those on its rows, those without one, and those in other workspaces.

use anyhow::Result;
use hashbrown::HashSet;

use super::DataSource;
use super::matcher::matched;
use super::subject::Subject;
use super::verdicts::{Target, Verdict, VerdictEntry, current};
use super::{Opened, Workspace};
use crate::data::{EntityLabel, LabelEvent, Labels, Ledger, Note, RowKind};
use crate::text::counted;

impl Opened {
    /// Oldest first. An entry that concerns a row of the data has that row, and its present id.
    pub fn verdict_history(&self) -> Result<Vec<VerdictEntry>> {
        Ok(self.matched(self.workspace.verdict_history()?))
    }

    pub fn matched(&self, stored: Vec<VerdictEntry>) -> Vec<VerdictEntry> {
        matched(&self.data, stored)
    }

    /// The ledger's latest time when the entry was written. Format 1 did not keep that.
    pub fn ledger_time_of(&self, entry: &VerdictEntry) -> Option<f64> {
        entry.ledger_time.or(self.first_reading.map(|first| first.latest_time))
    }

    /// Whether an entry is about a row of the data, or about an entity of a kind that the data has.
    pub fn concerns(&self, entry: &VerdictEntry) -> bool {
        let entity = entry.entity.as_ref().zip(self.data.any_ledger());
        entry.node.is_some() || entity.is_some_and(|(entity, ledger)| entity.kind.cells(ledger).is_some())
    }

    /// The data's labels, with the verdicts on its rows and on entities.
    pub fn labels_with(&self, history: &[VerdictEntry]) -> Labels {
        let range = self.data.ledger().and_then(Ledger::time_range);
        let shown_until = range.filter(|_| self.options.transient.as_of.is_some()).map(|(_, latest)| latest);
        let time_of = |entry: &VerdictEntry| {
            // Just after, so that a verdict changes no score that was there when it was given.
            let time = self.ledger_time_of(entry).map_or(f64::MIN, f64::next_up);
            shown_until.is_none_or(|latest| time <= latest.next_up()).then_some(time)
        };
        let on_row = |entry: &VerdictEntry| {
            Some(LabelEvent { node: entry.node?, label: entry.verdict.label(), time: time_of(entry)? })
        };
        let on_entity = |entry: &VerdictEntry| {
            Some(EntityLabel {
                entity: entry.entity.clone()?,
                label: entry.verdict.label(),
                time: time_of(entry)?,
            })
        };
        let mut labels = self.data.labels.with_verdicts(history.iter().filter_map(on_row).collect());
        labels.of_entities = history.iter().filter_map(on_entity).collect();
        labels
    }

    /// Gives the entries that were found by their subjects the keys of their rows, and format 1's a subject.
    pub(super) fn update_subjects(&self) -> Result<()> {
        let history =
            if self.options.transient.as_of.is_none() { self.verdict_history()? } else { Vec::new() };
        let updated = |entry: VerdictEntry| {
            let node = entry.node?;
            let key = self.data.key(node);
            // The subject of an account is its latest transfers, by which it is found where its id is spelled otherwise.
            let is_due =
                entry.subject.is_none() || entry.key != key || self.data.row_kind() == RowKind::Account;
            let subject = is_due.then(|| Subject::of(&self.data, node))?;
            let is_news =
                entry.subject.as_ref().is_none_or(|old| *old != subject && !subject.transfers.is_empty());
            let subject = if is_news { Some(subject) } else { entry.subject.clone() };
            (is_news || entry.key != key).then_some(VerdictEntry { subject, key, ..entry })
        };
        let entries = Vec::from_iter(history.into_iter().filter_map(updated));
        if entries.is_empty() { Ok(()) } else { self.workspace.store()?.set_subjects(&entries) }
    }

    /// The standing verdicts and notes that match no row. Under `--as-of`, their rows may just not be there yet.
    pub fn unmatched<'a>(&self, history: &'a [VerdictEntry]) -> Vec<&'a VerdictEntry> {
        if self.options.transient.as_of.is_some() || history.iter().all(|entry| self.concerns(entry)) {
            return Vec::new();
        }
        let attached: HashSet<_> =
            history.iter().filter(|entry| entry.node.is_some()).map(VerdictEntry::identity).collect();
        let is_unmatched =
            |entry: &&VerdictEntry| !self.concerns(entry) && !attached.contains(&entry.identity());
        current(history).into_iter().filter(is_unmatched).collect()
    }

    /// Another workspace's entries that concern this data and are not here yet, as entries for this one.
    /// A row that has been judged here keeps its verdict.
    pub fn verdicts_to_take(
        &self,
        other: &Workspace,
        own_history: &[VerdictEntry],
    ) -> Result<Vec<VerdictEntry>> {
        let judged: HashSet<Target> = own_history.iter().filter_map(VerdictEntry::target).collect();
        let mut entries = matched(&self.data, other.verdict_history()?);
        let is_here = |target: &Target| match target {
            Target::Row(_) => true,
            Target::Entity(entity) => {
                self.data.any_ledger().is_some_and(|ledger| !entity.find_transfers(ledger).is_empty())
            }
        };
        entries.retain(|entry| {
            entry.target().is_some_and(|target| !judged.contains(&target) && is_here(&target))
        });
        Ok(entries.into_iter().map(|entry| VerdictEntry { run: None, ..entry }).collect())
    }

    /// Counts the verdicts that match no row, and offers those of data that has vanished and that this continues.
    pub fn verdict_notices(&self) -> Result<Vec<Note>> {
        let history = self.verdict_history()?;
        let mut notes = Vec::new();
        let unmatched = self.unmatched(&history).len();
        if unmatched > 0 {
            let text = format!(
                "no row of this data matches {}; `txlens verdicts DATA --unmatched` lists them",
                counted(unmatched, "stored verdict")
            );
            notes.push(Note::notice("verdicts", text));
        }
        let is_missed = |entry: &&VerdictEntry| {
            entry.verdict == Verdict::Clear && entry.node.is_some_and(|node| self.data.label(node).is_fraud())
        };
        let missed = current(&history).into_iter().filter(is_missed).count();
        notes.extend(Note::tally("verdicts", missed, "[row was cleared, but is|rows were cleared, but are] labelled as fraud, and models learn the verdict; the filter `verdict = clear and label = fraud` shows which"));
        let others = if history.is_empty() || self.freshly_read {
            crate::workspace::all_workspaces().unwrap_or_default()
        } else {
            Vec::new()
        };
        for (other, settings) in others.iter().filter(|(other, _)| other.root != self.workspace.root) {
            let Some(name) = &settings.data else { continue };
            let is_same_database = match &self.origin {
                DataSource::Database(database) => database.holds(&name.to_string_lossy()),
                _ => false,
            };
            let is_own_folder = self.origin.identity().is_some_and(|own| own.parent() == Some(name));
            if is_own_folder && other.has_stored_work() && !self.workspace.has_stored_work() {
                notes.push(Note::notice("workspace", format!("the runs and verdicts of the folder {} are kept apart from this file's; open the folder to see them", name.display())));
            }
            if !settings.data_is_gone() && !is_same_database {
                continue;
            }
            let entries = self.verdicts_to_take(other, &history).unwrap_or_default();
            let verdicts = current(&entries)
                .iter()
                .filter(|entry| entry.verdict != Verdict::None || !entry.note.is_empty())
                .count();
            if verdicts > 0 {
                let command = format!("txlens verdicts DATA --take-from '{}'", other.root.display());
                let text = format!(
                    "rows of this data match {} recorded for {}; `{command}` copies them here",
                    counted(verdicts, "verdict"),
                    name.display()
                );
                notes.push(Note::notice("verdicts", text));
            }
        }
        Ok(notes)
    }
}
