#include "ops/core/axes.h"
#include "ops/kernels/product.h"
#include "tensord/scalar.h"
#include "tests/unit/support/numbers.h"

typedef struct {
    td_tensor a, b;
    bool trans_a, trans_b;
    size_t m, k, n;
} operands;

// Where the matrix for product `number` of y starts in `x`.
static size_t matrix_start(const td_tensor *x, const td_tensor *y, size_t number) {
    size_t start = 0, step = (size_t)(td_size_from_end(x, 0) * td_size_from_end(x, 1));
    for (int back = 2; back < y->rank; back++) {
        size_t size = (size_t)td_size_from_end(x, back), in_y = (size_t)td_size_from_end(y, back);
        start += number % in_y % size * step;
        step *= size;
        number /= in_y;
    }
    return start;
}

// Adds in the order that the manual promises, so the bits must be equal.
static void compute_element(const operands *given, const td_tensor *y, size_t at) {
    size_t row = at / given->n % given->m, column = at % given->n, number = at / given->n / given->m;
    size_t a_at = matrix_start(&given->a, y, number) + row * (given->trans_a ? 1 : given->k);
    size_t b_at = matrix_start(&given->b, y, number) + column * (given->trans_b ? given->k : 1);
    uint64_t whole = 0;
    double total = 0, sum = 0;
    for (size_t k = 0; k < given->k; k++) {
        if (td_dtype_in(y->dtype, TD_INTEGERS)) {
            whole += (uint64_t)td_load_whole(y->dtype, given->a.data, a_at) *
                     (uint64_t)td_load_whole(y->dtype, given->b.data, b_at);
        } else {
            double a = td_load_float(y->dtype, given->a.data, a_at);
            double b = td_load_float(y->dtype, given->b.data, b_at);
            sum = y->dtype == TD_FLOAT64 ? fma(a, b, sum) : fmaf((float)a, (float)b, (float)sum);
        }
        if ((k + 1) % PRODUCT_RUN == 0 || k + 1 == given->k) {
            total = y->dtype == TD_FLOAT64 ? total + sum : (float)total + (float)sum;
            sum = 0;
        }
        a_at += given->trans_a ? given->m : 1;
        b_at += given->trans_b ? 1 : given->n;
    }
    if (td_dtype_in(y->dtype, TD_INTEGERS)) {
        (void)td_store_whole(y->dtype, y->data, at, whole);
    } else {
        set_float(y, at, isnan(total) ? NAN : total);
    }
}

static td_values inputs_of(td_context *context, const operands *given) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "a", given->a);
    add_tensor(context, &inputs, "b", given->b);
    add_tensor(context, &inputs, "trans_a", integer_of(context, given->trans_a));
    add_tensor(context, &inputs, "trans_b", integer_of(context, given->trans_b));
    return inputs;
}

// Dividing by 3 fills the mantissas, so that another order of adding would show.
static td_tensor random_operand(td_context *context, test_random *random, td_dtype dtype, int rank,
                                const int64_t *shape) {
    td_tensor x = random_numbers(context, random, dtype, rank, shape);
    for (size_t at = 0; td_dtype_in(dtype, TD_FLOATS) && at < x.count; at++) {
        set_float(&x, at, td_load_float(dtype, x.data, at) / 3);
    }
    return x;
}

// Each operand takes some of the `batch_rank` leading axes, with random ones of size 1.
static void check(test_random *random, td_dtype dtype, int batch_rank, int64_t m, int64_t k, int64_t n) {
    td_context *context = random_context(random);
    operands given = {.trans_a = random_bits(random) % 2, .trans_b = random_bits(random) % 2, m, k, n};
    int64_t a[8], b[8], y[8];
    int missing = (int)random_between(random, -batch_rank, batch_rank);
    int a_first = TD_MAX(missing, 0), b_first = TD_MAX(-missing, 0), rank = batch_rank + 2;
    for (int axis = 0; axis < batch_rank; axis++) {
        int64_t size = random_between(random, 1, 4);
        a[axis] = axis >= a_first && random_bits(random) % 4 ? size : 1;
        b[axis] = axis >= b_first && random_bits(random) % 4 ? size : 1;
        y[axis] = TD_MAX(a[axis], b[axis]);
    }
    y[batch_rank] = a[batch_rank + given.trans_a] = m;
    a[batch_rank + !given.trans_a] = b[batch_rank + given.trans_b] = k;
    y[batch_rank + 1] = b[batch_rank + !given.trans_b] = n;
    given.a = random_operand(context, random, dtype, rank - a_first, a + a_first);
    given.b = random_operand(context, random, dtype, rank - b_first, b + b_first);
    td_tensor expected;
    assert_true(td_tensor_new(context, dtype, rank, y, &expected));
    for (size_t at = 0; at < expected.count; at++) {
        compute_element(&given, &expected, at);
    }
    td_values inputs = inputs_of(context, &given);
    td_tensor actual = result_in_both_builds(context, "matmul", &inputs);
    assert_tensors_equal(&actual, &expected);
    test_context_free(context);
}

static int64_t random_size(test_random *random, int64_t longest) {
    return random_between(random, random_bits(random) % 20 != 0, random_bits(random) % 2 ? 4 : longest);
}

static void batches_match_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1200; round++) {
        int64_t m = random_size(&random, 30), k = random_size(&random, 40), n = random_size(&random, 70);
        check(&random, random_dtype(&random, TD_NUMBERS), (int)random_between(&random, 0, 3), m, k, n);
    }
}

static void crosses_runs_blocks_and_pieces(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {{1, 523, 37},  {3, 265, 35},   {2, 9, 2100},  {1, 300, 2070},
                                        {14, 515, 33}, {271, 19, 131}, {300, 259, 1}, {1, 70001, 1},
                                        {3, 9000, 2},  {9001, 4, 4}};
    static const td_dtype dtypes[] = {TD_FLOAT32, TD_FLOAT32, TD_FLOAT32, TD_FLOAT64, TD_INT32, TD_UINT64};
    test_random random = {2};
    for (size_t i = 0; i < TD_COUNT(shapes) * TD_COUNT(dtypes); i++) {
        const int64_t *shape = shapes[i % TD_COUNT(shapes)];
        check(&random, dtypes[i / TD_COUNT(shapes)], i % 3 == 0, shape[0], shape[1], shape[2]);
    }
}

static void splits_a_deep_product_by_its_runs(void **state) {
    (void)state;
    test_random random = {4};
    check(&random, TD_FLOAT32, 0, 1, 530001, 1);
    check(&random, TD_FLOAT64, 0, 3, 20 * PRODUCT_RUN, 37);
    check(&random, TD_INT32, 0, 3, 1700, 111);
}

static void fails_cleanly_when_cancelled_or_out_of_memory(void **state) {
    td_context *context = *state;
    test_random random = {3};
    td_tensor x = random_numbers(context, &random, TD_FLOAT16, 2, (int64_t[]){40, 40});
    td_values inputs = inputs_of(context, &(operands){.a = x, .b = x});
    test_host *host = test_host_of(context);
    size_t before = host->allocations;
    (void)call_op(context, "matmul", &inputs);
    for (size_t left = host->allocations - before; left > 0; left--) {
        host->fail_at = host->allocations + left;
        assert_op_fails(context, "matmul", &inputs, TD_OVERLOADED, "");
    }
    context->cancel = TD_OVERLOADED;
    assert_op_fails(context, "matmul", &inputs, TD_OVERLOADED, "cancelled");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_match_a_plain_loop),
        cmocka_unit_test(crosses_runs_blocks_and_pieces),
        cmocka_unit_test(splits_a_deep_product_by_its_runs),
        context_test(fails_cleanly_when_cancelled_or_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
