//! Finds the leaves of a file that hold the requested columns.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

use crate::schema::{Column, ColumnType, FieldRef};
use crate::{Error, Result};

/// A field of a file. A list has its element as its child, and a map has its key and value.
pub(super) struct FileField {
    pub data_type: DataType,
    pub leaves: Range<usize>,
    children: Vec<FileField>,
    child_by_id: HashMap<i32, usize>,
}

pub(super) fn field_id(field: &Field) -> Option<i32> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)?.parse().ok()
}

impl FileField {
    pub fn root(schema: &Schema) -> Result<Self> {
        let root = Self::new(&DataType::Struct(schema.fields().clone()), 0);
        if root.child_by_id.is_empty() {
            return Err(Error::Unsupported(
                "it has no field ids, and name mappings are not supported".into(),
            ));
        }
        Ok(root)
    }

    fn new(data_type: &DataType, first_leaf: usize) -> Self {
        let fields = match data_type {
            DataType::Struct(fields) => &fields[..],
            DataType::List(element) => std::slice::from_ref(element),
            DataType::Map(entries, _) => {
                return Self {
                    data_type: data_type.clone(),
                    ..Self::new(entries.data_type(), first_leaf)
                };
            }
            _ => &[],
        };
        let mut end = first_leaf + usize::from(fields.is_empty());
        let mut children = Vec::with_capacity(fields.len());
        for field in fields {
            let child = Self::new(field.data_type(), end);
            end = child.leaves.end;
            children.push(child);
        }
        let ids = fields.iter().enumerate().filter_map(|(at, field)| Some((field_id(field)?, at)));
        Self {
            data_type: data_type.clone(),
            leaves: first_leaf..end,
            children,
            child_by_id: ids.collect(),
        }
    }

    fn child(&self, id: i32) -> Option<&Self> {
        self.child_by_id.get(&id).map(|&at| &self.children[at])
    }

    pub fn find(&self, field: &FieldRef) -> Option<&Self> {
        field.parents.iter().try_fold(self, |parent, &id| parent.child(id))?.child(field.column.id)
    }

    /// The leaves that hold those of the columns that this struct has.
    pub fn leaves_of(&self, columns: &[Column]) -> BTreeSet<usize> {
        let present = columns
            .iter()
            .filter_map(|column| Some(self.child(column.id)?.leaves_as(&column.kind)));
        present.flatten().collect()
    }

    fn leaves_as(&self, kind: &ColumnType) -> BTreeSet<usize> {
        match (kind, &self.children[..]) {
            (ColumnType::Struct { fields }, _) => {
                let leaves = self.leaves_of(fields);
                // Any leaf tells where the struct itself is null.
                if leaves.is_empty() { self.fewest_leaves() } else { leaves }
            }
            (ColumnType::ListOf { element }, [stored]) => stored.leaves_as(&element.kind),
            (ColumnType::MapOf { key, value }, [stored_key, stored_value]) => {
                &stored_key.leaves_as(&key.kind) | &stored_value.leaves_as(&value.kind)
            }
            _ => self.leaves.clone().collect(),
        }
    }

    fn fewest_leaves(&self) -> BTreeSet<usize> {
        match (&self.data_type, self.children.first()) {
            (DataType::Struct(_) | DataType::List(_), Some(first)) => first.fewest_leaves(),
            _ => self.leaves.clone().collect(),
        }
    }
}
