//! The order in which a block's transfers read their keys' totals and events change them.
//!
//! A total over a window is the running total, less the same total replayed with a lag of the window's length. So a key
//! needs a few numbers and no list of its recent rows, and a step is one load and one store that no branch holds up.

use std::hint::select_unpredictable;

use crate::memory;

/// A total is fetched from memory so many steps before it is needed. A schedule ends in as many that are never taken.
const LOOK_AHEAD: usize = 48;
/// The input of a step that changes nothing.
pub const SKIP: f64 = f64::NEG_INFINITY;

/// A lane's cells are first those that transfers read, and then one for each event.
#[derive(Clone, Copy, Default)]
struct ScheduleStep {
    slot: u32,
    cell: u32,
}

#[derive(Default)]
pub struct Schedule {
    steps: Vec<ScheduleStep>,
    reads: usize,
    slots: usize,
}

impl Schedule {
    /// Each of `reads` has the slot that each transfer looks at. `due` says how many of the events come before each transfer.
    pub fn plan(&mut self, reads: &[&[u32]], events: &[u32], due: &[u32]) {
        self.reads = reads.len() * due.len();
        self.slots =
            reads.iter().copied().chain([events]).flatten().max().map_or(0, |&slot| slot as usize + 1);
        self.steps.resize(self.reads + events.len() + LOOK_AHEAD, ScheduleStep::default());
        // At first, the transfers that have just so many events before them.
        let mut rows_before = vec![0; events.len() + 1];
        for (row, &due) in due.iter().enumerate() {
            rows_before[due as usize] = row + 1;
            for (side, slots) in reads.iter().enumerate() {
                let cell = side * slots.len() + row;
                self.steps[due as usize + row * reads.len() + side] =
                    ScheduleStep { slot: slots[row], cell: cell as u32 };
            }
        }
        let mut rows = 0;
        for (event, &slot) in events.iter().enumerate() {
            rows = rows.max(rows_before[event]);
            self.steps[event + rows * reads.len()] = ScheduleStep { slot, cell: (self.reads + event) as u32 };
        }
    }
}

/// Some running numbers for each key, side by side, so that one trip to memory fetches all of them.
#[derive(Default)]
pub struct RunningTotals {
    /// What each is before a key's first event.
    initial: Vec<f64>,
    by_slot: Vec<f64>,
}

/// One of those numbers, with what transfers have read of it.
pub struct RunningTotal {
    place: usize,
    cells: Vec<f64>,
}

impl RunningTotals {
    /// All must be added before the first is run.
    pub fn add(&mut self, initial: f64) -> RunningTotal {
        self.initial.push(initial);
        RunningTotal { place: self.initial.len() - 1, cells: Vec::new() }
    }

    /// Takes the events' `inputs`. `combine` gets a total, an input, and the place of its event.
    #[inline]
    pub fn run(
        &mut self,
        total: &mut RunningTotal,
        schedule: &Schedule,
        inputs: impl Iterator<Item = f64>,
        combine: impl Fn(f64, f64, usize) -> f64,
    ) {
        let width = self.initial.len();
        if schedule.slots * width > self.by_slot.capacity() {
            self.by_slot.reserve(schedule.slots * width - self.by_slot.len());
            memory::prefer_huge_pages(&self.by_slot);
        }
        while self.by_slot.len() < schedule.slots * width {
            self.by_slot.extend_from_slice(&self.initial);
        }
        total.cells.clear();
        total.cells.resize(schedule.reads, SKIP);
        total.cells.extend(inputs);
        let by_slot = self.by_slot.get_mut(total.place..).unwrap_or_default();
        let cells = &mut total.cells[..];
        let ahead = &schedule.steps[LOOK_AHEAD..];
        for (&ScheduleStep { slot, cell }, later) in schedule.steps.iter().zip(ahead) {
            memory::prefetch(by_slot, later.slot as usize * width);
            let own = &mut by_slot[slot as usize * width];
            let input = std::mem::replace(&mut cells[cell as usize], *own);
            let combined = combine(*own, input, (cell as usize).wrapping_sub(schedule.reads));
            *own = f64::from_bits(select_unpredictable(
                input.to_bits() == SKIP.to_bits(),
                own.to_bits(),
                combined.to_bits(),
            ));
        }
    }
}

impl RunningTotal {
    /// What so many transfers have read, on one of the schedule's sides.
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
