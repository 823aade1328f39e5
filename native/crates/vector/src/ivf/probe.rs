//! A query, prepared to scan lists. Its *scores* order as its distances do: they are squared
//! distances between points, or under dot the negated product with a point.

use super::codes::{BLOCKS_AHEAD, Piece};
use super::fixed::{length, quantize};
use super::lanes::{rounded, sum};
use super::{Layout, Shortlist, Space};
use crate::kernels::{BLOCK_VECTORS, Kernels, MAX_SIGN_UNITS, MAX_TABLE_ENTRY, SignUnit, prefetch};
use crate::{Metric, Query};

/// The standard deviation of an element's error, in levels. It is about the same for any bits.
const LEVEL_ERROR: f32 = 0.32;
/// That of rounding to a whole number.
const ROUNDING_ERROR: f32 = 0.289;
/// A share of a list's base score that covers its rounding, so that ties stay ties.
const BASE_ERROR: f32 = 1e-5;
/// Codes tell apart directions whose cosines, as doubles, differ only by their rounding.
const COSINE_ERROR: f32 = 8.0 * f64::EPSILON as f32;

#[derive(Clone, Copy)]
pub struct Centroid<'a> {
    pub values: &'a [i16],
    pub scale: f32,
}

pub struct Probe {
    pub(super) metric: Metric,
    /// From the centre, or under dot from the origin.
    pub(super) point: Vec<f32>,
    pub(super) fixed: Vec<i16>,
    pub(super) fixed_scale: f32,
    /// Under dot, the negated product with the centre.
    shift: f64,
    slope: f32,
    weights: Weights,
}

/// What the codes are multiplied with, as tables for the signs and as numbers for whole codes.
struct Weights {
    length: f32,
    tables: Vec<SignUnit>,
    table_step: f32,
    table_bias: f32,
    values: Vec<i16>,
    value_step: f32,
    value_sum: i64,
}

impl Weights {
    #[inline(always)]
    fn of(weights: &[f32]) -> Self {
        let groups = weights.as_chunks::<4>().0;
        let span = |group: &[f32; 4]| group.iter().map(|x| x.abs()).sum::<f32>();
        let widest = groups.iter().map(span).fold(f32::MIN_POSITIVE, f32::max);
        let table_step = widest / f32::from(MAX_TABLE_ENTRY);
        let mut tables = vec![[0; 256]; weights.len() / 64];
        for (table, group) in
            tables.as_flattened_mut().as_chunks_mut::<16>().0.iter_mut().zip(groups)
        {
            let mut sums = [0.0; 16];
            for (bit, weight) in group.iter().enumerate() {
                let steps = weight / table_step;
                for (signs, sum) in sums.iter_mut().enumerate() {
                    *sum += if signs >> bit & 1 == 1 { steps.max(0.0) } else { (-steps).max(0.0) };
                }
            }
            *table = sums.map(|sum| (rounded(sum) as u8).min(MAX_TABLE_ENTRY));
        }
        let mut values = vec![0; weights.len()];
        Self {
            length: length(weights),
            tables,
            table_step,
            table_bias: -sum(weights, weights, |x, _| x.abs()) / 2.0,
            value_step: quantize(weights, &mut values),
            value_sum: values.iter().map(|&value| i64::from(value)).sum(),
            values,
        }
    }
}

/// What a scan needs of one list.
struct Bounds {
    base: f32,
    slack: f32,
    /// By how much an estimate may be too high, for a factor of 1.
    sign_margin: f32,
    code_margin: f32,
}

impl Probe {
    /// The query has to be in the indexable range, and under cosine have a direction.
    pub fn new(space: &Space, query: &Query) -> Self {
        let (metric, values, kernels) = (space.metric(), query.values(), Kernels::best());
        let (mut point, mut weights) = (vec![0.0; space.width()], vec![0.0; space.width()]);
        let (mut shift, mut slope) = (0.0, 1.0);
        if metric == Metric::Dot {
            let squares = kernels.dot(space.center(), space.center());
            shift = -kernels.dot(values, space.center());
            let share = if squares > 0.0 { -shift / squares } else { 0.0 };
            slope = (share * squares.sqrt()) as f32;
            space.project_from(0.0, values, &mut point);
            space.project_from(share, values, &mut weights);
        } else {
            space.project(values, &mut point);
            weights.iter_mut().zip(&point).for_each(|(weight, x)| *weight = 2.0 * x);
        }
        let mut fixed = vec![0; point.len()];
        let (fixed_scale, weights) = kernels.vectorized(
            #[inline(always)]
            || (quantize(&point, &mut fixed), Weights::of(&weights)),
        );
        Self { metric, point, fixed, fixed_scale, shift, slope, weights }
    }

    pub fn distance_of(&self, score: f32) -> f64 {
        match self.metric {
            Metric::L2 => f64::from(score.max(0.0)).sqrt(),
            Metric::Cosine => f64::from(score.max(0.0)) / 2.0,
            Metric::Dot => f64::from(score) + self.shift,
        }
    }

    /// Rounded up.
    pub fn score_of(&self, distance: f64) -> f32 {
        let score = match self.metric {
            Metric::L2 => distance * distance,
            Metric::Cosine => 2.0 * distance,
            Metric::Dot => distance - self.shift,
        };
        (score as f32).next_up()
    }

    /// Starts to bring what a scan needs of the query into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.point);
        prefetch(&self.weights.tables);
    }

    /// Offers the piece's rows that may be among the nearest. `accepts` gets a row's number in the
    /// piece, and only for such rows. A piece that has just been scanned `is_cached`.
    pub fn scan(
        &self,
        centroid: Centroid<'_>,
        (piece, is_cached): (&Piece<'_>, bool),
        shortlist: &mut Shortlist,
        accepts: &mut dyn FnMut(usize) -> bool,
    ) {
        let kernels = Kernels::best();
        kernels.vectorized(
            #[inline(always)]
            || {
                let bounds = self.bounds(centroid, piece.layout, shortlist.deviations);
                let Weights { tables, table_step, table_bias, .. } = &self.weights;
                let bias = table_bias + bounds.sign_margin;
                let (rows, mut waiting) = (piece.ordinals.len(), Survivors::default());
                for first in (0..rows).step_by(BLOCK_VECTORS) {
                    let number = first / BLOCK_VECTORS;
                    if !is_cached {
                        piece.prefetch(number + BLOCKS_AHEAD);
                    }
                    let block = piece.block(number);
                    let whole = match tables.len() <= MAX_SIGN_UNITS {
                        true => widened(kernels.sign_sums(tables, block.signs)),
                        false => long_sign_sums(tables, block.signs),
                    };
                    let mut sums = [0.0; BLOCK_VECTORS];
                    let limit = shortlist.limit() - bounds.base + bounds.slack;
                    let mut has_survivors = false;
                    for (at, sum) in sums.iter_mut().enumerate() {
                        let product = whole[at] as f32 * table_step + bias;
                        *sum = self.slope * block.offsets[at] - block.factors[at] * product;
                        has_survivors |= *sum <= limit;
                    }
                    if has_survivors {
                        let sums = &std::hint::black_box(&sums)[..BLOCK_VECTORS.min(rows - first)];
                        for (at, sum) in sums.iter().enumerate().filter(|&(_, &sum)| sum <= limit) {
                            let least = bounds.base + sum;
                            if accepts(first + at) {
                                prefetch(piece.detail(first + at));
                                waiting.push(first + at, least - bounds.slack);
                            } else {
                                shortlist.pass_over(least + block.factors[at] * bounds.sign_margin);
                            }
                        }
                        if waiting.count >= BLOCK_VECTORS / 2 {
                            self.refine(&bounds, piece, waiting.take(), shortlist);
                        }
                    }
                }
                self.refine(&bounds, piece, waiting.take(), shortlist);
            },
        );
    }

    #[inline(always)]
    fn bounds(&self, centroid: Centroid<'_>, layout: Layout, deviations: f32) -> Bounds {
        let value = |value: i16| f32::from(value) * centroid.scale;
        let (base, slack, length) = if self.metric == Metric::Dot {
            let product = sum(&self.point, centroid.values, |x, own| x * value(own));
            let terms = sum(&self.point, centroid.values, |x, own| (x * value(own)).abs());
            (-product, BASE_ERROR * terms, self.weights.length)
        } else {
            let squares = sum(&self.point, centroid.values, |x, own| (x - value(own)).powi(2));
            let floor = if self.metric == Metric::Cosine { COSINE_ERROR } else { 0.0 };
            (squares, BASE_ERROR * squares + floor, 2.0 * squares.sqrt())
        };
        let root = (layout.width as f32).sqrt();
        // In a tight cluster far from the centre, the rounding of the weights outweighs the codes'.
        let of_tables = ROUNDING_ERROR * self.weights.table_step * root / 2.0;
        let of_values =
            ROUNDING_ERROR * self.weights.value_step * root * (1 << layout.bits) as f32 / 4.0;
        let margin = |rounding: f32| deviations * (LEVEL_ERROR * length).hypot(rounding);
        Bounds { base, slack, sign_margin: margin(of_tables), code_margin: margin(of_values) }
    }

    /// Estimates the rows again, by their whole codes.
    #[inline(never)]
    fn refine(
        &self,
        bounds: &Bounds,
        piece: &Piece<'_>,
        rows: &[(u32, f32)],
        shortlist: &mut Shortlist,
    ) {
        let (kernels, weights) = (Kernels::best(), &self.weights);
        for &(row, least) in rows {
            if least > shortlist.limit() {
                continue;
            }
            let (row, levels) = (row as usize, &mut shortlist.levels);
            levels.resize(piece.layout.width, 0);
            let (terms, product) = kernels.vectorized(
                #[inline(always)]
                || (piece.levels(row, levels), kernels.code_dot(&weights.values, levels)),
            );
            let doubled = 2 * product - ((1 << piece.layout.bits) - 1) * weights.value_sum;
            let product = doubled as f32 / 2.0 * weights.value_step;
            let estimate = bounds.base + (self.slope * terms.offset - terms.factor * product);
            let error = terms.factor * bounds.code_margin + bounds.slack;
            shortlist.offer((piece.ordinals[row], row), terms, estimate, estimate - error);
        }
    }
}

#[inline(always)]
fn widened(sums: [u16; BLOCK_VECTORS]) -> [i32; BLOCK_VECTORS] {
    let mut wide = [0; BLOCK_VECTORS];
    (0..BLOCK_VECTORS).for_each(|at| wide[at] = sums[at].into());
    wide
}

#[inline(never)]
fn long_sign_sums(tables: &[SignUnit], signs: &[SignUnit]) -> [i32; BLOCK_VECTORS] {
    let mut sums = [0; BLOCK_VECTORS];
    for (tables, signs) in tables.chunks(MAX_SIGN_UNITS).zip(signs.chunks(MAX_SIGN_UNITS)) {
        let own = Kernels::best().sign_sums(tables, signs);
        sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += i32::from(own));
    }
    sums
}

/// Rows that their signs do not rule out, with their least scores. They wait for their details to
/// come from memory.
struct Survivors {
    rows: [(u32, f32); 2 * BLOCK_VECTORS],
    count: usize,
}

impl Default for Survivors {
    fn default() -> Self {
        Self { rows: [(0, 0.0); 2 * BLOCK_VECTORS], count: 0 }
    }
}

impl Survivors {
    fn push(&mut self, row: usize, least: f32) {
        self.rows[self.count] = (row as u32, least);
        self.count += 1;
    }

    fn take(&mut self) -> &[(u32, f32)] {
        &self.rows[..std::mem::take(&mut self.count)]
    }
}
