#include "server/catalogue/arena.h"

#include <stdlib.h>
#include <uv.h>

#define NAP_MS 10

typedef struct arena {
    td_context context;
    account account;
    arena_pool *pool;
    uint64_t load_number;
    LIST_ENTRY(arena) link;
    char free_memory[];
} arena;

bool arena_sleep(td_context *context, uint64_t ms) {
    for (uint64_t slept = 0; slept < ms && td_keep_going(context); slept += NAP_MS) {
        uv_sleep(NAP_MS);
    }
    return td_keep_going(context);
}

static size_t bytes_of_this_load(arena_pool *pool) {
    size_t bytes = 0;
    const arena *each;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH(each, &pool->arenas, link) {
        bytes += each->load_number == pool->load_number ? each->account.used : 0;
    }
    pthread_mutex_unlock(&pool->lock);
    return bytes;
}

// The small jobs' slice stays free, or a folder could leave the daemon unable to answer anything.
static bool can_ever_fit(arena *self, size_t more_bytes) {
    const budget *memory = self->pool->memory;
    size_t loaded = bytes_of_this_load(self->pool);
    size_t served = memory->reserved;
    size_t most = memory->limit - memory->small_slice;
    if (more_bytes + loaded + served <= most) {
        return true;
    }
    td_error *error = &self->context.error;
    td_error_set(
        error, TD_TOO_LARGE,
        "it needs %zu bytes beside the %zu loaded so far, but a folder may hold %zu (max_memory is %zu)",
        more_bytes, loaded, most, memory->limit);
    if (served > 0) {
        td_error_append(error, ", and the version being served holds %zu until the reload ends", served);
    }
    return false;
}

// Unlike a job, a load can wait in mid-allocation, because no job ever waits for it to finish.
static void *resize(td_context *context, void *memory, size_t size, size_t new_size) {
    arena *self = context->host_data;
    size_t growth = new_size - TD_MIN(size, new_size);
    if (growth >= OWN_PAGES_FROM && !can_ever_fit(self, growth)) {
        return NULL;
    }
    for (uint64_t waited_ms = 0;; waited_ms += NAP_MS) {
        td_error refusal = {0};
        void *block = account_resize(&self->account, memory, size, new_size, &refusal);
        if (block || !can_ever_fit(self, growth + PAGES_UNIT)) {
            return block;
        }
        if (refusal.code == TD_TOO_LARGE || waited_ms >= self->pool->memory_wait_ms) {
            td_error_set(&context->error, refusal.code, "%s", refusal.message);
            return NULL;
        }
        if (!arena_sleep(context, NAP_MS)) {
            return NULL;
        }
    }
}

static void *allocate(td_context *context, size_t size) {
    return resize(context, NULL, 0, size);
}

static void release(td_context *context, void *memory, size_t size) {
    arena *self = context->host_data;
    account_release(&self->account, memory, size);
}

static bool parallel(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    const arena *self = context->host_data;
    team_run(self->pool->crew, pieces, run, argument);
    return true;
}

void arena_pool_init(arena_pool *pool, budget *memory, team *crew, bool simd, uint64_t memory_wait_ms) {
    static const td_host host = {allocate, resize, release, parallel, NULL};
    *pool = (arena_pool){memory, crew, simd, memory_wait_ms, &host, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void arena_pool_begin_load(arena_pool *pool) {
    pool->load_number++;
}

void arena_pool_cancel(arena_pool *pool) {
    arena *each;
    pthread_mutex_lock(&pool->lock);
    pool->is_cancelled = true;
    LIST_FOREACH(each, &pool->arenas, link) {
        each->context.cancel = TD_SHUTTING_DOWN;
    }
    pthread_mutex_unlock(&pool->lock);
}

td_context *arena_open(arena_pool *pool, size_t free_bytes, td_error *error) {
    arena *self = malloc(sizeof *self + free_bytes);
    if (!self) {
        td_error_set(error, TD_OVERLOADED, "the system has no memory to load it with");
        return NULL;
    }
    *self = (arena){.context = {.host = pool->host, .host_data = self, .simd = pool->simd},
                    .account.budget = pool->memory,
                    .pool = pool,
                    .load_number = pool->load_number};
    if (free_bytes > 0) {
        account_borrow(&self->account, self->free_memory, free_bytes);
    }
    pthread_mutex_lock(&pool->lock);
    self->context.cancel = pool->is_cancelled ? TD_SHUTTING_DOWN : TD_OK;
    LIST_INSERT_HEAD(&pool->arenas, self, link);
    pthread_mutex_unlock(&pool->lock);
    return &self->context;
}

void arena_close(td_context *context) {
    if (!context) {
        return;
    }
    arena *self = context->host_data;
    pthread_mutex_lock(&self->pool->lock);
    LIST_REMOVE(self, link);
    pthread_mutex_unlock(&self->pool->lock);
    td_scope_discard(context, 0);
    free(self);
}

size_t arena_bytes(const td_context *context) {
    const arena *self = context->host_data;
    return self->account.used;
}
