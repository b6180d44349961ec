//! A case in plain sentences, drafted only from its facts.

use super::case_facts::{CaseFacts, Trace};
use crate::data::{AccountId, Movement};
use crate::investigate::cases::Case;
use crate::investigate::funds::Destination;
use crate::text::{counted, enumerate, money, share};
use crate::workspace::cases::Evidence;
use crate::workspace::screening::ListKind;

const MOST_NAMED: usize = 3;
const MOST_SERVICES: usize = 5;

/// What a reader can do about the money at a destination, in the order in which it is told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outlook {
    Freezable,
    ListedService,
    Mixer,
    Bridge,
    AtSource,
    Elsewhere,
}

/// The analyst's own if there is one, and otherwise the draft. Each line is a paragraph. A graph has no `facts`.
pub fn narrative_of(case: &Case, facts: Option<&CaseFacts>) -> String {
    match (case.narrative(), facts) {
        (Some(own), _) => own.text.to_owned(),
        (None, Some(facts)) => facts.draft(),
        (None, None) => format!("This case concerns {}.", counted(case.items.len(), "item")),
    }
}

impl CaseFacts<'_> {
    fn draft(&self) -> String {
        let mut paragraphs = vec![self.introduction(), self.payments_in()];
        paragraphs.extend(
            self.traces
                .iter()
                .chain(&self.back_traces)
                .flat_map(|trace| self.outcome(trace))
                .map(|own| vec![own]),
        );
        if self.traces.is_empty() && self.ledger.amounts.is_some() {
            let verb = if self.request.is_backward { "arriving" } else { "leaving" };
            let when = if self.case.period.is_some() { " in the case's period" } else { "" };
            paragraphs.push(vec![format!("The data shows no money {verb}{when}.")]);
        }
        paragraphs.push(Vec::from_iter(self.risks().map(|risks| format!("{risks}."))));
        paragraphs.retain(|sentences| !sentences.is_empty());
        Vec::from_iter(paragraphs.iter().map(|sentences| sentences.join(" "))).join("\n")
    }

    /// `Eve is on the list sanctions`, of all accounts that are on one.
    pub(super) fn risks(&self) -> Option<String> {
        let all = Vec::from_iter(self.listed.iter().map(|&account| self.risk(account)));
        let more = all.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
        let more = more.map(|more| format!("lists of risks have {} besides", counted(more, "account")));
        let parts = Vec::from_iter(all.into_iter().take(MOST_NAMED).chain(more));
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    fn introduction(&self) -> Vec<String> {
        let names = Vec::from_iter(self.subjects.iter().map(|&account| self.name(account).to_owned()));
        let concerns = match names.len() {
            0 => counted(self.transfers.len(), "transfer"),
            number => format!("{}: {}", counted(number, "account"), enumerate(&names, MOST_NAMED)),
        };
        let findings = self.case.items.iter().filter(|own| matches!(own.item, Evidence::Finding { .. }));
        let findings = Vec::from_iter(findings.map(|own| own.item.label()));
        let patterns = format!(
            "Its transfers form {}: {}.",
            counted(findings.len(), "pattern"),
            enumerate(&findings, MOST_NAMED)
        );
        [format!("This case concerns {concerns}.")]
            .into_iter()
            .chain((!findings.is_empty()).then_some(patterns))
            .collect()
    }

    fn payments_in(&self) -> Vec<String> {
        let (Some(first), Some(last), Some((largest, its_own))) =
            (self.paid_in.first(), self.paid_in.last(), self.payers.first())
        else {
            return Vec::new();
        };
        let sum =
            self.ledger.amounts.as_ref().map(|_| format!(" {}", self.sum(&self.paid_in))).unwrap_or_default();
        let mut sentences = vec![format!(
            "{} {} paid in{sum}, in {}.",
            self.when([first.transfer, last.transfer]),
            counted(self.payers.len(), "account"),
            counted(self.paid_in.chunk_by(|a, b| a.transfer == b.transfer).count(), "transfer")
        )];
        if !self.returned.is_empty() {
            let returned = money(self.returned.values().sum(), self.ledger.common_currency());
            let through = counted(self.returned.len(), "account");
            if returned == self.sum(&self.paid_in) {
                return vec![format!(
                    "Nothing was paid in but this case's own money, of which {returned} came back through {through}."
                )];
            }
            sentences.push(format!(
                "Of that, {returned} was this case's own money, which came back through {through}."
            ));
        }
        if self.payers.len() > 1 && self.ledger.amounts.is_some() && !self.mostly_returns(*largest) {
            sentences.push(format!("The most, {}, came from {}.", self.sum(its_own), self.name(*largest)));
        }
        let paid_by = |is_meant: &dyn Fn(AccountId) -> bool| {
            let payers = self.payers.iter().filter(|(payer, _)| is_meant(*payer));
            let names = Vec::from_iter(payers.clone().map(|(payer, _)| self.name(*payer).to_owned()));
            let payments: Vec<Movement> = payers.flat_map(|(_, own)| own).copied().collect();
            (!names.is_empty()).then(|| (names, self.sum(&payments)))
        };
        let knows_its_customers =
            |payer| self.investigation.service_of(payer).is_some_and(|own| own.kind == ListKind::Service);
        sentences.extend(paid_by(&knows_its_customers).map(|(names, sum)| {
            format!(
                "{sum} came from services, which may know whose money it was: {}.",
                enumerate(&names, MOST_NAMED)
            )
        }));
        sentences.extend(paid_by(&|payer| self.victims.contains(&payer)).map(|(names, sum)| {
            let named = counted(self.victims.len(), "victim");
            match names.len() == self.victims.len() {
                true => format!("The {named} named in this case paid {sum}."),
                false => format!("Of the {named} named in this case, {} paid in, {sum} in all.", names.len()),
            }
        }));
        sentences
    }

    fn outcome(&self, trace: &Trace) -> Vec<String> {
        let outlook = |destination: &Destination| match destination.kind() {
            Some(ListKind::Mixer) => Outlook::Mixer,
            Some(ListKind::Bridge) => Outlook::Bridge,
            Some(_) if destination.may_freeze() => Outlook::Freezable,
            Some(_) => Outlook::ListedService,
            None if trace.request.accounts().any(|own| own == destination.account()) => Outlook::AtSource,
            None => Outlook::Elsewhere,
        };
        let mut by_outlook = std::collections::BTreeMap::<Outlook, Vec<&Destination>>::new();
        trace.destinations.iter().for_each(|own| by_outlook.entry(outlook(own)).or_default().push(own));
        let mut sentences = vec![self.start(trace)];
        if !trace.request.is_backward && trace.destinations.iter().all(|own| own.service.is_none()) {
            sentences.push("None of it reached a known service, such as a listed exchange.".to_owned());
        }
        sentences.extend(by_outlook.iter().map(|(&outlook, group)| self.arrivals(trace, outlook, group)));
        sentences
    }

    fn start(&self, Trace { request, funds, .. }: &Trace) -> String {
        let accounts = Vec::from_iter(request.accounts().filter(|&own| !funds.links_from(own).is_empty()));
        let verb = if request.is_backward { "received" } else { "sent" };
        let who = match accounts[..] {
            _ if request.transfers().next().is_some() => "the transfers in question moved".to_owned(),
            [only] => format!("{} {verb}", self.name(only)),
            _ => format!("{} {verb}", counted(accounts.len(), "account")),
        };
        let singles = hashbrown::HashSet::<_>::from_iter(request.transfers());
        let starts =
            funds.hops.iter().filter(|hop| accounts.contains(&hop.from) || singles.contains(&hop.transfer));
        let starts = starts.map(|hop| hop.transfer);
        let span = starts.clone().min().zip(starts.max());
        let end = if request.is_backward { "back to the start" } else { "to the end" };
        format!(
            "{} {who} {}, which was followed through {} {end} of the {}.",
            span.map_or("In all,".to_owned(), |span| self.when(span.into())),
            money(funds.total, &funds.currency),
            counted(funds.hops.len(), "transfer"),
            if request.period.is_some() { "period" } else { "data" },
        )
    }

    fn arrivals(
        &self,
        Trace { request, funds, .. }: &Trace,
        outlook: Outlook,
        group: &[&Destination],
    ) -> String {
        let sum = |amount: f64| money(amount, &funds.currency);
        let name = |own: &Destination| {
            let name = own.service.as_ref().map_or(self.name(own.account()), |service| &service.name);
            let risks = own.risks.join(" and ");
            match (own.is_listed, risks.is_empty()) {
                (_, true) => name.to_owned(),
                (true, _) => format!("{name}, which is {risks}"),
                (false, _) => format!("{name}, which has wallets {risks}"),
            }
        };
        let number = |noun| counted(group.len(), noun);
        let what = match (outlook, request.is_backward) {
            (Outlook::ListedService, is_backward) => {
                let verb = if is_backward { "came from" } else { "went to" };
                return Vec::from_iter(
                    group.iter().map(|own| format!("{} {verb} {}.", sum(own.amount), name(own))),
                )
                .join(" ");
            }
            (Outlook::Freezable, false) => {
                format!(
                    "reached {}, where it may be possible to freeze it or to learn whose it is",
                    number("service")
                )
            }
            (Outlook::Mixer, false) => {
                format!("went into {}, where nothing can be frozen and the trail ends", number("mixer"))
            }
            (Outlook::Bridge, false) => {
                format!("left for another chain by {}, where nothing can be frozen", number("bridge"))
            }
            (Outlook::AtSource, false) => {
                format!("was last seen back in {}", number("source"))
            }
            (Outlook::Elsewhere, false) => format!("was last seen in {}", number("account")),
            (Outlook::Freezable, true) => {
                format!("came from {}, which may know whose money it was", number("service"))
            }
            (Outlook::Mixer, true) => format!("came out of {}", number("mixer")),
            (Outlook::Bridge, true) => format!("came from another chain by {}", number("bridge")),
            (Outlook::AtSource | Outlook::Elsewhere, true) => {
                format!("was first seen in {}", number("account"))
            }
        };
        let whole: f64 = group.iter().map(|own| own.amount).sum();
        let most = if outlook < Outlook::AtSource { MOST_SERVICES } else { MOST_NAMED };
        let each = match group {
            [only] => name(only),
            _ => enumerate(
                &Vec::from_iter(group.iter().map(|own| format!("{} at {}", sum(own.amount), name(own)))),
                most,
            ),
        };
        format!("{}, or {}, {what}: {each}.", sum(whole), share(whole / funds.total))
    }
}
