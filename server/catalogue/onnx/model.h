// The messages of an ONNX file, as far as they matter here. The fields below a blank line in each struct are
// not from the file, and are set by link.c unless they say otherwise.
#ifndef SERVER_CATALOGUE_ONNX_MODEL_H
#define SERVER_CATALOGUE_ONNX_MODEL_H

#include "server/catalogue/onnx/wire.h"

typedef struct onnx_tensor onnx_tensor;
typedef struct onnx_node onnx_node;
typedef struct onnx_body onnx_body;
typedef struct onnx_operator onnx_operator;

// The name of a value, where it is defined or used.
typedef struct {
    td_string text;

    // The value's number in its body, from 1. The empty name, which stands for no value, has 0.
    size_t slot;
    // Either may be NULL.
    onnx_node *producer;
    onnx_tensor *initializer;
} onnx_name;

typedef struct {
    td_string bytes;
    td_string key, value;
} onnx_entry;

// A TensorProto, or a SparseTensorProto, which has `values` and `indices`.
struct onnx_tensor {
    td_string bytes;
    onnx_name name;
    int64_t element_type;
    td_string raw;
    int64_t is_external;
    WIRE_LIST(onnx_entry) external;
    WIRE_LIST(onnx_tensor) values, indices;

    // tensor.c keeps it, as a function's body is used once for each call.
    const td_value *decoded;
};

typedef enum {
    ONNX_FLOAT = 1,
    ONNX_INT,
    ONNX_STRING,
    ONNX_TENSOR,
    ONNX_GRAPH,
    ONNX_FLOATS,
    ONNX_INTS,
    ONNX_STRINGS,
    ONNX_SPARSE_TENSOR = 11,
} onnx_attribute_type;

typedef struct {
    td_string bytes;
    td_string name;
    // The attribute of the function around it that it stands for.
    td_string reference;
    int64_t type;
    WIRE_LIST(onnx_tensor) tensors;
    WIRE_LIST(onnx_body) graphs;

    // The name in lower case.
    const char *key;
    // As in onnx_tensor.
    const td_value *decoded;
} onnx_attribute;

typedef WIRE_LIST(onnx_attribute) onnx_attributes;

typedef enum { ONNX_UNSEEN, ONNX_OPEN, ONNX_LINKED } onnx_progress;

struct onnx_node {
    td_string bytes;
    td_string name, type, domain, overload;
    WIRE_LIST(onnx_name) inputs, outputs;
    onnx_attributes attributes;

    onnx_progress progress;
    // A node has one of these three. The branches are those of If: then, and else.
    const onnx_operator *row;
    onnx_body *function;
    onnx_body *branches[2];
    // Its inputs, and the values that its branches capture.
    const onnx_name **needs;
    size_t need_count;
};

typedef struct {
    td_string bytes;
    td_string label;
} onnx_dimension;

typedef struct {
    td_string bytes;
    WIRE_LIST(onnx_dimension) dimensions;
} onnx_shape;

typedef struct {
    td_string bytes;
    int64_t element_type;
    onnx_shape shape;
} onnx_tensor_type;

typedef struct {
    td_string bytes;
    onnx_tensor_type tensor;
    td_string sequence, map, sparse, optional;
} onnx_type;

// An input or output of a body. That of a function has only `bytes`, which is its name.
typedef struct {
    td_string bytes;
    onnx_name name;
    onnx_type type;
    td_string summary;
} onnx_port;

typedef struct {
    td_string bytes;
    td_string domain;
    int64_t version;
} onnx_opset;

typedef WIRE_LIST(onnx_opset) onnx_opsets;

// A value of the body around a branch, which the branch uses.
typedef struct onnx_capture {
    onnx_name inner, outer;
    struct onnx_capture *next;
} onnx_capture;

// A graph or a function.
struct onnx_body {
    td_string bytes;
    td_string name, domain, overload, summary;
    WIRE_LIST(onnx_port) inputs, outputs;
    WIRE_LIST(onnx_node) nodes;
    WIRE_LIST(onnx_tensor) initializers;
    onnx_attributes defaults;
    onnx_opsets opsets;

    onnx_progress progress;
    // That of the default domain, or 0.
    int64_t opset;
    size_t slot_count;
    // The nodes that the outputs need, each after those that it needs.
    WIRE_LIST(onnx_node *) order;
    onnx_capture *captures;
    size_t capture_count;
};

typedef struct {
    td_string bytes;
    td_string summary;
    onnx_opsets opsets;
    onnx_body graph;
    WIRE_LIST(onnx_body) functions;
} onnx_model;

// Fills a zeroed model.
TD_CHECKED bool onnx_decode_model(const wire_source *source, onnx_model *model);

#endif
