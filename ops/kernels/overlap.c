#include "ops/kernels/overlap.h"

#include <math.h>
#include <string.h>

// The boxes of one word of a map. Without maps, as many are tested without a branch.
#define GROUP 64
// Up to this many neighbours in a group are tested one by one, and else the whole group in vectors.
#define FEW_NEIGHBOURS 3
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

static void mark_on_map(const kept_boxes *kept, int axis, float low, float high) {
    overlap_map *map = &kept->maps[kept->count / OVERLAP_MAPPED];
    size_t word = kept->count % OVERLAP_MAPPED / GROUP;
    uint64_t bit = UINT64_C(1) << kept->count % GROUP;
    for (size_t stripe = stripe_of(kept, axis, low); stripe < OVERLAP_STRIPES; stripe++) {
        map->started[axis][stripe][word] |= bit;
    }
    for (size_t stripe = 0, last = stripe_of(kept, axis, high); stripe <= last; stripe++) {
        map->unfinished[axis][stripe][word] |= bit;
    }
}

// The stripes in which a neighbour must have started, and in which it must be unfinished.
typedef struct {
    size_t start[2], end[2];
} neighbourhood;

// Numbers within a map: of single boxes, and of the first boxes of crowded groups.
typedef struct {
    uint32_t boxes[OVERLAP_MAPPED / GROUP * FEW_NEIGHBOURS], groups[OVERLAP_MAPPED / GROUP];
    size_t box_count, group_count;
} neighbours;

// It takes no branch, since none could be foreseen.
TD_INLINE void find_neighbours(const overlap_map *map, neighbourhood area, neighbours *found) {
    size_t boxes = 0, groups = 0;
    for (uint32_t word = 0; word < OVERLAP_MAPPED / GROUP; word++) {
        uint64_t near = map->started[0][area.start[0]][word] & map->unfinished[0][area.end[0]][word] &
                        map->started[1][area.start[1]][word] & map->unfinished[1][area.end[1]][word];
        for (int i = 0; i < FEW_NEIGHBOURS; i++, near &= near - 1) {
            found->boxes[boxes] = word * GROUP + (uint32_t)__builtin_ctzll(near | UINT64_C(1) << 63);
            boxes += near != 0;
        }
        found->groups[groups] = word * GROUP;
        groups += near != 0;
    }
    found->box_count = boxes;
    found->group_count = groups;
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
