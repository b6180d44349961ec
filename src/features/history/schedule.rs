//! The order in which a block's transfers read their keys' totals and events change them.
//!
//! A total over a window is the running total, less the same total replayed with a lag of the window's length. So a key
//! needs a few numbers and no list of its recent rows, and a step is one load and one store that no branch holds up.

use std::hint::select_unpredictable;

/// The input of a step that changes nothing.
pub const SKIP: f64 = f64::NEG_INFINITY;

/// A lane's cells are first those that transfers read, and then one for each event.
#[derive(Clone, Copy, Default)]
struct Step {
    slot: u32,
    cell: u32,
}

#[derive(Default)]
pub struct Schedule {
    steps: Vec<Step>,
    reads: usize,
    slots: usize,
}

impl Schedule {
    /// Each of `reads` has the slot that each transfer looks at. `due` says how many of the events come before each transfer.
    pub fn plan(&mut self, reads: &[&[u32]], events: &[u32], due: &[u32]) {
        self.reads = reads.len() * due.len();
        self.slots =
            reads.iter().copied().chain([events]).flatten().max().map_or(0, |&slot| slot as usize + 1);
        self.steps.resize(self.reads + events.len(), Step::default());
        // At first, the transfers that have just so many events before them.
        let mut rows_before = vec![0; events.len() + 1];
        for (row, &due) in due.iter().enumerate() {
            rows_before[due as usize] = row + 1;
            for (side, slots) in reads.iter().enumerate() {
                let cell = side * slots.len() + row;
                self.steps[due as usize + row * reads.len() + side] =
                    Step { slot: slots[row], cell: cell as u32 };
            }
        }
        let mut rows = 0;
        for (event, &slot) in events.iter().enumerate() {
            rows = rows.max(rows_before[event]);
            self.steps[event + rows * reads.len()] = Step { slot, cell: (self.reads + event) as u32 };
        }
    }
}

/// One running number for each key.
#[derive(Default)]
pub struct Totals {
    by_slot: Vec<f64>,
    cells: Vec<f64>,
}

impl Totals {
    /// Takes the events' `inputs`. `combine` gets a total, an input, and the place of its event.
    #[inline]
    pub fn run(
        &mut self,
        schedule: &Schedule,
        initial: f64,
        inputs: impl Iterator<Item = f64>,
        combine: impl Fn(f64, f64, usize) -> f64,
    ) {
        let Self { by_slot, cells } = self;
        if schedule.slots > by_slot.capacity() {
            // Doubling would waste as much memory as all totals take.
            by_slot.reserve_exact(schedule.slots + schedule.slots / 8 - by_slot.len());
        }
        by_slot.resize(by_slot.len().max(schedule.slots), initial);
        cells.clear();
        cells.resize(schedule.reads, SKIP);
        cells.extend(inputs);
        let (by_slot, cells) = (&mut by_slot[..], &mut cells[..]);
        for &Step { slot, cell } in &schedule.steps {
            let total = by_slot[slot as usize];
            let input = std::mem::replace(&mut cells[cell as usize], total);
            let combined = combine(total, input, (cell as usize).wrapping_sub(schedule.reads));
            by_slot[slot as usize] = f64::from_bits(select_unpredictable(
                input.to_bits() == SKIP.to_bits(),
                total.to_bits(),
                combined.to_bits(),
            ));
        }
    }

    /// What the block's `rows` transfers have read, on one of the schedule's sides.
    pub fn read(&self, side: usize, rows: usize) -> &[f64] {
        &self.cells[side * rows..][..rows]
    }
}

/// For each time, how many of the first events are at least `lag` older. Both ascend, and no event from `end` on counts.
pub fn due_with_lag(times: &[f64], lag: f64, end: usize, time_of: impl Fn(usize) -> f64) -> Vec<u32> {
    let mut due = 0;
    let count = |time: &f64| {
        while due < end && time_of(due) <= time - lag {
            due += 1;
        }
        due as u32
    };
    times.iter().map(count).collect()
}
