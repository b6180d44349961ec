//! The one thread that decides. It takes all requests that are waiting together, so that their fixed costs are shared.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::thread::JoinHandle;

use anyhow::{Context, Result, ensure};
use hashbrown::HashSet;
use serde_json::{Map, Value};

use super::lane::{Lane, Patience};
use super::reasons::{Explained, Unexplained};
use super::{Answer, PostedLabel, Refusal, Reply};
use crate::data::{LabelFact, LabelUpdate, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::read::served::{Inbox, InboxEntry, Payment, StoredAnswer};
use crate::workspace::screening::Decision;

const MOST_AT_ONCE: usize = 512;

pub enum Job {
    Score(Request),
    Label(PostedLabel, Reply<String>),
    Explained(Explained),
    Switch(Box<Lane>),
    /// The record has the inbox's entries up to this number.
    Taken(u32),
    /// The last lane that was sent has all that had changed by this Unix time, in milliseconds.
    Current(i64),
    Stop,
}

pub struct Request {
    pub payment: Map<String, Value>,
    pub is_dry: bool,
    pub reply: Reply<Answer>,
}

/// A request whose columns are the ledger's.
struct ReadRequest {
    id: String,
    payment: Payment,
    is_dry: bool,
    reply: Reply<Answer>,
}

pub struct Desk {
    lane: Lane,
    inbox: Inbox,
    taken: u32,
    /// See [`Job::Current`]. It stands still while the desk has refused the last lane.
    pub current_as_of: Arc<AtomicI64>,
    has_last_lane: bool,
    unexplained: Sender<Unexplained>,
    /// Lanes are dropped elsewhere, since that takes a while.
    retired: Sender<Lane>,
    /// A payment that is not allowed must get an alert, also if the model changes before the keeper sees it.
    held: Sender<Answer>,
    tell: fn(&str),
}

fn invalid(error: anyhow::Error) -> Refusal {
    Refusal::Invalid(format!("{error:#}"))
}

fn unavailable(error: anyhow::Error) -> Refusal {
    Refusal::Unavailable(format!("{error:#}"))
}

fn stored(answer: &Answer, digest: i64) -> Result<StoredAnswer, Refusal> {
    let json = serde_json::to_string(answer).map_err(|error| unavailable(error.into()))?;
    Ok(StoredAnswer { id: answer.id.clone(), digest, json })
}

impl Desk {
    pub fn new(
        mut lane: Lane,
        inbox: Inbox,
        unexplained: Sender<Unexplained>,
        (retired, held): (Sender<Lane>, Sender<Answer>),
        tell: fn(&str),
    ) -> Result<Self> {
        let taken = lane.last_entry;
        lane.replay(inbox.entries_after(taken)?, Patience::Background)?;
        lane.last_entry = lane.last_entry.max(inbox.last_number()?);
        let current_as_of = Arc::default();
        Ok(Self { lane, inbox, taken, current_as_of, has_last_lane: true, unexplained, retired, held, tell })
    }

    pub fn start(mut self, jobs: Receiver<Job>) -> Result<JoinHandle<()>> {
        // In a pool of one, parallel loops run in place, and wait for no other thread.
        let alone =
            rayon::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "desk".to_owned()).build()?;
        Ok(std::thread::spawn(move || alone.install(move || while self.work(&jobs) {})))
    }

    /// False once it is to stop.
    fn work(&mut self, jobs: &Receiver<Job>) -> bool {
        let mut requests = Vec::new();
        let mut goes_on = true;
        for job in [jobs.recv().unwrap_or(Job::Stop)].into_iter().chain(jobs.try_iter()).take(MOST_AT_ONCE) {
            match job {
                Job::Score(request) => requests.push(request),
                Job::Label(label, reply) => _ = reply.send(self.label(label)),
                Job::Explained(explained) => self.finish(explained),
                Job::Switch(lane) => self.switch_to(*lane),
                Job::Taken(number) => self.forget_until(number),
                Job::Current(time) if self.has_last_lane => self.current_as_of.store(time, Ordering::Relaxed),
                Job::Current(_) => {}
                Job::Stop => goes_on = false,
            }
        }
        self.decide_all(requests);
        goes_on
    }

    fn decide_all(&mut self, requests: Vec<Request>) {
        let (mut new, mut others) = (Vec::new(), Vec::new());
        let mut ids = HashSet::new();
        for Request { payment, is_dry, reply } in requests {
            match self.lane.format.read(payment) {
                Ok((id, payment)) => {
                    let is_plain = !is_dry && !self.lane.may_have(&id) && ids.insert(id.clone());
                    if is_plain { &mut new } else { &mut others }.push(ReadRequest {
                        id,
                        payment,
                        is_dry,
                        reply,
                    });
                }
                Err(error) => _ = reply.send(Err(invalid(error))),
            }
        }
        self.decide_new(new);
        for request in others {
            match self.earlier_answer(&request) {
                Ok(None) => self.decide_new(vec![request]),
                Ok(Some((answer, about))) => {
                    self.answer(request, answer, about.as_ref().map(|(own, node)| (own, *node)))
                }
                Err(refusal) => _ = request.reply.send(Err(refusal)),
            }
        }
    }

    /// If the requests cannot be taken together, they are halved until the one at fault stands alone.
    fn decide_new(&mut self, mut requests: Vec<ReadRequest>) {
        if requests.is_empty() {
            return;
        }
        match self.record(&requests) {
            Ok((investigation, answers)) => {
                for (request, (answer, node)) in requests.into_iter().zip(answers) {
                    self.answer(request, answer, Some((&investigation, node)));
                }
            }
            Err(refusal) if requests.len() == 1 => _ = requests.remove(0).reply.send(Err(refusal)),
            Err(_) => {
                let second_half = requests.split_off(requests.len() / 2);
                self.decide_new(requests);
                self.decide_new(second_half);
            }
        }
    }

    /// A dry request comes alone.
    fn record(&mut self, requests: &[ReadRequest]) -> Result<(Investigation, Vec<(Answer, Node)>), Refusal> {
        let scored = self
            .lane
            .score(&Vec::from_iter(requests.iter().map(|request| &request.payment)))
            .map_err(invalid)?;
        let answers = Vec::from_iter(
            scored.nodes.iter().map(|&node| (Answer::about(&scored.investigation, node), node)),
        );
        if !requests[0].is_dry {
            let to_store = answers
                .iter()
                .zip(requests)
                .map(|((answer, _), request)| stored(answer, request.payment.digest()));
            self.inbox
                .write(&scored.entries, &to_store.collect::<Result<Vec<_>, _>>()?, self.taken)
                .map_err(unavailable)?;
            self.lane.accept(&scored);
            let held = answers.iter().filter(|(answer, _)| answer.decision != Decision::Allow);
            held.for_each(|(answer, _)| _ = self.held.send(answer.clone()));
        }
        Ok((scored.investigation, answers))
    }

    /// For a payment that has been served before, or that the source has supplied already. Where reasons are yet to
    /// be found, it also gives what they need.
    #[allow(clippy::type_complexity)]
    fn earlier_answer(
        &self,
        request: &ReadRequest,
    ) -> Result<Option<(Answer, Option<(Investigation, Node)>)>, Refusal> {
        let ReadRequest { id, payment, .. } = request;
        let conflict = || Refusal::Conflict(format!("another payment has the id {id:?}"));
        let about = || self.lane.find(id).map(|node| (self.lane.about(node), node));
        if let Some(earlier) = self.inbox.answer(id).map_err(unavailable)? {
            let answer: Answer =
                serde_json::from_str(&earlier.json).map_err(|error| unavailable(error.into()))?;
            let about = answer.lacks_reasons().then(about).flatten();
            return if earlier.digest == payment.digest() {
                Ok(Some((answer, about)))
            } else {
                Err(conflict())
            };
        }
        let Some((investigation, node)) = about() else { return Ok(None) };
        if !self.lane.is_same(node, payment).map_err(invalid)? {
            return Err(conflict());
        }
        let answer = Answer::about(&investigation, node);
        if !request.is_dry {
            self.inbox.write(&[], &[stored(&answer, payment.digest())?], self.taken).map_err(unavailable)?;
        }
        Ok(Some((answer, Some((investigation, node)))))
    }

    fn answer(&self, request: ReadRequest, answer: Answer, about: Option<(&Investigation, Node)>) {
        let ReadRequest { is_dry, reply, .. } = request;
        match about.filter(|_| answer.lacks_reasons()) {
            Some((investigation, node)) => {
                let waiting = Explained { answer, is_dry, reply };
                let _ = self.unexplained.send(Unexplained {
                    investigation: investigation.clone(),
                    node,
                    waiting,
                });
            }
            None => _ = reply.send(Ok(answer)),
        }
    }

    /// Stores the reasons, so that a repeated request gets the same. Of two that were found at once, the first stand.
    fn finish(&mut self, Explained { answer, is_dry, reply }: Explained) {
        let finished = || {
            let Some(earlier) = self.inbox.answer(&answer.id).map_err(unavailable)?.filter(|_| !is_dry)
            else {
                return Ok(answer);
            };
            let first =
                serde_json::from_str::<Answer>(&earlier.json).ok().filter(|first| !first.lacks_reasons());
            if first.is_none() {
                self.inbox
                    .write(&[], &[stored(&answer, earlier.digest)?], self.taken)
                    .map_err(unavailable)?;
            }
            Ok(first.unwrap_or(answer))
        };
        let _ = reply.send(finished());
    }

    fn label(&mut self, posted: PostedLabel) -> Result<String, Refusal> {
        let id = self.lane.format.read_id(&posted.id).map_err(invalid)?;
        let node =
            self.lane.find(&id).ok_or_else(|| Refusal::Unknown(format!("no payment has the id {id:?}")))?;
        let update = self.update_for(node, &posted).map_err(invalid)?;
        if let Some(update) = update {
            let entry = InboxEntry { number: self.lane.last_entry + 1, payment: None, label: Some(update) };
            self.inbox.write(&[entry], &[], self.taken).map_err(unavailable)?;
            self.lane.last_entry += 1;
            self.lane.relabel(node, update.fact, Patience::RequestsWait);
        }
        Ok(id)
    }

    /// `None` if the row has that label already, which then keeps its date.
    fn update_for(&self, node: Node, posted: &PostedLabel) -> Result<Option<LabelUpdate>> {
        let data = self.lane.data();
        let ledger = data.transfer_ledger().context("the data is no ledger")?;
        let transfer = TransferId::of_node(node);
        let label = self.lane.format.read_label(&posted.label)?;
        // Just after, so that it changes no score that has been given.
        let now = data.present.unwrap_or(ledger.moment(transfer)).next_up();
        let time = self.lane.format.read_time(&posted.time, ledger.clock())?.unwrap_or(now);
        ensure!(time >= ledger.moment(transfer), "the label's time lies before the payment's");
        let then = data.labels.fact(node);
        let is_repeated = then.is_listed() && then.label == label;
        let key = ledger.key(transfer).context("the ledger has no record")?;
        Ok((!is_repeated).then(|| LabelUpdate::of_new_row(key, LabelFact::posted(label, time), false)))
    }

    fn switch_to(&mut self, mut lane: Lane) {
        let entries = self.inbox.entries_after(lane.last_entry);
        let replayed = entries.and_then(|entries| lane.replay(entries, Patience::RequestsWait));
        self.has_last_lane = replayed.is_ok();
        match replayed {
            Ok(()) => {
                lane.last_entry = lane.last_entry.max(self.lane.last_entry);
                std::mem::swap(&mut self.lane, &mut lane);
            }
            Err(error) => (self.tell)(&format!("payments are still decided as before, since {error:#}")),
        }
        let _ = self.retired.send(lane);
    }

    /// While payments come, each write erases a few instead.
    fn forget_until(&mut self, taken: u32) {
        self.taken = taken;
        if let Err(error) = if taken == self.lane.last_entry { self.inbox.erase(taken) } else { Ok(()) } {
            (self.tell)(&format!("{error:#}"));
        }
    }
}

impl Answer {
    fn lacks_reasons(&self) -> bool {
        self.decision != Decision::Allow && self.reasons.is_none()
    }
}
