// The kernels of rank.h for one type of key. rank.c includes this twice, with KEY and NAMED(name) defined.

TD_INLINE KEY NAMED(largest)(const KEY *keys, size_t count) {
    KEY largest = keys[0];
    for (size_t i = 0; i < count; i++) {
        largest = keys[i] > largest ? keys[i] : largest;
    }
    return largest;
}

static void NAMED(list_keys)(ranking order, rank_run run, int64_t *out) {
    KEY keys[RANK_BLOCK];
    for (size_t first = 0; first < run.count; first += RANK_BLOCK) {
        rank_run block = block_of(order, run, first);
        NAMED(keys)(order, block, keys);
        for (size_t i = 0; i < block.count; i++) {
            out[first + i] = keys[i];
        }
    }
}

static void NAMED(all)(ranking order, rank_run run, ranked *out) {
    KEY keys[RANK_BLOCK];
    for (size_t first = 0; first < run.count; first += RANK_BLOCK) {
        rank_run block = block_of(order, run, first);
        NAMED(keys)(order, block, keys);
        for (size_t i = 0; i < block.count; i++) {
            out[first + i] = (ranked){keys[i], (int64_t)(first + i)};
        }
    }
}

static size_t NAMED(above)(ranking order, rank_run run, int64_t bar, ranked *out) {
    KEY keys[RANK_BLOCK];
    NAMED(keys)(order, run, keys);
    size_t found = 0;
    for (size_t first = 0; first < run.count; first += GROUP) {
        size_t end = TD_MIN(first + GROUP, run.count);
        if (end - first == GROUP && NAMED(largest)(keys + first, GROUP) <= bar) {
            continue;
        }
        for (size_t i = first; i < end; i++) {
            out[found] = (ranked){keys[i], (int64_t)i};
            found += keys[i] > bar;
        }
    }
    return found;
}

// It finds the best block first, and looks for the place in that one alone.
static ranked NAMED(best_along)(ranking order, rank_run run) {
    KEY both[2][RANK_BLOCK];
    KEY *keys = both[0], *best_keys = both[1];
    KEY best = 0;
    size_t best_first = 0;
    for (size_t first = 0; first < run.count; first += RANK_BLOCK) {
        rank_run block = block_of(order, run, first);
        NAMED(keys)(order, block, keys);
        KEY largest = NAMED(largest)(keys, block.count);
        if (first == 0 || largest > best || (largest == best && order.last_is_best)) {
            KEY *spare = best_keys;
            best_keys = keys;
            keys = spare;
            best = largest;
            best_first = first;
        }
    }
    KEY count = (KEY)block_of(order, run, best_first).count;
    KEY flip = order.last_is_best ? -1 : 0;
    KEY nearest = RANK_BLOCK;
    for (KEY i = 0; i < count; i++) {
        KEY distance = (i ^ flip) + (best_keys[i] == best ? 0 : 2 * RANK_BLOCK);
        nearest = distance < nearest ? distance : nearest;
    }
    return (ranked){best, (int64_t)best_first + (nearest ^ flip)};
}

static void NAMED(best_across)(ranking order, rank_run row, size_t row_stride, size_t rows, ranked *out) {
    KEY keys[RANK_BLOCK], best[RANK_BLOCK], places[RANK_BLOCK];
    size_t step = row_stride * td_dtype_size(order.dtype);
    KEY ties_win = order.last_is_best;
    NAMED(keys)(order, row, best);
    memset(places, 0, row.count * sizeof *places);
    for (size_t at = 1; at < rows; at++) {
        row.data += step;
        NAMED(keys)(order, row, keys);
        for (size_t i = 0; i < row.count; i++) {
            KEY wins = (keys[i] > best[i]) | ((keys[i] == best[i]) & ties_win);
            places[i] = wins ? (KEY)at : places[i];
            best[i] = wins ? keys[i] : best[i];
        }
    }
    for (size_t i = 0; i < row.count; i++) {
        out[i] = (ranked){best[i], places[i]};
    }
}
