//! Finds the listed names that have words like those of a sought one.

use hashbrown::HashMap;

use super::closeness::{ListedName, Pair, closeness};
use super::spelling::Spelling;
use super::words::{Name, WordSet};

const LEAST_CLOSENESS: f32 = 0.82;
/// A word that a hundred listed names have weighs about half.
const COMMONNESS: f32 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NameMatch {
    /// Among the names that the index was made of.
    pub place: usize,
    /// Up to 1, which is the same words in any order.
    pub closeness: f32,
}

/// A word or a run of words, with the listed names that have it.
struct Term {
    spelling: Spelling,
    uses: Vec<(u32, WordSet)>,
}

#[derive(Default)]
pub struct NameIndex {
    names: Vec<ListedName>,
    terms: Vec<Term>,
    /// The hash of each key of each term, with that term's place. Ascending.
    keys: Vec<(u64, u32)>,
}

/// A run of words must sound the same, which keeps the index small.
fn keys_of(spelling: &Spelling, words: WordSet) -> Vec<u64> {
    if words.count_ones() == 1 { spelling.keys() } else { vec![spelling.sound_key()] }
}

impl NameIndex {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let names = Vec::from_iter(texts.map(Name::new));
        let mut index = Self::default();
        let mut places: HashMap<(String, bool), usize> = HashMap::new();
        let mut counts: HashMap<&str, f32> = HashMap::new();
        for (number, name) in (0..).zip(&names) {
            name.words.iter().for_each(|(word, _)| *counts.entry(&word.sound).or_default() += 1.0);
            for (spelling, words) in name.terms() {
                let place = *places
                    .entry((spelling.letters.clone(), words.count_ones() == 1))
                    .or_insert(index.terms.len());
                if place == index.terms.len() {
                    index.keys.extend(keys_of(&spelling, words).into_iter().map(|key| (key, place as u32)));
                    index.terms.push(Term { spelling, uses: Vec::new() });
                }
                index.terms[place].uses.push((number, words));
            }
        }
        index.keys.sort_unstable();
        let weight =
            |word: &Spelling| word.letters.len() as f32 / (1.0 + COMMONNESS * counts[&*word.sound].ln());
        let listed = |name: &Name| ListedName {
            words: name.words.iter().map(|(word, role)| (weight(word), *role)).collect(),
            has_legal_form: name.has_legal_form,
        };
        index.names = names.iter().map(listed).collect();
        index
    }

    /// The closest first.
    pub fn find(&self, text: &str) -> Vec<NameMatch> {
        let sought = Name::new(text);
        let mut uses = Vec::new();
        for (spelling, words) in sought.terms() {
            for term in self.terms_with(&keys_of(&spelling, words)) {
                let Some(cost) = spelling.cost(&term.spelling) else { continue };
                uses.extend(
                    term.uses.iter().map(|&(name, listed)| (name, Pair { sought: words, listed, cost })),
                );
            }
        }
        uses.sort_by_key(|(name, _)| *name);
        let mut pairs = Vec::new();
        let all = uses.chunk_by(|a, b| a.0 == b.0).map(|own| {
            let place = own[0].0 as usize;
            pairs.clear();
            pairs.extend(own.iter().map(|(_, pair)| *pair));
            NameMatch { place, closeness: closeness(&sought, &self.names[place], &mut pairs) }
        });
        let mut found = Vec::from_iter(all.filter(|found| found.closeness >= LEAST_CLOSENESS));
        found.sort_by(|a, b| b.closeness.total_cmp(&a.closeness));
        found
    }

    fn terms_with(&self, keys: &[u64]) -> impl Iterator<Item = &Term> + use<'_> {
        let with_key = |&key: &u64| {
            let from_key = &self.keys[self.keys.partition_point(|(own, _)| *own < key)..];
            from_key.iter().take_while(move |(own, _)| *own == key).map(|(_, term)| *term)
        };
        let mut places = Vec::from_iter(keys.iter().flat_map(with_key));
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|place| &self.terms[place as usize])
    }
}
