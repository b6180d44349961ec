//! The selected run at its threshold: the confusion matrix, and the figures for each class.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{judged_threshold, threshold};
use crate::data::Label;
use crate::text::{count, figure};
use crate::train::metrics::{ClassQuality, Quality};
use crate::tui::app::App;
use crate::tui::follower::RunInfo;
use crate::tui::theme::{ACCENT, FAINT, STRONG, WARNING};
use crate::tui::widgets::{Canvas, gauge, paragraph};
use crate::workspace::RunState;

/// How many of each period's sorted scores a threshold flags.
pub fn flags_by_period(app: &App, threshold: f32) -> Option<Vec<usize>> {
    Some(
        app.models
            .scores
            .fresh()?
            .iter()
            .map(|scores| scores.len() - scores.partition_point(|&score| score < threshold))
            .collect(),
    )
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect, info: &RunInfo) {
    let judged = info.figures.as_ref().map(|figures| figures.judged());
    let title = judged.map_or(format!("Run {}", info.run.id), |(part, _)| {
        format!("Run {} on its {part} part", info.run.id)
    });
    let inner = canvas.panel(area, Line::styled(title, STRONG), None, false);
    let Some(((_, ranking), threshold)) = judged.zip(threshold(app, info)) else {
        return canvas.placeholder(
            inner,
            if let RunState::Failed(error) = &info.state { error } else { info.state.name() },
        );
    };
    let Quality { confusion, fraud, honest, accuracy, precision_in_top, .. } =
        ranking.quality(judged_threshold(app, info).unwrap_or(threshold));
    let (look, data) = (canvas.look, app.desk.data());
    let class = |label: Label| Span::styled(format!("{:<10}", data.label_name(label)), look.label(label));
    let cell = |rows: usize, right: bool| {
        Span::styled(format!("{:>10}", count(rows)), if right { STRONG } else { WARNING })
    };
    let figures = |ClassQuality { precision, recall, f1 }| {
        Span::raw(format!("{precision:>10.3}{recall:>7.3}{f1:>7.3}"))
    };
    let flagged = flags_by_period(app, threshold)
        .map(|flags| format!("flags {}", count(flags.iter().sum())))
        .unwrap_or_default();
    let top = precision_in_top
        .iter()
        .take(2)
        .map(|(top, precision)| format!("top {top} {}", figure(Some(*precision))));
    let mut lines = vec![
        Line::from(vec![
            Span::styled("threshold ", FAINT),
            Span::styled(format!("‹ {threshold:.3} ›  "), ACCENT.patch(STRONG)),
            Span::raw(flagged),
        ]),
        Line::from(gauge(threshold.into(), inner.width.into())),
        Line::styled(format!("{:>20}{:>10}", "flagged", "passed"), FAINT),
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
        Line::default(),
        Line::styled(format!("{:>20}{:>7}{:>7}", "precision", "recall", "F1"), FAINT),
        Line::from(vec![class(Label::FRAUD), figures(fraud)]),
        Line::from(vec![class(Label::HONEST), figures(honest)]),
        Line::styled(format!("accuracy {accuracy:.3}"), FAINT),
        Line::styled(top.collect::<Vec<_>>().join("  "), FAINT),
    ];
    lines.extend(paragraph(&info.split, inner.width.into(), FAINT));
    canvas.lines(inner, lines);
}
