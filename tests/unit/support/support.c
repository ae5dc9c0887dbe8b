#include "tests/unit/support/support.h"

#include <string.h>

int context_set_up(void **state) {
    *state = test_context_new(true, 3);
    return 0;
}

int context_tear_down(void **state) {
    test_context_free(*state);
    return 0;
}

// SplitMix64, which is sound from any seed.
uint64_t random_bits(test_random *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

int64_t random_between(test_random *random, int64_t low, int64_t high) {
    uint64_t span = (uint64_t)high - (uint64_t)low + 1;
    return (int64_t)((uint64_t)low + (span ? random_bits(random) % span : random_bits(random)));
}

td_dtype random_dtype(test_random *random, td_dtype_set set) {
    for (;;) {
        td_dtype dtype = (td_dtype)random_between(random, 0, TD_DTYPE_COUNT - 1);
        if (td_dtype_in(dtype, set)) {
            return dtype;
        }
    }
}

static void assert_succeeded(const td_context *context, bool succeeded) {
    if (!succeeded) {
        fail_msg("%s: %s", td_code_name(context->error.code), context->error.message);
    }
}

td_tensor random_tensor(td_context *context, test_random *random, td_dtype dtype, int rank,
                        const int64_t *shape) {
    td_tensor tensor;
    assert_succeeded(context, td_tensor_new(context, dtype, rank, shape, &tensor));
    size_t size = td_tensor_bytes(&tensor);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = random_bits(random) & (dtype == TD_BOOL ? 0x0101010101010101U : UINT64_MAX);
        memcpy((char *)tensor.data + at, &bits, TD_MIN(sizeof bits, size - at));
    }
    return tensor;
}

td_context *random_context(test_random *random) {
    bool simd = random_bits(random) & 1;
    return test_context_new(simd, (int)random_between(random, 1, 4));
}

td_tensor tensor_of(td_context *context, td_dtype dtype, int rank, const int64_t *shape, const void *data) {
    td_tensor tensor;
    assert_succeeded(context, td_tensor_from(context, dtype, rank, shape, data, &tensor));
    return tensor;
}

td_tensor list_of(td_context *context, int length, const int64_t *items) {
    return tensor_of(context, TD_INT64, 1, (const int64_t[]){length}, items);
}

td_tensor integer_of(td_context *context, int64_t value) {
    return tensor_of(context, TD_INT64, 0, NULL, &value);
}

static td_value *add(td_context *context, td_values *inputs, const char *name) {
    td_value *value = td_values_add(context, inputs, name);
    assert_succeeded(context, value != NULL);
    return value;
}

void add_tensor(td_context *context, td_values *inputs, const char *name, td_tensor tensor) {
    add(context, inputs, name)->tensor = tensor;
}

void add_word(td_context *context, td_values *inputs, const char *name, const char *word) {
    add(context, inputs, name)->word = word;
}

static bool try_op(td_context *context, const char *name, const td_values *inputs, td_values *results) {
    const td_op *op = td_op_find(name);
    assert_non_null(op);
    return td_op_call(context, op, inputs, results);
}

td_values call_op(td_context *context, const char *op, const td_values *inputs) {
    td_values results = {0};
    assert_succeeded(context, try_op(context, op, inputs, &results));
    return results;
}

td_tensor result_named(const td_values *results, const char *name) {
    const td_value *result = td_values_find(results, name);
    assert_non_null(result);
    return result ? result->tensor : (td_tensor){0};
}

void assert_op_fails(td_context *context, const char *op, const td_values *inputs, td_code code,
                     const char *text) {
    td_values results = {0};
    if (try_op(context, op, inputs, &results)) {
        fail_msg("%s succeeded; expected \"%s\"", op, text);
    }
    assert_null(strchr(context->error.message, '`'));
    assert_error(context, code, text);
}

void assert_error(td_context *context, td_code code, const char *text) {
    if (context->error.code != code || !strstr(context->error.message, text)) {
        fail_msg("got %s \"%s\"; expected %s \"%s\"", td_code_name(context->error.code),
                 context->error.message, td_code_name(code), text);
    }
    context->error = (td_error){0};
}

void assert_tensors_equal(const td_tensor *actual, const td_tensor *expected) {
    assert_string_equal(td_dtype_name(actual->dtype), td_dtype_name(expected->dtype));
    if (actual->rank != expected->rank ||
        memcmp(actual->shape, expected->shape, (size_t)actual->rank * sizeof(int64_t)) != 0) {
        fail_msg("shape %s; expected %s", td_tensor_shape_text(actual).text,
                 td_tensor_shape_text(expected).text);
    }
    assert_int_equal(actual->count, expected->count);
    const unsigned char *got = actual->data;
    const unsigned char *wanted = expected->data;
    size_t size = td_tensor_bytes(actual);
    if (size > 0 && memcmp(got, wanted, size) != 0) {
        size_t at = 0;
        while (got[at] == wanted[at]) {
            at++;
        }
        fail_msg("%s %s differs first at %s", td_dtype_name(actual->dtype), td_tensor_shape_text(actual).text,
                 td_position_text(actual, at / td_dtype_size(actual->dtype)).text);
    }
}
