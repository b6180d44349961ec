//! The links of some funds as the rows of a tree.

use hashbrown::HashSet;

use super::outcome::{Funds, Link};
use crate::data::AccountId;

#[derive(Clone, Copy)]
pub struct Branch {
    pub account: AccountId,
    /// `None` at a root.
    pub link: Option<Link>,
    /// That of the link; at a root, all that leaves it.
    pub amount: f64,
    pub depth: usize,
    /// Bit k says that the ancestor k levels up is not its parent's last child.
    pub continues: u64,
    /// Whether the account's own branches belong here. Otherwise more of its money came by another route.
    pub is_main: bool,
    pub has_branches: bool,
}

impl Funds {
    /// From the top down. `shows` says which links to list, and is asked only of those whose start is listed.
    pub fn branches(&self, shows: impl Fn(&Link) -> bool) -> Vec<Branch> {
        let branch = |account: AccountId, link: Option<Link>, depth: usize, continues: u64| {
            let is_main = link.is_none_or(|link| self.is_main(&link));
            let onward = self.links_from(account);
            let amount = link.map_or_else(|| onward.iter().map(|link| link.amount).sum(), |link| link.amount);
            Branch {
                account,
                link,
                amount,
                depth,
                continues,
                is_main,
                has_branches: is_main && !onward.is_empty(),
            }
        };
        let mut pending: Vec<Branch> = self.roots.iter().map(|&root| branch(root, None, 0, 0)).collect();
        pending.sort_by(|a, b| a.amount.total_cmp(&b.amount));
        let mut rows = Vec::new();
        while let Some(row) = pending.pop() {
            rows.push(row);
            let shown = self.links_from(row.account).iter().filter(|link| row.has_branches && shows(link));
            let child = |(index, link): (usize, &Link)| {
                branch(link.to, Some(*link), row.depth + 1, row.continues << 1 | u64::from(index > 0))
            };
            pending.extend(shown.rev().enumerate().map(child));
        }
        rows
    }

    /// All links between the accounts of these branches, the largest first.
    pub fn links_among(&self, branches: &[Branch]) -> Vec<Link> {
        let listed = HashSet::<AccountId>::from_iter(branches.iter().map(|branch| branch.account));
        let all = listed.iter().flat_map(|&account| self.links_from(account));
        let mut links = Vec::from_iter(all.filter(|link| listed.contains(&link.to)).copied());
        links.sort_by(|a, b| b.amount.total_cmp(&a.amount).then((a.from, a.to).cmp(&(b.from, b.to))));
        links
    }

    /// The accounts that must be listed to show the routes to these places.
    pub fn on_routes_to(&self, places: impl IntoIterator<Item = AccountId>) -> HashSet<AccountId> {
        let on_routes: HashSet<AccountId> =
            places.into_iter().flat_map(|place| self.route_to(place)).collect();
        on_routes.into_iter().flat_map(|account| self.path_in_tree(account)).collect()
    }
}
