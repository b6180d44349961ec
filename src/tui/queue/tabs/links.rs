//! An account's transfers, or another node's neighbours.

use ratatui::text::Span;

use super::{heading, neighbour};
use crate::data::AccountId;
use crate::text::{counted, cut, number};
use crate::tui::app::App;
use crate::tui::queue::details::Listing;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};

/// An account's transfers, latest first; or any other node's neighbours.
pub fn links(app: &App, width: usize) -> Listing<'_> {
    let (data, node) = (app.desk.data(), app.subject);
    let amount = |amount: Option<f64>| {
        Span::styled(amount.map(|amount| format!("{:>8} ", number(amount))).unwrap_or_default(), STRONG)
    };
    let way = |sent: bool| {
        if data.graph.is_undirected() && data.account_ledger().is_none() {
            Span::raw("")
        } else if sent {
            Span::styled("→ ", WARNING)
        } else {
            Span::styled("← ", ACCENT)
        }
    };
    if let Some(transfers) = data.account_ledger() {
        let rows = transfers.transfers_of(AccountId::of_node(node));
        let entry = move |index: usize| {
            let Some(row) = index.checked_sub(1).map(|index| rows[rows.len() - 1 - index]) else {
                return heading(format!("{}: ← in, → out", counted(rows.len(), "transfer")));
            };
            let ((from, to), time) = (
                transfers.ends(row),
                transfers.show_time(row).map(|time| format!("{time:>4}")).unwrap_or_default(),
            );
            let time = if width < 50 { time.get(2..10).unwrap_or(&time) } else { &time };
            let details = transfers.details.iter().map(|detail| {
                format!("{} {}", cut(&detail.name, 12), cut(detail.values.get(row.index()), 14))
            });
            let failed = transfers.has_failed(row);
            let details = failed.then(|| "FAILED".to_owned()).into_iter().chain(details);
            let before = vec![
                Span::styled(format!("{time} "), FAINT),
                amount(transfers.written_amount(row)).patch_style(if failed {
                    FAINT.crossed_out()
                } else {
                    PLAIN
                }),
                way(from == node),
            ];
            neighbour(
                app,
                (if from == node { to } else { from }, node),
                width,
                before,
                details.collect::<Vec<_>>().join("  "),
            )
        };
        return Listing { length: rows.len() + 1, entry: Box::new(entry) };
    }
    let (receivers, between) = (data.graph.outgoing().of(node), data.amounts());
    let senders = if data.graph.is_undirected() { &[] } else { data.graph.incoming().of(node) };
    let entry = move |index: usize| match index.checked_sub(1) {
        None if data.graph.is_undirected() => heading(counted(receivers.len(), "neighbour")),
        None => heading(format!(
            "← {}, → {}",
            counted(senders.len(), "sender"),
            counted(receivers.len(), "receiver")
        )),
        Some(index) => {
            let (from, to) = senders
                .get(index)
                .map_or_else(|| (node, receivers[index - senders.len()]), |&sender| (sender, node));
            let other = if from == node { to } else { from };
            neighbour(
                app,
                (other, node),
                width,
                vec![amount(between(from, to)), way(from == node)],
                app.desk.standing(other),
            )
        }
    };
    Listing { length: 1 + senders.len() + receivers.len(), entry: Box::new(entry) }
}
