// A client's file in /dev/shm, and inference requests that name it.
#ifndef TESTS_UNIT_SUPPORT_REGIONS_H
#define TESTS_UNIT_SUPPORT_REGIONS_H

#include "server/call/call.h"

#define TEST_KEY_PREFIX "/tensord-unit-"

// A file of zeros, registered under `name` in place of any earlier region. It is unlinked at once, so that a
// failed test leaves nothing behind. Returns its descriptor.
int region_file(td_context *context, const char *name, size_t size);

// Runs an inference request, and lets go of its regions. `out` is the reply's bytes.
bool call_with_regions(td_context *context, const td_op *op, const char *body, reply *out);

// For cmocka's groups.
int regions_set_up(void **state);
int regions_tear_down(void **state);

#endif
