#include "tests/unit/support/binary_files.h"

static bool decode_raw(td_context *context, const char *dtype, const char *shape, byte_span bytes,
                       td_value *value) {
    decoder in = {.context = context};
    if (!raw_decode(&in, bytes, dtype, shape)) {
        return false;
    }
    assert_int_equal(in.values.count, 1);
    *value = in.values.items[0];
    return true;
}

static void assert_round_trip(td_context *context, td_tensor tensor) {
    td_values results = {0};
    add_tensor(context, &results, "y", tensor);
    reply out = encode_with(context, &format_raw, &results);
    assert_string_equal(out.headers[0].name, "Tensor-Dtype");
    assert_string_equal(out.headers[1].name, "Tensor-Shape");
    td_value value = {0};
    assert_true(
        decode_raw(context, out.headers[0].value, out.headers[1].value, joined_reply(context, &out), &value));
    assert_tensors_equal(&value.tensor, &tensor);
    assert_string_equal(value.name, "");
    assert_true(value.pipeable);
}

CONTEXT_TEST(a_reply_reads_back) {
    test_random random = {1};
    for (int round = 0; round < 500; round++) {
        assert_round_trip(context, random_small_tensor(context, &random, TD_NUMERIC));
    }
    int64_t widest[TD_MAX_RANK] = {0};
    for (int axis = 1; axis < TD_MAX_RANK; axis++) {
        widest[axis] = INT64_MAX;
    }
    assert_round_trip(context, random_tensor(context, &random, TD_FLOAT64, TD_MAX_RANK, widest));
}

CONTEXT_TEST(takes_every_spelling_of_a_shape) {
    const int16_t data[] = {1, 2, 3, 4, 5, 6};
    td_tensor expected = tensor_of(context, TD_INT16, 2, (const int64_t[]){2, 3}, data);
    const char *const shapes[] = {"2,3", "[2,3]", " [ 2 , 3 ] ", "(2, 3)", "2, 3,"};
    for (size_t i = 0; i < TD_COUNT(shapes); i++) {
        td_value value = {0};
        assert_true(decode_raw(context, "INT16 ", shapes[i], span_copy(context, data, sizeof data), &value));
        assert_tensors_equal(&value.tensor, &expected);
    }
}

CONTEXT_TEST(names_what_is_wrong) {
    const struct {
        const char *dtype, *shape;
        td_code code;
        const char *text;
    } cases[] = {
        {"FP32", "2,3", TD_MALFORMED_BODY,
         "cut off at byte 8: float32 [2,3] takes 24 bytes, but there are 8"},
        {"int8", "[]", TD_MALFORMED_BODY,
         "follow the data at byte 1: int8 [] takes 1 bytes, but there are 8"},
        {NULL, "8", TD_MALFORMED_BODY, "needs the header Tensor-Dtype"},
        {"int8", NULL, TD_MALFORMED_BODY, "needs the header Tensor-Shape"},
        {"complex64", "1", TD_UNSUPPORTED_FORMAT, "\"complex64\", but must be bool, int8"},
        {"int64", "", TD_MALFORMED_BODY, "[] for rank 0"},
        {"int8", "2x4", TD_MALFORMED_BODY, "\"2x4\" cannot be read at byte 1"},
        {"int8", "2 4", TD_MALFORMED_BODY, "at byte 2"},
        {"int8", "2,,4", TD_MALFORMED_BODY, "at byte 2"},
        {"int8", "[2,4)", TD_MALFORMED_BODY, "at byte 4"},
        {"int8", "-1,4", TD_MALFORMED_BODY, "at byte 0"},
        {"int8", "1,9223372036854775808", TD_MALFORMED_BODY, "at byte 2"},
        {"int64", "2305843009213693953", TD_TOO_LARGE, "overflows"},
        {"int64", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", TD_INVALID_ARGUMENT,
         "rank 33"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_value value;
        assert_false(
            decode_raw(context, cases[i].dtype, cases[i].shape, span_copy(context, "12345678", 8), &value));
        assert_error(context, cases[i].code, cases[i].text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_reads_back),
        cmocka_unit_test(takes_every_spelling_of_a_shape),
        cmocka_unit_test(names_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
