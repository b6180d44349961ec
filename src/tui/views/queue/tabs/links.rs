//! An account's transfers, or another node's neighbours.

use ratatui::text::{Line, Span};

use crate::data::{AccountId, Ledger, TransferId};
use crate::features::MONEY_LINKS;
use crate::graph::Direction;
use crate::investigate::around::{Branch, Thing};
use crate::investigate::trees::money_on;
use crate::text::{counted, cut, fitted_amount};
use crate::tui::context::Context;
use crate::tui::message::Message;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::views::parts::entry::{Listing, PaneLine, heading, neighbour};
use crate::tui::views::parts::money::{amount_of, amount_width, short_time, time_width};
use crate::tui::views::parts::things;

pub fn links<'a>(cx: &'a Context, width: usize) -> Listing<'a> {
    match (cx.data().account_ledger(), cx.data().transfer_ledger()) {
        (Some(ledger), _) => transfers(cx, ledger, width),
        (_, Some(ledger)) => neighbours(cx, width).after(parties(cx, ledger, width)),
        _ => neighbours(cx, width),
    }
}

fn arrow(is_sent: bool) -> Span<'static> {
    if is_sent { Span::styled("→ ", WARNING) } else { Span::styled("← ", ACCENT) }
}

fn parties(cx: &Context, ledger: &Ledger, width: usize) -> Vec<PaneLine> {
    let transfer = TransferId::of_node(cx.subject());
    let (sender, receiver) = ledger.parties(transfer);
    let entry = |way: &'static str, party: AccountId| {
        let line = Line::from(vec![
            Span::styled(way, FAINT),
            Span::raw(cx.account(ledger, party, width.saturating_sub(5))),
        ]);
        PaneLine { on_open: Some(Message::OpenAccount(party, Some(transfer))), ..line.into() }
    };
    let mut entries = vec![heading("Parties"), entry("from ", sender), entry("to   ", receiver)];
    let named = cx.selection.around().iter().filter(|branch| branch.depth == 1).filter_map(Branch::summary);
    let values = Vec::from_iter(named.filter(|summary| matches!(summary.thing, Thing::Value { .. })));
    entries.extend((!values.is_empty()).then(|| heading("Entities")));
    entries.extend(values.into_iter().map(|summary| things::entry(cx, summary, width)));
    entries.push(Line::default().into());
    entries
}

/// The latest first.
fn transfers<'a>(cx: &'a Context, ledger: &'a Ledger, width: usize) -> Listing<'a> {
    let node = cx.subject();
    let own = ledger.transfers_of(AccountId::of_node(node));
    let entry = move |index: usize| {
        let transfer = own[own.len() - 1 - index];
        let (from, to) = ledger.ends(transfer);
        let has_failed = ledger.has_failed(transfer);
        let details = ledger.details.iter().map(|detail| {
            format!("{} {}", cut(&detail.name, 12), cut(detail.values.get(transfer.index()), 14))
        });
        let details = Vec::from_iter(has_failed.then(|| "FAILED".to_owned()).into_iter().chain(details));
        let mut before = Vec::new();
        if let Some(time) = ledger.time(transfer) {
            let cells = time_width(ledger.clock());
            before.push(Span::styled(format!("{:>cells$} ", short_time(cx, ledger.clock(), time)), FAINT));
        }
        if ledger.amounts.is_some() {
            let cells = amount_width(ledger);
            let style = if has_failed { FAINT.crossed_out() } else { PLAIN };
            before.push(Span::styled(
                format!("{:>cells$} ", amount_of(ledger, transfer, cells)),
                STRONG.patch(style),
            ));
        }
        before.push(arrow(from == node));
        neighbour(cx, (if from == node { to } else { from }, node), width, before, details.join("  "))
    };
    let title = heading(format!("{}: ← in, → out", counted(own.len(), "transfer")));
    Listing { length: own.len(), entry: Box::new(entry) }.after(vec![title])
}

fn neighbours<'a>(cx: &'a Context, width: usize) -> Listing<'a> {
    let data = cx.data();
    let node = cx.subject();
    let is_undirected = data.graph.is_undirected();
    // Two transfers that only have a party in common have nothing to do with each other.
    let money =
        data.relations.iter().position(|own| data.transfer_ledger().is_some() && own.name == MONEY_LINKS);
    let graph = data.graph_of(money);
    let receivers = graph.outgoing().of(node);
    let senders = if is_undirected { &[] } else { graph.incoming().of(node) };
    let title = match data.transfer_ledger() {
        Some(_) if senders.is_empty() && receivers.is_empty() => return Vec::new().into(),
        _ if is_undirected => counted(receivers.len(), "neighbour"),
        Some(_) => format!("Its money: ← {} earlier, → {} later", senders.len(), receivers.len()),
        None => format!("← {}, → {}", counted(senders.len(), "sender"), counted(receivers.len(), "receiver")),
    };
    let entry = move |index: usize| {
        let (other, direction) = match senders.get(index) {
            Some(&sender) => (sender, Direction::Upstream),
            None => (receivers[index - senders.len()], Direction::Downstream),
        };
        let amount =
            money_on(data, node, other, direction).map(|amount| format!("{:>9} ", fitted_amount(amount, 9)));
        let mut before = vec![Span::styled(amount.unwrap_or_default(), STRONG)];
        before.extend((!is_undirected).then(|| arrow(direction == Direction::Downstream)));
        neighbour(cx, (other, node), width, before, cx.investigation.standing(other))
    };
    Listing { length: senders.len() + receivers.len(), entry: Box::new(entry) }.after(vec![heading(title)])
}
