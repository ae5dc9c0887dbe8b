// What a fuzz target defines, and what it checks with.
#ifndef TESTS_FUZZ_SUPPORT_TARGET_H
#define TESTS_FUZZ_SUPPORT_TARGET_H

#include "server/formats/format.h"

// Each target defines both. The second calls seed_add, or the functions of examples.h.
void fuzz_one(byte_span input);
void fuzz_write_seeds(void);

// Writes one seed: the formatted text, then `tail`.
void seed_add(byte_span tail, const char *head, ...) TD_PRINTF(2, 3);

// Reports a finding. libFuzzer then saves the input.
_Noreturn void fuzz_fail(const char *message, ...) TD_PRINTF(1, 2);
#define fuzz_require(condition, ...) ((condition) ? (void)0 : fuzz_fail(__VA_ARGS__))

byte_span span_of_string(const char *text);

// Takes the bytes up to the next `separator`, or all, off `input`. The text is held by the context.
char *take_until(td_context *context, byte_span *input, char separator);

#endif
