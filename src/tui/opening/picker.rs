//! Walks through folders to a file or a folder of data.

use std::fs;
use std::path::{Path, PathBuf};

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::memory;
use crate::read::may_hold_data;
use crate::text::{cut, cut_middle, pad};
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG};
use crate::tui::widgets::Canvas;

pub struct Picker {
    folder: PathBuf,
    entries: Vec<PickerEntry>,
    cursor: Cursor,
}

enum PickerEntry {
    ThisFolder,
    Above,
    Folder(PathBuf),
    File(PathBuf, u64),
}

impl Picker {
    /// A folder that cannot be listed shows as empty.
    pub fn new(folder: PathBuf) -> Self {
        let mut paths: Vec<PathBuf> =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| !name_of(path).starts_with('.'));
        paths.sort_by_cached_key(|path| (!path.is_dir(), name_of(path).to_lowercase()));
        let entry = |path: PathBuf| match path.metadata().ok()? {
            about if about.is_dir() => Some(PickerEntry::Folder(path)),
            about => may_hold_data(name_of(&path).as_ref()).then_some(PickerEntry::File(path, about.len())),
        };
        let mut entries = vec![PickerEntry::ThisFolder, PickerEntry::Above];
        entries.extend(paths.into_iter().filter_map(entry));
        Self { folder, entries, cursor: Cursor::default() }
    }

    /// Gives the path once one is chosen.
    pub fn act(&mut self, action: Action) -> Option<PathBuf> {
        match (action, &self.entries[self.cursor.at]) {
            (Action::Move(motion), _) => self.cursor.go(motion, self.entries.len()),
            (Action::Left, _) | (Action::Open, PickerEntry::Above) => {
                let left = std::mem::replace(
                    self,
                    Self::new(self.folder.parent().unwrap_or(&self.folder).to_owned()),
                )
                .folder;
                let is_left =
                    |entry: &PickerEntry| matches!(entry, PickerEntry::Folder(path) if *path == left);
                self.cursor.at = self.entries.iter().position(is_left).unwrap_or(0);
            }
            (Action::Open, PickerEntry::Folder(path)) => *self = Self::new(path.clone()),
            (Action::Open, PickerEntry::File(path, _)) => return Some(path.clone()),
            (Action::Open, PickerEntry::ThisFolder) => return Some(self.folder.clone()),
            _ => {}
        }
        None
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let title = cut_middle(&self.folder.to_string_lossy(), usize::from(area.width).saturating_sub(6));
        let inner = canvas.panel(area, Line::styled(title, STRONG), None, true);
        let width = usize::from(inner.width).saturating_sub(10);
        canvas.list(inner, Scope::Start, &self.cursor, self.entries.len(), true, |index| {
            match &self.entries[index] {
                PickerEntry::ThisFolder => Line::styled("Open this folder as one data set", STRONG),
                PickerEntry::Above => Line::styled("../", ACCENT),
                PickerEntry::Folder(path) => Line::styled(cut(&name_of(path), width) + "/", ACCENT),
                PickerEntry::File(path, size) => Line::from(vec![
                    Span::styled(pad(&cut(&name_of(path), width), width), PLAIN),
                    Span::styled(format!("{:>10}", memory::show(*size as usize)), FAINT),
                ]),
            }
        });
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
