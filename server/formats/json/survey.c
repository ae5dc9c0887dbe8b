// The first pass over tensor data. It looks at 64 bytes at a time, with one bit of a mask for each.
#include "server/formats/json/array.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define BLOCK 64
#define PIECE_BYTES ((ptrdiff_t)64 << 10)
#define INT64_DIGITS 19

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef int8_t flags16 __attribute__((vector_size(16)));

typedef struct {
    json_array *array;
    int depth;
    // The axes from this one on have had their first list closed, and `sizes` holds its number of elements.
    int measured;
    size_t *sizes;
    size_t commas;
    size_t split_capacity;
    uint64_t previous_digits;
    bool has_digits, has_floats, has_unsigned;
} survey;

static inline uint64_t bits_of(flags16 flags) {
#ifdef __SSE2__
    return (uint16_t)_mm_movemask_epi8((__m128i)flags);
#else
    const uint64_t weights = 0x8040201008040201;
    const uint64_t sum = 0x0101010101010101;
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return (halves[0] & weights) * sum >> 56 | (halves[1] & weights) * sum >> 56 << 8;
#endif
}

// The bytes that lie from `low` to `high` once the bits of `fold` are set in them.
static inline uint64_t find(const char *block, uint8_t fold, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK; at += 16) {
        bytes16 bytes;
        memcpy(&bytes, block + at, sizeof bytes);
        bytes |= fold;
        mask |= bits_of(low == high ? bytes == low : bytes - low <= (uint8_t)(high - low)) << at;
    }
    return mask;
}

// The builtin is a library call on baseline x86-64.
static inline size_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

// `last` ends a run of 19 digits inside a list, so at least a bracket stands before it.
static bool is_beyond_int64(const char *last) {
    const char *first = last + 1 - INT64_DIGITS;
    return element_is_digit(first[-1]) ||
           (first[-1] != '-' && memcmp(first, "9223372036854775807", INT64_DIGITS) > 0);
}

// `block` may be a padded copy of the bytes at `at`. Those outside `inside` follow the array.
static void classify(survey *state, const char *at, const char *block, uint64_t inside) {
    uint64_t digits = find(block, 0, '0', '9') & inside;
    uint64_t exponents = find(block, 0x20, 'e', 'e') & (digits << 1 | state->previous_digits >> 63);
    // 'I' to 'N' takes in Infinity and NaN.
    state->has_floats = ((find(block, 0, '.', '.') | find(block, 0, 'I', 'N') | exponents) & inside) != 0;
    state->has_digits |= digits != 0;

    unsigned __int128 runs = (unsigned __int128)digits << 64 | state->previous_digits;
    runs &= runs << 1;
    runs &= runs << 2;
    runs &= runs << 4;
    runs &= runs << 8;
    runs &= runs << (INT64_DIGITS - 16);
    for (uint64_t ends = (uint64_t)(runs >> 64); ends && !state->has_unsigned; ends &= ends - 1) {
        state->has_unsigned = is_beyond_int64(at + __builtin_ctzll(ends));
    }
    state->previous_digits = digits;
}

// Gives the bits before the array's last bracket, or all of them. A brace or too deep a list stops it early.
static inline uint64_t follow_brackets(survey *state, const char *block, uint64_t commas) {
    int depth = state->depth;
    for (uint64_t marks = find(block, 0x20, '{', '}'); marks; marks &= marks - 1) {
        int index = __builtin_ctzll(marks);
        int step = '\\' - block[index]; // The backslash lies between '[' and ']'.
        depth += step;
        if (depth > 0 && depth >= state->measured && depth <= state->array->rank) {
            continue;
        }
        uint64_t before = ((uint64_t)1 << index) - 1;
        if (step != -1) {
            return before;
        }
        state->measured = depth;
        state->sizes[depth] = state->commas + count_bits(commas & before) + 1;
        if (depth == 0) {
            return before;
        }
    }
    state->depth = depth;
    return UINT64_MAX;
}

static bool add_split(survey *state, json_split split) {
    json_array *array = state->array;
    if (array->split_count == state->split_capacity) {
        state->split_capacity = 4 * state->split_capacity + 16;
        json_split *splits = td_allocate(array->source.context, state->split_capacity, sizeof *splits);
        if (!splits) {
            return false;
        }
        if (array->splits) {
            memcpy(splits, array->splits, array->split_count * sizeof *splits);
        }
        td_free(array->source.context, array->splits);
        array->splits = splits;
    }
    array->splits[array->split_count++] = split;
    return true;
}

// Runs from within the innermost list to the last bracket, or to where the text is plainly not tensor data.
static bool scan_blocks(survey *state, json_cursor *cursor) {
    const char *piece = cursor->at;
    for (const char *at = cursor->at; at < cursor->end; at += TD_MIN(cursor->end - at, BLOCK)) {
        char padded[BLOCK];
        const char *block = at;
        if (cursor->end - at < BLOCK) {
            block = memcpy(memset(padded, ' ', BLOCK), at, (size_t)(cursor->end - at));
        }
        uint64_t commas = find(block, 0, ',', ',');
        uint64_t inside = follow_brackets(state, block, commas);
        if (!state->has_floats) {
            classify(state, at, block, inside);
        }
        if (inside != UINT64_MAX) {
            cursor->at = at + count_bits(inside) + 1;
            return true;
        }
        if (at - piece >= PIECE_BYTES && !td_keep_going(cursor->context)) {
            return false;
        }
        if (at - piece >= PIECE_BYTES && commas) {
            piece = at + __builtin_ctzll(commas) + 1;
            if (!add_split(state, (json_split){piece, state->commas + 1})) {
                return false;
            }
        }
        state->commas += count_bits(commas);
    }
    return true;
}

// Each axis is as long as its first list. False where the counts show a fault.
static bool derive_shape(const survey *state) {
    json_array *array = state->array;
    size_t inner = 1;
    int axis = array->rank - 1;
    for (; axis >= state->measured && state->sizes[axis] % inner == 0; axis--) {
        array->shape[axis] = (int64_t)(state->sizes[axis] / inner);
        inner = state->sizes[axis];
    }
    for (int unknown = 0; unknown <= axis; unknown++) {
        array->shape[unknown] = JSON_UNKNOWN_LENGTH;
    }
    return axis < 0;
}

static td_dtype suggest(const survey *state) {
    if (state->has_floats || state->array->is_empty) {
        return TD_FLOAT64;
    }
    if (!state->has_digits) {
        return TD_BOOL;
    }
    return state->has_unsigned ? TD_UINT64 : TD_INT64;
}

static bool survey_scalar(json_cursor *cursor, json_array *array) {
    element token;
    if (!element_scan(cursor->at, cursor->end, &token)) {
        return false;
    }
    array->suggested = element_suggestion(&token);
    cursor->at = token.end;
    return true;
}

bool json_array_survey(json_cursor *cursor, const char *name, json_array *array) {
    json_peek(cursor);
    *array = (json_array){.source = *cursor};
    for (; json_peek(cursor) == '['; cursor->at++) {
        if (array->rank++ == TD_MAX_RANK) {
            return json_fail(cursor, "%.64s nests deeper than %d lists, the highest rank", json_label(name),
                             TD_MAX_RANK);
        }
    }
    bool plausible;
    if (array->rank == 0) {
        plausible = survey_scalar(cursor, array);
    } else {
        array->is_empty = json_peek(cursor) == ']';
        size_t sizes[TD_MAX_RANK];
        survey state = {.array = array, .sizes = sizes, .depth = array->rank, .measured = array->rank};
        if (!scan_blocks(&state, cursor)) {
            return false;
        }
        array->suggested = suggest(&state);
        plausible = derive_shape(&state);
    }
    array->size = (size_t)(cursor->at - array->source.at);
    return plausible || (json_array_check(cursor->context, array, name) &&
                         json_fail(cursor, "%.64s is not a tensor", json_label(name)));
}
