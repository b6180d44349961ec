//! Records verdicts and notes, and takes them back. Undoing appends too: the history loses nothing.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::graph::Node;
use crate::investigate::Desk;
use crate::workspace::verdicts::{Entry, Verdict, Verdicts, latest};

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
        let history = store.history()?;
        let (written, inverse) = apply(desk, &mut store, &latest(&history), &changes)?;
        self.undo.push((written.clone(), inverse));
        Ok(written)
    }

    /// The nodes that were restored; none if there is nothing to undo. What someone has changed since stays theirs.
    pub fn undo(&mut self, desk: &Desk) -> Result<Vec<Node>> {
        let Some((written, inverse)) = self.undo.last() else { return Ok(Vec::new()) };
        let mut store = desk.opened.workspace.verdicts()?;
        let history = store.history()?;
        let latest = latest(&history);
        let overruling = |own: &Entry| {
            latest.get(own.id.as_str()).filter(|now| (now.verdict, &now.note) != (own.verdict, &own.note))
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
    latest: &BTreeMap<&str, &Entry>,
    changes: &[(Node, Change)],
) -> Result<(Vec<Entry>, Changes)> {
    let (scoring, blank) = (desk.scoring(), Entry::now(desk.scoring().run_id()));
    let change = |(node, change): &(Node, Change)| {
        let id = desk.data().id(*node);
        let before = latest.get(id).copied().unwrap_or(&blank);
        let entry = Entry {
            id: id.to_owned(),
            verdict: change.verdict.unwrap_or(before.verdict),
            note: change.note.clone().unwrap_or_else(|| before.note.clone()),
            score: Some(scoring.score(*node)).filter(|score| !score.is_nan() && scoring.has_model()),
            ledger_time: desk.opened.latest_time,
            ..blank.clone()
        };
        (entry, (*node, Change { verdict: Some(before.verdict), note: Some(before.note.clone()) }))
    };
    let (entries, inverse): (Vec<Entry>, _) = changes.iter().map(change).unzip();
    store.append(&entries)?;
    Ok((entries, inverse))
}
