// The routes of the Open Inference Protocol, in which each op is a model.
#include "server/call/inference/inference.h"

#include "server/api/json_tree.h"
#include "server/api/routes.h"
#include "server/version.h"

#define PLATFORM "tensord"
// The protocol cannot say "any dtype" or "any rank". This and a shape of [-1] stand for them.
#define ANY_DTYPE TD_FLOAT32
#define ANY_SIZE (-1)

// A tensor as the metadata or the configuration shows it.
typedef struct {
    const char *name;
    td_dtype dtype;
    int size;
    bool is_optional;
} port;

typedef json_t *port_fn(port tensor);

static json_t *metadata_port(port tensor) {
    return json_pack("{ss ss s[i]}", "name", tensor.name, "datatype", td_dtype_protocol_name(tensor.dtype),
                     "shape", tensor.size);
}

static json_t *config_port(port tensor) {
    json_t *entry = json_pack("{ss ss+ s[i]}", "name", tensor.name, "data_type", "TYPE_",
                              td_dtype_protocol_name(tensor.dtype), "dims", tensor.size);
    return tensor.is_optional ? with_member(entry, "optional", json_true()) : entry;
}

static td_dtype typical_dtype(const td_parameter *parameter) {
    if (parameter->kind == TD_BOOLEAN) {
        return TD_BOOL;
    }
    if (parameter->kind == TD_INTEGER || parameter->kind == TD_LIST || parameter->typing == TD_INDEX_DTYPE) {
        return TD_INT64;
    }
    td_dtype_set allowed = parameter->dtypes ? parameter->dtypes : TD_NUMERIC;
    if (td_dtype_in(ANY_DTYPE, allowed)) {
        return ANY_DTYPE;
    }
    return td_dtype_in(TD_INT64, allowed) ? TD_INT64 : (td_dtype)__builtin_ctz(allowed);
}

// A word is no tensor, so it can come only in `parameters`.
static bool is_word(const td_parameter *parameter) {
    return parameter->kind == TD_WORD || parameter->kind == TD_DTYPE;
}

static json_t *list_inputs(const td_op *op, port_fn *show) {
    json_t *inputs = json_array();
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        bool is_single = parameter->kind == TD_INTEGER || parameter->kind == TD_BOOLEAN;
        port tensor = {parameter->kind == TD_TENSORS ? "x0" : parameter->name, typical_dtype(parameter),
                       is_single ? 1 : ANY_SIZE, parameter->optional || parameter->fallback};
        inputs = is_word(parameter) ? inputs : with_item(inputs, show(tensor));
    }
    return inputs;
}

static json_t *list_outputs(const td_op *op, port_fn *show) {
    json_t *outputs = json_array();
    for (const td_result *result = op->results; result->name; result++) {
        outputs = with_item(outputs, show((port){result->name, ANY_DTYPE, ANY_SIZE, false}));
    }
    return outputs;
}

static void answer_tree(request *incoming, json_t *tree) {
    request_answer_owned(incoming, MEDIA_JSON, tree_text(tree));
}

void answer_infer(server *daemon, request *incoming, const td_op *op) {
    exchange_of(incoming)->call.protocol = CALL_INFERENCE;
    answer_run_op(daemon, incoming, op);
}

void answer_server_metadata(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    request_answer(incoming, 200, MEDIA_JSON,
                   "{\"name\":\"" PLATFORM "\",\"version\":\"" TENSORD_VERSION "\",\"extensions\":"
                   "[\"binary_tensor_data\",\"model_configuration\",\"parameters\"]}\n");
}

// The protocol's text names the key "live" here, and KServe's client reads "ready".
void answer_server_ready(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    if (check_serving(daemon, incoming)) {
        request_answer(incoming, 200, MEDIA_JSON, "{\"live\":true,\"ready\":true}\n");
    }
}

void answer_model_ready(server *daemon, request *incoming, const td_op *op) {
    if (check_serving(daemon, incoming)) {
        answer_tree(incoming, json_pack("{ss sb}", "name", op->name, "ready", true));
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
