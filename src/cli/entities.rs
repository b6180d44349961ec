use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::shared::output::{self, row};
use super::shared::{DataArgs, investigation_without_scores};
use super::transfers::PrintedTransfer;
use crate::data::{Entity, Ledger, TransferId};
use crate::investigate::Investigation;
use crate::investigate::entities::{self, Companions, Found, Spread};
use crate::text::{count, counted};

/// Without `--json`, so many of each kind's values are named, and so many of the latest transfers listed.
const MOST_NAMED: usize = 5;
const MOST_LISTED: usize = 20;

/// Show the kinds of entity that the transfers name, such as devices, cards and mailboxes; or one entity
#[derive(clap::Args)]
pub struct EntitiesCommand {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    /// Show this one, with its transfers and the entities that share them. KIND=VALUE says which kind is meant
    #[arg(help_heading = None)]
    value: Option<String>,
}

#[derive(Serialize)]
struct PrintedKind {
    kind: String,
    #[serde(flatten)]
    spread: Spread,
    role: &'static str,
}

impl EntitiesCommand {
    pub fn run(self) -> Result<()> {
        let investigation = investigation_without_scores(&self.data)?;
        let data = investigation.data();
        let ledger =
            data.ledger().with_context(|| format!("{} is not a ledger, so it has no entities", data.name))?;
        match &self.value {
            Some(value) => {
                print_one(&investigation, ledger, &entities::find(&investigation, value)?, self.json)
            }
            None => print_kinds(&investigation, ledger, self.json),
        }
    }
}

fn print_kinds(investigation: &Investigation, ledger: &Ledger, as_json: bool) -> Result<()> {
    let others = investigation.entity_kinds().into_iter().map(|kind| match kind {
        _ if kind.is_personal => (kind.entity, "personal"),
        _ if kind.is_category => (kind.entity, "category"),
        _ => (kind.entity, "common"),
    });
    let printed = |(entity, role): (Entity, &'static str)| {
        Some(PrintedKind { kind: entity.to_string(), spread: Spread::of(&entity, ledger)?, role })
    };
    let parties = [(Entity::sender(), "party"), (Entity::receiver(), "party")];
    let kinds = Vec::from_iter(parties.into_iter().chain(others).filter_map(printed));
    if as_json {
        return output::json(&kinds);
    }
    let line = |PrintedKind { kind, spread, role }: &PrintedKind| {
        row![kind, spread.values, format!("{:.3}", spread.filled), spread.shared, spread.most_senders, role]
    };
    output::csv(&["kind", "values", "filled", "shared", "most_senders", "role"], kinds.iter().map(line))
}

fn print_one(investigation: &Investigation, ledger: &Ledger, found: &Found, as_json: bool) -> Result<()> {
    let data = investigation.data();
    let companions = found.companions(investigation, ledger);
    let total = ledger.total(found.transfers.iter().copied());
    if as_json {
        let transfers =
            Vec::from_iter(found.transfers.iter().map(|&own| PrintedTransfer::of(data, ledger, own)));
        let kind = found.entity.to_string();
        let object = json!({"kind": kind, "value": found.value, "totals": total, "shares": companions, "transfers": transfers});
        return output::json_about(data, &object);
    }
    let mut facts = vec![counted(found.transfers.len(), "transfer")];
    let failed = found.transfers.iter().filter(|&&own| ledger.has_failed(own)).count();
    facts.extend((failed > 0).then(|| format!("{} of them failed", count(failed))));
    facts.extend(ledger.amounts.as_ref().map(|_| format!("{total} moved")));
    let time = |transfer: Option<&TransferId>| ledger.show_time(*transfer?);
    let period = time(found.transfers.first()).zip(time(found.transfers.last()));
    facts.extend(period.map(|(first, last)| format!("from {first} to {last}")));

    let latest = &found.transfers[found.transfers.len().saturating_sub(MOST_LISTED)..];
    let heading = match latest.len() < found.transfers.len() {
        true => format!("Its latest {MOST_LISTED} transfers; --json gives all"),
        false => "Its transfers".to_owned(),
    };
    let listed = Vec::from_iter(latest.iter().map(|&own| transfer_line(investigation, ledger, own)));
    output::print(&format!(
        "{} {}: {}\n\nThey also name\n{}\n{heading}\n{}",
        found.entity,
        found.value,
        facts.join(", "),
        output::table(&Vec::from_iter(companions.iter().map(companions_line))),
        output::table(&listed),
    ))
}

fn companions_line(Companions { kind, values }: &Companions) -> Vec<String> {
    let named = values.iter().take(MOST_NAMED).map(|one| format!("{} ({})", one.value, count(one.transfers)));
    let more = (values.len() > MOST_NAMED).then(|| "…".to_owned());
    row![kind, count(values.len()), Vec::from_iter(named.chain(more)).join(", ")]
}

fn transfer_line(investigation: &Investigation, ledger: &Ledger, transfer: TransferId) -> Vec<String> {
    let (sender, receiver) = ledger.parties(transfer);
    let [sender, receiver] = [sender, receiver].map(|party| investigation.account_name(ledger, party));
    let known = investigation.data().transfer_ledger().map(|_| investigation.known(transfer.node()));
    let remarks = [
        ledger.has_failed(transfer).then_some("failed"),
        known.filter(|label| label.is_known()).map(|label| label.name()),
    ];
    row![
        ledger.ids.get(transfer.index()),
        ledger.show_time(transfer).unwrap_or_default(),
        format!("{sender} → {receiver}"),
        ledger.show_amount(transfer).unwrap_or_default(),
        Vec::from_iter(remarks.into_iter().flatten()).join(", "),
    ]
}
