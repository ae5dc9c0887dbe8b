// Runs an elementwise loop over operands that broadcast as in NumPy.
#ifndef OPS_MATH_BROADCAST_H
#define OPS_MATH_BROADCAST_H

#include "ops/kernels/map.h"
#include "tensord/op.h"

// The elements in a piece of td_parallel.
#define BROADCAST_PIECE ((size_t)1 << 16)

typedef struct {
    const char *name;
    const td_tensor *tensor;
} td_operand;

// In the order in which the loop takes them. Those left over have no tensor.
typedef struct {
    td_operand items[MAP_OPERANDS];
} td_operands;

// For an op with TD_PAIR_PARAMETERS.
static inline td_operands td_operand_pair(const td_argument *arguments) {
    return (td_operands){{{"a", &arguments[0].tensor}, {"b", &arguments[1].tensor}}};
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

// Makes `y`, of `dtype` and the operands' common shape.
TD_CHECKED bool td_broadcast(td_context *context, map_fn *loop, td_operands operands, td_dtype dtype,
                             td_tensor *y);

#endif
