// A model server's reply. The input is a line "STATUS JSON_LENGTH", and the body.
#include "server/text/encoding.h"
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/models.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_BYTES ((size_t)2 << 20)

static void check_error(const td_error *error) {
    size_t size = strlen(error->message);
    fuzz_require(error->code == TD_UPSTREAM_FAILED || error->code == TD_OVERLOADED, "a reply gives %s: %s",
                 td_code_name(error->code), error->message);
    fuzz_require(text_utf8_length(error->message, size) == size, "a message that is not UTF-8");
    for (size_t at = 0; at < size; at++) {
        fuzz_require((unsigned char)error->message[at] >= ' ', "a control character in: %s", error->message);
    }
}

static void answer_live(td_context *context, const char *line, byte_span body) {
    char *json_length;
    unsigned status = (unsigned)strtoul(line, &json_length, 10);
    model_rig rig;
    model_rig_start(&rig,
                    model_pipeline(context, "{\"steps\":[{\"name\":\"a\",\"model\":\"m\",\"outputs\":\"y\"},"
                                            "{\"op\":\"shape\",\"from\":\"a\"}]}"),
                    "");
    fuzz_require(call_run(context, &rig.request, &(reply){0}, &(call_times){0}) && rig.calls.paused,
                 "no pause: %s", context->error.message);
    model_rig_answer(&rig, status, json_length + strspn(json_length, " "), body);
    if (!call_run(context, &rig.request, &(reply){0}, &(call_times){0})) {
        check_error(&context->error);
    }
    fuzz_require(model_rig_stop(&rig), "memory is left on the account");
}

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    td_context *context = test_context_new(false, 1);
    test_host_of(context)->limit = MOST_BYTES;
    const char *line = take_until(scratch, &input, '\n');
    answer_live(context, line, input);
    call_request saved = request_from(scratch, input);
    (void)checked_call(scratch, &saved, true);
    test_context_free(context);
    test_context_free(scratch);
}

void fuzz_write_seeds(void) {
    static const uint8_t bytes[16] = {4};
    for (td_dtype dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
        const char *datatype = td_dtype_protocol_name(dtype);
        char json[512];
        int size = snprintf(json, sizeof json,
                            "{\"model_name\":\"m\",\"id\":null,\"outputs\":[{\"name\":\"y\",\"shape\":[1],"
                            "\"datatype\":\"%s\",\"parameters\":{\"binary_data_size\":%zu}},{\"name\":\"z\","
                            "\"shape\":[2],\"datatype\":\"FP32\",\"data\":[null,1.5]}]}",
                            datatype, td_dtype_size(dtype));
        seed_add((byte_span){bytes, td_dtype_size(dtype), NULL}, "200 %d\n%s", size, json);
    }
    seed_add(span_of_string("{\"error\":{\"message\":\"a\\nb\"},\"detail\":[1]}"), "400\n");
    seed_add(span_of_string("<html>busy</html>"), "503\n");
}
