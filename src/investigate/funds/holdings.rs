//! What one account holds, and how much of it is marked.

use std::collections::VecDeque;

use crate::workspace::cases::FundsMethod;

#[derive(Clone, Copy)]
pub struct Lot {
    pub size: f64,
    /// The marked share of it.
    pub share: f64,
}

pub fn marked(lots: impl IntoIterator<Item = Lot>) -> f64 {
    lots.into_iter().map(|lot| lot.size * lot.share).sum()
}

/// Oldest first.
#[derive(Default)]
pub struct Holdings(VecDeque<Lot>);

impl Holdings {
    pub fn unmarked(size: f64) -> Self {
        Self(Some(Lot { size, share: 0.0 }).filter(|_| size > 0.0).into_iter().collect())
    }

    pub fn lots(&self) -> impl Iterator<Item = Lot> {
        self.0.iter().copied()
    }

    pub fn raise_shares(&mut self, by: f64) {
        self.0.iter_mut().for_each(|lot| lot.share += by);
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
        taken.extend((amount > 0.0).then_some(Lot { size: amount, share: 0.0 }));
        Self(taken)
    }

    pub fn deposit(&mut self, more: Self, method: FundsMethod) {
        for lot in more.0 {
            match self.0.back_mut() {
                Some(last) if last.share == lot.share => last.size += lot.size,
                Some(last) if method == FundsMethod::Proportional => {
                    let size = last.size + lot.size;
                    *last = Lot { size, share: marked([*last, lot]) / size };
                }
                _ => self.0.push_back(lot),
            }
        }
    }
}
