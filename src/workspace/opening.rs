//! Opens data by the quickest way that is right: from the cache, by applying what has changed since, or by reading all.

use std::convert::Infallible;
use std::fs;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::catch_up::{Backlog, Look};
use super::first_reading::{self, FirstReading};
use super::stamp::SourceStamp;
use super::{DataSource, Opened, RECORD, SETTINGS, Workspace, home};
use crate::data::{Dataset, Labels, Ledger, Note, Topic, large_from};
use crate::features::{DerivedParts, RunningView};
use crate::progress::Progress;
use crate::read::database::{self, Fetched};
use crate::read::record::{Cursor, Position, Record};
use crate::read::{self, ColumnPreview, Contents, Mapping, ReadOptions, demo};
use crate::{array, features, memory};

const VIEW: &str = "view";
const VIEW_STATE: &str = "view-state";

/// A ledger that is smaller than this share of a large one is read whole in a moment, which also renews its notes.
const PATCHED_FROM_ONE_IN: usize = 120;

/// What reading the source gave.
#[derive(Serialize, Deserialize)]
struct CachedReading {
    data: Dataset,
    digest: u64,
    latest_time: Option<f64>,
    first: Option<FirstReading>,
    preview: Vec<ColumnPreview>,
    position: Option<Position>,
    cursor: Cursor,
    mapping: Mapping,
    /// Of each of the options that are known to give this reading.
    requests: Vec<u64>,
    /// Whether changes were applied to it after its notes were written.
    is_patched: bool,
}

/// Of all that a model can see of the data, labels aside.
pub(super) fn digest_of(data: &Dataset) -> Result<u64> {
    let Some(ledger) = data.transfer_ledger().filter(|ledger| !ledger.digests.is_empty()) else {
        let seen_by_models =
            Dataset { name: String::new(), labels: Labels::default(), notes: Vec::new(), ..data.clone() };
        return array::pack(&seen_by_models, std::io::sink());
    };
    let layout =
        (&data.features.names, data.graph.is_undirected(), data.label_delay, &data.label_time_columns);
    let words = format!("{:?}", (ledger.digests.last(), ledger.accounts.len(), &ledger.currency, layout));
    Ok(XxHash3_64::oneshot_with_seed(
        XxHash3_64::oneshot(words.as_bytes()),
        bytemuck::cast_slice(&ledger.file_rows),
    ))
}

/// Whether the data is followed or unattended affects only readings that are never cached.
fn key_of(options: &ReadOptions) -> u64 {
    let mut options = options.clone().followed(false).unattended(false);
    options.transient.wants_all_notes = false;
    XxHash3_64::oneshot(format!("{options:?}").as_bytes())
}

fn cache_name(options: &ReadOptions) -> &'static str {
    match &options.transient {
        transient if transient.as_of.is_some() => "data-as-of",
        transient if !transient.withheld.is_empty() => "data-for-run",
        _ => "data",
    }
}

impl Workspace {
    /// Reads the data, and remembers its mapping if that works.
    pub fn open(self, origin: DataSource, options: ReadOptions, progress: &Progress) -> Result<Opened> {
        let opened = self.read(origin, options, progress)?;
        opened.remember()?;
        Ok(opened)
    }

    /// No mapping is settled until [`Opened::remember`].
    #[tracing::instrument(name = "open_data", skip_all)]
    pub fn read(self, origin: DataSource, mut options: ReadOptions, progress: &Progress) -> Result<Opened> {
        options.transient.exports = home::exports().ok();
        let opened = self.find_or_read(&origin, options, progress);
        if opened.is_err() {
            self.discard_if_unsettled();
        }
        opened
    }

    /// Data that was never opened leaves no copy of its rows behind.
    pub fn discard_if_unsettled(&self) {
        if !self.root.join(SETTINGS).exists() && !self.has_stored_work() {
            self.remove_cached(|name| name.starts_with("data") || name.starts_with(VIEW));
            Record::erase(&self.record_folder());
            let _ = fs::remove_dir(self.root.join("cache"));
            let _ = fs::remove_dir(&self.root);
        }
    }

    fn find_or_read(&self, origin: &DataSource, options: ReadOptions, progress: &Progress) -> Result<Opened> {
        let cached = self.load_cached::<CachedReading>(cache_name(&options)).map(|(_, reading)| reading);
        let known = cached
            .as_ref()
            .map(|reading| (reading.position, reading.cursor.source, reading.requests.clone()));
        let usable = cached.filter(|reading| {
            let transient = &options.transient;
            reading.requests.contains(&key_of(&options))
                && !transient.drops_history
                && !(reading.is_patched && transient.wants_all_notes)
        });
        let Some(mut reading) = usable else { return self.read_all(origin, options, None, known, progress) };
        reading.data.notes.iter_mut().for_each(Note::age);

        let last_served = self.last_served()?;
        let is_current = reading.position.is_none()
            || (reading.position == Record::position_in(&self.record_folder())
                && last_served <= reading.cursor.served);
        let mut opened = self.opened(reading, origin, &options, SourceStamp::take(origin, &options)?);
        let is_unchanged =
            |fetched: u64| is_current && opened.cursor.source == Some(opened.files.digest() ^ fetched);
        let database = if let DataSource::Database(database) = origin { Some(database) } else { None };
        if database.is_none() && is_unchanged(0) {
            return Ok(opened);
        }
        if database.is_none() && is_current && opened.position.is_some() && opened.files.is_one_empty_file() {
            opened
                .data
                .notes
                .push(Note::notice("record", "the file is empty, so these are the recorded rows"));
            return Ok(opened);
        }
        // A new snapshot would have a server and its explorers read all again, each in turn.
        let is_worth_patching = last_served > 0
            || opened.data.ledger().map_or(0, Ledger::transfer_count) >= large_from() / PATCHED_FROM_ONE_IN;
        if is_worth_patching
            && !options.transient.wants_all_notes
            && let Some(mut patched) = opened.caught_up(Look::AsDue, progress)?
        {
            patched.renew_cache_if_due().into_iter().for_each(|save| save());
            return Ok(patched);
        }
        let fetched = database.map(|database| database::fetch(database, &options, progress)).transpose()?;
        if fetched.as_ref().is_some_and(|fetched| is_unchanged(fetched.digest)) {
            return Ok(opened);
        }
        drop(opened);
        self.read_all(origin, options, fetched, known, progress)
    }

    fn opened(
        &self,
        reading: CachedReading,
        origin: &DataSource,
        request: &ReadOptions,
        files: SourceStamp,
    ) -> Opened {
        let CachedReading {
            mut data, digest, latest_time, first, preview, position, cursor, mapping, ..
        } = reading;
        let workspace = self.clone();
        DerivedParts::restore(&mut data, move |fresh| {
            let Ok(parts) =
                workspace.cached::<_, Infallible>(VIEW, digest, &Progress::hidden(), || Ok(fresh));
            parts
        });
        Opened {
            workspace: self.clone(),
            origin: origin.clone(),
            options: request.settled(mapping),
            data,
            digest,
            latest_time,
            first_reading: first,
            preview,
            freshly_read: false,
            has_open_doubts: false,
            position,
            cursor,
            files,
            has_waiting_line: false,
            has_unchecked_rows: false,
            view: None,
            known_ids: None,
            has_caught_up: false,
            uncached: Backlog::default(),
        }
    }

    /// Reads the whole source, and matches it with the record. `cached` has the position, the state of the source and
    /// the requests of the reading in the cache.
    fn read_all(
        &self,
        origin: &DataSource,
        request: ReadOptions,
        fetched: Option<Fetched>,
        cached: Option<(Option<Position>, Option<u64>, Vec<u64>)>,
        progress: &Progress,
    ) -> Result<Opened> {
        let is_recorded = *origin != DataSource::Demo && origin.cluster_results().is_none();
        let before_lock = Record::position_in(&self.record_folder());
        let record = is_recorded.then(|| Record::lock(&self.folder(RECORD)?, progress)).transpose()?;
        // Rows that were fetched before another process wrote the record are older than the record.
        let fetched = fetched.filter(|_| Record::position_in(&self.record_folder()) == before_lock);
        record.as_ref().map(Record::take_inbox).transpose()?;
        let head = record.as_ref().map(Record::heads).transpose()?.unwrap_or_default().into_iter().next();
        let files = SourceStamp::take(origin, &request)?;
        let (mut contents, source) = read_source(origin, &request, fetched, record.as_ref(), progress)?;
        let files_after = SourceStamp::take(origin, &request)?;
        ensure!(
            files_after.has_only_grown_from(&files),
            "the data changed while it was read; try again once it is written"
        );
        if is_recorded && head.is_none() && cached.as_ref().is_some_and(|(position, ..)| position.is_some()) {
            let text = "the workspace's record is gone, and with it any rows that the source no longer has";
            contents.data.notes.push(Note::notice(Topic::news("record"), text));
        }

        let (has_waiting_line, has_open_doubts) = (contents.has_waiting_line, contents.has_open_doubts);
        let is_whole = files_after == files && !has_waiting_line && !has_open_doubts;
        let options = request.settled(std::mem::take(&mut contents.mapping));
        let entry = contents.entry.take();
        let mut cursor = std::mem::take(&mut contents.cursor);
        cursor.source = is_whole.then(|| files.digest() ^ source);
        cursor.served = head.as_ref().map_or(0, |head| head.cursor.served);
        cursor.changed_cells = entry.as_ref().map(|entry| entry.changed_cells.clone()).unwrap_or_default();
        cursor.side_files = files.without(&cursor.extents).digests(cursor.side_files);
        // While a question stays open, no row may be taken in as if it were answered.
        cursor.conventions.take_if(|_| has_open_doubts);
        let mut reading = self.complete(contents, cursor, &options, progress)?;
        if let Some((entry, record)) = entry.zip(record.as_ref()) {
            progress.stage("Writing the record", 1);
            if entry.erases_cells(&options.mapping) {
                self.remove_cached(|_| true);
            }
            let head = entry.commit(record, &options.mapping, reading.cursor.clone())?;
            reading.position = Some(head.position);
        }
        self.remove_cached(|name| name.starts_with("rows-"));

        // A script gives the same flags, or the same document, to each of its commands.
        reading.requests.push(key_of(&ReadOptions { edits: request.edits.clone(), ..options.clone() }));
        reading.requests.extend(request.document.is_some().then(|| key_of(&request)));
        if let Some((_, source, requests)) = cached
            && source == reading.cursor.source
            && requests[0] == reading.requests[0]
        {
            reading.requests.extend(requests);
        }
        if !has_open_doubts {
            reading = self.through_cache(cache_name(&options), reading, progress);
        }
        Ok(Opened {
            freshly_read: true,
            has_waiting_line,
            has_open_doubts,
            ..self.opened(reading, origin, &request, files)
        })
    }

    /// Gives what was read its label delay and its view.
    fn complete(
        &self,
        mut contents: Contents,
        mut cursor: Cursor,
        options: &ReadOptions,
        progress: &Progress,
    ) -> Result<CachedReading> {
        let latest_time = contents.data.present;
        let first = FirstReading::settle(&contents.data, self.first_reading_under(&options.mapping));
        first_reading::apply_label_delay(&mut contents.data, options.mapping.labels.delay, first)?;
        contents.data.changing_columns = cursor.changed_cells.routine_columns();
        cursor.present = latest_time;
        cursor.label_delay = contents.data.label_delay.map_or(0.0, |delay| delay.length);
        if let Some(time) = &options.transient.as_of {
            contents.data = features::as_of(&contents.data, time)?;
        }
        first_reading::assume_honest(&mut contents.data, options);
        let preview = std::mem::take(&mut contents.preview);
        let data = DerivedParts::left_out_of(&features::complete(contents, options, progress)?);
        Ok(CachedReading {
            digest: digest_of(&data)?,
            data,
            latest_time,
            first,
            preview,
            position: None,
            cursor,
            mapping: options.mapping.clone(),
            requests: vec![key_of(options)],
            is_patched: false,
        })
    }

    /// In the cache's file, the columns that nobody reads take no memory.
    fn through_cache(&self, name: &str, reading: CachedReading, progress: &Progress) -> CachedReading {
        let key = rand::random();
        self.save_cached(name, key, &reading, progress);
        let stored = self.load_cached(name).filter(|(stored_key, _)| *stored_key == key);
        let reading = stored.map_or(reading, |(_, stored)| stored);
        memory::give_back();
        reading
    }
}

/// Also gives a digest of a database's rows.
fn read_source(
    origin: &DataSource,
    options: &ReadOptions,
    fetched: Option<Fetched>,
    record: Option<&Record>,
    progress: &Progress,
) -> Result<(Contents, u64)> {
    match origin {
        DataSource::Demo => Ok((demo::read(options, progress)?, 0)),
        DataSource::Files { given, .. } => Ok((read::read(given, options, record, progress)?, 0)),
        DataSource::Database(database) => {
            let Fetched { rows, beside, digest, mark } =
                fetched.map_or_else(|| database::fetch(database, options, progress), Ok)?;
            let mut contents = read::read_database(rows, &beside, options, record, progress)?;
            contents.cursor.side_files = beside.digests;
            contents.cursor.table.iter_mut().for_each(|table| table.mark = mark.clone());
            Ok((contents, digest))
        }
    }
}

impl Opened {
    /// Reads the whole source again, under the same options, for a follower that cannot ask anybody.
    pub(super) fn read_again(&self, progress: &Progress) -> Result<Self> {
        let mut options = self.options.clone().unattended(true);
        // Catching up has been tried, unless another process has since read all and cached that.
        let snapshot = |position: Option<Position>| position.map(|position| position.snapshot);
        options.transient.wants_all_notes =
            snapshot(Record::position_in(&self.workspace.record_folder())) == snapshot(self.position);
        self.workspace.clone().read(self.origin.clone(), options, progress)
    }

    /// `ledger` is this data's own.
    pub fn running_view(&self, ledger: &Ledger) -> RunningView {
        let (workspace, digest) = (self.workspace.clone(), self.digest);
        RunningView::new(&self.data, ledger, move |fold| {
            let Ok(stored) =
                workspace.cached::<_, Infallible>(VIEW_STATE, digest, &Progress::hidden(), || Ok(fold()));
            stored
        })
    }

    /// Once many changes have been applied since the cache was written, gives the work of writing it anew.
    pub(super) fn renew_cache_if_due(&mut self) -> Option<impl FnOnce() + Send + use<>> {
        if !self.uncached.is_long(self.data.ledger().map_or(0, Ledger::transfer_count))
            || self.position.is_none()
        {
            return None;
        }
        self.uncached = Backlog::default();
        let reading = CachedReading {
            data: DerivedParts::left_out_of(&self.data),
            digest: self.digest,
            latest_time: self.latest_time,
            first: self.first_reading,
            preview: self.preview.clone(),
            position: self.position,
            cursor: self.cursor.clone(),
            mapping: self.options.mapping.clone(),
            requests: vec![key_of(&self.options)],
            is_patched: true,
        };
        let (workspace, name) = (self.workspace.clone(), cache_name(&self.options));
        Some(move || workspace.save_cached(name, 0, &reading, &Progress::hidden()))
    }
}
