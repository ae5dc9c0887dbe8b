// The ONNX reader, on small graphs, on damaged ones, and at its limits.
#include "server/catalogue/onnx/step.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/onnx_files.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static const td_op *read_graph(td_context *context, byte_span file, bool is_shared) {
    return onnx_read(context, "g", file, &(definition_sources){.is_shared = is_shared});
}

// The reply, or NULL with the error set.
static const char *run_graph(td_context *context, byte_span file, bool is_shared, const char *body) {
    call_request request = text_request("identity", "", body);
    request.op = read_graph(context, file, is_shared);
    reply out = {0};
    return request.op && call_run(context, &request, &out, &(call_times){0}) ? reply_joined(context, &out)
                                                                             : NULL;
}

static void assert_outcome(td_context *keeper, onnx_example example, bool is_shared) {
    td_context *context = test_context_new(true, 1);
    const char *text = run_graph(context, protobuf_of(keeper, example.model), is_shared, example.request);
    const char *code = td_code_name(context->error.code), *part = strchr(example.expected, ' ');
    bool is_right = text ? !part && strstr(text, example.expected)
                         : part && strncmp(code, example.expected, strlen(code)) == 0 &&
                               strstr(context->error.message, part + 1);
    if (!is_right) {
        fail_msg("%.600s\ngave %s %s\nnot %s", example.model, code, text ? text : context->error.message,
                 example.expected);
    }
    test_context_free(context);
}

static void each_example_has_its_outcome_posted_and_shared(void **state) {
    for (const onnx_example *example = onnx_examples; example->model; example++) {
        assert_outcome(*state, *example, false);
        assert_outcome(*state, *example, true);
    }
}

static void every_allocation_may_fail(void **state) {
    for (const onnx_example *example = onnx_examples; example->model; example++) {
        byte_span file = protobuf_of(*state, example->model);
        for (size_t fail_at = 1, is_reached = true; is_reached; fail_at++) {
            td_context *context = test_context_new(true, 1);
            test_host_of(context)->fail_at = fail_at;
            const char *text = run_graph(context, file, true, example->request);
            is_reached = test_host_of(context)->allocations >= fail_at;
            assert_true(!is_reached || (!text && context->error.code == TD_OVERLOADED));
            test_context_free(context);
        }
    }
}

static void every_prefix_is_damaged_at_some_byte(void **state) {
    td_context *context = *state;
    byte_span file = protobuf_of(context, MODEL(13, NODE("Abs", IN("x") OUT("y")) X_TO_Y(1)));
    while (file.size-- > 0) {
        assert_null(read_graph(context, file, false));
        assert_error(context, TD_MALFORMED_BODY, "damaged at byte ");
    }
}

static void a_cancelled_job_stops_reading(void **state) {
    td_context *context = *state;
    byte_span file = protobuf_of(context, onnx_examples->model);
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_null(read_graph(context, file, false));
    assert_int_equal(context->error.code, TD_DEADLINE_EXCEEDED);
}

static void aligned_data_is_borrowed_and_other_data_copied(void **state) {
    td_context *context = *state;
    byte_span file = protobuf_of(context, MODEL(13, INITIALIZER("y", "2:6 9#2a000000") OUTPUT("y")));
    uint8_t *room = td_allocate(context, file.size + sizeof(int32_t), 1);
    size_t borrowed = 0;
    for (size_t shift = 0; shift < sizeof(int32_t); shift++) {
        const td_op *op = read_graph(
            context, (byte_span){memcpy(room + shift, file.data, file.size), file.size, NULL}, false);
        td_values results = {0};
        assert_true(op && td_op_call(context, op, &(td_values){0}, &results));
        const int32_t *data = result_named(&results, "y").data;
        assert_int_equal((uintptr_t)data % sizeof *data, 0);
        assert_int_equal(*data, 42);
        borrowed += (uintptr_t)data - (uintptr_t)room < file.size + shift;
    }
    assert_int_equal(borrowed, 1);
}

typedef void model_writer(FILE *out, int size);

static void assert_written(td_context *context, model_writer *write, int size, const char *expected) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    write(out, size);
    assert_int_equal(fclose(out), 0);
    assert_outcome(context, (onnx_example){text, "{\"x\":true}", expected}, false);
    free(text);
}

// The nodes are listed last first, so that the whole chain is open at once.
static void write_chain(FILE *out, int length) {
    (void)fprintf(out, "1:8 8{2:13} 7{" INPUT("x", 9) OUTPUT("%d"), length);
    for (int i = length; i > 1; i--) {
        (void)fprintf(out, NODE("Identity", IN("%d") OUT("%d")), i - 1, i);
    }
    (void)fputs(NODE("Not", IN("x") OUT("1")) "}", out);
}

static void write_nested_branches(FILE *out, int depth) {
    (void)fputs("1:8 8{2:13} 7{" INPUT("x", 9), out);
    for (int i = 0; i < depth; i++) {
        (void)fputs(OUTPUT("y") "1{4'If' 1'x' 2'y' 5{1'else_branch' 6{12{1'x'}}} 5{1'then_branch' 6{", out);
    }
    (void)fputs(OUTPUT("y") NODE("Not", IN("x") OUT("y")), out);
    for (int i = 0; i < depth; i++) {
        (void)fputs("}}}", out);
    }
    (void)fputs("}", out);
}

static void write_functions(FILE *out, int depth, const char *second_call) {
    (void)fprintf(out, MODEL(13, X_TO_Y(9) NODE("%d", LOCAL IN("x") OUT("y"))), depth);
    (void)fputs(FUNCTION("1", A_TO_B INNER_NODE("Not", IN("a") OUT("b"))), out);
    for (int i = depth; i > 1; i--) {
        (void)fprintf(out,
                      FUNCTION("%d", A_TO_B INNER_NODE("%d", LOCAL IN("a") OUT("t")) "7{4'%d' %s 1't' 2'b'}"),
                      i, i - 1, i - 1, second_call);
    }
}

static void write_doubling_functions(FILE *out, int depth) {
    write_functions(out, depth, LOCAL);
}

static void write_nested_functions(FILE *out, int depth) {
    write_functions(out, depth, "4'Identity'"); // The later of two types counts.
}

// Each call reads few nodes, but many inputs.
static void write_wide_calls(FILE *out, int calls) {
    (void)fputs("1:8 8{2:13} 25{1'F' 10'local' 5'0'", out);
    for (int i = 0; i < 10000; i++) {
        (void)fprintf(out, "4'%d'", i);
    }
    (void)fprintf(out, "} 7{" INPUT("x", 9) NODE("Not", IN("x") OUT("0")) OUTPUT("%d"), calls);
    for (int i = 0; i < calls; i++) {
        (void)fprintf(out, NODE("F", LOCAL IN("%d") OUT("%d")), i, i + 1);
    }
    (void)fputs("}", out);
}

static void write_attributes(FILE *out, int count) {
    (void)fputs("1:8 8{2:13}" FUNCTION("F", "4'a' 5'a'") "7{" X_TO_Y(9) "1{4'F'" LOCAL IN("x") OUT("y"), out);
    for (int i = 0; i < count; i++) {
        (void)fprintf(out, INT("a%d", 1), i);
    }
    (void)fputs("}}", out);
}

static void write_long_name(FILE *out, int size) {
    (void)fprintf(out, MODEL(13, INPUT("x", 9) OUTPUT("x") NODE("Not", IN("x") OUT("%0*d"))), size, 0);
}

static void each_limit_is_where_the_manual_says(void **state) {
    assert_written(*state, write_chain, 100000, "false");
    assert_written(*state, write_chain, 100001, "invalid_argument more than 100000 nodes");
    assert_written(*state, write_nested_branches, 32, "false");
    assert_written(*state, write_nested_branches, 33, "invalid_argument nested more than 32 deep");
    assert_written(*state, write_nested_branches, 300, "invalid_argument nested too deep, at byte");
    assert_written(*state, write_nested_functions, 32, "false");
    assert_written(*state, write_nested_functions, 33, "invalid_argument nested more than 32 deep");
    assert_written(*state, write_doubling_functions, 10, "true");
    assert_written(*state, write_doubling_functions, 32, "invalid_argument more than 100000 nodes");
    assert_written(*state, write_wide_calls, 99, "false");
    assert_written(*state, write_wide_calls, 100, "invalid_argument more than 1000000 values");
    assert_written(*state, write_attributes, 64, "true");
    assert_written(*state, write_attributes, 65, "invalid_argument more than 64 attributes");
    assert_written(*state, write_long_name, 65536, "true");
    assert_written(*state, write_long_name, 65537, "invalid_argument has 65537 bytes, but may have 65536");
}

static void each_row_names_an_op_that_takes_its_inputs(void **state) {
    (void)state;
    char *listing = NULL;
    size_t length;
    FILE *out = open_memstream(&listing, &length);
    assert_true(onnx_print_operators(out));
    assert_int_equal(fclose(out), 0);
    assert_contains(listing, "\nIf 1\n");
    for (const char *line = listing; *line; line = strchr(line, '\n') + 1) {
        const onnx_operator *row = onnx_find_operator((td_string){line, strcspn(line, " ")});
        const td_op *op = row->op ? td_op_find(row->op) : NULL;
        assert_true(op || !row->op);
        for (size_t i = 0; op && !row->translate && i < TD_COUNT(row->inputs) && row->inputs[i]; i++) {
            assert_non_null(td_op_parameter(op, row->inputs[i]));
        }
    }
    free(listing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(each_example_has_its_outcome_posted_and_shared),
        context_test(every_allocation_may_fail),
        context_test(every_prefix_is_damaged_at_some_byte),
        context_test(a_cancelled_job_stops_reading),
        context_test(aligned_data_is_borrowed_and_other_data_copied),
        context_test(each_limit_is_where_the_manual_says),
        cmocka_unit_test(each_row_names_an_op_that_takes_its_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
