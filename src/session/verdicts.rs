//! Records verdicts and notes, and takes them back. Undoing appends too: the history loses nothing.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use crate::data::IdIndex;
use crate::graph::Node;
use crate::investigate::Desk;
use crate::workspace::verdicts::{Entry, Subject, Verdict, Verdicts};
use crate::workspace::{Opened, Workspace};

/// What is `None` stays as it was.
#[derive(Clone, Default)]
pub struct Change {
    pub verdict: Option<Verdict>,
    pub note: Option<String>,
}

type Changes = Vec<(Node, Change)>;

#[derive(Default)]
pub struct VerdictRecorder {
    /// For each recording, what it wrote and what its nodes had before.
    undo: Vec<(Vec<Entry>, Changes)>,
}

impl VerdictRecorder {
    /// Returns what was written.
    pub fn record(&mut self, desk: &Desk, nodes: &[Node], change: &Change) -> Result<Vec<Entry>> {
        let changes: Vec<(Node, Change)> = nodes.iter().map(|&node| (node, change.clone())).collect();
        let mut store = desk.opened.workspace.verdicts()?;
        let history = desk.opened.verdict_history()?;
        let (written, inverse) = apply(desk, &mut store, &latest(&history), &changes)?;
        self.undo.push((written.clone(), inverse));
        Ok(written)
    }

    /// The nodes that were restored; none if there is nothing to undo. What someone has changed since stays theirs.
    pub fn undo(&mut self, desk: &Desk) -> Result<Vec<Node>> {
        let Some((written, inverse)) = self.undo.last() else { return Ok(Vec::new()) };
        let mut store = desk.opened.workspace.verdicts()?;
        let history = desk.opened.verdict_history()?;
        let latest = latest(&history);
        let overruling = |own: &Entry| {
            latest.get(&own.node?).filter(|now| (now.verdict, &now.note) != (own.verdict, &own.note))
        };
        if let Some(Entry { id, author, .. }) = written.iter().find_map(overruling) {
            self.undo.pop();
            bail!("Not undone: {author} has changed {id} since");
        }
        apply(desk, &mut store, &latest, inverse)?;
        Ok(self.undo.pop().into_iter().flat_map(|(_, inverse)| inverse).map(|(node, _)| node).collect())
    }
}

/// Returns what was written, and the changes that would restore what was there. `latest` comes from the store
/// rather than the desk, since someone else may have written since.
fn apply(
    desk: &Desk,
    store: &mut Verdicts,
    latest: &BTreeMap<Node, &Entry>,
    changes: &[(Node, Change)],
) -> Result<(Vec<Entry>, Changes)> {
    let (scoring, blank) = (desk.scoring(), Entry::now(desk.scoring().run_id()));
    let change = |(node, change): &(Node, Change)| {
        let id = desk.data().id(*node);
        let before = latest.get(node).copied().unwrap_or(&blank);
        let entry = Entry {
            id: id.to_owned(),
            verdict: change.verdict.unwrap_or(before.verdict),
            note: change.note.clone().unwrap_or_else(|| before.note.clone()),
            score: Some(scoring.score(*node)).filter(|score| !score.is_nan() && scoring.has_model()),
            ledger_time: desk.opened.latest_time,
            subject: Some(Subject::of(desk.data(), *node)),
            node: Some(*node),
            ..blank.clone()
        };
        (entry, (*node, Change { verdict: Some(before.verdict), note: Some(before.note.clone()) }))
    };
    let (entries, inverse): (Vec<Entry>, _) = changes.iter().map(change).unzip();
    store.append(&entries)?;
    Ok((entries, inverse))
}

fn latest(history: &[Entry]) -> BTreeMap<Node, &Entry> {
    history.iter().filter_map(|entry| Some((entry.node?, entry))).collect()
}

/// Copies another workspace's verdicts on rows of this data, with their history, and returns those entries.
pub fn take_verdicts(opened: &Opened, from: &Workspace) -> Result<Vec<Entry>> {
    ensure!(
        from.verdicts_stamp().is_some(),
        "{} is no workspace with verdicts; `txlens workspaces` lists all",
        from.root.display()
    );
    append_on_their_rows(opened, opened.verdicts_to_take(from, &opened.verdict_history()?)?)
}

/// Gives each verdict that matches no row to the row that has its id, unless that has a verdict. Returns those.
pub fn attach_verdicts(opened: &Opened) -> Result<Vec<Entry>> {
    let history = opened.verdict_history()?;
    let judged = latest(&history);
    let index = IdIndex::of(&opened.data.ids);
    let attach = |entry: &Entry| {
        Some(Entry {
            node: Some(index.get(&entry.id).filter(|node| !judged.contains_key(node))?),
            ..entry.clone()
        })
    };
    append_on_their_rows(opened, opened.unmatched(&history).into_iter().filter_map(attach).collect())
}

fn append_on_their_rows(opened: &Opened, mut entries: Vec<Entry>) -> Result<Vec<Entry>> {
    for entry in &mut entries {
        entry.subject = entry.node.map(|node| Subject::of(&opened.data, node));
    }
    if !entries.is_empty() {
        opened.workspace.verdicts()?.append(&entries)?;
    }
    Ok(entries)
}
