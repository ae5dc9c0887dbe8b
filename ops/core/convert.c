// Conversion that keeps every value or fails, for arguments. The `cast` op has other rules.
#include "ops/kernels/dispatch.h"
#include "tensord/half.h"
#include "tensord/tensor.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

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

TD_INLINE __int128 load_integer(const td_tensor *tensor, size_t at) {
    switch (tensor->dtype) {
#define X(dtype, type, least, most)                                                                          \
    case dtype:                                                                                              \
        return ((const type *)tensor->data)[at];
        INTEGER_DTYPES(X)
#undef X
    default:
        return 0;
    }
}

// False where the dtype cannot hold the value.
TD_INLINE bool store_integer(const td_tensor *tensor, size_t at, __int128 value) {
    switch (tensor->dtype) {
#define X(dtype, type, least, most)                                                                          \
    case dtype:                                                                                              \
        ((type *)tensor->data)[at] = (type)value;                                                            \
        return value >= (least) && value <= (most);
        INTEGER_DTYPES(X)
#undef X
    default:
        return false;
    }
}

TD_INLINE double load_float(const td_tensor *tensor, size_t at) {
    switch (tensor->dtype) {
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

// Returns the value as it was stored, after rounding.
TD_INLINE double store_float(const td_tensor *tensor, size_t at, double value) {
    switch (tensor->dtype) {
    case TD_FLOAT16:
        ((uint16_t *)tensor->data)[at] = td_double_to_float16(value);
        break;
    case TD_BFLOAT16:
        ((uint16_t *)tensor->data)[at] = td_double_to_bfloat16(value);
        break;
    case TD_FLOAT32:
        ((float *)tensor->data)[at] = (float)value;
        break;
    default:
        ((double *)tensor->data)[at] = value;
    }
    return load_float(tensor, at);
}

// This and the next go through 64 bits, which takes an instruction where 128 would take a call.
static double nearest_double(__int128 value) {
    return value <= INT64_MAX ? (double)(int64_t)value : (double)(uint64_t)value;
}

// False for a value that no integer dtype holds.
static bool exact_integer(double value, __int128 *integer) {
    if (!(value >= -0x1p63 && value < 0x1p64)) {
        return false;
    }
    *integer = value < 0x1p63 ? (__int128)(int64_t)value : (__int128)(uint64_t)value;
    return nearest_double(*integer) == value;
}

static bool convert_float(const td_tensor *to, size_t at, double value) {
    if (td_dtype_in(to->dtype, TD_FLOATS)) {
        double stored = store_float(to, at, value);
        return isfinite(stored) || !isfinite(value);
    }
    __int128 integer;
    return exact_integer(value, &integer) && store_integer(to, at, integer);
}

static bool convert_integer(const td_tensor *to, size_t at, __int128 value) {
    if (!td_dtype_in(to->dtype, TD_FLOATS)) {
        return store_integer(to, at, value);
    }
    __int128 stored;
    return exact_integer(store_float(to, at, nearest_double(value)), &stored) && stored == value;
}

// The bits that a double cannot hold fold into one that it can, so that a narrower float rounds only once.
static bool round_integer(const td_tensor *to, size_t at, __int128 value) {
    bool is_long = value > (__int128)1 << 53 || value < -((__int128)1 << 53);
    if (is_long && to->dtype != TD_FLOAT64 && (value & 0x7FF)) {
        value = (value & ~(__int128)0x7FF) | 0x800;
    }
    return convert_float(to, at, nearest_double(value));
}

typedef struct {
    const td_tensor *from;
    const td_tensor *to;
    bool rounds_integers;
    atomic_size_t first_misfit;
} conversion;

static void convert_any(void *argument, size_t begin, size_t end) {
    conversion *work = argument;
    bool floats = td_dtype_in(work->from->dtype, TD_FLOATS);
    for (size_t at = begin; at < end; at++) {
        bool fits = floats                  ? convert_float(work->to, at, load_float(work->from, at))
                    : work->rounds_integers ? round_integer(work->to, at, load_integer(work->from, at))
                                            : convert_integer(work->to, at, load_integer(work->from, at));
        if (!fits) {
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

static bool refuse(td_context *context, const char *name, const td_tensor *tensor, size_t at,
                   td_dtype dtype) {
    char value[32];
    if (td_dtype_in(tensor->dtype, TD_FLOATS)) {
        (void)snprintf(value, sizeof value, "%.*g", DBL_DECIMAL_DIG, load_float(tensor, at));
    } else if (tensor->dtype == TD_UINT64) {
        (void)snprintf(value, sizeof value, "%" PRIu64, (uint64_t)load_integer(tensor, at));
    } else {
        (void)snprintf(value, sizeof value, "%" PRId64, (int64_t)load_integer(tensor, at));
    }
    return td_invalid(context, "%s%s is %s, which %s cannot hold exactly", name,
                      tensor->rank ? td_position_text(tensor, at).text : "", value, td_dtype_name(dtype));
}

static bool convert(td_context *context, const char *name, const td_tensor *tensor, td_dtype dtype,
                    bool rounds_integers, td_tensor *converted) {
    if (tensor->dtype == dtype) {
        *converted = *tensor;
        return true;
    }
    td_tensor result;
    conversion work = {tensor, &result, rounds_integers, SIZE_MAX};
    bool widens = dtype == TD_INT64 && !td_dtype_in(tensor->dtype, TD_FLOATS);
    if (!td_tensor_new(context, dtype, tensor->rank, tensor->shape, &result) ||
        !td_parallel(context, tensor->count, GRAIN, widens ? widen_integers : convert_any, &work)) {
        return false;
    }
    if (work.first_misfit != SIZE_MAX) {
        return refuse(context, name, tensor, work.first_misfit, dtype);
    }
    *converted = result;
    return true;
}

bool td_tensor_convert(td_context *context, const char *name, const td_tensor *tensor, td_dtype dtype,
                       td_tensor *converted) {
    return convert(context, name, tensor, dtype, false, converted);
}

bool td_tensor_convert_untyped(td_context *context, const char *name, const td_tensor *tensor, td_dtype dtype,
                               td_tensor *converted) {
    return convert(context, name, tensor, dtype, td_dtype_in(dtype, TD_FLOATS), converted);
}
