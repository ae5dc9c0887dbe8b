#include "tests/unit/support/uploads.h"

#include <nettle/base64.h>
#include <stdio.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

byte_span packed(td_context *context, packing kind, byte_span bytes) {
    z_stream stream = {.next_in = bytes.data, .avail_in = (uInt)bytes.size};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, kind, 8, Z_DEFAULT_STRATEGY), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, bytes.size);
    uint8_t *data = td_allocate(context, stream.avail_out, 1);
    stream.next_out = data;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return span_copy(context, data, stream.total_out);
}

byte_span form_with(td_context *context, const char *rest, byte_span content, byte_span form) {
    char head[512];
    (void)snprintf(head, sizeof head, "--cut\r\nContent-Disposition: form-data; name=%s\r\n\r\n", rest);
    byte_span part = span_join(context, span_copy(context, head, strlen(head)), content);
    return span_join(context, span_join(context, part, BYTES("\r\n")),
                     form.size ? form : BYTES("--cut--\r\n"));
}

byte_span picture_of(td_context *context, const char *format_name, const char *json) {
    char query[32];
    (void)snprintf(query, sizeof query, "format=%s", format_name);
    call_request request = text_request("identity", query, json);
    reply out = successful_call(context, &request);
    return span_of_text(reply_as_text(context, &out), out.size);
}

byte_span base64_of(td_context *context, const char *prefix, byte_span bytes) {
    size_t size = strlen(prefix) + BASE64_ENCODE_RAW_LENGTH(bytes.size);
    char *text = td_allocate_zeroed(context, size + 1, 1);
    assert_non_null(text);
    base64_encode_raw(stpcpy(text, prefix), bytes.size, bytes.data);
    return span_of_text(text, size);
}

call_request upload_of(td_context *context, byte_span body, call_header header, const char *value) {
    call_request request = text_request("identity", "format=json", "");
    request.body = span_copy(context, body.data, body.size).data;
    request.body_size = body.size;
    request.headers[header] = value;
    return request;
}

void assert_upload_gives(td_context *context, call_request request, const char *json) {
    reply out = successful_call(context, &request);
    char *text = reply_as_text(context, &out);
    text[out.size - 1] = '\0';
    assert_string_equal(text, json);
}

void assert_upload_fails(td_context *context, call_request request, td_code code, const char *text) {
    if (call_run(context, &request, &(reply){0}, &(call_times){0})) {
        fail_msg("the call succeeded, where the error \"%s\" was due", text);
    }
    assert_error(context, code, text);
}
