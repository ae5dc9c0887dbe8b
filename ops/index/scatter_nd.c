#include "ops/core/descriptor.h"
#include "ops/core/sums.h"
#include "ops/index/lookup.h"
#include "ops/kernels/scatter.h"
#include "ops/layout/fill.h"

#include <string.h>

enum { X, INDICES, UPDATES, REDUCTION };

// Updates to one element must keep their order, so a block of them is split by where they land: into bands
// of columns, and, where rows are long enough to pay for it, among the owners of the slots.
#define BAND_COLUMNS ((size_t)4096)
#define OWNERS 4
#define OWNED_ROW_BYTES 256
#define OWNED_BLOCK_BYTES ((size_t)1 << 18)
#define SEARCH_GRAIN ((size_t)1 << 17)

typedef struct {
    scatter_fn *apply;
    scatter_rows rows;
    size_t *slots;
    size_t width;
    size_t owners;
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

// Makes `block->rows.to` a copy of x with the updates applied.
static bool apply_all(td_context *context, const td_lookup *lookup, const td_tensor *updates,
                      update_block *block) {
    if (!td_copy(context, block->rows.to, lookup->x->data, td_tensor_bytes(lookup->x))) {
        return false;
    }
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
static bool check_wraps(td_context *context, const td_lookup *lookup, const td_tensor *updates,
                        update_block *block) {
    const td_tensor *x = lookup->x;
    td_tensor wraps;
    if (!td_tensor_filled(context, TD_INT64, x->rank, x->shape, 0, &wraps)) {
        td_error_prefix(&context->error, "checking the sums that overflowed %s", td_dtype_name(x->dtype));
        return false;
    }
    block->rows.wraps = wraps.data;
    block->apply = scatter_kernels(context)->count_wraps[x->dtype];
    return apply_all(context, lookup, updates, block) &&
           td_parallel(context, x->count, SEARCH_GRAIN, find_misfit, block) &&
           (block->first_misfit == SIZE_MAX ||
            td_refuse_sum(context, "`x` and `updates`", x->dtype, td_position_text(x, block->first_misfit)));
}

static bool scatter(td_context *context, const td_lookup *lookup, const td_tensor *updates, int64_t reduction,
                    const td_tensor *y) {
    size_t slots[TD_LOOKUP_BLOCK];
    // Strings are only replaced, which moves 8 bytes.
    td_dtype dtype = y->dtype == TD_STRING ? TD_UINT64 : y->dtype;
    update_block block = {.apply = scatter_kernels(context)->apply[dtype][reduction],
                          .rows = {.to = y->data, .slots = slots, .row_length = lookup->row_length},
                          .slots = slots,
                          .width = td_dtype_size(y->dtype),
                          .first_misfit = SIZE_MAX};
    return apply_all(context, lookup, updates, &block) &&
           (!block.wrapped || check_wraps(context, lookup, updates, &block));
}

// A lone number and a list of one stand for each other.
static bool has_shape(const td_tensor *updates, int rank, const int64_t *shape) {
    if (updates->rank + rank == 1) {
        return updates->count == 1 && (rank == 0 || shape[0] == 1);
    }
    return updates->rank == rank && memcmp(updates->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_tensor *updates = &node->arguments[UPDATES].tensor;
    if (x->dtype == TD_STRING && node->arguments[REDUCTION].integer != SCATTER_NONE) {
        return td_invalid(context, "`x` is string, so `reduction` must be none");
    }
    td_lookup lookup;
    if (!td_lookup_tuples(context, x, &node->arguments[INDICES].tensor, 0, &lookup)) {
        return false;
    }
    if (!has_shape(updates, lookup.rank, lookup.shape)) {
        return td_invalid(context,
                          "`updates` has shape %s but must have shape %s for `x` %s and `indices` %s",
                          td_tensor_shape_text(updates).text, td_list_text(lookup.rank, lookup.shape).text,
                          td_tensor_shape_text(x).text, td_tensor_shape_text(&lookup.indices).text);
    }
    if (updates->count == 0) {
        results[0] = *x;
        return td_lookup_locate_all(context, &lookup, NULL);
    }
    return td_tensor_new(context, x->dtype, x->rank, x->shape, results) &&
           scatter(context, &lookup, updates, node->arguments[REDUCTION].integer, results);
}

const td_op td_op_scatter_nd = {
    .name = "scatter_nd",
    .summary = "A copy of x with updates applied at the given coordinates, one after another.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER(
            "indices", TD_TENSOR,
            "Its last axis holds coordinates on the first axes of x. A negative one counts from the end.",
            .dtypes = TD_INTEGERS),
        TD_PARAMETER("updates", TD_TENSOR,
                     "The shape of indices without its last axis, then that of a slice of x.",
                     .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("reduction", TD_WORD,
                     "How an update joins the element. With none, the last update stays.",
                     .words = (const char *const[]){[SCATTER_NONE] = "none",
                                                    [SCATTER_ADD] = "add",
                                                    [SCATTER_MUL] = "mul",
                                                    [SCATTER_MIN] = "min",
                                                    [SCATTER_MAX] = "max",
                                                    NULL},
                     .fallback = "\"none\"")),
    .results = TD_Y("The dtype and shape of x."),
    .flags = TD_MOVES,
    .example_request =
        "{\"x\":[1,2,3],\"indices\":[[0],[2],[0]],\"updates\":[10,20,30],\"reduction\":\"add\"}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[41,2,23]}}",
    .run = run,
};
