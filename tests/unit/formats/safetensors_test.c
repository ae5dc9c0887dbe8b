#include "server/formats/binary/binary.h"
#include "tests/unit/support/binary_files.h"

#define ENTRY(name, dtype, shape, offsets)                                                                   \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

// The data is the bytes 1, 2, 3...
static byte_span file_of(td_context *context, const char *header, size_t data_size) {
    uint8_t bytes[2048];
    uint8_t *at = mempcpy(binary_put(bytes, 8, strlen(header)), header, strlen(header));
    for (size_t i = 0; i < data_size; i++) {
        *at++ = (uint8_t)(i + 1);
    }
    return span_copy(context, bytes, (size_t)(at - bytes));
}

CONTEXT_TEST(its_own_files_keep_names_order_and_bits_and_are_borrowed) {
    static const char *const names[] = {"z", "a\"\\\n", "größe", "layer.0/weight", "m"};
    test_random random = {1};
    for (size_t round = 0; round < 300; round++) {
        td_values tensors = {0};
        for (size_t i = 0; i < round % (TD_COUNT(names) + 1); i++) {
            add_tensor(context, &tensors, names[i], random_small_tensor(context, &random, TD_NUMERIC));
        }
        reply out = encode_with(context, &format_safetensors, &tensors);
        byte_span file = joined_reply(context, &out);
        td_values read = decode_with(context, &format_safetensors, file);
        assert_int_equal(read.count, tensors.count);
        for (size_t i = 0; i < read.count; i++) {
            assert_string_equal(read.items[i].name, names[i]);
            assert_tensors_equal(&read.items[i].tensor, &tensors.items[i].tensor);
            assert_ptr_equal(read.items[i].tensor.buffer, file.buffer);
        }
    }
}

static const char mixed[] =
    "{\"__metadata__\":{\"by\":\"\\u00e9\"}, \"b\":{\"data_offsets\":[1,5],\"note\":[{}],\"shape\":[2],"
    "\"dtype\":\"U16\"}," ENTRY("none", "F64", "3,0", "1,1") "," ENTRY("a", "BOOL", "", "0,1") "} ";

CONTEXT_TEST(reads_metadata_any_order_and_unaligned_data) {
    td_values read = decode_with(context, &format_safetensors, file_of(context, mixed, 5));
    assert_int_equal(read.count, 3);
    td_tensor expected = tensor_of(context, TD_UINT16, 1, (int64_t[]){2}, (uint16_t[]){0x0302, 0x0504});
    assert_tensors_equal(&read.items[0].tensor, &expected);
    assert_int_equal((uintptr_t)read.items[0].tensor.data % 2, 0);
    assert_int_equal(
        decode_with(context, &format_safetensors, file_of(context, "{\"__metadata__\":null}", 0)).count, 0);
}

CONTEXT_TEST(names_each_fault) {
    static const struct {
        const char *header;
        size_t data_size;
        const char *text;
    } cases[] = {
        {"{" ENTRY("a", "U8", "2", "0,2") "," ENTRY("b", "U8", "2", "1,3") "}", 3,
         "\"a\" and \"b\" overlap at byte 114"},
        {"{" ENTRY("a", "U8", "2", "1,3") "}", 3, "hole at byte 61: the 1 bytes before \"a\""},
        {"{" ENTRY("a", "U8", "2", "0,2") "}", 3, "extra bytes follow the data at byte 63"},
        {"{" ENTRY("a", "U8", "0", "9,9") "}", 0, "hole"},
        {"{" ENTRY("a", "F32", "2", "0,4") "}", 4,
         "float32 [2] takes 8 bytes, but data_offsets [0,4] gives it 4"},
        {"{" ENTRY("a", "U8", "2", "2,0") "}", 2, "data_offsets is [2,0]"},
        {"{" ENTRY("a", "U8", "2", "0,2,2") "}", 2, "data_offsets is [0,2,2]"},
        {"{" ENTRY("a", "U8", "-1", "0,1") "}", 1, "tensor \"a\": expected an integer"},
        {"{" ENTRY("a", "U8", "1.5", "0,1") "}", 1, "found `.5"},
        {"{" ENTRY("a", "U8", "1", "0,18446744073709551617") "}", 1, "expected an integer"},
        {"{" ENTRY("a", "U8", "1", "0,1") "," ENTRY("a", "U8", "1", "1,2") "}", 2,
         "two tensors have this name"},
        {"{\"a\":{\"dtype\":\"U8\",\"shape\":[]}}", 1, "\"data_offsets\" is missing"},
        {"{\"a\":{\"shape\":[],\"shape\":[]}}", 1, "\"shape\" is given twice"},
        {"{\"a\":{\"dtype\":8}}", 1, "expected a string"},
        {"{\"__metadata__\":{\"a\":1}}", 0, "\"__metadata__\": expected a string"},
        {"{}x", 0, "the end of the JSON"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_decode_fails(context, &format_safetensors,
                            file_of(context, cases[i].header, cases[i].data_size), TD_MALFORMED_BODY,
                            cases[i].text);
    }
    assert_decode_fails(context, &format_safetensors,
                        file_of(context, "{" ENTRY("w", "F8_E5M2", "1", "0,1") "}", 1), TD_UNSUPPORTED_FORMAT,
                        "tensor \"w\": the dtype F8_E5M2 is not read");
}

CONTEXT_TEST(cut_off_and_damaged_files_get_clean_errors) {
    byte_span file = file_of(context, mixed, 5);
    assert_prefixes_fail(context, &format_safetensors, file);
    assert_survives_damage(context, &format_safetensors, file, &(test_random){2});
}

CONTEXT_TEST(objects_to_the_reserved_name) {
    td_values tensors = {0};
    add_tensor(context, &tensors, "__metadata__", tensor_of(context, TD_UINT8, 0, NULL, "x"));
    assert_string_equal(format_safetensors.objection(&tensors), "reserves the name __metadata__");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_own_files_keep_names_order_and_bits_and_are_borrowed),
        cmocka_unit_test(reads_metadata_any_order_and_unaligned_data),
        cmocka_unit_test(names_each_fault),
        cmocka_unit_test(cut_off_and_damaged_files_get_clean_errors),
        cmocka_unit_test(objects_to_the_reserved_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
