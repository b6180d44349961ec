//! Exposure, shapes and paths to known fraud.

use ratatui::text::{Line, Span};

use super::{DATED, WIDE, heading, neighbour, remark};
use crate::graph::{Direction, Node};
use crate::investigate::trace::{self, Path, Side};
use crate::text::{count, counted, pad};
use crate::tui::app::App;
use crate::tui::queue::details::Entry;
use crate::tui::theme::{ACCENT, FAINT, STRONG};

pub fn exposure_line(app: &App, side: &Side, width: usize) -> Line<'static> {
    let share = |share: f64, mark: &str| {
        let text = format!("{mark}{:.0}%", (100.0 * share).max(f64::from(share > 0.0)));
        Span::styled(format!("{text:>4}"), if share > 0.0 { app.launch.look.fraud() } else { FAINT })
    };
    let name = format!("{:<11}", trace::side_name(app.desk.data(), side.direction));
    let basis = side.exposure.basis();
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
        share(side.exposure.direct, ""),
        Span::styled(" direct ", FAINT),
        share(side.exposure.indirect, side.exposure.bound_mark()),
        Span::styled(rest, FAINT),
    ])
}

/// The shapes that the subject is part of, and its ring.
pub fn shapes_line(app: &App) -> Line<'static> {
    let shapes = app.trace_of_subject().into_iter().flat_map(|trace| &trace.shapes);
    let ring = app.desk.rings_if_ready().and_then(|rings| {
        Some(format!(
            "ring {}: {} flags",
            rings.number(app.subject)?,
            count(rings.members(app.subject).len())
        ))
    });
    Line::styled(shapes.map(ToString::to_string).chain(ring).collect::<Vec<_>>().join(" · "), ACCENT)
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
            Some(None) => remark(trace::NO_PATH, width),
            Some(Some((direction, path))) => path_entries(app, *direction, path, width),
        });
        entries.push(Line::default().into());
    }
    let Some(trace) = app.trace_of_subject() else {
        return [entries, remark("Tracing…", width)].concat();
    };
    for side in &trace.sides {
        entries.extend(paths_to_fraud(app, side, width));
        entries.push(Line::default().into());
    }
    entries.push(shapes_line(app).into());
    entries
}
