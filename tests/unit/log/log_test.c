#include "server/log/log.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/support.h"

#include <fcntl.h>
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THREADS 4
#define LINES_EACH 2000
// Their lines exceed the log's buffers and a pipe together.
#define FLOOD_LINES 3000

static const log_request_fields sample = {"a1",           "POST", "/v1/ops/x", 400,    "invalid_argument",
                                          "x is \"bad\"", 12,     34,          1005000};

static capture begin(log_level level, log_format format) {
    capture caught = capture_begin(STDERR_FILENO);
    assert_true(log_start(level, format));
    return caught;
}

static char *end(capture caught) {
    log_stop();
    return capture_end(caught);
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (size_t length = strlen(part); *text; text++) {
        count += *text == *part && strncmp(text, part, length) == 0;
    }
    return count;
}

static void levels_filter_all_but_the_listening_line(void **state) {
    (void)state;
    capture caught = begin(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    log_always("listening on http://%s:%d", "[::1]", 80);
    log_message(LOG_LEVEL_WARN, "hidden");
    log_request(&sample);
    log_request(&(log_request_fields){.status = 500});
    char *text = end(caught);
    assert_contains(text, "listening on http://[::1]:80\n2");
    assert_int_equal(text[0], 'l');
    assert_contains(text, "Z error request status=500 bytes_in=0 bytes_out=0 duration_ms=0.000\n");
    assert_int_equal(occurrences(text, "\n"), 2);
    free(text);
}

static void text_lines_hold_every_field_and_no_control(void **state) {
    (void)state;
    capture caught = begin(LOG_LEVEL_DEBUG, LOG_FORMAT_TEXT);
    log_request(&sample);
    log_request(&(log_request_fields){.path = "/a status=200"});
    log_message(LOG_LEVEL_WARN, "\"é\"\n\x1b[2J\x7f\xc2\x9b\xe2\x80\xa8");
    char *text = end(caught);
    assert_contains(text,
                    "Z info request request_id=a1 method=POST path=/v1/ops/x status=400 bytes_in=12 "
                    "bytes_out=34 duration_ms=1.005 code=invalid_argument error=\"x is \\\"bad\\\"\"\n");
    assert_contains(text, " path=\"/a status=200\" status=0 ");
    assert_contains(text, "[2J\\u007f\\u009b\\u2028\n");
    assert_contains(text, "Z warn \"é\"\\");
    assert_null(strchr(text, '\x1b'));
    assert_int_equal(occurrences(text, "\n"), 3);
    free(text);
}

static void info_has_an_errors_text_only_from_500_up(void **state) {
    (void)state;
    capture caught = begin(LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    log_request(&(log_request_fields){.status = 400, .code = "a", .error = "private"});
    log_request(&(log_request_fields){.status = 499, .code = "b", .error = "private"});
    log_request(&(log_request_fields){.status = 500, .code = "c", .error = "bug"});
    log_request(&(log_request_fields){.status = 503, .code = "d", .error = "busy"});
    char *text = end(caught);
    assert_contains(text, " code=a\n");
    assert_contains(text, " code=b\n");
    assert_contains(text, " code=c error=bug\n");
    assert_contains(text, " code=d error=busy\n");
    free(text);
}

static void any_bytes_give_one_json_object(void **state) {
    (void)state;
    test_random random = {7};
    for (int round = 0; round < 200; round++) {
        char noise[3000] = "";
        for (int64_t i = random_between(&random, 1, sizeof noise - 1); i-- > 0;) {
            noise[i] = (char)random_between(&random, 1, round % 2 ? 255 : 31);
        }
        capture caught = begin(LOG_LEVEL_DEBUG, LOG_FORMAT_JSON);
        log_request(&(log_request_fields){noise, noise, noise, 404, noise, noise, UINT32_MAX, 2, 1500000});
        char *text = end(caught);
        json_t *line = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
        assert_int_equal(json_object_size(line), 12);
        assert_int_equal(json_integer_value(json_object_get(line, "bytes_in")), UINT32_MAX);
        assert_true(json_real_value(json_object_get(line, "duration_ms")) == 1.5);
        assert_int_equal(occurrences(text, "\n"), 1);
        json_decref(line);
        free(text);
    }
}

static void long_texts_are_cut_between_characters(void **state) {
    (void)state;
    capture caught = begin(LOG_LEVEL_INFO, LOG_FORMAT_JSON);
    log_message(LOG_LEVEL_INFO, "%1023s€%5000s", "a", "b");
    char *text = end(caught);
    assert_contains(text, " a€...\"}\n");
    free(text);
}

static void *log_numbered_lines(void *thread) {
    for (int i = 0; i < LINES_EACH; i++) {
        log_always("%d %d", *(int *)thread, i);
    }
    return NULL;
}

static void threads_lose_and_reorder_nothing(void **state) {
    (void)state;
    capture caught = begin(LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, log_numbered_lines, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    char *text = end(caught);
    long next[THREADS] = {0};
    for (char *at = text; *at; at++) {
        long thread = strtol(at, &at, 10);
        assert_in_range(thread, 0, THREADS - 1);
        assert_int_equal(strtol(at, &at, 10), next[thread]++);
    }
    assert_int_equal(occurrences(text, "\n"), THREADS * LINES_EACH);
    free(text);
}

static void *read_to_end(void *descriptor) {
    FILE *file = fdopen(*(int *)descriptor, "r");
    char *text = NULL;
    size_t room = 0;
    ssize_t size = getdelim(&text, &room, '\0', file);
    return fclose(file) == 0 && size > 0 ? text : NULL;
}

static void stall_then_read(int flags) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(fcntl(ends[1], F_SETFL, flags), 0);
    uint64_t before = log_dropped();
    capture caught = capture_into(STDERR_FILENO, ends[1]);
    assert_true(log_start(LOG_LEVEL_INFO, LOG_FORMAT_TEXT));
    for (int i = 0; i < FLOOD_LINES; i++) {
        log_always("%1000s", "flood");
    }
    // Nothing reads yet, so this returns only by giving up.
    log_stop();
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, read_to_end, &ends[0]), 0);
    log_stop();
    capture_restore(caught);
    void *text = NULL;
    pthread_join(reader, &text);

    uint64_t dropped = log_dropped() - before;
    assert_in_range(dropped, 1, FLOOD_LINES - 1);
    assert_int_equal(occurrences(text, "flood\n") + dropped, FLOOD_LINES);
    uint64_t told = 0;
    for (char *at = text; (at = strstr(at, "dropped ")) != NULL;) {
        told += strtoull(at + strlen("dropped "), &at, 10);
    }
    assert_int_equal(told, dropped);
    free(text);
}

static void a_stalled_reader_costs_only_counted_lines(void **state) {
    (void)state;
    stall_then_read(0);
    stall_then_read(O_NONBLOCK);
}

static void a_reader_that_left_raises_no_signal(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    capture caught = capture_into(STDERR_FILENO, ends[1]);
    assert_true(log_start(LOG_LEVEL_INFO, LOG_FORMAT_TEXT));
    log_request(&sample);
    log_request(&sample);
    log_stop();
    capture_restore(caught);

    caught = begin(LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    log_always("back");
    char *text = end(caught);
    assert_contains(text, "warn dropped 2 log lines");
    free(text);
}

static void a_closed_descriptor_is_kept_from_other_files(void **state) {
    (void)state;
    capture caught = capture_begin(STDERR_FILENO);
    close(STDERR_FILENO);
    bool started = log_start(LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    bool occupied = fcntl(STDERR_FILENO, F_GETFD) >= 0;
    log_stop();
    capture_restore(caught);
    assert_true(started && occupied);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_filter_all_but_the_listening_line),
        cmocka_unit_test(text_lines_hold_every_field_and_no_control),
        cmocka_unit_test(info_has_an_errors_text_only_from_500_up),
        cmocka_unit_test(any_bytes_give_one_json_object),
        cmocka_unit_test(long_texts_are_cut_between_characters),
        cmocka_unit_test(threads_lose_and_reorder_nothing),
        cmocka_unit_test(a_stalled_reader_costs_only_counted_lines),
        cmocka_unit_test(a_reader_that_left_raises_no_signal),
        cmocka_unit_test(a_closed_descriptor_is_kept_from_other_files),
    };
    // A log that blocks its caller must fail the test, not hang it.
    alarm(120);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
