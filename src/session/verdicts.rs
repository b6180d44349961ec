//! Records verdicts and notes, and takes them back. Undoing appends too: the history loses nothing.

use std::sync::PoisonError;

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;

use super::grounds;
use crate::data::{Clock, EntityValue, IdIndex, Label, TimeSpan};
use crate::graph::Node;
use crate::investigate::filter::parse_time;
use crate::investigate::{Investigation, VerdictIndex};
use crate::progress::Progress;
use crate::workspace::verdicts::{Subject, Target, Verdict, VerdictEntry};
use crate::workspace::{Opened, Workspace};

/// What is `None` stays as it was. A verdict ends a snooze.
#[derive(Clone, Debug, Default)]
pub struct VerdictChange {
    pub verdict: Option<Verdict>,
    pub note: Option<String>,
    pub snoozed_until: Option<f64>,
}

impl VerdictChange {
    /// Whether it calls something honest, and gives no reason. An earlier note may have said the opposite.
    pub fn clears_without_reason(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict.label() == Label::HONEST)
            && self.note.as_ref().is_none_or(|note| note.trim().is_empty())
    }

    /// `fraud`, `a note`, or `a snooze until 2024-03-25 00:00`.
    pub fn describe(&self) -> String {
        match (self.verdict, self.snoozed_until) {
            (Some(verdict), _) => verdict.name().to_owned(),
            (None, Some(until)) => format!("a snooze until {}", Clock::Calendar.show(until)),
            (None, None) => "a note".to_owned(),
        }
    }
}

/// The time that a date or a span such as `7d` means for a snooze. It must lie ahead.
pub fn snooze_until(investigation: &Investigation, text: &str) -> Result<f64> {
    let is_span = text.parse::<TimeSpan>().is_ok_and(|span| span.clock == Clock::Calendar);
    let text = if is_span { format!("now + {text}") } else { text.to_owned() };
    let Ok(period) = parse_time(&text, Clock::Calendar, investigation.now()) else {
        bail!("a date such as 2024-03-25 is expected, or a span such as 7d, or tomorrow")
    };
    ensure!(
        period.start > investigation.now(),
        "that time has passed; it is {} now",
        Clock::Calendar.show(investigation.now())
    );
    Ok(period.start)
}

/// An entry that was written, and the one that its row had before.
struct UndoStep {
    written: VerdictEntry,
    before: VerdictEntry,
}

/// What was taken back.
#[derive(Debug)]
pub struct Undone {
    pub change: VerdictChange,
    pub targets: Vec<Target>,
}

#[derive(Default)]
pub struct VerdictRecorder {
    /// Each recording, with its steps.
    undo: Vec<(VerdictChange, Vec<UndoStep>)>,
}

impl VerdictRecorder {
    /// Returns what was written. What a change leaves as it was is read in the same transaction, so a note never
    /// takes back a verdict that someone else has just given.
    #[tracing::instrument(name = "record_verdicts", skip_all)]
    pub fn record(
        &mut self,
        investigation: &Investigation,
        targets: &[Target],
        change: &VerdictChange,
    ) -> Result<Vec<VerdictEntry>> {
        let targets = Vec::from_iter(targets.iter().map(|target| as_row_if_scored(investigation, target)));
        ensure!(
            change.snoozed_until.is_none() || targets.iter().all(|target| target.node().is_some()),
            "an entity is not in the queue, so it cannot be snoozed"
        );
        ensure!(
            !(change.clears_without_reason() && investigation.opened.workspace.policy()?.requires_reason),
            "this workspace requires a reason for clearing; give it in a note, with --note"
        );
        let (written, earlier) = append(investigation, |latest, now| {
            let step = |target: &Target| {
                // A note or an undo must not renew a verdict from before the row was listed.
                let before = match latest.of(target).unwrap_or(now) {
                    before if investigation.predates_listing(before) => {
                        &VerdictEntry { verdict: Verdict::None, ..before.clone() }
                    }
                    before => before,
                };
                let is_verdict = change.verdict.is_some();
                let written = VerdictEntry {
                    verdict: change.verdict.unwrap_or(before.verdict),
                    note: change.note.clone().unwrap_or_else(|| before.note.clone()),
                    snoozed_until: change.snoozed_until.or(before.snoozed_until.filter(|_| !is_verdict)),
                    ledger_time: if is_verdict { now.ledger_time } else { before.ledger_time },
                    ..about(investigation, target, now)
                };
                (written, before.clone())
            };
            Ok(targets.iter().map(step).unzip::<_, _, _, Vec<VerdictEntry>>())
        })?;
        let steps =
            written.iter().cloned().zip(earlier).map(|(written, before)| UndoStep { written, before });
        self.undo.push((change.clone(), steps.collect()));
        // The verdict stands, and a follower tries again where this fails.
        let judged = targets.iter().filter_map(Target::node);
        let _ = grounds::keep(investigation, judged, 0, grounds::BRIEFLY, &Progress::hidden());
        Ok(written)
    }

    /// `None` if there is nothing to undo. What someone has changed since stays theirs.
    pub fn undo(&mut self, investigation: &Investigation) -> Result<Option<Undone>> {
        let Some((change, steps)) = self.undo.pop() else { return Ok(None) };
        let mut is_refused = false;
        let appended = append(investigation, |latest, now| {
            let own = investigation.opened.matched(steps.iter().map(|step| step.written.clone()).collect());
            let restore = |(own, UndoStep { before, .. }): (&VerdictEntry, &UndoStep)| {
                let target = own
                    .target()
                    .with_context(|| format!("Not undone: {} is no longer in the data", own.id))?;
                if let Some(later) = latest.of(&target).filter(|later| {
                    (later.verdict, &later.note, later.snoozed_until)
                        != (own.verdict, &own.note, own.snoozed_until)
                }) {
                    bail!("Not undone: {} has changed {} since", later.by.author, later.id);
                }
                // Transfers that were scored meanwhile have known of what is undone.
                let is_new_label =
                    investigation.data().transfer_ledger().is_some() && before.verdict != own.verdict;
                Ok(VerdictEntry {
                    verdict: before.verdict,
                    note: before.note.clone(),
                    snoozed_until: before.snoozed_until,
                    ledger_time: if is_new_label { now.ledger_time } else { before.ledger_time },
                    ..about(investigation, &target, now)
                })
            };
            let restored: Result<Vec<VerdictEntry>> = own.iter().zip(&steps).map(restore).collect();
            is_refused = restored.is_err();
            Ok((restored?, ()))
        });
        if appended.is_err() && !is_refused {
            // It could not be written, so the next undo must try this again, and not take back an older verdict.
            self.undo.push((change.clone(), steps));
        }
        let (restored, ()) = appended?;
        Ok(Some(Undone { change, targets: restored.iter().filter_map(VerdictEntry::target).collect() }))
    }
}

/// Where accounts are scored, a verdict on an account is one on its row.
fn as_row_if_scored(investigation: &Investigation, target: &Target) -> Target {
    let account = match (target, investigation.data().account_ledger()) {
        (Target::Entity(entity), Some(ledger)) => entity.find_account(ledger),
        _ => None,
    };
    account.map_or_else(|| target.clone(), |account| Target::Row(account.node()))
}

/// Present if the verdict on an entity will change no score, since the model in use does not look at its kind's labels.
pub fn why_without_effect(investigation: &Investigation, entry: &VerdictEntry) -> Option<String> {
    let entity = entry.entity.as_ref().filter(|_| entry.verdict == Verdict::Fraud)?;
    let model = investigation.scoring().scorer().and_then(|scorer| scorer.model().ok());
    let is_counted = model.is_some_and(|model| model.spec.counts_verdicts_on(&entity.kind));
    (!is_counted).then(|| {
        format!(
            "the present scores do not use the known fraud of each {}; a list of risks would raise alerts on it",
            entity.kind_name()
        )
    })
}

/// Each row's and each entity's latest entry in the store.
struct LatestEntries<'a> {
    known: &'a VerdictIndex,
    /// Those that were written after the index was read.
    newer: HashMap<Target, &'a VerdictEntry>,
}

impl LatestEntries<'_> {
    fn of(&self, target: &Target) -> Option<&VerdictEntry> {
        self.newer.get(target).copied().or_else(|| self.known.latest_on(target))
    }
}

/// `decide` gets the entries as they are in the store, and a blank entry of this moment.
fn append<T>(
    investigation: &Investigation,
    decide: impl FnOnce(&LatestEntries, &VerdictEntry) -> Result<(Vec<VerdictEntry>, T)>,
) -> Result<(Vec<VerdictEntry>, T)> {
    let scored_until = investigation.scored_until.lock().unwrap_or_else(PoisonError::into_inner);
    // An account is judged on what the analyst saw of it.
    let ledger_time = if investigation.data().transfer_ledger().is_some() {
        *scored_until
    } else {
        investigation.opened.latest_time
    };
    let now = VerdictEntry { ledger_time, ..VerdictEntry::now(investigation.scoring().run_id()) };
    let known = &*investigation.verdict_index;
    investigation.opened.workspace.store()?.append_verdicts(known.last_number(), |stored| {
        let newer = investigation.opened.matched(stored);
        decide(&LatestEntries { known, newer: latest(&newer) }, &now)
    })
}

/// An entry that says nothing yet.
fn about(investigation: &Investigation, target: &Target, now: &VerdictEntry) -> VerdictEntry {
    match target {
        Target::Row(node) => about_row(investigation, *node, now),
        Target::Entity(entity) => about_entity(entity, now),
    }
}

fn about_entity(entity: &EntityValue, now: &VerdictEntry) -> VerdictEntry {
    VerdictEntry { id: entity.to_string(), entity: Some(entity.clone()), ..now.clone() }
}

fn about_row(investigation: &Investigation, node: Node, now: &VerdictEntry) -> VerdictEntry {
    let scoring = investigation.scoring();
    VerdictEntry {
        id: investigation.data().id(node).to_owned(),
        score: Some(scoring.score(node)).filter(|score| !score.is_nan() && scoring.has_model()),
        subject: Some(Subject::of(investigation.data(), node)),
        key: investigation.data().key(node),
        node: Some(node),
        ..now.clone()
    }
}

fn latest(history: &[VerdictEntry]) -> HashMap<Target, &VerdictEntry> {
    history.iter().filter_map(|entry| Some((entry.target()?, entry))).collect()
}

/// Copies another workspace's verdicts on rows of this data, with their history, and returns those entries.
pub fn take_verdicts(opened: &Opened, from: &Workspace) -> Result<Vec<VerdictEntry>> {
    ensure!(
        from.revisions()?.verdicts > 0,
        "{} is not a workspace with verdicts; `txlens workspaces` lists all",
        from.root.display()
    );
    append_on_their_rows(opened, opened.verdicts_to_take(from, &opened.verdict_history()?)?)
}

/// Gives each verdict that matches no row to the row that has its id, unless that has a verdict. Returns those.
pub fn attach_verdicts(opened: &Opened) -> Result<Vec<VerdictEntry>> {
    let history = opened.verdict_history()?;
    let judged = latest(&history);
    let index = IdIndex::of(&opened.data.ids);
    let attach = |entry: &VerdictEntry| {
        let is_free = |&node: &Node| entry.entity.is_none() && !judged.contains_key(&Target::Row(node));
        Some(VerdictEntry { node: Some(index.get(&entry.id).filter(is_free)?), ..entry.clone() })
    };
    append_on_their_rows(opened, opened.unmatched(&history).into_iter().filter_map(attach).collect())
}

fn append_on_their_rows(opened: &Opened, mut entries: Vec<VerdictEntry>) -> Result<Vec<VerdictEntry>> {
    for entry in &mut entries {
        entry.subject = entry.node.map(|node| Subject::of(&opened.data, node));
        entry.key = entry.node.and_then(|node| opened.data.key(node));
    }
    if entries.is_empty() {
        return Ok(entries);
    }
    Ok(opened.workspace.store()?.append_verdicts(i64::MAX, |_| Ok((entries, ())))?.0)
}
