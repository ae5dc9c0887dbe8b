#include "ops/vision/resize_tables.h"

#include "ops/vision/working.h"
#include "tensord/scalar.h"

#include <math.h>

#define GRAIN ((size_t)1 << 15)

typedef struct {
    const td_context *context;
    const resize_plan *plan;
    const resize_axis *axis;
    // Antialiasing widens the filter by 1 / narrowing. It then reaches this many elements to each side.
    double narrowing;
    int64_t reach;
    td_dtype dtype;
    resize_table *table;
    int64_t *indices;
} table_task;

static int64_t clamped(int64_t index, int64_t last) {
    return TD_MIN(TD_MAX(index, 0), last);
}

static double source_of(const table_task *task, size_t result) {
    double source = td_resize_source(task->plan, task->axis, task->axis->first_inside + (int64_t)result);
    return TD_MIN(source > -1 ? source : -1, (double)task->axis->old_length);
}

static double weight_of(const table_task *task, double source, int64_t index) {
    const resize_plan *plan = task->plan;
    double distance = fabs((double)index - source) * task->narrowing, a = plan->cubic_coeff_a;
    if (plan->excludes_outside && (index < 0 || index >= task->axis->old_length)) {
        return 0;
    }
    if (plan->mode == RESIZE_LINEAR) {
        return distance < 1 ? 1 - distance : 0;
    }
    if (distance < 1) {
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    }
    return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

// The filter's taps beyond an edge add their weight to the edge's, so that all taps are neighbours in `x`.
static void fill_entry(const table_task *task, size_t entry) {
    const resize_table *table = task->table;
    double source = source_of(task, entry / table->step), total = 0, merged = 0;
    int64_t begin = (int64_t)floor(source) + 1 - task->reach, end = begin + 2 * task->reach;
    int64_t last = task->axis->old_length - 1, first = clamped(begin, last + 1 - (int64_t)table->taps);
    table->first[entry] = (size_t)first * table->step + entry % table->step;
    for (int64_t index = begin; index < end && !td_is_cancelled(task->context); index++) {
        total += weight_of(task, source, index);
        size_t tap = TD_MIN((size_t)(index - begin), table->taps - 1);
        td_store_float(task->dtype, table->weights, tap * table->count + entry, 0);
    }
    for (int64_t index = begin; index < end && !td_is_cancelled(task->context); index++) {
        merged = weight_of(task, source, index) + (index <= 0 || index > last ? merged : 0);
        size_t tap = (size_t)(clamped(index, last) - first);
        td_store_float(task->dtype, table->weights, tap * table->count + entry, merged / total);
    }
}

static void fill_entries(void *argument, size_t begin, size_t end) {
    for (size_t entry = begin; entry < end; entry++) {
        fill_entry(argument, entry);
    }
}

bool td_resize_weights(td_context *context, const resize_plan *plan, int axis, size_t channels,
                       td_dtype dtype, resize_table *table) {
    const resize_axis *own = &plan->axes[axis];
    // The axis has a result, so its scale is at least about half of 1 / old_length, which bounds the reach.
    double narrowing = plan->antialias ? fmin(own->over / own->under, 1) : 1;
    int64_t reach = (int64_t)ceil((plan->mode == RESIZE_CUBIC ? 2 : 1) / narrowing);
    *table = (resize_table){.taps = (size_t)TD_MIN(2 * reach, own->old_length), .step = channels};
    table->first = td_allocate(context, (size_t)own->inside, channels * sizeof *table->first);
    if (!table->first) {
        return false;
    }
    table->count = (size_t)own->inside * channels;
    table->weights = td_allocate(context, table->count, table->taps * td_dtype_size(dtype));
    table_task task = {context, plan, own, narrowing, reach, dtype, .table = table};
    return table->weights && td_parallel(context, table->count, GRAIN / table->taps, fill_entries, &task);
}

static bool rounds_up(resize_rounding rounding, double fraction) {
    switch (rounding) {
    case RESIZE_PREFER_FLOOR:
        return fraction > 0.5;
    case RESIZE_PREFER_CEIL:
        return fraction >= 0.5;
    case RESIZE_CEIL:
        return fraction > 0;
    default:
        return false;
    }
}

static void fill_indices(void *argument, size_t begin, size_t end) {
    const table_task *task = argument;
    for (size_t result = begin; result < end; result++) {
        double source = source_of(task, result), whole = floor(source);
        int64_t index = (int64_t)whole + rounds_up(task->plan->rounding, source - whole);
        task->indices[result] = clamped(index, task->axis->old_length - 1);
    }
}

bool td_resize_indices(td_context *context, const resize_plan *plan, int axis, td_tensor *indices) {
    const resize_axis *own = &plan->axes[axis];
    return td_tensor_new(context, TD_INT64, 1, &own->inside, indices) &&
           td_parallel(context, indices->count, GRAIN, fill_indices,
                       &(table_task){.plan = plan, .axis = own, .indices = indices->data});
}
