//! What so many ordinary customers share that it ties none of them together: a shop, an exchange, a carrier's address.

/// More ordinary users than this are a crowd, unless the suspects outnumber them.
const MOST_ORDINARY_USERS: usize = 10;
/// An account that passes money on may have so many.
const MOST_ORDINARY_COUNTERPARTIES: usize = 50;
/// A model flags only some of a gang, so its device has so many ordinary users for each suspect before it is a crowd's.
const ORDINARY_PER_SUSPECT: usize = 4;
/// That allowance ends here, since a carrier's address has many suspects too.
const MOST_IN_ANY_GANG: usize = 50;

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
            Shared::Entity => {
                (ORDINARY_PER_SUSPECT * self.suspects).clamp(MOST_ORDINARY_USERS, MOST_IN_ANY_GANG)
            }
            Shared::Party => MOST_ORDINARY_USERS,
            Shared::Passage => MOST_ORDINARY_COUNTERPARTIES,
        };
        self.ordinary > most.max(self.suspects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_carriers_address_with_much_fraud_is_a_crowds_and_a_gangs_device_is_not() {
        let is_crowd = |suspects, ordinary| Users { suspects, ordinary }.are_crowd(Shared::Entity);
        assert_eq!([is_crowd(113, 417), is_crowd(5, 18), is_crowd(200, 90)], [true, false, false]);
    }
}
