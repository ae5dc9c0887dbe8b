#include "tests/unit/support/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORKERS 8

static void *allocate(td_context *context, size_t size) {
    test_host *host = context->host_data;
    if (size > host->limit - TD_MIN(host->used, host->limit)) {
        td_error_set(&context->error, TD_TOO_LARGE, "%zu bytes do not fit in max_memory (%zu)", size,
                     host->limit);
        return NULL;
    }
    void *memory = NULL;
    if (++host->allocations == host->fail_at || posix_memalign(&memory, TD_ALIGNMENT, size) != 0) {
        td_error_set(&context->error, TD_OVERLOADED, "allocation %zu failed", host->allocations);
        return NULL;
    }
    host->used += size;
    host->peak = TD_MAX(host->peak, host->used);
    return memset(memory, 0xA5, size);
}

static void release(td_context *context, void *memory, size_t size) {
    test_host_of(context)->used -= size;
    free(memory);
}

// It always moves, so that a stale pointer shows. As in the daemon, only the growth is charged.
static void *resize(td_context *context, void *memory, size_t size, size_t new_size) {
    test_host_of(context)->used -= size;
    void *moved = allocate(context, new_size);
    if (!moved) {
        test_host_of(context)->used += size;
        return NULL;
    }
    memcpy(moved, memory, TD_MIN(size, new_size));
    free(memory);
    return moved;
}

typedef struct {
    size_t pieces;
    td_piece_fn *run;
    void *argument;
    atomic_size_t taken;
} shared_work;

// From the last piece to the first, so that code which relies on their order fails even on one thread.
static void *take_pieces(void *argument) {
    shared_work *work = argument;
    for (size_t taken = work->taken++; taken < work->pieces; taken = work->taken++) {
        work->run(work->argument, work->pieces - 1 - taken, work->pieces - taken);
    }
    return NULL;
}

static bool parallel(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    shared_work work = {pieces, run, argument, 0};
    pthread_t threads[MAX_WORKERS];
    int wanted = TD_MIN(test_host_of(context)->workers, MAX_WORKERS) - 1;
    int started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, take_pieces, &work) == 0) {
        started++;
    }
    take_pieces(&work);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
    return true;
}

td_context *test_context_new(bool simd, int workers) {
    static const td_host functions = {allocate, resize, release, parallel, NULL};
    td_context *context = calloc(1, sizeof *context);
    test_host *host = calloc(1, sizeof *host);
    if (!context || !host) {
        abort();
    }
    host->workers = workers;
    host->limit = (size_t)1 << 30;
    context->host = &functions;
    context->host_data = host;
    context->simd = simd && td_simd_available();
    return context;
}

test_host *test_host_of(td_context *context) {
    return context->host_data;
}

void test_context_free(td_context *context) {
    td_scope_discard(context, 0);
    free(context->host_data);
    free(context);
}
