//! What the ledger says about a case: who paid in, which transfers matter, and where the money went.

use hashbrown::{HashMap, HashSet};

use crate::data::{AccountId, Ledger, Movement, Total, TransferId};
use crate::investigate::Investigation;
use crate::investigate::cases::Case;
use crate::investigate::funds::{Funds, FundsRequest, FundsStart, Link, follow};
use crate::workspace::cases::{Evidence, FundsMethod};

pub struct CaseTrace {
    pub title: String,
    pub request: FundsRequest,
    pub funds: Vec<Funds>,
}

pub struct CaseFacts<'a> {
    pub investigation: &'a Investigation,
    pub ledger: &'a Ledger,
    pub suspects: Vec<AccountId>,
    pub victims: HashSet<AccountId>,
    /// From outside to the suspects; or where there are none, the case's own transfers. Ascending.
    pub paid_in: Vec<Movement<'a>>,
    /// Those who sent them, each with its own, in order of the new money that they brought.
    pub payers: Vec<(AccountId, Vec<Movement<'a>>)>,
    /// For each of them who did, how much of that was the case's own money coming back, in the common currency.
    pub returned: HashMap<AccountId, f64>,
    /// The suspects' and the case's own. Ascending.
    pub transfers: Vec<TransferId>,
    /// That of all members, and then those that were added to the case and differ from it.
    pub traces: Vec<CaseTrace>,
}

/// Whether a trace that was added to a case says what the case's own does.
fn repeats_own(added: &FundsRequest, own: &FundsRequest) -> bool {
    let start = if let FundsStart::Account(account) = added.start {
        FundsStart::Group(vec![account])
    } else {
        added.start.clone()
    };
    FundsRequest { start, ..added.clone() } == *own
}

impl<'a> CaseFacts<'a> {
    pub fn new(investigation: &'a Investigation, ledger: &'a Ledger, case: &Case) -> Self {
        let suspects = case.suspects();
        let own = case.transfers(investigation);
        let is_suspect: HashSet<AccountId> = suspects.iter().copied().collect();
        let mut transfers = own.clone();
        suspects.iter().for_each(|&account| transfers.extend_from_slice(&ledger.all_transfers_of(account)));
        transfers.sort();
        transfers.dedup();
        let comes_in = |&Movement { payer, payee, .. }: &Movement| match suspects.is_empty() {
            true => !ledger.is_pool(payee),
            false => is_suspect.contains(&payee) && !is_suspect.contains(&payer),
        };
        let legs = transfers.iter().flat_map(|&transfer| ledger.legs_of(transfer));
        let paid_in: Vec<Movement> = legs.filter(comes_in).collect();
        let mut by_payer: HashMap<AccountId, Vec<Movement>> = HashMap::new();
        paid_in.iter().for_each(|&payment| by_payer.entry(payment.payer).or_default().push(payment));

        let start = if suspects.is_empty() {
            FundsStart::Transfers(own)
        } else {
            FundsStart::Group(suspects.clone())
        };
        let mut requests = vec![(
            "Where the money came to rest".to_owned(),
            FundsRequest { start, method: FundsMethod::Fifo, is_backward: false },
        )];
        for added in &case.items {
            if let (Evidence::Trace { method, is_backward, .. }, &[member]) =
                (&added.item, &added.members[..])
                && let Ok(request) = FundsRequest::from_item(member, *method, *is_backward)
                && !repeats_own(&request, &requests[0].1)
            {
                requests.push((format!("Trace: {}", added.item.label()), request));
            }
        }
        let traced = |(title, request): (String, FundsRequest)| CaseTrace {
            title,
            funds: follow(ledger, &request, |account| investigation.is_service(account)),
            request,
        };
        let traces: Vec<CaseTrace> = requests.into_iter().map(traced).collect();

        let common = traces[0].funds.iter().filter(|funds| funds.currency == ledger.common_currency());
        let comes_back = |link: &&Link| is_suspect.contains(&link.to) && !is_suspect.contains(&link.from);
        let mut returned: HashMap<AccountId, f64> = HashMap::new();
        for link in common.flat_map(|funds| &funds.links).filter(comes_back) {
            *returned.entry(link.from).or_default() += link.amount;
        }
        let new_money = |(payer, own): &(AccountId, Vec<Movement>)| {
            let paid: f64 = own.iter().filter_map(Movement::worth).sum();
            paid - returned.get(payer).unwrap_or(&0.0)
        };
        let mut payers = Vec::from_iter(by_payer);
        payers.sort_by(|a, b| new_money(b).total_cmp(&new_money(a)).then(a.0.cmp(&b.0)));
        Self {
            investigation,
            ledger,
            suspects,
            victims: case.victims().into_iter().collect(),
            paid_in,
            payers,
            returned,
            transfers,
            traces,
        }
    }

    pub fn name(&self, account: AccountId) -> &'a str {
        self.investigation.account_name(self.ledger, account)
    }

    /// Its name with its id, for a reader who must look it up.
    pub fn full_name(&self, account: AccountId) -> String {
        let id = self.ledger.accounts.get(account.index());
        self.investigation.holder_name(account).map_or(id.to_owned(), |name| format!("{name} ({id})"))
    }

    /// The transfers by which the case's money may have entered a service. Ascending.
    pub fn deposits(&self) -> Vec<TransferId> {
        let links = self.traces[0]
            .funds
            .iter()
            .flat_map(|funds| &funds.links)
            .filter(|link| self.investigation.is_service(link.to));
        let of_link = |link: &Link| {
            let is_on_link = |payment: &Movement| {
                (link.first..=link.last).contains(&payment.transfer) && payment.payee == link.to
            };
            let payments = self.ledger.movements_of(link.from).filter(is_on_link);
            Vec::from_iter(payments.map(|payment| payment.transfer))
        };
        let mut deposits: Vec<TransferId> = links.flat_map(of_link).collect();
        deposits.sort();
        deposits.dedup();
        deposits
    }

    /// Whether most of what it paid in was the case's own money. A victim may have had a little back.
    pub fn mostly_returns(&self, account: AccountId) -> bool {
        let Some(returned) = self.returned.get(&account) else { return false };
        let own = self.payers.iter().filter(|(payer, _)| *payer == account).flat_map(|(_, own)| own);
        2.0 * returned > own.filter_map(Movement::worth).sum()
    }

    /// Its role in the case, and what else is known of it.
    pub fn standing(&self, account: AccountId) -> String {
        let role = match (self.victims.contains(&account), self.suspects.contains(&account)) {
            (true, _) => "victim",
            (_, true) => "in this case",
            _ if self.mostly_returns(account) => "passes this case's money on",
            _ => "",
        };
        let known = self.investigation.account_standing(account);
        Vec::from_iter([role, &known].into_iter().filter(|part| !part.is_empty())).join(", ")
    }

    pub fn time(&self, transfer: TransferId) -> String {
        self.ledger.show_time(transfer).unwrap_or_default()
    }

    pub fn day(&self, transfer: TransferId) -> Option<String> {
        Some(self.ledger.clock().show_day(self.ledger.time(transfer)?))
    }

    pub fn sum(&self, movements: &[Movement]) -> String {
        Total::from_iter(movements.iter().copied()).to_cents().to_string()
    }

    pub fn total(&self, transfers: &[TransferId]) -> String {
        self.ledger.volume(transfers.iter().copied()).to_cents().to_string()
    }
}
