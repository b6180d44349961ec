//! Draws the queue's list.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::columns::{self, SCORE_WIDTH};
use super::rows::QueueRows;
use crate::data::{Label, Total, TransferId};
use crate::features::SubscoreSet;
use crate::graph::Node;
use crate::investigate::folds::{Fold, Queue};
use crate::investigate::{Column, ScoreSource};
use crate::investigate::{ColumnType, Value};
use crate::text::{count, counted, cut, cut_middle, fine_score, fitted_amount, pad, printable, rounded_sum};
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, HEADING, PLAIN, STRONG, WARNING};
use crate::tui::views::parts::money::{amount_of, short_time, with_cents, with_unit};
use crate::tui::widgets::{Canvas, bar, paragraph, row};
use crate::workspace::run_files::SplitRole;
use crate::workspace::verdicts::Verdict;
use crate::workspace::views::RowSet;

/// For the marks before a row: `✓` or `●`.
const MARK_WIDTH: usize = 2;
/// With less room than this, a tie is named without its value.
const LEAST_VALUE_WIDTH: usize = 7;

pub fn draw(cx: &Context, canvas: &mut Canvas, area: Rect, rows: &QueueRows, focused: bool) {
    let query = rows.query();
    let queue = rows.queue();
    let inner = canvas.panel(area, title(cx, rows), Some(Scope::Rows), focused);
    canvas.footnote(area, footnote(cx, rows));
    let inner =
        canvas.lines(inner, caveats(cx).iter().flat_map(|text| paragraph(text, inner.width.into(), WARNING)));
    if queue.rows.is_empty() {
        return canvas.placeholder(inner, &advice(cx, rows));
    }

    let fold_width =
        if queue.largest_fold > 0 { format!("×{} ", queue.largest_fold).chars().count().max(4) } else { 0 };
    let lead = (MARK_WIDTH + fold_width) as u16;
    let room = usize::from(inner.width.saturating_sub(lead));
    let columns = columns::fitted(cx, query, room, queue.has_rings);
    let heading = |&(column, width): &(Column, usize)| {
        let is_sorted = column == query.sort;
        let arrow = match (is_sorted, query.descending) {
            (false, _) => "",
            (true, true) => "↓",
            (true, false) => "↑",
        };
        let name = cut(&columns::heading(cx, column), width - usize::from(is_sorted)) + arrow;
        (
            Span::styled(align(cx, column, &name, width), if is_sorted { HEADING } else { FAINT }),
            Action::SortBy(column),
        )
    };
    let headings = Rect { x: inner.x + lead, width: inner.width.saturating_sub(lead), ..inner };
    canvas.buttons(row(headings, 0), columns.iter().map(heading));
    let below = canvas.lines(inner, [Line::default()]);
    let below = if queue.has_rings { draw_ring_line(cx, canvas, below, rows) } else { below };
    // In a ring's row, its ties stand in place of the columns that would speak only of its first member.
    let is_of_ring = |(column, _): &&(Column, usize)| {
        use Column::*;
        *column == query.sort || matches!(column, Id | Score | Time | LastActive | Amount | AtStake)
    };
    let of_rings = &columns[..columns.iter().take_while(is_of_ring).count()];
    let tie_width = room.saturating_sub(of_rings.iter().map(|(_, width)| width + 1).sum());
    let has_verdict_column = columns.iter().any(|(column, _)| *column == Column::Verdict);
    let is_on_subject = rows.under_cursor().contains(&cx.subject());
    let line = |place: usize| {
        let (members, fold) = (queue.members(place), queue.fold_at(place));
        let tie = fold.and_then(|fold| tie_text(cx, fold, tie_width));
        let is_judged = cx.investigation.verdict_index.verdict(members[0]) != Verdict::None;
        let mut spans = vec![mark(cx, rows, members[0], fold)];
        let size = fold.map(|_| format!("×{}", members.len())).unwrap_or_default();
        spans.push(Span::styled(pad(&size, fold_width), ACCENT));
        for &(column, width) in if tie.is_some() { of_rings } else { &columns[..] } {
            let shown = if column == Column::Label && is_judged && !has_verdict_column {
                Column::Verdict
            } else {
                column
            };
            let (text, style) = cell(cx, shown, width, queue, place);
            spans.push(Span::styled(align(cx, column, &cut(&text, width), width), style));
        }
        spans.extend(tie.map(|text| Span::styled(text, ACCENT)));
        Line::from(spans)
    };
    // No row is highlighted unless the keys act on it.
    if is_on_subject {
        canvas.list(below, Scope::Rows, &rows.cursor, queue.rows.len(), focused, line);
    } else {
        canvas.rows(below, Scope::Rows, rows.cursor.window(queue.rows.len(), below.height.into()), line);
    }
}

/// The last line says in full what holds the ring under the cursor together. Returns the area above it.
fn draw_ring_line(cx: &Context, canvas: &mut Canvas, area: Rect, rows: &QueueRows) -> Rect {
    let above = Rect { height: area.height.saturating_sub(1), ..area };
    let width = usize::from(area.width).saturating_sub("Ring: ".len());
    if let Some(tie) = rows.fold_of(cx.subject()).and_then(|fold| tie_text(cx, fold, width)) {
        canvas.line(row(area, above.height), Line::from(vec![Span::styled("Ring: ", FAINT), Span::raw(tie)]));
    }
    above
}

/// `device 7f3a and 2 more, 14 customers`, or as much of that as fits. `None` for a fold that is no ring.
fn tie_text(cx: &Context, fold: &Fold, width: usize) -> Option<String> {
    let (tie, more) = fold.tie.as_ref()?;
    let size = match fold.senders {
        0 => counted(fold.members.len(), cx.noun()),
        senders => counted(senders, &cx.investigation.vocabulary().sender),
    };
    let ending = |more_text: String| format!("{}, {size}", if *more > 0 { &more_text } else { "" });
    let [long, short] = [format!(" and {} more", count(*more)), format!(" +{}", count(*more))].map(ending);
    let room = |ending: &str| width.saturating_sub(Span::raw(format!("{} {ending}", tie.kind)).width());
    let value = printable(&tie.value);
    let text = match Span::raw(&*value).width() {
        0 => format!("{}{short}", tie.kind),
        whole if whole <= room(&long) => format!("{} {value}{long}", tie.kind),
        whole if whole.min(LEAST_VALUE_WIDTH) <= room(&short) => {
            format!("{} {}{short}", tie.kind, cut_middle(&value, room(&short)))
        }
        _ => format!("{}{short}", tie.kind.trim_end_matches(" at")),
    };
    // The row's `×4` still gives its size.
    let fits = Span::raw(&text).width() <= width;
    Some(cut(text.strip_suffix(&format!(", {size}")).filter(|_| !fits).unwrap_or(&text), width))
}

fn mark(cx: &Context, rows: &QueueRows, first: Node, fold: Option<&Fold>) -> Span<'static> {
    if rows.marked.contains(&first) {
        Span::styled("✓ ", ACCENT.patch(STRONG))
    } else if fold.map_or_else(|| cx.investigation.is_new(first), |fold| fold.is_new) {
        Span::styled("● ", WARNING)
    } else {
        Span::raw("  ")
    }
}

fn title(cx: &Context, rows: &QueueRows) -> Line<'static> {
    let query = rows.query();
    let queue = rows.queue();
    if !rows.has_listed() {
        return Line::styled("Queue", STRONG);
    }
    let what = match queue.row_set {
        RowSet::Open
            if cx.investigation.is_fully_labelled() && cx.investigation.scoring().run().is_some() =>
        {
            "held-out flags"
        }
        RowSet::Open => "open",
        RowSet::Flagged => "flagged",
        RowSet::All => "rows",
    };
    let mut spans = vec![Span::styled(format!("{} {what}", count(queue.total)), STRONG)];
    spans.extend((queue.new > 0).then(|| Span::styled(format!(" · {} new", count(queue.new)), WARNING)));
    spans.extend((queue.old > 0).then(|| Span::styled(format!(" · {} old", count(queue.old)), FAINT)));
    let filter = &query.filter.text;
    spans.extend((!filter.is_empty()).then(|| Span::styled(format!(" · {}", cut(filter, 60)), ACCENT)));
    let at_stake =
        queue.at_stake.clone().filter(|_| queue.total > 0).map(|total| total.rounded().to_string());
    spans.extend(at_stake.map(|total| Span::raw(format!(" · {} at stake", printable(&total)))));
    Line::from(spans)
}

fn footnote(cx: &Context, rows: &QueueRows) -> Line<'static> {
    let tallies = [(rows.marked.len(), "marked"), (cx.investigation.verdict_index.count(), "judged")];
    let tallies = tallies
        .into_iter()
        .filter(|(tally, _)| *tally > 0)
        .map(|(tally, word)| format!("{} {word}", count(tally)));
    let length = rows.queue().rows.len();
    let place = (length > 0).then(|| format!("{}/{}", count(rows.cursor.at + 1), count(length)));
    let ranking = rows.is_outdated().then(|| "ranking…".to_owned());
    Line::styled(Vec::from_iter(ranking.into_iter().chain(tallies).chain(place)).join(" · "), FAINT)
}

fn caveats(cx: &Context) -> Vec<String> {
    let scoring = cx.investigation.scoring();
    let awaited = matches!(scoring.source, ScoreSource::Awaited)
        .then_some("No row has a score until the first model is trained.");
    let has_subscores = scoring.run().is_some_and(|run| run.start.job.recipe.subscores != SubscoreSet::None);
    let looks_ahead =
        scoring.looks_ahead.as_ref().map(|_| match has_subscores || cx.data().graph.is_undirected() {
            true => "This model looks ahead: --undirected and --subscores use later transfers.",
            false => "This model looks ahead: it uses later transfers and labels. Press R to retrain.",
        });
    [awaited, scoring.caveat(), looks_ahead].into_iter().flatten().map(str::to_owned).collect()
}

fn advice(cx: &Context, rows: &QueueRows) -> String {
    let has_filter = !rows.query().filter.text.is_empty();
    let text = match (rows.problem(), rows.queue().row_set) {
        (Some(problem), _) => return format!("{problem}. Esc clears the filter."),
        _ if !rows.has_listed() => "Ranking…",
        (_, RowSet::All) => "Nothing passes the filter. Esc clears it.",
        (_, RowSet::Open) if has_filter => {
            "No open alert passes the filter. Press K to add the flags that have a label or a verdict, a to search all rows, or Esc to clear the filter."
        }
        _ if has_filter => {
            "No flagged row passes the filter. Press a to search all rows, or Esc to clear the filter."
        }
        (_, RowSet::Open) if cx.data().any_ledger().is_some() => {
            "No alert is open. New ones appear here as the data grows. K shows the flags that have a label or a verdict."
        }
        (_, RowSet::Open) => {
            "No alert is open. Press K for the flags that have a label or a verdict, or a for all rows."
        }
        _ => "Nothing is flagged. Press a for all rows, or lower the threshold in the Models view (5).",
    };
    text.to_owned()
}

/// With the space that parts it from the next.
fn align(cx: &Context, column: Column, text: &str, width: usize) -> String {
    if column.kind(cx.investigation) == ColumnType::Number && column != Column::Score {
        format!("{text:>width$} ")
    } else {
        pad(text, width + 1)
    }
}

/// A fold shows its sum, its latest time and how many other parties it has; and otherwise its first alert.
fn cell(cx: &Context, column: Column, width: usize, queue: &Queue, place: usize) -> (String, Style) {
    let investigation = cx.investigation;
    let (node, fold) = (queue.rows[place], queue.fold_at(place));
    let scoring = investigation.scoring();
    let label = cx.data().labels.stated(node);
    let verdict = investigation.verdict_index.verdict(node);
    let blank = (String::new(), PLAIN);
    let plain = if verdict == Verdict::None { PLAIN } else { FAINT };
    if !column.is_ready(investigation) {
        return ("…".to_owned(), FAINT);
    }
    if matches!(column, Column::Amount | Column::AtStake) {
        return (money(cx, queue, node, fold, width), plain.patch(STRONG));
    }
    match (column, column.value(investigation, node)) {
        (Column::ExpectedLoss, Value::Money(_)) => {
            let losses = queue
                .members(place)
                .iter()
                .filter_map(|&member| column.value(investigation, member).number());
            (fitted_amount(losses.filter(|loss| !loss.is_nan()).sum(), width), plain.patch(STRONG))
        }
        (Column::Id, _) => (cx.id(node, width), plain),
        (Column::Score, _) => {
            let level = scoring.level(scoring.score(node));
            let figure = pad(&fine_score(scoring.score(node)), SCORE_WIDTH);
            (
                format!("{figure} {}", bar(level, width.saturating_sub(SCORE_WIDTH + 1)))
                    .trim_end()
                    .to_owned(),
                cx.theme.heat(level),
            )
        }
        (_, Value::Money(money)) => (fitted_amount(money, width), plain.patch(STRONG)),
        (Column::Sender | Column::Receiver, Value::Text(id)) => {
            let party = cx.data().transfer_ledger().map_or(&*id, |ledger| {
                investigation.party_names(ledger, TransferId::of_node(node))
                    [usize::from(column == Column::Receiver)]
            });
            (
                fold.and_then(|fold| parties(cx, column, fold)).unwrap_or_else(|| cx.ids.short(party, width)),
                plain,
            )
        }
        (_, Value::Time(clock, own)) => {
            let fold = fold.filter(|_| matches!(column, Column::Time | Column::LastActive));
            (short_time(cx, clock, fold.map_or(own, |fold| fold.latest)), FAINT)
        }
        (Column::Label, _) if label == Label::UNKNOWN => (label.glyph().to_owned(), FAINT),
        (Column::Label, _) => {
            (format!("{} {}", label.glyph(), cx.data().label_name(label)), cx.theme.label(label))
        }
        (Column::Verdict, _) if investigation.snoozed_until(node).is_some() => ("snoozed".to_owned(), FAINT),
        (Column::Verdict, _) if verdict == Verdict::None => blank,
        (Column::Verdict, _) => (verdict.name().to_uppercase(), cx.theme.verdict(verdict)),
        (Column::Split, _) => match scoring.role(node) {
            SplitRole::NONE => blank,
            role => (role.to_string(), if role == SplitRole::TRAIN { WARNING } else { FAINT }),
        },
        (Column::Ring | Column::RingSize, _) if investigation.rings().number(node).is_none() => blank,
        (Column::RingSize, _) => (format!("×{}", column.show(investigation, node)), ACCENT),
        _ => (column.show(investigation, node), PLAIN),
    }
}

fn money(cx: &Context, queue: &Queue, node: Node, fold: Option<&Fold>, width: usize) -> String {
    let total = fold.and_then(|fold| fold.total.as_ref());
    let Some(ledger) = cx.data().transfer_ledger() else {
        let of_fold = total.and_then(Total::in_commonest_currency).map(|(_, sum)| sum);
        return fitted_amount(
            rounded_sum(of_fold.unwrap_or_else(|| queue.stake_of(cx.investigation, node))),
            width,
        );
    };
    let Some(total) = total else { return amount_of(ledger, TransferId::of_node(node), width) };
    match total.in_one_currency() {
        Some((unit, amount)) if ledger.units.is_some() => with_unit(rounded_sum(amount), unit, width),
        Some((_, amount)) => with_cents(ledger, (amount * 1e8).round() / 1e8, width),
        None if total.in_commonest_currency().is_some() => "mixed".to_owned(),
        None => String::new(),
    }
}

/// `4 terminals`, for a fold with several.
fn parties(cx: &Context, column: Column, fold: &Fold) -> Option<String> {
    let words = cx.investigation.vocabulary();
    let (distinct, noun) = if column == Column::Sender {
        (fold.senders, &words.sender)
    } else {
        (fold.receivers, &words.receiver)
    };
    (distinct > 1).then(|| counted(distinct, noun))
}
