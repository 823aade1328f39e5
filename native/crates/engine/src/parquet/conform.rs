//! Turns what a file holds into the requested layout: fields are matched by id, missing ones are
//! null, and numbers are widened as Iceberg's schema evolution allows.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float32Type, Float64Type, Int32Type, Int64Type, Time64MicrosecondType, Time64NanosecondType,
};
use arrow_array::{
    Array, ArrayRef, Int32Array, ListArray, MapArray, StructArray, make_array, new_null_array,
};
use arrow_schema::{DataType, Fields, TimeUnit};

use super::projection::field_id;
use crate::schema::{Column, ColumnType, Primitive};
use crate::{Error, Result};

/// Whether stored values, and so their statistics, compare directly with values of `wanted`.
pub(super) fn same_unit(stored: &DataType, wanted: &DataType) -> bool {
    match (stored, wanted) {
        (DataType::Int32, DataType::Int64) | (DataType::Float32, DataType::Float64) => true,
        (DataType::Decimal128(narrow, a), DataType::Decimal128(wide, b)) => {
            narrow <= wide && a == b
        }
        (DataType::Timestamp(a, _), DataType::Timestamp(b, _)) => a == b,
        _ => stored == wanted && !stored.is_nested(),
    }
}

/// The `columns` of a stored struct, whose layout is `wanted`.
pub(super) fn conform_struct(
    stored: &StructArray,
    columns: &[Column],
    wanted: &Fields,
) -> Result<StructArray> {
    let with_ids = stored.fields().iter().zip(stored.columns());
    let by_id: HashMap<_, _> =
        with_ids.filter_map(|(field, array)| Some((field_id(field)?, array))).collect();
    let arrays = columns.iter().zip(wanted).map(|(column, field)| match by_id.get(&column.id) {
        Some(array) => conform(array, column, field.data_type()),
        None => Ok(new_null_array(field.data_type(), stored.len())),
    });
    let (arrays, nulls) = (arrays.collect::<Result<_>>()?, stored.nulls().cloned());
    Ok(StructArray::try_new_with_length(wanted.clone(), arrays, nulls, stored.len())?)
}

fn conform(stored: &ArrayRef, column: &Column, wanted: &DataType) -> Result<ArrayRef> {
    let nulls = stored.nulls().cloned();
    let mismatch = || {
        let (name, found) = (&column.name, stored.data_type());
        Error::Unsupported(format!(
            "column {name} is stored as {found}, which cannot be read as {wanted}"
        ))
    };
    Ok(match (&column.kind, stored.data_type(), wanted) {
        (ColumnType::Struct { fields }, DataType::Struct(_), DataType::Struct(wanted)) => {
            Arc::new(conform_struct(stored.as_struct(), fields, wanted)?)
        }
        (ColumnType::ListOf { element }, DataType::List(_), DataType::List(field)) => {
            let list = stored.as_list::<i32>();
            let values = conform(list.values(), element, field.data_type())?;
            Arc::new(ListArray::try_new(field.clone(), list.offsets().clone(), values, nulls)?)
        }
        (ColumnType::MapOf { key, value }, DataType::Map(..), DataType::Map(field, _)) => {
            let (map, DataType::Struct(pair)) = (stored.as_map(), field.data_type()) else {
                return Err(mismatch());
            };
            let keys = conform(map.keys(), key, pair[0].data_type())?;
            let values = conform(map.values(), value, pair[1].data_type())?;
            let entries = StructArray::try_new(pair.clone(), vec![keys, values], None)?;
            Arc::new(MapArray::try_new(
                field.clone(),
                map.offsets().clone(),
                entries,
                nulls,
                false,
            )?)
        }
        (
            ColumnType::Primitive(Primitive::Variant),
            DataType::Struct(found),
            DataType::Struct(parts),
        ) => {
            if found.find("typed_value").is_some() {
                let name = &column.name;
                return Err(Error::Unsupported(format!(
                    "column {name} is a shredded variant, which is not supported"
                )));
            }
            let part = |name| stored.as_struct().column_by_name(name).cloned().ok_or_else(mismatch);
            Arc::new(StructArray::try_new(
                parts.clone(),
                vec![part("value")?, part("metadata")?],
                nulls,
            )?)
        }
        (ColumnType::Spatial { srid, .. }, DataType::Binary, DataType::Struct(parts)) => {
            let srids = Arc::new(Int32Array::from_value(*srid, stored.len()));
            Arc::new(StructArray::try_new(parts.clone(), vec![srids, stored.clone()], nulls)?)
        }
        (_, DataType::Int32, DataType::Int64) => {
            Arc::new(stored.as_primitive::<Int32Type>().unary::<_, Int64Type>(i64::from))
        }
        (_, DataType::Float32, DataType::Float64) => {
            Arc::new(stored.as_primitive::<Float32Type>().unary::<_, Float64Type>(f64::from))
        }
        (_, DataType::Time64(TimeUnit::Microsecond), DataType::Time64(_)) => {
            let micros = stored.as_primitive::<Time64MicrosecondType>();
            Arc::new(micros.unary::<_, Time64NanosecondType>(|time| time.wrapping_mul(1000)))
        }
        (_, found, _) if found == wanted => stored.clone(),
        (_, found, _) if same_unit(found, wanted) => {
            make_array(stored.to_data().into_builder().data_type(wanted.clone()).build()?)
        }
        (_, _, DataType::Null) => new_null_array(wanted, stored.len()),
        _ => return Err(mismatch()),
    })
}
