//! Fan-in, fan-out and gather-scatter: an account deals with many strangers at once, or with several at nearly one amount.

use hashbrown::HashSet;
use rayon::prelude::*;

use super::bursts::{Burst, bursts, bursts_by_amount};
use super::chance::Chance;
use super::edges::{Edge, TransferIndex};
use super::finding::{Finding, PatternKind};
use crate::data::AccountId;

const LEAST_FAN: usize = 5;
/// On each side of a gather-scatter.
const LEAST_SIDE: usize = 2;
/// The most that it counts for to have so many counterparties at all.
const MOST_RARITY: f64 = 4.0;
/// A gather-scatter ranks this much above the fans that it is made of.
const LEAD_OVER_HALVES: f64 = 0.5;
/// More payments than this in one batch are a payment run, such as a first payroll.
const LARGEST_BATCH: f64 = 30.0;

/// An account's dealings on one side with those that it has no routine with.
struct FanSide<'a> {
    kind: PatternKind,
    edges: &'a [Edge],
    /// The first with each counterparty.
    firsts: Vec<Edge>,
}

impl<'a> FanSide<'a> {
    fn new(kind: PatternKind, edges: &'a [Edge]) -> Self {
        let mut side = Self { kind, edges, firsts: Vec::new() };
        if edges.len() >= LEAST_SIDE {
            let mut seen = HashSet::new();
            side.firsts = edges
                .iter()
                .filter(|edge| !edge.is_routine && seen.insert(side.other(edge)))
                .copied()
                .collect();
        }
        side
    }

    fn other(&self, edge: &Edge) -> AccountId {
        if self.kind == PatternKind::FanIn { edge.sender } else { edge.receiver }
    }

    /// All with the counterparties of these, up to a time.
    fn with_repeats(&self, firsts: &[Edge], until: f64) -> Vec<Edge> {
        let others: HashSet<AccountId> = firsts.iter().map(|edge| self.other(edge)).collect();
        let later = &self.edges[self.edges.partition_point(|edge| edge.transfer < firsts[0].transfer)..];
        later
            .iter()
            .take_while(|edge| edge.time <= until)
            .filter(|edge| others.contains(&self.other(edge)))
            .copied()
            .collect()
    }

    fn fan(&self, hub: AccountId, firsts: &[Edge], surprise: f64, chance: &Chance) -> Finding {
        let is_batch = firsts[firsts.len() - 1].time - firsts[0].time < chance.shortest_span();
        let weight = if is_batch && self.kind == PatternKind::FanOut {
            (LARGEST_BATCH / firsts.len() as f64).min(1.0)
        } else {
            1.0
        };
        let edges = self.with_repeats(firsts, firsts[0].time + chance.window);
        Finding::new(self.kind, hub, edges, firsts.len(), weight * weight * surprise)
    }

    fn bursts(&self, least: usize, chance: &Chance) -> Vec<Burst> {
        bursts(&self.firsts, self.firsts.len(), 1.0, least, chance)
    }

    /// The bursts by time and those by amount. One by amount only adds to the surprise of the one by time that it lies in,
    /// if that is strong by itself or is mostly made of it.
    fn fans(&self, chance: &Chance) -> Vec<(Vec<Edge>, f64)> {
        let mut by_time = self.bursts(LEAST_FAN, chance);
        let own_surprises: Vec<f64> = by_time.iter().map(|burst| burst.surprise).collect();
        let mut by_amount = bursts_by_amount(&self.firsts, self.firsts.len(), LEAST_FAN, chance);
        by_amount.retain(|(alike, surprise)| {
            let place = by_time.partition_point(|burst| {
                self.firsts[burst.events.end - 1].transfer < alike[alike.len() - 1].transfer
            });
            let holds = |burst: &&mut Burst| {
                self.firsts[burst.events.start].transfer <= alike[0].transfer
                    && (own_surprises[place] >= surprise / 2.0 || 2 * alike.len() >= burst.events.len())
            };
            let whole = by_time.get_mut(place).filter(holds);
            whole.map(|whole| whole.surprise = whole.surprise.max(*surprise)).is_none()
        });
        by_time
            .into_iter()
            .map(|burst| (self.firsts[burst.events].to_vec(), burst.surprise))
            .chain(by_amount)
            .collect()
    }
}

pub fn find(
    edges: &TransferIndex,
    chance: &Chance,
    is_service: &(impl Fn(AccountId) -> bool + Sync),
    least: f64,
) -> Vec<Finding> {
    let rarity = |side: fn(&TransferIndex, AccountId) -> &[Edge]| {
        let is_busy = |&account: &AccountId| {
            side(edges, account).iter().filter(|edge| !edge.is_routine).nth(LEAST_FAN - 1).is_some()
        };
        let busy = edges.accounts().filter(is_busy).count();
        (edges.accounts().len() as f64 / busy.max(1) as f64).ln().min(MOST_RARITY)
    };
    let rarities = [rarity(TransferIndex::receipts), rarity(TransferIndex::payments)];
    let of_hub = |hub: AccountId| {
        let sides = [
            FanSide::new(PatternKind::FanIn, edges.receipts(hub)),
            FanSide::new(PatternKind::FanOut, edges.payments(hub)),
        ];
        let mut fans = Vec::new();
        for (side, rarity) in sides.iter().zip(rarities).filter(|(side, _)| side.firsts.len() >= LEAST_FAN) {
            let all = side.fans(chance).into_iter().filter(|(_, surprise)| surprise + rarity >= least);
            fans.extend(all.map(|(firsts, surprise)| side.fan(hub, &firsts, surprise + rarity, chance)));
        }
        let mut found = gather_scatters(hub, &sides, rarities[0].min(rarities[1]), chance);
        for whole in found.iter_mut().filter(|whole| f64::from(whole.surprise) >= least) {
            outrank_halves(whole, &fans);
        }
        found.extend(fans);
        found
    };
    let may_be_hub = |&hub: &AccountId| {
        edges.receipts(hub).len() + edges.payments(hub).len() >= LEAST_FAN && !is_service(hub)
    };
    edges.accounts().filter(may_be_hub).flat_map_iter(of_hub).collect()
}

/// A fan that is a large part of a gather-scatter lends it the surprise of its amounts, and is then explained by it.
fn outrank_halves(whole: &mut Finding, fans: &[Finding]) {
    for fan in fans.iter().filter(|fan| 3 * fan.transfers.len() >= whole.transfers.len()) {
        if fan.transfers.iter().all(|transfer| whole.transfers.binary_search(transfer).is_ok()) {
            whole.surprise = whole.surprise.max(fan.surprise + LEAD_OVER_HALVES as f32);
        }
    }
}

/// A burst of receipts, and then one of payments, both within one window.
fn gather_scatters(
    hub: AccountId,
    [receipts, payments]: &[FanSide; 2],
    rarity: f64,
    chance: &Chance,
) -> Vec<Finding> {
    if receipts.firsts.len().min(payments.firsts.len()) < LEAST_SIDE {
        return Vec::new();
    }
    let scatters = payments.bursts(LEAST_SIDE, chance);
    let mut found = Vec::new();
    for gather in receipts.bursts(LEAST_SIDE, chance) {
        let gathered = &receipts.firsts[gather.events.clone()];
        let until = gathered[0].time + chance.window;
        let first = scatters
            .partition_point(|scatter| payments.firsts[scatter.events.start].transfer < gathered[0].transfer);
        let fitting = scatters[first..]
            .iter()
            .take_while(|scatter| payments.firsts[scatter.events.end - 1].time <= until);
        let Some(scatter) = fitting.max_by(|a, b| a.surprise.total_cmp(&b.surprise)) else { continue };
        let scattered = &payments.firsts[scatter.events.clone()];
        let size = gathered.len() + scattered.len();
        let is_in_order = gathered[gathered.len() - 1].transfer < scattered[scattered.len() - 1].transfer;
        if size >= LEAST_FAN && is_in_order && gather.surprise.min(scatter.surprise) >= 0.0 {
            let both =
                [receipts.with_repeats(gathered, until), payments.with_repeats(scattered, until)].concat();
            let surprise = gather.surprise + scatter.surprise + rarity + LEAD_OVER_HALVES;
            found.push(Finding::new(PatternKind::GatherScatter, hub, both, size, surprise));
        }
    }
    found
}
