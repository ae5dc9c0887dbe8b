// An elementwise op has a `map` function, which describes its loop, and td_run_map as its `run`.
#ifndef OPS_ELEMENTWISE_ELEMENTWISE_H
#define OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ops/kernels/map.h"
#include "tensord/op.h"

typedef struct {
    const char *name;
    td_tensor tensor;
} td_operand;

// A `map` function finds it zeroed, and reads no element of an argument of TD_OWN_DTYPE or TD_SHARED_DTYPE,
// which may not be computed yet.
typedef struct td_map {
    // NULL converts the one operand to `dtype`.
    map_fn *loop;
    // Of the result, whose shape is the operands' broadcast as in NumPy.
    td_dtype dtype;
    // In the order in which the loop takes them.
    int arity;
    td_operand operands[MAP_OPERANDS];
    // May be NULL. It reads the operands before the loop does, and may refuse them.
    bool (*check)(td_context *context, const struct td_map *map);
} td_map;

static inline void td_map_take(td_map *map, const char *name, const td_tensor *tensor) {
    map->operands[map->arity++] = (td_operand){name, *tensor};
}

// For an op with TD_PAIR_PARAMETERS.
static inline void td_map_take_pair(td_map *map, const td_argument *arguments) {
    td_map_take(map, "a", &arguments[0].tensor);
    td_map_take(map, "b", &arguments[1].tensor);
}

#define TD_PAIR_PARAMETERS(set, a_summary, b_summary)                                                        \
    (const td_parameter[]) {                                                                                 \
        {.name = "a",                                                                                        \
         .kind = TD_TENSOR,                                                                                  \
         .typing = TD_SHARED_DTYPE,                                                                          \
         .dtypes = (set),                                                                                    \
         .summary = (a_summary)},                                                                            \
            {.name = "b",                                                                                    \
             .kind = TD_TENSOR,                                                                              \
             .typing = TD_SHARED_DTYPE,                                                                      \
             .dtypes = (set),                                                                                \
             .summary = b_summary " It has the dtype of a, and the two shapes broadcast."},                  \
            {0},                                                                                             \
    }

typedef struct {
    bool (*map)(td_context *context, const td_argument *arguments, td_map *map);
} td_elementwise;

td_run_fn td_run_map;

static inline bool td_is_elementwise(const td_op *op) {
    return op->run == td_run_map;
}

#endif
