// Conversion that keeps every value or fails, for arguments. The `cast` op has other rules.
#include "tensord/half.h"
#include "tensord/tensor.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold every element of every dtype");

#define GRAIN ((size_t)1 << 16)

#define INTEGER_DTYPES(X)                                                                                    \
    X(TD_BOOL, uint8_t, 0, 1)                                                                                \
    X(TD_INT8, int8_t, INT8_MIN, INT8_MAX)                                                                   \
    X(TD_INT16, int16_t, INT16_MIN, INT16_MAX)                                                               \
    X(TD_INT32, int32_t, INT32_MIN, INT32_MAX)                                                               \
    X(TD_INT64, int64_t, INT64_MIN, INT64_MAX)                                                               \
    X(TD_UINT8, uint8_t, 0, UINT8_MAX)                                                                       \
    X(TD_UINT16, uint16_t, 0, UINT16_MAX)                                                                    \
    X(TD_UINT32, uint32_t, 0, UINT32_MAX)                                                                    \
    X(TD_UINT64, uint64_t, 0, UINT64_MAX)

static long double load(const td_tensor *tensor, size_t at) {
    switch (tensor->dtype) {
#define X(dtype, type, least, most)                                                                          \
    case dtype:                                                                                              \
        return ((const type *)tensor->data)[at];
        INTEGER_DTYPES(X)
#undef X
    case TD_FLOAT16:
        return td_float16_to_float(((const uint16_t *)tensor->data)[at]);
    case TD_BFLOAT16:
        return td_bfloat16_to_float(((const uint16_t *)tensor->data)[at]);
    case TD_FLOAT32:
        return ((const float *)tensor->data)[at];
    default:
        return ((const double *)tensor->data)[at];
    }
}

// Stores something near the value; the caller reads it back to see how near.
static void store(const td_tensor *tensor, size_t at, long double value) {
    switch (tensor->dtype) {
#define X(dtype, type, least, most)                                                                          \
    case dtype:                                                                                              \
        ((type *)tensor->data)[at] = value >= (least) && value <= (most) ? (type)value : 0;                  \
        break;
        INTEGER_DTYPES(X)
#undef X
    case TD_FLOAT16:
        ((uint16_t *)tensor->data)[at] = td_double_to_float16((double)value);
        break;
    case TD_BFLOAT16:
        ((uint16_t *)tensor->data)[at] = td_double_to_bfloat16((double)value);
        break;
    case TD_FLOAT32:
        ((float *)tensor->data)[at] = (float)value;
        break;
    default:
        ((double *)tensor->data)[at] = (double)value;
    }
}

typedef struct {
    const td_tensor *from;
    const td_tensor *to;
    atomic_size_t first_misfit;
} conversion;

static void convert_any(void *argument, size_t begin, size_t end) {
    conversion *work = argument;
    bool may_round = td_dtype_in(work->from->dtype, TD_FLOATS) && td_dtype_in(work->to->dtype, TD_FLOATS);
    for (size_t at = begin; at < end; at++) {
        long double value = load(work->from, at);
        store(work->to, at, value);
        long double stored = load(work->to, at);
        if (may_round ? isfinite(value) && !isfinite(stored) : stored != value) {
            td_keep_least(&work->first_misfit, at);
            return;
        }
    }
}

// Indices come in bulk and in every integer dtype.
static void widen_integers(void *argument, size_t begin, size_t end) {
    conversion *work = argument;
    int64_t *to = work->to->data;
    switch (work->from->dtype) {
#define X(dtype, type, least, most)                                                                          \
    case dtype: {                                                                                            \
        const type *from = work->from->data;                                                                 \
        for (size_t at = begin; at < end; at++) {                                                            \
            to[at] = (int64_t)from[at];                                                                      \
        }                                                                                                    \
        break;                                                                                               \
    }
        INTEGER_DTYPES(X)
#undef X
    default:
        break;
    }
    for (size_t at = begin; work->from->dtype == TD_UINT64 && at < end; at++) {
        if (to[at] < 0) {
            td_keep_least(&work->first_misfit, at);
            return;
        }
    }
}

bool td_tensor_convert(td_context *context, const char *name, const td_tensor *tensor, td_dtype dtype,
                       td_tensor *converted) {
    if (tensor->dtype == dtype) {
        *converted = *tensor;
        return true;
    }
    td_tensor result;
    conversion work = {tensor, &result, SIZE_MAX};
    bool widens = dtype == TD_INT64 && !td_dtype_in(tensor->dtype, TD_FLOATS);
    if (!td_tensor_new(context, dtype, tensor->rank, tensor->shape, &result) ||
        !td_parallel(context, tensor->count, GRAIN, widens ? widen_integers : convert_any, &work)) {
        return false;
    }
    size_t misfit = work.first_misfit;
    if (misfit != SIZE_MAX) {
        int digits = td_dtype_in(tensor->dtype, TD_FLOATS) ? DBL_DECIMAL_DIG : 20;
        return td_invalid(context, "%s%s is %.*Lg, which %s cannot hold exactly", name,
                          tensor->rank ? td_position_text(tensor, misfit).text : "", digits,
                          load(tensor, misfit), td_dtype_name(dtype));
    }
    *converted = result;
    return true;
}
