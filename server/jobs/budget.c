#include "server/jobs/budget.h"

#include <string.h>
#include <uv.h>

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

bool budget_fits(const budget *memory, size_t bytes, size_t others) {
    // A large job that is all but alone may have the slice too, or it could never run.
    bool is_alone = others <= memory->reserved + memory->small_slice;
    return bytes + others + (is_alone ? 0 : memory->small_slice) <= memory->limit;
}

bool account_fits_as_large(const account *owner) {
    const budget *memory = owner->budget;
    return budget_fits(memory, owner->used, memory->used - owner->used + memory->headroom);
}

void budget_give_back(budget *memory) {
    uint64_t now = uv_hrtime();
    page_cache_trim(&memory->cache, SIZE_MAX, now - TD_MIN(now, KEEP_NS));
}

void account_borrow(account *owner, char *memory, size_t size) {
    size_t lead = -(uintptr_t)memory % TD_ALIGNMENT;
    heap_add(&owner->small_blocks, (heap_chunk){memory + lead, (size - lead) / TD_ALIGNMENT * TD_ALIGNMENT},
             true);
}

void account_promise(account *owner, size_t bytes) {
    if (bytes != owner->promised) {
        owner->budget->promised += bytes - owner->promised;
        owner->promised = bytes;
    }
}

static bool try_charge(account *owner, size_t bytes) {
    budget *memory = owner->budget;
    size_t used = atomic_load_explicit(&memory->used, memory_order_relaxed);
    do {
        if (owner->is_small || owner->is_paused
                ? used + bytes > memory->limit
                : !budget_fits(memory, owner->used + bytes, used - owner->used + memory->headroom)) {
            return false;
        }
    } while (!atomic_compare_exchange_weak(&memory->used, &used, used + bytes));
    owner->used += bytes;
    account_promise(owner, owner->promised - TD_MIN(owner->promised, bytes));
    return true;
}

static bool charge(account *owner, size_t bytes, td_error *error) {
    size_t limit = owner->budget->limit;
    size_t room = budget_room(owner->budget);
    if (bytes > room - TD_MIN(room, owner->used)) {
        td_error_set(error, TD_TOO_LARGE, "the job needs at least %zu bytes, but max_memory is %zu",
                     owner->used + bytes, limit);
        if (room < limit) {
            td_error_append(error, ", of which constants hold %zu", limit - room);
        }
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

// Kept pages give way to what has just been charged.
static void make_way(budget *memory) {
    size_t room = memory->limit - memory->used;
    if (memory->cache.bytes > room) {
        page_cache_trim(&memory->cache, room, 0);
    }
}

bool account_charge(account *owner, size_t bytes, td_error *error) {
    if (!charge(owner, bytes, error)) {
        return false;
    }
    make_way(owner->budget);
    return true;
}

void account_refund(account *owner, size_t bytes) {
    owner->used -= bytes;
    owner->budget->used -= bytes;
}

static void *refund_if_refused(account *owner, void *memory, size_t bytes, td_error *error) {
    if (!memory) {
        account_refund(owner, bytes);
        td_error_set(error, TD_OVERLOADED, "the system refused %zu bytes, within max_memory; try again",
                     bytes);
    }
    return memory;
}

static size_t in_pages(size_t size) {
    return td_piece_count(size, PAGES_UNIT) * PAGES_UNIT;
}

static void *take_pages(account *owner, size_t bytes, td_error *error) {
    if (!charge(owner, bytes, error)) {
        return NULL;
    }
    void *kept = page_cache_take(&owner->budget->cache, bytes);
    make_way(owner->budget);
    return refund_if_refused(owner, kept ? kept : pages_map(bytes), bytes, error);
}

static void release_pages(account *owner, void *start, size_t bytes) {
    page_cache_keep(&owner->budget->cache, start, bytes);
    account_refund(owner, bytes);
}

// Chunks grow with the heap, so that a job pays little ahead and a large one maps seldom.
static bool add_chunk(account *owner, size_t block_size, td_error *error) {
    size_t bytes =
        in_pages(TD_MAX(block_size + HEAP_OVERHEAD, TD_MIN(owner->chunk_bytes / 4, HEAP_MAX_CHUNK)));
    void *start = take_pages(owner, bytes, error);
    if (start) {
        owner->chunk_bytes += bytes;
        heap_add(&owner->small_blocks, (heap_chunk){start, bytes}, false);
    }
    return start != NULL;
}

void *account_allocate(account *owner, size_t size, td_error *error) {
    if (size >= OWN_PAGES_FROM) {
        return take_pages(owner, in_pages(size), error);
    }
    void *memory = heap_take(&owner->small_blocks, size);
    return memory || !add_chunk(owner, size, error) ? memory : heap_take(&owner->small_blocks, size);
}

static void *resize_pages(account *owner, void *memory, size_t bytes, size_t new_bytes, td_error *error) {
    if (new_bytes > bytes && !charge(owner, new_bytes - bytes, error)) {
        return NULL;
    }
    void *resized = page_cache_resize(&owner->budget->cache, memory, bytes, new_bytes);
    if (new_bytes <= bytes) {
        account_refund(owner, bytes - new_bytes);
        return resized;
    }
    // New pages are not resident until the caller writes to them.
    make_way(owner->budget);
    return refund_if_refused(owner, resized, new_bytes - bytes, error);
}

void *account_resize(account *owner, void *memory, size_t size, size_t new_size, td_error *error) {
    if (size >= OWN_PAGES_FROM && new_size >= OWN_PAGES_FROM) {
        return resize_pages(owner, memory, in_pages(size), in_pages(new_size), error);
    }
    void *moved = account_allocate(owner, new_size, error);
    if (moved && memory) {
        memcpy(moved, memory, TD_MIN(size, new_size));
        account_release(owner, memory, size);
    }
    return moved;
}

void account_release(account *owner, void *memory, size_t size) {
    if (size >= OWN_PAGES_FROM) {
        release_pages(owner, memory, in_pages(size));
        return;
    }
    heap_chunk emptied = heap_release(&owner->small_blocks, memory);
    if (emptied.start) {
        owner->chunk_bytes -= emptied.size;
        release_pages(owner, emptied.start, emptied.size);
    }
}
