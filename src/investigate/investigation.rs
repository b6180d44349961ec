//! Everything that an investigation looks at. Clones are cheap, so background work takes its own.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::Result;

use super::alerts::Alerts;
use super::cases::Cases;
use super::entities::{EntityKinds, Kind};
use super::holders::Holders;
use super::policy::PolicyInForce;
use super::rings::Rings;
use super::scoring::Scoring;
use super::shared_values::{SharedValue, SharedValues};
use super::signals::{ListHit, Signals};
use super::verdict_index::VerdictIndex;
use crate::data::{
    AccountId, Clock, DAY, Dataset, Entity, EntityValue, Label, Ledger, Scored, TransferId, without_strays,
};
use crate::features::Inputs;
use crate::features::sentences::Vocabulary;
use crate::graph::Node;
use crate::graph::subscores::Subscores;
use crate::model::Compute;
use crate::progress::Progress;
use crate::workspace::verdicts::{Verdict, VerdictEntry};
use crate::workspace::{Opened, Run};

#[derive(Clone)]
pub struct Investigation {
    pub opened: Arc<Opened>,
    pub compute: Compute,
    scoring: Scoring,
    policy: PolicyInForce,
    pub verdict_index: Arc<VerdictIndex>,
    pub alerts: Arc<Alerts>,
    pub signals: Arc<Signals>,
    pub cases: Arc<Cases>,
    /// Whether the queue also holds the alerts that were raised earlier. It does for the model in use.
    pub keeps_alerts: bool,
    /// The last alert that had been raised when this analyst left, if they have been here before.
    pub last_seen_alert: Option<i64>,
    /// Goes up whenever a row or an account may have another number than before. Nodes mean the same within one.
    pub generation: u32,
    /// The time of the latest transfer that is being scored, which may be ahead of `opened`. Scoring waits while a
    /// verdict is written under this lock, so the verdict is known to just the transfers that come later.
    pub scored_until: Arc<Mutex<Option<f64>>>,
    pub kinds: EntityKinds,
    pub(super) holders: Holders,
    is_fully_labelled: bool,
    subscores: Arc<OnceLock<Subscores>>,
    pub(super) rings: Arc<OnceLock<Arc<Rings>>>,
    shared_values: Arc<OnceLock<SharedValues>>,
}

impl Investigation {
    pub fn new(
        opened: Arc<Opened>,
        scoring: Scoring,
        verdict_index: Arc<VerdictIndex>,
        compute: Compute,
    ) -> Self {
        Self {
            is_fully_labelled: opened.data.nodes().rev().all(|node| opened.data.has_final_label(node)),
            scored_until: Arc::new(Mutex::new(opened.latest_time)),
            kinds: EntityKinds::of(&opened),
            holders: Holders::of(&opened, None),
            opened,
            compute,
            scoring,
            policy: PolicyInForce::default(),
            verdict_index,
            alerts: Arc::default(),
            signals: Arc::default(),
            cases: Arc::default(),
            shared_values: Arc::default(),
            keeps_alerts: false,
            last_seen_alert: None,
            generation: 0,
            subscores: Arc::default(),
            rings: Arc::default(),
        }
    }

    /// The same for a later state of its ledger, without what would cost a pass over the rows.
    pub fn continued(&self, opened: Opened, scoring: Scoring) -> Self {
        let mut later = Self {
            opened: Arc::new(opened),
            alerts: Arc::default(),
            signals: Arc::default(),
            subscores: Arc::default(),
            shared_values: Arc::default(),
            ..self.clone()
        };
        later.set_scoring(scoring);
        later
    }

    /// Keeps what is slow to find, and still holds, from an earlier state of the data.
    pub fn carry_over(&mut self, earlier: &Self) {
        self.kinds.carry_over(&earlier.kinds);
        self.holders = Holders::of(&self.opened, Some(&earlier.holders));
    }

    pub fn data(&self) -> &Dataset {
        &self.opened.data
    }

    pub fn scoring(&self) -> &Scoring {
        &self.scoring
    }

    pub fn set_scoring(&mut self, scoring: Scoring) {
        self.scoring = scoring;
        self.set_policy(self.policy);
    }

    pub fn policy(&self) -> &PolicyInForce {
        &self.policy
    }

    pub fn set_policy(&mut self, policy: PolicyInForce) {
        self.policy = policy;
        self.scoring.follow(&policy, &self.opened.data);
        self.rings = Arc::default();
    }

    pub fn set_threshold(&mut self, threshold: f32) {
        self.scoring.threshold = threshold;
        self.rings = Arc::default();
    }

    /// Takes what the analyst has set on another snapshot: a threshold on trial, and which alerts are not new.
    pub fn take_settings_of(&mut self, other: &Self) {
        self.last_seen_alert = other.last_seen_alert;
        let threshold = if other.scoring.has_own_threshold() {
            self.scoring.own_threshold
        } else {
            other.scoring.threshold
        };
        if threshold != self.scoring.threshold {
            self.set_threshold(threshold);
        }
    }

    /// Reads the verdicts and the changes to cases that anyone has stored since.
    pub fn take_in_entries(&mut self) -> Result<()> {
        let stored = self.opened.workspace.revisions()?;
        if stored.verdicts != self.verdict_index.last_number() {
            self.take_in_verdicts(&[])?;
        }
        if stored.cases != self.cases.events as i64 {
            self.cases = Arc::new(Cases::read(&self.opened)?);
        }
        Ok(())
    }

    /// Reads the verdicts that anyone has stored since. See `VerdictIndex::updated` for `written`.
    pub fn take_in_verdicts(&mut self, written: &[VerdictEntry]) -> Result<()> {
        let index = self.verdict_index.updated(&self.opened, written)?;
        if index.has_other_services(&self.verdict_index) {
            self.rings = Arc::default();
        }
        self.verdict_index = Arc::new(index);
        self.answer_name_hits();
        Ok(())
    }

    /// Clearing a name on one row clears it on all, so a verdict can change what the lists raise.
    pub fn answer_name_hits(&mut self) {
        let Signals { lists, patterns, rules, revision, .. } = &*self.signals;
        if let Some(names) = lists.names.answered(&self.opened, &self.verdict_index) {
            let mut lists = (**lists).clone();
            lists.names = names;
            self.set_signals(Signals::new(
                self.data(),
                Arc::new(lists),
                patterns.clone(),
                rules.clone(),
                *revision,
            ));
        }
    }

    /// Whether a verdict was given before its row was listed, and so is no answer to that. One of fraud needs no review.
    pub fn predates_listing(&self, entry: &VerdictEntry) -> bool {
        !matches!(entry.verdict, Verdict::Fraud | Verdict::None)
            && entry.node.is_some_and(|node| entry.number <= self.signals.listed_since(node).verdict)
    }

    /// Whether a row has been put on a list of risks since its verdict.
    pub fn is_listed_since_verdict(&self, node: Node) -> bool {
        self.verdict_index.latest(node).is_some_and(|entry| self.predates_listing(entry))
    }

    /// A row's verdict, unless it has been listed since.
    pub(super) fn standing_verdict(&self, node: Node) -> Verdict {
        if self.is_listed_since_verdict(node) { Verdict::None } else { self.verdict_index.verdict(node) }
    }

    pub fn entity_verdict(&self, entity: &EntityValue) -> Verdict {
        let entry = self.verdict_index.latest_on_entity(&entity.kind, &entity.value);
        entry.map_or(Verdict::None, |entry| entry.verdict)
    }

    /// Whether accounts are scored or not.
    pub fn account_verdict(&self, account: AccountId) -> Verdict {
        static ACCOUNTS: LazyLock<Entity> = LazyLock::new(Entity::sender);
        let Some(ledger) = self.data().any_ledger() else { return Verdict::None };
        let entry = self.verdict_index.latest_on_entity(&ACCOUNTS, ledger.accounts.get(account.index()));
        entry.map_or(Verdict::None, |entry| entry.verdict)
    }

    pub fn set_signals(&mut self, signals: Signals) {
        self.signals = Arc::new(signals);
        self.rings = Arc::default();
    }

    pub fn hit_of(&self, account: AccountId) -> Option<&ListHit> {
        self.signals.lists.of(account.index())
    }

    /// `None` for a transfer, of which only the parties can be on a list.
    pub fn hit_of_node(&self, node: Node) -> Option<&ListHit> {
        let data = self.data();
        self.signals
            .lists
            .of(node.index())
            .filter(|_| data.account_ledger().is_some() || data.any_ledger().is_none())
    }

    /// A row's name if it has one, as an account may, and else its id.
    pub fn name_of(&self, node: Node) -> &str {
        match self.data().account_ledger() {
            Some(ledger) => self.account_name(ledger, AccountId::of_node(node)),
            None => self.hit_of_node(node).and_then(ListHit::name).unwrap_or(self.data().id(node)),
        }
    }

    /// Its holder's name, with a part of its id if other accounts have that name too; or else its id.
    pub fn account_name<'a>(&'a self, ledger: &'a Ledger, account: AccountId) -> &'a str {
        let listed = self.hit_of(account).and_then(ListHit::name);
        listed.or_else(|| self.holders.distinct_name(account)).unwrap_or(ledger.accounts.get(account.index()))
    }

    /// A transfer's sender and receiver, by the names that this row gives them, or else by their accounts'.
    pub fn party_names<'a>(&'a self, ledger: &'a Ledger, transfer: TransferId) -> [&'a str; 2] {
        <[AccountId; 2]>::from(ledger.parties(transfer)).map(|party| {
            let own =
                self.holders.other_name(ledger, transfer, party).filter(|_| self.hit_of(party).is_none());
            own.unwrap_or_else(|| self.account_name(ledger, party))
        })
    }

    /// The name of whoever holds an account, which several accounts may share. A list's goes before the ledger's.
    pub fn holder_name(&self, account: AccountId) -> Option<&str> {
        let listed = self.hit_of(account).map(|hit| hit.listed_name.as_str());
        listed.filter(|name| !name.is_empty()).or_else(|| self.holders.name(account))
    }

    /// What is known of an account, such as `service` or `fraud`; empty if nothing is.
    pub fn account_standing(&self, account: AccountId) -> String {
        let node = account.node();
        let by_name = self.signals.lists.names.at(account.index()).iter().find(|hit| !hit.is_cleared);
        match self.hit_of(account) {
            None if let Some(hit) = by_name.filter(|_| self.account_verdict(account) != Verdict::Fraud) => {
                format!("named like {} on the list {}", hit.listed.name, hit.list)
            }
            hit if self.data().account_ledger().is_some() => {
                let is_known = hit.is_some()
                    || self.data().label(node).is_known()
                    || self.verdict_index.verdict(node) != Verdict::None;
                if is_known { self.standing(node) } else { String::new() }
            }
            _ if self.account_verdict(account) != Verdict::None => {
                format!("{} (verdict)", self.account_verdict(account).name())
            }
            Some(hit) if !hit.is_risk() => "service".to_owned(),
            Some(hit) => format!("on the list {}", hit.risk_lists.join(", ")),
            None => String::new(),
        }
    }

    /// By a list or by a verdict.
    pub fn is_service(&self, account: AccountId) -> bool {
        self.hit_of(account).is_some_and(|hit| hit.is_service())
            || self.account_verdict(account) == Verdict::Service
    }

    pub fn is_service_node(&self, node: Node) -> bool {
        self.hit_of_node(node).is_some_and(|hit| hit.is_service())
            || (self.data().transfer_ledger().is_none()
                && self.verdict_index.verdict(node) == Verdict::Service)
    }

    /// Whether it is known fraud, or on a list of risks and not cleared.
    pub fn is_risk(&self, node: Node) -> bool {
        let is_listed = || self.hit_of_node(node).is_some_and(|hit| hit.is_risk());
        self.known(node).is_fraud() || (is_listed() && !self.standing_verdict(node).label().is_known())
    }

    /// What a row's account shares with others, and their ids.
    pub fn shared_with(&self, node: Node) -> Vec<(&SharedValue, Vec<&str>)> {
        let data = self.data();
        let owner = self.owner_of(node);
        let ids = data.any_ledger().map_or(&data.ids, |ledger| &ledger.accounts);
        let others = |shared: &SharedValue| {
            shared
                .accounts
                .iter()
                .filter(|&&other| other != owner)
                .map(|other| ids.get(other.index()))
                .collect()
        };
        self.values_shared_by(node).map(|shared| (shared, others(shared))).collect()
    }

    /// The row's account, or a transfer's sender.
    pub fn owner_of(&self, node: Node) -> AccountId {
        self.data().transfer_ledger().map_or(AccountId::of_node(node), |ledger| ledger.senders[node.index()])
    }

    /// The devices and the like that a row's account has in common with others. A Bitcoin transaction has no account.
    pub(super) fn values_shared_by(&self, node: Node) -> impl Iterator<Item = &SharedValue> {
        self.shared_values()
            .of(self.owner_of(node))
            .filter(|_| !matches!(self.data().scored, Scored::Transactions(_)))
    }

    /// Found at first use.
    pub fn shared_values(&self) -> &SharedValues {
        self.shared_values.get_or_init(|| SharedValues::find(self.data(), &self.entity_kinds()))
    }

    /// Those beside the two parties. Completion, search, rings and `txlens entities` all go by this.
    pub fn entity_kinds(&self) -> Vec<Kind> {
        self.kinds.all().to_vec()
    }

    /// The sender, the receiver, and then the other kinds.
    pub fn entities_with_parties(&self) -> Vec<Entity> {
        let others = self.entity_kinds().into_iter().map(|kind| kind.entity);
        [Entity::sender(), Entity::receiver()].into_iter().chain(others).collect()
    }

    /// The label, unless a verdict overrules it.
    pub fn known(&self, node: Node) -> Label {
        Some(self.verdict_index.verdict(node).label())
            .filter(|label| label.is_known())
            .unwrap_or(self.final_label(node))
    }

    fn final_label(&self, node: Node) -> Label {
        if self.data().has_final_label(node) { self.data().labels.stated(node) } else { Label::UNKNOWN }
    }

    /// The same, or else a label that is only assumed.
    pub fn label_for_models(&self, node: Node) -> Label {
        Some(self.known(node)).filter(|label| label.is_known()).unwrap_or(self.data().label(node))
    }

    /// `fraud`, or `fraud (verdict)`.
    pub fn standing(&self, node: Node) -> String {
        match self.standing_verdict(node) {
            Verdict::None => match self.hit_of_node(node) {
                Some(hit) if hit.is_risk() => {
                    format!("on the list {}", hit.risk_lists.join(", "))
                }
                Some(_) if !self.data().label(node).is_fraud() => "service".to_owned(),
                _ => self.data().label_name(self.final_label(node)).to_owned(),
            },
            verdict => format!("{} (verdict)", verdict.name()),
        }
    }

    pub fn history_of(&self, node: Node) -> impl DoubleEndedIterator<Item = &VerdictEntry> {
        self.verdict_index.history.iter().filter(move |entry| entry.node == Some(node))
    }

    /// In seconds since 1970. A ledger with dates has its own: that of its latest transfer that is neither a stray
    /// nor in the future.
    pub fn now(&self) -> f64 {
        let really = chrono::Utc::now().timestamp() as f64;
        let Some((Clock::Calendar, times)) =
            self.data().any_ledger().and_then(|ledger| ledger.times.as_ref())
        else {
            return really;
        };
        let times = &times[without_strays(Clock::Calendar, times)];
        let past = &times[..times.partition_point(|&time| time.is_nan() || time <= really + DAY)];
        past.last().or(times.last()).copied().filter(|time| !time.is_nan()).unwrap_or(really)
    }

    /// Where every row has a label, the queue holds those that the model has not learned from.
    pub fn is_fully_labelled(&self) -> bool {
        self.is_fully_labelled
    }

    /// Computed at first use, which may take a while and must not be on a thread of rayon's.
    pub fn subscores(&self) -> &Subscores {
        // Filters ask for each row, and even a hidden bar is slow to make.
        self.subscores_if_ready().unwrap_or_else(|| self.subscores_with(&Progress::hidden()))
    }

    pub fn subscores_with(&self, progress: &Progress) -> &Subscores {
        self.subscores.get_or_init(|| self.opened.subscores(progress))
    }

    pub fn subscores_if_ready(&self) -> Option<&Subscores> {
        self.subscores.get()
    }

    pub fn rings_if_ready(&self) -> Option<&Rings> {
        self.rings.get().map(Arc::as_ref)
    }

    /// Where the model in use runs.
    pub fn device_name(&self) -> &'static str {
        let of_run = |run: &Run| self.compute.for_kind(run.start.job.recipe.model);
        self.scoring.run().map_or(self.compute, of_run).name()
    }

    /// What the model sees, made at first use.
    pub fn inputs(&self) -> Result<&Inputs> {
        self.scoring.inputs(&self.opened, &self.verdict_index.history)
    }

    pub fn vocabulary(&self) -> Vocabulary {
        Vocabulary::new(self.data(), &self.opened.options.mapping, None)
    }
}
