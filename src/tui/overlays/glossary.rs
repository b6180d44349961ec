//! What the terms on each screen mean.

use crate::data::Dataset;
use crate::tui::action::View::{
    self, Account, Cases, Funds, Graph, Models, Patterns, Queue, Scores, Screening, Training,
};

#[derive(Clone, Copy, PartialEq)]
enum TermScope {
    Anywhere,
    OnLedgers,
    OnTransfers,
    /// On data that is no ledger.
    OnGraphs,
}

use TermScope::*;

#[rustfmt::skip]
const TERMS: &[(&[View], TermScope, &str, &str)] = &[
    (&[Queue], Anywhere, "open", "An alert that has no label and no verdict yet. It stays open even if a later score is lower."),
    (&[Queue], Anywhere, "● new", "Raised since your last visit."),
    (&[Queue, Graph, Scores, Account], Anywhere, "score", "The model's probability of fraud. From its threshold up, a row is flagged."),
    (&[Queue], OnLedgers, "at stake", "What a transfer moved, or the more of what an account received and what it sent."),
    (&[Queue], Anywhere, "×4", "Four alerts of one ring or one party, folded into one row. A verdict shows them first, and so does o."),
    (&[Queue, Graph, Account, Scores], Anywhere, "▲ ■ ○", "Known fraud, known honest, and unknown, by a label or a verdict."),
    (&[Queue], Anywhere, "Why", "What moved the score most. A long bar is a strong effect, towards fraud if it has fraud's colour and a +. A ! marks a list, a rule or a pattern."),
    (&[Queue, Scores, Models], Anywhere, "held out", "A labelled row that the model was measured on and did not learn from: split val or test."),
    (&[Queue], Anywhere, "victim, service", "Verdicts for one who was harmed, and for an exchange or a shop. Models learn both as honest."),
    (&[Queue, Graph], Anywhere, "exposure", "The share of the money, or of the links, that comes from or goes to known fraud, directly or through others."),
    (&[Queue, Graph], Anywhere, "ring", "Flags that share a finding, an account, or a device, card or mailbox that few others use, or between which much of their money moved."),
    (&[Queue], OnLedgers, "following", "New rows are read and scored as they arrive."),
    (&[Queue, Account], OnLedgers, "timeline", "Each bar is the largest transfer of its stretch of time. Fraud and flags have their colours, and ↑ marks the transfer at hand."),
    (&[Account], Anywhere, "usually", "The median amount."),
    (&[Graph, Scores], Anywhere, "BFS tree", "A breadth-first search tree: every node that can be reached from this one, drawn under the neighbour that reaches it first."),
    (&[Graph, Scores], Anywhere, "downstream", "The direction in which money moves, from sender to receiver. Upstream is the opposite."),
    (&[Graph, Scores], Anywhere, "branching", "The average number of children of a node in the tree, not counting nodes that have none."),
    (&[Graph], Anywhere, "+12 more", "The neighbours with least money, folded, with their total. Enter shows them."),
    (&[Graph], Anywhere, "+40 3!", "In the tree: 40 nodes lie below this one, and 3 of them are flagged."),
    (&[Queue, Graph], OnTransfers, "▲9 !3 +750", "Beside an entity in the graph: its known frauds, its open alerts, or the size of the crowd that shares it. 13● counts its senders."),
    (&[Graph], OnTransfers, "link", "Each transfer is linked to its sender's last receipts, its sender's previous payment and its receiver's previous receipt."),
    (&[Queue, Scores], OnGraphs, "bfs_size", "How many nodes lie downstream, with the node itself."),
    (&[Queue, Scores], OnGraphs, "clique", "The summed sizes of the largest fully linked groups that it is in."),
    (&[Queue, Scores], OnGraphs, "distance", "How far its features lie from those of its receivers."),
    (&[Queue, Scores], OnGraphs, "contrast", "How much more a node's features resemble those of a random neighbourhood than those of its own."),
    (&[Scores], Anywhere, "◆", "The selected row's value."),
    (&[Scores], Anywhere, "AUROC", "The chance that a fraud has a higher value than an honest row: .50 is no separation, and 1 is perfect. Beside ↓, it is the chance of a lower value. ~ means that it was measured on a sample."),
    (&[Scores], Anywhere, "△", "In the scatter plot: fraud is outnumbered here, but commoner than on the whole."),
    (&[Scores], Anywhere, "●", "Flagged, and without a label."),
    (&[Scores], Anywhere, "log", "A logarithmic axis, on which rare values stay visible beside common ones."),
    (&[Queue, Screening], Anywhere, "raised by", "What caused an alert: the model, a list, a rule or a pattern."),
    (&[Account, Screening], OnLedgers, "entity", "A thing that transfers name again and again: a party, a card, a device, a mailbox or an IP address."),
    (&[Funds, Graph, Screening], Anywhere, "◆ service", "An account that a list or a verdict marks as an exchange, a bank or a shop. Money is not followed through one."),
    (&[Funds], Anywhere, "fifo", "First in, first out: an account pays out its oldest receipts first. With the proportional method, each payment takes the same share of every receipt that it holds."),
    (&[Funds], Anywhere, "rests", "How much of the traced money an account still holds at the end of the data. When tracing backwards, how much started there."),
    (&[Funds], Anywhere, "joins", "More of the money reached this account by another route. Its onward payments are drawn under that route."),
    (&[Patterns], Anywhere, "surprise", "How unlikely a finding is to arise by chance in this ledger. Each extra point makes it about 2.7 times less likely. ● marks the findings that raise alerts."),
    (&[Patterns], Anywhere, "fan-in, fan-out", "Five or more strangers pay one account, or are paid by it, at once or at nearly one amount."),
    (&[Patterns], Anywhere, "gather-scatter", "A fan-in, and then a fan-out from the same account."),
    (&[Patterns], Anywhere, "scatter-gather", "Money leaves by three or more go-betweens, and meets again."),
    (&[Patterns], Anywhere, "peel chain", "At each account a small part is paid aside, and the rest goes on."),
    (&[Patterns], Anywhere, "pass-through", "An account sends on nearly all of a receipt within a day."),
    (&[Patterns], Anywhere, "structuring", "Three or more amounts just under a round limit."),
    (&[Screening], Anywhere, "rule", "A named filter whose rows get alerts. It can count and sum what a party sent or received in 1h, 1d, 7d or 30d."),
    (&[Cases], Anywhere, "victim", "An account whose payments are listed in the report, and whose own money is not traced."),
    (&[Cases], Anywhere, "joined alert", "An alert on a later transfer of one of the case's accounts."),
    (&[Training], Anywhere, "member", "One of the models that are blended into the model called auto. Each has its own charts, under its number and name."),
    (&[Training], Anywhere, "loss", "How wrong the model is. Where it rises on validation, the model has begun to memorise."),
    (&[Training], Anywhere, "second fit", "Once its figures are measured, a model is trained again with the held-out rows too."),
    (&[Training, Models], Anywhere, "AUPRC", "Precision averaged over all thresholds. 1 is perfect, and random guessing scores the share of rows that are fraud."),
    (&[Training, Models], Anywhere, "F1", "The harmonic mean of precision and recall at one threshold."),
    (&[Models], Anywhere, "precision", "The share of the flags that are fraud."),
    (&[Models], Anywhere, "recall", "The share of the fraud that is flagged."),
    (&[Models], Anywhere, "threshold", "The score from which a row is flagged. Moving it here lasts until the explorer closes."),
    (&[Models], Anywhere, "drift, PSI", "How far recent rows differ from those of training, as the population stability index. From 0.25 up, retrain with R."),
];

/// Each term with its meaning.
pub fn terms(view: View, data: &Dataset) -> impl Iterator<Item = (&'static str, &'static str)> {
    let applies = |place: TermScope| match place {
        Anywhere => true,
        OnLedgers => data.any_ledger().is_some(),
        OnTransfers => data.transfer_ledger().is_some(),
        OnGraphs => data.ledger().is_none() || view == Scores,
    };
    let shown = TERMS.iter().filter(|(views, place, ..)| views.contains(&view) && applies(*place));
    Vec::from_iter(shown.map(|&(_, _, term, meaning)| (term, meaning))).into_iter()
}

/// The terms that are words, in alphabetical order, as a table for the manual.
pub fn markdown() -> String {
    let is_word = |term: &str| term.starts_with(|first: char| first.is_ascii_alphabetic());
    let mut terms: Vec<_> = TERMS.iter().map(|&(_, _, term, meaning)| (term, meaning)).collect();
    terms.retain(|(term, _)| is_word(term));
    terms.sort_by_key(|(term, _)| term.to_lowercase());
    let rows = terms.iter().map(|(term, meaning)| format!("| {term} | {meaning} |\n"));
    "\n| Term | Meaning |\n|---|---|\n".to_owned() + &rows.collect::<String>()
}
