use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use super::shared::output::{self, row};
use super::shared::{DataArgs, investigation_without_scores};
use crate::data::{Ledger, TimeSpan};
use crate::features::patterns::{Finding, PatternKind, PatternSettings};
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::signals::Patterns;
use crate::session;
use crate::text::tidy;

/// Find patterns of laundering in a ledger, without labels. The most unusual come first
#[derive(clap::Args)]
pub struct PatternsCommand {
    /// The longest time that a pattern may span [default: 10d]. Alerts always use the default
    #[arg(long, value_name = "SPAN")]
    window: Option<TimeSpan>,
    /// Only findings of this kind
    #[arg(long)]
    kind: Option<PatternKind>,
    /// Only those that this account or transfer is in
    #[arg(long, value_name = "ID")]
    with: Option<String>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Seek structuring only under these amounts, as in 3000,10000; `none` for any round one. This is kept, for everyone
    #[arg(long, value_name = "AMOUNTS")]
    reporting_limits: Option<String>,
    /// Seek these kinds no more, so that they raise no alerts. This is kept, for everyone
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    turn_off: Vec<PatternKind>,
    /// Seek these kinds again
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    turn_on: Vec<PatternKind>,
    /// Print a JSON array, with the ids of each finding's transfers too
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(Serialize)]
struct PrintedFinding<'a> {
    finding: usize,
    kind: PatternKind,
    summary: String,
    surprise: f32,
    raises_alerts: bool,
    accounts: Vec<&'a str>,
    transfers: Vec<&'a str>,
    /// In the commonest of its currencies, which `total` has all of.
    amount: Option<f64>,
    currency: String,
    total: String,
    start: Option<String>,
    end: Option<String>,
}

impl<'a> PrintedFinding<'a> {
    fn new(ledger: &'a Ledger, place: usize, finding: &Finding, raises_alerts: bool) -> Self {
        let total = finding.total(ledger);
        let (start, end) = finding
            .times(ledger)
            .map(|(start, end)| (ledger.clock().show_exactly(start), ledger.clock().show_exactly(end)))
            .unzip();
        Self {
            finding: place + 1,
            kind: finding.kind,
            summary: finding.summary(),
            surprise: (finding.surprise * 10.0).round() / 10.0,
            raises_alerts,
            accounts: finding.accounts.iter().map(|account| ledger.accounts.get(account.index())).collect(),
            transfers: finding.transfers.iter().map(|transfer| ledger.ids.get(transfer.index())).collect(),
            amount: total.in_commonest_currency().map(|(_, amount)| tidy(amount)),
            currency: total
                .in_commonest_currency()
                .map(|(currency, _)| currency.to_owned())
                .unwrap_or_default(),
            total: total.to_string(),
            start,
            end,
        }
    }
}

impl PatternsCommand {
    fn change_settings(&self) -> Result<()> {
        if self.reporting_limits.is_none() && self.turn_off.is_empty() && self.turn_on.is_empty() {
            return Ok(());
        }
        let opened = self.data.open(&output::progress())?;
        let mut settings = opened.workspace.pattern_settings()?;
        if let Some(text) = &self.reporting_limits {
            settings.set_limits(text).map_err(|why| anyhow!("--reporting-limits: {why}"))?;
        }
        self.turn_off.iter().for_each(|&kind| settings.turn(kind, false));
        self.turn_on.iter().for_each(|&kind| settings.turn(kind, true));
        opened.save_pattern_settings(&settings)?;
        if settings == PatternSettings::default() {
            output::tell(&format!("{}.", settings.describe()));
        }
        Ok(())
    }

    pub fn run(self) -> Result<()> {
        self.change_settings()?;
        let investigation = investigation_without_scores(&self.data)?;
        let data = investigation.data();
        let ledger = data.any_ledger().with_context(|| {
            format!("{} is a graph without transfers; `txlens trace` names a node's shapes", data.name)
        })?;
        let mut patterns = investigation.signals.patterns.clone();
        let settings = &investigation.signals.patterns.findings.settings;
        if *settings != PatternSettings::default() {
            output::tell(&format!("{}.", settings.describe()));
        }
        if let Some(window) = self.window {
            ensure!(
                window.clock == ledger.clock() && window.length > 0.0,
                "the ledger's times are {}; --window must be above 0, with a unit for dates (10d, 12h) and without one for ticks",
                ledger.clock().noun()
            );
            let progress = output::progress();
            patterns = Patterns::new(
                session::find_patterns(
                    data,
                    &investigation.signals.lists,
                    settings,
                    Some(window.length),
                    &progress,
                ),
                data,
                None,
            )
            .into();
            progress.clear();
            output::notice(
                "these findings' numbers hold only for this window; filters and `cases --finding` use those printed without --window",
            );
        }
        let member = self.with.map(|id| LedgerItem::find(data, &id, true)).transpose()?;
        let is_wanted = |(_, finding): &(usize, &Finding)| {
            let has_member = member.is_none_or(|member| match member {
                LedgerItem::Account(account) => finding.accounts.contains(&account),
                LedgerItem::Transfer(transfer) => finding.transfers.contains(&transfer),
                LedgerItem::Row(_) => false,
            });
            has_member && self.kind.is_none_or(|kind| kind == finding.kind)
        };
        let wanted =
            patterns.findings.all.iter().enumerate().filter(is_wanted).take(self.limit.unwrap_or(usize::MAX));
        let printed = wanted.map(|(place, finding)| {
            PrintedFinding::new(
                ledger,
                place,
                finding,
                self.window.is_none() && patterns.raises_alerts(place),
            )
        });
        if self.json {
            return output::json(&Vec::from_iter(printed));
        }
        let line = |one: PrintedFinding| {
            let [start, end] = [one.start, one.end].map(Option::unwrap_or_default);
            row![
                one.finding,
                one.kind.name(),
                one.surprise,
                u8::from(one.raises_alerts),
                one.total,
                start,
                end,
                one.transfers.len(),
                one.accounts.join(" ")
            ]
        };
        output::csv(
            &[
                "finding",
                "kind",
                "surprise",
                "raises_alerts",
                "total",
                "start",
                "end",
                "transfers",
                "accounts",
            ],
            printed.map(line),
        )
    }
}
