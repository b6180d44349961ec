//! Draws a finding, with its transfers under it.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::data::{Ledger, TransferId};
use crate::features::patterns::Finding;
use crate::investigate::diagram::Diagram;
use crate::text::pad;
use crate::tui::context::Context;
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::views::parts::accounts_picture;
use crate::tui::views::parts::money::{amount_width, unsigned_amount_of};
use crate::tui::widgets::Canvas;

pub fn draw(cx: &Context, sheet: &mut Canvas, area: Rect, ledger: &Ledger, finding: &Finding) {
    let most_rows = if area.height >= 24 { area.height / 2 } else { area.height };
    let diagram = Diagram::of_transfers(
        ledger,
        &finding.transfers,
        accounts_picture::columns_in(cx, area),
        most_rows.into(),
    );
    let height = (diagram.layout.rows as u16).min(most_rows);
    let [picture, below] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).spacing(1).areas(area);
    accounts_picture::draw(cx, sheet, picture, ledger, &diagram, Some(finding.centre));

    let cells = amount_width(ledger);
    let name_width = (usize::from(area.width).saturating_sub(cells + 21) / 2).min(cx.ids.account_width);
    let line = |&transfer: &TransferId| {
        let (sender, receiver) = ledger.payer_and_payee(transfer);
        Line::from(vec![
            Span::styled(pad(&ledger.show_time(transfer).unwrap_or_default(), 16), FAINT),
            Span::styled(format!(" {:>cells$} ", unsigned_amount_of(ledger, transfer, cells)), STRONG),
            Span::raw(format!(
                "{} → {}",
                pad(&cx.account(ledger, sender, name_width), name_width),
                cx.account(ledger, receiver, name_width)
            )),
        ])
    };
    sheet.lines(below, finding.transfers.iter().map(line));
}
