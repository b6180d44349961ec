//! What so many ordinary customers share that it ties none of them together: a shop, an exchange, a carrier's address.

/// More ordinary users than this are a crowd, unless the suspects outnumber them.
const MOST_ORDINARY_USERS: usize = 10;
/// An account that passes money on may have so many.
const MOST_ORDINARY_COUNTERPARTIES: usize = 50;
/// A model flags only some of a gang, so its device has so many ordinary users for each suspect before it is a crowd's.
const ORDINARY_PER_SUSPECT: usize = 4;

/// What is shared, which decides how many may share it.
#[derive(Clone, Copy)]
pub enum Shared {
    /// A card, a device or the like.
    Entity,
    /// An account that they pay, or are paid by.
    Party,
    /// An account that money goes through.
    Passage,
}

/// Those who use an entity, or who deal with an account.
#[derive(Clone, Copy)]
pub struct Users {
    pub suspects: usize,
    pub ordinary: usize,
}

impl Users {
    pub fn are_crowd(self, shared: Shared) -> bool {
        let most = match shared {
            Shared::Entity => MOST_ORDINARY_USERS.max(ORDINARY_PER_SUSPECT * self.suspects),
            Shared::Party => MOST_ORDINARY_USERS.max(self.suspects),
            Shared::Passage => MOST_ORDINARY_COUNTERPARTIES.max(self.suspects),
        };
        self.ordinary > most
    }
}
