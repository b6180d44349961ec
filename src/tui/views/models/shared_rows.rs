//! The selected run beside another, on the rows that both have held out. Their own test parts may differ.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::charts::{panel, short_name};
use super::choice::RunChoice;
use crate::investigate::disagreement::shared_rows;
use crate::tui::context::Context;
use crate::tui::jobs::Jobs;
use crate::tui::runs::RunInfo;
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, PLAIN, WARNING};
use crate::tui::widgets::chart::{self, Bounds, ChartSeries, UNIT};
use crate::tui::widgets::{Canvas, paragraph};
use crate::workspace::run_files::Comparison;

pub struct RunPair {
    rows: usize,
    comparison: Option<Comparison>,
    /// Each run's precision by recall.
    curves: [Vec<(f64, f64)>; 2],
}

/// `own` has finished.
pub fn update(choice: &mut RunChoice, cx: &Context, jobs: &Jobs, own: &RunInfo) {
    let Some(other) = choice.partner(cx) else { return };
    let ids = [own.run.id, other.run.id];
    let key = (ids, cx.investigation.generation, cx.investigation.verdict_index.history.len());
    choice.pair.want(key, jobs, || {
        let runs = [own.run.clone(), other.run.clone()];
        with(cx.investigation, move |investigation| {
            let shared = shared_rows(investigation, runs)?;
            let rankings = shared.rankings();
            Ok(RunPair {
                rows: rankings[0].rows,
                comparison: shared.comparison(ids[1]),
                curves: rankings.map(|ranking| ranking.curve(200)),
            })
        })
    });
}

pub fn draw(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let Some((own, other)) = choice.selected(cx).zip(choice.partner(cx)) else { return };
    let ids @ [own_id, other_id] = [own.run.id, other.run.id];
    let inner = panel(canvas, area, &format!("Runs {own_id} and {other_id} on the same rows"));
    let pair = match choice.pair.result_if(|key| key.0 == ids) {
        _ if own.outcome().is_none() => return canvas.placeholder(inner, "This run has no scores"),
        None => return canvas.placeholder(inner, "Comparing…"),
        Some(Err(error)) => return canvas.placeholder(inner, &format!("{error:#}")),
        Some(Ok(pair)) => pair,
    };
    let Some(comparison) = pair.comparison else {
        let lacking = if pair.rows == 0 { "no labelled row" } else { "no fraud" };
        let text =
            format!("There is {lacking} that both have held out, so their figures cannot be compared.");
        return canvas.placeholder(inner, &text);
    };
    let style = if comparison.is_clearly_worse() { WARNING } else { PLAIN };
    let plot = canvas.lines(inner, paragraph(&comparison.to_string(), inner.width.into(), style));
    let plot = canvas.lines(plot, [Line::styled("Precision by recall", FAINT)]);
    let compared = choice.compared(cx);
    let series = |(info, curve): (&RunInfo, &Vec<(f64, f64)>)| {
        let colour = compared.iter().position(|own| own.run.id == info.run.id).unwrap_or(compared.len());
        ChartSeries { name: short_name(info), style: cx.theme.series(colour), points: curve.clone() }
    };
    let series = [own, other].into_iter().zip(&pair.curves).map(series).collect();
    chart::draw(canvas, plot, series, Bounds { x: UNIT, y: UNIT });
}
