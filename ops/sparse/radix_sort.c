// Cuts the rows' keys into runs that fit the cache, and orders each run by the top digit. Then it collects
// each digit's bucket from the runs, sorts it within the cache and unpacks it into the result. A bucket too
// large for that is partitioned again. The result's rows serve as scratch space until they are written, so
// the sort needs one more word an entry.
#include "ops/sparse/sort_methods.h"

#include <string.h>

// The bucket size to aim for, and the items that a piece keeps on its stack.
#define BUCKET_BITS 11
#define STACK_ITEMS ((size_t)1 << 14)
// An odd number of cache lines, so that a bucket's segments fall in different sets of the cache.
#define RUN ((size_t)8 * 3751)
#define PIECE ((size_t)1 << 15)

typedef struct {
    td_context *context;
    const sparse_radix_table *kernels;
    const sparse_sorting *sorting;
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
    // Whether the digit leaves no bits to sort by.
    bool final;
    sparse_runs runs;
    size_t *bucket_starts;
    atomic_uint_least64_t varying;
} partition;

static uint64_t *scratch_at(const sorter *sort, size_t item) {
    return (uint64_t *)sort->output.rows + item * (size_t)sort->output.rank;
}

static size_t bucket_count(const partition *part) {
    return part->digit.mask + 1;
}

static uint64_t prefix_of(const partition *part, size_t bucket) {
    return part->outermost ? (uint64_t)bucket << part->digit.shift : part->prefix;
}

static void pack_keys(sorter *sort, size_t row, size_t count, uint64_t *keys) {
    const td_sparse *array = sort->sorting->array;
    if (!sparse_row_kernels(sort->context)
             ->pack(td_sparse_at(array, row), count, array->rank, &sort->packing, keys)) {
        atomic_store_explicit(&sort->outside, true, memory_order_relaxed);
    }
}

// An inner partition finds its keys in the scratch space. The outermost packs those of all a piece's runs in
// the same part of it, which stays in the cache.
static void deal_runs(void *argument, size_t begin, size_t end) {
    static const sparse_payload already_inside;
    const partition *part = argument;
    sorter *sort = part->sort;
    for (size_t first = begin; first < end; first += RUN) {
        size_t count = TD_MIN(RUN, end - first);
        uint64_t *keys = scratch_at(sort, part->first) + (part->outermost ? begin : first);
        uint64_t *items = part->runs.items + first;
        uint16_t *starts = part->runs.starts + first / RUN * part->runs.stride;
        memset(starts, 0, part->runs.stride * sizeof *starts);
        for (size_t at = 0; at < count; at += SPARSE_BLOCK) {
            size_t block = TD_MIN(SPARSE_BLOCK, count - at);
            if (part->outermost) {
                pack_keys(sort, first + at, block, keys + at);
            }
            sort->kernels->tally(keys + at, block, part->digit, starts + 1, items + at);
        }
        sort->kernels->deal(keys, count, first, part->digit,
                            part->outermost ? &sort->output.payload : &already_inside, starts, items);
    }
}

static void add_up_starts(void *argument, size_t begin, size_t end) {
    const partition *part = argument;
    size_t *sums = part->bucket_starts;
    for (size_t run = 0; run < part->runs.count; run++) {
        const uint16_t *starts = part->runs.starts + run * part->runs.stride;
        for (size_t bucket = begin; bucket < end; bucket++) {
            sums[bucket] += starts[bucket];
        }
    }
}

static partition bucket_of(const partition *part, size_t bucket) {
    const size_t *start = &part->bucket_starts[bucket];
    return (partition){.sort = part->sort,
                       .first = part->first + start[0],
                       .count = start[1] - start[0],
                       .prefix = prefix_of(part, bucket)};
}

static void finish(const partition *bucket, uint64_t *items, uint64_t *spare) {
    const sorter *sort = bucket->sort;
    sort->kernels->sort(items, bucket->count, sort->output.payload.bits, spare);
    sort->kernels->unpack(items, bucket->count, bucket->first, bucket->prefix, &sort->output);
}

// Takes the items [begin, end) of a bucket: to the result if they are in order, else to the scratch space.
static void collect_part(const partition *part, size_t number, size_t begin, size_t end, uint64_t *stack) {
    const sorter *sort = part->sort;
    partition bucket = bucket_of(part, number);
    sparse_cursor cursor = {.bucket = number, .skipped = begin};
    if (!part->final) {
        sort->kernels->collect(&part->runs, &cursor, end - begin, scratch_at(sort, bucket.first) + begin);
        return;
    }
    for (size_t at = begin; at < end; at += SPARSE_BLOCK) {
        size_t count = TD_MIN(SPARSE_BLOCK, end - at);
        sort->kernels->collect(&part->runs, &cursor, count, stack);
        sort->kernels->unpack(stack, count, bucket.first + at, bucket.prefix, &sort->output);
    }
}

// Finishes the small buckets that start among the places [begin, end), and collects its share of the others.
static void collect_buckets(void *argument, size_t begin, size_t end) {
    const partition *part = argument;
    const size_t *starts = part->bucket_starts;
    _Alignas(TD_ALIGNMENT) uint64_t stack[STACK_ITEMS];
    for (size_t number = 0; starts[number] < end; number++) {
        size_t start = starts[number];
        size_t count = starts[number + 1] - start;
        if (count == 0 || start + count <= begin) {
            continue;
        }
        if (part->final || count > STACK_ITEMS) {
            collect_part(part, number, TD_MAX(begin, start) - start, TD_MIN(end - start, count), stack);
        } else if (start >= begin) {
            partition bucket = bucket_of(part, number);
            part->sort->kernels->collect(&part->runs, &(sparse_cursor){.bucket = number}, count, stack);
            finish(&bucket, stack,
                   count <= STACK_ITEMS / 2 ? stack + count : scratch_at(part->sort, bucket.first));
        }
    }
}

// Once every bucket is collected, the runs' memory is free for those that the stack could not hold.
static void finish_medium_buckets(void *argument, size_t begin, size_t end) {
    const partition *part = argument;
    for (size_t number = begin; number < end && !td_is_cancelled(part->sort->context); number++) {
        partition bucket = bucket_of(part, number);
        if (bucket.count > STACK_ITEMS && bucket.count <= SPARSE_MOST_ITEMS) {
            uint64_t *items = part->sort->items + bucket.first;
            uint64_t *scratch = scratch_at(part->sort, bucket.first);
            finish(&bucket, memcpy(items, scratch, bucket.count * sizeof *items), scratch);
        }
    }
}

static void find_varying(void *argument, size_t begin, size_t end) {
    partition *part = argument;
    const uint64_t *items = scratch_at(part->sort, part->first);
    part->varying |= part->sort->kernels->varying(items + begin, end - begin, items[0]);
}

// Takes the digit under bit `top`. It has `least` bits or more, where there are as many above bit `bottom`.
static void choose_digit(partition *part, int top, int bottom, int least) {
    int wanted = TD_MAX(sparse_bit_length(part->count) - BUCKET_BITS, TD_MAX(least, 1));
    // Where only a few bits would remain, the digit takes them too, which saves sorting the buckets.
    part->final = top - bottom <= TD_MIN(wanted + 4, SPARSE_DIGIT_BITS);
    int bits = part->final ? top - bottom : TD_MIN(wanted, SPARSE_DIGIT_BITS);
    part->digit = (sparse_field){top - bits, sparse_low_bits(bits)};
}

static bool fill_runs(partition *part) {
    const sorter *sort = part->sort;
    td_context *context = sort->context;
    size_t runs = td_piece_count(part->count, RUN);
    size_t stride = bucket_count(part) + SPARSE_COUNT_LANES;
    part->runs = (sparse_runs){sort->items + part->first, runs, RUN,
                               td_allocate(context, runs, stride * sizeof(uint16_t)), stride};
    part->bucket_starts = td_allocate_zeroed(context, bucket_count(part) + 1, sizeof(size_t));
    size_t grain = RUN * TD_MIN(runs / 16 + 1, 8);
    if (!part->runs.starts || !part->bucket_starts ||
        !td_parallel(context, part->count, grain, deal_runs, part)) {
        return false;
    }
    const sparse_sorting *sorting = sort->sorting;
    if (sorting->unchecked_shape && sort->outside) {
        return td_sparse_validate(context, sorting->array, "`indices`", sorting->unchecked_shape);
    }
    return td_parallel(context, bucket_count(part) + 1, SPARSE_PIECE / (runs + 1) + 32, add_up_starts, part);
}

static bool sort_partition(partition *part);

// NOLINTNEXTLINE(misc-no-recursion): every level settles at least 6 of the 64 bits.
static bool finish_large_bucket(partition *part) {
    if (!td_parallel(part->sort->context, part->count, PIECE, find_varying, part)) {
        return false;
    }
    int payload_bits = part->sort->output.payload.bits;
    choose_digit(part, TD_MAX(sparse_bit_length(part->varying), payload_bits), payload_bits, 0);
    return sort_partition(part);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool finish_collected_buckets(partition *part) {
    size_t buckets = bucket_count(part);
    bool medium = false;
    for (size_t number = 0; number < buckets; number++) {
        size_t count = part->bucket_starts[number + 1] - part->bucket_starts[number];
        if (count > SPARSE_MOST_ITEMS) {
            partition bucket = bucket_of(part, number);
            if (!finish_large_bucket(&bucket)) {
                return false;
            }
        } else {
            medium |= count > STACK_ITEMS;
        }
    }
    return !medium || td_parallel(part->sort->context, buckets, buckets * PIECE / part->count + 1,
                                  finish_medium_buckets, part);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool sort_partition(partition *part) {
    td_context *context = part->sort->context;
    size_t grain = TD_MIN(TD_MAX(part->count / 32, PIECE / 2), 8 * PIECE);
    if (!fill_runs(part) || !td_parallel(context, part->count, grain, collect_buckets, part)) {
        return false;
    }
    td_free(context, part->runs.starts);
    bool sorted = part->final || finish_collected_buckets(part);
    td_free(context, part->bucket_starts);
    return sorted;
}

static int key_room(int payload_bits) {
    return TD_MIN(64, 64 + SPARSE_DIGIT_BITS - payload_bits);
}

int sparse_radix_key_limit(size_t count, size_t value_size) {
    return key_room(TD_MIN((int)value_size * 8, sparse_bit_length(count)));
}

static sparse_payload choose_payload(const sparse_sorting *sorting) {
    int value_bits = (int)sorting->value_size * 8;
    bool by_row = value_bits == 64 || sorting->layout.total_bits > key_room(value_bits);
    return (sparse_payload){by_row ? sparse_bit_length(sorting->array->count) : value_bits, by_row,
                            sorting->value_size, sorting->values};
}

static void place_fields(sorter *sort) {
    const sparse_sorting *sorting = sort->sorting;
    for (int axis = sorting->array->rank - 1, shift = 0; axis >= 0; axis--) {
        int bits = sorting->layout.bits[axis];
        sort->packing.shape[axis] = sorting->unchecked_shape ? sorting->unchecked_shape[axis] : INT64_MAX;
        sort->output.low[axis] = sorting->layout.low[axis];
        // An axis without bits may stand at bit 64, and adds nothing wherever it stands.
        sort->packing.shifts[axis] = shift % 64;
        sort->packing.bias += (uint64_t)sorting->layout.low[axis] << shift % 64;
        sort->output.fields[axis] = (sparse_field){shift % 64, sparse_low_bits(bits)};
        shift += bits;
    }
}

bool sparse_radix_sort(td_context *context, const sparse_sorting *sorting) {
    size_t count = sorting->array->count;
    sorter sort = {.context = context,
                   .kernels = sparse_radix_kernels(context),
                   .sorting = sorting,
                   .output = {.rank = sorting->array->rank,
                              .payload = choose_payload(sorting),
                              .rows = sorting->sorted_rows,
                              .values = sorting->sorted_values},
                   .items = td_allocate(context, count + TD_CACHE_LINE / sizeof(uint64_t), sizeof(uint64_t))};
    place_fields(&sort);
    int key_bits = sorting->layout.total_bits;
    partition all = {.sort = &sort, .count = count, .outermost = true};
    choose_digit(&all, key_bits, 0, key_bits + sort.output.payload.bits - 64);
    bool sorted = sort.items && sort_partition(&all);
    td_free(context, sort.items);
    return sorted;
}
