#include "tests/unit/support/binary_files.h"

#include <stdio.h>
#include <string.h>

static const int16_t six[] = {1, 2, 3, 4, 5, 6};

static void assert_reads_as(td_context *context, byte_span file, const td_tensor *expected) {
    td_values values = decode_with(context, &format_npy, file);
    assert_int_equal(values.count, 1);
    assert_string_equal(values.items[0].name, "");
    assert_true(values.items[0].pipeable);
    assert_tensors_equal(&values.items[0].tensor, expected);
}

static reply saved(td_context *context, td_tensor tensor) {
    td_values results = {0};
    add_tensor(context, &results, "y", tensor);
    return encode_with(context, &format_npy, &results);
}

static void reads_every_variant_and_its_own_files(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 2000; round++) {
        td_context *context = random_context(&random);
        td_tensor tensor = random_small_tensor(context, &random, NUMPY_DTYPES);
        npy_style style = {1 + round % 3, round / 3 % 2, round / 6 % 2, (int)random_between(&random, 0, 7)};
        assert_reads_as(context, npy_file(context, &tensor, style), &tensor);
        reply out = saved(context, tensor);
        assert_int_equal((out.size - td_tensor_bytes(&tensor)) % 64, 0);
        assert_reads_as(context, joined_reply(context, &out), &tensor);
        test_context_free(context);
    }
}

CONTEXT_TEST(reads_headers_of_other_writers) {
    const char *const headers[] = {
        "{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        "{\"shape\":[2,3],\"fortran_order\":False,\"descr\":\"=i2\"}",
        " {\tu'fortran_order' : False ,\r\n u'shape' : ( 2 , 3 , ) , u'descr' : u'i2' }  \r\n",
        "{'descr':'<h','fortran_order':False,'shape':(2,3)}",
        "{'descr':'int16','fortran_order':False,'shape':(2,3)}",
    };
    td_tensor expected = tensor_of(context, TD_INT16, 2, (const int64_t[]){2, 3}, six);
    for (size_t i = 0; i < TD_COUNT(headers); i++) {
        assert_reads_as(context, npy_with_header(context, 1, headers[i], six, sizeof six), &expected);
    }
}

CONTEXT_TEST(refuses_other_dtypes_by_name) {
    const char *const cases[][2] = {
        {"'<c8'", "complex"},
        {"'|S3'", "string"},
        {"'<U12'", "string"},
        {"'|O'", "pickled"},
        {"'<M8[ns]'", "datetime"},
        {"'<m8'", "timedelta"},
        {"'<f16'", "long double"},
        {"'<V2'", "bfloat16"},
        {"[('a', '<i2')]", "structured"},
        {"'<i3'", "'<i3'"},
        {"''", "''"},
        {"'<'", "'<'"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        char header[128];
        (void)sprintf(header, "{'descr': %s, 'fortran_order': False, 'shape': (6,)}", cases[i][0]);
        assert_decode_fails(context, &format_npy, npy_with_header(context, 1, header, six, sizeof six),
                            TD_UNSUPPORTED_FORMAT, cases[i][1]);
    }
}

CONTEXT_TEST(places_the_fault_in_a_malformed_file) {
    const char *const cases[][2] = {
        {"", "npy: the header needs '{' at byte 10"},
        {"{descr", "a quoted key at byte 11"},
        {"{'descr' '<i2'}", "':' at byte 19"},
        {"{'descr':'<i2", "a quoted dtype such as '<f4' at byte 23"},
        {"{'descr':'<i2' 'shape':(6,)}", "',' or '}' at byte 25"},
        {"{'fortran_order':0}", "True or False at byte 27"},
        {"{'shape':(-6,)}", "sizes from 0 to 2^63-1 at byte 20"},
        {"{'shape':6}", "sizes from 0 to 2^63-1 at byte 19"},
        {"{'shape':(),'shape':()}", "repeated key 'shape' at byte 23"},
        {"{'strides':()}", "unknown key 'strides' at byte 12"},
        {"{'descr':'<i2','shape':(6,)}", "without the key 'fortran_order'"},
        {"{'descr':'<i2','fortran_order':False,'shape':(6,)}x", "only spaces after its '}' at byte 60"},
        {"{'descr':'<i2','fortran_order':False,'shape':(5,)}", "extra bytes follow the data at byte 70"},
        {"{'descr':'<i2','fortran_order':True,'shape':(1000000,2000000)}",
         "int16 [1000000,2000000] takes 4000000000000 bytes, but there are 12"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_decode_fails(context, &format_npy, npy_with_header(context, 1, cases[i][0], six, sizeof six),
                            TD_MALFORMED_BODY, cases[i][1]);
    }
    assert_decode_fails(context, &format_npy, npy_with_header(context, 4, "{}", NULL, 0),
                        TD_UNSUPPORTED_FORMAT, "version 4.0");
    assert_decode_fails(context, &format_npy, span_copy(context, "\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12),
                        TD_MALFORMED_BODY, "4294967295, above the limit");
}

CONTEXT_TEST(an_empty_tensor_may_have_huge_axes_and_no_other_may) {
    const char *header = "{'descr':'>f8','fortran_order':True,'shape':(0,1099511627776,1099511627776)}";
    td_tensor empty = tensor_of(context, TD_FLOAT64, 3, (const int64_t[]){0, 1LL << 40, 1LL << 40}, NULL);
    assert_reads_as(context, npy_with_header(context, 1, header, NULL, 0), &empty);
    header = "{'descr':'>f8','fortran_order':True,'shape':(1099511627776,1099511627776)}";
    assert_decode_fails(context, &format_npy, npy_with_header(context, 1, header, NULL, 0), TD_TOO_LARGE,
                        "overflows");
}

CONTEXT_TEST(cut_off_and_damaged_files_get_clean_errors) {
    test_random random = {2};
    for (int round = 0; round < 12; round++) {
        td_tensor tensor =
            random_tensor(context, &random, random_dtype(&random, NUMPY_DTYPES), 2, (const int64_t[]){2, 3});
        byte_span file = npy_file(context, &tensor, (npy_style){1 + round % 3, round / 3 % 2, round / 6, 0});
        assert_prefixes_fail(context, &format_npy, file);
        assert_survives_damage(context, &format_npy, file, &random);
    }
}

CONTEXT_TEST(writes_what_numpy_writes_without_a_copy) {
    char header[128];
    (void)sprintf(header, "%-117s\n", "{'descr': '<i2', 'fortran_order': False, 'shape': (6,), }");
    byte_span expected = npy_with_header(context, 1, header, six, sizeof six);
    reply out = saved(context, tensor_of(context, TD_INT16, 1, (const int64_t[]){6}, six));
    assert_int_equal(out.size, expected.size);
    assert_memory_equal(joined_reply(context, &out).data, expected.data, expected.size);

    td_tensor large = random_tensor(context, &(test_random){3}, TD_FLOAT32, 1, (const int64_t[]){100000});
    out = saved(context, large);
    assert_int_equal(borrowed_offset(&out, large.data), 128);
}

CONTEXT_TEST(objects_to_bfloat16_and_to_several_tensors) {
    td_values results = {0};
    add_tensor(context, &results, "a", tensor_of(context, TD_BFLOAT16, 0, NULL, six));
    assert_string_equal(format_npy.objection(&results), "cannot hold bfloat16");
    assert_string_equal(format_npz.objection(&results), "cannot hold bfloat16");
    assert_null(format_raw.objection(&results));
    add_tensor(context, &results, "b", integer_of(context, 1));
    assert_string_equal(format_npy.objection(&results), "holds one tensor");
    assert_string_equal(format_raw.objection(&results), "holds one tensor");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_variant_and_its_own_files),
        cmocka_unit_test(reads_headers_of_other_writers),
        cmocka_unit_test(refuses_other_dtypes_by_name),
        cmocka_unit_test(places_the_fault_in_a_malformed_file),
        cmocka_unit_test(an_empty_tensor_may_have_huge_axes_and_no_other_may),
        cmocka_unit_test(cut_off_and_damaged_files_get_clean_errors),
        cmocka_unit_test(writes_what_numpy_writes_without_a_copy),
        cmocka_unit_test(objects_to_bfloat16_and_to_several_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
