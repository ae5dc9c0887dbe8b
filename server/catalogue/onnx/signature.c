// The inputs and outputs of the graph, as the arguments and results of its op.
#include "server/catalogue/onnx/reader.h"
#include "server/text/encoding.h"

enum { DIM_VALUE = 1 };

const char *onnx_printable(td_context *context, td_string text) {
    bool is_fit = text.size > 0 && text.size <= ONNX_MAX_NAME && !memchr(text.data, 0, text.size) &&
                  text_utf8_length(text.data, text.size) == text.size;
    return is_fit ? td_copy_text(context, text.data, text.size) : NULL;
}

// Exporters write an unknown size as a name, as a negative number, or not at all.
static bool read_size(onnx_reader *reader, const onnx_dimension *dimension, td_declared_size *size) {
    wire_array value = {dimension->bytes, DIM_VALUE, WIRE_VARINT};
    size_t count;
    *size = (td_declared_size){TD_ANY_SIZE, NULL};
    if (!wire_measure(&reader->source, value, &count, &(const char *){0}) ||
        (count == 1 && !wire_store(&reader->source, value, sizeof size->size, &size->size))) {
        return false;
    }
    if (size->size < 0) {
        *size = (td_declared_size){TD_ANY_SIZE, onnx_printable(reader->context, dimension->label)};
    }
    return reader->context->error.code == TD_OK;
}

static bool read_shape(onnx_reader *reader, const onnx_shape *stored, const td_declared_shape **shape) {
    size_t rank = stored->dimensions.count;
    if (rank > TD_MAX_RANK) {
        return td_invalid(reader->context, "it has rank %zu, but a tensor has at most %d axes", rank,
                          TD_MAX_RANK);
    }
    td_declared_shape *read = td_allocate(reader->context, 1, sizeof *read + rank * sizeof *read->sizes);
    if (!read) {
        return false;
    }
    td_declared_size *sizes = (td_declared_size *)(read + 1);
    *read = (td_declared_shape){(int)rank, sizes};
    *shape = read;
    for (size_t axis = 0; axis < rank; axis++) {
        if (!read_size(reader, &stored->dimensions.items[axis], &sizes[axis])) {
            return false;
        }
    }
    return true;
}

static bool read_port(onnx_reader *reader, const onnx_port *port, td_result *declared) {
    td_context *context = reader->context;
    const onnx_tensor_type *type = &port->type.tensor;
    *declared = (td_result){.name = onnx_printable(context, port->name.text)};
    if (!declared->name) {
        return td_invalid(context, "its name must be 1 to %d bytes of UTF-8, with no zero", ONNX_MAX_NAME);
    }
    td_dtype dtype = TD_BOOL;
    if (type->element_type && !onnx_dtype_of(reader, type->element_type, port->bytes.data, &dtype)) {
        return false;
    }
    declared->dtypes = type->element_type ? TD_SET(dtype) : 0;
    declared->summary = onnx_printable(context, port->summary);
    return context->error.code == TD_OK &&
           (!type->shape.bytes.data || read_shape(reader, &type->shape, &declared->shape));
}

static bool add_argument(const onnx_frame *frame, const onnx_port *input) {
    onnx_reader *reader = frame->reader;
    td_result port;
    if (!read_port(reader, input, &port)) {
        return false;
    }
    onnx_tensor *initializer = input->name.initializer;
    const td_value *fallback = initializer ? onnx_tensor_value(reader, initializer) : NULL;
    if (initializer && !fallback) {
        return false;
    }
    const td_parameter declared = {.name = port.name,
                                   .summary = port.summary,
                                   .dtypes = port.dtypes,
                                   .shape = port.shape,
                                   .optional = fallback != NULL};
    frame->values[input->name.slot] =
        td_graph_add_argument(reader->context, frame->graph, &declared, fallback);
    return frame->values[input->name.slot] != 0;
}

static bool blame(const onnx_frame *frame, const char *kind, const onnx_port *port) {
    td_error_prefix(&frame->reader->context->error, "the %s \"%.*s\"", kind, WIRE_SHOWN(port->name.text));
    return false;
}

bool onnx_add_arguments(const onnx_frame *frame) {
    for (size_t i = 0; i < frame->body->inputs.count; i++) {
        if (!add_argument(frame, &frame->body->inputs.items[i])) {
            return blame(frame, "input", &frame->body->inputs.items[i]);
        }
    }
    return true;
}

static bool add_result(const onnx_frame *frame, const onnx_port *output) {
    td_result declared;
    td_id value = read_port(frame->reader, output, &declared) ? onnx_output_value(frame, output) : 0;
    return value && td_graph_add_result(frame->reader->context, frame->graph, &declared, value);
}

// An output that is listed twice is returned once.
bool onnx_add_results(const onnx_frame *frame) {
    td_context *context = frame->reader->context;
    const onnx_body *body = frame->body;
    bool *is_added = td_allocate_zeroed(context, body->slot_count + 1, sizeof *is_added);
    if (!is_added || body->outputs.count == 0) {
        return td_invalid(context, "the graph has no outputs");
    }
    for (size_t i = 0; i < body->outputs.count; i++) {
        const onnx_port *output = &body->outputs.items[i];
        if (!is_added[output->name.slot] && !add_result(frame, output)) {
            return blame(frame, "output", output);
        }
        is_added[output->name.slot] = true;
    }
    td_free(context, is_added);
    return true;
}
