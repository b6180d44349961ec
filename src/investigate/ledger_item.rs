//! Anything that an id can name: an account, a transfer, or a node of a graph.

use anyhow::{Result, anyhow};

use crate::data::{AccountId, Dataset, TransferId, find_id};
use crate::graph::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LedgerItem {
    Account(AccountId),
    Transfer(TransferId),
    Row(Node),
}

impl LedgerItem {
    pub fn of_node(data: &Dataset, node: Node) -> Self {
        match (data.account_ledger(), data.transfer_ledger()) {
            (Some(_), _) => Self::Account(AccountId::of_node(node)),
            (_, Some(_)) => Self::Transfer(TransferId::of_node(node)),
            _ => Self::Row(node),
        }
    }

    /// Where an id names two things, it means the one that is scored, unless `prefers_account`.
    pub fn find(data: &Dataset, id: &str, prefers_account: bool) -> Result<Self> {
        let scored = || data.find(id).map(|node| Self::of_node(data, node));
        let Some(ledger) = data.any_ledger() else { return scored() };
        let account = find_id(&ledger.accounts, ledger.accounts_have_kinds, id)
            .map(|place| Self::Account(AccountId::new(place)));
        let is_exact = matches!(account, Ok(Self::Account(own)) if ledger.accounts.get(own.index()) == id);
        let first = account.clone().ok().filter(|_| prefers_account && is_exact).or_else(|| scored().ok());
        let transfer =
            || find_id(&ledger.ids, false, id).ok().map(|place| Self::Transfer(TransferId::new(place)));
        let found = first.or(account.clone().ok()).or_else(transfer);
        found.ok_or_else(|| {
            anyhow!(
                "{} has no account or transfer with the id {id:?}{}",
                data.name,
                account.err().unwrap_or_default()
            )
        })
    }

    pub fn account(self) -> Option<AccountId> {
        if let Self::Account(account) = self { Some(account) } else { None }
    }

    pub fn transfer(self) -> Option<TransferId> {
        if let Self::Transfer(transfer) = self { Some(transfer) } else { None }
    }

    /// The row that has its score, if it has one.
    pub fn node(self, data: &Dataset) -> Option<Node> {
        match self {
            Self::Account(account) => data.account_ledger().map(|_| account.node()),
            Self::Transfer(transfer) => data.transfer_ledger().map(|_| transfer.node()),
            Self::Row(node) => Some(node),
        }
    }

    pub fn id(self, data: &Dataset) -> &str {
        match (self, data.any_ledger()) {
            (Self::Account(account), Some(ledger)) => ledger.accounts.get(account.index()),
            (Self::Transfer(transfer), Some(ledger)) => ledger.ids.get(transfer.index()),
            (Self::Row(node), _) => data.id(node),
            (_, None) => "",
        }
    }
}
