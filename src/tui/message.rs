//! What a component asks of the app.

use super::action::{Action, View};
use crate::data::{AccountId, EntityValue, TransferId};
use crate::features::patterns::PatternSettings;
use crate::graph::Node;
use crate::investigate::Column;
use crate::investigate::funds::FundsRequest;
use crate::investigate::ledger_item::LedgerItem;
use crate::session::{NewList, VerdictChange};
use crate::tui::CaseText;
use crate::workspace::Run;
use crate::workspace::cases::{CaseChange, Evidence};
use crate::workspace::policy::KeptThreshold;
use crate::workspace::run_files::Job;
use crate::workspace::screening::ListKind;
use crate::workspace::verdicts::Target;
use crate::workspace::views::SavedView;

/// What a line of text is asked for.
#[derive(Clone)]
pub enum PromptPurpose {
    Filter,
    /// On the first of these. Tab moves it to the other, if there is one.
    Note(Vec<Vec<Target>>),
    /// For a verdict that clears these.
    Reason(Vec<Target>, VerdictChange),
    Snooze(Vec<Node>),
    SaveView,
    /// Of the graph.
    Period,
    Report(Node),
    Export,
    FundsPeriod(FundsRequest),
    /// More of them.
    FundsSources(FundsRequest),
    ReportingLimits,
    /// With what is to be done to it at once.
    NewCase(Vec<CaseChange>),
    CasePeriod(u32),
    CaseTraces(u32),
    CaseTitle(u32),
    CaseAssignee(u32),
    CaseNote(u32),
    /// Whole, or for this service.
    CaseReport(u32, Option<String>),
    List(ListKind),
    Rule,
}

/// A change of the cases, the lists, the rules, the policy or the sample.
#[derive(Clone)]
pub enum Edit {
    /// Of this case, or of a new one.
    Case(Option<u32>, Vec<CaseChange>),
    AddList(NewList),
    RemoveList(String),
    /// Replays it, and asks whether to save it.
    TryRule {
        name: String,
        filter: String,
    },
    AddRule {
        name: String,
        filter: String,
    },
    RemoveRule(String),
    PatternSettings(PatternSettings),
    KeepThreshold(KeptThreshold),
    /// Of so many rows.
    Sample(usize),
}

#[derive(Clone)]
pub enum Message {
    /// With the text that the line holds at first.
    Ask(PromptPurpose, String),
    Confirm(String, Box<Message>),
    Choose(&'static str, Vec<(String, Message)>),
    Edit(Edit),
    /// Asks which case.
    AddToCase(Vec<Evidence>),
    /// Asks which case too.
    ChangeSomeCase(Vec<CaseChange>),
    RunEditor(u32, CaseText),
    WriteCaseReport(u32, Option<String>, std::path::PathBuf),
    FollowFunds(FundsRequest),
    Copy(String),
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
    OpenEntity(EntityValue),
    /// Selects the account too, where accounts are scored.
    VisitAccount(AccountId),
    ShowPathTo(Node),
    SetFilter(String),
    /// As it was typed, and what that means. `None` is the whole history.
    SetPeriod(String, Option<std::ops::Range<f64>>),
    /// Lists all rows that pass this filter.
    ListRows(String),
    ToggleColumn(Column),
    OpenView(SavedView),
    SaveView(String),
    DeleteView(String),
    Record(Vec<Target>, VerdictChange),
    WriteReport(Node, std::path::PathBuf),
    Export(std::path::PathBuf),
    Train(Job),
    Resume(Run),
    StopTraining,
    /// With the threshold that the user has moved it to.
    UseRun(Run, Option<f32>),
    SetThreshold(f32),
}

impl Message {
    /// Forwards, and by the usual method.
    pub fn follow_funds(from: LedgerItem) -> Self {
        Self::FollowFunds(FundsRequest::new([from]))
    }
}
