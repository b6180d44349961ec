//! Sums and distinct counts over sliding windows of time. They keep only what the longest window still holds.

use std::collections::VecDeque;

use super::Window;
use super::feature::WINDOW_DAYS;

/// Where each window but `Window::All` begins. A row at exactly that time is outside it.
pub type WindowStarts = [f64; WINDOW_DAYS.len()];

/// Running sums of `N` quantities.
#[derive(Clone)]
pub struct Sums<const N: usize> {
    totals: [f64; N],
    /// Each entry's time, and the totals before it.
    entries: VecDeque<(f64, [f64; N])>,
    /// For each window, its first entry.
    firsts: [u32; WINDOW_DAYS.len()],
}

impl<const N: usize> Default for Sums<N> {
    fn default() -> Self {
        Self { totals: [0.0; N], entries: VecDeque::new(), firsts: Default::default() }
    }
}

impl<const N: usize> Sums<N> {
    /// Without a time, the values count towards `Window::All` alone.
    pub fn add(&mut self, time: Option<f64>, values: [f64; N]) {
        self.entries.extend(time.map(|time| (time, self.totals)));
        self.totals = std::array::from_fn(|index| self.totals[index] + values[index]);
    }

    pub fn slide(&mut self, starts: &WindowStarts) {
        for (first, &start) in self.firsts.iter_mut().zip(starts) {
            while self.entries.get(*first as usize).is_some_and(|&(time, _)| time <= start) {
                *first += 1;
            }
        }
        drop_expired(&mut self.entries, &mut self.firsts);
    }

    #[inline]
    pub fn within(&self, window: Window) -> [f64; N] {
        let Some(&first) = self.firsts.get(window as usize) else { return self.totals };
        let before = self.entries.get(first as usize).map_or(&self.totals, |(_, before)| before);
        std::array::from_fn(|index| self.totals[index] - before[index])
    }
}

/// Drops the entries before the longest window, and returns how many those were.
fn drop_expired<T>(entries: &mut VecDeque<T>, firsts: &mut [u32; WINDOW_DAYS.len()]) -> u32 {
    let expired = firsts[firsts.len() - 1];
    if expired > 0 {
        entries.drain(..expired as usize);
        firsts.iter_mut().for_each(|first| *first -= expired);
    }
    expired
}

/// Counts distinct values. Whoever adds one remembers the number of its last entry.
#[derive(Clone, Default)]
pub struct Distinct {
    /// Each entry's time, and whether it is still its value's last.
    entries: VecDeque<(f64, bool)>,
    dropped: u32,
    firsts: [u32; WINDOW_DAYS.len()],
    /// For each window, and last for all time.
    counts: [u32; WINDOW_DAYS.len() + 1],
}

impl Distinct {
    /// Takes the number of the value's previous entry, and returns that of its new one.
    /// Without a time, it counts towards `Window::All` alone.
    pub fn add(&mut self, time: Option<f64>, previous: Option<u32>) -> u32 {
        self.counts[Window::All as usize] += u32::from(previous.is_none());
        let Some(time) = time else { return 0 };
        let place = previous.and_then(|previous| previous.checked_sub(self.dropped));
        for (count, &first) in self.counts.iter_mut().zip(&self.firsts) {
            *count += u32::from(place.is_none_or(|place| place < first));
        }
        if let Some(place) = place {
            self.entries[place as usize].1 = false;
        }
        self.entries.push_back((time, true));
        self.dropped + self.entries.len() as u32 - 1
    }

    pub fn slide(&mut self, starts: &WindowStarts) {
        for ((first, count), &start) in self.firsts.iter_mut().zip(&mut self.counts).zip(starts) {
            while let Some(&(_, is_last)) =
                self.entries.get(*first as usize).filter(|(time, _)| *time <= start)
            {
                *count -= u32::from(is_last);
                *first += 1;
            }
        }
        self.dropped += drop_expired(&mut self.entries, &mut self.firsts);
    }

    pub fn within(&self, window: Window) -> u32 {
        self.counts[window as usize]
    }
}
