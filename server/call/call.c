#include "server/call/call.h"

#include "server/call/choice.h"
#include "server/call/inference/inference.h"
#include "server/call/query.h"
#include "server/catalogue/definition/definition.h"
#include "server/formats/formats.h"
#include "server/formats/values.h"
#include "server/text/encoding.h"
#include "tensord/names.h"

#include <string.h>
#include <time.h>

const char *const call_header_names[CALL_HEADER_COUNT] = {
#define X(constant, name) [constant] = (name),
    CALL_HEADERS(X)
#undef X
};

typedef struct {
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
} call;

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

static bool want(call *job, const char *source, const char *name) {
    if (td_values_find(&job->wanted, name)) {
        return td_invalid(job->context, "%s names \"%.64s\" more than once", source, name);
    }
    return check_declared(job->context, job->op, name) && td_values_add(job->context, &job->wanted, name);
}

static bool read_wanted(call *job, char *list) {
    while (list) {
        const char *name = strsep(&list, ",");
        if (!want(job, "results", name + strspn(name, " "))) {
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

// A tensor in a file may have any name, and so may one that the op echoes.
static bool may_be_control(const td_op *op, const td_value *value) {
    return value->word || (!value->pipeable && !td_op_parameter(op, value->name));
}

static bool check_inputs(const call *job) {
    td_context *context = job->context;
    for (size_t i = 0; i < job->inputs.count; i++) {
        const td_value *value = &job->inputs.items[i];
        if (!check_name(context, value->name) || !values_check_supported(context, value) ||
            (may_be_control(job->op, value) && !query_check_not_control(context, value->name)) ||
            !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool decode_native(call *job, parsed_query *query, decoder *in) {
    const format *asked = query->format ? choice_by_name(job->context, query->format) : NULL;
    if ((query->format && !asked) || !formats_decode_body(in)) {
        return false;
    }
    job->wishes = (format_wishes){asked, job->request->headers[HEADER_ACCEPT], in->own_format};
    if (in->takes_definition) {
        job->op = definition_take(job->context, &in->values, query);
        if (!job->op || !read_wanted(job, query->results)) {
            return false;
        }
    }
    return query_merge(job->context, query, job->op, &in->values);
}

static bool append_values(td_context *context, td_values *values, const td_values *more) {
    for (size_t i = 0; i < more->count; i++) {
        if (!values_add_as(context, values, &more->items[i], more->items[i].name)) {
            return false;
        }
    }
    return true;
}

static bool decode_inference(call *job, const parsed_query *query, decoder *in) {
    td_context *context = job->context;
    if (query->format) {
        return td_fail(
            context, TD_NOT_ACCEPTABLE,
            "format= is for /v1; here the parameter binary_data_output chooses binary data or JSON");
    }
    if (!inference_decode(in, &job->inference)) {
        return false;
    }
    const td_values *outputs = &job->inference.outputs;
    if (query->results && outputs->count > 0) {
        return td_invalid(context, "both results= and \"outputs\" choose the results; give one of them");
    }
    for (size_t i = 0; i < outputs->count; i++) {
        if (!want(job, "outputs", outputs->items[i].name)) {
            return false;
        }
    }
    // The parameters join last, so that a lone input is still alone when it gets its name.
    return query_merge(context, query, job->op, &in->values) &&
           append_values(context, &in->values, &job->inference.parameters);
}

static bool decode(call *job) {
    td_context *context = job->context;
    const call_request *request = job->request;
    parsed_query query;
    if (!query_parse(context, request->query, &query) || (job->op && !read_wanted(job, query.results))) {
        return false;
    }
    decoder in = {.context = context,
                  .request = request,
                  .op = job->op,
                  .unpack_allowance = request->max_body,
                  .takes_definition = !job->op,
                  .picker = query_has_references(&query) ? &query : NULL};
    bool decoded = request->protocol == CALL_INFERENCE ? decode_inference(job, &query, &in)
                                                       : decode_native(job, &query, &in);
    job->inputs = in.values;
    return decoded && check_inputs(job);
}

static void release_tensors(td_context *context, const td_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        td_release(context, values->items[i].tensor.buffer);
    }
}

static bool keep_wanted(call *job) {
    for (size_t i = 0; i < job->wanted.count; i++) {
        td_value *wanted = &job->wanted.items[i];
        const td_value *result = td_values_find(&job->results, wanted->name);
        if (!result) {
            return td_invalid(job->context, "%s: there is no result \"%.64s\"; this call returns %s",
                              job->op->name, wanted->name, td_names_of(&job->results).text);
        }
        *wanted = *result;
        td_retain(wanted->tensor.buffer);
    }
    release_tensors(job->context, &job->results);
    job->results = job->wanted;
    return true;
}

static bool is_stray_tensor(const td_op *op, const td_value *value) {
    return value && value->pipeable && !td_op_parameter(op, value->name);
}

// The caller never wrote the names within a file, so an unknown one needs more than the list of arguments.
static void explain_stray_tensor(const call *job) {
    td_error *error = &job->context->error;
    const td_values *inputs = &job->inputs;
    const td_value *stray = NULL;
    for (size_t i = 0; !stray && i < inputs->count; i++) {
        stray = is_stray_tensor(job->op, &inputs->items[i]) ? &inputs->items[i] : NULL;
    }
    if (!stray || error->code != TD_INVALID_ARGUMENT) {
        return;
    }
    if (is_stray_tensor(job->op, td_values_find(inputs, "indices")) && td_values_find(inputs, "shape")) {
        td_error_append(
            error, "; the body is a sparse tensor in coordinate form, which sparse_to_dense makes dense");
    } else {
        td_error_append(error,
                        "; a query such as %s=@%.64s picks from the body's tensors and ignores the rest",
                        td_op_first_name(job->op), stray->name);
    }
}

static bool compute(call *job) {
    if (!td_op_call(job->context, job->op, &job->inputs, &job->results)) {
        explain_stray_tensor(job);
        return false;
    }
    return job->wanted.count == 0 || keep_wanted(job);
}

static bool write_results(call *job) {
    if (job->request->protocol == CALL_INFERENCE) {
        return inference_encode(job->context, job->request, &job->inference, &job->results, job->out);
    }
    const format *chosen = choice_for_results(job->context, job->wishes, &job->results);
    if (!chosen || !chosen->encode(job->context, job->request, &job->results, job->out)) {
        return false;
    }
    job->out->media_type = chosen->media_type;
    return true;
}

static bool encode(call *job) {
    td_context *context = job->context;
    td_buffer *list = td_buffer_of(job->results.items);
    td_retain(list);
    // The inputs make room for the reply, unless the results borrow their names.
    if (job->request->op && !job->op->name_results) {
        td_scope_close(context, job->scope);
    }
    if (!write_results(job)) {
        return false;
    }
    release_tensors(context, &job->results);
    td_release(context, list);
    return true;
}

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static bool run_stage(call *job, bool (*stage)(call *), uint64_t *elapsed_ns) {
    uint64_t start = now_ns();
    bool done = td_keep_going(job->context) && stage(job);
    *elapsed_ns = now_ns() - start;
    return done;
}

bool call_run(td_context *context, const call_request *request, reply *out, call_times *times) {
    call job = {.context = context,
                .request = request,
                .op = request->op,
                .scope = td_scope_open(context),
                .out = out};
    if (run_stage(&job, decode, &times->decode_ns) && run_stage(&job, compute, &times->compute_ns) &&
        run_stage(&job, encode, &times->encode_ns)) {
        td_scope_close(context, job.scope);
        return true;
    }
    td_scope_discard(context, job.scope);
    *out = (reply){0};
    return false;
}
