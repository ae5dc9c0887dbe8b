#include "tests/unit/support/numbers.h"

#include <stdlib.h>

#define OP "non_max_suppression"

typedef struct {
    td_tensor boxes, scores;
    bool is_centred;
    // -1 and NaN stand for an absent argument.
    int64_t limit;
    double score_threshold;
    double iou_threshold;
} request;

typedef struct {
    double score, low[2], high[2];
    int64_t index;
} candidate;

// Coordinates are small whole numbers, and thresholds are eighths, so this is exact in every dtype.
static bool overlap(const candidate *a, const candidate *b, double threshold) {
    double shared = 1, a_area = 1, b_area = 1;
    for (int axis = 0; axis < 2; axis++) {
        shared *= fmax(0, fmin(a->high[axis], b->high[axis]) - fmax(a->low[axis], b->low[axis]));
        a_area *= a->high[axis] - a->low[axis];
        b_area *= b->high[axis] - b->low[axis];
    }
    return shared > 0 && shared > threshold * (a_area + b_area - shared);
}

static int compare(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->score == b->score || (isnan(a->score) && isnan(b->score))) {
        return a->index < b->index ? -1 : 1;
    }
    return isnan(a->score) || a->score > b->score ? -1 : 1;
}

static candidate candidate_at(const request *given, int64_t batch, int64_t class, int64_t index) {
    const int64_t *shape = given->scores.shape;
    candidate one = {.score = number_at(&given->scores, (batch * shape[1] + class) * shape[2] + index),
                     .index = index};
    for (int axis = 0; axis < 2; axis++) {
        size_t at = (batch * shape[2] + index) * 4 + axis;
        double first = number_at(&given->boxes, at), second = number_at(&given->boxes, at + 2);
        one.low[axis] = given->is_centred ? first - second / 2 : first > second ? second : first;
        one.high[axis] = given->is_centred ? first + second / 2 : first > second ? first : second;
    }
    return one;
}

// Appends the rows of one class, and returns their end.
static int64_t *suppress_plainly(const request *given, int64_t batch, int64_t class, candidate *list,
                                 int64_t *row) {
    int64_t count = given->scores.shape[2], kept = 0;
    for (int64_t i = 0; i < count; i++) {
        list[i] = candidate_at(given, batch, class, i);
    }
    qsort(list, count, sizeof *list, compare);
    for (int64_t i = 0; i < count && kept != given->limit; i++) {
        bool stays = isnan(given->score_threshold) || list[i].score > given->score_threshold;
        for (int64_t j = 0; stays && j < kept; j++) {
            stays = !overlap(&list[i], &list[j], given->iou_threshold);
        }
        if (stays) {
            list[kept++] = list[i];
            *row++ = batch, *row++ = class, *row++ = list[i].index;
        }
    }
    return row;
}

static td_values inputs_of(td_context *context, const request *given) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", given->boxes);
    add_tensor(context, &inputs, "scores", given->scores);
    add_tensor(context, &inputs, "center_point_box", integer_of(context, given->is_centred));
    add_tensor(context, &inputs, "iou_threshold",
               tensor_of(context, TD_FLOAT64, 0, NULL, &given->iou_threshold));
    if (given->limit >= 0) {
        add_tensor(context, &inputs, "max_output_boxes_per_class", integer_of(context, given->limit));
    }
    if (!isnan(given->score_threshold)) {
        add_tensor(context, &inputs, "score_threshold",
                   tensor_of(context, TD_FLOAT64, 0, NULL, &given->score_threshold));
    }
    return inputs;
}

// Boxes may be flipped or flat, scores repeat, and a few of both are NaN or infinite.
static request random_request(td_context *context, test_random *random, const int64_t *shape) {
    request given = {.is_centred = random_bits(random) % 2};
    given.limit = random_bits(random) % 2 ? -1 : random_between(random, 0, shape[2] / 2);
    given.score_threshold = random_bits(random) % 2 ? NAN : (double)random_between(random, -8, 8);
    given.iou_threshold = (double)random_between(random, 0, 8) / 8;
    given.scores = random_numbers(context, random, random_dtype(random, TD_FLOATS), 3, shape);
    for (size_t at = 0; at < given.scores.count; at++) {
        set_float(&given.scores, at, round((double)number_at(&given.scores, at) * 4) / 4);
    }
    given.boxes = random_numbers(context, random, random_dtype(random, TD_FLOATS), 3,
                                 (int64_t[]){shape[0], shape[2], 4});
    for (size_t at = 0; at < given.boxes.count; at++) {
        double value = round((double)number_at(&given.boxes, at) * 2);
        set_float(&given.boxes, at, isinf(value) ? NAN : value);
    }
    return given;
}

static void check_request(td_context *context, request given) {
    int64_t batches = given.scores.shape[0], classes = given.scores.shape[1], count = given.scores.shape[2];
    candidate *list = td_allocate(context, count, sizeof *list);
    int64_t *rows = td_allocate(context, given.scores.count, 3 * sizeof *rows), *end = rows;
    assert_true(list && rows);
    for (int64_t number = 0; number < batches * classes; number++) {
        end = suppress_plainly(&given, number / classes, number % classes, list, end);
    }
    td_tensor expected = tensor_of(context, TD_INT64, 2, (int64_t[]){(end - rows) / 3, 3}, rows);
    td_values inputs = inputs_of(context, &given);
    td_tensor actual = result_in_both_builds(context, OP, &inputs);
    assert_tensors_equal(&actual, &expected);
}

static void check(test_random *random, int64_t batches, int64_t classes, int64_t count) {
    td_context *context = random_context(random);
    check_request(context, random_request(context, random, (int64_t[]){batches, classes, count}));
    test_context_free(context);
}

// Many are kept, so they fill several maps. Some lie far outside the stripes, and scales are powers of two.
static void passes_over_distant_boxes_only(void **state) {
    (void)state;
    test_random random = {7};
    for (int round = 0; round < 18; round++) {
        td_context *context = random_context(&random);
        request given = random_request(context, &random, (int64_t[]){1, 1, 1500});
        given.iou_threshold = round % 9 / 8.0;
        given.boxes =
            random_numbers(context, &random, round % 2 ? TD_FLOAT32 : TD_FLOAT64, 3, given.boxes.shape);
        double scale = ldexp(1, round % 3 * 40 - 40);
        for (size_t i = 0; i < given.boxes.count / 2; i++) {
            int64_t reach = round % 4 == 0 && i % 97 == 0 ? 100000 : 60 + 10 * round;
            int64_t place = random_between(&random, -reach, reach), size = random_between(&random, 0, 40);
            set_float(&given.boxes, i / 2 * 4 + i % 2, (double)place * scale);
            set_float(&given.boxes, i / 2 * 4 + i % 2 + 2,
                      (double)(given.is_centred ? size : place + size) * scale);
        }
        check_request(context, given);
        test_context_free(context);
    }
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        int64_t batches = random_between(&random, 0, 3), classes = random_between(&random, 0, 5);
        check(&random, batches, classes, random_between(&random, 0, 150));
    }
}

static void goes_through_many_rounds_and_contests(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 12; round++) {
        check(&random, 1 + round % 2, 1 + round % 3, random_between(&random, 513, 2000));
    }
    check(&random, 40, 90, 40);
}

// The indices that stay, best first, where a box meets only those of its class.
static td_tensor suppress_by_class_plainly(td_context *context, const request *given,
                                           const int64_t *classes) {
    int64_t count = given->scores.shape[2], kept = 0;
    candidate *list = td_allocate(context, count, sizeof *list);
    int64_t *indices = td_allocate(context, count, sizeof *indices);
    assert_true(list && indices);
    for (int64_t i = 0; i < count; i++) {
        list[i] = candidate_at(given, 0, 0, i);
    }
    qsort(list, count, sizeof *list, compare);
    for (int64_t i = 0; i < count && kept != given->limit; i++) {
        bool stays = isnan(given->score_threshold) || list[i].score > given->score_threshold;
        for (int64_t j = 0; stays && j < kept; j++) {
            stays = classes[list[i].index] != classes[list[j].index] ||
                    !overlap(&list[i], &list[j], given->iou_threshold);
        }
        if (stays) {
            indices[kept] = list[i].index;
            list[kept++] = list[i];
        }
    }
    return tensor_of(context, TD_INT64, 1, &kept, indices);
}

static td_values batched_inputs_of(td_context *context, test_random *random, const request *given) {
    int64_t count = given->scores.shape[2], most = random_between(random, 0, 6);
    td_values inputs = inputs_of(context, given);
    td_values_find(&inputs, "x")->tensor =
        tensor_of(context, given->boxes.dtype, 2, (int64_t[]){count, 4}, given->boxes.data);
    td_values_find(&inputs, "scores")->tensor =
        tensor_of(context, given->scores.dtype, 1, &count, given->scores.data);
    if (given->limit >= 0) {
        td_values_find(&inputs, "max_output_boxes_per_class")->name = "max_output_boxes";
    }
    td_tensor classes = random_tensor(context, random, TD_INT64, 1, &count);
    for (int64_t i = 0; i < count; i++) {
        ((int64_t *)classes.data)[i] = random_between(random, -most, most) * (INT64_MAX / 6);
    }
    add_tensor(context, &inputs, "classes", classes);
    return inputs;
}

static void assert_gathered(td_context *context, const td_value *source, td_tensor indices,
                            td_tensor actual) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", source->tensor);
    add_tensor(context, &inputs, "indices", indices);
    assert_tensors_equal(&actual, &call_op(context, "gather", &inputs).items->tensor);
}

static void batched_nms_matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {4};
    for (int round = 0; round < 300; round++) {
        td_context *context = random_context(&random);
        int64_t count = random_between(&random, 0, round % 50 ? 150 : 5000);
        request given = random_request(context, &random, (int64_t[]){1, 1, count});
        td_values inputs = batched_inputs_of(context, &random, &given);
        const td_value *classes = td_values_find(&inputs, "classes");
        td_tensor expected = suppress_by_class_plainly(context, &given, classes->tensor.data);
        td_values results = call_op(context, "batched_nms", &inputs);
        td_tensor indices = result_named(&results, "indices");
        assert_tensors_equal(&indices, &expected);
        assert_gathered(context, td_values_find(&inputs, "x"), indices, result_named(&results, "boxes"));
        assert_gathered(context, td_values_find(&inputs, "scores"), indices,
                        result_named(&results, "scores"));
        assert_gathered(context, classes, indices, result_named(&results, "classes"));
        test_context_free(context);
    }
}

static void assert_fails_cleanly(td_context *context, const char *op, const td_values *inputs) {
    test_host *host = test_host_of(context);
    size_t before = host->allocations;
    (void)call_op(context, op, inputs);
    for (size_t left = host->allocations - before; left > 0; left--) {
        host->fail_at = host->allocations + left;
        assert_op_fails(context, op, inputs, TD_OVERLOADED, "");
    }
    context->cancel = TD_OVERLOADED;
    assert_op_fails(context, op, inputs, TD_OVERLOADED, "cancelled");
    context->cancel = TD_OK;
}

static void fails_cleanly_when_cancelled_or_out_of_memory(void **state) {
    td_context *context = *state;
    test_random random = {3};
    request given = random_request(context, &random, (int64_t[]){2, 2, 50});
    given.limit = -1;
    td_values inputs = inputs_of(context, &given);
    assert_fails_cleanly(context, OP, &inputs);
    given = random_request(context, &random, (int64_t[]){1, 1, 50});
    inputs = batched_inputs_of(context, &random, &given);
    assert_fails_cleanly(context, "batched_nms", &inputs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(passes_over_distant_boxes_only),
        cmocka_unit_test(goes_through_many_rounds_and_contests),
        cmocka_unit_test(batched_nms_matches_a_plain_loop),
        context_test(fails_cleanly_when_cancelled_or_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
