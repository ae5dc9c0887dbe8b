#include "ops/index/scatter.h"

#include "ops/core/axes.h"
#include "ops/core/sums.h"
#include "ops/kernels/scatter.h"
#include "ops/layout/fill.h"

#include <string.h>

const char *const td_scatter_reductions[] = {
    [SCATTER_NONE] = "none", [SCATTER_ADD] = "add", [SCATTER_MUL] = "mul",
    [SCATTER_MIN] = "min",   [SCATTER_MAX] = "max", NULL};

// Updates to one element must keep their order, so a block of them is split by where they land: into bands
// of columns, and, where rows are long enough to pay for it, among the owners of the slots.
#define BAND_COLUMNS ((size_t)4096)
#define OWNERS 4
#define OWNED_ROW_BYTES 256
#define OWNED_BLOCK_BYTES ((size_t)1 << 18)
// Single elements meet only along the indexed axis, so they are split along the others.
#define PIECE_ELEMENTS ((size_t)1 << 15)
#define MOST_BANDS 8
#define LEAST_BAND_COLUMNS ((size_t)64)
#define SEARCH_GRAIN ((size_t)1 << 17)

typedef struct {
    const td_context *context;
    const td_lookup *lookup;
    const td_tensor *updates;
    scatter_fn *apply;
    scatter_rows rows;
    size_t *slots;
    size_t width;
    size_t owners;
    // For single elements: the updates around the indexed axis.
    td_around around;
    atomic_bool out_of_range;
    atomic_bool wrapped;
    atomic_size_t first_misfit;
} update_block;

static void apply_piece(void *argument, size_t piece, size_t end) {
    (void)end;
    update_block *block = argument;
    size_t column = piece / block->owners * BAND_COLUMNS;
    const char *from = (const char *)block->rows.from + column * block->width;
    scatter_rows band = block->rows;
    band.to = (char *)band.to + column * block->width;
    band.wraps = band.wraps ? band.wraps + column : NULL;
    band.columns = TD_MIN(BAND_COLUMNS, band.row_length - column);
    band.count = block->owners == 1 ? band.count : 1;
    bool wrapped = false;
    for (size_t i = 0; i < block->rows.count; i += band.count) {
        band.slots = block->rows.slots + i;
        band.from = from + i * band.row_length * block->width;
        if (block->owners == 1 || *band.slots % OWNERS == piece % OWNERS) {
            wrapped |= block->apply(&band);
        }
    }
    if (wrapped) {
        block->wrapped = true;
    }
}

static bool apply_slices(td_context *context, update_block *block) {
    const td_lookup *lookup = block->lookup;
    const td_tensor *updates = block->updates;
    size_t row_bytes = lookup->row_length * block->width;
    size_t bands = td_piece_count(lookup->row_length, BAND_COLUMNS);
    size_t total = updates->count / lookup->row_length;
    for (size_t first = 0; first < total; first += TD_LOOKUP_BLOCK) {
        block->rows.count = TD_MIN(TD_LOOKUP_BLOCK, total - first);
        block->rows.from = (const char *)updates->data + first * row_bytes;
        bool large = row_bytes >= OWNED_ROW_BYTES && block->rows.count * row_bytes >= OWNED_BLOCK_BYTES;
        block->owners = large ? OWNERS : 1;
        if (!td_lookup_locate(context, lookup, first, block->rows.count, block->slots) ||
            !td_parallel(context, bands * block->owners, 1, apply_piece, block)) {
            return false;
        }
    }
    return true;
}

static void apply_range(update_block *block, size_t begin, size_t end) {
    size_t slots[TD_LOOKUP_BLOCK];
    scatter_rows rows = block->rows;
    rows.slots = slots;
    rows.columns = 1;
    for (size_t first = begin; first < end && !td_is_cancelled(block->context); first += rows.count) {
        rows.count = TD_MIN(TD_LOOKUP_BLOCK, end - first);
        rows.from = (const char *)block->updates->data + first * block->width;
        if (!td_lookup_find(block->lookup, first, rows.count, slots)) {
            block->out_of_range = true;
            return;
        }
        if (block->apply(&rows)) {
            block->wrapped = true;
        }
    }
}

static void apply_groups(void *argument, size_t begin, size_t end) {
    update_block *block = argument;
    size_t group = block->around.length * block->around.inner;
    apply_range(block, begin * group, end * group);
}

static void apply_band(void *argument, size_t begin, size_t end) {
    update_block *block = argument;
    for (size_t row = 0; row < block->updates->count && !td_is_cancelled(block->context);
         row += block->around.inner) {
        apply_range(block, row + begin, row + end);
    }
}

static bool apply_elements(td_context *context, update_block *block) {
    td_around around = block->around = td_around_axis(&block->lookup->indices, block->lookup->axis);
    size_t group = around.length * around.inner;
    size_t band = TD_MAX(td_piece_count(around.inner, MOST_BANDS), LEAST_BAND_COLUMNS);
    bool done =
        around.outer == 1 && around.inner > band && group > PIECE_ELEMENTS
            ? td_parallel(context, around.inner, band, apply_band, block)
            : td_parallel(context, around.outer, td_piece_count(PIECE_ELEMENTS, group), apply_groups, block);
    return done && td_keep_going(context) &&
           (!block->out_of_range || td_lookup_locate_all(context, block->lookup, NULL));
}

// Makes `block->rows.to` a copy of x with the updates applied.
static bool apply_all(td_context *context, update_block *block) {
    const td_tensor *x = block->lookup->x;
    return td_copy(context, block->rows.to, x->data, td_tensor_bytes(x)) &&
           (block->lookup->walk ? apply_elements : apply_slices)(context, block);
}

static void find_misfit(void *argument, size_t begin, size_t end) {
    update_block *block = argument;
    for (size_t at = begin; at < end; at++) {
        if (block->rows.wraps[at] != 0) {
            td_keep_least(&block->first_misfit, at);
            return;
        }
    }
}

// A sum that overflowed is still right if it came back into range. Overflow is rare, so the first run only
// notices it, and this second run counts the overflows in each direction.
static bool check_wraps(td_context *context, update_block *block) {
    const td_tensor *x = block->lookup->x;
    td_tensor wraps;
    if (!td_tensor_filled(context, TD_INT64, x->rank, x->shape, 0, &wraps)) {
        td_error_prefix(&context->error, "checking the sums that overflowed %s", td_dtype_name(x->dtype));
        return false;
    }
    block->rows.wraps = wraps.data;
    block->apply = scatter_kernels(context)->count_wraps[x->dtype];
    return apply_all(context, block) && td_parallel(context, x->count, SEARCH_GRAIN, find_misfit, block) &&
           (block->first_misfit == SIZE_MAX ||
            td_refuse_sum(context, "`x` and `updates`", x->dtype, td_position_text(x, block->first_misfit)));
}

static bool scatter(td_context *context, const td_lookup *lookup, const td_tensor *updates, int64_t reduction,
                    const td_tensor *y) {
    size_t slots[TD_LOOKUP_BLOCK];
    // Strings are only replaced, which moves 8 bytes.
    td_dtype dtype = y->dtype == TD_STRING ? TD_UINT64 : y->dtype;
    update_block block = {.context = context,
                          .lookup = lookup,
                          .updates = updates,
                          .apply = scatter_kernels(context)->apply[dtype][reduction],
                          .rows = {.to = y->data, .slots = slots, .row_length = lookup->row_length},
                          .slots = slots,
                          .width = td_dtype_size(y->dtype),
                          .first_misfit = SIZE_MAX};
    return apply_all(context, &block) && (!block.wrapped || check_wraps(context, &block));
}

// A lone number and a list of one stand for each other.
static bool has_shape(const td_tensor *updates, int rank, const int64_t *shape) {
    if (updates->rank + rank == 1) {
        return updates->count == 1 && (rank == 0 || shape[0] == 1);
    }
    return updates->rank == rank && memcmp(updates->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

bool td_scatter(td_context *context, const td_tensor *x, const td_lookup *lookup, const td_tensor *updates,
                int64_t reduction, td_tensor *y) {
    if (x->dtype == TD_STRING && reduction != SCATTER_NONE) {
        return td_invalid(context, "`x` is string, so `reduction` must be none");
    }
    if (!has_shape(updates, lookup->rank, lookup->shape)) {
        return td_invalid(context,
                          "`updates` has shape %s but must have shape %s for `x` %s and `indices` %s",
                          td_tensor_shape_text(updates).text, td_list_text(lookup->rank, lookup->shape).text,
                          td_tensor_shape_text(x).text, td_tensor_shape_text(&lookup->indices).text);
    }
    if (updates->count == 0) {
        *y = *x;
        return td_lookup_locate_all(context, lookup, NULL);
    }
    return td_tensor_new(context, x->dtype, x->rank, x->shape, y) &&
           scatter(context, lookup, updates, reduction, y);
}
