// A call that pauses at model steps, with the test as the model server.
#include "server/call/inference/response.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/models.h"
#include "tests/unit/support/support.h"

#define BYTES(text) span_of_text(text, sizeof(text) - 1)
#define OUTPUT(name, datatype, data)                                                                         \
    "{\"name\":\"" name "\",\"datatype\":\"" datatype "\",\"shape\":[2],\"data\":" data "}"
#define RESPONSE(outputs) "{\"outputs\":[" outputs "]}"

static const char one_step[] =
    "{\"arguments\":[\"x\"],\"steps\":{\"name\":\"net\",\"model\":\"m\",\"from\":\"x\",\"outputs\":[\"y\"]}}";

static const char two_steps[] =
    "{\"arguments\":[\"x\"],\"steps\":["
    "{\"name\":\"a\",\"op\":\"neg\",\"from\":\"x\"},"
    "{\"name\":\"b\",\"model\":\"m\",\"args\":{\"in\":\"$a\",\"word\":\"hi\"},\"outputs\":[\"y\"]},"
    "{\"name\":\"c\",\"model\":\"m\",\"version\":2,\"args\":{\"in\":\"$b\",\"half\":0.5}},"
    "{\"op\":\"add\",\"args\":{\"a\":\"$a\",\"b\":\"$c\"}}]}";

static bool go_on(td_context *context, model_rig *rig, reply *out) {
    *out = (reply){0};
    return call_run(context, &rig->request, out, &(call_times){0});
}

static void assert_asks(td_context *context, model_rig *rig, byte_span expected) {
    assert_true(go_on(context, rig, &(reply){0}));
    assert_non_null(rig->calls.paused);
    const reply *sent = rig->calls.current->transfer.request;
    assert_int_equal(sent->size, expected.size);
    assert_memory_equal(reply_as_text(context, sent), expected.data, expected.size);
}

static void assert_sum(td_context *context, model_rig *rig, const reply *out) {
    assert_null(rig->calls.paused);
    assert_string_equal(reply_as_text(context, out),
                        "{\"y\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[9,18]}}\n");
}

static void a_run_pauses_at_each_step_and_a_second_run_asks_nothing(void **state) {
    model_rig rig;
    model_rig_start(&rig, model_pipeline(*state, two_steps), "[1,2]");
    assert_int_equal(td_op_models(rig.request.op).count, 2);
    td_context *context = test_context_new(false, 1);
    assert_true(go_on(context, &rig, &(reply){0}));
    model_calls_withdraw(&rig.calls);
    td_scope_discard(context, 0);
    assert_asks(
        context, &rig,
        BYTES("{\"inputs\":[{\"name\":\"in\",\"datatype\":\"INT64\",\"shape\":[2],\"parameters\":{"
              "\"binary_data_size\":16}},{\"name\":\"word\",\"datatype\":\"BYTES\",\"shape\":[],"
              "\"parameters\":{\"binary_data_size\":6}}],\"outputs\":[{\"name\":\"y\",\"parameters\":{"
              "\"binary_data\":true}}],\"parameters\":{\"binary_data_output\":true}}"
              "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\2\0\0\0hi"));
    assert_null(rig.calls.current->transfer.version);
    model_rig_answer(&rig, 200, "", BYTES(RESPONSE(OUTPUT("y", "BOOL", "[true,false]"))));
    // A run that decoded its body again would fail from here on.
    rig.request.body = (const uint8_t *)"?????";
    rig.calls.sends_json = true;
    assert_asks(
        context, &rig,
        BYTES("{\"inputs\":[{\"name\":\"in\",\"datatype\":\"BOOL\",\"shape\":[2],\"data\":[true,false]},"
              "{\"name\":\"half\",\"datatype\":\"FP32\",\"shape\":[],\"data\":[0.5]}]}"));
    assert_string_equal(rig.calls.current->transfer.version, "2");
    model_rig_answer(&rig, 200, "", BYTES(RESPONSE(OUTPUT("any", "INT64", "[10,20]"))));
    reply out;
    assert_true(go_on(context, &rig, &out));
    assert_sum(context, &rig, &out);

    td_scope_discard(context, 0);
    rig.request.body = (const uint8_t *)"[1,2]";
    assert_true(go_on(context, &rig, &out));
    assert_sum(context, &rig, &out);
    assert_true(model_rig_stop(&rig));
    test_context_free(context);
}

static void a_sent_tensor_is_not_copied_and_is_freed_before_the_next_step(void **state) {
    static const char definition[] =
        "{\"arguments\":[\"x\"],\"steps\":[{\"name\":\"wide\",\"op\":\"tile\",\"from\":\"x\",\"args\":{"
        "\"repeats\":[125000]}},{\"name\":\"a\",\"model\":\"m\",\"from\":\"wide\"},{\"model\":\"m\",\"from\":"
        "\"a\"}]}";
    for (int sends_json = 0; sends_json < 2; sends_json++) {
        model_rig rig;
        model_rig_start(&rig, model_pipeline(*state, definition), "[1]");
        assert_int_equal(td_op_models(rig.request.op).count, 1);
        rig.calls.sends_json = sends_json;
        td_context *context = test_context_new(false, 1);
        assert_true(go_on(context, &rig, &(reply){0}));
        assert_in_range(test_host_of(context)->used, 1000000, sends_json ? SIZE_MAX : 1100000);
        model_rig_answer(&rig, 200, "", BYTES(RESPONSE(OUTPUT("y", "INT8", "[1,2]"))));
        assert_true(go_on(context, &rig, &(reply){0}));
        assert_in_range(test_host_of(context)->used, 1, 100000);
        assert_true(model_rig_stop(&rig));
        test_context_free(context);
    }
}

// After the failure the job starts over, as one that was short of memory does.
static void any_allocation_may_fail_and_each_model_is_still_asked_once(void **state) {
    const td_op *op = model_pipeline(*state, two_steps);
    for (size_t fail_at = 1, failures = 1; failures > 0; fail_at++) {
        model_rig rig;
        model_rig_start(&rig, op, "[1,2]");
        td_context *context = test_context_new(false, 1);
        test_host_of(context)->fail_at = fail_at;
        size_t asked = failures = 0;
        reply out;
        for (bool is_sound; !(is_sound = go_on(context, &rig, &out)) || rig.calls.paused;) {
            if (is_sound) {
                asked++;
                model_rig_answer(&rig, 200, "", BYTES(RESPONSE(OUTPUT("\\u0079", "INT64", "[10,20]"))));
                continue;
            }
            assert_int_equal(++failures, 1);
            assert_error(context, TD_OVERLOADED, "");
            assert_int_equal(test_host_of(context)->used, 0);
        }
        test_host_of(context)->fail_at = 0;
        assert_sum(context, &rig, &out);
        assert_int_equal(asked, 2);
        assert_true(failures > 0 || fail_at > 10);
        assert_true(model_rig_stop(&rig));
        test_context_free(context);
    }
}

static void check_outcome(td_context *context, unsigned status, const char *json_length, byte_span body,
                          td_code code, const char *text) {
    model_rig rig;
    model_rig_start(&rig, model_pipeline(context, one_step), "1");
    reply out;
    assert_true(go_on(context, &rig, &out));
    model_rig_answer(&rig, status, json_length, body);
    if (!go_on(context, &rig, &out)) {
        assert_non_null(
            strstr(context->error.message, "p: step \"net\": model \"m\": the model server answered"));
        assert_error(context, code, text);
    } else if (code != TD_OK || !strstr(reply_as_text(context, &out), text)) {
        fail_msg("%s gave %s", (const char *)body.data, reply_as_text(context, &out));
    }
    assert_true(model_rig_stop(&rig));
}

static void replies_and_errors_of_each_shape(void **state) {
    static const struct {
        unsigned status;
        td_code code;
        const char *body, *text;
    } cases[] = {
        {200, TD_OK,
         "{\"model_version\":null,\"id\":7,\"later\":[{}],\"parameters\":{\"a\":null},\"outputs\":[{\"data\":"
         "[[1],"
         "[2]],\"parameters\":{\"content_type\":\"np\",\"headers\":null},\"later\":1,\"name\":\"y\","
         "\"shape\":[2,1],"
         "\"datatype\":\"UINT8\"}]}",
         "[[1],[2]]"},
        {200, TD_OK, RESPONSE(OUTPUT("y", "FP32", "[null,1]")), "[\"NaN\",1.0]"},
        {200, TD_OK, RESPONSE(OUTPUT("y", "FP64", "[null, null]")), "[\"NaN\",\"NaN\"]"},
        {200, TD_OK, RESPONSE(OUTPUT("y", "BYTES", "[\"NaN\",\"\"]")), "\"string\""},
        {200, TD_OK, RESPONSE(OUTPUT("spare", "FP8", "[1,2]") "," OUTPUT("y", "INT8", "[3,4]")), "[3,4]"},
        {200, TD_UPSTREAM_FAILED, RESPONSE(OUTPUT("y", "FP8", "[1,2]")), "FP8"},
        {200, TD_UPSTREAM_FAILED, RESPONSE(OUTPUT("y", "INT8", "[null,2]")), "y[0]"},
        {200, TD_UPSTREAM_FAILED, RESPONSE(OUTPUT("y", "INT8", "[1]")), "declares shape [2]"},
        {200, TD_UPSTREAM_FAILED, RESPONSE(OUTPUT("z\\n", "INT8", "[1,2]")),
         "lacks the output \"y\", and has z"},
        {200, TD_UPSTREAM_FAILED, RESPONSE(OUTPUT("y", "INT8", "[1,2]") "," OUTPUT("y", "INT8", "[1,2]")),
         "twice"},
        {200, TD_UPSTREAM_FAILED, "{\"error\":\"late\"}", "late"},
        {200, TD_UPSTREAM_FAILED,
         RESPONSE("{\"name\":\"y\",\"datatype\":\"INT8\",\"shape\":[1],\"parameters\":{"
                  "\"shared_memory_region\":\"r\",\"shared_memory_byte_size\":1}}"),
         "cannot be used"},
        {200, TD_UPSTREAM_FAILED, "", "cannot be used"},
        {400, TD_UPSTREAM_FAILED, "{\"error\":\"bad `x`\\n\\u001b[0m \\u00e9\"}",
         "400: bad `x` [0m \xC3\xA9"},
        {404, TD_UPSTREAM_FAILED, "{\"detail\":\"Not Found\"}", "404: Not Found"},
        {422, TD_UPSTREAM_FAILED, "{\"detail\":[{\"msg\":\"no\"}]}", "422: [{\"msg\":\"no\"}]"},
        {403, TD_UPSTREAM_FAILED, "{\"error\":{\"code\":3,\"message\":\"denied\"}}", "403: denied"},
        {500, TD_UPSTREAM_FAILED, "<p>\r\n\xFF%s</p>", "500: <p> \xEF\xBF\xBD%s</p>"},
        {302, TD_UPSTREAM_FAILED, "", "302"},
        {429, TD_OVERLOADED, "slow down", "429: slow down"},
        {503, TD_OVERLOADED, "{\"error\":null}", "503"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        check_outcome(*state, cases[i].status, "", span_of_text(cases[i].body, strlen(cases[i].body)),
                      cases[i].code, cases[i].text);
    }
}

static void binary_data_must_match_its_sizes(void **state) {
#define HEAD                                                                                                 \
    RESPONSE("{\"name\":\"y\",\"datatype\":\"INT16\",\"shape\":[1],\"parameters\":{\"binary_data_size\":2}"  \
             "}")
    _Static_assert(sizeof HEAD - 1 == 93, "the header's text below");
    check_outcome(*state, 200, "93", BYTES(HEAD "\1\1"), TD_OK, "[257]");
    check_outcome(*state, 200, "93", BYTES(HEAD "\1"), TD_UPSTREAM_FAILED, "cut off");
    check_outcome(*state, 200, "93", BYTES(HEAD "\1\1\1"), TD_UPSTREAM_FAILED, "left over");
    check_outcome(*state, 200, "99", BYTES(HEAD "\1\1"), TD_UPSTREAM_FAILED, "the body has 95 bytes");
    check_outcome(*state, 200, "", BYTES(HEAD "\1\1"), TD_UPSTREAM_FAILED, "needs the header");
}

static void a_long_message_is_cut_between_characters(void **state) {
    (void)state;
    char text[3 * 200];
    for (size_t at = 0; at < sizeof text; at++) {
        text[at] = "\xE2\x82\xAC"[at % 3];
    }
    inference_message message = inference_plain_message(text, sizeof text);
    assert_string_equal(message.text + strlen(message.text) - 6, "\xE2\x82\xAC...");
}

static void faulty_steps_are_refused_at_load(void **state) {
    static const char *const cases[][2] = {
        {"{\"steps\":{\"model\":\"a/b\"}}", "no slash"},
        {"{\"steps\":{\"model\":\"..\"}}", "not only dots"},
        {"{\"steps\":{\"model\":\"m\",\"version\":\"\"}}", "the version"},
        {"{\"steps\":{\"model\":\"m\",\"op\":\"neg\"}}", "both a model and an op"},
        {"{\"steps\":{\"model\":\"m\",\"outputs\":[\"y\",\"y\"]}}", "twice"},
        {"{\"steps\":{\"op\":\"neg\",\"outputs\":[\"y\"]}}", "only a step with a model"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_null(model_pipeline(*state, cases[i][0]));
        assert_error(*state, TD_INVALID_ARGUMENT, cases[i][1]);
    }
}

static void an_optional_step_with_an_absent_input_asks_nothing(void **state) {
    static const char definition[] =
        "{\"arguments\":[\"x\",\"extra\"],\"defaults\":{\"extra\":null},\"steps\":{\"name\":\"net\","
        "\"model\":\"m\","
        "\"from\":\"extra\",\"optional\":true},\"results\":{\"x\":\"$x\",\"y\":\"$net\"}}";
    model_rig rig;
    model_rig_start(&rig, model_pipeline(*state, definition), "1");
    reply out = successful_call(*state, &rig.request);
    assert_null(rig.calls.first);
    assert_string_equal(reply_as_text(*state, &out),
                        "{\"x\":{\"dtype\":\"int64\",\"shape\":[],\"data\":1}}\n");
    assert_true(model_rig_stop(&rig));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(a_run_pauses_at_each_step_and_a_second_run_asks_nothing),
        context_test(a_sent_tensor_is_not_copied_and_is_freed_before_the_next_step),
        context_test(any_allocation_may_fail_and_each_model_is_still_asked_once),
        context_test(replies_and_errors_of_each_shape),
        context_test(binary_data_must_match_its_sizes),
        context_test(a_long_message_is_cut_between_characters),
        context_test(faulty_steps_are_refused_at_load),
        context_test(an_optional_step_with_an_absent_input_asks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
