//! What is to be followed.

use anyhow::{Context, Result, bail, ensure};

use crate::data::{AccountId, Dataset, Ledger, TransferId};
use crate::investigate::ledger_item::LedgerItem;
use crate::workspace::cases::FundsMethod;

#[derive(Clone, Debug, PartialEq)]
pub enum FundsStart {
    /// All that it sends, or backwards all that it receives.
    Account(AccountId),
    /// The same for several, but money that one has from another, or has got back, counts only once when it moves on.
    Group(Vec<AccountId>),
    Transfers(Vec<TransferId>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FundsRequest {
    pub start: FundsStart,
    pub method: FundsMethod,
    pub is_backward: bool,
}

impl FundsRequest {
    pub fn from_item(member: LedgerItem, method: FundsMethod, is_backward: bool) -> Result<Self> {
        let start = match member {
            LedgerItem::Account(account) => FundsStart::Account(account),
            LedgerItem::Transfer(transfer) => FundsStart::Transfers(vec![transfer]),
            LedgerItem::Row(_) => bail!(
                "funds are followed from an account or a transfer of a ledger, and this is a node of a graph"
            ),
        };
        Ok(Self { start, method, is_backward })
    }

    /// `oldest receipts first (fifo)`.
    pub fn method_in_words(&self) -> &'static str {
        match self.method {
            FundsMethod::Fifo => "each account pays its oldest receipts first (fifo)",
            FundsMethod::Proportional => {
                "each account pays the same share of all that it holds (proportional)"
            }
        }
    }
}

/// The ledger on which funds can be followed.
pub fn ledger_of(data: &Dataset) -> Result<&Ledger> {
    let ledger = data.any_ledger().with_context(|| {
        format!("{} is a graph without transfers, so it has no funds to follow", data.name)
    })?;
    ensure!(
        ledger.amounts.is_some(),
        "the transfers of {} have no amounts; --amount COLUMN names them",
        data.name
    );
    Ok(ledger)
}
