#include "ops/reduce/reducer.h"

// Rows narrower than half of this are folded several abreast.
#define WIDE_ROW 256
// Halves are widened this many at a time.
#define WIDENED TD_REDUCER_SLICES

td_reducer td_reducer_of(const td_context *context, td_reduction reduction, td_dtype dtype, size_t length) {
    bool half = td_dtype_in(dtype, TD_HALVES);
    td_dtype folded = half ? TD_FLOAT32 : dtype;
    const fold_sum_table *sums = fold_sum_kernels(context);
    const fold_loops *folds[] = {
        [TD_REDUCE_SUM] = sums->sum[folded],
        [TD_REDUCE_MEAN] = sums->sum[folded],
        [TD_REDUCE_MIN] = fold_extreme_kernels(context)->min[folded],
        [TD_REDUCE_MAX] = fold_extreme_kernels(context)->max[folded],
        [TD_REDUCE_PROD] = fold_product_kernels(context)->of[folded],
        [TD_REDUCE_L1] = sums->magnitudes[folded],
        [TD_REDUCE_SUM_SQUARE] = sums->squares[folded],
        [TD_REDUCE_L2] = sums->squares[folded],
        [TD_REDUCE_LOG_SUM] = sums->sum[folded],
        [TD_REDUCE_LOG_SUM_EXP] = fold_powers_kernels(context)->of[folded],
    };
    const fold_loops *fold = folds[reduction];
    return (td_reducer){
        .ends = fold_finish_kernels(context),
        .fold = fold,
        .next = fold->total == FOLD_TO_INT64 ? sums->sum[TD_INT64] : fold->join,
        .dtype = td_reduced_dtype(reduction, dtype),
        .widens = half,
        .ending = {.divisor = reduction == TD_REDUCE_MEAN ? length : 1,
                   .takes_root = reduction == TD_REDUCE_L2,
                   .takes_log = reduction == TD_REDUCE_LOG_SUM},
    };
}

static void fold_runs(const td_reducer *reducer, char *totals, const void *from, size_t runs, size_t length) {
    const fold_loops *fold = reducer->fold;
    if (!reducer->widens || length == 0) {
        fold->along(totals, from, runs, length);
        return;
    }
    float widened[WIDENED];
    size_t batch = TD_MAX(WIDENED / length, 1);
    for (size_t run = 0; run < runs; run += batch) {
        for (size_t at = 0; at < length; at += WIDENED) {
            size_t count = TD_MIN(batch, runs - run);
            size_t part = TD_MIN(WIDENED, length - at);
            reducer->ends->widen(reducer->dtype, widened, (const uint16_t *)from + run * length + at,
                                 count * part);
            fold->along(totals + run * fold->total_size, widened, count, part);
        }
    }
}

static void fold_rows(const td_reducer *reducer, void *totals, const void *from, size_t rows, size_t stride,
                      size_t columns) {
    if (!reducer->widens) {
        reducer->fold->across(totals, from, rows, stride, columns);
        return;
    }
    float widened[WIDENED];
    for (size_t row = 0; row < rows; row++) {
        reducer->ends->widen(reducer->dtype, widened, (const uint16_t *)from + row * stride, columns);
        reducer->fold->across(totals, widened, 1, columns, columns);
    }
}

// Reads contiguous narrow rows as fewer wide ones, which fill the vectors, and then folds the wide totals.
static void fold_abreast(const td_reducer *reducer, void *totals, const char *from, size_t rows,
                         size_t columns) {
    __int128 wide[WIDE_ROW];
    size_t abreast = WIDE_ROW / columns;
    size_t width = abreast * columns;
    size_t whole = rows / abreast;
    reducer->fold->start(wide, width);
    fold_rows(reducer, wide, from, whole, width, width);
    fold_rows(reducer, wide, from + whole * width * td_reducer_element_size(reducer), 1, 0,
              rows % abreast * columns);
    reducer->fold->join->across(totals, wide, abreast, columns, columns);
}

void td_fold_tile(const td_reducer *reducer, const td_tile *tile, const void *from, void *totals) {
    reducer->fold->start(totals, tile->blocks * tile->columns);
    if (tile->stride == 1) {
        fold_runs(reducer, totals, from, tile->blocks, tile->rows);
        return;
    }
    bool narrow = tile->columns == tile->stride && tile->columns <= WIDE_ROW / 2 &&
                  tile->rows * tile->columns / WIDE_ROW >= 4;
    for (size_t block = 0; block < tile->blocks; block++) {
        char *to = (char *)totals + block * tile->columns * reducer->fold->total_size;
        const char *first =
            (const char *)from + block * tile->rows * tile->stride * td_reducer_element_size(reducer);
        if (narrow) {
            fold_abreast(reducer, to, first, tile->rows, tile->columns);
        } else {
            fold_rows(reducer, to, first, tile->rows, tile->stride, tile->columns);
        }
    }
}

size_t td_reduce_tile(const td_reducer *reducer, const td_tile *tile, const void *from, void *results) {
    const fold_loops *fold = reducer->fold;
    if (fold->total == FOLD_TO_ELEMENT && fold->total_size == td_dtype_size(reducer->dtype)) {
        td_fold_tile(reducer, tile, from, results);
        return SIZE_MAX;
    }
    _Alignas(TD_ALIGNMENT) __int128 totals[TD_REDUCER_SLICES];
    td_fold_tile(reducer, tile, from, totals);
    size_t count = tile->blocks * tile->columns;
    size_t fitting =
        reducer->ends->finish(reducer->dtype, results, fold->total, totals, count, reducer->ending);
    return fitting < count ? fitting : SIZE_MAX;
}
