//! Merges the statements of one fact, and makes sentences of the few that matter.

use super::Ground;
use super::statement::{SHARING, Statement, Voice};
use crate::features::sentences::listed;
use crate::workspace::causes::CauseKind;

const LEAST_SENTENCES: usize = 3;
const MOST_SENTENCES: usize = 5;
/// Beyond the least number, a sentence needs this share of the strongest one's weight.
const LEAST_SHARE: f32 = 0.1;
/// Two facts about one entity share a sentence if the second has this share of the first one's weight.
const SECOND_CLAUSE_SHARE: f32 = 0.25;
/// What would tell a reader little must be so many times as strong as anything else to be said in its place.
const HANDICAP: f32 = 10.0;
/// A sentence names at most so many others of which it is true as well.
const MOST_COPIES: usize = 2;

pub struct Contribution {
    pub feature: String,
    pub effect: f32,
    pub statement: Statement,
}

impl Contribution {
    /// Whether it speaks for fraud with a value that honest rows have too.
    fn is_unconvincing(&self) -> bool {
        self.effect > 0.0 && self.statement.usual.as_ref().is_some_and(|usual| usual.is_met)
    }

    fn is_copy_of(&self, first: &Self) -> bool {
        let (own, other) = (&self.statement, &first.statement);
        let has_same_rows = own.evidence.is_some() && own.evidence == other.evidence;
        // A customer who is new to a device is mostly new to its address as well.
        let has_same_ways = [own.voice, other.voice] == [Voice::Habit; 2]
            && own.subject == other.subject
            && self.effect * first.effect > 0.0;
        own.fact == other.fact && (own.about == other.about || has_same_rows || has_same_ways)
    }
}

/// The contributions of one fact.
struct Fact<'a> {
    members: Vec<&'a Contribution>,
    effect: f32,
    /// The member that best says why the sum points its way.
    speaker: &'a Contribution,
}

impl<'a> Fact<'a> {
    fn new(members: Vec<&'a Contribution>) -> Self {
        let effect = members.iter().map(|member| member.effect).sum();
        let mut fact = Self { speaker: members[0], members, effect };
        fact.speaker = fact.best(|_| true).unwrap_or(fact.speaker);
        // Where the customer's mailbox and card have just the customer's rows, the fact is about the customer.
        let evidence = fact.speaker.statement.evidence;
        let of_payer = fact.best(|other| other.voice == Voice::Payer && other.evidence == evidence);
        fact.speaker =
            of_payer.filter(|_| fact.speaker.statement.voice == Voice::Entity).unwrap_or(fact.speaker);
        fact
    }

    fn agreeing(&self) -> impl Iterator<Item = &'a Contribution> {
        self.members.iter().copied().filter(|member| member.effect * self.effect > 0.0)
    }

    fn best(&self, counts: impl Fn(&Statement) -> bool) -> Option<&'a Contribution> {
        let weight = |member: &&Contribution| {
            let tells_little = member.statement.is_obscure || member.is_unconvincing();
            member.effect.abs() / if tells_little { HANDICAP } else { 1.0 }
        };
        self.agreeing()
            .filter(|member| counts(&member.statement))
            .max_by(|a, b| weight(a).total_cmp(&weight(b)))
    }

    /// How much it matters to a reader, with the sign of its effect.
    fn weight(&self) -> f32 {
        self.effect / if self.speaker.is_unconvincing() { HANDICAP } else { 1.0 }
    }

    /// The speaker's statement, which also names the other entities or columns that say the same.
    fn statement_with_copies(&self) -> Statement {
        let lead = &self.speaker.statement;
        let mut named = vec![lead];
        for other in self.agreeing().map(|member| &member.statement).filter(|other| other.voice == lead.voice)
        {
            let is_new = |own: &&Statement| match lead.voice {
                Voice::Entity => own.about != other.about && own.evidence == other.evidence,
                _ => lead.voice == Voice::Column && own.subject != other.subject,
            };
            named.extend((named.len() <= MOST_COPIES && named.iter().all(is_new)).then_some(other));
        }
        let others = listed(&Vec::from_iter(named[1..].iter().map(|other| other.subject.clone())));
        let subject = match lead.voice {
            _ if others.is_empty() => lead.subject.clone(),
            Voice::Column => format!("{}, which goes closely with {others},", lead.subject),
            _ => format!("{}, like {others},", lead.subject),
        };
        Statement { subject, ..lead.clone() }
    }

    /// A column's own value where its neighbours' speak for it, or the other way round, if that matters too.
    fn counterpart(&self) -> Option<&'a Statement> {
        let is_of_neighbours = |statement: &Statement| statement.voice == Voice::Neighbours;
        let other =
            self.best(|other| is_of_neighbours(other) != is_of_neighbours(&self.speaker.statement))?;
        let tells = !other.statement.is_obscure && !other.is_unconvincing();
        (tells && other.effect / self.effect >= SECOND_CLAUSE_SHARE).then_some(&other.statement)
    }

    /// Whether a lesser fact can be this one's second clause.
    fn takes(&self, other: &Self) -> bool {
        let lead = &self.speaker.statement;
        [Voice::Payer, Voice::Entity, Voice::Party, Voice::Habit].contains(&lead.voice)
            && lead.subject == other.speaker.statement.subject
            && other.weight() / self.weight() >= SECOND_CLAUSE_SHARE
    }
}

/// The weightiest first.
fn facts(contributions: &[Contribution]) -> Vec<Fact<'_>> {
    let mut groups: Vec<Vec<&Contribution>> = Vec::new();
    for contribution in contributions {
        match groups.iter_mut().find(|group| contribution.is_copy_of(group[0])) {
            Some(group) => group.push(contribution),
            None => groups.push(vec![contribution]),
        }
    }
    let mut facts = Vec::from_iter(groups.into_iter().map(Fact::new));
    facts.sort_by(|a, b| b.weight().abs().total_cmp(&a.weight().abs()));
    facts
}

fn sentence(first: &Statement, second: Option<&Statement>) -> String {
    let ending =
        |last: &Statement| last.usual.as_ref().map(|usual| format!("; {}", usual.text)).unwrap_or_default();
    let text = match second {
        None => first.clause() + &ending(first),
        Some(second) => {
            let aside = first.usual.as_ref().map(|usual| format!(" ({})", usual.text)).unwrap_or_default();
            let rest =
                if second.subject == first.subject { second.predicate.clone() } else { second.clause() };
            format!("{}{aside}, and {rest}{}", first.clause(), ending(second))
        }
    };
    let says_so_itself = second.is_some_and(|second| second.fact == SHARING);
    let crowd = first.crowd.as_ref().filter(|_| !says_so_itself);
    let crowd = crowd.map(|crowd| format!(" It had been used by {crowd}.")).unwrap_or_default();
    let mut letters = text.chars();
    let capital = String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase));
    format!("{capital}{}.{crowd}", letters.as_str())
}

/// The contributions have the strongest first. For a flagged row at most one sentence speaks against, and comes last.
pub fn grounds(contributions: &[Contribution], source: CauseKind, is_flagged: bool) -> Vec<Ground> {
    let mut facts = facts(contributions);
    let mut weighed: Vec<(f32, Ground)> = Vec::new();
    while !facts.is_empty() {
        let first = facts.remove(0);
        let second = facts.iter().position(|other| first.takes(other)).map(|place| facts.remove(place));
        let sentence = match &second {
            Some(second) => sentence(&first.speaker.statement, Some(&second.speaker.statement)),
            None => sentence(&first.statement_with_copies(), first.counterpart()),
        };
        let both = || [&first].into_iter().chain(&second);
        let features = both().flat_map(|fact| &fact.members).map(|member| member.feature.clone()).collect();
        let effect = Some(both().map(|fact| fact.effect).sum());
        let is_second_against = first.effect < 0.0 && weighed.iter().any(|(weight, _)| *weight < 0.0);
        if !(is_flagged && is_second_against) {
            weighed.push((both().map(Fact::weight).sum(), Ground { sentence, source, effect, features }));
        }
    }
    weighed.sort_by(|(a, _), (b, _)| b.abs().total_cmp(&a.abs()));
    let least = weighed.first().map_or(0.0, |(strongest, _)| LEAST_SHARE * strongest.abs());
    let mattering = weighed.iter().filter(|(weight, _)| weight.abs() >= least).count();
    weighed.truncate(mattering.clamp(LEAST_SENTENCES, MOST_SENTENCES));

    let mut grounds = Vec::from_iter(weighed.into_iter().map(|(_, ground)| ground));
    let height =
        |ground: &Ground| ground.effect.map_or(0.0, |effect| if is_flagged { effect } else { effect.abs() });
    grounds.sort_by(|a, b| height(b).total_cmp(&height(a)));
    grounds
}
