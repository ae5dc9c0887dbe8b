#include "tests/unit/support/regions.h"

#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int region_file(td_context *context, const char *name, size_t size) {
    // cmocka installs its own handler for SIGBUS before each test.
    regions_unregister(name);
    mapping_guard_stop();
    mapping_guard_start();
    char key[64];
    (void)snprintf(key, sizeof key, TEST_KEY_PREFIX "%d-%llx", getpid(), (unsigned long long)(uintptr_t)&key);
    int file = shm_open(key, O_RDWR | O_CREAT | O_EXCL, 0600);
    assert_true(file >= 0);
    bool registered = ftruncate(file, (off_t)size) == 0 && regions_register(context, name, key, 0, size);
    shm_unlink(key);
    assert_true(registered);
    return file;
}

bool call_with_regions(td_context *context, const td_op *op, const char *body, reply *out) {
    region_holds holds = {0};
    call_request request = text_request("identity", "", body);
    request.op = op;
    request.protocol = CALL_INFERENCE;
    request.regions = &holds;
    *out = (reply){0};
    bool done = call_run(context, &request, out, &(call_times){0});
    context->shared = NULL;
    regions_let_go(&holds);
    return done;
}

int regions_set_up(void **state) {
    (void)state;
    regions_start(TEST_KEY_PREFIX, (size_t)1 << 30);
    return 0;
}

int regions_tear_down(void **state) {
    (void)state;
    regions_stop();
    return 0;
}
