#include "server/jobs/heap.h"

#include "server/jobs/poison.h"

#define READS_HEADERS __attribute__((no_sanitize_address))

// Blocks fill a chunk without gaps, and a header of size 0 ends it. No two free blocks are neighbours.
typedef struct heap_block {
    // Both include the header. The first block of a chunk has 0 before it.
    uint32_t size;
    uint32_t size_before;
    bool is_free;
    // Only in the header that ends a chunk.
    bool is_lent;
    // The caller's memory starts here, so only a free block has this link.
    _Alignas(16) LIST_ENTRY(heap_block) link;
} heap_block;

#define HEADER offsetof(heap_block, link)

static heap_block *block_at(void *base, ptrdiff_t offset) {
    return (heap_block *)((char *)base + offset);
}

static int bin_of(size_t size) {
    return 63 - __builtin_clzll(size / TD_ALIGNMENT);
}

READS_HEADERS static void set_size(heap_block *block, size_t size) {
    block->size = (uint32_t)size;
    block_at(block, (ptrdiff_t)size)->size_before = (uint32_t)size;
}

READS_HEADERS static void list_as_free(heap *blocks, heap_block *block, size_t size) {
    set_size(block, size);
    block->is_free = true;
    LIST_INSERT_HEAD(&blocks->bins[bin_of(size)], block, link);
}

READS_HEADERS void heap_add(heap *blocks, heap_chunk chunk, bool is_lent) {
    ASAN_POISON_MEMORY_REGION(chunk.start, chunk.size);
    heap_block *first = block_at(chunk.start, TD_ALIGNMENT - HEADER);
    heap_block *end = block_at(chunk.start, (ptrdiff_t)(chunk.size - HEADER));
    first->size_before = 0;
    end->size = 0;
    end->is_free = false;
    end->is_lent = is_lent;
    list_as_free(blocks, first, chunk.size - TD_ALIGNMENT);
}

// Only the head of each bin is tried, which keeps the time constant. Any block of a higher bin fits.
READS_HEADERS static heap_block *find_free(const heap *blocks, size_t size) {
    for (int bin = bin_of(size); bin < HEAP_BINS; bin++) {
        heap_block *block = LIST_FIRST(&blocks->bins[bin]);
        if (block && block->size >= size) {
            return block;
        }
    }
    return NULL;
}

READS_HEADERS void *heap_take(heap *blocks, size_t size) {
    size_t taken = td_piece_count(size + HEADER, TD_ALIGNMENT) * TD_ALIGNMENT;
    heap_block *block = find_free(blocks, taken);
    if (!block) {
        return NULL;
    }
    LIST_REMOVE(block, link);
    block->is_free = false;
    if (block->size > taken) {
        list_as_free(blocks, block_at(block, (ptrdiff_t)taken), block->size - taken);
        set_size(block, taken);
    }
    ASAN_UNPOISON_MEMORY_REGION(&block->link, size);
    return &block->link;
}

READS_HEADERS heap_chunk heap_release(heap *blocks, void *memory) {
    heap_block *block = block_at(memory, -(ptrdiff_t)HEADER);
    size_t size = block->size;
    ASAN_POISON_MEMORY_REGION(block, size);
    heap_block *after = block_at(block, (ptrdiff_t)size);
    if (after->is_free) {
        LIST_REMOVE(after, link);
        size += after->size;
    }
    heap_block *before = block_at(block, -(ptrdiff_t)block->size_before);
    if (before != block && before->is_free) {
        LIST_REMOVE(before, link);
        size += before->size;
        block = before;
    }
    after = block_at(block, (ptrdiff_t)size);
    if (block->size_before == 0 && after->size == 0 && !after->is_lent) {
        heap_chunk emptied = {(char *)block + HEADER - TD_ALIGNMENT, size + TD_ALIGNMENT};
        ASAN_UNPOISON_MEMORY_REGION(emptied.start, emptied.size);
        return emptied;
    }
    list_as_free(blocks, block, size);
    return (heap_chunk){0};
}
