//! The report on a case, for a reader who knows neither txlens nor the data.

use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::case_facts::{CaseFacts, CaseTrace};
use super::page::{Page, Section, section};
use super::pictures;
use super::provenance::provenance;
use super::summary;
use super::table::{ReportTable, TableCell, account_cell, cell};
use crate::data::{AccountId, Movement, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::account::MoneySide;
use crate::investigate::cases::{Case, CaseItem};
use crate::investigate::funds::{Funds, FundsStart, RestingPlace};
use crate::investigate::ledger_item::LedgerItem;
use crate::text::{count, counted, cut_middle, fine_score, money, share};
use crate::workspace::cases::{CaseEvent, Evidence};
use crate::workspace::verdicts::show_timestamp;

/// Those who paid less are listed after the transfers.
const MAIN_PAYERS: usize = 20;
const MOST_PAYERS: usize = 2000;
const MOST_PLACES: usize = 25;
const MOST_TRANSFERS: usize = 1000;
const MOST_EXPLAINED: usize = 6;

pub fn write_case(investigation: &Investigation, number: u32, mut out: impl Write) -> Result<()> {
    let case = investigation.cases.get(number)?;
    let facts = investigation.data().any_ledger().map(|ledger| CaseFacts::new(investigation, ledger, case));
    let mut sections = facts.as_ref().map(|facts| of_ledger(facts, case)).unwrap_or_default();
    sections.push(section("Items that the data no longer has", missing_items(case)));
    sections.push(section("Notes and history", history(case)));
    sections.push(section("Why the alerts were raised", reasons(investigation, case)));
    sections.retain(|section| !section.table.rows.is_empty() || section.picture.is_some());
    let opened = case.history.first().map(|event| format!("{} by {}", readable(&event.time), event.by));
    let head = [
        ("Status", case.status.name().to_owned()),
        ("Assignee", case.assignee.clone()),
        ("Opened", opened.unwrap_or_default()),
    ];
    let without_ledger = || {
        vec![format!(
            "This case concerns {}.",
            counted(case.items.len(), investigation.data().row_kind().noun())
        )]
    };
    let report = Page {
        kind: format!("Case {}", case.number),
        title: case.title.clone(),
        is_synthetic: investigation.data().synthetic,
        head: head.into_iter().filter(|(_, text)| !text.is_empty()).collect(),
        summary: facts.as_ref().map_or_else(without_ledger, |facts| summary::sentences(facts, case)),
        sections,
        methods: facts.as_ref().map(methods).unwrap_or_default(),
        provenance: provenance(investigation),
    };
    Ok(report.write_into(&mut out)?)
}

fn readable(time: &str) -> String {
    show_timestamp(time, "%F %T UTC")
}

fn of_ledger(facts: &CaseFacts, case: &Case) -> Vec<Section> {
    let (own, added) = facts.traces.split_at(1);
    let mut sections =
        vec![section("The accounts", suspects(facts)), section("Who paid in", payers(facts, MAIN_PAYERS))];
    sections.extend(own[0].funds.iter().map(|funds| places(facts, &own[0], funds)));
    sections.push(Section {
        text: "A service can find its customer by these transfers. Some may also hold other money."
            .to_owned(),
        ..section("Deposits at services", transfers(facts, facts.deposits()))
    });
    sections.push(section("Timeline", summary::timeline(facts)));
    let flow = |funds: &Funds, is_backward: bool| Section {
        text:
            "Each link is as wide as its money. The routes to the largest places and to services are drawn."
                .to_owned(),
        picture: Some(pictures::flow(facts.investigation, facts.ledger, funds, is_backward)),
        ..section("The flow", ReportTable::default())
    };
    sections.extend(own[0].funds.iter().map(|funds| flow(funds, false)));
    for traced in added {
        let with_flow = |funds: &Funds| Section {
            picture: flow(funds, traced.request.is_backward).picture,
            ..places(facts, traced, funds)
        };
        sections.extend(traced.funds.iter().map(with_flow));
    }
    sections.extend(case.items.iter().filter_map(|own| finding(facts, own)));
    sections.push(section("The transfers", transfers(facts, facts.transfers.clone())));
    if facts.payers.len() > MAIN_PAYERS {
        sections[1].table.remark += " The others are listed after the transfers.";
        sections.push(section("All who paid in", payers(facts, MOST_PAYERS.max(facts.victims.len()))));
    }
    sections
}

fn suspects(facts: &CaseFacts) -> ReportTable {
    let ledger = facts.ledger;
    let row = |&account: &AccountId| {
        let own = ledger.all_transfers_of(account);
        let [received, sent] = MoneySide::both(ledger, account);
        let days =
            own.first().and_then(|&first| facts.day(first)).zip(own.last().and_then(|&last| facts.day(last)));
        let side = |side: MoneySide| TableCell {
            detail: counted(side.transfers, "transfer"),
            ..cell("number", side.total.to_cents().to_string())
        };
        let active =
            days.map(|(first, last)| TableCell { detail: format!("to {last}"), ..cell("time", first) });
        vec![
            account_cell(facts.investigation, ledger, account),
            cell("text", facts.investigation.account_standing(account)),
            side(received),
            side(sent),
            active.unwrap_or_default(),
        ]
    };
    let rows = facts.suspects.iter().map(row).collect();
    ReportTable {
        header: vec!["Account", "Known as", "Received", "Sent", "Active"],
        rows,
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

fn places(facts: &CaseFacts, traced: &CaseTrace, funds: &Funds) -> Section {
    let row = |place: &RestingPlace| {
        let route = funds.route_to(place.account);
        let names = Vec::from_iter(route.iter().map(|&account| cut_middle(facts.name(account), 13)));
        vec![
            account_cell(facts.investigation, facts.ledger, place.account),
            cell(
                "text",
                if traced.request.start == FundsStart::Account(place.account) {
                    "came back here".to_owned()
                } else {
                    facts.standing(place.account)
                },
            ),
            TableCell {
                detail: share(place.amount / funds.total),
                ..cell("number", money(place.amount, &funds.currency))
            },
            cell("time", facts.day(place.last).unwrap_or_default()),
            cell("route", names[..names.len() - 1].join(" → ")),
        ]
    };
    // A service is where the reader can act, however little reached it.
    let is_shown = |(rank, place): &(usize, &RestingPlace)| {
        *rank < MOST_PLACES || facts.investigation.is_service(place.account)
    };
    let (shown, rest): (Vec<_>, Vec<_>) = funds.places.iter().enumerate().partition(is_shown);
    let left_out = money(rest.iter().map(|(_, place)| place.amount).sum(), &funds.currency);
    let remark = if rest.is_empty() {
        String::new()
    } else {
        format!("Another {left_out} is spread over {}.", counted(rest.len(), "account"))
    };
    let rows = shown.into_iter().map(|(_, place)| row(place)).collect();
    Section {
        text: format!(
            "{} in all, where {}.",
            money(funds.total, &funds.currency),
            traced.request.method_in_words()
        ),
        ..section(
            &traced.title,
            ReportTable { header: vec!["Account", "Known as", "Amount", "Last", "Main route"], rows, remark },
        )
    }
}

/// It is drawn if the ledger still has such a finding.
fn finding(facts: &CaseFacts, own: &CaseItem) -> Option<Section> {
    let Evidence::Finding { summary, .. } = &own.item else { return None };
    let transfers: Vec<TransferId> = own
        .members
        .iter()
        .filter_map(|member| if let LedgerItem::Transfer(transfer) = member { Some(*transfer) } else { None })
        .collect();
    let found = facts
        .investigation
        .signals
        .patterns
        .findings
        .all
        .iter()
        .find(|finding| finding.transfers == transfers)?;
    let first = *transfers.first()?;
    let last = *transfers.last()?;
    Some(Section {
        text: format!(
            "{} in {}, from {} to {}.",
            facts.total(&transfers),
            counted(transfers.len(), "transfer"),
            facts.time(first),
            facts.time(last)
        ),
        picture: Some(pictures::finding(facts.investigation, facts.ledger, found)),
        ..section(&format!("Pattern: {summary}"), ReportTable::default())
    })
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
        let id = Some(ledger.ids.get(transfer.index())).filter(|id| !crate::data::Ledger::is_content_id(id));
        let details = ledger.details.iter().filter(|detail| crate::read::names::is_identifier(&detail.name));
        let mut ids =
            Vec::from_iter(id.into_iter().chain(details.map(|detail| detail.values.get(transfer.index()))));
        ids.dedup();
        vec![
            cell("time", facts.time(transfer)),
            TableCell {
                detail: ids.join(" "),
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
        let text = if let crate::workspace::cases::CaseChange::Note(note) = &event.change {
            note.clone()
        } else {
            event.change.describe()
        };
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
    nodes.retain(|&node| investigation.is_raised(node) || data.any_ledger().is_none());
    nodes.sort_by(|&a, &b| investigation.scoring().score(b).total_cmp(&investigation.scoring().score(a)));
    let row = |(rank, &node): (usize, &Node)| {
        let explanation = (rank < MOST_EXPLAINED).then(|| investigation.explain(node).ok()).flatten();
        let score = if investigation.scoring().has_model() {
            fine_score(investigation.scoring().score(node))
        } else {
            String::new()
        };
        let why = explanation.map(|found| found.sentences().join("\n")).unwrap_or_default();
        vec![
            TableCell {
                detail: investigation.raised_by(node).text().to_owned(),
                ..cell("id", investigation.name_of(node))
            },
            cell("number", score),
            cell("text", why),
        ]
    };
    ReportTable::of_largest(
        &["Row, and what raised it", "Score", "The main reasons"],
        nodes.iter().enumerate().map(row),
        MOST_PLACES,
    )
}

fn methods(facts: &CaseFacts) -> Vec<String> {
    let ledger = facts.ledger;
    let range = ledger.time_range().filter(|_| ledger.times.is_some());
    let period = range.map(|(first, last)| {
        format!(" from {} to {}", ledger.clock().show(first), ledger.clock().show(last))
    });
    vec![
        format!(
            "The data holds {}{}. Money that moved on by a transfer outside this data is shown where it was last seen. Dates are in UTC where the data names a zone.",
            counted(ledger.transfer_count(), "transfer"),
            period.unwrap_or_default()
        ),
        "Funds are followed by taking all transfers in order, without failed ones. A negative amount went back to its sender. All that the accounts of this case send is marked, \
         and counted once where it goes from one of them to another. What an account pays beyond its holdings is not marked. \
         Marked money stops at a service, and where it is burnt. Each currency is followed on its own, unless rates convert them."
            .to_owned(),
        "Money in one account cannot be told apart, so any method is a convention, and another gives other shares. \
         A score or a pattern is a reason to look, and no proof of wrongdoing."
            .to_owned(),
    ]
}
