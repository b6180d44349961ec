//! The report on a case, for a reader who knows neither txlens nor the data.

use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::case_facts::{CaseFacts, Trace};
use super::closing::CHANGED;
use super::page::{Page, Section, section};
use super::provenance::provenance;
use super::table::{ReportTable, TableCell, account_cell, cell};
use super::{flow, funds_tables, narrative_of};
use crate::data::{AccountId, Movement, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::cases::{Case, CaseItem};
use crate::investigate::funds::Link;
use crate::text::{count, counted, enumerate, fine_score};
use crate::workspace::cases::{CaseChange, CaseEvent, Evidence};
use crate::workspace::verdicts::show_timestamp;

/// The first page names so many, and a table has all.
const MAIN_SUBJECTS: usize = 4;
/// Those who paid less are listed after the transfers.
const MAIN_PAYERS: usize = 20;
const MOST_PAYERS: usize = 2000;
const MOST_ALERTS: usize = 25;
const MOST_TRANSFERS: usize = 1000;
const MOST_EXPLAINED: usize = 6;

pub fn write_case(investigation: &Investigation, number: u32, mut out: impl Write) -> Result<()> {
    let case = investigation.cases.get(number)?;
    let facts = CaseFacts::new(investigation, case);
    let mut sections = vec![narrative(case, facts.as_ref())];
    sections.extend(facts.iter().flat_map(of_ledger));
    sections.push(section("Items that the data no longer has", missing_items(case)));
    sections.push(section("Notes and history", history(case)));
    sections.push(section("Why the alerts were raised", reasons(investigation, case)));
    sections.extend(facts.iter().flat_map(appendices));
    sections.retain(|own| !own.table.rows.is_empty() || own.picture.is_some() || !own.paragraphs.is_empty());
    let opened = case.history.first().map(|event| format!("{} by {}", readable(&event.time), event.by));
    let mut head = facts.as_ref().map(key_facts).unwrap_or_default();
    head.extend([
        ("Status", case.status.name().to_owned()),
        ("Assignee", case.assignee.clone()),
        ("Opened", opened.unwrap_or_default()),
        (CHANGED, facts.as_ref().map_or(Ok(String::new()), |facts| facts.changes_since_closing(None))?),
    ]);
    let report = Page {
        kind: format!("Case {}", case.number),
        title: case.title.clone(),
        is_synthetic: investigation.data().synthetic,
        head: head.into_iter().filter(|(_, text)| !text.is_empty()).collect(),
        summary: Vec::new(),
        sections,
        methods: facts.as_ref().map(methods).unwrap_or_default(),
        provenance: provenance(investigation),
    };
    Ok(report.write_into(&mut out)?)
}

fn readable(time: &str) -> String {
    show_timestamp(time, "%F %T UTC")
}

/// What a suspicious activity report asks for. No edit of the narrative changes it.
fn key_facts(facts: &CaseFacts) -> Vec<(&'static str, String)> {
    let mut subjects =
        Vec::from_iter(facts.subjects.iter().take(MAIN_SUBJECTS).map(|&own| facts.full_name(own)));
    let more = facts.subjects.len() - subjects.len();
    subjects.extend((more > 0).then(|| format!("and {} more, under “The subjects”", count(more))));
    let mut victims = Vec::from_iter(facts.case.victims().into_iter().map(|own| facts.name(own).to_owned()));
    victims.sort();
    let limit = facts.case.period.map(|period| format!("(the case covers the time {period})"));
    let period = Vec::from_iter(facts.span().map(|span| facts.days(span)).into_iter().chain(limit));
    let mut totals = Vec::from_iter(facts.traces.iter().map(|trace| trace.money(trace.funds.total)));
    if totals.is_empty() && facts.ledger.amounts.is_some() && !facts.paid_in.is_empty() {
        totals.push(format!("{} paid in", facts.sum(&facts.paid_in)));
    }
    vec![
        ("Subjects", subjects.join("\n")),
        ("Victims", enumerate(&victims, MAIN_SUBJECTS)),
        ("Period", period.join(" ")),
        ("Total", totals.join(" + ")),
        ("Risks", facts.risks().unwrap_or_default()),
    ]
}

fn narrative(case: &Case, facts: Option<&CaseFacts>) -> Section {
    let text = narrative_of(case, facts);
    let origin = case.narrative().map(|own| {
        let warning = if own.is_outdated {
            " The case has changed since, so the tables may differ from it."
        } else {
            ""
        };
        format!("{} wrote this at {}.{warning}", own.event.by, readable(&own.event.time))
    });
    Section {
        paragraphs: text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect(),
        text: origin.unwrap_or_default(),
        ..section("Narrative", ReportTable::default())
    }
}

fn of_ledger(facts: &CaseFacts) -> Vec<Section> {
    let traces = || facts.traces.iter().chain(&facts.back_traces);
    let mut sections = Vec::from_iter(traces().map(|trace| funds_tables::by_service(facts, trace)));
    sections.push(section("Accounts on lists of risks", accounts(facts, &facts.listed)));
    sections.extend(traces().map(|trace| flow::of_trace(facts, trace)));
    sections.push(section("The subjects", accounts(facts, &facts.subjects)));
    let mut main_payers = payers(facts, MAIN_PAYERS);
    if facts.payers.len() > MAIN_PAYERS {
        main_payers.remark += " The others are listed at the end.";
    }
    sections.push(section("Who paid in", main_payers));
    sections.extend(traces().map(|trace| funds_tables::by_account(facts, trace)));
    sections.extend(facts.case.items.iter().filter_map(|own| finding(facts, own)));
    sections
}

/// The long tables.
fn appendices(facts: &CaseFacts) -> Vec<Section> {
    let traces = || facts.traces.iter().chain(&facts.back_traces);
    let mut sections = Vec::from_iter(traces().map(|trace| funds_tables::hops(facts, trace)));
    let mut others = facts.case.transfers(facts.investigation);
    // Of the sources' transfers, a trace is about those that it follows and those that paid in.
    match facts.case.is_traced() {
        true => others.extend(facts.paid_in.iter().map(|payment| payment.transfer)),
        false => others.extend(&facts.transfers),
    }
    let hops = traces().flat_map(|trace| &trace.funds.hops);
    let mut listed = hashbrown::HashSet::<TransferId>::from_iter(hops.map(|hop| hop.transfer));
    others.retain(|&transfer| listed.insert(transfer));
    sections.push(section("Payments in, and the case's other transfers", transfers(facts, others)));
    if facts.payers.len() > MAIN_PAYERS {
        sections.push(section("All who paid in", payers(facts, MOST_PAYERS.max(facts.victims.len()))));
    }
    sections
}

/// With only the money in question, since an account's other dealings are no part of the case.
fn accounts(facts: &CaseFacts, accounts: &[AccountId]) -> ReportTable {
    let row = |&account: &AccountId| {
        let mut span = Vec::new();
        let mut side = |is_receipt: bool| {
            let of_trace = |trace: &Trace| {
                let is_own = |link: &&Link| {
                    account == if is_receipt != trace.request.is_backward { link.to } else { link.from }
                };
                let links = Vec::from_iter(trace.funds.links.iter().filter(is_own));
                span.extend(links.iter().flat_map(|link| [link.first, link.last]));
                (!links.is_empty()).then(|| trace.money(links.iter().map(|link| link.amount).sum()))
            };
            cell("number", Vec::from_iter(facts.traces.iter().filter_map(of_trace)).join(" + "))
        };
        let (received, sent) = (side(true), side(false));
        let day =
            |transfer: Option<&TransferId>| transfer.and_then(|&own| facts.day(own)).unwrap_or_default();
        let (first, last) = (day(span.iter().min()), day(span.iter().max()));
        let detail = if first == last { String::new() } else { format!("to {last}") };
        vec![
            account_cell(facts.investigation, facts.ledger, account),
            cell("text", facts.investigation.known_as(account)),
            received,
            sent,
            TableCell { detail, ..cell("time", first) },
        ]
    };
    ReportTable {
        header: vec!["Account", "Known as", "Received of it", "Sent of it", "Dates"],
        rows: accounts.iter().map(row).collect(),
        remark: String::new(),
    }
}

fn payers(facts: &CaseFacts, most: usize) -> ReportTable {
    let row = |(payer, own): &(AccountId, Vec<Movement>)| {
        vec![
            account_cell(facts.investigation, facts.ledger, *payer),
            cell("text", facts.standing(*payer)),
            cell("number", facts.sum(own)),
            cell("number", count(own.len())),
            cell("time", facts.time(own[0].transfer)),
        ]
    };
    ReportTable::of_largest(
        &["Account", "Known as", "Paid", "Transfers", "First"],
        facts.payers.iter().map(row),
        most,
    )
}

fn finding(facts: &CaseFacts, own: &CaseItem) -> Option<Section> {
    let Evidence::Finding { summary, .. } = &own.item else { return None };
    let transfers = Vec::from_iter(own.members.iter().filter_map(|member| member.transfer()));
    let mut text = format!(
        "{} {} form it.",
        facts.when([*transfers.first()?, *transfers.last()?]),
        counted(transfers.len(), "transfer")
    );
    let parties =
        transfers.iter().flat_map(|&transfer| <[AccountId; 2]>::from(facts.ledger.payer_and_payee(transfer)));
    let mut seen =
        hashbrown::HashSet::<AccountId>::from_iter(facts.subjects.iter().chain(&facts.victims).copied());
    let left_out =
        Vec::from_iter(parties.filter(|&party| seen.insert(party)).map(|party| facts.full_name(party)));
    if !left_out.is_empty() {
        text +=
            &format!(" These of its accounts are not in the case: {}.", enumerate(&left_out, MOST_PAYERS));
    }
    let picture = Some(flow::of_transfers(facts, &transfers));
    Some(Section { text, picture, ..section(&format!("Pattern: {summary}"), ReportTable::default()) })
}

fn transfers(facts: &CaseFacts, mut shown: Vec<TransferId>) -> ReportTable {
    let ledger = facts.ledger;
    ledger.sort_largest_first(&mut shown);
    let listed = shown.len().min(MOST_TRANSFERS);
    shown[..listed].sort();
    let row = |transfer: TransferId| {
        let (sender, receiver) = ledger.payer_and_payee(transfer);
        let amount = ledger
            .written_amount(transfer)
            .map(|amount| format!("{} {}", crate::text::amount(amount.abs()), ledger.unit(transfer)));
        let failure = if ledger.has_failed(transfer) { "failed" } else { "" };
        vec![
            cell("time", facts.time(transfer)),
            TableCell {
                detail: facts.ids_of(transfer),
                ..cell("id", format!("{} → {}", facts.name(sender), facts.name(receiver)))
            },
            TableCell { detail: failure.to_owned(), ..cell("number", amount.unwrap_or_default().trim_end()) },
        ]
    };
    ReportTable::of_largest(&["Time", "From and to", "Amount"], shown.into_iter().map(row), MOST_TRANSFERS)
}

fn missing_items(case: &Case) -> ReportTable {
    let row = |own: &CaseItem| {
        let detail = if let Evidence::Transfer(transfer) = &own.item {
            transfer.description.clone()
        } else {
            String::new()
        };
        vec![cell("text", own.item.kind()), TableCell { detail, ..cell("id", own.item.label()) }]
    };
    ReportTable {
        header: vec!["Kind", "Item"],
        rows: case.items.iter().filter(|own| own.members.is_empty()).map(row).collect(),
        remark: String::new(),
    }
}

fn history(case: &Case) -> ReportTable {
    let row = |event: &CaseEvent| {
        let text =
            if let CaseChange::Note(note) = &event.change { note.clone() } else { event.change.describe() };
        vec![cell("time", readable(&event.time)), cell("text", event.by.to_string()), cell("text", text)]
    };
    ReportTable {
        header: vec!["Time", "Who", "What"],
        rows: case.history.iter().map(row).collect(),
        remark: String::new(),
    }
}

/// For the members with the highest scores.
fn reasons(investigation: &Investigation, case: &Case) -> ReportTable {
    let data = investigation.data();
    let items = case.items.iter().filter(|own| !matches!(own.item, Evidence::Victim { .. }));
    let mut nodes: Vec<Node> = items
        .flat_map(|own| &own.members)
        .filter_map(|member| member.node(data))
        .chain(case.joined_alerts(investigation))
        .collect();
    nodes.sort();
    nodes.dedup();
    let has_alert = |node: Node| investigation.is_raised(node) || !investigation.alerts.of(node).is_empty();
    nodes.retain(|&node| has_alert(node) || data.any_ledger().is_none());
    nodes.sort_by(|&a, &b| investigation.scoring().score(b).total_cmp(&investigation.scoring().score(a)));
    let row = |(rank, &node): (usize, &Node)| {
        let explanation = (rank < MOST_EXPLAINED).then(|| investigation.explain(node).ok()).flatten();
        let score = if investigation.scoring().has_model() {
            fine_score(investigation.scoring().score(node))
        } else {
            String::new()
        };
        let today = explanation.map(|found| found.sentences()).unwrap_or_default();
        let alert = investigation.as_raised(node).unwrap_or_default().into_iter().next();
        let why = alert.as_ref().map_or_else(|| today.clone(), |alert| alert.beside(&today)).join("\n");
        let raised_by =
            alert.map_or_else(|| investigation.raised_by(node).text().to_owned(), |alert| alert.raised_by);
        vec![
            TableCell { detail: raised_by, ..cell("id", investigation.name_of(node)) },
            cell("number", score),
            cell("text", why),
        ]
    };
    ReportTable::of_largest(
        &["Row, and what raised it", "Score today", "The main reasons"],
        nodes.iter().enumerate().map(row),
        MOST_ALERTS,
    )
}

fn methods(facts: &CaseFacts) -> Vec<String> {
    let ledger = facts.ledger;
    let range = ledger.time_range().filter(|_| ledger.times.is_some());
    let period = range.map(|(first, last)| {
        format!(" from {} to {}", ledger.clock().show(first), ledger.clock().show(last))
    });
    let marked = match (facts.case.is_traced(), facts.request.counts_once) {
        (false, _) => {
            "The case names no trace or pattern, so all that its accounts send is marked, and counted once where it comes to one of them again."
        }
        (true, true) => {
            "Only the money of the case's traces and patterns is marked, and counted once where it goes from one source to another. Each transfer of a pattern is marked whole, even where a trace accounts for only a part of it."
        }
        (true, false) => "Only the money of the case's trace is marked.",
    };
    vec![
        format!(
            "The data holds {}{}. Money that moved on by a transfer outside this data is shown where it was last seen. Dates are in UTC where the data names a zone.",
            counted(ledger.transfer_count(), "transfer"),
            period.unwrap_or_default()
        ),
        format!(
            "Funds are followed by taking all transfers in order, without failed ones, where {}. A negative amount went back to its sender. \
             {marked} What an account pays beyond its holdings is not marked. Marked money stops at a service, at a mixer, at a bridge, and where it is burnt. \
             A wallet belongs to a service by the lists below, or by its name in the data. Each currency is followed on its own, unless rates convert them.",
            facts.request.method_in_words()
        ),
        "Money in one account cannot be told apart, so any method is a convention, and another gives other shares. \
         A score or a pattern is a reason to look, and no proof of wrongdoing."
            .to_owned(),
    ]
}
