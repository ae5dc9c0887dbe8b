// Each pass folds one group of neighbouring axes. It leaves a total for each band of a long group, so that
// the bands can run side by side, and a later pass folds those. The last pass turns totals into results.
#include "ops/reduce/reduction.h"

#include "ops/core/sums.h"

// Neighbouring axes that are all reduced or all kept, as one axis.
typedef struct {
    int count;
    size_t sizes[TD_MAX_RANK];
    bool reduced[TD_MAX_RANK];
} axis_groups;

typedef struct {
    td_reducer reducer;
    td_tiling tiling;
    const char *from;
    // Totals, or with `finishes` results.
    char *to;
    bool finishes;
    atomic_size_t first_misfit;
} reduction_pass;

static axis_groups group_axes(const td_tensor *x, uint64_t axes, size_t results) {
    if (x->count <= results) {
        return (axis_groups){2, {x->count / results, results}, {true, false}};
    }
    axis_groups groups = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        bool reduced = axes >> axis & 1;
        if (x->shape[axis] == 1) {
            continue;
        }
        if (groups.count == 0 || groups.reduced[groups.count - 1] != reduced) {
            groups.reduced[groups.count] = reduced;
            groups.sizes[groups.count++] = 1;
        }
        groups.sizes[groups.count - 1] *= (size_t)x->shape[axis];
    }
    return groups;
}

// Returns the longest group still to reduce, because it leaves the fewest totals, or -1 if there is none.
static int next_group(const axis_groups *groups) {
    int longest = -1;
    for (int i = 0; i < groups->count; i++) {
        if (groups->reduced[i] && groups->sizes[i] != 1 &&
            (longest < 0 || groups->sizes[i] >= groups->sizes[longest])) {
            longest = i;
        }
    }
    return longest;
}

static td_around around_group(const axis_groups *groups, int group) {
    td_around around = {1, groups->sizes[group], 1};
    for (int i = 0; i < groups->count; i++) {
        if (i != group) {
            *(i < group ? &around.outer : &around.inner) *= groups->sizes[i];
        }
    }
    return around;
}

static void run_tiles(void *argument, size_t begin, size_t end) {
    reduction_pass *pass = argument;
    const td_reducer *reducer = &pass->reducer;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&pass->tiling, index);
        const char *from = pass->from + tile.first * td_reducer_element_size(reducer);
        if (pass->finishes) {
            char *results = pass->to + tile.first_total * td_dtype_size(reducer->dtype);
            size_t misfit = td_reduce_tile(reducer, &tile, from, results);
            if (misfit != SIZE_MAX) {
                td_keep_least(&pass->first_misfit, tile.first_total + misfit);
            }
        } else {
            td_fold_tile(reducer, &tile, from, pass->to + tile.first_total * reducer->fold->total_size);
        }
    }
}

// Leaves the results at `results`, or where that is NULL, the totals at `pass->to`.
static bool run_passes(td_context *context, reduction_pass *pass, axis_groups groups, void *results) {
    char *earlier_totals = NULL;
    // Where each result stands for one element, group 0 has size 1 and still takes a pass.
    for (int group = TD_MAX(next_group(&groups), 0); group >= 0;) {
        td_around around = around_group(&groups, group);
        pass->tiling = td_tiling_of(around, FOLD_MAX_LENGTH, TD_REDUCER_SLICES);
        groups.sizes[group] = pass->tiling.bands;
        group = next_group(&groups);
        pass->finishes = group < 0 && results;
        size_t totals = around.outer * pass->tiling.bands * around.inner;
        pass->to = pass->finishes ? results : td_allocate(context, totals, pass->reducer.fold->total_size);
        if (!pass->to || !td_parallel(context, pass->tiling.count, pass->tiling.grain, run_tiles, pass)) {
            return false;
        }
        td_free(context, earlier_totals);
        pass->from = earlier_totals = pass->to;
        pass->reducer = td_reducer_next(pass->reducer);
    }
    return true;
}

void *td_fold_slices(td_context *context, const td_reducer *reducer, const void *x, td_around around) {
    reduction_pass pass = {.reducer = *reducer, .from = x};
    axis_groups groups = {4, {1, around.outer, around.length, around.inner}, {true, false, true, false}};
    return run_passes(context, &pass, groups, NULL) ? pass.to : NULL;
}

bool td_reduce(td_context *context, td_reduction reduction, const td_tensor *x, uint64_t axes, td_tensor *y) {
    *y = *x;
    for (int axis = 0; axis < x->rank; axis++) {
        y->shape[axis] = axes >> axis & 1 ? 1 : x->shape[axis];
    }
    if (!td_tensor_describe(context, td_reduced_dtype(reduction, x->dtype), x->rank, y->shape, y)) {
        return false;
    }
    if (y->count == 0) {
        return td_tensor_new(context, y->dtype, x->rank, y->shape, y);
    }
    if (y->count == x->count && !td_reduction_changes_one(reduction)) {
        td_tensor view = *x;
        return td_tensor_describe(context, x->dtype, y->rank, y->shape, &view) &&
               td_tensor_convert(context, "`x`", &view, y->dtype, y);
    }
    if (x->count == 0 && reduction == TD_REDUCE_MEAN && td_dtype_in(x->dtype, TD_INTEGERS)) {
        return td_invalid(context,
                          "`x` has shape %s, and the mean of no %s elements divides by zero; cast `x` to a "
                          "float to get NaN",
                          td_tensor_shape_text(x).text, td_dtype_name(x->dtype));
    }
    reduction_pass pass = {.reducer = td_reducer_of(context, reduction, x->dtype, x->count / y->count),
                           .from = x->data,
                           .first_misfit = SIZE_MAX};
    return td_tensor_new(context, y->dtype, x->rank, y->shape, y) &&
           run_passes(context, &pass, group_axes(x, axes, y->count), y->data) &&
           (pass.first_misfit == SIZE_MAX ||
            td_refuse_sum(context, "`x`", y->dtype, td_position_text(y, pass.first_misfit)));
}
