// Runs a series of elementwise loops over operands that broadcast, a block at a time.
#ifndef OPS_ELEMENTWISE_BROADCAST_H
#define OPS_ELEMENTWISE_BROADCAST_H

#include "ops/kernels/map.h"
#include "tensord/tensor.h"

// Each source takes a block of the stack.
#define BROADCAST_SOURCES 10
#define BROADCAST_LOOPS 16
// In place of a source: what the loop before has made.
#define BROADCAST_PREVIOUS BROADCAST_SOURCES
#define BROADCAST_BLOCK_BYTES (MAP_BLOCK * sizeof(uint64_t))

typedef struct {
    // NULL converts from `first_dtype` to `dtype`.
    map_fn *run;
    td_dtype first_dtype;
    td_dtype dtype;
    // Indices of sources.
    int operands[MAP_OPERANDS];
    map_attributes attributes;
} broadcast_loop;

// `from` has the operands' runs, and room for one more pointer.
static inline void broadcast_run_loop(const td_context *context, const broadcast_loop *loop, void *to,
                                      const void **from, size_t count) {
    if (loop->run) {
        from[MAP_OPERANDS] = &loop->attributes;
        loop->run(to, from, count);
    } else {
        cast_kernels(context)->convert(loop->dtype, to, loop->first_dtype, from[0], count);
    }
}

typedef struct {
    int loop_count;
    int source_count;
    broadcast_loop loops[BROADCAST_LOOPS];
    td_tensor sources[BROADCAST_SOURCES];
    // What the last loop makes. It is not empty, and every source broadcasts to it.
    td_tensor y;
    // Where sources are sliced or transposed, these take the place of their shapes: for each source, its
    // stride in elements along each axis of `y`, the last axis first.
    bool has_strides;
    int64_t strides[BROADCAST_SOURCES][TD_MAX_RANK];
} broadcast_series;

TD_CHECKED bool td_broadcast(td_context *context, const broadcast_series *series);

// The same for a series that has strides. Its `y` has more than one element.
TD_CHECKED bool td_broadcast_tiles(td_context *context, const broadcast_series *series);

// The loops before the last write to these by turns.
typedef struct {
    _Alignas(TD_ALIGNMENT) char blocks[2][BROADCAST_BLOCK_BYTES];
} broadcast_between;

// Takes one block through all loops. `runs` has each source's elements, and room for BROADCAST_PREVIOUS.
void td_broadcast_block(const td_context *context, const broadcast_series *series, void *y, const void **runs,
                        size_t count, broadcast_between *between);

#endif
