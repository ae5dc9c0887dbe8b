#include "ops/vision/boxes.h"
#include "tensord/scalar.h"

#define BOXES_IN_PIECE ((size_t)1 << 14)

typedef struct {
    const td_tensor *x, *y;
    box_map_fn *map;
    const void *rule;
} mapping;

static void map_piece(void *argument, size_t begin, size_t end) {
    const mapping *task = argument;
    td_dtype dtype = task->x->dtype;
    for (size_t box = begin; box < end; box++) {
        for (int axis = 0; axis < 2; axis++) {
            size_t at = 4 * box + (size_t)axis;
            double pair[] = {td_load_float(dtype, task->x->data, at),
                             td_load_float(dtype, task->x->data, at + 2)};
            task->map(task->rule, axis, pair);
            td_store_float(dtype, task->y->data, at, pair[0]);
            td_store_float(dtype, task->y->data, at + 2, pair[1]);
        }
    }
}

bool boxes_map(td_context *context, const td_tensor *x, box_map_fn *map, const void *rule, td_tensor *y) {
    if (x->rank == 0 || x->shape[x->rank - 1] != 4) {
        return td_invalid(context, "`x` has shape %s but must have the 4 numbers of a box on its last axis",
                          td_tensor_shape_text(x).text);
    }
    return td_tensor_new(context, x->dtype, x->rank, x->shape, y) &&
           td_parallel(context, x->count / 4, BOXES_IN_PIECE, map_piece, &(mapping){x, y, map, rule});
}
