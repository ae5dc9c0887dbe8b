// The memory budget: every body, tensor, scratch buffer and reply in flight, and the pages kept for reuse.
#ifndef SERVER_JOBS_BUDGET_H
#define SERVER_JOBS_BUDGET_H

#include "server/jobs/pages.h"
#include "tensord/error.h"

typedef struct {
    size_t limit;
    // The part of the limit that large jobs leave to small ones.
    size_t small_slice;
    atomic_size_t used;
    page_cache cache;
} budget;

// One job's share, used by one thread at a time.
typedef struct {
    budget *budget;
    size_t used;
    // What `used` would be had the last refused allocation been granted.
    size_t wanted;
    bool is_small;
} account;

void budget_init(budget *memory, size_t limit);
void budget_destroy(budget *memory);
size_t budget_free_bytes(const budget *memory);

// Returns to the system what has not been needed for a few seconds.
void budget_give_back(budget *memory);

// Never waits: fails with TD_TOO_LARGE where the account alone would exceed the limit, else TD_OVERLOADED.
// The memory is aligned to TD_ALIGNMENT and uninitialised.
void *account_allocate(account *owner, size_t size, td_error *error);

// As realloc. `memory` may be NULL with a size of 0.
void *account_resize(account *owner, void *memory, size_t size, size_t new_size, td_error *error);

// Kept pages of that size, if there are some and the budget has room to spare. Else NULL.
void *account_take_spare(account *owner, size_t size);

void account_release(account *owner, void *memory, size_t size);

#endif
