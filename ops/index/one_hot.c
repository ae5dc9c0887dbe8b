#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/kernels/move.h"
#include "tensord/scalar.h"

#include <inttypes.h>
#include <math.h>

enum { INDICES, DEPTH, VALUES, AXIS };

#define PIECE_BYTES ((size_t)1 << 17)
#define PIECE_INDICES ((size_t)1 << 15)

static int64_t truncated(double value) {
    if (fabs(value) < 0x1p63) {
        return (int64_t)value;
    }
    return value < 0 ? INT64_MIN : INT64_MAX;
}

typedef struct {
    const td_tensor *numbers;
    atomic_size_t first;
} nan_search;

static void find_nan(void *argument, size_t begin, size_t end) {
    nan_search *search = argument;
    for (size_t at = begin; at < end; at++) {
        if (isnan(td_load_float(search->numbers->dtype, search->numbers->data, at))) {
            td_keep_least(&search->first, at);
            return;
        }
    }
}

static bool check_no_nan(td_context *context, const char *name, const td_tensor *numbers) {
    nan_search search = {numbers, SIZE_MAX};
    if (td_dtype_in(numbers->dtype, TD_FLOATS) &&
        !td_parallel(context, numbers->count, PIECE_INDICES, find_nan, &search)) {
        return false;
    }
    return search.first == SIZE_MAX ||
           td_invalid(context, "`%s`%s is NaN but must be a number", name,
                      numbers->rank ? td_position_text(numbers, search.first).text : "");
}

// Floats truncate, and what int64 cannot hold saturates.
TD_INLINE int64_t integer_at(const void *data, td_dtype dtype, size_t at) {
    if (td_dtype_in(dtype, TD_FLOATS)) {
        return truncated(td_load_float(dtype, data, at));
    }
    __int128 value = td_load_whole(dtype, data, at);
    return (int64_t)TD_MIN(value, INT64_MAX);
}

// The result is [slabs, depth, inner].
typedef struct {
    const void *indices;
    td_dtype index_dtype;
    char *to;
    size_t width;
    size_t depth;
    size_t inner;
    uint64_t off;
    uint64_t on;
} one_hot_encoder;

static void fill_bytes(void *argument, size_t begin, size_t end) {
    const one_hot_encoder *encoder = argument;
    td_fill_run(encoder->to + begin, encoder->off, end - begin);
}

TD_INLINE void mark_width(one_hot_encoder encoder, size_t begin, size_t end, size_t width) {
    size_t slab = begin / encoder.inner * encoder.depth;
    for (size_t at = begin, within = begin % encoder.inner; at < end; at++) {
        int64_t given = integer_at(encoder.indices, encoder.index_dtype, at);
        size_t index = (size_t)given + (given < 0 ? encoder.depth : 0);
        if (index < encoder.depth) {
            memcpy(encoder.to + ((slab + index) * encoder.inner + within) * width, &encoder.on, width);
        }
        if (++within == encoder.inner) {
            within = 0;
            slab += encoder.depth;
        }
    }
}

static void mark_indices(void *argument, size_t begin, size_t end) {
    const one_hot_encoder *encoder = argument;
    TD_BY_WIDTH(encoder->width, mark_width, *encoder, begin, end);
}

// Marks slabs while their fill is still in the cache.
static void encode_slabs(void *argument, size_t begin, size_t end) {
    const one_hot_encoder *encoder = argument;
    size_t slab_bytes = encoder->depth * encoder->inner * encoder->width;
    fill_bytes(argument, begin * slab_bytes, end * slab_bytes);
    mark_indices(argument, begin * encoder->inner, end * encoder->inner);
}

static bool encode(td_context *context, const td_tensor *indices, const char *values, int axis,
                   const td_tensor *y) {
    td_around around = td_around_axis(y, axis);
    size_t width = td_dtype_size(y->dtype);
    one_hot_encoder encoder = {.indices = indices->data,
                               .index_dtype = indices->dtype,
                               .to = y->data,
                               .width = width,
                               .depth = around.length,
                               .inner = around.inner,
                               .off = td_pattern_of(values, width),
                               .on = td_pattern_of(values + width, width)};
    size_t slab_bytes = around.length * around.inner * width;
    if (slab_bytes <= PIECE_BYTES) {
        return td_parallel(context, around.outer, PIECE_BYTES / slab_bytes, encode_slabs, &encoder);
    }
    return td_parallel(context, td_tensor_bytes(y), PIECE_BYTES, fill_bytes, &encoder) &&
           td_parallel(context, indices->count, PIECE_INDICES, mark_indices, &encoder);
}

static bool read_depth(td_context *context, const td_tensor *given, int64_t *depth) {
    if (given->count != 1) {
        return td_invalid(context, "`depth` has shape %s but must be one number",
                          td_tensor_shape_text(given).text);
    }
    *depth = integer_at(given->data, given->dtype, 0);
    return *depth >= 0 || td_invalid(context, "`depth` is %" PRId64 " but must not be negative", *depth);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *indices = &node->arguments[INDICES].tensor;
    td_tensor fallback = {.dtype = TD_INT64, .rank = 1, .count = 2, .data = (int64_t[]){0, 1}};
    const td_tensor *values = node->arguments[VALUES].present ? &node->arguments[VALUES].tensor : &fallback;
    if (values->rank != 1 || values->count != 2) {
        return td_invalid(context, "`values` has shape %s but must have shape [2], as [off,on]",
                          td_tensor_shape_text(values).text);
    }
    int64_t depth;
    int axis;
    if (!check_no_nan(context, "indices", indices) ||
        !check_no_nan(context, "depth", &node->arguments[DEPTH].tensor) ||
        !read_depth(context, &node->arguments[DEPTH].tensor, &depth) ||
        !td_axis_resolve(context, "axis", node->arguments[AXIS].integer, indices->rank + 1, &axis)) {
        return false;
    }
    int64_t shape[TD_MAX_RANK + 1];
    for (int i = 0; i <= indices->rank; i++) {
        shape[i] = i == axis ? depth : indices->shape[i - (i > axis)];
    }
    return td_tensor_new(context, values->dtype, indices->rank + 1, shape, results) &&
           (results->count == 0 || encode(context, indices, values->data, axis, results));
}

const td_op td_op_one_hot = {
    .name = "one_hot",
    .summary = "Turns each index into a vector that is on at that index and off elsewhere.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("indices", TD_TENSOR,
                     "Floats truncate, and NaN is an error. A negative index counts from the end, and one "
                     "out of range gives all off.",
                     .dtypes = TD_NUMBERS),
        TD_PARAMETER("depth", TD_TENSOR, "One number: the length of the vectors. A float truncates.",
                     .dtypes = TD_NUMBERS),
        TD_PARAMETER("values", TD_TENSOR, "[off,on], in the dtype of the result.", .dtypes = TD_ALL_DTYPES,
                     .is_list = true, .fallback = "[0,1]"),
        TD_PARAMETER("axis", TD_INTEGER, "The place of the new axis in the result.", .fallback = "-1")),
    .results = TD_Y("The shape of indices, with a new axis of size depth.", .like = "values"),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[0,-1,5],\"depth\":3}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3,3],\"data\":[[1,0,0],[0,0,1],[0,0,0]]}}",
    .run = run,
};
