#include "server/formats/json/print.h"

#include "server/text/json_quote.h"
#include "server/text/number.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLENTY ((size_t)1 << 30)

static void put_element(FILE *file, const td_tensor *tensor, size_t at) {
    size_t size = td_dtype_size(tensor->dtype);
    union {
        uint64_t bits;
        uint16_t half;
        float single;
        double wide;
    } value = {0};
    memcpy(&value, (const char *)tensor->data + at * size, size);
    char text[NUMBER_ROOM];
    size_t unused_bits = 64 - 8 * size;
    if (tensor->dtype == TD_BOOL) {
        (void)fputs(value.bits ? "true" : "false", file);
    } else if (td_dtype_in(tensor->dtype, TD_UNSIGNED)) {
        (void)fprintf(file, "%" PRIu64, value.bits);
    } else if (td_dtype_in(tensor->dtype, TD_SIGNED)) {
        (void)fprintf(file, "%" PRId64, (int64_t)(value.bits << unused_bits) >> unused_bits);
    } else {
        char *end = tensor->dtype == TD_FLOAT16    ? number_print_float16(text, value.half)
                    : tensor->dtype == TD_BFLOAT16 ? number_print_bfloat16(text, value.half)
                    : tensor->dtype == TD_FLOAT32  ? number_print_float32(text, value.single)
                                                   : number_print_float64(text, value.wide);
        (void)fwrite(text, 1, (size_t)(end - text), file);
    }
}

static void put_nested(FILE *file, const td_tensor *tensor, int axis, size_t *at) {
    if (axis == tensor->rank) {
        put_element(file, tensor, (*at)++);
        return;
    }
    (void)fputc('[', file);
    for (int64_t i = 0; i < tensor->shape[axis]; i++) {
        (void)fputs(i > 0 ? "," : "", file);
        put_nested(file, tensor, axis + 1, at);
    }
    (void)fputc(']', file);
}

static void check_data(td_context *context, td_tensor tensor, json_layout layout, size_t max_memory) {
    reply out = {0};
    size_t least_size = 0;
    assert_true(json_print_data(context, &tensor, layout, max_memory, &out));
    assert_true(json_count_least_size(context, &tensor, layout, max_memory, &least_size));
    assert_in_range(least_size, 1, out.size);
    assert_true(tensor.count > 0 || least_size == out.size);
    if (layout == JSON_FLAT) {
        tensor.rank = 1;
        tensor.shape[0] = (int64_t)tensor.count;
    }
    char *expected = NULL;
    size_t size = 0;
    size_t at = 0;
    FILE *file = open_memstream(&expected, &size);
    put_nested(file, &tensor, 0, &at);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(out.size, size);
    assert_int_equal(memcmp(reply_as_text(context, &out), expected, size), 0);
    free(expected);
}

static void data_matches_a_recursive_printer(void **state) {
    (void)state;
    test_random random = {4};
    for (int round = 0; round < 500; round++) {
        td_context *context = random_context(&random);
        int rank = (int)random_between(&random, 0, round % 5 ? 4 : TD_MAX_RANK);
        int64_t shape[TD_MAX_RANK];
        int64_t left = round % 7 ? 200 : 60000;
        for (int axis = 0; axis < rank; axis++) {
            int64_t most = random_between(&random, 0, 2) ? TD_MIN(left, 3) : left;
            shape[axis] = random_between(&random, 0, 25) ? random_between(&random, 1, most) : 0;
            left /= TD_MAX(shape[axis], 1);
        }
        td_tensor tensor = random_tensor(context, &random, random_dtype(&random, TD_NUMERIC), rank, shape);
        check_data(context, tensor, round % 3 ? JSON_NESTED : JSON_FLAT, round % 2 ? PLENTY : 5 << 20);
        test_context_free(context);
    }
}

// Each leaf takes all the room that is set aside for it, so a bound that is too low overruns a slot.
static void the_longest_texts_fit(void **state) {
    (void)state;
    static const uint64_t longest[TD_DTYPE_COUNT] = {
        [TD_INT8] = 0x80,         [TD_INT16] = 0x8000,       [TD_INT32] = 0x80000000,
        [TD_INT64] = 1ULL << 63,  [TD_UINT8] = 0xFF,         [TD_UINT16] = 0xFFFF,
        [TD_UINT32] = 0xFFFFFFFF, [TD_UINT64] = UINT64_MAX,  [TD_FLOAT16] = 0xFC00,
        [TD_BFLOAT16] = 0xD900,   [TD_FLOAT32] = 0xD9000000, [TD_FLOAT64] = 0xFFEFFFFFFFFFFFFF};
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        td_context *context = test_context_new(false, 1);
        td_tensor tensor;
        assert_true(td_tensor_new(context, dtype, 3, (int64_t[]){40000, 1, 1}, &tensor));
        for (size_t i = 0; i < tensor.count; i++) {
            memcpy((char *)tensor.data + i * td_dtype_size(dtype), &longest[dtype], td_dtype_size(dtype));
        }
        check_data(context, tensor, JSON_NESTED, PLENTY);
        test_context_free(context);
    }
}

static void an_enormous_text_is_refused_before_any_allocation(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {{1000000000000, 0, 1}, {1LL << 40, 1LL << 40, 0}, {400, 1, 0}};
    static const char *const sizes[] = {"at least 3000000000001 bytes, and max_memory is 3000",
                                        "at least 18446744073709551615 bytes", "at least 4002 bytes"};
    td_context *context = test_context_new(false, 1);
    for (size_t i = 0; i < TD_COUNT(shapes); i++) {
        td_value twice[2] = {{.name = "x"}};
        assert_true(td_tensor_describe(context, TD_INT8, 3, shapes[i], &twice[0].tensor));
        twice[1] = twice[0];
        reply out = {0};
        assert_false(json_encode(context, 3000, &(td_values){twice, 2, 2}, &out));
        assert_error(context, TD_TOO_LARGE, sizes[i]);
    }
    assert_int_equal(test_host_of(context)->allocations, 0);
    test_context_free(context);
}

static void a_large_text_takes_little_more_than_its_size_and_can_be_cancelled(void **state) {
    (void)state;
    test_random random = {5};
    td_context *context = test_context_new(false, 2);
    td_tensor tensor = random_tensor(context, &random, TD_FLOAT32, 2, (int64_t[]){1000, 1000});
    test_host *host = test_host_of(context);
    size_t before = host->used;
    reply out = {0};
    assert_true(json_print_data(context, &tensor, JSON_NESTED, PLENTY, &out));
    assert_in_range(host->peak - before, out.size, out.size + (5 << 20));
    assert_in_range(host->used - before, out.size, out.size + (100 << 10));
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_false(json_print_data(context, &tensor, JSON_NESTED, PLENTY, &out));
    assert_error(context, TD_DEADLINE_EXCEEDED, "cancelled");
    test_context_free(context);
}

#define REPLACED "\xEF\xBF\xBD"

static void any_bytes_quote_as_valid_json(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "\"\""},
        {"a\"\\\n\t\x01\x1F/", "\"a\\\"\\\\\\n\\t\\u0001\\u001f/\""},
        {"\xC3\xA9\xE2\x82\xAC\xF4\x8F\xBF\xBF", "\"\xC3\xA9\xE2\x82\xAC\xF4\x8F\xBF\xBF\""},
        {"\xFFz\xE2\x82", "\"" REPLACED "z" REPLACED REPLACED "\""},
        {"\xC3\"", "\"" REPLACED "\\\"\""},
        {"\xE0\x80\x80", "\"" REPLACED REPLACED REPLACED "\""},
        {"\xED\xA0\x80", "\"" REPLACED REPLACED REPLACED "\""},
        {"\xF4\x90\x80\x80", "\"" REPLACED REPLACED REPLACED REPLACED "\""},
    };
    char text[100];
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        *json_quote(text, cases[i][0], strlen(cases[i][0])) = '\0';
        assert_string_equal(text, cases[i][1]);
    }
    *json_quote(text, "", 1) = '\0';
    assert_string_equal(text, "\"\\u0000\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_matches_a_recursive_printer),
        cmocka_unit_test(the_longest_texts_fit),
        cmocka_unit_test(an_enormous_text_is_refused_before_any_allocation),
        cmocka_unit_test(a_large_text_takes_little_more_than_its_size_and_can_be_cancelled),
        cmocka_unit_test(any_bytes_quote_as_valid_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
