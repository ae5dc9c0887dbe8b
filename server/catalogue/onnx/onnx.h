// A graph, from an ONNX file. docs/onnx.md has the rules.
#ifndef SERVER_CATALOGUE_ONNX_ONNX_H
#define SERVER_CATALOGUE_ONNX_ONNX_H

#include "server/catalogue/definition/definition.h"

#include <stdio.h>

#define ONNX_NEWEST_OPSET 26
// Branches and calls of functions, within each other.
#define ONNX_MAX_NESTING 32
// These two count a function's body once for each call. The second counts inputs, outputs and attributes.
#define ONNX_MAX_NODES 100000
#define ONNX_MAX_CONNECTIONS 1000000
// Of one node or function.
#define ONNX_MAX_ATTRIBUTES 64
// The bytes in a name. Exporters join many names into that of a value within the graph.
#define ONNX_MAX_NAME 1024
#define ONNX_MAX_INNER_NAME 65536

// Writers put the fields in order, so a file starts with the tag of field 1, which no text does.
static inline bool onnx_recognise(byte_span file) {
    return span_starts_with(file, "\x08");
}

// Reads and plans it. The op borrows `name` and `file`.
TD_CHECKED td_op *onnx_read(td_context *context, const char *name, byte_span file,
                            const definition_sources *sources);

// The supported ops by number: the name in ONNX, and the built-in op that runs it, or NULL if none does
// alone.
size_t onnx_operator_count(void);
const char *onnx_operator_type(size_t index);
const char *onnx_operator_op(size_t index);

// A line for each supported op, with its name and the first opset in which it runs. False if writing fails.
TD_CHECKED bool onnx_print_operators(FILE *out);

#endif
