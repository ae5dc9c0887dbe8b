#include "tests/unit/support/support.h"

#include <string.h>

#define TASKS 40
#define SCRATCH 5000

typedef struct {
    size_t sums[TASKS];
    // Tasks from this one on fail, each third.
    size_t first_bad;
    td_context *to_cancel;
} trial;

static bool add_up_scratch(td_context *own, void *argument, size_t index) {
    trial *run = argument;
    uint8_t *scratch = td_allocate(own, SCRATCH / 2, 1);
    if (!scratch || !(scratch = td_resize(own, scratch, SCRATCH, 1))) {
        return false;
    }
    memset(scratch, (int)index, SCRATCH);
    for (size_t at = 0; at < SCRATCH; at++) {
        run->sums[index] += scratch[at];
    }
    return index < run->first_bad || (index - run->first_bad) % 3 || td_invalid(own, "task %zu.", index);
}

static void every_task_runs_once_and_keeps_nothing(void **state) {
    (void)state;
    for (size_t count = 0; count <= TASKS; count++) {
        td_context *context = test_context_new(false, 1 + (int)count % 4);
        trial run = {.first_bad = TASKS};
        assert_true(td_parallel_tasks(context, count, add_up_scratch, &run));
        for (size_t i = 0; i < TASKS; i++) {
            assert_int_equal(run.sums[i], i < count ? i * SCRATCH : 0);
        }
        assert_int_equal(test_host_of(context)->used, 0);
        test_context_free(context);
    }
}

static void the_lowest_failure_is_reported(void **state) {
    (void)state;
    for (int workers = 1; workers <= 4; workers++) {
        td_context *context = test_context_new(false, workers);
        assert_false(td_parallel_tasks(context, TASKS, add_up_scratch, &(trial){.first_bad = 7}));
        assert_error(context, TD_INVALID_ARGUMENT, "task 7.");
        assert_int_equal(test_host_of(context)->used, 0);
        test_context_free(context);
    }
}

static void a_refused_allocation_fails_with_the_hosts_code(void **state) {
    td_context *context = *state;
    test_host_of(context)->fail_at = test_host_of(context)->allocations + 9;
    assert_false(td_parallel_tasks(context, TASKS, add_up_scratch, &(trial){.first_bad = TASKS}));
    assert_int_equal(context->error.code, TD_OVERLOADED);
    assert_int_equal(test_host_of(context)->used, 0);
}

static bool cancel_the_job(td_context *own, void *argument, size_t index) {
    trial *run = argument;
    run->to_cancel->cancel = TD_DEADLINE_EXCEEDED;
    run->sums[index] = td_is_cancelled(own);
    return td_keep_going(own);
}

static void a_task_sees_the_jobs_cancel_flag(void **state) {
    (void)state;
    td_context *context = test_context_new(false, 1);
    trial run = {.to_cancel = context};
    assert_false(td_parallel_tasks(context, 2, cancel_the_job, &run));
    assert_int_equal(context->error.code, TD_DEADLINE_EXCEEDED);
    assert_int_equal(run.sums[0] + run.sums[1], 1);
    test_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_and_keeps_nothing),
        cmocka_unit_test(the_lowest_failure_is_reported),
        context_test(a_refused_allocation_fails_with_the_hosts_code),
        cmocka_unit_test(a_task_sees_the_jobs_cancel_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
