// Elements as long double, which holds every dtype exactly, for plain references.
#ifndef TESTS_UNIT_SUPPORT_NUMBERS_H
#define TESTS_UNIT_SUPPORT_NUMBERS_H

#include "tensord/half.h"
#include "tests/unit/support/support.h"

#include <math.h>
#include <string.h>

static inline long double number_at(const td_tensor *x, size_t at) {
    if (x->dtype == TD_FLOAT16 || x->dtype == TD_BFLOAT16) {
        uint16_t half = ((const uint16_t *)x->data)[at];
        return x->dtype == TD_FLOAT16 ? td_float16_to_float(half) : td_bfloat16_to_float(half);
    }
#define X(constant, name, type, ...)                                                                         \
    if (x->dtype == (constant)) {                                                                            \
        return ((const type *)x->data)[at];                                                                  \
    }
    TD_WHOLE_DTYPES(X)
    TD_FLOAT_DTYPES(X)
#undef X
    return 0;
}

static inline void set_float(const td_tensor *x, size_t at, double value) {
    if (x->dtype == TD_FLOAT64) {
        ((double *)x->data)[at] = value;
    } else if (x->dtype == TD_FLOAT32) {
        ((float *)x->data)[at] = (float)value;
    } else {
        ((uint16_t *)x->data)[at] =
            x->dtype == TD_FLOAT16 ? td_double_to_float16(value) : td_double_to_bfloat16(value);
    }
}

// Integers of any size. Floats are multiples of 2^-12 within ±8, whose sums and differences are exact in long
// double, and in some tensors a few infinities and NaNs.
static inline td_tensor random_numbers(td_context *context, test_random *random, td_dtype dtype, int rank,
                                       const int64_t *shape) {
    td_tensor x = random_tensor(context, random, dtype, rank, shape);
    if (!td_dtype_in(dtype, TD_FLOATS) || x.count == 0) {
        return x;
    }
    for (size_t at = 0; at < x.count; at++) {
        set_float(&x, at, (double)random_between(random, -32768, 32768) / 4096);
    }
    const double specials[] = {INFINITY, -INFINITY, NAN, -NAN};
    for (int64_t left = random_between(random, -6, 4); left > 0; left--) {
        set_float(&x, random_bits(random) % x.count, specials[random_bits(random) % TD_COUNT(specials)]);
    }
    return x;
}

static inline bool integer_fits(td_dtype dtype, __int128 value) {
    __int128 values = (__int128)1 << 8 * td_dtype_size(dtype);
    __int128 least = td_dtype_in(dtype, TD_SIGNED) ? -values / 2 : 0;
    return value >= least && value < least + values;
}

// Divides integers, so that a sum of `terms` of them fits their dtype.
static inline void shrink_integers(const td_tensor *x, size_t terms) {
    size_t width = td_dtype_size(x->dtype);
    for (size_t at = 0; td_dtype_in(x->dtype, TD_INTEGERS) && terms > 1 && at < x->count; at++) {
        uint64_t bits = (uint64_t)((__int128)number_at(x, at) / terms);
        memcpy((char *)x->data + at * width, &bits, width);
    }
}

static inline void assert_near(const td_tensor *y, size_t at, long double expected, double ulps) {
    static const struct {
        int digits, lowest_exponent;
    } formats[TD_DTYPE_COUNT] = {[TD_FLOAT16] = {11, -13},
                                 [TD_BFLOAT16] = {8, -125},
                                 [TD_FLOAT32] = {24, -125},
                                 [TD_FLOAT64] = {53, -1021}};
    long double actual = number_at(y, at);
    if (actual == expected || (isnan(actual) && isnan(expected))) {
        return;
    }
    int exponent = 0;
    (void)frexpl(expected, &exponent);
    long double ulp =
        ldexpl(1, TD_MAX(exponent, formats[y->dtype].lowest_exponent) - formats[y->dtype].digits);
    if (!(fabsl(actual - expected) <= ulps * ulp)) {
        fail_msg("%s %s has %.20Lg at %zu, not %.20Lg", td_dtype_name(y->dtype), td_tensor_shape_text(y).text,
                 actual, at, expected);
    }
}

// Calls the op twice, with `simd` and the workers changed, and requires the same bits.
static inline td_tensor result_in_both_builds(td_context *context, const char *op, const td_values *inputs) {
    td_values first = call_op(context, op, inputs);
    context->simd = !context->simd && td_simd_available();
    test_host_of(context)->workers = test_host_of(context)->workers % 4 + 1;
    td_values second = call_op(context, op, inputs);
    assert_tensors_equal(&first.items[0].tensor, &second.items[0].tensor);
    return result_named(&first, "y");
}

#endif
