// A job's first small allocations, cut from one block. A tiny job then calls neither malloc nor the budget,
// which would take about a sixth of its time.
#ifndef SERVER_JOBS_SCRATCH_H
#define SERVER_JOBS_SCRATCH_H

#include "tensord/context.h"

// The sanitizers see an overrun only in a block of its own.
#ifdef TD_SANITIZED
#define SCRATCH_BYTES ((size_t)0)
#else
#define SCRATCH_BYTES ((size_t)16 << 10)
#endif

// Zeroed, it has no room.
typedef struct {
    char *start;
    size_t size;
    size_t used;
} scratch;

static inline size_t scratch_footprint(size_t size) {
    return td_piece_count(size, TD_ALIGNMENT) * TD_ALIGNMENT;
}

// The aligned part of the block.
static inline scratch scratch_in(char *block, size_t size) {
    size_t lead = TD_MIN(size, -(uintptr_t)block % TD_ALIGNMENT);
    return (scratch){.start = block + lead, .size = (size - lead) / TD_ALIGNMENT * TD_ALIGNMENT};
}

// NULL where `size`, which is not 0, does not fit.
static inline void *scratch_take(scratch *room, size_t size) {
    if (size > room->size - room->used) {
        return NULL;
    }
    char *taken = room->start + room->used;
    room->used += scratch_footprint(size);
    return taken;
}

static inline bool scratch_holds(const scratch *room, const void *memory) {
    return (uintptr_t)memory - (uintptr_t)room->start < room->size;
}

// Only the newest allocation makes room again.
static inline void scratch_release(scratch *room, const char *memory, size_t size) {
    if (memory + scratch_footprint(size) == room->start + room->used) {
        room->used -= scratch_footprint(size);
    }
}

#endif
