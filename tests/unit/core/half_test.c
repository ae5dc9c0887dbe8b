#include "tensord/half.h"
#include "tests/unit/support/support.h"

#include <math.h>

typedef struct {
    int fraction_bits;
    int bias;
    float (*widen)(uint16_t);
    uint16_t (*narrow)(double);
} half_format;

static const half_format formats[] = {
    {10, 15, td_float16_to_float, td_double_to_float16},
    {7, 127, td_bfloat16_to_float, td_double_to_bfloat16},
};

static unsigned infinity_of(const half_format *format) {
    return (2U * (unsigned)format->bias + 1) << format->fraction_bits;
}

// Infinity's bits give the power of two after the largest value, which is where rounding puts it.
static double by_definition(const half_format *format, unsigned bits) {
    int exponent = (int)(bits >> format->fraction_bits);
    unsigned one = 1U << format->fraction_bits;
    return ldexp(bits % one + (exponent ? one : 0),
                 TD_MAX(exponent, 1) - format->bias - format->fraction_bits);
}

static void every_value_and_every_midpoint_converts(void **state) {
    (void)state;
    for (const half_format *format = formats; format < formats + TD_COUNT(formats); format++) {
        for (unsigned bits = 0; bits < infinity_of(format); bits++) {
            double value = by_definition(format, bits);
            double midpoint = (value + by_definition(format, bits + 1)) / 2;
            assert_true(format->widen((uint16_t)bits) == value);
            assert_true(format->widen((uint16_t)(bits | 0x8000)) == -value);
            assert_int_equal(format->narrow(value), bits);
            assert_int_equal(format->narrow(midpoint), bits + bits % 2);
            assert_int_equal(format->narrow(nextafter(midpoint, 0)), bits);
            assert_int_equal(format->narrow(-nextafter(midpoint, INFINITY)), (bits + 1) | 0x8000);
        }
    }
}

static void non_finite_values_stay_so(void **state) {
    (void)state;
    for (const half_format *format = formats; format < formats + TD_COUNT(formats); format++) {
        assert_int_equal(format->narrow(1e300), infinity_of(format));
        assert_true(isinf(format->widen(format->narrow(INFINITY))));
        assert_true(isnan(format->widen(format->narrow(NAN))));
    }
    assert_true(isnan(td_float16_to_float(td_float_to_float16(td_bits_float(0x7F800001)))));
    assert_true(isnan(td_bfloat16_to_float(td_float_to_bfloat16(td_bits_float(0x7F800001)))));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_value_and_every_midpoint_converts),
                                       cmocka_unit_test(non_finite_values_stay_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
