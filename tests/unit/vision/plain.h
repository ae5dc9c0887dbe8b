// What the plain references of the vision ops share.
#ifndef TESTS_UNIT_VISION_PLAIN_H
#define TESTS_UNIT_VISION_PLAIN_H

#include "tests/unit/support/numbers.h"

#include <pthread.h>
#include <time.h>

// Floats within ±8, or integers from 0 to 127.
static inline td_tensor finite_numbers(td_context *context, test_random *random, td_dtype dtype, int rank,
                                       const int64_t *shape) {
    td_tensor x = random_tensor(context, random, dtype, rank, shape);
    size_t width = td_dtype_size(dtype);
    for (size_t at = 0; dtype != TD_BOOL && at < x.count; at++) {
        uint64_t bits = random_bits(random) % 128;
        memcpy((char *)x.data + at * width, &bits, width);
        if (td_dtype_in(dtype, TD_FLOATS)) {
            set_float(&x, at, (double)random_between(random, -32768, 32768) / 4096);
        }
    }
    return x;
}

// Allows for the rounding of sums of such numbers, and for that of the result.
static inline void assert_interpolated(const td_tensor *y, size_t at, long double expected) {
    long double allowed = y->dtype == TD_FLOAT64 ? 1e-11 : 2e-4;
    if (td_dtype_in(y->dtype, TD_WHOLE)) {
        expected = fminl(expected, (long double)td_dtype_greatest(y->dtype));
        expected = td_dtype_in(y->dtype, TD_SIGNED) ? expected : fmaxl(expected, 0);
        allowed = 0.51;
    } else if (td_dtype_in(y->dtype, TD_HALVES)) {
        allowed += fabsl(expected) * (y->dtype == TD_FLOAT16 ? 0x1p-11 : 0x1p-8);
    }
    if (!(fabsl(number_at(y, at) - expected) <= allowed)) {
        fail_msg("%s %s has %.12Lg at %zu, not %.12Lg", td_dtype_name(y->dtype), td_tensor_shape_text(y).text,
                 number_at(y, at), at, expected);
    }
}

static inline void coordinates_of(const td_tensor *tensor, size_t at, int64_t *coordinates) {
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        coordinates[axis] = (int64_t)at % tensor->shape[axis];
        at /= (size_t)tensor->shape[axis];
    }
}

static inline long double linear_filter(long double distance) {
    return fmaxl(1 - fabsl(distance), 0);
}

static inline long double cubic_filter(long double distance) {
    long double d = fabsl(distance), a = -0.75;
    return d <= 1  ? (a + 2) * d * d * d - (a + 3) * d * d + 1
           : d < 2 ? a * (d * d * d - 5 * d * d + 8 * d - 4)
                   : 0;
}

static inline void add_integer(td_context *context, td_values *inputs, const char *name, int64_t value) {
    add_tensor(context, inputs, name, integer_of(context, value));
}

static inline void *cancel_soon(void *context) {
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    ((td_context *)context)->cancel = TD_DEADLINE_EXCEEDED;
    return NULL;
}

// For a call whose single pieces would take far longer than this allows.
static inline void assert_stops_soon(td_context *context, const char *op, const td_values *inputs) {
    pthread_t thread;
    time_t start = time(NULL);
    assert_int_equal(pthread_create(&thread, NULL, cancel_soon, context), 0);
    assert_op_fails(context, op, inputs, TD_DEADLINE_EXCEEDED, "cancelled");
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(time(NULL) - start < 10);
}

#endif
