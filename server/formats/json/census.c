#include "server/formats/json/census.h"

#include "server/text/element.h"
#include "tensord/context.h"

#define INT64_DIGITS 19
#define PREFETCH_BYTES 1024

// `last` is the end of 19 digits in a row. The byte before them can be read, since they are inside a list.
static bool is_beyond_int64(const char *last) {
    const char *first = last + 1 - INT64_DIGITS;
    return element_is_digit(first[-1]) ||
           (first[-1] != '-' && memcmp(first, "9223372036854775807", INT64_DIGITS) > 0);
}

void census_classify(census_kinds *kinds, const char *at, const char *block, uint64_t inside) {
    uint64_t digits = census_find(block, 0, '0', '9') & inside;
    uint64_t exponents = census_find(block, 0x20, 'e', 'e') & (digits << 1 | kinds->previous_digits >> 63);
    // Every spelling of infinity and NaN has an n, and no boolean does.
    kinds->has_floats =
        ((census_find(block, 0, '.', '.') | census_find(block, 0x20, 'n', 'n') | exponents) & inside) != 0;
    kinds->has_digits |= digits != 0;

    // Each step doubles the length of the run of digits that a set bit stands for. A bit that is left marks
    // the end of 19 digits in a row, which may be too many for int64.
    unsigned __int128 runs = (unsigned __int128)digits << 64 | kinds->previous_digits;
    runs &= runs << 1;
    runs &= runs << 2;
    runs &= runs << 4;
    runs &= runs << 8;
    runs &= runs << (INT64_DIGITS - 16);
    for (uint64_t ends = (uint64_t)(runs >> 64); ends && !kinds->has_unsigned; ends &= ends - 1) {
        kinds->has_unsigned = is_beyond_int64(at + __builtin_ctzll(ends));
    }
    kinds->previous_digits = digits;
}

census census_take(const char *at, size_t size, bool has_floats) {
    census_kinds kinds = {census_find(at - CENSUS_BLOCK, 0, '0', '9'), .has_floats = has_floats};
    size_t commas = 0;
    int depth = 0, least = 0, most = 0;
    for (const char *block = at; block < at + size; block += CENSUS_BLOCK) {
        __builtin_prefetch(block + TD_MIN(PREFETCH_BYTES, at + size - block));
        commas += census_count(census_find(block, 0, ',', ','));
        for (uint64_t marks = census_marks(block); marks; marks &= marks - 1) {
            depth += census_step(block[__builtin_ctzll(marks)]);
            least = TD_MIN(least, depth);
            most = TD_MAX(most, depth);
        }
        if (!kinds.has_floats) {
            census_classify(&kinds, block, block, UINT64_MAX);
        }
    }
    return (census){commas, depth, least, most, kinds};
}
