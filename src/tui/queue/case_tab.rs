//! The first tab of the details: enough of everything to decide most cases.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::tabs;
use crate::data::AccountId;
use crate::graph::subscores::Subscore;
use crate::investigate::Column;
use crate::text::{cut, number, score_text};
use crate::tui::app::App;
use crate::tui::graph::flow;
use crate::tui::theme::{FAINT, HEADING, STRONG, WARNING};
use crate::tui::widgets::{Canvas, paragraph, wrap};
use crate::workspace::record::Role;

const MOST_FLOW_ROWS: u16 = 9;

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let (width, roomy) = (usize::from(area.width), area.height >= 30);
    let gap = || roomy.then(Line::default);
    let mut lines = summary(app, width);

    lines.extend(gap().into_iter().chain([Line::styled("Why", HEADING)]));
    let reasons = (usize::from(area.height) / 5).clamp(3, 9);
    match app.explanation.result() {
        Some(Err(error)) => lines.extend(paragraph(&error.to_string(), width, FAINT)),
        found => {
            let shown = found.into_iter().flatten().flat_map(|found| {
                found.reasons.iter().map(|reason| tabs::reason_line(app, found, reason, width))
            });
            let waiting = found.is_none().then(|| Line::styled("…", FAINT));
            lines.extend(shown.chain(waiting).chain(std::iter::repeat_with(Line::default)).take(reasons));
        }
    }

    lines.extend(gap().into_iter().chain([Line::styled("Exposure to known fraud", HEADING)]));
    let sides = if app.desk.data().graph.is_undirected() { 1 } else { 2 };
    let exposures = app.trace_of_subject().into_iter().flat_map(|trace| &trace.sides);
    lines.extend(
        exposures
            .map(|side| tabs::exposure_line(app, side, width))
            .chain(std::iter::repeat_with(Line::default))
            .take(sides),
    );
    lines.extend(gap().into_iter().chain([Line::styled("Flow", HEADING)]));

    let rest = canvas.lines(area, lines);
    let most_rows = if roomy { rest.height.min(MOST_FLOW_ROWS) } else { rest.height };
    app.queue.details.flow_rows.set(most_rows.into());
    let Some(flow) = app.queue.details.flow.latest().filter(|flow| flow.node(0) == Some(app.subject)) else {
        return;
    };
    let [picture, below] =
        Layout::vertical([Constraint::Length(flow.rows as u16), Constraint::Fill(1)]).areas(rest);
    flow::draw(app, canvas, picture, flow, None);

    // What room is left goes to an account's transfers, or else to the features.
    if below.height >= 4 {
        let has_transfers = app.desk.data().account_ledger().is_some();
        let listing = if has_transfers { tabs::links(app, width) } else { tabs::data(app, width, false) };
        let heading = (!has_transfers).then(|| Line::styled("Features", HEADING));
        let entries = (0..listing.length).map(|index| (listing.entry)(index).line);
        canvas.lines(below, [Line::default()].into_iter().chain(heading).chain(entries));
    }
}

fn summary(app: &App, width: usize) -> Vec<Line<'static>> {
    let (desk, node, look) = (&app.desk, app.subject, app.launch.look);
    let (scoring, known) = (desk.scoring(), desk.known(node));
    let score = scoring.score(node);
    let rank = format!(" {}  ", scoring.rank(node));
    let mut standing =
        vec![Span::styled(format!("{} {}", known.glyph(), desk.standing(node)), look.label(known))];
    standing.extend(match scoring.role(node) {
        Role::TRAIN => Some(Span::styled(" · trained on", WARNING)),
        Role::NONE => None,
        held_out => Some(Span::styled(format!(" · held out ({held_out})"), FAINT)),
    });
    let headline = vec![
        Span::styled(score_text(score, 3), look.heat(scoring.level(score)).patch(STRONG)),
        Span::styled(rank, FAINT),
        Span::styled(if scoring.is_flagged(node) { "flagged" } else { "" }, look.fraud().patch(STRONG)),
    ];
    let mut lines = vec![Line::from(headline), Line::from(standing)];
    let note = Column::Note.show(desk, node);
    lines.extend(wrap(&note, width).into_iter().take(2).map(|line| Line::styled(line, WARNING.italic())));
    lines.push(tabs::shapes_line(app));

    let mut facts: Vec<(String, String)> = Vec::new();
    let mut columns: Vec<Column> = (0..desk.data().texts.len().min(3)).map(Column::Text).collect();
    if let Some(transfers) = desk.data().account_ledger() {
        let own = transfers.transfers_of(AccountId::of_node(node));
        let times = own
            .first()
            .and_then(|&row| transfers.show_time(row))
            .zip(own.last().and_then(|&row| transfers.show_time(row)));
        let day = |time: &str| time.split(' ').next().unwrap_or_default().to_owned();
        facts.push(("transfers".to_owned(), number(own.len() as f64)));
        facts.extend(
            times.map(|(first, last)| ("active".to_owned(), format!("{} to {}", day(&first), day(&last)))),
        );
    }
    columns.extend(desk.data().timeline.as_ref().map(|_| Column::Step));
    columns.extend(
        [Subscore::BfsSize, Subscore::Clique, Subscore::Distance, Subscore::Contrast].map(Column::Subscore),
    );
    facts.extend(
        columns.into_iter().map(|column| (cut(&column.name(desk), 20), cut(&column.show(desk, node), 44))),
    );
    let mut rows: Vec<Line> = Vec::new();
    for (name, value) in facts {
        let fact = Line::from(vec![Span::styled(name + " ", FAINT), Span::raw(value), Span::raw("  ")]);
        match rows.last_mut().filter(|last| last.width() + fact.width() <= width + 2) {
            Some(last) => last.spans.extend(fact.spans),
            None => rows.push(fact),
        }
    }
    // A fixed number of rows, so that what follows stays put from one case to the next.
    rows.resize(
        if width < 70 || desk.data().account_ledger().is_some() || !desk.data().texts.is_empty() {
            2
        } else {
            1
        },
        Line::default(),
    );
    lines.extend(rows);
    lines
}
