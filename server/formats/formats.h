// The table of formats: which one a body is in, and which one a reply takes.
#ifndef SERVER_FORMATS_FORMATS_H
#define SERVER_FORMATS_FORMATS_H

#include "server/formats/format.h"

// In the order in which they are tried on a body, ending in NULL.
extern const format *const formats[];

// The format that `format=name` asks for, or NULL with the error set.
TD_CHECKED const format *formats_find(td_context *context, const char *name);

// Adds the values of a file in any format that can be told from its bytes.
TD_CHECKED bool formats_decode_file(decoder *in, byte_span bytes);

// Adds the values of the request's body, as its headers and its bytes describe it.
TD_CHECKED bool formats_decode_body(decoder *in);

// What decides a reply's format, strongest first. All but `own` may be NULL.
typedef struct {
    const format *asked;
    const char *accept;
    const format *own;
} format_wishes;

// The format to send these results in, or NULL with the error set.
TD_CHECKED const format *formats_choose(td_context *context, format_wishes wishes, const td_values *results);

#endif
