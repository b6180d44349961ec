//! Grows a breadth-first tree from one thing, level by level, and gives each level's room to its most telling links.

use hashbrown::{HashMap, HashSet};

use super::links::{Link, TELLING};
use super::{GraphReader, LinkSummary, Summary, Thing, Way};
use crate::graph::Direction;

/// What a link counts for that turns against the money which led to it.
const AGAINST_THE_FLOW: f32 = 0.1;
/// Each link of a thing counts for this much of the one before, so that one hub does not take a whole level.
const DECAY: f32 = 0.95;
/// Beside telling links, the centre shows so many dull ones. So do its neighbours, where none of them has a telling one.
const MOST_DULL: usize = 6;
const LEAST_LEVEL: usize = 4;
/// In a dense network, more of one payer's further links would hide the tree.
const MOST_REPEATS: usize = 3;
/// Of the tree's largest sum.
const LEAST_REPEATED_SHARE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Where the money came from.
    Left,
    Right,
}

/// How much is to be shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Growth {
    /// The most levels on both sides together, and on either.
    pub levels: usize,
    pub hops: usize,
    /// The most branches in one level, and in all.
    pub rows: usize,
    pub total: usize,
    pub has_two_sides: bool,
    /// How many more of its links the user has asked for, beyond all those limits.
    pub opened: HashMap<Thing, usize>,
    /// How many of its first links the user has paged past.
    pub skipped: HashMap<(Thing, Side), usize>,
}

#[derive(Clone, Debug)]
pub enum Content {
    Thing(Box<Summary>),
    /// So many of the parent's links that are not shown, and the suspects among them.
    Fold {
        links: usize,
        suspects: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub content: Content,
    /// The centre, which comes first, is its own.
    pub parent: usize,
    pub depth: usize,
    pub side: Side,
    /// From its parent.
    pub link: Option<LinkSummary>,
    /// Its links that lead to nothing in the tree, and have no fold.
    pub unshown: usize,
    /// Whether one of those is telling.
    pub has_more_to_tell: bool,
    /// Whether its thing has another branch, and this one is only for a further link to it.
    pub is_repeat: bool,
}

impl Branch {
    pub fn summary(&self) -> Option<&Summary> {
        if let Content::Thing(summary) = &self.content { Some(summary) } else { None }
    }

    pub fn thing(&self) -> Option<Thing> {
        self.summary().map(|summary| summary.thing)
    }
}

/// Each parent stands before its children, which are in the order of their weight.
pub struct Neighbourhood {
    pub branches: Vec<Branch>,
    /// For the routes between two things, their further links. Otherwise a picture looks for those itself.
    pub(super) meetings: Option<Vec<([usize; 2], LinkSummary)>>,
}

/// A branch whose links may come next.
struct Parent {
    place: usize,
    thing: Thing,
    /// The product of the weights on the way to it. It is 0 for a crowd, and for what the user has opened.
    priority: f32,
}

/// The links of one parent that may be shown, the most telling first.
struct Offer {
    parent: usize,
    thing: Thing,
    links: Vec<Link>,
    /// For each of the first links, which may be shown without being asked for.
    priorities: Vec<f32>,
}

struct Grower<'a> {
    reader: &'a GraphReader<'a>,
    growth: &'a Growth,
    branches: Vec<Branch>,
    placed: HashSet<Thing>,
    room: usize,
}

impl GraphReader<'_> {
    pub fn neighbourhood(&self, centre: Thing, growth: &Growth) -> Neighbourhood {
        let mut grower = Grower {
            reader: self,
            growth,
            branches: vec![self.root(centre)],
            placed: [centre].into(),
            room: growth.total,
        };
        let sides = &[Side::Right, Side::Left][..1 + usize::from(growth.has_two_sides)];
        let first = |&side: &Side| (side, vec![Parent { place: 0, thing: centre, priority: 1.0 }]);
        let mut frontiers = Vec::from_iter(sides.iter().map(first));
        let mut levels = 0;
        while let Some((side, parents)) = most_promising(&mut frontiers, &grower) {
            let before = grower.branches.len();
            let may_grow = levels < growth.levels && grower.branches[parents[0].place].depth < growth.hops;
            let children = grower.add_level(side, &parents, may_grow);
            levels += usize::from(grower.branches.len() > before);
            frontiers.extend((!children.is_empty()).then_some((side, children)));
        }
        grower.count_unshown();
        Neighbourhood { branches: grower.branches, meetings: None }
    }

    /// Adds a leaf for money that went to a thing which stands elsewhere in the tree. A drawing has a line for that,
    /// but a list would show no cycle, and no routes that meet.
    pub fn add_repeats(&self, around: &mut Neighbourhood) {
        let branches = &around.branches;
        let things = branches.iter().enumerate().filter_map(|(place, own)| Some((own.thing()?, place)));
        let places = HashMap::<Thing, usize>::from_iter(things.clone());
        let largest = branches.iter().filter_map(|own| own.link.as_ref()?.size).fold(0.0, f64::max);
        let mut linked = HashSet::new();
        let mut repeats = Vec::new();
        for (thing, place) in things.filter(|&(thing, _)| self.money_moves_on && !self.tally(thing).is_crowd)
        {
            let is_missing = |link: &&Link| {
                let Some(&other) = places.get(&link.other) else { return false };
                let is_in_tree = branches[place].parent == other || branches[other].parent == place;
                link.way.goes(Direction::Downstream)
                    && !is_in_tree
                    && link.size.is_none_or(|size| size >= LEAST_REPEATED_SHARE * largest)
                    && linked.insert([place.min(other), place.max(other)])
            };
            for link in self.links(thing).iter().filter(is_missing).take(MOST_REPEATS) {
                let branch = self.child(&branches[place], place, Side::Right, link);
                repeats.push(Branch { is_repeat: true, ..branch });
            }
        }
        around.branches.extend(repeats);
    }

    pub(super) fn root(&self, thing: Thing) -> Branch {
        let content = Content::Thing(self.summary(thing).into());
        Branch {
            content,
            parent: 0,
            depth: 0,
            side: Side::Right,
            link: None,
            unshown: 0,
            has_more_to_tell: false,
            is_repeat: false,
        }
    }

    /// `parent` is the place of the branch `from`.
    pub(super) fn child(&self, from: &Branch, parent: usize, side: Side, link: &Link) -> Branch {
        Branch {
            content: Content::Thing(self.summary(link.other).into()),
            parent,
            depth: from.depth + 1,
            side,
            link: from.thing().map(|thing| self.link_summary(thing, link)),
            unshown: 0,
            has_more_to_tell: false,
            is_repeat: false,
        }
    }
}

/// Takes out the side whose next level is nearest to the centre, or else the most telling.
fn most_promising(frontiers: &mut Vec<(Side, Vec<Parent>)>, grower: &Grower) -> Option<(Side, Vec<Parent>)> {
    let promise = |(side, parents): &(Side, Vec<Parent>)| match parents[0].place {
        0 => f32::MAX,
        _ => parents
            .iter()
            .filter_map(|own| grower.offer(own, *side, false).priorities.first().copied())
            .fold(0.0, f32::max),
    };
    let best = (0..frontiers.len())
        .rev()
        .max_by(|&a, &b| promise(&frontiers[a]).total_cmp(&promise(&frontiers[b])))?;
    Some(frontiers.remove(best))
}

impl Grower<'_> {
    fn offer(&self, parent: &Parent, side: Side, takes_dull: bool) -> Offer {
        let &Parent { place, thing, priority } = parent;
        let mut offer = Offer { parent: place, thing, links: Vec::new(), priorities: Vec::new() };
        if priority == 0.0 && !self.growth.opened.contains_key(&thing) {
            return offer;
        }
        for (rank, link) in self.reader.links(thing).iter().enumerate() {
            let factor = self.factor(place, side, rank, link.way);
            if factor > 0.0 && !self.placed.contains(&link.other) {
                // A telling link stays so, and only gives way to the others.
                let weight = link.weight.min(TELLING) + factor * (link.weight - TELLING).max(0.0);
                offer.links.push(Link { weight, ..link.clone() });
            }
        }
        offer.links.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let telling = offer.links.partition_point(|link| link.weight >= TELLING);
        let unasked = match (place, telling) {
            _ if priority == 0.0 => 0,
            (0, 0) => offer.links.len(),
            (0, _) if self.reader.money_moves_on => offer.links.len(),
            _ if place == 0 || takes_dull => telling + MOST_DULL,
            _ => telling,
        };
        let weights = offer.links.iter().take(unasked.min(self.growth.rows)).map(|link| link.weight);
        offer.priorities =
            (0..).zip(weights).map(|(rank, weight)| priority * weight * DECAY.powi(rank)).collect();
        // A later page has the places of the first.
        let skipped =
            self.growth.skipped.get(&(thing, side)).copied().unwrap_or(0) % offer.links.len().max(1);
        offer.links.rotate_left(skipped);
        offer
    }

    /// What a link of this branch counts for on this side.
    fn factor(&self, place: usize, side: Side, rank: usize, way: Way) -> f32 {
        let is_ledger = self.reader.ledger.is_some();
        let Some(came_by) = self.branches[place].link.as_ref().map(|link| link.way) else {
            let is_left = match way {
                Way::In => self.reader.money_moves_on,
                Way::Neither => !is_ledger && rank % 2 == 1,
                Way::Out | Way::Both => false,
            };
            return f32::from((is_left && self.growth.has_two_sides) == (side == Side::Left));
        };
        let direction = if came_by == Way::In { Direction::Upstream } else { Direction::Downstream };
        let goes_on = way == Way::Neither || came_by == Way::Neither || way.goes(direction);
        if goes_on || !self.reader.money_moves_on { 1.0 } else { AGAINST_THE_FLOW }
    }

    /// Gives the new branches that are things.
    fn add_level(&mut self, side: Side, parents: &[Parent], may_grow: bool) -> Vec<Parent> {
        let is_open = |parent: &&Parent| may_grow || self.growth.opened.contains_key(&parent.thing);
        let offers_of = |takes_dull| {
            Vec::from_iter(parents.iter().filter(is_open).map(|parent| self.offer(parent, side, takes_dull)))
        };
        let mut offers = offers_of(false);
        if self.branches[parents[0].place].depth == 1
            && offers.iter().all(|offer| offer.priorities.is_empty())
        {
            offers = offers_of(true);
        }
        let rows = if may_grow {
            self.growth.rows.min((self.room * 2 / 3).max(LEAST_LEVEL.min(self.room)))
        } else {
            0
        };
        let chosen = choose(&offers, rows, &mut self.placed);
        self.room = self.room.saturating_sub(chosen.iter().map(Vec::len).sum());
        let mut children = Vec::new();
        for (offer, mut chosen) in offers.into_iter().zip(chosen) {
            let unasked = chosen.len();
            let mut rest = Vec::from_iter(
                (0..offer.links.len()).filter(|&rank| !self.placed.contains(&offer.links[rank].other)),
            );
            let asked = self.growth.opened.get(&offer.thing).copied();
            let has_telling_rest = rest.first().is_some_and(|&rank| offer.links[rank].weight >= TELLING);
            let has_fold = offer.parent == 0 || asked.is_some() || (unasked > 0 && has_telling_rest);
            // A fold of one takes as much room as the thing itself.
            let more = asked.unwrap_or(0).min(rest.len());
            chosen.extend(rest.drain(..if has_fold && rest.len() == more + 1 { more + 1 } else { more }));
            for rank in chosen {
                let link = &offer.links[rank];
                self.placed.insert(link.other);
                let leads_on = !self.reader.tally(link.other).is_crowd;
                let priority = offer.priorities.get(rank).copied().filter(|_| leads_on).unwrap_or(0.0);
                children.push(Parent { place: self.branches.len(), thing: link.other, priority });
                self.branches.push(self.reader.child(&self.branches[offer.parent], offer.parent, side, link));
            }
            if has_fold && !rest.is_empty() {
                let suspects =
                    rest.iter().filter(|&&rank| self.reader.is_suspect_link(&offer.links[rank])).count();
                let depth = self.branches[offer.parent].depth + 1;
                let content = Content::Fold { links: rest.len(), suspects };
                self.branches.push(Branch {
                    content,
                    parent: offer.parent,
                    depth,
                    side,
                    link: None,
                    unshown: 0,
                    has_more_to_tell: false,
                    is_repeat: false,
                });
            }
        }
        children
    }

    fn count_unshown(&mut self) {
        let folds = self.branches.iter().filter(|branch| branch.summary().is_none());
        let has_fold = HashSet::<usize>::from_iter(folds.map(|fold| fold.parent));
        for (place, branch) in self.branches.iter_mut().enumerate() {
            let Some(summary) = branch.summary().filter(|_| !has_fold.contains(&place)) else { continue };
            let (thing, tally) = (summary.thing, summary.tally);
            if tally.is_crowd && !self.growth.opened.contains_key(&thing) {
                // Finding all links of a crowd takes long, and nearly all of them are not shown.
                branch.unshown = tally.users.max(1);
                continue;
            }
            let links = self.reader.links(thing);
            let mut unshown = links.iter().filter(|link| !self.placed.contains(&link.other));
            branch.unshown = unshown.clone().count();
            branch.has_more_to_tell = unshown.any(|link| link.weight >= TELLING);
        }
    }
}

/// For each offer, the ranks of its links that get one of the rows. A parent that is not shown whole keeps one for its fold.
fn choose(offers: &[Offer], rows: usize, placed: &mut HashSet<Thing>) -> Vec<Vec<usize>> {
    let mut candidates = Vec::new();
    for (place, offer) in offers.iter().enumerate() {
        candidates
            .extend(offer.priorities.iter().enumerate().map(|(rank, &priority)| (priority, place, rank)));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen = vec![Vec::new(); offers.len()];
    let mut has_fold = vec![false; offers.len()];
    let mut used = 0;
    for (_, place, rank) in candidates {
        let offer = &offers[place];
        let own = offer.links[rank].other;
        let is_left_over = |link: &Link| link.other != own && !placed.contains(&link.other);
        let mut foldable = offer.links.iter().filter(|link| offer.parent == 0 || link.weight >= TELLING);
        let needs_fold = foldable.any(is_left_over);
        let then_used = used + 1 + usize::from(needs_fold) - usize::from(has_fold[place]);
        if then_used <= rows && placed.insert(own) {
            chosen[place].push(rank);
            has_fold[place] = needs_fold;
            used = then_used;
        }
    }
    chosen
}
