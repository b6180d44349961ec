//! Memory that is only ever appended to, so that readers of its start need no lock and no copy.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

struct Buffer<T> {
    cells: Box<[MaybeUninit<UnsafeCell<T>>]>,
    /// The cells before this place belong to some prefix, and are written at most once.
    claimed: AtomicUsize,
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
        let buffer = Buffer { cells: Box::new_uninit_slice(capacity), claimed: AtomicUsize::new(0) };
        Self { buffer: Arc::new(buffer), length: 0 }
    }

    fn start(&self) -> *mut T {
        UnsafeCell::raw_get(self.buffer.cells.as_ptr().cast())
    }

    #[inline]
    pub fn values(&self) -> &[T] {
        // SAFETY: these cells were written before this prefix was made, and are never written again.
        unsafe { std::slice::from_raw_parts(self.start(), self.length) }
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
