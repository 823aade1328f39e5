// A workgroup lists the vectors with one query's lowest scores. A list is its length, its cut, and
// the vectors' numbers. If too many scores are below the query's limit, a radix selection finds the
// cut: the lowest score that is left out.

struct Parameters {
    first_query: u32,
    vectors: u32,
    row_length: u32,
    capacity: u32,
}

const UNCUT = 0xFFFFFFFFu;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> scores: array<u32>;
@group(0) @binding(2) var<storage> limits: array<u32>;
@group(0) @binding(3) var<storage, read_write> lists: array<u32>;

var<workgroup> listed: atomic<u32>;
var<workgroup> histogram: array<atomic<u32>, 256>;
var<workgroup> shared_word: u32;

// Lists the scores below the limit while there is room, and counts them all.
fn list_below(limit: u32, row: u32, list: u32, own: u32) -> u32 {
    for (var vector = own; vector < parameters.vectors; vector += 256u) {
        if scores[row + vector] < limit {
            let at = atomicAdd(&listed, 1u);
            if at < parameters.capacity {
                lists[list + 2u + at] = vector;
            }
        }
    }
    storageBarrier();
    workgroupBarrier();
    if own == 0u {
        shared_word = atomicExchange(&listed, 0u);
    }
    return workgroupUniformLoad(&shared_word);
}

// The score that has `capacity` others before it, found a byte at a time.
fn find_cut(row: u32, own: u32) -> u32 {
    var cut = 0u;
    var known = 0u;
    var before = parameters.capacity;
    for (var byte = 0u; byte < 4u; byte++) {
        let shift = 24u - 8u * byte;
        atomicStore(&histogram[own], 0u);
        workgroupBarrier();
        for (var vector = own; vector < parameters.vectors; vector += 256u) {
            let score = scores[row + vector];
            if (score & known) == cut {
                atomicAdd(&histogram[(score >> shift) & 255u], 1u);
            }
        }
        workgroupBarrier();
        if own == 0u {
            var digit = 0u;
            for (; digit < 255u; digit++) {
                let count = atomicLoad(&histogram[digit]);
                if count > before {
                    break;
                }
                before -= count;
            }
            shared_word = cut | (digit << shift);
        }
        cut = workgroupUniformLoad(&shared_word);
        known |= 255u << shift;
    }
    return cut;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) own: u32) {
    let query = parameters.first_query + group.x;
    let row = group.x * parameters.row_length;
    let list = query * (parameters.capacity + 2u);
    var cut = UNCUT;
    var length = list_below(limits[query], row, list, own);
    if length > parameters.capacity {
        cut = find_cut(row, own);
        length = list_below(cut, row, list, own);
    }
    if own == 0u {
        lists[list] = length;
        lists[list + 1u] = cut;
    }
}
