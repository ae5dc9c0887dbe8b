// Runs each op's example in every dtype that the op takes, and checks what its results claim.
#include "tensord/strings.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/scipy_files.h"
#include "tests/unit/support/support.h"

#include <stdio.h>

static const td_op *tested;
static size_t claims_checked;

// The numbers are first limited to what every integer dtype holds, so that the example stays valid.
static td_tensor in_dtype(td_context *context, td_tensor x, td_dtype dtype) {
    if (x.dtype == TD_STRING && dtype == TD_STRING) {
        return x;
    }
    if (dtype == TD_STRING) {
        td_string *strings = td_strings_new(context, x.rank, x.shape, &x);
        assert_non_null(strings);
        for (size_t at = 0; at < x.count; at++) {
            strings[at] = (td_string){"a", 1};
        }
        return x;
    }
    td_values inputs = {0};
    if (x.dtype != TD_BOOL) {
        add_tensor(context, &inputs, "x", x);
        add_tensor(context, &inputs, "min", integer_of(context, 0));
        add_tensor(context, &inputs, "max", integer_of(context, INT8_MAX));
        x = call_op(context, "clip", &inputs).items[0].tensor;
    }
    inputs = (td_values){0};
    add_tensor(context, &inputs, "x", x);
    add_word(context, &inputs, "to", td_dtype_name(dtype));
    return call_op(context, "cast", &inputs).items[0].tensor;
}

static bool shares_dtype(const td_parameter *parameter) {
    return parameter->typing == TD_SHARED_DTYPE || parameter->typing == TD_FOLLOWS_DTYPE;
}

static void add_varied(td_context *context, td_values *inputs, const td_parameter *parameter,
                       const td_argument *argument, td_dtype dtype) {
    if (parameter->kind == TD_DTYPE) {
        add_word(context, inputs, parameter->name, td_dtype_name(dtype));
    } else if (parameter->kind != TD_TENSOR) {
        for (const td_value *item = argument->values.items;
             item < argument->values.items + argument->values.count; item++) {
            add_tensor(context, inputs, item->name, in_dtype(context, item->tensor, dtype));
        }
    } else if (argument->present) {
        add_tensor(context, inputs, parameter->name, in_dtype(context, argument->tensor, dtype));
    } else if (parameter->fallback) {
        char json[128];
        (void)snprintf(json, sizeof json, "{'x':%s}", parameter->fallback);
        add_tensor(context, inputs, parameter->name,
                   in_dtype(context, tensors_of_json(context, json).items[0].tensor, dtype));
    }
}

// The example's values, where `varied` and all that share its dtype have `dtype`.
static td_values vary(td_context *context, const td_argument *arguments, const td_parameter *varied,
                      td_dtype dtype) {
    td_values inputs = {0};
    for (const td_parameter *parameter = tested->parameters; parameter->name; parameter++, arguments++) {
        if (parameter == varied || (shares_dtype(varied) && shares_dtype(parameter))) {
            add_varied(context, &inputs, parameter, arguments, dtype);
        } else if (parameter->kind == TD_TENSORS) {
            add_varied(context, &inputs, parameter, arguments, arguments->values.items[0].tensor.dtype);
        } else if (arguments->present && !(dtype == TD_STRING && parameter->kind == TD_WORD)) {
            // Strings get the default of a word, because the example's may ask for arithmetic.
            td_value *same = td_values_add(context, &inputs, parameter->name);
            assert_non_null(same);
            *same = *arguments->value;
        }
    }
    return inputs;
}

static td_dtype_set claimed(const td_result *result, const td_argument *arguments, const td_parameter *varied,
                            td_dtype dtype) {
    const td_parameter *source = td_result_source(tested, result);
    if (!source) {
        return result->dtypes;
    }
    if (source == varied || (shares_dtype(varied) && shares_dtype(source))) {
        return TD_SET(dtype);
    }
    const td_argument *argument = &arguments[source - tested->parameters];
    if (source->kind == TD_DTYPE) {
        return TD_SET(argument->integer);
    }
    // The only source that an example leaves out has a default written in integers.
    return TD_SET(argument->present ? argument->tensor.dtype : TD_INT64);
}

static void check_call(td_context *context, const td_argument *arguments, const td_parameter *varied,
                       td_dtype dtype) {
    td_values inputs = vary(context, arguments, varied, dtype);
    td_values results = call_op(context, tested->name, &inputs);
    for (const td_result *result = tested->results; result->name; result++) {
        const td_value *value = td_values_find(&results, result->name);
        if (value && !td_dtype_in(value->tensor.dtype, claimed(result, arguments, varied, dtype))) {
            fail_msg("%s with %s of %s gives %s of %s", tested->name, varied->name, td_dtype_name(dtype),
                     result->name, td_dtype_name(value->tensor.dtype));
        }
        claims_checked += value != NULL;
    }
}

static bool has_own_dtypes(const td_parameter *parameter) {
    bool is_tensor =
        parameter->kind == TD_TENSOR || parameter->kind == TD_TENSORS || parameter->kind == TD_ANYTHING;
    return parameter->kind == TD_DTYPE ||
           (is_tensor && (parameter->typing == TD_OWN_DTYPE || parameter->typing == TD_SHARED_DTYPE));
}

// An image may be any dtype only so that the op can refuse floats with a message of its own. Its example is
// a file, or pixels that fit in every integer dtype.
static td_dtype_set dtypes_to_try(const td_parameter *varied, const td_node *node) {
    if (!varied->takes_images) {
        return td_parameter_dtypes(varied);
    }
    bool is_file = node->arguments[varied - tested->parameters].tensor.dtype == TD_STRING;
    return is_file ? TD_SET(TD_STRING) : TD_INTEGERS;
}

// It stands in for the op's function, and so gets the example's arguments already bound.
static bool check_all_dtypes(td_context *context, const td_node *node, td_tensor *results) {
    for (const td_parameter *varied = tested->parameters; varied->name; varied++) {
        for (td_dtype dtype = 0; has_own_dtypes(varied) && dtype < TD_DTYPE_COUNT; dtype++) {
            if (td_dtype_in(dtype, dtypes_to_try(varied, node))) {
                check_call(context, node->arguments, varied, dtype);
            }
        }
    }
    // An op may take nothing but indices.
    if (tested->parameters->typing == TD_INDEX_DTYPE) {
        check_call(context, node->arguments, tested->parameters, TD_INT32);
    }
    return tested->run(context, &(td_node){tested, node->arguments, node->result_count}, results);
}

static void every_result_has_the_dtype_that_it_claims(void **state) {
    for (const td_op *const *op = td_ops; *op; op++) {
        tested = *op;
        claims_checked = 0;
        td_op spy = *tested;
        spy.run = check_all_dtypes;
        call_request request = text_request(tested->name, "", tested->example_request);
        request.op = &spy;
        (void)successful_call(*state, &request);
        if (claims_checked == 0) {
            fail_msg("no claim of %s was checked", tested->name);
        }
    }
}

static void a_sum_over_no_axes_has_a_claimed_dtype(void **state) {
    td_values inputs = {0};
    add_tensor(*state, &inputs, "x", in_dtype(*state, integer_of(*state, 1), TD_INT8));
    add_tensor(*state, &inputs, "noop_with_empty_axes", in_dtype(*state, integer_of(*state, 1), TD_BOOL));
    td_dtype dtype = call_op(*state, "reduce_sum", &inputs).items[0].tensor.dtype;
    assert_true(td_dtype_in(dtype, td_op_find("reduce_sum")->results->dtypes));
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(every_result_has_the_dtype_that_it_claims),
                                       context_test(a_sum_over_no_axes_has_a_claimed_dtype)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
