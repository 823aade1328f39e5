//! Builds an `hnsw` segment from data files.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use benostream_vector::hnsw::{self, BuildOptions};
use benostream_vector::kernels::Element;
use benostream_vector::{Codec, MAX_DIMENSION, Pieces};

use super::gpu::PqEncoder;
use super::hnsw_segment::{self, SegmentRows};
use super::indexable::{Fate, fate_of};
use crate::messages::{BuildRequest, BuiltSegment, HnswSpec, VectorCodecKind};
use crate::parquet::position_column;
use crate::scan::Scan;
use crate::schema::vectors::{Vector, Vectors};
use crate::{Error, Monitor, Result};

pub(crate) fn build(
    request: &BuildRequest,
    spec: &HnswSpec,
    monitor: &mut dyn Monitor,
) -> Result<BuiltSegment> {
    let Collector { vectors, rows, .. } = collect(request, spec, monitor)?;
    let options = BuildOptions {
        metric: spec.metric,
        codec: match spec.codec.kind {
            VectorCodecKind::Scalar => Codec::Scalar,
            VectorCodecKind::Turbo8 => Codec::Turbo8,
            VectorCodecKind::Turbo4 => Codec::Turbo4,
            VectorCodecKind::Product => Codec::Product { subspaces: spec.codec.subspaces },
        },
        m: spec.m,
        ef_construction: spec.ef_construction,
        threads: request.threads,
    };
    let mut reported = 0;
    let mut report = |share: f64| {
        let done = (share * f64::from(rows.total)) as u64;
        monitor.advance(done - std::mem::replace(&mut reported, done))
    };
    let mut encoder = PqEncoder::new(request.gpu, rows.in_graph.len() * spec.dimension);
    let assign = |pieces: &Pieces<'_>, codes: &mut [u8]| encoder.assign(pieces, codes);
    let build = || match &vectors {
        Elements::Floats(floats) => {
            hnsw::build_assisted(floats, spec.dimension, options, &mut report, assign)
        }
        Elements::Doubles(doubles) => {
            hnsw::build_assisted(doubles, spec.dimension, options, &mut report, assign)
        }
    };
    let graph = (!rows.in_graph.is_empty()).then(build).transpose()?;
    report(1.0)?;
    let size_bytes = hnsw_segment::write(
        &request.path,
        spec.metric,
        spec.dimension,
        &rows,
        graph.as_ref().map(|graph| match &vectors {
            Elements::Floats(floats) => graph.with(floats),
            Elements::Doubles(doubles) => graph.with(doubles),
        }),
    )?;
    Ok(BuiltSegment { size_bytes, device: encoder.used })
}

fn collect<'a>(
    request: &BuildRequest,
    spec: &'a HnswSpec,
    monitor: &mut dyn Monitor,
) -> Result<Collector<'a>> {
    if !(1..=MAX_DIMENSION).contains(&spec.dimension) || spec.m < 2 {
        return Err(Error::Internal(format!("cannot build an index with {spec:?}")));
    }
    let total: u64 = request.slices.iter().map(|slice| slice.row_count).sum();
    let vectors = Elements::Floats(reserved(total, spec.dimension)?);
    let mut collector =
        Collector { spec, expected_rows: total, vectors, rows: SegmentRows::default() };
    let columns = vec![spec.field.root(), position_column()];
    let (slices, context) = (request.slices.clone(), request.context.clone());
    let mut scan = Scan::new(Vec::new(), columns, context);
    for slice in slices {
        let first_ordinal = u64::from(collector.rows.total);
        let ordinal = |position: u64| (first_ordinal + position - slice.first_row) as u32;
        scan.append(slice.clone());
        while let Some(batch) = scan.next(monitor)? {
            let positions = batch.column(1).as_primitive::<Int64Type>().values();
            for (vector, &position) in
                Vectors::new(&spec.field, batch.column(0))?.iter().zip(positions)
            {
                collector.pass_deleted_rows(ordinal(position as u64));
                match fate_of(&spec.field, spec.metric, spec.dimension, vector)? {
                    Fate::Indexed(Vector::Floats(elements)) => collector.add(elements)?,
                    Fate::Indexed(Vector::Doubles(elements)) => collector.add(elements)?,
                    Fate::Outlier => collector.rows.outliers.push(collector.rows.total),
                    Fate::Unusable => {}
                }
                collector.rows.total += 1;
            }
        }
        collector.pass_deleted_rows(ordinal(slice.first_row + slice.row_count));
    }
    Ok(collector)
}

fn reserved<T>(vectors: u64, dimension: usize) -> Result<Vec<T>> {
    let count = u32::try_from(vectors).map_or(usize::MAX, |vectors| vectors as usize * dimension);
    let mut elements = Vec::new();
    elements.try_reserve_exact(count).map_err(|_| {
        Error::InvalidInput(format!(
            "No memory to index {vectors} vectors at once. Lower spark.benostream.index.build-memory"
        ))
    })?;
    Ok(elements)
}

/// Floats while those lose nothing. Vectors may differ only in the digits that rounding takes.
enum Elements {
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
}

struct Collector<'a> {
    spec: &'a HnswSpec,
    expected_rows: u64,
    vectors: Elements,
    rows: SegmentRows,
}

impl Collector<'_> {
    /// An earlier snapshot still has these rows, and measures them as it does outliers.
    fn pass_deleted_rows(&mut self, next_ordinal: u32) {
        self.rows.outliers.extend(self.rows.total..next_ordinal);
        self.rows.total = next_ordinal;
    }

    fn add<T: Element>(&mut self, vector: &[T]) -> Result<()> {
        let elements = || vector.iter().map(|&x| x.into());
        if let Elements::Floats(floats) = &self.vectors
            && elements().any(|x: f64| f64::from(x as f32) != x)
        {
            let mut doubles = reserved(self.expected_rows, self.spec.dimension)?;
            doubles.extend(floats.iter().map(|&x| f64::from(x)));
            self.vectors = Elements::Doubles(doubles);
        }
        match &mut self.vectors {
            Elements::Floats(floats) => floats.extend(elements().map(|x| x as f32)),
            Elements::Doubles(doubles) => doubles.extend(elements()),
        }
        self.rows.in_graph.push(self.rows.total);
        Ok(())
    }
}
