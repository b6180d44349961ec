//! The one table of keys. Dispatch, the hint bar, the help and `docs/keys.md` all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::{Action, Motion, Scope, View};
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
        bind(Rows, "enter", A::Open, "graph", "Open the selection in the graph"),
        bind(Rows, "space", A::Mark, "", "Mark the row, so that one verdict covers several"),
        bind(Details, "enter", A::Open, "go there", "Move to the neighbour under the cursor"),
        bind(Queue, "/", A::Filter, "filter", "Filter, as in score > 0.9 and verdict = none"),
        bind(Queue, "right l", A::Right, "details", "Next tab of the details"),
        bind(Queue, "left h", A::Left, "", "Previous tab of the details"),
        bind(Queue, "tab", A::NextPane, "", "Switch between the list and the details"),
        bind(Queue, "s", A::Sort, "sort", "Sort by any column"),
        bind(Queue, "S", A::Reverse, "", "Reverse the order"),
        bind(Queue, "a", A::ToggleAll, "all", "Show all rows, or only the flagged"),
        bind(Queue, "L", A::ReviewNext, "", "Order by what is most useful to review next"),
        bind(Queue, "o", A::GroupRings, "", "One row for each ring of linked flags"),
        bind(Queue, "O", A::MarkRing, "", "Mark the selection's whole ring"),
        bind(Queue, "esc", A::Cancel, "", "Clear what is hidden, then marks, then the filter"),
        bind(Tree, "right l space", A::Right, "expand", "Expand, or go to the first child"),
        bind(Tree, "left h", A::Left, "", "Collapse, or go to the parent"),
        bind(Tree, "e", A::ExpandAll, "", "Expand the whole tree, or collapse it"),
        bind(Flow, "left h", A::Left, "", "Move left"),
        bind(Flow, "right l", A::Right, "", "Move right"),
        bind(Graph, "enter", A::Open, "go there", "Move to this neighbour, or show more of a fold"),
        bind(Graph, "tab", A::NextPane, "tree/flow", "Switch between the tree and the flow"),
        bind(Graph, "d", A::TurnAround, "up/down", "Turn the tree downstream or upstream"),
        bind(Graph, "+ =", A::Hops(1), "hops", "Widen the flow by a hop"),
        bind(Graph, "-", A::Hops(-1), "", "Narrow the flow by a hop"),
        bind(Graph, "r", A::NextRelation, "", "Show one relation at a time"),
        bind(Graph, "esc", A::Cancel, "", "Clear what is hidden, or return to the queue"),
        bind(Case, "f", A::Judge(Verdict::Fraud), "fraud", "Verdict: fraud, and move on"),
        bind(Case, "c", A::Judge(Verdict::Clear), "clear", "Verdict: clear, and move on"),
        bind(Case, "x", A::Judge(Verdict::Unsure), "", "Verdict: unsure, and move on"),
        bind(Case, "n", A::Note, "note", "Write a note"),
        bind(Case, "u", A::Undo, "undo", "Undo the last verdict or note"),
        bind(Case, "t", A::Trace, "trace", "Trace to known fraud"),
        bind(Case, "p", A::PathTo, "", "Find the shortest path to another id"),
        bind(Case, "H", A::HideLink, "what if", "What if: hide the link under the cursor"),
        bind(Case, "X", A::HideNode, "", "What if: hide the neighbour under the cursor"),
        bind(Case, "w", A::Report, "report", "Write the case as an HTML report"),
        bind(Case, "E", A::Export, "", "Export the queue (CSV, JSON) or the graph (GraphML)"),
        bind(Case, "y", A::Copy, "", "Copy the id"),
        bind(Case, "[ backspace", A::Back, "back", "Back to where you came from"),
        bind(Case, "]", A::Forward, "", "Forward again"),
        bind(Scores, "right l", A::Right, "bin", "Next bin"),
        bind(Scores, "left h", A::Left, "", "Previous bin"),
        bind(Scores, "L shift-right", A::Leap(1), "", "Next bin that holds fraud"),
        bind(Scores, "H shift-left", A::Leap(-1), "", "Previous bin that holds fraud"),
        bind(Scores, "enter", A::Open, "list the bin", "List the bin's rows in the queue"),
        bind(Scores, "x", A::LogValues, "log values", "Linear or logarithmic values"),
        bind(Scores, "y", A::LogCounts, "log counts", "Linear or logarithmic counts"),
        bind(Scores, "/", A::Sort, "find", "Find a column"),
        bind(Training, "enter", A::Open, "start", "Start training"),
        bind(Training, "right l", A::Right, "change", "Next value of the setting"),
        bind(Training, "left h", A::Left, "", "Previous value of the setting"),
        bind(Training, "x", A::Stop, "stop", "Stop, keeping the best so far"),
        bind(Models, "enter", A::Open, "use", "Make this run the model in use"),
        bind(Models, "right l", A::Right, "threshold", "Raise the threshold"),
        bind(Models, "left h", A::Left, "", "Lower the threshold"),
        bind(Models, "L shift-right", A::Leap(1), "", "Raise the threshold by a long step"),
        bind(Models, "H shift-left", A::Leap(-1), "", "Lower the threshold by a long step"),
        bind(Models, "esc", A::Cancel, "", "Return to the run's own threshold"),
        bind(Models, "space", A::Mark, "compare", "Keep this run's curves on show"),
        bind(Models, "tab", A::NextPane, "next chart", "Next chart, where not all fit"),
        bind(Models, "r", A::Resume, "", "Resume an interrupted run"),
        bind(Prompt, "enter", A::Open, "accept", "Accept"),
        bind(Prompt, "esc ctrl-c", A::Cancel, "cancel", "Cancel"),
        bind(Prompt, "tab", A::Complete, "complete", "Complete a column's name"),
        bind(Prompt, "down", A::Move(M::Down), "", "Next choice"),
        bind(Prompt, "up", A::Move(M::Up), "", "Previous choice"),
        bind(Schema, "enter", A::Open, "accept", "Accept the roles, and open the ledger"),
        bind(Schema, "space right", A::Mark, "change role", "Change the role of this column"),
        bind(Schema, "q esc ctrl-c", A::Cancel, "quit", "Quit, and save nothing"),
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
        bind(Everywhere, ": #", A::GoTo, "", "Jump to an id"),
        bind(Everywhere, "R", A::Retrain, "retrain", "Train again, with your verdicts as labels"),
        bind(Everywhere, "i", A::About, "", "What was read, and how"),
        bind(Everywhere, "M", A::ToggleMouse, "", "Release the mouse to the terminal, or take it back"),
        bind(Everywhere, "ctrl-z", A::Suspend, "", "Suspend"),
        bind(Everywhere, "?", A::Help, "help", "This help"),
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
