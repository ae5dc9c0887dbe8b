// Binary inference requests: their bytes at every alignment, and the memory that they take.
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <stdio.h>
#include <string.h>

#define JSON_ROOM 512

// identity of the tensor, whose bytes start `offset` bytes past an aligned address.
static call_request binary_request(td_context *context, const td_tensor *tensor, size_t offset) {
    size_t json_size = JSON_ROOM + offset;
    char *body = td_allocate(context, json_size + td_tensor_bytes(tensor), 1);
    char *header = td_allocate(context, 32, 1);
    assert_true(body && header);
    int used = snprintf(body, JSON_ROOM,
                        "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"%s\",\"shape\":%s,\"parameters\":"
                        "{\"binary_data_size\":%zu}}],\"parameters\":{\"binary_data_output\":true}}",
                        td_dtype_protocol_name(tensor->dtype), td_tensor_shape_text(tensor).text,
                        td_tensor_bytes(tensor));
    memset(body + used, ' ', json_size - (size_t)used);
    memcpy(body + json_size, tensor->data, td_tensor_bytes(tensor));
    (void)snprintf(header, 32, "%zu", json_size);
    call_request request = text_request("identity", "", "");
    request.protocol = CALL_INFERENCE;
    request.headers[HEADER_INFERENCE_LENGTH] = header;
    request.body = (const uint8_t *)body;
    request.body_size = json_size + td_tensor_bytes(tensor);
    return request;
}

static void assert_binary_reply(td_context *context, const reply *out, const td_tensor *tensor) {
    char json[JSON_ROOM];
    char length[32];
    int size = snprintf(json, sizeof json,
                        "{\"model_name\":\"identity\",\"model_version\":\"1\",\"outputs\":[{\"name\":\"x\","
                        "\"datatype\":\"%s\",\"shape\":%s,\"parameters\":{\"binary_data_size\":%zu}}]}\n",
                        td_dtype_protocol_name(tensor->dtype), td_tensor_shape_text(tensor).text,
                        td_tensor_bytes(tensor));
    (void)snprintf(length, sizeof length, "%d", size);
    assert_int_equal(out->size, (size_t)size + td_tensor_bytes(tensor));
    const char *bytes = reply_as_text(context, out);
    assert_memory_equal(bytes, json, (size_t)size);
    assert_memory_equal(bytes + size, tensor->data, td_tensor_bytes(tensor));
    assert_int_equal(out->header_count, 1);
    assert_string_equal(out->headers[0].value, length);
}

static void every_dtype_comes_back_from_every_alignment(void **state) {
    td_context *context = *state;
    test_random random = {1};
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        for (size_t offset = 0; offset < 8; offset++) {
            td_tensor tensor = random_tensor(context, &random, dtype, (int)offset % 4, (int64_t[]){3, 5, 7});
            call_request request = binary_request(context, &tensor, offset);
            reply out = successful_call(context, &request);
            assert_binary_reply(context, &out, &tensor);
        }
    }
}

static void only_a_misaligned_tensor_is_copied_and_only_once(void **state) {
    td_context *context = *state;
    td_tensor tensor = random_tensor(context, &(test_random){2}, TD_FLOAT32, 1, (int64_t[]){1 << 18});
    for (size_t offset = 0; offset < 2; offset++) {
        call_request request = binary_request(context, &tensor, offset);
        td_context *job = test_context_new(true, 1);
        (void)successful_call(job, &request);
        assert_int_equal(test_host_of(job)->peak / td_tensor_bytes(&tensor), offset);
        test_context_free(job);
    }
}

static void a_body_cut_anywhere_is_malformed(void **state) {
    td_context *context = *state;
    td_tensor tensor = random_tensor(context, &(test_random){3}, TD_INT16, 1, (int64_t[]){5});
    call_request request = binary_request(context, &tensor, 1);
    while (request.body_size-- > 0) {
        assert_false(call_run(context, &request, &(reply){0}, &(call_times){0}));
        assert_error(context, TD_MALFORMED_BODY, request.body_size > JSON_ROOM ? "cut off" : "the body has");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(every_dtype_comes_back_from_every_alignment),
        context_test(only_a_misaligned_tensor_is_copied_and_only_once),
        context_test(a_body_cut_anywhere_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
