//! Gives each item of a diagram a row, so that few links cross and many run straight (Sugiyama's method).

use hashbrown::{HashMap, HashSet};
use rust_sugiyama::configure::Config;

/// Where there is room, neighbours stand up to so many rows apart.
const MOST_SPACING: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub column: usize,
    pub row: usize,
}

pub struct Route {
    /// A link's first end, a free place in each column that it passes, and its second end.
    pub places: Vec<Place>,
    /// Whether it leaves its first end to the right, runs back below all items, and enters the second from the left.
    pub returns: bool,
}

pub struct Layout {
    pub places: Vec<Place>,
    /// One for each link.
    pub routes: Vec<Route>,
    pub columns: usize,
    pub rows: usize,
}

impl Layout {
    /// `returns` are places among the links. Each of those gets a row of its own.
    pub(super) fn new(columns: &[usize], links: &[[usize; 2]], returns: &[usize], rows: usize) -> Self {
        // The library forgets where long links run, so each gets a vertex of its own in every column that it passes.
        let mut column_of = columns.to_vec();
        let route = |(link, &[from, to]): (usize, &[usize; 2])| {
            if returns.contains(&link) {
                return Vec::new();
            }
            let first = column_of.len();
            column_of.extend(columns[from] + 1..columns[to]);
            column_of.extend((columns[to] + 1..columns[from]).rev());
            Vec::from_iter([from].into_iter().chain(first..column_of.len()).chain([to]))
        };
        let vertices = Vec::from_iter(links.iter().enumerate().map(route));
        let mut places =
            on_rows(&column_of, &heights(&column_of, &vertices), rows.saturating_sub(returns.len()));
        step_aside(&mut places, &vertices);
        let rows_of_items = places.iter().map(|place| place.row + 1).max().unwrap_or(0);
        let through = |own: &Vec<usize>| Route {
            places: own.iter().map(|&vertex| places[vertex]).collect(),
            returns: false,
        };
        let mut routes = Vec::from_iter(vertices.iter().map(through));
        for (&link, row) in returns.iter().zip(rows_of_items..) {
            let [from, to] = links[link].map(|item| places[item]);
            let below = (to.column..=from.column).rev().map(|column| Place { column, row });
            routes[link] =
                Route { places: [from].into_iter().chain(below).chain([to]).collect(), returns: true };
        }
        Self {
            routes,
            columns: places.iter().map(|place| place.column + 1).max().unwrap_or(0),
            rows: rows_of_items + returns.len(),
            places: places[..columns.len()].to_vec(),
        }
    }
}

impl Route {
    /// The gutter in which it reaches its place of this index from the one before. A gutter has the number of the
    /// column on its right.
    pub fn gutter_before(&self, index: usize) -> usize {
        let [from, to] = [index - 1, index].map(|own| self.places[own].column);
        let enters_from_left = self.returns && index + 1 == self.places.len();
        if from == to && !enters_from_left { to + 1 } else { from.max(to) }
    }
}

/// The vertices of one column lie at least 1 apart. Parts that no link joins stand one below the other.
fn heights(column_of: &[usize], routes: &[Vec<usize>]) -> Vec<f64> {
    let vertices = Vec::from_iter((0..column_of.len() as u32).map(|vertex| (vertex, (0.0, 0.0))));
    let mut seen = HashSet::new();
    let steps = routes.iter().flat_map(|route| route.windows(2));
    let rightwards = steps.filter(|step| column_of[step[0]] != column_of[step[1]]).map(|step| {
        let (left, right) = if column_of[step[0]] < column_of[step[1]] { (0, 1) } else { (1, 0) };
        (step[left] as u32, step[right] as u32)
    });
    let mut edges = Vec::from_iter(rightwards.filter(|&edge| seen.insert(edge)));
    // It takes a vertex's edges last first, and our first links are to stand on top.
    edges.reverse();
    let config = Config { vertex_spacing: 1.0, transpose: false, ..Config::default() };
    let mut heights = vec![0.0; column_of.len()];
    let mut top = 0.0;
    for (part, ..) in rust_sugiyama::from_vertices_and_edges(&vertices, &edges, &config) {
        let highest = part.iter().map(|(_, (height, _))| *height).fold(f64::MAX, f64::min);
        part.iter().for_each(|&(vertex, (height, _))| heights[vertex] = top + height - highest);
        top = part.iter().map(|&(vertex, _)| heights[vertex] + 1.0).fold(top, f64::max);
    }
    heights
}

/// Stretches or squeezes the heights into whole rows, and keeps each column's order.
fn on_rows(column_of: &[usize], heights: &[f64], rows: usize) -> Vec<Place> {
    let mut order = Vec::from_iter(0..column_of.len());
    order.sort_by(|&a, &b| column_of[a].cmp(&column_of[b]).then(heights[a].total_cmp(&heights[b])));
    let columns = Vec::from_iter(order.chunk_by(|&a, &b| column_of[a] == column_of[b]));
    let rows = columns.iter().map(|column| column.len()).fold(rows.max(1), usize::max);
    let fitting = (rows - 1) as f64 / heights.iter().copied().fold(1.0, f64::max);
    let scale = if fitting < 1.0 { fitting } else { fitting.floor().min(MOST_SPACING) };
    let mut places = vec![Place::default(); column_of.len()];
    for column in columns {
        let mut first_free = 0;
        for (above, &vertex) in column.iter().enumerate() {
            let last_possible = rows - (column.len() - above);
            let row = ((heights[vertex] * scale) as usize).clamp(first_free, last_possible);
            places[vertex] = Place { column: column_of[vertex], row };
            first_free = row + 1;
        }
    }
    places
}

/// Moves a vertex by a row where its line would run straight into the links of another, and seem to be one of them.
fn step_aside(places: &mut [Place], routes: &[Vec<usize>]) {
    let mut on_left = vec![HashSet::new(); places.len()];
    for step in routes.iter().flat_map(|route| route.windows(2)) {
        let [left, right] = if places[step[0]].column < places[step[1]].column {
            [step[0], step[1]]
        } else {
            [step[1], step[0]]
        };
        on_left[right].insert(left);
    }
    let mut at = HashMap::<Place, usize>::from_iter(places.iter().copied().zip(0..));
    let rows = places.iter().map(|place| place.row + 1).max().unwrap_or(0);
    let mut with_links = Vec::from_iter(on_left.iter().flatten().copied());
    with_links.sort_unstable();
    with_links.dedup();
    for vertex in with_links {
        let Place { column, row } = places[vertex];
        let misleads = |row: usize| {
            let beside = at.get(&Place { column: column + 1, row });
            beside.is_some_and(|&beside| on_left[beside].iter().any(|&other| other != vertex))
        };
        let is_better =
            |&row: &usize| row < rows && !misleads(row) && !at.contains_key(&Place { column, row });
        if let Some(better) =
            [row + 1, row.wrapping_sub(1)].into_iter().find(is_better).filter(|_| misleads(row))
        {
            at.remove(&places[vertex]);
            places[vertex].row = better;
            at.insert(places[vertex], vertex);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn no_two_items_or_routes_share_a_place_and_a_route_passes_every_column() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        for _ in 0..300 {
            let size = random.random_range(1..30);
            let columns = Vec::from_iter((0..size).map(|_| random.random_range(0..5usize)));
            let links =
                (0..random.random_range(0..40)).map(|_| [(); 2].map(|()| random.random_range(0..size)));
            let links = Vec::from_iter(links);
            let layout = Layout::new(&columns, &links, &[], 12);
            let mut taken = HashSet::<Place>::from_iter(layout.places.iter().copied());
            assert_eq!(taken.len(), size);
            for (Route { places: route, .. }, [from, to]) in layout.routes.iter().zip(links) {
                assert_eq!([route[0], route[route.len() - 1]], [layout.places[from], layout.places[to]]);
                assert!(route.windows(2).all(|step| step[0].column.abs_diff(step[1].column) <= 1));
                assert!(route[1..route.len() - 1].iter().all(|&place| taken.insert(place)));
            }
        }
    }

    #[test]
    fn a_tree_has_no_crossing_and_its_first_branch_on_top() {
        let rows = Layout::new(&[0, 1, 1, 2, 2], &[[0, 1], [0, 2], [2, 3], [1, 4]], &[], 9).places;
        assert!(rows[1].row < rows[2].row && rows[4].row < rows[3].row, "{rows:?}");
    }
}
