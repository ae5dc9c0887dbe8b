// A line is the entries that have the same first coordinate, as a row of a matrix does.
#ifndef OPS_SPARSE_LINES_H
#define OPS_SPARSE_LINES_H

#include "tensord/sparse.h"

// For entries in the order of their first coordinate, which is below `lines`: int64 [lines + 1], where item i
// is the number of entries whose first coordinate is below i.
TD_CHECKED bool sparse_line_starts(td_context *context, const td_sparse *array, int64_t lines,
                                   td_tensor *starts);

// The first row from `from` on whose first coordinate is `least` or more, or the count. Those coordinates
// must ascend. The cost is the logarithm of the distance.
static inline size_t sparse_seek(const td_sparse *array, size_t from, int64_t least) {
    size_t rank = (size_t)array->rank;
    size_t step = 1;
    while (step <= array->count - from && array->rows[(from + step - 1) * rank] < least) {
        from += step;
        step *= 2;
    }
    for (step /= 2; step > 0; step /= 2) {
        from += step <= array->count - from && array->rows[(from + step - 1) * rank] < least ? step : 0;
    }
    return from;
}

#endif
