//! A private copy of the ledger that takes payments at a cost which does not grow with its history.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hashbrown::HashSet;

use super::Answer;
use crate::data::{
    Clock, Conventions, DAY, Dataset, IdIndex, LabelFact, LabelUpdate, Ledger, RecordId, RowKey, Spliced,
    TransferId,
};
use crate::features::{FeatureSpec, RunningInputs, RunningView};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::signals::{ListHits, RuleHits, Signals};
use crate::model::Model;
use crate::progress::Progress;
use crate::read::changes::KnownIds;
use crate::read::served::{InboxEntry, Payment, PaymentFormat};
use crate::text::count;
use crate::workspace::Opened;

/// A longer ledger takes too long to fold from its start while requests wait.
const MOST_REFOLDED: usize = 100_000;
/// A mistyped year would move the ledger's present, and with it every label that is assumed.
const MOST_DAYS_AHEAD: f64 = 7.0;

pub struct Lane {
    /// Its labels are those that the model sees.
    investigation: Investigation,
    pub format: PaymentFormat,
    spec: FeatureSpec,
    conventions: Conventions,
    record: RecordId,
    accounts: IdIndex,
    ids: KnownIds,
    running: Running,
    /// The number of the last of the inbox's entries that it has.
    pub last_entry: u32,
}

/// What takes long to build, and can follow the ledger into another lane.
pub struct Running {
    model: Arc<Model>,
    inputs: RunningInputs,
    view: RunningView,
    rules: Vec<RuleHits>,
    /// The state that the view and the rules were made for, and the revision of the rules.
    made_for: (Arc<Opened>, i64),
}

/// A lane's ledger with more payments. The lane has it only once it is accepted.
pub struct Scored {
    pub investigation: Investigation,
    /// For each of the payments.
    pub nodes: Vec<Node>,
    pub entries: Vec<InboxEntry>,
}

/// Whether the fold may go back however far a change reaches.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Background,
    RequestsWait,
}

impl Running {
    fn new(investigation: &Investigation, model: &Arc<Model>, ledger: &Ledger, spare: Option<Self>) -> Self {
        let Investigation { opened, signals, .. } = investigation;
        let spare = spare.filter(|spare| Arc::ptr_eq(&spare.model, model));
        let has_same_columns = |(earlier, revision): &(Arc<Opened>, i64)| {
            earlier.has_snapshot_of(opened) && *revision == signals.revision
        };
        match spare {
            Some(spare) if has_same_columns(&spare.made_for) => {
                Self { made_for: (opened.clone(), signals.revision), ..spare }
            }
            spare => {
                // A rule's windows have a running state too, which the keeper's copy must not share.
                let own = |rule: &RuleHits| {
                    RuleHits::untested(rule.name.clone(), rule.text.clone(), rule.action, investigation)
                };
                Self {
                    model: model.clone(),
                    inputs: spare.map(|spare| spare.inputs).unwrap_or_default(),
                    view: opened.running_view(ledger),
                    rules: signals.rules.iter().map(own).collect(),
                    made_for: (opened.clone(), signals.revision),
                }
            }
        }
    }
}

impl Lane {
    pub fn new(investigation: &Investigation, spare: Option<Running>, progress: &Progress) -> Result<Self> {
        let Investigation { opened, verdict_index, .. } = investigation;
        let ledger = opened.data.transfer_ledger().context(
            "only a ledger whose transfers are scored can be served; `--rows transfers` scores them",
        )?;
        let (conventions, record) = opened.conventions().zip(ledger.record).context(
            "this ledger cannot take one row at a time: it has several kinds of export, statements, legs or fees, runs backwards, or is too long for a record",
        )?;
        let scorer = investigation.scoring().scorer().context(crate::session::NO_RUN)?;
        let (mut data, spec) = scorer.as_seen(opened, &verdict_index.history, &[])?;
        ensure!(
            spec.is_causal(),
            "the model in use looks ahead, so it cannot score a payment as it comes; train a new one"
        );
        if data.labels.are_assumed() {
            // The fold reads no label before its time, so these need not be renewed as the present moves.
            data.labels = data.labels.assuming_anew(|_| true);
        }
        let mut own = investigation.continued(opened.with_data(data), investigation.scoring().clone());
        own.set_signals(Signals::among(ledger, &[], investigation.signals.lists.clone(), Vec::new()));
        let mut lane = Self {
            investigation: own,
            format: PaymentFormat::new(&opened.options)?,
            spec,
            conventions,
            record,
            accounts: IdIndex::of(&ledger.accounts),
            ids: KnownIds::of(&ledger.ids),
            running: Running::new(investigation, scorer.model()?, ledger, spare),
            last_entry: opened.last_served(),
        };
        // Taking the last transfer anew copies each array, and doing so again gives each its spare for late payments.
        let last = ledger.transfers().next_back().context("the ledger is empty")?;
        for _ in 0..2 {
            let (spliced, data) = lane.spliced(&ledger.select(&[last]), &[Some(last)], &[LabelFact::NONE])?;
            lane.investigation = lane.scored(&spliced, data, progress)?;
        }
        Ok(lane)
    }

    pub fn into_running(self) -> Running {
        self.running
    }

    pub fn data(&self) -> &Dataset {
        self.investigation.data()
    }

    fn ledger(&self) -> Result<&Ledger> {
        self.data().transfer_ledger().context("the data is no ledger")
    }

    /// False if no transfer has this id. It may be true for an id that none has.
    pub fn may_have(&self, id: &str) -> bool {
        self.ids.may_have(id)
    }

    pub fn find(&self, id: &str) -> Option<Node> {
        let data = self.data();
        self.may_have(id).then(|| data.nodes().rev().find(|&node| data.id(node) == id)).flatten()
    }

    /// Whether the ledger's row has this payment's parties, time and amount.
    pub fn is_same(&self, node: Node, payment: &Payment) -> Result<bool> {
        let converted = self.format.convert(&[payment])?;
        let theirs = converted.transfer_ledger().map(|ledger| ledger.content(TransferId(0)));
        Ok(theirs == Some(self.ledger()?.content(TransferId::of_node(node))))
    }

    /// Scores payments whose ids are new. Among themselves they count in order of time.
    pub fn score(&mut self, payments: &[&Payment]) -> Result<Scored> {
        let converted = self.format.convert(payments)?;
        let mut entries =
            Vec::from_iter(payments.iter().zip(self.last_entry + 1..).map(|(&payment, number)| InboxEntry {
                number,
                payment: Some(payment.clone()),
                label: None,
            }));
        let fresh = converted.transfer_ledger().context("the payment is no transfer")?;
        self.refuse_future(fresh)?;
        if self.investigation.opened.options.mapping.labels.file.is_none() {
            for transfer in fresh.transfers().filter(|transfer| converted.label(transfer.node()).is_known()) {
                let entry = &mut entries[fresh.file_rows[transfer.index()] as usize];
                let key = RowKey::of_served(self.record, entry.number);
                entry.label =
                    Some(LabelUpdate::of_new_row(key, converted.labels.fact(transfer.node()), false));
            }
        }
        let (investigation, nodes) =
            self.with_entries(fresh, &Vec::from_iter(&entries), Patience::RequestsWait)?;
        Ok(Scored { investigation, nodes, entries })
    }

    fn refuse_future(&self, fresh: &Ledger) -> Result<()> {
        let Some((_, latest)) = fresh.time_range().filter(|_| fresh.clock() == Clock::Calendar) else {
            return Ok(());
        };
        let now = (chrono::Utc::now().timestamp() as f64).max(self.data().present.unwrap_or(f64::MIN));
        ensure!(
            latest <= now + MOST_DAYS_AHEAD * DAY,
            "the payment's time, {}, lies in the future",
            Clock::Calendar.show(latest)
        );
        Ok(())
    }

    /// `fresh` is a ledger of the entries' payments. Also gives the row of each entry.
    fn with_entries(
        &mut self,
        fresh: &Ledger,
        entries: &[&InboxEntry],
        patience: Patience,
    ) -> Result<(Investigation, Vec<Node>)> {
        let in_order = Vec::from_iter(fresh.file_rows.iter().map(|&place| entries[place as usize]));
        let facts = Vec::from_iter(
            in_order.iter().map(|entry| entry.label.map_or(LabelFact::NONE, |update| update.fact)),
        );
        let keyed = Ledger {
            keys: in_order.iter().map(|entry| RowKey::of_served(self.record, entry.number)).collect(),
            file_rows: vec![Ledger::SERVED_ROW; in_order.len()].into(),
            ..fresh.clone()
        };
        let (spliced, data) = self.spliced(&keyed, &vec![None; in_order.len()], &facts)?;
        let later = spliced.origins.len() - in_order.len();
        ensure!(
            later == 0 || self.can_take(&data, patience),
            "the payment is older than {} others, which is too late to decide it; add it to the source instead",
            count(later)
        );
        let mut nodes = vec![Node(0); entries.len()];
        for (&place, transfer) in fresh.file_rows.iter().zip(&spliced.places) {
            nodes[place as usize] = transfer.node();
        }
        Ok((self.scored(&spliced, data, &Progress::hidden())?, nodes))
    }

    fn can_take(&self, data: &Dataset, patience: Patience) -> bool {
        patience == Patience::Background
            || data.node_count() <= MOST_REFOLDED
            || self.running.inputs.can_resume(data, &self.spec)
    }

    /// `facts` has a label for each fresh transfer, of which an unknown one changes nothing.
    fn spliced(
        &self,
        fresh: &Ledger,
        replaced: &[Option<TransferId>],
        facts: &[LabelFact],
    ) -> Result<(Spliced, Dataset)> {
        let mut spliced = self.ledger()?.spliced(fresh, replaced, self.conventions, Some(&self.accounts)).context(
            "the payment does not fit the ledger: its currency, or a column that it fills, is not yet in use there; add one such payment to the source, with --rates for a currency",
        )?;
        spliced.ledger.digests = spliced.ledger.chained(spliced.kept);
        let origins = Vec::from_iter(spliced.origins.iter().map(|origin| origin.map(TransferId::node)));
        let facts =
            Vec::from_iter(spliced.places.iter().map(|place| place.node()).zip(facts.iter().copied()));
        let labels = self.data().labels.continued(spliced.kept, &origins, &facts);
        let data = self.running.view.of(self.data(), spliced.ledger.clone(), spliced.kept, labels);
        Ok((spliced, data))
    }

    /// Only the fresh transfers are scored. The keeper scores the others again, if they follow a late one.
    fn scored(&mut self, spliced: &Spliced, data: Dataset, progress: &Progress) -> Result<Investigation> {
        let mut nodes = Vec::from_iter(spliced.places.iter().map(|place| place.node()));
        nodes.sort_unstable();
        let first = nodes.first().map(|node| node.index());
        let (inputs, _) = self.running.inputs.advance_holding(&data, &self.spec, first, progress)?;
        let scores = self.running.model.score(&inputs, &nodes, self.investigation.compute, progress)?;

        let old = self.investigation.scoring();
        let mut tail = Vec::from_iter(
            spliced.origins.iter().map(|origin| origin.map_or(f32::NAN, |own| old.score(own.node()))),
        );
        nodes.iter().zip(scores).for_each(|(node, score)| tail[node.index() - spliced.kept] = score);
        let scoring = old.with_scores(old.values.spliced(spliced.kept, &tail), inputs);
        let investigation = self.investigation.continued(self.investigation.opened.with_data(data), scoring);
        let lists = match &self.investigation.signals.lists {
            lists if lists.lists.is_empty() => lists.clone(),
            lists => Arc::new((**lists).clone().updated(&investigation.opened, &investigation.kinds)),
        };
        Ok(self.screened(investigation, lists, &nodes))
    }

    /// With the lists' and the rules' hits among these nodes, which ascend.
    fn screened(
        &self,
        mut investigation: Investigation,
        lists: Arc<ListHits>,
        nodes: &[Node],
    ) -> Investigation {
        let opened = investigation.opened.clone();
        let Some(ledger) = opened.data.transfer_ledger() else { return investigation };
        // A rule may ask which lists a payment is on.
        investigation.set_signals(Signals::among(ledger, nodes, lists.clone(), Vec::new()));
        if !self.running.rules.is_empty() {
            let rules = self.running.rules.iter().map(|rule| rule.among(&investigation, nodes)).collect();
            investigation.set_signals(Signals::among(ledger, nodes, lists, rules));
        }
        investigation
    }

    /// The lane as it is, for a decision about a row that it has already.
    pub fn about(&self, node: Node) -> Investigation {
        self.screened(self.investigation.clone(), self.investigation.signals.lists.clone(), &[node])
    }

    pub fn accept(&mut self, scored: &Scored) {
        self.investigation = scored.investigation.clone();
        let data = scored.investigation.data();
        self.ids.add(scored.nodes.iter().map(|&node| data.id(node)));
        if let Some(ledger) = data.transfer_ledger() {
            (self.accounts.count()..ledger.accounts.len())
                .for_each(|new| _ = self.accounts.insert(ledger.accounts.get(new)));
        }
        self.last_entry = scored.entries.last().map_or(self.last_entry, |last| last.number);
    }

    /// A label that reaches too far back to be taken now is left to the next lane, which the keeper then makes.
    pub fn relabel(&mut self, node: Node, fact: LabelFact, patience: Patience) {
        let origins =
            Vec::from_iter((node.index()..self.data().node_count()).map(|row| Some(Node::new(row))));
        let labels = self.data().labels.continued(node.index(), &origins, &[(node, fact)]);
        let data = Dataset { labels, ..self.data().clone() };
        if self.can_take(&data, patience) {
            self.investigation.opened = Arc::new(self.investigation.opened.with_data(data));
        }
    }

    /// Takes what another lane has recorded since this one's state.
    pub fn replay(&mut self, entries: Vec<InboxEntry>, patience: Patience) -> Result<()> {
        let Some(last) = entries.last().map(|last| last.number) else { return Ok(()) };
        let (mut payments, labels): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.payment.is_some());
        let id_of = |entry: &InboxEntry| {
            entry.payment.as_ref().map(|payment| self.format.id_of(payment)).unwrap_or_default()
        };
        let ids = Vec::from_iter(payments.iter().map(id_of).filter(|id| self.may_have(id)));
        let supplied = self.data().ids.places_of(&HashSet::from_iter(ids.iter().map(String::as_str)), 0);
        payments.retain(|entry| !supplied.contains_key(id_of(entry).as_str()));
        drop(supplied);
        if !payments.is_empty() {
            let converted = self
                .format
                .convert(&Vec::from_iter(payments.iter().filter_map(|entry| entry.payment.as_ref())))?;
            let fresh = converted.transfer_ledger().context("the payments are no transfers")?;
            let (investigation, nodes) = self.with_entries(fresh, &Vec::from_iter(&payments), patience)?;
            self.accept(&Scored { investigation, nodes, entries: Vec::new() });
        }
        let updates = Vec::from_iter(labels.iter().filter_map(|entry| entry.label));
        let rows = self.ledger()?.find_keys(updates.iter().map(|update| update.key), 0);
        for update in updates {
            rows.get(&{ update.key })
                .into_iter()
                .for_each(|row| self.relabel(row.node(), update.fact, patience));
        }
        self.last_entry = last;
        Ok(())
    }
}

impl Answer {
    /// It has no reasons yet.
    pub(super) fn about(investigation: &Investigation, node: Node) -> Self {
        Self {
            id: investigation.data().id(node).to_owned(),
            score: investigation.scoring().score(node),
            decision: investigation.decision(node),
            raised_by: investigation.raised_by(node).text().to_owned(),
            run: investigation.scoring().run_id().map(|run| run.to_string()),
            reasons: None,
        }
    }
}
