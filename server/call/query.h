// The query string: the keys that control a call, and the arguments among the rest.
#ifndef SERVER_CALL_QUERY_H
#define SERVER_CALL_QUERY_H

#include "tensord/op.h"

typedef struct {
    const char *name;
    const char *text;
} query_pair;

// All text is percent-decoded, and held by the scope around query_parse.
typedef struct parsed_query {
    // NULL where absent.
    const char *format;
    char *results;
    query_pair *arguments;
    size_t argument_count;
} parsed_query;

TD_CHECKED bool query_parse(td_context *context, const char *text, parsed_query *query);

// Whether it picks a tensor of the body, as `x=@name` does.
bool query_has_references(const parsed_query *query);

// Whether a reference picks the body's value of this name.
bool query_picks(const parsed_query *query, const char *name);

// Whether the body's value of this name enters under that name although the query has references.
bool query_keeps(const parsed_query *query, const td_op *op, const char *name);

// Whether the query reads this key itself. An argument of such a name can come only in the body.
bool query_is_control(const char *name);

// For a name in the body. Where it is a key that controls a call, the error says to move it to the query.
TD_CHECKED bool query_check_not_control(td_context *context, const char *name);

// Turns the body's values into the op's inputs: names a lone tensor, follows `x=@name`, and adds the query's
// own values. Unknown, missing and repeated names are left for the binder to report.
TD_CHECKED bool query_merge(td_context *context, const parsed_query *query, const td_op *op,
                            td_values *values);

#endif
