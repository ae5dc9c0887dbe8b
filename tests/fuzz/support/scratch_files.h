// Files for parsers that take a path, in a temporary folder that goes when the process exits.
#ifndef TESTS_FUZZ_SUPPORT_SCRATCH_FILES_H
#define TESTS_FUZZ_SUPPORT_SCRATCH_FILES_H

#include "tests/fuzz/support/target.h"

typedef struct {
    char text[512];
} scratch_path;

scratch_path scratch_path_of(const char *name);

// Makes the folders in `name` too.
scratch_path scratch_write(const char *name, byte_span bytes);

#endif
