use anyhow::Result;
use serde_json::json;

use super::shared::DataArgs;
use super::shared::output::{self, row};
use crate::data::{Label, Ledger, Note};
use crate::investigate::entities::EntityKinds;
use crate::train::overview;

const MOST_NAMED_KINDS: usize = 12;

/// Show what was read, and how
#[derive(clap::Args)]
pub struct InfoCommand {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl InfoCommand {
    pub fn run(self) -> Result<()> {
        let opened = self.data.with_all_notes().open_quietly(&Default::default(), &output::progress())?;
        let data = &opened.data;
        let kinds = Vec::from_iter(
            EntityKinds::of(&opened)
                .all()
                .iter()
                .filter(|kind| !kind.is_category)
                .map(|kind| kind.entity.to_string()),
        );
        let mut notes = overview::notes(&opened);
        if !kinds.is_empty() {
            let (named, more) = kinds.split_at(kinds.len().min(MOST_NAMED_KINDS));
            let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
            notes.insert(
                0,
                Note::fact(
                    "entities",
                    format!("{}{more}; `txlens entities` describes them", named.join(", ")),
                ),
            );
        }
        if !self.json {
            let lines = overview::totals(&opened)
                .into_iter()
                .chain(notes)
                .map(|note| row![note.topic.name(), note.text]);
            return output::print(&output::table(&lines.collect::<Vec<_>>()));
        }
        output::json(&json!({
            "name": data.name,
            "synthetic": data.synthetic,
            "scored": data.row_kind().noun(),
            "nodes": data.node_count(),
            "edges": data.graph.edge_count(),
            "undirected": data.graph.is_undirected(),
            "transfers": data.any_ledger().map(Ledger::transfer_count),
            "history": data.ledger().map(|ledger| ledger.transfers().filter(|&transfer| ledger.is_history(transfer)).count()),
            "accounts": data.any_ledger().map(|ledger| ledger.accounts.len()),
            "totals": data.any_ledger().map(|ledger| ledger.total(ledger.transfers())),
            "label_delay": data.label_delay,
            "relations": data.relations.iter().map(|relation| json!({"name": relation.name, "edges": relation.graph.edge_count()})).collect::<Vec<_>>(),
            "features": data.features.width(),
            "feature_names": data.features.names,
            "periods": data.timeline.as_ref().map_or(0, |timeline| timeline.names.len()),
            "fraud": data.count(Label::FRAUD),
            "honest": data.count(Label::HONEST),
            "unknown": data.count(Label::UNKNOWN),
            "notes": Vec::from_iter(notes.iter().map(output::note_json)),
            "workspace": opened.workspace.root.to_string_lossy(),
        }))
    }
}
