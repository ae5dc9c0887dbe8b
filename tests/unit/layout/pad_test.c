#include "tests/unit/layout/sampling.h"

enum { CONSTANT, REFLECT, EDGE, WRAP };

typedef struct {
    td_tensor x, fill;
    int mode;
    int64_t before[TD_MAX_RANK], after[TD_MAX_RANK];
} pad_call;

// Brings an index into [low, high] a bounce or a turn at a time.
static int64_t bring_inside(int mode, int64_t index, int64_t low, int64_t high) {
    while (index < low || index > high) {
        int64_t edge = index < low ? low : high;
        if (mode == EDGE || low == high) {
            return edge;
        }
        int64_t turn = index < low ? high - low + 1 : low - high - 1;
        index = mode == REFLECT ? 2 * edge - index : index + turn;
    }
    return index;
}

static const void *source(const void *argument, const int64_t *at) {
    const pad_call *call = argument;
    int64_t from[TD_MAX_RANK] = {0};
    for (int axis = 0; axis < call->x.rank; axis++) {
        int64_t index = at[axis] - call->before[axis], size = call->x.shape[axis];
        if (call->mode == CONSTANT && (index < 0 || index >= size)) {
            return call->fill.data;
        }
        from[axis] = bring_inside(call->mode, index, TD_MAX(-call->before[axis], 0),
                                  size - 1 + TD_MIN(call->after[axis], 0));
    }
    return element_at(&call->x, from);
}

// Only mode constant may keep nothing of an axis.
static void choose_pads(test_random *random, pad_call *call, int64_t axis, int64_t most) {
    int64_t size = call->x.shape[axis], first, second;
    if (call->mode == CONSTANT) {
        first = random_between(random, random_bits(random) % 4 ? 0 : -size - most, most);
        second =
            random_between(random, random_bits(random) % 4 ? TD_MAX(-size - first, 0) : -size - first, most);
    } else if (size > 0) {
        first = random_between(random, TD_MAX(1 - size, -3), most);
        second = random_between(random, TD_MAX(1 - size - TD_MIN(first, 0), -3), most);
    } else {
        return;
    }
    bool swap = random_bits(random) % 2;
    call->before[axis] = swap ? second : first;
    call->after[axis] = swap ? first : second;
}

static void check(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    pad_call call = {.x = x, .mode = (int)random_between(random, CONSTANT, WRAP)};
    call.fill = random_tensor(context, random, x.dtype, 0, NULL);
    int64_t axes[TD_MAX_RANK] = {0}, written[TD_MAX_RANK], pads[TD_MAX_INTEGERS];
    shuffle_axes(random, x.rank, axes, written);
    int count = (int)random_between(random, TD_MIN(x.rank, 1), TD_MIN(x.rank, 3));
    test_shape shape = shape_of(&x);
    for (int i = 0; i < count; i++) {
        choose_pads(random, &call, axes[i], i == 0 && x.count < 1000 ? 20 : 2);
        pads[i] = call.before[axes[i]];
        pads[count + i] = call.after[axes[i]];
        shape.sizes[axes[i]] += pads[i] + pads[count + i];
    }
    if (random_bits(random) % 2) {
        add_tensor(context, inputs, "axes", list_of(context, count, written));
    } else {
        count = x.rank;
        memcpy(pads, call.before, (size_t)count * sizeof *pads);
        memcpy(pads + count, call.after, (size_t)count * sizeof *pads);
    }
    add_tensor(context, inputs, "pads", list_of(context, 2 * count, pads));
    add_tensor(context, inputs, "constant_value", call.fill);
    add_word(context, inputs, "mode", (const char *[]){"constant", "reflect", "edge", "wrap"}[call.mode]);
    assert_samples(context, "pad", inputs, shape, source, &call);
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    for_random_tensors(1, "x", check);
    for_random_tensors(2, "x", check);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_a_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
