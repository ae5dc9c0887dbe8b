#include "ops/kernels/overlap.h"

#include <math.h>
#include <string.h>

// The boxes of one word of a map. Without maps, as many are tested without a branch.
#define GROUP 64
// Up to this many neighbours in a group are tested one by one, and else the whole group in vectors.
#define FEW_NEIGHBOURS 6
// The share of the threshold that is certain whatever the rounding, unless an area is so small that it loses
// digits.
#define CERTAIN_SHARE 0.99
#define SMALLEST_AREA 1e-18
#define SMALLEST_THRESHOLD 1e-3

enum { LOW, HIGH = 2, AREA = 4 };

// It never falls as the coordinate rises, which is all that the maps rely on.
TD_INLINE size_t stripe_of(const kept_boxes *kept, int axis, float coordinate) {
    float stripe = (coordinate - kept->origin[axis]) * kept->density[axis];
    stripe = stripe > 0 ? stripe : 0;
    return (size_t)(int)(stripe < OVERLAP_STRIPES - 1 ? stripe : OVERLAP_STRIPES - 1);
}

typedef struct {
    size_t first[2], last[2];
} stripe_span;

// Marks the box that is kept next.
static void mark_on_map(const kept_boxes *kept, stripe_span core) {
    overlap_map *map = &kept->maps[kept->count / OVERLAP_MAPPED];
    size_t word = kept->count % OVERLAP_MAPPED / GROUP;
    uint64_t bit = UINT64_C(1) << kept->count % GROUP;
    if (kept->count % OVERLAP_MAPPED == 0) {
        memset(map, 0, sizeof *map);
    }
    for (int axis = 0; axis < 2; axis++) {
        for (size_t stripe = core.first[axis]; stripe < OVERLAP_STRIPES; stripe++) {
            map->started[axis][stripe][word] |= bit;
        }
        for (size_t stripe = 0; stripe <= core.last[axis]; stripe++) {
            map->unfinished[axis][stripe][word] |= bit;
        }
    }
}

// Sets the bits of the boxes whose cores may meet this one, and returns a bit for each word that has any.
TD_INLINE unsigned find_neighbours(const overlap_map *map, stripe_span core, uint64_t *near) {
    unsigned words = 0;
    for (size_t word = 0; word < OVERLAP_MAPPED / GROUP; word++) {
        near[word] = map->started[0][core.last[0]][word] & map->unfinished[0][core.first[0]][word] &
                     map->started[1][core.last[1]][word] & map->unfinished[1][core.first[1]][word];
        words |= (unsigned)(near[word] != 0) << word;
    }
    return words;
}

#define REAL float
#define FLAG int32_t
#define NAMED(name) name##_float32
#include "ops/kernels/overlap_loops.h"
#undef REAL
#undef FLAG
#undef NAMED

#define REAL double
#define FLAG int64_t
#define NAMED(name) name##_float64
#include "ops/kernels/overlap_loops.h"

const overlap_table TD_KERNELS(overlap_kernels) = {{overlaps_float32, cover_float32, keep_float32},
                                                   {overlaps_float64, cover_float64, keep_float64}};
