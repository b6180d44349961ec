//! Turns input into actions, and sends each action where it belongs.

use crossterm::event::{Event, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::state::{App, TerminalRequest};
use crate::investigate::Column;
use crate::tui::action::{Action, Motion, Scope, View};
use crate::tui::keys;
use crate::tui::message::{Message, PromptPurpose};
use crate::tui::overlays::menu::Menu;
use crate::tui::overlays::page::Page;
use crate::tui::overlays::prompt::Prompt;
use crate::tui::overlays::search::{SearchBox, SearchPurpose};
use crate::tui::overlays::{Overlay, OverlayResult};

impl App {
    /// A key about the selection waits while that is about to change, and so do all keys after it.
    pub fn handle(&mut self, event: Event) {
        let action = event.as_key_press_event().and_then(|key| keys::action_for(key, &self.scopes()));
        let must_wait = self.is_waiting()
            && (self.overlay.is_some()
                || self.background.owner.holds_keys()
                || action.is_some_and(Action::needs_selection));
        if matches!(event, Event::Key(_) | Event::Paste(_))
            && (must_wait || !self.input.typed_ahead.is_empty())
        {
            self.input.typed_ahead.push_back(event);
        } else {
            self.handle_now(event);
            self.take_in_choice();
        }
    }

    pub(super) fn handle_now(&mut self, event: Event) {
        if let Event::Mouse(mouse) = event {
            return self.handle_mouse(mouse);
        }
        let key = event.as_key_press_event();
        if key.is_some() {
            self.input.status = None;
            self.input.has_begun = true;
        }
        match (key.and_then(|key| keys::action_for(key, &self.scopes())), &mut self.overlay) {
            (Some(action), _) => self.act(action),
            (None, Some(overlay)) => {
                let message = overlay.edit(&event, &self.shared.context());
                message.into_iter().for_each(|message| self.carry_out(message));
            }
            (None, None) => {}
        }
    }

    fn handle_mouse(&mut self, mouse: MouseEvent) {
        let place = Position::new(mouse.column, mouse.row);
        let under = self
            .input
            .targets
            .borrow()
            .iter()
            .rfind(|(area, _)| area.contains(place))
            .map(|&(_, action)| action);
        let motion = match mouse.kind {
            MouseEventKind::ScrollDown => Motion::Down,
            MouseEventKind::ScrollUp => Motion::Up,
            MouseEventKind::Down(MouseButton::Left) if !self.is_waiting() => {
                self.input.status = None;
                self.input.has_begun = true;
                return under.into_iter().for_each(|action| self.act(action));
            }
            MouseEventKind::Up(MouseButton::Left) if self.view == View::Scores && self.overlay.is_none() => {
                if let Some(Action::Pick(place)) = under {
                    self.act(Action::DragTo(place));
                }
                return;
            }
            _ => return,
        };
        if let Some(Action::Point(pane, _)) = under {
            self.act(Action::Point(pane, None));
        }
        self.act(Action::Move(motion));
    }

    pub(super) fn open(&mut self, overlay: impl Overlay + 'static) {
        self.input.asked_after = Some(self.shared.investigation.verdict_index.last_number());
        self.overlay = Some(Box::new(overlay));
    }

    pub(super) fn conclude(&mut self, outcome: OverlayResult) {
        if matches!(outcome, OverlayResult::Close(_)) {
            self.overlay = None;
        }
        let (OverlayResult::Stay(message) | OverlayResult::Close(message)) = outcome;
        message.into_iter().for_each(|message| self.carry_out(message));
    }

    pub(super) fn act(&mut self, action: Action) {
        if let Some(overlay) = &mut self.overlay {
            let outcome = overlay.act(action, &self.shared.context());
            return self.conclude(outcome);
        }
        self.input.asked_after = None;
        let just_judged =
            self.input.just_judged.take_if(|_| !matches!(action, Action::Palette | Action::Help));
        let cx = &self.shared.context();
        match (action, self.view) {
            (Action::Show(view), _) => self.show(view),
            (Action::ShowPage(page), _) => {
                self.views.scores.wanted = page;
                self.show(View::Scores);
            }
            (Action::Quit, _) => self.input.has_quit = true,
            (Action::Suspend, _) => self.input.requests.push(TerminalRequest::Suspend),
            (Action::ToggleMouse, _) => self.toggle_mouse(),
            (Action::Retrain, _) => self.retrain(),
            (Action::Help, view) => self.open(Page::help(view, self.view_scopes(), cx)),
            (Action::About, _) => self.open(Page::about(&self.all_notes(), cx)),
            (Action::Palette, _) => self.open(Menu::palette(&self.view_scopes(), &self.saved_views)),
            (Action::GoTo, view @ (View::Graph | View::Scores)) => {
                self.open(SearchBox::new(SearchPurpose::Open(view)))
            }
            (Action::GoTo, _) => self.open(SearchBox::new(SearchPurpose::Open(View::Queue))),
            (Action::Filter, _) => {
                self.open(Prompt::new(PromptPurpose::Filter, &self.views.queue.query().filter.text))
            }
            (Action::SaveView, _) => self.open(Prompt::new(PromptPurpose::SaveView, "")),
            (Action::SavedViews, _) if self.saved_views.is_empty() => {
                self.say("No view is saved yet; m saves this one")
            }
            (Action::SavedViews, _) => self.open(Menu::saved_views(&self.saved_views)),
            (Action::ChooseColumns, _) => self.open(Menu::column_ticks(&self.views.queue.columns(cx), cx)),
            (Action::Sort, View::Queue) => {
                let sort_by = |column| Message::Act(Action::SortBy(column));
                self.open(Menu::of_columns("Sort by", &Column::all(cx.investigation), cx, sort_by))
            }
            _ => {
                let is_handled =
                    self.view_scopes().contains(&Scope::Alert) && self.act_on_alert(action, just_judged);
                if is_handled {
                    return;
                }
                let message = self.views.get_mut(self.view).act(action, &self.shared.context());
                message.into_iter().for_each(|message| self.carry_out(message));
            }
        }
    }

    fn toggle_mouse(&mut self) {
        self.launch.mouse = !self.launch.mouse;
        self.input.requests.push(TerminalRequest::Mouse(self.launch.mouse));
        self.say(match self.launch.mouse {
            true => "The mouse now controls txlens",
            false => "The mouse now selects text in the terminal; M takes it back",
        });
    }
}
