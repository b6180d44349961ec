use anyhow::Result;
use serde_json::{Value, json};

use super::shared::output::{self, row};
use super::shared::{DataArgs, investigation_without_scores};
use crate::data::{AccountId, Ledger, TransferId};
use crate::investigate::Investigation;
use crate::investigate::funds::{self, Funds, FundsRequest, Link, RestingPlace};
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::signals::looks_like_service;
use crate::text::{counted, money, tidy};
use crate::workspace::cases::FundsMethod;

/// Follow the money of an account or of one transfer to where it came to rest, or back to its sources
#[derive(clap::Args)]
pub struct FundsCommand {
    /// How an account pays out of what it holds
    #[arg(long, default_value = "fifo")]
    method: FundsMethod,
    /// Follow the money backwards, to its sources
    #[arg(long)]
    back: bool,
    /// Print one JSON object, which also has the money on each link
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    /// The id of an account or of a transfer
    #[arg(help_heading = None)]
    id: String,
}

struct FundsPrinter<'a> {
    investigation: &'a Investigation,
    ledger: &'a Ledger,
    is_backward: bool,
}

impl FundsCommand {
    pub fn run(self) -> Result<()> {
        let investigation = &investigation_without_scores(&self.data)?;
        let ledger = funds::ledger_of(investigation.data())?;
        let member = LedgerItem::find(investigation.data(), &self.id, true)?;
        let request = FundsRequest::from_item(member, self.method, self.back)?;
        let all = funds::follow(ledger, &request, |account| investigation.is_service(account));
        let printer = FundsPrinter { investigation, ledger, is_backward: self.back };
        if self.json {
            let direction = if self.back { "back" } else { "forward" };
            let funds = Vec::from_iter(all.iter().map(|funds| printer.object(funds)));
            let object = json!({"id": member.id(investigation.data()), "method": self.method, "direction": direction, "funds": funds});
            return output::json_about(investigation.data(), &object);
        }
        for funds in &all {
            let verb = if self.back { "came from" } else { "rests in" };
            let places = counted(funds.places.len(), "account");
            output::tell(&format!(
                "{} {verb} {places}, where {}.",
                money(funds.total, &funds.currency),
                request.method_in_words()
            ));
        }
        if all.is_empty() {
            output::notice(if self.back { "it has received no money" } else { "it has sent no money" });
        }
        let places = all.iter().flat_map(|funds| funds.places.iter().map(move |place| (funds, place)));
        let header = [
            "account", "amount", "currency", "share", "name", "known_as", "first", "last", "route", "method",
        ];
        output::csv(
            &header,
            places.map(|(funds, place)| [printer.cells(funds, place), row![self.method.name()]].concat()),
        )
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
        if looks_like_service(self.investigation, self.ledger, account) {
            "like a service".to_owned()
        } else {
            self.investigation.account_standing(account)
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

    fn cells(&self, funds: &Funds, place: &RestingPlace) -> Vec<String> {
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
        ]
    }

    fn object(&self, funds: &Funds) -> Value {
        let place = |place: &RestingPlace| {
            json!({
                "account": self.id(place.account), "amount": tidy(place.amount), "name": self.name(place.account),
                "known_as": self.standing(place.account), "first": self.time(place.first), "last": self.time(place.last),
                "route": self.route(funds, place),
            })
        };
        let link = |link: &Link| {
            let (from, to) = if self.is_backward { (link.to, link.from) } else { (link.from, link.to) };
            json!({
                "from": self.id(from), "to": self.id(to), "amount": tidy(link.amount), "transfers": link.transfers,
                "first": self.time(link.first), "last": self.time(link.last),
            })
        };
        let places = Vec::from_iter(funds.places.iter().map(place));
        json!({"currency": funds.currency, "total": tidy(funds.total), "places": places, "links": Vec::from_iter(funds.links.iter().map(link))})
    }
}
