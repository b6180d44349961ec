//! The charts of the Models view.

use std::collections::BTreeMap;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::choice::RunChoice;
use crate::model::Recipe;
use crate::statistics::mean;
use crate::text::box_plot::Axis;
use crate::text::{count, cut, pad};
use crate::tui::context::Context;
use crate::tui::runs::{MemberCurve, RunInfo};
use crate::tui::theme::{ACCENT, FAINT, STRONG};
use crate::tui::widgets::chart::{self, Bounds, ChartSeries, UNIT};
use crate::tui::widgets::{Canvas, columns};
use crate::workspace::RunState;
use crate::workspace::run_files::SplitChoice;

pub fn panel(canvas: &mut Canvas, area: Rect, title: &str) -> Rect {
    canvas.panel(area, Line::styled(title.to_owned(), STRONG), None, false)
}

pub fn judged_part(choice: &RunChoice, cx: &Context) -> &'static str {
    choice.selected(cx).and_then(|info| info.figures.as_ref()).map_or("test", |figures| figures.judged().0)
}

pub fn short_name(info: &RunInfo) -> String {
    format!("{} {}", info.run.id, info.name())
}

pub fn precision_recall(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let inner = panel(canvas, area, &format!("Precision by recall, {}", judged_part(choice, cx)));
    let at_threshold = choice.selected(cx).and_then(|info| {
        Some(info.figures.as_ref()?.judged().1.confusion(choice.judged_threshold(cx, info)?).of_fraud())
    });
    let point = at_threshold.map(|quality| ChartSeries {
        name: String::new(),
        style: STRONG.reversed(),
        points: vec![(quality.recall, quality.precision)],
    });
    let curve = |(index, info): (usize, &RunInfo)| {
        Some(ChartSeries {
            name: short_name(info),
            style: cx.theme.series(index),
            points: info.figures.as_ref()?.judged().1.curve(200),
        })
    };
    let series = point.into_iter().chain(choice.compared(cx).into_iter().enumerate().filter_map(curve));
    chart::draw(canvas, inner, series.collect(), Bounds { x: UNIT, y: UNIT });
}

/// One series for each member, end to end. Only the first is named.
fn curves(info: &RunInfo, style: Style) -> Vec<ChartSeries> {
    let mut before = 0;
    let mut name = short_name(info);
    let series = |member: &MemberCurve| {
        let points = member.steps.iter().map(|step| ((before + step.step) as f64, step.val_auprc)).collect();
        before += member.steps.len();
        ChartSeries { name: std::mem::take(&mut name), style, points }
    };
    info.members.iter().map(series).collect()
}

/// Runs can be set beside each other if they were split alike: by one file, or both by time or both not.
fn kind_of_split(info: &RunInfo) -> Option<(Option<&std::path::Path>, bool)> {
    let RunState::Finished(outcome) = &info.state else { return None };
    let file =
        if let SplitChoice::File(path) = &info.run.start.job.split { Some(path.as_path()) } else { None };
    Some((file, outcome.by_time))
}

pub fn training(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let inner = panel(canvas, area, "Validation AUPRC by step");
    let series = |(index, info): (usize, &RunInfo)| curves(info, cx.theme.series(index));
    chart::draw(
        canvas,
        inner,
        choice.compared(cx).into_iter().enumerate().flat_map(series).collect(),
        Bounds { x: [Some(0.0), None], y: UNIT },
    );
}

/// One box for each set of runs that differ only in their seed, under the selected run's kind of split.
pub fn seeds(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let inner = panel(canvas, area, &format!("AUPRC over seeds, {}", judged_part(choice, cx)));
    let Some(chosen) = choice.selected(cx) else { return };

    let mut groups: BTreeMap<String, (String, Vec<f64>)> = BTreeMap::new();
    for info in cx.runs.all.iter().filter(|info| kind_of_split(info) == kind_of_split(chosen)) {
        let recipe = Recipe { seed: 0, ..info.run.start.job.recipe.clone() };
        if let Some(auprc) = info.figures.as_ref().and_then(|figures| figures.judged().1.auprc()) {
            groups
                .entry(format!("{recipe:?}"))
                .or_insert_with(|| (recipe.name_with_settings(), Vec::new()))
                .1
                .push(auprc);
        }
    }
    let all = || groups.values().flat_map(|(_, values)| values).copied();
    let axis = Axis::around(all());
    let name_width =
        groups.values().map(|(name, _)| name.len()).max().unwrap_or(0).min(usize::from(inner.width) / 3);
    let width = usize::from(inner.width).saturating_sub(name_width + 11);
    let line = |(name, values): &(String, Vec<f64>)| {
        let summary = Span::styled(format!(" {:.3} ×{}", mean(values), values.len()), FAINT);
        Line::from(vec![
            Span::raw(pad(&cut(name, name_width), name_width + 1)),
            Span::styled(axis.plot(values, width), ACCENT),
            summary,
        ])
    };
    let labels = pad("", name_width + 1) + &axis.labels(width);
    let advice = (all().count() == groups.len())
        .then(|| [Line::default(), Line::styled("`txlens compare` trains several seeds", FAINT)]);
    canvas.lines(
        inner,
        [Line::styled(labels, FAINT)]
            .into_iter()
            .chain(groups.values().map(line))
            .chain(advice.into_iter().flatten()),
    );
}

/// Quality and flags period by period, where a collapse shows.
pub fn periods(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let inner = panel(canvas, area, "By period");
    let Some(timeline) = cx.data().timeline.as_ref().filter(|timeline| timeline.names.len() > 1) else {
        return canvas.placeholder(inner, "This data does not span several periods");
    };
    let Some((figures, threshold)) =
        choice.selected(cx).and_then(|info| info.figures.as_ref().zip(choice.threshold(cx, info)))
    else {
        return;
    };
    let judged_at =
        choice.selected(cx).and_then(|info| choice.judged_threshold(cx, info)).unwrap_or(threshold);
    // Where not all periods fit, the latest matter most.
    let first = timeline.names.len().saturating_sub(inner.width.into());
    let names = &timeline.names[first..];
    let theme = canvas.theme;
    let Some(last) = names.last() else { return };
    let bar_width = (inner.width / names.len() as u16).clamp(1, 6);
    let [quality, flags, axis] =
        Layout::vertical([Constraint::Fill(1), Constraint::Fill(1), Constraint::Length(1)]).areas(inner);

    let judged =
        |name: &String| figures.by_period.iter().find(|(own, ranking)| own == name && ranking.frauds > 0);
    let f1s =
        names.iter().map(|name| judged(name).map(|(_, ranking)| ranking.confusion(judged_at).of_fraud().f1));
    let plot = canvas.lines(quality, [Line::styled(format!("{} F1, 0 to 1", figures.judged().0), FAINT)]);
    columns(
        canvas,
        plot,
        bar_width,
        f1s.map(|f1| f1.map_or((0.0, FAINT), |f1| (f1.max(1e-6), theme.heat(1.0 - f1 as f32)))),
    );

    let counts = choice.flags_by_period(threshold).unwrap_or_default();
    let most = counts.iter().copied().max().unwrap_or(0);
    let plot = canvas.lines(flags, [Line::styled(format!("flags, 0 to {}", count(most)), FAINT)]);
    columns(
        canvas,
        plot,
        bar_width,
        counts.iter().skip(first).map(|&flags| (flags as f64 / most as f64, ACCENT)),
    );
    let ends = pad(
        &names[0],
        (names.len() * usize::from(bar_width)).saturating_sub(last.len()).max(names[0].len() + 1),
    ) + last;
    canvas.line(axis, Line::styled(ends, FAINT));
}
