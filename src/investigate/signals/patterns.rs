//! A ledger's findings, the rows that belong to each, and those that they raise alerts on.

use hashbrown::HashMap;

use crate::data::{AccountId, Dataset, Label, Ledger, TransferId};
use crate::features::patterns::{Finding, Findings, PatternKind};
use crate::graph::Node;

/// A larger crowd around one account is its victims or its customers, and then only the centre is raised.
const MOST_RAISED: usize = 50;
/// Where there are labels, findings must not drown the model's alerts. They then raise theirs, from the most unusual down,
/// until so many rows have one; or one row in so many, if that is more.
const BUDGET: (usize, usize) = (1000, 100);

#[derive(Default)]
pub struct Patterns {
    pub findings: Findings,
    /// The digest of the data in which they were found.
    pub searched: Option<u64>,
    /// The places of their findings, ascending.
    by_account: HashMap<AccountId, Vec<u32>>,
    by_transfer: HashMap<TransferId, Vec<u32>>,
    /// For each raised row, the place of the best finding that raises it.
    pub(super) raised: HashMap<Node, u32>,
    raises_alerts: Vec<bool>,
}

impl Patterns {
    pub fn new(findings: Findings, data: &Dataset, searched: Option<u64>) -> Self {
        let mut patterns = Self::default();
        let has_labels = data.count(Label::FRAUD) > 0;
        let budget = if has_labels { BUDGET.0.max(data.node_count() / BUDGET.1) } else { usize::MAX };
        // Between cards and shops, a fan is a busy day. A model, or the ranking of transfers by behaviour, judges
        // those far better.
        let has_better_judge = has_labels || data.transfer_ledger().is_some();
        let fans_are_shopping =
            has_better_judge && data.any_ledger().is_some_and(|ledger| !ledger.money_moves_on());
        let mut spent = 0;
        for (place, finding) in (0..).zip(&findings.all) {
            finding
                .accounts
                .iter()
                .for_each(|&account| patterns.by_account.entry(account).or_default().push(place));
            finding
                .transfers
                .iter()
                .for_each(|&transfer| patterns.by_transfer.entry(transfer).or_default().push(place));
            let is_fan =
                matches!(finding.kind, PatternKind::FanIn | PatternKind::FanOut | PatternKind::GatherScatter);
            let is_shopping = fans_are_shopping && is_fan;
            let may_raise = finding.surprise >= findings.unusual_from && spent < budget && !is_shopping;
            let raised = data
                .ledger()
                .filter(|_| may_raise)
                .map(|ledger| raised_by(finding, data, ledger))
                .unwrap_or_default();
            patterns.raises_alerts.push(!raised.is_empty());
            for node in raised {
                if patterns.raised.try_insert(node, place).is_ok() && !data.labels.is_stated(node) {
                    spent += 1;
                }
            }
        }
        Self { findings, searched, ..patterns }
    }

    /// For a ledger with the same accounts, whose transfers have the numbers that `renumber` gives. A finding that has lost
    /// one is left out. `None` if no finding has changed.
    pub fn renumbered(
        &self,
        data: &Dataset,
        renumber: impl Fn(TransferId) -> Option<TransferId>,
    ) -> Option<Self> {
        if self.by_transfer.keys().all(|&transfer| renumber(transfer) == Some(transfer)) {
            return None;
        }
        let moved = |finding: &Finding| {
            let mut transfers =
                finding.transfers.iter().copied().map(&renumber).collect::<Option<Vec<_>>>()?;
            transfers.sort_unstable();
            Some(Finding { transfers, ..finding.clone() })
        };
        let findings = Findings {
            all: self.findings.all.iter().filter_map(moved).collect(),
            settings: self.findings.settings.clone(),
            ..self.findings
        };
        Some(Self::new(findings, data, self.searched))
    }

    pub fn raises_alerts(&self, place: usize) -> bool {
        self.raises_alerts[place]
    }

    /// The place of the finding that raises a row.
    pub fn raising(&self, node: Node) -> Option<u32> {
        self.raised.get(&node).copied()
    }

    pub fn places_of_account(&self, account: AccountId) -> &[u32] {
        self.by_account.get(&account).map_or(&[], Vec::as_slice)
    }

    pub fn places_of(&self, data: &Dataset, node: Node) -> &[u32] {
        match (data.account_ledger(), data.transfer_ledger()) {
            (Some(_), _) => self.places_of_account(AccountId::of_node(node)),
            (_, Some(_)) => self.by_transfer.get(&TransferId::of_node(node)).map_or(&[], Vec::as_slice),
            _ => &[],
        }
    }

    /// The most unusual first.
    pub fn of(&self, data: &Dataset, node: Node) -> impl Iterator<Item = &Finding> {
        self.places_of(data, node).iter().map(|&place| &self.findings.all[place as usize])
    }

    /// A score for each row, for want of a model: a half or more where it is raised, and higher the more unusual its
    /// finding is. `None` if no row is raised.
    pub fn scores(&self, data: &Dataset) -> Option<Vec<f32>> {
        let level = |finding: &Finding| finding.surprise / (finding.surprise + self.findings.unusual_from);
        let score = |node: Node| match self.raised.get(&node) {
            Some(&place) => level(&self.findings.all[place as usize]),
            None => self.of(data, node).next().map_or(0.0, |finding| level(finding).min(0.49)),
        };
        (!self.raised.is_empty()).then(|| data.nodes().map(score).collect())
    }
}

fn raised_by(finding: &Finding, data: &Dataset, ledger: &Ledger) -> Vec<Node> {
    if data.transfer_ledger().is_some() {
        let mut largest = finding.transfers.clone();
        ledger.sort_largest_first(&mut largest);
        return largest.into_iter().take(MOST_RAISED).map(TransferId::node).collect();
    }
    // Labels can explain a finding: one on its centre, one on either of two accounts (the other is a customer or a
    // victim), or honest ones on half of its accounts.
    let label = |account: &AccountId| data.label(account.node());
    let honest = finding.accounts.iter().filter(|account| label(account) == Label::HONEST).count();
    let members = match finding.accounts.len() {
        size if label(&finding.centre).is_known() || 2 * honest >= size => 0,
        2 if finding.accounts.iter().any(|account| label(account).is_known()) => 0,
        ..=MOST_RAISED => finding.accounts.len(),
        _ => 1,
    };
    finding.accounts[..members].iter().map(|account| account.node()).collect()
}
