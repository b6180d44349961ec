//! The header with the tabs, and the bar of hints and messages.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::action::{Action, View};
use super::app::App;
use super::theme::{FAINT, HEADING, PLAIN, SELECTED, STRONG, WARNING};
use super::widgets::{Canvas, wrap};
use super::{keys, training};
use crate::text::{counted, cut};

/// Returns the area that is left for the view.
pub fn draw(app: &App, canvas: &mut Canvas, screen: Rect) -> Rect {
    let message = app
        .message
        .as_ref()
        .map(|(text, _)| wrap(text, usize::from(screen.width).saturating_sub(2)))
        .unwrap_or_default();
    let bar_height = Constraint::Length(message.len().clamp(1, 3) as u16);
    let [header, body, bar] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1), bar_height]).areas(screen);
    draw_header(app, canvas, header);
    match app.message {
        Some((_, is_warning)) => {
            let style = if is_warning { WARNING } else { canvas.look.honest() };
            canvas.lines(bar, message.into_iter().map(|line| Line::styled(format!(" {line}"), style)));
        }
        None => draw_hints(app, canvas, bar),
    }
    body
}

fn draw_header(app: &App, canvas: &mut Canvas, area: Rect) {
    let (data, width) = (app.desk.data(), usize::from(area.width));
    let mut parts = vec![
        Span::styled(" txlens ", HEADING),
        Span::styled(cut(&data.name, if width < 110 { 12 } else { 28 }), STRONG),
    ];
    parts.extend(data.synthetic.then(|| Span::styled(" synthetic", WARNING)));
    parts.extend(
        app.desk
            .opened
            .options
            .as_of
            .as_ref()
            .map(|time| Span::styled(format!(" as of {}", cut(time, 16)), WARNING)),
    );
    let unmatched = app.desk.casebook.unmatched.len();
    parts.extend(
        (unmatched > 0)
            .then(|| Span::styled(format!(" · {} unmatched", counted(unmatched, "verdict")), WARNING)),
    );
    let size = Span::styled(format!(" · {}", counted(data.node_count(), data.entity.noun())), FAINT);
    let model = Span::styled(format!(" · {}", cut(&app.desk.scoring().name(), 32)), PLAIN);
    let device = Span::styled(format!(" · {}", app.desk.compute.name()), FAINT);

    // What does not fit goes in this order: the size, the other tabs' names, the model.
    let tab = |view: View, named: bool| {
        if named || view == app.view {
            format!(" {} {view:?} ", view as usize + 1)
        } else {
            format!(" {} ", view as usize + 1)
        }
    };
    let tabs_width = |named: bool| View::ALL.iter().map(|&view| tab(view, named).len()).sum::<usize>();
    let needed = parts.iter().map(Span::width).sum::<usize>() + device.width() + 1;
    let named = needed + tabs_width(true) <= width;
    let room = width.saturating_sub(needed + tabs_width(named));
    let fits = [size.width() + model.width() <= room, model.width() <= room, true];
    parts.extend([size, model, device].into_iter().zip(fits).filter(|(_, fits)| *fits).map(|(part, _)| part));
    canvas.line(area, Line::from(parts));

    let tabs = View::ALL.map(|view| {
        (Span::styled(tab(view, named), if view == app.view { SELECTED } else { FAINT }), Action::Show(view))
    });
    let start = area.width.saturating_sub(tabs_width(named) as u16);
    canvas.buttons(Rect { x: area.x + start, width: area.width - start, ..area }, tabs);
}

fn draw_hints(app: &App, canvas: &mut Canvas, area: Rect) {
    let status =
        training::status(app, area.width >= 120).filter(|_| app.view != View::Training).unwrap_or_default();
    let unsaved = app.casework.failures.len();
    let status = if unsaved > 0 {
        Line::styled(format!("{} NOT SAVED ", counted(unsaved, "verdict")), WARNING.patch(STRONG))
    } else {
        status
    };
    let scopes = app.scopes();
    let hinted = keys::of(&scopes).filter(|binding| !binding.hint.is_empty());
    let (help, others): (Vec<_>, Vec<_>) = hinted.partition(|binding| binding.action == Action::Help);
    let width = |binding: &keys::Binding| {
        Span::raw(binding.short_key(app.launch.look.ascii)).width() + binding.hint.len() + 3
    };
    let mut room = usize::from(area.width)
        .saturating_sub(status.width() + help.iter().map(|binding| width(binding)).sum::<usize>());
    let fitting = others
        .into_iter()
        .take_while(|binding| room.checked_sub(width(binding)).map(|left| room = left).is_some());
    let button = |binding: &'static keys::Binding| {
        [
            Span::styled(format!(" {}", binding.short_key(app.launch.look.ascii)), HEADING),
            Span::styled(format!(" {} ", binding.hint), FAINT),
        ]
        .map(|span| (span, binding.action))
    };
    canvas.buttons(area, fitting.chain(help).flat_map(button).collect::<Vec<_>>());
    canvas.line(area, status.right_aligned());
}
