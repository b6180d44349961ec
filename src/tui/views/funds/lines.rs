//! The lines of the flow and of the resting places.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::data::{AccountId, Ledger, TransferId};
use crate::investigate::funds::{Branch, Destination, Funds, RestingPlace};
use crate::text::{counted, fitted_amount, pad, printable, share};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, BORDER, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::views::parts::guides::guide_text;
use crate::tui::widgets::bar;
use crate::workspace::screening::ListKind;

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
        match investigation.service_of(account).map(|service| service.kind) {
            _ if is_known_risk || investigation.risk_of(account).is_some() => ("▲ ", self.cx.theme.fraud()),
            Some(ListKind::Service) => ("◆ ", self.cx.theme.honest()),
            Some(_) => ("◇ ", WARNING),
            None => ("○ ", ACCENT),
        }
    }

    fn amount(&self, amount: f64) -> String {
        let rounded = if amount >= 1.0 { (amount * 100.0).round() / 100.0 } else { amount };
        format!("{:>AMOUNT_WIDTH$}", fitted_amount(rounded, if amount < 1.0 { 7 } else { AMOUNT_WIDTH }))
    }

    fn day(&self, transfer: TransferId) -> String {
        self.ledger.time(transfer).map(|time| self.ledger.clock().show_day(time)).unwrap_or_default()
    }

    /// `4.6% reached 3 services  95% rests in 87 accounts`.
    pub fn outcome(&self, destinations: &[Destination]) -> Line<'static> {
        let part = |(kind, verb, style): (Option<ListKind>, &str, Style)| {
            let group = Vec::from_iter(destinations.iter().filter(|own| own.kind() == kind));
            let sum: f64 = group.iter().map(|own| own.amount).sum();
            let text = format!(
                "{} {} {}  ",
                share(sum / self.funds.total),
                if self.is_backward { "came from" } else { verb },
                counted(group.len(), kind.map_or("account", ListKind::name))
            );
            (!group.is_empty()).then(|| Span::styled(printable(&text).into_owned(), style))
        };
        let parts = [
            (Some(ListKind::Service), "reached", self.cx.theme.honest()),
            (Some(ListKind::Mixer), "went into", WARNING),
            (Some(ListKind::Bridge), "left by", WARNING),
            (None, "rests in", PLAIN),
        ];
        parts.into_iter().filter_map(part).collect()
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
        if let Some(link) = branch.link {
            let (first, last) = (self.day(link.first), self.day(link.last));
            let days = if first == last { first } else { format!("{first} to {last}") };
            spans.push(Span::styled(format!(" {days}"), FAINT));
            // Without this, its branches would seem to carry more than it was paid.
            let paid_on: f64 = self.funds.links_from(branch.account).iter().map(|link| link.amount).sum();
            let other = paid_on + self.funds.rest_at(branch.account) - link.amount;
            if branch.has_branches && other > link.amount / 1000.0 {
                spans.push(Span::styled(
                    format!(" +{} by other routes", self.amount(other).trim_start()),
                    FAINT,
                ));
            }
        }
        Line::from(spans)
    }

    /// A destination, or one of its wallets.
    pub fn place(&self, destination: &Destination, wallet: Option<usize>, width: usize) -> Line<'static> {
        let RestingPlace { account, amount, last, .. } = destination.places[wallet.unwrap_or(0)];
        let (amount, last) =
            if wallet.is_some() { (amount, last) } else { (destination.amount, destination.last) };
        let (glyph, style) = self.glyph(account);
        let name_width = width.saturating_sub(AMOUNT_WIDTH + 34).clamp(11, self.cx.ids.account_width.max(11));
        let name = match (&destination.service, wallet) {
            (Some(service), None) => self.cx.ids.short(&service.name, name_width),
            (_, None) => self.cx.account(self.ledger, account, name_width),
            (_, Some(_)) => format!("└ {}", self.cx.account(self.ledger, account, name_width - 2)),
        };
        let (remark, remark_style) = match destination.kind().filter(|_| wallet.is_none()) {
            Some(_) if !destination.risks.is_empty() => ("on a list".to_owned(), self.cx.theme.fraud()),
            Some(kind @ (ListKind::Mixer | ListKind::Bridge)) => (kind.name().to_owned(), WARNING),
            Some(_) if destination.places.len() > 1 => (counted(destination.places.len(), "wallet"), FAINT),
            _ if self.like_services.contains(&account) => ("service?".to_owned(), FAINT),
            _ => (counted(self.funds.route_to(account).len().saturating_sub(1), "hop"), FAINT),
        };
        Line::from(vec![
            Span::styled(self.amount(amount), if wallet.is_some() { PLAIN } else { STRONG }),
            Span::styled(format!(" {:>6} ", short_share(amount / self.funds.total)), FAINT),
            Span::styled(glyph, style),
            Span::raw(pad(&name, name_width)),
            Span::styled(format!(" {} ", self.day(last)), FAINT),
            Span::styled(remark, remark_style),
        ])
    }

    /// The whole id of the account under the cursor, and what is known of it.
    pub fn caption(&self, account: AccountId) -> Line<'static> {
        let text = format!(
            "{} {}",
            self.ledger.accounts.get(account.index()),
            self.cx.investigation.known_as(account)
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
