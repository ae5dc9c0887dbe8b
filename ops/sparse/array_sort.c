// Sorting a sparse index array: finds how many bits the keys need, and picks the method.
#include "ops/sparse/sort_methods.h"

#define SAMPLE_ROWS 64
// Up to this many rows, keys that are wider than they need be cost almost nothing.
#define FEW_ROWS 4096

typedef struct {
    const td_sparse *array;
    const sparse_row_table *kernels;
    size_t grain;
    sparse_ranges *of_piece;
} range_search;

static sparse_ranges range_of_first_row(const td_sparse *array) {
    sparse_ranges ranges = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        ranges.low[axis] = ranges.high[axis] = array->rows[axis];
    }
    return ranges;
}

static void measure_piece(void *argument, size_t begin, size_t end) {
    const range_search *search = argument;
    sparse_ranges ranges = range_of_first_row(search->array);
    search->kernels->widen(td_sparse_at(search->array, begin), end - begin, search->array->rank, &ranges);
    search->of_piece[begin / search->grain] = ranges;
}

static bool measure(td_context *context, const td_sparse *array, sparse_ranges *ranges) {
    range_search search = {array, sparse_row_kernels(context), sparse_rows_in(SPARSE_PIECE, array->rank),
                           NULL};
    size_t pieces = td_piece_count(array->count, search.grain);
    search.of_piece = td_allocate(context, pieces, sizeof *search.of_piece);
    if (!search.of_piece || !td_parallel(context, array->count, search.grain, measure_piece, &search)) {
        return false;
    }
    *ranges = range_of_first_row(array);
    for (size_t piece = 0; piece < pieces; piece++) {
        search.kernels->widen(search.of_piece[piece].low, 1, array->rank, ranges);
        search.kernels->widen(search.of_piece[piece].high, 1, array->rank, ranges);
    }
    td_free(context, search.of_piece);
    return true;
}

static sparse_key_layout layout_of(const sparse_ranges *ranges, int rank) {
    sparse_key_layout layout = {0};
    for (int axis = 0; axis < rank; axis++) {
        layout.low[axis] = ranges->low[axis];
        layout.bits[axis] = sparse_bit_length((uint64_t)ranges->high[axis] - (uint64_t)ranges->low[axis]);
        layout.total_bits += layout.bits[axis];
    }
    return layout;
}

static int bits_of_sample(td_context *context, const td_sparse *array) {
    sparse_ranges sample = range_of_first_row(array);
    for (size_t row = 0; row < array->count; row += array->count / SAMPLE_ROWS + 1) {
        sparse_row_kernels(context)->widen(td_sparse_at(array, row), 1, array->rank, &sample);
    }
    return layout_of(&sample, array->rank).total_bits;
}

// The shape's own ranges save a pass over the rows, where a sample shows that the rows about fill them.
static bool take_layout_from_shape(td_context *context, const int64_t *shape, sparse_sorting *sorting) {
    const td_sparse *array = sorting->array;
    sparse_ranges whole = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        whole.high[axis] = shape[axis] - 1;
    }
    sorting->layout = layout_of(&whole, array->rank);
    int bits = sorting->layout.total_bits;
    bool taken = bits > 0 && bits <= sparse_radix_key_limit(array->count, sorting->value_size) &&
                 (array->count <= FEW_ROWS || bits <= bits_of_sample(context, array) + 1);
    sorting->unchecked_shape = taken ? shape : NULL;
    return taken;
}

static bool choose_layout(td_context *context, const int64_t *shape, sparse_sorting *sorting) {
    if (shape && take_layout_from_shape(context, shape, sorting)) {
        return true;
    }
    int rank = sorting->array->rank;
    sparse_ranges ranges;
    if (!measure(context, sorting->array, &ranges)) {
        return false;
    }
    sorting->layout = layout_of(&ranges, rank);
    const sparse_row_table *kernels = sparse_row_kernels(context);
    bool outside = shape && (kernels->any_outside(ranges.low, 1, rank, shape) ||
                             kernels->any_outside(ranges.high, 1, rank, shape));
    return !outside || td_sparse_validate(context, sorting->array, "`indices`", shape);
}

static bool sort_by_best_method(td_context *context, const int64_t *shape, sparse_sorting *sorting) {
    size_t row = 0;
    unsigned found;
    if (!td_sparse_find(context, sorting->array, shape, TD_ROW_ASCENDS | (shape ? TD_ROW_OUTSIDE : 0), &row,
                        &found)) {
        return false;
    }
    if (!found) {
        return sparse_reversed_sort(context, sorting);
    }
    if (!choose_layout(context, shape, sorting)) {
        return false;
    }
    bool narrow =
        sorting->layout.total_bits <= sparse_radix_key_limit(sorting->array->count, sorting->value_size);
    return narrow ? sparse_radix_sort(context, sorting) : sparse_wide_sort(context, sorting);
}

static bool sort_unsorted(td_context *context, td_sparse *array, const int64_t *shape, td_tensor *values) {
    sparse_sorting sorting = {.array = array,
                              .value_size = values ? td_dtype_size(values->dtype) : 0,
                              .values = values ? values->data : NULL};
    td_sparse sorted;
    td_tensor sorted_values = {0};
    if (!td_sparse_new(context, array->max_indices, array->rank, &sorted) ||
        (values && !td_tensor_new(context, values->dtype, 1, values->shape, &sorted_values))) {
        return false;
    }
    sorting.sorted_rows = sorted.rows;
    sorting.sorted_values = sorted_values.data;
    if (!sort_by_best_method(context, shape, &sorting)) {
        return false;
    }
    sorted.count = array->count;
    td_free(context, array->shared ? NULL : array->rows);
    *array = sorted;
    if (values) {
        *values = sorted_values;
    }
    return true;
}

bool td_sparse_sort_with_values(td_context *context, td_sparse *array, const int64_t *shape,
                                td_tensor *values) {
    if (values && (values->rank != 1 || values->count != array->count)) {
        return td_invalid(context, "values has shape %s but must be [%zu], one for each entry",
                          td_tensor_shape_text(values).text, array->count);
    }
    size_t row = 0;
    unsigned found;
    if (!td_sparse_find(context, array, shape, TD_ROW_DESCENDS | (shape ? TD_ROW_OUTSIDE : 0), &row,
                        &found)) {
        return false;
    }
    if (found & TD_ROW_OUTSIDE) {
        return td_sparse_validate(context, array, "`indices`", shape);
    }
    return !found || sort_unsorted(context, array, shape, values);
}
