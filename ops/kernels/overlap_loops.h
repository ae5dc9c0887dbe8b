// The kernels of overlap.h for one dtype. overlap.c includes this twice, with REAL, FLAG and NAMED(name)
// defined.

TD_INLINE void NAMED(read)(const overlap_rule *rule, const REAL *box, REAL *fields) {
    for (int axis = 0; axis < 2; axis++) {
        REAL first = box[axis], second = box[axis + 2];
        REAL least = first > second ? second : first, greatest = first > second ? first : second;
        fields[LOW + axis] = rule->is_centred ? first - second / 2 : least;
        fields[HIGH + axis] = rule->is_centred ? first + second / 2 : greatest;
    }
    fields[AREA] = (fields[HIGH] - fields[LOW]) * (fields[HIGH + 1] - fields[LOW + 1]);
}

TD_INLINE REAL NAMED(shared_length)(const REAL *own, const REAL *other, size_t stride) {
    REAL length = TD_MIN(other[HIGH * stride], own[HIGH]) - TD_MAX(other[LOW * stride], own[LOW]);
    return TD_MAX(length, 0);
}

// Tests `count` kept boxes from number `first` on, without a branch.
TD_INLINE bool NAMED(overlaps_any)(const kept_boxes *kept, size_t first, size_t count, const REAL *own,
                                   REAL threshold) {
    const REAL *others = (const REAL *)kept->fields + first;
    size_t stride = kept->capacity;
    FLAG found = 0;
    for (size_t i = 0; i < count; i++) {
        REAL shared = NAMED(shared_length)(own, others + i, stride) *
                      NAMED(shared_length)(own + 1, others + stride + i, stride);
        found |= shared / (own[AREA] + others[AREA * stride + i] - shared) > threshold ? -1 : 0;
    }
    return found;
}

// To exceed the threshold, another box must cover more than that share of each side of this one. So it starts
// at least that far before this one's end, and ends at least that far after its start.
TD_INLINE bool NAMED(overlaps_neighbour)(const kept_boxes *kept, size_t first, const REAL *own,
                                         REAL threshold) {
    bool is_precise = own[AREA] > (REAL)SMALLEST_AREA && threshold > (REAL)SMALLEST_THRESHOLD;
    neighbourhood area;
    for (int axis = 0; axis < 2; axis++) {
        REAL covered =
            is_precise ? (own[HIGH + axis] - own[LOW + axis]) * threshold * (REAL)CERTAIN_SHARE : 0;
        area.start[axis] = stripe_of(kept, axis, (float)(own[HIGH + axis] - covered));
        area.end[axis] = stripe_of(kept, axis, (float)(own[LOW + axis] + covered));
    }
    bool found = false;
    for (size_t at = first - first % OVERLAP_MAPPED; at < kept->count && !found; at += OVERLAP_MAPPED) {
        neighbours near;
        find_neighbours(&kept->maps[at / OVERLAP_MAPPED], area, &near);
        for (size_t i = 0; i < near.box_count; i++) {
            found |= NAMED(overlaps_any)(kept, at + near.boxes[i], 1, own, threshold);
        }
        for (size_t i = 0; i < near.group_count && !found; i++) {
            size_t group = at + near.groups[i];
            found = NAMED(overlaps_any)(kept, group, TD_MIN(GROUP, kept->count - group), own, threshold);
        }
    }
    return found;
}

static bool NAMED(overlaps)(const overlap_rule *rule, const kept_boxes *kept, size_t first, const void *box) {
    REAL own[OVERLAP_FIELDS], threshold = (REAL)rule->threshold;
    NAMED(read)(rule, box, own);
    if (kept->maps) {
        return NAMED(overlaps_neighbour)(kept, first, own, threshold);
    }
    bool found = false;
    for (; first < kept->count && !found; first += GROUP) {
        found = NAMED(overlaps_any)(kept, first, TD_MIN(GROUP, kept->count - first), own, threshold);
    }
    return found;
}

static void NAMED(cover)(const overlap_rule *rule, const void *box, float *extent) {
    REAL own[OVERLAP_FIELDS];
    NAMED(read)(rule, box, own);
    for (int axis = 0; axis < 2 && isfinite(own[AREA]); axis++) {
        extent[LOW + axis] = TD_MIN(extent[LOW + axis], (float)own[LOW + axis]);
        extent[HIGH + axis] = TD_MAX(extent[HIGH + axis], (float)own[HIGH + axis]);
    }
}

static void NAMED(keep)(const overlap_rule *rule, kept_boxes *kept, const void *box) {
    REAL own[OVERLAP_FIELDS];
    NAMED(read)(rule, box, own);
    for (size_t field = 0; field < OVERLAP_FIELDS; field++) {
        ((REAL *)kept->fields)[field * kept->capacity + kept->count] = own[field];
    }
    if (kept->maps && kept->count % OVERLAP_MAPPED == 0) {
        memset(&kept->maps[kept->count / OVERLAP_MAPPED], 0, sizeof *kept->maps);
    }
    for (int axis = 0; axis < 2 && kept->maps; axis++) {
        mark_on_map(kept, axis, (float)own[LOW + axis], (float)own[HIGH + axis]);
    }
    kept->count++;
}
