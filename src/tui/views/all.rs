//! One of each view.

use super::account::AccountView;
use super::cases::CasesView;
use super::component::Component;
use super::funds::FundsView;
use super::graph::GraphView;
use super::models::ModelsView;
use super::patterns::PatternsView;
use super::queue::QueueView;
use super::scores::ScoresView;
use super::screening::ScreeningView;
use super::training::TrainingView;
use crate::investigate::Investigation;
use crate::session::Renumbering;
use crate::tui::action::View;
use crate::tui::launch::LaunchOptions;

pub struct Views {
    pub queue: QueueView,
    pub graph: GraphView,
    pub scores: ScoresView,
    pub training: TrainingView,
    pub account: AccountView,
    models: ModelsView,
    pub funds: FundsView,
    pub cases: CasesView,
    patterns: PatternsView,
    screening: ScreeningView,
}

impl Views {
    pub fn new(investigation: &Investigation, launch: &LaunchOptions) -> Self {
        Self {
            queue: QueueView::new(investigation),
            graph: GraphView::default(),
            scores: ScoresView::new(investigation),
            training: TrainingView::new(launch),
            account: AccountView::default(),
            models: ModelsView::default(),
            funds: FundsView::default(),
            cases: CasesView::default(),
            patterns: PatternsView::default(),
            screening: ScreeningView::default(),
        }
    }

    pub fn get(&self, view: View) -> &dyn Component {
        match view {
            View::Queue => &self.queue,
            View::Graph => &self.graph,
            View::Scores => &self.scores,
            View::Training => &self.training,
            View::Models => &self.models,
            View::Account => &self.account,
            View::Funds => &self.funds,
            View::Cases => &self.cases,
            View::Patterns => &self.patterns,
            View::Screening => &self.screening,
        }
    }

    pub fn get_mut(&mut self, view: View) -> &mut dyn Component {
        match view {
            View::Queue => &mut self.queue,
            View::Graph => &mut self.graph,
            View::Scores => &mut self.scores,
            View::Training => &mut self.training,
            View::Models => &mut self.models,
            View::Account => &mut self.account,
            View::Funds => &mut self.funds,
            View::Cases => &mut self.cases,
            View::Patterns => &mut self.patterns,
            View::Screening => &mut self.screening,
        }
    }

    /// Carries the user's places over to data in which rows and columns may have other numbers.
    pub fn renumber(
        &mut self,
        renumbering: &Renumbering,
        old: &Investigation,
        new: &Investigation,
        has_subject: bool,
    ) {
        self.queue.renumber(renumbering, old, new, has_subject);
        if !renumbering.keeps_numbers() || old.data().relations.len() != new.data().relations.len() {
            self.graph.forget_nodes();
        }
        self.scores.renumber(renumbering, old, new);
        self.account.renumber(renumbering);
        self.funds.renumber(renumbering);
        self.patterns.renumber(renumbering);
        self.screening = ScreeningView::default();
        self.cases.forget_nodes();
    }
}
