#include "server/formats/json/array.h"
#include "server/text/number.h"
#include "tests/unit/formats/json/read_support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    test_random *random;
    const td_tensor *tensor;
    bool spaced;
    char *text;
    size_t size;
    // Of each element written so far.
    size_t *offsets;
    size_t count;
} writer;

static void put(writer *out, const char *text) {
    static const char *const spaces[] = {"", "", "", " ", "\r\n\t  "};
    out->size += (size_t)sprintf(out->text + out->size, "%s%s", text,
                                 spaces[out->spaced ? random_between(out->random, 0, 4) : 0]);
}

static void put_lists(writer *out, int axis) {
    if (axis == out->tensor->rank) {
        char number[24];
        (void)sprintf(number, "%" PRId64, ((const int64_t *)out->tensor->data)[out->count]);
        out->offsets[out->count++] = out->size;
        put(out, number);
        return;
    }
    put(out, "[");
    for (int64_t i = 0; i < out->tensor->shape[axis]; i++) {
        put(out, i ? "," : "");
        put_lists(out, axis + 1);
    }
    put(out, "]");
}

// Random integers of every length, in a shape of up to `most` elements.
static writer write_random(td_context *context, test_random *random, int64_t most, td_tensor *tensor) {
    int64_t shape[5];
    int rank = (int)random_between(random, 1, TD_COUNT(shape));
    int long_axis = (int)random_between(random, 0, rank - 1);
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = axis == long_axis ? 1 : random_between(random, 1, 3);
        most /= shape[axis];
    }
    shape[long_axis] = random_between(random, 1, TD_MAX(most, 1));
    *tensor = random_tensor(context, random, TD_INT64, rank, shape);
    for (size_t i = 0; i < tensor->count; i++) {
        ((int64_t *)tensor->data)[i] >>= random_between(random, 0, 63);
    }
    writer out = {.random = random,
                  .tensor = tensor,
                  .spaced = random_bits(random) % 2,
                  .text = td_allocate(context, tensor->count, 200),
                  .offsets = td_allocate(context, tensor->count, sizeof(size_t))};
    put_lists(&out, 0);
    return out;
}

static void reads_any_nesting_and_reports_the_earliest_fault(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        td_context *context = random_context(&random);
        td_tensor expected;
        writer out = write_random(context, &random, round % 10 ? 100 : 40000, &expected);
        td_tensor actual = tensor_in(context, out.text);
        assert_tensors_equal(&actual, &expected);

        size_t first = SIZE_MAX;
        for (int fault = 0; fault < 3; fault++) {
            size_t index = random_bits(&random) % expected.count;
            out.text[out.offsets[index]] = "x,}"[round % 3];
            first = TD_MIN(first, index);
        }
        char place[300];
        (void)sprintf(place, "element %s", td_position_text(&expected, first).text);
        if (round % 3 ==
            1) { // A stray comma changes the shape that is inferred, and so perhaps the position.
            (void)sprintf(place, "(at byte %zu)", out.offsets[first]);
        }
        assert_refused(context, out.text, TD_MALFORMED_BODY, place);
        test_context_free(context);
    }
}

// The plain reference: recursive descent over one-digit elements, with the shape as text.
static bool reference_shape(const char **at, char shape[static 200]) {
    shape[0] = '\0';
    if (**at != '[') {
        return *(*at)++ == '0';
    }
    char first[200] = "", next[200];
    int count = 0;
    for (++*at; **at != ']'; count++) {
        if ((count > 0 && *(*at)++ != ',') || !reference_shape(at, count ? next : first) ||
            (count > 0 && strcmp(first, next) != 0)) {
            return false;
        }
    }
    ++*at;
    (void)snprintf(shape, 200, "%d%s%.150s", count, first[0] ? "," : "", first);
    return true;
}

static void agrees_with_a_plain_parser_on_every_short_text(void **state) {
    td_context *context = *state;
    for (int size = 1; size <= 9; size++) {
        for (uint32_t choice = 0; choice < 1U << 2 * size; choice += 4) {
            char text[16] = "", shape[200], bracketed[202];
            for (int i = 0; i < size; i++) {
                text[i] = "[],0"[choice >> 2 * i & 3];
            }
            const char *at = text;
            bool sound = reference_shape(&at, shape) && at == text + size;
            td_values values;
            assert_int_equal(read_all(context, text, (size_t)size, &values), sound);
            if (sound) {
                (void)sprintf(bracketed, "[%s]", shape);
                assert_string_equal(td_tensor_shape_text(&values.items[0].tensor).text, bracketed);
            } else {
                assert_error(context, TD_MALFORMED_BODY, "at byte");
            }
            td_scope_discard(context, 0);
        }
    }
}

static void rounds_floats_as_the_c_library_does(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 200000; round++) {
        float near = ldexpf((float)random_between(&random, -(1 << 24), 1 << 24),
                            (int)random_between(&random, -90, 90));
        double value = round % 2 ? near : ((double)near + nextafterf(near, 0)) / 2;
        char text[100] = "";
        int size =
            snprintf(text, 64, round % 3 ? "%.*g" : "%.*f", (int)random_between(&random, 1, 22), value);
        if (round % 7 == 0) { // By a midpoint between two doubles.
            long double fine = (long double)random_bits(&random) / 0x1p44L;
            size = snprintf(text, 64, "%.19Lg", ((long double)(double)fine + nextafter((double)fine, 0)) / 2);
        }
        element token = {0};
        float single, single_expected = strtof(text, NULL);
        double wide, wide_expected = strtod(text, NULL);
        assert_true(element_scan(text, text + (round % 5 ? (int)sizeof text : size), &token));
        assert_ptr_equal(token.end, text + size);
        assert_int_equal(element_store(&token, TD_FLOAT32, &single, 0), ELEMENT_FITS);
        assert_int_equal(element_store(&token, TD_FLOAT64, &wide, 0), ELEMENT_FITS);
        assert_memory_equal(&single, &single_expected, sizeof single);
        assert_memory_equal(&wide, &wide_expected, sizeof wide);
    }
}

static void rounds_around_every_midpoint_of_16_bit_floats(void **state) {
    (void)state;
    for (uint32_t round = 0; round < 8 * 0x7F80; round++) {
        uint16_t below = (uint16_t)(round / 8), actual, expected;
        bool is_brain = round % 2 || below >= 0x7BFF;
        float (*widen)(uint16_t) = is_brain ? td_bfloat16_to_float : td_float16_to_float;
        char text[64];
        double midpoint = (double)widen(below) / 2 + (double)widen(below + (below < 0x7F7F)) / 2;
        const char *end = text + sprintf(text, "%.*g", (int)(4 + round % 15), midpoint);
        number_parsed parsed =
            (is_brain ? number_parse_bfloat16 : number_parse_float16)(text, end, &expected);
        element token;
        assert_true(element_scan(text, end, &token));
        element_fit fit = element_store(&token, is_brain ? TD_BFLOAT16 : TD_FLOAT16, &actual, 0);
        assert_int_equal(fit, parsed.overflow ? ELEMENT_OUT_OF_RANGE : ELEMENT_FITS);
        assert_int_equal(actual, expected);
    }
}

static void suggests_a_dtype_wherever_the_deciding_element_stands(void **state) {
    static const struct {
        const char *text;
        td_dtype dtype;
    } cases[] = {
        {"false", TD_BOOL},
        {"1E2", TD_FLOAT64},
        {"9223372036854775807", TD_INT64},
        {"-9223372036854775808", TD_INT64},
        {"9223372036854775808", TD_UINT64},
        {"10000000000000000000", TD_UINT64},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        for (int padding = 0; padding < 140; padding++) {
            char text[300];
            (void)sprintf(text, "{\"x\":[true,%*s%s],\"N\":1.5}", padding, "", cases[i].text);
            assert_int_equal(decoded(*state, text).items[0].tensor.dtype, cases[i].dtype);
        }
    }
}

static void reads_short_untyped_data_in_any_dtype_and_anew_each_time(void **state) {
    td_context *context = *state;
    const td_literal *fits = decoded(context, "[[1,-0],[3,4]]").items[0].literal;
    td_tensor first = {0}, second = {0};
    assert_true(fits->read(context, fits, "x", TD_INT64, &first) &&
                fits->read(context, fits, "x", TD_INT64, &second));
    assert_ptr_not_equal(first.buffer, second.buffer);
    assert_memory_equal(second.data, ((int64_t[]){1, 0, 3, 4}), 4 * sizeof(int64_t));
    assert_true(fits->read(context, fits, "x", TD_FLOAT32, &first));
    assert_memory_equal(first.data, ((float[]){1, -0.0F, 3, 4}), 4 * sizeof(float));

    const td_literal *mixed = decoded(context, "[-1,18446744073709551615]").items[0].literal;
    assert_true(mixed->read(context, mixed, "x", TD_FLOAT64, &first));
    assert_memory_equal(first.data, ((double[]){-1, 0x1p64}), 2 * sizeof(double));
    assert_false(mixed->read(context, mixed, "x", TD_UINT64, &first));
    assert_error(context, TD_INVALID_ARGUMENT, "does not fit in uint64");
}

static void scans_numbers_as_c_writes_them(void **state) {
    (void)state;
    static const char *const sound[] = {"+1", ".5", "-5.", "007", "+.25E+2", "-Infinity", "+1.e300"};
    static const char *const faulty[] = {"", "+", ".", "+-1", "1e", "-.e1"};
    element token;
    for (size_t i = 0; i < TD_COUNT(sound); i++) {
        double value;
        assert_true(element_scan_lenient(sound[i], strchr(sound[i], '\0'), &token) && *token.end == '\0');
        assert_int_equal(element_store(&token, TD_FLOAT64, &value, 0), ELEMENT_FITS);
        assert_true(value == strtod(sound[i], NULL));
    }
    for (size_t i = 0; i < TD_COUNT(faulty); i++) {
        assert_false(element_scan_lenient(faulty[i], strchr(faulty[i], '\0'), &token));
    }
}

static void skips_any_value_to_a_limited_depth(void **state) {
    static const char value[] = "{\"a\":[1e3,null,{},\"]\\\"\\u0000\"],\"b\":true}, 5";
    const size_t size = strlen(value) - strlen(", 5");
    json_cursor cursor;
    json_text span;
    for (size_t cut = 0; cut <= strlen(value); cut++) {
        assert_true(json_open(*state, span_copy(*state, value, cut).data, cut, &cursor));
        assert_int_equal(json_skip_value(&cursor, &span), cut >= size);
        assert_true(cut < size || span.size == size);
        assert_error(*state, cut < size ? TD_MALFORMED_BODY : TD_OK, "");
    }
    uint8_t deep[1000];
    assert_true(json_open(*state, memset(deep, '[', sizeof deep), sizeof deep, &cursor));
    assert_false(json_skip_value(&cursor, &span));
    assert_error(*state, TD_MALFORMED_BODY, "deeper than 64");
}

static void stops_when_cancelled(void **state) {
    td_context *context = *state;
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_refused(context, "[1,2]", TD_DEADLINE_EXCEEDED, "cancelled");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_any_nesting_and_reports_the_earliest_fault),
        context_test(agrees_with_a_plain_parser_on_every_short_text),
        cmocka_unit_test(rounds_floats_as_the_c_library_does),
        cmocka_unit_test(rounds_around_every_midpoint_of_16_bit_floats),
        context_test(suggests_a_dtype_wherever_the_deciding_element_stands),
        context_test(reads_short_untyped_data_in_any_dtype_and_anew_each_time),
        cmocka_unit_test(scans_numbers_as_c_writes_them),
        context_test(skips_any_value_to_a_limited_depth),
        context_test(stops_when_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
