//! Lists of accounts or other entities as their publishers write them: TagPacks, OFAC's `sdn.csv`, JSON, any table, or one id to a line.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cells;
use super::names;
use super::notes::Notes;
use super::options::ReadOptions;
use super::propose::Proposer;
use super::setting::Setting;
use super::sheet::Access;
use super::source::{self, Source};
use crate::data::canonical_id;
use crate::progress::Progress;

const MOST_ENTRIES: usize = 2_000_000;
/// Each by falling likelihood of being meant.
const ID_NAMES: &str = "address walletaddress wallet iban account accountid accountnumber identifiers identifier customerid id addresses accounts";
const LABEL_NAMES: &str = "nametag label name entity entityname aliases caption comment tag description";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListEntry {
    pub id: String,
    /// Empty where the list gives none.
    pub name: String,
}

#[derive(Default)]
pub struct ListFile {
    pub entries: Vec<ListEntry>,
    /// The name of the column that holds the ids, or else the first line, unless that is a usual name for accounts.
    pub heading: Option<String>,
    /// As the file states them.
    pub publisher: Option<String>,
    pub date: Option<String>,
}

fn entry(id: &str, name: &str) -> ListEntry {
    ListEntry { id: canonical_id(id.trim()).into_owned(), name: name.trim().to_owned() }
}

/// `id_column` names the column of a table that holds the ids.
pub fn read(path: &Path, id_column: Option<&str>) -> Result<ListFile> {
    ensure!(!path.is_dir(), "{} is a folder; name one file in it", path.display());
    let sources = source::find(path)?;
    if let [first, second, ..] = &sources[..] {
        bail!(
            "{} holds several tables, such as {} and {}; save each as a file, and add it alone",
            path.display(),
            first.file_name(),
            second.file_name()
        );
    }
    let bytes = sources[0].bytes().ok();
    let text = bytes.as_ref().map(|bytes| encoding_rs::UTF_8.decode(bytes).0).unwrap_or_default();
    let name = sources[0].file_name().to_lowercase();
    let name = name.trim_end_matches(".gz");
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_text = !text.is_empty() && !text.contains('\0');
    let list = if name.ends_with(".yaml") || name.ends_with(".yml") {
        tag_pack(&text)
    } else if name.ends_with(".json") && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() {
        json(&text)
    } else if is_text && lines().next().is_some_and(|line| line.contains(",-0- ")) {
        specially_designated(&text)
    } else if is_text
        && id_column.is_none()
        && !lines().take(20).any(|line| line.contains([',', ';', '\t', '|', '{']))
    {
        let ids = lines().map(|line| line.split(" #").next().unwrap_or_default().trim_matches('"'));
        let ids = ids
            .enumerate()
            .filter(|(place, id)| *place > 0 || !names::listed(ID_NAMES, &names::squeezed(id)));
        let heading = lines().next().map(|line| line.trim_matches('"').to_owned());
        Ok(ListFile { entries: ids.map(|(_, id)| entry(id, "")).collect(), heading, ..ListFile::default() })
    } else {
        table(&sources, id_column)
    };
    let mut list = list.with_context(|| format!("cannot read {} as a list", path.display()))?;
    list.heading.take_if(|heading| names::listed(ID_NAMES, &names::squeezed(heading)));
    let mut seen = hashbrown::HashSet::new();
    list.entries.retain(|entry| !entry.id.is_empty() && seen.insert(entry.id.clone()));
    ensure!(!list.entries.is_empty(), "{} holds no ids", path.display());
    ensure!(
        list.entries.len() <= MOST_ENTRIES,
        "{} holds more than the limit of two million ids",
        path.display()
    );
    Ok(list)
}

/// GraphSense's format. What the head says holds for each tag that does not say otherwise.
fn tag_pack(text: &str) -> Result<ListFile> {
    #[derive(Deserialize)]
    struct TagPack {
        creator: Option<String>,
        lastmod: Option<String>,
        label: Option<String>,
        tags: Vec<Tag>,
    }
    #[derive(Deserialize)]
    struct Tag {
        address: Option<String>,
        label: Option<String>,
    }
    let pack: TagPack = serde_yaml_ng::from_str(text)?;
    let tag = |tag: &Tag| {
        Some(entry(
            tag.address.as_ref()?,
            tag.label.as_ref().or(pack.label.as_ref()).map_or("", String::as_str),
        ))
    };
    let entries = pack.tags.iter().filter_map(tag).collect();
    Ok(ListFile {
        entries,
        heading: None,
        publisher: pack.creator,
        date: pack.lastmod.map(|time| time.chars().take(10).collect()),
    })
}

/// An array of ids or of objects, or an object with a member for each id.
fn json(text: &str) -> Result<ListFile> {
    let plain = |value: &Value| {
        value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
    };
    let field = |value: &Value, wanted: &str| {
        let object = value.as_object()?;
        let named = |name: &str| {
            object.iter().find(|(key, _)| names::squeezed(key) == name).and_then(|(_, value)| plain(value))
        };
        wanted.split(' ').find_map(named)
    };
    let of_element = |value: &Value| {
        Some(entry(
            &plain(value).or_else(|| field(value, ID_NAMES))?,
            &field(value, LABEL_NAMES).unwrap_or_default(),
        ))
    };
    let whole: Value = serde_json::from_str(text)?;
    let array = whole
        .as_array()
        .or_else(|| whole.as_object().filter(|object| object.len() < 8)?.values().find_map(Value::as_array));
    let entries = match (array, whole.as_object()) {
        (Some(array), _) => array.iter().filter_map(of_element).collect(),
        (None, Some(object)) => object
            .iter()
            .map(|(id, about)| {
                entry(id, &plain(about).or_else(|| field(about, LABEL_NAMES)).unwrap_or_default())
            })
            .collect(),
        _ => Vec::new(),
    };
    let dates = array.into_iter().flatten().filter_map(|value| field(value, "date"));
    let date =
        dates.filter_map(|date| date.parse::<chrono::NaiveDate>().ok()).max().map(|date| date.to_string());
    Ok(ListFile { entries, date, ..ListFile::default() })
}

/// OFAC's `sdn.csv` has no header, and keeps wallets among its remarks.
fn specially_designated(text: &str) -> Result<ListFile> {
    const NAME: usize = 1;
    const REMARKS: usize = 11;
    let mut rows = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut entries = Vec::new();
    for row in rows.records() {
        let row = row?;
        for mention in row.get(REMARKS).unwrap_or_default().split("Digital Currency Address - ").skip(1) {
            // Remarks are cut at 1,000 characters, and an address that has no end is not whole.
            let whole = mention.split_once([';', '.']).and_then(|(start, _)| start.split_once(' '));
            entries.extend(whole.map(|(_currency, address)| entry(address, &row[NAME])));
        }
    }
    Ok(ListFile { entries, publisher: Some("OFAC".to_owned()), ..ListFile::default() })
}

fn table(sources: &[Source], id_column: Option<&str>) -> Result<ListFile> {
    let options = ReadOptions::default();
    let progress = Progress::hidden();
    let table = Proposer::new(&options, Access::first(&progress))?.table(sources, &mut Notes::default())?;
    let filled = || table.columns.iter().filter(|column| column.texts().iter().any(|cell| !cell.is_empty()));
    ensure!(filled().next().is_some(), "it has a header but no rows");
    let named = |wanted: &str| filled().find(|column| names::squeezed(&column.name) == wanted);
    let usual = || {
        ID_NAMES
            .split(' ')
            .find_map(named)
            .or_else(|| filled().find(|column| names::rank(Setting::Id, &column.name).is_some()))
    };
    let only = || filled().next().filter(|_| filled().count() == 1);
    let Some(ids) = id_column.map_or_else(|| usual().or_else(only), |name| named(&names::squeezed(name)))
    else {
        let columns = Vec::from_iter(filled().map(|column| format!("{:?}", column.name))).join(", ");
        bail!("cannot tell which of its columns holds the ids: {columns}; --column names it");
    };
    let labels: Vec<_> = LABEL_NAMES.split(' ').filter_map(named).collect();
    let mut entries = Vec::new();
    for (row, cell) in ids.texts().iter().enumerate() {
        // OpenSanctions gives a wallet its address as its name, and several identifiers in one cell.
        let name = labels
            .iter()
            .map(|column| column.texts().get(row))
            .find(|name| !name.is_empty() && *name != cell);
        entries
            .extend(cell.split(';').map(|id| entry(cells::ids::mended(id.trim()), name.unwrap_or_default())));
    }
    let date = named("lastchange")
        .and_then(|column| column.texts().iter().max().map(|time| time.chars().take(10).collect()));
    Ok(ListFile { entries, heading: Some(ids.name.clone()), publisher: None, date })
}
