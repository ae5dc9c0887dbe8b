// The reply: its JSON, and then the bytes of the binary outputs, sent from the tensors themselves.
#include "server/call/inference/bytes.h"
#include "server/call/inference/inference.h"
#include "server/formats/binary/binary.h"
#include "server/formats/json/print.h"
#include "server/text/number.h"

typedef struct {
    td_context *context;
    const call_request *request;
    const inference_call *call;
    const td_values *results;
    reply *out;
} writer;

typedef struct {
    char text[NUMBER_MAX_TEXT + NUMBER_ROOM];
} size_text;

static size_text text_of_size(size_t size) {
    size_text number;
    *number_print_int64(number.text, (int64_t)size) = '\0';
    return number;
}

// An empty tensor is no exception, since Triton's C++ client aborts on a form that it did not ask for.
static bool is_binary(const writer *to, size_t index) {
    inference_form form = to->call->forms ? to->call->forms[index] : INFERENCE_UNSAID;
    return !shared_output(&to->call->shared, index) &&
           (form == INFERENCE_UNSAID ? to->call->usual_form : form) == INFERENCE_AS_BINARY;
}

static bool put(const writer *to, const char *text) {
    return reply_text(to->context, to->out, text);
}

static bool put_string(const writer *to, const char *before, const char *text) {
    return put(to, before) && json_print_string(to->context, text, to->out);
}

static bool check_text_size(const writer *to) {
    size_t least_size = 0;
    for (size_t i = 0; i < to->results->count; i++) {
        if (!is_binary(to, i) && !shared_output(&to->call->shared, i) &&
            !json_count_least_size(to->context, &to->results->items[i].tensor, JSON_FLAT,
                                   to->request->max_memory, &least_size)) {
            return false;
        }
    }
    return true;
}

static bool measure(const writer *to, const td_tensor *tensor, size_t *size) {
    *size = td_tensor_bytes(tensor);
    return tensor->dtype != TD_STRING ||
           inference_bytes_size(to->context, tensor, to->request->max_memory, size);
}

static bool put_binary_size(const writer *to, const td_tensor *tensor) {
    size_t size;
    return measure(to, tensor, &size) && put(to, ",\"parameters\":{\"binary_data_size\":") &&
           put(to, text_of_size(size).text) && put(to, "}}");
}

static bool put_shared_place(const writer *to, const td_value *result, const shared_span *span) {
    size_t size;
    if (!measure(to, &result->tensor, &size)) {
        return false;
    }
    if (size > span->size) {
        return td_invalid(
            to->context,
            "the output %.64s is %s %s and takes %zu bytes, but its shared_memory_byte_size is %zu",
            result->name, td_dtype_protocol_name(result->tensor.dtype),
            td_tensor_shape_text(&result->tensor).text, size, span->size);
    }
    return put_string(to, ",\"parameters\":{\"shared_memory_region\":", span->region->name) &&
           put(to, ",\"shared_memory_offset\":") && put(to, text_of_size(span->offset).text) &&
           put(to, ",\"shared_memory_byte_size\":") && put(to, text_of_size(size).text) && put(to, "}}");
}

static bool put_binary(const writer *to, const td_tensor *tensor) {
    return tensor->dtype == TD_STRING ? inference_write_bytes(to->context, tensor, to->out)
                                      : binary_write(to->context, tensor, to->out);
}

static bool put_output(const writer *to, size_t index) {
    const td_value *result = &to->results->items[index];
    const td_tensor *tensor = &result->tensor;
    if (!put_string(to, index > 0 ? ",{\"name\":" : "{\"name\":", result->name) ||
        !put_string(to, ",\"datatype\":", td_dtype_protocol_name(tensor->dtype)) || !put(to, ",\"shape\":") ||
        !json_print_shape(to->context, tensor, to->out)) {
        return false;
    }
    const shared_span *span = shared_output(&to->call->shared, index);
    if (span) {
        return put_shared_place(to, result, span);
    }
    if (is_binary(to, index)) {
        return put_binary_size(to, tensor);
    }
    return put(to, ",\"data\":") &&
           json_print_data(to->context, tensor, JSON_FLAT, to->request->max_memory, to->out) && put(to, "}");
}

static bool put_json(const writer *to) {
    if (!put_string(to, "{\"model_name\":", to->request->op->name) ||
        !put_string(to, ",\"model_version\":", INFERENCE_VERSION) ||
        (to->call->id && !put_string(to, ",\"id\":", to->call->id)) || !put(to, ",\"outputs\":[")) {
        return false;
    }
    for (size_t i = 0; i < to->results->count; i++) {
        if (!put_output(to, i)) {
            return false;
        }
    }
    return put(to, "]}\n");
}

static bool put_binary_data(const writer *to) {
    reply *out = to->out;
    size_t json_size = out->size;
    bool is_all_json = true;
    for (size_t i = 0; i < to->results->count; i++) {
        is_all_json = is_all_json && !is_binary(to, i);
        if (is_binary(to, i) && !put_binary(to, &to->results->items[i].tensor)) {
            return false;
        }
    }
    out->media_type = is_all_json ? format_json.media_type : format_raw.media_type;
    return is_all_json ||
           reply_add_header(to->context, out, INFERENCE_LENGTH_HEADER, text_of_size(json_size).text);
}

bool inference_encode(td_context *context, const call_request *request, const inference_call *call,
                      const td_values *results, reply *out) {
    writer to = {context, request, call, results, out};
    bool written = shared_detach_results(context, &call->shared, results) && check_text_size(&to) &&
                   put_json(&to) && put_binary_data(&to) &&
                   shared_write_results(context, &call->shared, results);
    td_release(context, td_buffer_of(call->id));
    td_release(context, td_buffer_of(call->forms));
    return written;
}

static bool put_wanted_outputs(const writer *to, td_links outputs) {
    bool wants_binary = to->call->usual_form == INFERENCE_AS_BINARY;
    for (size_t i = 0; i < outputs.count; i++) {
        if (!put_string(to, i > 0 ? ",{\"name\":" : ",\"outputs\":[{\"name\":", outputs.items[i].name) ||
            !put(to, wants_binary ? ",\"parameters\":{\"binary_data\":true}}" : "}")) {
            return false;
        }
    }
    return (outputs.count == 0 || put(to, "]")) &&
           (!wants_binary || put(to, ",\"parameters\":{\"binary_data_output\":true}"));
}

// A request's inputs are written as a reply's outputs are.
bool inference_write_request(td_context *context, const call_request *request, inference_form form,
                             const td_values *inputs, td_links outputs, reply *out) {
    const inference_call call = {.usual_form = form};
    const writer to = {context, request, &call, inputs, out};
    bool written = check_text_size(&to) && put(&to, "{\"inputs\":[");
    for (size_t i = 0; written && i < inputs->count; i++) {
        written = put_output(&to, i);
    }
    return written && put(&to, "]") && put_wanted_outputs(&to, outputs) && put(&to, "}") &&
           put_binary_data(&to);
}
