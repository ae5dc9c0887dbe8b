// `resize` into argmax or argmin across its planes, a few rows at a time.
#include "ops/core/fusion.h"
#include "ops/kernels/cells.h"
#include "ops/search/arg_extreme.h"
#include "ops/vision/resize_rows.h"

#include <math.h>
#include <string.h>

#define TASK_ROWS 64
#define TILE_COLUMNS 64
#define TILE_SIZE ((size_t)TASK_ROWS * TILE_COLUMNS)
// A tile is made for this many planes at a time.
#define TILE_PLANES 16
// With less growth than this the separate steps are faster, and their memory is a small multiple of the
// input's.
#define LEAST_GROWTH 8
// Narrower cells would leave most of a vector's lanes idle.
#define NARROWEST_CELL 2

typedef struct {
    resize_pass pass;
    const char *x;
    slices all;
    int64_t *y;
    // The columns' left weights, then their right ones, each padded. NULL where the cells' kernel does not
    // fit.
    float *cell_weights;
} fused_search;

// Rows of one image's result.
typedef struct {
    size_t image, first, end;
} row_range;

static const char *plane_of(const fused_search *search, size_t image, size_t plane) {
    size_t bytes = search->pass.height * search->pass.width * td_dtype_size(search->pass.dtype);
    return search->x + (image * search->all.around.length + plane) * bytes;
}

static int64_t *row_of(const fused_search *search, size_t image, size_t row) {
    return search->y + image * search->all.around.inner + row * search->pass.columns.count;
}

// `values` holds the tiles of `count` planes from `first` on, with `size` elements each.
static void raise_best(const fused_search *search, const char *values, size_t size, size_t first,
                       size_t count, ranked *best) {
    ranking order = search->all.order;
    ranked found[RANK_BLOCK];
    for (size_t at = 0; at < size; at += RANK_BLOCK, best += RANK_BLOCK) {
        rank_run run = {values + at * td_dtype_size(order.dtype), 1, TD_MIN(RANK_BLOCK, size - at)};
        search->all.kernels->best_across(order, run, size, count, found);
        for (size_t i = 0; i < run.count; i++) {
            if (first == 0 || found[i].key > best[i].key ||
                (found[i].key == best[i].key && order.last_is_best)) {
                best[i] = (ranked){found[i].key, found[i].index + (int64_t)first};
            }
        }
    }
}

static bool search_tile(td_context *context, const fused_search *search, size_t image, resize_tile tile,
                        char *values, ranked *best) {
    size_t planes = search->all.around.length, size = tile.rows * tile.columns;
    for (size_t first = 0; first < planes; first += TILE_PLANES) {
        size_t count = TD_MIN(TILE_PLANES, planes - first);
        for (size_t i = 0; i < count; i++) {
            td_resize_tile(&search->pass, plane_of(search, image, first + i), tile,
                           values + i * size * td_dtype_size(search->pass.dtype), tile.columns);
        }
        if (!td_keep_going(context)) {
            return false;
        }
        raise_best(search, values, size, first, count, best);
    }
    for (size_t row = 0; row < tile.rows; row++) {
        int64_t *to = row_of(search, image, tile.first_row + row) + tile.first_column;
        for (size_t i = 0; i < tile.columns; i++) {
            to[i] = best[row * tile.columns + i].index;
        }
    }
    return true;
}

static bool search_by_tiles(td_context *context, const fused_search *search, row_range rows) {
    size_t columns = search->pass.columns.count, size = TD_MIN(TILE_SIZE, search->all.around.inner);
    size_t planes = TD_MIN(TILE_PLANES, search->all.around.length);
    char *values = td_allocate(context, planes * size, td_dtype_size(search->pass.dtype));
    ranked *best = values ? td_allocate(context, size, sizeof *best) : NULL;
    for (size_t column = 0; best && column < columns; column += TILE_COLUMNS) {
        resize_tile tile = {rows.first, rows.end - rows.first, column,
                            TD_MIN(TILE_COLUMNS, columns - column)};
        if (!search_tile(context, search, rows.image, tile, values, best)) {
            return false;
        }
    }
    return best != NULL;
}

// Copies of two rows of all planes, since the planes' own rows often share a few sets of the cache.
typedef struct {
    float *rows[2];
    size_t numbers[2];
} source_rows;

// The kernel seeks the first largest, so the copy is negated for argmin and reversed for the last index.
// It gives NULL for a row that the kernel cannot take.
static const float *source_row(const fused_search *search, source_rows *kept, size_t image, size_t number) {
    const cell_table *kernels = cell_kernels(search->pass.context);
    ranking order = search->all.order;
    size_t planes = search->all.around.length, width = search->pass.width, slot = number % 2;
    for (size_t i = 0; kept->numbers[slot] != number && i < planes; i++) {
        const float *plane = (const float *)plane_of(search, image, order.last_is_best ? planes - 1 - i : i);
        if (td_is_cancelled(search->pass.context) ||
            !kernels->load(kept->rows[slot] + i * (width + CELL_PADDING), plane + number * width, width,
                           order.smallest_is_best ? -1 : 1)) {
            return NULL;
        }
    }
    kept->numbers[slot] = number;
    return kept->rows[slot];
}

// Moves `rows->first` on, as far as the numbers suit the kernel.
static void search_bands(const fused_search *search, source_rows *kept, cell_band *band, row_range *rows) {
    const cell_table *kernels = cell_kernels(search->pass.context);
    const resize_table *table = &search->pass.rows;
    bool is_reversed = search->all.order.last_is_best;
    while (rows->first < rows->end) {
        size_t source = table->first[rows->first], most = TD_MIN(CELL_ROWS, rows->end - rows->first);
        band->top = source_row(search, kept, rows->image, source);
        band->bottom = source_row(search, kept, rows->image, source + 1);
        if (!band->top || !band->bottom) {
            return;
        }
        band->rows = 1;
        while (band->rows < most && table->first[rows->first + band->rows] == source) {
            band->rows++;
        }
        band->top_weights = (const float *)table->weights + rows->first;
        band->bottom_weights = band->top_weights + table->count;
        kernels->find_winners(band);
        if (td_is_cancelled(search->pass.context)) {
            return;
        }
        for (size_t row = 0; row < band->rows; row++) {
            kernels->widen(row_of(search, rows->image, rows->first++),
                           band->winners + row * (band->columns + CELL_PADDING), band->columns,
                           is_reversed ? (int32_t)band->planes - 1 : 0, is_reversed ? -1 : 1);
        }
    }
}

static bool search_by_cells(td_context *context, const fused_search *search, row_range *rows) {
    const resize_table *columns = &search->pass.columns;
    cell_band band = {.cancel = td_cancel_flag(context),
                      .planes = search->all.around.length,
                      .width = search->pass.width,
                      .columns = columns->count,
                      .first = columns->first,
                      .left_weights = search->cell_weights,
                      .right_weights = search->cell_weights + columns->count + CELL_PADDING};
    size_t row_size = band.planes * (band.width + CELL_PADDING);
    float *copies = td_allocate(context, row_size, 2 * sizeof *copies);
    band.marks = copies ? td_allocate(context, CELL_MARKS(band.planes), sizeof *band.marks) : NULL;
    band.winners = band.marks ? td_allocate(context, band.columns + CELL_PADDING,
                                            TD_MIN(CELL_ROWS, rows->end - rows->first) * sizeof *band.winners)
                              : NULL;
    if (!band.winners) {
        return false;
    }
    search_bands(search, &(source_rows){{copies, copies + row_size}, {SIZE_MAX, SIZE_MAX}}, &band, rows);
    return td_keep_going(context);
}

static bool search_rows(td_context *context, void *argument, size_t index) {
    const fused_search *search = argument;
    size_t height = search->pass.rows.count, tasks = td_piece_count(height, TASK_ROWS);
    row_range rows = {.image = index / tasks, .first = index % tasks * TASK_ROWS};
    rows.end = TD_MIN(rows.first + TASK_ROWS, height);
    return (!search->cell_weights || search_by_cells(context, search, &rows)) &&
           (rows.first == rows.end || search_by_tiles(context, search, rows));
}

// Whether each result is a weighted mean of two neighbours, and the results go forward along the source.
static bool blends_pairs(const resize_table *table) {
    const float *weights = table->weights;
    bool blends = table->taps == 2;
    for (size_t i = 0; blends && i < table->count; i++) {
        float a = weights[i], b = weights[table->count + i];
        blends = a >= 0 && b >= 0 && fabsf(a + b - 1) < 0x1p-20f &&
                 (i == 0 || table->first[i] >= table->first[i - 1]);
    }
    return blends;
}

static bool prepare_cells(td_context *context, fused_search *search) {
    const resize_pass *pass = &search->pass;
    size_t count = pass->columns.count;
    if (pass->dtype != TD_FLOAT32 || count / NARROWEST_CELL < pass->width ||
        search->all.around.length > INT32_MAX || !blends_pairs(&pass->rows) ||
        !blends_pairs(&pass->columns)) {
        return true;
    }
    search->cell_weights = td_allocate_zeroed(context, count + CELL_PADDING, 2 * sizeof(float));
    for (size_t side = 0; search->cell_weights && side < 2; side++) {
        memcpy(search->cell_weights + side * (count + CELL_PADDING),
               (const float *)pass->columns.weights + side * count, count * sizeof(float));
    }
    return search->cell_weights != NULL;
}

static bool describe(td_context *context, const td_node *resize, const void *prepared, void **state,
                     td_tensor *y) {
    (void)prepared;
    fused_search *search = *state = td_allocate_zeroed(context, 1, sizeof *search);
    if (!search) {
        return false;
    }
    const td_tensor *x = &resize->arguments[RESIZE_X].tensor;
    search->x = x->data;
    return td_resize_as_one_pass(context, resize, &search->pass, y) && y->count / LEAST_GROWTH >= x->count;
}

static bool run(td_context *context, void *state, const td_node *extreme, td_tensor *y) {
    fused_search *search = state;
    const resize_pass *pass = &search->pass;
    if (!td_extreme_prepare(context, extreme, &search->all, y) ||
        search->all.around.inner != pass->rows.count * pass->columns.count) {
        return false;
    }
    search->y = y->data;
    size_t tasks = search->all.around.outer * td_piece_count(pass->rows.count, TASK_ROWS);
    return td_expect_work(context, td_tensor_bytes(&search->all.x)) && prepare_cells(context, search) &&
           td_parallel_tasks(context, tasks, search_rows, search);
}

extern const td_op td_op_resize, td_op_argmax, td_op_argmin;

const td_fusion td_fuse_resize_extreme = {&td_op_resize, {&td_op_argmax, &td_op_argmin}, describe, run, NULL};
