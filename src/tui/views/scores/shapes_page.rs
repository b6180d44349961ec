//! The size, depth and branching of each class's BFS trees, side by side.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::choice::Stamp;
use super::legend::{class_glyph, class_span, class_style, folded_auroc};
use crate::graph::Direction;
use crate::investigate::by_class::trees::{ClassShapes, MOST_NODES, Measure, Shapes, graph_for_trees};
use crate::investigate::trace::side_name;
use crate::text::{count, fitted_amount, number, pad, share};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::with;
use crate::tui::theme::{ACCENT, FAINT, STRONG, WARNING};
use crate::tui::widgets::chart::{self, ChartSeries};
use crate::tui::widgets::{Canvas, bar};

/// Paper A holds that illicit transactions hardly ever have a tree from this size up.
const LARGE_TREE: f32 = 16.0;
const LABEL_WIDTH: usize = 6;
const CURVES_FIT: u16 = 10;
const CURVE_POINTS: usize = 200;

/// Each range's lowest value, and its name.
fn ranges(measure: Measure) -> &'static [(f32, &'static str)] {
    #[rustfmt::skip]
    let ranges: &[_] = match measure {
        Measure::Size => &[(1.0, "1"), (2.0, "2–3"), (4.0, "4–7"), (8.0, "8–15"), (16.0, "16–49"), (50.0, "50–99"), (100.0, "<1,000"), (1000.0, "1,000+")],
        Measure::Depth => &[(0.0, "0"), (1.0, "1"), (2.0, "2"), (3.0, "3–4"), (5.0, "5–9"), (10.0, "10–29"), (30.0, "30–99"), (100.0, "100+")],
        Measure::Branching => &[(1.0, "1"), (1.0001, "<1.25"), (1.25, "<1.5"), (1.5, "<2"), (2.0, "<3"), (3.0, "<5"), (5.0, "<10"), (10.0, "10+")],
    };
    ranges
}

#[derive(Default)]
pub struct ShapesPage {
    shapes: Derived<(Direction, Stamp), Option<Shapes>>,
}

impl ShapesPage {
    pub fn update(&mut self, direction: Direction, cx: &Context, jobs: &Jobs) {
        self.shapes.want((direction, Stamp::of(cx)), jobs, || {
            with(cx.investigation, move |investigation| {
                let graph = graph_for_trees(investigation.data());
                Ok(graph.map(|graph| Shapes::new(investigation, graph.towards(direction))))
            })
        });
    }

    pub fn draw(&self, direction: Direction, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let Some(Some(shapes)) = self.shapes.latest_if(|(own, _)| *own == direction) else {
            return canvas.placeholder(area, "Measuring the trees…");
        };
        let below = canvas.lines(area, headings(shapes, direction, cx));
        let places = Layout::horizontal([Constraint::Fill(1); 3]).areas::<3>(below);
        for (measure, place) in Measure::ALL.into_iter().zip(places) {
            draw_measure(shapes, measure, cx, canvas, place);
        }
    }
}

fn headings(shapes: &Shapes, direction: Direction, cx: &Context) -> Vec<Line<'static>> {
    let line = |start: String, text: &dyn Fn(&ClassShapes) -> String| {
        let classes = shapes
            .classes
            .iter()
            .flat_map(|own| [class_span(cx, own.class), format!(" {}  ", text(own)).into()]);
        Line::from_iter([Span::styled(pad(&start, 18), STRONG)].into_iter().chain(classes))
    };
    let is_sampled = |own: &ClassShapes| own.values(Measure::Size).len() < own.members;
    let mut lines = vec![
        line(format!(" {} trees", side_name(cx.data(), direction)), &|own| count(own.members)),
        line(" Over 15 nodes".to_owned(), &|own| share(own.share_from(Measure::Size, LARGE_TREE))),
    ];
    if shapes.classes.iter().any(is_sampled) {
        lines.push(line(" Measured".to_owned(), &|own| match is_sampled(own) {
            true => count(own.values(Measure::Size).len()),
            false => "all".to_owned(),
        }));
    }
    if shapes.classes.iter().any(|own| own.share_from(Measure::Size, MOST_NODES as f32) > 0.0) {
        let mut cut = line(format!(" Cut at {}", count(MOST_NODES)), &|own| {
            share(own.share_from(Measure::Size, MOST_NODES as f32))
        });
        cut.spans[0].style = WARNING;
        lines.push(cut);
    }
    lines
}

fn draw_measure(shapes: &Shapes, measure: Measure, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let name = ["Size", "Depth", "Branching"][measure as usize];
    let auroc = shapes.aurocs.map(|aurocs| format!(" · AUROC {}", folded_auroc(aurocs[measure as usize])));
    let title = Line::from(vec![Span::styled(name, STRONG), Span::styled(auroc.unwrap_or_default(), ACCENT)]);
    let inner = canvas.panel(area, title, None, false);
    let unit = ["nodes", "levels below the root", "without single nodes"][measure as usize];
    canvas.footnote(area, Line::styled(unit, FAINT));

    let width = (usize::from(inner.width).saturating_sub(LABEL_WIDTH) / shapes.classes.len().max(1)).min(22);
    let bar_width = width.saturating_sub(7);
    let figure_width = width.min(6);
    let table_row = |label: &str, cell: &dyn Fn(&ClassShapes) -> (String, f64)| {
        let cells = shapes.classes.iter().map(|own| {
            let (text, share) = cell(own);
            let text = format!("{text:>figure_width$} {}", bar(share as f32, bar_width));
            Span::styled(pad(text.trim_end(), width), class_style(cx.theme, own.class))
        });
        Line::from_iter([Span::styled(pad(label, LABEL_WIDTH), FAINT)].into_iter().chain(cells))
    };
    let mut lines = vec![table_row("", &|own| (class_glyph(own.class).to_owned(), 0.0))];
    for (label, share) in [("25%", 0.25), ("median", 0.5), ("75%", 0.75), ("90%", 0.9), ("max", 1.0)] {
        lines.push(table_row(label, &|own| (fitted(own.quantile(measure, share), figure_width), 0.0)));
    }
    lines.extend((inner.height > 14).then(Line::default));
    let ranges = ranges(measure);
    for (place, &(least, label)) in ranges.iter().enumerate() {
        let end = ranges.get(place + 1).map_or(f32::INFINITY, |(next, _)| *next);
        lines.push(table_row(label, &|own| {
            let part = own.share_from(measure, least) - own.share_from(measure, end);
            (whole_percent(part), part)
        }));
    }
    let rest = canvas.lines(inner, lines);
    if rest.height >= CURVES_FIT {
        let rest = canvas
            .lines(rest, [Line::default(), Line::styled("Share with at least this value; log axis", FAINT)]);
        chart::draw_over_log(canvas, rest, curves(shapes, measure, cx));
    }
}

/// A space is left before it.
fn fitted(value: f32, width: usize) -> String {
    let text = number(value.into());
    if text.len() < width { text } else { fitted_amount(value.into(), width.saturating_sub(1)) }
}

fn whole_percent(share: f64) -> String {
    match share {
        0.005.. => format!("{:.0}%", 100.0 * share),
        _ if share > 0.0 => "<1%".to_owned(),
        _ => "–".to_owned(),
    }
}

fn curves(shapes: &Shapes, measure: Measure, cx: &Context) -> Vec<ChartSeries> {
    let highest = shapes.classes.iter().map(|own| own.quantile(measure, 1.0)).fold(2.0, f32::max);
    let curve = |own: &ClassShapes| {
        let values = (0..=CURVE_POINTS).map(|step| highest.powf(step as f32 / CURVE_POINTS as f32));
        ChartSeries {
            name: own.class.name(cx.data()).to_owned(),
            style: class_style(cx.theme, own.class),
            points: values.map(|value| (value.into(), own.share_from(measure, value))).collect(),
        }
    };
    shapes.classes.iter().map(curve).collect()
}
