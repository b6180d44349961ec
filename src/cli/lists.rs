use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::shared::output::{self, row};
use super::shared::{DataArgs, investigation_without_scores};
use crate::investigate::Investigation;
use crate::investigate::entities::EntityKinds;
use crate::investigate::signals::{ListHits, ListSummary, NameHit, Suggestion, suggest_services};
use crate::session::{self, NewList};
use crate::workspace::screening::ListKind;

/// Add lists of risky accounts, devices, cards, addresses or names, or of services, or show them
#[derive(clap::Args)]
pub struct ListsCommand {
    /// A TagPack, OFAC's sdn.csv, JSON, any table, or one id or name to a line. It replaces a list of the same name
    #[arg(long, value_name = "FILE", requires = "kind", group = "action")]
    add: Option<PathBuf>,
    /// What its entries are
    #[arg(long = "as", value_name = "KIND", requires = "add")]
    kind: Option<ListKind>,
    /// What to call it [default: its file's name]
    #[arg(long, requires = "add")]
    name: Option<String>,
    /// The column of a table that holds the ids, or the names
    #[arg(long, requires = "add")]
    column: Option<String>,
    /// The kind of entity that it lists, such as device_id. Short numbers and categories match only with this
    #[arg(long, value_name = "KIND", requires = "add")]
    of: Option<String>,
    /// Remove this list
    #[arg(long, value_name = "NAME", group = "action")]
    remove: Option<String>,
    /// Show the accounts that behave like a service and are on no list
    #[arg(long, group = "action")]
    suggest: bool,
    /// Show the names that are like listed ones, with how close each is
    #[arg(long, group = "action")]
    name_hits: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl ListsCommand {
    pub fn run(self) -> Result<()> {
        if self.suggest {
            return print_suggestions(&investigation_without_scores(&self.data)?, self.json);
        }
        if self.name_hits {
            return print_name_hits(&investigation_without_scores(&self.data)?, self.json);
        }
        let opened = self.data.without_list(self.add.clone()).open(&output::progress())?;
        if let Some((file, kind)) = self.add.zip(self.kind) {
            output::tell(
                &(session::add_list(
                    &opened,
                    &NewList { file, kind, name: self.name, id_column: self.column, of: self.of },
                )? + "."),
            );
        } else if let Some(name) = &self.remove {
            output::tell(&(session::remove_list(&opened.workspace, name)? + "."));
        }
        let lists = ListHits::new(opened.workspace.lists()?, &opened, &EntityKinds::of(&opened)).lists;
        if self.json {
            return output::json(&lists);
        }
        let line = |list: &ListSummary| {
            let of = list.of.as_ref().map(ToString::to_string).unwrap_or_default();
            row![
                list.name,
                list.kind.name(),
                list.entries,
                list.hits,
                list.source,
                list.date,
                list.added,
                of,
                list.names
            ]
        };
        output::csv(
            &["name", "kind", "entries", "hits", "source", "date", "added", "of", "names"],
            lists.iter().map(line),
        )
    }
}

fn print_name_hits(investigation: &Investigation, as_json: bool) -> Result<()> {
    const HEADER: [&str; 8] =
        ["account", "column", "name", "closeness", "listed_name", "listed_as", "list", "cleared"];
    let data = investigation.data();
    let ids = data.any_ledger().map_or(&data.ids, |ledger| &ledger.accounts);
    let mut hits = Vec::from_iter(investigation.signals.lists.names.all());
    hits.sort_by_key(|hit| hit.urgency());
    let cells = |hit: &&NameHit| -> [Value; 8] {
        let NameHit { column, name, listed, list, is_cleared, .. } = hit;
        let closeness = f64::from(hit.percent()) / 100.0;
        [
            json!(ids.get(hit.place)),
            json!(column),
            json!(name),
            json!(closeness),
            json!(listed.id),
            json!(listed.name),
            json!(list),
            json!(is_cleared),
        ]
    };
    if as_json {
        let object = |hit| Value::from_iter(HEADER.into_iter().zip(cells(hit)));
        return output::json(&Vec::from_iter(hits.iter().map(object)));
    }
    let text = |cell: Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
    output::csv(&HEADER, hits.iter().map(|hit| cells(hit).map(text).to_vec()))
}

fn print_suggestions(investigation: &Investigation, as_json: bool) -> Result<()> {
    let found = suggest_services(investigation);
    let id = |one: &Suggestion| {
        investigation.data().any_ledger().map_or("", |ledger| ledger.accounts.get(one.account.index()))
    };
    output::tell(if found.is_empty() {
        "No unlisted account behaves like a service."
    } else {
        "These accounts behave like services. Save the ids of the real ones to a file, and add it with --as service."
    });
    if as_json {
        let object = |one| json!({"account": id(one), "senders": one.senders, "receivers": one.receivers, "active_days": one.active_days});
        return output::json(&Vec::from_iter(found.iter().map(object)));
    }
    output::csv(
        &["account", "senders", "receivers", "active_days"],
        found.iter().map(|one| row![id(one), one.senders, one.receivers, one.active_days]),
    )
}
