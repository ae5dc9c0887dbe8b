// The reference for ops that move elements: each element of the result is fetched on its own.
#ifndef TESTS_UNIT_LAYOUT_SAMPLING_H
#define TESTS_UNIT_LAYOUT_SAMPLING_H

#include "tests/unit/support/shapes.h"

#include <string.h>

// The address of the element that belongs at these coordinates of the result.
typedef const void *source_fn(const void *call, const int64_t *at);

static inline const void *element_at(const td_tensor *x, const int64_t *at) {
    int64_t offset = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        assert_true(at[axis] >= 0 && at[axis] < x->shape[axis]);
        offset = offset * x->shape[axis] + at[axis];
    }
    return (const char *)x->data + (size_t)offset * td_dtype_size(x->dtype);
}

// Calls the op and compares its result, which must have the dtype of the first input.
static inline td_tensor assert_samples(td_context *context, const char *op, const td_values *inputs,
                                       test_shape shape, source_fn *source, const void *call) {
    td_tensor expected;
    assert_true(td_tensor_new(context, inputs->items[0].tensor.dtype, shape.rank, shape.sizes, &expected));
    size_t width = td_dtype_size(expected.dtype);
    int64_t at[TD_MAX_RANK] = {0};
    for (size_t i = 0; i < expected.count; i++) {
        memcpy((char *)expected.data + i * width, source(call, at), width);
        for (int axis = shape.rank - 1; axis >= 0 && ++at[axis] == shape.sizes[axis]; axis--) {
            at[axis] = 0;
        }
    }
    td_values results = call_op(context, op, inputs);
    td_tensor y = result_named(&results, "y");
    assert_tensors_equal(&y, &expected);
    return y;
}

// Runs `check` on seeded tensors of every dtype. A few are large enough to be cut into pieces.
typedef void check_fn(td_context *context, test_random *random, td_tensor x, td_values *inputs);

static inline void for_random_tensors(uint64_t seed, const char *name, check_fn *check) {
    test_random random = {seed};
    for (int round = 0; round < 1000; round++) {
        td_context *context = random_context(&random);
        test_shape shape = random_shape(&random, round % 50 ? 400 : 150000);
        td_dtype dtype = random_dtype(&random, TD_NUMERIC);
        td_tensor x = random_tensor(context, &random, dtype, shape.rank, shape.sizes);
        td_values inputs = {0};
        add_tensor(context, &inputs, name, x);
        check(context, &random, x, &inputs);
        test_context_free(context);
    }
}

static inline test_shape shape_of(const td_tensor *x) {
    test_shape shape = {x->rank, {0}};
    memcpy(shape.sizes, x->shape, (size_t)x->rank * sizeof *x->shape);
    return shape;
}

// All the axes in a random order, and in `written` the same with some counted from the end.
static inline void shuffle_axes(test_random *random, int rank, int64_t *axes, int64_t *written) {
    for (int i = 0; i < rank; i++) {
        int64_t place = random_between(random, 0, i);
        axes[i] = axes[place];
        axes[place] = i;
    }
    for (int i = 0; i < rank; i++) {
        written[i] = axes[i] - rank * random_between(random, 0, 1);
    }
}

#endif
