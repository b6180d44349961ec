//! Memory that is only ever appended to, so that readers of its start need no lock and no copy.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use crate::memory;

struct Buffer<T> {
    cells: Box<[MaybeUninit<UnsafeCell<T>>]>,
    /// The cells before this place belong to some prefix, and are not written again while one is left.
    claimed: AtomicUsize,
    /// The buffer that this one was cut from, with the start that they share. It is used again once nobody reads it.
    spare: Mutex<Option<Prefix<T>>>,
}

// SAFETY: a cell is written by the one thread that claimed it, and only read through prefixes made after that.
unsafe impl<T: Send + Sync> Sync for Buffer<T> {}

/// The first values of a buffer. They never change.
#[derive(Clone)]
pub struct Prefix<T> {
    buffer: Arc<Buffer<T>>,
    length: usize,
}

impl<T: Pod> Prefix<T> {
    /// Room that is never written takes no memory.
    pub fn with_capacity(capacity: usize) -> Self {
        let cells = Box::new_uninit_slice(capacity);
        memory::prefer_huge_pages_for(&cells);
        Self {
            buffer: Arc::new(Buffer { cells, claimed: AtomicUsize::new(0), spare: Mutex::default() }),
            length: 0,
        }
    }

    /// The first values, in another buffer that can go on from them. Two buffers take turns, so repeated cuts near the
    /// end copy only what lies between them.
    pub fn cut(&self, length: usize) -> Option<Self> {
        let spare = self.buffer.spare.lock().unwrap_or_else(PoisonError::into_inner).take();
        let reclaim = |mut spare: Self| {
            spare.length = spare.length.min(length);
            *Arc::get_mut(&mut spare.buffer)?.claimed.get_mut() = spare.length;
            spare.extended(&self.values()[spare.length..length])
        };
        let copy = || Self::with_capacity(self.buffer.cells.len()).extended(&self.values()[..length]);
        let cut = spare.and_then(reclaim).or_else(copy)?;
        let left_behind = Self { buffer: self.buffer.clone(), length };
        *cut.buffer.spare.lock().unwrap_or_else(PoisonError::into_inner) = Some(left_behind);
        Some(cut)
    }

    fn start(&self) -> *mut T {
        UnsafeCell::raw_get(self.buffer.cells.as_ptr().cast())
    }

    #[inline]
    pub fn values(&self) -> &[T] {
        // SAFETY: these cells were written before this prefix was made, and are never written again.
        unsafe { std::slice::from_raw_parts(self.start(), self.length) }
    }

    pub fn has_room_for(&self, more: &[T]) -> bool {
        self.length + more.len() <= self.buffer.cells.len()
    }

    /// `None` if there is no room, or if a longer prefix has been made from this one already.
    pub fn extended(&self, more: &[T]) -> Option<Self> {
        let length = Some(self.length + more.len()).filter(|&length| length <= self.buffer.cells.len())?;
        self.buffer
            .claimed
            .compare_exchange(self.length, length, Ordering::AcqRel, Ordering::Acquire)
            .ok()?;
        // SAFETY: the cells lie inside the buffer, and the exchange has given them to this call alone.
        unsafe { self.start().add(self.length).copy_from_nonoverlapping(more.as_ptr(), more.len()) };
        Some(Self { buffer: self.buffer.clone(), length })
    }
}
