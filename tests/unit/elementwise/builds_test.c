// The kernels with an AVX-512 build. An op reaches only the widest that the CPU runs, so each is called here.
#include "ops/elementwise/elementwise.h"
#include "ops/kernels/softmax.h"
#include "tests/unit/support/numbers.h"

typedef struct {
    map_fn *const *sigmoid;
    const softmax_table *softmax;
} build;

static const td_elementwise *sigmoid(void) {
    return td_op_find("sigmoid")->data;
}

// It reads x, and writes y over a copy of x.
typedef void kernel_call(const build *kernels, const td_tensor *x, void *y);

static void call_sigmoid(const build *kernels, const td_tensor *x, void *y) {
    kernels->sigmoid[x->dtype](y, (const void *[]){x->data, x->data, x->data, &(map_attributes){{0}}},
                               x->count);
}

static void call_whole_slice(const build *kernels, const td_tensor *x, void *y) {
    kernels->softmax->whole_slice(y, x->data, x->count);
}

static void call_softmax_steps(const build *kernels, const td_tensor *x, void *y) {
    static const double doubles[] = {9, 9};
    static const float floats[] = {9, 9};
    bool is_wide = x->dtype == TD_FLOAT64;
    const softmax_loops *loops = is_wide ? &kernels->softmax->float64 : &kernels->softmax->float32;
    const void *nines = is_wide ? (const void *)doubles : floats;
    size_t columns = 2 - x->count % 2;
    td_tile tile = {.blocks = 1, .rows = x->count / columns, .columns = columns, .stride = columns};
    loops->subtract(y, x->data, &tile, nines);
    loops->exponentiate(y, y, x->count, nines, y);
    loops->normalise(y, y, &tile, nines);
}

static void compare(td_context *context, const build *kernels, kernel_call *call, td_tensor x) {
    td_tensor expected = tensor_of(context, x.dtype, x.rank, x.shape, x.data);
    td_tensor actual = tensor_of(context, x.dtype, x.rank, x.shape, x.data);
    call(&(build){sigmoid()->portable, &softmax_kernels_portable}, &x, expected.data);
    call(kernels, &x, actual.data);
    assert_tensors_equal(&actual, &expected);
}

static void compare_all(td_context *context, const build *kernels) {
    test_random random = {1};
    for (int64_t count = 1; count <= MAP_BLOCK; count++) {
        td_scope scope = td_scope_open(context);
        td_dtype any = random_dtype(&random, TD_FLOATS);
        td_dtype computed = any == TD_FLOAT64 ? TD_FLOAT64 : TD_FLOAT32;
        compare(context, kernels, call_sigmoid, random_tensor(context, &random, any, 1, &count));
        compare(context, kernels, call_sigmoid, random_numbers(context, &random, any, 1, &count));
        compare(context, kernels, call_whole_slice, random_tensor(context, &random, TD_FLOAT32, 1, &count));
        compare(context, kernels, call_whole_slice, random_numbers(context, &random, TD_FLOAT32, 1, &count));
        compare(context, kernels, call_softmax_steps, random_numbers(context, &random, computed, 1, &count));
        td_scope_close(context, scope);
    }
}

// Every loop of the family that has an AVX-512 build.
static void compare_functions(td_context *context, bool is_widest) {
    extern const td_family td_family_functions;
    test_random random = {2};
    for (const td_op *const *op = td_family_functions.ops; *op; op++) {
        const td_elementwise *loops = (*op)->data;
        for (int round = 0; round < 40; round++) {
            td_dtype dtype = random_dtype(&random, (*op)->parameters->dtypes);
            int64_t count = random_between(&random, 1, MAP_BLOCK);
            td_tensor a = (round % 2 ? random_tensor : random_numbers)(context, &random, dtype, 1, &count);
            td_tensor b = random_numbers(context, &random, dtype, 1, &count);
            td_tensor expected = tensor_of(context, dtype, 1, &count, a.data),
                      actual = tensor_of(context, dtype, 1, &count, b.data);
            const void *from[] = {a.data, b.data, NULL, &(map_attributes){{0}}};
            loops->portable[dtype](expected.data, from, a.count);
            (is_widest ? loops->avx512 : loops->avx2)[dtype](actual.data, from, a.count);
            assert_tensors_equal(&actual, &expected);
        }
    }
}

static void avx2_gives_the_portable_bits(void **state) {
    if (!td_simd_available()) {
        skip();
    }
    compare_all(*state, &(build){sigmoid()->avx2, &TD_SIMD_KERNELS(softmax_kernels)});
    compare_functions(*state, false);
}

static void avx512_gives_the_portable_bits(void **state) {
    build widest = {sigmoid()->avx512, softmax_kernels(*state)};
    if (!td_simd_available() || !td_avx512_available()) {
        skip();
    }
    assert_ptr_not_equal(widest.sigmoid, sigmoid()->avx2);
    compare_all(*state, &widest);
    compare_functions(*state, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(avx2_gives_the_portable_bits),
                                       context_test(avx512_gives_the_portable_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
