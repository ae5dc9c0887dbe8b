// A tensor is an immutable, contiguous, row-major view. Bools hold 0 or 1.
#ifndef TENSORD_TENSOR_H
#define TENSORD_TENSOR_H

#include "tensord/context.h"
#include "tensord/dtype.h"

#define TD_MAX_RANK 32

typedef struct {
    td_dtype dtype;
    int rank;
    // The number of elements. Where it is 0, the product of the other axes may overflow: return before
    // computing strides.
    size_t count;
    // Never NULL in a tensor that is present, even an empty one.
    void *data;
    // NULL where the data outlives the job.
    td_buffer *buffer;
    int64_t shape[TD_MAX_RANK];
} td_tensor;

static inline size_t td_tensor_bytes(const td_tensor *tensor) {
    return tensor->count * td_dtype_size(tensor->dtype);
}

// The leading bytes of the struct that are in use. Copying no more spares a tiny step most cache misses.
static inline size_t td_tensor_used_size(const td_tensor *tensor) {
    return offsetof(td_tensor, shape) + (size_t)tensor->rank * sizeof *tensor->shape;
}

// The product of non-negative dimensions, 0 if any is 0. False where it exceeds int64.
TD_CHECKED bool td_shape_count(int rank, const int64_t *shape, int64_t *count);

// Checks the rank, the dimensions and the size in bytes, and sets all but `data` and `buffer`.
// `shape` may point into `tensor`.
TD_CHECKED bool td_tensor_describe(td_context *context, td_dtype dtype, int rank, const int64_t *shape,
                                   td_tensor *tensor);

// td_tensor_describe, with uninitialised data that the caller must fill entirely.
TD_CHECKED bool td_tensor_new(td_context *context, td_dtype dtype, int rank, const int64_t *shape,
                              td_tensor *tensor);

// td_tensor_new, filled with a copy of `data`.
TD_CHECKED bool td_tensor_from(td_context *context, td_dtype dtype, int rank, const int64_t *shape,
                               const void *data, td_tensor *tensor);

// A row-major copy of `tensor` with its axes in the order `axes`, which must be a permutation.
TD_CHECKED bool td_tensor_permute(td_context *context, const td_tensor *tensor, const int *axes,
                                  td_tensor *permuted);

// Converts without changing a value, except that floats round to a narrower float. Any other value is an
// error that gives `name` and its position. The same dtype gives a view.
TD_CHECKED bool td_tensor_convert(td_context *context, const char *name, const td_tensor *tensor,
                                  td_dtype dtype, td_tensor *converted);

// The same for untyped numbers, where integers round to a float too.
TD_CHECKED bool td_tensor_convert_untyped(td_context *context, const char *name, const td_tensor *tensor,
                                          td_dtype dtype, td_tensor *converted);

typedef struct {
    char text[200];
} td_shape_text;

// "[2,3]", for messages: `td_list_text(rank, shape).text`. A long list is cut short.
td_shape_text td_list_text(int count, const int64_t *items);
td_shape_text td_tensor_shape_text(const td_tensor *tensor);

// The coordinates of the element at the row-major offset.
td_shape_text td_position_text(const td_tensor *tensor, size_t offset);

#endif
