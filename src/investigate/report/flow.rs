//! A case's money and its findings, drawn as graphs in which routes merge.

use hashbrown::HashMap;

use super::case_facts::{CaseFacts, Trace};
use super::page::{Section, section};
use super::pictures::{NAME_WIDTH, Picture, PictureBox};
use super::table::ReportTable;
use crate::data::{AccountId, TransferId};
use crate::investigate::diagram::{AccountItem, Diagram, DiagramLink};
use crate::investigate::funds::Link;
use crate::text::{count, counted, cut_middle, fitted_amount, rounded_sum};

/// The columns, and the accounts in each. A large flow has fewer, so that few of its many links cross.
const SMALL: (usize, usize) = (5, 8);
const LARGE: (usize, usize) = (4, 3);
const MOST_SMALL_LINKS: usize = 24;
const MOST_SERVICES: usize = 6;
/// Laying out more would take long.
const MOST_LINKS: usize = 5000;
/// Less than this share of the total is left by rounding.
const ROUNDING: f64 = 1e-6;

fn group(size: usize, noun: &str) -> PictureBox {
    PictureBox { name: counted(size, noun), class: "fold", ..PictureBox::default() }
}

fn account_box(facts: &CaseFacts, item: &AccountItem) -> PictureBox {
    let account = match item {
        AccountItem::More(accounts) => return group(accounts.len(), "account"),
        AccountItem::Account(account) => *account,
    };
    let service = facts.investigation.service_of(account);
    let name = facts.investigation.holder_name(account).unwrap_or(facts.id(account));
    PictureBox {
        name: cut_middle(service.as_ref().map_or(name, |service| &service.name), NAME_WIDTH),
        title: facts.full_name(account),
        class: service.map_or("", |service| service.kind.name()),
        heat: if facts.investigation.risk_of(account).is_none() { 0.0 } else { 0.6 },
        ..PictureBox::default()
    }
}

fn dates(facts: &CaseFacts, link: &DiagramLink) -> String {
    let days = link.span.map(|span| facts.days(span)).unwrap_or_default();
    // The same year need not be said twice.
    let year = days.split_once('-').map(|(year, _)| format!(" to {year}-"));
    year.map_or(days.clone(), |year| days.replace(&year, " to "))
}

pub fn of_transfers(facts: &CaseFacts, transfers: &[TransferId]) -> Picture {
    let diagram = Diagram::of_transfers(facts.ledger, transfers, SMALL.0, SMALL.1);
    Picture::new(&diagram, |_, item| account_box(facts, item), |link| dates(facts, link))
}

/// All of the money is drawn, with accounts folded together where there is no room. So no box pays more than it was paid,
/// unless it says that money starts there.
pub fn of_trace(facts: &CaseFacts, trace: &Trace) -> Section {
    let is_backward = trace.request.is_backward;
    let services = Vec::from_iter(trace.destinations.iter().filter(|own| own.service.is_some()));
    let wallets =
        services.iter().flat_map(|own| own.places.iter().map(|place| (place.account, own.account())));
    let mut drawn_as = HashMap::<AccountId, AccountId>::from_iter(wallets);
    let is_large = trace.funds.links.len() > MOST_SMALL_LINKS;
    let sources =
        Vec::from_iter(trace.request.accounts().filter(|&own| !trace.funds.links_from(own).is_empty()));
    let all_sources = sources.first().copied().filter(|_| is_large && sources.len() > 1);
    drawn_as.extend(sources.iter().filter_map(|&source| Some((source, all_sources?))));
    let drawn = |account: AccountId| drawn_as.get(&account).copied().unwrap_or(account);
    let links =
        trace.funds.links.iter().map(|link| Link { from: drawn(link.from), to: drawn(link.to), ..*link });
    let mut links = Vec::from_iter(links.filter(|link| link.from != link.to));
    links.sort_by(|a, b| b.amount.total_cmp(&a.amount));
    // What rests in each box, and what it pays beyond what it was paid.
    let [mut rests, mut surplus] = [(); 2].map(|()| HashMap::<AccountId, f64>::new());
    trace
        .funds
        .places
        .iter()
        .for_each(|place| *rests.entry(drawn(place.account)).or_default() += place.amount);
    for link in &links {
        *surplus.entry(link.from).or_default() += link.amount;
        *surplus.entry(link.to).or_default() -= link.amount;
    }
    let mut text = "Each link has its money and its dates; after ⇄ stands what went back. A service's wallets are drawn as one: green for an exchange or a bank, and \
        orange for a mixer or a bridge. A red box is on a list of risks, and a dashed one stands for several accounts."
        .to_owned();
    if links.len() > MOST_LINKS {
        text +=
            &format!(" Only the largest {} of {} links are drawn.", count(MOST_LINKS), count(links.len()));
        links.truncate(MOST_LINKS);
    }
    // Of a cycle's links, the last in this order is the one that runs back.
    links.sort_by_key(|link| !sources.contains(&link.from));
    let (columns, rows) = if is_large { LARGE } else { SMALL };
    let ends =
        services.iter().take(MOST_SERVICES).filter(|_| is_large && !is_backward).map(|own| own.account());
    let diagram = Diagram::of_funds(&links, &Vec::from_iter(ends), is_backward, columns, rows);
    let to_box = |_, item: &AccountItem| {
        let sum = |amounts: &HashMap<_, f64>| {
            item.accounts().iter().filter_map(|own| amounts.get(own)).sum::<f64>()
        };
        let verbs = if is_backward { ["ends", "starts"] } else { ["starts", "ends"] };
        let mut parts = [sum(&surplus) + sum(&rests), sum(&rests)].into_iter().zip(verbs);
        let detail = parts.find(|(amount, _)| *amount > ROUNDING * trace.funds.total);
        let detail =
            detail.map(|(amount, verb)| format!("{} {verb} here", fitted_amount(rounded_sum(amount), 10)));
        let detail = detail.unwrap_or_default();
        match item {
            AccountItem::Account(own) if Some(*own) == all_sources => {
                PictureBox { detail, ..group(sources.len(), "source") }
            }
            _ => PictureBox { detail, ..account_box(facts, item) },
        }
    };
    let title = match trace.funds.currency.as_str() {
        "" => "The flow".to_owned(),
        currency => format!("The flow, in {currency}"),
    };
    let picture = Some(Picture::new(&diagram, to_box, |link| dates(facts, link)));
    Section { text, picture, ..section(&title, ReportTable::default()) }
}
