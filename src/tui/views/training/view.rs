//! The training view's keys and layout.

use ratatui::layout::{Constraint, Layout, Rect};
use strum::EnumMessage;

use super::form::Form;
use super::live;
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::launch::LaunchOptions;
use crate::tui::message::Message;
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;
use crate::workspace::run_files::Job;

pub struct TrainingView {
    form: Form,
}

impl TrainingView {
    pub fn new(launch: &LaunchOptions) -> Self {
        Self { form: Form::new(launch) }
    }

    pub fn job(&self) -> &Job {
        &self.form.job
    }
}

impl Component for TrainingView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Training]
    }

    fn act(&mut self, action: Action, _: &Context) -> Option<Message> {
        match action {
            Action::Open => return Some(Message::Train(self.job().clone())),
            Action::Stop => return Some(Message::StopTraining),
            _ => self.form.act(action),
        }
        None
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let form_width = if area.width < 110 { 27 } else { 36 };
        let [left, right] =
            Layout::horizontal([Constraint::Length(form_width), Constraint::Fill(1)]).areas(area);
        let about_model = self.job().recipe.model.get_documentation().unwrap_or_default();
        let notices = cx.runs.current().map(|info| &info.notices[..]).unwrap_or_default();
        self.form.draw(canvas, left, about_model, notices);
        live::draw(cx, canvas, right);
    }
}
