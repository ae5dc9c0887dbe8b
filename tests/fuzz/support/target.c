#include "tests/fuzz/support/target.h"

#include <limits.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's interface.
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *seed_folder;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    seed_folder = getenv("FUZZ_WRITE_SEEDS");
    if (seed_folder) {
        fuzz_write_seeds();
        exit(EXIT_SUCCESS);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_one((byte_span){data, size, NULL});
    return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)

void seed_add(byte_span tail, const char *head, ...) {
    static unsigned count;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%05u", seed_folder, count++);
    FILE *file = fopen(path, "wbe");
    fuzz_require(file, "cannot create %s", path);
    va_list arguments;
    va_start(arguments, head);
    bool written = vfprintf(file, head, arguments) >= 0 && fwrite(tail.data, 1, tail.size, file) == tail.size;
    va_end(arguments);
    fuzz_require(fclose(file) == 0 && written, "cannot write %s", path);
}

void fuzz_fail(const char *message, ...) {
    char text[4096] = "FINDING: ";
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, message);
    (void)vsnprintf(text + used, sizeof text - used, message, arguments);
    va_end(arguments);
    // The sanitizers' channel stays open when -close_fd_mask silences the code under test.
    __sanitizer_report_error_summary(text);
    abort();
}

byte_span span_of_string(const char *text) {
    return (byte_span){(const uint8_t *)text, strlen(text), NULL};
}

char *take_until(td_context *context, byte_span *input, char separator) {
    const uint8_t *end = memchr(input->data, separator, input->size);
    size_t length = end ? (size_t)(end - input->data) : input->size;
    char *text = td_copy_text(context, (const char *)input->data, length);
    fuzz_require(text, "%s", context->error.message);
    length += end != NULL;
    input->data += length;
    input->size -= length;
    return text;
}
