//! OFAC's `sdn.csv`, with `alt.csv` and `sdn_comments.csv` beside it. None has a header. Its consolidated list is alike.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use hashbrown::HashMap;

use super::{ListFile, entry, text_of};
use crate::read::cells::ids::mended;
use crate::read::source::{self, Source};
use crate::text::{count, counted};

const BLANK: &str = "-0-";
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const FIELDS: usize = 12;
const NAME: usize = 1;
const REMARKS: usize = 11;
/// Longer remarks go on, even in the middle of a word, in the file of comments.
const MOST_REMARK_LENGTH: usize = 1000;

/// A file beside the list, whose rows begin with the number of an entry.
struct Companion {
    /// Beside `sdn.csv`, and beside `cons_prim.csv`.
    names: [&'static str; 2],
    fields: usize,
    wanted: usize,
}

const ALIASES: Companion = Companion { names: ["alt.csv", "cons_alt.csv"], fields: 5, wanted: 3 };
const COMMENTS: Companion =
    Companion { names: ["sdn_comments.csv", "cons_comments.csv"], fields: 2, wanted: 1 };

fn plain_name(source: &Source) -> String {
    source.file_name().to_lowercase().trim_end_matches(".gz").to_owned()
}

pub fn is_meant(source: &Source, text: &str) -> bool {
    let mut first_lines = text.lines().take(super::SNIFFED_LINES);
    COMMENTS.names.contains(&&*plain_name(source))
        || first_lines.any(|line| line.split(SEPARATORS).any(|cell| cell.trim_matches([' ', '"']) == BLANK))
}

/// A line with one text is a title or a footer.
fn rows(text: &str, fields: usize) -> Result<Vec<StringRecord>> {
    // A spreadsheet may have saved it with another separator.
    let before_blank = text.split_once(BLANK).and_then(|(start, _)| start.matches(SEPARATORS).next_back());
    let separator = before_blank.or(text.matches(SEPARATORS).next()).unwrap_or(",");
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(separator.as_bytes()[0]);
    let mut rows = Vec::new();
    for row in reader.from_reader(text.as_bytes()).records() {
        let row = row?;
        if row.iter().filter(|cell| !cell.trim().is_empty()).count() > 1 {
            ensure!(
                row.len() >= fields && row.iter().skip(fields).all(str::is_empty),
                "line {} has {}, where OFAC writes {fields}",
                row.position().map_or(0, csv::Position::line),
                counted(row.len(), "field")
            );
            rows.push(row);
        }
    }
    Ok(rows)
}

impl Companion {
    /// Its texts by their entries' numbers. `None` if it does not lie beside the list.
    fn read(&self, list: &Source, remarks: &mut Vec<String>) -> Result<Option<HashMap<String, Vec<String>>>> {
        let name = self.names[usize::from(plain_name(list).starts_with("cons"))];
        let spellings = [name.to_owned(), name.to_uppercase(), format!("{name}.gz")];
        let mut paths = spellings.iter().map(|name| list.path.with_file_name(name));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        let mut texts: HashMap<String, Vec<String>> = HashMap::new();
        for source in source::find(&path)? {
            let rows = text_of(&source).and_then(|text| rows(&text, self.fields));
            for row in rows.with_context(|| format!("cannot read {} beside it", path.display()))? {
                texts.entry_ref(mended(row[0].trim())).or_default().push(row[self.wanted].to_owned());
            }
            remarks.push(format!("{} was read with it", source.file_name()));
        }
        Ok(Some(texts))
    }
}

pub fn read(source: &Source, text: &str) -> Result<ListFile> {
    if [ALIASES.names, COMMENTS.names].concat().contains(&&*plain_name(source)) {
        bail!(
            "it only continues OFAC's list; add sdn.csv from the same folder, and this file is read with it"
        );
    }
    let mut list = ListFile { publisher: Some("OFAC".to_owned()), ..ListFile::default() };
    let aliases = ALIASES.read(source, &mut list.remarks)?;
    let comments = COMMENTS.read(source, &mut list.remarks)?.unwrap_or_default();
    let mut cut = Vec::new();
    for row in rows(text, FIELDS)? {
        let (number, name) = (mended(row[0].trim()), row[NAME].trim());
        let rest = comments.get(number);
        let whole = row[REMARKS].to_owned() + &rest.map(|parts| parts.concat()).unwrap_or_default();
        let mut remarks = Vec::from_iter(whole.trim_end().trim_end_matches('.').split(';').map(str::trim));
        if rest.is_none() && whole.chars().count() >= MOST_REMARK_LENGTH {
            remarks.pop();
            cut.push(name.to_owned());
        }
        list.entries.extend(remarks.iter().filter_map(|remark| wallet(remark)).map(|id| entry(id, name)));
        let beside = aliases.iter().filter_map(|all| all.get(number)).flatten().map(String::as_str);
        let spellings =
            [name].into_iter().chain(beside).chain(remarks.iter().filter_map(|remark| alias(remark)));
        list.names.extend(spellings.map(|spelling| entry(spelling, name)));
    }
    if aliases.is_none() {
        list.remarks.push("Most aliases are missing, since OFAC's alt.csv does not lie beside it".to_owned());
    }
    list.remarks.extend(cut.first().map(|first| {
        format!(
            "The remarks are cut short on {} of its entries, such as {first}, so wallets may be missing; put OFAC's sdn_comments.csv beside it, and add it again",
            count(cut.len())
        )
    }));
    list.remarks
        .push("Its ids are the wallets; passports, tax numbers and addresses are not screened".to_owned());
    Ok(list)
}

/// From `alt. Digital Currency Address - ETH 0x52…`.
fn wallet(remark: &str) -> Option<&str> {
    remark.split_once("Digital Currency Address")?.1.split_whitespace().nth(2)
}

/// From `a.k.a. 'BNC'`, or the same with `f.k.a.` or `n.k.a.`.
fn alias(remark: &str) -> Option<&str> {
    Some(remark.split_once(".k.a. ")?.1.trim_matches(['\'', '‘', '’']))
}
