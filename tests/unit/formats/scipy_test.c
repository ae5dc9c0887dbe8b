#include "tests/unit/support/scipy_files.h"

static void assert_reads_as(td_context *context, byte_span file, const char *json, const format *own) {
    td_values expected = tensors_of_json(context, json);
    decoder in = decoder_for(context);
    if (!format_npz.decode(&in, file)) {
        fail_msg("%s", context->error.message);
    }
    assert_ptr_equal(in.own_format, own);
    assert_int_equal(in.values.count, expected.count);
    for (size_t i = 0; i < expected.count; i++) {
        assert_string_equal(in.values.items[i].name, expected.items[i].name);
        assert_tensors_equal(&in.values.items[i].tensor, &expected.items[i].tensor);
    }
}

static byte_span written(td_context *context, const format *kind, const char *json) {
    td_values results = tensors_of_json(context, json);
    reply out = encode_with(context, kind, &results);
    return joined_reply(context, &out);
}

CONTEXT_TEST(every_layout_arrives_as_coordinates) {
    for (const scipy_example *example = scipy_examples; example->layout; example++) {
        byte_span file = scipy_file(context, example->layout, example->members);
        assert_reads_as(context, file, example->tensors, &format_scipy);
        assert_survives_damage(context, &format_npz, file, &(test_random){1});
    }
}

CONTEXT_TEST(an_entry_after_many_empty_rows_finds_its_own) {
    char members[1024];
    char *out = stpcpy(members, "{'indices':[0,0],'DATA':[7,8],'shape':[203,1],'indptr':[0,");
    for (int row = 0; row < 201; row++) {
        out = stpcpy(out, "1,");
    }
    stpcpy(out, "2,2]}");
    assert_reads_as(context, scipy_file(context, "csr", members),
                    "{'indices':[[0,0],[201,0]],'values':[7,8],'shape':[203,1]}", &format_scipy);
}

CONTEXT_TEST(a_plain_file_with_the_same_names_stays_plain) {
    const char *json = "{'format':3,'DATA':[7],'shape':[1,1],'row':[0],'col':[0]}";
    assert_reads_as(context, written(context, &format_npz, json), json, NULL);
}

CONTEXT_TEST(names_each_fault) {
    static const char *const cases[][3] = {
        {"coo", "{'row':[2],'col':[0],'DATA':[1],'shape':[2,3]}",
         "\"coo\": row[0] is 2, outside an axis of length 2"},
        {"coo", "{'row':[0],'col':[-1],'DATA':[1],'shape':[2,3]}", "col[0] is -1"},
        {"coo", "{'row':[0,0],'col':[0],'DATA':[1],'shape':[2,3]}",
         "row has 2 items, but data has the shape [1]"},
        {"coo", "{'row':[0.0],'col':[0],'DATA':[1],'shape':[2,3]}", "row is float64"},
        {"coo", "{'row':[0],'DATA':[1],'shape':[2,3]}", "the member col is missing"},
        {"coo", "{'row':[0],'col':[0],'DATA':[1],'shape':[2,-3]}", "negative dimension"},
        {"coo", "{'row':[0],'col':[0],'DATA':[1],'shape':[2,3,4]}", "needs 2 dimensions"},
        {"coo", "{'row':[0],'col':[0],'DATA':[1],'shape':[2,3],'values':1}",
         "two tensors have the name \"values\""},
        {"coo", "{'coords':[[0],[3]],'DATA':[1],'shape':[2,3]}", "coords[1][0] is 3"},
        {"coo", "{'coords':[[0,0]],'DATA':[1],'shape':[2,3]}", "need [2,1]"},
        {"csr", "{'indptr':[0,1],'indices':[0],'DATA':[1],'shape':[2,3]}",
         "indptr has 2 items, but the shape needs 3"},
        {"csr", "{'indptr':[1,1,1],'indices':[0],'DATA':[1],'shape':[2,3]}", "indptr[0] is 1"},
        {"csr", "{'indptr':[0,5,1],'indices':[0],'DATA':[1],'shape':[2,3]}", "indptr[2] is 1, below the 5"},
        {"csr", "{'indptr':[0,1,2],'indices':[0],'DATA':[1],'shape':[2,3]}", "indptr ends at 2"},
        {"csc", "{'indptr':[0,1,1,1],'indices':[2],'DATA':[1],'shape':[2,3]}", "indices[0] is 2"},
        {"bsr", "{'indptr':[0,1],'indices':[2],'DATA':[[[1,2]]],'shape':[1,4]}", "indices[0] is 2"},
        {"bsr", "{'indptr':[0,1],'indices':[0],'DATA':[[[1,2]]],'shape':[1,3]}",
         "blocks of [1,2] do not tile"},
        {"bsr", "{'indptr':[0,1],'indices':[0],'DATA':[[[]]],'shape':[1,3]}", "blocks of [1,0] do not tile"},
        {"dia", "{'offsets':[1,-2,1],'DATA':[[1],[2],[3]],'shape':[2,2]}", "offsets holds 1 more than once"},
        {"dia", "{'offsets':[0],'DATA':[1],'shape':[2,2]}", "data must have rank 2"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_decode_fails(context, &format_npz, scipy_file(context, cases[i][0], cases[i][1]),
                            TD_MALFORMED_BODY, cases[i][2]);
    }
    assert_decode_fails(context, &format_npz, scipy_file(context, "lil", "{'DATA':[1]}"),
                        TD_UNSUPPORTED_FORMAT, "\"lil\": only coo");
}

CONTEXT_TEST(writes_coordinates_and_csr) {
    for (size_t i = 1; scipy_examples[i].layout; i++) {
        const char *json = scipy_examples[i].tensors;
        assert_reads_as(context, written(context, &format_scipy, json), json, &format_scipy);
    }
    assert_reads_as(
        context,
        written(context, &format_scipy, "{'indptr':[0,0,1],'columns':[2],'values':[7],'shape':[2,3]}"),
        "{'indices':[[1,2]],'values':[7],'shape':[2,3]}", &format_scipy);
}

CONTEXT_TEST(refuses_to_write_what_scipy_cannot_hold) {
    static const char *const cases[][2] = {
        {"{'indices':[[0]],'shape':[1]}", "holds indices, values and shape"},
        {"{'indices':[[0]],'values':[1],'shape':[1],'more':1}", "holds indices, values and shape"},
        {"{'indices':[[0]],'values':{'dtype':'float16','data':[1]},'shape':[1]}", "float16"},
        {"{'indices':[[]],'values':[1],'shape':{'dtype':'int64','data':[]}}", "1 to 32"},
        {"{'indices':[[0]],'values':[1,2],'shape':[1]}", "a row for each value"},
        {"{'indptr':[0,1],'columns':[0],'values':[1],'shape':[1]}", "needs 2 dimensions"},
        {"{'indices':[[3]],'values':[1],'shape':[1]}", "format=scipy: indices"},
        {"{'indptr':[0,1],'columns':[3],'values':[1],'shape':[1,3]}", "columns[0] is 3"},
        {"{'indptr':[0,0],'columns':[0],'values':[1],'shape':[1,3]}", "indptr ends at 0"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_values results = tensors_of_json(context, cases[i][0]);
        const char *objection = format_scipy.objection(&results);
        assert_false(objection ? td_fail(context, TD_NOT_ACCEPTABLE, "%s", objection)
                               : format_scipy.encode(context, SIZE_MAX, &results, &(reply){0}));
        assert_error(context, TD_NOT_ACCEPTABLE, cases[i][1]);
    }
}

CONTEXT_TEST(every_allocation_may_fail) {
    test_host *host = test_host_of(context);
    for (const scipy_example *example = scipy_examples; example->layout; example++) {
        host->fail_at = 0;
        byte_span file = scipy_file(context, example->layout, example->members);
        for (size_t nth = 1;; nth++) {
            host->fail_at = host->allocations + nth;
            decoder in = decoder_for(context);
            if (format_npz.decode(&in, file) &&
                format_scipy.encode(context, SIZE_MAX, &in.values, &(reply){0})) {
                assert_true(host->allocations < host->fail_at);
                break;
            }
            assert_error(context, TD_OVERLOADED, "");
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_arrives_as_coordinates),
        cmocka_unit_test(an_entry_after_many_empty_rows_finds_its_own),
        cmocka_unit_test(a_plain_file_with_the_same_names_stays_plain),
        cmocka_unit_test(names_each_fault),
        cmocka_unit_test(writes_coordinates_and_csr),
        cmocka_unit_test(refuses_to_write_what_scipy_cannot_hold),
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
