// The kernels of stencil.h for one type. stencil.c includes this twice, with REAL, ROUNDER and NAMED(name)
// defined.

// The points along one axis.
typedef struct {
    size_t count;
    int32_t size;
    // In elements at first. Once `whole` is taken off, the fraction.
    REAL place[STENCIL_MAX_POINTS];
    int32_t whole[STENCIL_MAX_POINTS];
    // One tap of each point.
    int32_t index[STENCIL_MAX_POINTS];
    REAL weight[STENCIL_MAX_POINTS];
} NAMED(axis_points);

TD_INLINE void NAMED(read_places)(NAMED(axis_points) *restrict axis, const REAL *grid, size_t points,
                                  const grid_space *space) {
    REAL extent = (REAL)(axis->size - space->aligns_corners);
    REAL shift = space->aligns_corners ? 0 : (REAL)0.5;
    // The common stride is spelled out, so that it gets shuffles in place of single loads.
    for (size_t i = 0; i < points; i++) {
        REAL given = space->axes == 2 ? grid[2 * i] : grid[i * (size_t)space->axes];
        axis->place[i] = (given + 1) * (extent / 2) - shift;
    }
    for (size_t i = points; i < axis->count; i++) {
        axis->place[i] = 0;
    }
    // Reflections repeat after twice the extent.
    if (space->padding == GRID_REFLECTION && extent > 0) {
        for (size_t i = 0; i < axis->count; i++) {
            axis->place[i] -= 2 * extent * (axis->place[i] / (2 * extent) + ROUNDER - ROUNDER);
        }
    }
}

// Far places move closer, but not so close that a reflection would tell. The fraction of a NaN stays NaN.
TD_INLINE void NAMED(split_places)(NAMED(axis_points) * axis, bool rounds) {
    REAL highest = (REAL)(axis->size + REACH);
    for (size_t i = 0; i < axis->count; i++) {
        REAL place = NAMED(td_select)(axis->place[i] > highest, highest, axis->place[i]);
        place = NAMED(td_select)(place < -highest, -highest, place);
        int32_t whole = (int32_t)NAMED(td_select)(isnan(place), 0, place);
        whole -= place < (REAL)whole;
        REAL fraction = place - (REAL)whole;
        axis->whole[i] = whole + (rounds & ((fraction > (REAL)0.5) | ((fraction == (REAL)0.5) & whole)));
        axis->place[i] = fraction;
    }
}

TD_INLINE void NAMED(find_tap)(NAMED(axis_points) *restrict axis, const grid_space *space, size_t tap) {
    const float *terms = POLYNOMIALS[space->mode][tap];
    int32_t is_cubic = space->mode == GRID_CUBIC, shift = (int32_t)tap - is_cubic, last = axis->size - 1;
    int32_t reflects = space->padding == GRID_REFLECTION, pads = space->padding != GRID_ZEROS;
    int32_t repeat = !space->aligns_corners;
    for (size_t i = 0; i < axis->count; i++) {
        int32_t index = axis->whole[i] + shift;
        index = reflects ? mirrored(index, last, repeat) : index;
        int32_t inside = TD_MIN(TD_MAX(index, 0), last);
        REAL fraction = axis->place[i];
        REAL slope = is_cubic ? (terms[0] * fraction + terms[1]) * fraction + terms[2] : terms[2];
        REAL weight = slope * fraction + terms[3];
        axis->index[i] = inside;
        axis->weight[i] = NAMED(td_select)((pads | (index == inside)) & !isnan(weight), weight, 0);
    }
}

// Every corner so far, joined with the axis's tap, becomes a corner in the tap's own group.
TD_INLINE void NAMED(join_tap)(stencil *restrict out, const NAMED(axis_points) * axis, size_t tap) {
    for (size_t corner = 0; corner < out->corners; corner++) {
        size_t from = corner * axis->count, to = from + tap * out->corners * axis->count;
        for (size_t i = 0; i < axis->count; i++) {
            out->offsets[to + i] = out->offsets[from + i] * axis->size + axis->index[i];
            out->weights.NAMED(of)[to + i] = out->weights.NAMED(of)[from + i] * axis->weight[i];
        }
    }
}

static void NAMED(locate)(stencil *out, const void *grid, size_t points, const grid_space *space) {
    size_t bytes = points * (size_t)space->axes * sizeof(REAL);
    for (size_t line = 0; line < bytes; line += TD_ALIGNMENT) {
        prefetch_ahead(grid, bytes + line);
    }
    out->lookahead = ROWS_AHEAD * (size_t)space->sizes[space->axes - 1];
    NAMED(axis_points) axis;
    axis.count = stencil_pitch(points);
    out->points = points;
    out->corners = 1;
    for (size_t i = 0; i < axis.count; i++) {
        out->offsets[i] = 0;
        out->weights.NAMED(of)[i] = 1;
    }
    for (int number = 0; number < space->axes; number++) {
        axis.size = space->sizes[number];
        // A point lists its coordinates from the last axis to the first.
        NAMED(read_places)(&axis, (const REAL *)grid + (space->axes - 1 - number), points, space);
        NAMED(split_places)(&axis, space->mode == GRID_NEAREST);
        // Tap 0 comes last, because its group overwrites the corners that the others read.
        for (size_t tap = grid_taps(space->mode); tap-- > 0;) {
            NAMED(find_tap)(&axis, space, tap);
            NAMED(join_tap)(out, &axis, tap);
        }
        out->corners *= grid_taps(space->mode);
    }
}

// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
TD_INLINE void NAMED(fold_vector)(REAL *to, size_t count, const REAL *channel, const stencil *at,
                                  size_t first, size_t corners, bool continues, bool takes_max) {
    const TD_VECTOR(REAL) zero = {0};
    TD_VECTOR(REAL) total = takes_max ? zero - INFINITY : zero;
    if (continues) {
        memcpy(&total, to, count * sizeof *to);
    }
    size_t pitch = stencil_pitch(at->points);
    for (size_t corner = 0; corner < corners; corner++) {
        size_t entry = corner * pitch + first;
        // A fresh vector for each corner, so that its loads do not wait for the last one's product.
        TD_VECTOR(REAL) term = zero, weight;
        memcpy(&weight, at->weights.NAMED(of) + entry, sizeof weight);
        for (size_t lane = 0; lane < TD_LANES(REAL); lane += 2) {
            // Loads bound this loop, so one of them fetches two offsets.
            uint64_t pair;
            memcpy(&pair, at->offsets + entry + lane, sizeof pair);
            term[lane] = channel[(uint32_t)pair];
            term[lane + 1] = channel[pair >> 32];
        }
        term = TD_VECTOR_SELECT(weight != 0, term * weight, zero);
        total = takes_max ? TD_VECTOR_SELECT((term > total) | (term != term), term, total) : total + term;
    }
    // Which of two NaNs a sum keeps depends on the build, so every NaN becomes the same one.
    total = TD_VECTOR_SELECT(total == total, total, zero + NAN);
    memcpy(to, &total, count * sizeof *to);
}
// NOLINTEND(misc-redundant-expression)

TD_INLINE void NAMED(fold)(REAL *restrict to, const REAL *channel, const stencil *at, size_t corners,
                           bool continues, bool takes_max) {
    size_t done = 0;
    for (; done + TD_LANES(REAL) <= at->points; done += TD_LANES(REAL)) {
        prefetch_ahead(to + done, at->points * sizeof *to);
        prefetch_ahead(channel + at->offsets[done], at->lookahead * sizeof *to);
        NAMED(fold_vector)(to + done, TD_LANES(REAL), channel, at, done, corners, continues, takes_max);
    }
    if (done < at->points) {
        NAMED(fold_vector)(to + done, at->points - done, channel, at, done, corners, continues, takes_max);
    }
}

static void NAMED(sum)(void *to, const void *channel, const stencil *at, bool continues) {
    if (at->corners == 4) {
        NAMED(fold)(to, channel, at, 4, continues, false);
    } else {
        NAMED(fold)(to, channel, at, at->corners, continues, false);
    }
}

static void NAMED(max)(void *to, const void *channel, const stencil *at, bool continues) {
    NAMED(fold)(to, channel, at, at->corners, continues, true);
}

TD_INLINE void NAMED(pick_as)(char *restrict to, const char *channel, const stencil *at, size_t width) {
    for (size_t i = 0; i < at->points; i++) {
        uint64_t bits = 0;
        memcpy(&bits, channel + (size_t)at->offsets[i] * width, width);
        bits &= -(uint64_t)(at->weights.NAMED(of)[i] != 0);
        memcpy(to + i * width, &bits, width);
    }
}

static void NAMED(pick)(void *to, const void *channel, const stencil *at, size_t width) {
    if (width == 1) {
        NAMED(pick_as)(to, channel, at, 1);
    } else if (width == 2) {
        NAMED(pick_as)(to, channel, at, 2);
    } else if (width == 4) {
        NAMED(pick_as)(to, channel, at, 4);
    } else {
        NAMED(pick_as)(to, channel, at, 8);
    }
}
