// Contexts whose memory lasts beyond any request: one for each pipeline and each file of constants.
#ifndef SERVER_CATALOGUE_ARENA_H
#define SERVER_CATALOGUE_ARENA_H

#include "server/jobs/budget.h"
#include "server/jobs/team.h"

// One thread at a time loads with a pool. Any thread may close an arena or cancel.
typedef struct {
    budget *memory;
    team *crew;
    bool simd;
    // How long an allocation waits for jobs to free memory.
    uint64_t memory_wait_ms;
    const td_host *host;

    pthread_mutex_t lock;
    LIST_HEAD(, arena) arenas;
    uint64_t load_number;
    bool is_cancelled;
} arena_pool;

void arena_pool_init(arena_pool *pool, budget *memory, team *crew, bool simd, uint64_t memory_wait_ms);

// The arenas that are opened from now on must fit together beside what the budget has reserved.
void arena_pool_begin_load(arena_pool *pool);

// Stops the work in every arena, now and later.
void arena_pool_cancel(arena_pool *pool);

// Its first `free_bytes` of small blocks are not charged to the budget. NULL with the error set.
TD_CHECKED td_context *arena_open(arena_pool *pool, size_t free_bytes, td_error *error);

// Frees all that it holds. NULL is fine.
void arena_close(td_context *context);

// What it has charged to the budget.
size_t arena_bytes(const td_context *context);

// Sleeps, unless the work is cancelled first.
TD_CHECKED bool arena_sleep(td_context *context, uint64_t ms);

#endif
