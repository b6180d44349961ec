//! What a component asks of the app.

use super::action::{Action, View};
use crate::data::{AccountId, TransferId};
use crate::graph::Node;
use crate::investigate::Column;
use crate::session::Change;
use crate::workspace::Run;
use crate::workspace::inbox::SavedView;
use crate::workspace::record::Job;

#[derive(Clone)]
pub enum Message {
    Say(String),
    Warn(String),
    /// As if its key had been pressed.
    Act(Action),
    Show(View),
    /// Selects a node in such a way that Back returns.
    Visit(Node),
    /// The same, and shows it in this view.
    VisitIn(View, Node),
    /// With a transfer to mark.
    OpenAccount(AccountId, Option<TransferId>),
    /// Selects the account too, where accounts are scored.
    VisitAccount(AccountId),
    ShowPathTo(Node),
    SetFilter(String),
    /// Lists all rows that pass this filter.
    ListRows(String),
    ToggleColumn(Column),
    ShowDistribution(Column),
    OpenView(SavedView),
    SaveView(String),
    DeleteView(String),
    Record(Vec<Node>, Change),
    WriteReport(Node, std::path::PathBuf),
    Export(std::path::PathBuf),
    Train(Job),
    Resume(Run),
    StopTraining,
    /// With the threshold that the user has moved it to.
    UseRun(Run, Option<f32>),
    SetThreshold(f32),
}
