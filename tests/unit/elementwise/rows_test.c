// What a row can say beyond the built-in ops' needs: attributes, a series, vectors and a cast of the result.
#include "ops/elementwise/chain.h"
#include "ops/elementwise/rows.h"
#include "tests/unit/support/numbers.h"

static bool cast_to_uint8(td_context *context, const td_argument *arguments, td_map *map) {
    (void)context, (void)arguments;
    map->cast_to = TD_UINT8;
    return true;
}

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(test_ramp, 1, SAME, (ON_FLOATS(a < 0 ? a * attributes.values[0] : a + attributes.values[1])), NULL,  \
        .parameters = TD_PARAMETERS(OPERAND("x", TD_FLOATS, ""),                                             \
                                    TD_PARAMETER("slope", TD_REAL, "", .fallback = "0.25"),                  \
                                    TD_PARAMETER("step", TD_BOOLEAN, "", .fallback = "true")), GIVES(""))    \
    ROW(test_largest, 2, SAME, (ON_INTEGERS(TD_MAX(a, b))), NULL, GIVES(""),                                 \
        .parameters = TD_PARAMETERS(TD_PARAMETER("x", TD_TENSORS, "", .typing = TD_SHARED_DTYPE)))           \
    ROW(test_vectors, 2, SAME, (ON_VECTORS(a - b)), NULL, TAKES_A_AND_B(TD_FLOATS, "", ""), GIVES(""))       \
    ROW(test_quantize, 1, SAME, (ON_FLOATS(a * 64)), cast_to_uint8, TAKES_X(TD_FLOATS, ""), GIVES(""))
// clang-format on

#define FAMILY_BUILDS(loops) loops##_portable, loops##_portable, loops##_portable
DEFINE_FAMILY(test_family, "Test", OPS)

// Some of these are computed at once, and the others in blocks.
static const int64_t counts[] = {1, 3, 64, 256, 257, 3001};

static td_tensor call(td_context *context, const td_op *op, const td_values *inputs) {
    td_values results = {0};
    if (!td_op_call(context, op, inputs, &results)) {
        fail_msg("%s", context->error.message);
    }
    return result_named(&results, "y");
}

static void loops_see_the_attributes(void **state) {
    test_random random = {1};
    for (size_t round = 0; round < 8 * TD_COUNT(counts); round++) {
        td_values inputs = {0};
        td_tensor x =
            random_numbers(*state, &random, random_dtype(&random, TD_FLOATS), 1, &counts[round / 8]);
        add_tensor(*state, &inputs, "x", x);
        td_tensor y = call(*state, &td_op_test_ramp, &inputs);
        for (size_t at = 0; at < x.count; at++) {
            long double given = number_at(&x, at);
            assert_near(&y, at, given < 0 ? given / 4 : given + 1, 0.5);
        }
    }
}

static void a_series_is_folded_and_broadcast(void **state) {
    static const char *const names[] = {"x0", "x1", "x2", "x3", "x4",  "x5",
                                        "x6", "x7", "x8", "x9", "x10", "x11"};
    test_random random = {2};
    for (size_t round = 0; round < 100; round++) {
        td_values inputs = {0};
        td_dtype dtype = random_dtype(&random, TD_INTEGERS);
        int64_t count = counts[round % TD_COUNT(counts)];
        size_t length = (size_t)random_between(&random, 1, TD_COUNT(names)), largest_count = 1;
        for (size_t i = 0; i < length; i++) {
            td_tensor x = random_tensor(*state, &random, dtype, (int)random_between(&random, 0, 1), &count);
            add_tensor(*state, &inputs, names[i], x);
            largest_count = TD_MAX(largest_count, x.count);
        }
        td_tensor y = call(*state, &td_op_test_largest, &inputs);
        assert_int_equal(y.count, largest_count);
        for (size_t at = 0; at < y.count; at++) {
            long double largest = -INFINITY;
            for (size_t i = 0; i < length; i++) {
                largest =
                    fmaxl(largest, number_at(&inputs.items[i].tensor, at % inputs.items[i].tensor.count));
            }
            assert_true(number_at(&y, at) == largest);
        }
    }
}

static void vector_loops_reach_every_element(void **state) {
    test_random random = {3};
    for (int64_t count = 1; count < 80; count++) {
        td_values inputs = {0};
        td_dtype dtype = random_dtype(&random, TD_FLOATS);
        add_tensor(*state, &inputs, "a", random_numbers(*state, &random, dtype, 1, &count));
        add_tensor(*state, &inputs, "b", random_numbers(*state, &random, dtype, 1, &count));
        td_tensor y = call(*state, &td_op_test_vectors, &inputs);
        for (size_t at = 0; at < (size_t)count; at++) {
            assert_near(&y, at,
                        number_at(&inputs.items[0].tensor, at) - number_at(&inputs.items[1].tensor, at), 0.5);
        }
    }
}

static void the_result_can_be_cast(void **state) {
    test_random random = {4};
    for (size_t round = 0; round < TD_COUNT(counts); round++) {
        td_values inputs = {0};
        td_tensor x = random_numbers(*state, &random, TD_FLOAT32, 1, &counts[round]);
        add_tensor(*state, &inputs, "x", x);
        td_tensor y = call(*state, &td_op_test_quantize, &inputs);
        assert_int_equal(y.dtype, TD_UINT8);
        for (size_t at = 0; at < x.count; at++) {
            assert_true(number_at(&y, at) == truncl(fminl(fmaxl(number_at(&x, at) * 64, 0), 255)));
        }
    }
}

static void a_dtype_without_a_loop_is_an_error(void **state) {
    td_context *context = *state;
    td_values inputs = {0}, results = {0};
    td_tensor x = tensor_of(context, TD_FLOAT64, 0, NULL, &(double){1});
    add_tensor(context, &inputs, "x0", x);
    add_tensor(context, &inputs, "x1", x);
    assert_false(td_op_call(context, &td_op_test_largest, &inputs, &results));
    assert_error(context, TD_INTERNAL, "there is no loop for float64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(loops_see_the_attributes),           context_test(a_series_is_folded_and_broadcast),
        context_test(vector_loops_reach_every_element),   context_test(the_result_can_be_cast),
        context_test(a_dtype_without_a_loop_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
