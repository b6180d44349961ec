//! Suits a run to the size of its data. It goes by the machine's capacity and `--memory`, never by what is free.

use crate::data::{Dataset, large_from};
use crate::memory;
use crate::model::Compute;
use crate::workspace::run_files::{Job, SizePlan, TableRoom};

/// What `auto` holds for each transfer while it has the features of all.
const BYTES_WITH_TABLE: usize = 3000;
const SURELY_FIT: usize = 100_000;

pub fn make(data: &Dataset, job: &Job, compute: Compute) -> SizePlan {
    let capacity = compute.for_kind(job.recipe.model).capacity();
    let allowed = job.memory.map_or(capacity.cpu, |asked| asked.min(capacity.cpu));
    let table = match data.transfer_ledger() {
        Some(ledger) => room_for_table(ledger.transfer_count(), allowed),
        None => TableRoom::Enough,
    };
    SizePlan { capacity, table }
}

/// Features that reach past a transfer's own entities cannot be made for a few rows alone, so those of all rows are held.
fn room_for_table(transfers: usize, allowed: usize) -> TableRoom {
    let needed = transfers * BYTES_WITH_TABLE;
    if transfers > large_from() / 4 {
        TableRoom::TooManyTransfers
    } else if transfers > SURELY_FIT && needed > allowed {
        TableRoom::TooLittleMemory { needed, allowed }
    } else {
        TableRoom::Enough
    }
}

/// What `auto` does without under this plan, and why.
pub fn notice_for_auto(plan: SizePlan) -> Option<String> {
    let cause = match plan.table {
        TableRoom::Enough => return None,
        TableRoom::TooManyTransfers => "the ledger is too large for all features".to_owned(),
        TableRoom::TooLittleMemory { needed, allowed } => {
            let limit = if allowed < plan.capacity.cpu { "--memory allows" } else { "this machine allows" };
            let [needed, allowed] = [needed, allowed].map(memory::show);
            format!("training with all features needs about {needed} of memory and {limit} {allowed}")
        }
    };
    Some(format!("{cause}, so `auto` leaves out patterns and the history of counterparties"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_the_cause_only_where_more_of_it_would_help() {
        assert_eq!(room_for_table(400_000, 3_000_000_000), TableRoom::Enough);
        assert_eq!(
            room_for_table(400_000, 1_100_000_000),
            TableRoom::TooLittleMemory { needed: 1_200_000_000, allowed: 1_100_000_000 }
        );
        assert_eq!(room_for_table(4_000_000, 1_100_000_000), TableRoom::TooManyTransfers);
        assert_eq!(room_for_table(SURELY_FIT, 1), TableRoom::Enough);
    }
}
