//! What one account holds, and how much of it is marked.

use std::collections::VecDeque;

use super::routes::{RouteId, RouteMix, Routes};
use crate::data::AccountId;
use crate::workspace::cases::FundsMethod;

/// One transfer carries at most so many lots with their own routes, or they would multiply at every hub.
const MOST_LOTS_APART: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Lot {
    pub size: f64,
    /// The marked share of it.
    pub share: f64,
    /// Those that its marked money has taken.
    pub routes: RouteMix,
}

impl Lot {
    fn unmarked(size: f64) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn marked(self) -> f64 {
        self.size * self.share
    }

    fn joined(self, other: Self) -> Self {
        let size = self.size + other.size;
        let share =
            if self.share == other.share { self.share } else { (self.marked() + other.marked()) / size };
        let routes = if self.routes == other.routes || other.marked() == 0.0 {
            self.routes
        } else {
            self.routes.mixed_with(other.routes, (self.marked() / (self.marked() + other.marked())) as f32)
        };
        Self { size, share, routes }
    }
}

pub fn marked(lots: impl IntoIterator<Item = Lot>) -> f64 {
    lots.into_iter().map(Lot::marked).sum()
}

/// Oldest first.
#[derive(Default)]
pub struct Holdings(VecDeque<Lot>);

impl Holdings {
    pub fn unmarked(size: f64) -> Self {
        Self(Some(Lot::unmarked(size)).filter(|_| size > 0.0).into_iter().collect())
    }

    pub fn lots(&self) -> impl Iterator<Item = Lot> {
        self.0.iter().copied()
    }

    /// Marks all of it once more, as money that has come by this route.
    pub fn mark(&mut self, route: RouteId) {
        self.0
            .iter_mut()
            .for_each(|lot| *lot = Lot { share: lot.share + 1.0, routes: RouteMix::of(route), ..*lot });
    }

    /// Marks what has no mark yet, as money that has come by this route.
    pub fn mark_the_rest(&mut self, route: RouteId) {
        for lot in self.0.iter_mut().filter(|lot| lot.share < 1.0) {
            let routes = lot.routes.mixed_with(RouteMix::of(route), lot.share as f32);
            *lot = Lot { share: 1.0, routes, ..*lot };
        }
    }

    /// The route of its largest marked part.
    pub fn main_route(&self) -> RouteId {
        let parts = self.lots().flat_map(|lot| {
            lot.routes.parts().map(move |(route, share)| (route, lot.marked() * f64::from(share)))
        });
        parts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(route, _)| route).unwrap_or_default()
    }

    pub fn only_marked(&self) -> Self {
        Self(
            self.lots()
                .filter(|lot| lot.marked() > 0.0)
                .map(|lot| Lot { size: lot.marked(), share: 1.0, ..lot })
                .collect(),
        )
    }

    /// Notes that it has come to an account.
    pub fn arrive_at(&mut self, account: AccountId, routes: &mut Routes) {
        if self.0.len() > MOST_LOTS_APART {
            std::mem::take(self).lots().for_each(|lot| self.push(lot, |last| last.share == lot.share));
        }
        for lot in self.0.iter_mut().filter(|lot| lot.share > 0.0) {
            lot.routes.go_on_to(account, routes);
        }
    }

    /// What it pays beyond its holdings is unmarked.
    pub fn withdraw(&mut self, mut amount: f64) -> Self {
        let mut taken = VecDeque::new();
        while amount > 0.0
            && let Some(lot) = self.0.pop_front()
        {
            taken.push_back(Lot { size: lot.size.min(amount), ..lot });
            if lot.size > amount {
                self.0.push_front(Lot { size: lot.size - amount, ..lot });
            }
            amount -= lot.size;
        }
        taken.extend((amount > 0.0).then_some(Lot::unmarked(amount)));
        Self(taken)
    }

    pub fn withdraw_marked_first(&mut self, mut amount: f64) -> Self {
        let mut taken = VecDeque::new();
        for lot in self.0.iter_mut().filter(|lot| lot.marked() > 0.0) {
            if amount <= 0.0 {
                break;
            }
            let size = lot.marked().min(amount);
            taken.push_back(Lot { size, share: 1.0, ..*lot });
            *lot = Lot { size: lot.size - size, share: (lot.marked() - size) / (lot.size - size), ..*lot };
            amount -= size;
        }
        self.0.retain(|lot| lot.size > 0.0);
        taken.extend(self.withdraw(amount).0);
        Self(taken)
    }

    pub fn deposit(&mut self, more: Self, method: FundsMethod) {
        for lot in more.0 {
            self.push(lot, |last| {
                method == FundsMethod::Proportional || (last.share == lot.share && last.routes == lot.routes)
            });
        }
    }

    fn push(&mut self, lot: Lot, joins: impl Fn(&Lot) -> bool) {
        match self.0.back_mut() {
            Some(last) if joins(last) => *last = last.joined(lot),
            _ => self.0.push_back(lot),
        }
    }
}
