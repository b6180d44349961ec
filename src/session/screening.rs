//! Adds and removes the stored lists and rules.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hashbrown::{HashMap, HashSet};

use crate::data::{Entity, Part, TextColumn};
use crate::features::sentences::listed;
use crate::investigate::Investigation;
use crate::investigate::entities::{EntityKinds, Kind, entity_named};
use crate::investigate::name_columns::looks_like_names;
use crate::investigate::signals::{Form, OWN_ID, listed_form, parse_rule, screened_columns};
use crate::name_matching::has_word;
use crate::read::watchlist::{self, ListEntry, ListFile, ListedSince};
use crate::text::counted;
use crate::workspace::screening::{Decision, ListKind, Rule, Watchlist};
use crate::workspace::verdicts::{author, timestamp};
use crate::workspace::{DataSource, Opened, Workspace};

#[derive(Clone)]
pub struct NewList {
    pub file: std::path::PathBuf,
    pub kind: ListKind,
    /// By default, that of its file.
    pub name: Option<String>,
    pub id_column: Option<String>,
    /// The kind of entity that it lists. By default, the one that its heading names, if any.
    pub of: Option<String>,
}

/// Whether a file lies in the data's folder, where it must not be read as data.
pub fn lies_in_data(origin: &DataSource, file: &Path) -> bool {
    let folder = origin.path().and_then(|path| path.canonicalize().ok()).filter(|path| path.is_dir());
    folder.zip(file.canonicalize().ok()).is_some_and(|(folder, file)| file.starts_with(folder))
}

fn check_name(name: &str, of: &str) -> Result<()> {
    ensure!(
        !name.trim().is_empty() && !name.contains(';'),
        "the name of a {of} must not be empty or have a `;` in it"
    );
    Ok(())
}

/// The kind of entity that a list is of, as the user or its heading says. `None` for a list of accounts.
fn listed_kind(opened: &Opened, stated: Option<&str>, list: &mut ListFile) -> Result<Option<Entity>> {
    let named = |name: &str| entity_named(name, opened.data.ledger()?, &opened.options.mapping);
    let of_heading = list.heading.as_deref().and_then(named);
    if of_heading.is_some() {
        for entries in [&mut list.entries, &mut list.names] {
            entries.retain(|entry| Some(&entry.id) != list.heading.as_ref());
        }
    }
    let unknown = |name: &str| {
        format!("--of {name:?}: the transfers name no such entity; `txlens entities` lists the kinds")
    };
    let of = stated.map(|name| named(name).with_context(|| unknown(name))).transpose()?.or(of_heading);
    Ok(of.filter(|entity| !matches!(entity.0[..], [Part::Sender | Part::Receiver])))
}

/// Says which of a list's values raise nothing although the user may expect them to.
fn unmatched_values(opened: &Opened, list: &Watchlist) -> Vec<String> {
    let Some(ledger) = opened.data.ledger() else { return Vec::new() };
    let ids = || list.entries.iter().map(|entry| entry.id.as_str());
    let is_other_range = |id: &&str| {
        id.split_once('/').is_some_and(|(address, _)| {
            Part::Subnet(String::new()).of_text(address).is_some_and(|own| own != *id)
        })
    };
    let ranges = ids()
        .find(is_other_range)
        .map(|id| format!("Ranges such as {id} match nothing: only a /24 does, or a /48 in IPv6"));
    let plain =
        HashSet::<&str>::from_iter(ids().filter(|id| list.of.is_none() && Form::of(id) != Form::Distinctive));
    let kinds = if plain.is_empty() { Vec::new() } else { EntityKinds::of(opened).all().to_vec() };
    let by_chance = kinds.iter().filter_map(|Kind { entity, is_category, .. }| {
        let cells = entity.cells(ledger)?;
        let is_passed_over = |value: &String| {
            plain.contains(&**value) && (*is_category || Form::of(value) == Form::ShortNumber)
        };
        let found = HashSet::<String>::from_iter(
            ledger.transfers().filter_map(|own| cells.value(own)).filter(is_passed_over),
        );
        (!found.is_empty()).then_some((found.len(), entity))
    });
    let by_chance = by_chance.max_by_key(|(found, _)| *found).map(|(found, entity)| {
        format!("The column {entity} has {found} of them, which may be chance and so counts for nothing; --of {entity} makes it a list of those")
    });
    by_chance.into_iter().chain(ranges).collect()
}

/// Says which of the data's names a list is held against, and which it is not.
fn reach_of_names(opened: &Opened, list: &Watchlist) -> Vec<String> {
    let mut columns = screened_columns(opened, list.of.as_ref().map(Entity::to_string).as_deref());
    columns
        .of_accounts
        .retain(|own| own.heading != OWN_ID || own.parts.iter().any(|ids| ids.iter().any(has_word)));
    let shown = |heading: &String| {
        if heading == OWN_ID { "the ids that are names".to_owned() } else { format!("{heading:?}") }
    };
    let screened = listed(&Vec::from_iter(columns.headings().map(shown)));
    let reach = match (list.names.is_empty(), screened.is_empty()) {
        (true, _) if list.kind != ListKind::Risk || list.of.is_some() || screened.is_empty() => {
            return Vec::new();
        }
        (true, _) => return vec!["It has no names, so only ids are screened".to_owned()],
        (false, true) => "No names were found in the data, so its names match nothing".to_owned(),
        (false, false) => format!("Its names are screened against {screened}"),
    };
    let texts = opened.data.ledger().into_iter().flat_map(|ledger| &ledger.attributes.texts);
    let may_hold_names =
        |text: &&TextColumn| text.name.to_lowercase().contains("name") || looks_like_names(&text.values);
    let headings = texts.filter(may_hold_names).map(|text| &text.name);
    let others = headings.filter(|name| columns.headings().all(|own| own != *name));
    let others = Some(listed(&Vec::from_iter(others.map(shown))))
        .filter(|others| !others.is_empty() && list.of.is_none());
    let advice = others.map(|others| {
        format!(
            "They are not screened against {others}; for that, add it under another --name, with --of COLUMN"
        )
    });
    [reach].into_iter().chain(advice).collect()
}

/// An entry that the list had already keeps its date, so that a cleared hit stays cleared.
fn dated(mut entries: Vec<ListEntry>, earlier: &[ListEntry], now: ListedSince) -> Vec<ListEntry> {
    let known = HashMap::<_, _>::from_iter(earlier.iter().rev().map(|own| (listed_form(&own.id), own.since)));
    entries.iter_mut().for_each(|own| own.since = known.get(&listed_form(&own.id)).copied().unwrap_or(now));
    entries
}

/// It replaces one of the same name. Says what was taken, and what cannot be screened.
pub fn add_list(opened: &Opened, new: &NewList) -> Result<String> {
    let workspace = &opened.workspace;
    let mut list = watchlist::read(&new.file, new.id_column.as_deref())?;
    let of = listed_kind(opened, new.of.as_deref(), &mut list)?;
    let file_name = new.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = new.name.clone().unwrap_or_else(|| {
        file_name.trim_start_matches('.').split('.').next().unwrap_or_default().to_owned()
    });
    check_name(&name, "list")?;
    let changed = new
        .file
        .metadata()
        .and_then(|about| about.modified())
        .with_context(|| format!("cannot read {}", new.file.display()))?;
    let earlier = workspace.lists()?.remove(&name);
    ensure!(
        earlier.as_ref().is_none_or(|earlier| earlier.kind == new.kind),
        "there is already a list {name:?} of the other kind; remove it first, or give this one another name with --name"
    );
    // Anyone can give a service's name, which must not end a trace or silence an alert.
    if new.kind != ListKind::Risk && !std::mem::take(&mut list.names).is_empty() {
        ensure!(
            !list.entries.is_empty(),
            "{} holds only names, and a service is known by its id alone; if the parties are these names, give their --column",
            new.file.display()
        );
        list.remarks
            .push("Its names only label its ids, since a service is known by its id alone".to_owned());
    }
    let verb = if earlier.is_some() { "Updated" } else { "Added" };
    let (earlier_ids, earlier_names) = earlier.map(|own| (own.entries, own.names)).unwrap_or_default();
    let revisions = workspace.revisions()?;
    let now = ListedSince { verdict: revisions.verdicts, alert: revisions.alerts };
    let remarks = list.remarks;
    let list = Watchlist {
        kind: new.kind,
        of,
        source: list.publisher.map_or(file_name.clone(), |publisher| format!("{file_name}, by {publisher}")),
        date: list
            .date
            .unwrap_or_else(|| chrono::DateTime::<chrono::Utc>::from(changed).date_naive().to_string()),
        added: timestamp(),
        entries: dated(list.entries, &earlier_ids, now),
        names: dated(list.names, &earlier_names, now),
    };
    workspace.save_list(&name, Some(&list))?;
    let mut contents = match &list.of {
        Some(entity) => format!("{} of {entity}", counted(list.entries.len(), "value")),
        None => counted(list.entries.len(), "id"),
    };
    if !list.names.is_empty() {
        contents += &format!(" and {}", counted(list.names.len(), "name"));
    }
    let done = format!("{verb} the {} list {name:?}, with {contents}", new.kind.name());
    Ok([vec![done], remarks, reach_of_names(opened, &list), unmatched_values(opened, &list)]
        .concat()
        .join(". "))
}

fn check_exists(name: &str, names: Vec<String>, of: &str) -> Result<()> {
    let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    ensure!(names.iter().any(|own| own == name), "there is no {of} {name:?}; this data has {known}");
    Ok(())
}

pub fn remove_list(workspace: &Workspace, name: &str) -> Result<String> {
    check_exists(name, workspace.lists()?.into_keys().collect(), "list")?;
    workspace.save_list(name, None)?;
    Ok(format!("Removed the list {name:?}"))
}

/// It replaces one of the same name.
pub fn add_rule(investigation: &Investigation, name: &str, filter: &str, action: Decision) -> Result<String> {
    check_name(name, "rule")?;
    parse_rule(filter, investigation)?;
    investigation.opened.mark_change()?;
    investigation.opened.workspace.save_rule(
        name,
        Some(&Rule { filter: filter.trim().to_owned(), action, author: author(), added: timestamp() }),
    )?;
    Ok(format!("Saved the rule {name:?}"))
}

pub fn remove_rule(opened: &Opened, name: &str) -> Result<String> {
    let workspace = &opened.workspace;
    check_exists(name, workspace.rules()?.into_keys().collect(), "rule")?;
    // It may have allowed rows that would now be raised.
    opened.mark_change()?;
    workspace.save_rule(name, None)?;
    Ok(format!("Removed the rule {name:?}"))
}
