//! Lays a neighbourhood out, with the links by which its branches meet again.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::{Branch, GraphReader, LinkSummary, Neighbourhood, Side, Thing, Way};
use crate::graph::{Direction, Node};
use crate::investigate::diagram::{Diagram, DiagramLink};

/// In a dense graph, more links than so many for each branch would hide the tree.
const MEETINGS_FOR_A_BRANCH: [f32; 2] = [0.5, 2.0];

impl GraphReader<'_> {
    /// Its first links are those of the branches after the centre. `attention` is the centre's, for each sender.
    pub fn picture(
        &self,
        around: Neighbourhood,
        rows: usize,
        attention: &BTreeMap<Node, f32>,
    ) -> Diagram<Branch> {
        let Neighbourhood { branches, meetings } = around;
        let left =
            branches.iter().filter(|own| own.side == Side::Left).map(|own| own.depth).max().unwrap_or(0);
        let column = |own: &Branch| if own.side == Side::Left { left - own.depth } else { left + own.depth };
        let columns = Vec::from_iter(branches.iter().map(column));
        let largest =
            branches.iter().filter_map(|own| own.link.as_ref()?.size).fold(f64::MIN_POSITIVE, f64::max);
        let drawn = |ends: [usize; 2], link: Option<&LinkSummary>| DiagramLink {
            ends,
            arrows: [Direction::Upstream, Direction::Downstream]
                .map(|to| link.is_some_and(|own| own.way.goes(to))),
            label: link.map(|link| link.label.clone()).unwrap_or_default(),
            strength: link.and_then(|link| link.size).map_or(0.0, |size| (size / largest).min(1.0) as f32),
            span: None,
        };
        let highest = attention.values().copied().fold(f32::MIN_POSITIVE, f32::max);
        let mut links = Vec::new();
        for (place, branch) in branches.iter().enumerate().skip(1) {
            let mut link = drawn([branch.parent, place], branch.link.as_ref());
            let node = branch.thing().and_then(|thing| thing.node(self.data())).filter(|_| branch.depth == 1);
            if let Some(share) = node.and_then(|node| attention.get(&node)) {
                link.label = format!("{} {:.0}%", link.label, 100.0 * share).trim_start().to_owned();
                link.strength = share / highest;
            }
            links.push(link);
        }
        for (ends, link) in meetings.unwrap_or_else(|| self.meetings(&branches, &columns, rows)) {
            // Counts of use on so many lines would cost a hop's width.
            let label = if link.way == Way::Neither { String::new() } else { link.label.clone() };
            links.push(DiagramLink { label, ..drawn(ends, Some(&link)) });
        }
        Diagram::new(branches.into_iter().zip(columns).collect(), links, rows)
    }

    /// The most telling of the links that the tree lacks, as far as the columns between their ends have a row for them.
    fn meetings(
        &self,
        branches: &[Branch],
        columns: &[usize],
        rows: usize,
    ) -> Vec<([usize; 2], LinkSummary)> {
        let things = branches.iter().enumerate().filter_map(|(place, own)| Some((own.thing()?, place)));
        let places = HashMap::<Thing, usize>::from_iter(things.clone());
        let mut linked = HashSet::<[usize; 2]>::from_iter(
            branches.iter().enumerate().map(|(place, own)| [own.parent, place]),
        );
        let is_named_by_centre = |place: usize| {
            matches!(branches[0].thing(), Some(Thing::Transfer(_))) && branches[place].depth == 1
        };
        let mut found = Vec::new();
        for (thing, place) in things.filter(|&(thing, _)| !self.tally(thing).is_crowd) {
            for link in self.links(thing).iter() {
                let Some(&other) = places.get(&link.other) else { continue };
                // Everyone meets at a shop, and all that one transfer names has met in it.
                let is_dull = self.tally(link.other).is_crowd
                    && (link.way == Way::Neither || !self.money_moves_on)
                    && !matches!(thing, Thing::Transfer(_));
                let is_implied = is_named_by_centre(place) && is_named_by_centre(other);
                if !is_dull && !is_implied && linked.insert([place.min(other), place.max(other)]) {
                    found.push(([place, other], thing, link.clone()));
                }
            }
        }
        let span = |[a, b]: [usize; 2]| columns[a].min(columns[b]) + 1..columns[a].max(columns[b]);
        let is_short = |[a, b]: [usize; 2]| columns[a].abs_diff(columns[b]) == 1;
        found.sort_by(|a, b| is_short(b.0).cmp(&is_short(a.0)).then(b.2.weight.total_cmp(&a.2.weight)));
        let mut taken = vec![0; columns.iter().max().map_or(0, |last| last + 1)];
        columns.iter().for_each(|&column| taken[column] += 1);
        found.retain(|(ends, ..)| {
            let has_room = span(*ends).all(|column| taken[column] < rows);
            span(*ends).for_each(|column| taken[column] += usize::from(has_room));
            has_room
        });
        let most = MEETINGS_FOR_A_BRANCH[usize::from(self.ledger.is_some())] * branches.len() as f32;
        found
            .iter()
            .take(most as usize)
            .map(|(ends, thing, link)| (*ends, self.link_summary(*thing, link)))
            .collect()
    }
}
