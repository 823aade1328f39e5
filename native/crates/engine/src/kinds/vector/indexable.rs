//! Which vectors a segment can index.

use crate::messages::{FieldRef, Metric};
use crate::schema::vectors::Vector;
use crate::{Error, Result};

pub(super) enum Fate<'a> {
    Indexed(Vector<'a>),
    /// Its magnitude is too extreme for codes, so every search measures it.
    Outlier,
    /// It has no distance from any query.
    Unusable,
}

pub(super) fn fate_of<'a>(
    field: &FieldRef,
    metric: Metric,
    dimension: usize,
    vector: Option<Vector<'a>>,
) -> Result<Fate<'a>> {
    let Some(vector) = vector else { return Ok(Fate::Unusable) };
    let (name, found) = (&field.column.name, vector.len());
    if found != dimension {
        return Err(Error::InvalidInput(format!(
            "Cannot index {name}: it holds vectors of dimension {dimension} and of dimension {found}. \
             Give all vectors one dimension, and use NULL for a missing one"
        )));
    }
    Ok(match vector.in_indexable_range() {
        true if metric == Metric::Cosine && vector.is_zero() => Fate::Unusable,
        true => Fate::Indexed(vector),
        false if vector.to_doubles().iter().any(|x| x.is_nan()) => Fate::Unusable,
        false => Fate::Outlier,
    })
}
