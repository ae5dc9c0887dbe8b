// Tasks side by side. A host serves one thread, so the tasks take turns at it.
#include "tensord/context.h"

#include <pthread.h>

typedef struct {
    td_context *context;
    td_task_fn *run;
    void *argument;
    // It guards the job's context and `error`.
    pthread_mutex_t lock;
    atomic_size_t first_failed;
    td_error error;
} task_set;

// The host reports in the job's context, and the task that asked must get the error.
static void *finish_turn(task_set *set, td_context *own, void *memory) {
    if (!memory) {
        td_error_set(&own->error, set->context->error.code, "%s", set->context->error.message);
        set->context->error.code = TD_OK;
    }
    pthread_mutex_unlock(&set->lock);
    return memory;
}

static void *allocate(td_context *own, size_t size) {
    task_set *set = own->host_data;
    pthread_mutex_lock(&set->lock);
    return finish_turn(set, own, set->context->host->allocate(set->context, size));
}

static void *resize(td_context *own, void *memory, size_t size, size_t new_size) {
    task_set *set = own->host_data;
    pthread_mutex_lock(&set->lock);
    return finish_turn(set, own, set->context->host->resize(set->context, memory, size, new_size));
}

static void release(td_context *own, void *memory, size_t size) {
    task_set *set = own->host_data;
    pthread_mutex_lock(&set->lock);
    set->context->host->release(set->context, memory, size);
    pthread_mutex_unlock(&set->lock);
}

static bool expect_work(td_context *own, size_t bytes) {
    task_set *set = own->host_data;
    pthread_mutex_lock(&set->lock);
    return finish_turn(set, own, td_expect_work(set->context, bytes) ? set : NULL) != NULL;
}

static bool run_in_place(td_context *own, size_t pieces, td_piece_fn *run, void *argument) {
    (void)own;
    run(argument, 0, pieces);
    return true;
}

static void keep_error(task_set *set, size_t index, const td_error *error) {
    pthread_mutex_lock(&set->lock);
    if (index < set->first_failed) {
        set->first_failed = index;
        set->error = *error;
    }
    pthread_mutex_unlock(&set->lock);
}

static void run_tasks(void *argument, size_t begin, size_t end) {
    static const td_host host = {allocate, resize, release, run_in_place, expect_work};
    task_set *set = argument;
    const td_context *context = set->context;
    for (size_t index = begin; index < end && index < set->first_failed; index++) {
        td_context own = {.host = &host,
                          .host_data = set,
                          .simd = context->simd,
                          .owner = context->owner ? context->owner : context,
                          .max_pixel_bytes = context->max_pixel_bytes};
        if (!set->run(&own, set->argument, index)) {
            keep_error(set, index, &own.error);
        }
        td_scope_discard(&own, 0);
    }
}

static bool run_alone(td_context *context, td_task_fn *run, void *argument) {
    td_scope scope = td_scope_open(context);
    bool done = run(context, argument, 0);
    td_scope_discard(context, scope);
    return done;
}

bool td_parallel_tasks(td_context *context, size_t count, td_task_fn *run, void *argument) {
    if (count == 1) {
        return run_alone(context, run, argument);
    }
    task_set set = {context, run, argument, PTHREAD_MUTEX_INITIALIZER, count, {0}};
    return td_parallel(context, count, 1, run_tasks, &set) &&
           (set.first_failed == count || td_fail(context, set.error.code, "%s", set.error.message));
}
