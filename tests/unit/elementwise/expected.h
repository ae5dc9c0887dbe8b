// Compares an element of any dtype with the exact result.
#ifndef TESTS_UNIT_ELEMENTWISE_EXPECTED_H
#define TESTS_UNIT_ELEMENTWISE_EXPECTED_H

#include "tests/unit/support/numbers.h"

// An integer wraps. A float may be `ulps` away, and is infinite where the exact result is too large.
static inline void assert_number(const char *op, const td_tensor *y, size_t at, long double exact,
                                 double ulps) {
    long double actual = number_at(y, at);
    if (!td_dtype_in(y->dtype, TD_FLOATS)) {
        if (fmodl(actual - exact, ldexpl(1, 8 * (int)td_dtype_size(y->dtype))) != 0) {
            fail_msg("%s of %s gives %.20Lg at %zu, not %.20Lg", op, td_dtype_name(y->dtype), actual, at,
                     exact);
        }
        return;
    }
    double room = 0;
    td_tensor rounded = {.dtype = y->dtype, .data = &room};
    set_float(&rounded, 0, (double)exact);
    if (actual != number_at(&rounded, 0)) {
        // The reference is rounded too, and halves are rounded twice.
        assert_near(y, at, exact, ulps * 1.01);
    }
}

#endif
