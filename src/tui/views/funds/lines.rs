//! The lines of the flow and of the resting places.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::data::{AccountId, Ledger, TransferId};
use crate::investigate::funds::{Branch, Funds, RestingPlace};
use crate::text::{counted, fitted_amount, money, pad, printable, share};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, BORDER, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::views::parts::guides::guide_text;
use crate::tui::widgets::bar;

const AMOUNT_WIDTH: usize = 9;

pub struct FundsLines<'a> {
    pub cx: &'a Context<'a>,
    pub ledger: &'a Ledger,
    pub funds: &'a Funds,
    /// Those of its accounts that behave like a service.
    pub like_services: &'a hashbrown::HashSet<AccountId>,
    pub is_backward: bool,
}

impl FundsLines<'_> {
    fn glyph(&self, account: AccountId) -> (&'static str, Style) {
        let investigation = self.cx.investigation;
        let is_known_risk =
            investigation.data().account_ledger().is_some() && investigation.is_risk(account.node());
        if investigation.is_service(account) {
            ("◆ ", self.cx.theme.honest())
        } else if is_known_risk || investigation.hit_of(account).is_some() {
            ("▲ ", self.cx.theme.fraud())
        } else {
            ("○ ", ACCENT)
        }
    }

    fn amount(&self, amount: f64) -> String {
        let rounded = if amount >= 1.0 { (amount * 100.0).round() / 100.0 } else { amount };
        format!("{:>AMOUNT_WIDTH$}", fitted_amount(rounded, if amount < 1.0 { 7 } else { AMOUNT_WIDTH }))
    }

    fn day(&self, transfer: TransferId) -> String {
        self.ledger.time(transfer).map(|time| self.ledger.clock().show_day(time)).unwrap_or_default()
    }

    /// `500.09 ETH (4.6%) reached 3 services · 10,400 ETH rests in 87 accounts`.
    pub fn outcome(&self) -> Line<'static> {
        let (services, others): (Vec<&RestingPlace>, Vec<&RestingPlace>) =
            self.funds.places.iter().partition(|place| self.cx.investigation.is_service(place.account));
        let verbs = if self.is_backward { ["came from"; 2] } else { ["reached", "rests in"] };
        let part = |places: &[&RestingPlace], verb: &str, noun: &str, style: Style| {
            let sum: f64 = places.iter().map(|place| place.amount).sum();
            let text = format!(
                "{} ({}) {verb} {}  ",
                money(sum, &self.funds.currency),
                share(sum / self.funds.total),
                counted(places.len(), noun)
            );
            (!places.is_empty()).then(|| Span::styled(printable(&text).into_owned(), style))
        };
        Line::from_iter(
            [
                part(&services, verbs[0], "service", self.cx.theme.honest()),
                part(&others, verbs[1], "account", PLAIN),
            ]
            .into_iter()
            .flatten(),
        )
    }

    /// Its money comes first, as a bar beside the total, so that widths can be compared down the page.
    pub fn branch(&self, branch: &Branch, is_open: bool, width: usize) -> Line<'static> {
        let (glyph, style) = self.glyph(branch.account);
        let bar_width = (width / 6).clamp(6, 20);
        let name_width = self.cx.ids.account_width.min(if width >= 90 { 20 } else { 13 });
        let levels = (width.saturating_sub(bar_width + AMOUNT_WIDTH + name_width + 22) / 2).clamp(2, 60);
        let handle = match (branch.has_branches, is_open) {
            (false, _) => Span::styled("─ ", BORDER),
            (true, true) => Span::styled("▾ ", ACCENT),
            (true, false) => Span::styled("▸ ", ACCENT),
        };
        let mut spans = vec![
            Span::styled(bar((branch.amount / self.funds.total) as f32, bar_width), style),
            Span::styled(format!(" {} ", self.amount(branch.amount)), STRONG),
            Span::styled(guide_text(branch.continues, branch.depth, levels), BORDER),
            handle,
            Span::styled(glyph, style),
            Span::raw(self.cx.account(self.ledger, branch.account, name_width)),
        ];
        let rest = Some(self.funds.rest_at(branch.account)).filter(|&rest| rest > 0.0 && branch.has_branches);
        let verb = if self.is_backward { "its own" } else { "rests" };
        spans.extend(
            rest.map(|rest| Span::styled(format!(" {} {verb}", self.amount(rest).trim_start()), WARNING)),
        );
        spans.extend((!branch.is_main).then(|| Span::styled(" joins", FAINT)));
        spans
            .extend(self.like_services.contains(&branch.account).then(|| Span::styled(" service?", WARNING)));
        spans.extend(branch.link.map(|link| Span::styled(format!(" {}", self.day(link.first)), FAINT)));
        Line::from(spans)
    }

    pub fn place(&self, place: &RestingPlace, width: usize) -> Line<'static> {
        let (glyph, style) = self.glyph(place.account);
        let name_width = width.saturating_sub(AMOUNT_WIDTH + 31).clamp(11, self.cx.ids.account_width.max(11));
        let hops = self.funds.route_to(place.account).len() - 1;
        let remark = if self.like_services.contains(&place.account) {
            "service?".to_owned()
        } else {
            counted(hops, "hop")
        };
        Line::from(vec![
            Span::styled(self.amount(place.amount), STRONG),
            Span::styled(format!(" {:>6} ", short_share(place.amount / self.funds.total)), FAINT),
            Span::styled(glyph, style),
            Span::raw(pad(&self.cx.account(self.ledger, place.account, name_width), name_width)),
            Span::styled(format!(" {} {remark}", self.day(place.last)), FAINT),
        ])
    }

    /// The whole id of the account under the cursor, and what is known of it.
    pub fn caption(&self, account: AccountId) -> Line<'static> {
        let text = format!(
            "{} {}",
            self.ledger.accounts.get(account.index()),
            self.cx.investigation.account_standing(account)
        );
        Line::styled(printable(text.trim_end()).into_owned(), FAINT)
    }
}

/// In at most six cells.
fn short_share(part: f64) -> String {
    match share(part) {
        text if text.len() <= 6 => text,
        _ if part > 0.5 => ">99.9%".to_owned(),
        _ => "<0.01%".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn nearly_all_is_not_nearly_nothing() {
        assert_eq!([0.99995, 0.0000004].map(super::short_share), [">99.9%", "<0.01%"]);
    }
}
