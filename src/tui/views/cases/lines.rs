//! The lines of a case, of its items and of its history.

use ratatui::text::{Line, Span};

use crate::graph::Node;
use crate::investigate::cases::{Case, CaseItem};
use crate::investigate::ledger_item::LedgerItem;
use crate::text::{counted, cut, pad, printable};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::paragraph;
use crate::workspace::cases::{CaseChange, CaseStatus, Evidence};
use crate::workspace::verdicts::show_timestamp;

pub fn case_line(case: &Case, width: usize) -> Line<'static> {
    let title_width = width.saturating_sub(13);
    Line::from(vec![
        Span::styled(format!("{:>3} ", case.number), FAINT),
        Span::styled(
            pad(&cut(&case.title, title_width), title_width + 1),
            if case.status == CaseStatus::Closed { FAINT } else { PLAIN },
        ),
        Span::styled(case.status.name(), if case.status == CaseStatus::Open { WARNING } else { FAINT }),
    ])
}

fn member_spans(cx: &Context, member: LedgerItem, width: usize) -> Vec<Span<'static>> {
    let name_width = width.saturating_sub(36).clamp(11, cx.ids.account_width.max(cx.ids.node_width).max(11));
    let (name, about) = match (member, cx.data().any_ledger()) {
        (LedgerItem::Account(account), Some(ledger)) => {
            let about = format!(
                "{}  {}",
                counted(ledger.all_transfers_of(account).len(), "transfer"),
                cx.investigation.account_standing(account)
            );
            (cx.account(ledger, account, name_width), about)
        }
        (LedgerItem::Transfer(transfer), Some(ledger)) => {
            (cx.ids.short(member.id(cx.data()), 13), ledger.describe(transfer))
        }
        _ => (cx.ids.short(member.id(cx.data()), name_width), String::new()),
    };
    let mut spans =
        vec![Span::raw(if let LedgerItem::Account(_) = member { pad(&name, name_width) } else { name })];
    spans.extend(
        member
            .node(cx.data())
            .filter(|_| cx.investigation.scoring().has_model())
            .map(|node| cx.score_span(node)),
    );
    spans.push(Span::styled(format!(" {}", printable(&about)), FAINT));
    spans
}

pub fn item_line(cx: &Context, own: &CaseItem, width: usize) -> Line<'static> {
    let kind = Span::styled(
        pad(own.item.kind(), 9),
        if let Evidence::Victim { .. } = own.item { FAINT } else { ACCENT },
    );
    let label = Span::raw(printable(&own.item.label()).into_owned());
    let holder = own.members.first().and_then(|member| cx.investigation.holder_name(member.account()?));
    let holder = Span::styled(format!("  {}", printable(holder.unwrap_or_default())), FAINT);
    let rest = match (&own.item, &own.members[..]) {
        (_, []) => vec![label, Span::styled(" is no longer in the data", WARNING)],
        (Evidence::Finding { .. } | Evidence::Trace { .. }, _) => vec![label, holder],
        (_, [member, ..]) => member_spans(cx, *member, width),
    };
    Line::from([vec![kind], rest].concat())
}

pub fn alert_line(cx: &Context, node: Node, width: usize) -> Line<'static> {
    let kind = Span::styled(
        pad("alert", 9),
        if cx.investigation.is_open(node) { WARNING.patch(STRONG) } else { FAINT },
    );
    Line::from([vec![kind], member_spans(cx, LedgerItem::of_node(cx.data(), node), width)].concat())
}

/// The latest first.
pub fn history_lines(case: &Case, width: usize) -> impl Iterator<Item = Line<'static>> {
    case.history.iter().rev().flat_map(move |event| {
        let time = show_timestamp(&event.time, "%F %R");
        let head = Line::styled(
            printable(&format!("{time} {} {}", event.by, event.change.describe())).into_owned(),
            FAINT,
        );
        let note = if let CaseChange::Note(note) = &event.change { note.as_str() } else { "" };
        [head].into_iter().chain(paragraph(note, width, PLAIN))
    })
}
