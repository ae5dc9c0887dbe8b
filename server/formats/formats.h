// The table of formats, and which one a body is in.
#ifndef SERVER_FORMATS_FORMATS_H
#define SERVER_FORMATS_FORMATS_H

#include "server/formats/format.h"

// In the order in which they are tried on a body, ending in NULL.
extern const format *const formats[];

// Adds the values of a file in any format that can be told from its bytes.
TD_CHECKED bool formats_decode_file(decoder *in, byte_span bytes);

// The format whose signature starts the bytes, or NULL.
const format *formats_recognise(byte_span bytes);

#endif
