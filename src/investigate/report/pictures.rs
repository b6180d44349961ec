//! A case's flow of funds and its findings, in SVG's units.

use crate::data::Ledger;
use crate::features::patterns::Finding;
use crate::investigate::Investigation;
use crate::investigate::funds::{Branch, Funds};
use crate::investigate::layout::{FindingLayout, LayoutContent};
use crate::text::{count, cut_middle, money};

pub const WIDTH: f64 = 900.0;
/// The flow shows the routes to so many of the largest places, and to as many services.
const DRAWN_PLACES: usize = 8;
const ROW_HEIGHT: f64 = 30.0;
const THICKEST: f64 = 20.0;
const MOST_INDENT: f64 = 34.0;
const ROOM_FOR_BRANCHES: f64 = 260.0;

#[derive(Default)]
pub struct Picture {
    pub height: f64,
    pub strokes: Vec<Stroke>,
    pub labels: Vec<PictureLabel>,
    pub has_arrows: bool,
}

pub struct Stroke {
    pub path: String,
    pub width: f64,
}

pub struct PictureLabel {
    pub x: f64,
    pub y: f64,
    pub anchor: &'static str,
    /// `service` or nothing.
    pub class: &'static str,
    pub name: String,
    pub detail: String,
}

/// A tree from the top down, in which each branch is as wide as its money.
pub fn flow(investigation: &Investigation, ledger: &Ledger, funds: &Funds) -> Picture {
    let largest = funds.places.iter().take(DRAWN_PLACES);
    let services =
        funds.places.iter().filter(|place| investigation.is_service(place.account)).take(DRAWN_PLACES);
    let shown = funds.on_routes_to(largest.chain(services).map(|place| place.account));
    let is_large = |amount: f64| amount >= funds.total / 20.0;
    let mut branches =
        funds.branches(|link| (shown.contains(&link.to) && funds.is_main(link)) || is_large(link.amount));
    let is_drawn = |(row, branch): (usize, &Branch)| {
        branch.depth > 0 || branches.get(row + 1).is_some_and(|next| next.depth > 0)
    };
    branches = branches.iter().enumerate().filter(|&own| is_drawn(own)).map(|(_, branch)| *branch).collect();
    let deepest = branches.iter().map(|branch| branch.depth).max().unwrap_or(0);
    let indent = MOST_INDENT.min(ROOM_FOR_BRANCHES / deepest.max(1) as f64);
    let widest = branches.iter().map(|branch| branch.amount).fold(f64::MIN_POSITIVE, f64::max);
    let mut picture = Picture { height: branches.len() as f64 * ROW_HEIGHT, ..Picture::default() };
    let mut last_at_depth = vec![0.0; deepest + 1];
    for (row, branch) in branches.iter().enumerate() {
        let x = 4.0 + branch.depth as f64 * indent;
        let y = (row as f64 + 0.5) * ROW_HEIGHT;
        last_at_depth[branch.depth] = y;
        if branch.depth > 0 {
            let left = x - indent + THICKEST / 2.0;
            let top = last_at_depth[branch.depth - 1] + 10.0;
            let path = format!(
                "M{left:.1} {top:.1}V{:.1}Q{left:.1} {y:.1} {:.1} {y:.1}H{:.1}",
                y - 12.0,
                left + 12.0,
                (x - 2.0).max(left + 12.0)
            );
            picture.strokes.push(Stroke { path, width: (THICKEST * branch.amount / widest).max(1.0) });
        }
        let rests = Some(funds.rest_at(branch.account)).filter(|&rest| rest > 0.0 && branch.is_main);
        let details = [
            Some(money(branch.amount, &funds.currency)),
            branch.link.and_then(|link| Some(ledger.clock().show_day(ledger.time(link.first)?))),
            rests.map(|rest| format!("{} ends here", money(rest, &funds.currency))),
            (!branch.is_main).then(|| "goes on elsewhere in this picture".to_owned()),
        ];
        let name = cut_middle(investigation.account_name(ledger, branch.account), 24);
        let class = if investigation.is_service(branch.account) { "service" } else { "" };
        let detail = Vec::from_iter(details.into_iter().flatten()).join(" · ");
        picture.labels.push(PictureLabel { x: x + 4.0, y: y + 4.0, anchor: "start", class, name, detail });
    }
    picture
}

pub fn finding(investigation: &Investigation, ledger: &Ledger, finding: &Finding) -> Picture {
    const MARGIN: f64 = 70.0;
    let layout = FindingLayout::new(ledger, finding, 14);
    let height = (layout.rows as f64 * 26.0).max(90.0);
    let place = |position: usize| {
        (
            MARGIN + layout.positions[position].x * (WIDTH - 2.0 * MARGIN),
            14.0 + layout.positions[position].y * (height - 28.0),
        )
    };
    let widest = layout.arrows.values().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    let name_width = (110 / layout.columns).clamp(7, 17);
    let stroke = |(&(from, to), amount): (&(usize, usize), &Option<f64>)| {
        let (x1, y1) = place(from);
        let (x2, y2) = place(to);
        // Each end keeps clear of its label.
        let gap = (3.8 * name_width as f64 / (x2 - x1).abs()).min(11.0 / (y2 - y1).abs() * 3.0).min(0.4);
        let path = format!(
            "M{:.1} {:.1}L{:.1} {:.1}",
            x1 + gap * (x2 - x1),
            y1 + gap * (y2 - y1),
            x2 - gap * (x2 - x1),
            y2 - gap * (y2 - y1)
        );
        Stroke { path, width: amount.map_or(1.5, |amount| 1.0 + 4.0 * amount / widest) }
    };
    let label = |position: usize| {
        let name = match layout.positions[position].content {
            LayoutContent::Account(account) => {
                cut_middle(investigation.account_name(ledger, account), name_width)
            }
            LayoutContent::More(more) => format!("{} more", count(more)),
        };
        PictureLabel {
            x: place(position).0,
            y: place(position).1 + 4.0,
            anchor: "middle",
            class: "",
            name,
            detail: String::new(),
        }
    };
    Picture {
        height,
        strokes: layout.arrows.iter().map(stroke).collect(),
        labels: (0..layout.positions.len()).map(label).collect(),
        has_arrows: true,
    }
}
