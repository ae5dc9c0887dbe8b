// gather, gather_nd, scatter_nd, compress and one_hot against loops over single elements.
#include "tensord/half.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef void check_fn(td_context *context, test_random *random, int64_t scale);

static size_t product(const int64_t *shape, int begin, int end) {
    size_t count = 1;
    for (int axis = begin; axis < end; axis++) {
        count *= (size_t)shape[axis];
    }
    return count;
}

static void append(test_shape *shape, const int64_t *sizes, int begin, int end) {
    for (int axis = begin; axis < end; axis++) {
        shape->sizes[shape->rank++] = sizes[axis];
    }
}

static td_tensor blank(td_context *context, td_dtype dtype, test_shape shape) {
    td_tensor tensor;
    assert_true(td_tensor_new(context, dtype, shape.rank, shape.sizes, &tensor));
    return tensor;
}

static char *element(const td_tensor *tensor, size_t at) {
    return (char *)tensor->data + at * td_dtype_size(tensor->dtype);
}

static void move(const td_tensor *to, size_t at, const td_tensor *from, size_t source) {
    memcpy(element(to, at), element(from, source), td_dtype_size(to->dtype));
}

// Of rank 1 to 5, and not empty.
static td_tensor some_tensor(td_context *context, test_random *random, int64_t scale) {
    test_shape shape;
    do {
        shape = random_shape(random, scale);
    } while (shape.rank < 1 || shape.rank > 5 || product(shape.sizes, 0, shape.rank) == 0);
    return random_tensor(context, random, random_dtype(random, TD_NUMERIC), shape.rank, shape.sizes);
}

// Adds up to two axes for tuples that each pick `each` elements.
static void append_points(test_random *random, test_shape *shape, size_t each, int64_t scale) {
    int64_t room = TD_MAX(scale / (int64_t)each, 3);
    for (int64_t axes = random_between(random, 0, 2); axes > 0; axes--) {
        int64_t size = random_between(random, 1, room);
        shape->sizes[shape->rank++] = random_bits(random) % 30 ? size : 0;
        room /= size;
    }
}

// Adds `indices`, written from either end, and returns them counted from the start.
static const int64_t *add_indices(td_context *context, test_random *random, td_values *inputs,
                                  test_shape shape, const int64_t *sizes, int length) {
    td_tensor plain = blank(context, TD_INT64, shape);
    td_tensor given = blank(context, TD_INT64, shape);
    for (size_t at = 0; at < plain.count; at++) {
        int64_t size = sizes[at % (size_t)length];
        int64_t index = random_between(random, -size, size - 1);
        ((int64_t *)given.data)[at] = index;
        ((int64_t *)plain.data)[at] = (index + size) % size;
    }
    assert_true(
        td_tensor_convert(context, "indices", &given, random_bits(random) % 2 ? TD_INT32 : TD_INT64, &given));
    add_tensor(context, inputs, "indices", given);
    return plain.data;
}

static size_t slot_of(const int64_t *tuple, const int64_t *sizes, int length) {
    size_t slot = 0;
    for (int axis = 0; axis < length; axis++) {
        slot += (size_t)tuple[axis] * product(sizes, axis + 1, length);
    }
    return slot;
}

static void assert_gives(td_context *context, const char *op, const td_values *inputs, td_tensor expected) {
    td_values results = call_op(context, op, inputs);
    td_tensor y = result_named(&results, "y");
    assert_tensors_equal(&y, &expected);
}

static td_tensor taken(td_context *context, const td_tensor *x, int axis, const int64_t *indices,
                       test_shape points) {
    test_shape shape = {0};
    append(&shape, x->shape, 0, axis);
    append(&shape, points.sizes, 0, points.rank);
    append(&shape, x->shape, axis + 1, x->rank);
    td_tensor y = blank(context, x->dtype, shape);
    size_t inner = product(x->shape, axis + 1, x->rank);
    size_t count = product(points.sizes, 0, points.rank);
    for (size_t at = 0; at < y.count; at++) {
        size_t row = at / inner / count * (size_t)x->shape[axis] + (size_t)indices[at / inner % count];
        move(&y, at, x, row * inner + at % inner);
    }
    return y;
}

static void check_gather(td_context *context, test_random *random, int64_t scale) {
    td_tensor x = some_tensor(context, random, scale);
    int axis = (int)random_between(random, 0, x.rank - 1);
    test_shape points = {0};
    append_points(random, &points, x.count / (size_t)x.shape[axis], scale);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, axis - x.rank * random_between(random, 0, 1)));
    const int64_t *indices = add_indices(context, random, &inputs, points, x.shape + axis, 1);
    assert_gives(context, "gather", &inputs, taken(context, &x, axis, indices, points));
}

static void check_gather_nd(td_context *context, test_random *random, int64_t scale) {
    td_tensor x = some_tensor(context, random, scale);
    int batch = (int)random_between(random, 0, x.rank - 1);
    int length = (int)random_between(random, 1, x.rank - batch);
    size_t inner = product(x.shape, batch + length, x.rank);
    size_t groups = product(x.shape, 0, batch);
    test_shape shape = {0};
    append(&shape, x.shape, 0, batch);
    append_points(random, &shape, groups * inner, scale);
    test_shape points = shape;
    points.sizes[points.rank++] = length;
    append(&shape, x.shape, batch + length, x.rank);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "batch_dims", integer_of(context, batch));
    const int64_t *indices = add_indices(context, random, &inputs, points, x.shape + batch, length);
    td_tensor y = blank(context, x.dtype, shape);
    for (size_t at = 0; at < y.count; at++) {
        size_t slot = slot_of(indices + at / inner * (size_t)length, x.shape + batch, length);
        move(&y, at, &x, at / (y.count / groups) * (x.count / groups) + slot * inner + at % inner);
    }
    assert_gives(context, "gather_nd", &inputs, y);
}

enum { NONE, ADD, MUL, MIN, MAX };

static double float_of(td_dtype dtype, uint64_t bits) {
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    return dtype == TD_FLOAT16    ? td_float16_to_float((uint16_t)bits)
           : dtype == TD_BFLOAT16 ? td_bfloat16_to_float((uint16_t)bits)
           : dtype == TD_FLOAT32  ? td_bits_float((uint32_t)bits)
                                  : wide;
}

static uint64_t combine_floats(td_dtype dtype, int reduction, uint64_t old, uint64_t update) {
    double a = float_of(dtype, old);
    double b = float_of(dtype, update);
    if (isnan(a)) {
        return old;
    }
    if (reduction >= MIN) {
        return isnan(b) || (reduction == MIN ? b < a : b > a) ? update : old;
    }
    double result = reduction == ADD ? a + b : a * b;
    uint64_t bits;
    memcpy(&bits, &result, sizeof bits);
    return dtype == TD_FLOAT16    ? td_double_to_float16(result)
           : dtype == TD_BFLOAT16 ? td_double_to_bfloat16(result)
           : dtype == TD_FLOAT32  ? td_float_bits((float)result)
                                  : bits;
}

static uint64_t combine(td_dtype dtype, int reduction, uint64_t a, uint64_t b) {
    if (reduction != NONE && td_dtype_in(dtype, TD_FLOATS)) {
        return combine_floats(dtype, reduction, a, b);
    }
    uint64_t sign = (uint64_t)td_dtype_in(dtype, TD_SIGNED) << (8 * td_dtype_size(dtype) - 1);
    bool below = (b ^ sign) < (a ^ sign);
    const uint64_t results[] = {b, dtype == TD_BOOL ? a | b : a + b, a * b, below ? b : a, below ? a : b};
    return results[reduction];
}

// Checks that the op names the first integer sum that does not fit, and returns whether there is one.
static bool check_misfit(td_context *context, const td_values *inputs, const td_tensor *x,
                         const __int128 *added) {
    for (size_t at = 0; at < x->count; at++) {
        if (!integer_fits(x->dtype, (__int128)number_at(x, at) + added[at])) {
            assert_op_fails(context, "scatter_nd", inputs, TD_INVALID_ARGUMENT, td_position_text(x, at).text);
            return true;
        }
    }
    return false;
}

static void check_scatter_nd(td_context *context, test_random *random, int64_t scale) {
    td_tensor x = some_tensor(context, random, scale);
    int length = (int)random_between(random, 0, x.rank);
    int reduction = (int)random_between(random, NONE, MAX);
    size_t inner = product(x.shape, length, x.rank);
    test_shape shape = {0};
    append_points(random, &shape, inner, scale);
    test_shape points = shape;
    points.sizes[points.rank++] = length;
    append(&shape, x.shape, length, x.rank);
    td_tensor updates = random_tensor(context, random, x.dtype, shape.rank, shape.sizes);
    bool adds_integers = reduction == ADD && td_dtype_in(x.dtype, TD_INTEGERS);
    if (adds_integers && random_bits(random) % 2) {
        shrink_integers(&x, 2);
        shrink_integers(&updates, 2 * product(shape.sizes, 0, points.rank - 1));
    }
    __int128 *added = td_allocate_zeroed(context, x.count, sizeof *added);
    assert_non_null(added);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "updates", updates);
    add_word(context, &inputs, "reduction", (const char *[]){"none", "add", "mul", "min", "max"}[reduction]);
    const int64_t *indices = add_indices(context, random, &inputs, points, x.shape, length);
    td_tensor y = tensor_of(context, x.dtype, x.rank, x.shape, x.data);
    for (size_t at = 0; at < updates.count; at++) {
        size_t place = slot_of(indices + at / inner * (size_t)length, x.shape, length) * inner + at % inner;
        char *target = element(&y, place);
        added[place] += adds_integers ? (__int128)number_at(&updates, at) : 0;
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, target, td_dtype_size(x.dtype));
        memcpy(&b, element(&updates, at), td_dtype_size(x.dtype));
        a = combine(x.dtype, reduction, a, b);
        memcpy(target, &a, td_dtype_size(x.dtype));
    }
    if (!adds_integers || !check_misfit(context, &inputs, &x, added)) {
        assert_gives(context, "scatter_nd", &inputs, y);
    }
}

static void check_compress(td_context *context, test_random *random, int64_t scale) {
    td_tensor x = some_tensor(context, random, scale);
    int axis = (int)random_between(random, -1, x.rank - 1);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    if (axis < 0) {
        x.rank = 1;
        x.shape[axis = 0] = (int64_t)x.count;
    } else {
        add_tensor(context, &inputs, "axis", integer_of(context, axis));
    }
    int64_t length = random_bits(random) % 2 ? x.shape[axis] : random_between(random, 0, x.shape[axis]);
    td_tensor condition = random_tensor(context, random, TD_BOOL, 1, &length);
    add_tensor(context, &inputs, "condition", condition);
    int64_t *indices = blank(context, TD_INT64, (test_shape){1, {length}}).data;
    test_shape points = {1, {0}};
    for (int64_t at = 0; at < length; at++) {
        if (*element(&condition, (size_t)at)) {
            indices[points.sizes[0]++] = at;
        }
    }
    assert_gives(context, "compress", &inputs, taken(context, &x, axis, indices, points));
}

static void check_one_hot(td_context *context, test_random *random, int64_t scale) {
    int64_t depth = random_between(random, 0, 60);
    td_dtype dtype = random_dtype(random, TD_NUMBERS);
    test_shape points = {0};
    append_points(random, &points, (size_t)depth + 1, scale);
    td_tensor plain = blank(context, TD_INT64, points);
    int64_t *indices = plain.data;
    for (size_t at = 0; at < plain.count; at++) {
        indices[at] = random_between(random, td_dtype_in(dtype, TD_UNSIGNED) ? 0 : -depth - 3, depth + 3);
    }
    assert_true(td_tensor_convert(context, "indices", &plain, dtype, &plain));
    int axis = (int)random_between(random, 0, points.rank);
    td_tensor values = random_tensor(context, random, random_dtype(random, TD_NUMERIC), 1, (int64_t[]){2});
    td_values inputs = {0};
    add_tensor(context, &inputs, "indices", plain);
    add_tensor(context, &inputs, "depth", integer_of(context, depth));
    add_tensor(context, &inputs, "values", values);
    add_tensor(context, &inputs, "axis", integer_of(context, axis));
    test_shape shape = {0};
    append(&shape, points.sizes, 0, axis);
    append(&shape, &depth, 0, 1);
    append(&shape, points.sizes, axis, points.rank);
    td_tensor y = blank(context, values.dtype, shape);
    size_t inner = product(points.sizes, axis, points.rank);
    for (size_t at = 0; inner > 0 && depth > 0 && at < y.count; at++) {
        int64_t index = indices[at / inner / (size_t)depth * inner + at % inner];
        int64_t place = (int64_t)(at / inner) % depth;
        move(&y, at, &values, index == place || index == place - depth);
    }
    assert_gives(context, "one_hot", &inputs, y);
}

// Mostly small cases, and some of several pieces.
static void matches_the_plain_loop(void **state) {
    check_fn *const *check = *state;
    test_random random = {5};
    for (int round = 0; round < 1200; round++) {
        td_context *context = random_context(&random);
        (*check)(context, &random, round % 25 == 0 ? 400000 : round % 2 ? 3000 : 60);
        test_context_free(context);
    }
}

static void names_the_first_index_out_of_range(void **state) {
    (void)state;
    const int64_t wrong[] = {7, -8, INT64_MAX, INT64_MIN};
    test_random random = {6};
    for (size_t i = 0; i < TD_COUNT(wrong); i++) {
        td_context *context = test_context_new(i % 2, 4);
        td_tensor indices = blank(context, TD_INT64, (test_shape){2, {200000, 2}});
        memset(indices.data, 0, td_tensor_bytes(&indices));
        ((int64_t *)indices.data)[2 * 98303 + 1] = wrong[i];
        ((int64_t *)indices.data)[2 * 98303 + 2] = 99;
        char text[80];
        snprintf(text, sizeof text, "indices[98303,1] is %lld,", (long long)wrong[i]);
        td_values inputs = {0};
        add_tensor(context, &inputs, "x", random_tensor(context, &random, TD_INT8, 2, (int64_t[]){7, 7}));
        add_tensor(context, &inputs, "indices", indices);
        assert_op_fails(context, "gather", &inputs, TD_INVALID_ARGUMENT, text);
        assert_op_fails(context, "gather_nd", &inputs, TD_INVALID_ARGUMENT, text);
        add_tensor(context, &inputs, "updates", random_tensor(context, &random, TD_INT8, 1, indices.shape));
        assert_op_fails(context, "scatter_nd", &inputs, TD_INVALID_ARGUMENT, text);
        test_context_free(context);
    }
}

#define property(op)                                                                                         \
    {                                                                                                        \
#op, matches_the_plain_loop, NULL, NULL, (check_fn *[]) {                                            \
            check_##op                                                                                       \
        }                                                                                                    \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        property(gather),   property(gather_nd), property(scatter_nd),
        property(compress), property(one_hot),   cmocka_unit_test(names_the_first_index_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
