//! Retrains period by period over a ledger's history, and scores each period with the model that was in use then.

use anyhow::{Context, Result, bail, ensure};

use crate::data::{Clock, DAY, Ledger, TimeSpan};
use crate::investigate::Scoring;
use crate::investigate::policy::{PolicyInForce, PolicyOverrides};
use crate::model::Compute;
use crate::model::device::DeviceChoice;
use crate::progress::Progress;
use crate::train::metrics::CountedRow;
use crate::train::split::{is_young, reports_fraud, settled_labels};
use crate::train::{ModelSource, Observer, Scorer, execute, prepare};
use crate::workspace::backtest::{AlertFigures, Backtest, BacktestPeriod};
use crate::workspace::run_files::{Flagging, Job};
use crate::workspace::{Opened, Run, Workspace};

/// By default a period is the shortest of these, in days, that gives no more than [`USUAL_PERIODS`].
const USUAL_DAYS: [f64; 6] = [1.0, 2.0, 7.0, 14.0, 30.0, 90.0];
const USUAL_PERIODS: f64 = 10.0;
/// More are a slip of the unit, since each is a training.
const MOST_PERIODS: f64 = 1000.0;

pub struct BacktestRequest {
    pub every: Option<TimeSpan>,
    /// How many of the latest periods.
    pub periods: Option<usize>,
    /// In place of the policy's.
    pub review_cost: Option<f64>,
    pub device: DeviceChoice,
    pub memory: Option<usize>,
}

/// Leaves the runs and the model in use as they are, and keeps its result unless the data is opened `--as-of`.
/// `on_period` is told each period's number, from 1, and how many there are.
pub fn backtest(
    opened: &Opened,
    request: &BacktestRequest,
    observer: &Observer,
    on_period: &dyn Fn(usize, usize),
) -> Result<Backtest> {
    let ledger = opened.data.transfer_ledger().filter(|ledger| ledger.times.is_some());
    let ledger =
        ledger.context("a back-test needs a ledger with times, whose transfers are what is scored")?;
    let (every, bounds) = period_bounds(ledger, opened.data.label_delay, request)?;
    let in_use = opened.run_in_use()?;
    let overrides = PolicyOverrides { review_cost: request.review_cost, ..PolicyOverrides::default() };
    let mut policy = PolicyInForce::read(opened, overrides)?;
    let mut job = in_use.as_ref().map(|run| run.start.job.clone()).unwrap_or_default();
    // It names a run by its number, which means nothing among those that are made here.
    if let Some(kept) = policy.stored.threshold.take()
        && in_use.as_ref().is_some_and(|run| run.id == kept.run)
    {
        job.flagging = Flagging::Threshold(kept.score);
    }
    let job = Job {
        device: request.device,
        memory: request.memory.or(job.memory),
        experiment: true,
        early_scores: false,
        ..job
    };
    let compute = Compute::new(job.device, job.memory)?;

    let folder = opened.workspace.scratch_folder()?;
    let scratch = Workspace { root: folder.path().to_owned() };
    let today = &opened.data;
    let labels = settled_labels(today, &opened.labels_with(&opened.verdict_history()?));
    let has_reports = reports_fraud(today);
    let figures = |rows: &[CountedRow], has_settled_rows: bool| {
        let has_amounts = has_settled_rows && ledger.amounts.is_some();
        let figures = AlertFigures::of(rows.iter().copied(), has_amounts, policy.review_cost());
        match has_reports {
            true => figures,
            false => AlertFigures { frauds_missed: None, amount_missed: None, money_caught: None, ..figures },
        }
    };

    let clock = ledger.clock();
    let mut then = opened.at(&clock.show_exactly(bounds[0]), observer.progress)?;
    let mut model: Option<Run> = None;
    let mut periods = Vec::new();
    let mut all_counted = Vec::new();
    let mut has_settled_rows = false;
    for (index, &end) in bounds[1..].iter().enumerate() {
        on_period(index + 1, bounds.len() - 1);
        let trained = retrain(&then, &scratch, &job, model.as_ref(), observer);
        ensure!(!observer.is_stopped(), "the back-test was stopped, and nothing of it was kept");
        let not_retrained = trained.map(|run| model = Some(run)).err().map(|error| format!("{error:#}"));

        let first_row = then.data.node_count();
        let until = clock.show_exactly(end);
        then = opened.at(&until, observer.progress)?;
        let score = |run: &Run| scores_of(&then, &scratch, run, &policy, compute, observer.progress);
        let scoring = model.as_ref().map(score).transpose()?;
        let rows = ledger.made_by(end).into_iter().map(|transfer| transfer.node());
        let rows = Vec::from_iter(rows.zip(then.data.nodes()).skip(first_row));
        let young_rows = rows.iter().filter(|(node, _)| is_young(today, *node)).count();
        let mut period_figures = AlertFigures::default();
        if let Some(scoring) = &scoring {
            let counted = rows.iter().map(|&(node, node_then)| CountedRow {
                is_flagged: scoring.is_flagged(node_then),
                is_young: is_young(today, node),
                label: labels[node.index()],
                amount: today.money_at_stake(node).unwrap_or(0.0),
            });
            let counted = Vec::from_iter(counted.filter(|row| row.is_flagged || row.label.is_fraud()));
            period_figures = figures(&counted, young_rows < rows.len());
            has_settled_rows |= young_rows < rows.len();
            all_counted.extend(counted);
        }
        let money_decides = policy.review_cost().is_some() && ledger.amounts.is_some();
        periods.push(BacktestPeriod {
            after: clock.show_exactly(bounds[index]),
            until,
            rows: rows.len(),
            young_rows,
            not_retrained,
            threshold: scoring.as_ref().map(|scoring| scoring.threshold),
            by_expected_loss: money_decides && scoring.is_some_and(|scoring| scoring.are_probabilities()),
            figures: period_figures,
        });
    }

    let Some(last_model) = model else {
        let cause = periods.pop().and_then(|period| period.not_retrained).unwrap_or_default();
        bail!("no model could be trained at the start of any period: {cause}");
    };
    let backtest = Backtest {
        run: in_use.map(|run| run.id.to_string()),
        model: job.recipe.name_with_settings(),
        time: chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 0),
        every,
        label_delay: today.label_delay,
        review_cost: policy.review_cost(),
        currency: today.currency().cloned().filter(|currency| !currency.is_empty()),
        looks_ahead: last_model.outcome()?.looks_ahead,
        periods,
        total: figures(&all_counted, has_settled_rows),
    };
    if opened.as_of().is_none() {
        opened.workspace.save_backtest(&backtest)?;
    }
    Ok(backtest)
}

/// The run that takes over from `in_use`, which is then deleted. The error says why none does.
fn retrain(
    then: &Opened,
    scratch: &Workspace,
    job: &Job,
    in_use: Option<&Run>,
    observer: &Observer,
) -> Result<Run> {
    // The verdicts come from the real workspace, and all that is written goes to the other.
    let prepared = prepare(then, job, None)?;
    let writer = scratch.begin_run(Job { as_of: then.as_of(), ..job.clone() }, prepared.plan)?;
    let then = then.in_workspace(scratch);
    let run = execute(&then, &prepared, writer, in_use, observer)?;
    let outcome = run.outcome()?;
    if let Some(comparison) = outcome.comparison.filter(|_| outcome.held_back) {
        bail!(
            "it was clearly worse, with an AUPRC of {:.3} against {:.3}",
            comparison.auprc,
            comparison.other_auprc
        );
    }
    scratch.delete_runs(in_use.map(|run| run.id).as_slice())?;
    scratch.clear_cache()?;
    Ok(run)
}

fn scores_of(
    then: &Opened,
    scratch: &Workspace,
    run: &Run,
    policy: &PolicyInForce,
    compute: Compute,
    progress: &Progress,
) -> Result<Scoring> {
    let scorer = Scorer::new(ModelSource::Run(run.clone()))?;
    let history = then.verdict_history()?;
    let mut scoring = Scoring::of_model(&then.in_workspace(scratch), scorer, &history, compute, progress)?;
    scoring.follow(policy, &then.data);
    Ok(scoring)
}

/// A period's length, and the times between which the periods lie. The last holds the ledger's present. By default
/// they leave the first model half of the rows' span whose labels are settled.
fn period_bounds(
    ledger: &Ledger,
    delay: Option<TimeSpan>,
    request: &BacktestRequest,
) -> Result<(TimeSpan, Vec<f64>)> {
    let clock = ledger.clock();
    let (first, present) = ledger.period().context("no transfer has a time")?;
    let settled_until = present - delay.map_or(0.0, |delay| delay.length);
    let stretch = present - first.midpoint(if settled_until > first { settled_until } else { present });
    let usual = || {
        let mut lengths = USUAL_DAYS.into_iter().map(|days| days * DAY).filter(|_| stretch >= 2.0 * DAY);
        let in_days = lengths.find(|length| clock == Clock::Calendar && stretch / length <= USUAL_PERIODS);
        let unit = if clock == Clock::Calendar { 3600.0 } else { 1.0 };
        TimeSpan { clock, length: in_days.unwrap_or((stretch / USUAL_PERIODS / unit).ceil().max(1.0) * unit) }
    };
    let every = request.every.unwrap_or_else(usual);
    every.check_clock(clock, "--every")?;
    ensure!(every.length > 0.0, "--every {every}: a period must have some length");

    let is_in_days = clock == Clock::Calendar && every.length % DAY == 0.0;
    let end = if is_in_days { (present / DAY).ceil() * DAY } else { present };
    let fitting = ((end - first) / every.length).floor();
    ensure!(
        fitting >= 1.0,
        "a period of {every} leaves no earlier transfers to learn from; --every gives a shorter one"
    );
    let wanted = request.periods.map_or((stretch / every.length).round().max(1.0), |count| count as f64);
    let count = wanted.min(fitting);
    ensure!(
        count <= MOST_PERIODS,
        "--every {every} would take {count} trainings; give a longer period, or fewer of them with --periods"
    );
    Ok((every, (0..=count as usize).rev().map(|back| end - back as f64 * every.length).collect()))
}
