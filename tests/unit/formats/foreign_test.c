#include "tests/unit/support/uploads.h"

#include <string.h>

static void assert_fails(td_context *context, byte_span body, td_code code, const char *text) {
    assert_upload_fails(context, upload_of(context, body, HEADER_ACCEPT, NULL), code, text);
}

CONTEXT_TEST(names_the_format) {
    const struct {
        byte_span body;
        const char *name;
    } cases[] = {
        {BYTES("\x89HDF\r\n\x1A\n\0\0"), "HDF5"},
        {BYTES("MATLAB 5.0 MAT-file"), "MATLAB"},
        {BYTES("PAR1\x15\x04"), "Parquet"},
        {BYTES("ARROW1\0\0"), "Arrow"},
        {BYTES("GGUF\3\0\0\0"), "GGUF"},
        {BYTES("\x28\xB5\x2F\xFD\0"), "zstd"},
        {BYTES("\x80\x04K\x01."), "pickle"},
        {BYTES("<!DOCTYPE html>"), "HTML"},
        {BYTES("\x01\x02"), "none of the formats"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_fails(context, cases[i].body, TD_UNSUPPORTED_FORMAT, cases[i].name);
        assert_fails(context, packed(context, PACK_GZIP, cases[i].body), TD_UNSUPPORTED_FORMAT, "npy, npz");
    }
}

CONTEXT_TEST(names_what_a_zip_file_holds) {
    zip_test_member member = {.name = "model/data.pkl", .bytes = BYTES("\x80\x02}.")};
    assert_fails(context, zip_file(context, &member, 1, false), TD_UNSUPPORTED_FORMAT, "PyTorch");
    member = (zip_test_member){.name = "[Content_Types].xml", .bytes = BYTES("<?xml")};
    assert_fails(context, zip_file(context, &member, 1, false), TD_UNSUPPORTED_FORMAT, "Excel");
}

CONTEXT_TEST(mistyped_json_stays_a_syntax_error) {
    static const char *const bodies[] = {
        " [\n1,\n2", " {\n\"a\": 1", "\"a\": 1,\n\"b\": 2", "array([[1,\n2,\n3]])", "1,", "1x",
        "hello",     "(1, 2)",
    };
    for (size_t i = 0; i < TD_COUNT(bodies); i++) {
        assert_fails(context, span_copy(context, bodies[i], strlen(bodies[i])), TD_MALFORMED_BODY, "at byte");
    }
    assert_fails(context, BYTES("1,2,3"), TD_MALFORMED_BODY, "[1,2,3]");
    assert_fails(context, BYTES("a,b\n1,2\n"), TD_MALFORMED_BODY, "not as CSV");
    assert_fails(context, BYTES("[\0]\0"), TD_MALFORMED_BODY, "UTF-16 needs a byte-order mark");
    assert_upload_gives(context, upload_of(context, BYTES("\n-1e1\n\n"), HEADER_ACCEPT, NULL),
                        "{\"x\":{\"dtype\":\"float64\",\"shape\":[],\"data\":-10.0}}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_format),
        cmocka_unit_test(names_what_a_zip_file_holds),
        cmocka_unit_test(mistyped_json_stays_a_syntax_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
