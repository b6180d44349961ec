//! Keeps an investigation up to date with its data: what has changed is scored from the running state, and raises its alerts.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::pattern_refresh::PatternRefresh;
use super::serving::Answer;
use super::{Renumbering, alerts, grounds, signals};
use crate::array::Array;
use crate::investigate::cases::Cases;
use crate::investigate::{Investigation, ScoreSource, Scoring};
use crate::progress::Progress;
use crate::train::{ModelSource, Scorer, follow_roles};
use crate::workspace::run_files::SplitRole;
use crate::workspace::verdicts::VerdictEntry;
use crate::workspace::{Follower, Opened, Revisions, Run, Store};

const RETRY_PAUSE: Duration = Duration::from_secs(5);
/// The pause after saving a checkpoint, as a multiple of the time that it took.
const REST_AFTER_CHECKPOINT: u32 = 100;

pub struct LiveSession {
    follower: Follower,
    investigation: Investigation,
    has_changed: bool,
    patterns: PatternRefresh,
    /// Data that has been read but could not be scored or have its alerts saved, and when to try again.
    unscored: Option<(Arc<Opened>, Instant)>,
    /// Held open, since it is asked for changes at each look.
    store: Option<Store>,
    checkpoint_due: Instant,
    /// The model in use at the last look.
    tried_run: Option<u32>,
    /// The alerts up to this number have their grounds, as far as these scores can give them.
    grounds_until: i64,
    acts_on_own_scores: bool,
}

pub struct LiveUpdate {
    pub investigation: Investigation,
    /// Present if the investigation is of a new generation.
    pub renumbering: Option<Renumbering>,
}

impl LiveSession {
    pub fn new(investigation: Investigation) -> Self {
        Self {
            follower: Follower::new(investigation.opened.clone()),
            patterns: PatternRefresh::new(),
            tried_run: investigation.scoring().run_id(),
            investigation,
            has_changed: false,
            unscored: None,
            store: None,
            grounds_until: 0,
            acts_on_own_scores: false,
            checkpoint_due: Instant::now(),
        }
    }

    pub fn investigation(&self) -> &Investigation {
        &self.investigation
    }

    /// Raises the alerts that are due under the verdicts as they are now.
    pub fn raise_alerts(&mut self) -> Result<LiveUpdate> {
        self.investigation.take_in_entries()?;
        if self.investigation.keeps_alerts {
            alerts::raise(&mut self.investigation, self.acts_on_own_scores)?;
        }
        Ok(LiveUpdate { investigation: self.investigation.clone(), renumbering: None })
    }

    /// Notes the grounds of new alerts, for about so long. True if none is left.
    pub fn keep_grounds(&mut self, limit: Duration, progress: &Progress) -> Result<bool> {
        let investigation = &self.investigation;
        let last = investigation.alerts.cursor.last_alert;
        if last <= self.grounds_until {
            return Ok(true);
        }
        let is_done =
            grounds::keep(investigation, investigation.alerts.nodes(), self.grounds_until, limit, progress);
        // After an error they are left to the next start, so that it is not given at each look.
        if !matches!(is_done, Ok(false)) {
            self.grounds_until = last;
        }
        is_done
    }

    fn expects_rows(&self) -> bool {
        let stands_still = self.investigation.opened.options.transient.as_of.is_some();
        // The running state of a large ledger takes gigabytes, which one that never grows can do without.
        let ledger = self.investigation.data().transfer_ledger();
        !stands_still && ledger.is_some_and(|ledger| self.has_changed || !ledger.is_large())
    }

    /// Like [`Self::warm_up`], for the columns and links that only a screen needs.
    pub fn warm_up_view(&mut self) {
        if self.expects_rows() {
            self.follower.prepare_view();
        }
    }

    /// Builds the running state, if it is lacking, so that the next rows are scored at once. That takes a while.
    pub fn warm_up(&mut self, progress: &Progress) -> Result<()> {
        if !self.expects_rows() || self.investigation.scoring().scorer().is_none() {
            return Ok(());
        }
        let Investigation { opened, verdict_index, .. } = &self.investigation;
        self.investigation.scoring().prepare_to_follow(opened, &verdict_index.history, progress)?;
        if Instant::now() >= self.checkpoint_due {
            let began = Instant::now();
            self.save_checkpoint()?;
            self.checkpoint_due = Instant::now() + REST_AFTER_CHECKPOINT * began.elapsed();
        }
        Ok(())
    }

    /// Keeps the running state for the next opening, if it has moved far since it was last kept.
    pub fn save_checkpoint(&self) -> Result<()> {
        let Investigation { opened, verdict_index, .. } = &self.investigation;
        self.investigation.scoring().save_checkpoint(opened, &verdict_index.history)
    }

    /// Waits for the patterns of the data as it is now, if those have not been found yet.
    pub fn finish_patterns(&mut self, progress: &Progress) -> Result<Option<LiveUpdate>> {
        let Some(patterns) = self.patterns.finish(&self.investigation, progress) else { return Ok(None) };
        let rows = self.investigation.data().node_count();
        signals::extend(&mut self.investigation, patterns, rows);
        self.after_new_findings(progress).map(Some)
    }

    pub(super) fn revisions(&mut self) -> Result<Revisions> {
        if self.store.is_none() {
            self.store = self.investigation.opened.workspace.existing_store()?;
        }
        Ok(self.store.as_ref().map(Store::revisions).transpose()?.unwrap_or_default())
    }

    /// Takes the scores of a run that has become the model in use since the last call, and gives its number.
    /// A run that cannot score the data is tried only once.
    pub fn follow_model_in_use(&mut self, progress: &Progress) -> Result<Option<u32>> {
        let in_use = self.investigation.opened.workspace.run_in_use().ok().flatten();
        let Some(run) = in_use.filter(|run| self.tried_run.replace(run.id) != Some(run.id)) else {
            return Ok(None);
        };
        let id = run.id;
        self.score_with(ModelSource::Run(run), progress).map(|_| Some(id))
    }

    /// `None` if nothing has changed.
    pub fn poll(&mut self, progress: &Progress) -> Result<Option<LiveUpdate>> {
        let revisions = self.revisions()?;
        if revisions.screening != self.investigation.signals.revision {
            signals::load(&mut self.investigation, progress)?;
            return self.after_new_findings(progress).map(Some);
        } else if self.investigation.opened.options.transient.as_of.is_some() {
            return Ok(None);
        }
        let opened = self.follower.poll(progress)?;
        let new_rows = self.take_new_rows(opened, progress)?;
        match self.patterns.poll(&self.investigation) {
            Some(patterns) => {
                let rows = self.investigation.data().node_count();
                signals::extend(&mut self.investigation, patterns, rows);
                let renumbering = new_rows.and_then(|update| update.renumbering);
                Ok(Some(LiveUpdate { renumbering, ..self.after_new_findings(progress)? }))
            }
            // A server may raise alerts by a policy of its own.
            None if new_rows.is_none()
                && self.investigation.keeps_alerts
                && revisions.alerts > self.investigation.alerts.cursor.last_alert =>
            {
                self.raise_alerts().map(Some)
            }
            None => Ok(new_rows),
        }
    }

    /// The investigation has all that had been added to the source by this time, in Unix milliseconds.
    pub(super) fn read_at(&self) -> Option<i64> {
        self.unscored.is_none().then_some(self.follower.read_at)
    }

    /// Takes in what a server has recorded, without a look at the source.
    pub(super) fn take_served(&mut self, progress: &Progress) -> Result<Option<LiveUpdate>> {
        let opened = self.follower.poll_inbox(progress)?;
        self.take_new_rows(opened, progress)
    }

    fn take_new_rows(
        &mut self,
        opened: Option<Arc<Opened>>,
        progress: &Progress,
    ) -> Result<Option<LiveUpdate>> {
        let retry = self
            .unscored
            .as_ref()
            .filter(|(_, due)| Instant::now() >= *due)
            .map(|(opened, _)| opened.clone());
        let Some(opened) = opened.or(retry) else { return Ok(None) };
        let update = self.take_in(opened.clone(), progress);
        self.unscored = update.is_err().then(|| (opened, Instant::now() + RETRY_PAUSE));
        update.map(Some)
    }

    fn after_new_findings(&mut self, progress: &Progress) -> Result<LiveUpdate> {
        if signals::is_ranked_without_model(&self.investigation) {
            signals::rank_without_model(&mut self.investigation, progress)?;
        }
        if self.investigation.signals.rules.is_empty() {
            signals::apply_rules(&mut self.investigation)?;
        }
        self.raise_alerts()
    }

    fn take_in_scoring(&mut self, scoring: Scoring) -> Result<LiveUpdate> {
        self.investigation.set_scoring(scoring);
        self.grounds_until = 0;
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
            signals::rank_without_model(&mut self.investigation, progress)?;
        }
        self.raise_alerts()
    }

    /// Has `watch` or `serve` raise alerts whichever scores it was given, and from this threshold if there is one.
    pub fn act_on_scores(&mut self, threshold: Option<f32>) {
        self.acts_on_own_scores = true;
        self.investigation.keeps_alerts = true;
        threshold.into_iter().for_each(|threshold| self.investigation.set_threshold(threshold));
    }

    /// See [`alerts::raise_answered`].
    pub(super) fn raise_answered(&mut self, answers: Vec<Answer>) -> Result<()> {
        alerts::raise_answered(&mut self.investigation, answers)
    }

    /// The scores of a later state of the data, and how many of the first rows and their scores are as they were.
    fn scoring_for(
        &self,
        opened: &Opened,
        renumbering: &Renumbering,
        history: &[VerdictEntry],
        progress: &Progress,
    ) -> Result<(Scoring, usize)> {
        let old = &self.investigation;
        let common = opened.data.rows_in_common(old.data());
        let roles = || -> Result<Array<SplitRole>> {
            let (kept, rows) = (renumbering.kept_rows(), opened.data.node_count());
            Ok(match old.scoring().run().filter(|_| !opened.has_snapshot_of(&old.opened)) {
                // Only the run knows the role of a row that has returned.
                Some(run) => follow_roles(&run.scores()?, &opened.data).into(),
                None => old.scoring().renumbered_roles(kept, rows, |node| renumbering.node(node)),
            })
        };
        // A model from a file sees each new verdict, which its earlier scores have not.
        let keeps_accounts = old.scoring().run().is_some()
            && [old.data(), &opened.data].iter().all(|data| data.account_ledger().is_some())
            && renumbering.keeps_accounts();
        Ok(match &old.scoring().source {
            ScoreSource::Model(scorer) if common > 0 && scorer.model()?.spec.is_causal() => {
                old.scoring().prepare_to_follow(&old.opened, &old.verdict_index.history, progress)?;
                // A question about the old rows must not move the running state back to them.
                let scorer = Arc::new(scorer.renumbered()?);
                old.scoring().continued(scorer, opened, roles()?, history, old.compute, progress)?
            }
            ScoreSource::Model(scorer) if keeps_accounts => {
                let states = [(&*old.opened, &old.verdict_index.history[..]), (opened, history)];
                let scorer = Arc::new(scorer.renumbered()?);
                (old.scoring().updated(scorer, states, roles()?, old.compute, progress)?, 0)
            }
            ScoreSource::Model(scorer) => {
                (Scoring::of_model(opened, scorer.renumbered()?, history, old.compute, progress)?, 0)
            }
            ScoreSource::Outside(path) => (Scoring::of_outside(opened, path)?.0, 0),
            ScoreSource::Subscores | ScoreSource::Patterns | ScoreSource::Awaited => {
                (Scoring::awaited(opened.data.node_count()), common)
            }
        })
    }

    #[tracing::instrument(name = "take_in", skip_all)]
    fn take_in(&mut self, opened: Arc<Opened>, progress: &Progress) -> Result<LiveUpdate> {
        // First, so that every verdict is either read here or dated after these rows.
        *self.investigation.scored_until.lock().unwrap_or_else(PoisonError::into_inner) = opened.latest_time;
        self.investigation.take_in_entries()?;
        let old = &self.investigation;
        let renumbering = Renumbering::between(old.data(), &opened.data);
        let common = opened.data.rows_in_common(old.data());
        let only_grew = common == old.data().node_count() && renumbering.keeps_numbers();
        let verdict_index = match only_grew && old.verdict_index.unmatched.is_empty() {
            true => old.verdict_index.clone(),
            false => Arc::new(old.verdict_index.matched_anew(&opened)),
        };
        let (scoring, unchanged) =
            self.scoring_for(&opened, &renumbering, &verdict_index.history, progress)?;

        let mut investigation = Investigation::new(opened, scoring, verdict_index, old.compute);
        investigation.set_policy(*old.policy());
        investigation.carry_over(old);
        investigation.keeps_alerts = old.keeps_alerts;
        investigation.last_seen_alert = old.last_seen_alert;
        investigation.scored_until = old.scored_until.clone();
        investigation.generation = old.generation + u32::from(!only_grew);
        // Outside a record's transfers, a row that has the id of an old one need not be that row.
        let has_keys = investigation.data().transfer_ledger().is_some_and(|ledger| ledger.record.is_some());
        investigation.alerts = match only_grew && old.alerts.unmatched().is_empty() {
            true => old.alerts.clone(),
            false => Arc::new(
                old.alerts
                    .renumbered(investigation.data(), |node| renumbering.node(node).filter(|_| has_keys)),
            ),
        };
        investigation.cases = match only_grew {
            true => old.cases.clone(),
            false => Arc::new(Cases::read(&investigation.opened)?),
        };
        let carries_signals =
            (common > 0 || investigation.opened.has_caught_up) && renumbering.keeps_accounts();
        if carries_signals {
            let renumber = |transfer| renumbering.transfer(transfer);
            investigation.signals = old.signals.clone();
            if let Some(moved) = old.signals.patterns.renumbered(investigation.data(), renumber) {
                Arc::make_mut(&mut investigation.signals).patterns = Arc::new(moved);
            }
        } else {
            signals::load(&mut investigation, progress)?;
        }
        if signals::is_ranked_without_model(old) {
            signals::rank_without_model(&mut investigation, progress)?;
        }
        if !old.scoring().has_own_threshold() {
            investigation.set_threshold(old.scoring().threshold);
        }
        if carries_signals {
            let patterns = investigation.signals.patterns.clone();
            signals::extend(&mut investigation, patterns, unchanged.min(common));
        } else {
            signals::apply_rules(&mut investigation)?;
        }
        if investigation.keeps_alerts {
            alerts::raise(&mut investigation, self.acts_on_own_scores)?;
        }
        self.investigation = investigation.clone();
        self.has_changed = true;
        Ok(LiveUpdate { investigation, renumbering: (!only_grew).then_some(renumbering) })
    }
}
