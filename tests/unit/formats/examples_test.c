// Every op's example and every format, taken from their tables, so that new ones join by themselves.
#include "server/formats/formats.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/scipy_files.h"
#include "tests/unit/support/support.h"
#include "tests/unit/support/uploads.h"

#include <stdio.h>
#include <string.h>

static void every_example_gets_its_reply(void **state) {
    (void)state;
    for (const td_op *const *op = td_ops; *op; op++) {
        for (int simd = 0; simd < 2; simd++) {
            td_context *context = test_context_new(simd, 1);
            call_request request = text_request((*op)->name, "", (*op)->example_request);
            reply out = successful_call(context, &request);
            char *text = reply_as_text(context, &out);
            assert_int_equal(text[out.size - 1], '\n');
            text[out.size - 1] = '\0';
            assert_string_equal(text, (*op)->example_reply);
            test_context_free(context);
        }
    }
}

// Fails each of the call's allocations in turn. Returns false where the format cannot hold the results.
static bool fail_each_allocation(const call_request *request) {
    const char *name = request->op ? request->op->name : "a posted pipeline";
    td_context *context = test_context_new(true, 2);
    test_host *host = test_host_of(context);
    bool held = call_run(context, request, &(reply){0}, &(call_times){0});
    if (!held && context->error.code != TD_NOT_ACCEPTABLE) {
        fail_msg("%s?%s: %s", name, request->query, context->error.message);
    }
    td_scope_discard(context, 0);
    size_t allocations = host->allocations;
    assert_true(allocations > 0);
    for (host->fail_at = 1; host->fail_at <= allocations; host->fail_at++) {
        context->error = (td_error){0};
        host->allocations = 0;
        if (call_run(context, request, &(reply){0}, &(call_times){0}) ||
            context->error.code != TD_OVERLOADED) {
            fail_msg("%s?%s with allocation %zu failing gave %s: %s", name, request->query, host->fail_at,
                     td_code_name(context->error.code), context->error.message);
        }
        assert_int_equal(host->used, 0);
    }
    test_context_free(context);
    return held;
}

typedef struct {
    char text[128];
} query_text;

static query_text asking_for(const format *wanted, const char *result) {
    query_text query;
    (void)snprintf(query.text, sizeof query.text, "format=%s%s%s", wanted->name, result ? "&results=" : "",
                   result ? result : "");
    return query;
}

static void every_example_survives_failing_allocations_in_every_reply_format(void **state) {
    (void)state;
    for (const format *const *entry = formats; *entry; entry++) {
        if (!(*entry)->encode) {
            continue;
        }
        size_t held = 0;
        for (const td_op *const *op = td_ops; *op; op++) {
            query_text query = asking_for(*entry, NULL);
            call_request request = text_request((*op)->name, query.text, (*op)->example_request);
            if (!fail_each_allocation(&request) && !(*op)->name_results) {
                query_text first = asking_for(*entry, (*op)->results[0].name);
                request.query = first.text;
                (void)fail_each_allocation(&request);
            } else {
                held++;
            }
        }
        assert_true(held > 0);
    }
}

static void every_request_format_survives_failing_allocations(void **state) {
    (void)state;
    test_random random = {7};
    for (const format *const *entry = formats; *entry; entry++) {
        if (!(*entry)->encode) {
            continue;
        }
        td_context *context = test_context_new(false, 1);
        td_values tensors = {0};
        td_dtype dtype = *entry == &format_png || *entry == &format_jpeg ? TD_UINT8 : TD_INT32;
        // Large enough for its JSON to be read and printed in pieces.
        add_tensor(context, &tensors, "x", random_tensor(context, &random, dtype, 2, (int64_t[]){300, 100}));
        if ((*entry)->objection && (*entry)->objection(&tensors)) {
            tensors = tensors_of_json(context, "{'indices':[[1,2],[0,1]],'values':[7,8],'shape':[2,3]}");
        }
        call_request request = text_request("identity", "", "");
        reply body = {0};
        assert_true((*entry)->encode(context, SIZE_MAX, &tensors, &body));
        pipe_reply(context, &body, &request);
        assert_true(fail_each_allocation(&request));
        request.query = *entry == &format_json ? "y=@x&z=1,2&results=z,y" : "z=1,2&format=json";
        assert_true(fail_each_allocation(&request));
        test_context_free(context);
    }
}

static void every_example_survives_failing_allocations_as_an_inference_request(void **state) {
    (void)state;
    for (const td_op *const *op = td_ops; *op; op++) {
        char body[4096];
        (void)snprintf(body, sizeof body, "{\"inputs\":[],\"parameters\":%s}", (*op)->example_request);
        call_request request = text_request((*op)->name, "", body);
        request.protocol = CALL_INFERENCE;
        assert_true(fail_each_allocation(&request));
    }
}

static void a_binary_inference_request_survives_failing_allocations(void **state) {
    (void)state;
    static const char json[] =
        "{\"id\":\"\\n\",\"inputs\":[{\"name\":\"a\",\"datatype\":\"BOOL\",\"shape\":[2],\"parameters\":"
        "{\"binary_data_size\":2}},{\"name\":\"b\",\"datatype\":\"FP32\",\"shape\":[1],\"data\":[\"NaN\"]}],"
        "\"outputs\":[{\"name\":\"b\"},{\"name\":\"a\",\"parameters\":{\"binary_data\":true}}],"
        "\"parameters\":{\"c\":\"1,2\",\"priority\":1}}"
        "\1\2";
    char length[32];
    (void)snprintf(length, sizeof length, "%zu", strlen(json) - 2);
    call_request request = text_request("identity", "", json);
    request.protocol = CALL_INFERENCE;
    request.headers[HEADER_INFERENCE_LENGTH] = length;
    assert_true(fail_each_allocation(&request));
}

static void strings_survive_failing_allocations(void **state) {
    (void)state;
    call_request request =
        text_request("pad", "pads=1,0&constant_value=gap", "[\"a\",\"b\\n\",{\"b64\":\"\\/w==\"}]");
    assert_true(fail_each_allocation(&request));
    static const char json[] =
        "{\"inputs\":[{\"name\":\"a\",\"datatype\":\"BYTES\",\"shape\":[1],\"parameters\":{\"binary_data_"
        "size\":5}},"
        "{\"name\":\"b\",\"datatype\":\"BYTES\",\"shape\":[1],\"data\":[\"NaN\"]}],"
        "\"outputs\":[{\"name\":\"a\"},{\"name\":\"b\",\"parameters\":{\"binary_data\":true}}]}"
        "\1\0\0\0\377";
    char length[32];
    (void)snprintf(length, sizeof length, "%zu", sizeof json - 1 - 5);
    request = text_request("identity", "", json);
    request.body_size = sizeof json - 1;
    request.protocol = CALL_INFERENCE;
    request.headers[HEADER_INFERENCE_LENGTH] = length;
    assert_true(fail_each_allocation(&request));
}

CONTEXT_TEST(a_compressed_form_survives_failing_allocations) {
    test_random random = {7};
    td_tensor tensor = random_tensor(context, &random, TD_INT32, 1, (int64_t[]){10000});
    byte_span file = packed(context, PACK_GZIP, npy_file(context, &tensor, (npy_style){.version = 1}));
    byte_span form = form_with(context, "x", file, form_with(context, "y", BYTES("1,2"), BYTES("")));
    call_request request =
        upload_of(context, packed(context, PACK_ZLIB, form), HEADER_CONTENT_TYPE, FORM_TYPE);
    request.headers[HEADER_CONTENT_ENCODING] = "deflate";
    assert_true(fail_each_allocation(&request));
}

CONTEXT_TEST(images_survive_failing_allocations) {
    byte_span png = picture_of(context, "png", "[[[1,2,3],[4,5,6]]]");
    byte_span jpeg = base64_of(context, "", picture_of(context, "jpeg", "[[1,2]]"));
    byte_span definition = BYTES("{\"arguments\":[{\"name\":\"x\",\"dtype\":\"image\"}],"
                                 "\"steps\":[{\"op\":\"identity\",\"args\":{\"x\":\"$x\"}}]}");
    byte_span batch = form_with(context, "x", png, form_with(context, "x", jpeg, BYTES("")));
    call_request request = upload_of(context, batch, HEADER_CONTENT_TYPE, FORM_TYPE);
    assert_true(fail_each_allocation(&request));

    char list[2048];
    (void)snprintf(list, sizeof list, "[\"%s\"]", (const char *)jpeg.data);
    byte_span strings = form_with(context, "x", span_of_text(list, strlen(list)), BYTES(""));
    request = upload_of(context, form_with(context, "pipeline", definition, strings), HEADER_CONTENT_TYPE,
                        FORM_TYPE);
    request.op = NULL;
    assert_true(fail_each_allocation(&request));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_gets_its_reply),
        cmocka_unit_test(every_example_survives_failing_allocations_in_every_reply_format),
        cmocka_unit_test(every_request_format_survives_failing_allocations),
        cmocka_unit_test(strings_survive_failing_allocations),
        cmocka_unit_test(images_survive_failing_allocations),
        cmocka_unit_test(a_compressed_form_survives_failing_allocations),
        cmocka_unit_test(every_example_survives_failing_allocations_as_an_inference_request),
        cmocka_unit_test(a_binary_inference_request_survives_failing_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
