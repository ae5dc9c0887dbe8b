#include "server/settings/table.h"
#include "server/version.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

// What the last load gave, and the file that write_file fills.
static settings loaded;
static char *output, *errors;
static char path[] = "/tmp/tensord-settings-XXXXXX";

static void forget(void) {
    settings_free(&loaded);
    free(output);
    free(errors);
}

static settings_action load(char **flags, char **variables) {
    char *argv[64] = {"tensord"};
    int argc = 1;
    for (; flags && *flags; flags++) {
        argv[argc++] = *flags;
    }
    forget();
    capture out = capture_begin(STDOUT_FILENO);
    capture err = capture_begin(STDERR_FILENO);
    settings_action action = settings_load(&loaded, argc, argv, variables);
    errors = capture_end(err);
    output = capture_end(out);
    return action;
}

static void assert_serves(char **flags, char **variables) {
    settings_action action = load(flags, variables);
    assert_string_equal(errors, "");
    assert_int_equal(action, SETTINGS_SERVE);
}

static void assert_refused(char **flags, char **variables, const char *message) {
    assert_int_equal(load(flags, variables), SETTINGS_EXIT_USAGE);
    assert_contains(errors, message);
    assert_string_equal(output, "");
}

static char **write_file(const char *text) {
    static char *flags[] = {"--config", path, NULL};
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return flags;
}

static void defaults_are_the_documented_ones(void **state) {
    (void)state;
    assert_serves(NULL, NULL);
    assert_string_equal(loaded.host, "127.0.0.1");
    assert_int_equal(loaded.port, 8000);
    assert_in_range(loaded.workers, 1, sysconf(_SC_NPROCESSORS_ONLN));
    assert_in_range(loaded.max_memory, 1 << 20, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2);
    assert_true(loaded.max_queue == 1024 && loaded.max_body == 1 << 30 && loaded.max_connections == 4096);
    assert_true(loaded.job_timeout_ms == 60000 && loaded.idle_timeout_ms == 60000);
    assert_true(loaded.drain_timeout_ms == 25000 && loaded.drain_delay_ms == 0);
    assert_false(loaded.token_file || loaded.tls_cert || loaded.cors_origin || loaded.pipelines);
    assert_true(loaded.simd == SIMD_AUTO && loaded.log_level == LOG_LEVEL_INFO);
    assert_int_equal(loaded.log_format, LOG_FORMAT_TEXT);
}

static void flags_beat_variables_which_beat_the_file(void **state) {
    (void)state;
    write_file("\xEF\xBB\xBF{\"port\": 1,\r\n \"workers\": \"1\", \"max_body\": 5e9, \"tls_key\": null}\r\n");
    assert_serves(WORDS("--port=3", "--config", path), WORDS("TENSORD_PORT=2", "TENSORD_WORKERS=2"));
    assert_true(loaded.port == 3 && loaded.workers == 2 && loaded.max_body == 5000000000);

    assert_serves(NULL, WORDS("TENSORD_CONFIG=config/tensord.json"));
    assert_int_equal(loaded.log_format, LOG_FORMAT_JSON);
    assert_serves(WORDS("--config", path), WORDS("TENSORD_CONFIG=config/tensord.json"));
    assert_int_equal(loaded.log_format, LOG_FORMAT_TEXT);
}

static void sizes_and_times_take_units(void **state) {
    (void)state;
    static const struct {
        char *flag;
        const uint64_t *field;
        uint64_t value;
    } cases[] = {
        {"--max-body=17", &loaded.max_body, 17},
        {"--max-body=3K", &loaded.max_body, 3072},
        {"--max-body=2Mi", &loaded.max_body, 2 << 20},
        {"--max-body=2 mb", &loaded.max_body, 2 << 20},
        {"--max-body=8GiB", &loaded.max_body, 8ULL << 30},
        {"--max-body=1.5G", &loaded.max_body, 3 << 29},
        {"--max-body=0.1K", &loaded.max_body, 102},
        {"--job-timeout=0", &loaded.job_timeout_ms, 0},
        {"--job-timeout=250ms", &loaded.job_timeout_ms, 250},
        {"--job-timeout=0.05s", &loaded.job_timeout_ms, 50},
        {"--job-timeout=2m", &loaded.job_timeout_ms, 120000},
        {"--port=010", &loaded.port, 10},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_serves(WORDS(cases[i].flag), NULL);
        assert_int_equal(*cases[i].field, cases[i].value);
    }
}

static void wrong_flags_are_named(void **state) {
    (void)state;
    static char *const cases[][2] = {
        {"--workers=0", "--workers must be from 1 to 256, not 0"},
        {"--workers=257", "from 1 to 256"},
        {"--port=-1", "--port must be a whole number, not \"-1\""},
        {"--port=80.5", "a whole number"},
        {"--port=8K", "a whole number"},
        {"--port=", "a whole number"},
        {"--port=18446744073709551617", "from 0 to 65535"},
        {"--max-body=17179869185G", "from 1 to 1024T"},
        {"--max-body=1X", "a size such as"},
        {"--max-body=1.5", "a size such as"},
        {"--max-memory=256", "from 1M to"},
        {"--job-timeout=30", "with its unit"},
        {"--job-timeout=0.5ms", "with its unit"},
        {"--simd=on", "one of auto|off, not \"on\""},
        {"--host=localhost:80", "no scheme or port"},
        {"--host=[", "no scheme or port"},
        {"--cors-origin=https://a.example/", "final slash"},
        {"--cors-origin=https://a\r\nX: y", "one origin"},
        {"--token-file=", "--token-file is empty"},
        {"--tls-key=k", "tls_key is set but tls_cert is not"},
        {"--tls-cert=c", "tls_cert is set but tls_key is not"},
        {"--max_body=1", "unknown flag \"--max_body\"; did you mean --max-body?"},
        {"serve", "unknown argument \"serve\"; tensord --help"},
        {"--port", "--port needs a value"},
        {"--help=1", "takes no value"},
        {"--config=/nonexistent/t.json", "/nonexistent/t.json: No such file"},
        {"--config=/", "Is a directory"},
        {"--config=/dev/zero", "too large"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_refused(WORDS(cases[i][0]), NULL, cases[i][1]);
    }
    assert_refused(WORDS("--token-file", "--port", "1"), NULL, "--token-file needs a value");
    assert_refused(WORDS("--config=a", "--config=b"), NULL, "given twice");
}

static void file_errors_give_the_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"pipelines\": \"a:\\\"port\\\":\\\\\",\n\n\"port\": 70000}", "line 3: \"port\" must be from 0"},
        {"{\n\"prot\": 1}", "line 2: \"prot\" is not a setting; did you mean port?"},
        {"{\"port\": 1,\n\"port\": 2}", "line 2, column 6: not valid JSON: duplicate"},
        {"{\"port\": 1,\n}", "line 2"},
        {"{\"port\": [1]}", "a number or a string"},
        {"{\"host\": 1}", "must be a string"},
        {"{\"simd\": false}", "one of auto|off"},
        {"[]", "must hold an object"},
        {"", "not valid JSON"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_refused(write_file(cases[i][0]), NULL, cases[i][1]);
        assert_contains(errors, path);
    }
}

static void odd_variables_warn_or_pass(void **state) {
    (void)state;
    assert_serves(NULL, WORDS("TENSORD_PORT=tcp://10.0.0.1:80", "TENSORD_SERVICE_HOST=10.0.0.1",
                              "TENSORD_SERVICE_PORT=80", "TENSORD_SERVICE_PORT_HTTP=80",
                              "TENSORD_PORT_80_TCP_PROTO=tcp", "TENSORD_EDGE_PORT=tcp://10.0.0.2:80",
                              "PORT=1", "TENSORD_WORKER=2", "TENSORD_TOKEN_FILE="));
    assert_int_equal(loaded.port, 8000);
    assert_int_equal(loaded.warning_count, 2);
    assert_contains(loaded.warnings[0],
                    "TENSORD_WORKER, which is not a setting; did you mean TENSORD_WORKERS?");
    assert_contains(loaded.warnings[1], "TENSORD_TOKEN_FILE, which is empty");
    assert_refused(NULL, WORDS("TENSORD_MAX_BODY=big"), "TENSORD_MAX_BODY must be a size");
    assert_refused(NULL, WORDS("TENSORD_TOKEN_FILE=/a_PORT=tcp://b", "TENSORD_PORT=x_PORT_1_=2"),
                   "TENSORD_PORT");
}

static void printed_config_reads_back(void **state) {
    (void)state;
    assert_int_equal(
        load(WORDS("--print-config", "--host=[::1]", "--max-body=1025", "--drain-delay=1.5s",
                   "--tls-cert=a \"é\".pem", "--tls-key=k", "--log-level=WARN", "--cors-origin=*"),
             NULL),
        SETTINGS_EXIT_OK);
    assert_serves(write_file(output), NULL);
    assert_string_equal(loaded.host, "::1");
    assert_string_equal(loaded.tls_cert, "a \"é\".pem");
    assert_string_equal(loaded.cors_origin, "*");
    assert_true(loaded.max_body == 1025 && loaded.drain_delay_ms == 1500 && loaded.job_timeout_ms == 60000);
    assert_true(loaded.log_level == LOG_LEVEL_WARN && !loaded.token_file);
}

static void switches_choose_the_action(void **state) {
    (void)state;
    assert_int_equal(load(WORDS("--version"), WORDS("TENSORD_PORT=x")), SETTINGS_EXIT_OK);
    assert_string_equal(output, "tensord " TENSORD_VERSION "\n");
    assert_int_equal(load(WORDS("--health-check"), WORDS("TENSORD_PORT=9")), SETTINGS_HEALTH_CHECK);
    assert_int_equal(loaded.port, 9);
}

static void help_and_manual_give_every_setting(void **state) {
    (void)state;
    static char manual[32768];
    FILE *file = fopen("docs/settings.md", "r");
    assert_non_null(file);
    assert_in_range(fread(manual, 1, sizeof manual - 1, file), 1, sizeof manual - 2);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(load(WORDS("--help"), NULL), SETTINGS_EXIT_OK);
    for (const setting *row = setting_table; row->name; row++) {
        char cells[128];
        (void)snprintf(cells, sizeof cells, row->fallback ? "| `%s` | `%s` |" : "| `%s` | %s", row->name,
                       row->fallback ? row->fallback : "");
        assert_contains(manual, cells);
        assert_contains(output, setting_spell(row->name, SETTING_AS_FLAG).text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_the_documented_ones),
        cmocka_unit_test(flags_beat_variables_which_beat_the_file),
        cmocka_unit_test(sizes_and_times_take_units),
        cmocka_unit_test(wrong_flags_are_named),
        cmocka_unit_test(file_errors_give_the_line),
        cmocka_unit_test(odd_variables_warn_or_pass),
        cmocka_unit_test(printed_config_reads_back),
        cmocka_unit_test(switches_choose_the_action),
        cmocka_unit_test(help_and_manual_give_every_setting),
    };
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    forget();
    unlink(path);
    return failures;
}
