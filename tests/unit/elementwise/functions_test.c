// The ops of one operand, against the C library in long double.
#include "tests/unit/elementwise/expected.h"

#include <float.h>

static long double negated(long double x) {
    return -x;
}

static long double sign_of(long double x) {
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static long double relu(long double x) {
    return x < 0 ? 0 : x;
}

static long double leaky_relu(long double x) {
    return x < 0 ? x * 0.01L : x;
}

static long double reciprocal(long double x) {
    return 1 / x;
}

static long double softplus(long double x) {
    return x > 100 ? x : log1pl(expl(x));
}

static long double is_nan(long double x) {
    return isnan(x) != 0;
}

static long double is_inf(long double x) {
    return isinf(x) != 0;
}

static long double inverted(long double x) {
    return -1 - x;
}

typedef struct {
    const char *op;
    long double (*reference)(long double);
    // The largest error in float32.
    double ulps;
} function;

static const function functions[] = {{"abs", fabsl, 0},           {"neg", negated, 0},
                                     {"sign", sign_of, 0},        {"relu", relu, 0},
                                     {"floor", floorl, 0},        {"ceil", ceill, 0},
                                     {"round", nearbyintl, 0},    {"is_nan", is_nan, 0},
                                     {"is_inf", is_inf, 0},       {"leaky_relu", leaky_relu, 1},
                                     {"sqrt", sqrtl, 0.5},        {"reciprocal", reciprocal, 0.5},
                                     {"exp", expl, 1.5},          {"log", logl, 1},
                                     {"log1p", log1pl, 1.5},      {"softplus", softplus, 2.5},
                                     {"sin", sinl, 3.5},          {"cos", cosl, 3.5},
                                     {"tan", tanl, 3.5},          {"asin", asinl, 3.5},
                                     {"acos", acosl, 3.5},        {"atan", atanl, 3.5},
                                     {"tanh", tanhl, 7},          {"erf", erfl, 6},
                                     {"bitwise_not", inverted, 0}};

static void check(td_context *context, const function *tested, td_tensor x) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    td_tensor y = result_in_both_builds(context, tested->op, &inputs);
    assert_int_equal(y.rank, x.rank);
    assert_int_equal(y.count, x.count);
    double ulps =
        x.dtype == TD_FLOAT32 || tested->reference == softplus ? tested->ulps : fmin(tested->ulps, 1);
    for (size_t at = 0; at < x.count; at++) {
        assert_number(tested->op, &y, at, tested->reference(number_at(&x, at)), ulps);
    }
}

static td_tensor edge_values(td_context *context, td_dtype dtype) {
    static const double edges[] = {
        0,   0.5,   1,   1.5,     2.5,     0x1p23 - 0.5, 0x1p23 + 1,   0x1p52 - 0.5, 0x1p52 + 1, 88.7,
        103, 709.7, 745, FLT_MAX, DBL_MAX, FLT_TRUE_MIN, DBL_TRUE_MIN, INFINITY,     NAN};
    td_tensor x;
    assert_true(td_tensor_new(context, dtype, 1, (const int64_t[]){2 * TD_COUNT(edges)}, &x));
    for (size_t at = 0; at < x.count; at++) {
        set_float(&x, at, at % 2 ? -edges[at / 2] : edges[at / 2]);
    }
    return x;
}

static void check_dtype(td_context *context, test_random *random, const function *tested, td_dtype dtype) {
    td_scope scope = td_scope_open(context);
    check(context, tested, random_tensor(context, random, dtype, 0, NULL));
    check(context, tested, random_tensor(context, random, dtype, 2, (const int64_t[]){3, 0}));
    check(context, tested, random_tensor(context, random, dtype, 1, (const int64_t[]){3001}));
    if (td_dtype_in(dtype, TD_FLOATS)) {
        check(context, tested, random_numbers(context, random, dtype, 1, (const int64_t[]){3001}));
        check(context, tested, edge_values(context, dtype));
    }
    td_scope_close(context, scope);
}

static void every_function_matches_the_c_library(void **state) {
    test_random random = {1};
    for (const function *tested = functions; tested < functions + TD_COUNT(functions); tested++) {
        td_dtype_set dtypes = td_op_find(tested->op)->parameters->dtypes & TD_NUMBERS;
        for (td_dtype dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
            if (td_dtype_in(dtype, dtypes)) {
                check_dtype(*state, &random, tested, dtype);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(every_function_matches_the_c_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
