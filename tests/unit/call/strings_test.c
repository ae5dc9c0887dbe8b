// Strings through whole calls: who owns their bytes, their binary form on /v2, and which ops take them.
#include "tensord/strings.h"
#include "tests/unit/support/binary_files.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"
#include "tests/unit/support/uploads.h"

#include <nettle/base64.h>
#include <stdio.h>

// A /v2 request with one binary input, whose outputs are binary too.
static call_request bytes_request(td_context *context, const char *op, const char *shape, byte_span data) {
    char *body = td_allocate(context, data.size + 256, 1);
    int size = snprintf(body, 256,
                        "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"BYTES\",\"shape\":%s,\"parameters\":"
                        "{\"binary_data_size\":%zu}}],\"parameters\":{\"binary_data_output\":true}}",
                        shape, data.size);
    memcpy(body + size, data.data, data.size);
    char *length = td_allocate(context, 16, 1);
    (void)snprintf(length, 16, "%d", size);
    call_request request = text_request(op, "", "");
    request.body = (const uint8_t *)body;
    request.body_size = (size_t)size + data.size;
    request.protocol = CALL_INFERENCE;
    request.headers[HEADER_INFERENCE_LENGTH] = length;
    return request;
}

static void assert_refused(td_context *context, call_request request, td_code code, const char *text) {
    assert_false(call_run(context, &request, &(reply){0}, &(call_times){0}));
    assert_error(context, code, text);
}

CONTEXT_TEST(binary_lengths_must_cover_the_data_exactly) {
    assert_refused(context, bytes_request(context, "identity", "[1000000000000]", BYTES("\0\0\0\0")),
                   TD_MALFORMED_BODY, "a 4-byte length for each");
    assert_refused(context, bytes_request(context, "identity", "[1]", BYTES("\377\377\377\377a")),
                   TD_MALFORMED_BODY, "[0] at byte");
    assert_refused(context, bytes_request(context, "identity", "[2]", BYTES("\2\0\0\0ab\0\0")),
                   TD_MALFORMED_BODY, "[1] at byte");
    assert_refused(context, bytes_request(context, "identity", "[1]", BYTES("\1\0\0\0ab")), TD_MALFORMED_BODY,
                   "1 bytes follow");
    call_request cut_off = bytes_request(context, "identity", "[1]", BYTES("\0\0\0\0ab"));
    cut_off.body_size -= 2;
    assert_refused(context, cut_off, TD_MALFORMED_BODY, "only 4 bytes are left");
}

static byte_span one_long_string(td_context *context, uint32_t size) {
    uint8_t *data = td_allocate_zeroed(context, size + sizeof size, 1);
    memcpy(data, &size, sizeof size);
    return (byte_span){data, size + sizeof size, NULL};
}

CONTEXT_TEST(a_long_binary_string_is_sent_from_the_body) {
    const uint32_t size = 100000;
    call_request request = bytes_request(context, "identity", "[1]", one_long_string(context, size));
    reply out = successful_call(context, &request);
    assert_ptr_equal(out.parts[out.part_count - 1].data, request.body + request.body_size - size);
    assert_int_equal(out.parts[out.part_count - 1].size, size);
}

CONTEXT_TEST(a_repeated_string_counts_against_max_memory) {
    call_request request = bytes_request(context, "tile", "[1]", one_long_string(context, 100000));
    request.query = "repeats=1000";
    request.max_memory = 10 << 20;
    assert_refused(context, request, TD_TOO_LARGE, "max_memory");
    request = text_request("tile", "repeats=1000", "[\"0123456789\"]");
    request.max_memory = 10000;
    assert_refused(context, request, TD_TOO_LARGE, "fewer strings");
}

// `reshape`, unlike `identity`, lets its inputs go before the reply is written.
CONTEXT_TEST(strings_outlive_the_unpacked_body) {
    byte_span file = packed(context, PACK_GZIP, BYTES("[\"plain\",\"a\\tb\",{\"b64\":\"/w==\"}]"));
    call_request request = text_request("reshape", "shape=1,3", "");
    request.body = file.data;
    request.body_size = file.size;
    reply out = successful_call(context, &request);
    assert_string_equal(reply_as_text(context, &out), "{\"y\":{\"dtype\":\"string\",\"shape\":[1,3],\"data\":"
                                                      "[[\"plain\",\"a\\tb\",{\"b64\":\"/w==\"}]]}}\n");
}

static void assert_echoed(td_context *context, const char *opening, const char *text, const char *closing) {
    size_t room = strlen(text) + 128;
    char *body = td_allocate(context, room, 1);
    (void)snprintf(body, room, "{\"x\":{\"dtype\":\"string\",\"shape\":[],\"data\":%s%s%s}}\n", opening, text,
                   closing);
    call_request request = text_request("identity", "", body);
    reply out = successful_call(context, &request);
    assert_string_equal(reply_as_text(context, &out), body);
}

CONTEXT_TEST(long_strings_survive_the_steps_in_which_they_are_read_and_written) {
    enum { SIZE = 200002 };
    td_tensor noise = random_tensor(context, &(test_random){5}, TD_UINT8, 1, (int64_t[]){SIZE});
    char *text = td_allocate_zeroed(context, SIZE, 2);
    base64_encode_raw(text, SIZE, noise.data);
    assert_echoed(context, "{\"b64\":\"", text, "\"}");
    // Seven bytes, so that a step ends at every place within the euro sign.
    for (char *end = text; end < text + SIZE;) {
        end = stpcpy(end, "\342\202\254\\nabc");
    }
    assert_echoed(context, "\"", text, "\"");
}

CONTEXT_TEST(raw_bytes_never_become_strings) {
    call_request request = text_request("identity", "", "12345678");
    request.headers[HEADER_TENSOR_DTYPE] = "string";
    request.headers[HEADER_TENSOR_SHAPE] = "1";
    assert_refused(context, request, TD_UNSUPPORTED_FORMAT, "Tensor-Dtype is \"string\"");
}

static td_values example_inputs(td_context *context, const td_op *op) {
    call_request request = text_request(op->name, "", op->example_request);
    decoder in = {.context = context};
    assert_true(format_json.decode(&in, (byte_span){request.body, request.body_size, NULL}));
    return in.values;
}

CONTEXT_TEST(every_argument_refuses_strings_unless_it_declares_them) {
    for (const td_op *const *op = td_ops; *op; op++) {
        for (const td_parameter *parameter = (*op)->parameters; parameter->name; parameter++) {
            if (td_dtype_in(TD_STRING, td_parameter_dtypes(parameter)) ||
                parameter->typing == TD_FOLLOWS_DTYPE) {
                continue;
            }
            td_values inputs = example_inputs(context, *op);
            td_value *value = td_values_find(&inputs, parameter->name);
            value = value ? value : td_values_add(context, &inputs, parameter->name);
            *value = (td_value){.name = parameter->name};
            td_string *records = td_strings_new(context, 1, (int64_t[]){2}, &value->tensor);
            records[0] = records[1] = (td_string){"a", 1};
            assert_op_fails(context, (*op)->name, &inputs, TD_INVALID_ARGUMENT, parameter->name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(binary_lengths_must_cover_the_data_exactly),
        context_test(a_long_binary_string_is_sent_from_the_body),
        context_test(a_repeated_string_counts_against_max_memory),
        context_test(strings_outlive_the_unpacked_body),
        context_test(long_strings_survive_the_steps_in_which_they_are_read_and_written),
        context_test(raw_bytes_never_become_strings),
        context_test(every_argument_refuses_strings_unless_it_declares_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
