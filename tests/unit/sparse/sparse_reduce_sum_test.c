// sparse_reduce_sum against adding the entries one by one.
#include "tests/unit/support/numbers.h"

#define RANK 3
#define LONGEST 7

static void check(test_random *random, int64_t entries, unsigned reduced) {
    td_context *context = random_context(random);
    int64_t shape[RANK], kept[RANK], axes[RANK];
    int axis_count = 0;
    for (int axis = 0; axis < RANK; axis++) {
        shape[axis] = random_between(random, 1, LONGEST);
        kept[axis] = reduced == 0 || reduced >> axis & 1 ? 1 : shape[axis];
        axes[axis_count] = axis;
        axis_count += (int)(reduced >> axis & 1);
    }
    td_tensor indices = random_tensor(context, random, TD_INT64, 2, (int64_t[]){entries, RANK});
    td_tensor values = random_numbers(context, random, random_dtype(random, TD_NUMERIC), 1, &entries);
    bool widens = td_dtype_in(values.dtype, TD_WHOLE) && td_dtype_size(values.dtype) < 4;
    shrink_integers(&values, widens ? 1 : values.count);
    long double sums[LONGEST * LONGEST * LONGEST] = {0};
    for (size_t entry = 0; entry < values.count; entry++) {
        int64_t *row = (int64_t *)indices.data + entry * RANK, offset = 0;
        for (int axis = 0; axis < RANK; axis++) {
            row[axis] = random_between(random, 0, shape[axis] - 1);
            offset = offset * kept[axis] + row[axis] % kept[axis];
        }
        sums[offset] += number_at(&values, entry);
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "indices", indices);
    add_tensor(context, &inputs, "values", values);
    add_tensor(context, &inputs, "shape", list_of(context, RANK, shape));
    add_tensor(context, &inputs, "axes", list_of(context, axis_count, axes));
    add_tensor(context, &inputs, "keepdims", integer_of(context, 1));
    td_tensor y = result_in_both_builds(context, "sparse_reduce_sum", &inputs);
    assert_int_equal(y.dtype, widens ? TD_INT64 : values.dtype);
    assert_memory_equal(y.shape, kept, sizeof kept);
    for (size_t at = 0; at < y.count; at++) {
        assert_near(&y, at, sums[at], td_dtype_in(y.dtype, TD_FLOATS) ? 0.5 : 0);
    }
    test_context_free(context);
}

static void every_set_of_axes(void **state) {
    (void)state;
    test_random random = {1};
    for (unsigned round = 0; round < 300; round++) {
        check(&random, round < 8 ? 70000 : (round - 8) / 4, round % 8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_set_of_axes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
