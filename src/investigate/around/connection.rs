//! How two things are connected: by their shortest routes, and through a crowd only if there is no other.

use hashbrown::{HashMap, HashSet};

use super::links::Link;
use super::{GraphReader, Neighbourhood, Side, Thing, Way};

const MOST_HOPS: usize = 8;
/// The search gives up after looking at so many things.
const MOST_REACHED: usize = 200_000;
const MOST_ROUTES: usize = 6;

impl GraphReader<'_> {
    /// The routes from `start` to `goal`, which is the last branch. `None` if none was found.
    pub fn connection(&self, start: Thing, goal: Thing) -> Option<Neighbourhood> {
        let beside_goal = HashSet::<Thing>::from_iter(self.links(goal).iter().map(|link| link.other));
        let is_adjacent = self.links(start).iter().any(|link| link.other == goal);
        let mut reached_from: HashMap<Thing, Thing> = HashMap::from([(start, start)]);
        let mut through_crowds = Vec::new();
        let mut level = vec![start];
        for _ in 0..MOST_HOPS {
            let (crowds, private): (Vec<Thing>, Vec<Thing>) =
                level.iter().partition(|&&thing| thing != start && self.tally(thing).is_crowd);
            let is_last = |thing: &Thing| beside_goal.contains(thing) || (is_adjacent && *thing == start);
            let last = Vec::from_iter(private.iter().copied().filter(is_last));
            if !last.is_empty() {
                return Some(self.routes(start, goal, &last, &reached_from));
            } else if through_crowds.is_empty() {
                through_crowds.extend(crowds.into_iter().filter(is_last));
            }
            level.clear();
            for thing in private.into_iter().take(MOST_REACHED.saturating_sub(reached_from.len())) {
                let links = self.links(thing);
                let others = links.iter().map(|link| link.other);
                level.extend(others.filter(|&other| reached_from.try_insert(other, thing).is_ok()));
            }
        }
        (!through_crowds.is_empty()).then(|| self.routes(start, goal, &through_crowds, &reached_from))
    }

    /// `last` are the things from which one link leads to the goal.
    fn routes(
        &self,
        start: Thing,
        goal: Thing,
        last: &[Thing],
        reached_from: &HashMap<Thing, Thing>,
    ) -> Neighbourhood {
        let mut branches = vec![self.root(start)];
        let mut places = HashMap::<Thing, usize>::from([(start, 0)]);
        let mut steps = Vec::new();
        for &end in last.iter().take(MOST_ROUTES) {
            let route = std::iter::successors(Some(end), |thing| reached_from.get(thing).copied());
            let route = Vec::from_iter(route.take_while(|&thing| thing != start));
            steps.extend(route.into_iter().rev().map(|thing| (reached_from[&thing], thing)));
        }
        steps.push((last[0], goal));
        for (from, to) in steps {
            let Some(link) = self.link_between(from, to).filter(|_| !places.contains_key(&to)) else {
                continue;
            };
            let parent = places[&from];
            places.insert(to, branches.len());
            branches.push(self.child(&branches[parent], parent, Side::Right, &link));
        }
        let to_goal = |&end: &Thing| {
            let link = self.link_summary(end, &self.link_between(end, goal)?);
            Some(([*places.get(&end)?, *places.get(&goal)?], link))
        };
        let meetings = last.iter().take(MOST_ROUTES).skip(1).filter_map(to_goal).collect();
        Neighbourhood { branches, meetings: Some(meetings) }
    }

    /// Also where only `to` knows of it, as a transfer does of the entities that it names.
    fn link_between(&self, from: Thing, to: Thing) -> Option<Link> {
        if let Some(back) = self.links(to).iter().find(|link| link.other == from) {
            let way = match back.way {
                Way::In => Way::Out,
                Way::Out => Way::In,
                same => same,
            };
            return Some(Link { other: to, way, ..back.clone() });
        }
        self.links(from).iter().find(|link| link.other == to).cloned()
    }
}
