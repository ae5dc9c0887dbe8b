#include "ops/sparse/entries.h"

#include <inttypes.h>

enum { START = SPARSE_TRIPLE, SIZE };

typedef struct {
    const td_sparse *array;
    const int64_t *start;
    // Clipped at the edge.
    int64_t size[TD_MAX_RANK];
    uint8_t *inside;
} slice_box;

TD_INLINE void mark_rows(const slice_box *box, size_t begin, size_t end, size_t rank) {
    const int64_t *rows = box->array->rows;
    uint8_t *restrict marks = box->inside;
    for (size_t i = begin; i < end; i++) {
        bool inside = true;
        for (size_t axis = 0; axis < rank; axis++) {
            inside &= (uint64_t)(rows[i * rank + axis] - box->start[axis]) < (uint64_t)box->size[axis];
        }
        marks[i] = inside;
    }
}

static void mark_piece(void *argument, size_t begin, size_t end) {
    const slice_box *box = argument;
    SPARSE_WITH_RANK(box->array->rank, mark_rows(box, begin, end, rank))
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
    slice_box box = {.array = &triple.indices, .start = node->arguments[START].list, .inside = inside.data};
    for (int axis = 0; axis < triple.indices.rank; axis++) {
        int64_t room = TD_MAX(triple.shape[axis] - box.start[axis], 0);
        box.size[axis] = TD_MIN(node->arguments[SIZE].list[axis], room);
    }
    triple.shape = box.size;
    td_nonzero kept;
    return sparse_for_entries(context, &triple.indices, mark_piece, &box) &&
           td_nonzero_find(context, &inside, &kept) &&
           sparse_triple_select(context, &triple, &kept, box.start) &&
           sparse_triple_write(context, &triple, results);
}

const td_op td_op_sparse_slice = {
    .name = "sparse_slice",
    .summary = "The entries inside a box, in their order, with coordinates that count from its corner.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES}, {SPARSE_SHAPE_FIELDS},
        TD_PARAMETER("start", TD_LIST, "The corner: one number an axis, at least 0."),
        TD_PARAMETER("size", TD_LIST, "One length an axis, at least 0. The box is clipped at the edge.")),
    .results = TD_RESULTS(SPARSE_WHOLE_RESULTS),
    .flags = TD_MOVES,
    .example_request =
        "{\"indices\":[[0,0],[1,2]],\"values\":[7,8],\"shape\":[2,3],\"start\":[0,1],\"size\":[2,9]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[1,2],\"data\":[[1,1]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[1],\"data\":[8]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,2]}}",
    .run = run,
};
