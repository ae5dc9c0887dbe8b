#include "tests/unit/support/sparse.h"

#include <stdio.h>

static td_values inputs_of(td_context *context, td_tensor indices, td_tensor shape, td_tensor new_shape) {
    td_values inputs = sparse_inputs(context, indices, LEFT_OUT, shape);
    add_tensor(context, &inputs, "new_shape", new_shape);
    return inputs;
}

static void assert_reshapes(td_context *context, td_values inputs, td_tensor indices, td_tensor shape) {
    td_values results = call_op(context, "sparse_reshape", &inputs);
    assert_result(&results, "indices", indices);
    assert_result(&results, "shape", shape);
    const td_value *values = td_values_find(&inputs, "values");
    assert_result(&results, "values", values ? values->tensor : LEFT_OUT);
}

static td_tensor reference(td_context *context, const td_tensor *indices, const int64_t *shape, int new_rank,
                           const int64_t *new_shape) {
    td_tensor moved;
    assert_true(td_tensor_new(context, TD_INT64, 2, (int64_t[]){indices->shape[0], new_rank}, &moved));
    const int64_t *from = indices->data;
    for (int64_t row = 0; row < indices->shape[0]; row++) {
        int64_t offset = 0;
        for (int axis = 0; axis < indices->shape[1]; axis++) {
            offset = offset * shape[axis] + *from++;
        }
        for (int axis = new_rank - 1; axis >= 0; axis--) {
            ((int64_t *)moved.data)[row * new_rank + axis] = offset % new_shape[axis];
            offset /= new_shape[axis];
        }
    }
    return moved;
}

// Deals the same factors out to both shapes.
static void draw_shapes(test_random *random, int rank, int64_t *shape, int new_rank, int64_t *new_shape) {
    for (int axis = 0; axis < TD_MAX_RANK; axis++) {
        shape[axis] = new_shape[axis] = 1;
    }
    int64_t room = INT64_MAX;
    for (int64_t left = rank && new_rank ? random_between(random, 0, 12) : 0; left > 0; left--) {
        int64_t most = (int64_t)1 << random_between(random, 1, 34);
        int64_t factor = random_between(random, 1, TD_MIN(room, most));
        room /= factor;
        shape[random_between(random, 0, rank - 1)] *= factor;
        new_shape[random_between(random, 0, new_rank - 1)] *= factor;
    }
}

static void random_inputs_match_the_reference(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1500; round++) {
        td_context *c = random_context(&random);
        int most_axes = round % 20 == 1 ? TD_MAX_RANK : 6;
        int rank = (int)random_between(&random, 0, most_axes);
        int new_rank = (int)random_between(&random, 0, most_axes);
        int64_t shape[TD_MAX_RANK], new_shape[TD_MAX_RANK];
        draw_shapes(&random, rank, shape, new_rank, new_shape);
        int64_t count = random_between(&random, 0, 200) + (round % 150 ? 0 : 400000);
        td_tensor indices = random_indices(c, &random, count, rank, shape);
        td_tensor asked = list_of(c, new_rank, new_shape);
        if (new_rank > 0 && round % 2) {
            ((int64_t *)asked.data)[random_between(&random, 0, new_rank - 1)] = -1;
        }
        td_values inputs = inputs_of(c, indices, list_of(c, rank, shape), asked);
        if (round % 3) {
            add_tensor(c, &inputs, "values",
                       random_tensor(c, &random, random_dtype(&random, TD_NUMERIC), 1, &count));
        }
        assert_reshapes(c, inputs, reference(c, &indices, shape, new_rank, new_shape),
                        list_of(c, new_rank, new_shape));
        test_context_free(c);
    }
}

// Division by reciprocals comes closest to failing beside the multiples of a dimension, near the largest
// size for which it is used (2^50).
static void offsets_beside_multiples_divide_exactly(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 4000; round++) {
        td_context *c = random_context(&random);
        int64_t columns = random_between(&random, 1, (int64_t)1 << random_between(&random, 1, 47));
        int64_t new_shape[] = {((int64_t)1 << (round % 2 ? 50 : random_between(&random, 48, 55))) / columns,
                               columns};
        int64_t size = new_shape[0] * columns;
        int64_t offsets[128];
        for (int i = 0; i < 128; i++) {
            offsets[i] = size - random_between(&random, i % 2 == 0, new_shape[0] / 2) * columns - i % 2;
        }
        td_tensor indices = as_rows(list_of(c, 128, offsets), 1);
        assert_reshapes(c, inputs_of(c, indices, LIST(c, size), list_of(c, 2, new_shape)),
                        reference(c, &indices, &size, 2, new_shape), list_of(c, 2, new_shape));
        test_context_free(c);
    }
}

static void a_row_outside_is_found_wherever_it_stands(void **state) {
    (void)state;
    static const int64_t outside[] = {-1, 1000, INT64_MIN, INT64_MAX};
    test_random random = {3};
    for (size_t row = 0; row < 200; row++) {
        td_context *c = random_context(&random);
        int64_t shape[] = {row % 3 ? 10 : (int64_t)1 << 50, 1000};
        td_tensor indices = random_indices(c, &random, 200, 2, shape);
        ((int64_t *)indices.data)[2 * row + 1] = outside[random_bits(&random) % TD_COUNT(outside)];
        td_values inputs = inputs_of(c, indices, list_of(c, 2, shape), LIST(c, -1));
        char place[32];
        (void)snprintf(place, sizeof place, "row %zu, axis 1", row);
        assert_op_fails(c, "sparse_reshape", &inputs, TD_INVALID_ARGUMENT, place);
        test_context_free(c);
    }
}

static void known_cases(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_tensor none = list_of(c, 0, NULL);
    assert_reshapes(c, inputs_of(c, INDICES(c, 2, 69999, 69999), LIST(c, 70000, 70000), LIST(c, 7, -1)),
                    INDICES(c, 2, 6, 699999999), LIST(c, 7, 700000000));
    assert_reshapes(c, inputs_of(c, LIST(c, INT64_MAX - 1), LIST(c, INT64_MAX), LIST(c, -1, 7)),
                    INDICES(c, 2, INT64_MAX / 7 - 1, 6), LIST(c, INT64_MAX / 7, 7));
    assert_reshapes(c, inputs_of(c, none, LIST(c, 0, 3), LIST(c, -1, 3)), as_rows(none, 2), LIST(c, 0, 3));
    assert_reshapes(c, inputs_of(c, none, LIST(c, 0, INT64_MAX, 9), LIST(c, INT64_MAX, 5, -1)),
                    as_rows(none, 3), LIST(c, INT64_MAX, 5, 0));
    td_tensor countless = rows_of_rank_0(c, 1000000000000);
    assert_reshapes(c, inputs_of(c, countless, none, none), countless, none);
    td_values inputs = inputs_of(c, countless, none, LIST(c, 1));
    assert_op_fails(c, "sparse_reshape", &inputs, TD_TOO_LARGE, "max_memory");
    test_context_free(c);
}

static void refuse(td_context *c, td_tensor indices, td_tensor shape, td_tensor new_shape, const char *text) {
    td_values inputs = inputs_of(c, indices, shape, new_shape);
    assert_op_fails(c, "sparse_reshape", &inputs, TD_INVALID_ARGUMENT, text);
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_tensor none = list_of(c, 0, NULL);
    td_tensor shape = LIST(c, 2, 3);
    refuse(c, none, LIST(c, 0, 3), LIST(c, -1, 0), "ambiguous");
    refuse(c, INDICES(c, 2, 0, 4), shape, LIST(c, 3, 2), "row 0, axis 1, value 4");
    refuse(c, INDICES(c, 2, 0, 0, -1, 0), shape, shape, "row 1, axis 0, value -1");
    refuse(c, INDICES(c, 2, 0, 0), LIST(c, 2, 0), LIST(c, 0), "row 0, axis 1, value 0");
    refuse(c, none, shape, LIST(c, 4, 2), "has 6 elements but new_shape [4,2] has 8");
    refuse(c, none, shape, LIST(c, 0, 3), "new_shape [0,3] has 0");
    refuse(c, none, shape, LIST(c, 4, -1), "does not divide the dense size, 6");
    refuse(c, none, shape, LIST(c, INT64_MAX, 2, -1), "does not divide");
    refuse(c, none, shape, LIST(c, -1, -1), "-1 on axes 0 and 1");
    refuse(c, none, shape, LIST(c, -2, -3), "negative dimension -2 on axis 0");
    refuse(c, none, LIST(c, 4294967296, 4294967296), LIST(c, -1),
           "of shape [4294967296,4294967296] does not fit");
    refuse(c, none, LIST(c, 0), LIST(c, 4294967296, 4294967296), "of new_shape");
    refuse(c, none, shape, list_of(c, 33, (int64_t[33]){0}), "new_shape has rank 33");
    test_context_free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_cases),
        cmocka_unit_test(offsets_beside_multiples_divide_exactly),
        cmocka_unit_test(a_row_outside_is_found_wherever_it_stands),
        cmocka_unit_test(random_inputs_match_the_reference),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
