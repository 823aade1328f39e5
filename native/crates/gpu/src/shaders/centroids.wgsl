// An invocation finds the nearest of 256 centroids for one subspace of one vector.

struct Parameters {
    vectors: u32,
    dimension: u32,
    subspaces: u32,
    unused: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> vectors: array<f32>;
// For each element, its value in every centroid.
@group(0) @binding(2) var<storage> codebook: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> codes: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) own: vec3u) {
    if own.x >= parameters.vectors {
        return;
    }
    let first = own.y * parameters.dimension / parameters.subspaces;
    let end = (own.y + 1u) * parameters.dimension / parameters.subspaces;
    var nearest = vec4u(0xFFFFFFFFu);
    for (var quad = 0u; quad < 64u; quad++) {
        var squares = vec4f();
        for (var element = first; element < end; element++) {
            let value = vectors[own.x * parameters.dimension + element];
            let difference = codebook[element * 64u + quad] - value;
            squares += difference * difference;
        }
        // As on the processor, the code takes the place of the distance's lowest bits.
        let numbers = 4u * quad + vec4u(0u, 1u, 2u, 3u);
        nearest = min(nearest, (bitcast<vec4u>(squares) & vec4u(0xFFFFFF00u)) | numbers);
    }
    codes[own.x * parameters.subspaces + own.y] =
        min(min(nearest.x, nearest.y), min(nearest.z, nearest.w)) & 255u;
}
