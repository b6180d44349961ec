//! The lines of the details' tabs.

use ratatui::text::{Line, Span};

use super::details::{Entry, Listing};
use crate::graph::subscores::Subscore;
use crate::graph::{Direction, Node};
use crate::investigate::Column;
use crate::investigate::trace::{self, Path, Side};
use crate::investigate::why::{Explanation, Reason};
use crate::text::{count, counted, cut, number, pad, score_text};
use crate::tui::app::App;
use crate::tui::theme::{ACCENT, FAINT, HEADING, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{bar, node_spans, wrap};

/// Wide enough for a reason and its comparison on one line.
const WIDE: usize = 66;
/// Wide enough for the time of a hop, or the amount behind an exposure.
const DATED: usize = 52;

fn heading(text: impl Into<String>) -> Entry {
    Line::styled(text.into(), HEADING).into()
}

fn remark(text: &str, width: usize) -> Vec<Entry> {
    wrap(text, width).into_iter().map(|line| Line::styled(line, FAINT).into()).collect()
}

/// A line about another node: `before`, the node in what room is left, and `after`.
fn neighbour(
    app: &App,
    link: (Node, Node),
    width: usize,
    before: Vec<Span<'static>>,
    after: String,
) -> Entry {
    let taken = before.iter().map(Span::width).sum::<usize>() + 6;
    let room = width.saturating_sub(taken + if width >= WIDE { 18 } else { 7 * usize::from(width >= DATED) });
    let mut spans =
        [before, node_spans(&app.desk, app.launch.look, link.0, app.queue.id_width.min(room).max(4))]
            .concat();
    let is_hidden = app.hidden.iter().any(|hidden| hidden.covers(link.0, link.1));
    spans.push(if is_hidden {
        Span::styled(" hidden", WARNING)
    } else {
        Span::styled(format!(" {after}"), FAINT)
    });
    Entry {
        line: Line::from(spans).style(if is_hidden { PLAIN.crossed_out() } else { PLAIN }),
        link: Some(link),
    }
}

fn effect_spans(app: &App, found: &Explanation, effect: f32, width: usize) -> Vec<Span<'static>> {
    let strongest = found
        .reasons
        .first()
        .map_or(0.0, |reason| reason.effect.abs())
        .max(found.neighbours.first().map_or(0.0, |first| first.1.abs()));
    let style = if effect > 0.0 { app.launch.look.fraud() } else { app.launch.look.honest() };
    let cells = if width >= WIDE { 8 } else { 3 };
    vec![Span::styled(format!("{effect:+.2} {} ", bar(effect.abs() / strongest, cells)), style)]
}

pub fn reason_line(app: &App, found: &Explanation, reason: &Reason, width: usize) -> Line<'static> {
    let mut spans = effect_spans(app, found, reason.effect, width);
    let value =
        if reason.value.is_nan() { ": none".to_owned() } else { format!(" {}", number(reason.value.into())) };
    let comparison =
        if width >= WIDE { pad(&format!(" {}", reason.comparison()), 21) } else { String::new() };
    let room = width.saturating_sub(spans[0].width() + comparison.len());
    let short = [("neighbours", "nbrs"), ("known fraud", "fraud"), (" among", " in"), (" mean ", " ")];
    let shorten = |name: String, (long, short)| {
        if name.len() + value.len() > room { name.replace(long, short) } else { name }
    };
    let name = crate::text::cut_middle(
        &short.into_iter().fold(reason.name.clone(), shorten),
        room.saturating_sub(value.len()),
    );
    let value = pad(&value, room.saturating_sub(Span::raw(&name).width()));
    spans.extend([Span::raw(name), Span::styled(value, STRONG), Span::styled(comparison, FAINT)]);
    Line::from(spans)
}

pub fn why(app: &App, width: usize) -> Vec<Entry> {
    let found = match app.explanation.result() {
        None => return remark("Working it out…", width),
        Some(Err(error)) => return remark(&format!("{error:#}"), width),
        Some(Ok(found)) => found,
    };
    let mut entries = vec![heading("What moved the score, in log-odds")];
    for reason in found.reasons.iter().take(if width >= WIDE { 20 } else { 7 }) {
        if width >= WIDE {
            entries.push(reason_line(app, found, reason, width).into());
        } else {
            entries.extend(wrap(&reason.statement(), width).into_iter().map(|line| Line::raw(line).into()));
            let comparison = Span::styled(reason.comparison(), FAINT);
            entries.push(
                Line::from([effect_spans(app, found, reason.effect, width), vec![comparison]].concat())
                    .into(),
            );
        }
    }
    if !found.neighbours.is_empty() {
        entries.extend([Line::default().into(), heading("Who brings it; H hides one")]);
    }
    for &(other, effect) in found.neighbours.iter().take(20) {
        let attention = found.attention.get(&other).map(|share| format!("attention {:.0}%", 100.0 * share));
        entries.push(neighbour(
            app,
            (other, app.subject),
            width,
            effect_spans(app, found, effect, width),
            attention.unwrap_or_else(|| app.desk.standing(other)),
        ));
    }
    entries
}

/// An account's transfers, latest first; or any other node's neighbours.
pub fn links(app: &App, width: usize) -> Listing<'_> {
    let (data, node) = (app.desk.data(), app.subject);
    let amount = |amount: Option<f64>| {
        Span::styled(amount.map(|amount| format!("{:>8} ", number(amount))).unwrap_or_default(), STRONG)
    };
    let way = |sent: bool| {
        if data.graph.is_undirected() && data.transfers.is_none() {
            Span::raw("")
        } else if sent {
            Span::styled("→ ", WARNING)
        } else {
            Span::styled("← ", ACCENT)
        }
    };
    if let Some(transfers) = &data.transfers {
        let rows = transfers.by_account.of(node);
        let entry = move |index: usize| {
            let Some(row) = index.checked_sub(1).map(|index| rows[rows.len() - 1 - index]) else {
                return heading(format!("{}: ← in, → out", counted(rows.len(), "transfer")));
            };
            let ((from, to), time) = (
                transfers.ends(row),
                transfers.show_time(row).map(|time| format!("{time:>4}")).unwrap_or_default(),
            );
            let time = if width < 50 { time.get(2..10).unwrap_or(&time) } else { &time };
            let details = transfers.details.iter().map(|detail| {
                format!("{} {}", cut(&detail.name, 12), cut(detail.values.get(row as usize), 14))
            });
            let before = vec![
                Span::styled(format!("{time} "), FAINT),
                amount(transfers.amount(row)),
                way(from == node),
            ];
            neighbour(
                app,
                (if from == node { to } else { from }, node),
                width,
                before,
                details.collect::<Vec<_>>().join("  "),
            )
        };
        return Listing { length: rows.len() + 1, entry: Box::new(entry) };
    }
    let receivers = data.graph.outgoing().of(node);
    let senders = if data.graph.is_undirected() { &[] } else { data.graph.incoming().of(node) };
    let entry = move |index: usize| match index.checked_sub(1) {
        None if data.graph.is_undirected() => heading(counted(receivers.len(), "neighbour")),
        None => heading(format!(
            "← {}, → {}",
            counted(senders.len(), "sender"),
            counted(receivers.len(), "receiver")
        )),
        Some(index) => {
            let (from, to) = senders
                .get(index)
                .map_or_else(|| (node, receivers[index - senders.len()]), |&sender| (sender, node));
            let other = if from == node { to } else { from };
            neighbour(
                app,
                (other, node),
                width,
                vec![amount(data.amount_between(from, to)), way(from == node)],
                app.desk.standing(other),
            )
        }
    };
    Listing { length: 1 + senders.len() + receivers.len(), entry: Box::new(entry) }
}

pub fn data(app: &App, width: usize, with_subscores: bool) -> Listing<'_> {
    let (desk, data) = (&app.desk, app.desk.data());
    let mut columns: Vec<Column> =
        data.timeline.iter().map(|_| Column::Step).chain(Subscore::ALL.map(Column::Subscore)).collect();
    columns.retain(|_| with_subscores);
    columns.extend(
        (0..data.texts.len()).map(Column::Text).chain((0..data.features.width()).map(Column::Feature)),
    );
    let (length, name_width) = (columns.len(), (width * 2 / 3).min(28));
    let entry = move |index: usize| {
        let name = Span::styled(
            pad(&cut(&columns[index].name(desk), name_width), name_width + 1),
            if let Column::Subscore(_) = columns[index] { ACCENT } else { FAINT },
        );
        Line::from(vec![
            name,
            Span::raw(cut(&columns[index].show(desk, app.subject), width.saturating_sub(name_width + 1))),
        ])
        .into()
    };
    Listing { length, entry: Box::new(entry) }
}

pub fn exposure_line(app: &App, side: &Side, width: usize) -> Line<'static> {
    let share = |share: f64| {
        Span::styled(
            format!("{:>3.0}%", (100.0 * share).max(f64::from(share > 0.0))),
            if share > 0.0 { app.launch.look.fraud() } else { FAINT },
        )
    };
    let name = format!("{:<11}", trace::side_name(app.desk.data(), side.direction));
    let basis = side.exposure.total_amount.map_or("links".to_owned(), number);
    let nearest = side
        .paths
        .first()
        .map(|path| format!("; nearest {}", counted(path.len(), "hop")))
        .unwrap_or_default();
    let rest = match width {
        WIDE.. => format!(" indirect, of {basis}{nearest}"),
        DATED.. => format!(" indirect, of {basis}"),
        _ => " indirect".to_owned(),
    };
    Line::from(vec![
        Span::raw(name),
        share(side.exposure.direct),
        Span::styled(" direct ", FAINT),
        share(side.exposure.indirect),
        Span::styled(rest, FAINT),
    ])
}

/// The shapes that the subject is part of, and its ring.
pub fn shapes_line(app: &App) -> Line<'static> {
    let shapes = app
        .trace
        .latest()
        .filter(|trace| trace.node == app.subject)
        .into_iter()
        .flat_map(|trace| &trace.shapes);
    let ring = app.desk.rings_if_ready().and_then(|rings| {
        Some(format!(
            "ring {}: {} flags",
            rings.number(app.subject)?,
            count(rings.members(app.subject).len())
        ))
    });
    Line::styled(shapes.map(ToString::to_string).chain(ring).collect::<Vec<_>>().join(" · "), ACCENT)
}

pub fn what_if_line(app: &App) -> Option<Line<'static>> {
    let scoring = app.desk.scoring();
    let score = |score: f32| {
        Span::styled(score_text(score, 3), app.launch.look.heat(scoring.level(score)).patch(STRONG))
    };
    let now = match app.what_if.result() {
        None => Span::styled("…", FAINT),
        Some(Ok(new)) => score(*new),
        Some(Err(error)) => Span::styled(error.to_string(), WARNING),
    };
    let lead = Span::styled(format!("What if, {} hidden: ", app.hidden.len()), WARNING);
    (!app.hidden.is_empty()).then(|| {
        Line::from(vec![
            lead,
            score(scoring.score(app.subject)),
            Span::raw(" → "),
            now,
            Span::styled("  esc resets", FAINT),
        ])
    })
}

fn path_entries(app: &App, direction: Direction, path: &Path, width: usize) -> Vec<Entry> {
    let parents = std::iter::once(app.subject).chain(path.iter().map(|hop| hop.node));
    let entry = |(depth, (hop, parent)): (usize, (&trace::Hop, Node))| {
        let step = trace::describe_hop(app.desk.data(), direction, hop);
        let step = if width < DATED { step.split(" at ").next().unwrap_or_default() } else { &step };
        let step_width = if hop.amount.is_none() && hop.transfer.is_none() {
            2
        } else if width < DATED {
            10
        } else {
            31
        };
        let before = vec![
            Span::styled(format!("{:>2} ", depth + 1), if depth == 0 { STRONG } else { FAINT }),
            Span::styled(pad(step, step_width), FAINT),
        ];
        neighbour(app, (hop.node, parent), width, before, app.desk.standing(hop.node))
    };
    path.iter().zip(parents).enumerate().map(entry).collect()
}

pub fn paths_to_fraud(app: &App, side: &Side, width: usize) -> Vec<Entry> {
    let mut entries =
        vec![heading(format!("{} to known fraud", trace::side_name(app.desk.data(), side.direction)))];
    entries.extend(remark(
        &if side.paths.is_empty() { trace::no_path_found() } else { side.exposure.to_string() },
        width,
    ));
    entries.extend(side.paths.iter().flat_map(|path| path_entries(app, side.direction, path, width)));
    entries
}

pub fn trace(app: &App, width: usize) -> Vec<Entry> {
    let (details, mut entries) = (&app.queue.details, Vec::new());
    if let Some(goal) = details.goal {
        entries.push(heading(format!(
            "Path to {}",
            crate::text::cut_middle(app.desk.data().id(goal), width.saturating_sub(8))
        )));
        entries.extend(match details.path.fresh() {
            None => remark("Searching…", width),
            Some(None) => remark("No path leads there, with the flow or against it", width),
            Some(Some((direction, path))) => path_entries(app, *direction, path, width),
        });
        entries.push(Line::default().into());
    }
    let Some(trace) = app.trace.latest().filter(|trace| trace.node == app.subject) else {
        return [entries, remark("Tracing…", width)].concat();
    };
    for side in &trace.sides {
        entries.extend(paths_to_fraud(app, side, width));
        entries.push(Line::default().into());
    }
    entries.push(shapes_line(app).into());
    entries
}

pub fn history(app: &App, width: usize) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for entry in app.desk.history_of(app.subject).rev() {
        let seen = [
            entry.run.map(|run| format!("run {run}")),
            entry.score.map(|score| format!("score {}", score_text(score, 3))),
        ];
        let verdict = Span::styled(pad(entry.verdict.name(), 7), app.launch.look.verdict(entry.verdict));
        entries.push(
            Line::from(vec![verdict, Span::raw(entry.time.replace('T', " ").replace('Z', " UTC"))]).into(),
        );
        entries.extend(remark(
            &[Some(entry.author.clone())].into_iter().chain(seen).flatten().collect::<Vec<_>>().join(", "),
            width,
        ));
        entries.extend(
            wrap(&entry.note, width).into_iter().chain([String::new()]).map(|line| Line::raw(line).into()),
        );
    }
    if entries.is_empty() {
        remark("No verdict yet. f is fraud, c is clear, x is unsure, and n writes a note.", width)
    } else {
        entries
    }
}
