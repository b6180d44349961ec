//! Weighs what two names have in common against what differs. Both are counted in letters.

use super::words::{Name, Role, WordSet};

/// For a word that only one of the names has.
const PARTICLE_COST: f32 = 0.3;
const MIDDLE_NAME_COST: f32 = 0.7;
const EXTRA_WORD_COST: f32 = 2.0;
const LEAST_MISSING_WORD_COST: f32 = 3.0;
const LEGAL_FORM_COST: f32 = 0.5;
/// Each name has a word that the other lacks, as two brothers or two numbered plants do.
const CONFLICT_COST: f32 = 4.0;
/// For words that only one of the names writes apart.
const SPACE_COST: f32 = 0.2;
/// One word is like another by chance far more often than two are.
const LONE_WORD_FACTOR: f32 = 1.4;
/// An abbreviation of three letters must match exactly.
const LEAST_INEXACT_WEIGHT: f32 = 3.1;

/// Words of the sought name that may be these words of a listed one.
#[derive(Clone, Copy)]
pub struct Pair {
    pub sought: WordSet,
    pub listed: WordSet,
    pub cost: f32,
}

/// What is kept of a listed name.
pub struct ListedName {
    /// Each word's weight: its letters, and less if many listed names have it.
    pub words: Vec<(f32, Role)>,
    pub has_legal_form: bool,
}

fn among<T>(words: &[T], set: WordSet) -> impl Iterator<Item = &T> {
    words.iter().enumerate().filter(move |(place, _)| set >> place & 1 == 1).map(|(_, word)| word)
}

/// 1 for the same words in any order. Each word is used once, in its cheapest pair.
pub fn closeness(sought: &Name, listed: &ListedName, pairs: &mut [Pair]) -> f32 {
    let size = |pair: &Pair| pair.sought.count_ones() + pair.listed.count_ones();
    let cost_of = |pair: &Pair| pair.cost + SPACE_COST * (size(pair) - 2) as f32;
    pairs.sort_by(|a, b| cost_of(a).total_cmp(&cost_of(b)));
    let (mut of_sought, mut of_listed, mut cost) = (0, WordSet::MIN, 0.0);
    for pair in pairs {
        if pair.sought & of_sought == 0 && pair.listed & of_listed == 0 {
            (of_sought, of_listed, cost) =
                (of_sought | pair.sought, of_listed | pair.listed, cost + cost_of(pair));
        }
    }
    let missing = among(&listed.words, !of_listed).map(|&(weight, role)| match role {
        Role::Particle => PARTICLE_COST,
        Role::Middle => MIDDLE_NAME_COST,
        Role::Main => weight.max(LEAST_MISSING_WORD_COST),
    });
    let extra = among(&sought.words, !of_sought)
        .map(|(_, role)| if *role == Role::Particle { PARTICLE_COST } else { EXTRA_WORD_COST });
    cost += missing.chain(extra).sum::<f32>();
    if among(&listed.words, !of_listed).any(|(_, role)| *role != Role::Particle)
        && among(&sought.words, !of_sought).any(|(_, role)| *role != Role::Particle)
    {
        cost += CONFLICT_COST;
    }
    if sought.has_legal_form != listed.has_legal_form {
        cost += LEGAL_FORM_COST;
    }
    if of_listed.count_ones() == 1 {
        cost *= LONE_WORD_FACTOR;
    }
    let shared: f32 = among(&listed.words, of_listed).map(|(weight, _)| weight).sum();
    if shared < LEAST_INEXACT_WEIGHT && cost > 0.0 { 0.0 } else { shared / (shared + cost) }
}
