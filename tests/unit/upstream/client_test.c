// How the client reads its base URL. It opens no connection.
#include "server/upstream/client.h"
#include "tests/unit/support/support.h"

static void the_host_is_written_as_a_certificate_has_it(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"http://model.example:8001/base/", "model.example"},
        {"http://model.example.:8001", "model.example"},
        {"http://localhost", "localhost"},
        {"http://127.0.0.1", "127.0.0.1"},
        {"http://[::1]:8001", "::1"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        uv_loop_t loop;
        assert_int_equal(uv_loop_init(&loop), 0);
        const settings config = {.upstream = (char *)cases[i][0]};
        upstream *client = upstream_start(&loop, &config, &(td_error){0});
        assert_non_null(client);
        assert_string_equal(client->host, cases[i][1]);
        upstream_stop(client);
        uv_run(&loop, UV_RUN_DEFAULT);
        assert_int_equal(uv_loop_close(&loop), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_host_is_written_as_a_certificate_has_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
