// The inner loops of the elementwise ops. Each takes contiguous runs of 1 to MAP_BLOCK elements.
#ifndef OPS_KERNELS_MAP_H
#define OPS_KERNELS_MAP_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

#define MAP_BLOCK 1024
#define MAP_OPERANDS 3

// What an op's other arguments say, such as a slope or a direction.
typedef struct {
    double values[2];
} map_attributes;

// `from` has MAP_OPERANDS runs, which may be the same, and then the map_attributes. No run overlaps `to`.
typedef void map_fn(void *to, const void *const *from, size_t count);

// By the operands' dtype, and NULL for one that has no loop.
typedef map_fn *map_family[TD_DTYPE_COUNT];

typedef struct {
    // Between two different dtypes.
    void (*convert)(td_dtype to_dtype, void *to, td_dtype from_dtype, const void *from, size_t count);
} cast_table;

TD_DECLARE_KERNELS(cast_table, cast_kernels)

// Between float32 and the 8- and 16-bit integers, by the integers' dtype. The second and third operands are
// the scale and the zero point, as float32.
typedef struct {
    map_family quantize, dequantize;
} quantize_table;

TD_DECLARE_KERNELS(quantize_table, quantize_kernels)

#endif
