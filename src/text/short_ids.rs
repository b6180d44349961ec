//! Shortens ids so that no two look the same, as those of an address poisoner and its model otherwise would.

use std::cell::RefCell;

use hashbrown::HashMap;
use twox_hash::XxHash3_64;
use unicode_width::UnicodeWidthStr;

use super::{cut_middle, printable};

/// Remembers which id each short form has stood for.
#[derive(Default)]
pub struct ShortIds(RefCell<HashMap<String, String>>);

impl ShortIds {
    /// The first id to be shown keeps both its ends. A later one with the same ends shows where it differs.
    pub fn shorten(&self, id: &str, width: usize) -> String {
        let id = printable(id);
        if id.width() <= width || width < 3 {
            return cut_middle(&id, width);
        }
        let mut owners = self.0.borrow_mut();
        let mut short = cut_middle(&id, width);
        for attempt in 0..100 {
            let owner = owners.entry_ref(&short).or_insert_with(|| id.to_string());
            if *owner == id {
                break;
            }
            short = if attempt < 3 && width >= 7 {
                let first_difference =
                    id.chars().zip(owner.chars()).take_while(|(own, other)| own == other).count();
                let start: String = id.chars().take(2).collect();
                let differing: String = id.chars().skip(first_difference.saturating_sub(attempt)).collect();
                format!("{start}…{}", start_with_mark(&differing, width.saturating_sub(start.width() + 1)))
            } else {
                let digest = format!("{:016x}", XxHash3_64::oneshot_with_seed(attempt as u64, id.as_bytes()));
                let digits = (width - 1).min(4);
                format!("{}#{}", cut_middle(&id, width - 1 - digits), &digest[..digits])
            };
        }
        short
    }
}

fn start_with_mark(text: &str, width: usize) -> String {
    let start = unicode_truncate::UnicodeTruncateStr::unicode_truncate(text, width.saturating_sub(1)).0;
    if text.width() <= width { text.to_owned() } else { format!("{start}…") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_with_the_same_ends_stay_apart_and_keep_their_forms() {
        let ids: Vec<String> = (0..300).map(|middle| format!("0x12345678{middle:04x}9abcdef0")).collect();
        for width in [5, 8, 11] {
            let short_ids = ShortIds::default();
            let shorten = || Vec::from_iter(ids.iter().map(|id| short_ids.shorten(id, width)));
            let first = shorten();
            assert_eq!(hashbrown::HashSet::<&String>::from_iter(&first).len(), ids.len());
            assert!(first.iter().all(|short| short.width() <= width));
            assert_eq!(first, shorten());
        }
    }
}
