// The second pass's fast lane: elements as programs write them, far enough from both ends of the text to be
// read in whole vectors. It stops before anything else, and so never reports a fault.
#ifndef SERVER_FORMATS_JSON_PLAIN_H
#define SERVER_FORMATS_JSON_PLAIN_H

#include "tensord/dtype.h"

// How many bytes may be read before an element, and from its start on.
#define PLAIN_MARGIN 48

typedef struct {
    // Before an element, which goes to `data[index]`.
    const char *at;
    size_t index;
    // The elements left in its list, itself included, and the lists that follow in the list around that.
    size_t left;
    size_t rows_left;
} plain_place;

// Reads elements that start before `limit`, each with the `,` or `],[` after it. Lists have `row` elements.
void json_read_plain(plain_place *place, const char *limit, size_t row, td_dtype dtype, void *data);

#endif
