// To and from compressed sparse rows.
#include "ops/sparse/entries.h"
#include "ops/sparse/lines.h"
#include "ops/sparse/segments.h"

#include <inttypes.h>

enum { INDPTR, COLUMNS, VALUES, SHAPE };

#define INDPTR_SUMMARY                                                                                       \
    "Row i has the entries from indptr[i] up to indptr[i+1]: [rows + 1], from 0 to the number of entries."
#define COLUMNS_SUMMARY "The column of each entry."

static bool compress_rows(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple triple;
    if (!sparse_matrix_read(context, node->arguments, &triple) ||
        !sparse_triple_coalesce(context, &triple, SPARSE_SUM)) {
        return false;
    }
    results[VALUES] = triple.values;
    return sparse_line_starts(context, &triple.indices, triple.shape[0], &results[INDPTR]) &&
           sparse_take_axis(context, &triple.indices, 1, &results[COLUMNS]) &&
           td_tensor_from(context, TD_INT64, 1, (const int64_t[]){2}, triple.shape, &results[SHAPE]);
}

typedef struct {
    // Both have rank 1.
    td_sparse indptr, columns;
    int64_t *rows;
} csr_matrix;

static bool check_lengths(td_context *context, const td_argument *arguments) {
    const td_tensor *indptr = &arguments[INDPTR].tensor;
    const td_tensor *columns = &arguments[COLUMNS].tensor;
    const td_tensor *values = &arguments[VALUES].tensor;
    size_t pointers = (size_t)arguments[SHAPE].list[0] + 1;
    if (indptr->rank != 1 || indptr->count != pointers) {
        return td_invalid(
            context, "`indptr` has shape %s but must be [%zu], one more than the rows of `shape` %s",
            td_tensor_shape_text(indptr).text, pointers, td_list_text(2, arguments[SHAPE].list).text);
    }
    if (columns->rank != 1 || values->rank != 1 || columns->count != values->count) {
        return td_invalid(context,
                          "`columns` has shape %s and `values` has shape %s, but both must be [entries]",
                          td_tensor_shape_text(columns).text, td_tensor_shape_text(values).text);
    }
    return true;
}

static bool check_indptr(td_context *context, const td_sparse *indptr, size_t entries) {
    const int64_t *items = indptr->rows;
    if (items[0] != 0) {
        return td_invalid(context, "`indptr`[0] is %" PRId64 " but must be 0", items[0]);
    }
    size_t at = 0;
    unsigned descends;
    if (!td_sparse_find(context, indptr, NULL, TD_ROW_DESCENDS, &at, &descends)) {
        return false;
    }
    if (descends) {
        return td_invalid(context,
                          "`indptr`[%zu] is %" PRId64 " but must be at least the %" PRId64 " before it", at,
                          items[at], items[at - 1]);
    }
    int64_t last = items[indptr->count - 1];
    return (size_t)last == entries || td_invalid(context,
                                                 "`indptr` ends at %" PRId64
                                                 " but must end at %zu, the length of `columns` and `values`",
                                                 last, entries);
}

static size_t row_of(const csr_matrix *csr, size_t entry, size_t from) {
    return sparse_seek(&csr->indptr, from, (int64_t)entry + 1) - 1;
}

static bool check_columns(td_context *context, const csr_matrix *csr, const int64_t *shape) {
    size_t at = 0;
    unsigned outside;
    return td_sparse_find(context, &csr->columns, &shape[1], TD_ROW_OUTSIDE, &at, &outside) &&
           (!outside ||
            td_invalid(context,
                       "`columns`[%zu], in row %zu, is %" PRId64
                       ", outside axis 1 of `shape` %s; it must be at least 0 and below %" PRId64,
                       at, row_of(csr, at, 0), csr->columns.rows[at], td_list_text(2, shape).text, shape[1]));
}

static void expand_piece(void *argument, size_t begin, size_t end) {
    const csr_matrix csr = *(const csr_matrix *)argument;
    for (size_t i = begin, row = 0; i < end;) {
        row = row_of(&csr, i, row + 1);
        for (size_t stop = TD_MIN((size_t)csr.indptr.rows[row + 1], end); i < stop; i++) {
            csr.rows[2 * i] = (int64_t)row;
            csr.rows[2 * i + 1] = csr.columns.rows[i];
        }
    }
}

static bool expand_rows(td_context *context, const td_node *node, td_tensor *results) {
    if (!sparse_check_matrix(context, &node->arguments[SHAPE]) || !check_lengths(context, node->arguments)) {
        return false;
    }
    sparse_triple triple = {.values = node->arguments[VALUES].tensor, .shape = node->arguments[SHAPE].list};
    size_t count = triple.values.count;
    csr_matrix csr = {.indptr =
                          td_sparse_view(&node->arguments[INDPTR].tensor, (size_t)triple.shape[0] + 1, 1),
                      .columns = td_sparse_view(&node->arguments[COLUMNS].tensor, count, 1)};
    if (!check_indptr(context, &csr.indptr, count) || !check_columns(context, &csr, triple.shape) ||
        !sparse_rows_new(context, count, 2, &triple.indices)) {
        return false;
    }
    csr.rows = triple.indices.rows;
    return sparse_for_entries(context, &triple.indices, expand_piece, &csr) &&
           sparse_triple_write(context, &triple, results);
}

const td_op td_op_sparse_to_csr = {
    .name = "sparse_to_csr",
    .summary = "A sparse matrix as compressed sparse rows, with the columns of each row sorted and "
               "duplicates added.",
    .parameters =
        TD_PARAMETERS({SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS}, {SPARSE_MATRIX_SHAPE_FIELDS}),
    .results = TD_RESULTS(TD_RESULT("indptr", INDPTR_SUMMARY, .dtypes = TD_SET(TD_INT64)),
                          TD_RESULT("columns", COLUMNS_SUMMARY, .dtypes = TD_SET(TD_INT64)),
                          TD_RESULT("values", "One value for each entry.", .like = "values"),
                          TD_RESULT("shape", "The dense shape, int64 [2].", .dtypes = TD_SET(TD_INT64))),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[2,0],[0,1],[2,0]],\"values\":[3,5,4],\"shape\":[3,2]}",
    .example_reply = "{\"indptr\":{\"dtype\":\"int64\",\"shape\":[4],\"data\":[0,1,1,2]},"
                     "\"columns\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,0]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[5,7]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]}}",
    .run = compress_rows,
};

const td_op td_op_sparse_from_csr = {
    .name = "sparse_from_csr",
    .summary = "Compressed sparse rows as a sparse matrix in coordinate form, with the same entries in the "
               "same order.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("indptr", TD_TENSOR, INDPTR_SUMMARY, .typing = TD_INDEX_DTYPE, .is_list = true),
        TD_PARAMETER("columns", TD_TENSOR, COLUMNS_SUMMARY, .typing = TD_INDEX_DTYPE, .is_list = true),
        {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES}, {SPARSE_MATRIX_SHAPE_FIELDS}),
    .results = TD_RESULTS(SPARSE_WHOLE_RESULTS),
    .flags = TD_MOVES,
    .example_request = "{\"indptr\":[0,1,1,2],\"columns\":[1,0],\"values\":[5,7],\"shape\":[3,2]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,1],[2,0]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[5,7]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]}}",
    .run = expand_rows,
};
