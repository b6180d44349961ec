use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::shared::output::{self, row};
use super::shared::{DataArgs, ScoreArgs, find_items};
use crate::data::Period;
use crate::investigate::cases::{Case, CaseItem, Cases};
use crate::investigate::funds::{FundsRequest, parse_ends};
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::report::{CaseFacts, narrative_of};
use crate::investigate::{FindingEvidence, Investigation};
use crate::session;
use crate::tui::CaseText;
use crate::workspace::cases::{CaseChange, CaseStatus, Evidence, FundsMethod};

/// Gather accounts, transfers, findings and traces into cases, change one, or show them
///
/// In place of an ID, `@FILE` gives a list of ids, and a holder's name, in which * stands for any text, gives its accounts.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which"))]
pub struct CasesCommand {
    /// Open a case with this title, and with the ids that follow
    #[arg(long, num_args = 1.., value_names = ["TITLE", "ID"], group = "which")]
    new: Vec<String>,
    /// Show this case, or change it as the other flags say
    #[arg(long, value_name = "N", group = "which")]
    case: Option<u32>,
    /// Add accounts or transfers
    #[arg(long, num_args = 1.., value_name = "ID", requires = "which")]
    add: Vec<String>,
    /// Add accounts as victims
    #[arg(long, num_args = 1.., value_name = "ID", requires = "which")]
    victim: Vec<String>,
    /// Add all who paid this account as victims, except services and known fraud
    #[arg(long, num_args = 1.., value_name = "ID", requires = "which")]
    victims_of: Vec<String>,
    /// Add a finding and its accounts, by its number in `txlens patterns`
    #[arg(long, num_args = 1.., value_name = "N", requires = "which")]
    finding: Vec<usize>,
    /// Add the trace of these accounts' or transfers' funds. The report is then about that money alone
    #[arg(long, num_args = 1.., value_name = "ID", requires = "which")]
    trace: Vec<String>,
    /// Which receipts an account is taken to pay out, for --trace
    #[arg(long, default_value = "fifo", requires = "trace")]
    method: FundsMethod,
    /// Follow the funds of --trace backwards, to their sources
    #[arg(long, requires = "trace")]
    back: bool,
    /// Limit the case to the transfers from this time on; `none` lifts that
    #[arg(long, value_name = "TIME", requires = "which")]
    since: Option<String>,
    /// Limit the case to the transfers up to this time, and with it; `none` lifts that
    #[arg(long, value_name = "TIME", requires = "which")]
    until: Option<String>,
    /// Remove items, named as the case shows them, or as `finding N`
    #[arg(long, num_args = 1.., value_name = "ID", requires = "case")]
    remove: Vec<String>,
    /// Give it another title
    #[arg(long, requires = "case")]
    title: Option<String>,
    /// Set its status
    #[arg(long, value_name = "STATUS", requires = "which")]
    set_status: Option<CaseStatus>,
    /// Assign it to someone
    #[arg(long, value_name = "NAME", requires = "which")]
    assign: Option<String>,
    /// Add a note
    #[arg(long, value_name = "TEXT", requires = "which")]
    note: Option<String>,
    /// Write a note in $EDITOR
    #[arg(long, requires = "which")]
    edit: bool,
    /// Put this in place of the report's drafted narrative; an empty text brings the draft back
    #[arg(long, value_name = "TEXT", requires = "which")]
    narrative: Option<String>,
    /// Edit the report's narrative in $EDITOR
    #[arg(long, conflicts_with_all = ["new", "narrative"], requires = "case")]
    edit_narrative: bool,
    /// Print JSON, with each case's items and history
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl CasesCommand {
    pub fn run(self) -> Result<()> {
        let mut investigation = self.scores.investigation(&self.data)?;
        let no_case = Case::default();
        let case = self.case.map_or(Ok(&no_case), |number| investigation.cases.get(number))?;
        let changes = self.changes(&investigation, case)?;
        let mut number = self.case;
        if !changes.is_empty() {
            let (saved, text) = session::change_case(&investigation, number, &changes)?;
            output::tell(&format!("{text}."));
            investigation.cases = Cases::read(&investigation.opened)?.into();
            number = Some(saved);
        }
        let shown: Vec<&Case> = investigation
            .cases
            .all
            .iter()
            .filter(|case| number.is_none_or(|number| number == case.number))
            .collect();
        match (self.json, &shown[..]) {
            (true, [case]) if number.is_some() => output::json(&object(&investigation, case)),
            (true, _) => output::json(&Vec::from_iter(shown.iter().map(|case| object(&investigation, case)))),
            (false, [case]) if number.is_some() && changes.is_empty() => {
                output::print(&in_words(&investigation, case))
            }
            (false, _) => {
                let header = ["case", "title", "status", "assignee", "items", "alerts", "opened", "changed"];
                output::csv(&header, shown.iter().map(|case| cells(&investigation, case)))
            }
        }
    }

    fn changes(&self, investigation: &Investigation, case: &Case) -> Result<Vec<CaseChange>> {
        let mut changes =
            Vec::from_iter(self.new.first().or(self.title.as_ref()).cloned().map(CaseChange::Title));
        let period = parse_ends(investigation, case.period, self.since.as_deref(), self.until.as_deref())?;
        let added = self.added(investigation, case, period)?;
        changes.extend((!added.is_empty()).then_some(CaseChange::Add(added)));
        let held = |label: &String| {
            let number = label.strip_prefix("finding ").and_then(|number| number.parse::<usize>().ok());
            let finding = number
                .and_then(|number| investigation.signals.patterns.findings.all.get(number.wrapping_sub(1)))
                .zip(investigation.data().any_ledger());
            let finding = finding.map(|(finding, ledger)| {
                FindingEvidence::new(investigation, ledger, finding).items.remove(0)
            });
            let found = case.items.iter().find(|own| {
                own.item.label().eq_ignore_ascii_case(label) || Some(&own.item) == finding.as_ref()
            });
            Ok(found
                .with_context(|| {
                    format!(
                        "case {0} has no item {label:?}; `txlens cases DATA --case {0}` lists its items",
                        case.number
                    )
                })?
                .item
                .clone())
        };
        let removed = self.remove.iter().map(held).collect::<Result<Vec<Evidence>>>()?;
        changes.extend((!removed.is_empty()).then_some(CaseChange::Remove(removed)));
        changes.extend(self.set_status.map(CaseChange::Status));
        changes.extend(self.assign.clone().map(CaseChange::Assignee));
        changes.extend((period != case.period).then_some(CaseChange::Period(period)));
        changes.extend(self.note.clone().filter(|note| !note.is_empty()).map(CaseChange::Note));
        changes.extend(self.narrative.as_ref().map(|text| CaseChange::Narrative(text.trim().to_owned())));
        if self.edit || self.edit_narrative {
            // What is typed into the editor would otherwise be lost.
            case.status.admit(case.number, &changes)?;
        }
        if self.edit {
            changes.extend(CaseText::Note.edit()?);
        }
        if self.edit_narrative {
            changes.extend(CaseText::Narrative(narrative(investigation, case)).edit()?);
        }
        Ok(changes)
    }

    fn added(
        &self,
        investigation: &Investigation,
        case: &Case,
        period: Option<Period>,
    ) -> Result<Vec<Evidence>> {
        let data = investigation.data();
        let accounts = |texts: &[String]| -> Result<Vec<_>> {
            let account = |item: LedgerItem| {
                item.account().with_context(|| format!("{:?} is not an account", item.id(data)))
            };
            find_items(investigation, texts, true)?.into_iter().map(account).collect()
        };
        let members = find_items(investigation, self.new.iter().skip(1).chain(&self.add), false)?;
        let mut items = Vec::from_iter(members.into_iter().map(|member| Evidence::of(data, member)));
        for &number in &self.finding {
            let found = investigation
                .signals
                .patterns
                .findings
                .all
                .get(number.wrapping_sub(1))
                .zip(data.any_ledger());
            let (finding, ledger) = found.with_context(|| {
                format!("there is no finding {number}; `txlens patterns DATA` lists them")
            })?;
            let evidence = FindingEvidence::new(investigation, ledger, finding);
            if let Some(left_out) = evidence.left_out {
                output::tell(&format!("{left_out} --add or --victim brings them in."));
            }
            items.extend(evidence.items);
        }
        let paid = accounts(&self.victims_of)?;
        let is_added = |victim: &Evidence| items.iter().any(|item| item.label() == victim.label());
        let payers: Vec<Evidence> = case
            .payers_as_victims(investigation, &paid, period)
            .into_iter()
            .filter(|victim| !is_added(victim))
            .collect();
        if payers.is_empty() && !paid.is_empty() {
            output::notice(
                "no victim was added: each payer is in the case already, is known fraud, or is like a service; `txlens funds --back` shows where the money came from",
            );
        }
        items.extend(payers);
        for victim in accounts(&self.victim)? {
            items.push(Evidence::Victim { id: LedgerItem::Account(victim).id(data).to_owned() });
        }
        if !self.trace.is_empty() {
            let sources = find_items(investigation, &self.trace, true)?;
            let request =
                FundsRequest { method: self.method, is_backward: self.back, ..FundsRequest::new(sources) };
            request.ledger(data)?;
            items.extend(Evidence::traces(data, &request));
        }
        Ok(items)
    }
}

fn cells(investigation: &Investigation, case: &Case) -> Vec<String> {
    let [opened, changed] =
        [case.history.first(), case.history.last()].map(|event| event.map_or("", |event| &event.time));
    row![
        case.number,
        case.title,
        case.status.name(),
        case.assignee,
        case.items.len(),
        case.joined_alerts(investigation).len(),
        opened,
        changed
    ]
}

fn object(investigation: &Investigation, case: &Case) -> Value {
    let alerts = Vec::from_iter(
        case.joined_alerts(investigation).into_iter().map(|node| investigation.data().id(node)),
    );
    let mut object = json!({
        "case": case.number, "title": case.title, "status": case.status, "assignee": case.assignee,
        "items": Vec::from_iter(case.items.iter().map(|own| &own.item)), "alerts": alerts, "history": case.history,
        "period": output::period_json(case.period), "narrative": case.narrative().map(|narrative| narrative.text),
    });
    for (place, event) in case.history.iter().enumerate() {
        if let CaseChange::Period(period) = event.change {
            object["history"][place]["change"]["period"] = json!(output::period_json(period));
        }
    }
    remove_row_keys(&mut object);
    object
}

/// A key means nothing outside its workspace.
fn remove_row_keys(value: &mut Value) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(remove_row_keys),
        Value::Object(fields) => {
            fields.remove("key");
            fields.values_mut().for_each(remove_row_keys);
        }
        _ => {}
    }
}

fn narrative(investigation: &Investigation, case: &Case) -> String {
    narrative_of(case, CaseFacts::new(investigation, case).as_ref())
}

fn in_words(investigation: &Investigation, case: &Case) -> String {
    let assignee =
        if case.assignee.is_empty() { String::new() } else { format!(", assigned to {}", case.assignee) };
    let item = |own: &CaseItem| {
        row![
            own.item.kind(),
            own.item.label(),
            if own.members.is_empty() { "no longer in the data" } else { "" }
        ]
    };
    let alerts = case
        .joined_alerts(investigation)
        .into_iter()
        .map(|node| row!["alert", investigation.data().id(node), investigation.raised_by(node).text()]);
    let items = output::table(&Vec::from_iter(case.items.iter().map(item).chain(alerts)));
    let notes: String =
        case.notes().map(|(event, text)| format!("\n{} {}\n{text}\n", event.time, event.by)).collect();
    let period = case.period.map(|period| format!(", {period}")).unwrap_or_default();
    let narrative = narrative(investigation, case);
    format!(
        "Case {}: {} ({}{assignee}{period})\n\n{items}\n{narrative}\n{notes}",
        case.number,
        case.title,
        case.status.name()
    )
}
