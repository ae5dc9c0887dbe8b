// Each box has one class. The candidates are sorted by it, and each run of a class is a contest.
#include "ops/core/serial.h"
#include "ops/search/heap.h"
#include "ops/vision/suppression.h"
#include "tensord/sparse.h"

#include <inttypes.h>
#include <string.h>

enum { CLASSES = SUPPRESSION_PARAMETERS };
enum { KEPT_BOXES, KEPT_SCORES, KEPT_CLASSES, KEPT_INDICES };

// Gives the classes of the candidates in order, and the places in `found` from which they come.
static bool sort_by_class(td_context *context, const ranked *found, size_t count, const int64_t *classes,
                          td_sparse *sorted, td_tensor *places) {
    td_tensor keys;
    if (!td_tensor_new(context, TD_INT64, 1, (int64_t[]){(int64_t)count}, &keys) ||
        !td_tensor_new(context, TD_INT64, 1, keys.shape, places)) {
        return false;
    }
    for (size_t i = 0; i < count && td_keep_going_at(context, i); i++) {
        ((int64_t *)keys.data)[i] = classes[found[i].index];
        ((int64_t *)places->data)[i] = (int64_t)i;
    }
    *sorted = td_sparse_view(&keys, count, 1);
    return td_keep_going(context) && td_sparse_sort_with_values(context, sorted, NULL, places);
}

static bool starts_class(const td_sparse *sorted, size_t row) {
    return row == 0 || sorted->rows[row] != sorted->rows[row - 1];
}

static bool form_contests(td_context *context, suppression *task, const int64_t *classes) {
    ranked *found = td_allocate(context, task->scores->count, sizeof *found);
    size_t count = found ? suppression_find_candidates(task, 0, task->scores->count, found) : 0, distinct = 0;
    td_sparse sorted;
    td_tensor places;
    if (!found || !sort_by_class(context, found, count, classes, &sorted, &places)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        distinct += starts_class(&sorted, i);
    }
    ranked *list = td_allocate(context, count, sizeof *list);
    task->contests = list ? td_allocate(context, distinct, sizeof *task->contests) : NULL;
    for (size_t i = 0; task->contests && i < count && td_keep_going_at(context, i); i++) {
        if (starts_class(&sorted, i)) {
            task->contests[task->contest_count++] = (contest){.candidates = list + i};
        }
        list[i] = found[((const int64_t *)places.data)[i]];
        task->contests[task->contest_count - 1].count++;
    }
    return task->contests && td_keep_going(context);
}

// The best winners of all contests, in order.
static bool rank_winners(td_context *context, const suppression *task, td_tensor *indices) {
    size_t count = 0, size = 0;
    for (size_t number = 0; number < task->contest_count; number++) {
        count += task->contests[number].kept.count;
    }
    ranked *heap = td_allocate(context, count, sizeof *heap);
    if (!heap ||
        !td_tensor_new(context, TD_INT64, 1, (int64_t[]){(int64_t)TD_MIN(count, task->limit)}, indices)) {
        return false;
    }
    for (size_t number = 0; number < task->contest_count; number++) {
        for (size_t place = 0; place < task->contests[number].kept.count; place++) {
            heap[size++] = contest_winner(&task->contests[number], place);
        }
    }
    for (size_t at = size / 2; at-- > 0 && td_keep_going_at(context, at);) {
        heap_sift(BEST_FIRST, heap, size, at, heap[at]);
    }
    for (size_t i = 0; i < indices->count && td_keep_going_at(context, i); i++) {
        ((int64_t *)indices->data)[i] = heap[0].index;
        size--;
        heap_sift(BEST_FIRST, heap, size, 0, heap[size]);
    }
    return td_keep_going(context);
}

static bool take_rows(td_context *context, const td_tensor *x, const td_tensor *indices, td_tensor *y) {
    if (!td_tensor_new(context, x->dtype, x->rank, (int64_t[]){indices->shape[0], 4}, y)) {
        return false;
    }
    size_t width = td_dtype_size(x->dtype) * (x->rank == 2 ? 4 : 1);
    for (size_t i = 0; i < indices->count && td_keep_going_at(context, i); i++) {
        size_t row = (size_t)((const int64_t *)indices->data)[i];
        memcpy((char *)y->data + i * width, (const char *)x->data + row * width, width);
    }
    return td_keep_going(context);
}

static bool check_one_for_each_box(td_context *context, const char *name, const td_tensor *list,
                                   const td_tensor *boxes) {
    return (list->rank == 1 && list->shape[0] == boxes->shape[0]) ||
           td_invalid(context, "`%s` has shape %s but must be [%" PRId64 "], to match `x` %s", name,
                      td_tensor_shape_text(list).text, boxes->shape[0], td_tensor_shape_text(boxes).text);
}

static bool check_arguments(td_context *context, const td_argument *arguments) {
    const td_tensor *boxes = &arguments[X].tensor;
    if (boxes->rank != 2 || boxes->shape[1] != 4) {
        return td_invalid(context, "`x` has shape %s but must be [boxes,4]",
                          td_tensor_shape_text(boxes).text);
    }
    if (arguments[MAX_OUTPUT].integer < 0) {
        return td_invalid(context, "`max_output_boxes` is %" PRId64 " but must be at least 0",
                          arguments[MAX_OUTPUT].integer);
    }
    return check_one_for_each_box(context, "scores", &arguments[SCORES].tensor, boxes) &&
           check_one_for_each_box(context, "classes", &arguments[CLASSES].tensor, boxes);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_argument *arguments = node->arguments;
    td_tensor *indices = &results[KEPT_INDICES];
    suppression task;
    return check_arguments(context, arguments) && suppression_start(context, arguments, &task) &&
           form_contests(context, &task, arguments[CLASSES].tensor.data) &&
           suppression_play(context, &task) && rank_winners(context, &task, indices) &&
           take_rows(context, &arguments[X].tensor, indices, &results[KEPT_BOXES]) &&
           take_rows(context, &arguments[SCORES].tensor, indices, &results[KEPT_SCORES]) &&
           take_rows(context, &arguments[CLASSES].tensor, indices, &results[KEPT_CLASSES]);
}

const td_op td_op_batched_nms = {
    .name = "batched_nms",
    .summary = "Suppression for boxes that have one class each, as torchvision's batched_nms. It gives the "
               "kept ones, best first.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The boxes, [boxes, 4], each as two opposite corners.",
                     .dtypes = TD_NUMBERS),
        TD_PARAMETER("scores", TD_TENSOR, "One for each box.", .dtypes = TD_FLOATS, .is_list = true),
        TD_PARAMETER("max_output_boxes", TD_INTEGER, "The most to keep in all. Without it there is no limit.",
                     .optional = true),
        SUPPRESSION_RULES,
        TD_PARAMETER("classes", TD_TENSOR,
                     "An integer for each box. Boxes of different classes never suppress each other.",
                     .typing = TD_INDEX_DTYPE, .is_list = true)),
    .results = TD_RESULTS(TD_RESULT("boxes", "The kept rows of x, [kept, 4]."),
                          TD_RESULT("scores",
                                    "Their scores, highest first. Among equals the earlier box comes first.",
                                    .like = "scores"),
                          TD_RESULT("classes", "Their classes, as int64.", .dtypes = TD_SET(TD_INT64)),
                          TD_RESULT("indices", "Their rows in x, as int64.", .dtypes = TD_SET(TD_INT64))),
    .example_request = "{\"x\":[[0,0,4,4],[0,1,4,5],[0,0,4,4]],\"scores\":[0.7,0.9,0.4],\"classes\":[0,0,1],"
                       "\"iou_threshold\":0.5}",
    .example_reply = "{\"boxes\":{\"dtype\":\"int64\",\"shape\":[2,4],\"data\":[[0,1,4,5],[0,0,4,4]]},"
                     "\"scores\":{\"dtype\":\"float64\",\"shape\":[2],\"data\":[0.9,0.4]},"
                     "\"classes\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[0,1]},"
                     "\"indices\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,2]}}",
    .run = run,
};
