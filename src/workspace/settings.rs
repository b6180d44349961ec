//! What a workspace remembers about its data: where it lies, and the mapping that it is read by.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::changes::{ChangeSubject, Logged, log_difference};
use super::first_reading::FirstReading;
use super::{DataSource, Opened, SETTINGS, Workspace, read_json, write_json};
use crate::read::database::Database;
use crate::read::mapping::migration;
use crate::read::{Edits, Mapping, ReadOptions, Setting};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkspaceSettings {
    /// Where the data last lay, or a database's URL without its password; `None` for the demo.
    pub data: Option<PathBuf>,
    /// Where it lay before it was moved. A log that was only rotated goes on there.
    pub(super) earlier_place: Option<PathBuf>,
    /// Which of a database's rows.
    pub table: Option<String>,
    pub query: Option<String>,
    /// Recognises the data after a move.
    pub(super) fingerprint: u64,
    /// Digests of some of its transfers, which recognise it after it has been both renamed and updated.
    pub(super) sample: Vec<u64>,
    pub mapping: Mapping,
    /// What a ledger was like when it was first read.
    pub(super) first_reading: Option<FirstReading>,
    /// The answers that formats 1 and 2 saved. The next reading works them into the mapping.
    #[serde(skip)]
    answers: Option<Edits>,
}

impl WorkspaceSettings {
    /// Whether it was a file or a folder, and is no longer there.
    pub fn data_is_gone(&self) -> bool {
        self.data.as_ref().is_some_and(|path| path.is_absolute() && !path.exists())
    }

    pub fn database(&self) -> Option<Database> {
        Database::of_identity(&self.data.as_ref()?.to_string_lossy(), self.table.clone(), self.query.clone())
    }

    /// The file of labels, at its new place if it has moved along with the data.
    fn labels_file(&self, origin: &DataSource) -> Option<PathBuf> {
        let file = self.mapping.labels.file.as_ref()?;
        let moved = || {
            let mut folders = self.data.as_ref()?.ancestors().zip(origin.path()?.ancestors());
            folders.find_map(|(old, new)| Some(new.join(file.strip_prefix(old).ok()?)))
        };
        Some(moved().filter(|moved| !file.exists() && moved.exists()).unwrap_or(file.clone()))
    }

    fn migrate(&mut self, options: Value) -> Result<()> {
        let answer = |name: &str| options["answers"][name].as_str().map(str::to_owned);
        let is_database = self.data.as_ref().is_some_and(|data| !data.is_absolute());
        if is_database {
            (self.table, self.query) = (answer("table"), answer("query"));
        }
        let (mapping, mut answers) = migration::of_options(options)?;
        if is_database {
            answers.remove(Setting::Table);
        }
        (self.mapping, self.answers) = (mapping, Some(answers));
        Ok(())
    }
}

impl Logged for Mapping {
    const SUBJECT: ChangeSubject = ChangeSubject::Mapping;

    /// By the keys of its document. Those of a side table begin with its name.
    fn parts(&self, _: &str) -> Vec<(String, String)> {
        let mut parts = Vec::new();
        let without_tables = Self { tables: Vec::new(), ..self.clone() };
        add_leaves("", json!(without_tables), &mut parts);
        for (place, table) in self.tables.iter().enumerate() {
            let name = table.name.clone().unwrap_or_else(|| format!("table {}", place + 1));
            add_leaves(&name, json!(table), &mut parts);
        }
        parts
    }
}

fn add_leaves(path: &str, value: Value, leaves: &mut Vec<(String, String)>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                add_leaves(format!("{path}.{key}").trim_start_matches('.'), field, leaves);
            }
        }
        Value::String(text) => leaves.push((path.to_owned(), text)),
        other => leaves.push((path.to_owned(), other.to_string())),
    }
}

impl Workspace {
    pub fn settings(&self) -> Result<WorkspaceSettings> {
        let path = self.root.join(SETTINGS);
        if !path.exists() {
            return Ok(WorkspaceSettings::default());
        }
        let mut fields: Value = read_json(&path)?;
        let old_options = fields.get_mut("options").map(Value::take);
        let parse = || {
            let mut settings: WorkspaceSettings = serde_json::from_value(fields)?;
            old_options.map(|options| settings.migrate(options)).transpose()?;
            anyhow::Ok(settings)
        };
        parse().with_context(|| format!("cannot read {}: it is damaged", path.display()))
    }

    /// Those by which the data was last read.
    pub fn options(&self, origin: &DataSource) -> Result<ReadOptions> {
        let settings = self.settings()?;
        let labels_file = settings.labels_file(origin);
        let mut options = ReadOptions::of(settings.mapping);
        options.mapping.labels.file = labels_file;
        let Some(answers) = settings.answers else { return Ok(options) };
        options.edits = answers;
        options.transient.has_released_work = self.has_stored_work();
        let models = self.run_ids().into_iter().filter_map(|id| self.run(id).ok()?.model().ok());
        options.transient.needed_columns = models.flat_map(|model| model.spec.columns()).collect();
        if !self.has_stored_work() && !options.mapping.is_settled() {
            // No verdict depends on the ids that format 1 gave the parties.
            options.mapping.parties = None;
        } else if !options.mapping.is_settled() {
            options.transient.learned_columns = options.transient.needed_columns.clone();
        }
        Ok(options)
    }

    /// Those of a reading that is about to be made, if the data was last read with the same ids and times.
    pub(super) fn first_reading_under(&self, mapping: &Mapping) -> Option<FirstReading> {
        let roles = |mapping: &Mapping| {
            let ledger = mapping.ledgers().next()?;
            let time = ledger.time.get().and_then(|time| time.columns().next());
            Some([time.cloned(), ledger.id.get().cloned()])
        };
        let stored = self.settings().ok()?;
        stored.first_reading.filter(|_| roles(&stored.mapping).is_none_or(|old| Some(old) == roles(mapping)))
    }
}

impl Opened {
    /// Saves the mapping that the data was read by, for all later readings, unless it rests on an open question.
    pub fn remember(&self) -> Result<()> {
        if self.has_open_doubts || !self.options.transient.withheld.is_empty() {
            return Ok(());
        }
        let database = if let DataSource::Database(database) = &self.origin { Some(database) } else { None };
        let workspace = &self.workspace;
        let stored = workspace.settings().ok().filter(|_| workspace.root.join(SETTINGS).exists());
        let earlier_place = stored.as_ref().and_then(|stored| {
            if stored.data_is_gone() { stored.data.clone() } else { stored.earlier_place.clone() }
        });
        let settings = WorkspaceSettings {
            data: self.origin.identity(),
            earlier_place,
            table: database.and_then(|database| database.table.clone()),
            query: database.and_then(|database| database.query.clone()),
            fingerprint: self.origin.fingerprint()?,
            sample: self.data.ledger().map(super::lookup::sample_of).unwrap_or_default(),
            mapping: self.options.mapping.clone(),
            first_reading: self.current_first_reading(),
            answers: None,
        };
        // Neither the first mapping nor the one that an earlier format's answers become is a change.
        let earlier = stored.as_ref().filter(|stored| stored.answers.is_none()).map(|stored| &stored.mapping);
        if let Some(earlier) = earlier.filter(|&earlier| *earlier != settings.mapping) {
            workspace.store()?.write("the change was not logged", |connection| {
                let newly_ignored = &settings.mapping.ignored() - &earlier.ignored();
                super::grounds::erase_columns(connection, &Vec::from_iter(newly_ignored))?;
                log_difference(connection, "", Some(earlier), Some(&settings.mapping))
            })?;
        }
        if stored.as_ref() != Some(&settings) {
            write_json(&workspace.folder("")?.join(SETTINGS), &settings)?;
        }
        if self.freshly_read {
            // Verdicts keep their older subjects where this fails, as in a workspace that cannot be written.
            let _ = self.update_subjects();
        }
        Ok(())
    }
}
