// What people send that tensord does not read, so that the error can name it.
#ifndef SERVER_FORMATS_FOREIGN_H
#define SERVER_FORMATS_FOREIGN_H

#include "server/formats/format.h"

typedef struct {
    // As in "this looks like ...". NULL where the bytes look like nothing known.
    const char *name;
    const char *advice;
} foreign_format;

// No sound JSON or npz file looks like any of them.
foreign_format foreign_identify(byte_span bytes);

// Whether the first bytes hold no control characters but whitespace.
bool foreign_is_text(byte_span bytes);

// Whether it starts as `1,2,3` or `1 2 3` does.
bool foreign_is_bare_list(byte_span bytes);

#endif
