// Each class of each batch is a contest.
#include "ops/vision/suppression.h"

#include <inttypes.h>

typedef struct {
    suppression task;
    size_t classes, length;
    // For each contest, the first row of the result that it fills.
    size_t *first_rows;
    int64_t *rows;
} class_contests;

static void count_piece(void *argument, size_t begin, size_t end) {
    const class_contests *all = argument;
    for (size_t number = begin; number < end; number++) {
        all->task.contests[number] = (contest){
            .count = suppression_find_candidates(&all->task, number * all->length, all->length, NULL),
            .first_box = number / all->classes * all->length};
    }
}

static void list_piece(void *argument, size_t begin, size_t end) {
    const class_contests *all = argument;
    for (size_t number = begin; number < end; number++) {
        const contest *one = &all->task.contests[number];
        if (one->count > 0) {
            suppression_find_candidates(&all->task, number * all->length, all->length, one->candidates);
        }
    }
}

static bool list_candidates(td_context *context, class_contests *all) {
    suppression *task = &all->task;
    size_t grain = SUPPRESSION_PIECE / all->length, candidates = 0;
    task->contest_count = task->scores->count / all->length;
    task->contests = td_allocate(context, task->contest_count, sizeof *task->contests);
    if (!task->contests || !td_parallel(context, task->contest_count, grain, count_piece, all)) {
        return false;
    }
    for (size_t number = 0; number < task->contest_count; number++) {
        candidates += task->contests[number].count;
    }
    ranked *list = td_allocate(context, candidates, sizeof *list);
    for (size_t number = 0; list && number < task->contest_count; number++) {
        task->contests[number].candidates = list;
        list += task->contests[number].count;
    }
    return list && td_parallel(context, task->contest_count, grain, list_piece, all);
}

static void write_piece(void *argument, size_t begin, size_t end) {
    const class_contests *all = argument;
    for (size_t number = begin; number < end; number++) {
        const contest *one = &all->task.contests[number];
        int64_t *row = all->rows + 3 * all->first_rows[number];
        for (size_t place = 0; place < one->kept.count; place++, row += 3) {
            row[0] = (int64_t)(number / all->classes);
            row[1] = (int64_t)(number % all->classes);
            row[2] = contest_winner(one, place).index;
        }
    }
}

static bool write_result(td_context *context, class_contests *all, td_tensor *y) {
    size_t rows = 0, count = all->task.contest_count;
    all->first_rows = td_allocate(context, count, sizeof *all->first_rows);
    for (size_t number = 0; all->first_rows && number < count; number++) {
        all->first_rows[number] = rows;
        rows += all->task.contests[number].kept.count;
    }
    if (!all->first_rows || !td_tensor_new(context, TD_INT64, 2, (int64_t[]){(int64_t)rows, 3}, y)) {
        return false;
    }
    all->rows = y->data;
    return rows == 0 || td_parallel(context, count, SUPPRESSION_PIECE / (rows / count + 1), write_piece, all);
}

static bool check_shapes(td_context *context, const td_argument *arguments) {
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
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    class_contests all = {0};
    if (!check_shapes(context, node->arguments) || !suppression_start(context, node->arguments, &all.task)) {
        return false;
    }
    all.classes = (size_t)all.task.scores->shape[1];
    all.length = (size_t)all.task.scores->shape[2];
    bool keeps_none = all.task.scores->count == 0 || all.task.limit == 0;
    return (keeps_none || (list_candidates(context, &all) && suppression_play(context, &all.task))) &&
           write_result(context, &all, y);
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
        SUPPRESSION_RULES),
    .results = TD_Y("int64 [kept, 3]: the batch, the class and the box, best first within a class.",
                    .dtypes = TD_SET(TD_INT64)),
    .example_request =
        "{\"x\":[[[0,0,4,4],[0,1,4,5],[6,6,8,8]]],\"scores\":[[[0.7,0.9,0.4]]],\"iou_threshold\":0.5}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[0,0,1],[0,0,2]]}}",
    .run = run,
};
