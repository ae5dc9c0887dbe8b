#include "ops/vision/resize_rows.h"

#include "ops/kernels/interpolate.h"
#include "ops/vision/working.h"

// About the number of products in a piece.
#define PIECE_WORK ((size_t)1 << 17)

// Neighbouring rows of the result share source rows, so the last few are kept, resized along the columns.
typedef struct {
    const resize_pass *pass;
    const interpolation_loops *loops;
    const char *plane;
    resize_tile tile;
    size_t width;
    size_t kept_numbers[INTERPOLATE_TAPS];
    _Alignas(TD_ALIGNMENT) char kept[INTERPOLATE_TAPS][RESIZE_TILE_COLUMNS * sizeof(double)];
} tile_work;

static interpolation_taps taps_from(const resize_table *table, size_t result, size_t tap, size_t width) {
    return (interpolation_taps){(const char *)table->weights + (tap * table->count + result) * width,
                                table->count, TD_MIN(table->taps - tap, INTERPOLATE_TAPS), tap > 0};
}

static void resize_columns(const tile_work *work, size_t number, void *to) {
    const resize_table *table = &work->pass->columns;
    size_t column = work->tile.first_column;
    for (size_t tap = 0; tap < table->taps && !td_is_cancelled(work->pass->context);
         tap += INTERPOLATE_TAPS) {
        const char *row = work->plane + (number * work->pass->width + tap * table->step) * work->width;
        interpolation_taps taps = taps_from(table, column, tap, work->width);
        work->loops->along_row(to, work->tile.columns, row, table->first + column, table->step, &taps);
    }
}

static const void *source_row(tile_work *work, size_t number) {
    if (work->pass->columns.taps == 0) {
        return work->plane + (number * work->pass->width + work->tile.first_column) * work->width;
    }
    size_t slot = number % INTERPOLATE_TAPS;
    if (work->kept_numbers[slot] != number) {
        work->kept_numbers[slot] = number;
        resize_columns(work, number, work->kept[slot]);
    }
    return work->kept[slot];
}

static void make_row(tile_work *work, size_t number, void *to) {
    const resize_table *table = &work->pass->rows;
    if (table->taps == 0) {
        resize_columns(work, number, to);
    }
    for (size_t tap = 0; tap < table->taps && !td_is_cancelled(work->pass->context);
         tap += INTERPOLATE_TAPS) {
        interpolation_taps taps = taps_from(table, number, tap, work->width);
        const void *rows[INTERPOLATE_TAPS];
        for (size_t i = 0; i < taps.count; i++) {
            rows[i] = source_row(work, table->first[number] + tap + i);
        }
        work->loops->across_rows(to, work->tile.columns, rows, &taps);
    }
}

void td_resize_tile(const resize_pass *pass, const void *plane, resize_tile tile, void *to, size_t pitch) {
    const interpolation_table *kernels = interpolation_kernels(pass->context);
    tile_work work;
    work.pass = pass;
    work.loops = pass->dtype == TD_FLOAT32 ? &kernels->float32 : &kernels->float64;
    work.plane = plane;
    work.tile = tile;
    work.width = td_dtype_size(pass->dtype);
    for (size_t slot = 0; slot < INTERPOLATE_TAPS; slot++) {
        work.kept_numbers[slot] = SIZE_MAX;
    }
    for (size_t row = 0; row < tile.rows; row++) {
        make_row(&work, tile.first_row + row, (char *)to + row * pitch * work.width);
    }
}

typedef struct {
    const resize_pass *pass;
    const char *from;
    char *to;
    // Of all planes of the result together.
    size_t rows;
} planes_task;

// The items are the rows of the first strip of columns, then those of the second, and so on.
static void resize_piece(void *argument, size_t begin, size_t end) {
    const planes_task *task = argument;
    const resize_pass *pass = task->pass;
    size_t width = td_dtype_size(pass->dtype), pitch = pass->columns.count;
    while (begin < end) {
        size_t row = begin % task->rows, plane = row / pass->rows.count;
        resize_tile tile = {.first_row = row % pass->rows.count,
                            .first_column = begin / task->rows * RESIZE_TILE_COLUMNS};
        tile.rows = TD_MIN(end - begin, pass->rows.count - tile.first_row);
        tile.columns = TD_MIN(pitch - tile.first_column, RESIZE_TILE_COLUMNS);
        td_resize_tile(pass, task->from + plane * pass->height * pass->width * width, tile,
                       task->to + (row * pitch + tile.first_column) * width, pitch);
        begin += tile.rows;
    }
}

bool td_resize_planes(td_context *context, const resize_pass *pass, const td_tensor *x, td_tensor *y) {
    planes_task task = {pass, x->data, y->data, y->count / pass->columns.count};
    size_t strips = td_piece_count(pass->columns.count, RESIZE_TILE_COLUMNS);
    size_t row_work =
        TD_MIN(pass->columns.count, RESIZE_TILE_COLUMNS) * (pass->rows.taps + pass->columns.taps);
    return td_parallel(context, strips * task.rows, PIECE_WORK / row_work, resize_piece, &task);
}
