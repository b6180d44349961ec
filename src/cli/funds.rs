use anyhow::Result;
use serde_json::{Value, json};

use super::shared::output::{self, row};
use super::shared::{DataArgs, find_items, investigation_without_scores};
use crate::data::{AccountId, Ledger, TransferId};
use crate::investigate::Investigation;
use crate::investigate::funds::{self, Destination, Funds, FundsRequest, Hop, Link, RestingPlace};
use crate::investigate::signals::looks_like_service;
use crate::text::{counted, money, tidy};
use crate::workspace::cases::FundsMethod;

/// Follow the money of accounts or transfers to where it came to rest, or back to its sources
#[derive(clap::Args)]
pub struct FundsCommand {
    /// How an account pays out of what it holds
    #[arg(long, default_value = "fifo")]
    method: FundsMethod,
    /// Follow the money backwards, to its sources
    #[arg(long)]
    back: bool,
    /// Mark and follow only the transfers from this time on
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Mark and follow only the transfers up to this time, and with it
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Follow the money of this case, as its report does
    #[arg(long, value_name = "N", conflicts_with_all = ["ids", "method", "back"])]
    case: Option<u32>,
    /// Print one line for each service, with its wallets totalled
    #[arg(long, conflicts_with = "json")]
    by_service: bool,
    /// Print one JSON object, which also has the services and the transfers on each link
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    /// The id of an account or of a transfer; `@FILE` for a list of ids; or a holder's name, in which * stands for any text
    #[arg(help_heading = None, value_name = "ID", required_unless_present = "case")]
    ids: Vec<String>,
}

struct FundsPrinter<'a> {
    investigation: &'a Investigation,
    ledger: &'a Ledger,
    is_backward: bool,
}

impl FundsCommand {
    pub fn run(self) -> Result<()> {
        let investigation = &investigation_without_scores(&self.data)?;
        let data = investigation.data();
        let mut request = match self.case {
            Some(number) => investigation.cases.get(number)?.funds_requests(investigation).0,
            None => {
                funds::ledger_of(data)?;
                let sources = find_items(investigation, &self.ids, true)?;
                FundsRequest { method: self.method, is_backward: self.back, ..FundsRequest::new(sources) }
            }
        };
        request.period =
            funds::parse_ends(investigation, request.period, self.since.as_deref(), self.until.as_deref())?;
        let ledger = request.ledger(data)?;
        let all = request.follow(investigation, ledger);
        let is_backward = request.is_backward;
        let printer = FundsPrinter { investigation, ledger, is_backward };
        if self.json {
            let ids = Vec::from_iter(request.sources.iter().map(|source| source.id(data)));
            let object = json!({
                "id": ids.first(), "ids": ids, "period": output::period_json(request.period),
                "method": request.method, "direction": if is_backward { "back" } else { "forward" },
                "funds": Vec::from_iter(all.iter().map(|funds| printer.object(funds))),
            });
            return output::json_about(data, &object);
        }
        for funds in &all {
            let verb = if is_backward { "came from" } else { "rests in" };
            let places = counted(funds.places.len(), "account");
            output::tell(&format!(
                "{} {verb} {places}, where {}.",
                money(funds.total, &funds.currency),
                request.method_in_words()
            ));
        }
        if all.is_empty() {
            let verb = if is_backward { "received" } else { "sent" };
            let when = request.period.map(|period| format!(" {period}")).unwrap_or_default();
            output::notice(&format!("no money was {verb}{when}"));
        }
        if self.by_service {
            let header =
                ["holder", "kind", "accounts", "amount", "currency", "share", "risks", "first", "last"];
            return output::csv(&header, all.iter().flat_map(|funds| printer.totals(funds)));
        }
        let places = all.iter().flat_map(|funds| funds.places.iter().map(move |place| (funds, place)));
        let header = [
            "account", "amount", "currency", "share", "name", "known_as", "first", "last", "route", "method",
            "service",
        ];
        output::csv(&header, places.map(|(funds, place)| printer.cells(funds, place, request.method)))
    }
}

impl FundsPrinter<'_> {
    fn id(&self, account: AccountId) -> &str {
        self.ledger.accounts.get(account.index())
    }

    fn name(&self, account: AccountId) -> &str {
        self.investigation.holder_name(account).unwrap_or_default()
    }

    fn standing(&self, account: AccountId) -> String {
        match self.investigation.known_as(account) {
            known if known.is_empty() && looks_like_service(self.investigation, self.ledger, account) => {
                "like a service".to_owned()
            }
            known => known,
        }
    }

    fn time(&self, transfer: TransferId) -> Option<String> {
        self.ledger.time(transfer).map(|time| self.ledger.clock().show_exactly(time))
    }

    /// In the order in which the money moved.
    fn route(&self, funds: &Funds, place: &RestingPlace) -> Vec<&str> {
        let mut route: Vec<&str> =
            funds.route_to(place.account).into_iter().map(|account| self.id(account)).collect();
        if self.is_backward {
            route.reverse();
        }
        route
    }

    fn cells(&self, funds: &Funds, place: &RestingPlace, method: FundsMethod) -> Vec<String> {
        row![
            self.id(place.account),
            tidy(place.amount),
            funds.currency,
            (place.amount / funds.total) as f32,
            self.name(place.account),
            self.standing(place.account),
            self.time(place.first).unwrap_or_default(),
            self.time(place.last).unwrap_or_default(),
            self.route(funds, place).join(" > "),
            method.name(),
            self.service(place.account).unwrap_or_default(),
        ]
    }

    fn service(&self, account: AccountId) -> Option<String> {
        self.investigation.service_of(account).map(|service| service.name)
    }

    /// An account of no service stands under its id.
    fn totals(&self, funds: &Funds) -> Vec<Vec<String>> {
        let cells = |own: &Destination| {
            row![
                own.service.as_ref().map_or(self.id(own.account()), |service| &service.name),
                own.kind().map_or("", |kind| kind.name()),
                own.places.len(),
                tidy(own.amount),
                funds.currency,
                (own.amount / funds.total) as f32,
                own.risks.join("; "),
                self.time(own.first).unwrap_or_default(),
                self.time(own.last).unwrap_or_default(),
            ]
        };
        funds.destinations(self.investigation).iter().map(cells).collect()
    }

    fn object(&self, funds: &Funds) -> Value {
        let place = |place: &RestingPlace| {
            json!({
                "account": self.id(place.account), "amount": tidy(place.amount), "name": self.name(place.account),
                "known_as": self.standing(place.account), "first": self.time(place.first), "last": self.time(place.last),
                "route": self.route(funds, place), "service": self.service(place.account),
            })
        };
        let service = |own: &Destination| {
            let service = own.service.as_ref()?;
            Some(json!({
                "name": service.name, "kind": service.kind, "amount": tidy(own.amount), "risks": own.risks,
                "accounts": Vec::from_iter(own.places.iter().map(|place| self.id(place.account))),
            }))
        };
        let hop = |hop: &Hop| json!({"id": self.ledger.ids.get(hop.transfer.index()), "time": self.time(hop.transfer), "amount": tidy(hop.amount)});
        let link = |link: &Link| {
            let (from, to) = if self.is_backward { (link.to, link.from) } else { (link.from, link.to) };
            json!({
                "from": self.id(from), "to": self.id(to), "amount": tidy(link.amount), "transfers": link.transfers,
                "first": self.time(link.first), "last": self.time(link.last),
                "hops": Vec::from_iter(funds.hops_of(link).iter().map(hop)),
            })
        };
        let places = Vec::from_iter(funds.places.iter().map(place));
        json!({
            "currency": funds.currency, "total": tidy(funds.total), "places": places,
            "services": Vec::from_iter(funds.destinations(self.investigation).iter().filter_map(service)),
            "links": Vec::from_iter(funds.links.iter().map(link)),
        })
    }
}
