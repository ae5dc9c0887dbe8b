// The candidates of a contest wait in a heap or in order, and all contests advance in rounds. A round draws
// the next best candidates, and strikes those that overlap a box kept in an earlier round, which is most of
// the work and runs side by side. The rest are then settled in order.
#include "ops/vision/suppression.h"
#include "ops/search/heap.h"
#include "tensord/scalar.h"

#include <math.h>
#include <string.h>

// The most and the fewest candidates that a contest draws in a round, if it has them.
#define MOST_DRAWN 512
#define FEWEST_DRAWN 32
// Drawing a candidate, and looking for its neighbours in one map, cost as much as this many pairs.
#define DRAW_COST 128
#define MAP_COST 48
#define STRUCK (-1)
// The stripes of a contest's maps are laid over this many of its boxes.
#define SAMPLE 128

// NaN exceeds no threshold, so with one it ranks last.
static void set_ranking(const td_context *context, suppression *task, const td_argument *threshold) {
    td_dtype dtype = task->scores->dtype;
    task->ranks = rank_kernels_for(context, dtype);
    task->order = (ranking){.dtype = dtype, .nan_is_best = !threshold->present};
    task->has_bar = threshold->present;
    if (task->has_bar) {
        union {
            uint16_t half;
            float single;
            double wide;
        } rounded;
        ranked bar;
        td_store_float(dtype, &rounded, 0, threshold->real);
        task->ranks->all(task->order, (rank_run){(const char *)&rounded, 1, 1}, &bar);
        task->bar = bar.key;
    }
}

bool suppression_start(td_context *context, const td_argument *arguments, suppression *task) {
    double threshold = arguments[IOU_THRESHOLD].real;
    if (!(threshold >= 0 && threshold <= 1)) {
        return td_invalid(context, "`iou_threshold` is %g but must be from 0 to 1", threshold);
    }
    if (arguments[SCORE_THRESHOLD].present && isnan(arguments[SCORE_THRESHOLD].real)) {
        return td_invalid(context, "`score_threshold` is NaN but must be a number");
    }
    const td_tensor *boxes = &arguments[X].tensor;
    bool is_narrow = boxes->dtype == TD_FLOAT32 || td_dtype_in(boxes->dtype, TD_HALVES);
    *task = (suppression){
        .cancel = td_cancel_flag(context),
        .scores = &arguments[SCORES].tensor,
        .limit = arguments[MAX_OUTPUT].present ? (size_t)TD_MAX(arguments[MAX_OUTPUT].integer, 0) : SIZE_MAX,
        .loops = is_narrow ? &overlap_kernels(context)->float32 : &overlap_kernels(context)->float64,
        .rule = {arguments[CENTER_POINT_BOX].integer, threshold}};
    set_ranking(context, task, &arguments[SCORE_THRESHOLD]);
    return td_tensor_convert_untyped(context, "`x`", boxes, is_narrow ? TD_FLOAT32 : TD_FLOAT64,
                                     &task->boxes);
}

size_t suppression_find_candidates(const suppression *task, size_t start, size_t length, ranked *list) {
    if (!task->has_bar && !list) {
        return length;
    }
    size_t width = td_dtype_size(task->scores->dtype), count = 0;
    const char *scores = (const char *)task->scores->data + start * width;
    for (size_t first = 0; first < length && *task->cancel == TD_OK; first += RANK_BLOCK) {
        rank_run run = {scores + first * width, 1, TD_MIN(RANK_BLOCK, length - first)};
        ranked found[RANK_BLOCK];
        if (task->has_bar) {
            run.count = task->ranks->above(task->order, run, task->bar, found);
        } else {
            task->ranks->all(task->order, run, found);
        }
        for (size_t i = 0; list && i < run.count; i++) {
            list[count + i] = (ranked){found[i].key, found[i].index + (int64_t)first};
        }
        count += run.count;
    }
    return count;
}

static const void *box_of(const suppression *task, const contest *one, ranked candidate) {
    return (const char *)task->boxes.data +
           (one->first_box + (size_t)candidate.index) * 4 * td_dtype_size(task->boxes.dtype);
}

static size_t map_count(size_t capacity) {
    return capacity < OVERLAP_MAPPED ? 0 : td_piece_count(capacity, OVERLAP_MAPPED);
}

// Any stripes give the same result. Those that spread the boxes evenly give it soonest.
static void lay_stripes(const suppression *task, contest *one) {
    float extent[] = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < SAMPLE; i++) {
        task->loops->cover(&task->rule, box_of(task, one, one->candidates[i * one->count / SAMPLE]), extent);
    }
    for (int axis = 0; axis < 2; axis++) {
        float length = extent[axis + 2] - extent[axis];
        one->kept.origin[axis] = extent[axis];
        one->kept.density[axis] = isnormal(length) && length > 0 ? OVERLAP_STRIPES / length : 0;
    }
}

// A large contest that no limit can end draws all of its candidates, and one sort is quicker than the heap.
static bool is_sorted(const contest *one) {
    return one->kept.maps && one->kept.capacity == one->count;
}

// Puts the best last, by one stable pass for each byte in which keys differ. Candidates start in the order of
// their indices, so the first copy reverses them.
static void sort_candidates(const suppression *task, contest *one, ranked *spare) {
    ranked *from = spare, *to = one->candidates;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < one->count; i++) {
        from[i] = to[one->count - 1 - i];
        least = TD_MIN(least, from[i].key);
        greatest = TD_MAX(greatest, from[i].key);
    }
    uint64_t base = (uint64_t)least, range = (uint64_t)greatest - base;
    for (int shift = 0; shift < 64 && range >> shift && *task->cancel == TD_OK; shift += 8) {
        size_t places[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < one->count; i++) {
            places[1 + (uint8_t)(((uint64_t)from[i].key - base) >> shift)]++;
        }
        for (size_t digit = 1; digit <= UINT8_MAX; digit++) {
            places[digit] += places[digit - 1];
        }
        for (size_t i = 0; i < one->count && *task->cancel == TD_OK; i++) {
            to[places[(uint8_t)(((uint64_t)from[i].key - base) >> shift)]++] = from[i];
        }
        ranked *sorted = to;
        to = from;
        from = sorted;
    }
    memmove(one->candidates, from, one->count * sizeof *from);
}

static void enter_piece(void *argument, size_t begin, size_t end) {
    const suppression *task = argument;
    for (size_t i = begin; i < end; i++) {
        contest *one = task->open[i];
        one->waiting = one->count;
        if (is_sorted(one)) {
            // The maps are larger than the candidates, and not yet in use.
            _Static_assert(sizeof(overlap_map) >= OVERLAP_MAPPED * sizeof(ranked),
                           "maps hold the spare list");
            sort_candidates(task, one, (ranked *)one->kept.maps);
        }
        if (one->kept.maps) {
            lay_stripes(task, one);
        }
        for (size_t at = is_sorted(one) ? 0 : one->waiting / 2; at-- > 0 && *task->cancel == TD_OK;) {
            heap_sift(BEST_FIRST, one->candidates, one->waiting, at, one->candidates[at]);
        }
    }
}

// Gives each contest that has candidates its share of the memory, and lists it as open.
static bool open_contests(td_context *context, suppression *task) {
    size_t width = td_dtype_size(task->boxes.dtype), places = 0, all_maps = 0, largest = 1;
    for (size_t number = 0; number < task->contest_count; number++) {
        places += TD_MIN(task->contests[number].count, task->limit);
        all_maps += map_count(TD_MIN(task->contests[number].count, task->limit));
        largest = TD_MAX(largest, task->contests[number].count);
    }
    char *fields = td_allocate(context, places, OVERLAP_FIELDS * width);
    overlap_map *maps = fields ? td_allocate(context, all_maps, sizeof *maps) : NULL;
    task->open = maps ? td_allocate(context, task->contest_count, sizeof *task->open) : NULL;
    for (size_t number = 0; task->open && number < task->contest_count; number++) {
        contest *one = &task->contests[number];
        if (one->count > 0) {
            one->kept = (kept_boxes){fields, .capacity = TD_MIN(one->count, task->limit)};
            one->kept.maps = map_count(one->kept.capacity) ? maps : NULL;
            maps += map_count(one->kept.capacity);
            fields += one->kept.capacity * OVERLAP_FIELDS * width;
            task->open[task->open_count++] = one;
        }
    }
    return task->open &&
           td_parallel(context, task->open_count, SUPPRESSION_PIECE / largest, enter_piece, task);
}

static void settle_drawn(const suppression *task, contest *one) {
    size_t tested = one->kept.count;
    while (one->drawn > 0 && one->kept.count < one->kept.capacity) {
        ranked next = one->candidates[one->waiting + --one->drawn];
        if (next.index != STRUCK &&
            !task->loops->overlaps(&task->rule, &one->kept, tested, box_of(task, one, next))) {
            task->loops->keep(&task->rule, &one->kept, box_of(task, one, next));
            one->candidates[one->count - one->kept.count] = next;
        }
    }
}

// Near its limit a contest draws few, so that most candidates are never put in order.
static void draw(contest *one) {
    size_t room = one->kept.capacity - one->kept.count;
    one->drawn = room ? TD_MIN(one->waiting, TD_MIN(MOST_DRAWN, FEWEST_DRAWN + room)) : 0;
    if (is_sorted(one)) {
        one->waiting -= one->drawn;
        return;
    }
    for (size_t left = one->drawn; left > 0; left--) {
        ranked best = one->candidates[0];
        one->waiting--;
        heap_sift(BEST_FIRST, one->candidates, one->waiting, 0, one->candidates[one->waiting]);
        one->candidates[one->waiting] = best;
    }
}

static void advance_piece(void *argument, size_t begin, size_t end) {
    const suppression *task = argument;
    for (size_t i = begin; i < end; i++) {
        settle_drawn(task, task->open[i]);
        draw(task->open[i]);
    }
}

// Each open contest has MOST_DRAWN items, of which the first stand for its drawn candidates.
static void strike_piece(void *argument, size_t begin, size_t end) {
    const suppression *task = argument;
    for (size_t item = begin; item < end; item++) {
        const contest *one = task->open[item / MOST_DRAWN];
        if (item % MOST_DRAWN < one->drawn) {
            ranked *candidate = &one->candidates[one->waiting + item % MOST_DRAWN];
            if (task->loops->overlaps(&task->rule, &one->kept, 0, box_of(task, one, *candidate))) {
                candidate->index = STRUCK;
            }
        }
    }
}

// What the test of one candidate costs, in pairs.
static size_t test_cost(const kept_boxes *kept) {
    return kept->maps ? td_piece_count(kept->count, OVERLAP_MAPPED) * MAP_COST : kept->count;
}

// Returns the greatest such cost among the contests that stay open.
static size_t close_finished(suppression *task) {
    size_t still_open = 0, most_pairs = 0;
    for (size_t i = 0; i < task->open_count; i++) {
        if (task->open[i]->drawn > 0) {
            most_pairs = TD_MAX(most_pairs, test_cost(&task->open[i]->kept));
            task->open[still_open++] = task->open[i];
        }
    }
    task->open_count = still_open;
    return most_pairs;
}

static bool play_rounds(td_context *context, suppression *task) {
    size_t most_drawn = 1;
    for (size_t i = 0; i < task->open_count; i++) {
        most_drawn = TD_MAX(most_drawn, TD_MIN(task->open[i]->count, MOST_DRAWN));
    }
    while (task->open_count > 0) {
        if (!td_parallel(context, task->open_count, SUPPRESSION_PIECE / (most_drawn * DRAW_COST),
                         advance_piece, task)) {
            return false;
        }
        size_t most_pairs = close_finished(task);
        if (most_pairs > 0 && !td_parallel(context, task->open_count * MOST_DRAWN,
                                           SUPPRESSION_PIECE / most_pairs, strike_piece, task)) {
            return false;
        }
    }
    return true;
}

bool suppression_play(td_context *context, suppression *task) {
    return open_contests(context, task) && play_rounds(context, task);
}
