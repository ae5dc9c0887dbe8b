#include "ops/sparse/entries.h"

#include <inttypes.h>

enum { START = SPARSE_TRIPLE, SIZE };

typedef struct {
    const td_sparse *array;
    const int64_t *start;
    // Clipped at the edge.
    int64_t size[TD_MAX_RANK];
    uint8_t *inside;
} window;

TD_INLINE void mark_rows(const window *work, size_t begin, size_t end, size_t rank) {
    const int64_t *rows = work->array->rows;
    uint8_t *restrict marks = work->inside;
    for (size_t i = begin; i < end; i++) {
        bool inside = true;
        for (size_t axis = 0; axis < rank; axis++) {
            inside &= (uint64_t)(rows[i * rank + axis] - work->start[axis]) < (uint64_t)work->size[axis];
        }
        marks[i] = inside;
    }
}

static void mark_piece(void *argument, size_t begin, size_t end) {
    const window *work = argument;
    SPARSE_WITH_RANK(work->array->rank, mark_rows(work, begin, end, rank))
}

static bool check_list(td_context *context, const char *name, const td_argument *list, int rank) {
    if (list->length != rank) {
        return td_invalid(context, "`%s` %s must have one number for each axis of `shape`, which has rank %d",
                          name, td_list_text(list->length, list->list).text, rank);
    }
    for (int axis = 0; axis < rank; axis++) {
        if (list->list[axis] < 0) {
            return td_invalid(context, "`%s`[%d] is %" PRId64 " but must be at least 0", name, axis,
                              list->list[axis]);
        }
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple triple;
    td_tensor inside;
    if (!sparse_triple_read(context, node->arguments, &triple) ||
        !check_list(context, "start", &node->arguments[START], triple.indices.rank) ||
        !check_list(context, "size", &node->arguments[SIZE], triple.indices.rank) ||
        !td_sparse_validate(context, &triple.indices, "`indices`", triple.shape) ||
        !td_tensor_new(context, TD_BOOL, 1, triple.values.shape, &inside)) {
        return false;
    }
    window work = {.array = &triple.indices, .start = node->arguments[START].list, .inside = inside.data};
    for (int axis = 0; axis < triple.indices.rank; axis++) {
        int64_t room = TD_MAX(triple.shape[axis] - work.start[axis], 0);
        work.size[axis] = TD_MIN(node->arguments[SIZE].list[axis], room);
    }
    triple.shape = work.size;
    td_nonzero kept;
    return sparse_for_entries(context, &triple.indices, mark_piece, &work) &&
           td_nonzero_find(context, &inside, &kept) &&
           sparse_triple_select(context, &triple, &kept, work.start) &&
           sparse_triple_write(context, &triple, results);
}

const td_op td_op_sparse_slice = {
    .name = "sparse_slice",
    .summary = "The entries inside a box, in their order, with coordinates that count from its corner.",
    .parameters =
        (const td_parameter[]){
            {SPARSE_INDICES_FIELDS},
            {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES},
            {SPARSE_SHAPE_FIELDS},
            {.name = "start", .kind = TD_LIST, .summary = "The corner: one number an axis, at least 0."},
            {.name = "size",
             .kind = TD_LIST,
             .summary = "One length an axis, at least 0. The box is clipped at the edge."},
            {0},
        },
    .results = (const td_result[]){SPARSE_WHOLE_RESULTS, {0}},
    .flags = TD_MOVES,
    .example_request =
        "{\"indices\":[[0,0],[1,2]],\"values\":[7,8],\"shape\":[2,3],\"start\":[0,1],\"size\":[2,9]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[1,2],\"data\":[[1,1]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[1],\"data\":[8]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,2]}}",
    .run = run,
};
