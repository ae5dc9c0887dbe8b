#include "server/jobs/pages.h"

#include "server/jobs/poison.h"
#include "tensord/context.h"

#include <string.h>
#include <sys/mman.h>
#include <uv.h>

#define HUGE_PAGE ((size_t)2 << 20)
// A larger block is not copied to kept pages, since that may be the loop's time.
#define MAX_COPIED ((size_t)512 << 10)

static void unmap(void *start, size_t size) {
    if (size > 0) {
        munmap(start, size);
    }
}

void *pages_map(size_t size) {
    // Only aligned ranges get huge pages.
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    size_t lead = slack ? -(uintptr_t)mapped % HUGE_PAGE : 0;
    unmap(mapped, lead);
    unmap(mapped + lead + size, slack - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE);
    return mapped + lead;
}

static void *pages_resize(void *start, size_t size, size_t new_size) {
    if (new_size <= size) {
        unmap((char *)start + new_size, size - new_size);
        return start;
    }
    // Moving to an aligned place keeps huge pages whole. No byte is copied.
    void *place = pages_map(new_size);
    if (place && mremap(start, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED) {
        unmap(place, new_size);
        return NULL;
    }
    return place;
}

static kept_pages remove_at(page_cache *cache, size_t at) {
    kept_pages block = cache->kept[at];
    cache->count--;
    memmove(&cache->kept[at], &cache->kept[at + 1], (cache->count - at) * sizeof block);
    ASAN_UNPOISON_MEMORY_REGION(block.start, block.size);
    return block;
}

// The bytes stay counted until they are unmapped, so that nobody maps new ones in their place too early.
static void drop_oldest(page_cache *cache) {
    kept_pages block = remove_at(cache, 0);
    unmap(block.start, block.size);
    cache->bytes -= block.size;
}

void *page_cache_take(page_cache *cache, size_t size) {
    pthread_mutex_lock(&cache->lock);
    size_t best = cache->count;
    size_t best_size = 2 * size;
    for (size_t at = 0; at < cache->count; at++) {
        if (cache->kept[at].size >= size && cache->kept[at].size <= best_size) {
            best = at;
            best_size = cache->kept[at].size;
        }
    }
    void *start = NULL;
    if (best < cache->count) {
        start = pages_resize(remove_at(cache, best).start, best_size, size);
        cache->bytes -= best_size;
    }
    pthread_mutex_unlock(&cache->lock);
    return start;
}

static kept_pages *tail_of(page_cache *cache, const void *head) {
    for (size_t at = 0; at < cache->count; at++) {
        if (cache->kept[at].head == head) {
            return &cache->kept[at];
        }
    }
    return NULL;
}

static void add_to_front(page_cache *cache, kept_pages *block, size_t size) {
    block->start = (char *)block->start - size;
    ASAN_POISON_MEMORY_REGION(block->start, size);
    block->size += size;
    cache->bytes += size;
}

static void take_from_front(page_cache *cache, kept_pages *block, size_t size) {
    ASAN_UNPOISON_MEMORY_REGION(block->start, size);
    block->start = (char *)block->start + size;
    block->size -= size;
    cache->bytes -= size;
    if (block->size == 0) {
        remove_at(cache, (size_t)(block - cache->kept));
    }
}

static void keep(page_cache *cache, void *start, size_t size) {
    kept_pages *tail = tail_of(cache, start);
    if (tail && tail->size > size) {
        // It keeps its age, or small jobs would hold a large block for ever.
        add_to_front(cache, tail, size);
        tail->head = NULL;
        return;
    }
    size_t rest = tail ? remove_at(cache, (size_t)(tail - cache->kept)).size : 0;
    if (cache->count == PAGES_MAX_KEPT) {
        drop_oldest(cache);
    }
    ASAN_POISON_MEMORY_REGION(start, size + rest);
    cache->kept[cache->count++] =
        (kept_pages){.start = start, .size = size + rest, .kept_at_ns = uv_hrtime()};
    cache->bytes += size;
}

void page_cache_keep(page_cache *cache, void *start, size_t size) {
    pthread_mutex_lock(&cache->lock);
    keep(cache, start, size);
    pthread_mutex_unlock(&cache->lock);
}

// NULL where no kept block has `new_size`.
static void *move_to_largest(page_cache *cache, void *start, size_t size, size_t new_size) {
    kept_pages *largest = NULL;
    for (kept_pages *block = cache->kept; block < cache->kept + cache->count; block++) {
        if (!block->head && block->size >= (largest ? largest->size : new_size)) {
            largest = block;
        }
    }
    if (!largest) {
        return NULL;
    }
    void *moved = largest->head = largest->start;
    take_from_front(cache, largest, new_size);
    memcpy(moved, start, size);
    keep(cache, start, size);
    return moved;
}

// Gives the size that the block has reached. Unless that is `new_size`, it has no tail afterwards.
static size_t trade_with_tail(page_cache *cache, void *start, size_t size, size_t new_size) {
    kept_pages *tail = tail_of(cache, start);
    if (!tail) {
        return size;
    }
    size_t reached = TD_MIN(new_size, size + tail->size);
    if (reached < size) {
        add_to_front(cache, tail, size - reached);
    } else {
        take_from_front(cache, tail, reached - size);
    }
    return reached;
}

void *page_cache_resize(page_cache *cache, void *start, size_t size, size_t new_size) {
    pthread_mutex_lock(&cache->lock);
    bool may_move = new_size > size && size <= MAX_COPIED && !tail_of(cache, start);
    void *moved = may_move ? move_to_largest(cache, start, size, new_size) : NULL;
    size_t reached = moved ? new_size : trade_with_tail(cache, start, size, new_size);
    pthread_mutex_unlock(&cache->lock);
    if (moved) {
        return moved;
    }
    void *resized = pages_resize(start, reached, new_size);
    if (!resized) {
        pages_resize(start, reached, size);
    }
    return resized;
}

void page_cache_trim(page_cache *cache, size_t bytes, uint64_t before_ns) {
    pthread_mutex_lock(&cache->lock);
    while (cache->count > 0 && (cache->bytes > bytes || cache->kept[0].kept_at_ns < before_ns)) {
        drop_oldest(cache);
    }
    pthread_mutex_unlock(&cache->lock);
}
