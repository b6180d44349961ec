//! Records verdicts and notes, and takes them back. Undoing appends too: the history loses nothing.

use anyhow::Result;
use hashbrown::HashMap;

use super::Desk;
use crate::graph::Node;
use crate::workspace::verdicts::{self, Entry, Verdict};

/// What is `None` stays as it was.
#[derive(Clone, Default)]
pub struct Change {
    pub verdict: Option<Verdict>,
    pub note: Option<String>,
}

type Changes = Vec<(Node, Change)>;

#[derive(Default)]
pub struct Clerk {
    /// For each recording, what its nodes had before.
    undo: Vec<Changes>,
}

impl Clerk {
    /// Returns what was written.
    pub fn record(&mut self, desk: &Desk, nodes: &[Node], change: &Change) -> Result<Vec<Entry>> {
        let changes: Vec<(Node, Change)> = nodes.iter().map(|&node| (node, change.clone())).collect();
        let (written, inverse) = apply(desk, &changes)?;
        self.undo.push(inverse);
        Ok(written)
    }

    /// The nodes that were restored; none if there is nothing to undo.
    pub fn undo(&mut self, desk: &Desk) -> Result<Vec<Node>> {
        let Some(last) = self.undo.last() else { return Ok(Vec::new()) };
        apply(desk, last)?;
        Ok(self.undo.pop().into_iter().flatten().map(|(node, _)| node).collect())
    }
}

/// Returns what was written, and the changes that would restore what was there.
fn apply(desk: &Desk, changes: &[(Node, Change)]) -> Result<(Vec<Entry>, Changes)> {
    let mut store = desk.opened.workspace.verdicts()?;
    // From the store rather than the desk, since someone else may have written since.
    let history = store.history()?;
    let current: HashMap<&str, &Entry> =
        verdicts::current(&history).into_iter().map(|entry| (entry.id.as_str(), entry)).collect();
    let (scoring, blank) = (desk.scoring(), Entry::now(desk.scoring().run_id()));
    let change = |(node, change): &(Node, Change)| {
        let id = desk.data().id(*node);
        let before = current.get(id).copied().unwrap_or(&blank);
        let entry = Entry {
            id: id.to_owned(),
            verdict: change.verdict.unwrap_or(before.verdict),
            note: change.note.clone().unwrap_or_else(|| before.note.clone()),
            score: Some(scoring.score(*node)).filter(|score| !score.is_nan() && scoring.caveat().is_none()),
            ..blank.clone()
        };
        (entry, (*node, Change { verdict: Some(before.verdict), note: Some(before.note.clone()) }))
    };
    let (entries, inverse): (Vec<Entry>, _) = changes.iter().map(change).unzip();
    store.append(&entries)?;
    Ok((entries, inverse))
}
