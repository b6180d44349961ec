//! Splits a name into the words that tell it from others.

use std::sync::LazyLock;

use super::spelling::Spelling;

/// These are written out, shortened, translated or left out at will, so only their presence counts.
const LEGAL_FORMS: &str = "ltd,limited,llc,llp,lp,plc,inc,incorporated,corp,corporation,co,company,pte,pty,pvt,\
    private limited,limited liability,joint stock,public joint stock,open joint stock,closed joint stock,\
    jsc,pjsc,ojsc,cjsc,ooo,oao,zao,pao,ao,tov,obshchestvo s ogranichennoi otvetstvennostyu,aktsionernoe obshchestvo,\
    publichnoe aktsionernoe obshchestvo,otkrytoe aktsionernoe obshchestvo,zakrytoe aktsionernoe obshchestvo,\
    gmbh,mbh,ag,kg,ug,ohg,gesellschaft mit beschrankter haftung,aktiengesellschaft,bv,nv,oy,ab,aps,\
    sa,sas,sarl,srl,spa,sl,sal,ltda,limitada,cia,de cv,de rl,sociedad anonima,societe anonyme,de capital variable,\
    sro,doo,ood,eood,sp zoo,spolka zoo,spolka akcyjna,spolka z ograniczona odpowiedzialnoscia,lda,\
    kft,fze,fzc,fzco,fz,dmcc,wll,sdn bhd,anonim sirketi,limited sirketi,ltd sti";
/// A shorter legal form is one letter away from many words.
const LEAST_MISTYPED_FORM: usize = 7;
const TITLES: &[&str] = &["mr", "mrs", "ms", "miss", "dr", "prof", "herr", "frau", "mme"];
const PARTICLES: &[&str] = &[
    "the", "of", "and", "for", "und", "al", "el", "ul", "bin", "ibn", "bint", "ben", "de", "del", "la",
    "las", "los", "da", "do", "dos", "du", "di", "van", "von", "der", "ve",
];
/// A father's name, which most documents outside its bearer's country leave out.
const PATRONYMIC_ENDINGS: [&str; 7] = ["vich", "vitch", "wicz", "witsch", "vna", "wna", "ichna"];

/// How usual it is for one spelling of a name to have a word that another lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// `of` or `bin`, or an initial.
    Particle,
    /// A middle name, a father's name or a second family name.
    Middle,
    Main,
}

pub struct Name {
    pub words: Vec<(Spelling, Role)>,
    pub has_legal_form: bool,
}

impl Name {
    pub fn new(text: &str) -> Self {
        let lacks_vowels = text.chars().any(is_in_abjad);
        let spelled =
            |part| Vec::from_iter(plain_words(part).iter().map(|word| Spelling::new(word, lacks_vowels)));
        let parts = Vec::from_iter(text.split(',').map(spelled));
        let (mut kept, has_legal_form) = without_legal_forms(&parts);
        kept.retain(|(word, _)| !is_among(TITLES, word));
        if kept.is_empty() {
            kept = Vec::from_iter(parts.concat().into_iter().map(|word| (word, 0)));
        }
        kept.truncate(MOST_WORDS);
        // Lists write a person as `GARCIA LOPEZ, Jose Luis` or as `Jose Luis Garcia`, and a company in capitals.
        let is_inverted = !has_legal_form && parts.len() == 2;
        let is_as_spoken =
            !has_legal_form && parts.len() == 1 && kept.len() == 3 && text.contains(char::is_lowercase);
        let role = |place: usize| {
            let (word, part) = &kept[place];
            let follows_another = kept[..place].iter().any(|(other, own)| own == part && !is_particle(other));
            let is_patronymic = PATRONYMIC_ENDINGS.iter().any(|ending| word.letters.ends_with(ending));
            match () {
                () if is_particle(word) => Role::Particle,
                () if is_inverted && follows_another => Role::Middle,
                () if is_as_spoken && place == 1 => Role::Middle,
                () if !is_inverted && kept.len() > 2 && is_patronymic => Role::Middle,
                () => Role::Main,
            }
        };
        let roles = Vec::from_iter((0..kept.len()).map(role));
        Self { words: kept.into_iter().map(|(word, _)| word).zip(roles).collect(), has_legal_form }
    }

    /// Each word, and each run of two or three as one word, since `Abd al Rahman` is also `Abdalrahman`.
    pub fn terms(&self) -> impl Iterator<Item = (Spelling, WordSet)> {
        (1..=3).flat_map(move |length| {
            self.words.windows(length).enumerate().map(move |(first, run)| {
                (Spelling::joined(run.iter().map(|(word, _)| word)), ((1 << length) - 1) << first)
            })
        })
    }
}

/// A bit for each of a name's words.
pub type WordSet = u32;
const MOST_WORDS: usize = WordSet::BITS as usize;

/// Whether a text has a word, unlike an account number, a hash or a mail address.
pub fn has_word(text: &str) -> bool {
    text.split_whitespace().any(|word| {
        !word.contains(|letter: char| letter.is_ascii_digit() || letter == '@')
            && word.chars().filter(|letter| letter.is_alphabetic()).count() >= 2
    })
}

fn is_among(list: &[&str], word: &Spelling) -> bool {
    list.contains(&word.letters.as_str())
}

fn is_particle(word: &Spelling) -> bool {
    is_among(PARTICLES, word) || matches!(word.letters.as_bytes(), [b'a'..=b'z'])
}

/// Arabic and Hebrew write few vowels.
fn is_in_abjad(letter: char) -> bool {
    ('\u{590}'..='\u{6ff}').contains(&letter)
}

/// In small Latin letters. `S.A.` and `S A` become `sa`, and `Sa'id` becomes `said`.
fn plain_words(text: &str) -> Vec<String> {
    // Arabic joins its article to the word, and romanisations do not.
    let text = &format!(" {text}").replace(" ال", " al ");
    let plain =
        deunicode::deunicode_with_tofu(text, "").to_ascii_lowercase().replace(['\'', '`', '"', '@'], "");
    let mut words: Vec<String> = Vec::new();
    let mut follows_letter = false;
    for word in plain.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        let is_letter = matches!(word.as_bytes(), [b'a'..=b'z']);
        match words.last_mut() {
            Some(last) if is_letter && follows_letter => last.push_str(word),
            _ => words.push(word.to_owned()),
        }
        follows_letter = is_letter;
    }
    words
}

/// The other words, each with the number of its part, and whether there was a legal form.
fn without_legal_forms(parts: &[Vec<Spelling>]) -> (Vec<(Spelling, usize)>, bool) {
    static FORMS: LazyLock<Vec<Vec<Spelling>>> = LazyLock::new(|| {
        let words = |form: &str| form.split(' ').map(|word| Spelling::new(word, false)).collect();
        LEGAL_FORMS.split(',').map(words).collect()
    });
    let begins = |form: &&Vec<Spelling>, words: &[Spelling]| {
        let may_be_mistyped =
            form.iter().map(|word| word.letters.len()).sum::<usize>() >= LEAST_MISTYPED_FORM;
        let is_same = |(own, word): (&Spelling, &Spelling)| {
            own.letters == word.letters || (may_be_mistyped && own.cost(word).is_some_and(|cost| cost < 1.5))
        };
        form.len() <= words.len() && form.iter().zip(words).all(is_same)
    };
    let (mut kept, mut has_form) = (Vec::new(), false);
    for (part, words) in parts.iter().enumerate() {
        let mut rest = &words[..];
        while let [word, ..] = rest {
            let length = FORMS.iter().filter(|form| begins(form, rest)).map(Vec::len).max();
            has_form |= length.is_some();
            kept.extend(length.is_none().then(|| (word.clone(), part)));
            rest = &rest[length.unwrap_or(1)..];
        }
    }
    (kept, has_form)
}
