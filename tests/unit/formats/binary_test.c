#include "server/formats/binary/binary.h"
#include "tests/unit/support/binary_files.h"

// More than two parallel pieces of any dtype, and a multiple of nothing.
static const int64_t long_shape[] = {2 * BINARY_STEP + 13};

static td_tensor read_like(td_context *context, td_tensor tensor, byte_span bytes, binary_order order) {
    assert_true(binary_read(context, bytes, 0, order, &tensor));
    assert_int_equal((uintptr_t)tensor.data % td_dtype_size(tensor.dtype), 0);
    return tensor;
}

static byte_span shifted_copy(td_context *context, const td_tensor *tensor, size_t shift) {
    byte_span data = {tensor->data, td_tensor_bytes(tensor), NULL};
    return span_from(span_join(context, (byte_span){(const uint8_t *)"........", shift, NULL}, data), shift);
}

CONTEXT_TEST(borrows_exactly_the_aligned_bytes) {
    test_random random = {1};
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        td_tensor tensor = random_tensor(context, &random, dtype, 2, (const int64_t[]){3, 7});
        for (size_t shift = 0; shift <= 8; shift++) {
            byte_span bytes = shifted_copy(context, &tensor, shift);
            td_tensor read = read_like(context, tensor, bytes, BINARY_LITTLE_ENDIAN);
            bool aligned = shift % td_dtype_size(dtype) == 0;
            assert_tensors_equal(&read, &tensor);
            assert_int_equal(read.data == bytes.data, aligned);
            assert_ptr_equal(read.buffer, aligned ? bytes.buffer : td_buffer_of(read.data));
        }
    }
}

CONTEXT_TEST(copies_and_swaps_across_pieces) {
    test_random random = {2};
    const td_dtype dtypes[] = {TD_UINT8, TD_FLOAT16, TD_INT32, TD_FLOAT64};
    for (size_t i = 0; i < TD_COUNT(dtypes); i++) {
        size_t width = td_dtype_size(dtypes[i]);
        td_tensor tensor =
            random_tensor(context, &random, dtypes[i], 1, (const int64_t[]){long_shape[0] / (int64_t)width});
        byte_span bytes = shifted_copy(context, &tensor, 1);
        td_tensor read = read_like(context, tensor, bytes, BINARY_LITTLE_ENDIAN);
        assert_tensors_equal(&read, &tensor);
        for (size_t at = 0; at < bytes.size; at++) {
            ((uint8_t *)bytes.data)[at] = ((const uint8_t *)tensor.data)[at ^ (width - 1)];
        }
        read = read_like(context, tensor, bytes, BINARY_BIG_ENDIAN);
        assert_tensors_equal(&read, &tensor);
    }
}

CONTEXT_TEST(any_non_zero_bool_is_one_and_the_body_stays_as_it_is) {
    test_random random = {3};
    td_tensor tensor = random_tensor(context, &random, TD_BOOL, 1, long_shape);
    const size_t places[] = {0, 7, BINARY_STEP - 1, BINARY_STEP, tensor.count - 6, tensor.count - 1};
    for (size_t i = 0; i < TD_COUNT(places); i++) {
        ((uint8_t *)tensor.data)[places[i]] = 1;
        byte_span bytes = shifted_copy(context, &tensor, 0);
        ((uint8_t *)bytes.data)[places[i]] = (uint8_t)(4U << i);
        td_tensor read = read_like(context, tensor, bytes, BINARY_LITTLE_ENDIAN);
        assert_tensors_equal(&read, &tensor);
        assert_int_equal(bytes.data[places[i]], 4U << i);
    }
}

CONTEXT_TEST(a_copy_can_be_cancelled) {
    td_tensor tensor = integer_of(context, 5);
    byte_span bytes = shifted_copy(context, &tensor, 1);
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_false(binary_read(context, bytes, 0, BINARY_LITTLE_ENDIAN, &tensor));
    assert_error(context, TD_DEADLINE_EXCEEDED, "cancelled");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(borrows_exactly_the_aligned_bytes),
        cmocka_unit_test(copies_and_swaps_across_pieces),
        cmocka_unit_test(any_non_zero_bool_is_one_and_the_body_stays_as_it_is),
        cmocka_unit_test(a_copy_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
