// How the values of each dtype add up and compare.
#ifndef OPS_SPARSE_REDUCED_DTYPES_H
#define OPS_SPARSE_REDUCED_DTYPES_H

#include "tensord/dtype.h"
#include "tensord/half.h"

#include <math.h>

TD_WRITTEN_FOR_DTYPES(13);

#define AS_IS(value) (value)
#define IS_TRUE(value) ((value) != 0)
#define NEVER(value) false

// Whether a sum survived its narrowing. Floats may round, and booleans add as "or".
#define SUM_FITS(dtype, narrowed, sum) (!td_dtype_in(dtype, TD_INTEGERS) || (narrowed) == (sum))

// X(dtype, storage type, type of sums, widening, narrowing, test for NaN)
#define REDUCED_DTYPES(X)                                                                                    \
    X(TD_BOOL, uint8_t, uint64_t, AS_IS, IS_TRUE, NEVER)                                                     \
    X(TD_INT8, int8_t, int64_t, AS_IS, AS_IS, NEVER)                                                         \
    X(TD_INT16, int16_t, int64_t, AS_IS, AS_IS, NEVER)                                                       \
    X(TD_INT32, int32_t, int64_t, AS_IS, AS_IS, NEVER)                                                       \
    X(TD_INT64, int64_t, int64_t, AS_IS, AS_IS, NEVER)                                                       \
    X(TD_UINT8, uint8_t, uint64_t, AS_IS, AS_IS, NEVER)                                                      \
    X(TD_UINT16, uint16_t, uint64_t, AS_IS, AS_IS, NEVER)                                                    \
    X(TD_UINT32, uint32_t, uint64_t, AS_IS, AS_IS, NEVER)                                                    \
    X(TD_UINT64, uint64_t, uint64_t, AS_IS, AS_IS, NEVER)                                                    \
    X(TD_FLOAT16, uint16_t, double, td_float16_to_float, td_double_to_float16, isnan)                        \
    X(TD_BFLOAT16, uint16_t, double, td_bfloat16_to_float, td_double_to_bfloat16, isnan)                     \
    X(TD_FLOAT32, float, double, AS_IS, AS_IS, isnan)                                                        \
    X(TD_FLOAT64, double, double, AS_IS, AS_IS, isnan)

#endif
