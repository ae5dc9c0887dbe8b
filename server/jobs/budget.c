#include "server/jobs/budget.h"

#include "tensord/context.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

// Smaller blocks come from malloc.
#define MAPPED_FROM ((size_t)128 << 10)
#define MAX_SMALL_SLICE ((size_t)32 << 20)
#define KEEP_NS 2000000000U

void budget_init(budget *memory, size_t limit) {
    *memory = (budget){.limit = limit,
                       .small_slice = TD_MIN(limit / 16, MAX_SMALL_SLICE),
                       .cache.lock = PTHREAD_MUTEX_INITIALIZER};
}

void budget_destroy(budget *memory) {
    page_cache_trim(&memory->cache, 0, 0);
}

size_t budget_free_bytes(const budget *memory) {
    return memory->limit - memory->used;
}

void budget_give_back(budget *memory) {
    uint64_t now = uv_hrtime();
    page_cache_trim(&memory->cache, SIZE_MAX, now - TD_MIN(now, KEEP_NS));
}

static size_t footprint(size_t size) {
    if (size < MAPPED_FROM) {
        return size + TD_ALIGNMENT;
    }
    return td_piece_count(size, PAGES_UNIT) * PAGES_UNIT;
}

static bool try_charge(account *owner, size_t bytes) {
    budget *memory = owner->budget;
    size_t used = atomic_load_explicit(&memory->used, memory_order_relaxed);
    do {
        // A large job that is all but alone may have the slice too, or it could never run.
        bool may_use_slice = owner->is_small || used - owner->used <= memory->small_slice;
        if (used + bytes > memory->limit - (may_use_slice ? 0 : memory->small_slice)) {
            return false;
        }
    } while (!atomic_compare_exchange_weak(&memory->used, &used, used + bytes));
    owner->used += bytes;
    return true;
}

static bool charge(account *owner, size_t bytes, td_error *error) {
    size_t limit = owner->budget->limit;
    if (bytes > limit - owner->used) {
        td_error_set(error, TD_TOO_LARGE, "the job needs at least %zu bytes, but max_memory is %zu",
                     owner->used + bytes, limit);
        return false;
    }
    if (!try_charge(owner, bytes)) {
        owner->wanted = owner->used + bytes;
        td_error_set(error, TD_OVERLOADED,
                     "other jobs hold the memory for this one's %zu bytes (max_memory is %zu); try again",
                     owner->wanted, limit);
        return false;
    }
    return true;
}

static void refund(account *owner, size_t bytes) {
    owner->used -= bytes;
    owner->budget->used -= bytes;
}

// Kept pages give way to what has just been charged.
static void make_way(budget *memory) {
    size_t room = budget_free_bytes(memory);
    if (memory->cache.bytes > room) {
        page_cache_trim(&memory->cache, room, 0);
    }
}

static void *settle(account *owner, void *memory, size_t bytes, td_error *error) {
    if (!memory) {
        refund(owner, bytes);
        td_error_set(error, TD_OVERLOADED, "the system refused %zu bytes, within max_memory; try again",
                     bytes);
    }
    return memory;
}

// malloc is several times faster than aligned_alloc. The byte before the block gives the way back.
static void *heap_allocate(size_t size) {
    unsigned char *start = malloc(size + TD_ALIGNMENT);
    if (!start) {
        return NULL;
    }
    size_t lead = TD_ALIGNMENT - (uintptr_t)start % TD_ALIGNMENT;
    start[lead - 1] = (unsigned char)lead;
    return start + lead;
}

void *account_allocate(account *owner, size_t size, td_error *error) {
    size_t bytes = footprint(size);
    if (!charge(owner, bytes, error)) {
        return NULL;
    }
    void *memory = size < MAPPED_FROM ? NULL : page_cache_take(&owner->budget->cache, bytes);
    make_way(owner->budget);
    if (!memory) {
        memory = size < MAPPED_FROM ? heap_allocate(size) : pages_map(bytes);
    }
    return settle(owner, memory, bytes, error);
}

void *account_take_spare(account *owner, size_t size) {
    budget *memory = owner->budget;
    size_t bytes = footprint(size);
    if (size < MAPPED_FROM || memory->used + bytes > memory->limit / 2 || !try_charge(owner, bytes)) {
        return NULL;
    }
    void *pages = page_cache_take(&memory->cache, bytes);
    if (!pages) {
        refund(owner, bytes);
    }
    return pages;
}

static void *resize_pages(account *owner, void *memory, size_t bytes, size_t new_bytes, td_error *error) {
    if (new_bytes <= bytes) {
        pages_resize(memory, bytes, new_bytes);
        refund(owner, bytes - new_bytes);
        return memory;
    }
    if (!charge(owner, new_bytes - bytes, error)) {
        return NULL;
    }
    make_way(owner->budget);
    return settle(owner, pages_resize(memory, bytes, new_bytes), new_bytes - bytes, error);
}

void *account_resize(account *owner, void *memory, size_t size, size_t new_size, td_error *error) {
    if (size >= MAPPED_FROM && new_size >= MAPPED_FROM) {
        return resize_pages(owner, memory, footprint(size), footprint(new_size), error);
    }
    void *moved = account_allocate(owner, new_size, error);
    if (moved && memory) {
        memcpy(moved, memory, TD_MIN(size, new_size));
        account_release(owner, memory, size);
    }
    return moved;
}

void account_release(account *owner, void *memory, size_t size) {
    if (size < MAPPED_FROM) {
        unsigned char *block = memory;
        free(block - block[-1]);
    } else {
        page_cache_keep(&owner->budget->cache, memory, footprint(size));
    }
    refund(owner, footprint(size));
}
