//! The pages for one exchange or bank: its deposits of a case's money, and the route to each.
//!
//! They leave the analyst's house, so they hold no notes, no narrative, and nothing about other services.

use std::io::Write;

use anyhow::{Context, Result};
use askama::Template;

use super::case_facts::{CaseFacts, Trace};
use super::closing::CHANGED;
use super::funds_tables::hop_row;
use super::page::{Page, Section, section};
use super::provenance::{checksums, written};
use super::table::{ReportTable, cell};
use crate::data::AccountId;
use crate::investigate::Investigation;
use crate::investigate::funds::{Destination, Hop, Link, Service};
use crate::text::{count, counted, enumerate};
use crate::workspace::screening::ListKind;

const MOST_NAMED: usize = 20;

/// What reached the service in one currency.
struct Deposits<'a> {
    trace: &'a Trace,
    destination: &'a Destination,
    /// Those into its accounts, the largest first.
    links: Vec<&'a Link>,
}

impl Deposits<'_> {
    fn hops(&self) -> impl Iterator<Item = &Hop> {
        self.links.iter().flat_map(|link| self.trace.funds.hops_of(link))
    }
}

/// `wanted` is the service's name, or the id of one of its accounts. Gives its name.
pub fn write_for_service(
    investigation: &Investigation,
    number: u32,
    wanted: &str,
    mut out: impl Write,
) -> Result<String> {
    let case = investigation.cases.get(number)?;
    let facts = &CaseFacts::new(investigation, case)
        .context("pages for a service need a ledger, and this is a graph")?;
    let service = find_service(facts, wanted)?;
    let all = deposits(facts, &service);
    let totals = Vec::from_iter(all.iter().map(|own| own.trace.money(own.destination.amount))).join(" + ");
    let hops = || all.iter().flat_map(Deposits::hops).map(|hop| hop.transfer);
    let span = hops().min().zip(hops().max());
    let accounts = hashbrown::HashSet::<_>::from_iter(all.iter().flat_map(Deposits::hops).map(|hop| hop.to));
    let head = [
        ("Reference", format!("Case {number}: {}", case.title)),
        ("Contact", case.assignee.clone()),
        ("Period", span.map(|span| facts.days(span.into())).unwrap_or_default()),
        (
            "Total",
            format!(
                "{totals}, in {} to {}",
                counted(hops().count(), "deposit"),
                counted(accounts.len(), "account")
            ),
        ),
        (CHANGED, facts.changes_since_closing(Some(&service.name))?),
    ];
    let mut sections = Vec::from_iter(all.iter().map(|own| table(facts, own)));
    sections.push(section("Where the routes begin", sources(facts, &all)));
    let page = Page {
        kind: format!("For {}", service.name),
        title: format!("Traced money that reached {}", service.name),
        is_synthetic: investigation.data().synthetic,
        head: head.into_iter().filter(|(_, text)| !text.is_empty()).collect(),
        summary: summary(facts, &service, &all),
        sections,
        methods: vec![format!(
            "The money was followed through the transfers in order, where {}. Money in one account cannot be told apart, so \
             another method gives other shares. Each route is the one that most of the deposit took. Times are in UTC where the data names a zone.",
            facts.request.method_in_words()
        )],
        provenance: checksums(investigation).into_iter().chain([written()]).collect(),
    };
    page.write_into(&mut out)?;
    Ok(service.name)
}

fn find_service(facts: &CaseFacts, wanted: &str) -> Result<Service> {
    let services = facts.services();
    let places = facts.traces.iter().flat_map(|trace| &trace.funds.places);
    let mut by_account = places.map(|place| place.account).filter(|&account| {
        [Some(facts.id(account)), facts.investigation.holder_name(account)]
            .into_iter()
            .flatten()
            .any(|own| own.eq_ignore_ascii_case(wanted))
    });
    let by_name = services.iter().find(|service| service.is_called(wanted)).cloned();
    let found = by_name.or_else(|| by_account.find_map(|account| facts.investigation.service_of(account)));
    found.filter(|found| services.contains(found)).with_context(|| {
        let names = Vec::from_iter(services.iter().map(|service| service.name.clone()));
        let advice = match names.is_empty() {
            true => {
                "it reached none, and `txlens lists DATA --add FILE --as service` names services".to_owned()
            }
            false => format!("it reached {}", enumerate(&names, MOST_NAMED)),
        };
        format!("the money of case {} reached no service called {wanted:?}; {advice}", facts.case.number)
    })
}

fn deposits<'a>(facts: &'a CaseFacts, service: &Service) -> Vec<Deposits<'a>> {
    let mut all = Vec::new();
    for trace in &facts.traces {
        let is_meant = |own: &&Destination| own.service.as_ref().is_some_and(|own| own.name == service.name);
        for destination in trace.destinations.iter().filter(is_meant) {
            let is_deposit = |link: &&Link| destination.places.iter().any(|place| place.account == link.to);
            let mut links = Vec::from_iter(trace.funds.links.iter().filter(is_deposit));
            links.sort_by(|a, b| b.amount.total_cmp(&a.amount));
            all.push(Deposits { trace, destination, links });
        }
    }
    all
}

fn routes(all: &[Deposits]) -> impl Iterator<Item = Vec<AccountId>> {
    all.iter().flat_map(|own| own.hops().map(|hop| own.trace.funds.route_of(hop)))
}

fn summary(facts: &CaseFacts, service: &Service, all: &[Deposits]) -> Vec<String> {
    let name = &service.name;
    let use_of_it = match service.kind {
        ListKind::Mixer => format!("{name} is a mixer, so nothing can be frozen there."),
        ListKind::Bridge => format!(
            "{name} is a bridge, so nothing can be frozen there, but its records may show where each deposit went."
        ),
        _ if all.iter().all(|own| own.destination.is_listed) => String::new(),
        _ => format!(
            "By their ids, {name} can find the customers who were credited, and may be able to freeze what is left."
        ),
    };
    let opening = format!("The deposits below carried money that is the subject of this case. {use_of_it}");
    let on_routes = hashbrown::HashSet::<AccountId>::from_iter(routes(all).flatten());
    let risks = facts
        .listed
        .iter()
        .filter(|account| on_routes.contains(*account))
        .map(|&account| facts.risk(account) + ".");
    [opening.trim_end().to_owned()].into_iter().chain(risks).collect()
}

/// The routes shorten ids, so their starts are given in full once.
fn sources(facts: &CaseFacts, all: &[Deposits]) -> ReportTable {
    let mut starts = Vec::from_iter(routes(all).filter_map(|route| route.first().copied()));
    starts.sort();
    let row = |own: &[AccountId]| {
        let name = facts.investigation.holder_name(own[0]).filter(|_| !facts.victims.contains(&own[0]));
        vec![
            cell("hop", facts.id(own[0])),
            cell("text", name.unwrap_or_default()),
            cell("number", count(own.len())),
        ]
    };
    let rows = starts.chunk_by(|a, b| a == b).map(row).collect();
    ReportTable { header: vec!["Account", "Name", "Deposits"], rows, remark: String::new() }
}

/// By sender too, since the sender of a sweep into a hot wallet is one customer's deposit address.
fn table(facts: &CaseFacts, Deposits { trace, links, .. }: &Deposits) -> Section {
    let mut rows = Vec::new();
    for link in links {
        let hops = trace.funds.hops_of(link);
        let is_victim = facts.victims.contains(&link.from);
        let from = if is_victim { facts.id(link.from).to_owned() } else { facts.full_name(link.from) };
        let to = facts.full_name(link.to);
        let heading = format!(
            "From {from} to {to}: {} in {}",
            trace.money(link.amount),
            counted(hops.len(), "deposit")
        );
        rows.push(vec![cell("link", heading)]);
        rows.extend(hops.iter().map(|hop| {
            let route = trace.funds.route_of(hop);
            hop_row(facts, trace, hop, facts.route(trace, &route[..route.len().saturating_sub(1)]))
        }));
    }
    let header = vec!["Time", "Transfer, and its route", "Amount"];
    let text = "A route ends with the account that made the deposit.".to_owned() + &facts.about_ids();
    section("The deposits", ReportTable { header, rows, remark: String::new() }).with_text(text)
}
