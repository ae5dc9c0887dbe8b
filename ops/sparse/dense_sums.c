// Adds entries straight into a dense array of sums, without sorting them.
//
// A sum of floats starts at -0, which changes no number that is added to it. A sum that is still -0 at the
// end had no entries, as long as no value is -0 itself. Integers have no such mark, so their fill must be 0.
#include "ops/sparse/dense_sums.h"

#include "ops/kernels/select.h"
#include "ops/kernels/sparse_rows.h"
#include "ops/layout/fill.h"
#include "ops/sparse/reduced_dtypes.h"

#define NEGATIVE_ZERO ((uint64_t)1 << 63)
// With up to this many sums for each entry, the sums take no more memory than a sort.
#define SUMS_PER_ENTRY 2
// Parts of the entries get sums of their own, where they are large enough to repay them.
#define MAX_PARTS 8
#define MIN_PART ((size_t)1 << 15)
#define ENTRIES_PER_SUM 16
#define BLOCK 32

typedef struct {
    // False where a value is -0, or a NaN, whose bits the sum might not keep, or where a sum overflows. It
    // fetches the `later` sums.
    bool (*add)(const void *values, const uint64_t *offsets, const uint64_t *later, size_t count, void *sums);
    td_piece_fn *round;
} adder;

typedef struct {
    const td_context *context;
    const sparse_triple *triple;
    adder adder;
    uint64_t fill;
    // [parts, size]
    uint64_t *sums;
    size_t parts, size, part_size;
    void *dense;
    atomic_bool refused;
} dense_summation;

#define IS_MARK(sum) _Generic(sum, double : td_double_bits((double)(sum)) == NEGATIVE_ZERO, default : false)
#define IS_ZERO_OR_NAN(value) _Generic(value, double : !islessgreater((double)(value), 0.0), default : false)

// Each adds to the sum, and tells whether it overflowed.
TD_INLINE bool add_signed(int64_t *sum, int64_t value) {
    return __builtin_add_overflow(*sum, value, sum);
}

TD_INLINE bool add_unsigned(uint64_t *sum, uint64_t value) {
    return __builtin_add_overflow(*sum, value, sum);
}

TD_INLINE bool add_float(double *sum, double value) {
    *sum += value;
    return false;
}

#define ADD_OVERFLOWS(sum, value)                                                                            \
    _Generic(value, int64_t : add_signed, uint64_t : add_unsigned, double : add_float)(sum, value)

#define X(dtype, type, sum_type, widen, narrow, is_nan)                                                      \
    static bool add_##dtype(const void *values, const uint64_t *offsets, const uint64_t *later,              \
                            size_t count, void *sums) {                                                      \
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                                         \
            sum_type value = (sum_type)widen(((const type *)values)[i]);                                     \
            if (__builtin_expect(IS_ZERO_OR_NAN(value), 0) && (is_nan(value) || IS_MARK(value))) {           \
                return false;                                                                                \
            }                                                                                                \
            td_will_write(sums, later[i] * sizeof(sum_type));                                                \
            if (ADD_OVERFLOWS((sum_type *)sums + offsets[i], value)) {                                       \
                return false;                                                                                \
            }                                                                                                \
        }                                                                                                    \
        return true;                                                                                         \
    }                                                                                                        \
    static void round_##dtype(void *argument, size_t begin, size_t end) {                                    \
        dense_summation *summation = argument;                                                               \
        bool overflowed = false;                                                                             \
        const sum_type *sums = (const sum_type *)summation->sums;                                            \
        type choices[2];                                                                                     \
        memcpy(&choices[1], &summation->fill, sizeof(type));                                                 \
        for (size_t at = begin; at < end; at++) {                                                            \
            sum_type sum = sums[at];                                                                         \
            for (size_t part = 1; part < summation->parts; part++) {                                         \
                overflowed |= ADD_OVERFLOWS(&sum, sums[part * summation->size + at]);                        \
            }                                                                                                \
            choices[0] = (type)narrow(sum);                                                                  \
            overflowed |= !SUM_FITS(dtype, choices[0], sum);                                                 \
            ((type *)summation->dense)[at] = choices[IS_MARK(sum)];                                          \
        }                                                                                                    \
        if (overflowed) {                                                                                    \
            summation->refused = true;                                                                       \
        }                                                                                                    \
    }
REDUCED_DTYPES(X)
#undef X

TD_WRITTEN_FOR_DTYPES(13);

static const adder adders[TD_DTYPE_COUNT] = {
#define X(dtype, ...) [dtype] = {add_##dtype, round_##dtype},
    REDUCED_DTYPES(X)
#undef X
};

static bool locate_block(const dense_summation *summation, size_t at, size_t end, uint64_t *offsets) {
    const td_sparse *array = &summation->triple->indices;
    return at >= end || sparse_row_kernels(summation->context)
                            ->linearise(td_sparse_at(array, at), TD_MIN(BLOCK, end - at), array->rank,
                                        summation->triple->shape, offsets);
}

// Offsets are found a block ahead, so that their sums are in the cache in time.
static void add_part(void *argument, size_t begin, size_t end) {
    dense_summation *summation = argument;
    uint64_t *sums = summation->sums + begin / summation->part_size * summation->size;
    size_t width = td_dtype_size(summation->triple->values.dtype);
    uint64_t offsets[2][BLOCK] = {0};
    bool fine = locate_block(summation, begin, end, offsets[0]);
    for (size_t at = begin, turn = 0; fine && at < end && !td_is_cancelled(summation->context);
         at += BLOCK, turn ^= 1) {
        const char *values = (const char *)summation->triple->values.data + at * width;
        for (size_t byte = 0; byte < BLOCK * width; byte += TD_CACHE_LINE) {
            td_will_read(values + byte, TD_PREFETCH_DISTANCE);
        }
        fine = !summation->refused && locate_block(summation, at + BLOCK, end, offsets[turn ^ 1]) &&
               summation->adder.add(values, offsets[turn], offsets[turn ^ 1], TD_MIN(BLOCK, end - at), sums);
    }
    if (!fine) {
        summation->refused = true;
    }
}

// A sum of float64 values has no spare precision to hide a change of order, so it stays in one part.
static size_t count_parts(td_dtype dtype, size_t entries, size_t size) {
    size_t worthwhile = TD_MIN(entries / MIN_PART, entries / ENTRIES_PER_SUM / size);
    // A second part gains the most, so it is used for fewer entries than further ones are.
    worthwhile = TD_MAX(worthwhile, entries / 2 >= TD_MAX(size, MIN_PART) ? 2 : 1);
    size_t parts = dtype == TD_FLOAT64 ? 1 : MAX_PARTS;
    while (parts > worthwhile) {
        parts /= 2;
    }
    return parts;
}

bool sparse_try_dense_sums(td_context *context, const sparse_triple *triple, uint64_t fill,
                           td_tensor *dense) {
    td_dtype dtype = triple->values.dtype;
    bool floats = td_dtype_in(dtype, TD_FLOATS);
    size_t entries = triple->indices.count;
    int64_t size;
    if (!td_shape_count(triple->indices.rank, triple->shape, &size) || size == 0 ||
        td_piece_count((size_t)size, SUMS_PER_ENTRY) > entries || (!floats && fill != 0)) {
        return true;
    }
    dense_summation summation = {.context = context,
                                 .triple = triple,
                                 .adder = adders[dtype],
                                 .fill = fill,
                                 .parts = count_parts(dtype, entries, (size_t)size),
                                 .size = (size_t)size};
    summation.part_size = td_piece_count(entries, summation.parts);
    td_tensor sums;
    if (!td_tensor_filled(context, TD_UINT64, 2, (int64_t[]){(int64_t)summation.parts, size},
                          floats ? NEGATIVE_ZERO : 0, &sums)) {
        return false;
    }
    summation.sums = sums.data;
    if (!td_parallel(context, entries, summation.part_size, add_part, &summation) ||
        (!summation.refused && !td_tensor_new(context, dtype, triple->indices.rank, triple->shape, dense))) {
        return false;
    }
    summation.dense = dense->data;
    bool done = summation.refused || td_parallel(context, summation.size, SPARSE_PIECE / summation.parts,
                                                 summation.adder.round, &summation);
    td_free(context, sums.data);
    if (summation.refused) {
        td_free(context, dense->data);
        *dense = (td_tensor){0};
    }
    return done;
}
