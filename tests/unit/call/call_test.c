// The query, the naming of the body's values and the choice of a reply's format.
#include "server/call/query.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <stdio.h>
#include <string.h>

#define SCALAR(name, value) "\"" name "\":{\"dtype\":\"int64\",\"shape\":[],\"data\":" #value "}"
#define JSON "application/json"
#define NPY "application/x-npy"
#define NPZ "application/x-npz"
#define SAFETENSORS "application/x-safetensors"
#define RAW "application/octet-stream"

static bool run_pair(td_context *context, const td_node *node, td_tensor *results) {
    (void)context;
    results[0] = node->arguments[0].tensor;
    results[1] = node->arguments[1].tensor;
    return true;
}

static const td_op pair = {
    .name = "pair",
    .parameters = (const td_parameter[]){{.name = "a"}, {.name = "b", .optional = true}, {0}},
    .results = (const td_result[]){{.name = "first"}, {.name = "second"}, {0}},
    .run = run_pair,
};

static call_request pair_request(const char *query, const char *body) {
    call_request request = text_request("identity", query, body);
    request.op = &pair;
    return request;
}

static void assert_replies(td_context *context, call_request request, const char *members) {
    reply out = successful_call(context, &request);
    char expected[400];
    (void)snprintf(expected, sizeof expected, "{%s}\n", members);
    assert_string_equal(reply_as_text(context, &out), expected);
    assert_string_equal(out.media_type, JSON);
}

static void assert_refused(td_context *context, call_request request, td_code code, const char *text) {
    assert_false(call_run(context, &request, &(reply){0}, &(call_times){0}));
    assert_error(context, code, text);
}

static void the_query_is_percent_decoded(void **state) {
    parsed_query query;
    assert_true(query_parse(*state, "&%61+b=1e+5+e+%2B%26=%2541&&timeout_ms=9&f%6Frmat=npy&c=", &query));
    assert_int_equal(query.argument_count, 2);
    assert_string_equal(query.arguments[0].name, "a b");
    assert_string_equal(query.arguments[0].text, "1e+5 e +&=%41");
    assert_string_equal(query.arguments[1].text, "");
    assert_string_equal(query.format, "npy");
    assert_null(query.results);
}

static void any_bytes_survive_percent_encoding(void **state) {
    test_random random = {6};
    for (int round = 0; round < 500; round++) {
        char plain[21] = {0};
        char encoded[64] = "x=";
        for (int64_t i = 0, size = random_between(&random, 0, 20); i < size; i++) {
            unsigned byte = (unsigned)random_between(&random, 1, 255);
            plain[i] = (char)byte;
            (void)snprintf(encoded + 2 + 3 * i, 4, round % 2 ? "%%%02x" : "%%%02X", byte);
        }
        parsed_query query;
        assert_true(query_parse(*state, encoded, &query));
        assert_string_equal(query.arguments[0].text, plain);
    }
}

static void arguments_come_from_the_body_and_the_query(void **state) {
    static const char *const cases[][3] = {
        {"", "7", SCALAR("first", 7)},
        {"b=2&timeout_ms=5", "1", SCALAR("first", 1) "," SCALAR("second", 2)},
        {"a=3&b=null", "", SCALAR("first", 3)},
        {"", "{\"y\":{\"data\":4}}", SCALAR("first", 4)},
        {"a=1", "{\"b\":{\"data\":4}}", SCALAR("first", 1) "," SCALAR("second", 4)},
        {"a=@p", "{\"p\":1,\"b\":2,\"unused\":3,\"a\":4}", SCALAR("first", 1) "," SCALAR("second", 2)},
        {"a=@b&b=%40a", "{\"a\":1,\"b\":2}", SCALAR("first", 2) "," SCALAR("second", 1)},
        {"a=@b", "{\"b\":2}", SCALAR("first", 2)},
        {"a=@p&b=@p", "{\"p\":5}", SCALAR("first", 5) "," SCALAR("second", 5)},
        {"a=1&b=@", "6", SCALAR("first", 1) "," SCALAR("second", 6)},
        {"a=@p&b=1", "{\"p\":3,\"b\":2}", SCALAR("first", 3) "," SCALAR("second", 1)},
        {"b=2&results=second", "1", SCALAR("second", 2)},
        {"b=2&results=second,first", "1", SCALAR("second", 2) "," SCALAR("first", 1)},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_replies(*state, pair_request(cases[i][0], cases[i][1]), cases[i][2]);
    }
    assert_replies(*state, text_request("identity", "", "1"), SCALAR("x", 1));
    assert_replies(*state, text_request("identity", "", "{\"y\":{\"data\":1}}"), SCALAR("y", 1));
    assert_replies(*state, text_request("identity", "z=@p", "{\"p\":1,\"q\":2}"), SCALAR("z", 1));
    assert_replies(*state, text_request("identity", "results=q", "{\"p\":1,\"q\":2}"), SCALAR("q", 2));
}

static void bad_arguments_are_named(void **state) {
    static const char *const cases[][3] = {
        {"b=%4", "1", "bad escape \"%4\""},
        {"b=%zz", "1", "bad escape \"%zz\""},
        {"b=1%00", "1", "%00"},
        {"b", "1", "\"b\" in the query is not of the form name=value"},
        {"=1", "1", "name=value"},
        {"format=npy&format=npy", "1", "format more than once"},
        {"timeout_ms=1&timeout_ms=2", "1", "timeout_ms more than once"},
        {"results=first,first", "1", "\"first\" more than once"},
        {"results=third", "not even JSON", "unknown result \"third\"; the op returns first, second"},
        {"results=", "1", "unknown result \"\""},
        {"results=second", "1", "no result \"second\"; this call returns first"},
        {"a=2", "1", "repeated argument \"a\""},
        {"b=1&b=2,3", "1", "repeated argument \"b\""},
        {"c=2", "1", "unknown argument \"c\""},
        {"", "{\"y\":4}", "unknown argument \"y\""},
        {"", "", "missing argument \"a\""},
        {"a=@r", "{\"p\":1,\"q\":2}", "a=@r names no tensor of the body, which holds p, q"},
        {"a=@r", "", "which holds nothing"},
        {"", "{\"a\":1,\"format\":\"npy\"}", "put it in the query, as in ?format=npy"},
        {"", "{\"a\":1,\"results\":\"first\"}", "as in ?results=a,b"},
        {"", "{\"a\":1,\"results\":[\"first\"]}", "as in ?results=a,b"},
        {"", "{\"a\":1,\"timeout_ms\":9}", "as in ?timeout_ms=500"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_refused(*state, pair_request(cases[i][0], cases[i][1]), TD_INVALID_ARGUMENT, cases[i][2]);
    }
}

static void the_reply_format_is_negotiated(void **state) {
    static const struct {
        const char *body_query, *query, *accept, *expected;
    } cases[] = {
        {"format=json", "", "*/*", JSON},
        {"format=npy", "", "text/html, application/*", NPY},
        {"format=npz", "", "", NPZ},
        {"format=raw", "", NULL, RAW},
        {"format=npy", "b=1", NULL, NPZ},
        {"format=raw", "b=1", NULL, SAFETENSORS},
        {"format=npy", "format=RAW", JSON, RAW},
        {"format=npy", "", "Application/JSON; charset=utf-8", JSON},
        {"format=npy", "", JSON ";q=0", NPY},
        {"format=npy", "", JSON "-seq", NPY},
        {"format=npy", "", RAW "," JSON, RAW},
        {"format=json", "", JSON ";q=0.25 , " NPZ " ; v=1; Q=0.3," NPY ";q=0.299,*/*;q=0.2", NPZ},
        {"format=json", "", JSON ";q=0.999," NPY ";q=1.0", NPY},
        {"format=npy", "b=1", NPY "," JSON ";q=0.1", JSON},
        {"format=npy", "b=1", NPY ", */*;q=0.8", NPZ},
        {"format=json", "b=1", NPY ", application/*;q=0.1", JSON},
        {"format=json", "", NPY ", */*;q=0.8", NPY},
        {"format=json", "", NPY ";q=0.5, */*", JSON},
        {"format=npy", "", "*/*, text/plain, " JSON, JSON},
        {"format=npy", "", NPY ";q=0", NPZ},
        {"format=npy", "", "*/*, " NPY ";q=0, " NPZ ";q=0", SAFETENSORS},
        {"format=npy", "", "application/*;q=0, " JSON ";q=0.1, */*", JSON},
        {"format=npy", "", "text/html", NPY},
        {"format=npy", "", "text/html, *; q=.2, */*; q=.2", NPY},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        call_request source = text_request("identity", cases[i].body_query, "[1,2]");
        reply body = successful_call(*state, &source);
        call_request request = pair_request(cases[i].query, "");
        pipe_reply(*state, &body, &request);
        request.headers[HEADER_ACCEPT] = cases[i].accept;
        assert_string_equal(successful_call(*state, &request).media_type, cases[i].expected);
    }
}

static void a_format_that_cannot_serve_names_one_that_can(void **state) {
    const char *brain = "{\"dtype\":\"bfloat16\",\"data\":1}";
    assert_refused(*state, pair_request("format=xml", "1"), TD_NOT_ACCEPTABLE,
                   "one of safetensors, npy, npz, json, mtx, raw, scipy");
    assert_refused(*state, pair_request("format=npy&b=1", "1"), TD_NOT_ACCEPTABLE, "format=npz");
    assert_refused(*state, pair_request("format=npz", brain), TD_NOT_ACCEPTABLE, "format=safetensors");
    call_request request = pair_request("b=1", "\x80\x3F");
    request.headers[HEADER_TENSOR_DTYPE] = "bfloat16";
    request.headers[HEADER_TENSOR_SHAPE] = "1";
    assert_string_equal(successful_call(*state, &request).media_type, SAFETENSORS);
    request.headers[HEADER_ACCEPT] = RAW;
    assert_refused(*state, request, TD_NOT_ACCEPTABLE,
                   "raw holds one tensor, and the results are first, second");
    request.headers[HEADER_ACCEPT] = RAW ", */*;q=0";
    assert_refused(*state, request, TD_NOT_ACCEPTABLE, "raw holds one tensor");
    request.headers[HEADER_ACCEPT] = "application/*;q=0";
    assert_refused(*state, request, TD_NOT_ACCEPTABLE, "Accept excludes, with q=0, every format");
}

static void unreadable_bodies_are_told_apart(void **state) {
    assert_refused(*state, pair_request("", "GIF89a\1\1\1\1"), TD_UNSUPPORTED_FORMAT, "npy, npz, json");
    assert_refused(*state, pair_request("", "'{a:1}'"), TD_MALFORMED_BODY, "");
    call_request request = pair_request("", "1");
    request.headers[HEADER_CONTENT_ENCODING] = "Identity";
    assert_replies(*state, request, SCALAR("first", 1));
    request.headers[HEADER_CONTENT_ENCODING] = "br";
    assert_refused(*state, request, TD_UNSUPPORTED_FORMAT, "\"br\"");
}

static void only_the_reply_stays_allocated(void **state) {
    static const char *const queries[] = {"", "results=first", "results=second&format=npy"};
    const char *body = "{\"a\":{\"shape\":[1],\"data\":[1]},\"b\":[]}";
    for (size_t i = 0; i < TD_COUNT(queries); i++) {
        call_request request = pair_request(queries[i], body);
        td_scope_discard(*state, 0);
        reply out = successful_call(*state, &request);
        td_release(*state, td_buffer_of(out.parts));
        assert_int_equal(test_host_of(*state)->used, 0);
    }
}

static void names_must_be_utf8(void **state) {
    assert_replies(*state, text_request("identity", "%C3%A9=1", ""), SCALAR("\xC3\xA9", 1));
    assert_refused(*state, text_request("identity", "", "{\"caf\xE9\":1,\"caf\xE8\":2}"), TD_INVALID_ARGUMENT,
                   "not UTF-8 at its byte 3 (0xE9)");
    td_context *context = *state;
    context->error = (td_error){0};
    assert_refused(context, text_request("identity", "format=npz&%C3%A9%C3=1", ""), TD_INVALID_ARGUMENT,
                   "not UTF-8 at its byte 2 (0xC3)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(the_query_is_percent_decoded),
        context_test(any_bytes_survive_percent_encoding),
        context_test(arguments_come_from_the_body_and_the_query),
        context_test(bad_arguments_are_named),
        context_test(names_must_be_utf8),
        context_test(the_reply_format_is_negotiated),
        context_test(a_format_that_cannot_serve_names_one_that_can),
        context_test(unreadable_bodies_are_told_apart),
        context_test(only_the_reply_stays_allocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
