//! The routes that marked money has taken. Each is an earlier route and one account more, so they share their starts.

use hashbrown::HashMap;

use crate::data::AccountId;

/// The default is the empty route, which all others continue.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RouteId(u32);

/// Money that has been mixed remembers so many of its routes.
const MOST_MIXED: usize = 6;

/// The routes of one lot of marked money, each with its share of it. The heaviest come first, and the rest are forgotten.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RouteMix([(RouteId, f32); MOST_MIXED]);

impl RouteMix {
    pub fn of(route: RouteId) -> Self {
        let mut mix = Self::default();
        mix.0[0] = (route, 1.0);
        mix
    }

    pub fn parts(self) -> impl Iterator<Item = (RouteId, f32)> {
        self.0.into_iter().take_while(|&(_, share)| share > 0.0)
    }

    /// `own_share` is the part of the mixed money that comes from this one.
    pub fn mixed_with(self, other: Self, own_share: f32) -> Self {
        let mut all = Vec::from_iter(self.parts().map(|(route, share)| (route, share * own_share)));
        for (route, share) in other.parts().map(|(route, share)| (route, share * (1.0 - own_share))) {
            match all.iter_mut().find(|(known, _)| *known == route) {
                Some((_, known)) => *known += share,
                None => all.push((route, share)),
            }
        }
        all.retain(|&(_, share)| share > 0.0);
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self(std::array::from_fn(|place| all.get(place).copied().unwrap_or_default()))
    }

    pub fn go_on_to(&mut self, account: AccountId, routes: &mut Routes) {
        for (route, _) in self.0.iter_mut().take_while(|(_, share)| *share > 0.0) {
            *route = routes.extended(*route, account);
        }
    }
}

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
