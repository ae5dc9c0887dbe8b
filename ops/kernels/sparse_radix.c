#include "ops/kernels/sparse_radix.h"

#include <string.h>

#define INSERTION_LIMIT 24
// Up to this many items, the second buffer is on the stack, where it stays in the cache from call to call.
#define STACK_ITEMS 8192
#define GATHER_AHEAD 32

// Runs `statement` with `size` as a constant where it is the size of a dtype.
#define WITH_SIZE(value, statement)                                                                          \
    switch (value) {                                                                                         \
        SIZE_CASE(case 1, 1, statement)                                                                      \
        SIZE_CASE(case 2, 2, statement)                                                                      \
        SIZE_CASE(case 4, 4, statement)                                                                      \
        SIZE_CASE(case 8, 8, statement)                                                                      \
        SIZE_CASE(default, value, statement)                                                                 \
    }
#define SIZE_CASE(label, value, statement)                                                                   \
    label : {                                                                                                \
        const size_t size = value;                                                                           \
        statement;                                                                                           \
        break;                                                                                               \
    }

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a value is the first bytes of its item");

static uint64_t varying(const uint64_t *items, size_t count, uint64_t model) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= items[i] ^ model;
    }
    return bits;
}

static void tally(const uint64_t *keys, size_t count, sparse_field digit, size_t *counts) {
    for (size_t i = 0; i < count; i++) {
        counts[sparse_field_of(keys[i], digit)]++;
    }
}

TD_INLINE void scatter_sized(const uint64_t *keys, size_t begin, size_t end, sparse_field digit,
                             sparse_payload payload, size_t size, size_t *places, uint64_t *items) {
    uint64_t row_mask = payload.by_row ? UINT64_MAX : 0;
    for (size_t row = begin; row < end; row++) {
        uint64_t key = keys[row];
        uint64_t low = 0;
        if (size > 0) {
            memcpy(&low, (const char *)payload.values + row * size, size);
        }
        size_t place = places[sparse_field_of(key, digit)]++;
        items[place] = key << payload.bits | (size > 0 ? low : row & row_mask);
        // There are too many streams for the hardware to follow.
        td_will_read(items + place, TD_ALIGNMENT);
        td_will_read(keys + row, TD_PREFETCH_DISTANCE);
    }
}

static void scatter(const uint64_t *keys, size_t begin, size_t end, sparse_field digit,
                    const sparse_payload *payload, size_t *places, uint64_t *items) {
    switch (payload->by_row ? 0 : payload->value_size) {
    case 1:
        scatter_sized(keys, begin, end, digit, *payload, 1, places, items);
        break;
    case 2:
        scatter_sized(keys, begin, end, digit, *payload, 2, places, items);
        break;
    case 4:
        scatter_sized(keys, begin, end, digit, *payload, 4, places, items);
        break;
    default:
        scatter_sized(keys, begin, end, digit, *payload, 0, places, items);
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
                          uint32_t *restrict places, uint64_t *restrict to) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        to[places[sparse_field_of(from[i], digit)]++] = from[i];
    }
}

// The next two are not inlined, which keeps their counters out of the frames of the recursion.
__attribute__((noinline)) static void sort_by_digit(uint64_t *items, size_t count, sparse_field digit,
                                                    uint64_t *spare) {
    uint32_t places[1 << SPARSE_DIGIT_BITS];
    memset(places, 0, (digit.mask + 1) * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[sparse_field_of(items[i], digit)]++;
    }
    for (uint32_t i = 0, sum = 0; i <= digit.mask; i++) {
        sum += places[i];
        places[i] = sum - places[i];
    }
    distribute(items, count, digit, places, spare);
    memcpy(items, spare, count * sizeof *items);
}

__attribute__((noinline)) static void sort_by_two_digits(uint64_t *items, size_t count, sparse_field low,
                                                         int high_shift, uint64_t *spare) {
    sparse_field high = {high_shift, low.mask};
    uint32_t low_places[1 << SPARSE_DIGIT_BITS];
    uint32_t high_places[1 << SPARSE_DIGIT_BITS];
    memset(low_places, 0, (low.mask + 1) * sizeof *low_places);
    memset(high_places, 0, (low.mask + 1) * sizeof *high_places);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        low_places[sparse_field_of(items[i], low)]++;
        high_places[sparse_field_of(items[i], high)]++;
    }
    for (uint32_t i = 0, low_sum = 0, high_sum = 0; i <= low.mask; i++) {
        low_sum += low_places[i];
        low_places[i] = low_sum - low_places[i];
        high_sum += high_places[i];
        high_places[i] = high_sum - high_places[i];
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
    int widest = TD_MIN(sparse_bit_length(count), SPARSE_DIGIT_BITS);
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

static void sort(uint64_t *items, size_t count, int payload_bits, uint64_t *spare) {
    uint64_t nearby[STACK_ITEMS];
    sort_range(items, count, payload_bits, count <= STACK_ITEMS ? nearby : spare);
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

TD_INLINE void unpack_rows(const uint64_t *restrict items, size_t count, uint64_t prefix,
                           const sparse_output *restrict output, size_t rank, int64_t *restrict rows) {
    for (size_t i = 0; i < count; i++) {
        uint64_t key = prefix | items[i] >> output->payload.bits;
        // The next bucket, which is about to be sorted.
        td_will_read(items + i, count * sizeof *items);
        td_will_read(rows + i * rank, TD_PREFETCH_DISTANCE);
        for (size_t axis = 0; axis < rank; axis++) {
            rows[i * rank + axis] =
                (int64_t)(sparse_field_of(key, output->fields[axis]) + (uint64_t)output->low[axis]);
        }
    }
}

TD_INLINE void unpack_values(const uint64_t *restrict items, size_t begin, size_t end, size_t size,
                             char *restrict values) {
    for (size_t i = begin; i < end && size > 0; i++) {
        uint64_t item = items[i];
        memcpy(values + i * size, &item, TD_MIN(size, sizeof item));
    }
}

static void unpack(const uint64_t *items, size_t begin, size_t end, uint64_t prefix,
                   const sparse_output *output) {
    SPARSE_WITH_RANK(output->rank, unpack_rows(items + begin, end - begin, prefix, output, rank,
                                               output->rows + begin * rank));
    const sparse_payload *payload = &output->payload;
    if (payload->by_row) {
        gather_masked(payload->values, payload->value_size, items, sparse_low_bits(payload->bits), begin, end,
                      output->values);
    } else {
        WITH_SIZE(payload->value_size, unpack_values(items, begin, end, size, output->values));
    }
}

const sparse_radix_table TD_KERNELS(sparse_radix_kernels) = {varying, tally, scatter, sort, unpack, gather};
