#include "server/text/spelling.h"

#include "tensord/context.h"

#include <ctype.h>
#include <string.h>

// Longer names are not compared, which bounds the work.
#define LONGEST 64
#define MOST_EDITS 3

static bool alike(char a, char b) {
    return (a == '-' ? '_' : tolower((unsigned char)a)) == (b == '-' ? '_' : tolower((unsigned char)b));
}

// Insertions, deletions, replacements and swaps of neighbours.
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);
            if (i > 0 && j > 0) {
                least = TD_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                least = TD_MIN(least, edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1])) {
                least = TD_MIN(least, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = (unsigned char)least;
        }
    }
    return edits[a_length][b_length];
}

bool spelling_offer(spelling *guess, const char *known) {
    size_t typed_length = strnlen(guess->typed, LONGEST + 1);
    size_t known_length = strlen(known);
    if (typed_length > LONGEST || known_length > LONGEST) {
        return false;
    }
    size_t cost = count_edits(guess->typed, typed_length, known, known_length);
    bool close = cost <= TD_MIN(MOST_EDITS, TD_MAX(typed_length, known_length) / 3);
    bool part = typed_length > MOST_EDITS && strcasestr(known, guess->typed);
    if ((close || part) && (!guess->best || cost < guess->cost)) {
        guess->best = known;
        guess->cost = cost;
        return true;
    }
    return false;
}
