#include "server/catalogue/onnx/reader.h"

static td_op *build(onnx_reader *reader, const char *name) {
    // The reader counts nodes itself, and a node gives at most a few steps for each of its connections.
    onnx_frame frame = {.reader = reader,
                        .graph = td_graph_new(reader->context, name, SIZE_MAX),
                        .body = &reader->model.graph};
    if (!frame.graph) {
        return NULL;
    }
    td_graph_relax_shapes(frame.graph);
    return onnx_open_frame(&frame) && onnx_add_arguments(&frame) && onnx_expand_all(&frame) &&
                   onnx_add_results(&frame) && onnx_check_supported(reader)
               ? td_graph_plan(reader->context, frame.graph, reader->sources->is_shared)
               : NULL;
}

td_op *onnx_read(td_context *context, const char *name, byte_span file, const definition_sources *sources) {
    onnx_reader reader = {.context = context, .source = {context, file}, .sources = sources};
    const onnx_model *model = &reader.model;
    if (!onnx_decode_model(&reader.source, &reader.model) || !onnx_link(&reader) ||
        !onnx_check_supported(&reader)) {
        return NULL;
    }
    td_op *op = build(&reader, name);
    if (!op) {
        return NULL;
    }
    const char *summary =
        onnx_printable(context, model->summary.size ? model->summary : model->graph.summary);
    op->summary = summary ? summary : "An ONNX graph.";
    return context->error.code == TD_OK ? op : NULL;
}
