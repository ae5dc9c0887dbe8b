// The routes of the Open Inference Protocol, in which each op is a model.
#include "server/call/inference/inference.h"

#include "server/api/describe.h"
#include "server/api/json_tree.h"
#include "server/api/routes.h"
#include "server/version.h"

#include <string.h>

#define PLATFORM "tensord"
// The protocol cannot say "any dtype" or "any rank". This and a shape of [-1] stand for them.
#define ANY_DTYPE TD_FLOAT32

// A tensor as the metadata or the configuration shows it.
typedef struct {
    const char *name;
    td_dtype dtype;
    // NULL for any shape.
    const td_declared_shape *shape;
    bool is_optional;
} port;

typedef json_t *port_fn(port tensor);

static json_t *port_shape(port tensor) {
    if (!tensor.shape) {
        return json_pack("[i]", TD_ANY_SIZE);
    }
    json_t *sizes = json_array();
    for (int axis = 0; axis < tensor.shape->rank; axis++) {
        sizes = with_item(sizes, json_integer(tensor.shape->sizes[axis].size));
    }
    return sizes;
}

static json_t *metadata_port(port tensor) {
    return json_pack("{ss ss so}", "name", tensor.name, "datatype", td_dtype_protocol_name(tensor.dtype),
                     "shape", port_shape(tensor));
}

static json_t *config_port(port tensor) {
    const char *datatype = td_dtype_protocol_name(tensor.dtype);
    // Triton's configuration has its own name for BYTES.
    json_t *entry =
        json_pack("{ss ss+ so}", "name", tensor.name, "data_type", "TYPE_",
                  strcmp(datatype, "BYTES") == 0 ? "STRING" : datatype, "dims", port_shape(tensor));
    return tensor.is_optional ? with_member(entry, "optional", json_true()) : entry;
}

// The one dtype that is shown for a set of them. An empty set allows any.
static td_dtype typical_dtype(td_dtype_set allowed) {
    if (!allowed || td_dtype_in(ANY_DTYPE, allowed)) {
        return ANY_DTYPE;
    }
    return td_dtype_in(TD_INT64, allowed) ? TD_INT64 : (td_dtype)__builtin_ctz(allowed);
}

// The dtype that is shown for an input. For an argument that names a dtype, it is the default.
static td_dtype argument_dtype(const td_parameter *parameter) {
    const char *quoted = parameter->kind == TD_DTYPE ? parameter->fallback : NULL;
    td_dtype named;
    if (quoted && td_dtype_parse(quoted + 1, strcspn(quoted + 1, "\""), &named)) {
        return named;
    }
    if (!parameter->dtypes && parameter->kind == TD_BOOLEAN) {
        return TD_BOOL;
    }
    if (!parameter->dtypes && (parameter->kind == TD_INTEGER || parameter->kind == TD_LIST)) {
        return TD_INT64;
    }
    return typical_dtype(describe_allowed_dtypes(parameter));
}

// A lone value is shown as a list of one, since some clients cannot send rank 0.
static const td_declared_shape *argument_shape(const td_parameter *parameter) {
    static const td_declared_size one = {.size = 1};
    static const td_declared_shape list_of_one = {1, &one};
    bool is_lone = parameter->shape ? parameter->shape->rank == 0
                                    : parameter->kind == TD_INTEGER || parameter->kind == TD_REAL ||
                                          parameter->kind == TD_BOOLEAN;
    return is_lone ? &list_of_one : parameter->shape;
}

// A word is no tensor, so it can come only in `parameters`.
static bool is_word(const td_parameter *parameter) {
    return parameter->kind == TD_WORD || parameter->kind == TD_DTYPE;
}

static json_t *list_inputs(const td_op *op, port_fn *show) {
    json_t *inputs = json_array();
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        td_parameter used = describe_as_used(parameter);
        port tensor = {used.kind == TD_TENSORS ? "x0" : used.name,
                       used.takes_images ? TD_STRING : argument_dtype(&used), argument_shape(&used),
                       used.optional || used.fallback};
        inputs = is_word(&used) ? inputs : with_item(inputs, show(tensor));
    }
    return inputs;
}

// Each output has the dtype that it gets from inputs of the dtypes that are shown.
static json_t *list_outputs(const td_op *op, port_fn *show) {
    json_t *outputs = json_array();
    for (const td_result *result = op->results; result->name; result++) {
        const td_parameter *source = describe_dtype_source(op, result);
        td_dtype dtype = source ? argument_dtype(source) : typical_dtype(result->dtypes);
        outputs = with_item(outputs, show((port){result->name, dtype, result->shape, false}));
    }
    return outputs;
}

static void answer_tree(request *incoming, json_t *tree) {
    request_answer_owned(incoming, MEDIA_JSON, tree_text(tree));
}

void answer_infer(server *daemon, request *incoming, const td_op *op) {
    exchange_of(incoming)->call.protocol = CALL_INFERENCE;
    exchange_of(incoming)->call.regions =
        daemon->settings.shared_memory ? &exchange_of(incoming)->regions : NULL;
    answer_run_op(daemon, incoming, op);
}

void answer_server_metadata(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    const char *shared_memory = daemon->settings.shared_memory ? "system_shared_memory" : NULL;
    answer_tree(incoming,
                json_pack("{ss ss s[ssss*]}", "name", PLATFORM, "version", TENSORD_VERSION, "extensions",
                          "binary_tensor_data", "model_configuration", "parameters", shared_memory));
}

// The protocol's text names the key "live" here, and KServe's client reads "ready".
void answer_server_ready(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    if (check_serving(daemon, incoming)) {
        request_answer(incoming, 200, MEDIA_JSON, "{\"live\":true,\"ready\":true}\n");
    }
}

void answer_model_metadata(server *daemon, request *incoming, const td_op *op) {
    (void)daemon;
    answer_tree(incoming, json_pack("{ss s[s] ss so so}", "name", op->name, "versions", INFERENCE_VERSION,
                                    "platform", PLATFORM, "inputs", list_inputs(op, metadata_port), "outputs",
                                    list_outputs(op, metadata_port)));
}

void answer_model_config(server *daemon, request *incoming, const td_op *op) {
    (void)daemon;
    answer_tree(incoming, json_pack("{ss ss ss si so so}", "name", op->name, "platform", PLATFORM, "backend",
                                    PLATFORM, "max_batch_size", 0, "input", list_inputs(op, config_port),
                                    "output", list_outputs(op, config_port)));
}

// The request can only ask to leave out models that are not ready, and there are none.
void answer_repository_index(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    json_t *models = json_array();
    for (const td_op *const *each = exchange_of(incoming)->snapshot->ops; *each; each++) {
        models = with_item(models, json_pack("{ss ss ss ss}", "name", (*each)->name, "version",
                                             INFERENCE_VERSION, "state", "READY", "reason", ""));
    }
    answer_tree(incoming, models);
}
