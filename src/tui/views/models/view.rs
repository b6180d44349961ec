//! The Models view's keys and layout.

use anyhow::Result;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::choice::RunChoice;
use super::disputes::Disputes;
use super::{charts, drift, figures, savings, shared_rows, table};
use crate::investigate::Investigation;
use crate::investigate::disagreement::scores_of;
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::jobs::Jobs;
use crate::tui::message::{Edit, Message};
use crate::tui::runs::RunInfo;
use crate::tui::selection::with;
use crate::tui::theme::FAINT;
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;
use crate::workspace::policy::KeptThreshold;
use crate::workspace::{Run, RunState};

type Chart = fn(&RunChoice, &Context, &mut Canvas, Rect);

#[derive(Default)]
pub struct ModelsView {
    choice: RunChoice,
    /// The first chart on screen, once the user has chosen.
    chart: Option<usize>,
    /// While it is there, it has the keys and the place of the charts.
    disputes: Option<Disputes>,
}

impl ModelsView {
    fn charts(&self, cx: &Context) -> Vec<Chart> {
        let outcome = self.choice.selected(cx).and_then(RunInfo::outcome);
        if outcome.is_some_and(|outcome| outcome.measured_on_verdicts) {
            return vec![charts::training, drift::draw];
        }
        let mut all: Vec<Chart> = Vec::new();
        if cx.investigation.policy().review_cost().is_some() {
            all.push(savings::draw);
        }
        if self.choice.partner(cx).is_some() {
            all.push(shared_rows::draw);
        }
        all.extend([charts::precision_recall, charts::training, charts::seeds, charts::periods, drift::draw]);
        all
    }

    /// Drift comes first while the header warns of it.
    fn chart(&self, cx: &Context) -> usize {
        let warns = cx.drift.is_some_and(|drift| drift.warning().is_some());
        let last = self.charts(cx).len() - 1;
        self.chart.unwrap_or(if warns { last } else { 0 }).min(last)
    }

    fn set_threshold(&mut self, cx: &Context, info: &RunInfo, threshold: f32) -> Option<Message> {
        self.choice.thresholds.insert(info.run.id, threshold);
        (cx.investigation.scoring().run_id() == Some(info.run.id)).then_some(Message::SetThreshold(threshold))
    }

    fn select(&mut self, cx: &Context) {
        self.choice.selected = cx.runs.all.get(self.choice.cursor.at).map(|info| info.run.id);
    }

    fn follow_selected_run(&mut self, cx: &Context) {
        let wanted = self.choice.selected.or(cx.investigation.scoring().run_id());
        self.choice.cursor.at = cx.runs.all.iter().position(|info| Some(info.run.id) == wanted).unwrap_or(0);
        self.select(cx);
    }
}

impl Component for ModelsView {
    fn scopes(&self) -> Vec<Scope> {
        vec![if self.disputes.is_some() { Scope::Disputes } else { Scope::Models }]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        if let Some(disputes) = &mut self.disputes {
            if !matches!(action, Action::Cancel | Action::Point(Scope::Models, _)) {
                return disputes.act(action, &self.choice, cx);
            }
            self.disputes = None;
            return None;
        }
        if action == Action::NextPane {
            self.chart = Some((self.chart(cx) + 1) % self.charts(cx).len());
        }
        self.follow_selected_run(cx);
        let info = self.choice.selected(cx)?;
        let id = info.run.id;
        let now = self.choice.threshold(cx, info);
        let moved =
            |hundredths: f32| now.map(|now| (((now * 100.0).round() + hundredths) / 100.0).clamp(0.0, 1.0));
        match action {
            Action::Left => return self.set_threshold(cx, info, moved(-1.0)?),
            Action::Right => return self.set_threshold(cx, info, moved(1.0)?),
            Action::Leap(way) => return self.set_threshold(cx, info, moved(10.0 * f32::from(way))?),
            Action::Cancel => return self.set_threshold(cx, info, info.threshold()?),
            Action::KeepThreshold => {
                return Some(Message::Edit(Edit::KeepThreshold(KeptThreshold { run: id, score: now? })));
            }
            Action::Move(motion) => self.choice.cursor.go(motion, cx.runs.all.len()),
            Action::Point(_, Some(row)) if row != self.choice.cursor.at => self.choice.cursor.at = row,
            Action::Open | Action::Point(_, Some(_)) => return Some(Message::UseRun(info.run.clone(), now)),
            Action::Mark if !self.choice.marked.remove(&id) => _ = self.choice.marked.insert(id),
            Action::Compare => match Disputes::new(&self.choice, cx, info) {
                Ok(disputes) => self.disputes = Some(disputes),
                Err(reason) => return Some(Message::Warn(reason)),
            },
            Action::Resume if matches!(info.state, RunState::Interrupted | RunState::Failed(_)) => {
                return Some(Message::Resume(info.run.clone()));
            }
            Action::Resume => {
                return Some(Message::Say(format!(
                    "Run {id} is {}, so there is nothing to resume",
                    info.state.name()
                )));
            }
            _ => {}
        }
        self.select(cx);
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        self.follow_selected_run(cx);
        if let Some(disputes) = &mut self.disputes {
            return disputes.update(&self.choice, cx, jobs);
        }
        if let Some(info) = self.choice.selected(cx).filter(|info| info.threshold().is_some()) {
            let run = info.run.clone();
            self.choice.scores.want((run.id, cx.investigation.generation), jobs, || {
                with(cx.investigation, |investigation| scores_by_period(investigation, run))
            });
            shared_rows::update(&mut self.choice, cx, jobs, info);
            savings::update(&mut self.choice, cx, jobs, info);
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let table_height = (cx.runs.all.len().clamp(1, 100) as u16 + 3).min((area.height / 4).max(7));
        let [top, below] =
            Layout::vertical([Constraint::Length(table_height), Constraint::Fill(1)]).areas(area);
        table::draw(&self.choice, cx, canvas, top, self.disputes.is_none());
        if let Some(disputes) = &self.disputes {
            return disputes.draw(&self.choice, cx, canvas, below);
        }
        let Some(info) = self.choice.selected(cx) else {
            return match cx.drift.filter(|drift| drift.rows > 0) {
                Some(_) => drift::draw(&self.choice, cx, canvas, below),
                None => {
                    canvas.placeholder(below, "There are no runs yet. Start one in the Training view (4).")
                }
            };
        };
        let [left, right] = Layout::horizontal([Constraint::Length(38), Constraint::Fill(1)]).areas(below);
        figures::draw(&self.choice, cx, canvas, left, info);
        let places = if below.width >= 140 && below.height >= 28 {
            let halves = |area: Rect| Layout::horizontal([Constraint::Fill(1); 2]).areas::<2>(area);
            Layout::vertical([Constraint::Fill(1); 2]).areas::<2>(right).map(halves).concat()
        } else {
            vec![right]
        };
        let charts = self.charts(cx);
        for (chart, place) in charts.iter().cycle().skip(self.chart(cx)).take(charts.len()).zip(places) {
            chart(&self.choice, cx, canvas, place);
        }
        canvas.footnote(right, Line::styled(format!("tab {}/{}", self.chart(cx) + 1, charts.len()), FAINT));
    }
}

/// Each period's are sorted. Rows without a time come last.
fn scores_by_period(investigation: &Investigation, run: Run) -> Result<Vec<Vec<f32>>> {
    let scores = scores_of(investigation, run)?.values;
    let timeline = investigation.data().timeline.as_ref();
    let undated = timeline.map_or(0, |timeline| timeline.names.len());
    let mut periods = vec![Vec::new(); undated + 1];
    for (row, &score) in scores.iter().enumerate() {
        let period = timeline.map_or(0, |timeline| timeline.steps[row] as usize);
        periods[period.min(undated)].push(score);
    }
    periods.pop_if(|undated| undated.is_empty());
    periods.iter_mut().for_each(|scores| scores.sort_unstable_by(f32::total_cmp));
    Ok(periods)
}
