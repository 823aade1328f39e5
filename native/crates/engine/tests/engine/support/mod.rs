//! Builds requests and files for the tests.

pub mod damage;
pub mod predicates;
pub mod process;
pub mod remote;
pub mod rewrite;
pub mod runs;
pub mod store;
pub mod values;
pub mod vectors;

use std::path::{Path, PathBuf};

use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::{Array, RecordBatch, StructArray};
use benostream_engine::messages::{
    Codec, Column, ColumnType, FieldRef, FileSlice, Literal, Operator, Predicate, Primitive,
    ScanMetrics, ScanRequest, WriteRequest, WrittenFile,
};
use benostream_engine::parquet::FileWriter;
use benostream_engine::scan::Scan;
use benostream_engine::schema::layout;
use benostream_engine::{Result, requests};

use self::values::{Row, from_arrow, to_arrow};

/// Rows go to the writer in batches of this odd size.
pub const BATCH_ROWS: usize = 97;

pub fn column(id: i32, kind: ColumnType) -> Column {
    Column { id, name: format!("c{id}"), nullable: true, kind }
}

pub fn primitive(id: i32, primitive: Primitive) -> Column {
    column(id, ColumnType::Primitive(primitive))
}

pub fn decimal(id: i32, precision: u8, scale: i8) -> Column {
    column(id, ColumnType::Decimal { precision, scale })
}

pub fn structure(id: i32, fields: Vec<Column>) -> Column {
    column(id, ColumnType::Struct { fields })
}

pub fn list(id: i32, element: Column) -> Column {
    column(id, ColumnType::ListOf { element: element.into() })
}

pub fn map(id: i32, key: Column, value: Column) -> Column {
    column(id, ColumnType::MapOf { key: required(key).into(), value: value.into() })
}

pub fn required(column: Column) -> Column {
    Column { nullable: false, ..column }
}

pub fn top_level(column: &Column) -> FieldRef {
    FieldRef { parents: vec![], column: column.clone() }
}

pub fn compare(column: &Column, operator: Operator, value: i128) -> Predicate {
    Predicate::Compare { field: top_level(column), operator, literal: Literal::Whole { value } }
}

pub fn location(path: &Path) -> String {
    format!("file:{}", path.display())
}

pub fn fixture(kind: &str) -> PathBuf {
    // Not from where it was compiled, since checkouts may share a target folder.
    std::env::current_dir().unwrap().join(format!("tests/fixtures/{kind}-v1.segment"))
}

pub fn unmonitored(_rows: u64) -> Result<()> {
    Ok(())
}

/// Settings that give even a small file many pages and row groups.
pub fn small_pages(columns: &[Column]) -> WriteRequest {
    WriteRequest {
        columns: columns.to_vec(),
        codec: Codec::Zstd,
        compression_level: None,
        row_group_bytes: 16 << 10,
        page_bytes: 1 << 10,
        page_rows: 20,
        dictionary_bytes: 512,
        bloom_filters: vec![],
        allows_invalid_text: false,
    }
}

pub fn batch(columns: &[Column], rows: &[Row]) -> StructArray {
    let arrays = layout(columns)
        .into_iter()
        .cloned()
        .enumerate()
        .map(|(at, field)| {
            let array =
                to_arrow(field.data_type(), &rows.iter().map(|row| &row[at]).collect::<Vec<_>>());
            (field, array)
        })
        .collect::<Vec<_>>();
    arrays.into()
}

pub fn write_with(path: &Path, request: WriteRequest, rows: &[Row]) -> (FileSlice, WrittenFile) {
    let mut writer = FileWriter::create(&location(path), request).unwrap();
    for rows in rows.chunks(BATCH_ROWS) {
        writer.write(&batch(writer.columns(), rows)).unwrap();
    }
    let written = writer.finish().unwrap();
    assert_eq!(written.file_size, path.metadata().unwrap().len());
    assert_eq!(written.row_count, rows.len() as i64);
    (whole_file(path, rows.len()), written)
}

pub fn write(path: &Path, columns: &[Column], rows: &[Row]) -> FileSlice {
    write_with(path, small_pages(columns), rows).0
}

pub fn whole_file(path: &Path, rows: usize) -> FileSlice {
    let file_size = path.metadata().unwrap().len();
    FileSlice {
        path: location(path),
        file_size,
        first_row: 0,
        row_count: rows as u64,
        version: None,
    }
}

pub fn part_of(file: &FileSlice, rows: std::ops::Range<usize>) -> FileSlice {
    FileSlice { first_row: rows.start as u64, row_count: rows.len() as u64, ..file.clone() }
}

pub fn scan(
    slice: &FileSlice,
    columns: &[Column],
    filter: Option<Predicate>,
) -> Result<(Vec<Row>, ScanMetrics)> {
    let request = ScanRequest {
        slices: vec![slice.clone()],
        columns: columns.to_vec(),
        filter,
        ..Default::default()
    };
    drain(requests::scan(request), columns)
}

/// Reads a scan to its end, and holds every batch to what the Java importer assumes.
pub fn drain(mut scan: Scan, columns: &[Column]) -> Result<(Vec<Row>, ScanMetrics)> {
    let mut rows = vec![];
    while let Some(batch) = scan.next(&mut unmonitored)? {
        assert!(batch.num_rows() > 0);
        let types = Vec::from_iter(batch.columns().iter().map(|array| array.data_type()));
        assert_eq!(types, Vec::from_iter(layout(columns).iter().map(|field| field.data_type())));
        let row = |row| batch.columns().iter().map(|array| from_arrow(array, row)).collect();
        rows.extend((0..batch.num_rows()).map(row));
        assert_exportable(batch);
    }
    Ok((rows, scan.metrics().clone()))
}

pub fn assert_exportable(batch: RecordBatch) {
    let data = StructArray::from(batch).into_data();
    data.validate_full().unwrap();
    assert_no_offsets(&FFI_ArrowArray::new(&data));
}

/// Arrow Java ignores an array's offset, and would return other rows.
fn assert_no_offsets(array: &FFI_ArrowArray) {
    assert_eq!(array.offset(), 0);
    (0..array.num_children()).for_each(|child| assert_no_offsets(array.child(child)));
}
