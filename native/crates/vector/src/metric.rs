//! The definition of each distance.

use serde::{Deserialize, Serialize};

use crate::kernels::{Element, Kernels};

/// How vectors are compared. A smaller distance is always closer, so `Dot` is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Metric {
    Cosine,
    L2,
    Dot,
}

/// A vector to measure others against.
///
/// Distances equal those of the connector's SQL functions bit for bit, so a search and Spark's
/// own sort never disagree about which row is closer.
#[derive(Clone, Debug)]
pub struct Query {
    metric: Metric,
    values: Vec<f64>,
    squared_norm: f64,
    kernels: Kernels,
}

impl Query {
    pub fn new<T: Element>(metric: Metric, vector: &[T]) -> Self {
        let kernels = Kernels::best();
        let values: Vec<f64> = vector.iter().map(|&x| x.into()).collect();
        let squared_norm = kernels.dot(&values, &values);
        Self { metric, values, squared_norm, kernels }
    }

    pub fn metric(&self) -> Metric {
        self.metric
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn norm(&self) -> f64 {
        self.squared_norm.sqrt()
    }

    /// The distance to a vector of the same length, or NaN if either vector is unusable.
    pub fn distance<T: Element>(&self, vector: &[T]) -> f64 {
        match self.metric {
            Metric::L2 => self.kernels.squared_l2(&self.values, vector).sqrt(),
            Metric::Dot => 0.0 - self.kernels.dot(&self.values, vector),
            Metric::Cosine => {
                let (dot, squared_norm) = self.kernels.dot_and_squared_norm(&self.values, vector);
                // One root makes a vector's distance to itself exactly zero.
                let product = squared_norm * self.squared_norm;
                let norms = if product.is_normal() {
                    product.sqrt()
                } else {
                    squared_norm.sqrt() * self.norm()
                };
                if norms == 0.0 { f64::NAN } else { (1.0 - dot / norms).clamp(0.0, 2.0) }
            }
        }
    }
}
