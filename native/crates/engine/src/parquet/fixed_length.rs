//! Iceberg's `uuid` and `fixed`, which files hold at a fixed length, and Spark as text and bytes.

use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::{Array, ArrayRef, BinaryArray, FixedSizeBinaryArray};
use arrow_schema::ArrowError;

pub(super) const UUID_BYTES: i32 = 16;
const DIGITS: &[u8; 16] = b"0123456789abcdef";
const TEXT_BYTES: usize = 36;

type Result = std::result::Result<ArrayRef, ArrowError>;

/// Lower-case text, which sorts as the bytes do.
pub(super) fn uuids_to_text(stored: &FixedSizeBinaryArray) -> ArrayRef {
    let mut texts = BinaryBuilder::with_capacity(stored.len(), stored.len() * TEXT_BYTES);
    let mut text = String::with_capacity(TEXT_BYTES);
    for uuid in stored {
        text.clear();
        for (at, &byte) in uuid.unwrap_or_default().iter().enumerate() {
            if matches!(at, 4 | 6 | 8 | 10) {
                text.push('-');
            }
            text.extend([byte >> 4, byte & 15].map(|digit| char::from(DIGITS[usize::from(digit)])));
        }
        texts.append_option(uuid.and(Some(&text)));
    }
    Arc::new(texts.finish())
}

pub(super) fn uuids_from_text(column: &str, texts: &BinaryArray) -> Result {
    let parsed = texts
        .iter()
        .map(|text| text.map(|text| parse(column, &String::from_utf8_lossy(text))).transpose());
    let uuids = parsed.collect::<std::result::Result<Vec<_>, _>>()?.into_iter();
    Ok(Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(uuids, UUID_BYTES)?))
}

fn parse(column: &str, text: &str) -> std::result::Result<Vec<u8>, ArrowError> {
    let is_grouped = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    hex::decode(text.replace('-', "")).ok().filter(|_| is_grouped).ok_or_else(|| {
        ArrowError::InvalidArgumentError(format!(
            "Column {column} has the Iceberg type uuid, and '{text:.50}' is no UUID. Give 32 \
             hexadecimal digits in groups of 8-4-4-4-12"
        ))
    })
}

pub(super) fn fixed_to_binary(stored: &FixedSizeBinaryArray) -> ArrayRef {
    Arc::new(stored.iter().collect::<BinaryArray>())
}

pub(super) fn fixed_from_binary(column: &str, values: &BinaryArray, length: i32) -> Result {
    if let Some(value) = values.iter().flatten().find(|value| value.len() != length as usize) {
        return Err(ArrowError::InvalidArgumentError(format!(
            "Column {column} has the Iceberg type fixed[{length}], and a value has {} bytes. Give \
             exactly {length}",
            value.len()
        )));
    }
    Ok(Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(values.iter(), length)?))
}
