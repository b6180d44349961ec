//! The queue's table, with as many columns as there is room for.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::data::Label;
use crate::features::SubscoreSet;
use crate::graph::Node;
use crate::graph::subscores::Subscore;
use crate::investigate::{Column, ScoreSource};
use crate::text::{count, cut, cut_middle, pad, score_text};
use crate::tui::action::{Action, Scope};
use crate::tui::app::App;
use crate::tui::theme::{ACCENT, FAINT, HEADING, Look, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, bar, paragraph, row};
use crate::workspace::record::Role;
use crate::workspace::verdicts::Verdict;

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let (queue, focused) = (&app.queue, app.queue.focus == Scope::Rows);
    let mut inner = canvas.panel(area, title(app), Some(Scope::Rows), focused);
    let rows = queue.rows();
    let tallies = [(queue.marked.len(), "marked"), (app.desk.casebook.count(), "judged")];
    let mut notes: Vec<String> = tallies
        .iter()
        .filter(|(tally, _)| *tally > 0)
        .map(|(tally, word)| format!("{} {word}", count(*tally)))
        .collect();
    notes.extend((!rows.is_empty()).then(|| format!("{}/{}", count(queue.cursor.at + 1), count(rows.len()))));
    canvas.footnote(area, Line::styled(notes.join(" · "), FAINT));
    if let Some(caveat) = app.desk.scoring().caveat() {
        inner = canvas.lines(inner, paragraph(caveat, inner.width.into(), WARNING));
    }
    if app.desk.scoring().looks_ahead.is_some() {
        let options = matches!(&app.desk.scoring().source, ScoreSource::Run(run) if run.start.job.recipe.subscores != SubscoreSet::None)
            || app.desk.data().graph.is_undirected();
        let remedy = if options {
            "as --undirected and --subscores do"
        } else {
            "using what was not known yet. R trains it again"
        };
        inner = canvas.lines(
            inner,
            paragraph(&format!("This model looks ahead, {remedy}."), inner.width.into(), WARNING),
        );
    }
    if rows.is_empty() {
        let advice = match (queue.has_listed(), queue.query.all, queue.filter_text.is_empty()) {
            (false, ..) => "Ranking…",
            (_, true, _) => "Nothing passes the filter. Esc clears it.",
            (_, false, false) => "No flagged row passes the filter. a looks in all rows, and Esc clears it.",
            (_, false, true) => "Nothing is flagged. a shows all rows, and view 5 moves the threshold.",
        };
        return canvas.placeholder(inner, advice);
    }

    let columns = columns(app, inner.width.into());
    let heading = |&(column, width): &(Column, usize)| {
        let sorted = column == queue.query.sort;
        let arrow = if !sorted {
            ""
        } else if queue.query.descending {
            "↓"
        } else {
            "↑"
        };
        let name = if column == Column::RingSize { "ring".to_owned() } else { column.name(&app.desk) };
        let name = cut(&name, width - usize::from(sorted)) + arrow;
        (
            Span::styled(align(column, &name, width), if sorted { HEADING } else { FAINT }),
            Action::SortBy(column),
        )
    };
    canvas.buttons(
        row(Rect { x: inner.x + 1, width: inner.width.saturating_sub(1), ..inner }, 0),
        columns.iter().map(heading),
    );
    let (below, look) = (canvas.lines(inner, [Line::default()]), canvas.look);
    let has_verdict_column = columns.iter().any(|(column, _)| *column == Column::Verdict);
    let on_subject = queue.row_under_cursor() == Some(app.subject);
    canvas.list(below, Scope::Rows, &queue.cursor, rows.len(), focused && on_subject, |index| {
        let mark = Span::styled(if queue.marked.contains(&rows[index]) { "●" } else { " " }, ACCENT);
        let shown = |column: Column| match app.desk.casebook.verdict(rows[index]) {
            verdict if column == Column::Label && !has_verdict_column && verdict != Verdict::None => {
                Column::Verdict
            }
            _ => column,
        };
        Line::from_iter(
            [mark].into_iter().chain(
                columns.iter().map(|&(column, width)| cell(app, look, shown(column), width, rows[index])),
            ),
        )
    });
}

fn title(app: &App) -> Line<'static> {
    let (queue, rows) = (&app.queue, app.queue.rows().len());
    if !queue.has_listed() {
        return Line::styled("Queue", STRONG);
    }
    let what = match (queue.query.all, queue.query.by_ring) {
        (_, true) => "rings and singles",
        (true, _) => "of all",
        (false, _) => "flagged",
    };
    let mut spans = vec![Span::styled(format!("{} {what}", count(rows)), STRONG)];
    spans.extend(
        (!queue.filter_text.is_empty())
            .then(|| Span::styled(format!(" · {}", cut(&queue.filter_text, 80)), ACCENT)),
    );
    Line::from(spans)
}

/// Chosen by importance, then shown in a fixed order. Room that is left widens the id and the bar.
fn columns(app: &App, width: usize) -> Vec<(Column, usize)> {
    let (queue, data) = (&app.queue, app.desk.data());
    let step_width = data.timeline.as_ref().and_then(|timeline| timeline.names.iter().map(String::len).max());
    let all = [
        Some((Column::Id, queue.id_width.min(11), 0)),
        Some((Column::Score, 7, 0)),
        Some((Column::RingSize, 4, if queue.query.by_ring { 1 } else { 7 })),
        step_width.map(|step| (Column::Step, step.max(5), 6)),
        Some((Column::Label, 9, 2)),
        app.desk.scoring().run_id().map(|_| (Column::Split, 5, 3)),
        Some((Column::Subscore(Subscore::BfsSize), 8, 8)),
        Some((Column::Verdict, 7, 4)),
    ];
    let mut all: Vec<(Column, usize, u8)> = all.into_iter().flatten().collect();
    match all.iter_mut().find(|(column, ..)| *column == queue.query.sort) {
        Some((_, _, rank)) => *rank = (*rank).min(1),
        None => all.insert(2, (queue.query.sort, queue.query.sort.name(&app.desk).len().clamp(8, 14) + 1, 1)),
    }
    let taken = |all: &[(Column, usize, u8)]| all.iter().map(|(_, width, _)| width + 1).sum::<usize>();
    while let Some(least) = (2..all.len()).max_by_key(|&index| all[index].2).filter(|_| taken(&all) > width) {
        all.remove(least);
    }
    for (index, most) in [(1, 12), (0, queue.id_width), (1, 20)] {
        all[index].1 = most.min(all[index].1 + width.saturating_sub(taken(&all))).max(all[index].1);
    }
    all.into_iter().map(|(column, width, _)| (column, width)).collect()
}

/// With the space that parts it from the next.
fn align(column: Column, text: &str, width: usize) -> String {
    if column.is_numeric() && column != Column::Score {
        format!("{text:>width$} ")
    } else {
        pad(text, width + 1)
    }
}

fn cell(app: &App, look: Look, column: Column, width: usize, node: Node) -> Span<'static> {
    let (desk, scoring, label) = (&app.desk, app.desk.scoring(), app.desk.data().label(node));
    let (level, verdict) = (scoring.level(scoring.score(node)), desk.casebook.verdict(node));
    let (text, style) = match column {
        Column::Id => {
            (cut_middle(desk.data().id(node), width), if verdict == Verdict::None { PLAIN } else { FAINT })
        }
        Column::Score => {
            let text = score_text(scoring.score(node), 3);
            (format!("{text} {}", bar(level, width.saturating_sub(text.len() + 1))), look.heat(level))
        }
        Column::Label if label == Label::UNKNOWN => (label.glyph().to_owned(), FAINT),
        Column::Label => (format!("{} {}", label.glyph(), desk.data().label_name(label)), look.label(label)),
        Column::Verdict if verdict == Verdict::None => (String::new(), PLAIN),
        Column::Verdict => (verdict.name().to_uppercase(), look.verdict(verdict)),
        Column::Split if scoring.role(node) == Role::NONE => (String::new(), PLAIN),
        Column::Split => {
            (scoring.role(node).to_string(), if scoring.role(node) == Role::TRAIN { WARNING } else { FAINT })
        }
        Column::Ring | Column::RingSize
            if desk.rings_if_ready().is_none_or(|rings| rings.number(node).is_none()) =>
        {
            (String::new(), PLAIN)
        }
        Column::RingSize => (format!("×{}", column.show(desk, node)), ACCENT),
        _ => (column.show(desk, node), if column == app.queue.query.sort { PLAIN } else { FAINT }),
    };
    Span::styled(align(column, &cut(&text, width), width), style)
}
