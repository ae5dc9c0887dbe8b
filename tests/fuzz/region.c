// Shared memory. The input is a line that registers the region "r", a line with an op, and an inference
// request.
#include "server/call/inference/shared.h"
#include "tests/fuzz/support/requests.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEY "/tensord-fuzz"
#define FILE_BYTES 16384

// Each process has a file of its own, and the key in a request becomes that file's.
static bool register_own_file(td_context *context, const char *body) {
    static char key[64];
    (void)snprintf(key, sizeof key, KEY "-%d-", getpid());
    int file = shm_open(key, O_RDWR | O_CREAT | O_TRUNC, 0600);
    fuzz_require(file >= 0 && ftruncate(file, FILE_BYTES) == 0, "cannot make %s", key);
    close(file);
    regions_start(key, FILE_BYTES);
    const char *mark = strstr(body, KEY);
    size_t room = strlen(body) + sizeof key;
    char *own = td_allocate(context, room, 1);
    fuzz_require(own, "%s", context->error.message);
    int size = mark ? snprintf(own, room, "%.*s%s%s", (int)(mark - body), body, key, mark + strlen(KEY))
                    : snprintf(own, room, "%s", body);
    bool registered = shared_register(context, "r", (const uint8_t *)own, (size_t)size);
    shm_unlink(key);
    fuzz_require(registered || td_code_status(context->error.code) / 100 == 4, "%s", context->error.message);
    return registered;
}

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    const char *registration = take_until(scratch, &input, '\n');
    const td_op *op = td_op_find(take_until(scratch, &input, '\n'));
    if (register_own_file(scratch, registration) && op) {
        region_holds holds = {0};
        call_request request = request_from(scratch, input);
        request.protocol = CALL_INFERENCE;
        request.op = op;
        request.regions = &holds;
        (void)checked_call(scratch, &request, true);
        regions_let_go(&holds);
    }
    regions_stop();
    test_context_free(scratch);
}

static void seed(const char *datatype, int size, int output_offset) {
    seed_add(span_of_string(""),
             "{\"key\":\"" KEY "\",\"offset\":64,\"byte_size\":12000}\ntranspose\n"
             "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"%s\",\"shape\":[32,32],\"parameters\":"
             "{\"shared_memory_region\":\"r\",\"shared_memory_byte_size\":%d}}],\"outputs\":[{\"name\":\"y\","
             "\"parameters\":{\"shared_memory_region\":\"r\",\"shared_memory_byte_size\":4096,"
             "\"shared_memory_offset\":%d}}]}",
             datatype, size, output_offset);
}

void fuzz_write_seeds(void) {
    seed("FP32", 4096, 4096);
    seed("BYTES", 4096, 1);
    seed("BOOL", 1024, 0);
}
