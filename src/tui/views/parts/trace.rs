//! Exposure, shapes and paths to known fraud.

use ratatui::text::{Line, Span};

use super::entry::{DATED, PaneLine, WIDE, heading, neighbour, remark};
use crate::graph::{Direction, Node};
use crate::investigate::trace::{self, TracePath, TraceSide};
use crate::text::{count, counted, pad, share};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, STRONG};

pub fn exposure_line(cx: &Context, side: &TraceSide, width: usize) -> Line<'static> {
    let share = |part: f64, mark: &str| {
        let text = format!("{mark}{}", share(part));
        Span::styled(format!("{text:>4}"), if part > 0.0 { cx.theme.fraud() } else { FAINT })
    };
    let name = format!("{:<11}", trace::side_name(cx.data(), side.direction));
    let basis = match side.exposure.total_amount {
        Some(_) => format!("out of {}", side.exposure.basis()),
        None => "counting links".to_owned(),
    };
    let nearest = side
        .paths
        .first()
        .map(|path| format!("; nearest {}", counted(path.len(), "hop")))
        .unwrap_or_default();
    let rest = match width {
        WIDE.. => format!(" indirect, {basis}{nearest}"),
        DATED.. => format!(" indirect, {basis}"),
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
pub fn shapes_line(cx: &Context) -> Line<'static> {
    let shapes = cx.selection.trace().into_iter().flat_map(|trace| &trace.shapes);
    let ring = cx.investigation.rings_if_ready().and_then(|rings| {
        Some(format!(
            "ring {}: {} flags",
            rings.number(cx.subject())?,
            count(rings.members(cx.subject()).len())
        ))
    });
    Line::styled(shapes.map(ToString::to_string).chain(ring).collect::<Vec<_>>().join(" · "), ACCENT)
}

pub fn path_entries(cx: &Context, direction: Direction, path: &TracePath, width: usize) -> Vec<PaneLine> {
    let parents = std::iter::once(cx.subject()).chain(path.iter().map(|hop| hop.node));
    let entry = |(depth, (hop, parent)): (usize, (&trace::Hop, Node))| {
        let step = trace::describe_hop(cx.data(), direction, hop, width >= DATED);
        let step_width = if hop.amount.is_none() && hop.transfer.is_none() {
            2
        } else if width < DATED {
            14
        } else {
            35
        };
        let before = vec![
            Span::styled(format!("{:>2} ", depth + 1), if depth == 0 { STRONG } else { FAINT }),
            Span::styled(pad(&step, step_width), FAINT),
        ];
        neighbour(cx, (hop.node, parent), width, before, cx.investigation.standing(hop.node))
    };
    path.iter().zip(parents).enumerate().map(entry).collect()
}

pub fn paths_to_fraud(cx: &Context, side: &TraceSide, width: usize) -> Vec<PaneLine> {
    let mut entries =
        vec![heading(format!("{} to known fraud", trace::side_name(cx.data(), side.direction)))];
    entries.extend(remark(
        &if side.paths.is_empty() { trace::no_path_found() } else { side.exposure.to_string() },
        width,
    ));
    entries.extend(side.paths.iter().flat_map(|path| path_entries(cx, side.direction, path, width)));
    entries
}
