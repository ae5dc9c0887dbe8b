#include "tests/unit/support/sparse.h"

#include <string.h>

typedef struct {
    bool in_bounds, sorted, unique;
    int64_t first_invalid;
} report;

static void assert_report(td_context *c, td_tensor indices, td_tensor shape, report expected) {
    td_values inputs = sparse_inputs(c, indices, LEFT_OUT, shape);
    td_values results = call_op(c, "sparse_validate", &inputs);
    bool valid = expected.in_bounds && expected.sorted && expected.unique;
    assert_result(&results, "valid", tensor_of(c, TD_BOOL, 0, NULL, &valid));
    assert_result(&results, "in_bounds", tensor_of(c, TD_BOOL, 0, NULL, &expected.in_bounds));
    assert_result(&results, "sorted", tensor_of(c, TD_BOOL, 0, NULL, &expected.sorted));
    assert_result(&results, "unique", tensor_of(c, TD_BOOL, 0, NULL, &expected.unique));
    assert_result(&results, "first_invalid", integer_of(c, expected.first_invalid));
}

static report reference(td_context *c, const td_tensor *indices, const int64_t *shape) {
    report expected = {true, true, true, -1};
    int64_t rank = indices->shape[1];
    const int64_t *sorted = take_rows(c, indices, sorted_order(c, indices)).data;
    for (int64_t i = 0; i < indices->shape[0]; i++) {
        const int64_t *row = (const int64_t *)indices->data + i * rank;
        for (int axis = 0; axis < rank; axis++) {
            expected.in_bounds &= row[axis] >= 0 && row[axis] < shape[axis];
        }
        int order = i > 0 ? compare_rows(row, row - rank, rank) : 1;
        expected.sorted &= order >= 0;
        expected.unique &= i == 0 || compare_rows(sorted + i * rank, sorted + (i - 1) * rank, rank) != 0;
        if (expected.first_invalid < 0 && (!expected.in_bounds || order <= 0)) {
            expected.first_invalid = i;
        }
    }
    return expected;
}

// Copies a row near or far, or changes a coordinate to a value within the shape or just outside.
static void damage(test_random *random, const td_tensor *indices, const int64_t *shape) {
    int64_t rank = indices->shape[1];
    int64_t *rows = indices->data;
    int64_t row = random_between(random, 1, indices->shape[0] - 1);
    int64_t axis = random_between(random, 0, rank - 1);
    if (random_bits(random) & 1) {
        int64_t source = random_bits(random) & 1 ? row - 1 : random_between(random, 0, row - 1);
        memcpy(rows + row * rank, rows + source * rank, (size_t)rank * sizeof *rows);
    } else {
        int64_t choices[] = {-1, shape[axis], shape[axis] / 2};
        rows[row * rank + axis] = choices[random_bits(random) % TD_COUNT(choices)];
    }
}

static void random_inputs_match_the_reference(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1200; round++) {
        td_context *c = random_context(&random);
        int rank = (int)random_between(&random, 0, 7);
        int64_t shape[7] = {0};
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = random_between(&random, 1, INT64_MAX >> random_between(&random, 0, 62));
        }
        int64_t count = random_between(&random, 0, 300) + (round % 150 ? 0 : 90000);
        td_tensor indices = random_indices(c, &random, count, rank, shape);
        indices = take_rows(c, &indices, sorted_order(c, &indices));
        for (int64_t left = rank > 0 && count > 1 ? random_between(&random, 0, 3) : 0; left > 0; left--) {
            damage(&random, &indices, shape);
        }
        assert_report(c, indices, list_of(c, rank, shape), reference(c, &indices, shape));
        test_context_free(c);
    }
}

static td_tensor as_uint64(td_tensor tensor) {
    tensor.dtype = TD_UINT64;
    return tensor;
}

static void known_cases(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 2);
    td_tensor none = list_of(c, 0, NULL);
    td_tensor nine = LIST(c, 9);
    assert_report(c, none, LIST(c, 0, 3), (report){true, true, true, -1});
    assert_report(c, LIST(c, 1, 2, 1), nine, (report){true, false, false, 2});
    assert_report(c, rows_of_rank_0(c, 1000000000000), none, (report){true, true, false, 1});
    assert_report(c, tensor_of(c, TD_INT8, 1, (int64_t[]){2}, (int8_t[]){-1, 2}), nine,
                  (report){false, true, true, 0});
    assert_report(c, as_uint64(LIST(c, 1, 2, 2)), nine, (report){true, true, false, 2});
    assert_report(c, as_uint64(LIST(c, 1, INT64_MIN, -1)), nine, (report){false, true, true, 1});
    assert_report(c, as_uint64(LIST(c, 2, 1, -1, 3, -1)), nine, (report){false, false, false, 1});
    test_context_free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_cases),
        cmocka_unit_test(random_inputs_match_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
