// Small blocks, cut from chunks that belong to one job. malloc would keep freed blocks in each thread's
// arena, where the budget cannot see them. Here the job pays for whole chunks, gaps included.
#ifndef SERVER_JOBS_HEAP_H
#define SERVER_JOBS_HEAP_H

#include "tensord/context.h"

#include <sys/queue.h>

#define HEAP_MAX_CHUNK ((size_t)1 << 20)
// A chunk that is this much larger than a block can hold it.
#define HEAP_OVERHEAD ((size_t)3 * TD_ALIGNMENT)
#define HEAP_BINS 15

// Zeroed, it is empty.
typedef struct {
    // Bin n lists the free blocks of at least TD_ALIGNMENT * 2^n bytes.
    LIST_HEAD(, heap_block) bins[HEAP_BINS];
} heap;

typedef struct {
    void *start;
    size_t size;
} heap_chunk;

// The chunk is aligned to TD_ALIGNMENT at both ends. One that is lent stays in the heap when it is empty.
void heap_add(heap *blocks, heap_chunk chunk, bool is_lent);

// Memory aligned to TD_ALIGNMENT, or NULL where no chunk has room.
void *heap_take(heap *blocks, size_t size);

// Returns the chunk if this has emptied it, and then no longer uses it. Otherwise `start` is NULL.
heap_chunk heap_release(heap *blocks, void *memory);

#endif
