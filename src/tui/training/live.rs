//! A run's progress and curves, as they come in.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::shown;
use crate::text::{clock, number};
use crate::tui::app::App;
use crate::tui::follower::{RunInfo, StageCurve};
use crate::tui::theme::{ACCENT, FAINT, STRONG, WARNING};
use crate::tui::widgets::chart::{self, Bounds, Series, UNIT};
use crate::tui::widgets::{Canvas, gauge, paragraph, sparkline};
use crate::workspace::RunState;
use crate::workspace::record::Step;

/// The steps that speed is measured over.
const RECENT: usize = 20;

type Measure = fn(&Step) -> f64;

impl StageCurve {
    fn seconds_per_step(&self) -> Option<f64> {
        let recent = &self.steps[self.steps.len().saturating_sub(RECENT)..];
        (!recent.is_empty())
            .then(|| recent.iter().map(|step| step.seconds).sum::<f64>() / recent.len() as f64)
    }

    /// At most: a stage may stop early.
    fn time_left(&self) -> Option<String> {
        Some(clock(self.seconds_per_step()? * self.planned.saturating_sub(self.steps.len()) as f64))
    }
}

/// One series for each stage, end to end. Only the first is named, with the latest value.
pub fn curves(info: &RunInfo, name: &str, style: Style, value: Measure) -> Vec<Series> {
    let mut before = 0;
    let series = |(index, stage): (usize, &StageCurve)| {
        let points = stage.steps.iter().map(|step| ((before + step.step) as f64, value(step))).collect();
        before += stage.steps.len();
        Series { name: if index == 0 { name.to_owned() } else { String::new() }, style, points }
    };
    info.stages.iter().enumerate().map(series).collect()
}

/// For the hint bar, while something trains.
pub fn status(app: &App, roomy: bool) -> Option<Line<'static>> {
    let Some(info) = shown(app).filter(|info| info.is_running()) else {
        return app.training.starting.then(|| Line::styled("training starts ", ACCENT));
    };
    let Some(stage) = info.stages.last().filter(|_| info.working.is_none()) else {
        return Some(Line::styled("training… ", ACCENT));
    };
    let trend = sparkline(
        stage.steps.iter().step_by(stage.steps.len().div_ceil(6).max(1)).map(|step| step.val_auprc),
    );
    let more =
        if roomy { format!("{trend} {} ", stage.time_left().unwrap_or_default()) } else { String::new() };
    Some(Line::styled(format!("training {}/{} {more}", stage.steps.len(), stage.planned), ACCENT))
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let [top, loss, quality] =
        Layout::vertical([Constraint::Length(5), Constraint::Fill(1), Constraint::Fill(1)]).areas(area);
    let info = shown(app).filter(|info| info.is_running() || app.training.failure.is_none());
    let title = info
        .map_or("Run".to_owned(), |info| format!("Run {} · {} on {}", info.run.id, info.name(), info.device));
    let inner = canvas.panel(top, Line::styled(title, STRONG), None, false);
    let [loss, quality] = [(loss, "Loss"), (quality, "Validation")]
        .map(|(area, title)| canvas.panel(area, Line::styled(title, STRONG), None, false));
    let Some(info) = info else {
        let idle = if app.training.starting { "Starting…" } else { "Nothing has been trained yet" };
        canvas.placeholder(loss, app.training.failure.as_deref().unwrap_or_default());
        return canvas.line(
            inner,
            app.training
                .failure
                .as_ref()
                .map_or(Line::styled(idle, FAINT), |_| Line::styled("Training failed", WARNING)),
        );
    };
    canvas.footnote(top, Line::styled(crate::text::cut(&info.split, 60), FAINT));
    canvas.lines(inner, progress_lines(info, inner.width.into()));

    let steps = || info.stages.iter().flat_map(|stage| &stage.steps);
    let planned = info
        .stages
        .last()
        .filter(|_| info.is_running())
        .map(|stage| (steps().count() + stage.planned.saturating_sub(stage.steps.len())) as f64);
    let series = |measures: [(&str, Measure); 2], first_colour: usize| {
        let named = |(index, (name, value)): (usize, (&str, Measure))| {
            let latest = steps().next_back().map(|step| format!(" {:.3}", value(step))).unwrap_or_default();
            curves(info, &format!("{name}{latest}"), app.launch.look.series(first_colour + index), value)
        };
        measures.into_iter().enumerate().flat_map(named).collect()
    };
    // A wild first step would flatten all the rest.
    let mut losses: Vec<f64> = steps().flat_map(|step| [step.loss, step.val_loss]).collect();
    losses.sort_by(f64::total_cmp);
    let highest = losses.get(losses.len() * 98 / 100).map(|loss| 1.15 * loss);
    let x = [Some(0.0), planned];
    chart::draw(
        canvas,
        loss,
        series([("training", |step| step.loss), ("validation", |step| step.val_loss)], 0),
        Bounds { x, y: [Some(0.0), highest] },
    );
    chart::draw(
        canvas,
        quality,
        series([("AUPRC", |step| step.val_auprc), ("F1", |step| step.val_f1)], 2),
        Bounds { x, y: UNIT },
    );
}

fn progress_lines(info: &RunInfo, width: usize) -> Vec<Line<'static>> {
    let kept = info.stages.iter().filter_map(|stage| {
        let best = stage.steps.iter().rfind(|step| step.best)?;
        Some(format!("{} {:.3} at {}", stage.name, best.val_auprc, best.step))
    });
    let kept = Line::styled(
        Some(kept.collect::<Vec<_>>().join(" · "))
            .filter(|kept| !kept.is_empty())
            .map(|kept| format!("AUPRC kept: {kept}"))
            .unwrap_or_default(),
        FAINT,
    );
    match (&info.state, info.stages.last(), &info.working) {
        (RunState::Running, Some(stage), None) => {
            let part = if info.stage_count > 1 {
                format!(" ({} of {})", info.stages.len(), info.stage_count)
            } else {
                String::new()
            };
            let pace = match stage.seconds_per_step().zip(stage.time_left()) {
                Some((seconds, left)) if seconds < 1.0 => {
                    format!("  {}/s  {left} left", number((1.0 / seconds).round()))
                }
                Some((seconds, left)) => format!("  {seconds:.1} s each  {left} left"),
                None => "  the first step is under way".to_owned(),
            };
            let steps = Span::raw(format!("{part}  {}/{}", stage.steps.len(), stage.planned));
            let bar = gauge(stage.steps.len() as f64 / stage.planned as f64, width);
            vec![
                Line::from(vec![Span::styled(stage.name.clone(), STRONG), steps, Span::styled(pace, ACCENT)]),
                Line::from(bar),
                kept,
            ]
        }
        (RunState::Running, _, working) => vec![
            Line::raw(format!("{}…", working.as_deref().unwrap_or("Starting"))),
            Line::from(gauge(0.0, width)),
            kept,
        ],
        (RunState::Finished(outcome), ..) => {
            let judged = info.figures.as_ref().map(|figures| (figures.judged(), figures.threshold));
            let figures = judged.map(|((part, ranking), threshold)| {
                format!(
                    "  {part} AUPRC {:.3}, F1 {:.3}",
                    ranking.auprc().unwrap_or(f64::NAN),
                    ranking.confusion(threshold).of_fraud().f1
                )
            });
            let ended =
                Span::styled(format!("{} after {}", info.state.name(), clock(outcome.seconds)), STRONG);
            vec![
                Line::from(vec![ended, Span::styled(figures.unwrap_or_default(), ACCENT)]),
                Line::from(gauge(1.0, width)),
                kept,
            ]
        }
        (RunState::Failed(error), ..) => paragraph(error, width, WARNING).collect(),
        (RunState::Interrupted, ..) => {
            vec![Line::styled("interrupted; r in view 5 resumes it", WARNING), Line::default(), kept]
        }
    }
}
