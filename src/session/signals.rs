//! Gives an investigation its lists, rules and patterns.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Result;
use serde::de::IgnoredAny;
use twox_hash::XxHash3_64;

use crate::data::{AccountId, Dataset, Ledger};
use crate::features::patterns::{self, Findings, PatternSettings, WINDOW_IN_DAYS, day_of};
use crate::investigate::policy::PolicyInForce;
use crate::investigate::signals::{ListHits, Patterns, RuleHits, Signals};
use crate::investigate::{Investigation, ScoreSource, Scoring};
use crate::progress::Progress;
use crate::workspace::Opened;

const PATTERNS: &str = "patterns";

/// Within `window` on the ledger's clock, or by default ten days.
pub fn find_patterns(
    data: &Dataset,
    lists: &ListHits,
    settings: &PatternSettings,
    window: Option<f64>,
    progress: &Progress,
) -> Findings {
    let Some(ledger) = data.any_ledger() else { return Findings::default() };
    let is_service = |account: AccountId| lists.of(account.index()).is_some_and(|hit| hit.is_service());
    patterns::find(
        ledger,
        window.unwrap_or(WINDOW_IN_DAYS * day_of(data, ledger)),
        settings,
        &is_service,
        progress,
    )
}

/// A cluster's folder of alerts is not searched. It lacks most transfers, which would make ordinary ones look like patterns.
pub(super) fn searchable_ledger(opened: &Opened) -> Option<&Ledger> {
    opened.data.any_ledger().filter(|_| opened.origin.cluster_results().is_none())
}

/// What the findings in a ledger depend on.
fn patterns_key(opened: &Opened, ledger: &Ledger, lists: &ListHits, settings: &PatternSettings) -> u64 {
    let about = format!(
        "{:?} {} {:?} {settings:?}",
        lists.services(),
        day_of(&opened.data, ledger),
        opened.options.transient.as_of
    );
    XxHash3_64::oneshot_with_seed(opened.digest, about.as_bytes())
}

pub(super) fn cached_patterns(
    opened: &Opened,
    lists: &ListHits,
    settings: &PatternSettings,
    progress: &Progress,
) -> Patterns {
    let Some(ledger) = searchable_ledger(opened) else { return Patterns::default() };
    let find = || Ok::<_, Infallible>(find_patterns(&opened.data, lists, settings, None, progress));
    let Ok(findings) =
        opened.workspace.cached(PATTERNS, patterns_key(opened, ledger, lists, settings), progress, find);
    Patterns::new(findings, &opened.data, Some(opened.digest))
}

/// Whether the first scores of a long ledger that is followed would have to wait for a search that can come after them.
fn can_search_later(investigation: &Investigation, lists: &ListHits, settings: &PatternSettings) -> bool {
    let opened = &investigation.opened;
    let is_uncached = |ledger: &Ledger| {
        let stored = opened.workspace.load_cached::<IgnoredAny>(PATTERNS);
        stored.is_none_or(|(key, _)| key != patterns_key(opened, ledger, lists, settings))
    };
    opened.options.transient.is_followed
        && opened.has_caught_up
        && investigation.scoring().has_model()
        && opened.data.transfer_ledger().is_some_and(is_uncached)
}

/// Reads the lists and finds the patterns. The rules come with [`apply_rules`], as they may read the scores.
pub(super) fn load(investigation: &mut Investigation, progress: &Progress) -> Result<()> {
    let workspace = &investigation.opened.workspace;
    let revision = workspace.revisions()?.screening;
    let lists = ListHits::new(workspace.lists()?, &investigation.opened, &investigation.kinds);
    let earlier = &investigation.signals;
    let settings = workspace.pattern_settings()?;
    let still_hold = earlier.patterns.findings.transfers > 0
        && earlier.lists.services() == lists.services()
        && earlier.patterns.findings.settings == settings;
    let patterns = if still_hold {
        earlier.patterns.clone()
    } else if can_search_later(investigation, &lists, &settings) {
        Arc::new(Patterns::new(Findings { settings, ..Findings::default() }, investigation.data(), None))
    } else {
        Arc::new(cached_patterns(&investigation.opened, &lists, &settings, progress))
    };
    investigation.set_signals(Signals::new(
        investigation.data(),
        Arc::new(lists),
        patterns,
        Vec::new(),
        revision,
    ));
    investigation.answer_name_hits();
    Ok(())
}

/// Reads the policy too, since a rule may ask whether a row is flagged.
pub(super) fn apply_rules(investigation: &mut Investigation) -> Result<()> {
    investigation.set_policy(PolicyInForce::read(&investigation.opened, investigation.policy().overrides)?);
    let stored = investigation.opened.workspace.rules()?.into_iter();
    let rules =
        stored.map(|(name, rule)| RuleHits::new(name, rule.filter, rule.action, investigation)).collect();
    let Signals { lists, patterns, revision, .. } = &*investigation.signals;
    investigation.set_signals(Signals::new(
        investigation.data(),
        lists.clone(),
        patterns.clone(),
        rules,
        *revision,
    ));
    Ok(())
}

/// For a ledger whose accounts and first `unchanged` rows are as when the signals were made, or for newer findings.
pub(super) fn extend(investigation: &mut Investigation, patterns: Arc<Patterns>, unchanged: usize) {
    let earlier = investigation.signals.clone();
    let lists = Arc::new((*earlier.lists).clone().updated(&investigation.opened, &investigation.kinds));
    let signals = Arc::make_mut(&mut investigation.signals);
    signals.lists = lists.clone();
    signals.patterns = patterns.clone();
    let rules = earlier.rules.iter().map(|rule| rule.clone().continued(investigation, unchanged)).collect();
    investigation.set_signals(Signals::new(investigation.data(), lists, patterns, rules, earlier.revision));
    investigation.answer_name_hits();
}

/// Gives an investigation without a model its scores: by the behaviour of its entities if it has any, else by its
/// patterns if any is unusual, and otherwise by its subscores.
pub(super) fn rank_without_model(investigation: &mut Investigation, progress: &Progress) -> Result<()> {
    if let Some(scoring) = Scoring::of_behaviour(&investigation.opened, investigation.compute, progress)? {
        investigation.set_scoring(scoring);
        return Ok(());
    }
    let by_patterns = investigation.signals.patterns.scores(investigation.data()).map(Scoring::of_patterns);
    let by_subscores = || {
        investigation
            .data()
            .has_links()
            .then(|| Scoring::of_subscores(investigation.subscores_with(progress)))
    };
    investigation.set_scoring(
        by_patterns
            .or_else(by_subscores)
            .unwrap_or_else(|| Scoring::awaited(investigation.data().node_count())),
    );
    Ok(())
}

pub(super) fn is_ranked_without_model(investigation: &Investigation) -> bool {
    matches!(investigation.scoring().source, ScoreSource::Subscores | ScoreSource::Patterns)
}
