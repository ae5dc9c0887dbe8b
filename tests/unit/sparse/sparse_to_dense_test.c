// Entries that are many for their shape are added in place. sparse_coalesce, which sorts them, is the
// reference.
#include "tensord/half.h"
#include "tests/unit/support/sparse.h"

#include <string.h>

// Floats are small whole numbers, whose sums are exact in any order.
static td_tensor summands(td_context *context, test_random *random, td_dtype dtype, int64_t count) {
    td_tensor values = random_tensor(context, random, dtype, 1, &count);
    for (size_t i = 0; td_dtype_in(dtype, TD_FLOATS) && i < values.count; i++) {
        double number = (double)random_between(random, -100, 100);
        if (dtype == TD_FLOAT64) {
            ((double *)values.data)[i] = number;
        } else if (dtype == TD_FLOAT32) {
            ((float *)values.data)[i] = (float)number;
        } else {
            ((uint16_t *)values.data)[i] =
                dtype == TD_FLOAT16 ? td_double_to_float16(number) : td_double_to_bfloat16(number);
        }
    }
    return values;
}

static void check_dense(td_context *context, td_tensor indices, td_tensor values, const int64_t *shape,
                        td_tensor fill) {
    make_sums_fit(context, &indices, &values);
    td_values inputs = sparse_inputs(context, indices, values, list_of(context, 2, shape));
    td_values merged = call_op(context, "sparse_coalesce", &inputs);
    const int64_t *rows = result_named(&merged, "indices").data;
    td_tensor sums = result_named(&merged, "values"), expected;
    size_t width = td_dtype_size(values.dtype);
    assert_true(td_tensor_new(context, values.dtype, 2, shape, &expected));
    for (size_t i = 0; i < expected.count; i++) {
        memcpy((char *)expected.data + i * width, fill.data, width);
    }
    for (size_t i = 0; i < sums.count; i++) {
        size_t place = (size_t)(rows[2 * i] * shape[1] + rows[2 * i + 1]);
        memcpy((char *)expected.data + place * width, (char *)sums.data + i * width, width);
    }
    add_tensor(context, &inputs, "default_value", fill);
    td_values results = call_op(context, "sparse_to_dense", &inputs);
    assert_result(&results, "y", expected);
}

static void crowded_entries_add_up_in_every_dtype(void **state) {
    (void)state;
    test_random random = {1};
    const int numeric_dtypes = __builtin_popcount(TD_NUMERIC);
    for (int round = 0; round < 10 * numeric_dtypes; round++) {
        td_context *context = random_context(&random);
        td_dtype dtype = (td_dtype)(round % numeric_dtypes);
        int64_t shape[] = {random_between(&random, 1, 200), random_between(&random, 1, 200)};
        int64_t count =
            round < numeric_dtypes ? random_between(&random, 70000, 300000) : shape[0] * shape[1] / 2 + 1;
        td_tensor fill = random_tensor(context, &random, dtype, 0, NULL);
        if (round / numeric_dtypes % 2 == 0) {
            memset(fill.data, 0, td_dtype_size(dtype));
        }
        check_dense(context, random_indices(context, &random, count, 2, shape),
                    summands(context, &random, dtype, count), shape, fill);
        test_context_free(context);
    }
}

static void a_lone_entry_keeps_its_bits(void **state) {
    td_context *c = *state;
    // -0, a signalling NaN, 0, the least denormal and infinity.
    static const uint32_t lone[] = {0x80000000, 0x7f800001, 0, 1, 0x7f800000};
    for (size_t i = 0; i < TD_COUNT(lone); i++) {
        td_tensor values =
            tensor_of(c, TD_FLOAT32, 1, (int64_t[]){3}, (uint32_t[]){0x3f800000, lone[i], 0xbf800000});
        check_dense(c, INDICES(c, 2, 0, 0, 1, 0, 0, 0), values, (int64_t[]){2, 2},
                    tensor_of(c, TD_FLOAT32, 0, NULL, &(float){7}));
    }
}

static void float64_values_add_in_their_order(void **state) {
    td_context *c = *state;
    test_random random = {2};
    int64_t count = 140000, shape[] = {3, 4};
    td_tensor values = summands(c, &random, TD_FLOAT64, count);
    for (size_t i = 0; i < values.count; i++) {
        ((double *)values.data)[i] /= 7;
    }
    check_dense(c, random_indices(c, &random, count, 2, shape), values, shape,
                tensor_of(c, TD_FLOAT64, 0, NULL, &(double){0}));
}

static void a_crowded_entry_outside_is_named(void **state) {
    td_context *c = *state;
    td_values inputs = sparse_inputs(c, INDICES(c, 2, 0, 0, 0, 2, 1, 1), LIST(c, 1, 2, 3), LIST(c, 2, 2));
    assert_op_fails(c, "sparse_to_dense", &inputs, TD_INVALID_ARGUMENT, "row 1, axis 1, value 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crowded_entries_add_up_in_every_dtype),
        context_test(a_lone_entry_keeps_its_bits),
        context_test(float64_values_add_in_their_order),
        context_test(a_crowded_entry_outside_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
