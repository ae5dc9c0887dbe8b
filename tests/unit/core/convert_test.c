// td_tensor_convert between every two dtypes, against long double and the cast op.
#include "tests/unit/support/numbers.h"

#include <stdio.h>

static td_tensor cast(td_context *context, td_tensor x, td_dtype to) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_word(context, &inputs, "to", td_dtype_name(to));
    td_values results = call_op(context, "cast", &inputs);
    return result_named(&results, "y");
}

static void check_conversion(td_context *context, td_tensor x, td_dtype to) {
    td_tensor y, nearest = cast(context, x, to);
    long double value = number_at(&x, 0), expected = number_at(&nearest, 0);
    bool floats = td_dtype_in(x.dtype, TD_FLOATS);
    bool fits =
        floats && td_dtype_in(to, TD_FLOATS) ? isfinite(expected) || !isfinite(value) : expected == value;
    assert_int_equal(td_tensor_convert(context, "x", &x, to, &y), fits);
    if (fits) {
        assert_int_equal(y.dtype, to);
        assert_true(isnan(value) ? isnan(number_at(&y, 0)) : number_at(&y, 0) == expected);
        return;
    }
    char text[100];
    (void)snprintf(text, sizeof text, "x is %.*Lg, which %s cannot hold exactly", floats ? 17 : 20, value,
                   td_dtype_name(to));
    assert_error(context, TD_INVALID_ARGUMENT, text);
}

// The number goes into every dtype by cast, and from there into every dtype by conversion.
static void check_number(td_dtype dtype, const void *number) {
    td_context *context = test_context_new(true, 1);
    td_tensor given = tensor_of(context, dtype, 0, NULL, number);
    for (td_dtype from = 0; td_dtype_in(from, TD_NUMERIC); from++) {
        td_tensor x = cast(context, given, from);
        for (td_dtype to = 0; td_dtype_in(to, TD_NUMERIC); to++) {
            check_conversion(context, x, to);
        }
    }
    test_context_free(context);
}

static void numbers_around_the_end_of_every_range(void **state) {
    (void)state;
    static const int powers[] = {0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64};
    for (size_t i = 0; i < TD_COUNT(powers); i++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            double real = ldexp(sign, powers[i]);
            uint64_t integer = powers[i] < 64 ? (uint64_t)sign << powers[i] : 0;
            const double reals[] = {nextafter(real, 0), real, nextafter(real, 2 * real)};
            for (uint64_t side = 0; side < 3; side++) {
                check_number(TD_FLOAT64, &reals[side]);
                check_number(TD_INT64, &(uint64_t){integer + side - 1});
            }
        }
    }
}

static void floats_that_round_overflow_or_are_no_numbers(void **state) {
    (void)state;
    const double reals[] = {-0.0,   0.1,    -0.5,     5e-324,    65519.9, 65520,
                            3.4e38, -1e300, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < TD_COUNT(reals); i++) {
        check_number(TD_FLOAT64, &reals[i]);
    }
}

static void the_first_misfit_of_many_pieces_is_named(void **state) {
    enum { ROWS = 3, COLUMNS = 70000 };
    int16_t *numbers = td_allocate_zeroed(*state, (size_t)ROWS * COLUMNS, sizeof *numbers);
    numbers[COLUMNS + 5] = -1;
    numbers[ROWS * COLUMNS - 1] = 256;
    td_tensor y, x = tensor_of(*state, TD_INT16, 2, (int64_t[]){ROWS, COLUMNS}, numbers);
    assert_false(td_tensor_convert(*state, "x", &x, TD_UINT8, &y));
    assert_error(*state, TD_INVALID_ARGUMENT, "x[1,5] is -1, which uint8 cannot hold exactly");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_around_the_end_of_every_range),
        cmocka_unit_test(floats_that_round_overflow_or_are_no_numbers),
        context_test(the_first_misfit_of_many_pieces_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
