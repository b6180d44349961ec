use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::shared::output::{self, row};
use super::shared::{DataArgs, investigation_without_scores};
use crate::investigate::Investigation;
use crate::investigate::entities::EntityKinds;
use crate::investigate::signals::{ListHits, ListSummary, Suggestion, suggest_services};
use crate::progress::Progress;
use crate::session::{self, NewList};
use crate::workspace::screening::ListKind;

/// Add lists of risky accounts, devices, cards or addresses, or of services, or show them
#[derive(clap::Args)]
pub struct ListsCommand {
    /// A TagPack, OFAC's sdn.csv, JSON, any table, or one id to a line. It replaces a list of the same name
    #[arg(long, value_name = "FILE", requires = "kind", group = "action")]
    add: Option<PathBuf>,
    /// Whether its accounts are risks or services
    #[arg(long = "as", value_name = "KIND", requires = "add")]
    kind: Option<ListKind>,
    /// What to call it [default: its file's name]
    #[arg(long, requires = "add")]
    name: Option<String>,
    /// The column of a table that holds the ids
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
        let opened = self.data.without_list(self.add.clone()).open(&Progress::on_stderr())?;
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
        let lists = ListHits::new(opened.workspace.lists()?, &opened.data, &EntityKinds::of(&opened)).lists;
        if self.json {
            return output::json(&lists);
        }
        let line = |list: &ListSummary| {
            let of = list.of.as_ref().map(ToString::to_string).unwrap_or_default();
            row![list.name, list.kind.name(), list.entries, list.hits, list.source, list.date, list.added, of]
        };
        output::csv(
            &["name", "kind", "entries", "hits", "source", "date", "added", "of"],
            lists.iter().map(line),
        )
    }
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
