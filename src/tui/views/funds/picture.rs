//! The open branches of some funds, drawn with their routes merging.

use std::cell::Cell;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::data::{AccountId, Ledger};
use crate::investigate::diagram::{AccountItem, Diagram};
use crate::investigate::funds::{Branch, Funds, FundsRequest, ledger_of};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::with;
use crate::tui::theme::STRONG;
use crate::tui::views::parts::accounts_picture;
use crate::tui::widgets::Canvas;

const MOST_BRANCHES: usize = 500;
/// Links have their dates where each column has this much to spare.
const DATES_WIDTH: usize = 12;

/// A request, and the place of one of its currencies.
pub type Shown = (FundsRequest, usize);

#[derive(Default)]
pub struct FundsPicture {
    /// Also by the listed accounts and the room.
    diagram: Derived<(Shown, Vec<AccountId>, Rect), Diagram<AccountItem>>,
    /// As last drawn.
    area: Cell<Rect>,
}

fn add_dates(diagram: &mut Diagram<AccountItem>, ledger: &Ledger) {
    for link in &mut diagram.links {
        if let Some([Some(first), Some(last)]) =
            link.span.map(|span| span.map(|transfer| ledger.time(transfer)))
        {
            link.label += &format!(" · {}", ledger.clock().show_span((first, last), last));
        }
    }
}

impl FundsPicture {
    pub fn update(
        &mut self,
        cx: &Context,
        jobs: &Jobs,
        shown: Shown,
        funds: Arc<Funds>,
        branches: &[Branch],
    ) {
        let area = self.area.get();
        if area.is_empty() {
            return;
        }
        let is_backward = shown.0.is_backward;
        let branches = &branches[..branches.len().min(MOST_BRANCHES)];
        self.diagram.want(
            (shown, branches.iter().map(|branch| branch.account).collect(), area),
            jobs,
            || {
                let (branches, columns) = (branches.to_vec(), accounts_picture::columns_in(cx, area));
                with(cx.investigation, move |investigation| {
                    let links = funds.links_among(&branches);
                    let mut diagram =
                        Diagram::of_funds(&links, &[], is_backward, columns, area.height.into());
                    let width = diagram.layout.columns * usize::from(area.width) / columns.max(1);
                    if width + diagram.layout.columns * DATES_WIDTH <= usize::from(area.width) {
                        add_dates(&mut diagram, ledger_of(investigation.data())?);
                    }
                    Ok(diagram)
                })
            },
        );
    }

    pub fn draw(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        ledger: &Ledger,
        shown: Option<&Shown>,
        marked: Option<AccountId>,
    ) {
        let inner = canvas.panel(area, Line::styled("The open branches", STRONG), None, false);
        self.area.set(inner);
        if let Some(diagram) = self.diagram.latest_if(|(own, ..)| Some(own) == shown) {
            accounts_picture::draw(cx, canvas, inner, ledger, diagram, marked);
        }
    }
}
