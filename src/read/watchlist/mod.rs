//! Lists of accounts, other entities and names as their publishers write them: TagPacks, OFAC's `sdn.csv`, JSON, any
//! table, or one to a line.

mod json;
mod ofac;
mod table;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::sheet::DecodedText;
use super::source::{self, Source};
use crate::data::canonical_id;
use crate::name_matching::has_word;

const MOST_ENTRIES: usize = 2_000_000;
/// A file in which so many first lines have no separator has one entry on each.
const SNIFFED_LINES: usize = 20;

/// The numbers of a workspace's last verdict and last alert when an entry came onto its list. Times would not do,
/// since a script can clear and list within one second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListedSince {
    pub verdict: i64,
    pub alert: i64,
}

impl ListedSince {
    pub fn is_from_start(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListEntry {
    /// What is sought: an id, or one spelling of a name.
    pub id: String,
    /// The main name of whoever it stands for. Empty where the list gives none.
    pub name: String,
    #[serde(default, skip_serializing_if = "ListedSince::is_from_start")]
    pub since: ListedSince,
}

fn entry(id: &str, name: &str) -> ListEntry {
    ListEntry {
        id: canonical_id(id.trim()).into_owned(),
        name: name.trim().to_owned(),
        since: ListedSince::default(),
    }
}

#[derive(Default)]
pub struct ListFile {
    pub entries: Vec<ListEntry>,
    /// Those of people and companies, with their aliases.
    pub names: Vec<ListEntry>,
    /// The name of the column that holds the ids, or else the first line, unless that is a usual heading.
    pub heading: Option<String>,
    /// As the file states them.
    pub publisher: Option<String>,
    pub date: Option<String>,
    /// Sentences on what was taken, and what was not.
    pub remarks: Vec<String>,
}

/// `column` names the column of a table that holds the ids or the names.
pub fn read(path: &Path, column: Option<&str>) -> Result<ListFile> {
    ensure!(!path.is_dir(), "{} is a folder; name one file in it", path.display());
    let sources = source::find(path)?;
    let source = match &sources[..] {
        [] => bail!("{} holds no table", path.display()),
        [only] => only,
        [first, second, ..] => bail!(
            "{} holds several tables, such as {} and {}; save each as a file, and add it alone",
            path.display(),
            first.file_name(),
            second.file_name()
        ),
    };
    let mut list =
        by_format(source, column).with_context(|| format!("cannot read {} as a list", path.display()))?;
    list.heading.take_if(|heading| table::is_usual_heading(heading));
    // Where the parties are names, a list of their ids is one of names. Among those, a single word is one too.
    let is_full_name = |own: &&ListEntry| own.id.split(' ').filter(|word| has_word(word)).count() > 1;
    let is_of_names = 2 * list.entries.iter().filter(is_full_name).count() > list.entries.len();
    let as_names = list.entries.iter().filter(|own| is_of_names || is_full_name(own) || !own.id.is_ascii());
    list.names.extend(as_names.filter(|own| has_word(&own.id)).map(|own| entry(&own.id, &own.id)));
    list.names.retain(|own| own.id.contains(char::is_alphabetic));
    let mut seen = hashbrown::HashSet::new();
    list.names.retain(|own| seen.insert((own.id.clone(), own.name.clone())));
    let mut seen = hashbrown::HashSet::new();
    list.entries.retain(|own| !own.id.is_empty() && seen.insert(own.id.clone()));
    let size = list.entries.len().max(list.names.len());
    ensure!(size > 0, "{} holds no ids and no names", path.display());
    ensure!(size <= MOST_ENTRIES, "{} holds more than the limit of two million ids or names", path.display());
    Ok(list)
}

fn text_of(source: &Source) -> Result<String> {
    Ok(String::from_utf8_lossy(&DecodedText::decode(source.bytes()?, None, 0)?).into_owned())
}

fn by_format(source: &Source, column: Option<&str>) -> Result<ListFile> {
    // What is no text may be a workbook or Parquet, and the reader of tables says so if it is not.
    let text = text_of(source).unwrap_or_default();
    let name = source.file_name().to_lowercase();
    let name = name.trim_end_matches(".gz");
    let lines =
        text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines = lines.map(|line| line.split(" #").next().unwrap_or_default().trim().trim_matches('"'));
    let is_single = |line: &str| {
        // `SMITH, John` is one name.
        let is_name =
            name.ends_with(".txt") && line.split(", ").all(|part| has_word(part) && !part.contains(','));
        (is_name || !line.contains(',')) && !line.contains([';', '\t', '|']) && !table::heads_names(line)
    };
    let mut list = if name.ends_with(".yaml") || name.ends_with(".yml") {
        tag_pack(&text)?
    } else if name.ends_with(".json") || text.trim_start().starts_with('{') {
        return json::read(&text, column);
    } else if ofac::is_meant(source, &text) {
        ofac::read(source, &text)?
    } else if !text.is_empty() && column.is_none() && lines.clone().take(SNIFFED_LINES).all(is_single) {
        let heading = lines.clone().next().map(str::to_owned);
        let ids = lines.skip(heading.as_deref().is_some_and(table::is_usual_heading).into());
        ListFile { entries: ids.map(|id| entry(id, "")).collect(), heading, ..ListFile::default() }
    } else {
        return table::read(source, column);
    };
    list.remarks.extend(column.map(|_| "Its layout is fixed, so --column was not used".to_owned()));
    Ok(list)
}

/// GraphSense's format. What the head says holds for each tag that does not say otherwise.
fn tag_pack(text: &str) -> Result<ListFile> {
    #[derive(Deserialize)]
    struct TagPack {
        creator: Option<String>,
        lastmod: Option<String>,
        address: Option<String>,
        label: Option<String>,
        tags: Vec<Tag>,
    }
    #[derive(Deserialize)]
    struct Tag {
        address: Option<String>,
        label: Option<String>,
    }
    let pack: TagPack = serde_yaml_ng::from_str(text)?;
    let of_tag = |tag: &Tag| {
        let label = tag.label.as_deref().or(pack.label.as_deref()).unwrap_or_default();
        Some(entry(tag.address.as_ref().or(pack.address.as_ref())?, label))
    };
    let entries = Vec::from_iter(pack.tags.iter().filter_map(of_tag));
    let without = pack.tags.len() - entries.len();
    let remark = format!("It has {} without an address", crate::text::counted(without, "tag"));
    Ok(ListFile {
        entries,
        publisher: pack.creator,
        date: pack.lastmod.map(|time| time.chars().take(10).collect()),
        remarks: Vec::from_iter((without > 0).then_some(remark)),
        ..ListFile::default()
    })
}
