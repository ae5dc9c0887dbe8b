// What keeps a scan of text short: a limit on a token, and a look at the cancel flag in what has no limit.
#ifndef SERVER_TEXT_BOUNDS_H
#define SERVER_TEXT_BOUNDS_H

#include "tensord/context.h"

// The bytes of a number, or of a word without quotes. The exact decimal of any float64 takes under 1100.
#define TEXT_MAX_TOKEN 4096
// How much is scanned between two looks at the cancel flag.
#define TEXT_STEP ((size_t)64 << 10)

// For a loop that visits every byte, whose address then serves as its counter. It sets no error, so a piece
// of td_parallel may ask too. The flag stays up, and td_keep_going reports it later.
static inline bool text_is_cancelled_at(const td_context *context, const char *at) {
    return __builtin_expect((uintptr_t)at % TEXT_STEP == 0, false) && td_is_cancelled(context);
}

// Where the scan of a token that starts at `at` may stop: one byte more than the limit shows an excess.
static inline const char *text_token_end(const char *at, const char *end) {
    return end - at > TEXT_MAX_TOKEN ? at + TEXT_MAX_TOKEN + 1 : end;
}

#endif
