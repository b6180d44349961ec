//! One case as a self-contained HTML page. The template escapes all that it is given.

use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::flow::{Content, Flow, Framing};
use super::trace::{self, Trace};
use super::why::Explanation;
use super::{Column, Desk, ScoreSource};
use crate::graph::subscores::Subscore;
use crate::graph::{Direction, Node};
use crate::text::{count, counted, cut_middle, number, score_text};
use crate::train::metrics::Ranking;
use crate::workspace::verdicts::Entry;

const MOST_BARS: usize = 10;
const MOST_TRANSFERS: usize = 500;
/// The drawing's grid, and half the width of a node's box.
const COLUMN_WIDTH: f64 = 236.0;
const ROW_HEIGHT: f64 = 34.0;
const HALF_BOX: f64 = 74.0;

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    desk: &'a Desk,
    id: &'a str,
    score: String,
    flagged: bool,
    facts: Vec<(&'static str, String)>,
    /// Or why there are none.
    bars: Result<[Vec<Bar>; 2], String>,
    drawing: Drawing,
    sides: Vec<TracedSide>,
    transfers: Option<TransferTable>,
    history: Vec<&'a Entry>,
    provenance: Vec<(&'static str, String)>,
}

struct Bar {
    effect: String,
    /// In percent of the longest.
    length: f32,
    raises: bool,
    statement: String,
    comparison: String,
}

struct Drawing {
    width: f64,
    height: f64,
    arrows: bool,
    links: Vec<DrawnLink>,
    boxes: Vec<DrawnBox>,
}

struct DrawnLink {
    curve: String,
    thickness: f32,
    amount: String,
    x: f64,
    y: f64,
    anchor: &'static str,
}

struct DrawnBox {
    x: f64,
    y: f64,
    text: String,
    title: String,
    class: &'static str,
    /// From 0 to 1.
    heat: f32,
}

struct TracedSide {
    name: &'static str,
    exposure: String,
    /// Each hop's arrow, id and standing.
    paths: Vec<Vec<[String; 3]>>,
}

struct TransferTable {
    caption: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

pub fn write(desk: &Desk, node: Node, mut out: impl Write) -> Result<()> {
    let (data, trace) = (desk.data(), Trace::new(desk, node));
    let explanation = desk.reasoner().and_then(|reasoner| reasoner.explain(node));
    let side = |side: &trace::Side| TracedSide {
        name: trace::side_name(data, side.direction),
        exposure: side.exposure.to_string(),
        paths: side
            .paths
            .iter()
            .map(|path| {
                path.iter()
                    .map(|hop| {
                        [
                            trace::describe_hop(data, side.direction, hop),
                            data.id(hop.node).to_owned(),
                            desk.standing(hop.node),
                        ]
                    })
                    .collect()
            })
            .collect(),
    };
    let report = Report {
        desk,
        id: data.id(node),
        score: number(desk.scoring().score(node).into()),
        flagged: desk.scoring().is_flagged(node),
        facts: facts(desk, node, &trace),
        bars: explanation.as_ref().map(|explanation| bars(desk, explanation)).map_err(ToString::to_string),
        drawing: draw(desk, node, explanation.as_ref().ok()),
        sides: trace.sides.iter().map(side).collect(),
        transfers: transfers(desk, node),
        history: desk.history_of(node).collect(),
        provenance: provenance(desk),
    };
    Ok(report.write_into(&mut out)?)
}

fn facts(desk: &Desk, node: Node, trace: &Trace) -> Vec<(&'static str, String)> {
    let (data, scoring, ring) = (desk.data(), desk.scoring(), desk.rings().members(node).len());
    let subscores = Subscore::ALL
        .map(|subscore| format!("{} {}", subscore.name(), Column::Subscore(subscore).show(desk, node)));
    let texts: Vec<String> =
        data.texts.iter().map(|text| format!("{}: {}", text.name, text.values.get(node as usize))).collect();
    let facts = [
        ("Verdict", desk.casebook.verdict(node).name().to_owned()),
        ("Note", Column::Note.show(desk, node)),
        (
            "Rank",
            format!(
                "above {:.1}% of all",
                (1000.0 * scoring.share_below(scoring.score(node))).floor() / 10.0
            ),
        ),
        ("Label in the data", Column::Label.show(desk, node)),
        (
            "In the model's split",
            Some(scoring.role(node).name()).filter(|&role| role != "none").unwrap_or_default().to_owned(),
        ),
        ("Period", Column::Step.show(desk, node)),
        ("Shapes", trace.shapes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
        ("Ring", if ring > 0 { format!("one of {} linked flags", count(ring)) } else { String::new() }),
        ("Subscores", subscores.join(", ")),
        ("Details", texts.join("; ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

fn bars(desk: &Desk, explanation: &Explanation) -> [Vec<Bar>; 2] {
    let effects = explanation
        .reasons
        .iter()
        .map(|reason| reason.effect)
        .chain(explanation.neighbours.iter().map(|neighbour| neighbour.1));
    let longest = effects.map(f32::abs).fold(f32::MIN_POSITIVE, f32::max);
    let bar = |effect: f32, statement, comparison| Bar {
        effect: format!("{effect:+.2}"),
        length: 100.0 * effect.abs() / longest,
        raises: effect > 0.0,
        statement,
        comparison,
    };
    let reasons = explanation.reasons.iter().map(|reason| {
        let compared =
            format!("{}; their median is {}", reason.comparison(), number(reason.honest_median.into()));
        bar(reason.effect, reason.statement(), if reason.value.is_nan() { String::new() } else { compared })
    });
    let neighbours = explanation.neighbours.iter().map(|&(other, effect)| {
        bar(
            effect,
            desk.data().id(other).to_owned(),
            format!("{}, score {}", desk.standing(other), number(desk.scoring().score(other).into())),
        )
    });
    [reasons.take(MOST_BARS).collect(), neighbours.take(MOST_BARS / 2).collect()]
}

fn draw(desk: &Desk, centre: Node, explanation: Option<&Explanation>) -> Drawing {
    let (data, scoring) = (desk.data(), desk.scoring());
    let flow = Flow::new(desk, centre, &Framing { hops: 2, rows: 16, ..Framing::default() });
    let (first, last) = flow.extent();
    let place = |item: usize| {
        (
            (flow.items[item].column - first) as f64 * COLUMN_WIDTH + HALF_BOX + 2.0,
            (flow.items[item].row as f64 + 0.6) * ROW_HEIGHT,
        )
    };
    let link = |index: usize| {
        let (item, upstream) = (&flow.items[index], flow.items[index].direction() == Direction::Upstream);
        let (from, to) =
            if upstream { (place(index), place(item.parent)) } else { (place(item.parent), place(index)) };
        let (start, end) = (from.0 + HALF_BOX, to.0 - HALF_BOX - 1.0);
        // The bend lies near the parent, which leaves a straight stretch for the amount.
        let bend = if upstream { end - 24.0 } else { start + 16.0 };
        let curve = format!(
            "M{start} {0}H{1}C{bend} {0} {bend} {2} {3} {2}H{end}",
            from.1,
            bend - 14.0,
            to.1,
            bend + 14.0
        );
        let attention = explanation
            .zip(flow.node(index))
            .filter(|_| item.column == -1)
            .and_then(|(found, node)| found.attention.get(&node));
        let (x, y, anchor) =
            if upstream { (start + 4.0, from.1, "start") } else { (end - 10.0, to.1, "end") };
        DrawnLink {
            curve,
            thickness: 1.2 + 6.0 * attention.unwrap_or(&0.0),
            amount: item.amount.map(number).unwrap_or_default(),
            x,
            y: y - 5.0,
            anchor,
        }
    };
    let drawn_box = |index: usize| {
        let (x, y) = place(index);
        let (text, title, class, heat) = match flow.items[index].content {
            Content::Fold(hidden) => (format!("+{} more", count(hidden)), String::new(), "fold", 0.0),
            Content::Node(node) => {
                let (score, cycle) =
                    (scoring.score(node), if flow.items[index].closes_cycle { " ↺" } else { "" });
                let text = format!(
                    "{} {} {}{cycle}",
                    desk.known(node).glyph(),
                    cut_middle(data.id(node), 11),
                    score_text(score, 2)
                );
                (
                    text,
                    format!("{}: {}", data.id(node), desk.standing(node)),
                    if index == 0 { "centre" } else { "node" },
                    scoring.level(score).max(0.0),
                )
            }
        };
        DrawnBox { x, y, text, title, class, heat }
    };
    Drawing {
        width: (last - first) as f64 * COLUMN_WIDTH + 2.0 * HALF_BOX + 4.0,
        height: (flow.rows as f64 + 0.2) * ROW_HEIGHT,
        arrows: !data.graph.is_undirected(),
        links: (1..flow.items.len()).map(link).collect(),
        boxes: (0..flow.items.len()).map(drawn_box).collect(),
    }
}

/// An account's latest transfers, oldest first.
fn transfers(desk: &Desk, account: Node) -> Option<TransferTable> {
    let (data, transfers) = (desk.data(), desk.data().transfers.as_ref()?);
    let all = transfers.by_account.of(account);
    let shown = &all[all.len().saturating_sub(MOST_TRANSFERS)..];
    let cells = |&row: &u32| {
        let (from, to) = transfers.ends(row);
        let (way, other) = if from == account { ("to", to) } else { ("from", from) };
        let amount = transfers.amount(row).map(|amount| amount.to_string());
        let own = [
            transfers.show_time(row).unwrap_or_default(),
            amount.unwrap_or_default(),
            way.to_owned(),
            data.id(other).to_owned(),
            desk.standing(other),
        ];
        own.into_iter()
            .chain(transfers.details.iter().map(|detail| detail.values.get(row as usize).to_owned()))
            .collect()
    };
    let header = ["time", "amount", "way", "counterparty", "known as"]
        .into_iter()
        .chain(transfers.details.iter().map(|detail| detail.name.as_str()));
    let part = if shown.len() < all.len() { format!("the last {MOST_TRANSFERS} of ") } else { String::new() };
    Some(TransferTable {
        caption: part + &counted(all.len(), "transfer"),
        header: header.map(str::to_owned).collect(),
        rows: shown.iter().map(cells).collect(),
    })
}

fn provenance(desk: &Desk) -> Vec<(&'static str, String)> {
    let (data, scoring) = (desk.data(), desk.scoring());
    let synthetic = if data.synthetic { ", synthetic" } else { "" };
    let mut lines = vec![
        (
            "Data",
            format!(
                "{}{synthetic}: {}, {}",
                data.name,
                counted(data.node_count(), data.entity.noun()),
                counted(data.graph.edge_count(), "edge")
            ),
        ),
        ("Data digest", format!("{:016x}", desk.opened.digest)),
        ("Model", format!("{}; flags from {} up", scoring.name(), number(scoring.threshold.into()))),
    ];
    if let ScoreSource::Run(run) = &scoring.source
        && let (Ok(outcome), Ok(held_out)) = (run.outcome(), run.held_out())
    {
        let test = Ranking::of(&held_out.test)
            .auprc()
            .map(|auprc| format!("; test AUPRC {auprc:.3}"))
            .unwrap_or_default();
        lines.push((
            "Trained",
            format!(
                "{}, seed {}; split {}{test}",
                run.start.time.format("%Y-%m-%d %H:%M UTC"),
                run.start.job.recipe.seed,
                outcome.split
            ),
        ));
    }
    let now = Entry::now(None);
    lines.push((
        "Written",
        format!("{} by {}, with txlens {}", now.time, now.author, env!("CARGO_PKG_VERSION")),
    ));
    lines
}
