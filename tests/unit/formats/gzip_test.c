#include "server/formats/binary/binary.h"
#include "server/formats/gzip.h"
#include "tests/unit/support/uploads.h"

#define LIST BYTES("[1,2]")
#define LIST_REPLY "{\"x\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,2]}}"

static call_request encoded(td_context *context, byte_span body, const char *encoding) {
    return upload_of(context, body, HEADER_CONTENT_ENCODING, encoding);
}

CONTEXT_TEST(undoes_every_coding) {
    byte_span gzip = packed(context, PACK_GZIP, LIST);
    const struct {
        const char *encoding;
        byte_span body;
    } cases[] = {
        {NULL, gzip},
        {"gzip", gzip},
        {"X-GZIP ", gzip},
        {"identity", gzip},
        {"gzip", packed(context, PACK_GZIP, gzip)},
        {"deflate", packed(context, PACK_ZLIB, LIST)},
        {"deflate", packed(context, PACK_BARE, LIST)},
        {"deflate, gzip", packed(context, PACK_GZIP, packed(context, PACK_ZLIB, LIST))},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_upload_gives(context, encoded(context, cases[i].body, cases[i].encoding), LIST_REPLY);
    }
}

CONTEXT_TEST(joins_members_of_any_size_within_exactly_the_allowance) {
    test_random random = {1};
    for (int64_t size = 1; size < 4000000; size = size * 3 + 1) {
        td_tensor noise = random_tensor(context, &random, TD_UINT8, 1, &size);
        byte_span plain = {noise.data, (size_t)size, NULL};
        byte_span head = {plain.data, plain.size / 3, NULL};
        byte_span file = span_join(context, packed(context, PACK_GZIP, head),
                                   packed(context, PACK_GZIP, span_from(plain, head.size)));
        decoder in = decoder_for(context);
        in.unpack_allowance = plain.size - 1;
        assert_false(gzip_unpack_file(&in, &file));
        assert_error(context, TD_TOO_LARGE, "max_body");
        in.unpack_allowance = plain.size;
        assert_true(gzip_unpack_file(&in, &file));
        assert_int_equal(in.unpack_allowance, 0);
        assert_int_equal(file.size, plain.size);
        assert_memory_equal(file.data, plain.data, plain.size);
    }
}

CONTEXT_TEST(layers_are_bounded_and_share_the_allowance) {
    byte_span file = LIST;
    size_t unpacked = 0;
    for (int layer = 0; layer < 4; layer++) {
        unpacked += file.size;
        file = packed(context, PACK_GZIP, file);
    }
    call_request request = encoded(context, file, NULL);
    request.max_body = unpacked;
    assert_upload_gives(context, request, LIST_REPLY);
    request.max_body--;
    assert_upload_fails(context, request, TD_TOO_LARGE, "max_body");
    assert_upload_fails(context, encoded(context, packed(context, PACK_GZIP, file), NULL),
                        TD_UNSUPPORTED_FORMAT, "more than 4 times");
    assert_upload_fails(context, encoded(context, file, "gzip,gzip,gzip,gzip,gzip"), TD_UNSUPPORTED_FORMAT,
                        "more than 4 codings");
}

CONTEXT_TEST(names_what_is_wrong) {
    byte_span file = packed(context, PACK_GZIP, LIST);
    for (byte_span cut = {file.data, 2, NULL}; cut.size < file.size; cut.size++) {
        assert_upload_fails(context, encoded(context, cut, NULL), TD_MALFORMED_BODY,
                            "gzip: the data is cut off");
    }
    assert_upload_fails(context, encoded(context, span_join(context, file, BYTES("abc")), NULL),
                        TD_MALFORMED_BODY, "3 extra bytes follow the data at byte 25");
    assert_upload_fails(context, encoded(context, LIST, "gzip"), TD_MALFORMED_BODY, "no gzip header");
    assert_upload_fails(context, encoded(context, file, "gzip, zstd"), TD_UNSUPPORTED_FORMAT, "\"zstd\"");
    ((uint8_t *)file.data)[file.size - 8] ^= 1;
    assert_upload_fails(context, encoded(context, file, NULL), TD_MALFORMED_BODY, "CRC");
}

CONTEXT_TEST(raw_bytes_are_unpacked_only_by_the_header) {
    byte_span file = packed(context, PACK_GZIP, LIST);
    call_request request = upload_of(context, file, HEADER_TENSOR_DTYPE, "uint8");
    request.query = "";
    request.headers[HEADER_TENSOR_SHAPE] = "25";
    assert_int_equal(successful_call(context, &request).size, file.size);
    request.headers[HEADER_TENSOR_SHAPE] = "5";
    request.headers[HEADER_CONTENT_ENCODING] = "gzip";
    reply out = successful_call(context, &request);
    assert_string_equal(reply_as_text(context, &out), "[1,2]");
}

CONTEXT_TEST(stops_when_cancelled) {
    byte_span file = packed(context, PACK_GZIP, LIST);
    decoder in = decoder_for(context);
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_false(gzip_unpack_file(&in, &file));
    assert_int_equal(context->error.code, TD_DEADLINE_EXCEEDED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undoes_every_coding),
        cmocka_unit_test(joins_members_of_any_size_within_exactly_the_allowance),
        cmocka_unit_test(layers_are_bounded_and_share_the_allowance),
        cmocka_unit_test(names_what_is_wrong),
        cmocka_unit_test(raw_bytes_are_unpacked_only_by_the_header),
        cmocka_unit_test(stops_when_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
