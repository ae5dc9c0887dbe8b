// Catches what code under test writes to a file descriptor.
#ifndef TESTS_UNIT_SUPPORT_CAPTURE_H
#define TESTS_UNIT_SUPPORT_CAPTURE_H

typedef struct {
    int descriptor;
    int saved;
} capture;

// Points `descriptor` at `target`, which it closes, until capture_restore.
capture capture_into(int descriptor, int target);
void capture_restore(capture caught);

// The same with a file in memory. capture_end returns its text, which the caller frees.
capture capture_begin(int descriptor);
char *capture_end(capture caught);

// Fails the test, showing both, unless `text` contains `part`.
void assert_contains(const char *text, const char *part);

#endif
