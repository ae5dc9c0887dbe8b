// One part of a multipart body.
#ifndef SERVER_CALL_MULTIPART_PART_H
#define SERVER_CALL_MULTIPART_PART_H

#include "server/call/call.h"
#include "server/formats/format.h"

typedef struct {
    const char *name;
    // NULL where absent.
    const char *filename;
    const char *headers[CALL_HEADER_COUNT];
    byte_span content;
} form_part;

// Takes the next `key=value` off a list such as `a=1; b="x y"`, in place. False at the end of the list.
bool part_next_parameter(char **list, const char **key, char **value);

// Reads the bytes between two boundaries. `newline` is the body's line ending.
TD_CHECKED bool part_read(td_context *context, byte_span bytes, const char *newline, form_part *part);

// Adds the part's values. Where it is a file and `*first_format` is NULL, that becomes its format.
TD_CHECKED bool part_add_values(decoder *in, const form_part *part, const format **first_format);

#endif
