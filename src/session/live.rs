//! Keeps an investigation up to date with its data: new transfers are scored from the running state, and raise their alerts.

use std::panic::resume_unwind;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::pattern_refresh::PatternRefresh;
use super::{alerts, signals};
use crate::data::{AccountId, Dataset, IdIndex, Strings, TransferId};
use crate::graph::Node;
use crate::investigate::cases::Cases;
use crate::investigate::{Investigation, ScoreSource, Scoring, VerdictIndex};
use crate::progress::Progress;
use crate::train::{ModelSource, Scorer};
use crate::workspace::{Follower, Opened, Run};

const RETRY_PAUSE: Duration = Duration::from_secs(5);

pub struct LiveSession {
    follower: Follower,
    investigation: Investigation,
    has_changed: bool,
    patterns: PatternRefresh,
    /// Data that has been read but could not be scored or have its alerts saved, and when to try again.
    stranded: Option<(Arc<Opened>, Instant)>,
}

pub struct LiveUpdate {
    pub investigation: Investigation,
    /// Present if the investigation is of a new generation.
    pub renumbering: Option<Renumbering>,
}

/// Where the rows and accounts of one generation are in the next, by their ids.
pub struct Renumbering {
    nodes: Vec<Option<Node>>,
    accounts: Vec<Option<Node>>,
    transfers: Vec<Option<Node>>,
    keeps_numbers: bool,
}

impl Renumbering {
    fn between(earlier: &Dataset, now: &Dataset) -> Self {
        let places = |earlier: &Strings, now: &Strings| {
            if now.begins_with(earlier) {
                return Node::range(earlier.len()).map(Some).collect();
            }
            let index = IdIndex::of(now);
            earlier.iter().map(|id| index.get(id)).collect()
        };
        let ledgers = earlier.any_ledger().zip(now.any_ledger());
        Self {
            nodes: if earlier.entity == now.entity { places(&earlier.ids, &now.ids) } else { Vec::new() },
            keeps_numbers: earlier.entity == now.entity
                && now.ids.begins_with(&earlier.ids)
                && ledgers.is_none_or(|(earlier, now)| {
                    now.accounts.begins_with(&earlier.accounts) && now.ids.begins_with(&earlier.ids)
                }),
            transfers: ledgers.map(|(earlier, now)| places(&earlier.ids, &now.ids)).unwrap_or_default(),
            accounts: ledgers
                .map(|(earlier, now)| places(&earlier.accounts, &now.accounts))
                .unwrap_or_default(),
        }
    }

    pub fn node(&self, earlier: Node) -> Option<Node> {
        *self.nodes.get(earlier.index())?
    }

    /// Whether all rows, accounts and transfers are still there under their old numbers.
    pub fn keeps_numbers(&self) -> bool {
        self.keeps_numbers
    }

    pub fn transfer(&self, earlier: TransferId) -> Option<TransferId> {
        self.transfers.get(earlier.index())?.map(TransferId::of_node)
    }

    pub fn account(&self, earlier: AccountId) -> Option<AccountId> {
        self.accounts.get(earlier.index())?.map(AccountId::of_node)
    }
}

impl LiveSession {
    pub fn new(investigation: Investigation) -> Self {
        Self {
            follower: Follower::new(investigation.opened.clone()),
            investigation,
            has_changed: false,
            patterns: PatternRefresh::new(),
            stranded: None,
        }
    }

    pub fn investigation(&self) -> &Investigation {
        &self.investigation
    }

    /// Raises the alerts that are due under the verdicts as they are now.
    pub fn raise_alerts(&mut self) -> Result<LiveUpdate> {
        if let Some(newer) = self.investigation.verdict_index.refreshed(&self.investigation.opened)? {
            self.investigation.verdict_index = Arc::new(newer);
        }
        if self.investigation.keeps_alerts {
            alerts::raise(&mut self.investigation)?;
        }
        Ok(LiveUpdate { investigation: self.investigation.clone(), renumbering: None })
    }

    /// Builds the running state, if it is lacking, so that the next rows are scored at once. That takes a while.
    pub fn warm_up(&mut self, progress: &Progress) -> Result<Option<LiveUpdate>> {
        let has_scorer = self.investigation.scoring().scorer().is_some();
        let stands_still = self.investigation.opened.options.transient.as_of.is_some();
        // While the first model trains, the cores are better spent on that, unless rows are coming in.
        // The running state of a large ledger takes gigabytes, which one that never grows can do without.
        let is_worth_it = self
            .investigation
            .data()
            .transfer_ledger()
            .is_some_and(|ledger| self.has_changed || !ledger.is_large());
        if !is_worth_it || stands_still || !(has_scorer || self.has_changed) {
            return Ok(None);
        }
        let Self { follower, investigation, .. } = self;
        let prepare_model = || match has_scorer {
            true => investigation.scoring().prepare_to_follow(
                &investigation.opened,
                &investigation.verdict_index.history,
                progress,
            ),
            false => Ok(()),
        };
        // Side by side, since much of either runs on one core.
        let (prepared, roomy) = std::thread::scope(|scope| {
            let roomy = scope.spawn(|| follower.prepare());
            (prepare_model(), roomy.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let update = roomy.map(|roomy| self.take_in(roomy, &Progress::hidden())).transpose();
        prepared.and(update)
    }

    /// `None` if nothing has changed.
    pub fn poll(&mut self, progress: &Progress) -> Result<Option<LiveUpdate>> {
        if self.investigation.signals.stamp != self.investigation.opened.workspace.screening_stamp() {
            signals::load(&mut self.investigation, progress)?;
            return self.after_new_findings(progress).map(Some);
        } else if self.investigation.opened.options.transient.as_of.is_some() {
            return Ok(None);
        }
        let new_rows = self.take_new_rows(progress)?;
        match self.patterns.poll(&self.investigation) {
            Some(patterns) => {
                signals::extend(&mut self.investigation, Arc::new(patterns));
                let renumbering = new_rows.and_then(|update| update.renumbering);
                Ok(Some(LiveUpdate { renumbering, ..self.after_new_findings(progress)? }))
            }
            None => Ok(new_rows),
        }
    }

    fn take_new_rows(&mut self, progress: &Progress) -> Result<Option<LiveUpdate>> {
        let retry = self
            .stranded
            .as_ref()
            .filter(|(_, due)| Instant::now() >= *due)
            .map(|(opened, _)| opened.clone());
        let Some(opened) = self.follower.poll(progress)?.or(retry) else { return Ok(None) };
        let update = self.take_in(opened.clone(), progress);
        self.stranded = update.is_err().then(|| (opened, Instant::now() + RETRY_PAUSE));
        update.map(Some)
    }

    fn after_new_findings(&mut self, progress: &Progress) -> Result<LiveUpdate> {
        if signals::is_ranked_without_model(&self.investigation) {
            signals::rank_without_model(&mut self.investigation, progress);
        }
        if self.investigation.signals.rules.is_empty() {
            signals::apply_rules(&mut self.investigation)?;
        }
        self.raise_alerts()
    }

    fn take_in_scoring(&mut self, scoring: Scoring) -> Result<LiveUpdate> {
        self.investigation.set_scoring(scoring);
        signals::apply_rules(&mut self.investigation)?;
        self.raise_alerts()
    }

    /// Makes a finished run the model in use.
    pub fn use_run(&mut self, run: Run, progress: &Progress) -> Result<LiveUpdate> {
        let scoring = super::use_run(&self.investigation.opened, run, self.investigation.compute, progress)?;
        self.investigation.keeps_alerts = self.investigation.opened.options.transient.as_of.is_none();
        self.take_in_scoring(scoring)
    }

    /// Takes another model's scores, and leaves the stored choice as it is.
    pub fn score_with(&mut self, source: ModelSource, progress: &Progress) -> Result<LiveUpdate> {
        let Investigation { opened, compute, .. } = &self.investigation;
        let scoring =
            Scoring::of_model(opened, Scorer::new(source)?, &opened.verdict_history()?, *compute, progress)?;
        self.take_in_scoring(scoring)
    }

    /// For when the model that was awaited does not come.
    pub fn rank_without_model(&mut self, progress: &Progress) -> Result<LiveUpdate> {
        if matches!(self.investigation.scoring().source, ScoreSource::Awaited) {
            signals::rank_without_model(&mut self.investigation, progress);
        }
        self.raise_alerts()
    }

    /// Has `watch` raise alerts whichever scores it was given, and from this threshold.
    pub fn raise_from(&mut self, threshold: f32) {
        self.investigation.keeps_alerts = true;
        self.investigation.set_threshold(threshold);
    }

    fn take_in(&mut self, opened: Arc<Opened>, progress: &Progress) -> Result<LiveUpdate> {
        let old = &self.investigation;
        let continues = opened.data.continues(old.data());
        // First, so that every verdict is either read here or dated after these rows.
        *old.scored_until.lock().unwrap_or_else(PoisonError::into_inner) = opened.latest_time;
        let verdict_index = match continues {
            true => old.verdict_index.refreshed(&opened)?.map_or_else(|| old.verdict_index.clone(), Arc::new),
            false => Arc::new(VerdictIndex::new(&opened)?),
        };
        let scoring = match &old.scoring().source {
            ScoreSource::Model(scorer) if continues => {
                old.scoring().prepare_to_follow(&old.opened, &old.verdict_index.history, progress)?;
                old.scoring().continued(scorer, &opened, &verdict_index.history, old.compute, progress)?
            }
            ScoreSource::Model(scorer) => {
                Scoring::of_model(&opened, scorer.afresh()?, &verdict_index.history, old.compute, progress)?
            }
            ScoreSource::Outside(path) => Scoring::of_outside(&opened, path)?.0,
            ScoreSource::Subscores | ScoreSource::Patterns | ScoreSource::Awaited => {
                Scoring::awaited(opened.data.node_count())
            }
        };
        let renumbering = (!continues).then(|| Renumbering::between(old.data(), &opened.data));
        let mut investigation = Investigation::new(opened, scoring, verdict_index, old.compute);
        investigation.keeps_alerts = old.keeps_alerts;
        investigation.last_seen_alert = old.last_seen_alert;
        investigation.scored_until = old.scored_until.clone();
        investigation.generation = old.generation + u32::from(!continues);
        if continues {
            investigation.alerts = old.alerts.clone();
            investigation.signals = old.signals.clone();
            investigation.cases = old.cases.clone();
        } else {
            signals::load(&mut investigation, progress)?;
            investigation.cases = Arc::new(Cases::read(&investigation.opened)?);
        }
        if signals::is_ranked_without_model(old) {
            signals::rank_without_model(&mut investigation, progress);
        }
        if !old.scoring().has_own_threshold() {
            investigation.set_threshold(old.scoring().threshold);
        }
        if continues {
            signals::extend(&mut investigation, old.signals.patterns.clone());
        } else {
            signals::apply_rules(&mut investigation)?;
        }
        if investigation.keeps_alerts {
            alerts::raise(&mut investigation)?;
        }
        self.investigation = investigation.clone();
        self.has_changed = true;
        Ok(LiveUpdate { investigation, renumbering })
    }
}
