//! Brings opened data up to date at the cost of what has changed: first with the record, and then with the source.

use anyhow::{Context, Result, ensure};

use super::opening::digest_of;
use super::stamp::SourceStamp;
use super::{DataSource, Opened, first_reading};
use crate::data::{Clock, Ledger, Note, RecordId, Topic};
use crate::features::updated_accounts;
use crate::progress::Progress;
use crate::read::Extent;
use crate::read::changes::{ChangedSource, KnownIds, ListedLabels, Patch, Restated, compare};
use crate::read::database::{self, Check, Database, TablesBeside};
use crate::read::record::{Change, Cursor, Head, Position, Record};
use crate::text::{count, counted};

/// A log of so many changes goes into a new snapshot.
const MOST_CHANGES: u32 = 100_000;
/// A command checks a database's older rows if that takes no more seconds than this, or was last done so long ago.
const QUICK_CHECK: f64 = 1.0;
pub(super) const LONGEST_UNCHECKED: i64 = 3600;
const OLDER_ROWS: &str = "older rows";
const COUNTED_EARLIER: &str = " (as of the last reading of all rows)";

/// How far to look in the source.
#[derive(Clone, Copy)]
pub(super) enum Look<'a> {
    /// Not at all. Only what the record and the server's inbox have gained is taken in.
    Served,
    /// At a database's latest rows, and at the ends of files that have only grown.
    Recent,
    Checked(&'a Check),
    /// Checks the older rows too, unless they are a database's and that is slow and has been done lately.
    AsDue,
}

/// What has been applied to data since it was cached.
#[derive(Clone, Copy, Default)]
pub(super) struct Backlog {
    changes: usize,
    rows: usize,
}

impl Backlog {
    /// Whether applying it at each opening costs more than writing the cache now and then.
    pub fn is_long(self, transfers: usize) -> bool {
        self.changes >= 500 || self.rows >= 50_000.max(transfers / 50)
    }

    fn add(&mut self, changes: &[Change]) {
        self.changes += changes.len();
        self.rows += changes.iter().map(|change| change.rows.len()).sum::<usize>();
    }
}

/// One catching up.
struct CatchUp<'a> {
    opened: &'a Opened,
    record: Option<Record>,
    head: Head,
    patch: Patch,
    files: SourceStamp,
    has_waiting_line: bool,
    has_unchecked_rows: bool,
    uncached: Backlog,
    notes: Vec<Note>,
}

/// An error of the source itself, which a reading of all rows would only meet again.
#[derive(Debug)]
struct Unreachable(anyhow::Error);

fn unreachable(error: anyhow::Error) -> anyhow::Error {
    anyhow::Error::msg(Unreachable(error))
}

impl std::fmt::Display for Unreachable {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl Opened {
    /// `None` where only a reading of all rows is sure to be right.
    #[tracing::instrument(name = "catch_up", skip_all)]
    pub(super) fn caught_up(&self, look: Look, progress: &Progress) -> Result<Option<Self>> {
        if self.cursor.conventions.is_none() || self.options.transient.as_of.is_some() {
            return Ok(None);
        }
        match CatchUp::begin(self, look, progress).and_then(|catch_up| catch_up.run(look, progress)) {
            Ok(opened) => Ok(Some(opened)),
            Err(error) => match error.downcast::<Unreachable>() {
                Ok(Unreachable(error)) => Err(error),
                Err(cause) => {
                    // Only a fixed text is sure to hold none of the data.
                    let cause = cause.downcast_ref::<&str>().unwrap_or(&"some rows need a closer look");
                    tracing::info!("all rows are read again, since {cause}");
                    Ok(None)
                }
            },
        }
    }
}

impl<'a> CatchUp<'a> {
    fn begin(opened: &'a Opened, look: Look, progress: &Progress) -> Result<Self> {
        let ledger = opened.data.ledger().context("the data is no ledger")?;
        let record =
            opened.position.map(|_| Record::lock(&opened.workspace.record_folder(), progress)).transpose()?;
        record.as_ref().map(Record::take_inbox).transpose()?;
        let head = match &record {
            Some(record) => record.heads()?.into_iter().next().context("the record is gone")?,
            None => Head {
                position: Position { record: RecordId(0), snapshot: 0, changes: 0 },
                last_serial: 0,
                has_tombstones: false,
                cursor: opened.cursor.clone(),
            },
        };
        let is_ahead = |own: Position| {
            (own.record, own.snapshot) == (head.position.record, head.position.snapshot)
                && own.changes <= head.position.changes
        };
        ensure!(opened.position.is_none_or(is_ahead), "the record has a new snapshot");
        ensure!(head.position.changes < MOST_CHANGES, "the log is long");
        // Only a follower looks often enough for the filter to repay its making.
        let new_filter = || matches!(look, Look::Recent | Look::Served).then(|| KnownIds::of(&ledger.ids));
        let known_ids =
            opened.known_ids.clone().filter(|known| !known.is_too_small_for(ledger.transfer_count()));
        Ok(Self {
            files: SourceStamp::take(&opened.origin, &opened.options)?,
            patch: Patch::new(&opened.data, ledger, known_ids.or_else(new_filter)),
            opened,
            record,
            head,
            has_waiting_line: false,
            has_unchecked_rows: false,
            uncached: opened.uncached,
            notes: Vec::new(),
        })
    }

    fn apply(&mut self, changes: &[Change]) -> Result<()> {
        self.uncached.add(changes);
        let conventions = self.head.cursor.conventions.context("the source is read only as a whole")?;
        self.patch.apply(changes, &self.opened.options, conventions)
    }

    fn run(mut self, look: Look, progress: &Progress) -> Result<Opened> {
        let Opened { origin, options, data, position, .. } = self.opened;
        if let Some((record, position)) = self.record.as_ref().zip(*position) {
            self.apply(&record.changes_after(position)?)?;
        }
        if let Look::Served = look {
            self.files = self.opened.files.clone();
            (self.has_waiting_line, self.has_unchecked_rows) =
                (self.opened.has_waiting_line, self.opened.has_unchecked_rows);
            self.head.cursor.side_files = self.opened.cursor.side_files;
            self.ensure_no_new_strays()?;
            return self.finish();
        }
        let before = self.head.cursor.clone();
        self.head.cursor.present = self.patch.ledger.period().map(|(_, latest)| latest);
        let quiet = Progress::hidden();
        let path = if let DataSource::Files { given, .. } = origin { Some(given.as_path()) } else { None };
        let trusts_tails = matches!(look, Look::Recent)
            && self.files.has_only_grown_from(&self.opened.files)
            && !before.extents.iter().all(Extent::is_all_tail);
        let beside = match origin {
            DataSource::Database(database) => {
                database::fetch_beside(database, options, progress).map_err(unreachable)?
            }
            _ => TablesBeside::default(),
        };
        let mut source =
            ChangedSource::open(path, &beside.sources, options, &before.extents, trusts_tails, data, &quiet)?;
        let restated = match origin {
            DataSource::Database(database) => {
                self.rows_of_database(&database.ledger(beside.ledger.as_ref()), &mut source, look, progress)?
            }
            _ => {
                let (restated, extents) = source.rows_of_files()?;
                self.has_waiting_line = source.has_waiting_line();
                self.head.cursor.extents = extents;
                self.has_unchecked_rows = trusts_tails;
                let has_seen_all = !self.has_waiting_line && !trusts_tails;
                self.head.cursor.source = has_seen_all.then(|| self.files.digest());
                restated
            }
        };
        let side_files = self.files.without(&self.head.cursor.extents).digests(beside.digests);
        ensure!(side_files[0] == before.side_files[0], "a file has come or gone beside the ledger");
        let have_sides_changed = side_files != self.opened.cursor.side_files;
        ensure!(!(have_sides_changed && source.sides.need_whole_reading), "a side table has changed");
        self.head.cursor.side_files = side_files;

        let mut listed =
            ListedLabels { replace_own: source.sides.replaces_own_labels, ..ListedLabels::default() };
        listed.have_changed = source.sides.has_labels() && side_files != before.side_files;
        if data.account_ledger().is_some() {
            ensure!(!have_sides_changed, "a table of accounts has changed");
        } else if listed.have_changed || restated.has_rows() {
            listed.by_id = source.listed_labels(&self.patch.ledger)?;
        }
        source.ensure_routine()?;
        let (change, notices) =
            compare(&self.patch, restated, &listed, self.record.as_ref(), &mut self.head)?;
        self.notes.extend(notices);
        if !change.is_empty() {
            self.apply(std::slice::from_ref(&change))?;
            self.head.position.changes += 1;
            self.head.cursor.other_changes += 1;
            self.head.cursor.present = self.patch.ledger.period().map(|(_, latest)| latest);
            let guess = self.opened.new_guess(&self.patch.ledger).or(data.label_delay);
            self.head.cursor.label_delay = guess.map_or(0.0, |delay| delay.length);
            self.head.cursor.source.take_if(|_| path.is_none());
        }
        let may_be_labelled = data.account_ledger().is_some() && source.sides.has_labels();
        ensure!(!(may_be_labelled && self.patch.has_new_accounts()), "a new account may have a label");
        let is_described = self.patch.ledger.account_attributes.is_empty() || source.sides.has_accounts();
        ensure!(is_described || !self.patch.has_new_accounts(), "a table of accounts is gone");
        let mut side_tables = None;
        if source.sides.has_accounts() && (self.patch.has_new_accounts() || have_sides_changed) {
            let load = |record: &Record| record.side_tables(self.head.position.record, &before);
            side_tables = self.record.as_ref().map(load).transpose()?;
            let (accounts, news) = source.accounts(&self.patch.ledger, side_tables.as_mut())?;
            self.patch.describe_accounts(accounts)?;
            self.notes.extend(news);
            source.ensure_routine()?;
        }
        self.ensure_no_new_strays()?;
        let is_grown = SourceStamp::take(origin, options)?.has_only_grown_from(&self.files);
        ensure!(is_grown, "the data changed while it was read");
        if let Some((record, tables)) = self.record.as_ref().zip(side_tables) {
            record.save_side_tables(self.head.position.record, tables)?;
        }
        if let Some(record) =
            self.record.as_ref().filter(|_| !change.is_empty() || self.head.cursor != before)
        {
            record.append(&self.head, change)?;
        }
        self.finish()
    }

    /// A reading of all rows names them.
    fn ensure_no_new_strays(&self) -> Result<()> {
        let strays = |ledger: &Ledger| ledger.transfer_count() - ledger.dated_transfers().len();
        ensure!(
            self.opened.data.ledger().map(strays) >= Some(strays(&self.patch.ledger)),
            "a time is a stray"
        );
        Ok(())
    }

    fn rows_of_database(
        &mut self,
        database: &Database,
        source: &mut ChangedSource,
        look: Look,
        progress: &Progress,
    ) -> Result<Restated> {
        let Cursor { table: Some(table), .. } = &mut self.head.cursor else {
            anyhow::bail!("the table has no times")
        };
        let is_overdue = chrono::Utc::now().timestamp() - table.checked >= LONGEST_UNCHECKED;
        let own_check;
        let check = match look {
            Look::Recent | Look::Served => None,
            Look::Checked(check) => Some(check),
            Look::AsDue => {
                let mark = database::write_mark(database, progress).map_err(unreachable)?;
                if mark.is_some() && mark == table.mark && !is_overdue {
                    return Ok(Restated::nothing());
                }
                let is_due = is_overdue || table.check_seconds <= QUICK_CHECK;
                own_check =
                    is_due.then(|| table.check(database, progress)).transpose().map_err(unreachable)?;
                let checked = Clock::Calendar.show(table.checked as f64);
                let text = format!(
                    "they were last checked for changes at {checked} UTC; `txlens info` checks them now"
                );
                self.notes.extend((!is_due).then(|| Note::notice(OLDER_ROWS, text)));
                own_check.as_ref()
            }
        };
        match table.changed_rows(database, check, progress).map_err(unreachable)? {
            Some((batches, scope)) => source.rows_of_database(&database.name(), batches, scope),
            None => Ok(Restated::nothing()),
        }
    }

    fn finish(self) -> Result<Opened> {
        let Self {
            opened: old,
            head,
            patch,
            files,
            has_waiting_line,
            has_unchecked_rows,
            uncached,
            notes,
            ..
        } = self;
        let position = old.position.map(|_| head.position);
        let has_changed =
            uncached.changes > old.uncached.changes || head.cursor.side_files != old.cursor.side_files;
        let mut opened = Opened {
            position,
            cursor: head.cursor,
            files,
            has_waiting_line,
            has_unchecked_rows,
            uncached,
            ..old.clone()
        };
        opened.known_ids.clone_from(&patch.known_ids);
        opened.data.notes.retain(|note| note.topic.name() != OLDER_ROWS);
        if has_changed {
            let Patch { ledger, labels, kept, .. } = patch.finish();
            let is_guessed_anew = old.new_guess(&ledger).is_some();
            let transfers = format!(
                "{} among {}",
                count(ledger.transfer_count()),
                counted(ledger.accounts.len(), "account")
            );
            opened.data = match old.data.transfer_ledger() {
                Some(old_ledger) => {
                    let view = opened.view.get_or_insert_with(|| old.running_view(old_ledger));
                    view.of(&opened.data, ledger, kept, labels)
                }
                None => {
                    updated_accounts(&opened.data, ledger, kept).context("the accounts need other columns")?
                }
            };
            if is_guessed_anew {
                first_reading::apply_label_delay(&mut opened.data, None, old.current_first_reading())?;
            }
            opened.data.changing_columns = opened.cursor.changed_cells.routine_columns();
            opened.has_caught_up = true;
            renew_notes(&mut opened.data.notes, &transfers);
            if old.options.mapping.takes_unlabelled_as_honest() && opened.data.transfer_ledger().is_some() {
                opened.data.labels = first_reading::with_assumed_labels(&opened.data);
            }
            opened.digest = digest_of(&opened.data)?;
            opened.latest_time = opened.data.present;
        }
        let is_replaced =
            |old: &Note| old.topic.is_news() && notes.iter().any(|note| note.topic == old.topic);
        opened.data.notes.retain(|old| !is_replaced(old));
        let news = Vec::from_iter(notes.into_iter().filter(|note| !opened.data.notes.contains(note)));
        opened.data.notes.extend(news);
        Ok(opened)
    }
}

/// What only a reading of all rows can count is left out, or marked as counted then.
fn renew_notes(notes: &mut Vec<Note>, transfers: &str) {
    notes.retain(|note| note.topic != Topic::Total);
    for note in notes {
        note.age();
        if note.topic == Topic::Transfers {
            transfers.clone_into(&mut note.text);
        } else if note.notice && note.topic.is_routine() && !note.text.ends_with(COUNTED_EARLIER) {
            note.text += COUNTED_EARLIER;
        }
    }
}
