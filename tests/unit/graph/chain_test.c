// Pipelines of elementwise steps, slices and transpositions against the same ops, called one by one.
#include "tensord/graph.h"
#include "tensord/shared.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MOST_STEPS 40

// A pipeline that is run step by step as it is written.
typedef struct {
    td_context *context;
    test_random *random;
    td_graph *graph;
    // The numbers of the arguments and results so far, under their references, and of the step's inputs.
    td_link numbers[4 * MOST_STEPS];
    size_t number_count;
    td_link step_inputs[5];
    size_t step_count;
    td_values inputs;
    // The first argument and each step's result, under their references.
    td_values made;
    // The arguments of the step being written.
    td_values call;
    td_values expected;
    td_error error;
} trial;

static bool one_in(trial *test, unsigned count) {
    return random_bits(test->random) % count == 0;
}

static const char *new_reference(trial *test, char letter, size_t number) {
    char text[32];
    return td_copy_text(test->context, text, (size_t)snprintf(text, sizeof text, "$%c%zu", letter, number));
}

static td_value last_made(const trial *test) {
    return test->made.items[test->made.count - 1];
}

static td_id number_of(const trial *test, const char *reference) {
    const td_link *link = test->numbers;
    while (link->name != reference) {
        link++;
    }
    return link->value;
}

static td_value new_argument(trial *test, td_tensor tensor) {
    const char *reference = new_reference(test, 'a', test->inputs.count);
    add_tensor(test->context, &test->inputs, reference + 1, tensor);
    td_id number =
        td_graph_add_argument(test->context, test->graph, &(td_parameter){.name = reference + 1}, NULL);
    test->numbers[test->number_count++] = (td_link){reference, number};
    return (td_value){.name = reference, .tensor = tensor};
}

static void begin(trial *test, td_context *context, test_random *random, td_tensor x) {
    *test = (trial){.context = context, .random = random, .graph = td_graph_new(context, "trial", SIZE_MAX)};
    add_tensor(context, &test->made, new_argument(test, x).name, x);
}

// A value with a name is passed by that reference, and any other as a constant.
static void pass(trial *test, const char *parameter, td_value value) {
    td_id number =
        value.name ? number_of(test, value.name) : td_graph_add_constant(test->context, test->graph, &value);
    test->step_inputs[test->call.count] = (td_link){parameter, number};
    td_value *given = td_values_add(test->context, &test->call, parameter);
    *given = value;
    given->name = parameter;
}

static void end_step(trial *test, const char *op) {
    td_context *context = test->context;
    const char *reference = new_reference(test, 's', test->step_count++);
    td_step step = {td_op_find(op), {test->step_inputs, test->call.count}, .label.name = reference + 1};
    td_links outputs;
    assert_true(td_graph_add_step(context, test->graph, &step, &outputs));
    test->numbers[test->number_count++] = (td_link){reference, outputs.items[0].value};
    td_values results = {0};
    if (td_op_call(context, step.op, &test->call, &results)) {
        add_tensor(context, &test->made, reference, results.items[0].tensor);
        test->made.items[test->made.count - 1].untyped = results.items[0].untyped;
    } else {
        td_blame_step(&context->error, step.label);
        td_error_prefix(&context->error, "trial");
        test->error = context->error;
        context->error.code = TD_OK;
    }
    test->call = (td_values){0};
}

static void cast_last(trial *test, td_dtype to) {
    pass(test, "x", last_made(test));
    pass(test, "to", (td_value){.word = td_dtype_name(to)});
    end_step(test, "cast");
}

static void return_last(trial *test) {
    td_value last = last_made(test);
    assert_true(td_graph_add_result(test->context, test->graph, &(td_result){.name = last.name + 1},
                                    number_of(test, last.name)));
    add_tensor(test->context, &test->expected, last.name + 1, last.tensor);
}

static bool read_three(td_context *context, const td_literal *literal, const char *name, td_dtype dtype,
                       td_tensor *tensor) {
    (void)literal;
    return td_tensor_from(context, TD_INT64, 0, NULL, &(int64_t){3}, tensor) &&
           td_tensor_convert(context, name, tensor, dtype, tensor);
}

static const td_value three = {.tensor = {.dtype = TD_INT64, .count = 1},
                               .literal = &(const td_literal){.read = read_three}};

// It mostly broadcasts with x. Now and then it adds an axis, enlarges one or does not fit.
static td_value new_operand(trial *test, const td_tensor *x, td_dtype dtype) {
    int rank = (int)random_between(test->random, 0, TD_MIN(x->rank + one_in(test, 8), TD_MAX_RANK));
    int64_t shape[TD_MAX_RANK];
    bool may_grow = x->count < 5000 && one_in(test, 6);
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = axis + x->rank < rank ? 1 : x->shape[axis + x->rank - rank];
        bool grows = may_grow && (size == 1 || one_in(test, 10));
        shape[axis] = grows ? size + 1 : one_in(test, 2) ? size : 1;
        may_grow &= !grows;
    }
    return new_argument(test, random_numbers(test->context, test->random, dtype, rank, shape));
}

static td_value any_operand(trial *test, td_dtype dtype) {
    td_value last = last_made(test), earlier = test->made.items[random_bits(test->random) % test->made.count];
    if (one_in(test, 8) && (earlier.tensor.dtype == dtype || one_in(test, 20))) {
        return earlier;
    }
    if (one_in(test, 8) && last.tensor.dtype == dtype) {
        return last;
    }
    return dtype != TD_BOOL && one_in(test, 4) ? three : new_operand(test, &last.tensor, dtype);
}

static void add_pair_step(trial *test, const char *op) {
    bool swaps = one_in(test, 3);
    pass(test, swaps ? "b" : "a", last_made(test));
    pass(test, swaps ? "a" : "b", any_operand(test, last_made(test).tensor.dtype));
    end_step(test, op);
}

static void add_where_step(trial *test) {
    td_value last = last_made(test);
    bool is_mask = last.tensor.dtype == TD_BOOL;
    td_dtype dtype = is_mask ? random_dtype(test->random, TD_NUMBERS) : last.tensor.dtype;
    pass(test, "condition", is_mask ? last : any_operand(test, TD_BOOL));
    pass(test, "a", is_mask ? any_operand(test, dtype) : last);
    pass(test, "b", any_operand(test, dtype));
    end_step(test, "where");
}

// A bound is converted before the loop runs, so its elements must be there by then.
static void add_clip_step(trial *test) {
    td_value last = last_made(test);
    bool is_bound = last.tensor.count == 1;
    pass(test, "x", is_bound ? new_operand(test, &last.tensor, TD_FLOAT64) : last);
    pass(test, "min", is_bound ? last : three);
    end_step(test, "clip");
}

// Operands of two dtypes are cast before the loop, whichever of them the chain is still to compute.
static void add_power_step(trial *test) {
    bool swaps = one_in(test, 3);
    pass(test, swaps ? "b" : "a", last_made(test));
    pass(test, swaps ? "a" : "b", any_operand(test, random_dtype(test->random, TD_NUMBERS)));
    end_step(test, "pow");
}

static void pass_list(trial *test, const char *parameter, int64_t length, const int64_t *items) {
    td_value list = {0};
    assert_true(td_tensor_from(test->context, TD_INT64, 1, &length, items, &list.tensor));
    pass(test, parameter, list);
}

// Now and then the permutation is one axis short.
static void add_transpose_step(trial *test) {
    int rank = last_made(test).tensor.rank;
    int64_t perm[TD_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        int64_t other = random_between(test->random, 0, axis);
        perm[axis] = perm[other];
        perm[other] = axis;
    }
    pass(test, "x", last_made(test));
    pass_list(test, "perm", rank - (rank > 0 && one_in(test, 40)), perm);
    end_step(test, "transpose");
}

// It keeps most of each axis, so that large tensors stay large. Now and then a step is 0.
static void add_slice_step(trial *test) {
    td_value last = last_made(test);
    int64_t starts[TD_MAX_RANK], ends[TD_MAX_RANK], steps[TD_MAX_RANK];
    for (int axis = 0; axis < last.tensor.rank; axis++) {
        int64_t size = last.tensor.shape[axis], margin = random_between(test->random, 0, size / 4);
        bool backwards = one_in(test, 4);
        starts[axis] = backwards ? size - 1 - margin : margin;
        ends[axis] = backwards ? INT64_MIN : size - random_between(test->random, 0, size / 4);
        steps[axis] = one_in(test, 100) ? 0 : (backwards ? -1 : 1) * (1 + one_in(test, 8));
    }
    pass(test, "x", last);
    pass_list(test, "starts", last.tensor.rank, starts);
    pass_list(test, "ends", last.tensor.rank, ends);
    pass_list(test, "steps", last.tensor.rank, steps);
    end_step(test, "slice");
}

static void add_any_step(trial *test) {
    static const char *const pairs[] = {"add",   "sub",  "mul",     "div",           "add",
                                        "equal", "less", "greater", "less_or_equal", "greater_or_equal"};
    td_dtype dtype = last_made(test).tensor.dtype;
    if (one_in(test, 4)) {
        cast_last(test, random_dtype(test->random, TD_NUMBERS | TD_SET(TD_BOOL)));
    } else if (one_in(test, dtype == TD_BOOL ? 2 : 8)) {
        add_where_step(test);
    } else if (dtype != TD_BOOL && one_in(test, 8)) {
        add_clip_step(test);
    } else if (dtype != TD_BOOL && one_in(test, 8)) {
        add_power_step(test);
    } else if (one_in(test, 6)) {
        const char *op = dtype == TD_BOOL ? "not" : td_dtype_in(dtype, TD_FLOATS) ? "sigmoid" : "identity";
        pass(test, "x", last_made(test));
        end_step(test, op);
    } else if (dtype == TD_BOOL) {
        add_pair_step(test, one_in(test, 2) ? "and" : "or");
    } else {
        add_pair_step(test, pairs[random_bits(test->random) % (one_in(test, 2) ? 4 : TD_COUNT(pairs))]);
    }
}

// The graph calls an operand by its own argument's name, such as a12, where the op calls it by a word.
static void assert_same_but_for_names(const char *actual, const char *expected) {
    while (*actual || *expected) {
        if (actual[0] == 'a' && isdigit(actual[1])) {
            actual += 1 + strspn(actual + 1, "0123456789");
            expected += strcspn(expected, " [,;");
        } else if (*actual++ != *expected++) {
            fail_msg("the errors part at \"%s\" and \"%s\"", actual - 1, expected - 1);
        }
    }
}

// Runs the pipeline with `room` bytes to spare, and gives the most that it has used.
static size_t check_run(trial *test, size_t room) {
    td_context *context = test->context;
    test_host *host = test_host_of(context);
    const td_op *op = td_graph_plan(context, test->graph, test->random && one_in(test, 2));
    assert_non_null(op);
    size_t before = host->peak = host->used;
    host->limit = before + room;
    td_values results = {0};
    td_scope scope = td_scope_open(context);
    bool ran = td_op_call(context, op, &test->inputs, &results);
    assert_same_but_for_names(ran ? "" : context->error.message, test->error.message);
    assert_int_equal(context->error.code, test->error.code);
    for (size_t i = 0; ran && i < test->expected.count; i++) {
        td_tensor actual = result_named(&results, test->expected.items[i].name);
        assert_tensors_equal(&actual, &test->expected.items[i].tensor);
        td_release(context, actual.buffer);
    }
    td_scope_close(context, scope);
    assert_true(!ran || host->used == before);
    return host->peak - before;
}

static void random_chains_give_the_same_bits_and_errors(void **state) {
    (void)state;
    enum { ROUNDS = 2000 };
    test_random random = {1};
    int failures = 0;
    for (int round = 0; round < ROUNDS; round++) {
        td_context *context = random_context(&random);
        test_shape shape = random_shape(&random, round % 50 ? 3000 : 200000);
        trial test;
        begin(&test, context, &random,
              random_numbers(context, &random, random_dtype(&random, TD_NUMBERS), shape.rank, shape.sizes));
        for (int64_t left = random_between(&random, 2, round % 5 ? 6 : MOST_STEPS); left > 0; left--) {
            add_any_step(&test);
            if (test.error.code != TD_OK) {
                failures++;
                break;
            }
            if (left == 1 || one_in(&test, 15)) {
                return_last(&test);
            }
        }
        check_run(&test, (size_t)1 << 30);
        test_context_free(context);
    }
    assert_in_range(failures, ROUNDS / 50, ROUNDS / 2);
}

// The tensors are large enough for a move to join a chain, and many have several tiles on each axis.
static void random_chains_with_moves_give_the_same_bits_and_errors(void **state) {
    (void)state;
    enum { ROUNDS = 600 };
    test_random random = {3};
    int failures = 0;
    for (int round = 0; round < ROUNDS; round++) {
        td_context *context = random_context(&random);
        int rank = (int)random_between(&random, 2, 5);
        int64_t shape[TD_MAX_RANK] = {1, 1, 1, 1, 1};
        for (int64_t count = 1, wanted = random_between(&random, 9000, 60000); count < wanted;) {
            int64_t *size = &shape[random_between(&random, 0, rank - 1)];
            int64_t grown = *size + random_between(&random, 1, 2 * *size);
            count = count / *size * grown;
            *size = grown;
        }
        trial test;
        begin(&test, context, &random,
              random_numbers(context, &random, random_dtype(&random, TD_NUMBERS), rank, shape));
        for (int64_t left = random_between(&random, 2, round % 10 ? 6 : MOST_STEPS); left > 0; left--) {
            (one_in(&test, 3) ? add_transpose_step : one_in(&test, 5) ? add_slice_step : add_any_step)(&test);
            if (test.error.code != TD_OK) {
                failures++;
                break;
            }
            if (left == 1 || one_in(&test, 15)) {
                return_last(&test);
            }
        }
        check_run(&test, (size_t)1 << 30);
        test_context_free(context);
    }
    assert_in_range(failures, ROUNDS / 50, ROUNDS / 2);
}

// Such chains go through tables, unless their operands vary too much.
static void chains_over_moved_bytes_give_the_same_bits(void **state) {
    (void)state;
    static const char *const ops[] = {"div", "sub", "mul", "add"};
    test_random random = {5};
    for (int round = 0; round < 200; round++) {
        td_context *context = random_context(&random);
        int64_t images = random_between(&random, 1, 5), channels = random_between(&random, 2, 5);
        const int64_t shape[] = {images, random_between(&random, 4100, 9000), channels};
        trial test;
        begin(&test, context, &random,
              random_tensor(context, &random, round % 3 ? TD_UINT8 : TD_INT8, 3, shape));
        pass(&test, "x", last_made(&test));
        pass_list(&test, "perm", 3, (const int64_t[]){0, 2, 1});
        end_step(&test, "transpose");
        td_dtype dtype = random_dtype(&random, round % 2 ? TD_FLOATS : TD_NUMBERS);
        cast_last(&test, dtype);
        for (int64_t left = random_between(&random, 2, 4); left > 0 && test.error.code == TD_OK; left--) {
            const int64_t sizes[] = {one_in(&test, 4) ? images : 1, one_in(&test, 3) ? 1 : channels, 1};
            bool swaps = one_in(&test, 3);
            pass(&test, swaps ? "b" : "a", last_made(&test));
            pass(&test, swaps ? "a" : "b",
                 new_argument(&test, random_numbers(context, &random, dtype, 3, sizes)));
            end_step(&test, ops[random_bits(&random) % TD_COUNT(ops)]);
        }
        if (test.error.code == TD_OK) {
            return_last(&test);
        }
        check_run(&test, (size_t)1 << 30);
        test_context_free(context);
    }
}

#define COUNT ((size_t)100000)

static void begin_with_bytes(trial *test, td_context *context) {
    test_random random = {2};
    begin(test, context, NULL, random_tensor(context, &random, TD_UINT8, 1, (const int64_t[]){COUNT}));
}

static void apply_three(trial *test, const char *op) {
    pass(test, "a", last_made(test));
    pass(test, "b", three);
    end_step(test, op);
}

static void a_chain_needs_memory_for_one_result(void **state) {
    trial test;
    begin_with_bytes(&test, *state);
    cast_last(&test, TD_FLOAT32);
    apply_three(&test, "div");
    apply_three(&test, "sub");
    return_last(&test);
    assert_int_equal(check_run(&test, 100 * COUNT) / COUNT, sizeof(float));
}

static void moves_in_a_chain_need_no_memory_of_their_own(void **state) {
    test_random random = {4};
    trial test;
    begin(&test, *state, NULL, random_numbers(*state, &random, TD_FLOAT32, 2, (const int64_t[]){400, 251}));
    pass(&test, "x", last_made(&test));
    pass_list(&test, "starts", 2, (const int64_t[]){0, 1});
    pass_list(&test, "ends", 2, (const int64_t[]){400, 251});
    end_step(&test, "slice");
    apply_three(&test, "mul");
    pass(&test, "x", last_made(&test));
    end_step(&test, "transpose");
    apply_three(&test, "sub");
    return_last(&test);
    assert_int_equal(check_run(&test, 100 * COUNT) / COUNT, sizeof(float));
}

static const void *shared_bytes;

static bool is_shared_byte(const td_shared *shared, const void *byte) {
    (void)shared;
    return byte == shared_bytes;
}

// The copy that the transposition makes shows in the memory, since the chain's result comes on top of it.
static void a_move_from_shared_memory_stays_out_of_the_chain(void **state) {
    td_context *context = *state;
    test_random random = {6};
    trial test;
    begin(&test, context, NULL, random_numbers(context, &random, TD_FLOAT32, 2, (const int64_t[]){400, 250}));
    pass(&test, "x", last_made(&test));
    end_step(&test, "transpose");
    apply_three(&test, "div");
    return_last(&test);
    static td_shared shared = {.contains = is_shared_byte};
    shared_bytes = test.inputs.items[0].tensor.data;
    context->shared = &shared;
    assert_int_equal(check_run(&test, 100 * COUNT) / COUNT, 2 * sizeof(float));
}

static void a_chain_may_outgrow_the_loops_and_sources_of_one_pass(void **state) {
    trial test;
    begin_with_bytes(&test, *state);
    for (int i = 0; i < MOST_STEPS / 2; i++) {
        apply_three(&test, "add");
    }
    for (int i = 0; i < MOST_STEPS / 2; i++) {
        cast_last(&test, i % 2 ? TD_INT16 : TD_FLOAT64);
    }
    return_last(&test);
    check_run(&test, 100 * COUNT);
}

// Single steps hold 9 bytes an element, and the whole chain would hold 17.
static void a_chain_fits_where_its_steps_do(void **state) {
    trial test;
    begin_with_bytes(&test, *state);
    cast_last(&test, TD_FLOAT64);
    pass(&test, "x", last_made(&test));
    end_step(&test, "identity");
    cast_last(&test, TD_INT8);
    cast_last(&test, TD_INT64);
    return_last(&test);
    check_run(&test, 10 * COUNT);
}

static void a_result_beyond_memory_fails_in_its_own_step(void **state) {
    td_context *context = *state;
    trial test;
    begin_with_bytes(&test, context);
    apply_three(&test, "add");
    cast_last(&test, TD_FLOAT64);
    cast_last(&test, TD_INT8);
    const td_op *op = td_graph_plan(context, test.graph, false);
    test_host_of(context)->limit = test_host_of(context)->used + 4 * COUNT;
    assert_false(td_op_call(context, op, &test.inputs, &(td_values){0}));
    assert_error(context, TD_TOO_LARGE, "step \"s1\": cast: float64 [100000]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains_give_the_same_bits_and_errors),
        cmocka_unit_test(random_chains_with_moves_give_the_same_bits_and_errors),
        cmocka_unit_test(chains_over_moved_bytes_give_the_same_bits),
        context_test(moves_in_a_chain_need_no_memory_of_their_own),
        context_test(a_move_from_shared_memory_stays_out_of_the_chain),
        context_test(a_chain_needs_memory_for_one_result),
        context_test(a_chain_may_outgrow_the_loops_and_sources_of_one_pass),
        context_test(a_chain_fits_where_its_steps_do),
        context_test(a_result_beyond_memory_fails_in_its_own_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
