#include "server/api/describe.h"
#include "server/catalogue/op_names.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <string.h>

static const td_op sample = {
    .name = "sample",
    .summary = "Says \"hi\".",
    .parameters =
        (const td_parameter[]){
            {.name = "x", .dtypes = TD_SET(TD_FLOAT32) | TD_SET(TD_INT8), .summary = "In."},
            {.name = "fill", .fallback = "0.1"},
            {.name = "axes",
             .kind = TD_UNBOUND,
             .optional = true,
             .feeds = &(const td_parameter){.kind = TD_LIST}},
            {.name = "mode", .kind = TD_WORD, .fallback = "\"a\"", .words = (const char *[]){"a", "b", NULL}},
            {.name = "to", .kind = TD_DTYPE, .dtypes = TD_SET(TD_INT64)},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "Out."}, {0}},
    .example_request = "{\"x\":[1.24,2.0]}",
    .example_reply = "{\"y\":18446744073709551615}",
};

static void the_text_keeps_numbers_as_written(void **state) {
    (void)state;
    char *text = describe_op_text(&sample);
    assert_string_equal(
        text,
        "{\"name\":\"sample\",\"family\":\"Pipelines\",\"summary\":\"Says \\\"hi\\\".\",\"arguments\":["
        "{\"name\":\"x\",\"kind\":\"tensor\",\"required\":true,\"summary\":\"In.\","
        "\"dtypes\":[\"int8\",\"float32\"]},"
        "{\"name\":\"fill\",\"kind\":\"tensor\",\"required\":false,\"summary\":\"\",\"default\":0.1},"
        "{\"name\":\"axes\",\"kind\":\"integers\",\"required\":false,\"summary\":\"\"},"
        "{\"name\":\"mode\",\"kind\":\"word\",\"required\":false,\"summary\":\"\",\"choices\":[\"a\",\"b\"],"
        "\"default\":"
        "\"a\"},"
        "{\"name\":\"to\",\"kind\":\"dtype\",\"required\":true,\"summary\":\"\",\"choices\":[\"int64\"]}],"
        "\"results\":[{\"name\":\"y\",\"summary\":\"Out.\",\"dtype_from\":\"x\"}],"
        "\"example\":{\"request\":{\"x\":[1.24,2.0]},\"reply\":{\"y\":18446744073709551615}}}\n");
    free(text);
}

static void the_list_agrees_with_each_description(void **state) {
    (void)state;
    char *text = describe_ops_text(td_ops);
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    size_t count = 0;
    for (; td_ops[count]; count++) {
        json_t *listed = json_array_get(json_object_get(root, "ops"), count);
        char *dumped = describe_op_text(td_ops[count]);
        json_t *expected = json_loads(dumped, JSON_DECODE_INT_AS_REAL, NULL);
        assert_true(json_equal(listed, expected));
        assert_contains(text, td_ops[count]->example_reply);
        json_decref(expected);
        free(dumped);
    }
    assert_int_equal(json_array_size(json_object_get(root, "ops")), count);
    json_decref(root);
    free(text);
}

static size_t allocations_left;

static void *failing_malloc(size_t size) {
    return allocations_left-- == 0 ? NULL : malloc(size);
}

static void a_failed_allocation_gives_null_or_the_whole_text(void **state) {
    (void)state;
    char *whole = describe_op_text(&sample);
    json_set_alloc_funcs(failing_malloc, free);
    bool failed = true;
    for (size_t nth = 0; failed; nth++) {
        allocations_left = nth;
        char *text = describe_op_text(&sample);
        failed = allocations_left > nth;
        assert_true(text ? strcmp(text, whole) == 0 : failed);
        free(text);
    }
    json_set_alloc_funcs(malloc, free);
    free(whole);
}

static void near_names_are_suggested_and_far_ones_are_not(void **state) {
    (void)state;
    const td_op *ops[] = {&(td_op){.name = "add"},         &(td_op){.name = "argwhere"},
                          &(td_op){.name = "dilate"},      &(td_op){.name = "sparse_reshape"},
                          &(td_op){.name = "sparse_sort"}, NULL};
    static const char *const near[][2] = {
        {"dialte", "dilate"},          {"ArgWhere", "argwhere"},      {"ad", "add"},
        {"sparse-sor", "sparse_sort"}, {"reshape", "sparse_reshape"}, {"dilate/", "dilate"}};
    for (size_t i = 0; i < TD_COUNT(near); i++) {
        assert_string_equal(nearest_op_name(ops, near[i][0]), near[i][1]);
    }
    char long_name[5000] = "";
    memset(long_name, 'a', sizeof long_name - 1);
    const char *far[] = {"", "x", "conv2d", "\xff\xfe", long_name};
    for (size_t i = 0; i < TD_COUNT(far); i++) {
        assert_null(nearest_op_name(ops, far[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_keeps_numbers_as_written),
        cmocka_unit_test(the_list_agrees_with_each_description),
        cmocka_unit_test(a_failed_allocation_gives_null_or_the_whole_text),
        cmocka_unit_test(near_names_are_suggested_and_far_ones_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
