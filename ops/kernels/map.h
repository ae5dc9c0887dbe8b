// The inner loops of the elementwise ops. Each takes contiguous runs of 1 to MAP_BLOCK elements.
#ifndef OPS_KERNELS_MAP_H
#define OPS_KERNELS_MAP_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

#define MAP_BLOCK 1024
#define MAP_OPERANDS 3

// `from` has MAP_OPERANDS runs, which may be the same. None overlaps `to`.
typedef void map_fn(void *to, const void *const *from, size_t count);

// By the operands' dtype, and NULL for one that the op refuses.
typedef map_fn *map_family[TD_DTYPE_COUNT];

typedef struct {
    // No integer divisor may be 0.
    map_family add, sub, mul, div;
} arithmetic_table;

typedef struct {
    map_family sigmoid;
} sigmoid_table;

typedef struct {
    map_family equal, less, less_or_equal;
    map_family both, either, negate;
    // Of x, min and max.
    map_family clip;
    // Of a bool, a and b, by the dtype of the last two.
    map_family where;
} logic_table;

typedef struct {
    // Between two different dtypes.
    void (*convert)(td_dtype to_dtype, void *to, td_dtype from_dtype, const void *from, size_t count);
} cast_table;

TD_DECLARE_KERNELS(arithmetic_table, arithmetic_kernels)
TD_DECLARE_WIDE_KERNELS(sigmoid_table, sigmoid_kernels)
TD_DECLARE_KERNELS(logic_table, logic_kernels)
TD_DECLARE_KERNELS(cast_table, cast_kernels)

#endif
