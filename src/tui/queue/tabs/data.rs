//! A node's own columns.

use ratatui::text::{Line, Span};

use crate::graph::subscores::Subscore;
use crate::investigate::Column;
use crate::text::{cut, pad};
use crate::tui::app::App;
use crate::tui::queue::details::Listing;
use crate::tui::theme::{ACCENT, FAINT};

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
