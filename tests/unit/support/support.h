// What every unit test needs: cmocka, a job's context without the server, seeded data, and op calls.
#ifndef TESTS_UNIT_SUPPORT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tensord/op.h"
#include "tests/unit/support/host.h"

// A test whose `*state` is a fresh context.
#define context_test(name) cmocka_unit_test_setup_teardown(name, context_set_up, context_tear_down)
int context_set_up(void **state);
int context_tear_down(void **state);

// A seeded generator: `test_random random = {seed};`
typedef struct {
    uint64_t state;
} test_random;

uint64_t random_bits(test_random *random);
// From `low` to `high`, both included.
int64_t random_between(test_random *random, int64_t low, int64_t high);
td_dtype random_dtype(test_random *random, td_dtype_set set);
// Random bits, so floats include NaNs and denormals. Bools hold 0 or 1.
td_tensor random_tensor(td_context *context, test_random *random, td_dtype dtype, int rank,
                        const int64_t *shape);

// A context with a random `simd` mode and 1 to 4 workers.
td_context *random_context(test_random *random);

td_tensor tensor_of(td_context *context, td_dtype dtype, int rank, const int64_t *shape, const void *data);
td_tensor list_of(td_context *context, int length, const int64_t *items);
td_tensor integer_of(td_context *context, int64_t value);

void add_tensor(td_context *context, td_values *inputs, const char *name, td_tensor tensor);
void add_word(td_context *context, td_values *inputs, const char *name, const char *word);

// Calls the op and fails the test, with the message, if the op fails.
td_values call_op(td_context *context, const char *op, const td_values *inputs);
td_tensor result_named(const td_values *results, const char *name);

// The op must fail with this code and a message that contains `text`. The error is then cleared.
void assert_op_fails(td_context *context, const char *op, const td_values *inputs, td_code code,
                     const char *text);
void assert_error(td_context *context, td_code code, const char *text);

// The same dtype, shape and bits.
void assert_tensors_equal(const td_tensor *actual, const td_tensor *expected);

#endif
