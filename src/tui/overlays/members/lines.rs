//! Draws the list of members, under the question that Enter answers.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::list::{ListLine, MemberList, Purpose};
use crate::data::{AccountId, Entity, Label, Ledger, Part, TransferId};
use crate::graph::Node;
use crate::text::{count, counted, cut, pad, printable};
use crate::tui::action::Scope;
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, HEADING, PLAIN, STRONG, WARNING};
use crate::tui::views::parts::money::{amount_of, amount_width, short_time, time_width};
use crate::tui::views::standing;
use crate::tui::widgets::{Canvas, paragraph};

/// For the tick, the score, the standing and the sender's count of transfers.
const FIXED_WIDTH: usize = 2 + 15 + 6;
const ENTITY_WIDTHS: (usize, usize) = (16, 30);

pub fn draw(cx: &Context, canvas: &mut Canvas, area: Rect, list: &MemberList) {
    let inner = canvas.overlay(area, Line::styled("Members", STRONG), Scope::Members);
    let width = usize::from(inner.width);
    let offered = list.lines.len() - list.groups.len() - list.ticked.len();
    let searching = if list.is_searching() { "searching… · " } else { "" };
    let tallies = format!("{searching}{} in · {} out", count(list.ticked.len()), count(offered));
    canvas.footnote(area, Line::styled(tallies, FAINT));

    // Always two lines, so that the list stays put while rows are ticked.
    let question = paragraph(&question(cx, list), width, STRONG).chain(std::iter::repeat_with(Line::default));
    let below = canvas.lines(inner, question.take(2));
    let table = cx.data().transfer_ledger().map(|ledger| TransferTable::new(cx, ledger, width));
    let below = canvas.lines(below, table.as_ref().map(|table| table.heading(cx)));
    canvas.list(below, Scope::Members, &list.cursor, list.lines.len(), true, |place| {
        match list.lines[place] {
            ListLine::Heading(group) => {
                let group = &list.groups[group];
                let size = Span::styled(format!(" · {}", counted(group.nodes.len(), cx.noun())), FAINT);
                let title = cut(&group.title, width.saturating_sub(size.width()));
                Line::from(vec![Span::styled(title, HEADING), size])
            }
            ListLine::Row(node) => {
                let is_ticked = list.ticked.contains(&node);
                let mut spans = vec![Span::styled(if is_ticked { "✓" } else { " " }, ACCENT.patch(STRONG))];
                spans.extend(standing(cx, node));
                match &table {
                    Some(table) => spans.extend(table.cells(cx, TransferId::of_node(node), is_ticked)),
                    None => spans.extend(node_cells(cx, node, width)),
                }
                Line::from(spans)
            }
        }
    });
}

/// `Give the verdict fraud to 31 payments by 14 customers, with 2,461 EUR at stake?`
fn question(cx: &Context, list: &MemberList) -> String {
    let mut rows = counted(list.ticked.len(), cx.noun());
    let mut warning = String::new();
    if let Some(tally) = list.tally().filter(|_| !list.ticked.is_empty()) {
        if let Some(ledger) = cx.data().transfer_ledger() {
            let only = |parties: &hashbrown::HashSet<AccountId>| {
                parties.iter().next().filter(|_| parties.len() == 1).map(|&own| cx.account(ledger, own, 42))
            };
            rows += &match (only(&tally.senders), only(&tally.receivers)) {
                (Some(sender), _) => format!(" by {sender}"),
                (_, Some(receiver)) => format!(" to {receiver}"),
                _ => format!(" by {}", counted(tally.senders.len(), &cx.investigation.vocabulary().sender)),
            };
        }
        rows.extend(tally.at_stake.clone().map(|total| format!(", with {} at stake", total.rounded())));
        if let Some(Purpose::Judge(verdict)) = list.purpose {
            let other = if verdict.label().is_fraud() { Label::HONEST } else { Label::FRAUD };
            let overruled =
                Some(tally.labels[other.index()]).filter(|&rows| rows > 0 && verdict.label().is_known());
            warning.extend(
                overruled.map(|rows| format!(" That overrules {} known as {}.", count(rows), other.name())),
            );
        }
    }
    match list.purpose {
        Some(Purpose::Judge(verdict)) => format!("Give the verdict {} to {rows}?{warning}", verdict.name()),
        Some(Purpose::AddToCase) => format!("Add to a case {rows}?"),
        None => format!("{rows}. Choose a verdict for them, or @ for a case."),
    }
}

/// An account, or a node of a graph.
fn node_cells(cx: &Context, node: Node, width: usize) -> Vec<Span<'static>> {
    let id_width = cx.ids.node_width.min(width / 4);
    let id = Span::raw(pad(&cx.id(node, id_width), id_width + 2));
    let about = cx
        .data()
        .account_ledger()
        .map(|ledger| counted(ledger.transfers_of(AccountId::of_node(node)).len(), "transfer"));
    let causes = Span::styled(printable(cx.investigation.raised_by(node).text()).into_owned(), WARNING);
    vec![id, Span::styled(pad(&cut(&about.unwrap_or_default(), 40), 18) + " ", FAINT), causes]
}

/// The columns of a list of transfers.
struct TransferTable<'a> {
    ledger: &'a Ledger,
    time_width: usize,
    money_width: usize,
    party_width: usize,
    /// As many of the personal kinds as fit.
    kinds: Vec<Entity>,
    entity_width: usize,
}

impl<'a> TransferTable<'a> {
    fn new(cx: &Context, ledger: &'a Ledger, width: usize) -> Self {
        let time_width = ledger.times.as_ref().map_or(0, |(clock, _)| time_width(*clock) + 1);
        let money_width = ledger.amounts.as_ref().map_or(0, |_| amount_width(ledger));
        let room = width.saturating_sub(FIXED_WIDTH + time_width + money_width);
        let party_width = (room / 2).saturating_sub(1).clamp(8, cx.ids.account_width.clamp(8, 24));
        let room = room.saturating_sub(2 * (party_width + 1));
        let personal = cx.investigation.kinds.if_ready().iter().filter(|kind| kind.is_personal);
        let mut kinds = Vec::from_iter(personal.map(|kind| kind.entity.clone()));
        // A mail address shows its mailbox.
        let is_repeated = |kind: &Entity, all: &[Entity]| matches!(&kind.0[..], [Part::Mailbox(column)] if all.contains(&Part::Column(column.clone()).into()));
        let all = kinds.clone();
        kinds.retain(|kind| !is_repeated(kind, &all));
        kinds.truncate(room / (ENTITY_WIDTHS.0 + 1));
        let entity_width = (room / kinds.len().max(1)).saturating_sub(1).min(ENTITY_WIDTHS.1);
        Self { ledger, time_width, money_width, party_width, kinds, entity_width }
    }

    fn heading(&self, cx: &Context) -> Line<'static> {
        let words = cx.investigation.vocabulary();
        let fitted = |name: &str, width: usize| pad(&cut(name, width), width + 1);
        let kinds =
            String::from_iter(self.kinds.iter().map(|kind| fitted(&kind.to_string(), self.entity_width)));
        let text = format!(
            "{}{}{:>money_width$} {} has {}{kinds}",
            pad("  score", 16),
            pad(&cut("time", self.time_width), self.time_width),
            cut("amount", self.money_width),
            fitted(&words.sender, self.party_width),
            fitted(&words.receiver, self.party_width),
            money_width = self.money_width,
        );
        Line::styled(text, FAINT)
    }

    /// `has` is the number of the sender's transfers. A long past tells a regular customer from a fresh account.
    fn cells(&self, cx: &Context, transfer: TransferId, is_ticked: bool) -> Vec<Span<'static>> {
        let Self { ledger, time_width, money_width, party_width, .. } = *self;
        let (sender, receiver) = ledger.parties(transfer);
        let style = if is_ticked { PLAIN } else { FAINT };
        let party = |id| Span::styled(pad(&cx.account(ledger, id, party_width), party_width + 1), style);
        let time = ledger.time(transfer).map(|time| short_time(cx, ledger.clock(), time));
        let amount = format!("{:>money_width$} ", amount_of(ledger, transfer, money_width));
        let mut spans = vec![
            Span::styled(pad(&time.unwrap_or_default(), time_width), FAINT),
            Span::styled(
                amount,
                if ledger.has_failed(transfer) { FAINT.crossed_out() } else { style.patch(STRONG) },
            ),
            party(sender),
            Span::styled(format!("{:>4} ", count(ledger.transfers_of(sender).len())), ACCENT),
            party(receiver),
        ];
        for kind in &self.kinds {
            let value = kind.cells(ledger).and_then(|cells| cells.value(transfer)).unwrap_or_default();
            spans.push(Span::styled(
                pad(&cx.ids.short(&value, self.entity_width), self.entity_width + 1),
                FAINT,
            ));
        }
        spans
    }
}
