//! Merges the statements of one fact, and makes sentences of the few that matter.

use super::Ground;
use super::statement::Statement;
use crate::features::sentences::listed;
use crate::workspace::causes::CauseKind;

const LEAST_SENTENCES: usize = 3;
const MOST_SENTENCES: usize = 5;
/// Beyond the least number, a sentence needs this share of the strongest one's effect.
const LEAST_SHARE: f32 = 0.1;
/// Two facts about one entity share a sentence if the second has this share of the first one's effect.
const SECOND_CLAUSE_SHARE: f32 = 0.25;
/// An obscure statement speaks for its fact only where it is so many times as strong as any plain one.
const OBSCURE_HANDICAP: f32 = 10.0;

pub struct Contribution {
    pub feature: String,
    pub effect: f32,
    pub statement: Statement,
}

/// The contributions of one fact.
struct Fact<'a>(Vec<&'a Contribution>);

impl<'a> Fact<'a> {
    fn effect(&self) -> f32 {
        self.0.iter().map(|member| member.effect).sum()
    }

    fn includes(&self, other: &Statement) -> bool {
        let first = &self.0[0].statement;
        let has_same_rows = first.evidence.is_some() && first.evidence == other.evidence;
        first.fact == other.fact && (first.about == other.about || has_same_rows)
    }

    /// Of the members that `counts` picks, the one that best says why the sum points its way.
    fn speaker(&self, counts: impl Fn(&Statement) -> bool) -> Option<&'a Contribution> {
        let way = self.effect().signum();
        let weight = |member: &&Contribution| {
            way * member.effect / if member.statement.is_obscure { OBSCURE_HANDICAP } else { 1.0 }
        };
        let members = self.0.iter().copied().filter(|member| counts(&member.statement));
        members.max_by(|a, b| weight(a).total_cmp(&weight(b)))
    }

    /// Its speaker's statement, which also names the other entities of which it is true.
    fn statement(&self) -> Statement {
        let mut lead = self.speaker(|_| true).unwrap_or(self.0[0]).statement.clone();
        let mut alike: Vec<&Statement> = vec![&lead];
        for Contribution { statement: other, .. } in &self.0 {
            let is_new = alike.iter().all(|own| own.about != other.about && own.subject != other.subject);
            if is_new && lead.is_transferable && other.is_transferable && other.evidence == lead.evidence {
                alike.push(other);
            }
        }
        let others = Vec::from_iter(alike[1..].iter().map(|other| other.subject.clone()));
        if !others.is_empty() {
            lead.subject = format!("{}, like {},", lead.subject, listed(&others));
        }
        lead
    }

    /// A column's own value where its neighbours' speak for it, or the other way round, if that matters too.
    fn counterpart(&self, lead: &Statement) -> Option<Statement> {
        let other = self.speaker(|other| other.is_of_neighbours != lead.is_of_neighbours)?;
        (other.effect / self.effect() >= SECOND_CLAUSE_SHARE).then(|| other.statement.clone())
    }
}

fn facts(contributions: &[Contribution]) -> Vec<Fact<'_>> {
    let mut facts: Vec<Fact> = Vec::new();
    for contribution in contributions {
        match facts.iter_mut().find(|fact| fact.includes(&contribution.statement)) {
            Some(fact) => fact.0.push(contribution),
            None => facts.push(Fact(vec![contribution])),
        }
    }
    facts.sort_by(|a, b| b.effect().abs().total_cmp(&a.effect().abs()));
    facts
}

fn sentence(first: &Statement, second: Option<&Statement>) -> String {
    let ending = |last: &Statement| last.usual.as_ref().map(|usual| format!("; {usual}")).unwrap_or_default();
    let text = match second {
        None => first.clause() + &ending(first),
        Some(second) => {
            let aside = first.usual.as_ref().map(|usual| format!(" ({usual})")).unwrap_or_default();
            let rest =
                if second.subject == first.subject { second.predicate.clone() } else { second.clause() };
            format!("{}{aside}, and {rest}{}", first.clause(), ending(second))
        }
    };
    let mut letters = text.chars();
    String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']))
}

/// The contributions have the strongest first. For a flagged row at most one sentence speaks against, and comes last.
pub fn grounds(contributions: &[Contribution], source: CauseKind, is_flagged: bool) -> Vec<Ground> {
    let mut facts = facts(contributions);
    let mut grounds: Vec<(f32, Ground)> = Vec::new();
    while !facts.is_empty() {
        let mut fact = facts.remove(0);
        let first = fact.statement();
        let mut second = fact.counterpart(&first);
        let goes_with_it = |other: &Fact| {
            other.effect() / fact.effect() >= SECOND_CLAUSE_SHARE
                && other.statement().subject == first.subject
        };
        if let Some(place) =
            facts.iter().position(goes_with_it).filter(|_| second.is_none() && names_one_entity(&first))
        {
            let other = facts.remove(place);
            second = Some(other.statement());
            fact.0.extend(other.0);
        }
        let features = fact.0.iter().map(|member| member.feature.clone()).collect();
        let sentence = sentence(&first, second.as_ref());
        grounds.push((fact.effect(), Ground { sentence, source, effect: Some(fact.effect()), features }));
    }
    grounds.sort_by(|(a, _), (b, _)| b.abs().total_cmp(&a.abs()));
    let least = grounds.first().map_or(0.0, |(strongest, _)| LEAST_SHARE * strongest.abs());
    if is_flagged {
        let against = grounds.iter().position(|(effect, _)| *effect < 0.0);
        let others = grounds.into_iter().enumerate();
        let kept = others.filter(|(place, (effect, _))| *effect > 0.0 || Some(*place) == against);
        grounds = kept.map(|(_, ground)| ground).collect();
    }
    let mattering = grounds.iter().filter(|(effect, _)| effect.abs() >= least).count();
    grounds.truncate(mattering.clamp(LEAST_SENTENCES, MOST_SENTENCES));
    grounds.sort_by_key(|(effect, _)| is_flagged && *effect < 0.0);
    grounds.into_iter().map(|(_, ground)| ground).collect()
}

/// Facts about the row itself keep a sentence each, since they have nothing else in common.
fn names_one_entity(statement: &Statement) -> bool {
    statement.subject.starts_with("this ")
}
