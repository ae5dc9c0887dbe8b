#include "ops/core/fill.h"
#include "ops/core/sums.h"
#include "ops/index/lookup.h"
#include "ops/kernels/scatter.h"
#include "tensord/op.h"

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
} block;

static void apply_piece(void *argument, size_t piece, size_t end) {
    (void)end;
    block *work = argument;
    size_t column = piece / work->owners * BAND_COLUMNS;
    const char *from = (const char *)work->rows.from + column * work->width;
    scatter_rows band = work->rows;
    band.to = (char *)band.to + column * work->width;
    band.wraps = band.wraps ? band.wraps + column : NULL;
    band.columns = TD_MIN(BAND_COLUMNS, band.row_length - column);
    band.count = work->owners == 1 ? band.count : 1;
    bool wrapped = false;
    for (size_t i = 0; i < work->rows.count; i += band.count) {
        band.slots = work->rows.slots + i;
        band.from = from + i * band.row_length * work->width;
        if (work->owners == 1 || *band.slots % OWNERS == piece % OWNERS) {
            wrapped |= work->apply(&band);
        }
    }
    if (wrapped) {
        work->wrapped = true;
    }
}

// Makes `work->rows.to` a copy of x with the updates applied.
static bool apply_all(td_context *context, const td_lookup *lookup, const td_tensor *updates, block *work) {
    if (!td_copy(context, work->rows.to, lookup->x->data, td_tensor_bytes(lookup->x))) {
        return false;
    }
    size_t row_bytes = lookup->row_length * work->width;
    size_t bands = td_piece_count(lookup->row_length, BAND_COLUMNS);
    size_t total = updates->count / lookup->row_length;
    for (size_t first = 0; first < total; first += TD_LOOKUP_BLOCK) {
        work->rows.count = TD_MIN(TD_LOOKUP_BLOCK, total - first);
        work->rows.from = (const char *)updates->data + first * row_bytes;
        bool large = row_bytes >= OWNED_ROW_BYTES && work->rows.count * row_bytes >= OWNED_BLOCK_BYTES;
        work->owners = large ? OWNERS : 1;
        if (!td_lookup_locate(context, lookup, first, work->rows.count, work->slots) ||
            !td_parallel(context, bands * work->owners, 1, apply_piece, work)) {
            return false;
        }
    }
    return true;
}

static void find_misfit(void *argument, size_t begin, size_t end) {
    block *work = argument;
    for (size_t at = begin; at < end; at++) {
        if (work->rows.wraps[at] != 0) {
            td_keep_least(&work->first_misfit, at);
            return;
        }
    }
}

// A sum that wrapped is still right if it wrapped back as often. That is rare, so only a second run counts.
static bool check_wraps(td_context *context, const td_lookup *lookup, const td_tensor *updates, block *work) {
    const td_tensor *x = lookup->x;
    td_tensor wraps;
    if (!td_tensor_filled(context, TD_INT64, x->rank, x->shape, 0, &wraps)) {
        td_error_prefix(&context->error, "checking the sums that overflowed %s", td_dtype_name(x->dtype));
        return false;
    }
    work->rows.wraps = wraps.data;
    work->apply = scatter_kernels(context)->count_wraps[x->dtype];
    return apply_all(context, lookup, updates, work) &&
           td_parallel(context, x->count, SEARCH_GRAIN, find_misfit, work) &&
           (work->first_misfit == SIZE_MAX ||
            td_refuse_sum(context, "`x` and `updates`", x->dtype, td_position_text(x, work->first_misfit)));
}

static bool scatter(td_context *context, const td_lookup *lookup, const td_tensor *updates, int64_t reduction,
                    const td_tensor *y) {
    size_t slots[TD_LOOKUP_BLOCK];
    // Strings are only replaced, which moves 8 bytes.
    td_dtype dtype = y->dtype == TD_STRING ? TD_UINT64 : y->dtype;
    block work = {.apply = scatter_kernels(context)->apply[dtype][reduction],
                  .rows = {.to = y->data, .slots = slots, .row_length = lookup->row_length},
                  .slots = slots,
                  .width = td_dtype_size(y->dtype),
                  .first_misfit = SIZE_MAX};
    return apply_all(context, lookup, updates, &work) &&
           (!work.wrapped || check_wraps(context, lookup, updates, &work));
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
        return td_invalid(context, "`x` is string, so reduction must be none");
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
    .parameters =
        (const td_parameter[]){
            [X] = {.name = "x",
                   .kind = TD_TENSOR,
                   .typing = TD_SHARED_DTYPE,
                   .dtypes = TD_ALL_DTYPES,
                   .summary = "Any tensor."},
            [INDICES] = {.name = "indices",
                         .kind = TD_TENSOR,
                         .dtypes = TD_INTEGERS,
                         .summary = "Its last axis holds coordinates on the first axes of x. A negative one "
                                    "counts from the end."},
            [UPDATES] = {.name = "updates",
                         .kind = TD_TENSOR,
                         .typing = TD_SHARED_DTYPE,
                         .dtypes = TD_ALL_DTYPES,
                         .summary = "The shape of indices without its last axis, then that of a slice of x."},
            [REDUCTION] = {.name = "reduction",
                           .kind = TD_WORD,
                           .words = (const char *const[]){[SCATTER_NONE] = "none",
                                                          [SCATTER_ADD] = "add",
                                                          [SCATTER_MUL] = "mul",
                                                          [SCATTER_MIN] = "min",
                                                          [SCATTER_MAX] = "max",
                                                          NULL},
                           .fallback = "\"none\"",
                           .summary = "How an update joins the element. With none, the last update stays."},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "The dtype and shape of x."}, {0}},
    .flags = TD_MOVES,
    .example_request =
        "{\"x\":[1,2,3],\"indices\":[[0],[2],[0]],\"updates\":[10,20,30],\"reduction\":\"add\"}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[41,2,23]}}",
    .run = run,
};
