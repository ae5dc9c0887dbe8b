#include "tests/unit/support/sparse.h"

#include <math.h>

typedef enum { SHUFFLED, SORTED, ONE_ASTRAY, ORDER_COUNT } order;

typedef struct {
    int64_t shape[2];
    td_tensor indices, values, b;
} operands;

static double get(const td_tensor *tensor, size_t at) {
    return tensor->dtype == TD_FLOAT64 ? ((double *)tensor->data)[at] : (double)((float *)tensor->data)[at];
}

static void set(const td_tensor *tensor, size_t at, double value) {
    if (tensor->dtype == TD_FLOAT64) {
        ((double *)tensor->data)[at] = value;
    } else {
        ((float *)tensor->data)[at] = (float)value;
    }
}

// Their products add exactly in float64, in any order, but not in float32. A few are infinite or NaN.
static td_tensor exact_floats(td_context *context, test_random *random, td_dtype dtype, int rank,
                              const int64_t *shape) {
    td_tensor tensor = random_tensor(context, random, dtype, rank, shape);
    for (size_t i = 0; i < tensor.count; i++) {
        set(&tensor, i, (double)random_between(random, -30000, 30000) / 8);
    }
    if (tensor.count > 0 && random_bits(random) % 4 == 0) {
        set(&tensor, random_bits(random) % tensor.count, random_bits(random) % 2 ? -NAN : INFINITY);
    }
    return tensor;
}

static operands random_operands(td_context *context, test_random *random, int64_t count, order kind) {
    operands made;
    for (int axis = 0; axis < 2; axis++) {
        made.shape[axis] = random_between(random, 1, 1 << random_between(random, 0, 9));
    }
    made.indices = random_indices(context, random, count, 2, made.shape);
    if (kind != SHUFFLED) {
        made.indices = take_rows(context, &made.indices, sorted_order(context, &made.indices));
    }
    if (kind == ONE_ASTRAY && count > 0) {
        ((int64_t *)made.indices.data)[2 * random_between(random, 0, count - 1)] =
            random_between(random, 0, made.shape[0] - 1);
    }
    td_dtype dtype = random_bits(random) % 2 ? TD_FLOAT32 : TD_FLOAT64;
    const int64_t b_shape[] = {made.shape[1], random_between(random, 1, 5 << random_between(random, 0, 4))};
    made.values = exact_floats(context, random, dtype, 1, &count);
    made.b = exact_floats(context, random, dtype, random_bits(random) % 5 ? 2 : 1, b_shape);
    return made;
}

static td_values inputs_of(td_context *context, const operands *given) {
    td_values inputs =
        sparse_inputs(context, given->indices, given->values, list_of(context, 2, given->shape));
    add_tensor(context, &inputs, "b", given->b);
    return inputs;
}

static td_tensor plain_product(td_context *context, const operands *given) {
    size_t width = given->b.count / (size_t)given->shape[1];
    td_tensor y;
    assert_true(td_tensor_new(context, given->b.dtype, given->b.rank,
                              (const int64_t[]){given->shape[0], (int64_t)width}, &y));
    double *sums = td_allocate_zeroed(context, y.count, sizeof *sums);
    for (size_t i = 0; i < given->values.count; i++) {
        const int64_t *entry = (const int64_t *)given->indices.data + 2 * i;
        for (size_t at = 0; at < width; at++) {
            sums[(size_t)entry[0] * width + at] +=
                get(&given->values, i) * get(&given->b, (size_t)entry[1] * width + at);
        }
    }
    for (size_t i = 0; i < y.count; i++) {
        set(&y, i, isnan(sums[i]) ? (double)NAN : sums[i]);
    }
    return y;
}

static int64_t count_for(test_random *random, int round) {
    return round % 20 == 0 ? 140000 : random_between(random, 1, 1 << random_between(random, 0, 10));
}

static void products_match_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        td_context *context = random_context(&random);
        operands given = random_operands(context, &random, count_for(&random, round), round % ORDER_COUNT);
        td_values inputs = inputs_of(context, &given);
        td_values results = call_op(context, "sparse_matmul", &inputs);
        assert_result(&results, "y", plain_product(context, &given));
        test_context_free(context);
    }
}

static void every_width_matches_wherever_b_starts(void **state) {
    (void)state;
    test_random random = {3};
    for (int round = 0; round < 4 * 144; round++) {
        td_context *context = random_context(&random);
        td_dtype dtype = round % 2 ? TD_FLOAT32 : TD_FLOAT64;
        int64_t count = 200, width = 1 + round / 4;
        operands given = {.shape = {9, 5}, .values = exact_floats(context, &random, dtype, 1, &count)};
        given.indices = random_indices(context, &random, count, 2, given.shape);
        given.indices = take_rows(context, &given.indices, sorted_order(context, &given.indices));
        size_t skipped = (size_t)round / 2 % 2;
        td_tensor room = exact_floats(context, &random, dtype, 1, (int64_t[]){5 * width + (int64_t)skipped});
        given.b = tensor_of(context, dtype, 2, (int64_t[]){5, width}, room.data);
        given.b.data = (char *)room.data + skipped * td_dtype_size(dtype);
        given.b.buffer = room.buffer;
        td_values inputs = inputs_of(context, &given);
        td_values results = call_op(context, "sparse_matmul", &inputs);
        assert_result(&results, "y", plain_product(context, &given));
        test_context_free(context);
    }
}

static void every_coordinate_is_checked(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 200; round++) {
        td_context *context = random_context(&random);
        operands given = random_operands(context, &random, count_for(&random, round), round % ORDER_COUNT);
        size_t at = random_bits(&random) % given.indices.count;
        const int64_t outside[] = {-1, given.shape[at % 2], INT64_MIN, INT64_MAX};
        ((int64_t *)given.indices.data)[at] = outside[random_bits(&random) % TD_COUNT(outside)];
        td_values inputs = inputs_of(context, &given);
        assert_op_fails(context, "sparse_matmul", &inputs, TD_INVALID_ARGUMENT, "is outside shape");
        test_context_free(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_match_a_plain_loop),
        cmocka_unit_test(every_width_matches_wherever_b_starts),
        cmocka_unit_test(every_coordinate_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
