//! What it costs to take one word for another, in mistyped letters.

use twox_hash::XxHash3_64;

/// What romanisations write for one sound, and the letters that stand for it here. The first that fits is taken.
const SOUNDS: [(&str, &str); 34] = [
    ("schtsch", "S"),
    ("shch", "S"),
    ("szcz", "S"),
    ("tsch", "S"),
    ("dsch", "i"),
    ("sch", "S"),
    ("tch", "S"),
    ("dzh", "i"),
    ("sh", "S"),
    ("ch", "S"),
    ("sz", "S"),
    ("cz", "S"),
    ("zh", "i"),
    ("dj", "i"),
    ("kh", "h"),
    ("gh", "g"),
    ("dh", "d"),
    ("th", "t"),
    ("ph", "f"),
    ("ts", "s"),
    ("tz", "s"),
    ("ou", "u"),
    ("oo", "u"),
    ("ee", "i"),
    ("ae", "a"),
    ("oe", "o"),
    ("ue", "u"),
    ("x", "ks"),
    ("c", "k"),
    ("q", "k"),
    ("w", "v"),
    ("z", "s"),
    ("y", "i"),
    ("j", "i"),
];

const SAME_SOUND: f32 = 0.3;
const OTHER_VOWEL: f32 = 0.6;
/// In a shorter word, another letter makes another name.
const LEAST_MISTYPED_LENGTH: usize = 4;
const LEAST_TWICE_MISTYPED_LENGTH: usize = 8;

/// A word as it sounds, so that `Yousef` and `Jusef` are equal.
fn sound(word: &str) -> String {
    let mut sounds = String::with_capacity(word.len());
    let mut rest = word;
    while let Some((letter, _)) = rest.split_at_checked(1) {
        let fits = |(written, _): &&(&str, &str)| {
            written.as_bytes()[0] == letter.as_bytes()[0] && rest.starts_with(written)
        };
        let (written, sound) = SOUNDS.iter().find(fits).copied().unwrap_or((letter, letter));
        if sound == "e" && sounds.ends_with('i') {
            sounds.pop();
        }
        if !sounds.ends_with(sound) || has_digit(sound) {
            sounds.push_str(sound);
        }
        rest = &rest[written.len()..];
    }
    sounds
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|letter| letter.is_ascii_digit())
}

#[derive(Clone)]
pub struct Spelling {
    /// In ASCII.
    pub letters: String,
    pub sound: String,
    /// Without `v` either, since Arabic writes `w` and `u` alike.
    consonants: String,
    /// Whether it comes from a script that writes few vowels.
    lacks_vowels: bool,
}

impl Spelling {
    pub fn new(letters: &str, lacks_vowels: bool) -> Self {
        let sound = sound(letters);
        let mut consonants = sound.clone();
        consonants.retain(|letter| !matches!(letter, 'a' | 'e' | 'i' | 'o' | 'u' | 'v'));
        Self { letters: letters.to_owned(), sound, consonants, lacks_vowels }
    }

    pub fn joined<'a>(mut words: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let letters = String::from_iter(words.clone().map(|word| word.letters.as_str()));
        Self::new(&letters, words.any(|word| word.lacks_vowels))
    }

    /// Words that sound the same have the same.
    pub fn sound_key(&self) -> u64 {
        XxHash3_64::oneshot(self.sound.as_bytes())
    }

    /// Two words have one of these in common if they have the same consonants, or are one edit apart.
    pub fn keys(&self) -> Vec<u64> {
        let mut keys = vec![self.sound_key(), XxHash3_64::oneshot_with_seed(1, self.consonants.as_bytes())];
        if self.letters.len() >= LEAST_MISTYPED_LENGTH - 1 {
            for whole in [&self.letters, &self.sound].map(String::as_bytes) {
                let without = |gap| XxHash3_64::oneshot(&[&whole[..gap], &whole[gap + 1..]].concat());
                keys.extend((0..whole.len()).map(without).chain([XxHash3_64::oneshot(whole)]));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// `None` if they are different words.
    pub fn cost(&self, other: &Self) -> Option<f32> {
        if self.letters == other.letters {
            return Some(0.0);
        } else if self.sound == other.sound {
            return Some(SAME_SOUND);
        }
        let has_same_consonants = self.consonants == other.consonants;
        if has_same_consonants && self.lacks_vowels != other.lacks_vowels {
            return Some(OTHER_VOWEL);
        }
        let length = self.letters.len().max(other.letters.len());
        if length < LEAST_MISTYPED_LENGTH
            || self.consonants.len().abs_diff(other.consonants.len()) > 2
            || has_digit(&self.letters)
            || has_digit(&other.letters)
        {
            return None;
        }
        let may_differ_twice =
            length >= LEAST_TWICE_MISTYPED_LENGTH || (has_same_consonants && self.consonants.len() >= 3);
        let edits = |own: &str, others: &str| {
            let most = 1 + usize::from(may_differ_twice);
            let edits = (own.len().abs_diff(others.len()) <= most).then(|| strsim::osa_distance(own, others));
            edits.filter(|&edits| edits <= most).map(|edits| edits as f32)
        };
        let of_sounds = |edits| if has_same_consonants { OTHER_VOWEL * edits } else { edits } + SAME_SOUND;
        let costs = [edits(&self.letters, &other.letters), edits(&self.sound, &other.sound).map(of_sounds)];
        costs.into_iter().flatten().reduce(f32::min)
    }
}
