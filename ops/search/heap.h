// A binary heap of ranked items. Among equal keys the lower index is better.
#ifndef OPS_SEARCH_HEAP_H
#define OPS_SEARCH_HEAP_H

#include "ops/kernels/rank.h"

typedef enum { WORST_FIRST, BEST_FIRST } heap_order;

static inline bool is_worse(ranked a, ranked b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index));
}

TD_INLINE bool heap_precedes(heap_order order, ranked a, ranked b) {
    return order == WORST_FIRST ? is_worse(a, b) : is_worse(b, a);
}

// Puts `item` in the place `at`, or below it.
TD_INLINE void heap_sift(heap_order order, ranked *heap, size_t size, size_t at, ranked item) {
    for (size_t child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap_precedes(order, heap[child + 1], heap[child]);
        if (!heap_precedes(order, heap[child], item)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = item;
}

#endif
