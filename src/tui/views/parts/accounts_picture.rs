//! Draws accounts and the money between them: a finding, or followed funds.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::data::{AccountId, Ledger};
use crate::investigate::diagram::{AccountItem, Diagram};
use crate::text::count;
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, Drawing};
use crate::workspace::screening::ListKind;

/// A gutter takes about this much with an amount.
const GUTTER_WIDTH: usize = 11;
const NAME_WIDTHS: [usize; 4] = [20, 13, 10, 7];

pub fn columns_in(cx: &Context, area: Rect) -> usize {
    let column_width = cx.ids.account_width.min(NAME_WIDTHS[2]) + GUTTER_WIDTH;
    (usize::from(area.width) + column_width / 2) / column_width
}

/// `marked` stands out with its links.
pub fn draw(
    cx: &Context,
    canvas: &mut Canvas,
    area: Rect,
    ledger: &Ledger,
    diagram: &Diagram<AccountItem>,
    marked: Option<AccountId>,
) {
    let marked =
        diagram.items.iter().position(|item| Some(item) == marked.map(AccountItem::Account).as_ref());
    let label = |place: usize, width: usize| match diagram.items[place] {
        AccountItem::More(ref more) => Span::styled(format!("+{} more", count(more.len())), ACCENT),
        AccountItem::Account(account) => {
            let style = match cx.investigation.service_of(account).map(|service| service.kind) {
                _ if marked == Some(place) => ACCENT.patch(STRONG),
                Some(ListKind::Service) => cx.theme.honest(),
                Some(_) => WARNING,
                None => PLAIN,
            };
            Span::styled(cx.account(ledger, account, width), style)
        }
    };
    let drawing = |width: usize| {
        let widths = (0..diagram.items.len()).map(|place| label(place, width).content.width());
        (Drawing::new(diagram, &Vec::from_iter(widths)), width)
    };
    let fitting = NAME_WIDTHS.into_iter().map(drawing).find(|(drawing, _)| drawing.width <= area.width);
    let (drawing, width) = fitting.unwrap_or_else(|| drawing(NAME_WIDTHS[3]));
    let style_of =
        |link: usize| marked.filter(|place| diagram.links[link].ends.contains(place)).map(|_| ACCENT);
    drawing.draw(canvas, area, marked.unwrap_or(0), |place| Line::from(label(place, width)), style_of);
}
