// Products. Floats multiply as float64, and integers modulo 2^64.
#include "ops/kernels/fold_loops.h"

#define TIMES(total, element) ((total) * (element))
#define TIMES_WRAPPING(total, element) ((total) * (uint64_t)(element))

#define INTEGER_PRODUCT(name, element)                                                                       \
    FOLD_DEFINE(name, FOLD_RUN_PLAINLY, element, uint64_t, FOLD_TO_LOW_BITS, 1, TIMES_WRAPPING, , product_64)
#define FLOAT_PRODUCT(name, element)                                                                         \
    FOLD_DEFINE(name, FOLD_RUN_IN_LANES, element, double, FOLD_TO_DOUBLE, 1, TIMES, TIMES, product_float64)

// The sign makes no difference to a product that keeps the width of its factors.
INTEGER_PRODUCT(product_64, uint64_t)
INTEGER_PRODUCT(product_32, uint32_t)
INTEGER_PRODUCT(product_int8, int8_t)
INTEGER_PRODUCT(product_int16, int16_t)
INTEGER_PRODUCT(product_uint8, uint8_t)
INTEGER_PRODUCT(product_uint16, uint16_t)
FLOAT_PRODUCT(product_float64, double)
FLOAT_PRODUCT(product_float32, float)

TD_WRITTEN_FOR_DTYPES(13);

const fold_table TD_KERNELS(fold_product_kernels) = {{
    [TD_BOOL] = &product_uint8,
    [TD_INT8] = &product_int8,
    [TD_INT16] = &product_int16,
    [TD_INT32] = &product_32,
    [TD_INT64] = &product_64,
    [TD_UINT8] = &product_uint8,
    [TD_UINT16] = &product_uint16,
    [TD_UINT32] = &product_32,
    [TD_UINT64] = &product_64,
    [TD_FLOAT32] = &product_float32,
    [TD_FLOAT64] = &product_float64,
}};
