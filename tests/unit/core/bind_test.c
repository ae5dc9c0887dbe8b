#include "server/formats/json/json.h"
#include "tests/unit/support/support.h"

#include <string.h>

enum { A, B, FILL, INDICES, SERIES, COUNT, AXES, FLAG, MODE, TO, PARAMETER_COUNT };

static td_argument seen[PARAMETER_COUNT];

static bool record(td_context *context, const td_node *node, td_tensor *results) {
    (void)context;
    memcpy(seen, node->arguments, sizeof seen);
    results[0] = node->arguments[FILL].tensor;
    results[1] =
        node->arguments[SERIES].present ? node->arguments[SERIES].values.items[0].tensor : results[1];
    return true;
}

static const td_op probe = {
    .name = "probe",
    .parameters =
        (const td_parameter[]){{.name = "a", .typing = TD_SHARED_DTYPE, .dtypes = TD_NUMBERS},
                               {.name = "b", .typing = TD_SHARED_DTYPE, .optional = true},
                               {.name = "fill", .typing = TD_FOLLOWS_DTYPE, .optional = true},
                               {.name = "indices", .typing = TD_INDEX_DTYPE, .optional = true},
                               {.name = "x", .kind = TD_TENSORS, .optional = true},
                               {.name = "count", .kind = TD_INTEGER, .fallback = "-3"},
                               {.name = "axes", .kind = TD_LIST, .optional = true},
                               {.name = "flag", .kind = TD_BOOLEAN, .fallback = "true"},
                               {.name = "mode",
                                .kind = TD_WORD,
                                .fallback = "\"edge\"",
                                .words = (const char *const[]){"wrap", "edge", NULL}},
                               {.name = "to", .kind = TD_DTYPE, .dtypes = TD_FLOATS, .optional = true},
                               {0}},
    .results = (const td_result[]){{.name = "fill", .summary = ""}, {.name = "first", .summary = ""}, {0}},
    .flags = TD_ARITHMETIC,
    .run = record,
};

#define TYPED(dtype, data) "{\"dtype\":\"" dtype "\",\"data\":" data "}"

// `arguments` is name=text pairs with spaces between them.
static bool call(td_context *context, const char *arguments, td_values *results) {
    td_values inputs = {0};
    char *rest = td_copy_text(context, arguments, strlen(arguments));
    while (rest) {
        const char *name = strsep(&rest, "=");
        const char *text = strsep(&rest, " ");
        byte_span span = {(const uint8_t *)text, strlen(text), NULL};
        if (!json_add_text_value(context, &inputs, name, span)) {
            return false;
        }
    }
    *results = (td_values){0};
    return td_op_call(context, &probe, &inputs, results);
}

static void dtypes_are_shared(void **state) {
    static const struct {
        const char *arguments;
        td_dtype dtype;
    } cases[] = {
        {"a=1 b=2", TD_INT64},
        {"a=1 b=2.5", TD_FLOAT64},
        {"a=[true] b=[false]", TD_INT64},
        {"a=1 b=18446744073709551615", TD_UINT64},
        {"a=[] b=[1]", TD_INT64},
        {"a=[] b=[]", TD_FLOAT64},
        {"a=0.5 b=" TYPED("float32", "1"), TD_FLOAT32},
        {"a=" TYPED("uint8", "1") " b=255", TD_UINT8},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_values results;
        assert_true(call(*state, cases[i].arguments, &results));
        assert_int_equal(seen[A].tensor.dtype, cases[i].dtype);
        assert_int_equal(seen[B].tensor.dtype, cases[i].dtype);
    }
}

static void attributes_and_their_defaults(void **state) {
    td_values results;
    assert_true(call(*state, "a=1", &results));
    assert_int_equal(results.count, 0);
    assert_true(seen[COUNT].integer == -3 && seen[FLAG].integer == 1 && seen[MODE].integer == 1 &&
                !seen[AXES].present);
    assert_true(call(*state, "a=1 count=[4.0] flag=0 mode=WRAP to=FP16 axes=7", &results));
    assert_true(seen[COUNT].integer == 4 && seen[FLAG].integer == 0 && seen[MODE].integer == 0);
    assert_true(seen[TO].integer == TD_FLOAT16 && seen[AXES].length == 1);
}

static void a_series_is_ordered_and_a_fill_converted(void **state) {
    td_values results;
    assert_true(
        call(*state, "x1=6 x0=5 a=" TYPED("float32", "1") " fill=" TYPED("float64", "0.1"), &results));
    assert_int_equal(*(int64_t *)result_named(&results, "first").data, 5);
    assert_true(*(float *)result_named(&results, "fill").data == 0.1F);
    assert_true(call(*state, "a=1.5 fill=100000000000000000000", &results));
    assert_true(*(double *)result_named(&results, "fill").data == 1e20);
}

static void errors_name_their_cause(void **state) {
    static const char *const cases[][2] = {
        {"b=1", "probe: missing argument \"a\"; the op takes a, b (optional)"},
        {"a=1 c=1", "unknown argument \"c\""},
        {"a=1 a=2", "repeated argument \"a\""},
        {"a=1 x0=1 x2=1", "missing argument \"x1\""},
        {"a=1 x01=1", "unknown argument \"x01\""},
        {"a=hello", "a must be a tensor, not the text \"hello\""},
        {"a=" TYPED("int8", "1") " b=" TYPED("int16", "1"),
         "a is int8 but b is int16; convert one with cast"},
        {"a=" TYPED("uint8", "1") " b=255.0", "b is written as a float but a is uint8; convert a with cast"},
        {"a=" TYPED("bool", "1"), "a is bool but must be int8"},
        {"a=" TYPED("uint8", "1") " fill=" TYPED("int64", "[1,-1]"),
         "fill[1] is -1, which uint8 cannot hold"},
        {"a=" TYPED("float32", "1") " fill=16777217", "fill is 16777217, which float32 cannot hold"},
        {"a=" TYPED("float16", "1") " fill=" TYPED("float64", "70000"), "which float16 cannot hold"},
        {"a=1 fill=" TYPED("float32", "NaN"), "which int64 cannot hold"},
        {"a=1 indices=" TYPED("float32", "[1]"), "indices is float32"},
        {"a=1 indices=" TYPED("uint64", "[[1,9223372036854775808]]"), "indices[0,1] is 9223372036854775808"},
        {"a=1 count=1,2", "count must be one integer, but has shape [2]"},
        {"a=1 axes=[[1,2],[3,4]]", "axes must be a list of integers"},
        {"a=1 mode=x", "mode must be one of wrap, edge, not \"x\""},
        {"a=1 to=int8", "to must be float16, bfloat16, float32 or float64"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_values results;
        assert_false(call(*state, cases[i][0], &results));
        assert_error(*state, TD_INVALID_ARGUMENT, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(dtypes_are_shared),
        context_test(attributes_and_their_defaults),
        context_test(a_series_is_ordered_and_a_fill_converted),
        context_test(errors_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
