#include "ops/vision/pool_runs.h"

#include "ops/kernels/pool.h"
#include "ops/vision/working.h"
#include "tensord/scalar.h"

#include <math.h>

// A line has this much room for the starts of a run's windows, and as much again for a group of their taps.
#define HALF_LINE 1024
#define ROWS_AT_ONCE 256
// About the number of elements that a piece reads.
#define PIECE_WORK 0x1p18

typedef struct {
    const td_context *context;
    const pooling *pool;
    // For the elements of `x`, and for the totals in a line.
    const pool_loops *row_loops, *line_loops;
    size_t width, total_width;
    int64_t longest_run, tap_group;
    size_t runs_in_row;
} pool_task;

typedef struct {
    // The offsets of the channel in `x`, and of the run in `y`.
    size_t channel, result;
    // The first window's number on each axis.
    int64_t window[POOL_AXES];
    int64_t count;
    window_span layers, rows;
} window_run;

static size_t row_offset(const window_axis *axes, const window_run *run, int64_t layer, int64_t row) {
    size_t z = (size_t)(run->layers.first + layer * axes[POOL_DEPTH].dilation);
    size_t y = (size_t)(run->rows.first + row * axes[POOL_HEIGHT].dilation);
    return run->channel + (z * (size_t)axes[POOL_HEIGHT].length + y) * (size_t)axes[POOL_WIDTH].length;
}

// Folds all rows of the run's windows into `line`, which stands for the columns from `begin` to `end`.
static void fold_rows(const pool_task *task, const window_run *run, int64_t begin, int64_t end, char *line) {
    const window_axis *axes = task->pool->windows.axes;
    int64_t low = TD_MAX(begin, 0), high = TD_MIN(end, axes[POOL_WIDTH].length);
    size_t step = (size_t)axes[POOL_HEIGHT].dilation * (size_t)axes[POOL_WIDTH].length;
    task->line_loops->clear(line, (size_t)(end - begin));
    for (int64_t layer = 0; low < high && layer < run->layers.count; layer++) {
        for (int64_t row = 0; row < run->rows.count; row += ROWS_AT_ONCE) {
            if (td_is_cancelled(task->context)) {
                return;
            }
            size_t first = row_offset(axes, run, layer, row) + (size_t)low;
            pool_taps taps = {(const char *)task->pool->x.data + first * task->width, 1, step,
                              (size_t)TD_MIN(run->rows.count - row, ROWS_AT_ONCE)};
            task->row_loops->fold(line + (size_t)(low - begin) * task->total_width, (size_t)(high - low),
                                  &taps);
        }
    }
}

static void fold_run(const pool_task *task, const window_run *run, void *totals) {
    const window_axis *axis = &task->pool->windows.axes[POOL_WIDTH];
    _Alignas(TD_ALIGNMENT) char line[2 * HALF_LINE * sizeof(double)];
    int64_t starts = (run->count - 1) * axis->stride;
    // Only these taps of the first window are in `x` for some window of the run.
    window_span left = td_window_within(axis, run->window[POOL_WIDTH], -starts, axis->length);
    task->line_loops->clear(totals, (size_t)run->count);
    while (left.count > 0 && task->pool->x.count > 0 && !td_is_cancelled(task->context)) {
        int64_t group = TD_MIN(left.count, task->tap_group);
        fold_rows(task, run, left.first, left.first + starts + (group - 1) * axis->dilation + 1, line);
        pool_taps taps = {line, (size_t)axis->stride, (size_t)axis->dilation, (size_t)group};
        task->line_loops->fold(totals, (size_t)run->count, &taps);
        left = (window_span){left.first + group * axis->dilation, left.count - group};
    }
}

static double counted_taps(const pooling *pool, int number, int64_t window) {
    const window_axis *axis = &pool->windows.axes[number];
    int64_t low = pool->counts_pads ? -axis->before : 0;
    return (double)td_window_within(axis, window, low, axis->length + (pool->counts_pads ? axis->after : 0))
        .count;
}

static void average_run(const pool_task *task, const window_run *run) {
    const pooling *pool = task->pool;
    _Alignas(TD_ALIGNMENT) double sums[HALF_LINE];
    fold_run(task, run, sums);
    double rows = counted_taps(pool, POOL_DEPTH, run->window[POOL_DEPTH]) *
                  counted_taps(pool, POOL_HEIGHT, run->window[POOL_HEIGHT]);
    for (int64_t i = 0; i < run->count; i++) {
        double mean = sums[i] / (rows * counted_taps(pool, POOL_WIDTH, run->window[POOL_WIDTH] + i));
        // Which of two NaNs a sum keeps depends on the build, so every NaN becomes the same one.
        td_store_float(pool->y.dtype, pool->y.data, run->result + (size_t)i, isnan(mean) ? NAN : mean);
    }
}

// 0.0 equals -0.0 here, and a NaN equals any other.
static bool are_equal(const pooling *pool, size_t in_x, size_t in_y) {
    td_dtype dtype = pool->x.dtype;
    if (td_dtype_in(dtype, TD_FLOATS)) {
        double element = td_load_float(dtype, pool->x.data, in_x);
        return element == td_load_float(dtype, pool->y.data, in_y) || isnan(element);
    }
    return td_load_whole(dtype, pool->x.data, in_x) == td_load_whole(dtype, pool->y.data, in_y);
}

// The offset in `x` of the first element of window `i` that is its maximum, or -1 if it has no element.
static int64_t find_maximum(const pool_task *task, const window_run *run, int64_t i) {
    const window_axis *axes = task->pool->windows.axes;
    window_span columns = td_window_inside(&axes[POOL_WIDTH], run->window[POOL_WIDTH] + i);
    int64_t layers = columns.count > 0 && run->rows.count > 0 ? run->layers.count : 0;
    for (int64_t layer = 0; layer < layers; layer++) {
        for (int64_t row = 0; row < run->rows.count; row++) {
            size_t at = row_offset(axes, run, layer, row) + (size_t)columns.first;
            for (int64_t column = 0; column < columns.count; column++) {
                if (are_equal(task->pool, at, run->result + (size_t)i) || td_is_cancelled(task->context)) {
                    return (int64_t)at;
                }
                at += (size_t)axes[POOL_WIDTH].dilation;
            }
        }
    }
    return -1;
}

static int64_t column_major(const window_axis *axes, int64_t offset) {
    int64_t turned = 0;
    for (int axis = POOL_AXES - 1; axis >= 0; axis--) {
        turned = turned * axes[axis].length + offset % axes[axis].length;
        offset /= axes[axis].length;
    }
    return offset * axes[POOL_DEPTH].length * axes[POOL_HEIGHT].length * axes[POOL_WIDTH].length + turned;
}

// Indices are searched for afterwards, so that they cost nothing where they are not wanted.
static void max_run(const pool_task *task, const window_run *run) {
    const pooling *pool = task->pool;
    fold_run(task, run, (char *)pool->y.data + run->result * task->width);
    for (int64_t i = 0; pool->indices && i < run->count; i++) {
        int64_t offset = find_maximum(task, run, i);
        pool->indices[run->result + (size_t)i] =
            pool->is_column_major && offset >= 0 ? column_major(pool->windows.axes, offset) : offset;
    }
}

static window_run run_numbered(const pool_task *task, size_t number) {
    const window_axis *axes = task->pool->windows.axes;
    size_t row = number / task->runs_in_row, layer = row / (size_t)axes[POOL_HEIGHT].windows;
    window_run run = {.channel = layer / (size_t)axes[POOL_DEPTH].windows,
                      .window = {(int64_t)(layer % (size_t)axes[POOL_DEPTH].windows),
                                 (int64_t)(row % (size_t)axes[POOL_HEIGHT].windows),
                                 (int64_t)(number % task->runs_in_row) * task->longest_run}};
    for (int axis = 0; axis < POOL_AXES; axis++) {
        run.channel *= (size_t)axes[axis].length;
    }
    run.result = row * (size_t)axes[POOL_WIDTH].windows + (size_t)run.window[POOL_WIDTH];
    run.count = TD_MIN(task->longest_run, axes[POOL_WIDTH].windows - run.window[POOL_WIDTH]);
    run.layers = td_window_inside(&axes[POOL_DEPTH], run.window[POOL_DEPTH]);
    run.rows = td_window_inside(&axes[POOL_HEIGHT], run.window[POOL_HEIGHT]);
    return run;
}

static void pool_piece(void *argument, size_t begin, size_t end) {
    const pool_task *task = argument;
    for (size_t number = begin; number < end; number++) {
        window_run run = run_numbered(task, number);
        (task->pool->averages ? average_run : max_run)(task, &run);
    }
}

static size_t runs_in_piece(const pool_task *task) {
    const window_axis *axes = task->pool->windows.axes;
    double work = (double)TD_MIN(task->longest_run, axes[POOL_WIDTH].windows);
    for (int axis = 0; axis < POOL_AXES; axis++) {
        work *= (double)TD_MIN(axes[axis].taps, axes[axis].length + 1);
    }
    return (size_t)(PIECE_WORK / work);
}

bool td_pool(td_context *context, const pooling *pool) {
    if (pool->y.count == 0) {
        return true;
    }
    const window_axis *axis = &pool->windows.axes[POOL_WIDTH];
    const pool_loops *loops = pool->averages ? pool_kernels(context)->sum : pool_kernels(context)->max;
    td_dtype total_dtype = pool->averages ? TD_FLOAT64 : pool->x.dtype;
    pool_task task = {.context = context,
                      .pool = pool,
                      .row_loops = &loops[pool->x.dtype],
                      .line_loops = &loops[total_dtype],
                      .width = td_dtype_size(pool->x.dtype),
                      .total_width = td_dtype_size(total_dtype),
                      .longest_run = (HALF_LINE - 1) / axis->stride + 1,
                      .tap_group = (HALF_LINE - 1) / axis->dilation + 1};
    task.runs_in_row = td_piece_count((size_t)axis->windows, (size_t)task.longest_run);
    size_t runs = pool->y.count / (size_t)axis->windows * task.runs_in_row;
    return td_parallel(context, runs, runs_in_piece(&task), pool_piece, &task);
}
