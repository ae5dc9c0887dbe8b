#include "server/formats/binary/binary.h"
#include "tests/unit/support/uploads.h"

#include <stdio.h>

#define NO_PARTS BYTES("")
#define SEVEN(name) "\"" name "\":{\"dtype\":\"int64\",\"shape\":[],\"data\":7}"
#define NAMED "Content-Disposition: form-data; name="
#define ONE_PART(headers, content) "--cut\r\n" headers "\r\n\r\n" content "\r\n--cut--\r\n"

static call_request form_request(td_context *context, byte_span body) {
    return upload_of(context, body, HEADER_CONTENT_TYPE, FORM_TYPE);
}

static call_request text_form(td_context *context, const char *body) {
    return form_request(context, span_copy(context, body, strlen(body)));
}

CONTEXT_TEST(takes_every_clients_spelling) {
    static const char *const bodies[] = {
        ONE_PART(NAMED "\"a\"", "7"),
        ONE_PART("content-disposition:form-data;NAME=a;", "7\n"),
        ONE_PART("Content-Type: text/plain\r\n" NAMED "a; filename*=UTF-8''%C3%A9", "{\"y\":7}"),
        ONE_PART("Content-Disposition: form-data; filename=\"\\\"; name=b\";\r\n\tname=\"a\"", "7"),
        ONE_PART("Content-Disposition: form-data; name*=utf-8''%61", "\xEF\xBB\xBF"
                                                                     "7"),
        ONE_PART(NAMED "a\r\nContent-Transfer-Encoding: binary", "{\"data\":7}"),
        "a preamble\r\n--cutlery\r\n--cut \t\r\n" NAMED "a\r\n\r\n7\r\n--cut--\r\nan epilogue",
        "--cut\r\n" NAMED "_charset_\r\n\r\nUTF-8\r\n" ONE_PART(NAMED "a", "7"),
        "--cut\n" NAMED "a\n\n7\n--cut--",
        "--cut\r\n" NAMED "b; filename=\"\"\r\n\r\n\r\n" ONE_PART(NAMED "a", "7"),
        "--cut\r\n" NAMED "b\r\n\r\nnull\r\n" ONE_PART(NAMED "a", "7"),
    };
    for (size_t i = 0; i < TD_COUNT(bodies); i++) {
        call_request request = text_form(context, bodies[i]);
        assert_upload_gives(context, request, "{" SEVEN("a") "}");
        request.headers[HEADER_CONTENT_TYPE] = "Multipart/Form-Data; charset=utf-8; Boundary=\"cut\"";
        assert_upload_gives(context, request, "{" SEVEN("a") "}");
    }
    assert_upload_gives(context, text_form(context, ONE_PART(NAMED "\"%22%41\"", "7")),
                        "{" SEVEN("\\\"%41") "}");
    assert_upload_gives(context, text_form(context, ONE_PART(NAMED "a", "{\"b\":7,\"c\":7}")),
                        "{" SEVEN("b") "," SEVEN("c") "}");
}

CONTEXT_TEST(repeated_fields_are_a_list_and_repeated_files_are_not) {
    byte_span last = form_with(context, "b", BYTES("7"), form_with(context, "a", BYTES("-2\n"), NO_PARTS));
    assert_upload_gives(context, form_request(context, form_with(context, "a", BYTES("1"), last)),
                        "{\"a\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,-2]}," SEVEN("b") "}");
    td_tensor one = integer_of(context, 1);
    byte_span file = npy_file(context, &one, (npy_style){.version = 1});
    byte_span files = form_with(context, "a", file, form_with(context, "a", file, NO_PARTS));
    assert_upload_fails(context, form_request(context, files), TD_INVALID_ARGUMENT,
                        "repeated argument \"a\"");
}

CONTEXT_TEST(the_reply_takes_the_first_files_format) {
    td_tensor tensor = tensor_of(context, TD_INT8, 1, (int64_t[]){1}, (int8_t[]){7});
    byte_span npy = packed(context, PACK_GZIP, npy_file(context, &tensor, (npy_style){.version = 1}));
    byte_span file = form_with(context, "a", npy, NO_PARTS);
    const struct {
        byte_span body;
        const char *type;
    } cases[] = {
        {file, "application/x-npy"},
        {form_with(context, "b", BYTES("{\"data\":1}"), file), "application/x-npy"},
        {form_with(context, "b; filename=b.json", BYTES("[1]"), file), "application/json"},
        {form_with(context, "a", BYTES("1,2"), NO_PARTS), "application/json"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        call_request request = form_request(context, cases[i].body);
        request.query = "results=a";
        assert_string_equal(successful_call(context, &request).media_type, cases[i].type);
    }
}

// The search goes a step at a time, so the boundary is put at every place around a step's end.
CONTEXT_TEST(content_is_kept_byte_for_byte) {
    static const char near_misses[] = "\r\n--cu\r\n--cutx\n--cut\r\n\r\n--cut-\r\r\n";
    for (size_t size = BINARY_STEP - 120; size < BINARY_STEP - 70; size++) {
        uint8_t *data = td_allocate_zeroed(context, size, 1);
        memcpy(data + size - sizeof near_misses + 1, near_misses, sizeof near_misses - 1);
        char rest[128];
        (void)snprintf(rest, sizeof rest, "a\r\nTensor-Dtype: uint8\r\ntensor-shape: %zu", size);
        call_request request =
            form_request(context, form_with(context, rest, (byte_span){data, size, NULL}, NO_PARTS));
        request.query = "";
        reply out = successful_call(context, &request);
        assert_int_equal(out.size, size);
        assert_int_equal(memcmp(reply_as_text(context, &out), data, size), 0);
        td_scope_discard(context, 0);
    }
}

CONTEXT_TEST(names_what_is_wrong) {
    static const struct {
        const char *body;
        td_code code;
        const char *text;
    } cases[] = {
        {"[1]", TD_MALFORMED_BODY, "no line \"--cut\""},
        {"--cut\r\n" NAMED "a\r\n\r\n7", TD_MALFORMED_BODY,
         "part \"a\" at byte 7: the body is cut off at byte 50"},
        {ONE_PART("Content-Type: text/plain", "7"), TD_MALFORMED_BODY, "the part at byte 7: it has no name"},
        {ONE_PART(NAMED "a\r\n7", ""), TD_MALFORMED_BODY, "\"7\" has no colon"},
        {"--cut\r\n" NAMED "a\r\n--cut--", TD_MALFORMED_BODY, "blank line"},
        {ONE_PART(NAMED "a; filename=a.npy", ""), TD_MALFORMED_BODY, "\"a.npy\" is empty"},
        {ONE_PART(NAMED "a; filename=a", "[1,]"), TD_MALFORMED_BODY, "part \"a\" at byte 7"},
        {ONE_PART(NAMED "a; filename=a", "%PDF-1.7"), TD_UNSUPPORTED_FORMAT, "PDF"},
        {ONE_PART(NAMED "a; filename=a", "\1\2"), TD_UNSUPPORTED_FORMAT, "raw bytes need the headers"},
        {ONE_PART(NAMED "a\r\nContent-Transfer-Encoding: base64", "Nw=="), TD_UNSUPPORTED_FORMAT, "base64"},
        {"--cut\r\n" NAMED "a\r\n\r\n{\"y\":1}\r\n" ONE_PART(NAMED "a", "7"), TD_INVALID_ARGUMENT,
         "repeated"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_upload_fails(context, text_form(context, cases[i].body), cases[i].code, cases[i].text);
    }
    byte_span form = BYTES(ONE_PART(NAMED "a", "7"));
    for (byte_span cut = {form.data, 0, NULL}; cut.size < form.size - 2; cut.size++) {
        assert_upload_fails(context, form_request(context, cut), TD_MALFORMED_BODY, "at byte");
    }
    assert_upload_fails(context, upload_of(context, form, HEADER_CONTENT_TYPE, "application/json"),
                        TD_MALFORMED_BODY, FORM_TYPE);
    assert_upload_fails(context, upload_of(context, form, HEADER_CONTENT_TYPE, "multipart/form-data"),
                        TD_MALFORMED_BODY, "names no boundary");
}

CONTEXT_TEST(parts_share_the_allowance) {
    byte_span file = packed(context, PACK_GZIP, BYTES("7    "));
    call_request request =
        form_request(context, form_with(context, "a", file, form_with(context, "b", file, NO_PARTS)));
    request.max_body = 10;
    assert_upload_gives(context, request, "{" SEVEN("a") "," SEVEN("b") "}");
    request.max_body = 9;
    assert_upload_fails(context, request, TD_TOO_LARGE, "part \"b\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_every_clients_spelling),
        cmocka_unit_test(repeated_fields_are_a_list_and_repeated_files_are_not),
        cmocka_unit_test(the_reply_takes_the_first_files_format),
        cmocka_unit_test(content_is_kept_byte_for_byte),
        cmocka_unit_test(names_what_is_wrong),
        cmocka_unit_test(parts_share_the_allowance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
