//! A run's progress and curves, as they come in.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::text::{clock, number};
use crate::tui::context::Context;
use crate::tui::runs::{MemberCurve, RunInfo, Runs};
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::chart::{self, Bounds, ChartSeries, UNIT};
use crate::tui::widgets::{Canvas, gauge, paragraph, sparkline};
use crate::workspace::RunState;
use crate::workspace::run_files::TrainingStep;

/// The steps that speed is measured over.
const RECENT: usize = 20;

/// The least width of one member's charts.
const CHART_WIDTH: u16 = 26;

type CurveMetric = fn(&TrainingStep) -> f64;

impl MemberCurve {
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

/// For the hint bar, while something trains.
pub fn training_status(runs: &Runs, roomy: bool) -> Option<Line<'static>> {
    let Some(info) = runs.current().filter(|info| info.is_running()) else {
        return runs.is_starting.then(|| Line::styled("training starts ", ACCENT));
    };
    let Some(member) = info.members.last().filter(|_| info.working.is_none()) else {
        return Some(Line::styled("training… ", ACCENT));
    };
    let trend = sparkline(
        member.steps.iter().step_by(member.steps.len().div_ceil(6).max(1)).map(|step| step.val_auprc),
    );
    let more =
        if roomy { format!("{trend} {} ", member.time_left().unwrap_or_default()) } else { String::new() };
    Some(Line::styled(format!("training {}/{} {more}", member.steps.len(), member.planned), ACCENT))
}

pub fn draw(cx: &Context, canvas: &mut Canvas, area: Rect) {
    let info = cx.runs.current().filter(|info| info.is_running() || cx.runs.failure.is_none());
    let width = usize::from(area.width.saturating_sub(4));
    let mut lines = match (info, &cx.runs.failure) {
        (Some(info), _) => progress_lines(info, width),
        (None, Some(_)) => vec![Line::styled("Training failed", WARNING)],
        (None, None) if cx.runs.is_starting => vec![Line::styled("Starting…", FAINT)],
        (None, None) => vec![Line::styled("Nothing has been trained yet", FAINT)],
    };
    lines.resize(lines.len().max(3), Line::default());
    if let Some(outcome) = info.and_then(RunInfo::outcome) {
        lines.extend(
            outcome.comparison.iter().flat_map(|comparison| paragraph(&comparison.to_string(), width, PLAIN)),
        );
        let way_out = outcome.why_held_back().map(|why| format!("{why} Enter in view 5 chooses it anyway."));
        lines.extend(way_out.iter().flat_map(|text| paragraph(text, width, WARNING)));
    }
    lines.extend(queue_forecast(cx, info).iter().flat_map(|text| paragraph(text, width, WARNING)));
    let [top, charts] =
        Layout::vertical([Constraint::Length(lines.len() as u16 + 2), Constraint::Fill(1)]).areas(area);
    let title = info
        .map_or("Run".to_owned(), |info| format!("Run {} · {} on {}", info.run.id, info.name(), info.device));
    let inner = canvas.panel(top, Line::styled(title, STRONG), None, false);
    canvas.lines(inner, lines);
    let Some(info) = info.filter(|info| !info.members.is_empty()) else {
        let inner = canvas.panel(charts, Line::default(), None, false);
        return canvas.placeholder(inner, cx.runs.failure.as_deref().unwrap_or_default());
    };
    canvas.footnote(top, Line::styled(crate::text::cut(&info.split, 60), FAINT));

    // The latest members, where not all fit.
    let shown = info.members.len().min(usize::from(charts.width / CHART_WIDTH).max(1));
    let places = Layout::horizontal((0..shown).map(|_| Constraint::Fill(1))).split(charts);
    for (index, &place) in (info.members.len() - shown..).zip(places.iter()) {
        draw_member(canvas, place, info, index);
    }
}

/// When the first scores will come, while there are none or only one member's.
fn queue_forecast(cx: &Context, info: Option<&RunInfo>) -> Option<String> {
    let scoring = cx.investigation.scoring();
    if scoring.is_final() || !(cx.runs.is_starting || cx.runs.awaited.is_some()) {
        return None;
    } else if scoring.has_model() {
        return Some("The queue is ready in view 1, ranked by a preliminary model.".to_owned());
    }
    let first = info.filter(|info| info.members.len() == 1).and_then(|info| info.members.first());
    Some(match first.and_then(|member| Some((&member.name, member.time_left()?))) {
        Some((name, left)) => format!("The queue fills when {name} is done, in {left} at most."),
        None => "The queue fills as soon as a preliminary model is trained.".to_owned(),
    })
}

fn draw_member(canvas: &mut Canvas, area: Rect, info: &RunInfo, index: usize) {
    let member = &info.members[index];
    let theme = canvas.theme;
    let name =
        if info.member_count > 1 { format!("{} {}", index + 1, member.name) } else { member.name.clone() };
    let [loss, quality] = Layout::vertical([Constraint::Fill(1); 2]).areas(area);
    let [loss, quality] = [(loss, "loss"), (quality, "validation")].map(|(area, what)| {
        let title =
            Line::from(vec![Span::styled(name.clone(), STRONG), Span::styled(format!(" · {what}"), FAINT)]);
        canvas.panel(area, title, None, false)
    });
    let series = |colour: usize, name: &str, value: CurveMetric| {
        let latest =
            member.steps.last().filter(|_| area.width >= 36).map(|step| format!(" {:.3}", value(step)));
        let points = member.steps.iter().map(|step| (step.step as f64, value(step))).collect();
        ChartSeries {
            name: format!("{name}{}", latest.unwrap_or_default()),
            style: theme.series(colour),
            points,
        }
    };
    // A wild first step would flatten all the rest.
    let mut losses: Vec<f64> = member.steps.iter().flat_map(|step| [step.loss, step.val_loss]).collect();
    losses.sort_by(f64::total_cmp);
    let highest = losses.get(losses.len() * 98 / 100).map(|loss| 1.15 * loss);
    let is_running = info.is_running() && info.working.is_none() && index + 1 == info.members.len();
    let x = [Some(0.0), is_running.then_some(member.planned as f64)];
    let losses = vec![series(0, "train", |step| step.loss), series(1, "val", |step| step.val_loss)];
    chart::draw(canvas, loss, losses, Bounds { x, y: [Some(0.0), highest] });
    let qualities = vec![series(2, "AUPRC", |step| step.val_auprc), series(3, "F1", |step| step.val_f1)];
    chart::draw(canvas, quality, qualities, Bounds { x, y: UNIT });
}

fn progress_lines(info: &RunInfo, width: usize) -> Vec<Line<'static>> {
    let kept = info.members.iter().filter_map(|member| {
        let best = member.steps.iter().rfind(|step| step.best)?;
        Some(format!("{} {:.3} at {}", member.name, best.val_auprc, best.step))
    });
    let kept = Line::styled(
        Some(kept.collect::<Vec<_>>().join(" · "))
            .filter(|kept| !kept.is_empty())
            .map(|kept| format!("AUPRC kept: {kept}"))
            .unwrap_or_default(),
        FAINT,
    );
    match (&info.state, info.members.last(), &info.working) {
        (RunState::Running, Some(member), None) => {
            let part = if info.member_count > 1 {
                format!(" ({} of {})", info.members.len(), info.member_count)
            } else {
                String::new()
            };
            let pace = match member.seconds_per_step().zip(member.time_left()) {
                Some((seconds, left)) if seconds < 1.0 => {
                    format!("  {}/s  {left} left", number((1.0 / seconds).round()))
                }
                Some((seconds, left)) => format!("  {seconds:.1} s each  {left} left"),
                None => "  the first step is under way".to_owned(),
            };
            let steps = Span::raw(format!("{part}  {}/{}", member.steps.len(), member.planned));
            let bar = gauge(member.steps.len() as f64 / member.planned as f64, width);
            vec![
                Line::from(vec![
                    Span::styled(member.name.clone(), STRONG),
                    steps,
                    Span::styled(pace, ACCENT),
                ]),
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
            let figures =
                judged.filter(|_| !outcome.measured_on_verdicts).map(|((part, ranking), threshold)| {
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
