//! Runs side by side, and the threshold.

mod charts;
mod figures;

use std::collections::{BTreeMap, BTreeSet};

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::action::{Action, Scope};
use super::app::{App, with};
use super::cursor::Cursor;
use super::follower::RunInfo;
use super::jobs::Derived;
use super::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use super::training;
use super::widgets::Canvas;
use crate::progress::Progress;
use crate::text::{clock, cut, figure};
use crate::train::scores_of;
use crate::workspace::RunState;

/// Runs whose curves lie over each other when none is marked.
const COMPARED: usize = 4;

#[derive(Default)]
pub struct State {
    /// The stored choice, which `--run` does not change.
    pub in_use: Option<u32>,
    cursor: Cursor,
    /// The run under the cursor, so that it stays there when new runs arrive above it.
    selected: Option<u32>,
    marked: BTreeSet<u32>,
    thresholds: BTreeMap<u32, f32>,
    chart: usize,
    /// The selected run's scores of all nodes, sorted, for each period.
    scores: Derived<u32, Vec<Vec<f32>>>,
}

fn selected(app: &App) -> Option<&RunInfo> {
    app.runs.get(app.models.cursor.at).map(AsRef::as_ref)
}

/// A run's threshold as the user has moved it.
fn threshold(app: &App, info: &RunInfo) -> Option<f32> {
    let in_use = (app.desk.scoring().run_id() == Some(info.run.id)).then(|| app.desk.scoring().threshold);
    in_use.or(app.models.thresholds.get(&info.run.id).copied()).or(info.threshold())
}

/// The same for its figures. Until it is moved, a run that fitted twice is judged at its first fit's own.
fn judged_threshold(app: &App, info: &RunInfo) -> Option<f32> {
    threshold(app, info)
        .filter(|&now| Some(now) != info.threshold())
        .or(info.figures.as_ref().map(|figures| figures.threshold))
}

/// The selected run, then the marked ones or else the newest.
fn compared(app: &App) -> Vec<&RunInfo> {
    let others =
        app.runs.iter().map(AsRef::as_ref).filter(|info: &&RunInfo| Some(info.run.id) != app.models.selected);
    let chosen =
        others.filter(|info| app.models.marked.is_empty() || app.models.marked.contains(&info.run.id));
    selected(app)
        .into_iter()
        .chain(chosen)
        .take(if app.models.marked.is_empty() { COMPARED } else { 6 })
        .collect()
}

pub fn refresh(app: &mut App) {
    let wanted = app.models.selected.or(app.desk.scoring().run_id());
    app.models.cursor.at = app.runs.iter().position(|info| Some(info.run.id) == wanted).unwrap_or(0);
    app.models.selected = selected(app).map(|info| info.run.id);
    let Some(run) = selected(app).filter(|info| info.threshold().is_some()).map(|info| info.run.clone())
    else {
        return;
    };
    app.models.scores.want(run.id, &app.jobs, || {
        with(&app.desk, move |desk| {
            let (scores, timeline) =
                (scores_of(&desk.opened, &run, desk.compute, &Progress::hidden())?, &desk.data().timeline);
            let mut periods =
                vec![Vec::new(); timeline.as_ref().map_or(0, |timeline| timeline.names.len()) + 1];
            for (row, &score) in scores.values.iter().enumerate() {
                let period = timeline.as_ref().map_or(0, |timeline| timeline.steps[row] as usize);
                // Rows without a time come last.
                let last = periods.len() - 1;
                periods[period.min(last)].push(score);
            }
            periods.pop_if(|undated| undated.is_empty());
            periods.iter_mut().for_each(|scores| scores.sort_unstable_by(f32::total_cmp));
            Ok(periods)
        })
    });
}

pub fn act(app: &mut App, action: Action) {
    let Some(info) = app.runs.get(app.models.cursor.at).cloned() else { return };
    let (id, now) = (info.run.id, threshold(app, &info));
    let mut set_threshold = |threshold: Option<f32>| {
        let Some(threshold) = threshold else { return };
        app.models.thresholds.insert(id, threshold);
        if app.desk.scoring().run_id() == Some(id) {
            app.desk.set_threshold(threshold);
            app.revision.any += 1;
        }
    };
    let moved =
        |hundredths: f32| now.map(|now| (((now * 100.0).round() + hundredths) / 100.0).clamp(0.0, 1.0));
    match action {
        Action::Left => set_threshold(moved(-1.0)),
        Action::Right => set_threshold(moved(1.0)),
        Action::Leap(way) => set_threshold(moved(10.0 * f32::from(way))),
        Action::Cancel => set_threshold(info.threshold()),
        Action::Move(motion) => app.models.cursor.go(motion, app.runs.len()),
        Action::Point(_, Some(row)) if row != app.models.cursor.at => app.models.cursor.at = row,
        Action::Open | Action::Point(_, Some(_)) => app.use_run(info.run.clone(), now),
        Action::Mark if !app.models.marked.remove(&id) => _ = app.models.marked.insert(id),
        Action::NextPane => app.models.chart += 1,
        Action::Resume if matches!(info.state, RunState::Interrupted | RunState::Failed(_)) => {
            training::resume(app, id)
        }
        Action::Resume => {
            app.say(format!("Run {id} is {}, so there is nothing to resume", info.state.name()))
        }
        _ => {}
    }
    app.models.selected = selected(app).map(|info| info.run.id);
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let table_height = (app.runs.len().clamp(1, 100) as u16 + 3).min((area.height / 4).max(7));
    let [table, below] =
        Layout::vertical([Constraint::Length(table_height), Constraint::Fill(1)]).areas(area);
    draw_table(app, canvas, table);
    let Some(info) = selected(app) else {
        return canvas.placeholder(below, "There are no runs yet. View 4 starts one.");
    };

    let shows_all = below.width >= 140 && below.height >= 28;
    let [left, right] = Layout::horizontal([Constraint::Length(38), Constraint::Fill(1)]).areas(below);
    figures::draw(app, canvas, left, info);
    let charts = [charts::precision_recall, charts::training, charts::seeds, charts::periods];
    if shows_all {
        let [upper, lower] = Layout::vertical([Constraint::Fill(1); 2]).areas(right);
        let halves = |area: Rect| Layout::horizontal([Constraint::Fill(1); 2]).areas::<2>(area);
        charts
            .iter()
            .zip([halves(upper), halves(lower)].concat())
            .for_each(|(chart, area)| chart(app, canvas, area));
    } else {
        charts[app.models.chart % charts.len()](app, canvas, right);
        canvas.footnote(
            right,
            Line::styled(format!("tab {}/{}", app.models.chart % charts.len() + 1, charts.len()), FAINT),
        );
    }
}

fn draw_table(app: &App, canvas: &mut Canvas, area: Rect) {
    let inner = canvas.panel(area, Line::styled("Runs", STRONG), Some(Scope::Models), true);
    let (wide, compared, look) = (inner.width >= 110, compared(app), canvas.look);
    let columns = |cells: [String; 9]| {
        let [run, model, seed, val, auprc, f1, auroc, time, device] = cells;
        let more = if wide { format!("{auroc:>11} {time:>6} {device:<6} ") } else { String::new() };
        format!("{run:>4} {model:<14} {seed:>4} {val:>9} {auprc:>10} {f1:>7} {more} ")
    };
    let heading = columns(
        ["run", "model", "seed", "val AUPRC", "test AUPRC", "test F1", "test AUROC", "time", "device"]
            .map(str::to_owned),
    );
    let rows = canvas.lines(inner, [Line::styled(format!("  {heading}split"), FAINT)]);
    canvas.footnote(area, Line::styled("▶ in use  ▷ shown here  ● on the charts", FAINT));
    canvas.list(rows, Scope::Models, &app.models.cursor, app.runs.len(), true, |index| {
        let info = &app.runs[index];
        let (val, test) = info.figures.as_ref().map(|figures| (&figures.val, &figures.test)).unzip();
        let test = test.filter(|test| test.rows > 0);
        let (time, remark) = match &info.state {
            RunState::Finished(outcome) => {
                let style = if outcome.looks_ahead.is_some() { WARNING } else { FAINT };
                (clock(outcome.seconds), Span::styled(cut(&outcome.describe_split(), 100), style))
            }
            state => (String::new(), Span::styled(state.name(), WARNING)),
        };
        let cells = columns([
            info.run.id.to_string(),
            info.name(),
            info.run.start.job.recipe.seed.to_string(),
            figure(val.and_then(|val| val.auprc())),
            figure(test.and_then(|test| test.auprc())),
            figure(
                test.zip(judged_threshold(app, info))
                    .map(|(test, threshold)| test.confusion(threshold).of_fraud().f1),
            ),
            figure(test.and_then(|test| test.auroc())),
            time,
            info.device.clone(),
        ]);
        let mark = match Some(info.run.id) {
            id if id == app.models.in_use => "▶",
            id if id == app.desk.scoring().run_id() => "▷",
            _ => " ",
        };
        let colour = compared.iter().position(|own| own.run.id == info.run.id);
        Line::from(vec![
            Span::styled(mark, ACCENT),
            colour.map_or(Span::raw(" "), |colour| Span::styled("●", look.series(colour))),
            Span::styled(cells, PLAIN),
            remark,
        ])
    });
}
