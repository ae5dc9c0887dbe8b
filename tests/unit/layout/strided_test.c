#include "ops/layout/strided.h"
#include "tests/unit/support/shapes.h"

#include <string.h>

static void shuffle_axes(test_random *random, int rank, int *axes) {
    for (int i = 0; i < rank; i++) {
        int other = (int)random_between(random, 0, i);
        axes[i] = i;
        axes[i] = axes[other];
        axes[other] = i;
    }
}

static void plain_copy(const td_strided *copy, int axis, char *to, const char *from) {
    if (axis == copy->rank) {
        memcpy(to, from, copy->width);
        return;
    }
    td_strided_axis along = copy->axes[axis];
    for (int64_t i = 0; i < along.size; i++) {
        int64_t bytes = i * (int64_t)copy->width;
        plain_copy(copy, axis + 1, to + bytes * along.to_stride, from + bytes * along.from_stride);
    }
}

typedef struct {
    int64_t strides[TD_MAX_RANK];
    // The elements in the buffer, and the one at index 0.
    int64_t size, origin;
} view;

// The axes lie in any order; some run backwards, skip elements, are padded or (if allowed) stand still.
static view random_view(test_random *random, const test_shape *shape, bool may_repeat) {
    view made = {.size = 1};
    int order[TD_MAX_RANK];
    shuffle_axes(random, shape->rank, order);
    bool shuffled = random_bits(random) & 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        int axis = shuffled ? order[i] : i;
        int64_t size = TD_MAX(shape->sizes[axis], 1);
        int64_t twist = random_between(random, 0, 11);
        int64_t stride = twist == 0 && may_repeat ? 0 : twist == 1 ? 2 * made.size : made.size + (twist == 2);
        made.strides[axis] = twist == 3 ? -stride : stride;
        made.origin += twist == 3 ? (size - 1) * stride : 0;
        made.size += (size - 1) * stride;
    }
    return made;
}

static void check_random_copy(test_random *random, int64_t most_elements) {
    td_context *context = random_context(random);
    test_shape shape = random_shape(random, most_elements);
    td_dtype dtype = random_dtype(random, TD_UNSIGNED);
    view from = random_view(random, &shape, true), to = random_view(random, &shape, false);
    td_tensor source = random_tensor(context, random, dtype, 1, &from.size);
    td_tensor actual = random_tensor(context, random, dtype, 1, &to.size);
    td_tensor expected = tensor_of(context, dtype, 1, &to.size, actual.data);
    td_strided copy = {.width = td_dtype_size(dtype), .rank = shape.rank};
    copy.to = (char *)actual.data + (size_t)to.origin * copy.width;
    copy.from = (char *)source.data + (size_t)from.origin * copy.width;
    for (int i = 0; i < shape.rank; i++) {
        copy.axes[i] = (td_strided_axis){shape.sizes[i], to.strides[i], from.strides[i]};
    }
    plain_copy(&copy, 0, (char *)expected.data + (size_t)to.origin * copy.width, copy.from);
    assert_true(td_strided_copy(context, &copy));
    assert_tensors_equal(&actual, &expected);
    test_context_free(context);
}

static void copies_any_view_and_touches_nothing_else(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 12000; round++) {
        check_random_copy(&random, round % 120 ? 3000 : 500000);
    }
}

static void check_permutation(test_random *random, td_dtype dtype, const test_shape *shape, const int *axes) {
    td_context *context = random_context(random);
    td_tensor x = random_tensor(context, random, dtype, shape->rank, shape->sizes);
    td_strided copy = {.width = td_dtype_size(dtype), .rank = x.rank};
    int64_t sizes[TD_MAX_RANK];
    for (int i = 0; i < shape->rank; i++) {
        sizes[i] = x.shape[axes[i]];
        copy.axes[i] = (td_strided_axis){sizes[i], 1, 1};
        for (int inner = 0; inner < shape->rank; inner++) {
            copy.axes[i].to_stride *= inner > i ? x.shape[axes[inner]] : 1;
            copy.axes[i].from_stride *= inner > axes[i] ? x.shape[inner] : 1;
        }
    }
    td_tensor expected = random_tensor(context, random, dtype, x.rank, sizes);
    plain_copy(&copy, 0, expected.data, x.data);
    assert_true(td_tensor_permute(context, &x, axes, &x));
    assert_tensors_equal(&x, &expected);
    test_context_free(context);
}

static void permutes_like_a_plain_loop(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 4000; round++) {
        test_shape shape = random_shape(&random, round % 80 ? 5000 : 500000);
        int axes[TD_MAX_RANK];
        shuffle_axes(&random, shape.rank, axes);
        check_permutation(&random, random_dtype(&random, TD_NUMERIC), &shape, axes);
    }
}

static void transposes_across_the_edges_of_vectors_tiles_and_pieces(void **state) {
    (void)state;
    test_random random = {3};
    const int64_t sides[] = {2, 3, 4, 5, 15, 16, 17, 33, 65, 257, 515, 65537};
    for (size_t pair = 0; pair < TD_COUNT(sides) * TD_COUNT(sides); pair++) {
        test_shape shape = {2, {sides[pair / TD_COUNT(sides)], sides[pair % TD_COUNT(sides)]}};
        for (int i = 0; i < 4 && shape.sizes[0] * shape.sizes[1] < 300000; i++) {
            check_permutation(&random, (td_dtype)(TD_UINT8 + i), &shape, (const int[]){1, 0});
        }
    }
}

// The moves of space_to_depth and its inverse, on images so narrow that many rows share the stage.
static void weaves_short_rows_that_join_up(void **state) {
    (void)state;
    test_random random = {5};
    for (int round = 0; round < 200; round++) {
        int64_t side = random_between(&random, 2, 4), length = random_between(&random, 2, 17);
        int64_t rows = random_between(&random, 7, round % 50 ? 1100 : 20000);
        td_dtype dtype = random_dtype(&random, TD_UNSIGNED);
        check_permutation(&random, dtype, &(test_shape){4, {rows, side, length, side}},
                          (const int[]){1, 3, 0, 2});
        check_permutation(&random, dtype, &(test_shape){4, {side, side, rows, length}},
                          (const int[]){2, 0, 3, 1});
    }
}

static void permutes_an_empty_tensor_whose_strides_overflow(void **state) {
    (void)state;
    td_context *context = test_context_new(true, 1);
    const int64_t huge = INT64_C(1) << 40;
    td_tensor x = tensor_of(context, TD_FLOAT32, 3, (const int64_t[]){0, huge, huge}, NULL);
    td_tensor expected = tensor_of(context, TD_FLOAT32, 3, (const int64_t[]){huge, huge, 0}, NULL);
    assert_true(td_tensor_permute(context, &x, (const int[]){2, 1, 0}, &x));
    assert_tensors_equal(&x, &expected);
    test_context_free(context);
}

static void stops_when_cancelled(void **state) {
    (void)state;
    test_random random = {4};
    td_context *context = random_context(&random);
    td_tensor x = random_tensor(context, &random, TD_INT32, 2, (const int64_t[]){600, 600});
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_false(td_tensor_permute(context, &x, (const int[]){1, 0}, &x));
    assert_error(context, TD_DEADLINE_EXCEEDED, "cancelled");
    test_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_any_view_and_touches_nothing_else),
        cmocka_unit_test(permutes_like_a_plain_loop),
        cmocka_unit_test(transposes_across_the_edges_of_vectors_tiles_and_pieces),
        cmocka_unit_test(weaves_short_rows_that_join_up),
        cmocka_unit_test(permutes_an_empty_tensor_whose_strides_overflow),
        cmocka_unit_test(stops_when_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
