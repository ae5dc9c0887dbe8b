// Groups the entries by row. Each then moves down by the number of empty rows above its own.
#include "ops/core/fill.h"
#include "ops/sparse/entries.h"
#include "ops/sparse/lines.h"

enum { DEFAULT_VALUE = SPARSE_TRIPLE, EMPTY_ROWS = SPARSE_TRIPLE };

typedef struct {
    sparse_triple given, filled;
    size_t width;
    uint64_t fill;
    // The entries' numbers, row by row. NULL where they came that way.
    int64_t *order;
    // For each row: first the entries above it, then the empty rows above it.
    int64_t *above;
    uint8_t *empty;
    atomic_size_t empty_count;
} filling;

// Gives the entries' rows in ascending order, as the first coordinates of `lines`.
static bool group_by_row(td_context *context, filling *work, td_sparse *lines) {
    *lines = work->given.indices;
    size_t entry = 0;
    unsigned flaws;
    if (!td_sparse_find(context, lines, work->given.shape, TD_ROW_OUTSIDE | TD_ROW_DESCENDS, &entry,
                        &flaws)) {
        return false;
    }
    if (!flaws) {
        return true;
    }
    td_tensor rows, order;
    if (!td_sparse_validate(context, lines, "`indices`", work->given.shape) ||
        !sparse_take_axis(context, lines, 0, &rows) ||
        !td_tensor_new(context, TD_INT64, 1, rows.shape, &order) ||
        !sparse_for_entries(context, lines, sparse_number_entries, order.data)) {
        return false;
    }
    *lines = td_sparse_view(&rows, rows.count, 1);
    bool sorted = td_sparse_sort_with_values(context, lines, work->given.shape, &order);
    work->order = order.data;
    return sorted;
}

static void mark_empty_rows(void *argument, size_t begin, size_t end) {
    filling *work = argument;
    uint8_t *restrict empty = work->empty;
    size_t count = 0;
    for (size_t row = begin; row < end; row++) {
        empty[row] = work->above[row] == work->above[row + 1];
        count += empty[row];
    }
    work->empty_count += count;
}

TD_INLINE void write_entry(const sparse_triple *to, size_t place, const int64_t *row, const void *value,
                           size_t width) {
    memcpy(to->indices.rows + 2 * place, row, 2 * sizeof *row);
    memcpy((char *)to->values.data + place * width, value, width);
}

TD_INLINE bool write_defaults(td_context *context, const filling *work, size_t width) {
    for (int64_t row = 0, added = 0; row < work->given.shape[0]; row++) {
        size_t place = (size_t)(work->above[row] + added);
        work->above[row] = added;
        if (work->empty[row]) {
            write_entry(&work->filled, place, (const int64_t[]){row, 0}, &work->fill, width);
            added++;
        }
        if ((size_t)row % SPARSE_PIECE == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

TD_INLINE void move_entries(const filling *work, size_t begin, size_t end, size_t width) {
    for (size_t i = begin; i < end; i++) {
        size_t entry = work->order ? (size_t)work->order[i] : i;
        const int64_t *row = work->given.indices.rows + 2 * entry;
        const char *value = (const char *)work->given.values.data + entry * width;
        write_entry(&work->filled, i + (size_t)work->above[row[0]], row, value, width);
    }
}

static void move_piece(void *argument, size_t begin, size_t end) {
    const filling *work = argument;
    TD_BY_WIDTH(work->width, move_entries, work, begin, end);
}

static bool fill_rows(td_context *context, filling *work) {
    work->filled = work->given;
    if (work->empty_count == 0 && !work->order) {
        return true;
    }
    int64_t count = (int64_t)(work->given.indices.count + work->empty_count);
    td_dtype dtype = work->given.values.dtype;
    work->width = td_dtype_size(dtype);
    return sparse_rows_new(context, (size_t)count, 2, &work->filled.indices) &&
           td_tensor_new(context, dtype, 1, &count, &work->filled.values) &&
           TD_BY_WIDTH(work->width, write_defaults, context, work) &&
           sparse_for_entries(context, &work->given.indices, move_piece, work);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    filling work = {0};
    if (!sparse_matrix_read(context, node->arguments, &work.given) ||
        !td_fill_read(context, &node->arguments[DEFAULT_VALUE], &work.fill)) {
        return false;
    }
    const int64_t *shape = work.given.shape;
    if (shape[0] > 0 && shape[1] == 0) {
        return td_invalid(context, "`shape` is %s, so there is no column 0 to put `default_value` in",
                          td_list_text(2, shape).text);
    }
    td_sparse lines;
    td_tensor starts;
    if (!group_by_row(context, &work, &lines) || !sparse_line_starts(context, &lines, shape[0], &starts) ||
        !td_tensor_new(context, TD_BOOL, 1, shape, &results[EMPTY_ROWS])) {
        return false;
    }
    work.above = starts.data;
    work.empty = results[EMPTY_ROWS].data;
    return td_parallel(context, (size_t)shape[0], SPARSE_PIECE, mark_empty_rows, &work) &&
           fill_rows(context, &work) && sparse_triple_write(context, &work.filled, results);
}

const td_op td_op_sparse_fill_empty_rows = {
    .name = "sparse_fill_empty_rows",
    .summary = "Gives every empty row of a sparse matrix one entry, in column 0. Entries come out row by "
               "row, and keep their order within a row.",
    .parameters =
        (const td_parameter[]){
            {SPARSE_INDICES_FIELDS},
            {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES, .typing = TD_SHARED_DTYPE},
            {SPARSE_MATRIX_SHAPE_FIELDS},
            {SPARSE_DEFAULT_FIELDS,
             .summary = "The value of the new entries. The dtype of values must hold it."},
            {0},
        },
    .results =
        (const td_result[]){SPARSE_WHOLE_RESULTS,
                            {.name = "empty_rows", .summary = "Whether each row was empty, bool [rows]."},
                            {0}},
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[2,1],[0,1]],\"values\":[7,8],\"shape\":[3,2],\"default_value\":-1}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[3,2],\"data\":[[0,1],[1,0],[2,1]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[8,-1,7]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]},"
                     "\"empty_rows\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,true,false]}}",
    .run = run,
};
