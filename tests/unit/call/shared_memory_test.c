// Regions and their lifetimes, what is copied, and what fails.
#include "server/call/inference/shared.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/regions.h"
#include "tests/unit/support/support.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIDE 512
#define BYTES ((size_t)SIDE * SIDE * 4)
#define SPAN(offset)                                                                                         \
    "{\"shared_memory_region\":\"r\",\"shared_memory_byte_size\":1048576,\"shared_memory_offset\":" offset "}"
#define INPUT                                                                                                \
    "\"inputs\":[{\"name\":\"x\",\"datatype\":\"INT32\",\"shape\":[512,512],\"parameters\":" SPAN("0") "}]"
#define TO(name, offset) "{" INPUT ",\"outputs\":[{\"name\":\"" name "\",\"parameters\":" SPAN(offset) "}]}"

static int32_t numbers[SIDE * SIDE];

static int counting_region(td_context *context) {
    int file = region_file(context, "r", 3 * BYTES);
    for (int i = 0; i < SIDE * SIDE; i++) {
        numbers[i] = i;
    }
    assert_int_equal(pwrite(file, numbers, BYTES, 0), BYTES);
    return file;
}

static void results_are_right_wherever_they_go(void **state) {
    static const struct {
        const char *op, *body;
        off_t offset;
        size_t copies;
    } cases[] = {
        {"transpose", TO("y", "1048576"), 1048576, 0},
        {"transpose", TO("y", "1048577"), 1048577, 1},
        {"transpose", TO("y", "0"), 0, 1},
        {"transpose", TO("y", "64"), 64, 1},
        {"identity", TO("x", "1048576"), 1048576, 0},
        {"identity", TO("x", "64"), 64, 1},
        {"abs", TO("y", "1048576"), 1048576, 2},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        int file = counting_region(*state);
        td_context *job = test_context_new(true, 3);
        assert_true(call_with_regions(job, td_op_find(cases[i].op), cases[i].body, &(reply){0}));
        assert_int_equal(test_host_of(job)->peak / BYTES, cases[i].copies);
        assert_int_equal(pread(file, numbers, BYTES, cases[i].offset), BYTES);
        bool transposes = strcmp(cases[i].op, "transpose") == 0;
        for (int at = 0; at < SIDE * SIDE; at++) {
            assert_int_equal(numbers[at], transposes ? at % SIDE * SIDE + at / SIDE : at);
        }
        test_context_free(job);
        close(file);
    }
}

static void no_reply_is_sent_from_a_region(void **state) {
    int file = counting_region(*state);
    reply out;
    assert_true(call_with_regions(*state, td_op_find("identity"),
                                  "{" INPUT ",\"parameters\":{\"binary_data_output\":true}}", &out));
    regions_unregister(NULL);
    assert_memory_equal(reply_as_text(*state, &out) + out.size - BYTES, numbers, BYTES);
    close(file);
}

static void a_shrunk_region_fails_the_call(void **state) {
    static const char *const ops[] = {"transpose", "abs"};
    for (size_t i = 0; i < 2 * TD_COUNT(ops); i++) {
        int file = counting_region(*state);
        assert_int_equal(ftruncate(file, (off_t)(i / 2 * BYTES)), 0);
        td_context *job = test_context_new(true, 4);
        assert_false(call_with_regions(job, td_op_find(ops[i % 2]), TO("y", "1048576"), &(reply){0}));
        assert_error(job, TD_INVALID_ARGUMENT, "\"r\" has lost its pages");
        test_context_free(job);
        close(file);
    }
}

static void another_bus_error_stays_fatal(void **state) {
    int file = counting_region(*state);
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGBUS, SIG_DFL);
        mapping_guard_start();
        alarm(20);
        const volatile char *beyond = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 4 * BYTES);
        _exit(*beyond);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
    close(file);
}

static void a_held_region_outlasts_its_name(void **state) {
    close(counting_region(*state));
    region_holds old = {0}, new = {0};
    const shared_region *first = regions_hold(*state, &old, "r");
    close(region_file(*state, "r", 8));
    assert_ptr_equal(regions_hold(*state, &old, "r"), first);
    assert_memory_equal(first->data, numbers, BYTES);
    assert_int_equal(regions_hold(*state, &new, "r")->range.size, 8);
    void *pages = first->data;
    regions_let_go(&old);
    assert_int_equal(msync(pages, 1, MS_ASYNC), -1);
    regions_let_go(&new);
}

static void any_allocation_may_fail(void **state) {
    char key[64], body[128];
    (void)snprintf(key, sizeof key, TEST_KEY_PREFIX "%d", getpid());
    int size = snprintf(body, sizeof body, "{\"key\":\"\\%s\",\"offset\":1,\"byte_size\":7}", key);
    int file = shm_open(key, O_RDWR | O_CREAT, 0600);
    assert_int_equal(ftruncate(file, 8), 0);
    close(file);
    close(counting_region(*state));
    bool done = false;
    for (size_t number = 1; !done; number++) {
        td_context *job = test_context_new(true, 1);
        test_host_of(job)->fail_at = number;
        done = shared_register(job, "other", (const uint8_t *)body, (size_t)size) &&
               call_with_regions(job, td_op_find("identity"), TO("x", "64"), &(reply){0});
        assert_int_equal(job->error.code, done ? TD_OK : TD_OVERLOADED);
        assert_true(!done || test_host_of(job)->allocations < number);
        regions_unregister("other");
        test_context_free(job);
    }
    shm_unlink(key);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(results_are_right_wherever_they_go), context_test(no_reply_is_sent_from_a_region),
        context_test(a_shrunk_region_fails_the_call),     context_test(another_bus_error_stays_fatal),
        context_test(a_held_region_outlasts_its_name),    context_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, regions_set_up, regions_tear_down);
}
