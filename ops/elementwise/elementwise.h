// What an elementwise op's descriptor holds. ops/elementwise/rows.h makes one from a row.
#ifndef OPS_ELEMENTWISE_ELEMENTWISE_H
#define OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ops/kernels/map.h"
#include "tensord/op.h"

typedef struct {
    // What errors call it.
    const char *name;
    const td_tensor *tensor;
} td_operand;

// One use of an op. The result has the shape to which the operands broadcast, as in NumPy.
typedef struct td_map {
    // They start as the op's tensor arguments, in order. The dtype of the last one picks the loop.
    int arity;
    td_operand operands[MAP_OPERANDS];
    // The first of the op's other arguments.
    map_attributes attributes;
    // The dtype to which the operands are cast before the loop, or TD_DTYPE_COUNT to leave them as they are.
    // Operands that need the cast must be different tensors.
    td_dtype compute_in;
    // The dtype to which the loop's result is cast, or TD_DTYPE_COUNT to leave it as it is.
    td_dtype cast_to;
    // Unless it is NULL, this reads the operands before the loop does, and may refuse them.
    bool (*check)(td_context *context, const struct td_map *map);
    // Uninitialised room for operands that take the place of an argument.
    td_tensor substitutes[MAP_OPERANDS];
} td_map;

// Checks the arguments and changes the map. It must not read the elements of an argument of TD_OWN_DTYPE or
// TD_SHARED_DTYPE, which may not be computed yet, unless it is untyped.
typedef bool td_prepare_fn(td_context *context, const td_argument *arguments, td_map *map);

typedef struct {
    // Each is a map_family. Where a build does not exist, the next narrower one stands in.
    map_fn *const *portable, *const *avx2, *const *avx512;
    bool gives_bools;
    // May be NULL.
    td_prepare_fn *prepare;
} td_elementwise;

td_run_fn td_run_map;

static inline bool td_is_elementwise(const td_op *op) {
    return op->run == td_run_map;
}

// The loop of an elementwise op in the build that the job uses. Only cast has none.
static inline map_fn *td_elementwise_loop(const td_context *context, const td_op *op, td_dtype dtype) {
    const td_elementwise *loops = op->data;
    if (!context->simd) {
        return loops->portable[dtype];
    }
    return td_avx512_available() ? loops->avx512[dtype] : loops->avx2[dtype];
}

#endif
