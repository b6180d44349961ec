//! Things and links as they are shown.

use super::links::Link;
use super::{GraphReader, Tally, Thing, Way};
use crate::data::{EntityValue, Ledger, Total};
use crate::investigate::entities::{filter_for, filter_for_account};
use crate::text::{count, counted, fitted_amount, rounded_sum};

const AMOUNT_WIDTH: usize = 5;

#[derive(Clone, Debug)]
pub struct Summary {
    pub thing: Thing,
    /// `device`.
    pub noun: String,
    pub name: String,
    pub tally: Tally,
    /// `None` for a transfer, and for a node of a graph.
    pub entity: Option<EntityValue>,
    /// Lists its rows in the queue.
    pub filter: Option<String>,
    /// What its users are called: `customer`.
    pub user_noun: String,
    /// `14 customers · 31 payments, 9 known fraud, 3 open alerts`.
    pub facts: String,
}

#[derive(Clone, Debug)]
pub struct LinkSummary {
    pub way: Way,
    pub transfers: usize,
    /// Its money in the common currency.
    pub size: Option<f64>,
    /// `812 EUR`, for what went out and for what came in; empty where nothing did.
    pub sums: [String; 2],
    /// The times of its first and its last transfer.
    pub times: Option<(f64, f64)>,
    /// `812`, or `×3`, in a few cells.
    pub label: String,
    /// `paid 812 EUR in 3 payments, from 2024-03-01 to 2024-03-09`.
    pub sentence: String,
}

impl GraphReader<'_> {
    pub(super) fn summary(&self, thing: Thing) -> Summary {
        let (investigation, data) = (self.investigation, self.data());
        let words = investigation.vocabulary();
        let tally = self.tally(thing);
        let (noun, name, entity) = match (thing, self.ledger) {
            (Thing::Account(account), Some(ledger)) => {
                let has_sent = || {
                    ledger.transfers_of(account).first().is_some_and(|&own| ledger.parties(own).0 == account)
                };
                let noun = match () {
                    _ if self.money_moves_on => "account",
                    _ if has_sent() => &words.sender,
                    _ => &words.receiver,
                };
                let name =
                    investigation.holder_name(account).map(|_| investigation.account_name(ledger, account));
                let entity = EntityValue::of_account(ledger, account);
                (noun, name.unwrap_or(ledger.written_id(account)).to_owned(), Some(entity))
            }
            (Thing::Transfer(transfer), Some(ledger)) => {
                (words.transfer, ledger.ids.get(transfer.index()).to_owned(), None)
            }
            (Thing::Value { kind, .. }, _) if let Some(entity) = self.value_of(thing) => {
                (self.kinds[kind].noun.as_str(), entity.value.clone(), Some(entity))
            }
            _ => (
                data.row_kind().noun(),
                thing.node(data).map_or("", |node| investigation.name_of(node)).to_owned(),
                None,
            ),
        };
        let is_paid = self.money_moves_on && matches!(thing, Thing::Account(_));
        let user_noun = if is_paid { "payer".to_owned() } else { words.sender.clone() };
        let facts = self.facts(thing, &tally, &user_noun, words.transfer);
        let filter = entity.as_ref().and_then(|entity| self.filter_for(thing, entity));
        Summary { thing, noun: noun.to_owned(), name, tally, entity, filter, user_noun, facts }
    }

    fn filter_for(&self, thing: Thing, entity: &EntityValue) -> Option<String> {
        match thing {
            Thing::Account(account) => filter_for_account(self.investigation, account),
            _ => filter_for(self.investigation, &entity.kind, *self.all_transfers_of(thing).first()?),
        }
    }

    fn facts(&self, thing: Thing, tally: &Tally, user_noun: &str, transfer_noun: &str) -> String {
        let data = self.data();
        let mut facts = Vec::new();
        match (thing, self.ledger) {
            (Thing::Row(node), _) => {
                let graph = data.graph_of(self.filter.relation);
                let [senders, receivers] =
                    [graph.incoming(), graph.outgoing()].map(|side| side.of(node).len());
                facts.push(match graph.is_undirected() {
                    true => counted(senders, "neighbour"),
                    false => format!("{} in, {} out", count(senders), count(receivers)),
                });
            }
            (Thing::Transfer(transfer), Some(ledger)) => facts.push(ledger.describe(transfer)),
            _ => {
                facts.extend((tally.users > 0).then(|| counted(tally.users, user_noun)));
                facts.push(counted(tally.transfers, transfer_noun));
            }
        }
        match thing.node(data) {
            Some(node) => facts.push(self.investigation.standing(node)),
            None => {
                facts.extend((tally.frauds > 0).then(|| format!("{} known fraud", count(tally.frauds))));
                facts.extend((tally.open_alerts > 0).then(|| counted(tally.open_alerts, "open alert")));
            }
        }
        facts.join(" · ")
    }

    /// `from` is its near end.
    pub(super) fn link_summary(&self, from: Thing, link: &Link) -> LinkSummary {
        let amount = |size: f64| fitted_amount(rounded_sum(size), AMOUNT_WIDTH);
        let mut summary = LinkSummary {
            way: link.way,
            transfers: link.transfers.len(),
            size: link.size,
            sums: Default::default(),
            times: None,
            label: link.size.map(amount).unwrap_or_default(),
            sentence: String::new(),
        };
        let Some(ledger) = self.ledger else {
            summary.sentence =
                link.size.map(|size| format!("amount {}", crate::text::number(size))).unwrap_or_default();
            return summary;
        };
        let mut times = link.transfers.iter().filter_map(|&transfer| ledger.time(transfer));
        summary.times = times.next().map(|first| (first, times.next_back().unwrap_or(first)));
        let totals =
            [(from, link.other), (link.other, from)].map(|(payer, payee)| paid(ledger, link, payer, payee));
        summary.sums = totals
            .clone()
            .map(|total| if total == Total::default() { String::new() } else { total.rounded().to_string() });
        // The sums of two ways or of two currencies make no one figure.
        summary.label = match totals
            .each_ref()
            .map(|total| total.in_one_currency().filter(|_| *total != Total::default()))
        {
            [Some((currency, sum)), None] | [None, Some((currency, sum))]
                if link.way != Way::Both && currency == ledger.common_currency() =>
            {
                amount(sum)
            }
            _ if link.transfers.len() > 1 => format!("×{}", count(link.transfers.len())),
            _ => String::new(),
        };
        if !matches!(from, Thing::Transfer(_)) {
            summary.sentence = self.sentence(&summary, link, ledger);
        }
        summary
    }

    /// Its subject is the link's other end.
    fn sentence(&self, summary: &LinkSummary, link: &Link, ledger: &Ledger) -> String {
        let mut transfers = counted(summary.transfers, self.investigation.vocabulary().transfer);
        let failed = link.transfers.iter().filter(|&&transfer| ledger.has_failed(transfer)).count();
        if failed > 0 {
            transfers += &format!(" ({} failed)", count(failed));
        }
        let sums = ["got", "paid"].into_iter().zip(&summary.sums).filter(|(_, sum)| !sum.is_empty());
        let sums = Vec::from_iter(sums.map(|(verb, sum)| format!("{verb} {sum}"))).join(" and ");
        let what = match link.way {
            Way::Neither => format!("together on {transfers}"),
            _ if sums.is_empty() => transfers,
            _ => format!("{sums} in {transfers}"),
        };
        match summary.times.map(|(first, last)| [first, last].map(|time| ledger.clock().show_day(time))) {
            Some([first, last]) if first == last => format!("{what}, on {first}"),
            Some([first, last]) => format!("{what}, from {first} to {last}"),
            None => what,
        }
    }
}

fn paid(ledger: &Ledger, link: &Link, payer: Thing, payee: Thing) -> Total {
    let legs = link.transfers.iter().flat_map(|&transfer| ledger.legs_of(transfer));
    legs.filter(|leg| (Thing::Account(leg.payer), Thing::Account(leg.payee)) == (payer, payee)).collect()
}
