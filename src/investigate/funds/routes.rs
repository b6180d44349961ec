//! The routes that marked money has taken. Each is an earlier route and one account more, so they share their starts.

use hashbrown::HashMap;

use crate::data::AccountId;

/// The default is the empty route, which unmarked money has.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RouteId(u32);

pub struct Routes {
    /// For each route, the one that it continues and its last account.
    steps: Vec<(RouteId, AccountId)>,
    ids: HashMap<(RouteId, AccountId), RouteId>,
}

impl Default for Routes {
    fn default() -> Self {
        Self { steps: vec![Default::default()], ids: HashMap::new() }
    }
}

impl Routes {
    pub fn extended(&mut self, route: RouteId, account: AccountId) -> RouteId {
        *self.ids.entry((route, account)).or_insert_with(|| {
            self.steps.push((route, account));
            RouteId(self.steps.len() as u32 - 1)
        })
    }

    /// From the start on. A detour that came back to an account on the way is left out.
    pub fn accounts(&self, mut route: RouteId) -> Vec<AccountId> {
        let mut backwards = Vec::new();
        let mut places: HashMap<AccountId, usize> = HashMap::new();
        while route != RouteId::default() {
            let (earlier, account) = self.steps[route.0 as usize];
            route = earlier;
            match places.get(&account) {
                Some(&place) => backwards.drain(place + 1..).for_each(|passed| _ = places.remove(&passed)),
                None => {
                    places.insert(account, backwards.len());
                    backwards.push(account);
                }
            }
        }
        backwards.reverse();
        backwards
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_leaves_out_a_detour() {
        let mut routes = Routes::default();
        let end = [1, 2, 3, 4, 2, 5]
            .map(AccountId)
            .into_iter()
            .fold(RouteId::default(), |route, next| routes.extended(route, next));
        assert_eq!(routes.accounts(end), [1, 2, 5].map(AccountId));
    }
}
