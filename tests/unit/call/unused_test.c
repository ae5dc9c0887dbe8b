// Values that are not read, in a body from which the query picks others.
#include "server/formats/binary/binary.h"
#include "tests/unit/support/scipy_files.h"
#include "tests/unit/support/uploads.h"

#include <stdio.h>

#define SEVEN "{\"x\":{\"dtype\":\"uint8\",\"shape\":[],\"data\":7}}"

static byte_span npy_of(td_context *context, const char *descr) {
    char header[100];
    (void)snprintf(header, sizeof header, "{'descr':%s,'fortran_order':False,'shape':()}", descr);
    return npy_with_header(context, 1, header, "\7", 1);
}

static byte_span npz_with(td_context *context, byte_span labels) {
    const zip_test_member members[] = {{.name = "labels.npy", .bytes = labels, .deflated = true},
                                       {.name = "a.npy", .bytes = npy_of(context, "'|u1'")}};
    return zip_file(context, members, TD_COUNT(members), false);
}

static call_request asking(td_context *context, byte_span body, const char *type, const char *query) {
    call_request request = upload_of(context, body, HEADER_CONTENT_TYPE, type);
    request.query = query;
    return request;
}

// The body holds a sound `a`, and `labels`, which is refused with the text `cause`.
static void assert_refused_only_in_use(td_context *context, byte_span body, const char *type,
                                       const char *cause) {
    assert_upload_gives(context, asking(context, body, type, "x=@a&format=json"), SEVEN);
    assert_upload_fails(context, asking(context, body, type, "x=@labels"), TD_UNSUPPORTED_FORMAT, cause);
    assert_upload_fails(context, asking(context, body, type, ""), TD_UNSUPPORTED_FORMAT, cause);
}

CONTEXT_TEST(an_npz_may_hold_any_array_that_is_not_used) {
    static const char *const cases[][2] = {{"'|S1'", "string arrays"},
                                           {"'<U1'", "string arrays"},
                                           {"'|O'", "pickled object arrays"},
                                           {"'<c8'", "complex arrays"},
                                           {"[('f','|u1')]", "structured arrays"}};
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        byte_span file = npz_with(context, npy_of(context, cases[i][0]));
        assert_refused_only_in_use(context, file, NULL, cases[i][1]);
        assert_refused_only_in_use(context, form_with(context, "f", file, (byte_span){0}), FORM_TYPE,
                                   cases[i][1]);
    }
}

CONTEXT_TEST(a_damaged_member_is_refused_though_unused) {
    byte_span file = npz_with(context, npy_of(context, "'<f4'"));
    assert_upload_fails(context, asking(context, file, NULL, "x=@a"), TD_MALFORMED_BODY, "cut off");
}

CONTEXT_TEST(a_safetensors_file_may_hold_any_dtype_that_is_not_used) {
    byte_span header = BYTES("{\"labels\":{\"dtype\":\"F8_E4M3\",\"shape\":[2],\"data_offsets\":[0,2]},"
                             "\"a\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[2,3]}}");
    uint8_t length[8];
    binary_put(length, sizeof length, header.size);
    byte_span head = span_join(context, (byte_span){length, sizeof length, NULL}, header);
    assert_refused_only_in_use(context, span_join(context, head, BYTES("\1\2\7")), NULL,
                               "F8_E4M3 is not read");
}

CONTEXT_TEST(a_sparse_layout_uses_its_own_members) {
    const zip_test_member members[] = {{.name = "format.npy", .bytes = scipy_label(context, "coo")},
                                       {.name = "shape.npy", .bytes = npy_of(context, "'<c8'")},
                                       {.name = "data.npy", .bytes = npy_of(context, "'|u1'")}};
    byte_span file = zip_file(context, members, TD_COUNT(members), false);
    assert_upload_fails(context, asking(context, file, NULL, "x=@values"), TD_UNSUPPORTED_FORMAT,
                        "shape: the dtype is '<c8'");
}

CONTEXT_TEST(a_form_may_hold_any_part_that_is_not_used) {
    const struct {
        byte_span content;
        td_code code;
        const char *cause;
    } cases[] = {
        {BYTES("[\"cat\",1]"), TD_MALFORMED_BODY, "must be a string"},
        {BYTES("\"cat"), TD_INVALID_ARGUMENT, "closing quote"},
        {BYTES("{\"names\":{\"cat\":[]}}"), TD_MALFORMED_BODY, "unknown key \"cat\""},
        {BYTES("{\"data\":[1,\"cat\"]}"), TD_MALFORMED_BODY, "expected a number"},
        {BYTES(""), TD_MALFORMED_BODY, "is empty"},
        {BYTES("%PDF-1.7\n\1"), TD_UNSUPPORTED_FORMAT, "PDF"},
        {npy_of(context, "'<U1'"), TD_UNSUPPORTED_FORMAT, "string arrays"},
    };
    byte_span used = form_with(context, "a", npy_of(context, "'|u1'"), (byte_span){0});
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        byte_span form = form_with(context, "labels; filename=l", cases[i].content, used);
        assert_upload_gives(context, asking(context, form, FORM_TYPE, "x=@a&format=json"), SEVEN);
        assert_upload_fails(context, asking(context, form, FORM_TYPE, "x=@labels"), cases[i].code,
                            cases[i].cause);
        call_request request = asking(context, form, FORM_TYPE, "x=@a");
        assert_string_equal(successful_call(context, &request).media_type, "application/x-npy");
    }
    byte_span damaged = form_with(context, "options", BYTES("{\"axis\":1,}"), used);
    assert_upload_fails(context, asking(context, damaged, FORM_TYPE, "x=@a"), TD_MALFORMED_BODY,
                        "trailing comma");
}

// The first pass over a long list would take a bracket within a string for its end.
CONTEXT_TEST(a_long_unused_list_may_hold_strings) {
    byte_span body = BYTES("{\"labels\":[");
    for (int i = 0; i < 200; i++) {
        body = span_join(context, body, BYTES("1000000000,1000000000,1000000000,"));
    }
    body = span_join(context, body, BYTES("\"]\"],\"a\":{\"dtype\":\"uint8\",\"data\":7}}"));
    assert_upload_gives(context, asking(context, body, NULL, "x=@a"), SEVEN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_npz_may_hold_any_array_that_is_not_used),
        cmocka_unit_test(a_damaged_member_is_refused_though_unused),
        cmocka_unit_test(a_safetensors_file_may_hold_any_dtype_that_is_not_used),
        cmocka_unit_test(a_sparse_layout_uses_its_own_members),
        cmocka_unit_test(a_form_may_hold_any_part_that_is_not_used),
        cmocka_unit_test(a_long_unused_list_may_hold_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
