// argmax, argmin and top_k against a stable sort of each slice's values.
#include "ops/core/axes.h"
#include "tests/unit/support/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    long double value;
    int64_t index;
} entry;

typedef struct {
    int direction;
    bool nan_first;
    bool last_first;
} rules;

static int compare(const void *left, const void *right, void *argument) {
    const entry *a = left, *b = right;
    const rules *by = argument;
    int a_is_nan = a->value != a->value, b_is_nan = b->value != b->value;
    if (a_is_nan != b_is_nan) {
        return a_is_nan == by->nan_first ? -1 : 1;
    }
    if (!a_is_nan && a->value != b->value) {
        return a->value > b->value ? -by->direction : by->direction;
    }
    return (a->index < b->index) == by->last_first ? 1 : -1;
}

// The best k of each slice: values, then indices.
static void reference(td_context *context, const td_tensor *x, int axis, int64_t k, rules by,
                      td_tensor *best) {
    td_tensor shaped = *x;
    shaped.shape[axis] = k;
    assert_true(td_tensor_new(context, x->dtype, x->rank, shaped.shape, &best[0]));
    assert_true(td_tensor_new(context, TD_INT64, x->rank, shaped.shape, &best[1]));
    td_around around = td_around_axis(x, axis);
    size_t width = td_dtype_size(x->dtype);
    entry *entries = td_allocate(context, around.length, sizeof *entries);
    for (size_t slice = 0; slice < around.outer * around.inner; slice++) {
        size_t outer = slice / around.inner, inner = slice % around.inner;
        for (size_t i = 0; i < around.length; i++) {
            entries[i] =
                (entry){number_at(x, (outer * around.length + i) * around.inner + inner), (int64_t)i};
        }
        qsort_r(entries, around.length, sizeof *entries, compare, &by);
        for (size_t i = 0; i < (size_t)k; i++) {
            size_t to = (outer * (size_t)k + i) * around.inner + inner;
            size_t from = (outer * around.length + (size_t)entries[i].index) * around.inner + inner;
            memcpy((char *)best[0].data + to * width, (char *)x->data + from * width, width);
            ((int64_t *)best[1].data)[to] = entries[i].index;
        }
    }
}

// Copies of a few elements make ties, which random bits alone would not.
static td_tensor tensor_with_ties(td_context *context, test_random *random, int rank, const int64_t *shape) {
    td_tensor x = random_tensor(context, random, random_dtype(random, TD_NUMERIC), rank, shape);
    size_t width = td_dtype_size(x.dtype);
    int64_t kinds = random_between(random, 0, 1) ? 4 : (int64_t)x.count;
    for (size_t at = 1; at < x.count; at++) {
        size_t model = (size_t)random_between(random, 0, kinds) % x.count;
        memmove((char *)x.data + at * width, (char *)x.data + model * width, width);
    }
    return x;
}

// A `k` of -1 asks for argmax or argmin.
static void check(test_random *random, int rank, const int64_t *shape, int axis, int64_t k) {
    td_context *context = random_context(random);
    td_tensor x = tensor_with_ties(context, random, rank, shape), best[2];
    bool largest = random_bits(random) & 1, last = k < 0 && (random_bits(random) & 1);
    reference(context, &x, axis, k < 0 ? 1 : k, (rules){largest ? 1 : -1, largest || k < 0, last}, best);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, axis - (random_bits(random) & 1 ? rank : 0)));
    add_tensor(context, &inputs, k < 0 ? "select_last_index" : "largest",
               integer_of(context, k < 0 ? last : largest));
    if (k < 0) {
        assert_tensors_equal(&call_op(context, largest ? "argmax" : "argmin", &inputs).items[0].tensor,
                             &best[1]);
    } else {
        add_tensor(context, &inputs, "k", integer_of(context, k));
        td_values results = call_op(context, "top_k", &inputs);
        assert_tensors_equal(&results.items[0].tensor, &best[0]);
        assert_tensors_equal(&results.items[1].tensor, &best[1]);
    }
    test_context_free(context);
}

static void random_shapes(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 600; round++) {
        int64_t shape[4];
        int rank = (int)random_between(&random, 1, 4), axis = (int)random_between(&random, 0, rank - 1);
        for (int i = 0; i < rank; i++) {
            shape[i] = random_between(&random, i == axis, i == round % rank ? 1500 >> rank : 5);
        }
        check(&random, rank, shape, axis, -1);
        check(&random, rank, shape, axis, random_between(&random, 0, shape[axis]));
    }
}

static void several_blocks_and_segments_and_the_sort(void **state) {
    (void)state;
    static const int64_t cases[][4] = {
        {1, 270000, 1, -1}, {1, 140000, 2, -1},  {2, 9000, 17, -1},  {1, 300, 600, -1},  {1100, 7, 1, -1},
        {3, 1500, 1, -1},   {1, 524300, 1, 100}, {2, 5000, 3, 4097}, {1, 5000, 1, 5000}, {1, 9000, 1, 4096},
    };
    test_random random = {2};
    for (size_t i = 0; i < 2 * TD_COUNT(cases); i++) {
        check(&random, 3, cases[i / 2], 1, cases[i / 2][3]);
    }
}

// argmax down the columns of float32 compares the floats themselves, and not their keys.
static void float_columns_with_special_values(void **state) {
    (void)state;
    const float specials[] = {-INFINITY, -1, -0.0F, 0, 1e-45F, 1, INFINITY, NAN, -NAN};
    test_random random = {3};
    for (int round = 0; round < 200; round++) {
        td_context *context = random_context(&random);
        int64_t rows = round % 100 ? random_between(&random, 1, 14) : 600;
        int64_t shape[] = {rows, random_between(&random, 16, 540)},
                last = random_between(&random, 0, TD_COUNT(specials) - 1);
        td_tensor x = random_tensor(context, &random, TD_FLOAT32, 2, shape), best[2];
        for (size_t at = 0; round > 0 && at < x.count; at++) {
            ((float *)x.data)[at] = specials[random_between(&random, 0, last)];
        }
        reference(context, &x, 0, 1, (rules){1, true, false}, best);
        td_values inputs = {0};
        add_tensor(context, &inputs, "x", x);
        assert_tensors_equal(&call_op(context, "argmax", &inputs).items[0].tensor, &best[1]);
        test_context_free(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_shapes),
                                       cmocka_unit_test(float_columns_with_special_values),
                                       cmocka_unit_test(several_blocks_and_segments_and_the_sort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
