// reshape, squeeze, unsqueeze and some slices, which must not copy.
#include "tests/unit/layout/sampling.h"

static td_tensor assert_view(td_context *context, const char *op, const td_values *inputs, test_shape shape) {
    const td_tensor *x = &inputs->items[0].tensor;
    td_values results = call_op(context, op, inputs);
    td_tensor y = result_named(&results, "y");
    td_tensor expected = tensor_of(context, x->dtype, shape.rank, shape.sizes, x->data);
    assert_tensors_equal(&y, &expected);
    assert_ptr_equal(y.data, x->data);
    assert_ptr_equal(y.buffer, x->buffer);
    return y;
}

static void check_reshape(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    int64_t axes[TD_MAX_RANK] = {0}, given[TD_MAX_RANK];
    shuffle_axes(random, x.rank, axes, given);
    test_shape shape = {x.rank, {0}};
    for (int i = 0; i < x.rank; i++) {
        shape.sizes[i] = x.shape[axes[i]];
        given[i] = axes[i] == i && x.count > 0 ? 0 : shape.sizes[i];
    }
    if (x.rank > 0 && x.count > 0) {
        given[random_between(random, 0, x.rank - 1)] = -1;
    }
    add_tensor(context, inputs, "shape", list_of(context, x.rank, given));
    add_tensor(context, inputs, "allowzero", integer_of(context, x.count == 0));
    assert_view(context, "reshape", inputs, shape);
}

static void check_squeezes(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    int added = (int)random_between(random, 0, TD_MAX_RANK - x.rank);
    test_shape shape = {x.rank + added, {0}};
    int64_t axes[TD_MAX_RANK] = {0}, written[TD_MAX_RANK];
    shuffle_axes(random, shape.rank, axes, written);
    for (int i = 0; i < added; i++) {
        shape.sizes[axes[i]] = 1;
    }
    for (int axis = 0, next = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = shape.sizes[axis] ? 1 : x.shape[next++];
    }
    add_tensor(context, inputs, "axes", list_of(context, added, written));
    inputs->items[0].tensor = assert_view(context, "unsqueeze", inputs, shape);
    assert_view(context, "squeeze", inputs, shape_of(&x));
}

static void reshape_infers_and_copies_sizes(void **state) {
    (void)state;
    for_random_tensors(1, "x", check_reshape);
}

static void squeeze_undoes_unsqueeze(void **state) {
    (void)state;
    for_random_tensors(2, "x", check_squeezes);
}

static td_tensor rows_from(td_context *context, td_tensor x, int64_t first) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "starts", integer_of(context, first));
    add_tensor(context, &inputs, "ends", integer_of(context, INT64_MAX));
    add_tensor(context, &inputs, "axes", integer_of(context, 1));
    return call_op(context, "slice", &inputs).items->tensor;
}

static void slice_shares_a_stretch_of_half_or_more(void **state) {
    td_context *context = *state;
    td_tensor x = random_tensor(context, &(test_random){3}, TD_INT16, 3, (int64_t[]){1, 6, 5});
    td_tensor half = rows_from(context, x, 3);
    assert_ptr_equal(half.data, (int16_t *)x.data + 15);
    assert_ptr_equal(half.buffer, x.buffer);
    assert_ptr_not_equal(rows_from(context, x, 4).buffer, x.buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reshape_infers_and_copies_sizes),
        cmocka_unit_test(squeeze_undoes_unsqueeze),
        context_test(slice_shares_a_stretch_of_half_or_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
