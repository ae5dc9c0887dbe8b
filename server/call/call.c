#include "server/call/call.h"

#include "server/call/body.h"
#include "server/call/choice.h"
#include "server/call/inference/inference.h"
#include "server/call/model.h"
#include "server/call/posted.h"
#include "server/call/query.h"
#include "server/formats/values.h"
#include "server/text/encoding.h"
#include "tensord/names.h"

#include <string.h>
#include <uv.h>

const char *const call_header_names[CALL_HEADER_COUNT] = {
#define X(constant, name) [constant] = (name),
    CALL_HEADERS(X)
#undef X
};

typedef struct call_state {
    td_context *context;
    const call_request *request;
    // The request's, or the pipeline that it defines.
    const td_op *op;
    td_scope scope;
    // One for each protocol.
    format_wishes wishes;
    inference_call inference;
    td_values inputs;
    // The names given in `results=` or `outputs`; none asks for all.
    td_values wanted;
    // Each one's buffer is retained.
    td_values results;
    reply *out;
    // For an op with models. While it waits for one, this state is kept in `saved`.
    td_run *run;
    struct call_state *saved;
    bool must_wait;
} call_state;

// Results that depend on the arguments are known only once the op has them.
static bool check_declared(td_context *context, const td_op *op, const char *name) {
    td_names list = {{0}};
    for (const td_result *result = op->results; result->name; result++) {
        if (op->name_results || strcmp(result->name, name) == 0) {
            return true;
        }
        td_names_add(&list, result->name);
    }
    return td_invalid(context, "%s: unknown result \"%.64s\"; the op returns %s", op->name, name, list.text);
}

static bool want(call_state *call, const char *source, const char *name) {
    if (td_values_find(&call->wanted, name)) {
        return td_invalid(call->context, "%s names \"%.64s\" more than once", source, name);
    }
    return check_declared(call->context, call->op, name) && td_values_add(call->context, &call->wanted, name);
}

// The length of the first name in a list. A result's name may hold commas, so the longest that fits wins.
static size_t first_name_length(const td_op *op, const char *list) {
    size_t longest = 0;
    for (const td_result *result = op->results; result->name; result++) {
        size_t length = strlen(result->name);
        if (length > longest && strncmp(list, result->name, length) == 0 &&
            (!list[length] || list[length] == ',')) {
            longest = length;
        }
    }
    return longest;
}

static bool read_wanted(call_state *call, char *list) {
    while (list) {
        char *name = first_name_length(call->op, list) > 0 ? list : list + strspn(list, " ");
        list = name + first_name_length(call->op, name);
        strsep(&list, ",");
        if (!want(call, "results", name)) {
            return false;
        }
    }
    return true;
}

// A reply may repeat a name. JSON would change one that is not UTF-8, and NumPy would refuse the npz.
static bool check_name(td_context *context, const char *name) {
    size_t sound = text_utf8_length(name, strlen(name));
    return !name[sound] ||
           td_invalid(context, "the name \"%.64s\" is not UTF-8 at its byte %zu (0x%02X); send it as UTF-8",
                      name, sound, (uint8_t)name[sound]);
}

// Whether a value named like a control key is a mistake. It is none in a file, or for an op that takes the
// name.
static bool may_be_control(const td_op *op, const td_value *value) {
    return value->word ? !values_op_declares(op, value->name)
                       : !value->pipeable && !td_op_parameter(op, value->name);
}

static bool check_inputs(const call_state *call) {
    td_context *context = call->context;
    for (size_t i = 0; i < call->inputs.count; i++) {
        const td_value *value = &call->inputs.items[i];
        if (!check_name(context, value->name) || !values_check_supported(context, value) ||
            (may_be_control(call->op, value) && !query_check_not_control(context, value->name)) ||
            !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool decode_native(call_state *call, parsed_query *query, decoder *in) {
    const format *asked = query->format ? choice_by_name(call->context, query->format) : NULL;
    if ((query->format && !asked) || !body_decode(in, call->request)) {
        return false;
    }
    call->wishes = (format_wishes){asked, call->request->headers[HEADER_ACCEPT], in->own_format};
    if (!call->op) {
        call->op = posted_take(call->context, call->request->snapshot, &in->values, query);
        if (!call->op || !read_wanted(call, query->results)) {
            return false;
        }
    }
    return query_merge(call->context, query, call->op, &in->values);
}

static bool append_values(td_context *context, td_values *values, const td_values *more) {
    for (size_t i = 0; i < more->count; i++) {
        if (!values_add_as(context, values, &more->items[i], more->items[i].name)) {
            return false;
        }
    }
    return true;
}

static bool decode_inference(call_state *call, const parsed_query *query, decoder *in) {
    td_context *context = call->context;
    if (query->format) {
        return td_fail(
            context, TD_NOT_ACCEPTABLE,
            "format= is for /v1; here the parameter binary_data_output chooses binary data or JSON");
    }
    if (!inference_decode(in, call->request, &call->inference)) {
        return false;
    }
    const td_values *outputs = &call->inference.outputs;
    if (query->results && outputs->count > 0) {
        return td_invalid(context, "both results= and \"outputs\" choose the results; give one of them");
    }
    for (size_t i = 0; i < outputs->count; i++) {
        if (!want(call, "outputs", outputs->items[i].name)) {
            return false;
        }
    }
    // The parameters join last, so that a lone input is still alone when it gets its name.
    return query_merge(context, query, call->op, &in->values) &&
           append_values(context, &in->values, &call->inference.parameters);
}

static bool decode(call_state *call) {
    td_context *context = call->context;
    const call_request *request = call->request;
    parsed_query query;
    if (!query_parse(context, request->query, &query) || (call->op && !read_wanted(call, query.results))) {
        return false;
    }
    query_picker picker;
    decoder in = body_decoder(context, request, &query, &picker);
    bool decoded = request->protocol == CALL_INFERENCE ? decode_inference(call, &query, &in)
                                                       : decode_native(call, &query, &in);
    call->inputs = in.values;
    return decoded && check_inputs(call);
}

static void release_tensors(td_context *context, const td_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        td_release(context, values->items[i].tensor.buffer);
    }
}

static bool keep_wanted(call_state *call) {
    for (size_t i = 0; i < call->wanted.count; i++) {
        td_value *wanted = &call->wanted.items[i];
        const td_value *result = td_values_find(&call->results, wanted->name);
        if (!result) {
            return td_invalid(call->context, "%s: there is no result \"%.64s\"; this call returns %s",
                              call->op->name, wanted->name, td_names_of(&call->results).text);
        }
        *wanted = *result;
        td_retain(wanted->tensor.buffer);
    }
    release_tensors(call->context, &call->results);
    call->results = call->wanted;
    return true;
}

static bool is_stray_tensor(const td_op *op, const td_value *value) {
    return value && value->pipeable && !td_op_parameter(op, value->name);
}

// The caller never wrote the names within a file, so an unknown one needs more than the list of arguments.
static void explain_stray_tensor(const call_state *call) {
    td_error *error = &call->context->error;
    const td_values *inputs = &call->inputs;
    const td_value *stray = NULL;
    for (size_t i = 0; !stray && i < inputs->count; i++) {
        stray = is_stray_tensor(call->op, &inputs->items[i]) ? &inputs->items[i] : NULL;
    }
    if (!stray || error->code != TD_INVALID_ARGUMENT) {
        return;
    }
    if (is_stray_tensor(call->op, td_values_find(inputs, "indices")) && td_values_find(inputs, "shape")) {
        td_error_append(
            error, "; the body is a sparse tensor in coordinate form, which sparse_to_dense makes dense");
    } else {
        td_error_append(error,
                        "; a query such as %s=@%.64s picks from the body's tensors and ignores the rest",
                        td_op_first_name(call->op), stray->name);
    }
}

static bool start_run(call_state *call) {
    call->request->models->current = NULL;
    call->saved = td_allocate(call->context, 1, sizeof *call->saved);
    call->run = call->saved ? td_run_start(call->context, call->op, &call->inputs) : NULL;
    return call->run != NULL;
}

static bool run_with_models(call_state *call) {
    call->must_wait = false;
    return (call->run ? model_take_outcome(call->context, call->request, call->run) : start_run(call)) &&
           model_advance(call->context, call->request, call->run, &call->results, &call->must_wait);
}

static bool compute(call_state *call) {
    bool has_models = call->request->models && td_op_models(call->op).count > 0;
    if (!(has_models ? run_with_models(call)
                     : td_op_call(call->context, call->op, &call->inputs, &call->results))) {
        explain_stray_tensor(call);
        return false;
    }
    return call->must_wait || call->wanted.count == 0 || keep_wanted(call);
}

static bool write_results(call_state *call) {
    if (call->request->protocol == CALL_INFERENCE) {
        return inference_encode(call->context, call->request, &call->inference, &call->results, call->out);
    }
    const format *chosen = choice_for_results(call->context, call->wishes, &call->results);
    if (!chosen || !chosen->encode(call->context, call->request->max_memory, &call->results, call->out)) {
        return false;
    }
    call->out->media_type = chosen->media_type;
    return true;
}

static bool encode(call_state *call) {
    td_context *context = call->context;
    td_buffer *list = td_buffer_of(call->results.items);
    td_retain(list);
    // Free the inputs to make room for the reply, unless the results' names point into them.
    if (call->request->op && !call->op->name_results) {
        td_scope_close(context, call->scope);
    }
    if (!write_results(call)) {
        return false;
    }
    release_tensors(context, &call->results);
    td_release(context, list);
    return true;
}

static bool run_stage(call_state *call, bool (*stage)(call_state *), uint64_t *elapsed_ns) {
    uint64_t start = uv_hrtime();
    bool done = td_keep_going(call->context) && stage(call);
    *elapsed_ns += uv_hrtime() - start;
    return done;
}

static bool go_on(call_state *call, call_times *times) {
    if (!run_stage(call, compute, &times->compute_ns)) {
        return false;
    }
    if (call->must_wait) {
        *call->saved = *call;
        call->request->models->paused = call->saved;
        return true;
    }
    if (!run_stage(call, encode, &times->encode_ns)) {
        return false;
    }
    td_scope_close(call->context, call->scope);
    return true;
}

bool call_run(td_context *context, const call_request *request, reply *out, call_times *times) {
    call_state call = {.context = context,
                       .request = request,
                       .op = request->op,
                       .scope = td_scope_open(context),
                       .out = out};
    context->max_pixel_bytes = request->max_body;
    if (request->models && request->models->paused) {
        call = *request->models->paused;
        call.out = out;
        request->models->paused = NULL;
    }
    if ((call.run || run_stage(&call, decode, &times->decode_ns)) && go_on(&call, times)) {
        return true;
    }
    regions_blame(context, request->regions);
    td_scope_discard(context, call.scope);
    *out = (reply){0};
    return false;
}

const char *call_example(td_context *context, const td_op *op, size_t max_memory) {
    call_request request = {.op = op,
                            .query = "format=json",
                            .body = (const uint8_t *)op->example_request,
                            .body_size = strlen(op->example_request),
                            .max_body = max_memory,
                            .max_memory = max_memory};
    reply out = {0};
    char *text = call_run(context, &request, &out, &(call_times){0}) ? reply_joined(context, &out) : NULL;
    if (text) {
        text[out.size - 1] = '\0';
    }
    return text;
}
