// The Open Inference Protocol. The input is a line "op?query", header lines, and the body.
#include "tests/fuzz/support/examples.h"
#include "tests/fuzz/support/requests.h"

#include <stdio.h>
#include <string.h>

// A reply is a request for identity once its outputs are called inputs, which takes as many bytes.
static outcome post_again(td_context *scratch, const outcome *earlier) {
    static const char outputs[] = ",\"outputs\":[";
    call_request request = earlier->echo;
    char *body = td_copy_text(scratch, (const char *)request.body, request.body_size);
    fuzz_require(body, "%s", scratch->error.message);
    char *key = strstr(body, outputs);
    fuzz_require(key, "a reply without outputs: %.300s", body);
    memcpy(key, ",\"inputs\": [", sizeof outputs - 1);
    request.protocol = CALL_INFERENCE;
    request.body = (const uint8_t *)body;
    outcome again = checked_call(scratch, &request, true);
    fuzz_require(again.error.code == TD_OK, "a reply, posted again, gives: %s", again.error.message);
    return again;
}

static void check_reply(td_context *scratch, const call_request *request) {
    outcome first = checked_call(scratch, request, true);
    if (first.error.code != TD_OK) {
        return;
    }
    // Posting it again asks for identity and for JSON, which the first request need not have done.
    if (request->op != first.echo.op || first.echo.headers[HEADER_INFERENCE_LENGTH]) {
        first = post_again(scratch, &first);
    }
    outcome second = post_again(scratch, &first);
    require_same(&first, &second, "a reply, posted again");
}

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    char *line = take_until(scratch, &input, '\n');
    call_request request = request_from(scratch, input);
    request.protocol = CALL_INFERENCE;
    request.op = td_op_find(strsep(&line, "?"));
    request.query = line ? line : "";
    if (request.op) {
        check_reply(scratch, &request);
    }
    test_context_free(scratch);
}

static void seed_as_parameters(const char *call, const char *body) {
    if (body[0] == '{') {
        seed_add(span_of_string("}"), "%s\n{\"inputs\":[],\"parameters\":%s", call, body);
    }
}

static void seed_dtype(td_dtype dtype) {
    static const uint8_t bytes[16] = {1, 0, 1};
    byte_span data = {bytes, 2 * td_dtype_size(dtype), NULL};
    const char *datatype = td_dtype_protocol_name(dtype);
    char json[512];
    int size = snprintf(json, sizeof json,
                        "{\"id\":\"7\",\"inputs\":[{\"name\":\"a\",\"shape\":[2],\"datatype\":\"%s\","
                        "\"parameters\":{\"binary_data_size\":%zu}},{\"data\":[0,1],\"datatype\":\"%s\","
                        "\"name\":\"b\",\"shape\":[1,2]}],\"outputs\":[{\"name\":\"b\"},{\"name\":\"a\","
                        "\"parameters\":{\"binary_data\":false}}],"
                        "\"parameters\":{\"binary_data_output\":true,\"timeout\":5,\"c\":\"1,2\"}}",
                        datatype, data.size, datatype);
    seed_add(data, "identity\n" INFERENCE_LENGTH_HEADER ": %d\n%s", size, json);
    seed_add(data, "dilate?strides=2\n" INFERENCE_LENGTH_HEADER ": 0\nTensor-Dtype: %s\nTensor-Shape: 2\n",
             datatype);
}

static void seed_strings(void) {
    static const uint8_t bytes[] = {2, 0, 0, 0, 'a', 0xFF, 0, 0, 0, 0};
    static const char json[] =
        "{\"inputs\":[{\"name\":\"a\",\"shape\":[2],\"datatype\":\"BYTES\",\"parameters\":{\"binary_data_"
        "size\":10}},"
        "{\"name\":\"b\",\"shape\":[2],\"datatype\":\"BYTES\",\"data\":[\"NaN\",{\"b64\":\"/w==\"}]}],"
        "\"outputs\":[{\"name\":\"a\"},{\"name\":\"b\",\"parameters\":{\"binary_data\":true}}]}";
    seed_add((byte_span){bytes, sizeof bytes, NULL}, "identity\n" INFERENCE_LENGTH_HEADER ": %zu\n%s",
             strlen(json), json);
}

void fuzz_write_seeds(void) {
    seed_strings();
    examples_each(seed_as_parameters);
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        seed_dtype(dtype);
    }
}
