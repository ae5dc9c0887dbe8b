#include "server/jobs/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <uv.h>

#define HUGE_PAGE ((size_t)2 << 20)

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

void *pages_resize(void *start, size_t size, size_t new_size) {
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

void page_cache_keep(page_cache *cache, void *start, size_t size) {
    pthread_mutex_lock(&cache->lock);
    if (cache->count == PAGES_MAX_KEPT) {
        drop_oldest(cache);
    }
    cache->kept[cache->count++] = (kept_pages){start, size, uv_hrtime()};
    cache->bytes += size;
    pthread_mutex_unlock(&cache->lock);
}

void page_cache_trim(page_cache *cache, size_t bytes, uint64_t before_ns) {
    pthread_mutex_lock(&cache->lock);
    while (cache->count > 0 && (cache->bytes > bytes || cache->kept[0].kept_at_ns < before_ns)) {
        drop_oldest(cache);
    }
    pthread_mutex_unlock(&cache->lock);
}
