#include "server/call/body.h"

#include "server/call/inference/response.h"
#include "server/call/multipart/multipart.h"
#include "server/call/posted.h"
#include "server/formats/formats.h"
#include "server/formats/gzip.h"
#include "server/formats/json/array.h"
#include "server/formats/values.h"

// A list of names under "results" was meant for the query.
static bool read_member(json_cursor *cursor, td_value *value) {
    if (strcmp(value->name, "results") == 0 && json_peek(cursor) == '[' && json_starts_word(*cursor)) {
        return query_check_not_control(cursor->context, value->name);
    }
    return json_read_argument(cursor, value);
}

static bool read_member_or_definition(json_cursor *cursor, td_value *value) {
    if (strcmp(value->name, DEFINITION_ARGUMENT) != 0 || json_peek(cursor) != '{') {
        return read_member(cursor, value);
    }
    json_text definition;
    return json_skip_value(cursor, &definition) && json_keep_word(cursor->context, definition, value);
}

static bool query_uses(const value_picker *base, const char *name) {
    const query_picker *picker = (const query_picker *)base;
    return query_picks(picker->query, name) || (picker->op ? query_keeps(picker->query, picker->op, name)
                                                           : strcmp(name, DEFINITION_ARGUMENT) == 0);
}

decoder body_decoder(td_context *context, const call_request *request, const parsed_query *query,
                     query_picker *picker) {
    static const json_rules for_op = {read_member, NULL, NULL, inference_is_response,
                                      inference_read_saved_response};
    static const json_rules for_op_with_results = {json_read_argument, NULL, NULL, inference_is_response,
                                                   inference_read_saved_response};
    static const json_rules for_posted = {read_member_or_definition, posted_explain_bare, posted_is_among,
                                          inference_is_response, inference_read_saved_response};
    const json_rules *rules = request->op ? &for_op : &for_posted;
    *picker = (query_picker){{query_uses}, query, request->op};
    return (decoder){.context = context,
                     .max_body = request->max_body,
                     .unpack_allowance = request->max_body,
                     .op = request->op,
                     .picker = query_has_references(query) ? &picker->base : NULL,
                     .json_rules = values_op_declares(request->op, "results") ? &for_op_with_results : rules};
}

bool body_decode(decoder *in, const call_request *request) {
    const char *const *headers = request->headers;
    byte_span body = {request->body, request->body_size, NULL};
    if (!gzip_unpack_body(in, headers[HEADER_CONTENT_ENCODING], &body)) {
        return false;
    }
    if (multipart_is_declared(request)) {
        return multipart_decode(in, request, body);
    }
    if (headers[HEADER_TENSOR_DTYPE]) {
        return raw_decode(in, body, headers[HEADER_TENSOR_DTYPE], headers[HEADER_TENSOR_SHAPE]);
    }
    in->own_format = &format_json;
    return body.size == 0 ||
           (multipart_refuse_undeclared(in->context, body) && formats_decode_file(in, body));
}
