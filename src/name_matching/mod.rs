//! Finds the listed names that a name may be another spelling of.
//!
//! `words` splits a name into words in plain Latin letters, and `spelling` says what it costs to take one word for
//! another. A [`NameIndex`] finds the listed names that have such words, and `closeness` weighs each as a whole.

mod closeness;
mod index;
mod spelling;
mod words;

pub use index::{NameIndex, NameMatch};
pub use words::has_word;

#[cfg(test)]
mod tests {
    use super::*;

    const LISTED: [&str; 7] = [
        "MUNOZ PAREDES, Jose",
        "ZHELTOVSKY, Yuriy Petrovich",
        "LIMITED LIABILITY COMPANY NORDTRANS",
        "ALDERWOOD SHIPPING LTD",
        "AL-MANSUR, Abd al-Karim Muhammad",
        "PLANT 17",
        "LI, Xiaoming",
    ];

    fn best(name: &str) -> Option<usize> {
        NameIndex::new(LISTED.into_iter()).find(name).first().map(|found| found.place)
    }

    #[test]
    fn other_spellings_of_a_listed_name_are_found() {
        for (place, names) in [
            "Dr José Muñoz Paredes",
            "Yuriy Zheltovsky|Юрий Желтовский|Iouri Petrovitch Jeltovski|Jurij Petrowicz Jeltowski",
            "Nord Trans OOO|ООО «Нордтранс»|Nordtrans L.L.C.|Nordtrans Sp. z o.o.",
            "Aldrewood Shipping|Alderwood Shipping Limted",
            "Abdalkarim Mohammed El Mansour|عبد الكريم محمد المنصور",
            "Plant 17",
            "李小明",
        ]
        .into_iter()
        .enumerate()
        {
            names.split('|').for_each(|name| assert_eq!(best(name), Some(place), "{name}"));
        }
    }

    #[test]
    fn relatives_parts_and_texts_without_words_are_not() {
        let long = "word ".repeat(100);
        for name in [
            "Yuriy Ivanovich Zheltovsky",
            "Maria Munoz Paredes",
            "Jose",
            "Shipping Ltd",
            "Plant 18",
            "",
            ", .",
            "🙂",
            &long,
        ] {
            assert_eq!(best(name), None, "{name}");
        }
    }
}
