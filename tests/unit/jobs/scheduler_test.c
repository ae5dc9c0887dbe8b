// The scheduler on a real loop and pool, with an op that the test holds back.
#include "server/jobs/scheduler.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static struct {
    uv_loop_t loop;
    settings config;
    scheduler jobs;
    struct job all[8];
    size_t count;
    atomic_bool gate_is_open;
} rig;

// Takes `mib` MiB one by one, which makes it a large job, and holds them until the gate opens.
static bool hold(td_context *context, const td_node *node, td_tensor *results) {
    bool is_large = node->arguments[1].integer > 0;
    for (int64_t i = 0; i < node->arguments[1].integer; i++) {
        if (!td_allocate(context, 1, MIB - TD_ALIGNMENT)) {
            return false;
        }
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
    .results = (const td_result[]){{.name = "y", .summary = ""}, {0}},
    .run = hold,
};

// The job's owner is its query.
static bool call_holder(struct job *job) {
    call_request request = text_request("identity", job->owner, "");
    request.op = &holder;
    request.body = job->body ? job->body : request.body;
    request.body_size = job->body_size;
    return call_run(&job->context, &request, &job->reply, &(call_times){0});
}

static void ignore(struct job *job) {
    (void)job;
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.config = (settings){.workers = 1,
                            .max_queue = 2,
                            .max_body = 32 * MIB,
                            .max_memory = 32 * MIB,
                            .job_timeout_ms = 60000,
                            .memory_wait_ms = 60000};
    return uv_loop_init(&rig.loop) != 0 ||
           !scheduler_start(&rig.jobs, &rig.loop, &rig.config, (job_events){ignore, ignore, ignore});
}

static void wait_until(const struct job *job, job_state state) {
    scheduler_dispatch(&rig.jobs);
    while (job->state != state && job->state != JOB_DONE) {
        uv_run(&rig.loop, UV_RUN_ONCE);
    }
    assert_int_equal(job->state, state);
}

static void wait_for(const struct job *job) {
    wait_until(job, JOB_DONE);
}

static int tear_down(void **state) {
    (void)state;
    scheduler_cancel_all(&rig.jobs, REFUSED_SHUTTING_DOWN);
    for (size_t i = 0; i < rig.count; i++) {
        wait_for(&rig.all[i]);
        scheduler_end(&rig.jobs, &rig.all[i]);
    }
    size_t leaked = rig.jobs.memory.used + rig.jobs.memory.promised;
    uv_close((uv_handle_t *)&rig.jobs.deadline_timer, NULL);
    uv_close((uv_handle_t *)&rig.jobs.admission_timer, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    scheduler_stop(&rig.jobs);
    return uv_loop_close(&rig.loop) != 0 || leaked != 0;
}

// Sends a 1 and then spaces, until the body has `size` bytes or the upload is stopped.
static struct job *upload(struct job *job, size_t size) {
    static char piece[1 << 14];
    memset(piece, ' ', sizeof piece);
    while (job->body_size < size && job->state == JOB_UPLOADING) {
        piece[0] = job->body_size == 0 ? '1' : ' ';
        if (!scheduler_upload(&rig.jobs, job, piece, TD_MIN(sizeof piece, size - job->body_size))) {
            assert_int_equal(job->state, JOB_UPLOAD_PAUSED);
        }
    }
    return job;
}

static struct job *announce(const char *query, size_t declared_size) {
    struct job *job = &rig.all[rig.count++];
    scheduler_begin(&rig.jobs, job);
    job->run = call_holder;
    job->owner = (void *)query;
    job->declared_size = declared_size;
    return job;
}

static struct job *begin(const char *query, size_t body_mib) {
    return upload(announce(query, body_mib * MIB + 1), body_mib * MIB + 1);
}

static struct job *submit(struct job *job) {
    scheduler_submit(&rig.jobs, job);
    scheduler_dispatch(&rig.jobs);
    return job;
}

static struct job *complete(struct job *job) {
    wait_until(job, JOB_UPLOADING);
    return submit(upload(job, job->declared_size));
}

static void assert_ends(const struct job *job, td_code code, const char *text) {
    wait_for(job);
    assert_int_equal(job->context.error.code, code);
    assert_non_null(strstr(job->context.error.message, text));
    assert_true(code == TD_OK || job->account.used == 0);
}

static void one_job_beyond_the_queue_is_refused_and_small_ones_pass(void **state) {
    (void)state;
    struct job *running = submit(begin("mib=2", 1));
    submit(begin("mib=2", 1));
    struct job *last = submit(begin("mib=2", 1));
    assert_ends(submit(begin("mib=2", 1)), TD_OVERLOADED, "max_queue is 2");
    assert_ends(submit(begin("mib=2", 0)), TD_OVERLOADED, "max_queue is 2");
    assert_ends(submit(begin("", 0)), TD_OK, "");
    assert_int_equal(running->state, JOB_RUNNING);
    rig.gate_is_open = true;
    assert_ends(last, TD_OK, "");
}

static void deadlines_stop_waiting_and_running_jobs(void **state) {
    (void)state;
    struct job *running = begin("mib=2", 1);
    struct job *waiting = begin("mib=2", 1);
    running->timeout_ms = 50;
    waiting->timeout_ms = 1;
    submit(running);
    assert_ends(submit(waiting), TD_DEADLINE_EXCEEDED, "1 ms");
    assert_ends(running, TD_DEADLINE_EXCEEDED, "50 ms");
}

static void a_small_body_can_be_a_large_job(void **state) {
    (void)state;
    rig.gate_is_open = true;
    struct job *job = submit(begin("mib=8", 0));
    assert_ends(job, TD_OK, "");
    assert_false(job->account.is_small);
    assert_ends(submit(begin("mib=33", 0)), TD_TOO_LARGE, "max_memory");
}

static void uploads_that_do_not_fit_wait_their_turn_and_modest_ones_pass(void **state) {
    (void)state;
    struct job *first = upload(announce("", 10 * MIB), MIB);
    struct job *second = begin("", 10);
    struct job *third = begin("", 2);
    assert_true(second->state == JOB_UPLOAD_PAUSED && third->state == JOB_UPLOAD_PAUSED);
    assert_int_equal(second->account.used + third->account.used, 0);
    assert_int_equal(upload(announce("", MIB / 2), MIB / 2)->body_size, MIB / 2);
    assert_ends(complete(first), TD_OK, "");
    assert_ends(complete(second), TD_OK, "");
    assert_ends(complete(third), TD_OK, "");
}

static void a_silent_upload_keeps_only_what_it_has_sent(void **state) {
    (void)state;
    for (size_t sent = 1; sent <= MIB; sent *= 1024) {
        struct job *silent = upload(announce("", 31 * MIB), sent);
        assert_ends(complete(begin("", 14)), TD_OK, "");
        assert_true(silent->state == JOB_UPLOADING && silent->account.used <= 2 * MIB);
        scheduler_end(&rig.jobs, silent);
    }
}

static void the_wait_for_memory_is_bounded(void **state) {
    (void)state;
    rig.config.memory_wait_ms = 20;
    struct job *holding = begin("", 20);
    assert_ends(begin("", 20), TD_OVERLOADED, "max_memory");
    assert_ends(submit(begin("mib=20", 0)), TD_OVERLOADED, "max_memory");
    assert_ends(submit(holding), TD_OK, "");
}

static void a_job_that_waits_for_memory_holds_up_no_modest_one(void **state) {
    (void)state;
    rig.gate_is_open = true;
    struct job *holding = begin("", 20);
    struct job *needy = submit(begin("mib=20", 0));
    wait_until(needy, JOB_SHORT_OF_MEMORY);
    assert_ends(complete(announce("", 100000)), TD_OK, "");
    assert_ends(submit(holding), TD_OK, "");
    assert_ends(needy, TD_OK, "");
}

static void a_job_that_can_never_fit_harms_no_upload(void **state) {
    (void)state;
    rig.gate_is_open = true;
    struct job *hopeless = begin("mib=40", 0);
    struct job *uploads[4];
    for (size_t i = 0; i < TD_COUNT(uploads); i++) {
        uploads[i] = upload(announce("", 3 * MIB), 2 * MIB);
    }
    wait_until(submit(hopeless), JOB_SHORT_OF_MEMORY);
    for (size_t i = 0; i < TD_COUNT(uploads); i++) {
        assert_ends(complete(uploads[i]), TD_OK, "");
    }
    assert_ends(hopeless, TD_TOO_LARGE, "max_memory");
}

static void of_jobs_that_block_each_other_the_older_finishes(void **state) {
    (void)state;
    rig.gate_is_open = true;
    struct job *older = begin("mib=22", 6);
    struct job *younger = begin("mib=22", 6);
    submit(younger);
    assert_ends(submit(older), TD_OK, "");
    assert_ends(younger, TD_OVERLOADED, "max_memory");
}

static void of_chunked_uploads_that_block_each_other_the_older_finishes(void **state) {
    (void)state;
    struct job *older = upload(announce("", 0), 7 * MIB);
    struct job *younger = upload(announce("", 0), 7 * MIB);
    while (older->body_size < 28 * MIB && older->state != JOB_DONE) {
        upload(younger, 28 * MIB);
        upload(older, TD_MIN(older->body_size + 4 * MIB, 28 * MIB));
        scheduler_dispatch(&rig.jobs);
        uv_run(&rig.loop, UV_RUN_NOWAIT);
    }
    assert_ends(submit(older), TD_OK, "");
    assert_ends(younger, TD_OVERLOADED, "max_memory");
}

static struct {
    size_t begun, dropped;
    bool is_refused;
} waits;

static bool begin_wait(struct job *job) {
    (void)job;
    waits.begun++;
    return !waits.is_refused;
}

static void drop_wait(struct job *job) {
    (void)job;
    waits.dropped++;
}

// Pauses once with a block of memory, and then runs the holder.
static bool pause_first(struct job *job) {
    job->wants_pause = !job->has_paused;
    return job->wants_pause ? td_allocate(&job->context, 1, 1000) && job_may_pause(job) : call_holder(job);
}

static struct job *submit_pausing(const char *query) {
    static const job_waiter waiter = {begin_wait, drop_wait, ignore};
    struct job *job = begin(query, 0);
    job->run = pause_first;
    job->waiter = &waiter;
    return submit(job);
}

static void paused_jobs_hold_no_worker_and_no_place_in_the_queue(void **state) {
    (void)state;
    waits.begun = waits.dropped = waits.is_refused = 0;
    rig.gate_is_open = true;
    for (size_t i = 0; i < 6; i++) {
        wait_until(submit_pausing("mib=2"), JOB_PAUSED);
    }
    assert_ends(submit(begin("", 0)), TD_OK, "");
    scheduler_cancel(&rig.jobs, &rig.all[5], REFUSED_DEADLINE);
    assert_ends(&rig.all[5], TD_DEADLINE_EXCEEDED, "deadline");
    for (size_t i = 0; i < 5; i++) {
        scheduler_resume(&rig.jobs, &rig.all[i], i * SMALL_BODY);
        assert_int_equal(rig.all[i].state, i == 0 || i == 2 ? JOB_RUNNING : JOB_RESUMING);
    }
    for (size_t i = 0; i < 5; i++) {
        assert_ends(&rig.all[i], TD_OK, "");
    }
    assert_int_equal(waits.begun, 6);
    assert_int_equal(waits.dropped, 1);
}

static void a_job_that_is_cancelled_on_its_way_to_a_pause_begins_no_wait(void **state) {
    (void)state;
    waits.begun = waits.dropped = waits.is_refused = 0;
    struct job *job = submit_pausing("");
    job->refusal = REFUSED_SHUTTING_DOWN; // As if the worker had just missed the cancel flag.
    assert_ends(job, TD_SHUTTING_DOWN, "shutting down");
    assert_int_equal(waits.begun, 0);
    waits.is_refused = true;
    assert_ends(submit_pausing(""), TD_OK, "");
    assert_int_equal(waits.dropped, 0);
}

static void room_is_kept_for_what_a_paused_job_receives(void **state) {
    (void)state;
    waits.begun = waits.dropped = waits.is_refused = 0;
    struct job *paused = submit_pausing("");
    wait_until(paused, JOB_PAUSED);
    account others = {.budget = &rig.jobs.memory};
    while (account_charge(&others, PAGES_UNIT, &(td_error){0})) {
    }
    struct job *late = submit_pausing("");
    wait_until(late, JOB_SHORT_OF_MEMORY);
    assert_int_equal(waits.begun, 1);
    assert_true(account_charge(&paused->account, 5 * MIB, &(td_error){0}));
    account_refund(&paused->account, 5 * MIB);
    account_refund(&others, others.used);
    wait_until(late, JOB_PAUSED);
}

static bool allocate_a_little(struct job *job) {
    return td_allocate(&job->context, 1, OWN_PAGES_FROM) != NULL;
}

static void a_small_job_that_has_paused_waits_for_memory(void **state) {
    (void)state;
    waits.begun = waits.dropped = waits.is_refused = 0;
    struct job *job = submit_pausing("");
    wait_until(job, JOB_PAUSED);
    account others = {.budget = &rig.jobs.memory, .is_small = true};
    while (account_charge(&others, PAGES_UNIT, &(td_error){0})) {
    }
    job->run = allocate_a_little;
    scheduler_resume(&rig.jobs, job, 0);
    wait_until(job, JOB_SHORT_OF_MEMORY);
    account_refund(&others, others.used);
    assert_ends(job, TD_OK, "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(one_job_beyond_the_queue_is_refused_and_small_ones_pass),
        TEST(deadlines_stop_waiting_and_running_jobs),
        TEST(a_small_body_can_be_a_large_job),
        TEST(uploads_that_do_not_fit_wait_their_turn_and_modest_ones_pass),
        TEST(a_silent_upload_keeps_only_what_it_has_sent),
        TEST(the_wait_for_memory_is_bounded),
        TEST(a_job_that_waits_for_memory_holds_up_no_modest_one),
        TEST(a_job_that_can_never_fit_harms_no_upload),
        TEST(of_jobs_that_block_each_other_the_older_finishes),
        TEST(of_chunked_uploads_that_block_each_other_the_older_finishes),
        TEST(paused_jobs_hold_no_worker_and_no_place_in_the_queue),
        TEST(a_job_that_is_cancelled_on_its_way_to_a_pause_begins_no_wait),
        TEST(room_is_kept_for_what_a_paused_job_receives),
        TEST(a_small_job_that_has_paused_waits_for_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
