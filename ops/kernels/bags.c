#include "ops/kernels/bags.h"

#include "ops/kernels/halves.h"
#include "ops/kernels/move.h"
#include "ops/kernels/select.h"
#include "tensord/scalar.h"

#include <math.h>

#define CANCEL_STEP 256
// How far the prefetches run ahead.
#define AHEAD_BYTES 4096
#define MOST_AHEAD 32

// The part of each row that is being pooled.
typedef struct {
    const bag_pooling *pooling;
    const char *first;
    size_t columns, row_bytes;
    // In rows.
    size_t ahead;
} column_band;

typedef enum { ADD, ADD_WEIGHTED, KEEP_LARGER } joining;

TD_INLINE void join_columns(const void *row, size_t first, size_t count, double weight,
                            double *restrict totals, joining how, bool doubles) {
    TD_VECTOR_LOOP for (size_t i = 0; i < count; i++) {
        size_t at = first + i;
        double value = doubles ? ((const double *)row)[at] : (double)((const float *)row)[at];
        double total = totals[at];
        totals[at] = how == KEEP_LARGER ? td_select_double((value > total) | isnan(value), value, total)
                                        : total + value * weight;
    }
}

// Each line that is read asks for a line of a later row. Prefetches in bursts measure a quarter slower.
TD_INLINE void join_range(const column_band *given, size_t begin, size_t end, double *restrict totals,
                          joining how, bool doubles) {
    const column_band band = *given;
    const bag_pooling pooling = *band.pooling;
    size_t line = TD_CACHE_LINE / (doubles ? sizeof(double) : sizeof(float));
    size_t size = td_dtype_size(pooling.dtype);
    float widened[BAG_COLUMNS];
    for (size_t at = begin; at < end; at++) {
        const void *row = band.first + (size_t)pooling.indices[at] * band.row_bytes;
        const char *later =
            band.first +
            (size_t)pooling.indices[TD_MIN(at + band.ahead, pooling.index_count - 1)] * band.row_bytes;
        if (!doubles && size < sizeof(float)) {
            td_widen_halves(pooling.dtype, widened, row, band.columns);
            row = widened;
        }
        double weight = how == ADD_WEIGHTED ? pooling.weights[at] : 1;
        size_t column = 0;
        for (; column + line <= band.columns; column += line) {
            td_will_read(later, column * size);
            join_columns(row, column, line, weight, totals, how, doubles);
        }
        td_will_read(later, TD_MIN(column, band.columns - 1) * size);
        td_will_read(later, band.columns * size - 1);
        join_columns(row, column, band.columns - column, weight, totals, how, doubles);
    }
}

TD_INLINE void join_by_mode(const column_band *band, size_t begin, size_t end, double *totals, bool doubles) {
    if (band->pooling->mode == BAG_MAX) {
        join_range(band, begin, end, totals, KEEP_LARGER, doubles);
    } else if (band->pooling->weights) {
        join_range(band, begin, end, totals, ADD_WEIGHTED, doubles);
    } else {
        join_range(band, begin, end, totals, ADD, doubles);
    }
}

// Which of two NaNs an addition keeps depends on the compiler, so every NaN becomes the same one.
static void store_totals(td_dtype dtype, const double *restrict totals, size_t count, void *restrict y) {
#define X(constant, ...)                                                                                     \
    for (size_t i = 0; dtype == (constant) && i < count; i++) {                                              \
        td_store_float(constant, y, i, td_select_double(isnan(totals[i]), NAN, totals[i]));                  \
    }
    TD_FLOAT_DTYPES(X)
#undef X
}

static void pool(const bag_pooling *pooling, size_t bag, size_t column) {
    size_t size = td_dtype_size(pooling->dtype), columns = TD_MIN(BAG_COLUMNS, pooling->width - column);
    column_band band = {pooling, pooling->table + column * size, columns, pooling->width * size,
                        TD_MIN(td_piece_count(AHEAD_BYTES, columns * size), MOST_AHEAD)};
    size_t begin = (size_t)pooling->offsets[bag];
    size_t end = bag + 1 < pooling->bag_count ? (size_t)pooling->offsets[bag + 1] : pooling->index_count;
    double start = pooling->mode == BAG_MAX && begin < end ? -(double)INFINITY : 0;
    _Alignas(TD_ALIGNMENT) double totals[BAG_COLUMNS];
    for (size_t i = 0; i < columns; i++) {
        totals[i] = start;
    }
    for (size_t first = begin; first < end && *pooling->cancel == TD_OK; first += CANCEL_STEP) {
        if (pooling->dtype == TD_FLOAT64) {
            join_by_mode(&band, first, TD_MIN(first + CANCEL_STEP, end), totals, true);
        } else {
            join_by_mode(&band, first, TD_MIN(first + CANCEL_STEP, end), totals, false);
        }
    }
    for (size_t i = 0; pooling->mode == BAG_MEAN && begin < end && i < columns; i++) {
        totals[i] /= (double)(end - begin);
    }
    store_totals(pooling->dtype, totals, columns, pooling->y + bag * band.row_bytes + column * size);
}

const bag_table TD_KERNELS(bag_kernels) = {pool};
