// The ops that stand on the segments engine, against plain loops.
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/sparse.h"

#include <math.h>
#include <string.h>

typedef struct {
    td_context *context;
    int rank;
    int64_t count;
    int64_t shape[4];
    td_tensor indices, values;
    td_values inputs;
} entries;

// Every twentieth round spans several pieces. Some shapes are so small that a run does too.
static entries random_entries(test_random *random, int round, int rank) {
    entries made = {.context = random_context(random), .rank = rank};
    made.count = round % 20 == 0 ? 140000 : random_between(random, 0, 1 << random_between(random, 0, 10));
    for (int axis = 0; axis < rank; axis++) {
        made.shape[axis] = random_between(random, 1, 1 << random_between(random, 0, 18 / rank));
    }
    td_context *context = made.context;
    made.indices = random_indices(context, random, made.count, rank, made.shape);
    if (round % 3 == 0) {
        made.indices = take_rows(context, &made.indices, sorted_order(context, &made.indices));
    }
    made.values = random_tensor(context, random, random_dtype(random, TD_NUMERIC), 1, &made.count);
    make_sums_fit(context, &made.indices, &made.values);
    made.inputs = sparse_inputs(context, made.indices, made.values, list_of(context, rank, made.shape));
    return made;
}

static const int64_t *row_at(const td_tensor *indices, size_t row) {
    return (const int64_t *)indices->data + row * (size_t)indices->shape[1];
}

static uint64_t bits_at(const td_tensor *tensor, size_t at) {
    uint64_t bits = 0;
    size_t width = td_dtype_size(tensor->dtype);
    memcpy(&bits, (const char *)tensor->data + at * width, width);
    return bits;
}

static void check_float_sum(const td_tensor *merged, size_t place, double sum) {
    long double rounded = merged->dtype == TD_FLOAT16    ? td_float16_to_float(td_double_to_float16(sum))
                          : merged->dtype == TD_BFLOAT16 ? td_bfloat16_to_float(td_double_to_bfloat16(sum))
                          : merged->dtype == TD_FLOAT32  ? (double)(float)sum
                                                         : sum;
    assert_true(isnan(sum) ? isnan(number_at(merged, place)) : number_at(merged, place) == rounded);
}

static void check_sum(const td_tensor *merged, size_t place, const td_tensor *values, size_t begin,
                      size_t end) {
    uint64_t wrapped = 0;
    double sum = 0;
    for (size_t i = begin; i < end; i++) {
        wrapped += bits_at(values, i);
        sum += (double)number_at(values, i);
    }
    if (td_dtype_in(values->dtype, TD_FLOATS)) {
        check_float_sum(merged, place, sum);
        return;
    }
    uint64_t mask = UINT64_MAX >> (64 - 8 * td_dtype_size(values->dtype));
    assert_int_equal(bits_at(merged, place), values->dtype == TD_BOOL ? wrapped != 0 : wrapped & mask);
}

static size_t picked(const char *reduction, const td_tensor *values, size_t begin, size_t end) {
    if (strcmp(reduction, "first") == 0 || strcmp(reduction, "last") == 0) {
        return strcmp(reduction, "first") == 0 ? begin : end - 1;
    }
    int sign = strcmp(reduction, "max") == 0 ? 1 : -1;
    size_t best = begin;
    for (size_t i = begin; i < end; i++) {
        if (isnan(number_at(values, i))) {
            return i;
        }
        best = sign * number_at(values, i) > sign * number_at(values, best) ? i : best;
    }
    return best;
}

static void check_coalesce(entries *given, const char *reduction) {
    td_context *context = given->context;
    size_t *order = sorted_order(context, &given->indices);
    td_tensor indices = take_rows(context, &given->indices, order);
    td_tensor values = take_rows(context, &given->values, order);
    add_word(context, &given->inputs, "reduction", reduction);
    td_values results = call_op(context, "sparse_coalesce", &given->inputs);
    td_tensor rows = result_named(&results, "indices"), merged = result_named(&results, "values");
    size_t place = 0;
    for (size_t begin = 0, end = 0; begin < values.count; begin = end, place++) {
        assert_true(place < merged.count);
        while (end < values.count &&
               compare_rows(row_at(&indices, end), row_at(&rows, place), given->rank) == 0) {
            end++;
        }
        assert_true(end > begin);
        if (strcmp(reduction, "sum") == 0 && end - begin > 1) {
            check_sum(&merged, place, &values, begin, end);
        } else {
            assert_int_equal(bits_at(&merged, place),
                             bits_at(&values, picked(reduction, &values, begin, end)));
        }
    }
    assert_int_equal(place, merged.count);
    assert_int_equal(place, rows.shape[0]);
}

static void coalesce_reduces_each_run(void **state) {
    (void)state;
    static const char *const reductions[] = {"sum", "min", "max", "first", "last", "sum", "sum"};
    test_random random = {1};
    for (int round = 0; round < 300; round++) {
        entries given = random_entries(&random, round + 1, (int)random_between(&random, 0, 4));
        check_coalesce(&given, reductions[round % 7]);
        test_context_free(given.context);
    }
}

static void check_same_triple(const td_values *actual, const td_values *expected) {
    assert_result(actual, "indices", result_named(expected, "indices"));
    assert_result(actual, "values", result_named(expected, "values"));
    assert_result(actual, "shape", result_named(expected, "shape"));
}

static void csr_and_back_is_coalescing(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 80; round++) {
        entries given = random_entries(&random, round, 2);
        td_values merged = call_op(given.context, "sparse_coalesce", &given.inputs);
        td_values csr = call_op(given.context, "sparse_to_csr", &given.inputs);
        td_values back = call_op(given.context, "sparse_from_csr", &csr);
        check_same_triple(&back, &merged);
        test_context_free(given.context);
    }
}

static void dense_holds_the_sums_and_gives_back_those_that_are_not_zero(void **state) {
    (void)state;
    test_random random = {3};
    for (int round = 0; round < 80; round++) {
        entries given = random_entries(&random, round, (int)random_between(&random, 0, 4));
        td_context *context = given.context;
        td_values merged = call_op(context, "sparse_coalesce", &given.inputs);
        td_values dense = call_op(context, "sparse_to_dense", &given.inputs), inputs = {0};
        add_tensor(context, &inputs, "x", result_named(&dense, "y"));
        td_values back = call_op(context, "sparse_from_dense", &inputs);
        td_tensor rows = result_named(&merged, "indices"), sums = result_named(&merged, "values");
        size_t *kept = td_allocate(context, sums.count, sizeof *kept);
        int64_t count = 0;
        for (size_t i = 0; i < sums.count; i++) {
            kept[count] = i;
            count += number_at(&sums, i) != 0;
        }
        rows.shape[0] = sums.shape[0] = count;
        sums.count = (size_t)count;
        rows.count = sums.count * (size_t)given.rank;
        assert_result(&back, "indices", take_rows(context, &rows, kept));
        assert_result(&back, "values", take_rows(context, &sums, kept));
        test_context_free(context);
    }
}

static void check_entry(const td_values *results, size_t place, const int64_t *row, uint64_t bits) {
    td_tensor rows = result_named(results, "indices"), values = result_named(results, "values");
    assert_true(place < values.count);
    assert_int_equal(compare_rows(row_at(&rows, place), row, rows.shape[1]), 0);
    assert_int_equal(bits_at(&values, place), bits);
}

static void check_filling(entries *given, td_tensor fill) {
    td_context *context = given->context;
    td_tensor lines;
    assert_true(td_tensor_new(context, TD_INT64, 2, (const int64_t[]){given->count, 1}, &lines));
    for (size_t i = 0; i < lines.count; i++) {
        ((int64_t *)lines.data)[i] = row_at(&given->indices, i)[0];
    }
    size_t *order = sorted_order(context, &lines);
    add_tensor(context, &given->inputs, "default_value", fill);
    td_values results = call_op(context, "sparse_fill_empty_rows", &given->inputs);
    td_tensor empty = result_named(&results, "empty_rows");
    size_t place = 0, next = 0;
    for (int64_t row = 0; row < given->shape[0]; row++) {
        size_t first = next;
        for (; next < lines.count && *row_at(&lines, order[next]) == row; next++) {
            check_entry(&results, place++, row_at(&given->indices, order[next]),
                        bits_at(&given->values, order[next]));
        }
        assert_int_equal(bits_at(&empty, (size_t)row), next == first);
        if (next == first) {
            check_entry(&results, place++, (const int64_t[]){row, 0}, bits_at(&fill, 0));
        }
    }
    assert_int_equal(place, result_named(&results, "values").count);
}

static void empty_rows_are_filled_and_the_rest_keep_their_order(void **state) {
    (void)state;
    test_random random = {4};
    for (int round = 0; round < 80; round++) {
        entries given = random_entries(&random, round, 2);
        check_filling(&given, random_tensor(given.context, &random, given.values.dtype, 0, NULL));
        test_context_free(given.context);
    }
}

static void check_slice(entries *given, const int64_t *start, const int64_t *size) {
    td_context *context = given->context;
    add_tensor(context, &given->inputs, "start", list_of(context, given->rank, start));
    add_tensor(context, &given->inputs, "size", list_of(context, given->rank, size));
    td_values results = call_op(context, "sparse_slice", &given->inputs);
    size_t place = 0;
    for (size_t i = 0; i < given->values.count; i++) {
        int64_t row[4];
        bool inside = true;
        for (int axis = 0; axis < given->rank; axis++) {
            row[axis] = row_at(&given->indices, i)[axis] - start[axis];
            inside = inside && row[axis] >= 0 && row[axis] < size[axis];
        }
        if (inside) {
            check_entry(&results, place++, row, bits_at(&given->values, i));
        }
    }
    assert_int_equal(place, result_named(&results, "values").count);
}

static void a_slice_keeps_the_entries_inside(void **state) {
    (void)state;
    test_random random = {5};
    for (int round = 0; round < 80; round++) {
        entries given = random_entries(&random, round, (int)random_between(&random, 0, 4));
        int64_t start[4] = {0}, size[4] = {0};
        for (int axis = 0; axis < given.rank; axis++) {
            start[axis] = random_between(&random, 0, given.shape[axis] / 2);
            size[axis] = random_between(&random, 0, given.shape[axis] * 2);
        }
        check_slice(&given, start, size);
        test_context_free(given.context);
    }
}

static void a_transpose_is_the_sorted_permutation(void **state) {
    (void)state;
    test_random random = {6};
    for (int round = 0; round < 60; round++) {
        entries given = random_entries(&random, round, (int)random_between(&random, 0, 4));
        td_context *context = given.context;
        size_t rank = (size_t)given.rank;
        int64_t perm[4];
        for (size_t axis = 0; axis < rank; axis++) {
            perm[axis] = (int64_t)((axis + (size_t)round) % rank);
        }
        td_tensor turned = tensor_of(context, TD_INT64, 2, given.indices.shape, given.indices.data);
        for (size_t i = 0; rank > 0 && i < turned.count; i++) {
            ((int64_t *)turned.data)[i] = row_at(&given.indices, i / rank)[perm[i % rank]];
        }
        add_tensor(context, &given.inputs, "perm", list_of(context, given.rank, perm));
        td_values results = call_op(context, "sparse_transpose", &given.inputs);
        size_t *order = sorted_order(context, &turned);
        assert_result(&results, "indices", take_rows(context, &turned, order));
        assert_result(&results, "values", take_rows(context, &given.values, order));
        test_context_free(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coalesce_reduces_each_run),
        cmocka_unit_test(csr_and_back_is_coalescing),
        cmocka_unit_test(dense_holds_the_sums_and_gives_back_those_that_are_not_zero),
        cmocka_unit_test(empty_rows_are_filled_and_the_rest_keep_their_order),
        cmocka_unit_test(a_slice_keeps_the_entries_inside),
        cmocka_unit_test(a_transpose_is_the_sorted_permutation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
