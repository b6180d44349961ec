//! What the ledger says about a case's money: who paid it in, whose it was, and where it went.

use hashbrown::{HashMap, HashSet};

use crate::data::{AccountId, Ledger, Movement, Period, TextColumn, Total, TransferId};
use crate::investigate::Investigation;
use crate::investigate::cases::Case;
use crate::investigate::funds::{Destination, Funds, FundsRequest, Link, Service};
use crate::read::names::is_identifier;
use crate::text::{cut_middle, enumerate};

/// The followed money in one currency and one direction.
pub(super) struct Trace {
    pub request: FundsRequest,
    pub funds: Funds,
    pub destinations: Vec<Destination>,
}

pub struct CaseFacts<'a> {
    pub(super) investigation: &'a Investigation,
    pub(super) ledger: &'a Ledger,
    pub(super) case: &'a Case,
    pub(super) request: FundsRequest,
    /// The case's money.
    pub(super) traces: Vec<Trace>,
    /// Where it has traces in both directions, the backward ones.
    pub(super) back_traces: Vec<Trace>,
    /// Its suspects, and the accounts whose money is followed unless they are victims.
    pub(super) subjects: Vec<AccountId>,
    pub(super) victims: HashSet<AccountId>,
    /// From others than the subjects, to the sources or by the transfers that are sources. Ascending.
    pub(super) paid_in: Vec<Movement<'a>>,
    /// Those who sent them, each with its own, in order of the new money that they brought.
    pub(super) payers: Vec<(AccountId, Vec<Movement<'a>>)>,
    /// For each of them who did, how much of that was the case's own money coming back, in the common currency.
    pub(super) returned: HashMap<AccountId, f64>,
    /// The sources' transfers within the period. Ascending.
    pub(super) transfers: Vec<TransferId>,
    /// The accounts on lists of risks, among the subjects, the payers and all that the money passed. Ascending.
    pub(super) listed: Vec<AccountId>,
}

fn traces_of(investigation: &Investigation, ledger: &Ledger, request: &FundsRequest) -> Vec<Trace> {
    let trace = |funds: Funds| Trace {
        request: request.clone(),
        destinations: funds.destinations(investigation),
        funds,
    };
    request.follow(investigation, ledger).into_iter().map(trace).collect()
}

impl<'a> CaseFacts<'a> {
    /// `None` where the data has no ledger.
    pub fn new(investigation: &'a Investigation, case: &'a Case) -> Option<Self> {
        let ledger = investigation.data().any_ledger()?;
        let (request, backward) = case.funds_requests(investigation);
        let traces = traces_of(investigation, ledger, &request);
        let back_traces = backward.map(|own| traces_of(investigation, ledger, &own)).unwrap_or_default();
        let within = Period::transfers(case.period, ledger);

        let victims = HashSet::from_iter(case.victims());
        let has_paid =
            |&account: &AccountId| traces.iter().any(|own| !own.funds.links_from(account).is_empty());
        let followed = request.accounts().filter(|account| has_paid(account) && !victims.contains(account));
        let mut is_subject = HashSet::new();
        let mut subjects = Vec::from_iter(followed.chain(case.suspects()));
        subjects.retain(|&account| is_subject.insert(account));

        let hosts =
            HashSet::<AccountId>::from_iter(request.accounts().filter(|own| is_subject.contains(own)));
        let singles = HashSet::<TransferId>::from_iter(request.transfers());
        let mut transfers = Vec::from_iter(request.transfers());
        request.accounts().for_each(|account| transfers.extend_from_slice(&ledger.all_transfers_of(account)));
        transfers.retain(|transfer| within.contains(&transfer.index()));
        transfers.sort();
        transfers.dedup();
        let comes_in = |&Movement { transfer, payer, payee, .. }: &Movement| {
            let is_in_question =
                hosts.contains(&payee) || (singles.contains(&transfer) && !ledger.is_pool(payee));
            is_in_question && !is_subject.contains(&payer)
        };
        let paid_in = Vec::from_iter(transfers.iter().flat_map(|&own| ledger.legs_of(own)).filter(comes_in));
        let mut by_payer: HashMap<AccountId, Vec<Movement>> = HashMap::new();
        paid_in.iter().for_each(|&payment| by_payer.entry(payment.payer).or_default().push(payment));

        let common = traces
            .iter()
            .filter(|own| !request.is_backward && own.funds.currency == ledger.common_currency());
        let comes_back = |link: &&Link| {
            hosts.contains(&link.to)
                && !is_subject.contains(&link.from)
                && !request.accounts().any(|own| own == link.from)
        };
        let mut returned: HashMap<AccountId, f64> = HashMap::new();
        for link in common.flat_map(|own| &own.funds.links).filter(comes_back) {
            *returned.entry(link.from).or_default() += link.amount;
        }
        let new_money = |(payer, own): &(AccountId, Vec<Movement>)| {
            let paid: f64 = own.iter().filter_map(Movement::worth).sum();
            paid - returned.get(payer).unwrap_or(&0.0)
        };
        let mut payers = Vec::from_iter(by_payer);
        payers.sort_by(|a, b| new_money(b).total_cmp(&new_money(a)).then(a.0.cmp(&b.0)));

        let links = traces.iter().chain(&back_traces).flat_map(|own| &own.funds.links);
        let passed = links.flat_map(|link| [link.from, link.to]);
        let involved = passed.chain(subjects.iter().copied()).chain(payers.iter().map(|(payer, _)| *payer));
        let mut listed = Vec::from_iter(involved.filter(|&own| investigation.risk_of(own).is_some()));
        listed.sort();
        listed.dedup();
        Some(Self {
            investigation,
            ledger,
            case,
            request,
            traces,
            back_traces,
            subjects,
            victims,
            paid_in,
            payers,
            returned,
            transfers,
            listed,
        })
    }

    /// Those that its money has reached, the one with most first.
    pub fn services(&self) -> Vec<Service> {
        let forward = self.traces.iter().filter(|trace| !trace.request.is_backward);
        let all = forward.flat_map(|trace| &trace.destinations).filter_map(|own| own.service.clone());
        let mut seen = HashSet::new();
        all.filter(|service| seen.insert(service.name.clone())).collect()
    }

    /// The first and the last transfer of its money, which begins with what the victims paid.
    pub(super) fn span(&self) -> Option<[TransferId; 2]> {
        let links = || self.traces.iter().flat_map(|trace| &trace.funds.links);
        let of_victims =
            self.paid_in.iter().filter(|own| self.victims.contains(&own.payer)).map(|own| own.transfer);
        let first =
            links().map(|link| link.first).chain(of_victims).min().or(self.transfers.first().copied())?;
        Some([first, links().map(|link| link.last).max().or(self.transfers.last().copied())?])
    }

    pub(super) fn id(&self, account: AccountId) -> &'a str {
        self.ledger.accounts.get(account.index())
    }

    pub(super) fn name(&self, account: AccountId) -> &'a str {
        self.investigation.account_name(self.ledger, account)
    }

    /// Its name with its id, for a reader who must look it up.
    pub(super) fn full_name(&self, account: AccountId) -> String {
        let id = self.id(account);
        let name = self.investigation.holder_name(account);
        name.map_or(id.to_owned(), |name| format!("{name} ({id})"))
    }

    /// `Eve is on the list sanctions`.
    pub(super) fn risk(&self, account: AccountId) -> String {
        format!("{} is {}", self.full_name(account), self.investigation.risk_of(account).unwrap_or_default())
    }

    /// `a → b → c`, the way that the money moved.
    pub(super) fn route(&self, trace: &Trace, accounts: &[AccountId]) -> String {
        let mut ids = Vec::from_iter(accounts.iter().map(|&account| cut_middle(self.id(account), 11)));
        if trace.request.is_backward {
            ids.reverse();
        }
        ids.join(" → ")
    }

    /// The columns by which others know a transfer, such as that of its hash.
    fn id_columns(&self) -> impl Iterator<Item = &'a TextColumn> {
        self.ledger.details.iter().filter(|detail| is_identifier(&detail.name))
    }

    /// A sentence that says what [`Self::ids_of`] gives, where that is not plain.
    pub(super) fn about_ids(&self) -> String {
        let names = Vec::from_iter(self.id_columns().map(|column| column.name.clone()));
        let about = format!(" Each transfer is given with its {}.", enumerate(&names, names.len()));
        if names.len() > 1 { about } else { String::new() }
    }

    pub(super) fn ids_of(&self, transfer: TransferId) -> String {
        let own = self.ledger.ids.get(transfer.index());
        let others = self.id_columns().map(|column| column.values.get(transfer.index()));
        let mut ids = Vec::from_iter(others.filter(|id| !id.is_empty()));
        if ids.is_empty() || !(Ledger::is_content_id(own) || ids.contains(&own)) {
            ids.insert(0, own);
        }
        ids.join(" ")
    }

    /// Whether most of what it paid in was the case's own money. A victim may have had a little back.
    pub(super) fn mostly_returns(&self, account: AccountId) -> bool {
        let Some(returned) = self.returned.get(&account) else { return false };
        let own = self.payers.iter().filter(|(payer, _)| *payer == account).flat_map(|(_, own)| own);
        2.0 * returned > own.filter_map(Movement::worth).sum()
    }

    /// Its role in the case, and what else is known of it.
    pub(super) fn standing(&self, account: AccountId) -> String {
        let role = match (self.victims.contains(&account), self.subjects.contains(&account)) {
            (true, _) => "victim",
            (_, true) => "subject",
            _ if self.mostly_returns(account) => "passes this case's money on",
            _ => "",
        };
        let known = self.investigation.known_as(account);
        Vec::from_iter([role, &known].into_iter().filter(|part| !part.is_empty())).join(", ")
    }

    pub(super) fn time(&self, transfer: TransferId) -> String {
        self.ledger.show_time(transfer).unwrap_or_default()
    }

    pub(super) fn day(&self, transfer: TransferId) -> Option<String> {
        Some(self.ledger.clock().show_day(self.ledger.time(transfer)?))
    }

    /// `2024-03-01 to 2024-03-10`, or one day. Empty where the ledger has no times.
    pub(super) fn days(&self, [first, last]: [TransferId; 2]) -> String {
        let mut days = Vec::from_iter([first, last].into_iter().filter_map(|transfer| self.day(transfer)));
        days.dedup();
        days.join(" to ")
    }

    /// The start of a sentence about these transfers.
    pub(super) fn when(&self, span: [TransferId; 2]) -> String {
        match self.days(span) {
            days if days.is_empty() => "In all,".to_owned(),
            days if days.contains(" to ") => format!("From {days},"),
            day => format!("On {day},"),
        }
    }

    pub(super) fn sum(&self, movements: &[Movement]) -> String {
        Total::from_iter(movements.iter().copied()).rounded_to_cents().to_string()
    }
}
