#include "server/text/number.h"

#include "tensord/half.h"
#include "tests/unit/support/support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *(*print)(char *, uint16_t);
    number_parsed (*parse)(const char *, const char *, uint16_t *);
    float (*widen)(uint16_t);
    uint16_t (*narrow)(double);
    uint16_t infinity;
} half_type;

static const half_type halves[] = {
    {number_print_float16, number_parse_float16, td_float16_to_float, td_double_to_float16, 0x7C00},
    {number_print_bfloat16, number_parse_bfloat16, td_bfloat16_to_float, td_double_to_bfloat16, 0x7F80},
};

static char room[NUMBER_ROOM];

static const char *ended(char *end) {
    assert_in_range(end - room, 1, NUMBER_MAX_TEXT);
    *end = '\0';
    return room;
}

#define PRINTED(print, value) ended((print)(room, value))
#define PARSE(parse, text, value) (parse)(text, strchr(text, '\0'), value)

static int significant_digits(const char *text) {
    int count = 0;
    int zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        zeros += *text != '.';
        if (*text > '0') {
            count += zeros;
            zeros = 0;
        }
    }
    return count;
}

static double rounded_to_digits(double value, int digits) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

static void floats_print_as_python_does(void **state) {
    (void)state;
    static const char *const doubles[] = {"2.0",
                                          "-0.0",
                                          "0.0",
                                          "6e-07",
                                          "1e+16",
                                          "0.0001",
                                          "1e-05",
                                          "0.1",
                                          "-123.456",
                                          "1000000000000000.0",
                                          "5e-324",
                                          "1.5e+300",
                                          "1e+100",
                                          "0.0001234",
                                          "123456789012345.6",
                                          "-1.7976931348623157e+308",
                                          "-0.00012345678901234567"};
    for (size_t i = 0; i < TD_COUNT(doubles); i++) {
        assert_string_equal(PRINTED(number_print_float64, strtod(doubles[i], NULL)), doubles[i]);
    }
    static const char *const floats[] = {"1.24", "555557.5", "6e-07", "16777216.0", "3.4028235e+38", "1e-45"};
    for (size_t i = 0; i < TD_COUNT(floats); i++) {
        assert_string_equal(PRINTED(number_print_float32, strtof(floats[i], NULL)), floats[i]);
    }
    assert_string_equal(PRINTED(number_print_float64, -NAN), "\"NaN\"");
    assert_string_equal(PRINTED(number_print_float32, INFINITY), "\"Infinity\"");
    assert_string_equal(PRINTED(number_print_float16, 0xFC00), "\"-Infinity\"");
    assert_string_equal(PRINTED(number_print_float16, 0x7BFF), "65500.0");
    assert_string_equal(PRINTED(number_print_float16, 1), "6e-08");
    assert_string_equal(PRINTED(number_print_bfloat16, 0x4049), "3.14");
}

static void check_double(double value) {
    const char *text = PRINTED(number_print_float64, value);
    double read;
    assert_ptr_equal(PARSE(number_parse_float64, text, &read).end, strchr(text, '\0'));
    assert_true(read == value && strtod(text, NULL) == value && strpbrk(text, ".e"));
    int digits = significant_digits(text);
    assert_true(digits <= 1 || rounded_to_digits(value, digits - 1) != value);
}

static void check_float(float value) {
    const char *text = PRINTED(number_print_float32, value);
    float read;
    assert_false(PARSE(number_parse_float32, text, &read).overflow);
    assert_true(read == value && strtof(text, NULL) == value && strpbrk(text, ".e"));
    int digits = significant_digits(text);
    assert_true(digits <= 1 || (float)rounded_to_digits(value, digits - 1) != value);
}

static void random_floats_are_short_and_read_back(void **state) {
    (void)state;
    test_random random = {1};
    for (int i = 0; i < 40000; i++) {
        double wide = ldexp((double)(int64_t)random_bits(&random), (int)random_between(&random, -1140, 960));
        double plain = (double)((int64_t)random_bits(&random) >> random_between(&random, 0, 63)) /
                       pow(10, (double)random_between(&random, 0, 22));
        float narrow = td_bits_float((uint32_t)random_bits(&random));
        check_double(wide);
        check_double(plain);
        check_float((float)plain);
        check_float(isfinite(narrow) ? narrow : 1);
    }
}

static void integers_match_printf(void **state) {
    (void)state;
    test_random random = {2};
    uint64_t power = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t edges[] = {power - 1, power, 0 - power, (uint64_t)INT64_MIN,
                            random_bits(&random) >> (i % 64)};
        power = i % 20 == 19 ? 1 : power * 10;
        for (size_t k = 0; k < TD_COUNT(edges); k++) {
            char expected[32];
            (void)snprintf(expected, sizeof expected, "%" PRIu64, edges[k]);
            assert_string_equal(PRINTED(number_print_uint64, edges[k]), expected);
            (void)snprintf(expected, sizeof expected, "%" PRId64, (int64_t)edges[k]);
            assert_string_equal(PRINTED(number_print_int64, (int64_t)edges[k]), expected);
        }
    }
}

static char *print_one(char *out, td_dtype dtype, const void *data, size_t i) {
    switch (dtype) {
    case TD_FLOAT64:
        return number_print_float64(out, ((const double *)data)[i]);
    case TD_FLOAT32:
        return number_print_float32(out, ((const float *)data)[i]);
    case TD_INT64:
        return number_print_int64(out, ((const int64_t *)data)[i]);
    default:
        return halves[dtype == TD_BFLOAT16].print(out, ((const uint16_t *)data)[i]);
    }
}

static void runs_print_as_their_elements_do(void **state) {
    (void)state;
    static const struct {
        td_dtype dtype;
        number_run_printer *print;
    } kinds[] = {{TD_FLOAT64, number_run_float64},
                 {TD_FLOAT32, number_run_float32},
                 {TD_FLOAT16, number_run_float16},
                 {TD_BFLOAT16, number_run_bfloat16},
                 {TD_INT64, number_run_int64}};
    enum { MOST = 200 };
    static char expected[MOST * (NUMBER_MAX_TEXT + 3) + NUMBER_ROOM], actual[sizeof expected];
    void *data = test_malloc(MOST * sizeof(uint64_t));
    test_random random = {3};
    for (size_t round = 0; round < 1000; round++) {
        for (size_t i = 0; i < MOST * sizeof(uint64_t); i++) {
            ((uint8_t *)data)[i] = random_bits(&random) % 4 < round % 4 ? 0 : (uint8_t)random_bits(&random);
        }
        size_t begin = random_bits(&random) % MOST, row = 1 + random_bits(&random) % 70;
        size_t end = (size_t)random_between(&random, (int64_t)begin, MOST);
        char *out = expected;
        for (size_t i = begin; i < end; i++) {
            out = stpcpy(print_one(out, kinds[round % 5].dtype, data, i), (i + 1) % row ? "," : "],[");
        }
        number_run run = {data, begin, end, row, row - begin % row};
        assert_int_equal(kinds[round % 5].print(actual, &run) - actual, out - expected);
        assert_memory_equal(actual, expected, (size_t)(out - expected));
    }
    test_free(data);
}

static void check_half(const half_type *type, uint16_t bits) {
    const char *text = PRINTED(type->print, bits);
    double value = type->widen(bits);
    if (!isfinite(value)) {
        const char *infinity = value < 0 ? "\"-Infinity\"" : "\"Infinity\"";
        assert_string_equal(text, isnan(value) ? "\"NaN\"" : infinity);
        return;
    }
    uint16_t read;
    assert_false(PARSE(type->parse, text, &read).overflow);
    assert_int_equal(read, bits);
    assert_int_equal(type->narrow(strtod(text, NULL)), bits);
    int digits = significant_digits(text);
    if (digits > 1) {
        // If any shorter number reads back, so does the one nearest to the middle of the value's interval.
        double next = type->widen((uint16_t)(bits + 1));
        double middle = isinf(next) ? value : (type->widen((uint16_t)(bits - 1)) + 2 * value + next) / 4;
        assert_int_not_equal(type->narrow(rounded_to_digits(middle, digits - 1)), bits);
    }
    double nearest = rounded_to_digits(value, TD_MAX(digits, 1));
    assert_true(type->narrow(nearest) != bits || strtod(text, NULL) == nearest);
}

static void every_half_is_shortest_and_reads_back(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 2 << 16; i++) {
        check_half(&halves[i >> 16], (uint16_t)i);
    }
}

static void assert_half_reads(const half_type *type, const char *text, unsigned expected) {
    uint16_t read;
    number_parsed parsed = PARSE(type->parse, text, &read);
    assert_int_equal(read, expected);
    assert_int_equal(parsed.overflow, (expected & 0x7FFF) == type->infinity);
}

// The texts beside the midpoint differ from it in the 120th digit, far below a double's precision.
static void check_midpoint(const half_type *type, uint16_t below) {
    double low = type->widen(below);
    double step = below + 1 == type->infinity ? low - type->widen((uint16_t)(below - 1))
                                              : type->widen((uint16_t)(below + 1)) - low;
    char text[160];
    (void)snprintf(text, sizeof text, "%.120e", -(low + step / 2));
    assert_half_reads(type, text + 1, below + below % 2U);
    char *digit = strchr(text, 'e') - 1;
    *digit = '1';
    assert_half_reads(type, text + 1, below + 1U);
    assert_half_reads(type, text, 0x8000U + below + 1U);
    for (*digit = '0'; *digit == '0' || *digit == '.'; digit--) {
        *digit = *digit == '.' ? '.' : '9';
    }
    --*digit;
    assert_half_reads(type, text + 1, below);
}

static void halves_round_once_at_every_midpoint(void **state) {
    (void)state;
    for (size_t i = 0; i < TD_COUNT(halves); i++) {
        for (uint16_t below = 0; below < halves[i].infinity; below++) {
            check_midpoint(&halves[i], below);
        }
    }
    assert_half_reads(&halves[0], "2049", 0x6800);
    assert_half_reads(&halves[0], "0.00204900000000000000000001e6", 0x6801);
    assert_half_reads(&halves[0], "65520", 0x7C00);
    assert_half_reads(&halves[0], "65519.99999999999999999999", 0x7BFF);
    assert_half_reads(&halves[1], "-1e999", 0xFF80);
}

static void parsing_reports_its_end_and_overflow(void **state) {
    (void)state;
    const char *text = "1.2575,";
    double wide;
    float narrow;
    uint16_t half;
    assert_ptr_equal(number_parse_float64(text, text + 4, &wide).end, text + 4);
    assert_true(wide == 1.25);
    assert_null(number_parse_float64(text, text, &wide).end);
    assert_null(PARSE(number_parse_float16, "-x", &half).end);
    assert_true(PARSE(number_parse_float64, "1e309", &wide).overflow);
    assert_true(PARSE(number_parse_float32, "-3.5e38", &narrow).overflow && narrow == -INFINITY);
    assert_true(!PARSE(number_parse_float16, "Infinity", &half).overflow && half == 0x7C00);
    assert_true(!PARSE(number_parse_float32, "-1e-60", &narrow).overflow && narrow == 0 && signbit(narrow));
    PARSE(number_parse_float32, "16777217.00000000000000001", &narrow);
    assert_true(narrow == 16777218.0F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_print_as_python_does),
        cmocka_unit_test(random_floats_are_short_and_read_back),
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(runs_print_as_their_elements_do),
        cmocka_unit_test(every_half_is_shortest_and_reads_back),
        cmocka_unit_test(halves_round_once_at_every_midpoint),
        cmocka_unit_test(parsing_reports_its_end_and_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
