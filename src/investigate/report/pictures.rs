//! The diagrams of the reports, in SVG's units: a row's neighbourhood, a case's funds, and its findings.

use askama::Template;

use crate::data::Ledger;
use crate::features::patterns::Finding;
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::around::{Branch, Content, GraphFilter, GraphReader, Growth, Thing};
use crate::investigate::diagram::{AccountItem, Diagram, DiagramLink, Place, Route};
use crate::investigate::funds::Funds;
use crate::investigate::why::Explanation;
use crate::text::{count, counted, cut, cut_middle, money, score_text};

const COLUMN_WIDTH: f64 = 208.0;
const ROW_HEIGHT: f64 = 44.0;
const HALF_BOX: f64 = 68.0;
const NAME_WIDTH: usize = 17;
const DETAIL_WIDTH: usize = 26;
const MOST_COLUMNS: usize = 6;
const MOST_ROWS: usize = 14;
/// The flow shows the routes to so many of the largest places, and to as many services.
const DRAWN_PLACES: usize = 8;

#[derive(Template)]
#[template(path = "picture.html")]
pub struct Picture {
    width: f64,
    height: f64,
    strokes: Vec<Stroke>,
    boxes: Vec<(f64, f64, PictureBox)>,
}

struct Stroke {
    path: String,
    width: f32,
    arrows: [bool; 2],
    label: String,
    label_at: (f64, f64),
}

#[derive(Default)]
struct PictureBox {
    name: String,
    detail: String,
    /// All of it, for the pointer.
    title: String,
    /// `centre`, `fold`, `service` or nothing.
    class: &'static str,
    /// From 0 to 1.
    heat: f32,
}

impl Picture {
    fn new<Item>(diagram: &Diagram<Item>, to_box: impl Fn(usize, &Item) -> PictureBox) -> Self {
        let layout = &diagram.layout;
        let has_return = layout.routes.iter().any(|route| route.returns);
        let margin = if has_return { COLUMN_WIDTH / 2.0 } else { HALF_BOX + 2.0 };
        let at = |place: Place| {
            (place.column as f64 * COLUMN_WIDTH + margin, (place.row as f64 + 0.5) * ROW_HEIGHT)
        };
        let stroke = |(link, route): (&DiagramLink, &Route)| {
            let step = |index: usize| {
                let gutter = (route.gutter_before(index) as f64 - 0.5) * COLUMN_WIDTH + margin;
                curve(at(route.places[index - 1]), at(route.places[index]), gutter)
            };
            let steps = Vec::from_iter((1..route.places.len()).map(step));
            let start = steps[0][0];
            let mut path = format!("M{} {}", start.0, start.1);
            for [from, first, second, to] in &steps {
                path += &format!(
                    "L{} {}C{} {} {} {} {} {}",
                    from.0, from.1, first.0, first.1, second.0, second.1, to.0, to.1
                );
            }
            let [_, first, second, _] = steps[steps.len() - 1];
            let (x, y) = match route.returns {
                true => at(route.places[1]),
                false => (first.0.midpoint(second.0), first.1.midpoint(second.1)),
            };
            let label_at = (x, y - 4.0);
            Stroke {
                path,
                width: 1.2 + 5.0 * link.strength,
                arrows: link.arrows,
                label: link.label.clone(),
                label_at,
            }
        };
        let placed =
            |(item, (own, &place)): (usize, (&Item, &Place))| (at(place).0, at(place).1, to_box(item, own));
        Self {
            width: layout.columns as f64 * COLUMN_WIDTH + margin - HALF_BOX - 32.0,
            height: layout.rows as f64 * ROW_HEIGHT,
            strokes: diagram.links.iter().zip(&layout.routes).map(stroke).collect(),
            boxes: diagram.items.iter().zip(&layout.places).enumerate().map(placed).collect(),
        }
    }
}

/// The four points of a Bézier curve from one box's edge to another's, by way of the middle of a gutter.
fn curve(from: (f64, f64), to: (f64, f64), gutter: f64) -> [(f64, f64); 4] {
    let edge = |(x, y): (f64, f64)| (x + HALF_BOX.copysign(gutter - x), y);
    [edge(from), (gutter, from.1), (gutter, to.1), edge(to)]
}

fn fold(more: usize) -> PictureBox {
    PictureBox { name: format!("+{} more", count(more)), class: "fold", ..PictureBox::default() }
}

pub fn neighbourhood(
    investigation: &Investigation,
    centre: Node,
    explanation: Option<&Explanation>,
) -> Picture {
    let data = investigation.data();
    let filter = GraphFilter::default();
    let reader = GraphReader::new(investigation, &filter);
    let growth = Growth {
        levels: MOST_COLUMNS - 1,
        hops: 3,
        rows: MOST_ROWS,
        total: 4 * MOST_ROWS,
        has_two_sides: true,
        ..Growth::default()
    };
    let around = reader.neighbourhood(Thing::of_node(data, centre), &growth);
    let attention = explanation.map(|found| found.attention.clone()).unwrap_or_default();
    let to_box = |item: usize, branch: &Branch| match &branch.content {
        &Content::Fold { links, .. } => fold(links),
        Content::Thing(summary) => {
            let (tally, scoring) = (summary.tally, investigation.scoring());
            let (facts, heat) = match summary.thing.node(data) {
                Some(node) => {
                    let score = scoring.score(node);
                    (
                        format!("{} {}", investigation.known(node).glyph(), score_text(score, 2)),
                        scoring.level(score).max(0.0),
                    )
                }
                None if tally.users > 1 => (counted(tally.users, &summary.user_noun), tally.risk),
                None => (String::new(), tally.risk),
            };
            let unshown = match branch.has_more_to_tell {
                true => format!(" · {} more", count(branch.unshown)),
                false => String::new(),
            };
            let detail = format!("{} {facts}", cut(&summary.noun, 12));
            PictureBox {
                name: cut_middle(&summary.name, NAME_WIDTH),
                detail: cut(&format!("{}{unshown}", detail.trim_end()), DETAIL_WIDTH),
                title: format!("{} {}: {}", summary.noun, summary.name, summary.facts),
                class: if item == 0 { "centre" } else { "" },
                heat,
            }
        }
    };
    Picture::new(&reader.picture(around, MOST_ROWS, &attention), to_box)
}

fn account_box(investigation: &Investigation, ledger: &Ledger, item: AccountItem) -> PictureBox {
    match item {
        AccountItem::More(more) => fold(more),
        AccountItem::Account(account) => PictureBox {
            name: cut_middle(investigation.account_name(ledger, account), NAME_WIDTH),
            title: ledger.accounts.get(account.index()).to_owned(),
            class: if investigation.is_service(account) { "service" } else { "" },
            ..PictureBox::default()
        },
    }
}

/// Routes merge, and each link is as wide as its money.
pub fn flow(investigation: &Investigation, ledger: &Ledger, funds: &Funds, is_backward: bool) -> Picture {
    let largest = funds.places.iter().take(DRAWN_PLACES);
    let services =
        funds.places.iter().filter(|place| investigation.is_service(place.account)).take(DRAWN_PLACES);
    let shown = funds.on_routes_to(largest.chain(services).map(|place| place.account));
    let is_large = |amount: f64| amount >= funds.total / 20.0;
    let branches =
        funds.branches(|link| (shown.contains(&link.to) && funds.is_main(link)) || is_large(link.amount));
    let links = funds.links_among(&branches);
    let to_box = |_, &item: &AccountItem| {
        let rest = if let AccountItem::Account(account) = item { funds.rest_at(account) } else { 0.0 };
        let verb = if is_backward { "its own" } else { "ends here" };
        let detail =
            if rest > 0.0 { format!("{} {verb}", money(rest, &funds.currency)) } else { String::new() };
        PictureBox { detail, ..account_box(investigation, ledger, item) }
    };
    Picture::new(&Diagram::of_funds(&links, is_backward, MOST_COLUMNS, 2 * DRAWN_PLACES), to_box)
}

pub fn finding(investigation: &Investigation, ledger: &Ledger, finding: &Finding) -> Picture {
    let diagram = Diagram::of_finding(ledger, finding, MOST_COLUMNS, MOST_ROWS / 2);
    Picture::new(&diagram, |_, &item| account_box(investigation, ledger, item))
}
