//! A file's schema as it is decoded. A string is its bytes, since Spark lets it hold any. INT96
//! timestamps are microseconds, since nanoseconds overflow outside 1677 to 2262.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::{
    FieldLevels, ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema,
};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

pub(super) struct ReadSchema {
    parquet: SchemaDescriptor,
    pub arrow: Schema,
    has_int96: bool,
}

impl ReadSchema {
    pub fn new(stored: &SchemaDescriptor) -> Result<Self> {
        let parquet = SchemaDescriptor::new(without_strings(&stored.root_schema_ptr())?);
        let mut is_int96 =
            stored.columns().iter().map(|leaf| leaf.physical_type() == Physical::INT96);
        let has_int96 = is_int96.clone().any(|int96| int96);
        let mut arrow = parquet_to_arrow_schema(&parquet, None)?;
        if has_int96 {
            arrow.fields =
                arrow.fields.iter().map(|field| in_micros(field, &mut is_int96)).collect();
        }
        Ok(Self { parquet, arrow, has_int96 })
    }

    pub fn levels(&self, leaves: impl IntoIterator<Item = usize>) -> Result<FieldLevels> {
        let (mask, hint) = (
            ProjectionMask::leaves(&self.parquet, leaves),
            self.has_int96.then(|| self.arrow.fields()),
        );
        parquet_to_arrow_field_levels(&self.parquet, mask, hint)
    }
}

fn without_strings(stored: &TypePtr) -> Result<TypePtr> {
    let info = stored.get_basic_info();
    if stored.is_group() {
        let fields = stored.get_fields().iter().map(without_strings).collect::<Result<_>>()?;
        return Ok(Arc::new(Type::GroupType { basic_info: info.clone(), fields }));
    }
    if !matches!(info.converted_type(), ConvertedType::UTF8 | ConvertedType::JSON) {
        return Ok(stored.clone());
    }
    Type::primitive_type_builder(info.name(), Physical::BYTE_ARRAY)
        .with_repetition(info.repetition())
        .with_id(info.has_id().then(|| info.id()))
        .build()
        .map(Arc::new)
}

fn in_micros(field: &FieldRef, is_int96: &mut impl Iterator<Item = bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| in_micros(field, is_int96)).collect())
        }
        DataType::List(element) => DataType::List(in_micros(element, is_int96)),
        DataType::Map(entries, sorted) => DataType::Map(in_micros(entries, is_int96), *sorted),
        _ if is_int96.next() == Some(true) => DataType::Timestamp(TimeUnit::Microsecond, None),
        other => other.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
