#include "server/catalogue/definition/definition.h"
#include "server/jobs/job.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <stdio.h>
#include <string.h>

#define SIDE 256

// Each step reverses the one before, and so makes a new tensor.
static td_op *chain(td_context *context, int steps) {
    char *text = td_allocate(context, (size_t)steps + 1, 120);
    char *end = stpcpy(text, "{\"arguments\":[\"s0\"],\"steps\":[");
    for (int i = 1; i <= steps; i++) {
        end += sprintf(end,
                       "{\"name\":\"s%d\",\"op\":\"slice\",\"args\":{\"x\":\"$s%d\","
                       "\"starts\":-1,\"ends\":-99999,\"steps\":-1}},",
                       i, i - 1);
    }
    end = stpcpy(end - 1, "]}");
    return definition_read(context, "chain", (byte_span){(const uint8_t *)text, (size_t)(end - text), NULL},
                           &(definition_sources){0});
}

static void a_long_chain_holds_two_tensors_at_most_and_leaves_one(void **state) {
    td_context *context = *state;
    test_host *host = test_host_of(context);
    td_tensor x = random_tensor(context, &(test_random){1}, TD_FLOAT64, 2, (int64_t[]){SIDE, SIDE});
    td_values inputs = {0}, results = {0};
    add_tensor(context, &inputs, "s0", x);
    td_op *op = chain(context, 50);
    assert_non_null(op);
    size_t before = host->peak = host->used;

    assert_true(td_op_call(context, op, &inputs, &results));
    assert_tensors_equal(&results.items[0].tensor, &x);
    assert_int_equal((host->peak - before) / td_tensor_bytes(&x), 2);
    assert_int_equal((host->used - before) / td_tensor_bytes(&x), 1);
    td_release(context, results.items[0].tensor.buffer);
    assert_int_equal((host->used - before) / td_tensor_bytes(&x), 0);
}

static void a_posted_pipeline_of_240_tiny_steps_fits_the_small_lane(void **state) {
    td_context *context = *state;
    char *body = td_allocate(context, 250, 80);
    char *end = stpcpy(body, "{\"s0\":[1,2],\"pipeline\":{\"arguments\":[\"s0\"],\"steps\":[");
    for (int i = 1; i <= 240; i++) {
        end += sprintf(end, "{\"name\":\"s%d\",\"op\":\"add\",\"args\":{\"a\":\"$s%d\",\"b\":1}},", i, i - 1);
    }
    stpcpy(end - 1, "]}}");
    call_request request = text_request("identity", "", body);
    request.op = NULL;
    reply out = successful_call(context, &request);
    assert_non_null(strstr(reply_as_text(context, &out), "[241,242]"));
    assert_in_range(test_host_of(context)->peak, 0, SMALL_LIVE_BYTES);
}

static void the_steps_are_bounded(void **state) {
    assert_non_null(chain(*state, DEFINITION_MAX_STEPS));
    assert_null(chain(*state, DEFINITION_MAX_STEPS + 1));
    assert_error(*state, TD_INVALID_ARGUMENT, "more than 10000 steps");
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    call_request request = text_request(
        "identity", "",
        "{\"x\":[1,2],\"pipeline\":{\"summary\":\"s\",\"arguments\":[\"x\",\"s\"],\"defaults\":{\"s\":[2]},"
        "\"steps\":["
        "{\"name\":\"d\",\"op\":\"dilate\",\"args\":{\"x\":\"$x\",\"strides\":\"$s\",\"dilation_value\":7}},"
        "{\"name\":\"w\",\"op\":\"argwhere\",\"from\":\"d\"}],\"results\":{\"x\":\"$x\",\"w\":\"$w\"}}}");
    request.op = NULL;
    for (size_t fail_at = 1, is_done = false; !is_done; fail_at++) {
        td_context *context = test_context_new(true, 1);
        test_host_of(context)->fail_at = fail_at;
        is_done = call_run(context, &request, &(reply){0}, &(call_times){0});
        assert_int_equal(is_done, test_host_of(context)->allocations < fail_at);
        assert_int_equal(context->error.code, is_done ? TD_OK : TD_OVERLOADED);
        assert_true(is_done || test_host_of(context)->used == 0);
        test_context_free(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(a_long_chain_holds_two_tensors_at_most_and_leaves_one),
                                       context_test(a_posted_pipeline_of_240_tiny_steps_fits_the_small_lane),
                                       context_test(the_steps_are_bounded),
                                       cmocka_unit_test(every_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
