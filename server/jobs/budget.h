// The memory budget: every body, tensor, scratch buffer and reply in flight, and the pages kept for reuse.
// All of it is whole pages that are charged before they are mapped, so what is resident cannot exceed it.
#ifndef SERVER_JOBS_BUDGET_H
#define SERVER_JOBS_BUDGET_H

#include "server/jobs/heap.h"
#include "server/jobs/pages.h"
#include "tensord/error.h"

// A block of this size has pages of its own. Smaller ones share the chunks of the account's heap.
#define OWN_PAGES_FROM ((size_t)128 << 10)

typedef struct {
    size_t limit;
    // The part of the limit that large jobs leave to small ones.
    size_t small_slice;
    atomic_size_t used;
    // The part of `used` that the served pipelines and constants hold. No job can wait for it to be freed.
    atomic_size_t reserved;
    // The sum over the accounts. It guides admission, and refuses no allocation.
    atomic_size_t promised;
    // What large jobs leave free, beside the slice, for what paused jobs will receive.
    atomic_size_t headroom;
    page_cache cache;
} budget;

// One job's share, used by one thread at a time.
typedef struct {
    budget *budget;
    size_t used;
    // What the job is still expected to take. Each charge draws it down.
    size_t promised;
    // What `used` would be had the last refused allocation been granted.
    size_t wanted;
    bool is_small;
    // It may take any memory that is free, since what it receives cannot wait or come again.
    bool is_paused;
    heap small_blocks;
    // The part of `used` that is the heap's chunks.
    size_t chunk_bytes;
} account;

void budget_init(budget *memory, size_t limit);
void budget_destroy(budget *memory);

// The most that jobs can ever hold together.
static inline size_t budget_room(const budget *memory) {
    return memory->limit - memory->reserved;
}

// Whether a large job could hold `bytes` beside `others`, which includes what is reserved.
bool budget_fits(const budget *memory, size_t bytes, size_t others);

// Whether a large job could hold what this account holds.
bool account_fits_as_large(const account *owner);

// Returns to the system what has not been needed for a few seconds.
void budget_give_back(budget *memory);

// Serves the first small blocks from this memory, free of charge. A tiny job then takes no lock.
void account_borrow(account *owner, char *memory, size_t size);

void account_promise(account *owner, size_t bytes);

// For memory that a library allocates. Never waits: fails with TD_TOO_LARGE where the account alone would
// exceed budget_room, else with TD_OVERLOADED.
TD_CHECKED bool account_charge(account *owner, size_t bytes, td_error *error);
void account_refund(account *owner, size_t bytes);

// Fails as account_charge does. The memory is aligned to TD_ALIGNMENT and uninitialised.
void *account_allocate(account *owner, size_t size, td_error *error);

// As realloc. `memory` may be NULL with a size of 0.
void *account_resize(account *owner, void *memory, size_t size, size_t new_size, td_error *error);

void account_release(account *owner, void *memory, size_t size);

#endif
