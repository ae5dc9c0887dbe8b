// Partitions the rows' keys by their top digit, in parallel, then sorts each bucket within the cache and
// unpacks it into the result. A bucket too large for that is partitioned again. The result's rows serve as
// scratch space until they are written, so the sort needs one more word an entry.
#include "ops/sparse/radix.h"

#include <string.h>

// The bucket size to aim for, the size above which a bucket is split, and the items in a piece of work.
#define BUCKET_BITS 11
#define BUCKET_LIMIT ((size_t)1 << 17)
#define PIECE ((size_t)1 << 15)

typedef struct {
    td_context *context;
    const sparse_radix_table *kernels;
    const sparse_sort_job *job;
    sparse_packing packing;
    sparse_output output;
    uint64_t *items;
    atomic_bool outside;
} sorter;

// One partition of the items [first, first + count). Places within it count from `first`.
typedef struct {
    sorter *sort;
    size_t first;
    size_t count;
    // The outermost partition makes the items from the rows, and its digit gives each bucket's prefix.
    bool outermost;
    uint64_t prefix;
    sparse_field digit;
    size_t grain;
    // For each piece and digit: first a count, then the next place.
    size_t *places;
    size_t *bucket_starts;
    atomic_uint_least64_t varying;
} partition;

static uint64_t *scratch_at(const sorter *sort, size_t item) {
    return (uint64_t *)sort->output.rows + item * (size_t)sort->output.rank;
}

static size_t bucket_count(const partition *part) {
    return part->digit.mask + 1;
}

static size_t *places_of(const partition *part, size_t begin) {
    return part->places + begin / part->grain * bucket_count(part);
}

static uint64_t prefix_of(const partition *part, size_t bucket) {
    return part->outermost ? (uint64_t)bucket << part->digit.shift : part->prefix;
}

static void load_keys(const partition *part, size_t begin, size_t count, uint64_t *keys) {
    sorter *sort = part->sort;
    const td_sparse *array = sort->job->array;
    if (!part->outermost) {
        memcpy(keys, sort->items + part->first + begin, count * sizeof *keys);
    } else if (!sparse_row_kernels(sort->context)
                    ->pack(td_sparse_at(array, begin), count, array->rank, &sort->packing, keys)) {
        atomic_store_explicit(&sort->outside, true, memory_order_relaxed);
    }
}

static void tally_piece(void *argument, size_t begin, size_t end) {
    const partition *part = argument;
    size_t *counts = memset(places_of(part, begin), 0, bucket_count(part) * sizeof *counts);
    uint64_t *keys = scratch_at(part->sort, part->first);
    for (size_t at = begin; at < end; at += SPARSE_BLOCK) {
        size_t count = TD_MIN(SPARSE_BLOCK, end - at);
        load_keys(part, at, count, keys + at);
        part->sort->kernels->tally(keys + at, count, part->digit, counts);
    }
}

// Within a bucket, earlier pieces get earlier places, which makes the partition stable.
static void assign_places(const partition *part) {
    size_t buckets = bucket_count(part);
    size_t *next = part->bucket_starts + 1;
    for (size_t begin = 0; begin < part->count; begin += part->grain) {
        const size_t *counts = places_of(part, begin);
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            next[bucket] += counts[bucket];
        }
    }
    for (size_t bucket = 0, sum = 0; bucket < buckets; bucket++) {
        sum += next[bucket];
        next[bucket] = sum - next[bucket];
    }
    for (size_t begin = 0; begin < part->count; begin += part->grain) {
        size_t *places = places_of(part, begin);
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            next[bucket] += places[bucket];
            places[bucket] = next[bucket] - places[bucket];
        }
    }
}

static void scatter_piece(void *argument, size_t begin, size_t end) {
    static const sparse_payload already_inside;
    const partition *part = argument;
    const sorter *sort = part->sort;
    sort->kernels->scatter(scratch_at(sort, part->first), begin, end, part->digit,
                           part->outermost ? &sort->output.payload : &already_inside, places_of(part, begin),
                           sort->items + part->first);
}

static void finish_small_buckets(void *argument, size_t begin, size_t end) {
    const partition *part = argument;
    const sorter *sort = part->sort;
    for (size_t bucket = begin; bucket < end && sort->context->cancel == TD_OK; bucket++) {
        size_t first = part->first + part->bucket_starts[bucket];
        size_t count = part->bucket_starts[bucket + 1] - part->bucket_starts[bucket];
        if (count > 0 && count <= BUCKET_LIMIT) {
            sort->kernels->sort(sort->items + first, count, sort->output.payload.bits,
                                scratch_at(sort, first));
            sort->kernels->unpack(sort->items, first, first + count, prefix_of(part, bucket), &sort->output);
        }
    }
}

static void find_varying(void *argument, size_t begin, size_t end) {
    partition *part = argument;
    const uint64_t *items = part->sort->items + part->first;
    part->varying |= part->sort->kernels->varying(items + begin, end - begin, items[0]);
}

static void unpack_piece(void *argument, size_t begin, size_t end) {
    const partition *part = argument;
    const sorter *sort = part->sort;
    sort->kernels->unpack(sort->items, part->first + begin, part->first + end, part->prefix, &sort->output);
}

// The digit under bit `top`. It has `least` bits or more, where there are as many above bit `bottom`.
static sparse_field choose_digit(size_t count, int top, int bottom, int least) {
    int wanted = TD_MAX(sparse_bit_length(count) - BUCKET_BITS, TD_MAX(least, 1));
    int bits = TD_MIN(TD_MIN(wanted, SPARSE_DIGIT_BITS), top - bottom);
    return (sparse_field){top - bits, sparse_low_bits(bits)};
}

static bool fill_buckets(partition *part) {
    const sorter *sort = part->sort;
    td_context *context = sort->context;
    part->grain = TD_MIN(TD_MAX(part->count / 32, PIECE), 8 * PIECE);
    size_t pieces = td_piece_count(part->count, part->grain);
    part->bucket_starts = td_allocate_zeroed(context, bucket_count(part) + 1, sizeof(size_t));
    part->places = td_allocate(context, pieces, bucket_count(part) * sizeof(size_t));
    if (!part->bucket_starts || !part->places ||
        !td_parallel(context, part->count, part->grain, tally_piece, part)) {
        return false;
    }
    const sparse_sort_job *job = sort->job;
    if (job->unchecked_shape && sort->outside) {
        return td_sparse_validate(context, job->array, "indices", job->unchecked_shape);
    }
    assign_places(part);
    bool filled = td_parallel(context, part->count, part->grain, scatter_piece, part);
    td_free(context, part->places);
    return filled;
}

static bool sort_partition(partition *part);

// NOLINTNEXTLINE(misc-no-recursion): every level settles at least 7 of the 64 bits.
static bool finish_large_bucket(partition *part) {
    const sorter *sort = part->sort;
    if (!td_parallel(sort->context, part->count, PIECE, find_varying, part)) {
        return false;
    }
    int payload_bits = sort->output.payload.bits;
    int top = sparse_bit_length(part->varying);
    if (top <= payload_bits) {
        return td_parallel(sort->context, part->count, PIECE, unpack_piece, part);
    }
    part->digit = choose_digit(part->count, top, payload_bits, 0);
    return sort_partition(part);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool sort_partition(partition *part) {
    td_context *context = part->sort->context;
    size_t buckets = bucket_count(part);
    if (!fill_buckets(part) ||
        !td_parallel(context, buckets, buckets * PIECE / part->count, finish_small_buckets, part)) {
        return false;
    }
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t *start = &part->bucket_starts[bucket];
        partition inner = {.sort = part->sort,
                           .first = part->first + start[0],
                           .count = start[1] - start[0],
                           .prefix = prefix_of(part, bucket)};
        if (inner.count > BUCKET_LIMIT && !finish_large_bucket(&inner)) {
            return false;
        }
    }
    td_free(context, part->bucket_starts);
    return true;
}

static int key_room(int payload_bits) {
    return TD_MIN(64, 64 + SPARSE_DIGIT_BITS - payload_bits);
}

int sparse_radix_key_limit(size_t count, size_t value_size) {
    return key_room(TD_MIN((int)value_size * 8, sparse_bit_length(count)));
}

static sparse_payload choose_payload(const sparse_sort_job *job) {
    int value_bits = (int)job->value_size * 8;
    bool by_row = value_bits == 64 || job->layout.total_bits > key_room(value_bits);
    return (sparse_payload){by_row ? sparse_bit_length(job->array->count) : value_bits, by_row,
                            job->value_size, job->values};
}

static void place_fields(sorter *sort) {
    const sparse_sort_job *job = sort->job;
    for (int axis = job->array->rank - 1, shift = 0; axis >= 0; axis--) {
        int bits = job->layout.bits[axis];
        sort->packing.shape[axis] = job->unchecked_shape ? job->unchecked_shape[axis] : INT64_MAX;
        sort->output.low[axis] = job->layout.low[axis];
        // An axis without bits may stand at bit 64, and adds nothing wherever it stands.
        sort->packing.shifts[axis] = shift % 64;
        sort->packing.bias += (uint64_t)job->layout.low[axis] << shift % 64;
        sort->output.fields[axis] = (sparse_field){shift % 64, sparse_low_bits(bits)};
        shift += bits;
    }
}

bool sparse_radix_sort(td_context *context, const sparse_sort_job *job) {
    size_t count = job->array->count;
    sorter sort = {.context = context,
                   .kernels = sparse_radix_kernels(context),
                   .job = job,
                   .output = {.rank = job->array->rank,
                              .payload = choose_payload(job),
                              .rows = job->sorted_rows,
                              .values = job->sorted_values},
                   .items = td_allocate(context, count, sizeof(uint64_t))};
    place_fields(&sort);
    int key_bits = job->layout.total_bits;
    partition all = {.sort = &sort,
                     .count = count,
                     .outermost = true,
                     .digit = choose_digit(count, key_bits, 0, key_bits + sort.output.payload.bits - 64)};
    bool sorted = sort.items && sort_partition(&all);
    td_free(context, sort.items);
    return sorted;
}
