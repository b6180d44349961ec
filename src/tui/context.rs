//! All that a component may see beside its own state. It can change none of it.

use ratatui::text::Span;

use super::runs::Runs;
use super::selection::{Revision, Selection};
use super::theme::{ACCENT, PLAIN, Theme};
use crate::data::{AccountId, Dataset, Ledger, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::drift::Drift;
use crate::investigate::why::Explanation;
use crate::text::{ShortIds, counted, cut, pad, score_text};
use crate::workspace::verdicts::Target;

const MOST_NAME_WIDTH: usize = 24;

pub struct Context<'a> {
    pub investigation: &'a Investigation,
    pub revision: Revision,
    pub selection: &'a Selection,
    pub runs: &'a Runs,
    pub drift: Option<&'a Drift>,
    pub theme: Theme,
    pub ids: &'a IdDisplay,
}

/// How the data's ids are shown.
#[derive(Default)]
pub struct IdDisplay {
    short: ShortIds,
    /// Cells for the longest id of a node and of an account, going by a sample.
    pub node_width: usize,
    pub account_width: usize,
}

impl IdDisplay {
    pub fn measure(&mut self, investigation: &Investigation) {
        let data = investigation.data();
        let listed = investigation.signals.lists.all().map(|(_, hit)| hit.name.len());
        let accounts = data.any_ledger().map_or(0, |ledger| ledger.accounts.len());
        let sample = AccountId::range(accounts).step_by(accounts.div_ceil(500).max(1));
        let holders = sample.filter_map(|account| investigation.holder_name(account)).map(str::len);
        let names = listed.chain(holders).max().unwrap_or(0).min(MOST_NAME_WIDTH);
        self.account_width = self.account_width.max(names);
        self.node_width = self.node_width.max(if data.transfer_ledger().is_some() { 0 } else { names });
        let width = |ids: &crate::data::Strings| {
            let sample = (0..ids.len()).rev().step_by(ids.len().div_ceil(500).max(1));
            sample.map(|place| Span::raw(ids.get(place)).width()).max().unwrap_or(0).max(4)
        };
        self.node_width = self.node_width.max(width(&data.ids));
        self.account_width =
            self.account_width.max(data.any_ledger().map_or(0, |ledger| width(&ledger.accounts)));
    }

    /// No two ids are ever shortened to the same text.
    pub fn short(&self, id: &str, width: usize) -> String {
        self.short.shorten(id, width)
    }
}

impl<'a> Context<'a> {
    pub fn data(&self) -> &'a Dataset {
        self.investigation.data()
    }

    pub fn subject(&self) -> Node {
        self.selection.subject()
    }

    pub fn explanation(&self) -> Option<&'a Explanation> {
        self.selection.explanation()?.as_ref().ok()
    }

    pub fn id(&self, node: Node, width: usize) -> String {
        self.ids.short(self.investigation.name_of(node), width)
    }

    pub fn account(&self, ledger: &Ledger, account: AccountId, width: usize) -> String {
        self.ids.short(self.investigation.account_name(ledger, account), width)
    }

    pub fn parties(&self, ledger: &Ledger, transfer: TransferId, width: usize) -> [String; 2] {
        self.investigation.party_names(ledger, transfer).map(|name| self.ids.short(name, width))
    }

    /// What the scored rows are called here: `payment`, `account`.
    pub fn noun(&self) -> &'static str {
        if self.data().transfer_ledger().is_some() {
            self.investigation.vocabulary().transfer
        } else {
            self.data().row_kind().noun()
        }
    }

    /// An id, or how many there are.
    pub fn name_of(&self, nodes: &[Node]) -> String {
        if let [node] = nodes { self.id(*node, 24) } else { counted(nodes.len(), self.noun()) }
    }

    /// As [`Self::name_of`], or an entity's kind and value.
    pub fn name_of_targets(&self, targets: &[Target]) -> String {
        match targets {
            [Target::Entity(entity)] => {
                format!("{} {}", cut(&entity.kind_name(), 24), self.ids.short(&entity.value, 42))
            }
            _ => self.name_of(&Vec::from_iter(targets.iter().filter_map(Target::node))),
        }
    }

    /// `▲ 0x12…ab .97`: the shape is what is known of the node, and the colour of the score is its height.
    pub fn node_spans(&self, node: Node, id_width: usize) -> Vec<Span<'static>> {
        let known = self.investigation.known(node);
        let glyph = match () {
            () if self.investigation.is_risk(node) => Span::styled("▲ ", self.theme.fraud()),
            () if self.investigation.is_service_node(node) => Span::styled("◆ ", ACCENT),
            () => Span::styled(format!("{} ", known.glyph()), self.theme.label(known)),
        };
        vec![glyph, Span::styled(pad(&self.id(node, id_width), id_width), PLAIN), self.score_span(node)]
    }

    /// ` .97`, with its space.
    pub fn score_span(&self, node: Node) -> Span<'static> {
        let scoring = self.investigation.scoring();
        let score = scoring.score(node);
        Span::styled(format!(" {}", score_text(score, 2)), self.theme.heat(scoring.level(score)))
    }
}
