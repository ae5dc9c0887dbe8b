// Seeds from the project's own examples: each op's, each line of the case tables, and a tensor of each dtype.
#ifndef TESTS_FUZZ_SUPPORT_EXAMPLES_H
#define TESTS_FUZZ_SUPPORT_EXAMPLES_H

#include "tests/fuzz/support/target.h"

// Calls `visit` with "op?query" and the JSON body. The working folder is the repository's root.
void examples_each(void (*visit)(const char *call, const char *body));

// Adds `head`, then the JSON body as the format writes it, with its header lines. Adds nothing where the
// format cannot hold it.
void seed_in_format(const char *head, const format *kind, const char *body);

// Adds every example's body that the format can hold.
void seed_examples_in(const format *kind);

#endif
