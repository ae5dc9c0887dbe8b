// SciPy's dia layout: data[k, j] is the entry in column j of the diagonal offsets[k].
#include "server/formats/scipy/scipy.h"
#include "tensord/sparse.h"

#include <inttypes.h>

typedef struct {
    td_context *context;
    const td_tensor *data;
    const int64_t *offsets;
    const int64_t *shape;
    // Both are NULL while the entries are only counted.
    int64_t *indices;
    uint8_t *values;
    size_t count;
} walk;

static bool check_distinct(td_context *context, const td_tensor *offsets) {
    td_sparse sorted = td_sparse_view(offsets, offsets->count, 1);
    size_t row = 0;
    unsigned found;
    if (!td_sparse_sort_with_values(context, &sorted, NULL, NULL) ||
        !td_sparse_find(context, &sorted, NULL, TD_ROW_REPEATS, &row, &found)) {
        return false;
    }
    return !found || td_invalid(context, "offsets holds %" PRId64 " more than once", sorted.rows[row]);
}

// Whatever lies outside the matrix is padding.
static int64_t end_column(const walk *walker, int64_t offset) {
    int64_t end = TD_MIN(walker->data->shape[1], walker->shape[1]);
    int64_t below_last_row;
    return __builtin_add_overflow(walker->shape[0], offset, &below_last_row) ? end
                                                                             : TD_MIN(end, below_last_row);
}

static bool walk_diagonal(walk *walker, size_t diagonal) {
    const size_t width = td_dtype_size(walker->data->dtype);
    const uint64_t sign = td_dtype_in(walker->data->dtype, TD_FLOATS) ? (uint64_t)1 << (8 * width - 1) : 0;
    const uint8_t *line =
        (const uint8_t *)walker->data->data + diagonal * (size_t)walker->data->shape[1] * width;
    const int64_t offset = walker->offsets[diagonal];
    const int64_t end = end_column(walker, offset);
    for (int64_t column = TD_MAX(offset, 0); column < end; column++) {
        if ((size_t)column % SCIPY_STEP == 0 && !td_keep_going(walker->context)) {
            return false;
        }
        uint64_t bits = binary_get(line + (size_t)column * width, width);
        if ((bits & ~sign) == 0) {
            continue;
        }
        if (walker->indices) {
            walker->indices[2 * walker->count] = column - offset;
            walker->indices[2 * walker->count + 1] = column;
            binary_put(walker->values + walker->count * width, width, bits);
        }
        walker->count++;
    }
    return true;
}

static bool walk_diagonals(walk *walker) {
    walker->count = 0;
    for (size_t diagonal = 0; diagonal < (size_t)walker->data->shape[0]; diagonal++) {
        if (!td_keep_going(walker->context) || !walk_diagonal(walker, diagonal)) {
            return false;
        }
    }
    return true;
}

// A walk by rows would need no sort, but its time would grow with the shape and not with the file.
bool scipy_expand_diagonals(td_context *context, const td_tensor *data, const td_tensor *offsets,
                            const int64_t shape[2], td_tensor *indices, td_tensor *values) {
    walk walker = {.context = context, .data = data, .offsets = offsets->data, .shape = shape};
    if (!check_distinct(context, offsets) || !walk_diagonals(&walker)) {
        return false;
    }
    const int64_t sizes[] = {(int64_t)walker.count, 2};
    if (!td_tensor_new(context, TD_INT64, 2, sizes, indices) ||
        !td_tensor_new(context, data->dtype, 1, sizes, values)) {
        return false;
    }
    walker.indices = indices->data;
    walker.values = values->data;
    td_sparse entries = td_sparse_view(indices, walker.count, 2);
    if (!walk_diagonals(&walker) || !td_sparse_sort_with_values(context, &entries, NULL, values)) {
        return false;
    }
    *indices = td_sparse_tensor(&entries);
    if (indices->data != walker.indices) {
        td_free(context, walker.indices);
    }
    if (values->data != walker.values) {
        td_free(context, walker.values);
    }
    return true;
}
