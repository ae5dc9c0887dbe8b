#include "server/jobs/team.h"
#include "tests/unit/support/support.h"

#include <sched.h>

#define PIECES 50
#define ROUNDS 200

typedef struct {
    team *crew;
    unsigned visits[PIECES];
} caller;

static void visit(void *argument, size_t begin, size_t end) {
    ((caller *)argument)->visits[begin] += (unsigned)(end - begin);
}

static void *run_rounds(void *argument) {
    caller *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        team_enter(self->crew);
        team_run(self->crew, PIECES, visit, self);
        team_leave(self->crew);
    }
    return NULL;
}

static void jobs_side_by_side_get_each_piece_once(void **state) {
    (void)state;
    for (size_t cores = 1; cores <= 4; cores++) {
        team crew;
        assert_true(team_start(&crew, cores));
        caller callers[2] = {{.crew = &crew}, {.crew = &crew}};
        pthread_t other;
        assert_int_equal(pthread_create(&other, NULL, run_rounds, &callers[0]), 0);
        run_rounds(&callers[1]);
        pthread_join(other, NULL);
        team_stop(&crew);
        for (size_t piece = 0; piece < PIECES; piece++) {
            assert_int_equal(callers[0].visits[piece], ROUNDS);
            assert_int_equal(callers[1].visits[piece], ROUNDS);
        }
    }
}

// Neither piece returns until both have begun, so the test hangs unless a helper joins.
static void meet(void *argument, size_t begin, size_t end) {
    (void)begin, (void)end;
    atomic_int *arrived = argument;
    for (++*arrived; *arrived < 2;) {
        sched_yield();
    }
}

static void an_idle_core_helps(void **state) {
    (void)state;
    team crew;
    atomic_int arrived = 0;
    assert_true(team_start(&crew, 2));
    team_enter(&crew);
    team_run(&crew, 2, meet, &arrived);
    team_leave(&crew);
    team_stop(&crew);
    assert_int_equal(arrived, 2);
}

typedef struct {
    atomic_int arrived;
    cpu_set_t allowed[2];
} meeting;

static void meet_and_note_cpus(void *argument, size_t begin, size_t end) {
    meeting *both = argument;
    meet(&both->arrived, begin, end);
    sched_getaffinity(0, sizeof both->allowed[begin], &both->allowed[begin]);
}

static void wait_for_a_sleeper(team *crew) {
    for (bool is_asleep = false; !is_asleep; sched_yield()) {
        pthread_mutex_lock(&crew->lock);
        is_asleep = !SLIST_EMPTY(&crew->sleepers);
        pthread_mutex_unlock(&crew->lock);
    }
}

static void a_woken_helper_may_use_every_cpu_again(void **state) {
    (void)state;
    team crew;
    meeting both = {0};
    assert_true(team_start(&crew, 2));
    wait_for_a_sleeper(&crew);
    team_enter(&crew);
    team_run(&crew, 2, meet_and_note_cpus, &both);
    team_leave(&crew);
    team_stop(&crew);
    assert_true(CPU_COUNT(&both.allowed[0]) > 0);
    assert_true(CPU_EQUAL(&both.allowed[0], &both.allowed[1]));
}

typedef struct {
    team crew;
    cpu_set_t at_start, in_job;
} second_job;

static void *enter_from_the_claimed_cpu(void *argument) {
    second_job *job = argument;
    sched_setaffinity(0, sizeof job->at_start, &job->at_start);
    team_enter(&job->crew);
    sched_getaffinity(0, sizeof job->in_job, &job->in_job);
    team_leave(&job->crew);
    return NULL;
}

// The second job is tied to the first one's CPU, so it has the whole mask only if it was moved and let go.
static void a_job_leaves_the_cpu_of_another_and_stays_unpinned(void **state) {
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    second_job second;
    assert_true(team_start(&second.crew, 2));
    team_enter(&second.crew);
    second.at_start = second.crew.claimed;
    assert_int_equal(CPU_COUNT(&second.at_start), 1);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, enter_from_the_claimed_cpu, &second), 0);
    pthread_join(thread, NULL);
    team_leave(&second.crew);
    team_stop(&second.crew);
    assert_true(CPU_EQUAL(&second.in_job, &allowed));
    assert_int_equal(CPU_COUNT(&second.crew.claimed), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(jobs_side_by_side_get_each_piece_once),
                                       cmocka_unit_test(an_idle_core_helps),
                                       cmocka_unit_test(a_job_leaves_the_cpu_of_another_and_stays_unpinned),
                                       cmocka_unit_test(a_woken_helper_may_use_every_cpu_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
