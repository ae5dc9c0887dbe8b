// One reduction of one dtype, applied to a tile at a time, on any thread.
#ifndef OPS_REDUCE_REDUCER_H
#define OPS_REDUCE_REDUCER_H

#include "ops/kernels/fold.h"
#include "ops/reduce/tiling.h"

// The most slices in a tile.
#define TD_REDUCER_SLICES 2048

typedef enum {
    TD_REDUCE_SUM,
    TD_REDUCE_MEAN,
    TD_REDUCE_MIN,
    TD_REDUCE_MAX,
    TD_REDUCE_PROD,
    TD_REDUCE_L1,
    TD_REDUCE_SUM_SQUARE,
    // These three are for floats only.
    TD_REDUCE_L2,
    TD_REDUCE_LOG_SUM,
    TD_REDUCE_LOG_SUM_EXP,
} td_reduction;

typedef struct {
    const fold_finish_table *ends;
    const fold_loops *fold;
    // The fold that a later pass applies to the totals.
    const fold_loops *next;
    // Of the results.
    td_dtype dtype;
    // The elements are halves, which the fold takes as float32.
    bool widens;
    fold_ending ending;
} td_reducer;

// Sums and products of bool and of 8- and 16-bit integers are int64. Other results keep the dtype.
static inline td_dtype td_reduced_dtype(td_reduction reduction, td_dtype dtype) {
    bool is_narrow = !td_dtype_in(dtype, TD_FLOATS) && td_dtype_size(dtype) <= 2;
    bool stays_in_range =
        reduction == TD_REDUCE_MEAN || reduction == TD_REDUCE_MIN || reduction == TD_REDUCE_MAX;
    return is_narrow && !stays_in_range ? TD_INT64 : dtype;
}

// The dtypes that such a sum can have.
#define TD_REDUCED_DTYPES                                                                                    \
    (TD_FLOATS | TD_SET(TD_INT32) | TD_SET(TD_INT64) | TD_SET(TD_UINT32) | TD_SET(TD_UINT64))

// Whether the reduction of a single element can differ from that element.
static inline bool td_reduction_changes_one(td_reduction reduction) {
    return reduction == TD_REDUCE_L1 || reduction == TD_REDUCE_SUM_SQUARE || reduction == TD_REDUCE_L2 ||
           reduction == TD_REDUCE_LOG_SUM;
}

// Each result stands for `length` elements, which for the mean of integers is at least 1.
td_reducer td_reducer_of(const td_context *context, td_reduction reduction, td_dtype dtype, size_t length);

// The reducer that takes this one's totals as its elements.
static inline td_reducer td_reducer_next(td_reducer reducer) {
    reducer.fold = reducer.next;
    reducer.next = reducer.fold->join;
    reducer.widens = false;
    return reducer;
}

static inline size_t td_reducer_element_size(const td_reducer *reducer) {
    return reducer->widens ? sizeof(uint16_t) : reducer->fold->element_size;
}

// `from` is the tile's first element. They write a total, or a result, for each slice.
void td_fold_tile(const td_reducer *reducer, const td_tile *tile, const void *from, void *totals);
// Returns the number of the first slice whose sum the dtype cannot hold, or SIZE_MAX.
size_t td_reduce_tile(const td_reducer *reducer, const td_tile *tile, const void *from, void *results);

#endif
