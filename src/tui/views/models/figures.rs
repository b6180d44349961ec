//! The selected run at its threshold: the confusion matrix, and the figures for each class.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::choice::RunChoice;
use crate::data::Label;
use crate::investigate::missed::Missed;
use crate::text::{count, counted, interval, number, percent};
use crate::train::metrics::{ClassQuality, Quality, Workload};
use crate::tui::context::Context;
use crate::tui::runs::RunInfo;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, gauge, paragraph};
use crate::workspace::RunState;

pub fn draw(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect, info: &RunInfo) {
    let judged = info.figures.as_ref().map(|figures| figures.judged());
    let title = judged.map_or(format!("Run {}", info.run.id), |(part, _)| {
        format!("Run {} on its {part} part", info.run.id)
    });
    let inner = canvas.panel(area, Line::styled(title, STRONG), None, false);
    let Some(((_, ranking), threshold)) = judged.zip(choice.threshold(cx, info)) else {
        return canvas.placeholder(
            inner,
            if let RunState::Failed(error) = &info.state { error } else { info.state.name() },
        );
    };
    let judged_at = choice.judged_threshold(cx, info).unwrap_or(threshold);
    let quality = ranking.quality(judged_at);
    let Quality { confusion, fraud, honest, accuracy, ref precision_in_top, .. } = quality;
    let theme = canvas.theme;
    let width = usize::from(inner.width);
    let data = cx.data();
    let class = |label: Label| Span::styled(format!("{:<8}", data.label_name(label)), theme.label(label));
    let cell = |rows: usize, right: bool| {
        Span::styled(format!(" {:>11}", count(rows)), if right { STRONG } else { WARNING })
    };
    let figures = |ClassQuality { precision, recall, f1 }| {
        Span::raw(format!("{precision:>12.3}{recall:>7.3}{f1:>7.3}"))
    };
    let flagged_here = format!("flags {}", count(confusion.true_positives + confusion.false_positives));
    let flagged_in_all = choice.flags_by_period(threshold).map(|flags| {
        let all = counted(data.node_count(), "row");
        Line::styled(format!("{} flags in all {all}", count(flags.iter().sum())), FAINT)
    });
    let top = precision_in_top.iter().take(2).map(|(top, precision)| {
        Line::styled(format!("{} fraud in the top {top} of all", percent(Some(*precision))), FAINT)
    });
    let mut lines = vec![
        Line::from(vec![
            Span::styled("threshold ", FAINT),
            Span::styled(format!("‹ {threshold:.3} ›  "), ACCENT.patch(STRONG)),
            Span::raw(flagged_here),
        ]),
        Line::from(gauge(threshold.into(), inner.width.into())),
        Line::styled(format!("{:>20}{:>12}", "flagged", "passed"), FAINT),
        Line::from(vec![
            class(Label::FRAUD),
            cell(confusion.true_positives, true),
            cell(confusion.false_negatives, false),
        ]),
        Line::from(vec![
            class(Label::HONEST),
            cell(confusion.false_positives, false),
            cell(confusion.true_negatives, true),
        ]),
        Line::styled(format!("{:>20}{:>7}{:>7}", "precision", "recall", "F1"), FAINT),
        Line::from(vec![class(Label::FRAUD), figures(fraud)]),
        Line::from(vec![class(Label::HONEST), figures(honest)]),
    ];
    let missed = cx.drift.iter().flat_map(|drift| &drift.missed).flat_map(Missed::sentences);
    let missed = Vec::from_iter(missed.flat_map(|text| paragraph(&text, width, PLAIN)));
    if let Some(outcome) = info.outcome().filter(|outcome| outcome.measured_on_verdicts) {
        lines[0].spans.pop();
        lines.truncate(2);
        lines.extend(flagged_in_all.into_iter().chain(missed));
        lines.extend(outcome.caveats().iter().flat_map(|caveat| paragraph(caveat, width, WARNING)));
        canvas.lines(inner, lines);
        return;
    }
    let gap = || (inner.height >= 20).then(Line::default);
    let workload = info.figures.iter().flat_map(|figures| workload_lines(&figures.workload, judged_at));
    lines.splice(5..5, gap());
    lines.splice(2..2, workload.chain(gap()));
    lines.extend(flagged_in_all.into_iter().chain(missed));
    let held_back = info.outcome().and_then(|outcome| outcome.why_held_back());
    lines.extend(held_back.iter().flat_map(|why| paragraph(why, width, WARNING)));
    if let Some(intervals) = quality.wide_intervals() {
        let text = format!(
            "Only {}. 95% intervals: AUPRC {}, precision {}, recall {}",
            counted(quality.frauds, "fraud"),
            interval(intervals.auprc),
            interval(intervals.precision),
            interval(intervals.recall)
        );
        lines.extend(paragraph(&text, width, WARNING));
    }
    if let RunState::Finished(outcome) = &info.state {
        lines.extend(outcome.caveats().iter().flat_map(|caveat| paragraph(caveat, width, WARNING)));
        lines.extend(paragraph(&outcome.describe_split(), width, FAINT));
    }
    lines.push(Line::styled(format!("accuracy {accuracy:.3}"), FAINT));
    lines.extend(top);
    let comparison = info.outcome().and_then(|outcome| outcome.comparison);
    let when_trained = comparison.map(|comparison| format!("When it was trained: {comparison}"));
    lines.extend(when_trained.iter().flat_map(|text| paragraph(text, width, FAINT)));
    canvas.lines(inner, lines);
}

/// What the threshold means for a team. Data without days or amounts has no such lines.
fn workload_lines(workload: &Workload, threshold: f32) -> Vec<Line<'static>> {
    let point = workload.at(threshold);
    let line = |figure: String, text: String| Line::from(vec![Span::styled(figure, STRONG), Span::raw(text)]);
    let alerts = point
        .alerts_per_day
        .map(|alerts| line(number(alerts), format!(" alerts a day, {} fraud", percent(point.precision))));
    let money =
        point.money_caught.map(|share| line(percent(Some(share)), " of fraudulent money caught".to_owned()));
    let in_top = |top: usize| {
        let precision = *workload.precision_in_daily_top.get(&top)?;
        Some(line(percent(Some(precision)), format!(" fraud in each day's top {top}")))
    };
    [alerts, money, in_top(10), in_top(100)].into_iter().flatten().collect()
}
