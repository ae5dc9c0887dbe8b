#include "ops/sparse/to_dense.h"

#include "ops/layout/fill.h"
#include "ops/sparse/dense_sums.h"
#include "ops/sparse/entries.h"
#include "ops/sparse/segments.h"

typedef struct {
    sparse_triple triple;
    char *dense;
} entry_placement;

TD_INLINE void place_entries(const entry_placement *placement, size_t begin, size_t end, size_t width) {
    const sparse_triple triple = placement->triple;
    char *dense = placement->dense;
    for (size_t i = begin; i < end; i++) {
        const int64_t *row = triple.indices.rows + i * (size_t)triple.indices.rank;
        int64_t offset = 0;
        for (int axis = 0; axis < triple.indices.rank; axis++) {
            offset = offset * triple.shape[axis] + row[axis];
        }
        memcpy(dense + (size_t)offset * width, (const char *)triple.values.data + i * width, width);
    }
}

static void place_piece(void *argument, size_t begin, size_t end) {
    const entry_placement *placement = argument;
    size_t width = td_dtype_size(placement->triple.values.dtype);
    TD_BY_WIDTH(width, place_entries, placement, begin, end);
}

static bool sort_and_place(td_context *context, sparse_triple *triple, uint64_t fill, td_tensor *y) {
    return sparse_triple_coalesce(context, triple, SPARSE_SUM) &&
           td_tensor_filled(context, triple->values.dtype, triple->indices.rank, triple->shape, fill, y) &&
           sparse_for_entries(context, &triple->indices, place_piece, &(entry_placement){*triple, y->data});
}

bool sparse_triple_to_dense(td_context *context, sparse_triple *triple, uint64_t fill, td_tensor *dense) {
    return sparse_try_dense_sums(context, triple, fill, dense) &&
           (dense->data || sort_and_place(context, triple, fill, dense));
}
