// A host for contexts in tests and fuzzers. Fresh memory holds garbage, and pieces run on real threads.
#ifndef TESTS_UNIT_SUPPORT_HOST_H
#define TESTS_UNIT_SUPPORT_HOST_H

#include "tensord/context.h"

typedef struct {
    int workers;
    // Beyond it, an allocation fails with TD_TOO_LARGE. It starts at 1 GiB.
    size_t limit;
    // The allocation with this number, counted from 1, fails with TD_OVERLOADED.
    size_t fail_at;
    size_t allocations;
    size_t used;
    size_t peak;
} test_host;

// `simd` holds only where the CPU has it.
td_context *test_context_new(bool simd, int workers);
test_host *test_host_of(td_context *context);

// Frees the context and all that it holds.
void test_context_free(td_context *context);

#endif
