// Memory straight from the kernel. Faulting pages in costs as much as a kernel's work on
// them, so released blocks are kept for a while. Sizes are multiples of PAGES_UNIT.
#ifndef SERVER_JOBS_PAGES_H
#define SERVER_JOBS_PAGES_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// The largest page size of the supported machines.
#define PAGES_UNIT ((size_t)64 << 10)
#define PAGES_MAX_KEPT 128

typedef struct {
    void *start;
    size_t size;
    uint64_t kept_at_ns;
    // The block in use that ends where this one starts, in the same mapping, and so can grow into it. Or
    // NULL.
    void *head;
} kept_pages;

typedef struct {
    pthread_mutex_t lock;
    // Oldest first.
    kept_pages kept[PAGES_MAX_KEPT];
    size_t count;
    atomic_size_t bytes;
} page_cache;

// NULL when the system refuses.
void *pages_map(size_t size);

// A kept block, cut to `size`, or NULL. It holds an earlier job's bytes.
void *page_cache_take(page_cache *cache, size_t size);
void page_cache_keep(page_cache *cache, void *start, size_t size);

// Resizes a block in use. One that grows while it is small moves to the front of the largest kept block, and
// grows on into the rest. NULL when the system refuses, which leaves the block as it was.
void *page_cache_resize(page_cache *cache, void *start, size_t size, size_t new_size);

// Returns the oldest blocks to the system until at most `bytes` remain, and none kept before `before_ns`.
void page_cache_trim(page_cache *cache, size_t bytes, uint64_t before_ns);

#endif
