// The choice of a reply's format.
#ifndef SERVER_CALL_CHOICE_H
#define SERVER_CALL_CHOICE_H

#include "server/formats/format.h"

// The format that `format=name` asks for, or NULL with the error set.
TD_CHECKED const format *choice_by_name(td_context *context, const char *name);

// Whether an Accept header asks for this very type. A wildcard does not.
bool choice_accept_names(const char *accept, const char *media_type);

// What decides a reply's format, strongest first. All but `own` may be NULL.
typedef struct {
    const format *asked;
    const char *accept;
    const format *own;
} format_wishes;

// The format to send these results in, or NULL with the error set.
TD_CHECKED const format *choice_for_results(td_context *context, format_wishes wishes,
                                            const td_values *results);

#endif
