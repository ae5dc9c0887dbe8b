// Pipelines of elementwise steps against the same ops, called one by one.
#include "tensord/pipeline.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

#include <stdio.h>
#include <string.h>

#define MOST_STEPS 40

// A pipeline that is run step by step as it is written.
typedef struct {
    td_context *context;
    test_random *random;
    td_pipeline_source source;
    td_step_source steps[MOST_STEPS];
    td_values inputs;
    // The first argument and each step's result, under their references.
    td_values made;
    // The arguments of the step being written.
    td_values call;
    td_values expected;
    td_error error;
} trial;

static bool one_in(trial *work, unsigned count) {
    return random_bits(work->random) % count == 0;
}

static const char *new_reference(trial *work, char letter, size_t number) {
    char text[32];
    return td_copy_text(work->context, text, (size_t)snprintf(text, sizeof text, "$%c%zu", letter, number));
}

static td_value last_made(const trial *work) {
    return work->made.items[work->made.count - 1];
}

static td_value new_argument(trial *work, td_tensor tensor) {
    const char *reference = new_reference(work, 'a', work->inputs.count);
    add_tensor(work->context, &work->inputs, reference + 1, tensor);
    add_word(work->context, &work->source.arguments, reference + 1, "");
    return (td_value){.name = reference, .tensor = tensor};
}

static void begin(trial *work, td_context *context, test_random *random, td_tensor x) {
    *work = (trial){.context = context, .random = random, .source = {.name = "trial", .steps = work->steps}};
    add_tensor(context, &work->made, new_argument(work, x).name, x);
}

// A value with a name is passed by that reference, and any other as a constant.
static void pass(trial *work, const char *parameter, td_value value) {
    td_value *written = td_values_add(work->context, &work->steps[work->source.step_count].args, parameter);
    td_value *given = td_values_add(work->context, &work->call, parameter);
    *written = value.name ? (td_value){.word = value.name} : value;
    *given = value;
    written->name = given->name = parameter;
}

static void end_step(trial *work, const char *op) {
    td_context *context = work->context;
    size_t at = work->source.step_count++;
    const char *reference = new_reference(work, 's', at);
    work->steps[at].name = reference + 1;
    work->steps[at].op = op;
    td_values results = {0};
    if (td_op_call(context, td_op_find(op), &work->call, &results)) {
        add_tensor(context, &work->made, reference, results.items[0].tensor);
        work->made.items[work->made.count - 1].untyped = results.items[0].untyped;
    } else {
        td_pipeline_blame_step(context, reference + 1, at);
        td_error_prefix(&context->error, "trial");
        work->error = context->error;
        context->error.code = TD_OK;
    }
    work->call = (td_values){0};
}

static void cast_last(trial *work, td_dtype to) {
    pass(work, "x", last_made(work));
    pass(work, "to", (td_value){.word = td_dtype_name(to)});
    end_step(work, "cast");
}

static void return_last(trial *work) {
    td_value last = last_made(work);
    add_word(work->context, &work->source.results, last.name + 1, last.name);
    add_tensor(work->context, &work->expected, last.name + 1, last.tensor);
}

static bool read_three(td_context *context, const td_literal *literal, const char *name, td_dtype dtype,
                       td_tensor *tensor) {
    (void)literal;
    return td_tensor_from(context, TD_INT64, 0, NULL, &(int64_t){3}, tensor) &&
           td_tensor_convert(context, name, tensor, dtype, tensor);
}

static const td_value three = {.tensor = {.dtype = TD_INT64, .count = 1},
                               .literal = &(const td_literal){read_three}};

// It mostly broadcasts with x. Now and then it adds an axis, enlarges one or does not fit.
static td_value new_operand(trial *work, const td_tensor *x, td_dtype dtype) {
    int rank = (int)random_between(work->random, 0, TD_MIN(x->rank + one_in(work, 8), TD_MAX_RANK));
    int64_t shape[TD_MAX_RANK];
    bool may_grow = x->count < 5000 && one_in(work, 6);
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = axis + x->rank < rank ? 1 : x->shape[axis + x->rank - rank];
        bool grows = may_grow && (size == 1 || one_in(work, 10));
        shape[axis] = grows ? size + 1 : one_in(work, 2) ? size : 1;
        may_grow &= !grows;
    }
    return new_argument(work, random_numbers(work->context, work->random, dtype, rank, shape));
}

static td_value any_operand(trial *work, td_dtype dtype) {
    td_value last = last_made(work), earlier = work->made.items[random_bits(work->random) % work->made.count];
    if (one_in(work, 8) && (earlier.tensor.dtype == dtype || one_in(work, 20))) {
        return earlier;
    }
    if (one_in(work, 8) && last.tensor.dtype == dtype) {
        return last;
    }
    return dtype != TD_BOOL && one_in(work, 4) ? three : new_operand(work, &last.tensor, dtype);
}

static void add_pair_step(trial *work, const char *op) {
    bool swaps = one_in(work, 3);
    pass(work, swaps ? "b" : "a", last_made(work));
    pass(work, swaps ? "a" : "b", any_operand(work, last_made(work).tensor.dtype));
    end_step(work, op);
}

static void add_where_step(trial *work) {
    td_value last = last_made(work);
    bool is_mask = last.tensor.dtype == TD_BOOL;
    td_dtype dtype = is_mask ? random_dtype(work->random, TD_NUMBERS) : last.tensor.dtype;
    pass(work, "condition", is_mask ? last : any_operand(work, TD_BOOL));
    pass(work, "a", is_mask ? any_operand(work, dtype) : last);
    pass(work, "b", any_operand(work, dtype));
    end_step(work, "where");
}

// A bound is converted before the loop runs, so its elements must be there by then.
static void add_clip_step(trial *work) {
    td_value last = last_made(work);
    bool is_bound = last.tensor.count == 1;
    pass(work, "x", is_bound ? new_operand(work, &last.tensor, TD_FLOAT64) : last);
    pass(work, "min", is_bound ? last : three);
    end_step(work, "clip");
}

static void add_any_step(trial *work) {
    static const char *const pairs[] = {"add",   "sub",  "mul",     "div",           "add",
                                        "equal", "less", "greater", "less_or_equal", "greater_or_equal"};
    td_dtype dtype = last_made(work).tensor.dtype;
    if (one_in(work, 4)) {
        cast_last(work, random_dtype(work->random, TD_NUMBERS | TD_SET(TD_BOOL)));
    } else if (one_in(work, dtype == TD_BOOL ? 2 : 8)) {
        add_where_step(work);
    } else if (dtype != TD_BOOL && one_in(work, 8)) {
        add_clip_step(work);
    } else if (one_in(work, 6)) {
        const char *op = dtype == TD_BOOL ? "not" : td_dtype_in(dtype, TD_FLOATS) ? "sigmoid" : "identity";
        pass(work, "x", last_made(work));
        end_step(work, op);
    } else if (dtype == TD_BOOL) {
        add_pair_step(work, one_in(work, 2) ? "and" : "or");
    } else {
        add_pair_step(work, pairs[random_bits(work->random) % (one_in(work, 2) ? 4 : TD_COUNT(pairs))]);
    }
}

// Runs the pipeline with `room` bytes to spare, and gives the most that it has used.
static size_t check_run(trial *work, size_t room) {
    td_context *context = work->context;
    test_host *host = test_host_of(context);
    const td_op *op = td_pipeline_compile(context, &work->source);
    assert_non_null(op);
    size_t before = host->peak = host->used;
    host->limit = before + room;
    td_values results = {0};
    td_scope scope = td_scope_open(context);
    bool ran = td_op_call(context, op, &work->inputs, &results);
    assert_string_equal(ran ? "" : context->error.message, work->error.message);
    assert_int_equal(context->error.code, work->error.code);
    for (size_t i = 0; ran && i < work->expected.count; i++) {
        td_tensor actual = result_named(&results, work->expected.items[i].name);
        assert_tensors_equal(&actual, &work->expected.items[i].tensor);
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
        trial work;
        begin(&work, context, &random,
              random_numbers(context, &random, random_dtype(&random, TD_NUMBERS), shape.rank, shape.sizes));
        for (int64_t left = random_between(&random, 2, round % 5 ? 6 : MOST_STEPS); left > 0; left--) {
            add_any_step(&work);
            if (work.error.code != TD_OK) {
                failures++;
                break;
            }
            if (left == 1 || one_in(&work, 15)) {
                return_last(&work);
            }
        }
        check_run(&work, (size_t)1 << 30);
        test_context_free(context);
    }
    assert_in_range(failures, ROUNDS / 50, ROUNDS / 2);
}

#define COUNT ((size_t)100000)

static void begin_with_bytes(trial *work, td_context *context) {
    test_random random = {2};
    begin(work, context, NULL, random_tensor(context, &random, TD_UINT8, 1, (const int64_t[]){COUNT}));
}

static void apply_three(trial *work, const char *op) {
    pass(work, "a", last_made(work));
    pass(work, "b", three);
    end_step(work, op);
}

static void a_chain_needs_memory_for_one_result(void **state) {
    trial work;
    begin_with_bytes(&work, *state);
    cast_last(&work, TD_FLOAT32);
    apply_three(&work, "div");
    apply_three(&work, "sub");
    return_last(&work);
    assert_int_equal(check_run(&work, 100 * COUNT) / COUNT, sizeof(float));
}

static void a_chain_may_outgrow_the_loops_and_sources_of_one_pass(void **state) {
    trial work;
    begin_with_bytes(&work, *state);
    for (int i = 0; i < MOST_STEPS / 2; i++) {
        apply_three(&work, "add");
    }
    for (int i = 0; i < MOST_STEPS / 2; i++) {
        cast_last(&work, i % 2 ? TD_INT16 : TD_FLOAT64);
    }
    return_last(&work);
    check_run(&work, 100 * COUNT);
}

// Single steps hold 9 bytes an element, and the whole chain would hold 17.
static void a_chain_fits_where_its_steps_do(void **state) {
    trial work;
    begin_with_bytes(&work, *state);
    cast_last(&work, TD_FLOAT64);
    pass(&work, "x", last_made(&work));
    end_step(&work, "identity");
    cast_last(&work, TD_INT8);
    cast_last(&work, TD_INT64);
    return_last(&work);
    check_run(&work, 10 * COUNT);
}

static void a_result_beyond_memory_fails_in_its_own_step(void **state) {
    td_context *context = *state;
    trial work;
    begin_with_bytes(&work, context);
    apply_three(&work, "add");
    cast_last(&work, TD_FLOAT64);
    cast_last(&work, TD_INT8);
    const td_op *op = td_pipeline_compile(context, &work.source);
    test_host_of(context)->limit = test_host_of(context)->used + 4 * COUNT;
    assert_false(td_op_call(context, op, &work.inputs, &(td_values){0}));
    assert_error(context, TD_TOO_LARGE, "step \"s1\": cast: float64 [100000]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains_give_the_same_bits_and_errors),
        context_test(a_chain_needs_memory_for_one_result),
        context_test(a_chain_may_outgrow_the_loops_and_sources_of_one_pass),
        context_test(a_chain_fits_where_its_steps_do),
        context_test(a_result_beyond_memory_fails_in_its_own_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
