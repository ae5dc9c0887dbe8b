#include "ops/kernels/sketch.h"

#include "ops/kernels/lanes.h"

#include <string.h>

#ifdef TD_AVX2
#include <immintrin.h>
#endif

#define LANES TD_LANES(int32_t)
#define UNROLLED _Pragma("GCC unroll 4")

typedef TD_VECTOR(float) floats;
typedef TD_VECTOR(int32_t) integers;

// In each lane, the dot product of four unsigned bytes and four signed ones.
TD_INLINE integers dot_bytes(integers table, integers query) {
#ifdef TD_AVX2
    __m256i pairs = _mm256_maddubs_epi16((__m256i)table, (__m256i)query);
    return (integers)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
#else
    typedef TD_VECTOR(int16_t) shorts;
    typedef TD_VECTOR(uint16_t) halves;
    typedef TD_VECTOR(uint32_t) words;
    shorts pairs = (shorts)((halves)table & UINT8_MAX) * ((shorts)((halves)query << 8) >> 8) +
                   (shorts)((halves)table >> 8) * ((shorts)query >> 8);
    return ((integers)((words)pairs << 16) >> 16) + ((integers)pairs >> 16);
#endif
}

TD_INLINE void store_bounds(const sketch_product *product, size_t query, size_t panel, size_t lane,
                            integers sums) {
    const panel_facts *table = &product->panel_facts[panel];
    sketch_facts own = product->query_facts[query];
    floats scales, errors, lengths;
    memcpy(&scales, table->scales + lane, sizeof scales);
    memcpy(&errors, table->errors + lane, sizeof errors);
    memcpy(&lengths, table->lengths + lane, sizeof lengths);
    floats dots = __builtin_convertvector(sums - SKETCH_OFFSET * own.level_sum, floats);
    floats bounds = dots * (scales * own.scale) + (lengths * own.error + errors * own.length);
    memcpy(product->bounds + query * product->pitch + panel * SKETCH_PANEL + lane, &bounds, sizeof bounds);
}

// Two vectors of a panel's lanes, for a group of queries.
TD_INLINE void bound_tile(const sketch_product *product, size_t first_query, size_t panel, size_t lane) {
    size_t depth = product->depth;
    const uint8_t *bytes = product->panels + panel * SKETCH_PANEL * depth + lane * SKETCH_TERMS;
    const int8_t *levels = product->levels + first_query * depth;
    integers sums[SKETCH_GROUP][2] = {0};
    for (size_t k = 0; k < depth; k += SKETCH_TERMS, bytes += (size_t)SKETCH_PANEL * SKETCH_TERMS) {
        integers left, right;
        memcpy(&left, bytes, sizeof left);
        memcpy(&right, bytes + sizeof left, sizeof right);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie beyond the last panel.
        __builtin_prefetch((const void *)((uintptr_t)bytes + SKETCH_PANEL * depth), 0, 2);
        UNROLLED for (size_t i = 0; i < SKETCH_GROUP; i++) {
            int32_t terms;
            memcpy(&terms, levels + i * depth + k, sizeof terms);
            sums[i][0] += dot_bytes(left, (integers){0} + terms);
            sums[i][1] += dot_bytes(right, (integers){0} + terms);
        }
    }
    UNROLLED for (size_t i = 0; i < SKETCH_GROUP; i++) {
        store_bounds(product, first_query + i, panel, lane, sums[i][0]);
        store_bounds(product, first_query + i, panel, lane + LANES, sums[i][1]);
    }
}

static void bound_panel(const sketch_product *product, size_t panel) {
    for (size_t query = 0; query < product->queries; query += SKETCH_GROUP) {
        for (size_t lane = 0; lane < SKETCH_PANEL; lane += 2 * LANES) {
            bound_tile(product, query, panel, lane);
        }
    }
}

TD_INLINE bool any_reaches(const float *bounds, float bar) {
    integers reached = {0};
    for (size_t lane = 0; lane < SKETCH_PANEL; lane += LANES) {
        floats some;
        memcpy(&some, bounds + lane, sizeof some);
        reached |= some >= bar;
    }
    uint64_t any = 0;
    for (size_t i = 0; i < TD_LANES(uint64_t); i++) {
        any |= ((TD_VECTOR(uint64_t))reached)[i];
    }
    return any != 0;
}

static size_t list_reaching(const float *bounds, size_t panels, float bar, int64_t *indices, size_t most) {
    size_t found = 0;
    for (size_t first = 0; first < panels * SKETCH_PANEL; first += SKETCH_PANEL) {
        if (!any_reaches(bounds + first, bar)) {
            continue;
        }
        for (size_t at = first; at < first + SKETCH_PANEL && found < most; at++) {
            indices[found] = (int64_t)at;
            found += bounds[at] >= bar;
        }
    }
    return found;
}

const sketch_table TD_KERNELS(sketch_kernels) = {bound_panel, list_reaching};
