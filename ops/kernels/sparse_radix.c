#include "ops/kernels/sparse_radix.h"
#include "ops/kernels/sparse_lanes.h"

#include <string.h>

#define INSERTION_LIMIT 24
#define LINE_ITEMS (TD_CACHE_LINE / sizeof(uint64_t))
#define SORT_DIGIT_BITS 12
#define GATHER_AHEAD 32

// Runs `statement` with `size` as a constant where it is the size of a dtype.
#define WITH_SIZE(value, statement)                                                                          \
    switch (value) {                                                                                         \
        SPARSE_CASE(case 1, size, 1, statement)                                                              \
        SPARSE_CASE(case 2, size, 2, statement)                                                              \
        SPARSE_CASE(case 4, size, 4, statement)                                                              \
        SPARSE_CASE(case 8, size, 8, statement)                                                              \
        SPARSE_CASE(default, size, value, statement)                                                         \
    }

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a value is the first bytes of its item");

static uint64_t varying(const uint64_t *items, size_t count, uint64_t model) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= items[i] ^ model;
    }
    return bits;
}

// Into the second cache, since the first is full of what is being sorted.
TD_INLINE void will_need(const void *near, size_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)near + ahead), 0, 2); // NOLINT(performance-no-int-to-ptr)
}

static void tally(const uint64_t *keys, size_t count, sparse_field digit, uint16_t *counts,
                  const uint64_t *destination) {
    size_t i = 0;
    for (; i + LINE_ITEMS <= count; i += LINE_ITEMS) {
        will_need(destination + i, 0);
        for (size_t j = 0; j < LINE_ITEMS; j++) {
            counts[sparse_field_of(keys[i + j], digit)]++;
        }
    }
    for (; i < count; i++) {
        counts[sparse_field_of(keys[i], digit)]++;
    }
}

typedef uint16_t count_lanes __attribute__((vector_size(SPARSE_COUNT_LANES * sizeof(uint16_t))));

// Replaces each count by the sum of those before it.
TD_INLINE void counts_to_places(uint16_t *counts, sparse_field digit) {
    const count_lanes zero = {0};
    count_lanes before = zero;
    for (size_t i = 0; i <= digit.mask; i += SPARSE_COUNT_LANES) {
        count_lanes own;
        memcpy(&own, counts + i, sizeof own);
        count_lanes sums = own + __builtin_shufflevector(zero, own, 7, 8, 9, 10, 11, 12, 13, 14);
        sums += __builtin_shufflevector(zero, sums, 6, 7, 8, 9, 10, 11, 12, 13);
        sums += __builtin_shufflevector(zero, sums, 4, 5, 6, 7, 8, 9, 10, 11);
        count_lanes places = before + sums - own;
        memcpy(counts + i, &places, sizeof places);
        before += sums[SPARSE_COUNT_LANES - 1];
    }
}

TD_INLINE void deal_sized(const uint64_t *restrict keys, size_t count, size_t row, sparse_field digit,
                          sparse_payload payload, size_t size, uint16_t *restrict places,
                          uint64_t *restrict items) {
    uint64_t row_mask = payload.by_row ? UINT64_MAX : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        uint64_t low = size > 0 ? 0 : (row + i) & row_mask;
        if (size > 0) {
            memcpy(&low, (const char *)payload.values + (row + i) * size, size);
        }
        uint64_t *item = items + places[sparse_field_of(key, digit)]++;
        // Stores wait for their lines one after another, but prefetches overlap.
        td_will_write(item, 0);
        *item = key << payload.bits | low;
    }
}

// Each place ends up at the start of the next bucket.
static void deal(const uint64_t *keys, size_t count, size_t row, sparse_field digit,
                 const sparse_payload *payload, uint16_t *starts, uint64_t *items) {
    uint16_t *places = starts + 1;
    counts_to_places(places, digit);
    switch (payload->by_row ? 0 : payload->value_size) {
    case 1:
        deal_sized(keys, count, row, digit, *payload, 1, places, items);
        break;
    case 2:
        deal_sized(keys, count, row, digit, *payload, 2, places, items);
        break;
    case 4:
        deal_sized(keys, count, row, digit, *payload, 4, places, items);
        break;
    default:
        deal_sized(keys, count, row, digit, *payload, 0, places, items);
    }
}

// Segments are short, so they go in whole lines while there is room for the excess.
static void collect(const sparse_runs *given, sparse_cursor *cursor, size_t count, uint64_t *items) {
    const sparse_runs runs = *given;
    for (sparse_cursor at = *cursor;; at.run++) {
        const uint16_t *start = runs.starts + at.run * runs.stride + at.bucket;
        size_t length = (size_t)(start[1] - start[0]);
        if (at.skipped > length) {
            at.skipped -= length;
            continue;
        }
        const uint64_t *from = runs.items + at.run * runs.length + start[0] + at.skipped;
        size_t taken = TD_MIN(length - at.skipped, count);
        if (taken + LINE_ITEMS > count) {
            memcpy(items, from, taken * sizeof *items);
        } else {
            for (size_t i = 0; i < taken; i += LINE_ITEMS) {
                // The next bucket's. There are too many runs for the hardware to follow.
                will_need(from + i, taken * sizeof *items + TD_CACHE_LINE);
                td_move_vectors((char *)(items + i), (const char *)(from + i), TD_CACHE_LINE);
            }
        }
        if (taken == count) {
            *cursor = (sparse_cursor){at.bucket, at.run, at.skipped + taken};
            return;
        }
        items += taken;
        count -= taken;
        at.skipped = 0;
    }
}

static void insertion_sort(uint64_t *items, size_t count, int payload_bits) {
    uint64_t payload_mask = sparse_low_bits(payload_bits);
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1] > (item | payload_mask); place--) {
            items[place] = items[place - 1];
        }
        items[place] = item;
    }
}

TD_INLINE void distribute(const uint64_t *restrict from, size_t count, sparse_field digit,
                          uint16_t *restrict places, uint64_t *restrict to) {
    counts_to_places(places, digit);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        to[places[sparse_field_of(from[i], digit)]++] = from[i];
    }
}

TD_INLINE void clear_counts(uint16_t *counts, sparse_field digit) {
    memset(counts, 0, TD_MAX(digit.mask + 1, SPARSE_COUNT_LANES) * sizeof *counts);
}

// The next two are not inlined, which keeps their counters out of the frames of the recursion.
__attribute__((noinline)) static void sort_by_digit(uint64_t *items, size_t count, sparse_field digit,
                                                    uint64_t *spare) {
    uint16_t places[1 << SORT_DIGIT_BITS];
    clear_counts(places, digit);
    tally(items, count, digit, places, spare);
    distribute(items, count, digit, places, spare);
    memcpy(items, spare, count * sizeof *items);
}

__attribute__((noinline)) static void sort_by_two_digits(uint64_t *items, size_t count, sparse_field low,
                                                         int high_shift, uint64_t *spare) {
    sparse_field high = {high_shift, low.mask};
    uint16_t low_places[1 << SORT_DIGIT_BITS];
    uint16_t high_places[1 << SORT_DIGIT_BITS];
    clear_counts(low_places, low);
    clear_counts(high_places, high);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        low_places[sparse_field_of(items[i], low)]++;
        high_places[sparse_field_of(items[i], high)]++;
    }
    distribute(items, count, low, low_places, spare);
    distribute(spare, count, high, high_places, items);
}

// Sorts by the highest bits that vary, enough of them to tell most items apart, and then each run of ties.
// NOLINTNEXTLINE(misc-no-recursion): every level settles at least 8 of the 64 bits.
static void sort_range(uint64_t *items, size_t count, int payload_bits, uint64_t *spare) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(items, count, payload_bits);
        return;
    }
    uint64_t differing = varying(items, count, items[0]) & ~sparse_low_bits(payload_bits);
    if (!differing) {
        return;
    }
    int bottom = __builtin_ctzll(differing);
    int bits = sparse_bit_length(differing) - bottom;
    int widest = TD_MIN(sparse_bit_length(count) + 1, SORT_DIGIT_BITS);
    if (bits <= widest) {
        sort_by_digit(items, count, (sparse_field){bottom, sparse_low_bits(bits)}, spare);
        return;
    }
    int width = bits <= 2 * widest ? (bits + 1) / 2 : TD_MIN(widest, sparse_bit_length(count) / 2 + 3);
    int shift = bottom + TD_MAX(bits - 2 * width, 0);
    sort_by_two_digits(items, count, (sparse_field){shift, sparse_low_bits(width)}, shift + width, spare);
    for (size_t next = 1; shift > bottom && next < count; next++) {
        size_t first = next - 1;
        while (next < count && (items[next] ^ items[first]) >> shift == 0) {
            next++;
        }
        if (next - first > 1) {
            sort_range(items + first, next - first, payload_bits, spare);
        }
    }
}

TD_INLINE void gather_sized(const char *restrict from, size_t size, const uint64_t *order, uint64_t mask,
                            size_t begin, size_t end, char *restrict to) {
    for (size_t i = begin; i < end; i++) {
        __builtin_prefetch(from + (order[TD_MIN(i + GATHER_AHEAD, end - 1)] & mask) * size);
        memcpy(to + i * size, from + (order[i] & mask) * size, size);
    }
}

static void gather_masked(const void *from, size_t element_size, const uint64_t *order, uint64_t mask,
                          size_t begin, size_t end, void *to) {
    WITH_SIZE(element_size, gather_sized(from, size, order, mask, begin, end, to));
}

static void gather(const void *from, size_t size, const uint64_t *order, size_t begin, size_t end, void *to) {
    gather_masked(from, size, order, UINT64_MAX, begin, end, to);
}

// A coordinate is a field of the item plus a base, which holds the bits that the bucket gives.
TD_INLINE void unpack_rows(const uint64_t *restrict items, size_t count, uint64_t prefix,
                           const sparse_output *restrict output, size_t rank, int64_t *restrict rows) {
    sparse_field fields[TD_MAX_RANK];
    uint64_t bases[TD_MAX_RANK];
    uint64_t lost = prefix & ~(UINT64_MAX >> output->payload.bits);
    for (size_t axis = 0; axis < rank; axis++) {
        sparse_field field = output->fields[axis];
        int shift = field.shift + output->payload.bits;
        fields[axis] = shift < 64 ? (sparse_field){shift, field.mask} : (sparse_field){0, 0};
        bases[axis] = sparse_field_of(lost, field) + (uint64_t)output->low[axis];
    }
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        word_lanes some;
        memcpy(&some, items + i, sizeof some);
        prefetch_rows(rows + i * rank, LANES * rank);
        for (size_t axis = 0; axis < rank; axis++) {
            store_column(rows + i * rank + axis, rank,
                         (some >> fields[axis].shift & fields[axis].mask) + bases[axis]);
        }
    }
    for (; i < count; i++) {
        for (size_t axis = 0; axis < rank; axis++) {
            rows[i * rank + axis] = (int64_t)(sparse_field_of(items[i], fields[axis]) + bases[axis]);
        }
    }
}

static void unpack_values(const uint64_t *restrict items, size_t count, size_t size, void *restrict values) {
#define X(width, type)                                                                                       \
    for (size_t i = 0; size == (width) && i < count; i++) {                                                  \
        ((type *)values)[i] = (type)items[i];                                                                \
    }
    TD_WIDTHS(X)
#undef X
}

static void unpack(const uint64_t *items, size_t count, size_t first, uint64_t prefix,
                   const sparse_output *output) {
    SPARSE_WITH_RANK(output->rank,
                     unpack_rows(items, count, prefix, output, rank, output->rows + first * rank));
    const sparse_payload *payload = &output->payload;
    if (payload->value_size == 0) {
        return;
    }
    char *values = (char *)output->values + first * payload->value_size;
    if (payload->by_row) {
        gather_masked(payload->values, payload->value_size, items, sparse_low_bits(payload->bits), 0, count,
                      values);
    } else {
        unpack_values(items, count, payload->value_size, values);
    }
}

const sparse_radix_table TD_KERNELS(sparse_radix_kernels) = {varying,    tally,  deal,  collect,
                                                             sort_range, unpack, gather};
