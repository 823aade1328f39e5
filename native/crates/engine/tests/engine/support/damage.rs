//! Damages files.

use std::fs;
use std::path::Path;

use serde_json::Value;

pub const TRAILER_BYTES: usize = 20;

/// Opened files are cached by path, so each version of a file gets a new one.
pub fn with_copy<T>(folder: &Path, bytes: &[u8], work: impl FnOnce(&Path) -> T) -> T {
    let path = folder.join(format!("copy-{}", fastrand::u128(..)));
    fs::write(&path, bytes).unwrap();
    let result = work(&path);
    fs::remove_file(&path).unwrap();
    result
}

/// A segment's body and footer.
pub fn split_segment(segment: &[u8]) -> (&[u8], Value) {
    let (rest, trailer) = segment.split_at(segment.len() - TRAILER_BYTES);
    let length = u32::from_le_bytes(*trailer.first_chunk().unwrap()) as usize;
    let (body, footer) = rest.split_at(rest.len() - length);
    (body, serde_json::from_slice(footer).unwrap())
}

/// The segment with one value of its footer replaced, and a checksum to match.
pub fn with_footer(segment: &[u8], pointer: &str, value: Value) -> Vec<u8> {
    let (body, mut footer) = split_segment(segment);
    *footer.pointer_mut(pointer).unwrap() = value;
    let footer = serde_json::to_vec(&footer).unwrap();
    let [length, checksum] = [footer.len() as u32, crc32fast::hash(&footer)].map(u32::to_le_bytes);
    [body, &footer, &length, &checksum, &segment[segment.len() - TRAILER_BYTES + 8..]].concat()
}
