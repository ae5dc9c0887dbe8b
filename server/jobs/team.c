#include "server/jobs/team.h"

#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

// An op's passes follow each other within microseconds, and waking a thread takes longer than that.
#define SPIN_NS 50000

typedef struct team_task {
    TAILQ_ENTRY(team_task) link;
    size_t pieces;
    td_piece_fn *run;
    void *argument;
    atomic_size_t next;
    // Changed under the lock. The task lives on its caller's stack until this is 0.
    atomic_uint helpers;
} team_task;

typedef struct team_helper {
    SLIST_ENTRY(team_helper) link;
    team *crew;
    pthread_t thread;
    sem_t woken;
    // Where it may run again once it is awake, if its waker has narrowed that.
    cpu_set_t allowed;
    bool is_steered;
} team_helper;

// The first thread's mask is read each time, because a container's CPUs can change.
static bool find_other_cpus(const cpu_set_t *taken, cpu_set_t *allowed, cpu_set_t *others) {
    if (sched_getaffinity(getpid(), sizeof *allowed, allowed) != 0) {
        return false;
    }
    CPU_AND(others, allowed, taken);
    CPU_XOR(others, others, allowed);
    return CPU_COUNT(others) > 0;
}

// A kernel that spares idle CPUs wakes a thread on its waker's, and leaves it there for milliseconds. So that
// CPU is ruled out until the helper runs. A refusal costs only speed.
static bool steer_away(team_helper *helper) {
    cpu_set_t own, others;
    CPU_ZERO(&own);
    CPU_SET((size_t)sched_getcpu(), &own);
    return find_other_cpus(&own, &helper->allowed, &others) &&
           pthread_setaffinity_np(helper->thread, sizeof others, &others) == 0;
}

// Called with the lock held. NULL where all are awake.
static team_helper *take_sleeper(team *crew) {
    team_helper *helper = SLIST_FIRST(&crew->sleepers);
    if (helper) {
        SLIST_REMOVE_HEAD(&crew->sleepers, link);
    }
    return helper;
}

static bool wake_beside_caller(team *crew) {
    pthread_mutex_lock(&crew->lock);
    team_helper *helper = take_sleeper(crew);
    pthread_mutex_unlock(&crew->lock);
    if (helper) {
        helper->is_steered = steer_away(helper);
        sem_post(&helper->woken);
    }
    return helper != NULL;
}

// Called, and returns, with the lock held.
static void sleep_until_woken(team *crew, team_helper *self) {
    self->is_steered = false;
    SLIST_INSERT_HEAD(&crew->sleepers, self, link);
    pthread_mutex_unlock(&crew->lock);
    // Only a signal makes it fail.
    while (sem_wait(&self->woken) != 0) {
    }
    if (self->is_steered) {
        sched_setaffinity(0, sizeof self->allowed, &self->allowed);
    }
    pthread_mutex_lock(&crew->lock);
}

static bool run_next_piece(team_task *task) {
    size_t piece = atomic_fetch_add_explicit(&task->next, 1, memory_order_relaxed);
    if (piece < task->pieces) {
        task->run(task->argument, piece, piece + 1);
    }
    return piece < task->pieces;
}

static void spin_while_equal(const atomic_uint *watched, unsigned value) {
    uint64_t until = uv_hrtime() + SPIN_NS;
    while (*watched == value && uv_hrtime() < until) {
        sched_yield();
    }
}

static team_task *task_needing_help(team *crew) {
    team_task *task;
    TAILQ_FOREACH(task, &crew->tasks, link) {
        if (crew->busy < crew->cores && task->next < task->pieces) {
            return task;
        }
    }
    return NULL;
}

// Called, and returns, with the lock held.
static void help_with(team *crew, team_task *task) {
    task->helpers++;
    crew->busy++;
    pthread_mutex_unlock(&crew->lock);
    while (crew->busy <= crew->cores && run_next_piece(task)) {
    }
    pthread_mutex_lock(&crew->lock);
    crew->busy--;
    task->helpers--;
    pthread_cond_broadcast(&crew->helper_left);
}

static void *help(void *argument) {
    team_helper *self = argument;
    team *crew = self->crew;
    bool has_just_helped = false;
    pthread_mutex_lock(&crew->lock);
    while (!crew->stopping) {
        team_task *task = task_needing_help(crew);
        if (task) {
            help_with(crew, task);
        } else if (has_just_helped) {
            unsigned posted = crew->posted;
            pthread_mutex_unlock(&crew->lock);
            spin_while_equal(&crew->posted, posted);
            pthread_mutex_lock(&crew->lock);
        } else {
            sleep_until_woken(crew, self);
        }
        has_just_helped = task != NULL;
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static bool start_helper(team *crew, team_helper *helper) {
    helper->crew = crew;
    return sem_init(&helper->woken, 0, 0) == 0 && pthread_create(&helper->thread, NULL, help, helper) == 0;
}

bool team_start(team *crew, size_t cores) {
    *crew =
        (team){.lock = PTHREAD_MUTEX_INITIALIZER, .helper_left = PTHREAD_COND_INITIALIZER, .cores = cores};
    TAILQ_INIT(&crew->tasks);
    crew->helpers = calloc(cores, sizeof *crew->helpers);
    while (crew->helpers && crew->helper_count + 1 < cores &&
           start_helper(crew, &crew->helpers[crew->helper_count])) {
        crew->helper_count++;
    }
    return crew->helpers && crew->helper_count + 1 == cores;
}

void team_stop(team *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    for (team_helper *helper; (helper = take_sleeper(crew));) {
        sem_post(&helper->woken);
    }
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->helper_count; i++) {
        pthread_join(crew->helpers[i].thread, NULL);
        sem_destroy(&crew->helpers[i].woken);
    }
    free(crew->helpers);
}

// The CPU_ macros ignore a number that is out of range, as this is, and as is the -1 of a failed
// sched_getcpu.
#define NO_CPU SIZE_MAX

static _Thread_local size_t claimed_cpu = NO_CPU;

// `claimed` gets the other jobs' CPUs.
static bool claim_this_cpu(team *crew, cpu_set_t *claimed) {
    size_t cpu = (size_t)sched_getcpu();
    pthread_mutex_lock(&crew->lock);
    *claimed = crew->claimed;
    CPU_SET(cpu, &crew->claimed);
    pthread_mutex_unlock(&crew->lock);
    bool is_free = !CPU_ISSET(cpu, claimed);
    claimed_cpu = is_free ? cpu : NO_CPU;
    return is_free;
}

static bool move_off(const cpu_set_t *claimed) {
    cpu_set_t allowed, others;
    return find_other_cpus(claimed, &allowed, &others) && sched_setaffinity(0, sizeof others, &others) == 0 &&
           sched_setaffinity(0, sizeof allowed, &allowed) == 0;
}

// The same kernels wake a worker on a CPU where another job computes, so it moves on from there.
void team_enter(team *crew) {
    crew->busy++;
    cpu_set_t claimed;
    if (!claim_this_cpu(crew, &claimed) && move_off(&claimed)) {
        claim_this_cpu(crew, &claimed);
    }
}

void team_leave(team *crew) {
    pthread_mutex_lock(&crew->lock);
    CPU_CLR(claimed_cpu, &crew->claimed);
    crew->busy--;
    team_helper *helper = task_needing_help(crew) ? take_sleeper(crew) : NULL;
    pthread_mutex_unlock(&crew->lock);
    // It is not steered, since the caller's CPU is the one that has become free.
    if (helper) {
        sem_post(&helper->woken);
    }
}

static void post(team *crew, team_task *task) {
    pthread_mutex_lock(&crew->lock);
    TAILQ_INSERT_TAIL(&crew->tasks, task, link);
    pthread_mutex_unlock(&crew->lock);
    crew->posted++;
    size_t busy = crew->busy;
    size_t woken = 0;
    while (busy + woken < crew->cores && woken + 1 < task->pieces && wake_beside_caller(crew)) {
        woken++;
    }
}

static void withdraw(team *crew, team_task *task) {
    unsigned helpers = task->helpers;
    if (helpers > 0) {
        spin_while_equal(&task->helpers, helpers);
    }
    pthread_mutex_lock(&crew->lock);
    TAILQ_REMOVE(&crew->tasks, task, link);
    while (task->helpers > 0) {
        pthread_cond_wait(&crew->helper_left, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

void team_run(team *crew, size_t pieces, td_piece_fn *run, void *argument) {
    team_task task = {.pieces = pieces, .run = run, .argument = argument};
    post(crew, &task);
    while (run_next_piece(&task)) {
    }
    withdraw(crew, &task);
}
