// Conversion that keeps every value or fails, for arguments. The `cast` op has other rules.
#include "tensord/scalar.h"
#include "tensord/tensor.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define GRAIN ((size_t)1 << 16)

// Returns the value as it was stored, after rounding.
static double store_float(const td_tensor *tensor, size_t at, double value) {
    td_store_float(tensor->dtype, tensor->data, at, value);
    return td_load_float(tensor->dtype, tensor->data, at);
}

// This function and the next convert through 64 bits, because a conversion of 128 is a library call.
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
    return exact_integer(value, &integer) && td_store_whole(to->dtype, to->data, at, integer);
}

static bool convert_integer(const td_tensor *to, size_t at, __int128 value) {
    if (!td_dtype_in(to->dtype, TD_FLOATS)) {
        return td_store_whole(to->dtype, to->data, at, value);
    }
    __int128 stored;
    return exact_integer(store_float(to, at, nearest_double(value)), &stored) && stored == value;
}

// A double drops the low 11 bits of a long integer. Replacing them by one set bit that it keeps lets a
// narrower float round as if from the exact value.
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

static bool convert_element(const conversion *task, size_t at) {
    const td_tensor *from = task->from;
    if (td_dtype_in(from->dtype, TD_FLOATS)) {
        return convert_float(task->to, at, td_load_float(from->dtype, from->data, at));
    }
    __int128 value = td_load_whole(from->dtype, from->data, at);
    return task->rounds_integers ? round_integer(task->to, at, value) : convert_integer(task->to, at, value);
}

static void convert_any(void *argument, size_t begin, size_t end) {
    conversion *task = argument;
    for (size_t at = begin; at < end; at++) {
        if (!convert_element(task, at)) {
            td_keep_least(&task->first_misfit, at);
            return;
        }
    }
}

// Indices come in bulk and in every integer dtype, so each dtype gets a loop of its own.
static void widen_integers(void *argument, size_t begin, size_t end) {
    conversion *task = argument;
    const void *from = task->from->data;
    int64_t *to = task->to->data;
    switch (task->from->dtype) {
#define X(dtype, name, type, ...)                                                                            \
    case dtype:                                                                                              \
        for (size_t at = begin; at < end; at++) {                                                            \
            to[at] = (int64_t)((const type *)from)[at];                                                      \
        }                                                                                                    \
        break;
        TD_WHOLE_DTYPES(X)
#undef X
    default:
        abort();
    }
    for (size_t at = begin; task->from->dtype == TD_UINT64 && at < end; at++) {
        if (to[at] < 0) {
            td_keep_least(&task->first_misfit, at);
            return;
        }
    }
}

static bool refuse(td_context *context, const char *name, const td_tensor *tensor, size_t at,
                   td_dtype dtype) {
    char value[32];
    if (td_dtype_in(tensor->dtype, TD_FLOATS)) {
        (void)snprintf(value, sizeof value, "%.*g", DBL_DECIMAL_DIG,
                       td_load_float(tensor->dtype, tensor->data, at));
    } else if (tensor->dtype == TD_UINT64) {
        (void)snprintf(value, sizeof value, "%" PRIu64,
                       (uint64_t)td_load_whole(tensor->dtype, tensor->data, at));
    } else {
        (void)snprintf(value, sizeof value, "%" PRId64,
                       (int64_t)td_load_whole(tensor->dtype, tensor->data, at));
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
    if (!td_dtype_in(tensor->dtype, TD_NUMERIC) || !td_dtype_in(dtype, TD_NUMERIC)) {
        return td_invalid(context, "%.64s is %s but must be %s, and neither converts to the other", name,
                          td_dtype_name(tensor->dtype), td_dtype_name(dtype));
    }
    td_tensor result;
    conversion task = {tensor, &result, rounds_integers, SIZE_MAX};
    bool widens = dtype == TD_INT64 && td_dtype_in(tensor->dtype, TD_WHOLE);
    if (!td_tensor_new(context, dtype, tensor->rank, tensor->shape, &result) ||
        !td_parallel(context, tensor->count, GRAIN, widens ? widen_integers : convert_any, &task)) {
        return false;
    }
    if (task.first_misfit != SIZE_MAX) {
        return refuse(context, name, tensor, task.first_misfit, dtype);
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
