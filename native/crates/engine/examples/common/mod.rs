//! What the benchmarks share.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, ListArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use benostream_engine::messages::{Column, ColumnType, Primitive};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub const K: usize = 10;

pub fn vector_column() -> Column {
    let kind = ColumnType::Primitive(Primitive::Float);
    let element = Column { id: 2, name: "element".into(), nullable: true, kind }.into();
    Column { id: 1, name: "v".into(), nullable: true, kind: ColumnType::ListOf { element } }
}

/// A file of little-endian floats.
pub fn read(path: &Path, dimension: usize) -> Result<ArrayRef> {
    let bytes = std::fs::read(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let values =
        Float32Array::from_iter_values(bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)));
    let offsets = OffsetBuffer::from_repeated_length(dimension, values.len() / dimension);
    let field = Arc::new(Field::new("element", DataType::Float32, true));
    Ok(Arc::new(ListArray::try_new(field, offsets, Arc::new(values), None)?))
}
