#include "tests/unit/support/capture.h"

#include "tests/unit/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

capture capture_into(int descriptor, int target) {
    assert_int_equal(fflush(NULL), 0);
    capture caught = {descriptor, dup(descriptor)};
    assert_int_equal(dup2(target, descriptor), descriptor);
    close(target);
    return caught;
}

void capture_restore(capture caught) {
    assert_int_equal(dup2(caught.saved, caught.descriptor), caught.descriptor);
    close(caught.saved);
}

capture capture_begin(int descriptor) {
    return capture_into(descriptor, memfd_create("capture", 0));
}

char *capture_end(capture caught) {
    assert_int_equal(fflush(NULL), 0);
    size_t size = (size_t)lseek(caught.descriptor, 0, SEEK_END);
    char *text = calloc(size + 1, 1);
    ssize_t count = pread(caught.descriptor, text, size, 0);
    capture_restore(caught);
    assert_int_equal(count, size);
    return text;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) {
        fail_msg("expected \"%s\" in \"%s\"", part, text);
    }
}
