// Finds the name that a mistyped one stands for.
#ifndef SERVER_TEXT_SPELLING_H
#define SERVER_TEXT_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

// Start with `{.typed = text}` and offer each known name. `best` stays NULL unless one is close.
typedef struct {
    const char *typed;
    const char *best;
    size_t cost;
} spelling;

// Letter case and the difference between `-` and `_` count for nothing. The first of equals wins.
// Tells whether `known` is now the best.
bool spelling_offer(spelling *guess, const char *known);

#endif
