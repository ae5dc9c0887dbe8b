// Each class of each batch is a contest, whose candidates wait in a heap. All contests advance in rounds. A
// round draws the next best candidates, and strikes those that overlap a box kept in an earlier round, which
// is most of the work and runs side by side. The rest are then settled in order.
#include "ops/core/descriptor.h"
#include "ops/kernels/overlap.h"
#include "ops/search/heap.h"
#include "tensord/scalar.h"

#include <inttypes.h>
#include <math.h>

// The most and the fewest candidates that a contest draws in a round, if it has them.
#define MOST_DRAWN 512
#define FEWEST_DRAWN 32
// A piece looks at this many scores or pairs of boxes.
#define PIECE ((size_t)1 << 17)
// Drawing a candidate costs as much as this many pairs.
#define DRAW_COST 128
#define STRUCK (-1)

enum { X, SCORES, MAX_OUTPUT, IOU_THRESHOLD, SCORE_THRESHOLD, CENTER_POINT_BOX };

typedef struct {
    // The heap of those that wait, then those that are drawn, best last. The kept ones gather at the end.
    ranked *candidates;
    size_t count, waiting, drawn;
    kept_boxes kept;
    const char *boxes;
    size_t first_row;
} contest;

typedef struct {
    const atomic_int *cancel;
    td_tensor boxes;
    const td_tensor *scores;
    size_t classes, length, limit;
    const rank_table *ranks;
    ranking order;
    // With a score threshold, the key that a candidate must exceed.
    bool has_bar;
    int64_t bar;
    const overlap_loops *loops;
    overlap_rule rule;
    contest *contests, **open;
    size_t contest_count, open_count;
    int64_t *rows;
} suppression;

// Counts the candidates of a contest, and lists them unless `list` is NULL.
static size_t find_candidates(const suppression *task, size_t number, ranked *list) {
    if (!task->has_bar && !list) {
        return task->length;
    }
    size_t width = td_dtype_size(task->scores->dtype), count = 0;
    const char *scores = (const char *)task->scores->data + number * task->length * width;
    for (size_t first = 0; first < task->length && *task->cancel == TD_OK; first += RANK_BLOCK) {
        rank_run run = {scores + first * width, 1, TD_MIN(RANK_BLOCK, task->length - first)};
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

static void count_piece(void *argument, size_t begin, size_t end) {
    const suppression *task = argument;
    for (size_t number = begin; number < end; number++) {
        task->contests[number] = (contest){.count = find_candidates(task, number, NULL)};
    }
}

static void enter_piece(void *argument, size_t begin, size_t end) {
    const suppression *task = argument;
    for (size_t i = begin; i < end; i++) {
        contest *one = task->open[i];
        one->waiting = find_candidates(task, (size_t)(one - task->contests), one->candidates);
        for (size_t at = one->waiting / 2; at-- > 0 && *task->cancel == TD_OK;) {
            heap_sift(BEST_FIRST, one->candidates, one->waiting, at, one->candidates[at]);
        }
    }
}

// Gives each contest that has candidates its share of the memory, and lists it as open.
static bool open_contests(td_context *context, suppression *task) {
    size_t width = td_dtype_size(task->boxes.dtype), candidates = 0, places = 0;
    for (size_t number = 0; number < task->contest_count; number++) {
        candidates += task->contests[number].count;
        places += TD_MIN(task->contests[number].count, task->limit);
    }
    ranked *list = td_allocate(context, candidates, sizeof *list);
    char *fields = list ? td_allocate(context, places, OVERLAP_FIELDS * width) : NULL;
    task->open = fields ? td_allocate(context, task->contest_count, sizeof *task->open) : NULL;
    for (size_t number = 0; task->open && number < task->contest_count; number++) {
        contest *one = &task->contests[number];
        if (one->count > 0) {
            one->candidates = list;
            one->kept = (kept_boxes){fields, 0, TD_MIN(one->count, task->limit)};
            one->boxes = (const char *)task->boxes.data + number / task->classes * task->length * 4 * width;
            list += one->count;
            fields += one->kept.capacity * OVERLAP_FIELDS * width;
            task->open[task->open_count++] = one;
        }
    }
    return task->open != NULL;
}

static const void *box_of(const suppression *task, const contest *one, ranked candidate) {
    return one->boxes + (size_t)candidate.index * 4 * td_dtype_size(task->boxes.dtype);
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

// Returns the most boxes that a contest which stays open has kept.
static size_t close_finished(suppression *task) {
    size_t still_open = 0, most_kept = 0;
    for (size_t i = 0; i < task->open_count; i++) {
        if (task->open[i]->drawn > 0) {
            most_kept = TD_MAX(most_kept, task->open[i]->kept.count);
            task->open[still_open++] = task->open[i];
        }
    }
    task->open_count = still_open;
    return most_kept;
}

static bool play_rounds(td_context *context, suppression *task) {
    size_t most_drawn = 1;
    for (size_t i = 0; i < task->open_count; i++) {
        most_drawn = TD_MAX(most_drawn, TD_MIN(task->open[i]->count, MOST_DRAWN));
    }
    while (task->open_count > 0) {
        if (!td_parallel(context, task->open_count, PIECE / (most_drawn * DRAW_COST), advance_piece, task)) {
            return false;
        }
        size_t most_kept = close_finished(task);
        if (most_kept > 0 &&
            !td_parallel(context, task->open_count * MOST_DRAWN, PIECE / most_kept, strike_piece, task)) {
            return false;
        }
    }
    return true;
}

static void write_piece(void *argument, size_t begin, size_t end) {
    const suppression *task = argument;
    for (size_t number = begin; number < end; number++) {
        const contest *one = &task->contests[number];
        int64_t *row = task->rows + 3 * one->first_row;
        for (size_t place = 1; place <= one->kept.count; place++, row += 3) {
            row[0] = (int64_t)(number / task->classes);
            row[1] = (int64_t)(number % task->classes);
            row[2] = one->candidates[one->count - place].index;
        }
    }
}

static bool write_result(td_context *context, suppression *task, td_tensor *y) {
    size_t rows = 0;
    for (size_t number = 0; number < task->contest_count; number++) {
        task->contests[number].first_row = rows;
        rows += task->contests[number].kept.count;
    }
    if (!td_tensor_new(context, TD_INT64, 2, (int64_t[]){(int64_t)rows, 3}, y)) {
        return false;
    }
    task->rows = y->data;
    return rows == 0 || td_parallel(context, task->contest_count, PIECE / (rows / task->contest_count + 1),
                                    write_piece, task);
}

static bool suppress(td_context *context, suppression *task) {
    task->contest_count = task->scores->count / task->length;
    task->contests = td_allocate(context, task->contest_count, sizeof *task->contests);
    return task->contests &&
           td_parallel(context, task->contest_count, PIECE / task->length, count_piece, task) &&
           open_contests(context, task) &&
           td_parallel(context, task->open_count, PIECE / task->length, enter_piece, task) &&
           play_rounds(context, task);
}

static bool check_arguments(td_context *context, const td_argument *arguments) {
    const td_tensor *boxes = &arguments[X].tensor, *scores = &arguments[SCORES].tensor;
    if (boxes->rank != 3 || boxes->shape[2] != 4) {
        return td_invalid(context, "`x` has shape %s but must be [batches,boxes,4]",
                          td_tensor_shape_text(boxes).text);
    }
    if (scores->rank != 3 || scores->shape[0] != boxes->shape[0] || scores->shape[2] != boxes->shape[1]) {
        return td_invalid(
            context, "`scores` has shape %s but must be [%" PRId64 ",classes,%" PRId64 "], to match `x` %s",
            td_tensor_shape_text(scores).text, boxes->shape[0], boxes->shape[1],
            td_tensor_shape_text(boxes).text);
    }
    double threshold = arguments[IOU_THRESHOLD].real;
    if (!(threshold >= 0 && threshold <= 1)) {
        return td_invalid(context, "`iou_threshold` is %g but must be from 0 to 1", threshold);
    }
    return !(arguments[SCORE_THRESHOLD].present && isnan(arguments[SCORE_THRESHOLD].real)) ||
           td_invalid(context, "`score_threshold` is NaN but must be a number");
}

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

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    if (!check_arguments(context, arguments)) {
        return false;
    }
    const td_tensor *boxes = &arguments[X].tensor, *scores = &arguments[SCORES].tensor;
    bool is_narrow = boxes->dtype == TD_FLOAT32 || td_dtype_in(boxes->dtype, TD_HALVES);
    suppression task = {
        .cancel = td_cancel_flag(context),
        .scores = scores,
        .classes = (size_t)scores->shape[1],
        .length = (size_t)scores->shape[2],
        .limit = arguments[MAX_OUTPUT].present ? (size_t)TD_MAX(arguments[MAX_OUTPUT].integer, 0) : SIZE_MAX,
        .loops = is_narrow ? &overlap_kernels(context)->float32 : &overlap_kernels(context)->float64,
        .rule = {arguments[CENTER_POINT_BOX].integer, arguments[IOU_THRESHOLD].real}};
    if (scores->count == 0 || task.limit == 0) {
        return write_result(context, &task, y);
    }
    set_ranking(context, &task, &arguments[SCORE_THRESHOLD]);
    return td_tensor_convert_untyped(context, "`x`", boxes, is_narrow ? TD_FLOAT32 : TD_FLOAT64,
                                     &task.boxes) &&
           suppress(context, &task) && write_result(context, &task, y);
}

const td_op td_op_non_max_suppression = {
    .name = "non_max_suppression",
    .summary =
        "Within each batch and class, goes from the best score down and keeps each box that overlaps no "
        "kept one too much.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The boxes, [batches, boxes, 4], each as two opposite corners.",
                     .dtypes = TD_NUMBERS),
        TD_PARAMETER("scores", TD_TENSOR, "[batches, classes, boxes].", .dtypes = TD_FLOATS),
        TD_PARAMETER("max_output_boxes_per_class", TD_INTEGER,
                     "The most to keep in each batch and class. Without it there is no limit.",
                     .optional = true),
        TD_PARAMETER("iou_threshold", TD_REAL,
                     "From 0 to 1. A box goes if its intersection over union with a kept one is above this."),
        TD_PARAMETER("score_threshold", TD_REAL, "Only boxes with a score above this take part.",
                     .optional = true),
        TD_PARAMETER("center_point_box", TD_BOOLEAN, "Whether a box is its centre and then its two sizes.",
                     .fallback = "false")),
    .results = TD_Y("int64 [kept, 3]: the batch, the class and the box, best first within a class.",
                    .dtypes = TD_SET(TD_INT64)),
    .example_request =
        "{\"x\":[[[0,0,4,4],[0,1,4,5],[6,6,8,8]]],\"scores\":[[[0.7,0.9,0.4]]],\"iou_threshold\":0.5}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[0,0,1],[0,0,2]]}}",
    .run = run,
};
