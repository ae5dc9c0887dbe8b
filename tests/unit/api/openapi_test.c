#include "server/api/openapi.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <string.h>

static bool name_no_results(td_context *context, const td_argument *arguments, td_values *names) {
    (void)context, (void)arguments, (void)names;
    return true;
}

static const td_op sample = {
    .name = "sample",
    .summary = "Says \"hi\".",
    .parameters =
        (const td_parameter[]){
            {.name = "x", .kind = TD_TENSORS},
            {.name = "a\"b", .dtypes = TD_SET(TD_INT8), .fallback = "0.1"},
            {.name = "axes", .kind = TD_LIST, .optional = true},
            {.name = "axis", .kind = TD_INTEGER},
            {.name = "keep", .kind = TD_BOOLEAN, .fallback = "true"},
            {.name = "mode", .kind = TD_WORD, .fallback = "\"a\"", .words = (const char *[]){"a", "b", NULL}},
            {.name = "to", .kind = TD_DTYPE, .dtypes = TD_SET(TD_INT64)},
            {.name = "free", .kind = TD_UNBOUND, .summary = "Anything."},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "Out."}, {0}},
    .example_request = "{\"x0\":[1.24,2.0]}",
    .example_reply = "{\"y\":18446744073709551615}",
};

static const td_op echo = {
    .name = "echo",
    .parameters = (const td_parameter[]){{.name = "x", .kind = TD_ANYTHING}, {0}},
    .results = (const td_result[]){{0}},
    .name_results = name_no_results,
};

static const td_op *const ops[] = {&sample, &echo, NULL};

static void each_kind_of_argument_has_its_schema(void **state) {
    (void)state;
    static const char *const expected[] = {
        "\"x0\":{\"$ref\":\"#/components/schemas/Tensor\"",
        "\"patternProperties\":{\"^x[1-9][0-9]*$\":{\"$ref\":\"#/components/schemas/Tensor\"",
        "\"a\\\"b\":{\"anyOf\":",
        "\"dtype\":{\"enum\":[\"int8\"]}",
        "\"axes\":{\"anyOf\":[{\"type\":\"array\"",
        "\"axis\":{\"type\":\"integer\"",
        "\"keep\":{\"type\":\"boolean\",\"description\":\"\",\"default\":true}",
        "\"mode\":{\"type\":\"string\",\"enum\":[\"a\",\"b\"]",
        "\"to\":{\"type\":\"string\",\"enum\":[\"int64\"]",
        "\"free\":{\"description\":\"Anything.\"}",
        "\"required\":[\"x0\",\"axis\",\"to\",\"free\"],\"additionalProperties\":false",
        "\"required\":[],\"additionalProperties\":{\"$ref\":\"#/components/schemas/Tensor\"}",
        "\"additionalProperties\":{\"$ref\":\"#/components/schemas/Result\"}",
    };
    char *text = openapi_text(ops, false);
    for (size_t i = 0; i < TD_COUNT(expected); i++) {
        assert_contains(text, expected[i]);
    }
    free(text);
}

static void the_text_is_json_with_numbers_as_written(void **state) {
    (void)state;
    char *text = openapi_text(ops, true);
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    assert_non_null(root);
    assert_contains(text, "\"default\":0.1}");
    assert_contains(text, "\"example\":{\"x0\":[1.24,2.0]}");
    assert_contains(text, "\"example\":{\"y\":18446744073709551615}");
    json_decref(root);
    free(text);
}

static size_t allocations_left;
static size_t blocks_held;

static void *failing_malloc(size_t size) {
    if (allocations_left-- == 0) {
        return NULL;
    }
    blocks_held++;
    return malloc(size);
}

static void counting_free(void *block) {
    blocks_held--;
    free(block);
}

static char *operation_text(const td_op *op) {
    return tree_text(openapi_run_operation(op, true));
}

// Failing every `step`th allocation in turn keeps the time down where the text is long.
static void assert_survives_failures(char *(*make)(const td_op *), const td_op *op, size_t step) {
    char *whole = make(op);
    json_set_alloc_funcs(failing_malloc, counting_free);
    bool failed = true;
    for (size_t nth = 0; failed; nth += step) {
        allocations_left = nth;
        char *text = make(op);
        failed = allocations_left > nth;
        assert_true(text ? strcmp(text, whole) == 0 : failed);
        assert_int_equal(blocks_held, 0);
        free(text);
    }
    json_set_alloc_funcs(malloc, free);
    free(whole);
}

static char *text_with_op(const td_op *op) {
    return openapi_text((const td_op *const[]){op, NULL}, true);
}

static void a_failed_allocation_gives_null_or_the_whole_text(void **state) {
    (void)state;
    assert_survives_failures(operation_text, &sample, 1);
    assert_survives_failures(text_with_op, &echo, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_argument_has_its_schema),
        cmocka_unit_test(the_text_is_json_with_numbers_as_written),
        cmocka_unit_test(a_failed_allocation_gives_null_or_the_whole_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
