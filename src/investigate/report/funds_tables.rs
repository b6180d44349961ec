//! The tables of some followed money: by service, by account, and hop by hop.

use super::case_facts::{CaseFacts, Trace};
use super::page::{Section, section};
use super::table::{ReportTable, TableCell, account_cell, cell};
use crate::investigate::funds::{Destination, Hop, Link, RestingPlace};
use crate::text::{count, counted, money, share};

const MOST_PLACES: usize = 25;
/// That is about sixty printed pages.
const MOST_HOPS: usize = 3000;

impl Trace {
    pub(super) fn money(&self, amount: f64) -> String {
        money(amount, &self.funds.currency)
    }
}

/// Each service once, and all other accounts together.
pub fn by_service(facts: &CaseFacts, trace: &Trace) -> Section {
    let row = |name: &str, kind: String, group: &[&Destination]| {
        let amount: f64 = group.iter().map(|own| own.amount).sum();
        let span = group.iter().map(|own| own.first).min().zip(group.iter().map(|own| own.last).max());
        vec![
            cell("text", name),
            cell("text", kind),
            cell("number", count(group.iter().map(|own| own.places.len()).sum())),
            cell("number", trace.money(amount)),
            cell("number", share(amount / trace.funds.total)),
            cell("time", span.map(|span| facts.days(span.into())).unwrap_or_default()),
        ]
    };
    let mut rows = Vec::new();
    let mut others = Vec::new();
    for destination in &trace.destinations {
        let Some(service) = &destination.service else {
            others.push(destination);
            continue;
        };
        let whose = if destination.is_listed { "" } else { "with wallets " };
        let risk: String = destination.risks.iter().map(|risk| format!(", {whose}{risk}")).collect();
        rows.push(row(&service.name, format!("{}{risk}", service.kind.name()), &[destination]));
    }
    rows.extend((!others.is_empty()).then(|| row("Accounts of no known service", String::new(), &others)));
    let title =
        if trace.request.is_backward { "Where the money came from" } else { "Where the money came to rest" };
    let header = vec!["Holder", "Kind", "Accounts", "Amount", "Share", "Dates"];
    section(title, ReportTable { header, rows, remark: String::new() })
}

pub fn by_account(facts: &CaseFacts, trace: &Trace) -> Section {
    let row = |place: &RestingPlace| {
        let route = trace.funds.route_to(place.account);
        vec![
            account_cell(facts.investigation, facts.ledger, place.account),
            cell("text", facts.standing(place.account)),
            TableCell {
                detail: facts.day(place.last).unwrap_or_default(),
                ..cell("number", trace.money(place.amount))
            },
            cell("route", facts.route(trace, &route[..route.len().saturating_sub(1)])),
        ]
    };
    let (shown, rest) = trace.funds.places.split_at(trace.funds.places.len().min(MOST_PLACES));
    let left_out = trace.money(rest.iter().map(|place| place.amount).sum());
    let remark = (!rest.is_empty())
        .then(|| format!("Another {left_out} is spread over {}.", counted(rest.len(), "account")));
    let header = vec!["Account", "Known as", "Amount, and last date", "Main route"];
    let title = if trace.request.is_backward {
        "The accounts that it came from"
    } else {
        "The accounts that hold it"
    };
    section(
        title,
        ReportTable { header, rows: shown.iter().map(row).collect(), remark: remark.unwrap_or_default() },
    )
}

/// With the whole amount of its transfer, if only a part of that is the money in question. `route` may be empty.
pub fn hop_row(facts: &CaseFacts, trace: &Trace, hop: &Hop, route: String) -> Vec<TableCell> {
    let part = trace.money(hop.amount);
    let whole = facts.ledger.movement(hop.transfer).and_then(|movement| movement.amount);
    let whole = whole.map(|whole| trace.money(whole)).filter(|whole| *whole != part);
    vec![
        cell("time", facts.time(hop.transfer)),
        TableCell { detail: route, ..cell("hop", facts.ids_of(hop.transfer)) },
        TableCell {
            detail: whole.map(|whole| format!("of {whole}")).unwrap_or_default(),
            ..cell("number", part)
        },
    ]
}

/// Each link in order of its first transfer, with its transfers under it.
pub fn hops(facts: &CaseFacts, trace: &Trace) -> Section {
    let mut room = MOST_HOPS;
    let mut links = Vec::from_iter(&trace.funds.links);
    links.sort_by(|a, b| b.amount.total_cmp(&a.amount));
    let with_hops = |link| {
        let own = trace.funds.hops_of(link);
        let shown = &own[..own.len().min(room)];
        room -= shown.len();
        (!shown.is_empty()).then_some((link, shown))
    };
    let mut listed: Vec<(&Link, &[Hop])> = links.into_iter().filter_map(with_hops).collect();
    listed.sort_by_key(|(link, _)| link.first);
    let mut rows = Vec::new();
    for (link, hops) in listed {
        let (from, to) = if trace.request.is_backward { (link.to, link.from) } else { (link.from, link.to) };
        rows.push(vec![cell("link", format!("{} → {}", facts.full_name(from), facts.full_name(to)))]);
        rows.extend(hops.iter().map(|hop| hop_row(facts, trace, hop, String::new())));
    }
    let all = trace.funds.hops.len();
    let remark = (all > MOST_HOPS).then(|| {
        format!(
            "These are the {} of {} that lie on the largest links. `txlens funds --json` has all.",
            count(MOST_HOPS),
            count(all)
        )
    });
    let table =
        ReportTable { header: vec!["Time", "Transfer", "Amount"], rows, remark: remark.unwrap_or_default() };
    let text =
        "Where a transfer also carried other money, its whole amount stands under the part in question.";
    section("Each hop's transfers", table).with_text(text.to_owned() + &facts.about_ids())
}
