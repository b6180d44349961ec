//! The cases as their history has left them, with their items found in the data.

use std::collections::BTreeMap;

use anyhow::Result;
use hashbrown::{HashMap, HashSet};

use super::ledger_item::LedgerItem;
use crate::data::{AccountId, Dataset, Ledger, Period, RowKey, TransferId, Whereabouts};
use crate::graph::Node;
use crate::workspace::Opened;
use crate::workspace::cases::{CaseChange, CaseEvent, CaseStatus, Evidence, NamedTransfer};

#[derive(Default)]
pub struct Cases {
    /// Case 1 first.
    pub all: Vec<Case>,
    pub events: usize,
    /// The latest case of each.
    by_member: HashMap<LedgerItem, u32>,
}

#[derive(Default)]
pub struct Case {
    pub number: u32,
    pub title: String,
    pub status: CaseStatus,
    pub assignee: String,
    pub items: Vec<CaseItem>,
    pub period: Option<Period>,
    pub history: Vec<CaseEvent>,
    /// The ledger's time when it was closed, from which no alert joins it.
    pub(super) closed_at: Option<f64>,
}

pub struct CaseItem {
    pub item: Evidence,
    /// What it names, or a finding's transfers, as far as the data has them.
    pub members: Vec<LedgerItem>,
    /// The ledger's time when it was added.
    pub(super) since: Option<f64>,
}

pub struct Narrative<'a> {
    pub text: &'a str,
    pub event: &'a CaseEvent,
    /// Whether the case's items or its period have changed since.
    pub is_outdated: bool,
}

impl Evidence {
    pub fn of(data: &Dataset, member: LedgerItem) -> Self {
        let id = member.id(data).to_owned();
        match (member, data.any_ledger()) {
            (LedgerItem::Account(_), _) => Self::Account { id },
            (LedgerItem::Transfer(transfer), Some(ledger)) => Self::Transfer(named(ledger, transfer)),
            _ => Self::Row { id },
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Account { .. } => "account",
            Self::Victim { .. } => "victim",
            Self::Transfer(_) => "transfer",
            Self::Row { .. } => "row",
            Self::Finding { .. } => "finding",
            Self::Trace { .. } => "trace",
        }
    }

    /// Its id, or a few words where it has none.
    pub fn label(&self) -> String {
        match self {
            Self::Account { id }
            | Self::Victim { id }
            | Self::Row { id }
            | Self::Transfer(NamedTransfer { id, .. }) => id.clone(),
            Self::Finding { summary, .. } => summary.clone(),
            Self::Trace { from, method, is_backward } => {
                format!(
                    "{} {}, by {}",
                    if *is_backward { "sources of" } else { "funds of" },
                    from.label(),
                    method.name()
                )
            }
        }
    }

    /// An account is either a suspect or a victim, whichever was said last.
    fn replaces(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Account { id } | Self::Victim { id },
                Self::Account { id: other } | Self::Victim { id: other },
            ) => id == other,
            _ => self == other,
        }
    }

    fn transfers_mut(&mut self) -> &mut [NamedTransfer] {
        match self {
            Self::Transfer(transfer) => std::slice::from_mut(transfer),
            Self::Finding { transfers, .. } => transfers,
            Self::Trace { from, .. } => from.transfers_mut(),
            Self::Account { .. } | Self::Victim { .. } | Self::Row { .. } => &mut [],
        }
    }

    /// The ids that it names, each with its transfer if it is one.
    fn names(&self) -> Vec<(&str, Option<&NamedTransfer>)> {
        match self {
            Self::Account { id } | Self::Victim { id } | Self::Row { id } => vec![(id, None)],
            Self::Transfer(transfer) => vec![(&transfer.id, Some(transfer))],
            Self::Finding { transfers, .. } => {
                transfers.iter().map(|own| (own.id.as_str(), Some(own))).collect()
            }
            Self::Trace { from, .. } => from.names(),
        }
    }
}

pub(super) fn named(ledger: &Ledger, transfer: TransferId) -> NamedTransfer {
    NamedTransfer {
        id: ledger.ids.get(transfer.index()).to_owned(),
        description: ledger.describe(transfer),
        key: ledger.key(transfer),
        digest: Some(ledger.content(transfer).digest(&mut Vec::new())),
    }
}

/// Finds the transfers that a history names, and gives each its present id and key there.
fn find_transfers(
    opened: &Opened,
    ledger: &Ledger,
    history: &mut [CaseEvent],
) -> Result<HashMap<NamedTransfer, TransferId>> {
    let items = history.iter_mut().flat_map(|event| match &mut event.change {
        CaseChange::Add(items) | CaseChange::Remove(items) => &mut items[..],
        _ => &mut [],
    });
    let mut all = Vec::from_iter(items.flat_map(Evidence::transfers_mut));
    let later_keys = if all.is_empty() { BTreeMap::new() } else { opened.workspace.later_keys()? };
    let is_own = |key: &RowKey| Some(key.record()) == ledger.record;
    for transfer in &mut all {
        transfer.key =
            transfer.key.filter(is_own).or(later_keys.get(&transfer.stored_name()).copied()).or(transfer.key);
    }
    let located = ledger.locate(&Vec::from_iter(all.iter().map(|transfer| transfer.key)));
    let keyless = all.iter().zip(&located).filter(|(_, located)| **located == Whereabouts::Unknown);
    let places = ledger.ids.places_of(&keyless.map(|(transfer, _)| transfer.id.as_str()).collect(), 0);

    let mut found = HashMap::new();
    let mut found_keys = BTreeMap::new();
    for (own, located) in all.into_iter().zip(located) {
        let is_same = |&transfer: &TransferId| match own.digest {
            Some(digest) => digest == ledger.content(transfer).digest(&mut Vec::new()),
            None => own.description == ledger.describe(transfer),
        };
        let transfer = match located {
            Whereabouts::At(transfer) => Some(transfer),
            Whereabouts::Gone => None,
            Whereabouts::Unknown => places.get(own.id.as_str()).copied().map(TransferId::new).filter(is_same),
        };
        let Some(transfer) = transfer else { continue };
        found_keys.extend(
            ledger.key(transfer).filter(|&key| own.key != Some(key)).map(|key| (own.stored_name(), key)),
        );
        *own = NamedTransfer { digest: own.digest, ..named(ledger, transfer) };
        found.insert(own.clone(), transfer);
    }
    if !found_keys.is_empty() {
        opened.workspace.save_later_keys(&found_keys)?;
    }
    Ok(found)
}

impl Cases {
    pub fn read(opened: &Opened) -> Result<Self> {
        let mut history = opened.workspace.case_history()?;
        let transfers = opened
            .data
            .any_ledger()
            .map(|ledger| find_transfers(opened, ledger, &mut history))
            .transpose()?;
        let mut cases = Self { events: history.len(), ..Self::default() };
        for event in history {
            cases.all.resize_with(cases.all.len().max(event.case as usize), Case::default);
            if let Some(case) = cases.all.get_mut((event.case as usize).wrapping_sub(1)) {
                case.apply(event);
            }
        }
        cases.find_members(&opened.data, &transfers.unwrap_or_default());
        Ok(cases)
    }

    fn find_members(&mut self, data: &Dataset, transfers: &HashMap<NamedTransfer, TransferId>) {
        let names = self.all.iter().flat_map(|case| &case.items).flat_map(|own| own.item.names());
        let wanted =
            Vec::from_iter(names.filter(|(_, transfer)| transfer.is_none()).map(|(id, _)| id.to_owned()));
        let wanted: HashSet<&str> = wanted.iter().map(String::as_str).collect();
        let accounts =
            data.any_ledger().map(|ledger| ledger.accounts.places_of(&wanted, 0)).unwrap_or_default();
        let rows = if data.ledger().is_none() { data.ids.places_of(&wanted, 0) } else { HashMap::new() };
        for case in &mut self.all {
            for CaseItem { item, members, .. } in &mut case.items {
                let find = |(id, named): (&str, Option<&NamedTransfer>)| match (named, &*item) {
                    (Some(named), _) => transfers.get(named).copied().map(LedgerItem::Transfer),
                    (None, Evidence::Row { .. }) => Some(LedgerItem::Row(Node::new(*rows.get(id)?))),
                    (None, _) => Some(LedgerItem::Account(AccountId::new(*accounts.get(id)?))),
                };
                *members = item.names().into_iter().filter_map(find).collect();
                self.by_member.extend(members.iter().map(|&member| (member, case.number)));
            }
        }
    }

    pub fn get(&self, number: u32) -> Result<&Case> {
        let found = self.all.get((number as usize).wrapping_sub(1));
        found.ok_or_else(|| anyhow::anyhow!("there is no case {number}; `txlens cases DATA` lists them"))
    }

    /// The case that holds a row, or one of a transfer's parties.
    pub fn of_node(&self, data: &Dataset, node: Node) -> Option<u32> {
        let parties = data.transfer_ledger().map(|ledger| ledger.parties(TransferId::of_node(node)));
        let parties =
            parties.into_iter().flat_map(|(sender, receiver)| [sender, receiver]).map(LedgerItem::Account);
        [LedgerItem::of_node(data, node)]
            .into_iter()
            .chain(parties)
            .find_map(|member| self.by_member.get(&member).copied())
    }
}

impl Case {
    fn apply(&mut self, event: CaseEvent) {
        self.number = event.case;
        match &event.change {
            CaseChange::Title(title) => self.title = title.clone(),
            CaseChange::Assignee(assignee) => self.assignee = assignee.clone(),
            CaseChange::Status(status) => {
                self.status = *status;
                self.closed_at = event.ledger_time.filter(|_| *status == CaseStatus::Closed);
            }
            CaseChange::Period(period) => self.period = *period,
            CaseChange::Note(_) | CaseChange::Narrative(_) => {}
            CaseChange::Add(items) => {
                for item in items {
                    match self.items.iter_mut().find(|own| item.replaces(&own.item)) {
                        Some(own) => own.item = item.clone(),
                        None => self.items.push(CaseItem {
                            item: item.clone(),
                            members: Vec::new(),
                            since: event.ledger_time,
                        }),
                    }
                }
            }
            CaseChange::Remove(items) => {
                self.items.retain(|own| !items.iter().any(|item| item.replaces(&own.item)))
            }
        }
        self.history.push(event);
    }

    fn accounts_where(&self, is_wanted: fn(&Evidence) -> bool) -> Vec<AccountId> {
        let members = self.items.iter().filter(|own| is_wanted(&own.item)).flat_map(|own| &own.members);
        members.filter_map(|member| member.account()).collect()
    }

    /// Its accounts that are not victims.
    pub fn suspects(&self) -> Vec<AccountId> {
        self.accounts_where(|item| matches!(item, Evidence::Account { .. }))
    }

    pub fn victims(&self) -> Vec<AccountId> {
        self.accounts_where(|item| matches!(item, Evidence::Victim { .. }))
    }

    /// The analyst's own, if there is one.
    pub fn narrative(&self) -> Option<Narrative<'_>> {
        let mut is_outdated = false;
        for event in self.history.iter().rev() {
            match &event.change {
                CaseChange::Narrative(text) => {
                    return (!text.is_empty()).then_some(Narrative { text, event, is_outdated });
                }
                CaseChange::Add(_) | CaseChange::Remove(_) | CaseChange::Period(_) => is_outdated = true,
                _ => {}
            }
        }
        None
    }

    pub fn notes(&self) -> impl DoubleEndedIterator<Item = (&CaseEvent, &str)> {
        self.history.iter().filter_map(|event| {
            if let CaseChange::Note(text) = &event.change { Some((event, text.as_str())) } else { None }
        })
    }
}

impl CaseChange {
    /// `added 3 accounts`.
    pub fn describe(&self) -> String {
        let items = |items: &[Evidence]| match items {
            [only] => format!("the {} {}", only.kind(), only.label()),
            _ => {
                let mut kinds: Vec<&str> = items.iter().map(Evidence::kind).collect();
                kinds.sort_unstable();
                Vec::from_iter(
                    kinds.chunk_by(|a, b| a == b).map(|alike| crate::text::counted(alike.len(), alike[0])),
                )
                .join(", ")
            }
        };
        match self {
            Self::Title(title) => format!("named it {title:?}"),
            Self::Status(status) => format!("set it to {}", status.name()),
            Self::Assignee(assignee) if assignee.is_empty() => "removed its assignee".to_owned(),
            Self::Assignee(assignee) => format!("assigned it to {assignee}"),
            Self::Note(_) => "wrote a note".to_owned(),
            Self::Period(Some(period)) => format!("limited it to the time {period}"),
            Self::Period(None) => "removed its period".to_owned(),
            Self::Narrative(text) if text.is_empty() => "went back to the drafted narrative".to_owned(),
            Self::Narrative(_) => "wrote the narrative".to_owned(),
            Self::Add(added) => format!("added {}", items(added)),
            Self::Remove(removed) => format!("removed {}", items(removed)),
        }
    }
}
