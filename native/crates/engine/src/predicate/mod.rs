//! Typed filters with Spark's semantics: three-valued logic, NaN equal to itself and above every
//! number, −0.0 equal to 0.0, and strings in the order of their UTF-8 bytes.

mod bounds;
mod evaluate;

use std::cmp::Ordering;

use arrow_buffer::BooleanBuffer;
use serde::{Deserialize, Serialize};

pub(crate) use bounds::Bounds;

use crate::Result;
use crate::schema::FieldRef;

#[derive(Clone, Debug, Deserialize)]
pub enum Predicate {
    And { operands: Vec<Predicate> },
    Or { operands: Vec<Predicate> },
    Not { operand: Box<Predicate> },
    Constant(Truth),
    IsNull { field: FieldRef },
    Compare { field: FieldRef, operator: Operator, literal: Literal },
    In { field: FieldRef, literals: LiteralSet },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Truth {
    True,
    False,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Operator {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    StartsWith,
    EndsWith,
    Contains,
}

/// A value in its column's own unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Literal {
    /// An integer, a date, a time, an unscaled decimal, or a boolean as 0 or 1.
    Whole { value: i128 },
    /// The bits of a double.
    Real { bits: i64 },
    Bytes {
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
}

/// What a literal is compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key<'a> {
    Number(i128),
    Bytes(&'a [u8]),
}

impl Literal {
    pub fn real(value: f64) -> Self {
        Self::Real { bits: value.to_bits() as i64 }
    }

    pub(crate) fn key(&self) -> Key<'_> {
        match self {
            Self::Whole { value } => Key::Number(*value),
            Self::Real { bits } => Key::Number(real_key(f64::from_bits(*bits as u64)).into()),
            Self::Bytes { hex } => Key::Bytes(hex),
        }
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

/// An integer that orders as Spark orders the double.
pub(crate) fn real_key(value: f64) -> i64 {
    let magnitude = value.abs().to_bits() as i64;
    match value {
        _ if value.is_nan() => i64::MAX,
        _ if value < 0.0 => -magnitude,
        _ => magnitude,
    }
}

/// Literals, sorted once so that each test is a binary search.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<Literal>")]
pub struct LiteralSet(Vec<Literal>);

impl From<Vec<Literal>> for LiteralSet {
    fn from(mut literals: Vec<Literal>) -> Self {
        literals.sort_unstable_by(Literal::compare);
        Self(literals)
    }
}

impl LiteralSet {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Literal> {
        self.0.iter()
    }

    fn any_between(&self, low: Key<'_>, high: Key<'_>) -> bool {
        let first = self.0.partition_point(|literal| literal.key() < low);
        self.0.get(first).is_some_and(|literal| literal.key() <= high)
    }
}

/// Where a predicate is true and where it is false; elsewhere it is unknown. When it is worked
/// out from statistics, it says where each is possible.
pub(crate) struct Verdict {
    pub yes: BooleanBuffer,
    pub no: BooleanBuffer,
}

impl Verdict {
    pub fn uniform(length: usize, yes: bool, no: bool) -> Self {
        let fill = |set| {
            if set { BooleanBuffer::new_set(length) } else { BooleanBuffer::new_unset(length) }
        };
        Self { yes: fill(yes), no: fill(no) }
    }
}

/// What a predicate asks of one field.
#[derive(Clone, Copy)]
pub(crate) enum Test<'a> {
    IsNull,
    Compare(Operator, &'a Literal),
    In(&'a LiteralSet),
}

impl Predicate {
    /// Combines the verdicts that `judge` gives for each test, over `length` rows.
    pub(crate) fn verdict<'a>(
        &'a self,
        length: usize,
        judge: &mut impl FnMut(&'a FieldRef, Test<'a>) -> Result<Verdict>,
    ) -> Result<Verdict> {
        match self {
            Self::And { operands } => {
                operands.iter().try_fold(Verdict::uniform(length, true, false), |all, operand| {
                    let next = operand.verdict(length, judge)?;
                    Ok(Verdict { yes: &all.yes & &next.yes, no: &all.no | &next.no })
                })
            }
            Self::Or { operands } => {
                operands.iter().try_fold(Verdict::uniform(length, false, true), |any, operand| {
                    let next = operand.verdict(length, judge)?;
                    Ok(Verdict { yes: &any.yes | &next.yes, no: &any.no & &next.no })
                })
            }
            Self::Not { operand } => {
                let Verdict { yes, no } = operand.verdict(length, judge)?;
                Ok(Verdict { yes: no, no: yes })
            }
            Self::Constant(truth) => {
                Ok(Verdict::uniform(length, *truth == Truth::True, *truth == Truth::False))
            }
            Self::IsNull { field } => judge(field, Test::IsNull),
            Self::Compare { field, operator, literal } => {
                judge(field, Test::Compare(*operator, literal))
            }
            Self::In { field, literals } => judge(field, Test::In(literals)),
        }
    }

    /// The distinct fields that it reads.
    pub(crate) fn fields(&self) -> Result<Vec<&FieldRef>> {
        let mut fields = Vec::new();
        self.verdict(0, &mut |field, _| {
            if !fields.contains(&field) {
                fields.push(field);
            }
            Ok(Verdict::uniform(0, false, false))
        })?;
        Ok(fields)
    }
}
