#include "ops/index/nonzero.h"
#include "ops/kernels/unravel.h"
#include "tests/unit/support/shapes.h"

#include <math.h>
#include <string.h>

static td_values request(td_context *context, td_tensor x, td_dtype index_dtype) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    if (index_dtype != TD_INT32) {
        add_word(context, &inputs, "index_dtype", td_dtype_name(index_dtype));
    }
    return inputs;
}

static void assert_finds(td_context *context, td_tensor x, td_dtype index_dtype, int64_t count,
                         const int64_t *rows) {
    td_values inputs = request(context, x, index_dtype);
    td_values results = call_op(context, "argwhere", &inputs);
    td_tensor indices = result_named(&results, "indices");
    td_tensor expected = tensor_of(context, TD_INT64, 2, (const int64_t[]){count, x.rank}, rows);
    assert_true(td_tensor_convert(context, "rows", &expected, index_dtype, &expected));
    assert_tensors_equal(&indices, &expected);
}

typedef struct {
    td_tensor x;
    // Where the elements that are not zero were put, and what they are.
    int64_t count;
    int64_t *rows;
    char *values;
} planted;

// Such an element has a single bit set, so that every bit is seen to count. Float zeros have either sign.
static planted plant(td_context *context, test_random *random, int64_t most_elements) {
    test_shape shape = random_shape(random, most_elements);
    td_tensor x = random_tensor(context, random, random_dtype(random, TD_NUMERIC), shape.rank, shape.sizes);
    size_t width = td_dtype_size(x.dtype);
    planted made = {x, 0, td_allocate(context, x.count * (size_t)x.rank, sizeof(int64_t)),
                    td_allocate(context, x.count, width)};
    assert_true(made.rows && made.values);
    bool is_float = td_dtype_in(x.dtype, TD_FLOATS);
    uint64_t bits = x.dtype == TD_BOOL ? 1 : 8 * width - is_float;
    uint64_t per_mille = 0;
    for (size_t i = 0; i < x.count; i++) {
        if (i == 0 || random_bits(random) % 50000 == 0) {
            per_mille = (const uint64_t[]){0, 1, 20, 100, 500, 1000}[random_bits(random) % 6];
        }
        bool set = random_bits(random) % 1000 < per_mille;
        uint64_t value = (uint64_t)set << random_bits(random) % bits;
        value |= is_float ? (random_bits(random) & 1) << bits : 0;
        memcpy((char *)x.data + i * width, &value, width);
        if (set) {
            int64_t rest = (int64_t)i;
            for (int axis = x.rank - 1; axis >= 0; rest /= x.shape[axis--]) {
                made.rows[made.count * x.rank + axis] = rest % x.shape[axis];
            }
            memcpy(made.values + (size_t)made.count++ * width, &value, width);
        }
    }
    return made;
}

static void finds_what_was_planted(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 2000; round++) {
        td_context *context = random_context(&random);
        planted made = plant(context, &random, round % 40 ? 6000 : 500000);
        assert_finds(context, made.x, random_bits(&random) & 1 ? TD_INT32 : TD_INT64, made.count, made.rows);
        test_context_free(context);
    }
}

static void selects_what_was_planted(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 200; round++) {
        td_context *context = random_context(&random);
        planted made = plant(context, &random, round % 10 ? 6000 : 500000);
        td_tensor expected = tensor_of(context, made.x.dtype, 1, &made.count, made.values);
        td_tensor values = random_tensor(context, &random, made.x.dtype, 1, &made.count);
        td_nonzero found;
        assert_true(td_nonzero_find(context, &made.x, &found));
        assert_int_equal(found.count, made.count);
        assert_true(
            td_nonzero_select(context, &found, made.x.data, td_dtype_size(made.x.dtype), values.data));
        assert_tensors_equal(&values, &expected);
        test_context_free(context);
    }
}

// Words are decoded in whole groups of rows, which must stop short of the next piece's rows and of the end,
// whether a piece ends full, thins out or stops dead.
static void finds_a_dense_run_that_ends_anywhere(void **state) {
    (void)state;
    test_random random = {4};
    for (int round = 0; round < 150; round++) {
        td_context *context = random_context(&random);
        int64_t columns = random_between(&random, 1, 3000), size = (140000 / columns + 1) * columns;
        int64_t end = random_between(&random, 131072 - 200, 131072 + 200),
                gap = random_between(&random, 1, 9);
        int64_t begin = end - random_between(&random, 40000, 50000), count = 0;
        uint8_t *data = td_allocate_zeroed(context, (size_t)size, 1);
        int64_t *rows = td_allocate(context, (size_t)size, 3 * sizeof *rows);
        assert_true(data && rows);
        for (int64_t i = begin; i < size; i += i < end ? gap : 997) {
            data[i] = 1;
            memcpy(rows + 3 * count++, (const int64_t[]){i / columns, 0, i % columns}, 3 * sizeof *rows);
        }
        td_tensor x = tensor_of(context, TD_BOOL, 3, (const int64_t[]){size / columns, 1, columns}, data);
        assert_finds(context, x, round % 2 ? TD_INT32 : TD_INT64, count, rows);
        test_context_free(context);
    }
}

static void handles_rank_0_empty_axes_and_special_floats(void **state) {
    (void)state;
    td_context *context = test_context_new(true, 1);
    assert_finds(context, integer_of(context, 7), TD_INT32, 1, NULL);
    assert_finds(context, integer_of(context, 0), TD_INT32, 0, NULL);
    assert_finds(context, tensor_of(context, TD_FLOAT64, 3, (const int64_t[]){3, 0, 2}, NULL), TD_INT32, 0,
                 NULL);
    const float special[] = {-0.0F, NAN, 0.0F, 1e-45F, -INFINITY};
    assert_finds(context, tensor_of(context, TD_FLOAT32, 1, (const int64_t[]){5}, special), TD_INT32, 3,
                 (const int64_t[]){1, 3, 4});
    test_context_free(context);
}

static void refuses_an_index_dtype_that_cannot_serve(void **state) {
    (void)state;
    td_context *context = test_context_new(true, 1);
    const int64_t longest = (int64_t)INT32_MAX + 1;
    assert_finds(context, tensor_of(context, TD_BOOL, 2, (const int64_t[]){0, longest}, NULL), TD_INT32, 0,
                 NULL);
    td_tensor x = tensor_of(context, TD_BOOL, 2, (const int64_t[]){0, longest + 1}, NULL);
    assert_finds(context, x, TD_INT64, 0, NULL);
    td_values inputs = request(context, x, TD_INT32);
    assert_op_fails(context, "argwhere", &inputs, TD_INVALID_ARGUMENT, "size 2147483649, too long for int32");
    inputs = request(context, x, TD_FLOAT32);
    assert_op_fails(context, "argwhere", &inputs, TD_INVALID_ARGUMENT, "index_dtype");
    test_context_free(context);
}

static void divides_over_the_whole_64_bit_range(void **state) {
    (void)state;
    test_random random = {3};
    for (int round = 0; round < 100000; round++) {
        uint64_t value = random_bits(&random) >> round % 64, number = random_bits(&random) >> round / 64 % 64;
        td_divisor divisor = td_divisor_of(TD_MAX(value, 1));
        assert_int_equal(td_divide(number, &divisor), number / divisor.value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_was_planted),
        cmocka_unit_test(selects_what_was_planted),
        cmocka_unit_test(finds_a_dense_run_that_ends_anywhere),
        cmocka_unit_test(handles_rank_0_empty_axes_and_special_floats),
        cmocka_unit_test(refuses_an_index_dtype_that_cannot_serve),
        cmocka_unit_test(divides_over_the_whole_64_bit_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
