// sort, searchsorted and unique against comparisons of single elements.
#include "ops/core/axes.h"
#include "tensord/strings.h"
#include "tests/unit/support/numbers.h"

static int compare(const td_tensor *a, size_t in_a, const td_tensor *b, size_t in_b) {
    if (a->dtype == TD_STRING) {
        return strcmp(td_string_at(a, in_a).data, td_string_at(b, in_b).data);
    }
    long double one = number_at(a, in_a), other = number_at(b, in_b);
    return isnan(one) || isnan(other) ? !!isnan(one) - !!isnan(other) : (one > other) - (one < other);
}

static char *element(const td_tensor *tensor, size_t at) {
    return (char *)tensor->data + at * td_dtype_size(tensor->dtype);
}

static td_tensor random_strings(td_context *context, test_random *random, int rank, const int64_t *shape) {
    static const char *const words[] = {"", "a", "aa", "ab", "b", "\xC3\xA9", "abc"};
    td_tensor x;
    td_string *strings = td_strings_new(context, rank, shape, &x);
    assert_non_null(strings);
    for (size_t at = 0; at < x.count; at++) {
        const char *word = words[random_bits(random) % TD_COUNT(words)];
        strings[at] = (td_string){word, strlen(word)};
    }
    return x;
}

// Most elements are copies of a few, and some of those differ in their lowest bits alone.
static td_tensor with_ties(td_context *context, test_random *random, td_dtype dtype, int rank,
                           const int64_t *shape) {
    if (dtype == TD_STRING) {
        return random_strings(context, random, rank, shape);
    }
    td_tensor x = random_tensor(context, random, dtype, rank, shape);
    size_t kinds = random_bits(random) % 2 ? 3 : x.count;
    for (size_t at = 1; at < x.count; at++) {
        memmove(element(&x, at), element(&x, random_bits(random) % kinds % x.count), td_dtype_size(dtype));
        if (random_bits(random) % 64 == 0) {
            *element(&x, at) ^= 1;
        }
    }
    return x;
}

// Pairs of value and index that rise strictly can only be the stable order.
static void check_sort(test_random *random, td_dtype dtype, const int64_t *shape, int axis) {
    td_context *context = random_context(random);
    td_tensor x = with_ties(context, random, dtype, 3, shape);
    bool descending = random_bits(random) % 2;
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, axis));
    add_tensor(context, &inputs, "descending", integer_of(context, descending));
    td_values results = call_op(context, "sort", &inputs);
    td_tensor values = result_named(&results, "values");
    const int64_t *indices = result_named(&results, "indices").data;
    td_around around = td_around_axis(&x, axis);
    assert_memory_equal(values.shape, shape, 3 * sizeof *shape);
    for (size_t at = 0; at < x.count; at++) {
        size_t place = at / around.inner % around.length, before = at - around.inner;
        assert_in_range(indices[at], 0, around.length - 1);
        assert_memory_equal(element(&values, at),
                            element(&x, at + ((size_t)indices[at] - place) * around.inner),
                            td_dtype_size(dtype));
        if (place > 0) {
            int sign = compare(&values, before, &values, at) * (descending ? -1 : 1);
            assert_true(sign < 0 || (sign == 0 && indices[before] < indices[at]));
        }
    }
    test_context_free(context);
}

static void sort_short_and_long_slices(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {{3, 1, 2},    {2, 0, 2},    {40, 7, 1},   {2, 300, 3},
                                        {9, 4096, 1}, {1, 4097, 1}, {2, 9000, 2}, {1, 40000, 1}};
    test_random random = {1};
    for (td_dtype dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
        for (size_t i = 0; i < TD_COUNT(shapes); i++) {
            check_sort(&random, dtype, shapes[i], 1);
        }
        check_sort(&random, dtype, shapes[3], 0);
    }
}

static void check_searchsorted(test_random *random, int64_t length, int64_t count) {
    td_context *context = random_context(random);
    td_tensor x = with_ties(context, random, random_dtype(random, TD_NUMERIC), 1, &count);
    td_values unsorted = {0}, inputs = {0};
    add_tensor(context, &unsorted, "x", tensor_of(context, x.dtype, 1, &length, x.data));
    td_tensor sorted = call_op(context, "sort", &unsorted).items[0].tensor;
    bool right = random_bits(random) % 2;
    add_tensor(context, &inputs, "sorted", sorted);
    add_tensor(context, &inputs, "x", x);
    add_word(context, &inputs, "side", right ? "right" : "left");
    const int64_t *places = result_in_both_builds(context, "searchsorted", &inputs).data;
    for (size_t at = 0; at < x.count; at++) {
        int64_t passed = 0;
        while (passed < length && compare(&sorted, (size_t)passed, &x, at) < right) {
            passed++;
        }
        assert_int_equal(places[at], passed);
    }
    test_context_free(context);
}

static void searchsorted_on_both_sides(void **state) {
    (void)state;
    test_random random = {2};
    for (int length = 0; length < 140; length++) {
        check_searchsorted(&random, length, length == 9 ? 40000 : 150);
    }
}

// Both tensors have rank 3, and their slices are those of axis 1.
static int compare_slices(const td_tensor *a, int64_t one, const td_tensor *b, int64_t other) {
    int sign = 0;
    for (int64_t at = 0, inner = a->shape[2]; sign == 0 && at < a->shape[0] * inner; at++) {
        sign = compare(a, (size_t)((at / inner * a->shape[1] + one) * inner + at % inner), b,
                       (size_t)((at / inner * b->shape[1] + other) * inner + at % inner));
    }
    return sign;
}

static td_values call_unique(td_context *context, td_tensor x, bool sorted) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, 1));
    add_tensor(context, &inputs, "sorted", integer_of(context, sorted));
    return call_op(context, "unique", &inputs);
}

static void check_unique(test_random *random, td_dtype dtype, const int64_t *shape) {
    td_context *context = random_context(random);
    td_tensor x = with_ties(context, random, dtype, 3, shape);
    for (size_t at = 2 * (size_t)shape[2]; shape[2] > 8 && at < x.count; at++) {
        memmove(element(&x, at), element(&x, at - 2 * (size_t)shape[2] * (at % 97 != 0)),
                td_dtype_size(dtype));
    }
    td_values by_value = call_unique(context, x, true), by_place = call_unique(context, x, false);
    td_tensor sorted = result_named(&by_value, "y");
    for (int64_t group = 1; group < sorted.shape[1]; group++) {
        assert_true(compare_slices(&sorted, group - 1, &sorted, group) < 0);
    }
    for (int turn = 0; turn < 2; turn++) {
        const td_values *results = turn ? &by_place : &by_value;
        td_tensor y = result_named(results, "y");
        const int64_t *firsts = result_named(results, "indices").data;
        const int64_t *inverse = result_named(results, "inverse_indices").data;
        int64_t *counts = td_allocate_zeroed(context, (size_t)y.shape[1], sizeof *counts), seen = 0;
        for (int64_t slice = 0; slice < shape[1]; slice++) {
            assert_in_range(inverse[slice], 0, turn ? seen : y.shape[1] - 1);
            assert_int_equal(compare_slices(&x, slice, &y, inverse[slice]), 0);
            assert_int_equal(firsts[inverse[slice]] == slice, counts[inverse[slice]] == 0);
            seen += counts[inverse[slice]]++ == 0;
        }
        assert_int_equal(seen, y.shape[1]);
        assert_int_equal(seen, sorted.shape[1]);
        assert_memory_equal(result_named(results, "counts").data, counts, (size_t)seen * sizeof *counts);
    }
    test_context_free(context);
}

static void unique_elements_and_slices(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {{1, 0, 1},   {0, 5, 1},   {1, 1, 1},   {1, 200, 1},  {2, 90, 1},
                                        {2, 300, 2}, {1, 50, 32}, {1, 77, 33}, {1, 34000, 1}};
    test_random random = {3};
    for (td_dtype dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
        for (size_t i = 0; i < TD_COUNT(shapes); i++) {
            check_unique(&random, dtype, shapes[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sort_short_and_long_slices),
                                       cmocka_unit_test(searchsorted_on_both_sides),
                                       cmocka_unit_test(unique_elements_and_slices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
