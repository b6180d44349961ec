//! The first lines of a case: what it is, its score, and what is known of it.

use ratatui::text::{Line, Span};

use super::data::SUBSCORES;
use crate::data::{Clock, Ledger, TransferId};
use crate::investigate::Column;
use crate::text::{cut, fine_score, printable};
use crate::tui::context::Context;
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::widgets::wrap;
use crate::workspace::run_files::SplitRole;

/// `310.00 EUR  customer 974 → terminal 2181  2018-08-14 22:41`.
pub fn transfer_line(cx: &Context, ledger: &Ledger, width: usize) -> Line<'static> {
    let transfer = TransferId::of_node(cx.subject());
    let amount =
        ledger.show_amount(transfer).map(|amount| format!("{}  ", printable(&amount))).unwrap_or_default();
    let failure = if ledger.has_failed(transfer) { "failed  " } else { "" };
    let time = ledger.show_time(transfer).map(|time| format!("  {time}")).unwrap_or_default();
    let room = (width.saturating_sub(amount.len() + failure.len() + time.len() + 3) / 2).max(11);
    let route = cx.parties(ledger, transfer, room).join(" → ");
    Line::from(vec![
        Span::styled(amount, STRONG),
        Span::styled(failure, WARNING),
        Span::raw(route),
        Span::styled(time, FAINT),
    ])
}

/// The score, the label or verdict, and any note. The first two share a line where it is long enough.
pub fn standing_lines(cx: &Context, width: usize) -> Vec<Line<'static>> {
    let investigation = cx.investigation;
    let node = cx.subject();
    let scoring = investigation.scoring();
    let score = scoring.score(node);
    let mut headline = vec![
        Span::styled(fine_score(score), cx.theme.heat(scoring.level(score)).patch(STRONG)),
        Span::styled(format!(" {}  ", scoring.rank(node)), FAINT),
    ];
    headline.extend(match investigation.alert(node) {
        _ if scoring.is_flagged(node) => Some(Span::styled("flagged  ", cx.theme.fraud().patch(STRONG))),
        Some(alert) => {
            Some(Span::styled(format!("scored {} when raised  ", fine_score(alert.score)), WARNING))
        }
        None => None,
    });
    let known = investigation.known(node);
    let mut standing = vec![Span::styled(
        format!("{} {}", known.glyph(), investigation.standing(node)),
        cx.theme.label(known),
    )];
    standing.extend(match scoring.role(node) {
        SplitRole::TRAIN => Some(Span::styled(" · trained on", WARNING)),
        SplitRole::NONE => None,
        held_out => Some(Span::styled(format!(" · held out ({held_out})"), FAINT)),
    });
    standing.extend(investigation.cleared_at(node).map(|_| Span::styled(" · active again", WARNING)));
    standing.extend(
        investigation.is_listed_since_verdict(node).then(|| Span::styled(" · listed since", WARNING)),
    );
    let snooze = investigation
        .snoozed_until(node)
        .map(|until| format!(" · snoozed until {}", Clock::Calendar.show_day(until)));
    standing.extend(snooze.map(|text| Span::styled(text, WARNING)));
    let mut lines = match width {
        70.. => vec![Line::from([headline, standing].concat())],
        _ => vec![Line::from(headline), Line::from(standing)],
    };
    let case = investigation.cases.of_node(cx.data(), node).map(|case| format!("in case {case}"));
    let causes = investigation
        .signals
        .raises(node)
        .then(|| format!("raised by {}", investigation.raised_by(node).text()));
    let others = Vec::from_iter(causes.into_iter().chain(case)).join(" · ");
    lines.extend((!others.is_empty()).then(|| Line::styled(printable(&others).into_owned(), WARNING)));
    let note = Column::Note.show(investigation, node);
    lines.extend(wrap(&note, width).into_iter().take(2).map(|line| Line::styled(line, WARNING.italic())));
    lines
}

/// Its first columns of text, and the subscores where there is no money to show. The number of lines is the same for
/// all nodes, so that what follows stays put from one case to the next.
pub fn fact_lines(cx: &Context, width: usize) -> Vec<Line<'static>> {
    let investigation = cx.investigation;
    let data = cx.data();
    let mut columns: Vec<Column> = (0..data.texts.len().min(3)).map(Column::Text).collect();
    let height = match data.ledger() {
        Some(_) => columns.len().min(1),
        None if width < 70 || !columns.is_empty() => 2,
        None => 1,
    };
    if data.ledger().is_none() {
        columns.extend(data.timeline.iter().map(|_| Column::Step).chain(SUBSCORES));
    }
    let mut lines: Vec<Line> = Vec::new();
    for column in columns {
        let name = Span::styled(cut(&column.name(investigation), 20) + " ", FAINT);
        let fact =
            Line::from(vec![name, Span::raw(cut(&column.show(investigation, cx.subject()), 44) + "  ")]);
        match lines.last_mut().filter(|last| last.width() + fact.width() <= width + 2) {
            Some(last) => last.spans.extend(fact.spans),
            None => lines.push(fact),
        }
    }
    lines.resize(height, Line::default());
    lines
}
