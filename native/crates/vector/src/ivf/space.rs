//! The coordinates in which vectors are clustered and coded: from a centre, after a random
//! rotation, and padded to a multiple of 64 elements. Under cosine they are those of unit vectors.

use fastrand::Rng;

use super::lanes::LANES;
use crate::Metric;
use crate::kernels::{Element, Kernels};

const ROUNDS: usize = 3;
const WIDTH_STEP: usize = 64;

pub struct Space {
    metric: Metric,
    center: Vec<f64>,
    /// For each round of the rotation, ±1 for each element.
    signs: Vec<f32>,
}

impl Space {
    /// The centre is the sample's median, which no outlier moves.
    pub fn around(metric: Metric, dimension: usize, sample: &[Vec<f64>]) -> Self {
        let scales = Vec::from_iter(sample.iter().map(|vector| scale_of(metric, vector)));
        let median = |at: usize| {
            let mut values = Vec::from_iter(sample.iter().zip(&scales).map(|(x, by)| x[at] * by));
            match values.len() {
                0 => 0.0,
                count => *values.select_nth_unstable_by(count / 2, f64::total_cmp).1,
            }
        };
        let mut random = Rng::with_seed(dimension as u64);
        let signs =
            (0..ROUNDS * Self::width_of(dimension)).map(|_| if random.bool() { 1.0 } else { -1.0 });
        Self { metric, center: (0..dimension).map(median).collect(), signs: signs.collect() }
    }

    /// `None` unless they fit each other.
    pub fn from_parts(metric: Metric, center: Vec<f64>, signs: Vec<f32>) -> Option<Self> {
        let fits = !center.is_empty() && signs.len() == ROUNDS * Self::width_of(center.len());
        fits.then_some(Self { metric, center, signs })
    }

    pub fn width_of(dimension: usize) -> usize {
        dimension.next_multiple_of(WIDTH_STEP)
    }

    pub fn metric(&self) -> Metric {
        self.metric
    }

    pub fn center(&self) -> &[f64] {
        &self.center
    }

    pub fn signs(&self) -> &[f32] {
        &self.signs
    }

    pub fn width(&self) -> usize {
        self.signs.len() / ROUNDS
    }

    /// Writes the vector's point, which has [`Self::width`] elements.
    pub fn project<T: Element>(&self, vector: &[T], point: &mut [f32]) {
        self.project_from(1.0, vector, point);
    }

    /// The same from this multiple of the centre.
    pub(super) fn project_from<T: Element>(&self, share: f64, vector: &[T], point: &mut [f32]) {
        Kernels::best().vectorized(
            #[inline(always)]
            || {
                let scale = scale_of(self.metric, vector);
                for ((to, &x), center) in point.iter_mut().zip(vector).zip(&self.center) {
                    *to = (x.into() * scale - share * center) as f32;
                }
                point[vector.len()..].fill(0.0);
                self.rotate(point);
            },
        );
    }

    /// The centre's length, and its direction after the rotation, which is zero without one.
    pub(super) fn center_axis(&self) -> (f64, Vec<f32>) {
        let length = Kernels::best().dot(&self.center, &self.center).sqrt();
        let mut axis = vec![0.0; self.width()];
        if length > 0.0 {
            axis.iter_mut().zip(&self.center).for_each(|(to, x)| *to = (x / length) as f32);
            self.rotate(&mut axis);
        }
        (length, axis)
    }

    /// A Hadamard transform needs a power of two. At other widths it covers the start and then the
    /// end, and the two halves are mixed as well.
    #[inline(always)]
    fn rotate(&self, point: &mut [f32]) {
        let (width, mixed) = (point.len(), 1 << point.len().ilog2());
        for signs in self.signs.chunks_exact(width) {
            point.iter_mut().zip(signs).for_each(|(x, sign)| *x *= sign);
            hadamard(&mut point[..mixed]);
            if mixed < width {
                hadamard(&mut point[width - mixed..]);
                butterflies(point, width / 2);
                point.iter_mut().for_each(|x| *x *= std::f32::consts::FRAC_1_SQRT_2);
            }
        }
    }
}

#[inline(always)]
fn scale_of<T: Element>(metric: Metric, vector: &[T]) -> f64 {
    if metric != Metric::Cosine {
        return 1.0;
    }
    let (blocks, tail) = vector.as_chunks::<LANES>();
    let mut squares = [0.0; LANES];
    for block in blocks {
        for lane in 0..LANES {
            squares[lane] += block[lane].into() * block[lane].into();
        }
    }
    let rest = tail.iter().map(|&x| x.into() * x.into());
    squares.into_iter().chain(rest).sum::<f64>().sqrt().recip()
}

#[inline(always)]
fn hadamard(values: &mut [f32]) {
    let scale = (values.len() as f32).sqrt().recip();
    for block in values.as_chunks_mut::<WIDTH_STEP>().0 {
        // This keeps the compiler from vectorizing across blocks, which takes many shuffles.
        let block = std::hint::black_box(block);
        for own in block.as_chunks_mut::<8>().0 {
            *own = within_lanes::<4>(within_lanes::<2>(within_lanes::<1>(*own)));
        }
        butterflies(block, 8);
        butterflies(block, 16);
        butterflies(block, 32);
        block.iter_mut().for_each(|x| *x *= scale);
    }
    let mut half = WIDTH_STEP;
    while half < values.len() {
        butterflies(values, half);
        half *= 2;
    }
}

/// A butterfly in the form of one shuffle, one product and one sum.
#[inline(always)]
fn within_lanes<const HALF: usize>(block: [f32; 8]) -> [f32; 8] {
    let mut mixed = [0.0; 8];
    for at in 0..8 {
        mixed[at] = block[at ^ HALF] + block[at] * if at & HALF == 0 { 1.0 } else { -1.0 };
    }
    mixed
}

#[inline(always)]
fn butterflies(values: &mut [f32], half: usize) {
    for block in values.chunks_exact_mut(2 * half) {
        let (first, second) = block.split_at_mut(half);
        first.iter_mut().zip(second).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
    }
}
