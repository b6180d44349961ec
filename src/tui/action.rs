//! What the user can ask for, and where.

use crate::workspace::screening::ListKind;
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Queue,
    Graph,
    Scores,
    Training,
    Models,
    Cases,
    Account,
    Funds,
    Patterns,
    Screening,
}

impl View {
    pub fn title(self) -> &'static str {
        match self {
            Self::Queue => "Queue",
            Self::Graph => "Graph",
            Self::Scores => "Scores",
            Self::Training => "Training",
            Self::Models => "Models",
            Self::Cases => "Cases",
            Self::Account => "Account",
            Self::Funds => "Funds",
            Self::Patterns => "Patterns",
            Self::Screening => "Lists",
        }
    }

    /// Those that have a tab and a number.
    pub const NUMBERED: [Self; 6] =
        [Self::Queue, Self::Graph, Self::Scores, Self::Training, Self::Models, Self::Cases];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoresPage {
    Histogram,
    Scatter,
    Shapes,
    Trees,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
}

/// Where a key applies. A pane that can have the focus is one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Prompt,
    Confirm,
    Members,
    Start,
    Roles,
    Popup,
    Rows,
    Details,
    Tree,
    Drawing,
    Queue,
    Graph,
    Scores,
    Histogram,
    Scatter,
    Shapes,
    Trees,
    Training,
    Models,
    Disputes,
    Account,
    Funds,
    Patterns,
    Screening,
    Cases,
    Alert,
    Moving,
    Everywhere,
}

impl Scope {
    pub fn title(self) -> &'static str {
        match self {
            Self::Prompt => "While typing",
            Self::Confirm => "When asked",
            Self::Members => "Among the members of a row",
            Self::Start => "Choosing data",
            Self::Account => "The sheet of an account or another entity",
            Self::Funds => "Funds",
            Self::Patterns => "Patterns",
            Self::Screening => "Lists and rules",
            Self::Cases => "Cases",
            Self::Roles => "At a ledger's first opening",
            Self::Popup => "In a popup",
            Self::Rows => "Queue: the list",
            Self::Details => "Queue: the details",
            Self::Tree => "Graph: the tree",
            Self::Drawing => "Graph: the drawing",
            Self::Queue => "Queue",
            Self::Graph => "Graph",
            Self::Scores => "Scores",
            Self::Histogram => "Scores: the histogram",
            Self::Scatter => "Scores: the scatter plot",
            Self::Shapes => "Scores: the shapes of trees",
            Self::Trees => "Scores: the trees",
            Self::Training => "Training",
            Self::Models => "Models",
            Self::Disputes => "Models: where two runs disagree",
            Self::Alert => "Working an alert, in Queue, Graph and Account",
            Self::Moving => "Moving",
            Self::Everywhere => "Everywhere",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Left,
    Right,
    /// A long step to the left or right.
    Leap(i8),
    Open,
    Cancel,
    NextPane,
    Show(View),
    Help,
    Palette,
    About,
    Quit,
    Suspend,
    ToggleMouse,
    Retrain,
    GoTo,
    Back,
    Forward,
    Judge(Verdict),
    Note,
    Snooze,
    OpenSender,
    OpenReceiver,
    ShowInQueue,
    ListInQueue,
    RawValues,
    Undo,
    Trace,
    PathTo,
    HideLink,
    HideNode,
    Report,
    Export,
    Copy,
    Filter,
    Complete,
    Sort,
    Reverse,
    ToggleKnown,
    ToggleAll,
    RankByMoney,
    KeepThreshold,
    Sample,
    Unfold,
    NextFolding,
    ChooseColumns,
    SaveView,
    SavedViews,
    Delete,
    Resample,
    FollowFunds,
    NextMethod,
    AddToCase,
    NewCase,
    Rename,
    SetStatus,
    Assign,
    NoteInEditor,
    EditNarrative,
    ReportForService,
    AddSources,
    SetLimits,
    ToggleKind,
    GatherVictims,
    ToggleVictim,
    AddList(ListKind),
    AddRule,
    ReviewNext,
    Mark,
    ShowMembers,
    MarkSender,
    TurnAround,
    ExpandAll,
    Hops(i8),
    NextRelation,
    ChooseKinds,
    ChoosePeriod,
    ShowPage(ScoresPage),
    /// Switches between a linear and a logarithmic scale.
    Log(Axis),
    ChooseColumn(Axis),
    Plot(Axis, crate::investigate::Column),
    NextColumn(i8),
    Compare,
    Stop,
    Resume,
    /// From the mouse: a row of a pane, or just the pane.
    Point(Scope, Option<usize>),
    /// From the mouse: a tab, a bin or a heading of the focused view.
    Pick(usize),
    /// From the mouse: where its button came up.
    DragTo(usize),
    SortBy(crate::investigate::Column),
}

impl Action {
    /// Whether it is about the selected row, and so must wait while the selection is about to change.
    pub fn needs_selection(self) -> bool {
        use Action::*;
        matches!(
            self,
            Move(_)
                | Left
                | Right
                | Open
                | Judge(_)
                | Note
                | Snooze
                | Mark
                | ShowMembers
                | ShowInQueue
                | ListInQueue
                | NextPane
                | Unfold
                | OpenSender
                | OpenReceiver
                | Report
                | Copy
                | PathTo
                | FollowFunds
                | AddToCase
        )
    }
}
