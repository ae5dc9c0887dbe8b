// Groups the entries by row. Each then moves down by the number of empty rows above its own.
#include "ops/layout/fill.h"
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
} row_filler;

// Gives the entries' rows in ascending order, as the first coordinates of `lines`.
static bool group_by_row(td_context *context, row_filler *filler, td_sparse *lines) {
    *lines = filler->given.indices;
    size_t entry = 0;
    unsigned flaws;
    if (!td_sparse_find(context, lines, filler->given.shape, TD_ROW_OUTSIDE | TD_ROW_DESCENDS, &entry,
                        &flaws)) {
        return false;
    }
    if (!flaws) {
        return true;
    }
    td_tensor rows, order;
    if (!td_sparse_validate(context, lines, "`indices`", filler->given.shape) ||
        !sparse_take_axis(context, lines, 0, &rows) ||
        !td_tensor_new(context, TD_INT64, 1, rows.shape, &order) ||
        !sparse_for_entries(context, lines, sparse_number_entries, order.data)) {
        return false;
    }
    *lines = td_sparse_view(&rows, rows.count, 1);
    bool sorted = td_sparse_sort_with_values(context, lines, filler->given.shape, &order);
    filler->order = order.data;
    return sorted;
}

static void mark_empty_rows(void *argument, size_t begin, size_t end) {
    row_filler *filler = argument;
    uint8_t *restrict empty = filler->empty;
    size_t count = 0;
    for (size_t row = begin; row < end; row++) {
        empty[row] = filler->above[row] == filler->above[row + 1];
        count += empty[row];
    }
    filler->empty_count += count;
}

TD_INLINE void write_entry(const sparse_triple *to, size_t place, const int64_t *row, const void *value,
                           size_t width) {
    memcpy(to->indices.rows + 2 * place, row, 2 * sizeof *row);
    memcpy((char *)to->values.data + place * width, value, width);
}

TD_INLINE bool write_defaults(td_context *context, const row_filler *filler, size_t width) {
    for (int64_t row = 0, added = 0; row < filler->given.shape[0]; row++) {
        size_t place = (size_t)(filler->above[row] + added);
        filler->above[row] = added;
        if (filler->empty[row]) {
            write_entry(&filler->filled, place, (const int64_t[]){row, 0}, &filler->fill, width);
            added++;
        }
        if ((size_t)row % SPARSE_PIECE == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

TD_INLINE void move_entries(const row_filler *filler, size_t begin, size_t end, size_t width) {
    for (size_t i = begin; i < end; i++) {
        size_t entry = filler->order ? (size_t)filler->order[i] : i;
        const int64_t *row = filler->given.indices.rows + 2 * entry;
        const char *value = (const char *)filler->given.values.data + entry * width;
        write_entry(&filler->filled, i + (size_t)filler->above[row[0]], row, value, width);
    }
}

static void move_piece(void *argument, size_t begin, size_t end) {
    const row_filler *filler = argument;
    TD_BY_WIDTH(filler->width, move_entries, filler, begin, end);
}

static bool fill_rows(td_context *context, row_filler *filler) {
    filler->filled = filler->given;
    if (filler->empty_count == 0 && !filler->order) {
        return true;
    }
    int64_t count = (int64_t)(filler->given.indices.count + filler->empty_count);
    td_dtype dtype = filler->given.values.dtype;
    filler->width = td_dtype_size(dtype);
    return sparse_rows_new(context, (size_t)count, 2, &filler->filled.indices) &&
           td_tensor_new(context, dtype, 1, &count, &filler->filled.values) &&
           TD_BY_WIDTH(filler->width, write_defaults, context, filler) &&
           sparse_for_entries(context, &filler->given.indices, move_piece, filler);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    row_filler filler = {0};
    if (!sparse_matrix_read(context, node->arguments, &filler.given) ||
        !td_fill_read(context, &node->arguments[DEFAULT_VALUE], &filler.fill)) {
        return false;
    }
    const int64_t *shape = filler.given.shape;
    if (shape[0] > 0 && shape[1] == 0) {
        return td_invalid(context, "`shape` is %s, so there is no column 0 to put `default_value` in",
                          td_list_text(2, shape).text);
    }
    td_sparse lines;
    td_tensor starts;
    if (!group_by_row(context, &filler, &lines) || !sparse_line_starts(context, &lines, shape[0], &starts) ||
        !td_tensor_new(context, TD_BOOL, 1, shape, &results[EMPTY_ROWS])) {
        return false;
    }
    filler.above = starts.data;
    filler.empty = results[EMPTY_ROWS].data;
    return td_parallel(context, (size_t)shape[0], SPARSE_PIECE, mark_empty_rows, &filler) &&
           fill_rows(context, &filler) && sparse_triple_write(context, &filler.filled, results);
}

const td_op td_op_sparse_fill_empty_rows = {
    .name = "sparse_fill_empty_rows",
    .summary = "Gives every empty row of a sparse matrix one entry, in column 0. Entries come out row by "
               "row, and keep their order within a row.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES, .typing = TD_SHARED_DTYPE},
        {SPARSE_MATRIX_SHAPE_FIELDS},
        {SPARSE_DEFAULT_FIELDS,
         .summary = "The value of the new entries. The dtype of values must hold it."}),
    .results =
        TD_RESULTS(SPARSE_WHOLE_RESULTS, TD_RESULT("empty_rows", "Whether each row was empty, bool [rows].",
                                                   .dtypes = TD_SET(TD_BOOL))),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[2,1],[0,1]],\"values\":[7,8],\"shape\":[3,2],\"default_value\":-1}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[3,2],\"data\":[[0,1],[1,0],[2,1]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[8,-1,7]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]},"
                     "\"empty_rows\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,true,false]}}",
    .run = run,
};
