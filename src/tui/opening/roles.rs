//! The screen at a ledger's first opening: what each column was taken for, to accept or to change.

use crossterm::event::Event;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::label_delay::{DelayAnswer, DelayQuestion};
use crate::data::{Label, Note, Topic, TransferId};
use crate::features::entities;
use crate::read::names::same_name;
use crate::read::{ColumnPreview, NONE, OWN, ReadOptions, Setting};
use crate::text::{count, cut, pad, printable};
use crate::train::leaks::Leak;
use crate::train::overview;
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::keys;
use crate::tui::theme::{ACCENT, FAINT, HEADING, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, centred, note_lines};
use crate::workspace::Opened;

const SHOWN_TRANSFERS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum ColumnUse {
    Role(Setting),
    Feature,
    Entity,
    Later,
    /// Shown beside its row, and not learned from.
    Detail,
    Dropped,
}

const CHOICES: [(ColumnUse, &str); 15] = [
    (ColumnUse::Role(Setting::Sender), "who paid"),
    (ColumnUse::Role(Setting::Receiver), "who was paid"),
    (ColumnUse::Role(Setting::Amount), "how much"),
    (ColumnUse::Role(Setting::Time), "when"),
    (ColumnUse::Role(Setting::Label), "whether it was fraud"),
    (ColumnUse::Role(Setting::Id), "the transfer's own id"),
    (ColumnUse::Role(Setting::Currency), "what the amount is in"),
    (ColumnUse::Role(Setting::Status), "whether it failed"),
    (ColumnUse::Role(Setting::Direction), "whether money came or went"),
    (ColumnUse::Role(Setting::Fee), "what was paid on top"),
    (ColumnUse::Role(Setting::Balance), "what the account then held"),
    (ColumnUse::Feature, "models learn from it"),
    (ColumnUse::Entity, "it names a device or a card"),
    (ColumnUse::Later, "it is filled in afterwards"),
    (ColumnUse::Dropped, "it is not used at all"),
];

impl ColumnUse {
    fn name(self) -> String {
        match self {
            Self::Role(role) => role.name(),
            Self::Feature => "feature".to_owned(),
            Self::Entity => "entity".to_owned(),
            Self::Later => "later".to_owned(),
            Self::Detail => "shown".to_owned(),
            Self::Dropped => "left out".to_owned(),
        }
    }
}

pub enum RolesDecision {
    Accept,
    /// Read the data again under these.
    Change(Box<ReadOptions>),
    Quit,
}

pub struct RolesScreen {
    pub opened: Opened,
    /// What it was opened with. A change is one more edit of these, so that all that follows from it is proposed anew.
    request: ReadOptions,
    notes: Vec<Note>,
    /// The columns that training leaves out.
    leaks: Vec<Leak>,
    /// The columns that name things, and are no mere categories.
    entities: Vec<String>,
    /// Once the roles are accepted, if the label delay is still a guess.
    delay: Option<DelayQuestion>,
    pub cursor: Cursor,
    /// In the list of roles, while that is open.
    choice: Option<Cursor>,
    /// Why the last change was not made.
    pub problem: Option<String>,
}

impl RolesScreen {
    /// This takes a moment on a large ledger.
    pub fn new(opened: Opened, request: ReadOptions) -> Self {
        let leaks = overview::leaks(&opened);
        let notes = overview::notes_with(&opened, &leaks);
        let named = opened
            .data
            .ledger()
            .map(|ledger| entities::named(ledger, &opened.options.mapping, ledger.transfer_count()));
        let things = named.into_iter().flatten().filter(|named| named.is_wanted || !named.is_category());
        let entities = things.map(|named| named.entity.to_string()).collect();
        Self {
            opened,
            request,
            notes,
            leaks,
            entities,
            delay: None,
            cursor: Cursor::default(),
            choice: None,
            problem: None,
        }
    }

    /// Then it takes all keys, through [`Self::type_delay`].
    pub fn asks_for_delay(&self) -> bool {
        self.delay.is_some()
    }

    pub fn type_delay(&mut self, event: &Event) -> Option<RolesDecision> {
        let answer = self.delay.as_mut()?.handle(event)?;
        self.delay = None;
        match answer {
            DelayAnswer::Stated(delay) => self.opened.options.mapping.labels.delay = Some(delay),
            DelayAnswer::KeepGuess => {}
            DelayAnswer::Back => return None,
        }
        Some(RolesDecision::Accept)
    }

    fn leak_of(&self, column: &ColumnPreview) -> Option<&Leak> {
        self.leaks.iter().find(|leak| leak.column == column.name)
    }

    pub fn act(&mut self, action: Action) -> Option<RolesDecision> {
        self.problem = None;
        match (&mut self.choice, action) {
            (Some(choice), Action::Move(motion)) => choice.go(motion, CHOICES.len()),
            (Some(choice), Action::Open | Action::Mark) => {
                let chosen = CHOICES[choice.at].0;
                self.choice = None;
                return self.options_with(chosen).map(|options| RolesDecision::Change(Box::new(options)));
            }
            (Some(_), Action::Cancel) => self.choice = None,
            (None, Action::Move(motion)) => self.cursor.go(motion, self.opened.preview.len()),
            (None, Action::Mark) => {
                let now = self.use_of(&self.opened.preview[self.cursor.at]);
                let mut choice = Cursor::default();
                choice.at = CHOICES.iter().position(|(own, _)| *own == now).unwrap_or(0);
                self.choice = Some(choice);
            }
            (None, Action::Open) => {
                self.delay = DelayQuestion::about(&self.opened);
                return self.delay.is_none().then_some(RolesDecision::Accept);
            }
            (None, Action::Cancel) => return Some(RolesDecision::Quit),
            _ => {}
        }
        None
    }

    fn use_of(&self, column: &ColumnPreview) -> ColumnUse {
        let attributes = self.opened.data.ledger().map(|ledger| &ledger.attributes.numbers);
        let is_learned = match attributes {
            Some(numbers) => numbers
                .iter()
                .any(|own| own.name == column.name || own.source.category() == Some(&column.name)),
            None => self
                .opened
                .data
                .features
                .names
                .iter()
                .any(|name| name.split('=').next() == Some(&column.name)),
        };
        let mapping = &self.opened.options.mapping;
        match column.role {
            _ if mapping.dropped_as(&column.name, None).is_some() => ColumnUse::Dropped,
            Some(role) => ColumnUse::Role(role),
            None if mapping.later().iter().any(|name| same_name(name, &column.name)) => ColumnUse::Later,
            None if self.leak_of(column).is_some() => ColumnUse::Dropped,
            None if self.entities.contains(&column.name) => ColumnUse::Entity,
            None if is_learned => ColumnUse::Feature,
            None => ColumnUse::Detail,
        }
    }

    /// The options under which the column at the cursor has this use.
    fn options_with(&mut self, chosen: ColumnUse) -> Option<ReadOptions> {
        let column = &self.opened.preview[self.cursor.at];
        let is_party = |role: Setting| matches!(role, Setting::Sender | Setting::Receiver);
        let mut options = self.request.clone();
        let edits = &mut options.edits;
        match (column.role, chosen) {
            _ if self.use_of(column) == chosen => return None,
            (Some(old), ColumnUse::Role(new)) if is_party(old) && is_party(new) => {
                let other = self.opened.preview.iter().find(|other| other.role == Some(new));
                edits.set(old, other.map_or(OWN, |other| &other.name));
            }
            (
                Some(old @ (Setting::Sender | Setting::Receiver | Setting::Direction | Setting::Decimals)),
                _,
            ) => {
                self.problem = Some(format!("First make another column the {}.", old.name()));
                return None;
            }
            // A status still says which transfers have failed.
            (Some(Setting::Status), ColumnUse::Later) => {}
            (Some(old), _) => edits.set(old, NONE),
            (None, _) => {}
        }
        edits.forget_use_of(&column.name);
        edits.forget(Setting::Entity, &column.name);
        if chosen == ColumnUse::Entity && self.leak_of(column).is_some() {
            edits.set(Setting::Keep, &column.name);
        }
        let setting = match chosen {
            ColumnUse::Role(role) => role,
            ColumnUse::Entity => Setting::Entity,
            ColumnUse::Later => Setting::Later,
            ColumnUse::Dropped => Setting::Drop,
            ColumnUse::Feature | ColumnUse::Detail => Setting::Keep,
        };
        edits.set(setting, &column.name);
        Some(options)
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let summary = self.summary(usize::from(screen.width).saturating_sub(4));
        let summary_height = (summary.len() as u16 + 2).min(screen.height * 2 / 5);
        let columns_height = (self.opened.preview.len().min(200) as u16 + 3)
            .min(screen.height.saturating_sub(summary_height + 2));
        let heights = [
            Constraint::Length(1),
            Constraint::Length(columns_height),
            Constraint::Fill(1),
            Constraint::Length(1),
        ];
        let [header, columns, below, bar] = Layout::vertical(heights).areas(screen);
        let name = Span::styled(cut(&printable(&self.opened.data.name), 40), STRONG);
        canvas.line(
            header,
            Line::from(vec![
                Span::styled(" txlens ", HEADING),
                name,
                Span::raw(" · Is this ledger read right?"),
            ]),
        );
        self.draw_columns(canvas, columns);
        let inner = canvas.panel(below, Line::styled("With these roles, it holds", STRONG), None, false);
        canvas.lines(inner, summary);
        match &self.delay {
            Some(question) => {
                canvas.hints(bar, keys::of(&[Scope::Prompt]));
                question.draw(canvas, columns.union(below));
            }
            None => canvas.hints(bar, keys::of(&[Scope::Roles])),
        }
        if let Some(choice) = &self.choice {
            let title = format!("{} is", cut(&printable(&self.opened.preview[self.cursor.at].name), 30));
            let inner = canvas.overlay(
                centred(screen, 44, CHOICES.len() as u16 + 2),
                Line::styled(title, STRONG),
                Scope::Popup,
            );
            canvas.list(inner, Scope::Popup, choice, CHOICES.len(), true, |index| {
                let (own, meaning) = CHOICES[index];
                Line::from(vec![Span::styled(pad(&own.name(), 11), ACCENT), Span::styled(meaning, FAINT)])
            });
        }
    }

    fn draw_columns(&self, canvas: &mut Canvas, area: Rect) {
        let columns = &self.opened.preview;
        let inner = canvas.panel(area, Line::styled("Columns", STRONG), None, true);
        let name_width =
            columns.iter().map(|column| Span::raw(&column.name).width()).max().unwrap_or(0).clamp(6, 26) + 2;
        let cell_width = (usize::from(inner.width).saturating_sub(name_width + 11) / 4).clamp(12, 24);
        let heading = format!("{}{}the first rows", pad("column", name_width), pad("role", 11));
        let rows = canvas.lines(inner, [Line::styled(heading, FAINT)]);
        if columns.len() > rows.height.into() {
            canvas.footnote(area, Line::styled(format!("{}/{}", self.cursor.at + 1, columns.len()), FAINT));
        }
        canvas.list(rows, Scope::Roles, &self.cursor, columns.len(), self.choice.is_none(), |index| {
            let column = &columns[index];
            let own = self.use_of(column);
            let (role_style, style): (Style, Style) = if matches!(own, ColumnUse::Role(_)) {
                (ACCENT.patch(STRONG), PLAIN)
            } else {
                (FAINT, FAINT)
            };
            let cell = |text: &str, width: usize| pad(&cut(&printable(text), width - 2), width);
            let examples: String = column.examples.iter().map(|example| cell(example, cell_width)).collect();
            let cause = self.leak_of(column).map_or(String::new(), |leak| match own {
                ColumnUse::Role(_) => format!("not learned from: it {}  ", leak.cause),
                _ => format!("it {}  ", leak.cause),
            });
            Line::from(vec![
                Span::raw(cell(&column.name, name_width)),
                Span::styled(pad(&own.name(), 11), role_style),
                Span::styled(cause, WARNING),
                Span::styled(examples, style),
            ])
        });
    }

    fn summary(&self, width: usize) -> Vec<Line<'static>> {
        let data = &self.opened.data;
        let mut notes =
            Vec::from_iter(self.problem.iter().map(|problem| Note::notice("not changed", problem)));
        let is_wanted = |note: &&Note| {
            let is_summary = matches!(
                note.topic,
                Topic::Transfers | Topic::Total | Topic::Parties | Topic::Statement | Topic::Layout
            );
            !note.notice
                && (is_summary
                    || ["export", "status", "balance", "order", "legs"].contains(&note.topic.name()))
        };
        notes.extend(self.notes.iter().filter(is_wanted).cloned());
        let labels = [Label::FRAUD, Label::HONEST, Label::UNKNOWN]
            .map(|label| format!("{} {}", count(data.count(label)), label.name()));
        notes.push(Note::fact("labels", labels.join(", ")));
        if let Some(ledger) = data.ledger() {
            let range = ledger.time_range().filter(|_| ledger.times.is_some());
            let show =
                |(first, last)| format!("{} to {}", ledger.clock().show(first), ledger.clock().show(last));
            notes.push(Note::fact("time", range.map_or("none".to_owned(), show)));
        }
        notes.extend(self.notes.iter().filter(|note| note.notice).cloned());
        if let Some(ledger) = data.ledger() {
            let first = TransferId::range(ledger.transfer_count().min(SHOWN_TRANSFERS))
                .map(|transfer| ledger.describe(transfer));
            notes.push(Note::fact("first transfers", Vec::from_iter(first).join("\n")));
        }
        note_lines(notes, width)
    }
}
