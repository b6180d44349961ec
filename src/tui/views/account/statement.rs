//! The transfers of an account or another entity.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::tables::{Pane, Table, standing};
use crate::data::{Clock, TransferId};
use crate::investigate::account::{StatementOrder, node_of, other_party};
use crate::text::{cut, pad};
use crate::tui::context::Context;
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::views::parts::money::{amount_of, amount_width, unsigned_amount_of};
use crate::tui::widgets::Canvas;

impl Table<'_> {
    /// An account's has two columns of money and one of parties. Another entity's has one of money, and both parties.
    pub fn draw_statement(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        transfers: &[TransferId],
        (order, is_reversed): (StatementOrder, bool),
        marked: Option<TransferId>,
    ) {
        let (ledger, account) = (self.ledger, self.profile.account);
        let sorted = format!(" · by {order:?}{}", if is_reversed { ", reversed" } else { "" }).to_lowercase();
        let title = Line::from(vec![Span::styled("Statement", STRONG), Span::styled(sorted, FAINT)]);
        let inner = self.frame(canvas, area, Pane::Statement, title, transfers.len());
        let time_width = match &ledger.times {
            Some((Clock::Calendar, _)) => 16,
            Some(_) => 9,
            None => 0,
        };
        let money_width =
            ledger.amounts.as_ref().map_or(3, |_| amount_width(ledger) + usize::from(inner.width >= 84) * 3);
        let words = cx.investigation.vocabulary();
        let (money_names, party_names): (&[&str], &[&str]) = match account {
            Some(_) => (&["in", "out"], &["counterparty"]),
            None => {
                (&[if ledger.amounts.is_some() { "amount" } else { "" }], &[&words.sender, &words.receiver])
            }
        };
        let taken = 2 + time_width + money_names.len() * (money_width + 1) + party_names.len() + 15;
        let party_width = (usize::from(inner.width).saturating_sub(taken) / party_names.len())
            .clamp(8, cx.ids.account_width.max(14));
        let has_details = usize::from(inner.width) > taken + party_names.len() * party_width + 6;
        let sums =
            |cells: &[&str]| String::from_iter(cells.iter().map(|cell| format!(" {cell:>money_width$}")));
        let parties =
            party_names.iter().map(|name| format!(" {}", pad(&cut(name, party_width), party_width)));
        let heading = format!(
            "  {}{}{} score",
            pad(if time_width > 0 { "time" } else { "" }, time_width),
            sums(money_names),
            String::from_iter(parties)
        );
        let below = canvas.lines(inner, [Line::styled(heading, FAINT)]);
        self.list(canvas, below, Pane::Statement, transfers.len(), |row| {
            let transfer = transfers[row];
            let (other, is_sent) = other_party(ledger, account, transfer);
            let amount = match (&ledger.amounts, account) {
                (None, _) => "•".to_owned(),
                (_, Some(_)) => unsigned_amount_of(ledger, transfer, money_width),
                (_, None) => amount_of(ledger, transfer, money_width),
            };
            let (money, parties) = match account {
                Some(_) if is_sent => (sums(&["", &amount]), vec![other]),
                Some(_) => (sums(&[&amount, ""]), vec![other]),
                None => (sums(&[&amount]), vec![other, ledger.parties(transfer).1]),
            };
            let has_failed = ledger.has_failed(transfer);
            let mut spans = vec![
                Span::styled(if marked == Some(transfer) { "▶ " } else { "  " }, WARNING),
                Span::styled(pad(&ledger.show_time(transfer).unwrap_or_default(), time_width), FAINT),
                Span::styled(money, if has_failed { FAINT } else { STRONG }),
            ];
            spans
                .extend(parties.into_iter().flat_map(|id| [Span::raw(" "), self.party(cx, id, party_width)]));
            spans.extend(
                node_of(cx.investigation, account, transfer).into_iter().flat_map(|node| standing(cx, node)),
            );
            spans.extend(has_failed.then(|| Span::styled("failed ", WARNING)));
            let details = ledger.details.iter().filter(|_| has_details);
            spans.extend(details.map(|detail| {
                Span::styled(format!("{} ", cut(detail.values.get(transfer.index()), 20)), FAINT)
            }));
            Line::from(spans)
        });
    }
}
