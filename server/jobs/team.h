// The helper threads behind the parallel-for. libuv's workers cannot queue work, so these are separate.
// They join a job only while fewer threads are computing than there are cores.
#ifndef SERVER_JOBS_TEAM_H
#define SERVER_JOBS_TEAM_H

#include "tensord/context.h"

#include <pthread.h>
#include <sched.h>
#include <sys/queue.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t helper_left;
    TAILQ_HEAD(, team_task) tasks;
    struct team_helper *helpers;
    // The last to fall asleep is first, since its caches are the warmest.
    SLIST_HEAD(, team_helper) sleepers;
    size_t helper_count;
    size_t cores;
    // Jobs and helpers that are computing.
    atomic_size_t busy;
    // Where the jobs that are computing began.
    cpu_set_t claimed;
    // Counts the tasks posted, so that a helper can watch for the next without the lock.
    atomic_uint posted;
    bool stopping;
} team;

// Call team_stop whether or not it succeeds.
TD_CHECKED bool team_start(team *crew, size_t cores);
void team_stop(team *crew);

// Around a job that occupies a core.
void team_enter(team *crew);
void team_leave(team *crew);

// As td_host.parallel. The caller takes pieces too.
void team_run(team *crew, size_t pieces, td_piece_fn *run, void *argument);

#endif
