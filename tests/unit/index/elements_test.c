// gather_elements, scatter_elements, bincount and embedding_bag against loops over single elements.
#include "tensord/scalar.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

typedef struct {
    td_tensor x, indices;
    int axis;
    // The offset in x that each index picks.
    size_t *offsets;
    td_values inputs;
} picking;

static char *element(const td_tensor *tensor, size_t at) {
    return (char *)tensor->data + at * td_dtype_size(tensor->dtype);
}

static size_t offset_of(const picking *pick, size_t at, int64_t index) {
    size_t offset = 0, stride = 1;
    for (int axis = pick->x.rank - 1; axis >= 0; stride *= (size_t)pick->x.shape[axis--]) {
        size_t size = (size_t)pick->indices.shape[axis];
        offset += stride * (axis == pick->axis ? (size_t)index : at % size);
        at /= size;
    }
    return offset;
}

static picking random_picking(td_context *context, test_random *random, td_dtype dtype, test_shape shape,
                              int axis) {
    picking pick = {.axis = axis};
    int64_t sizes[TD_MAX_RANK];
    for (int i = 0; i < shape.rank; i++) {
        sizes[i] = TD_MAX(shape.sizes[i] + (random_bits(random) % 3 ? 0 : random_between(random, 0, 1)), 1);
    }
    int64_t size = sizes[axis] = random_between(random, 1, 9);
    pick.x = random_tensor(context, random, dtype, shape.rank, sizes);
    pick.indices = random_tensor(context, random, TD_INT64, shape.rank, shape.sizes);
    pick.offsets = td_allocate(context, pick.indices.count, sizeof *pick.offsets);
    for (size_t at = 0; at < pick.indices.count; at++) {
        int64_t index = ((int64_t *)pick.indices.data)[at] = random_between(random, -size, size - 1);
        pick.offsets[at] = offset_of(&pick, at, (index + size) % size);
    }
    td_tensor given;
    assert_true(
        td_tensor_convert(context, "indices", &pick.indices, random_dtype(random, TD_SIGNED), &given));
    add_tensor(context, &pick.inputs, "x", pick.x);
    add_tensor(context, &pick.inputs, "indices", given);
    add_tensor(context, &pick.inputs, "axis", integer_of(context, axis - shape.rank * (axis % 2)));
    return pick;
}

static void check_gather(td_context *context, const picking *pick) {
    td_tensor y = result_in_both_builds(context, "gather_elements", &pick->inputs), expected;
    assert_true(td_tensor_new(context, pick->x.dtype, pick->indices.rank, pick->indices.shape, &expected));
    for (size_t at = 0; at < expected.count; at++) {
        memcpy(element(&expected, at), element(&pick->x, pick->offsets[at]), td_dtype_size(y.dtype));
    }
    assert_tensors_equal(&y, &expected);
}

// Sums of float32 show a change of order, as replacement does for the other dtypes.
static void check_scatter(td_context *context, test_random *random, picking *pick) {
    const td_tensor *x = &pick->x;
    td_tensor updates = random_tensor(context, random, x->dtype, x->rank, pick->indices.shape);
    td_tensor expected = tensor_of(context, x->dtype, x->rank, x->shape, x->data);
    for (size_t at = 0; at < updates.count; at++) {
        if (x->dtype == TD_FLOAT32) {
            float *sum = (float *)expected.data + pick->offsets[at];
            set_float(&updates, at, 1 / (double)random_between(random, 1, 1000));
            *sum = isnan(*sum) ? *sum : *sum + ((float *)updates.data)[at];
        } else {
            memcpy(element(&expected, pick->offsets[at]), element(&updates, at), td_dtype_size(x->dtype));
        }
    }
    add_tensor(context, &pick->inputs, "updates", updates);
    add_word(context, &pick->inputs, "reduction", x->dtype == TD_FLOAT32 ? "add" : "none");
    td_tensor y = result_in_both_builds(context, "scatter_elements", &pick->inputs);
    assert_tensors_equal(&y, &expected);
}

static void check_elements(test_random *random, td_dtype dtype, test_shape shape, int axis) {
    td_context *context = random_context(random);
    picking pick = random_picking(context, random, dtype, shape, axis);
    check_gather(context, &pick);
    check_scatter(context, random, &pick);
    test_context_free(context);
}

static void elements_of_any_shape(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        test_shape shape = random_shape(&random, 500);
        if (shape.rank > 0 && shape.rank <= 8) {
            int axis = (int)random_between(&random, 0, shape.rank - 1);
            check_elements(&random, random_dtype(&random, TD_NUMERIC), shape, axis);
        }
    }
}

static void elements_in_several_pieces(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 6; round++) {
        check_elements(&random, round < 3 ? TD_FLOAT32 : TD_INT16, (test_shape){3, {70, 9, 130}}, round % 3);
    }
}

static td_tensor random_below(td_context *context, test_random *random, int64_t count, int64_t end) {
    td_tensor list = random_tensor(context, random, TD_INT64, 1, &count);
    for (size_t at = 0; at < list.count; at++) {
        ((int64_t *)list.data)[at] = random_between(random, 0, end - 1);
    }
    return list;
}

static void check_bincount(test_random *random, int64_t count, bool weighted) {
    td_context *context = random_context(random);
    td_dtype dtype = random_dtype(random, TD_WHOLE);
    uint64_t largest = random_bits(random) % 2 ? 2000 : 20;
    int64_t bins = (int64_t)TD_MIN(td_dtype_greatest(dtype), largest) + 1;
    td_tensor x = random_below(context, random, count, bins),
              given = random_tensor(context, random, dtype, 1, &count);
    td_tensor weights = random_numbers(context, random, TD_FLOAT32, 1, &count);
    int64_t length = random_between(random, 0, 30);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", given);
    add_tensor(context, &inputs, "minlength", integer_of(context, length));
    if (weighted) {
        add_tensor(context, &inputs, "weights", weights);
    }
    double expected[2001] = {0};
    for (size_t at = 0; at < x.count; at++) {
        int64_t bin = ((int64_t *)x.data)[at];
        assert_true(td_store_whole(dtype, given.data, at, bin));
        expected[bin] += weighted ? (double)number_at(&weights, at) : 1;
        length = TD_MAX(length, bin + 1);
    }
    td_tensor y = result_in_both_builds(context, "bincount", &inputs);
    assert_int_equal(y.dtype, weighted ? TD_FLOAT64 : TD_INT64);
    assert_int_equal(y.count, length);
    for (size_t bin = 0; bin < y.count; bin++) {
        assert_near(&y, bin, expected[bin], 0);
    }
    test_context_free(context);
}

static void bincount_of_few_and_many(void **state) {
    (void)state;
    test_random random = {3};
    for (int round = 0; round < 200; round++) {
        check_bincount(&random, round < 8 ? 200003 : round - 8, round % 2);
    }
}

typedef struct {
    td_tensor table, indices, weights;
    const char *mode;
} bag_inputs;

static long double pooled(const bag_inputs *bags, size_t begin, size_t end, size_t column) {
    bool is_max = strcmp(bags->mode, "max") == 0;
    long double total = 0;
    for (size_t at = begin; at < end; at++) {
        size_t row = (size_t)((int64_t *)bags->indices.data)[at];
        long double value = number_at(&bags->table, row * (size_t)bags->table.shape[1] + column);
        if (!is_max) {
            total += value * (bags->weights.data ? number_at(&bags->weights, at) : 1);
        } else if (at == begin || value > total || isnan(value)) {
            total = value;
        }
    }
    return strcmp(bags->mode, "mean") == 0 && begin < end ? total / (end - begin) : total;
}

static void check_bags(test_random *random, int64_t bag_count, int64_t longest, int64_t width, int kind) {
    td_context *context = random_context(random);
    int64_t offsets[1001] = {0};
    for (int64_t bag = 0; bag < bag_count; bag++) {
        offsets[bag + 1] = offsets[bag] + random_between(random, 0, longest);
    }
    bag_inputs bags = {
        .table = random_numbers(context, random, random_dtype(random, TD_FLOATS), 2, (int64_t[]){23, width}),
        .indices = random_below(context, random, offsets[bag_count], 23),
        .mode = (const char *[]){"sum", "sum", "mean", "max"}[kind]};
    td_values inputs = {0};
    add_tensor(context, &inputs, "table", bags.table);
    add_tensor(context, &inputs, "indices", bags.indices);
    add_tensor(context, &inputs, "offsets", tensor_of(context, TD_INT64, 1, &bag_count, offsets));
    add_word(context, &inputs, "mode", bags.mode);
    if (kind == 0) {
        bags.weights =
            random_numbers(context, random, random_dtype(random, TD_FLOATS), 1, bags.indices.shape);
        add_tensor(context, &inputs, "weights", bags.weights);
    }
    td_tensor y = result_in_both_builds(context, "embedding_bag", &inputs);
    assert_int_equal(y.count, bag_count * width);
    for (size_t at = 0; at < y.count; at++) {
        const int64_t *bounds = offsets + at / (size_t)width;
        assert_near(&y, at, pooled(&bags, (size_t)bounds[0], (size_t)bounds[1], at % (size_t)width), 0.501);
    }
    test_context_free(context);
}

static void bags_in_every_mode(void **state) {
    (void)state;
    test_random random = {4};
    for (int round = 0; round < 200; round++) {
        check_bags(&random, random_between(&random, 0, 6), 11, random_between(&random, 0, 70), round % 4);
    }
    for (int kind = 0; kind < 4; kind++) {
        check_bags(&random, 3, 9, 2100, kind);
        check_bags(&random, 3, 900, 9, kind);
        check_bags(&random, 1000, 60, 3, kind);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_of_any_shape), cmocka_unit_test(elements_in_several_pieces),
        cmocka_unit_test(bincount_of_few_and_many), cmocka_unit_test(bags_in_every_mode)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
