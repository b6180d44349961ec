//! The selected run's net saving against the number of alerts, where a review has a cost.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::charts::{judged_part, panel};
use super::choice::RunChoice;
use crate::text::{counted, money, share};
use crate::train::metrics::{Savings, money_by_rank};
use crate::tui::context::Context;
use crate::tui::jobs::Jobs;
use crate::tui::runs::RunInfo;
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::widgets::Canvas;
use crate::tui::widgets::chart::{self, Bounds, ChartSeries};

const POINTS: usize = 200;
/// The chart reaches to so many times the alerts of either point, since far beyond them it only falls.
const REACH: usize = 3;
const LEAST_REACH: usize = 20;

pub fn update(choice: &mut RunChoice, cx: &Context, jobs: &Jobs, info: &RunInfo) {
    if let Some(figures) = info.figures.clone().filter(|_| cx.investigation.policy().review_cost().is_some())
    {
        choice.money.want(info.run.id, jobs, || move || Ok(money_by_rank(&figures.workload.sample)));
    }
}

pub fn draw(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let Some((info, cost)) = choice.selected(cx).zip(cx.investigation.policy().review_cost()) else { return };
    let currency = cx.data().currency().map_or("", String::as_str);
    let title =
        format!("Net saving by alerts, {}, at {} each", judged_part(choice, cx), money(cost, currency));
    let inner = panel(canvas, area, &title);
    let (Some(outcome), Some(figures), Some(threshold)) =
        (info.outcome(), &info.figures, choice.judged_threshold(cx, info))
    else {
        return canvas.placeholder(inner, "This run has no scores");
    };
    let savings = match Savings::of(outcome, &figures.workload.sample, cost, threshold) {
        Ok(savings) => savings,
        Err(why) => return canvas.placeholder(inner, why),
    };

    let ways = [("expected loss", &savings.by_expected_loss), ("threshold", &savings.by_threshold)];
    let reach = (REACH * savings.by_expected_loss.alerts.max(savings.by_threshold.alerts)).max(LEAST_REACH);
    let caught = choice.money.latest_if(|&run| run == info.run.id);
    let brief = |part: Option<f64>| share(part.unwrap_or(f64::NAN));
    let mut lines = Vec::new();
    let mut points = Vec::new();
    let mut curves = Vec::new();
    for (way, (name, figures)) in ways.into_iter().enumerate() {
        let style = cx.theme.series(way);
        let saving = figures.net_saving.unwrap_or_default();
        lines.push(Line::from(vec![
            Span::styled(format!("● {name} "), style),
            Span::styled(format!("saves {}", money(saving, currency)), STRONG),
        ]));
        let details = format!(
            "{}, {} fraud, {} of money",
            counted(figures.alerts, "alert"),
            brief(figures.precision),
            brief(figures.money_caught)
        );
        lines.push(Line::styled(details, FAINT));
        let series = |style, points| ChartSeries { name: String::new(), style, points };
        points.push(series(STRONG, vec![(figures.alerts as f64, saving)]));
        let ranks = caught.iter().flat_map(|caught| caught[way].iter().enumerate().take(reach + 1));
        let net = |(alerts, caught): (usize, &f64)| (alerts as f64, caught - cost * alerts as f64);
        curves.push(series(style, ranks.step_by(reach.div_ceil(POINTS)).map(net).collect()));
    }
    let plot = canvas.lines(inner, lines);
    points.extend(curves);
    chart::draw(canvas, plot, points, Bounds { x: [Some(0.0), None], y: [None; 2] });
}
