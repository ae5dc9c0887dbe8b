// transpose, slice, concat, tile, expand, space_to_depth and depth_to_space.
#include "tests/unit/layout/sampling.h"

// Index i of the result's axis a is index (start[a] + i * step[a]) % size of axis axes[a] of x.
typedef struct {
    td_tensor x;
    int64_t axes[TD_MAX_RANK], start[TD_MAX_RANK], step[TD_MAX_RANK];
} walk;

static walk walk_in_order(td_tensor x) {
    walk call = {.x = x};
    for (int axis = 0; axis < x.rank; axis++) {
        call.axes[axis] = axis;
        call.step[axis] = 1;
    }
    return call;
}

static const void *walk_source(const void *argument, const int64_t *at) {
    const walk *call = argument;
    int64_t from[TD_MAX_RANK] = {0};
    for (int i = 0; i < call->x.rank; i++) {
        from[call->axes[i]] = (call->start[i] + at[i] * call->step[i]) % call->x.shape[call->axes[i]];
    }
    return element_at(&call->x, from);
}

static void check_transpose(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    walk call = walk_in_order(x);
    int64_t written[TD_MAX_RANK];
    shuffle_axes(random, x.rank, call.axes, written);
    test_shape shape = {x.rank, {0}};
    for (int i = 0; i < x.rank; i++) {
        shape.sizes[i] = x.shape[call.axes[i]];
    }
    add_tensor(context, inputs, "perm", list_of(context, x.rank, written));
    assert_samples(context, "transpose", inputs, shape, walk_source, &call);
}

static int64_t random_bound(test_random *random, int64_t size, int64_t extreme) {
    return random_bits(random) % 2 ? extreme : random_between(random, -size - 2, size + 2);
}

// Returns how many indices lie from `*start`, which it resolves, to `end`.
static int64_t count_steps(int64_t size, int64_t *start, int64_t end, int64_t step) {
    *start = TD_MAX(*start < 0 ? *start + size : *start, 0);
    *start = step < 0 ? TD_MIN(*start, size - 1) : *start;
    end += end < 0 ? size : 0;
    int64_t count = 0;
    for (int64_t i = *start; i >= 0 && i < size && (step > 0 ? i < end : i > end); i += step) {
        count++;
    }
    return count;
}

static void check_slice(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    walk call = walk_in_order(x);
    int64_t axes[TD_MAX_RANK] = {0}, written[TD_MAX_RANK], starts[TD_MAX_RANK], ends[TD_MAX_RANK],
            steps[TD_MAX_RANK];
    shuffle_axes(random, x.rank, axes, written);
    int count = (int)random_between(random, TD_MIN(x.rank, 1), TD_MIN(x.rank, 3));
    test_shape shape = shape_of(&x);
    for (int i = 0; i < count; i++) {
        int64_t axis = axes[i], size = x.shape[axis];
        call.step[axis] = steps[i] = (const int64_t[]){1, 1, -1, 2, -2, 3, -7}[random_bits(random) % 7];
        call.start[axis] = starts[i] = random_bound(random, size, steps[i] > 0 ? INT64_MIN : INT64_MAX);
        ends[i] = random_bound(random, size, steps[i] > 0 ? INT64_MAX : INT64_MIN);
        shape.sizes[axis] = count_steps(size, &call.start[axis], ends[i], steps[i]);
    }
    add_tensor(context, inputs, "starts", list_of(context, count, starts));
    add_tensor(context, inputs, "ends", list_of(context, count, ends));
    add_tensor(context, inputs, "axes", list_of(context, count, written));
    add_tensor(context, inputs, "steps", list_of(context, count, steps));
    assert_samples(context, "slice", inputs, shape, walk_source, &call);
}

static int64_t random_repeats(test_random *random, int64_t *room) {
    int64_t repeats = random_between(random, random_bits(random) % 50 != 0, *room);
    *room /= TD_MAX(repeats, 1);
    return repeats;
}

static void check_tile(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    walk call = walk_in_order(x);
    test_shape shape = shape_of(&x);
    int64_t repeats[TD_MAX_RANK], room = x.count < 1000 ? 20 : 4;
    for (int axis = x.rank - 1; axis >= 0; axis--) {
        repeats[axis] = random_bits(random) % 2 ? random_repeats(random, &room) : 1;
        shape.sizes[axis] *= repeats[axis];
    }
    add_tensor(context, inputs, "repeats", list_of(context, x.rank, repeats));
    assert_samples(context, "tile", inputs, shape, walk_source, &call);
}

static void check_expand(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    int added = (int)random_between(random, 0, TD_MIN(TD_MAX_RANK - x.rank, 2));
    int left_out = added ? 0 : (int)random_between(random, 0, x.rank);
    walk call = walk_in_order((td_tensor){.dtype = x.dtype, .rank = x.rank + added, .data = x.data});
    test_shape shape = {call.x.rank, {0}};
    int64_t given[TD_MAX_RANK], room = x.count < 1000 ? 20 : 4;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        int64_t size = call.x.shape[axis] = axis < added ? 1 : x.shape[axis - added];
        shape.sizes[axis] = size == 1 && axis >= left_out ? random_repeats(random, &room) : size;
        given[axis] = size == 1 || random_bits(random) % 2 ? shape.sizes[axis] : 1;
    }
    add_tensor(context, inputs, "shape", list_of(context, shape.rank - left_out, given + left_out));
    assert_samples(context, "expand", inputs, shape, walk_source, &call);
}

static const char *const PART_NAMES[] = {"x0", "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7", "x8",
                                         "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16"};

typedef struct {
    int axis;
    const td_value *parts;
} concat_call;

static const void *concat_source(const void *argument, const int64_t *at) {
    const concat_call *call = argument;
    int64_t from[TD_MAX_RANK];
    memcpy(from, at, sizeof from);
    const td_value *part = call->parts;
    for (; from[call->axis] >= part->tensor.shape[call->axis]; part++) {
        from[call->axis] -= part->tensor.shape[call->axis];
    }
    return element_at(&part->tensor, from);
}

static void check_concat(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    if (x.rank == 0) {
        add_tensor(context, inputs, "axis", integer_of(context, 0));
        assert_op_fails(context, "concat", inputs, TD_INVALID_ARGUMENT, "rank 0 has no axes");
        return;
    }
    int axis = (int)random_between(random, 0, x.rank - 1);
    test_shape shape = shape_of(&x), part = shape;
    for (int64_t i = 0, more = random_between(random, 0, 5); i < more; i++) {
        part.sizes[axis] = random_between(random, 0, x.shape[axis] + 1);
        shape.sizes[axis] += part.sizes[axis];
        add_tensor(context, inputs, PART_NAMES[i + 1],
                   random_tensor(context, random, x.dtype, x.rank, part.sizes));
    }
    add_tensor(context, inputs, "axis", integer_of(context, axis - x.rank * random_between(random, 0, 1)));
    assert_samples(context, "concat", inputs, shape, concat_source, &(concat_call){axis, inputs->items});
}

// Equal columns side by side, as in stacking the channels of an image.
static void check_stack(td_context *context, test_random *random, td_tensor x, td_values *inputs) {
    int64_t part[] = {(int64_t)x.count / 2, random_between(random, 1, 2)},
            ways = random_between(random, 2, random_bits(random) % 2 ? 5 : TD_COUNT(PART_NAMES));
    inputs->count = 0;
    for (int64_t i = 0; i < ways; i++) {
        add_tensor(context, inputs, PART_NAMES[i], random_tensor(context, random, x.dtype, 2, part));
    }
    add_tensor(context, inputs, "axis", integer_of(context, 1));
    test_shape shape = {2, {part[0], ways * part[1]}};
    assert_samples(context, "concat", inputs, shape, concat_source, &(concat_call){1, inputs->items});
}

typedef struct {
    td_tensor x;
    int64_t side;
    bool crd;
} depth_call;

static const void *depth_source(const void *argument, const int64_t *at) {
    const depth_call *call = argument;
    int64_t b = call->side, place = at[2] % b * b + at[3] % b;
    int64_t channel = call->crd ? at[1] * b * b + place : place * (call->x.shape[1] / b / b) + at[1];
    return element_at(&call->x, (const int64_t[TD_MAX_RANK]){at[0], channel, at[2] / b, at[3] / b});
}

static void depth_goes_to_space_and_back(void **state) {
    (void)state;
    test_random random = {6};
    for (int round = 0; round < 600; round++) {
        td_context *context = random_context(&random);
        int64_t b = random_between(&random, 1, 5), n = random_between(&random, round % 20 != 1, 2);
        int64_t c = random_between(&random, round % 20 != 2, 3), w = random_between(&random, 1, 40);
        int64_t h = random_between(&random, round % 20 != 3, round % 50 ? 3 : 70);
        td_dtype dtype = random_dtype(&random, TD_NUMERIC);
        td_tensor x = random_tensor(context, &random, dtype, 4, (const int64_t[]){n, c * b * b, h, w});
        depth_call call = {x, b, random_bits(&random) % 2};
        td_values inputs = {0};
        add_tensor(context, &inputs, "x", x);
        add_tensor(context, &inputs, "blocksize", integer_of(context, b));
        if (call.crd) {
            add_word(context, &inputs, "mode", "CRD");
        }
        test_shape shape = {4, {n, c, h * b, w * b}};
        inputs.items[0].tensor =
            assert_samples(context, "depth_to_space", &inputs, shape, depth_source, &call);
        if (!call.crd) {
            td_values results = call_op(context, "space_to_depth", &inputs);
            assert_tensors_equal(&results.items[0].tensor, &x);
        }
        test_context_free(context);
    }
}

static void transpose_matches_a_plain_loop(void **state) {
    (void)state;
    for_random_tensors(1, "x", check_transpose);
}

static void slice_matches_a_plain_loop(void **state) {
    (void)state;
    for_random_tensors(2, "x", check_slice);
}

static void tile_and_expand_match_a_plain_loop(void **state) {
    (void)state;
    for_random_tensors(3, "x", check_tile);
    for_random_tensors(4, "x", check_expand);
}

static void concat_matches_a_plain_loop(void **state) {
    (void)state;
    for_random_tensors(5, "x0", check_concat);
    for_random_tensors(7, "x0", check_stack);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transpose_matches_a_plain_loop),     cmocka_unit_test(slice_matches_a_plain_loop),
        cmocka_unit_test(tile_and_expand_match_a_plain_loop), cmocka_unit_test(concat_matches_a_plain_loop),
        cmocka_unit_test(depth_goes_to_space_and_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
