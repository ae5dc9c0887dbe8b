#include "tests/unit/support/numbers.h"

static const char *const formats[] = {"xyxy", "xywh", "cxcywh"};

// The same random boxes in each of the formats. Their numbers are small and whole, so every dtype holds them.
static void random_boxes(td_context *context, test_random *random, td_tensor boxes[3]) {
    td_dtype dtype = random_dtype(random, TD_FLOATS);
    int64_t shape[] = {random_between(random, 0, 3), random_between(random, 0, 9), 4};
    for (int format = 0; format < 3; format++) {
        boxes[format] = random_tensor(context, random, dtype, 3, shape);
    }
    for (size_t at = 0; at < boxes->count; at += at % 2 ? 3 : 1) {
        double low = (double)random_between(random, -50, 50), half = (double)random_between(random, 0, 20);
        const double pairs[3][2] = {{low, low + 2 * half}, {low, 2 * half}, {low + half, 2 * half}};
        for (int format = 0; format < 3; format++) {
            set_float(&boxes[format], at, pairs[format][0]);
            set_float(&boxes[format], at + 2, pairs[format][1]);
        }
    }
}

static void converts_between_all_formats(void **state) {
    td_context *context = *state;
    test_random random = {1};
    for (int round = 0; round < 180; round++) {
        td_tensor boxes[3];
        random_boxes(context, &random, boxes);
        td_values inputs = {0};
        add_tensor(context, &inputs, "x", boxes[round % 3]);
        add_word(context, &inputs, "in_fmt", formats[round % 3]);
        add_word(context, &inputs, "out_fmt", formats[round / 3 % 3]);
        assert_tensors_equal(&call_op(context, "box_convert", &inputs).items->tensor, &boxes[round / 3 % 3]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(converts_between_all_formats)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
