//! The rows of a data file that have been deleted without rewriting it.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use roaring::RoaringTreemap;
use serde::Deserialize;

use super::log::Snapshot;

const DAMAGED: &str = "its deletion vector is damaged";
/// It stands before a bitmap in the portable format.
const MAGIC_NUMBER: u32 = 1_681_511_377;
const UUID_LENGTH_IN_Z85: usize = 20;

/// Where the bitmap lies.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletionVector {
    storage_type: String,
    path_or_inline_dv: String,
    offset: Option<usize>,
    cardinality: u64,
}

impl DeletionVector {
    pub fn unique_id(&self) -> String {
        format!("{}{}@{:?}", self.storage_type, self.path_or_inline_dv, self.offset)
    }

    /// The places of the deleted rows in their file.
    pub fn rows(&self, snapshot: &Snapshot) -> Result<RoaringTreemap> {
        let text = &self.path_or_inline_dv;
        let bytes = match self.storage_type.as_str() {
            "i" => z85::decode(text).ok(),
            "u" => self.stored_in(&fs::read(snapshot.path_of(&relative_path(text).context(DAMAGED)?)?)?),
            "p" => self.stored_in(&fs::read(snapshot.path_of(text)?)?),
            other => bail!("its deletion vector has the unknown storage type {other:?}"),
        };
        let bytes = bytes.context(DAMAGED)?;
        let bitmap = bytes.strip_prefix(&MAGIC_NUMBER.to_le_bytes()).context(DAMAGED)?;
        let rows = RoaringTreemap::deserialize_from(bitmap).context(DAMAGED)?;
        ensure!(rows.len() == self.cardinality, DAMAGED);
        Ok(rows)
    }

    /// A file begins with a byte for its version. Each vector in it stands between its length and its CRC-32.
    fn stored_in(&self, file: &[u8]) -> Option<Vec<u8>> {
        let (length, rest) = file.get(self.offset.unwrap_or(1)..)?.split_first_chunk()?;
        let (vector, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        let mut checksum = flate2::Crc::new();
        checksum.update(vector);
        rest.starts_with(&checksum.sum().to_be_bytes()).then(|| vector.to_vec())
    }
}

/// The text is the name of a folder, which may be empty, and then a UUID in Z85.
fn relative_path(text: &str) -> Option<String> {
    let (folder, encoded) = text.split_at_checked(text.len().checked_sub(UUID_LENGTH_IN_Z85)?)?;
    let digits = format!("{:032x}", u128::from_be_bytes(z85::decode(encoded).ok()?.try_into().ok()?));
    let uuid = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-");
    Some(format!("./{folder}/deletion_vector_{uuid}.bin").replace("//", "/"))
}
