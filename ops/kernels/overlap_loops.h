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

// Above a threshold t, two boxes share more than t / (1 + t) of the sum of their sides on each axis. So their
// cores meet, which are the boxes with that share of a side cut from both of its ends.
TD_INLINE stripe_span NAMED(core_of)(const kept_boxes *kept, const REAL *own, REAL threshold) {
    bool is_precise = own[AREA] > (REAL)SMALLEST_AREA && threshold > (REAL)SMALLEST_THRESHOLD;
    REAL share = is_precise ? (REAL)CERTAIN_SHARE * threshold / (1 + threshold) : 0;
    stripe_span core;
    for (int axis = 0; axis < 2; axis++) {
        REAL cut = (own[HIGH + axis] - own[LOW + axis]) * share;
        core.first[axis] = stripe_of(kept, axis, (float)(own[LOW + axis] + cut));
        core.last[axis] = stripe_of(kept, axis, (float)(own[HIGH + axis] - cut));
    }
    return core;
}

TD_INLINE bool NAMED(overlaps_neighbour)(const kept_boxes *kept, size_t first, const REAL *own,
                                         REAL threshold) {
    stripe_span core = NAMED(core_of)(kept, own, threshold);
    for (size_t at = first - first % OVERLAP_MAPPED; at < kept->count; at += OVERLAP_MAPPED) {
        uint64_t near[OVERLAP_MAPPED / GROUP];
        // One loop over all of a map's neighbours has only one end to guess.
        for (unsigned words = find_neighbours(&kept->maps[at / OVERLAP_MAPPED], core, near); words;) {
            size_t word = (size_t)__builtin_ctz(words), group = at + word * GROUP;
            uint64_t bits = near[word];
            bool is_crowded = __builtin_popcountll(bits) > FEW_NEIGHBOURS;
            if (is_crowded
                    ? NAMED(overlaps_any)(kept, group, TD_MIN(GROUP, kept->count - group), own, threshold)
                    : NAMED(overlaps_any)(kept, group + (size_t)__builtin_ctzll(bits), 1, own, threshold)) {
                return true;
            }
            near[word] = is_crowded ? 0 : bits & (bits - 1);
            words ^= (unsigned)(near[word] == 0) << word;
        }
    }
    return false;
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
    if (kept->maps) {
        mark_on_map(kept, NAMED(core_of)(kept, own, (REAL)rule->threshold));
    }
    kept->count++;
}
