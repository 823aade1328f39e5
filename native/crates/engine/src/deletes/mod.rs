//! The rows of a data file that Iceberg's delete files have removed.

mod equality;
mod positions;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use serde::Deserialize;

pub use self::equality::EqualityDeletes;
pub use self::positions::{PositionDeletes, deleted_positions};
use crate::Result;
use crate::parquet::GroupSlice;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Deletes {
    pub positions: Vec<PositionDeletes>,
    pub equalities: Vec<EqualityDeletes>,
}

impl Deletes {
    pub(crate) fn is_empty(&self) -> bool {
        self.positions.is_empty() && self.equalities.is_empty()
    }
}

impl GroupSlice {
    /// The rows of the slice that indexes have left and no position deletes, as a mask of the row group.
    pub(crate) fn undeleted_positions(&self) -> Result<BooleanBuffer> {
        let group_rows = self.file.group_rows(self.group);
        let mut mask = BooleanBufferBuilder::new(group_rows);
        mask.append_n(self.rows.start, false);
        match &self.found {
            Some(found) => mask.append_buffer(&found.mask),
            None => mask.append_n(self.rows.len(), true),
        }
        mask.resize(group_rows);
        let sources = &self.file.context.deletes.positions;
        if !sources.is_empty() {
            let deleted = deleted_positions(&self.file.path, sources)?;
            let start = self.file.group_start(self.group);
            let mut positions = deleted.iter();
            positions.advance_to(start + self.rows.start as u64);
            positions
                .take_while(|&position| position < start + self.rows.end as u64)
                .for_each(|position| mask.set_bit((position - start) as usize, false));
        }
        Ok(mask.finish())
    }
}
