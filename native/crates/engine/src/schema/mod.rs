//! Columns, identified by Iceberg field id, and the Arrow layout in which they cross to Spark.
//! May use `messages`.

pub(crate) mod keys;
pub(crate) mod vectors;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, FieldRef as ArrowField, Fields, TimeUnit};

use crate::messages::{Column, ColumnType, FieldRef, Primitive};

impl ColumnType {
    /// The Arrow layout. `ArrowLayout.java` derives the same one, so no schema has to cross.
    pub fn layout(&self) -> DataType {
        let binary = |name| Field::new(name, DataType::Binary, true);
        let utc = || Some("UTC".into());
        match self {
            Self::Primitive(primitive) => match primitive {
                Primitive::Boolean => DataType::Boolean,
                Primitive::Byte => DataType::Int8,
                Primitive::Short => DataType::Int16,
                Primitive::Int => DataType::Int32,
                Primitive::Long => DataType::Int64,
                Primitive::Float => DataType::Float32,
                Primitive::Double => DataType::Float64,
                Primitive::Date => DataType::Date32,
                Primitive::Time => DataType::Time64(TimeUnit::Nanosecond),
                Primitive::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, utc()),
                Primitive::TimestampNtz => DataType::Timestamp(TimeUnit::Microsecond, None),
                Primitive::TimestampNanos => DataType::Timestamp(TimeUnit::Nanosecond, utc()),
                Primitive::TimestampNanosNtz => DataType::Timestamp(TimeUnit::Nanosecond, None),
                // Spark lets a string hold any bytes. Arrow lays both out alike.
                Primitive::String | Primitive::Uuid | Primitive::Binary => DataType::Binary,
                Primitive::Variant => {
                    DataType::Struct(vec![binary("value"), binary("metadata")].into())
                }
                Primitive::Void => DataType::Null,
            },
            Self::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale),
            Self::Fixed { .. } => DataType::Binary,
            Self::Spatial { .. } => DataType::Struct(
                vec![Field::new("srid", DataType::Int32, true), binary("wkb")].into(),
            ),
            Self::Struct { fields } => DataType::Struct(layout(fields)),
            Self::ListOf { element } => DataType::List(element.layout()),
            Self::MapOf { key, value } => {
                let key = Arc::new(Field::new("key", key.kind.layout(), false));
                DataType::Map(map_entries(key, value.layout()), false)
            }
        }
    }
}

impl Column {
    pub(crate) fn required(id: i32, name: &str, kind: Primitive) -> Self {
        Self { id, name: name.into(), nullable: false, kind: ColumnType::Primitive(kind) }
    }

    fn layout(&self) -> ArrowField {
        Arc::new(Field::new(&self.name, self.kind.layout(), true))
    }
}

/// The Arrow fields of a batch of these columns.
pub fn layout(columns: &[Column]) -> Fields {
    columns.iter().map(Column::layout).collect()
}

pub(crate) fn map_entries(key: ArrowField, value: ArrowField) -> ArrowField {
    Arc::new(Field::new("key_value", DataType::Struct(vec![key, value].into()), false))
}

impl FieldRef {
    /// The top-level column that holds this field and nothing else.
    pub(crate) fn root(&self) -> Column {
        self.parents.iter().rev().fold(self.column.clone(), |inner, &id| Column {
            id,
            name: inner.name.clone(),
            nullable: true,
            kind: ColumnType::Struct { fields: vec![inner] },
        })
    }

    /// The field's values within those of [`Self::root`], and the rows where it or a parent is null.
    pub(crate) fn descend<'a>(&self, root: &'a ArrayRef) -> (&'a ArrayRef, Option<NullBuffer>) {
        self.parents.iter().fold((root, root.logical_nulls()), |(parent, nulls), _| {
            let child = parent.as_struct().column(0);
            (child, NullBuffer::union(nulls.as_ref(), child.logical_nulls().as_ref()))
        })
    }
}
