#include "server/text/encoding.h"
#include "tests/unit/formats/json/read_support.h"

#include <math.h>

#define ITEMS(type, ...) ((const type[]){__VA_ARGS__})
#define TYPED(dtype, data) "{\"dtype\":\"" dtype "\",\"data\":" data "}"

static void reads_tensors(void **state) {
    const struct {
        const char *text;
        td_dtype dtype;
        const char *shape;
        const void *data;
    } cases[] = {
        {"7", TD_INT64, "[]", ITEMS(int64_t, 7)},
        {" true\r\n", TD_BOOL, "[]", ITEMS(uint8_t, 1)},
        {"\"-Infinity\"", TD_FLOAT64, "[]", ITEMS(double, -INFINITY)},
        {"9223372036854775808", TD_UINT64, "[]", ITEMS(uint64_t, 1ULL << 63)},
        {"[ [1 ,2] ,\r\n\t[3, -4 ] ]", TD_INT64, "[2,2]", ITEMS(int64_t, 1, 2, 3, -4)},
        {"[true,false]", TD_BOOL, "[2]", ITEMS(uint8_t, 1, 0)},
        {"[true,2]", TD_INT64, "[2]", ITEMS(int64_t, 1, 2)},
        {"[true,3e2,-0]", TD_FLOAT64, "[3]", ITEMS(double, 1, 300, -0.0)},
        {"[NaN,\"NaN\",Infinity]", TD_FLOAT64, "[3]", ITEMS(double, NAN, NAN, INFINITY)},
        {"[9223372036854775807,-9223372036854775808]", TD_INT64, "[2]", ITEMS(int64_t, INT64_MAX, INT64_MIN)},
        {"[1,18446744073709551615]", TD_UINT64, "[2]", ITEMS(uint64_t, 1, UINT64_MAX)},
        {"[100000000000000000000,0.5,1e-999]", TD_FLOAT64, "[3]", ITEMS(double, 1e20, 0.5, 0)},
        {"[]", TD_FLOAT64, "[0]", ""},
        {"[[[ ]],[[]]]", TD_FLOAT64, "[2,1,0]", ""},
        {"{\"shape\":[3,0,2],\"data\":[]}", TD_FLOAT64, "[3,0,2]", ""},
        {"{\"shape\":[2,0,5],\"data\":[[],[]],\"dtype\":\"int8\"}", TD_INT8, "[2,0,5]", ""},
        {"{\"data\":[1,2],\"shape\":[2,1.0],\"dtype\":\"Fp32\"}", TD_FLOAT32, "[2,1]", ITEMS(float, 1, 2)},
        {"{\"shape\":[],\"dtype\":null,\"d\\u0061ta\":[5]}", TD_INT64, "[]", ITEMS(int64_t, 5)},
        {TYPED("int8", "[3.0,1e2,-1280e-1,true,-0.0,0e999]"), TD_INT8, "[6]",
         ITEMS(int8_t, 3, 100, -128, 1, 0, 0)},
        {TYPED("uint64", "1.8446744073709551615e19"), TD_UINT64, "[]", ITEMS(uint64_t, UINT64_MAX)},
        {TYPED("int64", "9007199254740993.000000"), TD_INT64, "[]", ITEMS(int64_t, 9007199254740993)},
        {TYPED("bool", "[1,0,1.0]"), TD_BOOL, "[3]", ITEMS(uint8_t, 1, 0, 1)},
        {TYPED("float16", "[65519,true,\"NaN\"]"), TD_FLOAT16, "[3]",
         ITEMS(uint16_t, 0x7BFF, 0x3C00, 0x7E00)},
        {TYPED("BF16", "[1,-Infinity]"), TD_BFLOAT16, "[2]", ITEMS(uint16_t, 0x3F80, 0xFF80)},
        {TYPED("float32", "[16777217,16777217.0000000001]"), TD_FLOAT32, "[2]",
         ITEMS(float, 16777216, 16777218)},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_tensor tensor = tensor_in(*state, cases[i].text);
        assert_string_equal(td_dtype_name(tensor.dtype), td_dtype_name(cases[i].dtype));
        assert_string_equal(td_tensor_shape_text(&tensor).text, cases[i].shape);
        assert_memory_equal(tensor.data, cases[i].data, td_tensor_bytes(&tensor));
    }
}

static const char *const malformed[][2] = {
    {"", "the JSON ends (at byte 0)"},
    {"[[1,2],[3]]", "element [1] has length 1, but the first list at its depth has length 2 (at byte 9)"},
    {"{\"x\":[[1],[2,3]]}",
     "x[1] is longer than the first list at its depth, which has length 1 (at byte 12)"},
    {"[[1,2],[3,4,5],[6]]", "element [1] is longer"},
    {"[[[1,2],[3]],[[4,5]]]", "element [0,1] has length 1"},
    {"[[[1],[2]],[[3]],[[4]]]", "element [1] has length 1"},
    {"[[1],2]", "element [1] is a number"},
    {"[1,[2]]", "element [1] is a list"},
    {"[[],[1]]", "which has length 0"},
    {"[[1],[]]", "element [1] is empty"},
    {"{\"x\":[1,null]}", "x[1] is null; write \"NaN\""},
    {"[1,2,]", "for element [2], but found `]`; JSON allows no trailing comma (at byte 5)"},
    {"[1 2]", "found `2]` (at byte 3)"},
    {"[[1,2],[3,4]", "expected ',' or ']' in the tensor, but the JSON ends (at byte 12)"},
    {"{\"x\":[1,2}", "found `}` (at byte 9)"},
    {"[0,\"1\"]", "element [1] is a string; write a number or a boolean without quotes"},
    {"[01]", "expected a number"},
    {"[1.]", "expected a number"},
    {"[.5]", "expected a number"},
    {"[+1]", "expected a number"},
    {"[1e+]", "expected a number"},
    {"[--NaN]", "expected a number"},
    {"[1] x", "expected the end of the JSON"},
    {"{x:1}", "a name in double quotes"},
    {"'{x:1}'", "single quote"},
    {"{\"x\":1,}", "a name in double quotes"},
    {"{\"a\\u0000\":1}", "\\u0000"},
    {"{\"\\ud800\":1}", "surrogate"},
    {"{\"\\q\":1}", "an escape"},
    {"{\"a\n\":1}", "the byte 0x0a"},
    {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[1", "deeper than 32"},
    {"{\"x\":{\"shape\":[1]}}", "x is an object without the key \"data\""},
    {"{\"strides\":[2],\"data\":[1]}", "unknown key \"strides\""},
    {"{\"data\":[1],\"data\":[1]}", "\"data\" twice"},
    {"{\"data\":[1],\"shape\":[1.5]}", "1.5, which is not an integer"},
    {"{\"data\":[[1,2]],\"shape\":[2,1]}",
     "declares shape [2,1] with 2 elements, but its data has shape [1,2]"},
    {"{\"data\":[[],[]],\"shape\":[3,0]}", "its data has shape [2,0]"},
    {"{\"data\":[1],\"dtype\":\"int8\",\"shape\":[1000000000000]}", "its data has shape [1]"},
    {TYPED("uint8", "[[1,300]]"),
     "element [0,1] is 300, which does not fit in uint8 (0 to 255) (at byte 28)"},
    {TYPED("uint8", "-1"), "does not fit"},
    {TYPED("int8", "-129"), "(-128 to 127)"},
    {TYPED("int32", "[3.5]"), "3.5, which is not an integer"},
    {TYPED("int64", "1.00000000000000000000001"), "not an integer"},
    {TYPED("int64", "1e99999999999999999999999"), "does not fit"},
    {TYPED("int64", "NaN"), "not an integer"},
    {TYPED("bool", "2"), "not a bool"},
    {TYPED("float16", "65520"), "overflows float16"},
    {TYPED("bfloat16", "3.4e38"), "overflows bfloat16"},
    {TYPED("float32", "-1e39"), "overflows float32"},
    {TYPED("float64", "1e309"), "overflows float64"},
};

static void refuses_bad_bodies(void **state) {
    for (size_t i = 0; i < TD_COUNT(malformed); i++) {
        assert_refused(*state, malformed[i][0], TD_MALFORMED_BODY, malformed[i][1]);
    }
    assert_refused(*state, "{\"x\":1,\"\\u0078\":2}", TD_INVALID_ARGUMENT, "x is given twice");
    assert_refused(*state, "{\"\":1}", TD_INVALID_ARGUMENT, "has 0 bytes");
    assert_refused(*state, "[18446744073709551616]", TD_INVALID_ARGUMENT, "declare \"dtype\"");
    assert_refused(*state, "-9223372036854775809", TD_INVALID_ARGUMENT, "declare \"dtype\"");
    assert_refused(*state, "[-1,9223372036854775808]", TD_INVALID_ARGUMENT, "declare \"dtype\"");
    assert_refused(*state, TYPED("complex64", "1"), TD_UNSUPPORTED_FORMAT, "\"complex64\"");
    assert_refused(*state, "{\"shape\":[-1],\"data\":[]}", TD_INVALID_ARGUMENT, "negative");
    assert_refused(*state, "{\"shape\":[4294967296,4294967296],\"data\":[]}", TD_TOO_LARGE, "overflows");
}

static const char arguments[] =
    "{\"shape\":[2,3],\"dtype\":\"int8\",\"gone\":null,\"\\u00e9\\ud83d\\ude00\":\"a\\tb\",\"n\":\"NaN\","
    "\"t\":{\"dtype\":\"float32\",\"shape\":[2],\"data\":[-1.2345678901234567e-3,\"Infinity\"]},\"b\":[["
    "false]]}";

static void reads_arguments_by_name(void **state) {
    td_values values = decoded(*state, arguments);
    assert_int_equal(values.count, 6);
    const td_value *shape = td_values_find(&values, "shape");
    assert_true(shape->literal && !shape->pipeable && shape->tensor.dtype == TD_INT64);
    assert_string_equal(td_values_find(&values, "dtype")->word, "int8");
    assert_string_equal(td_values_find(&values, "\u00e9\U0001F600")->word, "a\tb");
    assert_non_null(td_values_find(&values, "n")->literal);
    assert_true(td_values_find(&values, "t")->pipeable && !td_values_find(&values, "t")->literal);
    assert_int_equal(decoded(*state, "{ }").count, 0);

    values = decoded(*state, "{\"shape\":[1],\"data\":[1]}");
    assert_true(values.count == 1 && values.items[0].pipeable && values.items[0].name[0] == '\0');

    values = decoded(*state, "{\"shape\":[1],\"data\": {\"data\":[1,2]}}");
    assert_int_equal(values.count, 2);
    assert_int_equal(td_values_find(&values, "data")->tensor.count, 2);
}

static void reads_a_literal_in_any_dtype(void **state) {
    const td_literal *literal = decoded(*state, "[1,300]").items[0].literal;
    td_tensor tensor;
    assert_true(literal->read(*state, literal, "x", TD_FLOAT32, &tensor));
    assert_memory_equal(tensor.data, ITEMS(float, 1, 300), 2 * sizeof(float));
    assert_false(literal->read(*state, literal, "x", TD_UINT8, &tensor));
    assert_error(*state, TD_INVALID_ARGUMENT, "x[1] is 300");
    assert_true(literal->read(*state, literal, "x", TD_INT16, &tensor));
    assert_memory_equal(tensor.data, ITEMS(int16_t, 1, 300), 2 * sizeof(int16_t));
}

static void refuses_every_prefix(void **state) {
    for (size_t size = 0; size < strlen(arguments); size++) {
        td_values values;
        assert_int_equal(format_json.recognise(span_copy(*state, arguments, size)), size > 0);
        assert_false(read_all(*state, arguments, size, &values));
        assert_error(*state, TD_MALFORMED_BODY, "at byte");
    }
}

static void survives_each_failed_allocation(void **state) {
    test_host *host = test_host_of(*state);
    td_values values;
    size_t failures = 0;
    // The first allocation is the test's own copy of the text.
    for (host->fail_at = 2; !read_all(*state, arguments, strlen(arguments), &values); failures++) {
        assert_error(*state, TD_OVERLOADED, "failed");
        host->allocations = 0;
        host->fail_at++;
    }
    assert_true(failures > 10 && host->allocations < host->fail_at);
}

static void reads_every_encoding(void **state) {
    static const uint16_t units[] = u"\uFEFF{\"\u00e9\U0001F600\":\r\n[1,2]}?";
    for (size_t big = 0; big < 2; big++) {
        size_t size = 0;
        char text[sizeof units];
        for (size_t i = 0; units[i]; i++, size += 2) {
            text[size + big] = (char)units[i];
            text[size + !big] = (char)(units[i] >> 8);
        }
        td_values values;
        assert_true(format_json.recognise(span_copy(*state, text, size)));
        assert_true(read_all(*state, text, size - 2, &values));
        assert_int_equal(td_values_find(&values, "\u00e9\U0001F600")->tensor.count, 2);
        assert_false(read_all(*state, text, size, &values));
        assert_error(*state, TD_MALFORMED_BODY, "`?` (at byte 32)");
        for (size_t cut = 0; cut < size - 2; cut++) {
            assert_false(read_all(*state, text, cut, &values));
            assert_error(*state, TD_MALFORMED_BODY, "at byte");
        }
    }
    assert_int_equal(tensor_in(*state, "\xEF\xBB\xBF[1,2]").count, 2);
    assert_true(format_json.recognise(span_copy(*state, "\xEF\xBB\xBF[", 4)));
    assert_false(format_json.recognise(span_copy(*state, "8\1\0\0\0\0\0\0{}", 10)));
    assert_false(format_json.recognise(span_copy(*state, "x=1", 3)));
}

// The text grows as UTF-8, and with a period of three units some pair lies across the end of a block.
static void reads_long_utf16(void **state) {
    enum { REPEATS = 20000 };
    static uint16_t units[3 * REPEATS + 1] = {0xFEFF};
    for (size_t i = 0; i < REPEATS; i++) {
        memcpy(units + 1 + 3 * i, u"\u20AC\U0001F600", 6);
    }
    utf8_text text;
    assert_true(text_as_utf8(*state, (const uint8_t *)units, sizeof units, &text));
    assert_null(text.fault);
    assert_int_equal(text.end - text.first, 7 * REPEATS);
    for (const char *at = text.first; at < text.end; at += 7) {
        assert_memory_equal(at, "\u20AC\U0001F600", 7);
    }
}

static bool add_text(td_context *context, const char *text, td_values *values) {
    *values = (td_values){0};
    return json_add_text_value(context, values, "v", span_copy(context, text, strlen(text)));
}

static void reads_text_values(void **state) {
    static const char *const tensors[][2] = {
        {"2", "2"},
        {"2,2", "[2,2]"},
        {"1.5, -2", "[1.5,-2]"},
        {"TRUE", "true"},
        {"False", "false"},
        {"[[1]]", "[[1]]"},
        {"NaN", "NaN"},
        {TYPED("int8", "1"), TYPED("int8", "1")},
    };
    static const char *const words[][2] = {
        {"same", "same"},         {"", ""},           {"2,x", "2,x"}, {"2,", "2,"},
        {"nullable", "nullable"}, {"\"a b\"", "a b"},
    };
    static const char *const faulty[] = {"[1,", "[[1],2]", "[1]x", TYPED("text", "1"), TYPED("int8", "0.5")};
    td_values values;
    for (size_t i = 0; i < TD_COUNT(tensors); i++) {
        td_tensor actual, expected = tensor_in(*state, tensors[i][1]);
        assert_true(add_text(*state, tensors[i][0], &values) && td_value_read(*state, values.items, &actual));
        assert_tensors_equal(&actual, &expected);
    }
    for (size_t i = 0; i < TD_COUNT(words); i++) {
        assert_true(add_text(*state, words[i][0], &values));
        assert_string_equal(values.items[0].word, words[i][1]);
    }
    for (size_t i = 0; i < TD_COUNT(faulty); i++) {
        assert_false(add_text(*state, faulty[i], &values));
        assert_error(*state, TD_INVALID_ARGUMENT, "");
    }
    assert_true(add_text(*state, "null", &values) && values.count == 0);
    assert_false(json_add_text_value(*state, &values, "v", span_copy(*state, "a\0b", 3)));
    assert_error(*state, TD_INVALID_ARGUMENT, "zero byte");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_tensors),           context_test(refuses_bad_bodies),
        context_test(reads_arguments_by_name), context_test(reads_a_literal_in_any_dtype),
        context_test(refuses_every_prefix),    context_test(survives_each_failed_allocation),
        context_test(reads_every_encoding),    context_test(reads_text_values),
        context_test(reads_long_utf16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
