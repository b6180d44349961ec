//! Random sequences of changes, verdicts, cases, trainings, restarts and kills. After each step the followed data must
//! be what a simple model says, and its scores those of a replay. `TXLENS_SIMULATION_STEPS` sets the steps in all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use txlens::internals::data::TransferId;
use txlens::internals::investigate::Cases;
use txlens::internals::investigate::Investigation;
use txlens::internals::investigate::LedgerItem;
use txlens::internals::model::{Compute, DeviceChoice};
use txlens::internals::progress::Progress;
use txlens::internals::read::database::Database;
use txlens::internals::session::{
    self, LiveSession, ScoreFallback, ScoreRequest, VerdictChange, VerdictRecorder,
};
use txlens::internals::workspace::Verdict;
use txlens::internals::workspace::{CaseChange, Evidence};
use txlens::internals::workspace::{DataSource, Workspace};

use super::world::{Event, Kind, LARGE, Standing, World};
use crate::support::eventually;

const STEPS_OF_A_SEQUENCE: usize = 250;
const CHANGES: [(Event, u32); 12] = [
    (Event::Append, 30),
    (Event::Late, 12),
    (Event::NewAccount, 4),
    (Event::Label, 8),
    (Event::Blank, 1),
    (Event::Status, 5),
    (Event::Amount, 5),
    (Event::Time, 5),
    (Event::Remove, 2),
    (Event::Return, 2),
    (Event::Rotate, 1),
    (Event::Birthday, 4),
];

struct Simulation {
    world: World,
    model: &'static str,
    /// Two processes follow the data, and either may be the first to see a change.
    followers: [LiveSession; 2],
    verdicts: BTreeMap<String, Verdict>,
    /// The transfers in case 1.
    evidence: BTreeSet<String>,
    /// The id of each alert's row.
    alerts: BTreeMap<i64, String>,
}

pub fn open(data: &str, workspace: &Path) -> Investigation {
    let database = Database::parse(data, Some("payments".to_owned()), None).map(DataSource::Database);
    let origin = database.unwrap_or_else(|| DataSource::resolve(data.as_ref()).unwrap());
    let workspace = Workspace { root: workspace.to_owned() };
    let options = workspace.options(&origin).unwrap().followed(true);
    let quiet = Progress::hidden();
    let opened = workspace.open(origin, options, &quiet).unwrap();
    let compute = Compute::new(DeviceChoice::Cpu, None).unwrap();
    let (investigation, notes) =
        session::investigate(opened, &ScoreRequest::InUse, ScoreFallback::Rank, compute, &quiet).unwrap();
    assert!(investigation.scoring().has_model(), "{notes:?}");
    investigation
}

fn follow(world: &World) -> LiveSession {
    let mut live = LiveSession::new(open(&world.data(), &world.sandbox.path("workspace")));
    live.warm_up(&Progress::hidden()).unwrap();
    live
}

fn arguments(world: &World, command: &str) -> String {
    let table = if world.kind == Kind::Sqlite { "--table payments" } else { "" };
    format!("{command} '{}' {table} --workspace workspace", world.data())
}

fn train(world: &World, model: &str) {
    world.sandbox.run(
        &(arguments(world, "train")
            + &format!(" --model {model} --epochs 8 --label-delay 2d --split random")),
    );
}

fn copy_except(from: &Path, to: &Path, left_out: &[&str]) {
    std::fs::create_dir(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_name() {
            name if left_out.contains(&name.to_str().unwrap()) => {}
            name if entry.path().is_dir() => copy_except(&entry.path(), &to.join(name), &[]),
            name => _ = std::fs::copy(entry.path(), to.join(name)).unwrap(),
        }
    }
}

impl Simulation {
    fn new(kind: Kind, model: &'static str, seed: u64) -> Self {
        let world = World::new(kind, seed);
        train(&world, model);
        let rule = if kind == Kind::Accounts { "sum(sent in 1d)" } else { "amount" };
        world.sandbox.run(&(arguments(&world, "rules") + &format!(" --add large '{rule} > {LARGE}'")));
        let followers = [follow(&world), follow(&world)];
        Self {
            world,
            model,
            followers,
            verdicts: BTreeMap::new(),
            evidence: BTreeSet::new(),
            alerts: BTreeMap::new(),
        }
    }

    fn step(&mut self) -> String {
        let follower = self.world.random.random_range(0..10usize) / 8;
        let event = CHANGES.choose_weighted(&mut self.world.random, |(_, weight)| *weight).unwrap().0;
        let changed = self.world.change(event);
        // Without its key, a verdict on a corrected or removed row cannot be told from one on a stranger.
        self.world.is_as_fresh &=
            changed.iter().all(|&place| !self.verdicts.contains_key(&self.world.rows[place].id));
        let interruption = match self.world.random.random_range(0..400) {
            0 => "training",
            1..=6 => "kill",
            7..=22 => "restart",
            _ => "",
        };
        match interruption {
            "training" => {
                train(&self.world, self.model);
                self.followers = [follow(&self.world), follow(&self.world)];
            }
            "kill" => self.kill_a_watch(),
            "restart" => self.followers[follower] = follow(&self.world),
            _ => {}
        }
        self.catch_up(follower);
        let entry = match self.world.random.random_range(0..10) {
            0 => self.judge(follower),
            1 => self.add_to_case(follower),
            _ => String::new(),
        };
        format!("{event:?} of {changed:?}, {interruption} {entry}, follower {follower}")
            + &self.check(follower).err().map_or(String::new(), |fault| format!(": FAULT {fault}"))
    }

    fn kill_a_watch(&mut self) {
        let mut command = self.world.sandbox.command(&(arguments(&self.world, "watch") + " --once"));
        let mut watch = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Loading takes most of its time, so the wait begins when it has taken the record or is about to.
        let lock = std::fs::File::open(self.world.sandbox.path("workspace/record/lock")).unwrap();
        while watch.try_wait().unwrap().is_none() && lock.try_lock().is_ok() {
            lock.unlock().unwrap();
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(self.world.random.random_range(0..60_000)));
        watch.kill().unwrap();
        watch.wait().unwrap();
    }

    fn catch_up(&mut self, follower: usize) {
        // A database's older rows are checked only now and then.
        eventually(|| {
            self.followers[follower].poll(&Progress::hidden()).unwrap();
            self.world.kind != Kind::Sqlite
                || self.check_rows(self.followers[follower].investigation()).is_ok()
        });
        self.followers[follower].raise_alerts().unwrap();
    }

    fn judge(&mut self, follower: usize) -> String {
        let investigation = self.followers[follower].investigation();
        let recent = Vec::from_iter(investigation.data().nodes().rev().take(60));
        let node = *recent.choose(&mut self.world.random).unwrap();
        let verdict =
            *[Verdict::Fraud, Verdict::Victim, Verdict::Unsure].choose(&mut self.world.random).unwrap();
        let change = VerdictChange { verdict: Some(verdict), ..VerdictChange::default() };
        VerdictRecorder::default()
            .record(investigation, &[txlens::internals::workspace::Target::Row(node)], &change)
            .unwrap();
        let id = investigation.data().id(node).to_owned();
        self.verdicts.insert(id.clone(), verdict);
        self.followers[follower].raise_alerts().unwrap();
        format!("{verdict:?} on {id}")
    }

    fn add_to_case(&mut self, follower: usize) -> String {
        let investigation = self.followers[follower].investigation();
        let ledger = investigation.data().any_ledger().unwrap();
        let transfer = TransferId::new(ledger.transfer_count() - self.world.random.random_range(1..60));
        let item = Evidence::of(investigation.data(), LedgerItem::Transfer(transfer));
        let changes = [CaseChange::Title("Case".to_owned()), CaseChange::Add(vec![item])];
        session::change_case(investigation, (!self.evidence.is_empty()).then_some(1), &changes).unwrap();
        self.evidence.insert(ledger.ids.get(transfer.index()).to_owned());
        format!("case with {}", ledger.ids.get(transfer.index()))
    }

    fn check(&mut self, follower: usize) -> Result<(), String> {
        let followed = &self.followers[follower].investigation().clone();
        self.check_rows(followed)?;
        self.check_ages(followed)?;
        self.check_entries(followed)?;
        self.check_alerts(followed)?;
        self.check_scores(followed, "replay", &["cache"])?;
        if self.world.is_as_fresh {
            self.check_scores(followed, "fresh reading", &["cache", "record"])?;
        }
        Ok(())
    }

    fn check_rows(&self, followed: &Investigation) -> Result<(), String> {
        let data = followed.data();
        let ledger = data.any_ledger().unwrap();
        let has_labels = self.world.kind != Kind::Accounts;
        let found = ledger.transfers().map(|transfer| {
            let label = has_labels.then(|| data.labels.own(transfer.node()).index());
            let facts = (ledger.moment(transfer) as i64, ledger.written_amount(transfer).unwrap() as u32);
            (
                ledger.ids.get(transfer.index()),
                facts,
                ledger.has_failed(transfer),
                label,
                ledger.is_history(transfer),
            )
        });
        let rows = self.world.rows.iter().filter(|row| row.standing != Standing::Removed);
        let expected = rows.map(|row| {
            let label = has_labels.then(|| row.label.index());
            (
                row.id.as_str(),
                (row.time, row.amount),
                row.has_failed,
                label,
                row.standing == Standing::History,
            )
        });
        let [found, expected]: [BTreeSet<_>; 2] = [found.collect(), expected.collect()];
        match found.symmetric_difference(&expected).next() {
            Some(row) => {
                Err(format!("{row:?} is {}", if found.contains(row) { "unexpected" } else { "lacking" }))
            }
            None if found.len() != ledger.transfer_count() => Err("a row stands twice".to_owned()),
            None => Ok(()),
        }
    }

    fn check_ages(&self, followed: &Investigation) -> Result<(), String> {
        let data = followed.data();
        if self.world.kind != Kind::CsvWithSideTables {
            return Ok(());
        }
        let column = data.features.position("sender_age").unwrap();
        let ages = BTreeMap::from_iter(
            data.nodes().map(|node| (data.id(node), data.features.row(node.index())[column])),
        );
        for row in self.world.rows.iter().filter(|row| row.standing != Standing::Removed) {
            let found = ages[row.id.as_str()];
            if row.sender_age.is_some_and(|age| age as f32 != found) {
                return Err(format!("the sender of {} is {found}, and not {:?}", row.id, row.sender_age));
            }
        }
        Ok(())
    }

    fn check_entries(&self, followed: &Investigation) -> Result<(), String> {
        let data = followed.data();
        let verdict = |id: &str| self.verdicts.get(id).copied().unwrap_or_default();
        if let Some(node) =
            data.nodes().find(|&node| followed.verdict_index.verdict(node) != verdict(data.id(node)))
        {
            return Err(format!(
                "{} has the verdict {:?}",
                data.id(node),
                followed.verdict_index.verdict(node)
            ));
        }
        let cases = Cases::read(&followed.opened).unwrap();
        let members = cases.all.iter().flat_map(|case| &case.items).flat_map(|item| &item.members);
        let found = BTreeSet::from_iter(members.map(|member| member.id(data)));
        let present = self.world.rows.iter().filter(|row| row.standing != Standing::Removed);
        let expected =
            BTreeSet::from_iter(present.map(|row| row.id.as_str()).filter(|id| self.evidence.contains(*id)));
        if found == expected { Ok(()) } else { Err(format!("the case has {found:?}, and not {expected:?}")) }
    }

    fn check_alerts(&mut self, followed: &Investigation) -> Result<(), String> {
        let data = followed.data();
        for node in data.nodes() {
            for alert in followed.alerts.of(node) {
                let id = self.alerts.entry(alert.number).or_insert_with(|| data.id(node).to_owned());
                if id != data.id(node) {
                    return Err(format!("the alert of {id} is now on {}", data.id(node)));
                }
            }
            let is_large = data
                .transfer_ledger()
                .is_some_and(|ledger| ledger.written_amount(TransferId::of_node(node)) > Some(LARGE.into()));
            let is_unsettled =
                !data.labels.own(node).is_known() && !self.verdicts.contains_key(data.id(node));
            if is_unsettled
                && (is_large || followed.scoring().is_flagged(node))
                && followed.alert(node).is_none()
            {
                return Err(format!("{} has no alert", data.id(node)));
            }
        }
        let rows = BTreeSet::from_iter(self.alerts.values());
        if rows.len() == self.alerts.len() { Ok(()) } else { Err("a row has two alerts".to_owned()) }
    }

    /// Against a copy of the workspace that lacks these folders.
    fn check_scores(&self, followed: &Investigation, name: &str, left_out: &[&str]) -> Result<(), String> {
        let copy = self.world.sandbox.path("copy");
        let _ = std::fs::remove_dir_all(&copy);
        copy_except(&self.world.sandbox.path("workspace"), &copy, left_out);
        let other = open(&self.world.data(), &copy);
        let scores = |investigation: &Investigation| {
            let data = investigation.data();
            Vec::from_iter(
                data.nodes().map(|node| (data.id(node).to_owned(), investigation.scoring().score(node))),
            )
        };
        let edges =
            |investigation: &Investigation| Vec::from_iter(investigation.data().graph.outgoing().pairs());
        let [own, others] = [followed, &other].map(scores);
        let differs = |(own, other): &(&(String, f32), &(String, f32))| {
            own.0 != other.0 || (own.1 - other.1).abs() > 1e-4
        };
        match own.iter().zip(&others).find(differs) {
            Some((own, other)) => Err(format!("{own:?} is {other:?} in a {name}")),
            None if own.len() != others.len() => {
                Err(format!("a {name} has {} rows, and not {}", others.len(), own.len()))
            }
            None if edges(followed) != edges(&other) => Err(format!("a {name} has other links")),
            None => Ok(()),
        }
    }
}

fn simulate(kind: Kind, model: &'static str, usual_steps: usize, percent: usize) {
    let asked = std::env::var("TXLENS_SIMULATION_STEPS").ok().map(|steps| steps.parse::<usize>().unwrap());
    let steps = asked.map_or(usual_steps, |all| all * percent / 100);
    let run = |seed: usize| {
        let mut simulation = Simulation::new(kind, model, seed as u64);
        let mut story = Vec::new();
        for _ in 0..STEPS_OF_A_SEQUENCE.min(steps - seed * STEPS_OF_A_SEQUENCE) {
            story.push(simulation.step());
            let latest = &story[story.len().saturating_sub(5)..];
            assert!(
                !story[story.len() - 1].contains("FAULT"),
                "{kind:?}, seed {seed}, step {}:\n{}",
                story.len(),
                latest.join("\n")
            );
        }
        println!("{kind:?}, seed {seed}: {} steps have passed", story.len());
    };
    // Most of a step's time is spent waiting for files to settle. A fault ends only its own sequence.
    let seeds = Mutex::new(0..steps.div_ceil(STEPS_OF_A_SEQUENCE));
    let next_seed = || seeds.lock().unwrap().next();
    let has_failed = |&seed: &usize| std::panic::catch_unwind(|| run(seed)).is_err();
    let failed = std::thread::scope(|scope| {
        let work = || Vec::from_iter(std::iter::from_fn(next_seed).filter(has_failed));
        let workers = Vec::from_iter((0..8).map(|_| scope.spawn(work)));
        Vec::from_iter(workers.into_iter().flat_map(|worker| worker.join().unwrap()))
    });
    assert!(failed.is_empty(), "the seeds {failed:?} have failed");
}

#[test]
fn a_file_of_transfers_is_followed_as_the_model_says() {
    simulate(Kind::Csv, "trees", 100, 40);
}

#[test]
fn a_network_beside_chargebacks_and_accounts_is_followed_as_the_model_says() {
    simulate(Kind::CsvWithSideTables, "sage", 60, 25);
}

#[test]
fn a_table_is_followed_as_the_model_says() {
    simulate(Kind::Sqlite, "trees", 40, 15);
}

#[test]
fn accounts_are_followed_as_the_model_says() {
    simulate(Kind::Accounts, "trees", 40, 20);
}
