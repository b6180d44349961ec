//! Finds the sender and the receiver of a table that is no statement, or asks for them.

use super::columns::LEAST_DISTINCT_IDS;
use super::draft::{Draft, MOST_CHOICES, examples};
use super::labels;
use super::sides::{self, Pair, VAGUE_WORDS, pair_choice};
use crate::read::column::RawColumn;
use crate::read::mapping::{Direction, Party, Role, SignRule};
use crate::read::names;
use crate::read::setting::{Choice, Edits, NONE, OWN, Setting};

/// In these pairs, words with several meanings do name parties.
const PAIRED_WORDS: [[&str; 2]; 4] = [
    ["source src origin orig", "target dest destination dst"],
    ["start", "end"],
    ["debit", "credit"],
    ["input", "output"],
];
const PARTY_HINTS: &str = "email name customer account user client card card1 merchant phone";

/// Gives a table its sender and receiver, or no parties at all.
pub fn propose(draft: &mut Draft) {
    if !draft.mapping.sender.is_open() && !draft.mapping.receiver.is_open() {
        return;
    }
    match sides::candidates(draft).each_ref().map(Vec::as_slice) {
        [[sender], [receiver]] if is_trusted(draft, [sender, receiver]) => take(draft, [sender, receiver]),
        [[], []] if sides::possible_parties(draft).len() < 2 && labels::may_have_labels(draft) => {
            (draft.mapping.sender, draft.mapping.receiver) = (Role::Absent, Role::Absent);
        }
        _ => ask(draft),
    }
}

fn is_vague(column: &RawColumn) -> bool {
    names::is_called(&column.name, VAGUE_WORDS, "name")
}

/// Whether two names leave no doubt that they are the sender and the receiver.
fn is_trusted(draft: &Draft, [sender, receiver]: Pair) -> bool {
    let sides = [(sender, &draft.mapping.sender), (receiver, &draft.mapping.receiver)];
    let guessed =
        Vec::from_iter(sides.iter().filter(|(_, party)| party.is_open()).map(|(column, _)| *column));
    // Beside a customer, an ATM or a shop that many rows lack is only where some of them took place.
    let has_gaps = guessed.iter().any(|column| draft.filled_share(column) < 0.5);
    let is_paired = |[from, to]: &[&str; 2]| {
        names::is_party_called(&sender.name, from) && names::is_party_called(&receiver.name, to)
    };
    let is_clear = !guessed.iter().any(|column| is_vague(column))
        || PAIRED_WORDS.iter().any(is_paired)
        || sides::overlap(draft, [sender, receiver]);
    sender.name != receiver.name && !has_gaps && is_clear
}

fn take(draft: &mut Draft, [sender, receiver]: Pair) {
    if draft.mapping.sender.is_open() {
        draft.mapping.sender = Role::Is(Party::of([&sender.name]));
    }
    if draft.mapping.receiver.is_open() {
        // A transaction that creates a contract has no receiver but that.
        let is_contract = |column: &&RawColumn| {
            names::is_called(&column.name, "contractaddress createdcontract", "receipt address")
        };
        let columns = std::iter::once(receiver).chain(draft.free().into_iter().find(is_contract));
        draft.mapping.receiver = Role::Is(Party::of(columns.map(|column| &column.name)));
    }
}

/// The columns that are offered for one side.
struct Offer<'a> {
    columns: Vec<&'a RawColumn>,
    /// Whether the user has named them, or their names have.
    is_named: bool,
    is_open: bool,
}

impl<'a> Offer<'a> {
    fn new(mut named: Vec<&'a RawColumn>, party: &Role<Party>, others: &[&'a RawColumn]) -> Self {
        named.retain(|column| !party.is_open() || !is_vague(column));
        let is_named = !named.is_empty();
        Self { columns: if is_named { named } else { others.to_vec() }, is_named, is_open: party.is_open() }
    }

    /// A debit account may be either side.
    fn allows(&self, column: &RawColumn) -> bool {
        let may_turn = |own: &&RawColumn| self.is_open && names::is_party_called(&own.name, VAGUE_WORDS);
        self.columns.iter().any(|own| own.name == column.name || may_turn(own))
    }
}

/// The columns that could be a party, the likeliest first.
fn unnamed_parties<'a>(draft: &Draft<'a>) -> Vec<&'a RawColumn> {
    let mut columns = sides::possible_parties(draft);
    columns.retain(|column| !draft.is_constant(column));
    columns.sort_by_key(|column| {
        let is_hinted = names::has_word(&column.name, PARTY_HINTS);
        let never_repeats = column.looks().variety == column.sample().len().max(LEAST_DISTINCT_IDS);
        let is_row_id = (never_repeats || names::rank(Setting::Id, &column.name).is_some()) && !is_hinted;
        let is_kind = column.looks().variety <= 2 && draft.sample().rows() > 4;
        (is_row_id, is_kind, draft.filled_share(column) < 0.3, !is_hinted, column.looks().is_numeric)
    });
    columns
}

fn ask(draft: &mut Draft) {
    let others = unnamed_parties(draft);
    let [senders, receivers] = sides::candidates(draft);
    let senders = Offer::new(senders, &draft.mapping.sender, &others);
    let receivers = Offer::new(receivers, &draft.mapping.receiver, &others);

    let mut pairs = sides::overlapping_pairs(draft);
    pairs.retain(|[sender, receiver]| senders.allows(sender) && receivers.allows(receiver));
    let has_likely_pair = !pairs.is_empty() || (senders.is_named && receivers.is_named);
    for &sender in &senders.columns {
        for &receiver in receivers.columns.iter().filter(|receiver| receiver.name != sender.name) {
            let is_listed = pairs.iter().any(|[a, b]| a.name == sender.name && b.name == receiver.name);
            if pairs.len() < MOST_CHOICES - 1 && !is_listed {
                pairs.push([sender, receiver]);
            }
        }
    }
    let with_owner =
        draft.mapping.amount.get().map(|_| owner_choices(&senders, &receivers)).unwrap_or_default();
    let of_pairs = pairs.into_iter().map(pair_choice);
    let mut choices = if has_likely_pair || with_owner.is_empty() {
        Vec::from_iter(of_pairs.chain(with_owner.into_iter().take(usize::from(!receivers.is_named))))
    } else {
        Vec::from_iter(with_owner.into_iter().chain(of_pairs.take(3)))
    };
    if labels::may_have_labels(draft) {
        choices.push(Choice::new(
            Setting::Sender,
            NONE,
            "the rows have no parties, and are scored without a graph",
        ));
    }
    let Some(likeliest) = choices.first().map(|choice| choice.edits.clone()) else { return };
    let doubt = "cannot tell who paid whom; --sender and --receiver may also name any other column";
    draft.ask(Setting::Sender, doubt, choices);
    assume(draft, &likeliest);
}

/// The answers in which the export's owner is one of the parties.
fn owner_choices(senders: &Offer, receivers: &Offer) -> Vec<Choice> {
    let mut choices = Vec::new();
    if receivers.is_open && (senders.is_named || !receivers.is_named) {
        for column in senders.columns.iter().take(2) {
            let hint = format!("{} paid the export's owner", examples(column));
            choices.push(Choice::new(Setting::Sender, &column.name, hint).and(Setting::Receiver, OWN));
        }
    }
    if senders.is_open && (receivers.is_named || !senders.is_named) {
        for column in receivers.columns.iter().take(2) {
            let hint = format!("the export's owner paid {}", examples(column));
            choices.push(Choice::new(Setting::Sender, OWN, hint).and(Setting::Receiver, &column.name));
        }
    }
    choices
}

/// Goes on as if this answer had been given.
fn assume(draft: &mut Draft, answer: &Edits) {
    let column = |side: Setting| draft.table.column(answer.get(side)?);
    match [column(Setting::Sender), column(Setting::Receiver)] {
        [Some(sender), Some(receiver)] => take(draft, [sender, receiver]),
        [None, None] => (draft.mapping.sender, draft.mapping.receiver) = (Role::Absent, Role::Absent),
        [sender, receiver] => {
            let rule = if sender.is_some() { SignRule::PositiveIn } else { SignRule::PositiveOut };
            let mapping = &mut draft.mapping;
            (mapping.sender, mapping.receiver) = (Role::Open, Role::Open);
            mapping.account = Role::Is(Party::default());
            mapping.counterparty = Role::Is(Party::of(sender.or(receiver).map(|column| &column.name)));
            mapping.direction = Role::Is(Direction::Sign(rule));
        }
    }
}
