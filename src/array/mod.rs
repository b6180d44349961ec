//! Immutable arrays that live on the heap or in a memory-mapped file, and the packing of structures
//! that hold them: serde writes the small fields as JSON, while each array's bytes go beside it.

mod buffer;

use std::cell::RefCell;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::ops::{Deref, Range};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use memmap2::{Mmap, UncheckedAdvice};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use twox_hash::XxHash3_64;

use self::buffer::Prefix;
use crate::deferred::Deferred;

const ALIGNMENT: usize = 64;
/// Checking a larger file would read all of it at every opening. Such a file is synced before it appears, so it is never half written.
pub const LARGEST_CHECKED: usize = 256 << 20;
/// Where the JSON begins, then a checksum of all that comes before.
const FOOTER_BYTES: usize = 16;

/// Cheap to clone: clones share their values.
#[derive(Clone)]
pub struct Array<T>(Storage<T>);

#[derive(Clone)]
enum Storage<T> {
    Heap(Arc<Vec<T>>),
    Mapped(Arc<Mmap>, Range<usize>),
    Growing(Prefix<T>),
    Deferred(Deferred<Array<T>>),
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Heap(values) => values,
            Storage::Mapped(map, bytes) => bytemuck::cast_slice(&map[bytes.clone()]),
            Storage::Growing(prefix) => prefix.values(),
            Storage::Deferred(array) => made(array),
        }
    }
}

/// Apart, so that the other cases can be inlined.
#[inline(never)]
fn made<T: Pod>(array: &Deferred<Array<T>>) -> &[T] {
    array
}

impl<T: Pod + Send + Sync> Array<T> {
    /// One that is made when it is first read.
    pub fn deferred(make: impl FnOnce() -> Self + Send + 'static) -> Self {
        Self(Storage::Deferred(Deferred::new(make)))
    }
}

impl<T: Pod> Array<T> {
    /// An empty one that can be extended to this length without being copied.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Storage::Growing(Prefix::with_capacity(capacity)))
    }

    /// These values and then more. The first call copies them to where there is room, and later ones share them.
    pub fn extended(&self, more: &[T]) -> Self {
        let in_place = match &self.0 {
            Storage::Growing(prefix) if prefix.has_room_for(more) => {
                prefix.extended(more).or_else(|| prefix.cut(self.len())?.extended(more))
            }
            _ => None,
        };
        match in_place {
            Some(prefix) => Self(Storage::Growing(prefix)),
            None => Self::with_capacity(2 * (self.len() + more.len())).extended(self).extended(more),
        }
    }

    /// The first `keep` values and then more. The first two calls copy all, and later ones only what has changed.
    pub fn spliced(&self, keep: usize, more: &[T]) -> Self {
        let cut = match &self.0 {
            _ if keep == self.len() => return self.extended(more),
            Storage::Growing(prefix) => prefix.cut(keep).map(|cut| Self(Storage::Growing(cut))),
            _ => None,
        };
        cut.unwrap_or_else(|| Self::with_capacity(2 * (self.len() + more.len())).extended(&self[..keep]))
            .extended(more)
    }

    /// By their bits, so that NaN equals NaN. It is quick for an array that was extended from the other.
    pub fn begins_with(&self, start: &Self) -> bool {
        let own = self.bytes();
        let start = start.bytes();
        own.len() >= start.len() && (own.as_ptr() == start.as_ptr() || own.starts_with(start))
    }

    /// Lets the system take back the pages of a mapped array. They are read again when they are next needed.
    #[allow(unsafe_code)]
    pub fn release(&self) {
        if let Storage::Mapped(map, bytes) = &self.0 {
            // SAFETY: the map is of a file and is never written, so a page that is read again has the same bytes.
            let _ =
                unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, bytes.start, bytes.len()) };
        }
    }

    pub fn truncated(&self, length: usize) -> Self {
        match &self.0 {
            Storage::Mapped(map, bytes) => {
                Self(Storage::Mapped(map.clone(), bytes.start..bytes.start + size_of_val(&self[..length])))
            }
            _ => self[..length].to_vec().into(),
        }
    }
}

impl Array<u8> {
    /// A whole file, paged in as it is read.
    pub fn of_file(file: &File) -> std::io::Result<Self> {
        let map = map(file)?;
        let bytes = 0..map.len();
        Ok(Self(Storage::Mapped(Arc::new(map), bytes)))
    }
}

#[allow(unsafe_code)]
fn map(file: &File) -> std::io::Result<Mmap> {
    // SAFETY: a map is sound while its file is not written. Our own files are only ever replaced by
    // renaming. A user's file is mapped just while it is parsed, and a change meanwhile voids the result.
    unsafe { Mmap::map(file) }
}

impl AsRef<[u8]> for Array<u8> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Storage::Heap(Arc::new(values)))
    }
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Array<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

trait Bytes {
    fn bytes(&self) -> &[u8];
}

impl<T: Pod> Bytes for Array<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

// serde passes no context along, so `pack` and `unpack` leave theirs here.
thread_local! {
    static PACKED: RefCell<Vec<Box<dyn Bytes>>> = const { RefCell::new(Vec::new()) };
    static UNPACKING: RefCell<Option<Arc<Mmap>>> = const { RefCell::new(None) };
}

impl<T: Pod> Serialize for Array<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A deferred array is made before the list is borrowed.
        let bytes = self.bytes();
        let start: usize = PACKED.with_borrow_mut(|arrays| {
            // Clones share their values in the file too.
            let place = arrays.iter().position(|array| std::ptr::eq(array.bytes(), bytes));
            let earlier = &arrays[..place.unwrap_or(arrays.len())];
            let start = earlier.iter().map(|array| array.bytes().len().next_multiple_of(ALIGNMENT)).sum();
            if place.is_none() {
                arrays.push(Box::new(self.clone()));
            }
            start
        });
        (start..start + bytes.len()).serialize(serializer)
    }
}

impl<'de, T: Pod> Deserialize<'de> for Array<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Range::<usize>::deserialize(deserializer)?;
        UNPACKING
            .with_borrow(Clone::clone)
            .filter(|map| map.get(bytes.clone()).is_some_and(|b| bytemuck::try_cast_slice::<_, T>(b).is_ok()))
            .map(|map| Self(Storage::Mapped(map, bytes)))
            .ok_or_else(|| D::Error::custom("an array lies outside the file"))
    }
}

/// Writes `value` for [`unpack`], and returns a checksum of what was written.
pub fn pack(value: &impl Serialize, mut out: impl Write) -> Result<u64> {
    let json = serde_json::to_vec(value);
    let arrays = PACKED.take();
    let mut hasher = XxHash3_64::new();
    let mut write = |bytes: &[u8]| {
        std::hash::Hasher::write(&mut hasher, bytes);
        out.write_all(bytes)
    };
    let mut json_start = 0;
    for bytes in arrays.iter().map(|array| array.bytes()) {
        let padded = bytes.len().next_multiple_of(ALIGNMENT);
        write(bytes)?;
        write(&[0; ALIGNMENT][..padded - bytes.len()])?;
        json_start += padded as u64;
    }
    write(&json?)?;
    write(&json_start.to_le_bytes())?;
    let checksum = std::hash::Hasher::finish(&hasher);
    out.write_all(&checksum.to_le_bytes())?;
    Ok(checksum)
}

/// Reads what [`pack`] wrote. Arrays stay in the file's pages.
pub fn unpack<T: DeserializeOwned>(file: &File) -> Result<T> {
    let map = Arc::new(map(file)?);
    let json_end = map.len().checked_sub(FOOTER_BYTES).context("the file is cut short")?;
    let [json_start, checksum]: [u64; 2] = bytemuck::pod_read_unaligned(&map[json_end..]);
    ensure!(
        map.len() > LARGEST_CHECKED || XxHash3_64::oneshot(&map[..json_end + 8]) == checksum,
        "the file is damaged"
    );
    // The checksum has touched every page, also those of arrays that nobody will read.
    Array::<u8>(Storage::Mapped(map.clone(), 0..map.len())).release();
    let json = map.get(json_start as usize..json_end).context("the file is damaged")?;
    UNPACKING.set(Some(map.clone()));
    let value = serde_json::from_slice(json);
    UNPACKING.set(None);
    Ok(value?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;

    type Packed = (String, Array<u8>, Array<f64>);

    #[test]
    fn extending_shares_the_values_and_changes_no_other_array() {
        let first = Array::from(vec![1u32, 2]).extended(&[3]);
        let second = first.extended(&[4]);
        let branch = first.extended(&[5]);
        let long = second.extended(&[0; 9]);
        assert_eq!((&*first, &*second, &*branch), (&[1, 2, 3][..], &[1, 2, 3, 4][..], &[1, 2, 3, 5][..]));
        assert_eq!(second.as_ptr(), first.as_ptr());
        assert!(long.begins_with(&second) && !long.begins_with(&branch) && !first.begins_with(&second));
    }

    #[test]
    fn splicing_takes_turns_between_two_buffers_but_never_takes_one_that_is_read() {
        let first = Array::from(vec![1u32, 2, 3]).extended(&[4]);
        let start = first.as_ptr();
        let second = first.spliced(2, &[7, 8]);
        drop(first);
        let third = second.spliced(3, &[9]);
        assert_eq!((&*third, third.as_ptr()), (&[1, 2, 7, 9][..], start));
        let fourth = third.spliced(1, &[5]);
        assert_eq!((&*second, &*third, &*fourth), (&[1, 2, 7, 8][..], &[1, 2, 7, 9][..], &[1, 5][..]));
    }

    #[test]
    fn packed_values_come_back_and_damage_is_noticed() {
        let file = tempfile::tempfile().unwrap();
        let sample: Packed = ("name".into(), vec![1, 2, 3].into(), vec![0.5, -1.0].into());
        pack(&sample, &file).unwrap();
        let (name, bytes, floats): Packed = unpack(&file).unwrap();
        assert_eq!((name.as_str(), &*bytes, &*floats), ("name", &[1, 2, 3][..], &[0.5, -1.0][..]));
        drop((bytes, floats));

        file.write_all_at(&[9], 1).unwrap();
        assert!(unpack::<Packed>(&file).unwrap_err().to_string().contains("damaged"));
    }
}
