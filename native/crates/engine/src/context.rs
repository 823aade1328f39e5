//! What a table knows about its data files that the files themselves do not say.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::deletes::Deletes;
use crate::predicate::Literal;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TableContext {
    /// Gives ids to the fields of files that have none.
    pub name_mapping: Vec<MappedField>,
    /// The mapping also overrides the ids that files have.
    pub by_name: bool,
    /// The table is another connector's, whose reader may decode what the engine cannot.
    pub foreign: bool,
    /// By path. A file without an entry is read as it is.
    pub files: HashMap<String, Arc<FileContext>>,
}

impl TableContext {
    pub(crate) fn without_deletes(&self) -> Self {
        let mut context = self.clone();
        context
            .files
            .values_mut()
            .for_each(|file| Arc::make_mut(file).deletes = Deletes::default());
        context
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct MappedField {
    pub id: Option<i32>,
    pub names: Vec<String>,
    pub fields: Vec<MappedField>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileContext {
    /// By field id, the value of a field that the file lacks. Any other such field is null.
    pub constants: HashMap<i32, Literal>,
    pub lineage: Option<Lineage>,
    pub deletes: Deletes,
}

/// What a row inherits where it has no row id or sequence number of its own.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lineage {
    pub first_row_id: i64,
    pub sequence_number: i64,
}
