// The scheduler on a real loop and pool, with an op that the test holds back.
#include "server/jobs/scheduler.h"
#include "tests/unit/support/support.h"

#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static struct {
    uv_loop_t loop;
    settings config;
    scheduler jobs;
    job all[8];
    size_t count;
    atomic_bool gate_is_open;
} rig;

// Takes `mib` MiB, which makes it a large job, and holds them until the gate opens.
static bool hold(td_context *context, const td_argument *arguments, td_tensor *results) {
    bool is_large = arguments[1].integer > 0;
    if (!td_allocate(context, (size_t)arguments[1].integer, MIB)) {
        return false;
    }
    while (is_large && !rig.gate_is_open) {
        if (!td_keep_going(context)) {
            return false;
        }
        usleep(200);
    }
    return td_tensor_from(context, TD_BOOL, 0, NULL, &(uint8_t){1}, results);
}

static const td_op holder = {
    .name = "hold",
    .parameters = (const td_parameter[]){{.name = "x", .optional = true},
                                         {.name = "mib", .kind = TD_INTEGER, .fallback = "0"},
                                         {0}},
    .results = (const td_result[]){{"y", ""}, {0}},
    .run = hold,
};

static void ignore(job *work) {
    (void)work;
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.config = (settings){
        .workers = 1, .max_queue = 2, .max_body = 32 * MIB, .max_memory = 32 * MIB, .job_timeout_ms = 60000};
    return uv_loop_init(&rig.loop) != 0 ||
           !scheduler_start(&rig.jobs, &rig.loop, &rig.config, (job_events){ignore, ignore});
}

static void wait_for(const job *work) {
    while (work->state != JOB_DONE) {
        uv_run(&rig.loop, UV_RUN_ONCE);
    }
}

static int tear_down(void **state) {
    (void)state;
    scheduler_cancel_all(&rig.jobs, REFUSED_SHUTTING_DOWN);
    for (size_t i = 0; i < rig.count; i++) {
        wait_for(&rig.all[i]);
        scheduler_end(&rig.jobs, &rig.all[i]);
    }
    size_t leaked = rig.jobs.memory.used;
    uv_close((uv_handle_t *)&rig.jobs.deadline_timer, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    scheduler_stop(&rig.jobs);
    return uv_loop_close(&rig.loop) != 0 || leaked != 0;
}

static void upload(job *work, size_t mib) {
    static char spaces[1 << 16];
    memset(spaces, ' ', sizeof spaces);
    for (size_t sent = 0; sent < mib * MIB && work->state == JOB_UPLOADING; sent += sizeof spaces) {
        scheduler_upload(&rig.jobs, work, spaces, sizeof spaces);
    }
}

static job *begin(const char *query, size_t body_mib) {
    job *work = &rig.all[rig.count++];
    scheduler_begin(&rig.jobs, work);
    work->call.op = &holder;
    work->call.query = query;
    scheduler_upload(&rig.jobs, work, "1", 1);
    upload(work, body_mib);
    return work;
}

static job *submit(job *work) {
    scheduler_submit(&rig.jobs, work);
    scheduler_dispatch(&rig.jobs);
    return work;
}

static void assert_ends(const job *work, td_code code, const char *text) {
    wait_for(work);
    assert_int_equal(work->context.error.code, code);
    assert_non_null(strstr(work->context.error.message, text));
    assert_true(code == TD_OK || work->account.used == 0);
}

static void one_job_beyond_the_queue_is_refused_and_small_ones_pass(void **state) {
    (void)state;
    job *running = submit(begin("mib=2", 1));
    submit(begin("mib=2", 1));
    job *last = submit(begin("mib=2", 1));
    assert_ends(submit(begin("mib=2", 1)), TD_OVERLOADED, "max_queue is 2");
    assert_ends(submit(begin("mib=2", 0)), TD_OVERLOADED, "max_queue is 2");
    assert_ends(submit(begin("", 0)), TD_OK, "");
    assert_int_equal(running->state, JOB_RUNNING);
    rig.gate_is_open = true;
    assert_ends(last, TD_OK, "");
}

static void deadlines_stop_waiting_and_running_jobs(void **state) {
    (void)state;
    job *running = begin("mib=2", 1);
    job *waiting = begin("mib=2", 1);
    running->timeout_ms = 50;
    waiting->timeout_ms = 1;
    submit(running);
    assert_ends(submit(waiting), TD_DEADLINE_EXCEEDED, "1 ms");
    assert_ends(running, TD_DEADLINE_EXCEEDED, "50 ms");
}

static void a_small_body_can_be_a_large_job(void **state) {
    (void)state;
    rig.gate_is_open = true;
    job *work = submit(begin("mib=8", 0));
    assert_ends(work, TD_OK, "");
    assert_false(work->account.is_small);
    assert_ends(submit(begin("mib=33", 0)), TD_TOO_LARGE, "max_memory");
}

static void the_oldest_upload_wins(void **state) {
    (void)state;
    job *oldest = begin("", 9);
    job *middle = begin("", 9);
    job *youngest = begin("", 9);
    upload(oldest, 9);
    assert_ends(youngest, TD_OVERLOADED, "an earlier job");
    upload(middle, 9);
    assert_ends(middle, TD_OVERLOADED, "max_memory");
    assert_ends(submit(oldest), TD_OK, "");
}

static void uploads_give_way_to_the_only_running_job(void **state) {
    (void)state;
    rig.gate_is_open = true;
    job *needy = begin("mib=16", 4);
    job *spared = begin("", 6);
    job *shed = begin("", 16);
    assert_ends(submit(needy), TD_OK, "");
    assert_ends(shed, TD_OVERLOADED, "an earlier job");
    assert_ends(submit(spared), TD_OK, "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(one_job_beyond_the_queue_is_refused_and_small_ones_pass),
        TEST(deadlines_stop_waiting_and_running_jobs),
        TEST(a_small_body_can_be_a_large_job),
        TEST(the_oldest_upload_wins),
        TEST(uploads_give_way_to_the_only_running_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
