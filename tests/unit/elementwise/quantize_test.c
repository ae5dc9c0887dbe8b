// quantize_linear and dequantize_linear at every granularity, against a loop over the elements.
#include "ops/core/axes.h"
#include "tests/unit/elementwise/expected.h"

typedef enum { PER_TENSOR, PER_AXIS, BLOCKED } granularity;

typedef struct {
    granularity kind;
    int axis;
    size_t block_size;
    td_tensor x, scale, zero_point;
} sample;

static sample random_sample(td_context *context, test_random *random, td_dtype x, td_dtype scale,
                            td_dtype integers) {
    int rank = (int)random_between(random, 1, 3);
    int64_t shape[3];
    for (int i = 0; i < rank; i++) {
        shape[i] = random_between(random, 0, rank == 1 ? 3000 : 24);
    }
    sample made = {.kind = (granularity)random_between(random, PER_TENSOR, BLOCKED)};
    made.axis = (int)random_between(random, 0, rank - 1);
    made.x = random_numbers(context, random, x, rank, shape);
    if (made.kind == BLOCKED) {
        made.block_size = (size_t)random_between(random, 1, 9);
        shape[made.axis] = (int64_t)td_piece_count((size_t)shape[made.axis], made.block_size);
    }
    int scale_rank = made.kind == BLOCKED ? rank : made.kind == PER_AXIS;
    const int64_t *scale_shape = made.kind == BLOCKED ? shape : &shape[made.axis];
    made.zero_point = random_tensor(context, random, integers, scale_rank, scale_shape);
    made.scale = random_tensor(context, random, scale, scale_rank, scale_shape);
    for (size_t at = 0; at < made.scale.count; at++) {
        set_float(&made.scale, at,
                  ldexp((double)random_between(random, -9, 9), (int)random_between(random, -14, -3)));
    }
    return made;
}

static size_t scale_index(const sample *given, size_t at) {
    td_around around = td_around_axis(&given->x, given->axis);
    size_t row = at / around.inner, place = row % around.length;
    if (given->kind != BLOCKED) {
        return given->kind == PER_AXIS ? place : 0;
    }
    size_t block = row / around.length * (size_t)given->scale.shape[given->axis] + place / given->block_size;
    return block * around.inner + at % around.inner;
}

static td_tensor result_of(td_context *context, const char *op, const sample *given) {
    const td_parameter *parameters = td_op_find(op)->parameters;
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", given->x);
    add_tensor(context, &inputs, parameters[1].name, given->scale);
    add_tensor(context, &inputs, parameters[2].name, given->zero_point);
    add_tensor(context, &inputs, "axis", integer_of(context, given->axis - given->x.rank));
    add_tensor(context, &inputs, "block_size", integer_of(context, (int64_t)given->block_size));
    td_tensor y = result_in_both_builds(context, op, &inputs);
    assert_int_equal(y.rank, given->x.rank);
    assert_memory_equal(y.shape, given->x.shape, (size_t)y.rank * sizeof *y.shape);
    return y;
}

static double rounded_to(td_dtype dtype, double value) {
    double room = 0;
    td_tensor rounded = {.dtype = dtype, .data = &room};
    set_float(&rounded, 0, value);
    return (double)number_at(&rounded, 0);
}

static long double quantized(const sample *given, size_t at) {
    td_dtype precision = given->scale.dtype, dtype = given->zero_point.dtype;
    size_t which = scale_index(given, at);
    double x = rounded_to(precision, (double)number_at(&given->x, at));
    double quotient = rounded_to(precision, x / (double)number_at(&given->scale, which));
    long double most = td_dtype_greatest(dtype), least = td_dtype_in(dtype, TD_SIGNED) ? -most - 1 : 0;
    long double y = nearbyint(quotient) + number_at(&given->zero_point, which);
    return isnan(y) ? 0 : fminl(fmaxl(y, least), most);
}

// A float64 holds all their values.
#define UP_TO_32_BITS (TD_INTEGERS & ~TD_SET(TD_INT64) & ~TD_SET(TD_UINT64))

static void quantizing_matches_a_plain_loop(void **state) {
    test_random random = {1};
    for (int round = 0; round < 500; round++) {
        td_scope scope = td_scope_open(*state);
        td_dtype x = random_dtype(&random, TD_FLOATS | TD_SET(TD_INT32));
        td_dtype scale = round % 2 ? TD_FLOAT32 : random_dtype(&random, TD_FLOATS);
        sample given = random_sample(*state, &random, x, scale, random_dtype(&random, UP_TO_32_BITS));
        td_tensor y = result_of(*state, "quantize_linear", &given);
        assert_int_equal(y.dtype, given.zero_point.dtype);
        for (size_t at = 0; at < y.count; at++) {
            assert_number("quantize_linear", &y, at, quantized(&given, at), 0);
        }
        td_scope_close(*state, scope);
    }
}

static void dequantizing_matches_a_plain_loop(void **state) {
    test_random random = {2};
    for (int round = 0; round < 500; round++) {
        td_scope scope = td_scope_open(*state);
        td_dtype integers = random_dtype(&random, UP_TO_32_BITS);
        sample given = random_sample(*state, &random, integers, random_dtype(&random, TD_FLOATS), integers);
        td_tensor y = result_of(*state, "dequantize_linear", &given);
        assert_int_equal(y.dtype, given.scale.dtype);
        for (size_t at = 0; at < y.count; at++) {
            size_t which = scale_index(&given, at);
            long double steps = number_at(&given.x, at) - number_at(&given.zero_point, which);
            assert_number("dequantize_linear", &y, at, steps * number_at(&given.scale, which), 0.5);
        }
        td_scope_close(*state, scope);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(quantizing_matches_a_plain_loop),
                                       context_test(dequantizing_matches_a_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
