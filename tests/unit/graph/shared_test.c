// A shared graph has its constants folded and read ahead, and may be inlined. Neither changes a reply.
#include "server/catalogue/definition/definition.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <stdio.h>
#include <string.h>

#define TABLE_ROWS 100000

static const td_op *find_inner(void *data, td_context *context, const char *name) {
    (void)context, (void)name;
    return data;
}

static bool read_table(void *data, td_context *context, const char *file, td_values *tensors) {
    static int32_t rows[TABLE_ROWS] = {7, 8, 9};
    (void)data;
    td_value *table = td_values_add(context, tensors, "");
    if (table) {
        table->tensor = (td_tensor){TD_INT32, 1, TABLE_ROWS, rows, .shape = {TABLE_ROWS}};
        table->untyped = strcmp(file, "untyped") == 0;
    }
    return table != NULL;
}

static const td_op *read_op(td_context *context, const char *text, bool is_shared, const td_op *inner) {
    definition_sources sources = {find_inner, read_table, NULL, (void *)inner, is_shared, false};
    return definition_read(context, "p", span_of_text(text, strlen(text)), &sources);
}

// The reply, or the error. The call has a context of its own, as a job has.
static const char *outcome_of(td_context *keeper, const td_op *op, const char *body, size_t *peak) {
    assert_non_null(op);
    td_context *context = test_context_new(true, 1);
    call_request request = text_request("identity", "", body);
    request.op = op;
    reply out = {0};
    bool ran = call_run(context, &request, &out, &(call_times){0});
    *peak = test_host_of(context)->peak;
    const char *text = ran ? reply_as_text(context, &out) : context->error.message;
    text = td_copy_text(keeper, text, strlen(text));
    test_context_free(context);
    return text;
}

static const struct {
    const char *keys;
    const char *body;
    const char *expected;
} cases[] = {
    {"\"steps\":[{\"name\":\"c\",\"op\":\"mul\",\"args\":{\"a\":[1,2],\"b\":3}},"
     "{\"op\":\"add\",\"from\":\"c\",\"args\":{\"b\":\"$x\"}}]",
     "[1,1]", "[4,7]"},
    {"\"steps\":[{\"name\":\"c\",\"op\":\"transpose\",\"args\":{\"x\":[0.1,0.2]}},"
     "{\"op\":\"add\",\"from\":\"c\",\"args\":{\"b\":\"$x\"}}]",
     "{\"dtype\":\"float16\",\"data\":0}", "float16"},
    {"\"steps\":[{\"op\":\"add\",\"from\":\"x\",\"args\":{\"b\":300}}]", "{\"dtype\":\"uint8\",\"data\":0}",
     "b is 300"},
    {"\"steps\":[{\"op\":\"add\",\"from\":\"x\",\"args\":{\"b\":1.00000005960464477539062500001}}]",
     "{\"dtype\":\"float32\",\"data\":0}", "1.0000001"},
    {"\"steps\":[{\"op\":\"pad\",\"from\":\"x\",\"args\":{\"pads\":[1,0],\"constant_value\":16777217}}]",
     "{\"dtype\":\"float32\",\"data\":[0]}", "16777217"},
    {"\"steps\":[{\"name\":\"s\",\"op\":\"shape\",\"args\":{\"x\":[[1],[2]]}},"
     "{\"op\":\"reshape\",\"from\":\"x\",\"args\":{\"shape\":[1,\"$s\"]}}]",
     "[5,6]", "[[[5],[6]]]"},
    {"\"steps\":[{\"name\":\"bad\",\"op\":\"div\",\"args\":{\"a\":{\"dtype\":\"int8\",\"data\":1},\"b\":0}}]",
     "1", "step \"bad\": div"},
    {"\"steps\":[{\"name\":\"k\",\"op\":\"div\",\"args\":{\"a\":1,\"b\":2}},"
     "{\"op\":\"top_k\",\"from\":\"x\",\"args\":{\"k\":\"$k\"}}]",
     "[1]", "k is 0.5"},
    {"\"steps\":[{\"op\":\"gather\",\"from\":\"x\",\"args\":{\"indices\":{\"dtype\":\"int8\",\"data\":[-1]}}}"
     "]",
     "[5,6]", "[6]"},
    {"\"constants\":{\"t\":\"typed\"},\"steps\":[{\"name\":\"f\",\"op\":\"cast\",\"from\":\"t\",\"args\":{"
     "\"to\":\"float32\"}},"
     "{\"name\":\"h\",\"op\":\"div\",\"from\":\"f\",\"args\":{\"b\":2}},"
     "{\"op\":\"gather\",\"from\":\"h\",\"args\":{\"indices\":\"$x\"}}]",
     "[2,0]", "[4.5,3.5]"},
    {"\"constants\":{\"t\":\"untyped\"},\"steps\":[{\"name\":\"g\",\"op\":\"gather\",\"from\":\"t\",\"args\":"
     "{\"indices\":\"$x\"}},"
     "{\"op\":\"div\",\"from\":\"g\",\"args\":{\"b\":2}}]",
     "[0]", "[3.5]"},
};

static const char *definition_of(td_context *context, const char *keys) {
    char text[1000];
    return td_copy_text(context, text,
                        (size_t)snprintf(text, sizeof text, "{\"arguments\":[\"x\"],%s}", keys));
}

static const char *const outer_text =
    "{\"arguments\":[\"x\"],\"steps\":[{\"pipeline\":\"p\",\"from\":\"x\"}]}";

static void sharing_and_inlining_change_no_reply(void **state) {
    td_context *context = *state;
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        size_t peak;
        const char *text = definition_of(context, cases[i].keys);
        const char *plain = outcome_of(context, read_op(context, text, false, NULL), cases[i].body, &peak);
        if (!strstr(plain, cases[i].expected)) {
            fail_msg("case %zu gave %s", i, plain);
        }
        const td_op *shared = read_op(context, text, true, NULL);
        assert_string_equal(outcome_of(context, shared, cases[i].body, &peak), plain);
        assert_in_range(peak, 0, TABLE_ROWS);
        const td_op *outer = read_op(context, outer_text, true, shared);
        const char *nested =
            outer ? outcome_of(context, outer, cases[i].body, &peak) : context->error.message;
        assert_non_null(strstr(nested, plain));
        context->error.code = TD_OK;
    }
}

static void folding_keeps_neither_its_intermediates_nor_a_huge_result(void **state) {
    td_context *context = *state;
    test_host *host = test_host_of(context);
    assert_non_null(read_op(context, definition_of(context, cases[9].keys), true, NULL));
    assert_int_equal(host->used / (TABLE_ROWS * sizeof(float)), 1);
    size_t before = host->used;
    assert_non_null(read_op(context, "{\"steps\":[{\"op\":\"expand\",\"args\":{\"x\":1,\"shape\":1000000}}]}",
                            true, NULL));
    assert_in_range(host->used - before, 0, TABLE_ROWS);
}

static void narrow_indices_are_widened_once_for_all_steps(void **state) {
    td_context *context = *state;
    const char *keys = "\"constants\":{\"t\":\"typed\"},\"steps\":["
                       "{\"op\":\"sparse_sort\",\"args\":{\"indices\":\"$t\",\"values\":\"$x\"}},"
                       "{\"op\":\"sparse_sort\",\"args\":{\"indices\":\"$t\",\"values\":\"$x\"}}]";
    assert_non_null(read_op(context, definition_of(context, keys), true, NULL));
    assert_int_equal(test_host_of(context)->used / (TABLE_ROWS * sizeof(int64_t)), 1);
}

static void each_inlined_copy_has_its_own_named_sizes_and_defaults(void **state) {
    td_context *context = *state;
    size_t peak;
    const td_op *inner = read_op(
        context,
        "{\"arguments\":[{\"name\":\"a\",\"shape\":[\"n\"]},{\"name\":\"b\",\"shape\":[\"n\"]}],"
        "\"defaults\":{\"b\":[10]},\"steps\":[{\"op\":\"add\",\"args\":{\"a\":\"$a\",\"b\":\"$b\"}}]}",
        true, NULL);
    const td_op *outer =
        read_op(context,
                "{\"arguments\":[\"u\",\"v\",\"w\"],\"defaults\":{\"w\":null},\"steps\":["
                "{\"name\":\"one\",\"pipeline\":\"p\",\"args\":{\"a\":\"$u\",\"b\":\"$w\"}},"
                "{\"name\":\"two\",\"pipeline\":\"p\",\"args\":{\"a\":\"$v\",\"b\":[1,2]}},"
                "{\"op\":\"concat\",\"args\":{\"x0\":\"$one\",\"x1\":\"$two\",\"axis\":0}}]}",
                true, inner);
    assert_non_null(strstr(outcome_of(context, outer, "{\"u\":[1],\"v\":[5,5]}", &peak), "[11,6,7]"));
    assert_non_null(
        strstr(outcome_of(context, outer, "{\"u\":[1],\"w\":[2],\"v\":[5,5]}", &peak), "[3,6,7]"));
    assert_string_equal(outcome_of(context, outer, "{\"u\":[1],\"v\":[5]}", &peak),
                        "p: step \"two\": p: b must be of shape [n], but is of shape [2]; n is 1 in v");
}

static void the_limit_on_steps_counts_inlined_ones(void **state) {
    td_context *context = *state;
    const char *twice =
        "{\"arguments\":[\"x\"],\"steps\":[{\"name\":\"a\",\"pipeline\":\"p\",\"from\":\"x\"},"
        "{\"pipeline\":\"p\",\"from\":\"a\"}]}";
    const td_op *op =
        read_op(context, definition_of(context, "\"steps\":[{\"op\":\"not\",\"from\":\"x\"}]"), true, NULL);
    for (size_t steps = 2; steps <= DEFINITION_MAX_STEPS; steps *= 2) {
        op = read_op(context, twice, true, op);
        assert_non_null(op);
    }
    assert_null(read_op(context, twice, true, op));
    assert_error(context, TD_INVALID_ARGUMENT, "more than 10000 steps");
}

static void results_have_the_dtypes_that_follow_from_the_steps(void **state) {
    const td_op *op = read_op(*state,
                              "{\"arguments\":[{\"name\":\"x\",\"dtype\":\"int8\"},\"k\"],\"steps\":["
                              "{\"name\":\"c\",\"op\":\"cast\",\"from\":\"x\",\"args\":{\"to\":\"float16\"}},"
                              "{\"name\":\"m\",\"op\":\"mul\",\"args\":{\"a\":2,\"b\":\"$c\"}},"
                              "{\"name\":\"t\",\"op\":\"top_k\",\"from\":\"m\",\"args\":{\"k\":\"$k\"}}],"
                              "\"results\":{\"v\":\"$t.values\",\"i\":\"$t.indices\",\"k\":\"$k\"}}",
                              true, NULL);
    assert_int_equal(op->results[0].dtypes, TD_SET(TD_FLOAT16));
    assert_int_equal(op->results[1].dtypes, TD_SET(TD_INT64));
    assert_int_equal(op->results[2].dtypes, 0);
    assert_int_equal(op->parameters[1].feeds->kind, TD_INTEGER);
}

static void every_allocation_of_planning_may_fail(void **state) {
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        const char *text = definition_of(*state, cases[i].keys);
        for (size_t fail_at = 1, is_reached = true; is_reached; fail_at++) {
            td_context *context = test_context_new(true, 1);
            test_host_of(context)->fail_at = fail_at;
            const td_op *inner = read_op(context, text, true, NULL);
            const td_op *outer = inner ? read_op(context, outer_text, true, inner) : NULL;
            is_reached = test_host_of(context)->allocations >= fail_at;
            assert_true(!is_reached || (!outer && context->error.code == TD_OVERLOADED));
            test_context_free(context);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(sharing_and_inlining_change_no_reply),
        context_test(folding_keeps_neither_its_intermediates_nor_a_huge_result),
        context_test(narrow_indices_are_widened_once_for_all_steps),
        context_test(each_inlined_copy_has_its_own_named_sizes_and_defaults),
        context_test(the_limit_on_steps_counts_inlined_ones),
        context_test(results_have_the_dtypes_that_follow_from_the_steps),
        context_test(every_allocation_of_planning_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
