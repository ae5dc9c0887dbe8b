// What the parts of the ONNX reader share. A file goes through them in this order:
//
//   model.c      decodes the messages
//   link.c       turns names into numbers, and orders the nodes that the outputs need
//   support.c    notes, for each of those nodes, what tensord lacks
//   signature.c  adds the graph's arguments and results
//   expand.c     walks the nodes, through calls of functions and branches
//   step.c       turns a node into steps, as its row in operators.c says
#ifndef SERVER_CATALOGUE_ONNX_READER_H
#define SERVER_CATALOGUE_ONNX_READER_H

#include "server/catalogue/name_table.h"
#include "server/catalogue/onnx/model.h"
#include "server/catalogue/onnx/onnx.h"
#include "tensord/graph.h"
#include "tensord/names.h"

typedef enum { ONNX_LACKS_OP, ONNX_LACKS_DTYPE, ONNX_LACKS_OPSET, ONNX_LACK_COUNT } onnx_lack;

typedef struct {
    td_context *context;
    wire_source source;
    const definition_sources *sources;
    onnx_model model;
    name_table functions;
    name_table external_files;
    // What is unsupported, and the same as a set.
    td_names lacks[ONNX_LACK_COUNT];
    name_table noted_lacks;
    // How much of the limits is used.
    int nesting;
    size_t nodes, connections;
} onnx_reader;

// An attribute of one use of a node. A reference has been replaced by what it stands for.
typedef struct {
    const onnx_attribute *named;
    onnx_attribute *value;
} onnx_setting;

typedef struct {
    onnx_setting items[ONNX_MAX_ATTRIBUTES];
    size_t count;
} onnx_settings;

// One use of a body: the graph, a branch, or a call of a function.
typedef struct onnx_frame {
    onnx_reader *reader;
    td_graph *graph;
    const onnx_body *body;
    // By slot. A value is 0 until it is made, and where it is absent.
    td_id *values;
    bool *is_needed;
    // The call that this frame is part of, or NULL.
    const struct onnx_call *call;
} onnx_frame;

// One use of a node.
typedef struct {
    const onnx_frame *frame;
    const onnx_node *node;
    onnx_settings settings;
    td_label label;
    // One for each that the node names. An absent input is 0.
    td_id *inputs;
    td_id *outputs;
} onnx_use;

// link.c
TD_CHECKED bool onnx_link(onnx_reader *reader);
bool onnx_is_default_domain(td_string domain);
// Goes one level deeper. The caller lowers `nesting` again.
TD_CHECKED bool onnx_descend(onnx_reader *reader);

// support.c. These only note what is unsupported, and onnx_check_supported then refuses it all at once.
TD_CHECKED bool onnx_survey_node(onnx_reader *reader, const onnx_node *node, int64_t opset);
TD_CHECKED bool onnx_survey_tensor(onnx_reader *reader, const onnx_tensor *tensor);
TD_CHECKED bool onnx_survey_type(onnx_reader *reader, const onnx_type *type);
// For a step of the op `type`, whose main input has one of `given` and must have one of `allowed`.
TD_CHECKED bool onnx_survey_operand(onnx_reader *reader, const char *type, td_dtype_set given,
                                    td_dtype_set allowed);
TD_CHECKED bool onnx_check_supported(const onnx_reader *reader);
// Refuses at once an element type that is unsupported. `at` is its place in the file.
TD_CHECKED bool onnx_dtype_of(onnx_reader *reader, int64_t element_type, const char *at, td_dtype *dtype);
bool onnx_names_dtype(const char *attribute_key);

// tensor.c. Both give NULL with the error set.
TD_CHECKED const td_value *onnx_tensor_value(onnx_reader *reader, onnx_tensor *tensor);
TD_CHECKED const td_value *onnx_attribute_value(onnx_reader *reader, onnx_attribute *attribute);
// The value of an attribute that must be one integer.
TD_CHECKED bool onnx_attribute_integer(onnx_reader *reader, onnx_attribute *attribute, int64_t *integer);

// external.c
TD_CHECKED bool onnx_external_bytes(onnx_reader *reader, const onnx_tensor *tensor, size_t size,
                                    byte_span *bytes);

// signature.c
TD_CHECKED bool onnx_add_arguments(const onnx_frame *frame);
TD_CHECKED bool onnx_add_results(const onnx_frame *frame);
// A copy that a description can print, or NULL where the text is not fit for that. Check the error.
const char *onnx_printable(td_context *context, td_string text);

// expand.c
TD_CHECKED bool onnx_open_frame(onnx_frame *frame);
// Adds the steps that all of the body's outputs need.
TD_CHECKED bool onnx_expand_all(const onnx_frame *frame);
// The value of a body's output, which must not be absent.
TD_CHECKED td_id onnx_output_value(const onnx_frame *frame, const onnx_port *output);

// step.c
TD_CHECKED bool onnx_translate(const onnx_use *use);

// operators.c. It gives NULL for an op that is unsupported.
const onnx_operator *onnx_find_operator(td_string type);

#endif
