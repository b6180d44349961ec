//! The diagrams of the reports, in SVG's units: any diagram, and a row's neighbourhood.

use askama::Template;

use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::around::{Branch, Content, GraphFilter, GraphReader, Growth, Thing};
use crate::investigate::diagram::{Diagram, DiagramLink, Place, Route};
use crate::investigate::why::Explanation;
use crate::text::{count, counted, cut, cut_middle, score_text};

/// From one box to the next, across and down. Dates on the links take more room.
const PITCH: (f64, f64) = (208.0, 44.0);
const DATED_PITCH: (f64, f64) = (286.0, 58.0);
const ARROW: f64 = 8.0;
const HALF_BOX: f64 = 68.0;
pub const NAME_WIDTH: usize = 17;
const DETAIL_WIDTH: usize = 26;
const MOST_COLUMNS: usize = 6;
const MOST_ROWS: usize = 14;
/// A picture that is wider than this is printed on a page of its own, in landscape.
const PAGE_WIDTH: f64 = 800.0;
/// A link's amount with its dates under it.
const LABEL_SIZE: (f64, f64) = (104.0, 26.0);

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
    dates: String,
    /// `None` where there is no room for it.
    label_at: Option<(f64, f64)>,
}

#[derive(Default)]
pub struct PictureBox {
    pub name: String,
    pub detail: String,
    /// All of it, for the pointer.
    pub title: String,
    /// `centre`, `fold`, the kind of a service, or nothing.
    pub class: &'static str,
    /// From 0 to 1.
    pub heat: f32,
}

impl Picture {
    /// `dates` gives the line under a link's label, which may be empty.
    pub fn new<Item>(
        diagram: &Diagram<Item>,
        to_box: impl Fn(usize, &Item) -> PictureBox,
        dates: impl Fn(&DiagramLink) -> String,
    ) -> Self {
        let layout = &diagram.layout;
        let has_dates = diagram.links.iter().any(|link| !dates(link).is_empty());
        let (column_width, row_height) = if has_dates { DATED_PITCH } else { PITCH };
        let has_return = layout.routes.iter().any(|route| route.returns);
        let margin = if has_return { column_width / 2.0 } else { HALF_BOX + 2.0 };
        let at = |place: Place| {
            (place.column as f64 * column_width + margin, (place.row as f64 + 0.5) * row_height)
        };
        let mut taken: Vec<(f64, f64)> = Vec::new();
        let stroke = |(link, route): (&DiagramLink, &Route)| {
            let step = |index: usize| {
                let gutter = (route.gutter_before(index) as f64 - 0.5) * column_width + margin;
                curve(at(route.places[index - 1]), at(route.places[index]), gutter)
            };
            let mut steps = Vec::from_iter((1..route.places.len()).map(step));
            let (start, end) = (steps[0][0], steps[steps.len() - 1][3]);
            let on_own_line = match &mut steps[..] {
                [only] if has_dates => own_end(link, diagram).and_then(|end| straighten(only, end)),
                _ => None,
            };
            // A first segment without length would leave the direction of its arrow to the browser.
            let mut path = format!("M{} {}", start.0, start.1);
            for [from, first, second, to] in &steps {
                if *from != start {
                    path += &format!("L{} {}", from.0, from.1);
                }
                path += &format!("C{} {} {} {} {} {}", first.0, first.1, second.0, second.1, to.0, to.1);
            }
            if on_own_line.is_some() {
                path += &format!("L{} {}", end.0, end.1);
            }
            // A long link has room where it passes a column. In a gutter, a label slides along its link to a free place.
            let passed = route.places[1..route.places.len() - 1].iter().map(|&place| at(place));
            let along = |&[_, from, to, _]: &[(f64, f64); 4]| {
                let from_middle =
                    (0..20).flat_map(|step| [-0.02, 0.02].map(|way| 0.5 + way * f64::from(step)));
                from_middle.map(move |part| (from.0.midpoint(to.0), from.1 + part * (to.1 - from.1)))
            };
            let height = if has_dates { LABEL_SIZE.1 } else { LABEL_SIZE.1 / 2.0 };
            let is_free = |&(x, y): &(f64, f64)| {
                taken.iter().all(|other| (other.0 - x).abs() >= LABEL_SIZE.0 || (other.1 - y).abs() >= height)
            };
            let label_at =
                on_own_line.into_iter().chain(passed).chain(steps.iter().rev().flat_map(along)).find(is_free);
            taken.extend(label_at.filter(|_| !link.label.is_empty()));
            Stroke {
                path,
                width: 1.2 + 5.0 * link.strength,
                arrows: link.arrows,
                label: link.label.clone(),
                dates: dates(link),
                label_at,
            }
        };
        let mut strongest_first = Vec::from_iter(diagram.links.iter().zip(&layout.routes));
        strongest_first.sort_by(|a, b| b.0.strength.total_cmp(&a.0.strength));
        strongest_first.sort_by_cached_key(|(link, _)| own_end(link, diagram).is_none());
        let placed =
            |(item, (own, &place)): (usize, (&Item, &Place))| (at(place).0, at(place).1, to_box(item, own));
        let last_gutter = if has_return || !has_dates { column_width * 0.6 } else { HALF_BOX };
        Self {
            width: layout.columns.saturating_sub(1) as f64 * column_width + margin + last_gutter + 4.0,
            height: layout.rows as f64 * row_height,
            strokes: strongest_first.into_iter().map(stroke).collect(),
            boxes: diagram.items.iter().zip(&layout.places).enumerate().map(placed).collect(),
        }
    }

    pub fn is_wide(&self) -> bool {
        self.width > PAGE_WIDTH
    }
}

/// The end of a link that no other link shares, if there is one.
fn own_end<Item>(link: &DiagramLink, diagram: &Diagram<Item>) -> Option<usize> {
    let sharing = |end: usize| diagram.links.iter().filter(|other| other.ends[end] == link.ends[end]).count();
    [1, 0].into_iter().find(|&end| sharing(end) == 1)
}

/// In a fan, a label between the curves could be any one's. So a link runs straight at its own end, for as long as its
/// label. Gives the middle of that stretch.
fn straighten(curve: &mut [(f64, f64); 4], end: usize) -> Option<(f64, f64)> {
    let [from, .., to] = *curve;
    if from.0 >= to.0 {
        return None;
    }
    let (label_x, bend) = match end {
        1 => (to.0 - LABEL_SIZE.0 / 2.0 - ARROW, from.0.midpoint(to.0 - LABEL_SIZE.0 - ARROW)),
        _ => (from.0 + LABEL_SIZE.0 / 2.0, to.0.midpoint(from.0 + LABEL_SIZE.0 - ARROW)),
    };
    let reach = (to.0 - from.0 - LABEL_SIZE.0 - ARROW) / 2.0;
    *curve = [(bend - reach, from.1), (bend, from.1), (bend, to.1), (bend + reach, to.1)];
    Some((label_x, [from, to][end].1))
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
    Picture::new(&reader.picture(around, MOST_ROWS, &attention), to_box, |_| String::new())
}
