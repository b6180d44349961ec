//! The one table of keys. Dispatch, the hint bar, the help and `docs/keys.md` all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::{Action, Axis, Motion, Scope, ScoresPage, View};
use crate::workspace::screening::ListKind;
use crate::workspace::verdicts::Verdict;

pub struct Binding {
    pub scope: Scope,
    /// Separated by spaces.
    pub keys: &'static str,
    pub action: Action,
    /// A word for the hint bar, or nothing.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(
    scope: Scope,
    keys: &'static str,
    action: Action,
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { scope, keys, action, hint, help }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use {Action as A, Motion as M, Scope::*};
    &[
        bind(Rows, "enter", A::Open, "open", "Open the account, or the graph where there is no ledger"),
        bind(Rows, "o O", A::ShowMembers, "members", "Show the row's members, and what shares their ring or their entities"),
        bind(Rows, "space", A::Mark, "", "Mark the row, so that one verdict covers several"),
        bind(Rows, "e", A::Unfold, "", "Unfold this row's alerts, or fold them again"),
        bind(Details, "enter", A::Open, "go there", "Move to the neighbour, or open the account, under the cursor"),
        bind(Queue, "/", A::Filter, "filter", "Filter, as in amount > 500 and time >= today"),
        bind(Queue, "right l", A::Right, "details", "Next tab of the details"),
        bind(Queue, "left h", A::Left, "", "Previous tab of the details"),
        bind(Queue, "tab", A::NextPane, "", "Switch between the list and the details"),
        bind(Queue, "r", A::RawValues, "", "Show reasons as raw values, or as sentences"),
        bind(Queue, "%", A::Sample, "", "Put random rows from below the threshold into the queue, to learn what is missed"),
        bind(Queue, "$", A::RankByMoney, "", "Rank by expected loss or money at stake, or by score"),
        bind(Queue, "s", A::Sort, "", "Sort by any column"),
        bind(Queue, "S", A::Reverse, "", "Reverse the order"),
        bind(Queue, "K", A::ToggleKnown, "", "Show or hide the known flags: those with a label or a verdict"),
        bind(Queue, "a", A::ToggleAll, "", "Show all rows, or only the open alerts"),
        bind(Queue, "F", A::NextFolding, "", "Fold alerts by ring, by sender, by receiver, or not at all"),
        bind(Queue, "C", A::ChooseColumns, "", "Choose the columns"),
        bind(Queue, "m", A::SaveView, "", "Save the filter, order and columns as a view"),
        bind(Queue, "'", A::SavedViews, "", "Open a saved view"),
        bind(Queue, "L", A::ReviewNext, "", "Order by what is most useful to review next"),
        bind(Queue, "esc", A::Cancel, "", "End the what-if; or else clear the marks; or else clear the filter"),
        bind(Tree, "right l space", A::Right, "expand", "Expand, or go to the first child"),
        bind(Tree, "left h", A::Left, "", "Collapse, or go to the parent"),
        bind(Tree, "e", A::ExpandAll, "", "Expand the whole tree (on a ledger, by one level), or collapse it"),
        bind(Drawing, "left h", A::Left, "", "Move left"),
        bind(Drawing, "right l", A::Right, "", "Move right"),
        bind(Graph, "enter", A::Open, "go there", "Make this node the centre, open the centre's sheet, or show more of the folded ones"),
        bind(Graph, "tab", A::NextPane, "tree/drawing", "Switch between the tree and the drawing"),
        bind(Graph, "m", A::Mark, "mark", "Mark the node; two marks show how they are connected"),
        bind(Graph, "o", A::ShowInQueue, "rows", "List this entity's rows in the queue, or show this row there"),
        bind(Graph, "/", A::ChoosePeriod, "period", "Narrow a ledger to a period"),
        bind(Graph, "K", A::ChooseKinds, "kinds", "Hide or show a kind of entity"),
        bind(Graph, "d", A::TurnAround, "", "Follow the links downstream or upstream; on a ledger, also both ways"),
        bind(Graph, "+ =", A::Hops(1), "hops", "Widen the drawing by a hop"),
        bind(Graph, "-", A::Hops(-1), "", "Narrow the drawing by a hop"),
        bind(Graph, "r", A::NextRelation, "", "Show one relation or kind at a time"),
        bind(Graph, "esc", A::Cancel, "", "End the what-if; or else clear the marks; or else return to the queue"),
        bind(Account, "enter", A::Open, "open", "Open the party or the entity under the cursor"),
        bind(Account, "tab", A::NextPane, "switch", "Go to the next table, or to the top, where a verdict is on the entity itself"),
        bind(Account, "l", A::ListInQueue, "list", "List its transfers in the queue, or their senders where accounts are scored"),
        bind(Account, "s", A::Sort, "sort", "Sort the statement by time, amount, counterparty or score"),
        bind(Account, "S", A::Reverse, "", "Reverse the order"),
        bind(Account, "o", A::ShowInQueue, "why", "Show this transfer or account in the queue, with its reasons"),
        bind(Account, "esc", A::Cancel, "back", "Return to where you came from"),
        bind(Funds, "enter", A::Open, "open branch", "Open or close the branch or the service, or find a resting place in the flow"),
        bind(Funds, "right l", A::Right, "", "Open the branch"),
        bind(Funds, "left h", A::Left, "", "Close the branch, or go to its parent"),
        bind(Funds, "tab", A::NextPane, "flow/places", "Switch between the flow and the resting places"),
        bind(Funds, "@", A::AddToCase, "to case", "Add this trace, and the accounts on the route to the cursor, to a case"),
        bind(Funds, "A", A::OpenSender, "account", "Open the account under the cursor"),
        bind(Funds, "W", A::FollowFunds, "", "Follow the funds of the account under the cursor"),
        bind(Funds, "S", A::AddSources, "sources", "Follow more sources with these: an id, a name with *, or @FILE"),
        bind(Funds, "/", A::ChoosePeriod, "period", "Follow the money within a period"),
        bind(Funds, "d", A::TurnAround, "back/forth", "Follow the money back to its sources, or forwards"),
        bind(Funds, "m", A::NextMethod, "method", "Switch the tracing method between fifo and proportional"),
        bind(Funds, "r", A::NextRelation, "", "Next currency"),
        bind(Funds, "y", A::Copy, "", "Copy the id"),
        bind(Funds, "esc [ backspace", A::Cancel, "back", "Return"),
        bind(Patterns, "enter", A::Open, "in queue", "List the finding's rows in the queue"),
        bind(Patterns, "A", A::OpenSender, "account", "Open its central account"),
        bind(Patterns, "W", A::FollowFunds, "funds", "Follow the finding's money"),
        bind(Patterns, "@", A::AddToCase, "to case", "Add the finding and its accounts to a case"),
        bind(Patterns, "right l", A::Right, "kind", "Show only the next kind of pattern"),
        bind(Patterns, "left h", A::Left, "", "Show only the previous kind"),
        bind(Patterns, "x", A::ToggleKind, "on/off", "Turn the listed kind, or the finding's, off or on for everyone"),
        bind(Patterns, "$", A::SetLimits, "limits", "Set the reporting limits under which structuring is sought"),
        bind(Patterns, "esc", A::Cancel, "queue", "Return to the queue"),
        bind(Screening, "enter", A::Open, "hits", "List the hits in the queue, or open the account"),
        bind(Screening, "r", A::AddList(ListKind::Risk), "add risks", "Add a list of risky accounts, entities or names"),
        bind(Screening, "s", A::AddList(ListKind::Service), "add services", "Add a list of services"),
        bind(Screening, "m", A::AddList(ListKind::Mixer), "", "Add a list of mixers"),
        bind(Screening, "b", A::AddList(ListKind::Bridge), "", "Add a list of bridges"),
        bind(Screening, "n", A::AddRule, "new rule", "Try a rule on the history, and save it"),
        bind(Screening, "d", A::Delete, "remove", "Remove the list or the rule"),
        bind(Screening, "esc", A::Cancel, "queue", "Return to the queue"),
        bind(Cases, "enter", A::Open, "open", "Go to the case's items, or open the item"),
        bind(Cases, "tab", A::NextPane, "", "Switch between the cases and the items"),
        bind(Cases, "w", A::Report, "report", "Write the case's report"),
        bind(Cases, "x", A::ReportForService, "for exchange", "Write the pages for one exchange or bank that the money reached"),
        bind(Cases, "E", A::EditNarrative, "narrative", "Edit the report's narrative in $EDITOR"),
        bind(Cases, "S", A::AddSources, "", "Add traces of the money of an id, a name with *, or @FILE"),
        bind(Cases, "/", A::ChoosePeriod, "", "Limit the case to a period"),
        bind(Cases, "V", A::GatherVictims, "victims", "Add the payers of this account (or the case's first) as victims"),
        bind(Cases, "v", A::ToggleVictim, "", "Mark or unmark this account as a victim"),
        bind(Cases, "n", A::Note, "note", "Write a note"),
        bind(Cases, "e", A::NoteInEditor, "editor", "Write a note in $EDITOR"),
        bind(Cases, "s", A::SetStatus, "status", "Set the status"),
        bind(Cases, "a", A::Assign, "assign", "Assign the case"),
        bind(Cases, "t", A::Rename, "", "Give it another title"),
        bind(Cases, "W", A::FollowFunds, "", "Follow the case's money, or the item's"),
        bind(Cases, "d", A::Delete, "remove", "Remove the item from the case"),
        bind(Cases, "N", A::NewCase, "new", "Open a new case"),
        bind(Cases, "esc", A::Cancel, "", "Return to the cases, or to the queue"),
        bind(Alert, "f", A::Judge(Verdict::Fraud), "fraud", "Verdict: fraud, and move on"),
        bind(Alert, "c", A::Judge(Verdict::Clear), "clear", "Verdict: clear, and move on"),
        bind(Alert, "x", A::Judge(Verdict::Unsure), "", "Verdict: unsure, and move on"),
        bind(Alert, "v", A::Judge(Verdict::Victim), "", "Verdict: victim, and move on"),
        bind(Alert, "b", A::Judge(Verdict::Service), "", "Verdict: service, such as an exchange, and move on"),
        bind(Alert, "z", A::Snooze, "", "Snooze until a date"),
        bind(Alert, "n", A::Note, "note", "Write a note on this row, or on the one that was just judged"),
        bind(Alert, "u", A::Undo, "undo", "Undo the last verdict or note"),
        bind(Alert, "< A", A::OpenSender, "", "Open the account, or a transfer's sender"),
        bind(Alert, ">", A::OpenReceiver, "", "Open a transfer's receiver"),
        bind(Alert, "W", A::FollowFunds, "funds", "Follow the funds to where they came to rest"),
        bind(Alert, "@", A::AddToCase, "to case", "Add to a case"),
        bind(Alert, "t", A::Trace, "", "Trace to known fraud"),
        bind(Alert, "p", A::PathTo, "", "Find the shortest path to another id"),
        bind(Alert, "H", A::HideLink, "", "What if: hide the link under the cursor"),
        bind(Alert, "X", A::HideNode, "", "What if: hide the neighbour under the cursor"),
        bind(Alert, "w", A::Report, "", "Write an HTML report on this row"),
        bind(Alert, "E", A::Export, "", "Export the queue (CSV, JSON) or the graph (GraphML)"),
        bind(Alert, "y", A::Copy, "", "Copy the id"),
        bind(Alert, "[ backspace", A::Back, "", "Back to where you came from"),
        bind(Alert, "]", A::Forward, "", "Forward again"),
        bind(Scores, "tab", A::NextPane, "page", "Next page"),
        bind(Histogram, "right l", A::Right, "bin", "Next bin"),
        bind(Histogram, "left h", A::Left, "", "Previous bin"),
        bind(Histogram, "L shift-right", A::Leap(1), "", "Next bin that holds fraud"),
        bind(Histogram, "H shift-left", A::Leap(-1), "", "Previous bin that holds fraud"),
        bind(Histogram, "enter", A::Open, "list", "List the bin's rows in the queue"),
        bind(Histogram, "a", A::ToggleAll, "all/held-out", "Show all rows, or only the held-out ones"),
        bind(Histogram, "/", A::ChooseColumn(Axis::X), "column", "Find a column"),
        bind(Histogram, "x", A::Log(Axis::X), "log values", "Linear or logarithmic values"),
        bind(Histogram, "y", A::Log(Axis::Y), "log counts", "Linear or logarithmic counts"),
        bind(Histogram, "s", A::Sort, "order", "List the columns by AUROC, or in the data's order"),
        bind(Scatter, "space", A::Mark, "corner", "Set one corner of a region here; the cursor is the other"),
        bind(Scatter, "enter", A::Open, "list", "List the region's rows in the queue"),
        bind(Scatter, "X /", A::ChooseColumn(Axis::X), "column →", "Choose the column that runs across"),
        bind(Scatter, "Y", A::ChooseColumn(Axis::Y), "column ↑", "Choose the column that runs up"),
        bind(Scatter, "a", A::ToggleAll, "all/held-out", "Show all rows, or only the held-out ones"),
        bind(Scatter, "x", A::Log(Axis::X), "log →", "A linear or logarithmic scale across"),
        bind(Scatter, "y", A::Log(Axis::Y), "log ↑", "A linear or logarithmic scale up"),
        bind(Scatter, "]", A::NextColumn(1), "next column", "Let the next column of the list run up"),
        bind(Scatter, "[", A::NextColumn(-1), "", "Let the previous column run up"),
        bind(Scatter, "right l", A::Right, "", "Move right"),
        bind(Scatter, "left h", A::Left, "", "Move left"),
        bind(Scatter, "L shift-right", A::Leap(1), "", "A long step right"),
        bind(Scatter, "H shift-left", A::Leap(-1), "", "A long step left"),
        bind(Scatter, "K", A::Move(M::PageUp), "", "A long step up"),
        bind(Scatter, "J", A::Move(M::PageDown), "", "A long step down"),
        bind(Scatter, "esc", A::Cancel, "", "Give up the region"),
        bind(Shapes, "d", A::TurnAround, "up/down", "Measure the trees downstream or upstream"),
        bind(Trees, "enter", A::Open, "graph", "Open this tree in the graph"),
        bind(Trees, "right l", A::Right, "", "Next tree"),
        bind(Trees, "left h", A::Left, "", "Previous tree"),
        bind(Trees, "n", A::Resample, "others", "Draw other samples"),
        bind(Trees, "d", A::TurnAround, "up/down", "Turn the trees downstream or upstream"),
        bind(Trees, "c", A::Compare, "compare", "Fill the page with this tree and the selection's, or return to the gallery"),
        bind(Trees, "space", A::Mark, "pin", "Compare the others with this tree, instead of with the selection's"),
        bind(Trees, "esc", A::Cancel, "", "Return to the queue"),
        bind(Training, "enter", A::Open, "start", "Start training"),
        bind(Training, "right l", A::Right, "change", "Next value of the setting"),
        bind(Training, "left h", A::Left, "", "Previous value of the setting"),
        bind(Training, "x", A::Stop, "stop", "Stop, keeping the best so far"),
        bind(Models, "enter", A::Open, "use", "Make this run the model in use"),
        bind(Models, "right l", A::Right, "threshold", "Raise the threshold"),
        bind(Models, "left h", A::Left, "", "Lower the threshold"),
        bind(Models, "L shift-right", A::Leap(1), "", "Raise the threshold by a long step"),
        bind(Models, "H shift-left", A::Leap(-1), "", "Lower the threshold by a long step"),
        bind(Models, "s", A::KeepThreshold, "keep", "Keep this threshold for the run, for commands and colleagues too"),
        bind(Models, "esc", A::Cancel, "", "Return to the run's own threshold"),
        bind(Models, "space", A::Mark, "mark", "Mark this run for comparison, which keeps its curves on the charts"),
        bind(Models, "d", A::Compare, "disagree", "List the rows on which this run and the marked one disagree most"),
        bind(Models, "tab", A::NextPane, "chart", "Next chart"),
        bind(Models, "r", A::Resume, "", "Resume an interrupted run"),
        bind(Disputes, "enter", A::Open, "open", "Show the row in the queue"),
        bind(Disputes, "a", A::ToggleAll, "all/held-out", "Compare all rows, or only those that both runs held out"),
        bind(Disputes, "esc d", A::Cancel, "runs", "Return to the runs"),
        bind(Prompt, "enter", A::Open, "accept", "Accept"),
        bind(Prompt, "esc ctrl-c", A::Cancel, "cancel", "Cancel"),
        bind(Prompt, "tab", A::Complete, "", "Complete a column's or a file's name, or move a note to the other row"),
        bind(Prompt, "ctrl-x", A::Delete, "", "Delete the saved view under the cursor"),
        bind(Prompt, "down", A::Move(M::Down), "", "Next choice"),
        bind(Prompt, "up", A::Move(M::Up), "", "Previous choice"),
        bind(Confirm, "enter y", A::Open, "yes", "Yes"),
        bind(Confirm, "esc n q ctrl-c", A::Cancel, "no", "No"),
        bind(Members, "enter y", A::Open, "yes", "Give the verdict to the ticked rows, or add them to a case"),
        bind(Members, "space", A::Mark, "in/out", "Take the row in or leave it out; on a heading, all its rows"),
        bind(Members, "s", A::MarkSender, "sender", "Take in or leave out all rows of this sender"),
        bind(Members, "a", A::ToggleAll, "take in", "Take in the ring's other flags, and all that shares an entity among senders"),
        bind(Members, "f", A::Judge(Verdict::Fraud), "fraud", "Choose the verdict fraud"),
        bind(Members, "c", A::Judge(Verdict::Clear), "clear", "Choose the verdict clear"),
        bind(Members, "x", A::Judge(Verdict::Unsure), "", "Choose the verdict unsure"),
        bind(Members, "v", A::Judge(Verdict::Victim), "", "Choose the verdict victim"),
        bind(Members, "b", A::Judge(Verdict::Service), "", "Choose the verdict service"),
        bind(Members, "@", A::AddToCase, "case", "Choose to add them to a case"),
        bind(Members, "esc n q ctrl-c", A::Cancel, "no", "Close, and save nothing"),
        bind(Start, "enter right l", A::Open, "open", "Open the file or the entry, or look into the folder"),
        bind(Start, "left h backspace", A::Left, "", "Go to the folder above"),
        bind(Start, "q esc ctrl-c", A::Cancel, "quit", "Close the file browser, or quit"),
        bind(Roles, "enter", A::Open, "accept", "Accept the roles, and open the ledger"),
        bind(Roles, "space right", A::Mark, "change role", "Change the role of this column"),
        bind(Roles, "q esc ctrl-c", A::Cancel, "quit", "Quit, and save nothing"),
        bind(Popup, "enter", A::Open, "", "Choose, or close"),
        bind(Popup, "esc q ? i ctrl-c", A::Cancel, "close", "Close"),
        bind(Moving, "down j", A::Move(M::Down), "", "Down"),
        bind(Moving, "up k", A::Move(M::Up), "", "Up"),
        bind(Moving, "pagedown ctrl-d", A::Move(M::PageDown), "", "A page down"),
        bind(Moving, "pageup ctrl-u", A::Move(M::PageUp), "", "A page up"),
        bind(Moving, "home g", A::Move(M::First), "", "To the first"),
        bind(Moving, "end G", A::Move(M::Last), "", "To the last"),
        bind(Everywhere, "1", A::Show(View::Queue), "", "Queue"),
        bind(Everywhere, "2", A::Show(View::Graph), "", "Graph"),
        bind(Everywhere, "3", A::Show(View::Scores), "", "Scores"),
        bind(Everywhere, "4", A::Show(View::Training), "", "Training"),
        bind(Everywhere, "5", A::Show(View::Models), "", "Models"),
        bind(Everywhere, "6", A::Show(View::Cases), "", "Cases"),
        bind(Everywhere, "P", A::Show(View::Patterns), "", "Patterns of laundering"),
        bind(Everywhere, "!", A::Show(View::Screening), "", "Lists and rules"),
        bind(Everywhere, "T", A::ShowPage(ScoresPage::Trees), "", "Trees: the page of Scores with a gallery of fraud and honest BFS trees"),
        bind(Everywhere, ": #", A::GoTo, "find", "Find an account, a row or an entity by any part of it"),
        bind(Everywhere, "; ctrl-p", A::Palette, "commands", "Find a command by its words"),
        bind(Everywhere, "R", A::Retrain, "", "Train again, with your verdicts as labels"),
        bind(Everywhere, "i", A::About, "", "What was read, and how"),
        bind(Everywhere, "M", A::ToggleMouse, "", "Release the mouse to the terminal, or take it back"),
        bind(Everywhere, "ctrl-z", A::Suspend, "", "Suspend"),
        bind(Everywhere, "?", A::Help, "help", "What the terms on this screen mean, and all keys"),
        bind(Everywhere, "q ctrl-c", A::Quit, "", "Quit; training goes on"),
    ]
};

fn name_of(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "space".to_owned(),
        KeyCode::Char(character) => character.to_string(),
        KeyCode::BackTab => "tab".to_owned(),
        KeyCode::Left | KeyCode::Right if key.modifiers.contains(KeyModifiers::SHIFT) => {
            format!("shift-{:?}", key.code).to_lowercase()
        }
        other => format!("{other:?}").to_lowercase(),
    };
    match key.modifiers {
        held if held.contains(KeyModifiers::CONTROL) => format!("ctrl-{name}"),
        held if held.contains(KeyModifiers::ALT) => format!("alt-{name}"),
        _ => name,
    }
}

impl Scope {
    /// Its place in the hint bar. Verdicts come before the keys that only change what is shown.
    pub fn hint_rank(self) -> u8 {
        match self {
            Self::Queue | Self::Graph => 2,
            Self::Alert => 1,
            Self::Moving | Self::Everywhere => 3,
            _ => 0,
        }
    }
}

/// The bindings of these scopes, in their order.
pub fn of(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|&scope| BINDINGS.iter().filter(move |binding| binding.scope == scope))
}

pub fn action_for(key: KeyEvent, scopes: &[Scope]) -> Option<Action> {
    let name = name_of(key);
    of(scopes).find(|binding| binding.keys.split(' ').any(|own| own == name)).map(|binding| binding.action)
}

impl Binding {
    /// The first key, as the hint bar shows it.
    pub fn short_key(&self, ascii: bool) -> &'static str {
        match self.keys.split(' ').next().unwrap_or_default() {
            "enter" if !ascii => "↵",
            "right" => "←→",
            "+" => "+-",
            key => key,
        }
    }
}

/// The reference in `docs/keys.md`.
pub fn markdown() -> String {
    let row = |binding: &Binding| format!("| `{}` | {} |\n", binding.keys.replace(' ', "` `"), binding.help);
    let section = |bindings: &[Binding]| {
        format!(
            "\n### {}\n\n| Keys | Action |\n|---|---|\n{}",
            bindings[0].scope.title(),
            bindings.iter().map(row).collect::<String>()
        )
    };
    BINDINGS.chunk_by(|a, b| a.scope == b.scope).map(section).collect()
}
