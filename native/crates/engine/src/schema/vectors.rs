//! Reads a column of numeric arrays as vectors.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ListArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use benostream_vector::ivf::Space;
use benostream_vector::{Query, in_indexable_range};

use crate::messages::FieldRef;
use crate::{Error, Result};

/// One row. A null element reads as NaN, which makes the vector unusable just the same.
#[derive(Clone, Copy)]
pub(crate) enum Vector<'a> {
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
}

impl Vector<'_> {
    pub fn distance_from(self, query: &Query) -> f64 {
        match self {
            Self::Floats(elements) => query.distance(elements),
            Self::Doubles(elements) => query.distance(elements),
        }
    }

    pub fn project(self, space: &Space, point: &mut [f32]) {
        match self {
            Self::Floats(elements) => space.project(elements, point),
            Self::Doubles(elements) => space.project(elements, point),
        }
    }

    pub fn to_doubles(self) -> Vec<f64> {
        match self {
            Self::Floats(elements) => elements.iter().map(|&x| x.into()).collect(),
            Self::Doubles(elements) => elements.to_vec(),
        }
    }

    pub fn is_zero(self) -> bool {
        match self {
            Self::Floats(elements) => elements.iter().all(|&x| x == 0.0),
            Self::Doubles(elements) => elements.iter().all(|&x| x == 0.0),
        }
    }

    pub fn in_indexable_range(self) -> bool {
        match self {
            Self::Floats(elements) => in_indexable_range(elements),
            Self::Doubles(elements) => in_indexable_range(elements),
        }
    }

    pub fn len(self) -> usize {
        match self {
            Self::Floats(elements) => elements.len(),
            Self::Doubles(elements) => elements.len(),
        }
    }
}

enum Elements<'a> {
    Floats(Cow<'a, [f32]>),
    Doubles(Cow<'a, [f64]>),
}

/// The vectors of one batch.
pub(crate) struct Vectors<'a> {
    list: &'a ListArray,
    nulls: Option<NullBuffer>,
    elements: Elements<'a>,
}

impl<'a> Vectors<'a> {
    /// `root` holds the values of the field's root.
    pub fn new(field: &FieldRef, root: &'a ArrayRef) -> Result<Self> {
        let not_vectors = || {
            Error::InvalidInput(format!("Column {} is not an array of numbers", field.column.name))
        };
        let (array, nulls) = field.descend(root);
        let list = array.as_list_opt::<i32>().ok_or_else(not_vectors)?;
        let values = list.values();
        let mut elements = match values.data_type() {
            DataType::Float32 => {
                Elements::Floats(values.as_primitive::<Float32Type>().values()[..].into())
            }
            DataType::Float64 => {
                Elements::Doubles(values.as_primitive::<Float64Type>().values()[..].into())
            }
            DataType::Int32 => doubles(values.as_primitive::<Int32Type>().values(), f64::from),
            DataType::Int64 => doubles(values.as_primitive::<Int64Type>().values(), |x| x as f64),
            &DataType::Decimal128(_, scale) => {
                doubles(values.as_primitive::<Decimal128Type>().values(), |x| {
                    nearest_double(x, scale)
                })
            }
            _ => return Err(not_vectors()),
        };
        if let Some(holes) = values.nulls().filter(|nulls| nulls.null_count() > 0) {
            for hole in (!holes.inner()).set_indices() {
                match &mut elements {
                    Elements::Floats(floats) => floats.to_mut()[hole] = f32::NAN,
                    Elements::Doubles(doubles) => doubles.to_mut()[hole] = f64::NAN,
                }
            }
        }
        Ok(Self { list, nulls, elements })
    }

    /// Each row's vector, or `None` where it is null.
    pub fn iter(&self) -> impl Iterator<Item = Option<Vector<'_>>> {
        self.list.offsets().windows(2).enumerate().map(|(row, ends)| {
            let span: Range<usize> = ends[0] as usize..ends[1] as usize;
            self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| {
                match &self.elements {
                    Elements::Floats(floats) => Vector::Floats(&floats[span]),
                    Elements::Doubles(doubles) => Vector::Doubles(&doubles[span]),
                }
            })
        })
    }
}

fn doubles<T: Copy>(values: &[T], convert: impl Fn(T) -> f64) -> Elements<'static> {
    Elements::Doubles(values.iter().map(|&value| convert(value)).collect())
}

/// Rounds once, as Spark's cast does. The division is exact enough only for small operands.
fn nearest_double(unscaled: i128, scale: i8) -> f64 {
    if unscaled.unsigned_abs() < 1 << 53 && (0..=22).contains(&scale) {
        return unscaled as f64 / 10_i128.pow(scale as u32) as f64;
    }
    format!("{unscaled}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN)
}
