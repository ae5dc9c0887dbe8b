#include "tests/unit/support/sparse.h"

typedef enum { UNIFORM, SORTED, REVERSED, SKEWED, FEW_DISTINCT, OUTLIER, PATTERN_COUNT } pattern;

static td_tensor rearranged(td_context *context, const td_tensor *indices, pattern kind) {
    size_t count = (size_t)indices->shape[0];
    size_t *order = sorted_order(context, indices);
    for (size_t i = 0; kind == REVERSED && i < count / 2; i++) {
        size_t row = order[i];
        order[i] = order[count - 1 - i];
        order[count - 1 - i] = row;
    }
    return take_rows(context, indices, order);
}

static td_tensor patterned(td_context *context, test_random *random, pattern kind, int64_t count, int rank,
                           const int64_t *shape) {
    td_tensor indices = random_indices(context, random, count, rank, shape);
    int64_t *coordinates = indices.data;
    for (size_t i = 0; i < indices.count; i++) {
        size_t row = i / (size_t)rank;
        if (kind == SKEWED) {
            coordinates[i] >>= random_between(random, 0, 63);
        } else if (kind == FEW_DISTINCT) {
            coordinates[i] = coordinates[(row % 7 == 1 ? (size_t)rank : 0) + i % (size_t)rank];
        } else if (kind == OUTLIER && row != (size_t)count / 2) {
            coordinates[i] %= 300;
        }
    }
    return kind == SORTED || kind == REVERSED ? rearranged(context, &indices, kind) : indices;
}

static void check_sort(td_context *context, td_tensor indices, td_tensor values, td_tensor shape) {
    size_t *order = sorted_order(context, &indices);
    td_tensor expected_indices = take_rows(context, &indices, order);
    td_tensor expected_values = values.data ? take_rows(context, &values, order) : LEFT_OUT;
    td_values inputs = sparse_inputs(context, indices, values, shape);
    td_values results = call_op(context, "sparse_sort", &inputs);
    assert_result(&results, "indices", expected_indices);
    assert_result(&results, "values", expected_values);
    assert_result(&results, "shape", shape);
}

static void check_random_case(test_random *random, pattern kind, int64_t count, int rank, int most_bits) {
    td_context *context = random_context(random);
    int64_t shape[TD_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = random_between(random, 1, INT64_MAX >> (63 - random_between(random, 1, most_bits)));
    }
    td_tensor indices = patterned(context, random, kind, count, rank, shape);
    td_tensor values = random_tensor(context, random, random_dtype(random, TD_NUMERIC), 1, &count);
    bool has_shape = random_bits(random) % 3 != 0;
    uint64_t offset = has_shape ? 0 : random_bits(random);
    for (size_t i = 0; i < indices.count; i++) {
        ((uint64_t *)indices.data)[i] += offset;
    }
    check_sort(context, indices, random_bits(random) % 5 ? values : LEFT_OUT,
               has_shape ? list_of(context, rank, shape) : LEFT_OUT);
    test_context_free(context);
}

static void small_inputs_match_the_reference(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1500; round++) {
        int64_t count = random_between(&random, 0, 1 << random_between(&random, 0, 13));
        int rank = (int)random_between(&random, 0, round % 25 ? 6 : TD_MAX_RANK);
        check_random_case(&random, round % PATTERN_COUNT, count, rank, (int)random_between(&random, 1, 63));
    }
}

static void inputs_that_split_match_the_reference(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 3 * PATTERN_COUNT; round++) {
        check_random_case(&random, round % PATTERN_COUNT, random_between(&random, 160000, 200000),
                          1 + round / PATTERN_COUNT, round % 4 ? 24 : 63);
    }
}

// Each far row leaves all the others in one bucket of one more partition.
static void nested_large_buckets_are_sorted(void **state) {
    (void)state;
    test_random random = {3};
    td_context *context = random_context(&random);
    int64_t count = 140000;
    td_tensor indices = random_indices(context, &random, count, 1, (int64_t[]){50});
    for (int bit = 10; bit < 56; bit += 9) {
        ((int64_t *)indices.data)[bit] = (int64_t)1 << bit;
    }
    check_sort(context, indices, random_tensor(context, &random, TD_INT16, 1, &count), LEFT_OUT);
    test_context_free(context);
}

// Buckets for the stack with and without a spare half, for the runs' memory, and for another partition.
static void buckets_of_every_size_are_sorted(void **state) {
    (void)state;
    static const int64_t sizes[] = {8192, 8193, 0, 16384, 16385, 1, 65535, 65536, 30008};
    test_random random = {7};
    for (int round = 0; round < 4; round++) {
        td_context *context = random_context(&random);
        int rank = 1 + round % 2;
        int64_t count = 0;
        for (size_t bucket = 0; bucket < TD_COUNT(sizes); bucket++) {
            count += sizes[bucket];
        }
        int64_t spread = round < 2 ? 1 << 20 : 1;
        td_tensor indices = random_indices(context, &random, count, rank, (int64_t[]){spread, spread});
        int64_t *first = indices.data;
        for (size_t bucket = 0, row = 0; bucket < TD_COUNT(sizes); bucket++) {
            for (int64_t i = 0; i < sizes[bucket]; i++, row++) {
                // The factor is coprime to the count, so it mixes the buckets.
                first[row * 104729 % (size_t)count * (size_t)rank] += (int64_t)bucket << 20;
            }
        }
        check_sort(context, indices, random_tensor(context, &random, TD_INT16, 1, &count), LEFT_OUT);
        test_context_free(context);
    }
}

// From no duplicates to runs that span several pieces.
static void reversed_rows_keep_the_order_of_duplicates(void **state) {
    (void)state;
    static const int64_t lengths[] = {2, 3, 40, 100000, INT64_MAX};
    test_random random = {8};
    for (size_t round = 0; round < TD_COUNT(lengths); round++) {
        td_context *context = random_context(&random);
        int64_t count = 140000;
        int64_t shape[] = {1, 1, lengths[round], 1};
        check_sort(context, patterned(context, &random, REVERSED, count, 4, shape),
                   random_tensor(context, &random, round % 2 ? TD_INT32 : TD_INT64, 1, &count),
                   list_of(context, 4, shape));
        test_context_free(context);
    }
}

// Around these widths the value leaves the item, and then the key outgrows a word.
static void every_key_width_sorts_with_every_value_size(void **state) {
    (void)state;
    static const td_dtype dtypes[] = {TD_UINT8, TD_FLOAT16, TD_FLOAT32, TD_FLOAT64};
    test_random random = {4};
    int64_t count = 2500;
    for (int round = 0; round < 4 * 70; round++) {
        td_context *context = random_context(&random);
        int bits = 1 + round / 4;
        int64_t shape[] = {(int64_t)1 << bits / 2, (int64_t)1 << (bits - bits / 2)};
        check_sort(context, random_indices(context, &random, count, 2, shape),
                   random_tensor(context, &random, dtypes[round % 4], 1, &count), list_of(context, 2, shape));
        test_context_free(context);
    }
}

static void assert_values(td_context *context, td_values inputs, td_tensor expected) {
    td_values results = call_op(context, "sparse_sort", &inputs);
    assert_result(&results, "values", expected);
}

static void known_cases(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    assert_values(c,
                  sparse_inputs(c, INDICES(c, 3, 3, 4, 5, 1, 2, 3, 2, 3, 4), LIST(c, 10, 11, 12), LEFT_OUT),
                  LIST(c, 11, 12, 10));
    assert_values(
        c,
        sparse_inputs(c, INDICES(c, 2, 4294967295, 0, 0, 1), LIST(c, 1, 2), LIST(c, 4294967296, 4294967296)),
        LIST(c, 2, 1));
    assert_values(c, sparse_inputs(c, LIST(c, INT64_MAX, -1, INT64_MIN, 0), LIST(c, 1, 2, 3, 4), LEFT_OUT),
                  LIST(c, 3, 2, 4, 1));
    int64_t counting[100];
    for (int i = 0; i < 100; i++) {
        counting[i] = i;
    }
    td_tensor values = list_of(c, 100, counting);
    assert_values(c, sparse_inputs(c, list_of(c, 100, (int64_t[100]){0}), values, LEFT_OUT), values);
    test_context_free(c);
}

static void sorted_input_is_not_copied(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 2);
    td_tensor cases[] = {INDICES(c, 2, 0, 5, 0, 5, 1, 0), rows_of_rank_0(c, 1000000000000)};
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_values inputs = sparse_inputs(c, cases[i], LEFT_OUT, LEFT_OUT);
        td_values results = call_op(c, "sparse_sort", &inputs);
        assert_ptr_equal(result_named(&results, "indices").data, cases[i].data);
        assert_result(&results, "indices", cases[i]);
    }
    test_context_free(c);
}

static void the_first_row_outside_is_named_on_every_path(void **state) {
    (void)state;
    test_random random = {5};
    for (int round = 0; round < 12; round++) {
        td_context *c = random_context(&random);
        int64_t shape[] = {1000, round & 1 ? 1000 : INT64_MAX};
        td_tensor indices = patterned(c, &random, (pattern)(round / 4), 70000, 2, shape);
        int64_t *coordinates = indices.data;
        coordinates[(size_t)2 * 66001] = round & 2 ? 1000 : INT64_MIN;
        coordinates[(size_t)2 * 69999 + 1] = -1;
        td_values inputs = sparse_inputs(c, indices, LEFT_OUT, list_of(c, 2, shape));
        assert_op_fails(c, "sparse_sort", &inputs, TD_INVALID_ARGUMENT, "row 66001, axis 0, value ");
        test_context_free(c);
    }
}

static void a_row_outside_is_found_where_the_order_is_reversed(void **state) {
    td_context *c = *state;
    td_values inputs = sparse_inputs(c, LIST(c, 2, 1, 0, -1), LEFT_OUT, LIST(c, 3));
    assert_op_fails(c, "sparse_sort", &inputs, TD_INVALID_ARGUMENT, "row 3, axis 0, value -1");
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    test_random random = {6};
    td_context *c = test_context_new(true, 2);
    int64_t count = 140000;
    td_tensor indices = patterned(c, &random, OUTLIER, count, 2, (int64_t[]){INT64_MAX, 1000});
    td_values inputs = sparse_inputs(c, indices, random_tensor(c, &random, TD_INT32, 1, &count), LEFT_OUT);
    td_values results = {0};
    size_t failures = 0;
    for (;; failures++) {
        td_scope scope = td_scope_open(c);
        test_host_of(c)->fail_at = test_host_of(c)->allocations + failures + 1;
        if (td_op_call(c, td_op_find("sparse_sort"), &inputs, &results)) {
            break;
        }
        assert_error(c, TD_OVERLOADED, "allocation");
        td_scope_discard(c, scope);
    }
    assert_true(failures > 8);
    test_host_of(c)->fail_at = 0;
    assert_result(&results, "indices", take_rows(c, &indices, sorted_order(c, &indices)));
    test_context_free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_cases),
        cmocka_unit_test(small_inputs_match_the_reference),
        cmocka_unit_test(inputs_that_split_match_the_reference),
        cmocka_unit_test(nested_large_buckets_are_sorted),
        cmocka_unit_test(buckets_of_every_size_are_sorted),
        cmocka_unit_test(reversed_rows_keep_the_order_of_duplicates),
        cmocka_unit_test(every_key_width_sorts_with_every_value_size),
        cmocka_unit_test(sorted_input_is_not_copied),
        cmocka_unit_test(the_first_row_outside_is_named_on_every_path),
        context_test(a_row_outside_is_found_where_the_order_is_reversed),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
