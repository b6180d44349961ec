//! Notices when opened data has changed, in its files or its database, and opens it anew.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::catch_up::{LONGEST_UNCHECKED, Look};
use super::stamp::SourceStamp;
use super::{DataSource, Opened};
use crate::progress::Progress;
use crate::read::LINE_WAIT;
use crate::read::changes::without_files;
use crate::read::database::{self, Check, Database};

/// A server is asked at most this often, a database's file this often, and either for at most a fifth of the time.
const SERVER_PAUSE: Duration = Duration::from_secs(2);
const FILE_PAUSE: Duration = Duration::from_millis(200);
/// The pause after a check of the source's older rows, as a multiple of the time that it took.
const REST_AFTER_CHECK: f64 = 100.0;
/// A check of files that finds a change also takes that in, which may take far longer than the check.
const LONGEST_REST: Duration = Duration::from_secs(30);
/// A file that was replaced must stay the same for this long, or it may be only partly copied.
const SETTLING: Duration = Duration::from_millis(300);
/// One that never comes to rest is read all the same.
const SETTLING_TRIES: usize = 10;

pub struct Follower {
    opened: Arc<Opened>,
    /// The files as they were when they last could not be read.
    unreadable: Option<SourceStamp>,
    /// When the database is to be asked, or a waiting line to be looked at, again.
    due: Instant,
    /// How long the database last took to answer.
    last_look: Duration,
    /// The database's write mark before the last look, and when that was.
    looked: Option<(String, Instant)>,
    check: Option<JoinHandle<Result<Check>>>,
    check_due: Instant,
    inbox_due: Instant,
    /// When the last look at the source began that could read it, in Unix milliseconds.
    pub read_at: i64,
}

impl Follower {
    pub fn new(opened: Arc<Opened>) -> Self {
        let now = Instant::now();
        let due = now + if opened.has_waiting_line() { LINE_WAIT } else { Duration::ZERO };
        let looked = opened.cursor.table.as_ref().and_then(|table| Some((table.mark.clone()?, now)));
        Self {
            opened,
            unreadable: None,
            due,
            last_look: Duration::ZERO,
            looked,
            check: None,
            check_due: now,
            inbox_due: now,
            read_at: 0,
        }
    }

    /// The data as it is now, if that may differ. An error is given once, until the files change again.
    pub fn poll(&mut self, progress: &Progress) -> Result<Option<Arc<Opened>>> {
        let old = self.opened.clone();
        let (began, due) = (chrono::Utc::now().timestamp_millis(), self.due);
        let next = match &old.origin {
            DataSource::Demo => None,
            DataSource::Database(database) => self.poll_database(database, progress)?,
            DataSource::Files { .. } => self.poll_files(progress)?,
        };
        // A database is not asked at each call.
        let has_asked = self.due != due || !matches!(old.origin, DataSource::Database(_));
        if has_asked && self.unreadable.is_none() {
            self.read_at = began;
        }
        match next {
            Some(opened) => Ok(self.take(opened)),
            None if Instant::now() >= self.inbox_due => self.poll_inbox(progress),
            None => Ok(None),
        }
    }

    /// Like [`Self::poll`], for what a server has recorded alone.
    pub fn poll_inbox(&mut self, progress: &Progress) -> Result<Option<Arc<Opened>>> {
        self.inbox_due = Instant::now() + FILE_PAUSE;
        if self.opened.position.is_none() || self.opened.workspace.last_served()? <= self.opened.last_served()
        {
            return Ok(None);
        }
        let opened = self.open_anew(Look::Served, progress)?;
        Ok(self.take(opened))
    }

    /// `None` if nothing about it is news.
    fn take(&mut self, mut opened: Opened) -> Option<Arc<Opened>> {
        let old = self.opened.clone();
        opened.renew_cache_if_due().map(std::thread::spawn);
        let is_as_before = (opened.digest, opened.position, &opened.data.notes)
            == (old.digest, old.position, &old.data.notes)
            && opened.files == old.files
            && opened.has_waiting_line == old.has_waiting_line
            && !(opened.freshly_read && opened.cursor.source != old.cursor.source);
        self.opened = Arc::new(opened);
        (!is_as_before).then(|| self.opened.clone())
    }

    /// Does now what the first change would otherwise have to, before its columns and links can be shown.
    pub fn prepare_view(&mut self) {
        let Opened { data, view, cursor, .. } = &*self.opened;
        let is_lacking = view.is_none() && cursor.conventions.is_some();
        let Some(ledger) = data.transfer_ledger().filter(|_| is_lacking) else { return };
        let view = self.opened.running_view(ledger);
        view.of(data, ledger.clone(), ledger.transfer_count(), data.labels.clone()).prepare_view();
        Arc::make_mut(&mut self.opened).view = Some(view);
    }

    fn poll_files(&mut self, progress: &Progress) -> Result<Option<Opened>> {
        let stamp = || SourceStamp::take(&self.opened.origin, &self.opened.options).unwrap_or_default();
        let files = stamp();
        let has_waited = self.opened.has_waiting_line() && Instant::now() >= self.due;
        let is_as_read = files == self.opened.files && self.unreadable.is_none();
        let is_check_due =
            self.opened.has_unchecked_rows && self.unreadable.is_none() && Instant::now() >= self.check_due;
        if (is_as_read || self.unreadable.as_ref() == Some(&files)) && !has_waited && !is_check_due {
            return Ok(None);
        }
        if !files.has_only_grown_from(&self.opened.files) {
            wait_until_settled(stamp);
        }
        let began = Instant::now();
        self.due = began + LINE_WAIT;
        let next = self.open_anew(if is_check_due { Look::AsDue } else { Look::Recent }, progress);
        if is_check_due {
            self.check_due = Instant::now() + began.elapsed().mul_f64(REST_AFTER_CHECK).min(LONGEST_REST);
        }
        self.unreadable = next.is_err().then_some(files);
        next.map(Some)
    }

    fn poll_database(&mut self, database: &Database, progress: &Progress) -> Result<Option<Opened>> {
        if let Some(thread) = self.check.take_if(|thread| thread.is_finished()) {
            self.check_due = Instant::now() + SERVER_PAUSE;
            let check = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            self.check_due += Duration::from_secs_f64(REST_AFTER_CHECK * check.seconds);
            return self.open_anew(Look::Checked(&check), progress).map(Some);
        } else if Instant::now() < self.due {
            return Ok(None);
        }
        let began = Instant::now();
        let next = self.look(database, progress);
        // One slow answer, or none, is more likely a lock than a heavy query, and earns no long pause.
        let took = if next.is_ok() { began.elapsed() } else { Duration::ZERO };
        let least = if database.file().is_some() && next.is_ok() { FILE_PAUSE } else { SERVER_PAUSE };
        self.due = Instant::now() + least.max(4 * took.min(self.last_look));
        self.last_look = took;
        next
    }

    fn look(&mut self, database: &Database, progress: &Progress) -> Result<Option<Opened>> {
        let mark = database::write_mark(database, progress)?;
        self.start_check_if_due(database, mark.as_ref());
        // A query's rows can change with the clock alone.
        let is_unwritten = |(last, time): &(String, Instant)| {
            Some(last) == mark.as_ref() && time.elapsed().as_secs() < LONGEST_UNCHECKED.unsigned_abs()
        };
        let files = SourceStamp::take(&self.opened.origin, &self.opened.options)?;
        if self.looked.as_ref().is_some_and(is_unwritten) && files == self.opened.files {
            return Ok(None);
        }
        let opened = self.open_anew(Look::Recent, progress)?;
        self.looked = mark.map(|mark| (mark, Instant::now()));
        Ok(Some(opened))
    }

    fn start_check_if_due(&mut self, database: &Database, mark: Option<&String>) {
        let cursor = &self.opened.cursor;
        let Some(table) = cursor.table.as_ref().filter(|_| cursor.conventions.is_some()) else { return };
        let is_overdue = chrono::Utc::now().timestamp() - table.checked >= LONGEST_UNCHECKED;
        let may_differ = mark.is_none() || mark != table.mark.as_ref() || !table.has_digests() || is_overdue;
        if may_differ && self.check.is_none() && Instant::now() >= self.check_due {
            let (table, database) =
                (table.clone(), database.ledger(self.opened.options.mapping.ledger.as_ref()));
            self.check = Some(std::thread::spawn(move || table.check(&database, &Progress::hidden())));
        }
    }

    fn open_anew(&self, look: Look, progress: &Progress) -> Result<Opened> {
        if let Some(opened) = self.opened.caught_up(look, progress)? {
            return Ok(opened);
        }
        let Opened { workspace, options, .. } = &*self.opened;
        let mut opened = self.opened.read_again(progress)?;
        if opened.has_open_doubts {
            opened.options.mapping = options.mapping.clone();
        }
        // What someone else has said about the data meanwhile stands.
        if workspace
            .settings()
            .is_ok_and(|stored| without_files(&stored.mapping) == without_files(&options.mapping))
        {
            opened.remember()?;
        }
        Ok(opened)
    }
}

fn wait_until_settled(stamp: impl Fn() -> SourceStamp) {
    for _ in 0..SETTLING_TRIES {
        let before = stamp();
        std::thread::sleep(SETTLING);
        if stamp() == before {
            return;
        }
    }
}
