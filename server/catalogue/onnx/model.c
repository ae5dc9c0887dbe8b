// The field numbers of onnx.proto.
#include "server/catalogue/onnx/model.h"

#include "server/catalogue/onnx/onnx.h"

// A branch is a graph in an attribute in a node. The rest is room for the model and for a value's type.
#define MOST_LEVELS (3 * ONNX_MAX_NESTING + 10)

// clang-format off
#define SCHEMA(type, ...) {sizeof(type), (const wire_rule[]){__VA_ARGS__, {0}}, 0}
#define INTEGER(number, type, member) {number, WIRE_INTEGER, offsetof(type, member), NULL}
#define ONE(number, type, member, schema) {number, WIRE_ONE, offsetof(type, member), &(schema)}
#define MANY(number, type, member, schema) {number, WIRE_MANY, offsetof(type, member), &(schema)}

static const wire_schema text = {sizeof(td_string), NULL, 0};
static const wire_schema word = {sizeof(td_string), NULL, ONNX_MAX_NAME};
static const wire_schema name = {sizeof(onnx_name), NULL, ONNX_MAX_INNER_NAME};
static const wire_schema function_port = {sizeof(onnx_port), NULL, ONNX_MAX_INNER_NAME};
static const wire_schema graph;

static const wire_schema entry = SCHEMA(onnx_entry,
    ONE(1, onnx_entry, key, text),
    ONE(2, onnx_entry, value, text));

static const wire_schema tensor = SCHEMA(onnx_tensor,
    INTEGER(2, onnx_tensor, element_type),
    ONE(8, onnx_tensor, name, name),
    ONE(9, onnx_tensor, raw, text),
    MANY(13, onnx_tensor, external, entry),
    INTEGER(14, onnx_tensor, is_external));

static const wire_schema sparse_tensor = SCHEMA(onnx_tensor,
    MANY(1, onnx_tensor, values, tensor),
    MANY(2, onnx_tensor, indices, tensor));

static const wire_schema attribute = SCHEMA(onnx_attribute,
    ONE(1, onnx_attribute, name, word),
    MANY(5, onnx_attribute, tensors, tensor),
    MANY(6, onnx_attribute, graphs, graph),
    INTEGER(20, onnx_attribute, type),
    ONE(21, onnx_attribute, reference, word),
    MANY(22, onnx_attribute, tensors, sparse_tensor));

static const wire_schema node = SCHEMA(onnx_node,
    MANY(1, onnx_node, inputs, name),
    MANY(2, onnx_node, outputs, name),
    ONE(3, onnx_node, name, text),
    ONE(4, onnx_node, type, word),
    MANY(5, onnx_node, attributes, attribute),
    ONE(7, onnx_node, domain, word),
    ONE(8, onnx_node, overload, word));

static const wire_schema dimension = SCHEMA(onnx_dimension,
    ONE(2, onnx_dimension, label, text));

static const wire_schema shape = SCHEMA(onnx_shape,
    MANY(1, onnx_shape, dimensions, dimension));

static const wire_schema tensor_type = SCHEMA(onnx_tensor_type,
    INTEGER(1, onnx_tensor_type, element_type),
    ONE(2, onnx_tensor_type, shape, shape));

static const wire_schema value_type = SCHEMA(onnx_type,
    ONE(1, onnx_type, tensor, tensor_type),
    ONE(4, onnx_type, sequence, text),
    ONE(5, onnx_type, map, text),
    ONE(8, onnx_type, sparse, text),
    ONE(9, onnx_type, optional, text));

static const wire_schema graph_port = SCHEMA(onnx_port,
    ONE(1, onnx_port, name, name),
    ONE(2, onnx_port, type, value_type),
    ONE(3, onnx_port, summary, text));

static const wire_schema graph = SCHEMA(onnx_body,
    MANY(1, onnx_body, nodes, node),
    MANY(5, onnx_body, initializers, tensor),
    ONE(10, onnx_body, summary, text),
    MANY(11, onnx_body, inputs, graph_port),
    MANY(12, onnx_body, outputs, graph_port),
    MANY(15, onnx_body, initializers, sparse_tensor));

static const wire_schema opset = SCHEMA(onnx_opset,
    ONE(1, onnx_opset, domain, text),
    INTEGER(2, onnx_opset, version));

static const wire_schema function = SCHEMA(onnx_body,
    ONE(1, onnx_body, name, word),
    MANY(4, onnx_body, inputs, function_port),
    MANY(5, onnx_body, outputs, function_port),
    MANY(7, onnx_body, nodes, node),
    MANY(9, onnx_body, opsets, opset),
    ONE(10, onnx_body, domain, word),
    MANY(11, onnx_body, defaults, attribute),
    ONE(13, onnx_body, overload, word));

static const wire_schema whole_model = SCHEMA(onnx_model,
    ONE(6, onnx_model, summary, text),
    ONE(7, onnx_model, graph, graph),
    MANY(8, onnx_model, opsets, opset),
    MANY(25, onnx_model, functions, function));
// clang-format on

bool onnx_decode_model(const wire_source *source, onnx_model *model) {
    td_string file = {(const char *)source->file.data, source->file.size};
    if (!wire_decode(source, file, &whole_model, MOST_LEVELS, model)) {
        return false;
    }
    return (model->graph.bytes.data && model->opsets.count > 0) ||
           wire_fail(source, file.data + file.size, "it ends without %s",
                     model->graph.bytes.data ? "an opset" : "a graph");
}
